"""Which writes to blame for a value that moved when no rule said that it would.

The stretch between two showings of one field is a spell. A write that ran in a spell in which the field did as
predicted is cleared. Of those left, the nearest to the entity are blamed: its own, then a neighbour's, then any.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from statecast.rules.links import Link
from statecast.state import Key
from statecast.values import Pointer, overlap

OWN, NEIGHBOUR, DISTANT = range(3)


class Cause(NamedTuple):
    distance: int
    tool: str
    link: Link | None = None  # By which the written entity refers to the neighbour.


Moved = dict[tuple[str, Pointer], dict[Cause | None, list[int]]]
"""By type and field, each cause with the ordinals of the records that speak against it."""


class Showing(NamedTuple):
    position: int
    ordinal: int
    names: Container[str] | None  # None for all of them.
    moved: tuple[Pointer, ...] = ()
    excused: tuple[Pointer, ...] = ()  # They differ too, but were known to be guesses or have another explanation.


class Chronicle:
    """The writes and showings of a timeline, by entity."""

    def __init__(self) -> None:
        self.showings: dict[str, dict[Key, list[Showing]]] = defaultdict(lambda: defaultdict(list))
        self.near: dict[tuple[str, Key], list[tuple[int, Cause]]] = defaultdict(list)
        self.calls: dict[str, list[int]] = defaultdict(list)

    def last_shown(self, type_: str, key: Key, name: str | None = None) -> int:
        for showing in reversed(self.showings[type_].get(key, ())):
            if name is None or showing.names is None or name in showing.names:
                return showing.position
        return -1

    def tools_between(self, since: int, until: int) -> list[str]:
        return [tool for tool, at in self.calls.items() if bisect_right(at, since) < bisect_right(at, until)]

    def near_between(self, type_: str, key: Key, since: int, until: int) -> list[Cause]:
        events = self.near.get((type_, key), [])
        first, last = (bisect_right(events, edge, key=lambda event: event[0]) for edge in (since, until))
        return [cause for _, cause in events[first:last]]

    def cleared(self, type_: str, field: Pointer) -> set[Cause]:
        return {cause for _, causes, moved in self._spells(type_, field) if not moved for cause in causes}

    def blame(self, type_: str, field: Pointer) -> dict[Cause | None, list[int]]:
        """With the ordinals of the records that speak against each. None stands for moving with no write at all."""
        spells = list(self._spells(type_, field))
        cleared = {cause for _, causes, moved in spells if not moved for cause in causes}
        blamed: dict[Cause | None, list[int]] = defaultdict(list)
        for ordinal, causes, _ in sorted((spell for spell in spells if spell[2]), key=lambda spell: len(spell[1])):
            known = [cause for cause in causes if cause in blamed]
            suspects = known or [cause for cause in causes if cause not in cleared] or causes
            nearest = min((cause.distance for cause in causes if cause.distance < DISTANT), default=DISTANT)
            if not known and nearest < DISTANT and all(cause.distance == DISTANT for cause in suspects):
                suspects = suspects + [cause for cause in causes if cause.distance == nearest]
            else:
                suspects = [cause for cause in suspects if cause.distance == min(each.distance for each in suspects)]
            for suspect in suspects if suspects else (None,):
                blamed[suspect].append(ordinal)
        return blamed

    def _spells(self, type_: str, field: Pointer) -> Iterator[tuple[int, list[Cause], bool]]:
        for key, showings in self.showings[type_].items():
            since = -1
            for showing in showings:
                if showing.names is not None and field[0] not in showing.names:
                    continue
                moved = field in showing.moved
                if moved or (since >= 0 and not any(overlap(field, each) for each in showing.excused)):
                    causes = self.near_between(type_, key, since, showing.position)
                    tools = {cause.tool for cause in causes}
                    distant = [tool for tool in self.tools_between(since, showing.position) if tool not in tools]
                    causes += [Cause(DISTANT, tool) for tool in distant]
                    yield showing.ordinal, list(dict.fromkeys(causes)), moved
                since = showing.position
