"""How much a write adds to a state as it is written out, where copies and mirrors show one value many times.

The result is an upper bound that is cheap to get: it follows the changed entity to those that show it, and counts
them by index. Nothing is ever taken off, so whoever keeps the sum measures the state again before refusing a write.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import orjson

from statecast.rules.derived import Borrowed, Copy, Depth, Joined, Mirror, Picture, Tally
from statecast.rules.links import DEEPEST_COPY, Derivation, Reader
from statecast.state import Attribute, Entity, State
from statecast.values import MISSING, Json

_COUNTER = 8  # The digits that a counter may gain.
_Shower = Copy | Joined | Borrowed | Mirror


class _Showing(NamedTuple):
    """The field `name` of the entities of `holder` shows entities of another type."""

    holder: str
    name: str
    derivation: _Shower
    shown: Picture | str

    def shows(self, name: str) -> bool:
        if isinstance(self.shown, str):
            return name == self.shown
        return name in self.shown.followed or bool(self.shown.computed)

    def holders(self, state: State, entity: Entity) -> list[Entity]:
        link = self.derivation.link
        return link.targets(state, entity) if isinstance(self.derivation, Mirror) else link.dependents(state, entity)

    def count_holders(self, state: State, entity: Entity) -> int:
        link = self.derivation.link
        if isinstance(self.derivation, Mirror):
            return len(entity.texts(link.attribute))
        return state.count(link.source, link.pointing_at(entity))

    def size(self, reader: Reader, entity: Entity) -> int:
        shown = self.shown
        return 1 + _size(reader.value(entity, shown) if isinstance(shown, str) else shown.draw(reader, entity))

    @property
    def tie(self) -> Attribute:
        """What decides, in the entity that is shown, who shows it."""
        link = self.derivation.link
        return link.attribute if isinstance(self.derivation, Mirror) else link.target_attribute


class Bulk:
    def __init__(self, derived: Mapping[str, Mapping[str, Derivation]]) -> None:
        self._derived = derived
        self._showings: dict[str, list[_Showing]] = {name: [] for name in derived}
        self._counters = dict.fromkeys(derived, 0)
        for holder, fields in derived.items():
            for name, derivation in fields.items():
                if isinstance(derivation, _Shower):
                    type_, shown = _what_it_shows(derivation)
                    self._showings.setdefault(type_, []).append(showing := _Showing(holder, name, derivation, shown))
                    self._counters[holder] += sum(map(showing.shows, _counters_of(derived.get(type_, {}))))
            self._counters[holder] += len(list(_counters_of(fields)))

    def concerns(self, type_: str) -> bool:
        return bool(self._derived[type_] or self._showings[type_])

    def allowance(self, type_: str) -> int:
        """For each entity, since its counters grow when other entities are written."""
        return _COUNTER * self._counters[type_]

    def added(self, before: Reader, after: Reader, old: Entity | None, new: Entity) -> int:
        """The bytes beyond the change of the stored fields."""
        if old and old.key != new.key:
            old = None
        changed = {name for name, value in new.fields.items() if not old or old.fields.get(name, MISSING) is not value}
        total = 0 if old else self.allowance(new.type)
        for name, derivation in self._derived[new.type].items():
            if not old or _may_change(derivation, name, changed):
                total += max(_excess(after, new, name) - (_excess(before, old, name) if old else 0), 0)
                changed.add(name)
        for showing in self._showings[new.type]:
            stays = old and not _is_among(showing.tie, changed)
            if (stays and not any(map(showing.shows, changed))) or not showing.count_holders(after.state, new):
                continue
            growth = showing.size(after, new) - (showing.size(before, old) if old and stays else 0)
            if growth > 0:
                total += growth * self._places(after.state, showing, new, DEEPEST_COPY)
        return total

    def _places(self, state: State, showing: _Showing, entity: Entity, depth: int) -> int:
        """How often the entity is shown this way, copies of copies included."""
        places = showing.count_holders(state, entity)
        onward = [outer for outer in self._showings[showing.holder] if depth and outer.shows(showing.name)]
        for holder in showing.holders(state, entity) if onward else ():
            places += sum(self._places(state, outer, holder, depth - 1) for outer in onward)
        return places


def _what_it_shows(derivation: _Shower) -> tuple[str, Picture | str]:
    if isinstance(derivation, Mirror):
        return derivation.link.source, derivation.shown
    return derivation.link.target, derivation.name if isinstance(derivation, Borrowed) else derivation.picture


def _counters_of(fields: Mapping[str, Derivation]) -> Iterator[str]:
    return (name for name, derivation in fields.items() if isinstance(derivation, Tally | Depth))


def _may_change(derivation: Derivation, name: str, changed: set[str]) -> bool:
    """Whether an update of these fields can change an entity's own derived field, or what is stored under it."""
    if name in changed:
        return True
    if isinstance(derivation, Mirror):
        return _is_among(derivation.link.target_attribute, changed)
    if isinstance(derivation, _Shower):
        return _is_among(derivation.link.attribute, changed)
    return not isinstance(derivation, Tally | Depth)


def _is_among(attribute: Attribute, names: set[str]) -> bool:
    return not isinstance(attribute, int) and attribute[0] in names


def _excess(reader: Reader, entity: Entity, name: str) -> int:
    """How much longer the derived field is than the stored one."""
    stored = entity.fields.get(name, MISSING)
    return max(_size(reader.value(entity, name)) - (-_size(name) - 2 if stored is MISSING else _size(stored)), 0)


def _size(value: Json) -> int:
    return 0 if value is MISSING else len(orjson.dumps(value))
