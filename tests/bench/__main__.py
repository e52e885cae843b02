"""Measure statecast beside its baselines, and print a Markdown table. Needs Linux."""

import argparse
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench import core, fairness, figures, grading, handlers, learning, release, servers

ROWS = {
    "learning": learning.each_capture,
    "growth": learning.growth,
    "launch": servers.launch,
    "release": release.calls,
    "calls": core.calls,
    "size": core.size,
    "handlers": handlers.figures,
    "grading": grading.figures,
    "tasks": grading.generation,
    "memory": core.memory,
    "stdio": servers.stdio,
    "http": servers.http,
    "app": servers.app,
    "fairness": fairness.figures,
}
TAKE_CAPTURES = ("learning", "growth", "launch")


def measured(row, captures):
    """In a process of its own, so that no row inherits another's heap."""
    start = time.monotonic()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        found = fresh.submit(figures.of, ROWS[row], *([captures] if row in TAKE_CAPTURES else [])).result()
    for figure in found:
        print(figures.line([figure]), file=sys.stderr)
    print(f"({row} took {time.monotonic() - start:.0f} s)", file=sys.stderr)
    return found


def main():
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("captures", metavar="CAPTURE", nargs="*", type=Path, help="(default: the corpus)")
    parser.add_argument("--row", action="append", choices=ROWS, help="measure only this (repeatable)")
    parser.add_argument("--runs", metavar="N", type=int, default=1, help="measure everything N times in a row")
    parser.add_argument("--update", metavar="PAGE", type=Path, help="also put the table into this Markdown page")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    if options.update and options.row:
        parser.error("--update replaces the whole table, so it takes no --row")
    captures, rows = options.captures or learning.corpus(), options.row or ROWS
    runs = [[figure for row in rows for figure in measured(row, captures)] for _ in range(options.runs)]
    print(table := figures.table(runs, len(captures)))
    if options.update:
        figures.update(options.update, table)


if __name__ == "__main__":
    main()
