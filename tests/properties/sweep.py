"""Tries many more random applications than the test suite does.

PYTHONPATH=tests .venv/bin/python -m properties.sweep relational 0 500
PYTHONPATH=tests .venv/bin/python -m properties.sweep relational 17 18 --verbose --save /tmp
"""

import argparse
from collections import Counter
from pathlib import Path

from properties.blueprint import plain_blueprint, relational_blueprint
from properties.recording import record
from properties.trial import Trial

FAMILIES = {"plain": plain_blueprint, "relational": relational_blueprint}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("start", type=int, help="the first seed")
    parser.add_argument("stop", type=int, help="one past the last seed")
    parser.add_argument("--verbose", action="store_true", help="print each blueprint, and every step")
    parser.add_argument("--save", metavar="DIR", type=Path, help="write each recording to DIR/FAMILY-SEED.har")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    for seed in range(options.start, options.stop):
        plan = FAMILIES[options.family](seed)
        if options.save:
            record(plan, seed).save(options.save / f"{options.family}-{seed}.har")
        outcome = Trial(plan, seed).run()
        total += outcome.counts()
        if options.verbose:
            print(plan, *outcome.steps, sep="\n")
        elif wrong := outcome.those("wrong"):
            print(f"seed {seed}: {wrong[0]}")
    print(", ".join(f"{name} {total[name]}" for name in ("equal", "declined", "stale", "wrong")))
    return 1 if total["wrong"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
