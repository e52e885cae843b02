"""Measures every recording, and writes the tables of docs/fidelity.md between their markers."""

import json
import os
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from fidelity.recordings import CAPTURES, FIRST, GRAPHQL, INVENTED, LATER, SEEN_BEFORE, THIN, recording
from fidelity.scoring import PROGRAM, probe, shares, tally

PAGE = CAPTURES.parent / "docs" / "fidelity.md"
RULES = CAPTURES / "rules"
GROUPS = {"first": FIRST, "thin": THIN, "later": LATER, "graphql": GRAPHQL, "seen": SEEN_BEFORE, "invented": INVENTED}
TITLES = {
    "first": "First twelve",
    "thin": "Thin versions",
    "later": "Later eleven",
    "graphql": "Vendure (GraphQL)",
    "seen": "Seen before",
    "invented": "Invented",
}
COLUMNS = ("usable", "equal", "wrong", "knock-on", "uncertain")
NEAR = 0.15


def estimate_of(name):
    report = subprocess.check_output([PROGRAM, "inspect", recording(name) / "capture.har", "--json"])
    return json.loads(report)["estimate"]["usable"]


def measured(measure, names):
    for name in names:
        recording(name)  # Unpacked here, so that no two threads do it.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(names, pool.map(measure, names), strict=True))


def table(header, rows):
    alignment = ["---"] + ["---:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, alignment, *rows))


def score_table(scores):
    rows = []
    for title, counts in scores.items():
        rows.append([title, str(counts["steps"]), *(f"{share:.1%}" for share in shares(counts, COLUMNS))])
    return table(["Recordings", "Steps", *map(str.capitalize, COLUMNS)], rows)


def estimate_table(estimates, scores):
    rows, near = [], 0
    for name, estimate in estimates.items():
        [usable] = shares(scores[name], ["usable"])
        near += estimate is not None and abs(estimate - usable) <= NEAR
        rows.append([name, f"{usable:.0%}", "none" if estimate is None else f"{estimate:.0%}"])
    summary = f"It is within {NEAR * 100:.0f} points of the probe's usable share for {near} of these {len(rows)}."
    return f"{summary}\n\n{table(['Application', 'Usable', 'Estimate'], rows)}"


def filled(page, marker, text):
    page, found = re.subn(f"(<!--{marker}-->).*(<!--/{marker}-->)", rf"\1\n{text}\n\n\2", page, flags=re.DOTALL)
    assert found, f"the page has lost its <!--{marker}--> markers"
    return page


def write():
    names = [name for group in GROUPS.values() for name in group]
    scores = measured(lambda name: tally(probe(name)), names)
    rows = {TITLES[group]: sum((scores[name] for name in members), Counter()) for group, members in GROUPS.items()}
    with_rules = [name for name in names if (RULES / f"{name}.py").exists()]
    for name, counts in measured(lambda name: tally(probe(name, "--rules", RULES / f"{name}.py")), with_rules).items():
        rows[f"{name}, with rules"] = counts
    estimates = measured(estimate_of, sorted(FIRST + LATER + GRAPHQL))
    page = filled(PAGE.read_text(encoding="utf-8"), "scores", score_table(rows))
    PAGE.write_text(filled(page, "estimates", estimate_table(estimates, scores)), encoding="utf-8")
    print(score_table(rows))
