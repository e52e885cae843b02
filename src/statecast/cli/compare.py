"""`statecast compare`."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from statecast.cli.loading import load_environment, warn
from statecast.errors import UsageError

if TYPE_CHECKING:
    from statecast.compare import Recording
    from statecast.live import Secrets

HELP = "Compare the environment with the real application, call by call. Exits with 1 unless all are equal."
EXAMPLES = """\
  statecast compare capture.har --probe second.har
  statecast compare capture.har --probe second.har --json --ignore request_id
  statecast compare capture.har --live http://127.0.0.1:3000 --yes --header "Authorization: Bearer $TOKEN"
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--probe", metavar="HAR", type=Path, help="a second recording, made from the same starting data")
    add("--live", metavar="URL", help="send the capture's calls, or the probe's, to this application, writes included")
    add("--yes", action="store_true", help="confirm that --live may change and delete the application's data")
    add("--header", action="append", default=[], help="'Name: value', sent with each live call (repeatable)")
    add("--ignore", metavar="NAME", action="append", default=[], help="leave out members of this name (repeatable)")
    add("--json", action="store_true", help="print every call's outcome as JSON")


def run(options: argparse.Namespace) -> int:
    if options.probe is None and options.live is None:
        raise UsageError("compare needs --probe HAR or --live URL")
    if options.live is None and (options.header or options.yes):
        raise UsageError("--header and --yes go with --live")

    from statecast.capture.secrets import Policy
    from statecast.compare import compare
    from statecast.live import Client, Secrets

    secrets = Secrets(Policy.of(options.secret_fields, personal=options.replace_personal))
    live = None if options.live is None else Client(options.live, options.header, secrets=secrets, notify=warn)
    recording = _recording(options, secrets)
    if live:
        writes = sum(exchange.call.writes and not exchange.is_session for exchange in recording.exchanges)
        notice = f"--live sends the recorded calls to {live.origin}, {writes} of them writes that change its data"
        if not options.yes:
            raise UsageError(f"{notice}. Use an instance that you can throw away, and add --yes")
        print(f"statecast: {notice}", file=sys.stderr)
    comparison = compare(load_environment(options), recording, secrets, live, frozenset(options.ignore))
    print(json.dumps(comparison.to_json(), indent=2) if options.json else comparison)
    if comparison.failure:
        raise UsageError(comparison.failure)
    return 0 if comparison.agrees else 1


def _recording(options: argparse.Namespace, secrets: Secrets) -> Recording:
    """The calls to make. The capture is read in any case, since its secrets may come back in an answer."""
    from statecast.compare import read_recording

    capture = read_recording(options.captures, options.origin, secrets)
    if options.probe is None:
        return capture
    try:
        return read_recording([options.probe], capture.origin, secrets)
    except UsageError:  # It was recorded at another address.
        return read_recording([options.probe], None, secrets)
