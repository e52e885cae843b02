"""`statecast explore`."""

from __future__ import annotations

import argparse
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from statecast.errors import UsageError, printable

if TYPE_CHECKING:
    from statecast.explore import Outcome, Plan
    from statecast.explore.examples import Example
    from statecast.live import Client

HELP = "Run experiments on a disposable instance, and write them down as a better capture."
EXAMPLES = """\
  statecast explore capture.har --live http://127.0.0.1:3000 --out explored.har          print the plan
  statecast explore capture.har --live http://127.0.0.1:3000 --out explored.har --yes    carry it out
  statecast explore --openapi api.yaml --live http://127.0.0.1:3000 --out explored.har --yes --header "X-Key: $KEY"
"""
CAPTURES = "*"
_MAX_CALLS = 1500


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--live", metavar="URL", required=True, help="the address of an instance that you can throw away")
    add("--out", metavar="FILE", type=Path, required=True, help="the HAR file to write")
    add("--yes", action="store_true", help="send the calls, writes included; without it, only print the plan")
    add("--header", action="append", default=[], help="'Name: value', sent with each call (repeatable)")
    add("--openapi", metavar="FILE", type=Path, help="also try the operations of this OpenAPI or Swagger document")
    add("--max-calls", metavar="N", type=int, default=_MAX_CALLS, help=f"the budget (default: {_MAX_CALLS})")
    add("--seed", metavar="N", type=int, default=0, help="for the invented values (default: 0)")
    add("--settings", action="store_true", help="also change settings, and restore them")
    add("--only", metavar="GLOB", action="append", default=[], help="keep to routes such as '/api/tasks*' (repeatable)")
    add(
        "--skip",
        metavar="GLOB",
        action="append",
        default=[],
        help="leave out routes such as 'POST */send' (repeatable)",
    )


def run(options: argparse.Namespace) -> int:
    from statecast.capture.secrets import Policy
    from statecast.explore import explore
    from statecast.live import Client, Journal, Secrets

    if not (options.captures or options.openapi):
        raise UsageError("explore needs a capture, or --openapi FILE")
    if options.max_calls < 1:
        raise UsageError("--max-calls takes a number from 1 up")
    policy = Policy.of(options.secret_fields, personal=options.replace_personal)
    secrets = Secrets(Policy.of(options.secret_fields))
    client = Client(options.live, options.header, max_calls=options.max_calls, secrets=secrets, notify=_say)
    plan = _plan(options, client)
    if not options.yes:
        print(printable(str(client.hide(str(plan)))))
        _say(f"nothing was sent. Add --yes to send up to {options.max_calls:,} calls like these to {client.origin}")
        return 0
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Journal(options.out, policy=policy) as journal:
            outcome = explore(plan, client, journal, options.seed, _say)
            count = len(journal.exchanges)
    finally:
        signal.signal(signal.SIGTERM, before)
    return _report(plan, outcome, count, options.out)


def _plan(options: argparse.Namespace, client: Client) -> Plan:
    from statecast.compare import read_recording
    from statecast.explore import Plan, examples_in

    examples: list[Example] = []
    if options.captures:
        recording = read_recording(options.captures, options.origin, client.secrets, options.routes)
        examples += examples_in(recording, client.secrets)
    if options.openapi:
        from statecast.explore.openapi import documented_in

        examples += documented_in(options.openapi)
    return Plan(examples, settings=options.settings, only=options.only, skip=options.skip)


def _report(plan: Plan, outcome: Outcome, count: int, path: Path) -> int:
    for write in plan.writes if not outcome.failure else ():
        if not write.paths:
            _say(f"not explored: {write}: {write.skipped or 'the budget, or an entity that it needs, was lacking'}")
    for claim in outcome.claims:
        if claim.is_open:
            _say(f"still open: {claim.summary}")
    for line in outcome.left:
        _say(f"left behind: {line}")
    if not count:
        path.unlink()
    saved = f"saved {count:,} calls in {path}" if count else "there was nothing to save"
    if isinstance(outcome.failure, KeyboardInterrupt):
        _say(f"interrupted; {saved}")
        return 130
    if outcome.failure or not count:
        _say(saved)
        raise outcome.failure or UsageError("no call gave any data: check the address in --live")
    confirmed = sum(claim.is_served and claim.is_confirmed for claim in outcome.claims)
    _say(f"{saved}. {confirmed} of {len(outcome.claims)} writes are confirmed. Next: statecast serve {path}")
    return 0


def _say(text: str) -> None:
    print(printable(f"statecast: {text}"), file=sys.stderr, flush=True)
