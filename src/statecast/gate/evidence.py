"""What the records showed, as the gate needs it, and what the gate reports back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from statecast.capture import Record
from statecast.state import Key
from statecast.values import Json, Pointer


class Outcome(NamedTuple):
    """What one recorded write did to one entity."""

    type: str
    old_key: Key | None  # None for a create.
    key: Key | None  # None for a delete.
    fields: Mapping[str, Json]  # As far as they were observed.
    shown: Mapping[str, Json]  # Those that its own answer showed.

    @property
    def keys(self) -> list[Key]:
        return [key for key in (self.old_key, self.key) if key]


@dataclass(frozen=True, slots=True)
class Evidence:
    """Records are named by their position in the timeline."""

    outcomes: Mapping[int, Sequence[Outcome]]
    shown: Mapping[int, Sequence[tuple[Key, Mapping[str, Json]]]]  # The entities that each read showed.
    initial: frozenset[int]  # The reads that the initial state was made from.
    # By an exemplar's position and type, the read that showed an effect which its own answer did not.
    observed_in: Mapping[tuple[int, str], int]
    disturbing: frozenset[str]  # The tools seen to change, by no rule, each of several entities that they refer to.
    skew: float = 0  # How far the application's clock is ahead of the recorder's.


class Difference(NamedTuple):
    pointer: Pointer
    expected: Json
    recorded: Json


class Mismatch(NamedTuple):
    record: Record
    tool: str
    type: str
    difference: Difference
    after: tuple[str, ...]  # The write tools that may have caused it.


@dataclass(slots=True)
class Findings:
    """By write tool, the ordinals of the reads that bear on it."""

    confirmed: dict[str, list[int]] = field(default_factory=dict)
    contradicted: dict[str, int] = field(default_factory=dict)
    side_effect: dict[str, int] = field(default_factory=dict)
    misanswered: set[str] = field(default_factory=set)  # Its own recorded answer was not reproduced.
    mismatches: list[Mismatch] = field(default_factory=list)
