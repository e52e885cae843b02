"""Measure statecast beside its baselines, and print a Markdown table. Needs Linux."""

import argparse
from pathlib import Path

from bench import core, fairness, figures, learning, servers
from serve.harness import CAPTURES

ROWS = {
    "learning": learning.each_capture,
    "growth": learning.growth,
    "launch": servers.launch,
    "calls": core.calls,
    "size": core.size,
    "memory": core.memory,
    "stdio": servers.stdio,
    "http": servers.http,
    "app": servers.app,
    "fairness": fairness.figures,
}
TAKE_CAPTURES = ("learning", "growth", "launch")


def main():
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("captures", metavar="CAPTURE", nargs="*", type=Path, help="(default: those in captures/)")
    parser.add_argument("--row", action="append", choices=ROWS, help="measure only this (repeatable)")
    parser.add_argument("--update", metavar="PAGE", type=Path, help="also put the table into this Markdown page")
    options = parser.parse_args()
    captures = options.captures or sorted(CAPTURES.glob("*.har"))
    lines = [f"Measured on {figures.machine()}, with {len(captures)} captures.\n", figures.HEADING]
    print(*lines, sep="\n")
    for row in options.row or ROWS:
        for figure in ROWS[row](captures) if row in TAKE_CAPTURES else ROWS[row]():
            lines.append(str(figure))
            print(figure, flush=True)
    if options.update:
        figures.update(options.update, "\n".join(lines))


if __name__ == "__main__":
    main()
