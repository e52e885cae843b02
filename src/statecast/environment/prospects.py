"""The opening of `inspect`: how good the copy is likely to be, and what would improve it most."""

from __future__ import annotations

from collections import Counter
from typing import get_args

from statecast.learn.estimate import Outcome, Trial
from statecast.values import Json

_MOST_ADVICE = 3
_MOST_NAMED = 4
_WRITE_WEIGHT = 2  # A write that fails spoils the reads after it too.
_GUESS_WEIGHT = 0.2
_ONE_EXAMPLE_WEIGHT = 0.5


def estimate(trials: list[Trial]) -> dict[str, Json]:
    """Each outcome's share, from 0 to 1. They are null for a capture with no call to try."""
    counts = Counter(trial.outcome for trial in trials)
    shares = {outcome: round(counts[outcome] / len(trials), 3) if trials else None for outcome in get_args(Outcome)}
    return shares | {"calls": len(trials), "not_left_out": sum(not trial.is_unseen for trial in trials)}


def advice(inspection: dict[str, Json], trials: list[Trial], ruled: frozenset[str]) -> list[Json]:
    """For the tools that lose the most calls. The trials say nothing of those that a rules file has `ruled`."""
    tried = Counter(trial.tool for trial in trials)
    lost = Counter(trial.tool for trial in trials if trial.outcome != "usable")
    declined = {trial.tool for trial in trials if trial.outcome == "declined"}
    ranked: list[tuple[float, Json, str]] = []
    for write in (row for row in inspection["writes"] if tried[row["tool"]]):
        tool = write["tool"]
        weight = _WRITE_WEIGHT * lost[tool] + min(1, _GUESS_WEIGHT * len(write["uncertain"]))
        ranked.append((weight + _ONE_EXAMPLE_WEIGHT * (tried[tool] == 1), write, _for_write(write)))
    ranked += [(lost[view["tool"]], view, _for_read(view, view["tool"] in declined)) for view in inspection["views"]]
    ranked = sorted((entry for entry in ranked if entry[0] and entry[1]["tool"] not in ruled), key=lambda e: -e[0])
    return [
        {"tool": row["tool"], "method": row["method"], "path": row["path"], "text": text}
        for _, row, text in ranked[:_MOST_ADVICE]
    ]


def _for_write(write: dict[str, Json]) -> str:
    if not write["served"]:
        return f"It is withheld. {write['hint']} Or write a rule for the route."
    if fields := list(dict.fromkeys(guess["field"] or "the whole entity" for guess in write["uncertain"])):
        named = ", ".join(fields[:_MOST_NAMED]) + (" and more" if fields[_MOST_NAMED:] else "")
        return f"It can only guess {named}. Record it with other values and read the result back, or write a rule."
    return "Few calls show what it does. Record it again on another entity, with other members, and read that back."


def _for_read(view: dict[str, Json], was_declined: bool) -> str:
    if view["shape"] == "recorded":
        return "It only replays, so it shows no write. Record it before any write too, or write a rule for the route."
    if was_declined:
        return "Some of its calls are refused. Record it with no argument, then with each one alone, or write a rule."
    return "It is not always predicted after a write. Record it before and after each write that changes it."
