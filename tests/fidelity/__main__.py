"""With no arguments, measure everything and write the tables of docs/fidelity.md."""

import argparse
from collections import Counter
from pathlib import Path

from fidelity import floors, page
from fidelity.recordings import FILES, THIN, add, stored
from fidelity.scoring import PROGRAM, probe, shares, tally
from fidelity.steps import steps_in

COLUMNS = ("usable", "equal", "close", "declined", "flagged", "knock-on", "wrong", "uncertain")


def print_row(title, counts):
    cells = [f"{name} {share:6.1%}" for name, share in zip(COLUMNS, shares(counts, COLUMNS), strict=True)]
    print(f"{title:18}{counts['steps']:5} steps", *cells, sep="  ", flush=True)


def print_scores(options):
    serving = ["--strict"] * options.strict + (["--rules", options.rules] if options.rules else [])
    total = Counter()
    for given in options.names:
        for name in page.GROUPS.get(given, [given]):
            probed = probe(name, *serving, program=options.program)
            for number, (step, outcome, reason, _) in enumerate(probed):
                if options.verbose and outcome != "equal":
                    print(f"  #{number} {outcome} {step.request.method} {step.request.target}: {reason}")
            print_row(name, tally(probed))
            total += tally(probed)
    print_row("all", total)


def add_capture(parser, name, capture):
    suffixes = tuple(aid.suffix for aid in page.AIDS if aid.suffix)
    if not name.endswith(suffixes) or name.rpartition("_")[0] not in stored():
        parser.error(f"{name} is not a stored recording's name followed by one of {', '.join(suffixes)}")
    given = Path(capture)
    if given.is_dir() and (missing := [file for file in FILES if not (given / file).is_file()]):
        parser.error(f"{given} lacks {', '.join(missing)}")
    for har in given.glob("*.har") if given.is_dir() else [given]:
        try:
            steps_in(har)[0]
        except (OSError, ValueError, LookupError, TypeError) as error:
            parser.error(f"{har} is not a HAR file that the scorer can read: {error!r}")
    add(name, given)


def main():
    parser = argparse.ArgumentParser(prog="python -m fidelity", description=__doc__)
    groups = ", ".join(page.GROUPS)
    parser.add_argument(
        "names", metavar="NAME", nargs="*", help=f"only print the scores of a recording, or of {groups}"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="with NAME: explain each step that is not equal")
    parser.add_argument("--rules", metavar="FILE", help="with NAME: serve with this rules file")
    parser.add_argument("--strict", action="store_true", help="with NAME: serve no guess")
    parser.add_argument("--program", default=PROGRAM, help="with NAME: score another installation's statecast")
    parser.add_argument("--floors", action="store_true", help="store today's scores as the tests' floors")
    parser.add_argument("--add", nargs=2, metavar=("NAME_SUFFIX", "HAR"), help="store a capture, or a folder of one")
    options = parser.parse_args()
    for name in options.names:
        if name not in (*page.GROUPS, *THIN, *stored()):
            parser.error(f"captures/corpus has no recording named {name}")
    if options.names:
        print_scores(options)
    elif options.verbose or options.rules or options.strict or options.program != PROGRAM:
        parser.error("that option needs a NAME")
    elif options.add:
        add_capture(parser, *options.add)
    elif options.floors:
        floors.rewrite()
    else:
        page.write()


main()
