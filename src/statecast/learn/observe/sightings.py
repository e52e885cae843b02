"""Every time that a read showed an entity, with its fields under the names that the state stores them by."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field

from statecast.capture import Capture, Record
from statecast.learn.observe.survey.places import Draft, Place
from statecast.rules.facts import Call, Source
from statecast.rules.roles import arguments_of
from statecast.state import Key
from statecast.values import MISSING, Json, Pointer, at


@dataclass(slots=True, eq=False)
class Sighting:
    record: Record
    shown: Shown
    key: Key
    fields: dict[str, Json]

    @property
    def names(self) -> Collection[str]:
        """The fields that it speaks of, by a value or by leaving them out."""
        return self.fields if self.shown.place.route.sparse else self.shown.names


@dataclass(eq=False)
class Reading:
    """One successful read."""

    record: Record
    call: Call
    sightings: list[Sighting] = field(default_factory=list)
    shaping: tuple[Source, ...] = ()  # The arguments that make it a variant.
    extras: frozenset[str] = frozenset()  # The members that only a variant shows.
    cut_down: bool = False  # A variant that leaves members out, and so shows no entity.


@dataclass(eq=False)
class Shown:
    """What one place shows."""

    place: Place
    readings: list[Reading]
    renamed: dict[str, str] = field(default_factory=dict)  # The stored names of fields that it shows otherwise.
    beside: dict[Pointer, str] = field(default_factory=dict)
    volatile: set[Pointer] = field(default_factory=set)  # In the envelope.
    names: dict[str, None] = field(default_factory=dict)  # Every stored name that it showed, in order.

    def stored(self, found: dict[str, Json], answer: Json) -> dict[str, Json]:
        fields = {self.renamed.get(name, name): value for name, value in found.items()} if self.renamed else found
        beside = {name: value for place, name in self.beside.items() if (value := at(answer, place)) is not MISSING}
        return fields | beside if beside else fields


class Epochs:
    """Numbers the stretches of the timeline in which no write ran."""

    def __init__(self, capture: Capture) -> None:
        self.writes = sorted(
            (
                record
                for route in capture.routes
                if route.changes_state and not route.is_session
                for record in route.records
                if not record.rejected
            ),
            key=lambda record: record.position,
        )
        self._starts, self._ends = (sorted(getattr(each, name) for each in self.writes) for name in ("start", "end"))

    def of(self, record: Record) -> int | None:
        """None for a read that overlaps a write."""
        begun = bisect_left(self._starts, record.end)
        return begun if bisect_right(self._ends, record.start) >= begun else None


@dataclass(eq=False)
class Seen:
    """All that the reads showed of one type."""

    draft: Draft
    shown: list[Shown]
    sightings: list[Sighting] = field(default_factory=list)  # In timeline order.
    volatile: set[str] = field(default_factory=set)


def free_arguments(place: Place, call: Call) -> dict[Source, Json]:
    naming = {source for source, _ in place.addresses[0]}
    return {source: given for source, given in arguments_of(call).items() if source not in naming}
