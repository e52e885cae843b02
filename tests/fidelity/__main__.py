"""With no arguments, measure everything and write the tables of docs/fidelity.md."""

import argparse
from collections import Counter

from fidelity import floors, page
from fidelity.recordings import CORPUS, THIN
from fidelity.scoring import PROGRAM, probe, shares, tally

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
    options = parser.parse_args()
    for name in options.names:
        if name not in (*page.GROUPS, *THIN) and not (CORPUS / f"{name}.tar.xz").exists():
            parser.error(f"captures/corpus has no recording named {name}")
    if options.names:
        print_scores(options)
    elif options.verbose or options.rules or options.strict or options.program != PROGRAM:
        parser.error("that option needs a NAME")
    elif options.floors:
        floors.rewrite()
    else:
        page.write()


main()
