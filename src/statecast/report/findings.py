"""What both reports say about an inspection: how much is served, and what to record next."""

from dataclasses import dataclass
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Advice:
    """One thing to record, and the withheld writes that it may clear."""

    hint: str
    writes: list[Row]


def estimate_lines(inspection: Row) -> list[str]:
    estimate = inspection["estimate"]
    if not estimate["calls"]:
        return ["No estimate: the capture has no call to test a model on"]
    others = ", ".join(f"{estimate[outcome]:.0%} {outcome}" for outcome in ("flagged", "declined", "wrong"))
    whose = "Without the rules file, about" if "rules" in inspection else "About"
    tested = f"{estimate['calls'] - estimate['not_left_out']} of {counted(estimate['calls'], 'recorded call')}"
    return [
        f"{whose} {estimate['usable']:.0%} of new calls like the recorded ones get a usable answer ({others})",
        f"Tested by leaving out {tested} in turn; the others are the only evidence of their kind",
    ]


def place_of(guess: Row, write: Row) -> str:
    field = guess["field"] or "all"
    return field if guess["type"] == write["type"] is not None else f"{field} of {guess['type'] or 'its answer'}"


def served_writes(inspection: Row) -> list[Row]:
    return [write for write in inspection["writes"] if write["served"]]


def withheld_writes(inspection: Row) -> list[Row]:
    return [write for write in inspection["writes"] if not write["served"]]


def stateful_reads(inspection: Row) -> list[Row]:
    return [view for view in inspection["views"] if view["shape"] != "recorded"]


def replayed_reads(inspection: Row) -> list[Row]:
    return [view for view in inspection["views"] if view["shape"] == "recorded"]


def checklist(inspection: Row) -> list[Advice]:
    """Each distinct hint once, with the one that concerns the most writes first."""
    by_hint: dict[str, list[Row]] = {}
    for write in withheld_writes(inspection):
        by_hint.setdefault(write["hint"], []).append(write)
    return sorted((Advice(*pair) for pair in by_hint.items()), key=lambda advice: -len(advice.writes))


def contradiction_of(write: Row, inspection: Row) -> Row | None:
    """The failed check that withholds this write."""
    return next((row for row in inspection["mismatches"] if row["record_ordinal"] == write["contradicted_by"]), None)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def visible(text: str) -> str:
    """`text` with an escape for each character that would steer a terminal, reorder a line or not show at all."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
