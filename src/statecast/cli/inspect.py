"""`statecast inspect`: what is served, what is not, why, and what to record next."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statecast.errors import UsageError

if TYPE_CHECKING:
    from statecast.capture import Capture

HELP = "Show what is served, what is not, why, and what to record next."
EXAMPLES = """\
  statecast inspect app.har
  statecast inspect app.har --html report.html
  statecast inspect app.har --json | jq '.writes[] | select(.served | not) | {tool, reason, hint}'
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print everything as JSON, in place of the table")
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write the report as one self-contained page")


def run(options: argparse.Namespace) -> int:
    from statecast.cli.loading import load_environment, progress_line
    from statecast.environment import Refuted

    if options.html:
        _protect_captures(options.html, options.captures)
    try:
        environment = load_environment(options)
    except Refuted as refuted:
        _report(options, refuted.inspection, refuted.capture)
        raise
    with progress_line() as progress:
        inspection = environment.inspect(progress=progress)
    _report(options, inspection, environment.capture)
    return 0


def _report(options: argparse.Namespace, inspection: dict[str, Any], capture: "Capture") -> None:
    from statecast.report.page import render_page
    from statecast.report.text import render_text

    if options.html:
        _save(options.html, render_page(inspection, capture))
    # json escapes all but ASCII, so captured text cannot steer a terminal that shows the output.
    sys.stdout.write(json.dumps(inspection, indent=2) + "\n" if options.json else render_text(inspection))


def _protect_captures(page: Path, captures: list[Path]) -> None:
    """`inspect --html a.har b.har` is an easy slip, and would write the page over a recording."""
    if page.suffix.lower() in {".har", ".zip"} or page.resolve() in {path.resolve() for path in captures}:
        raise UsageError(f"{page}: --html takes the page to write, such as report.html, and this names a capture")


def _save(path: Path, page: str) -> None:
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{path}: cannot write the page: {error.strerror}") from error
    print(f"Wrote {path}", file=sys.stderr)
