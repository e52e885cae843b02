"""Measures every recording, and writes the tables of docs/fidelity.md between their markers."""

import json
import os
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from fidelity.recordings import CAPTURES, FIRST, GRAPHQL, INVENTED, LATER, SEEN_BEFORE, THIN, has_cut, recording, stored
from fidelity.scoring import PROGRAM, probe, shares, tally

PAGE = CAPTURES.parent / "docs" / "fidelity.md"
RULES = CAPTURES / "rules"
GROUPS = {"first": FIRST, "thin": THIN, "later": LATER, "graphql": GRAPHQL, "seen": SEEN_BEFORE, "invented": INVENTED}
LABELS = {  # A title, and whether the code was fitted to the group.
    "first": ("First twelve", "yes"),
    "thin": ("Their thin versions", "yes"),
    "later": ("Later eleven", "yes"),
    "graphql": ("Vendure (GraphQL)", "yes"),
    "seen": ("Seen before", "partly"),
    "invented": ("Invented", "**no**"),
}
KINDS = {"known": FIRST + LATER + GRAPHQL + SEEN_BEFORE, "invented": INVENTED}
ESTIMATED = {"recordings that its method was fitted to": FIRST + LATER + GRAPHQL, "others": SEEN_BEFORE + INVENTED}
COLUMNS = ("usable", "equal", "wrong", "knock-on", "uncertain")
NEAR = 0.15


class Aid(NamedTuple):
    """Something that a user adds to a plain capture. Its files are named after the application, with the suffix."""

    title: str
    suffix: str
    with_rules: bool


AIDS = (
    Aid("Rules file", "", with_rules=True),
    Aid("`explore`", "_explored", with_rules=False),
    Aid("`explore --openapi`", "_openapi", with_rules=False),
    Aid("`refine --live`", "_live", with_rules=True),
)


class Run(NamedTuple):
    name: str
    with_rules: bool = False

    @property
    def rules(self):
        return RULES / f"{self.name}.py"

    def before(self, application):
        """The same application without the aid."""
        return Run(f"{application}_cut" if has_cut(self.name) else application)

    def is_possible(self):
        return self.name in stored() and (self.rules.exists() or not self.with_rules)

    def score(self):
        return tally(probe(self.name, *(["--rules", self.rules] if self.with_rules else [])))

    def estimate(self):
        report = subprocess.check_output([PROGRAM, "inspect", recording(self.name) / "capture.har", "--json"])
        return (json.loads(report).get("estimate") or {}).get("usable")


def aided_runs():
    """For each aid and kind of application, the run of every application whose files are there."""
    rows = {}
    for aid in AIDS:
        for kind, applications in KINDS.items():
            for application in sorted(applications):
                run = Run(application + aid.suffix, aid.with_rules)
                if run.is_possible():
                    rows.setdefault(f"{aid.title}, {kind}", {})[application] = run
    return rows


def measured(measure, runs):
    for run in runs:
        recording(run.name)  # Unpacked here, so that no two threads do it.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(runs, pool.map(measure, runs), strict=True))


def total(scores, runs):
    return sum((scores[run] for run in runs), Counter())


def percentages(counts, columns=COLUMNS):
    return [f"{share:.1%}" for share in shares(counts, columns)]


def table(text_headings, number_headings, rows):
    header = [*text_headings, *map(str.capitalize, number_headings)]
    alignment = ["---"] * len(text_headings) + ["---:"] * len(number_headings)
    return "\n".join(f"|{'|'.join(cells)}|" for cells in (header, alignment, *rows))


def plain_table(scores):
    rows = []
    for group, names in GROUPS.items():
        counts = total(scores, map(Run, names))
        rows.append([*LABELS[group], str(counts["steps"]), *percentages(counts)])
    return table(["Recordings", "Fitted"], ["steps", *COLUMNS], rows)


def aided_table(aided, scores):
    rows = []
    for title, runs in aided.items():
        before = percentages(total(scores, [run.before(name) for name, run in runs.items()]), ["usable"])
        rows.append([title, ", ".join(runs), *before, *percentages(total(scores, runs.values()))])
    return table(["Aid", "Applications"], ["before", *COLUMNS], rows) if rows else "None is stored."


def estimate_summary(estimates, scores, which):
    misses = []
    for run, estimate in estimates.items():
        [usable] = shares(scores[run], ["usable"])
        if estimate is None:
            misses.append(f"{run.name} (none)")
        elif round(abs(estimate - usable), 6) > NEAR:
            misses.append(f"{run.name} ({(estimate - usable) * 100:+.0f})")
    near = f"**{len(estimates) - len(misses)} of the {len(estimates)}**"
    summary = f"It is within {NEAR * 100:.0f} points of the probe's usable share for {near} {which}."
    return f"{summary}\nIt misses on {', '.join(misses)}." if misses else summary


def filled(page, marker, text):
    start, end = f"<!--{marker}-->", f"<!--/{marker}-->"
    page, found = re.subn(f"{start}.*{end}", lambda _: f"{start}\n{text}\n\n{end}", page, flags=re.DOTALL)
    assert found, f"the page has lost its {start} markers"
    return page


def write():
    aided = aided_runs()
    runs = [run for row in aided.values() for run in row.values()]  # First, so that a broken rules file shows early.
    runs += [Run(name) for names in GROUPS.values() for name in names]
    runs += {run.before(name) for row in aided.values() for name, run in row.items()} - set(runs)
    print(f"Scoring {len(runs)} copies.", flush=True)
    scores = measured(Run.score, runs)
    estimates = [
        estimate_summary(measured(Run.estimate, [Run(name) for name in sorted(names)]), scores, which)
        for which, names in ESTIMATED.items()
    ]
    sections = {
        "plain": plain_table(scores),
        "aided": aided_table(aided, scores),
        "estimates": "\n".join(estimates),
    }
    page = PAGE.read_text(encoding="utf-8")
    for marker, text in sections.items():
        page = filled(page, marker, text)
        print(f"\n{text}")
    PAGE.write_text(page, encoding="utf-8")
