"""The result of a comparison, for a person and as JSON. Its values have had their secrets hidden."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, get_args

from statecast.compare.differences import Mismatch
from statecast.values import MISSING, Json, format_pointer, quoted

Outcome = Literal["equal", "different", "labelled", "declined", "skipped"]


@dataclass(frozen=True, slots=True)
class Verdict:
    ordinal: int
    method: str
    url: str
    outcome: Outcome
    reason: str | None = None
    mismatches: tuple[Mismatch, ...] = ()

    def __str__(self) -> str:
        lines = [f"#{self.ordinal} {self.outcome}: {self.method} {self.url}"]
        lines += [f"    {self.reason}"] if self.reason else []
        for pointer, theirs, ours, note in self.mismatches:
            sides = f"the application has {quoted(theirs, 100)}, the environment {quoted(ours, 100)}"
            lines.append(f"    {format_pointer(pointer)}: {sides}{f' ({note})' if note else ''}")
        return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)

    def to_json(self) -> dict[str, Json]:
        differences = [
            {name: value for name, value in found._asdict().items() if value is not MISSING}
            | {"pointer": format_pointer(found.pointer)}
            for found in self.mismatches
        ]
        call = {"record_ordinal": self.ordinal, "method": self.method, "url": self.url}
        return call | {"outcome": self.outcome, "reason": self.reason, "differences": differences}


@dataclass(frozen=True, slots=True)
class Comparison:
    verdicts: tuple[Verdict, ...]
    failure: str | None = None  # Why a live run stopped short.

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(verdict.outcome for verdict in self.verdicts)
        return {outcome: counted[outcome] for outcome in get_args(Outcome)}

    @property
    def agrees(self) -> bool:
        """Whether something was compared, and all of it was equal."""
        return not self.failure and {verdict.outcome for verdict in self.verdicts} - {"skipped"} == {"equal"}

    def __str__(self) -> str:
        summary = ", ".join(f"{count} {outcome}" for outcome, count in self.counts.items())
        shown = [str(verdict) for verdict in self.verdicts if verdict.outcome != "equal"]
        return "\n".join([*shown, f"{len(self.verdicts)} calls: {summary}"])

    def to_json(self) -> dict[str, Json]:
        return {"agrees": self.agrees, "counts": self.counts, "calls": [verdict.to_json() for verdict in self.verdicts]}
