"""Entities and documents as one immutable value.

A write makes a new state that shares nearly everything with the old one, so atomicity, reset and fork cost nothing.
The persistent maps iterate in an order that differs between processes: order always comes from `Entity.position`.
For large states, `digests` remembers counts and sorted lists, and `effort` lets a server pace what is still long.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice, product
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

import orjson
from rpds import HashTrieMap, HashTrieSet, List

from statecast.state import digests, effort
from statecast.values import Json, Pointer, at, kind_of, spread, text_of
from statecast.values.words import split_serial

_Entry = TypeVar("_Entry")

Key: TypeAlias = tuple[str, ...]
"""The decoded values of the collection's path parameters, which are the entity's scope, and then its id."""

Attribute: TypeAlias = Pointer | int
"""A field by its pointer, or a part of the key by its index."""

Where: TypeAlias = tuple[tuple[Attribute, str], ...]

WHOLE: frozenset[Pointer] = frozenset({()})
"""The uncertainty of an entity of which nothing is sure."""

_position = attrgetter("position")
_ROW_PUNCTUATION = len('{"type":"","collection":"","id":"","fields":},')


class Entity(NamedTuple):
    type: str
    key: Key
    fields: dict[str, Json]
    position: int = 0
    ordinals: tuple[int, ...] = ()  # The records that showed it. A write clears them.
    uncertain: frozenset[Pointer] = frozenset()  # Its values that are guesses. The empty pointer is the whole of it.

    @property
    def is_stale(self) -> bool:
        """Whether something happened to it that the capture gives no rule for."""
        return () in self.uncertain

    def texts(self, attribute: Attribute) -> list[str]:
        if isinstance(attribute, int):
            return [self.key[attribute]]
        if type(value := at(self.fields, attribute)) in (str, int):
            return [str(value)]
        return [text_of(value) for value in spread(self.fields, attribute) if value is not None]

    def meets(self, where: Where) -> bool:
        return all(text in self.texts(attribute) for attribute, text in where)

    @property
    def size(self) -> int:
        """At least the bytes of its stored row. A path spells a byte in three at most."""
        key = 3 * len("".join(self.key[:-1]).encode()) + len(orjson.dumps(self.key[-1]))
        citations = 21 + 7 * len(self.ordinals) if self.ordinals else 0
        citations += 15 + 2 * len(orjson.dumps(list(self.uncertain))) if self.uncertain else 0
        return len(orjson.dumps(self.fields)) + 2 * len(self.type) + key + citations + _ROW_PUNCTUATION


@dataclass(frozen=True, slots=True)
class Layout:
    """What the state keeps up to date for one type, so that no write has to scan it."""

    key_length: int
    indexed: tuple[Attribute, ...] = ()
    counted: tuple[Pointer, ...] = ()  # Fields that a sequence fills.


class Table(NamedTuple):
    layout: Layout
    rows: HashTrieMap[Key, Entity]
    by_value: HashTrieMap[tuple[Attribute, str], HashTrieSet[Key]]
    by_guess: HashTrieMap[Pointer, HashTrieSet[Key]]
    revision: digests.Revision | None

    def __reduce__(self) -> tuple[Any, ...]:
        return _fresh_table, self[:-1]


def _fresh_table(layout: Layout, rows: HashTrieMap[Key, Entity], by_value: Any, by_guess: Any) -> Table:
    return Table(layout, rows, by_value, by_guess, digests.revised(None, rows))


class History(NamedTuple):
    """What has happened since the last reset or load."""

    writes: int = 0
    called: frozenset[str] = frozenset()
    loaded: bool = False
    removed: HashTrieSet[tuple[str, str]] = HashTrieSet()  # The types and ids of entities that came and went.
    remembered: HashTrieMap[str, Json] = HashTrieMap()  # What a style keeps between calls, such as idempotency keys.


Mark: TypeAlias = tuple[str, Pointer, Key | None]
"""A sequence: a type, a field, and the scope in which it counts or None for the whole type."""

Journal: TypeAlias = "List[tuple[str, Key]]"
"""The type and key of each entity that `swap` touched, newest first. An episode empties it after each call."""

NO_JOURNAL: Journal = List()


@dataclass(slots=True, eq=False, weakref_slot=True)
class State:
    """Never changed once made. It is not frozen only because that triples the cost of making one."""

    tables: Mapping[str, Table]
    marks: HashTrieMap[Mark, int] = field(default_factory=HashTrieMap)
    size: int = 0
    next_position: int = 1
    history: History = field(default_factory=History)
    journal: Journal = field(default_factory=List)

    @classmethod
    def of(cls, layouts: Mapping[str, Layout], entities: Iterable[Entity] = ()) -> State:
        """The state that holds `entities`, in this order."""
        rows: dict[str, dict[Key, Entity]] = {name: {} for name in layouts}
        index: dict[str, dict[tuple[Attribute, str], list[Key]]] = {name: {} for name in layouts}
        guesses: dict[str, dict[Pointer, list[Key]]] = {name: {} for name in layouts}
        marks: dict[Mark, int] = {}
        size = position = 0
        for position, given in enumerate(effort.paced(entities), 1):
            rows[given.type][given.key] = entity = given._replace(position=position)
            for entry in _entries(entity, layouts[entity.type]):
                index[entity.type].setdefault(entry, []).append(entity.key)
            for pointer in entity.uncertain:
                guesses[entity.type].setdefault(pointer, []).append(entity.key)
            for mark, value in _marks(entity, layouts[entity.type]):
                marks[mark] = max(value, marks.get(mark, value))
            size += entity.size
        tables = {
            name: _fresh_table(layout, _map(rows[name].items()), _index(index[name]), _index(guesses[name]))
            for name, layout in layouts.items()
        }
        return cls(tables, HashTrieMap(marks), size, position + 1)

    def get(self, type_: str, key: Key) -> Entity | None:
        return self.tables[type_].rows.get(key)

    def find(self, type_: str, where: Where = ()) -> list[Entity]:
        """The entities that have every one of these values, in order of position."""
        layout, rows, index, _, _ = self.tables[type_]
        if len(where) == layout.key_length == 1 and where[0][0] == 0:
            return [entity] if (entity := rows.get((where[0][1],))) else []
        parts = {attribute: text for attribute, text in where if isinstance(attribute, int)}
        if len(parts) == layout.key_length:
            entity = rows.get(tuple([parts[part] for part in range(layout.key_length)]))
            return [entity] if entity and (len(where) == len(parts) or entity.meets(where)) else []
        if buckets := [index.get(pair) or () for pair in where if pair[0] in layout.indexed]:
            self.expect(len(keys := min(buckets, key=len)))
            candidates = [rows[key] for key in effort.paced(keys)]
        else:
            self.expect(len(rows))
            candidates = list(effort.paced(rows.values()))
        if len(where) > min(len(buckets), 1):
            candidates = [entity for entity in effort.paced(candidates) if entity.meets(where)]
        return effort.ordered(candidates, _position)

    def has_many(self, type_: str, where: Where) -> bool:
        """Whether `find` would look at many entities."""
        layout, rows, index, _, _ = self.tables[type_]
        if len(rows) < digests.MANY or sum(isinstance(part, int) for part, _ in where) >= layout.key_length:
            return False
        return all(len(index.get(pair) or ()) >= digests.MANY for pair in where if pair[0] in layout.indexed)

    def expect(self, count: int) -> None:
        """Tell whoever meters this work that so many entities are about to be handled."""
        effort.spend(count * self.size // self.next_position)

    def count(self, type_: str, where: Where) -> int:
        table = self.tables[type_]
        if not where:
            return len(table.rows)
        if len(where) == table.layout.key_length == 1 and where[0][0] == 0:
            return int((where[0][1],) in table.rows)
        if len(where) == 1 and where[0][0] in table.layout.indexed:
            return len(table.by_value.get(where[0]) or ())
        if table.revision and self.has_many(type_, where):
            return self._totals(type_, where, None).entities
        return len(self.find(type_, where))

    def sum_of(self, type_: str, where: Where, name: str) -> float:
        """Of a field's numbers. A few are added in order, as an application would, and many exactly."""
        if self.has_many(type_, where) and (totals := self._totals(type_, where, name)).entities >= digests.MANY:
            return float(totals.amount) if totals.floats else int(totals.amount)
        return sum(_amount(entity, name) or 0 for entity in self.find(type_, where))

    def _totals(self, type_: str, where: Where, summed: str | None) -> _Totals:
        """From one table of totals for all the values of these attributes."""
        attributes = tuple(attribute for attribute, _ in where)

        def groups_of(entity: Entity | None) -> Iterable[tuple[str, ...]]:
            return product(*(set(entity.texts(attribute)) for attribute in attributes)) if entity else ()

        def make(_: State) -> _Groups:
            groups: dict[tuple[str, ...], _Totals] = {}
            self.expect(len(rows := self.tables[type_].rows))
            for entity in effort.paced(rows.values()):
                for group in groups_of(entity):
                    groups[group] = groups.get(group, _NONE).plus(1, _amount(entity, summed))
            return _map(groups.items())

        def amend(_: State, groups: _Groups, old: Entity | None, new: Entity | None) -> _Groups:
            for sign, entity in (-1, old), (1, new):
                for group in groups_of(entity):
                    groups = groups.insert(group, (groups.get(group) or _NONE).plus(sign, _amount(entity, summed)))
            return groups

        groups = digests.recall(self, type_, (attributes, summed), make, amend)
        return groups.get(tuple(text for _, text in where)) or _NONE

    def guessed(self, type_: str, matters: Callable[[Pointer], bool] = lambda _: True) -> Iterator[Entity]:
        """The entities with a guess at a place that matters, in no order, and once for each such place."""
        table = self.tables[type_]
        for pointer, keys in table.by_guess.items():
            if matters(pointer):
                yield from (table.rows[key] for key in effort.paced(keys))

    def values_of(self, type_: str, attribute: Attribute) -> list[str]:
        """The distinct values of an indexed attribute, in no order."""
        return [text for indexed, text in self.tables[type_].by_value if indexed == attribute]

    def swap(self, old: Entity | None, new: Entity | None, derived_bytes: int = 0) -> State:
        """The state with `new` in place of `old`. One is None for a create or a delete; the keys may differ."""
        either = old or new
        assert either
        effort.spend()
        layout, rows, index, guesses, revision = self.tables[either.type]
        marks, size, position = self.marks, self.size + derived_bytes, self.next_position
        stays = old is not None and new is not None and old.key == new.key
        if not (old and new and stays and _share(old, new, layout.indexed)):
            index = _reindexed(index, old, _entries(old, layout), new, _entries(new, layout))
        if (old and old.uncertain) or (new and new.uncertain):
            guesses = _reindexed(guesses, old, old.uncertain if old else set(), new, new.uncertain if new else set())
        if old and new and stays and not (old.ordinals or new.ordinals or old.uncertain or new.uncertain):
            size += len(orjson.dumps(new.fields)) - len(orjson.dumps(old.fields))
        else:
            size += (new.size if new else 0) - (old.size if old else 0)
        if old and not stays:
            rows = rows.remove(old.key)
        if new:
            rows = rows.insert(new.key, new)
            position = max(position, abs(new.position) + 1)
            for mark, value in () if old and stays and _share(old, new, layout.counted) else _marks(new, layout):
                if value > (marks.get(mark) or 0):
                    marks = marks.insert(mark, value)
        journal = self.journal.push_front((either.type, either.key))
        if new and new.key != either.key:
            journal = journal.push_front((new.type, new.key))
            revision = digests.revised(revision, rows, either.key, new.key)
        else:
            revision = digests.revised(revision, rows, either.key)
        tables = {**self.tables, either.type: Table(layout, rows, index, guesses, revision)}
        return State(tables, marks, size, position, self.history, journal)

    def marked(self, mark: Mark, value: int) -> State:
        marks = self.marks.insert(mark, value)
        return State(self.tables, marks, self.size, self.next_position, self.history, self.journal)

    def with_history(self, history: History) -> State:
        return State(self.tables, self.marks, self.size, self.next_position, history, self.journal)

    def touched_since(self, earlier: State) -> Iterable[tuple[str, Key]]:
        """From the journal, each once and oldest first."""
        if (count := len(self.journal) - len(earlier.journal)) == 1:
            return islice(self.journal, 1)
        tails, rest = [], self.journal
        for _ in effort.paced(range(count)):
            tails.append(rest)
            rest = rest.drop_first()
        tails.reverse()
        effort.free_later(tails)  # Held by every tail, a long journal is freed link by link and not in one step.
        return effort.paced(dict.fromkeys(next(iter(tail)) for tail in effort.paced(tails)))

    def without_journal(self) -> State:
        return State(self.tables, self.marks, self.size, self.next_position, self.history, NO_JOURNAL)


class _Totals(NamedTuple):
    entities: int = 0
    amount: int | Fraction = 0
    floats: int = 0

    def plus(self, sign: int, amount: float | None) -> _Totals:
        exact = Fraction(amount) if isinstance(amount, float) else amount or 0
        return _Totals(
            self.entities + sign, self.amount + sign * exact, self.floats + sign * isinstance(exact, Fraction)
        )


_NONE = _Totals()
_Groups: TypeAlias = "HashTrieMap[tuple[str, ...], _Totals]"


def _amount(entity: Entity | None, name: str | None) -> Json:
    value = entity.fields.get(name) if entity and name else None
    return value or None if kind_of(value) == "number" else None


def _map(pairs: Iterable[tuple[_Entry, Any]]) -> HashTrieMap[_Entry, Any]:
    return HashTrieMap(pair for pair in effort.paced(pairs))


def _index(keys_by_entry: dict[_Entry, list[Key]]) -> HashTrieMap[_Entry, HashTrieSet[Key]]:
    effort.free_later(keys_by_entry.values())
    return _map((entry, HashTrieSet(effort.paced(keys))) for entry, keys in keys_by_entry.items())


def _reindexed(
    index: HashTrieMap[_Entry, HashTrieSet[Key]],
    old: Entity | None,
    had: Set[_Entry],
    new: Entity | None,
    has: Set[_Entry],
) -> HashTrieMap[_Entry, HashTrieSet[Key]]:
    if old and new and old.key == new.key:
        had, has = had - has, has - had
    if old:
        for entry in had:
            rest = index[entry].discard(old.key)
            index = index.insert(entry, rest) if rest else index.remove(entry)
    if new:
        for entry in has:
            index = index.insert(entry, (index.get(entry) or HashTrieSet()).insert(new.key))
    return index


def _share(old: Entity, new: Entity, attributes: Iterable[Attribute]) -> bool:
    """Whether two versions with one key have the very same values there, as they do where no rule wrote."""
    for attribute in attributes:
        if not isinstance(attribute, int) and at(old.fields, attribute[:1]) is not at(new.fields, attribute[:1]):
            return False
    return True


def _entries(entity: Entity | None, layout: Layout) -> set[tuple[Attribute, str]]:
    return {(attribute, text) for attribute in layout.indexed for text in entity.texts(attribute)} if entity else set()


def _marks(entity: Entity, layout: Layout) -> Iterator[tuple[Mark, int]]:
    for pointer in layout.counted:
        if serial := split_serial(at(entity.fields, pointer)):
            yield (entity.type, pointer, None), serial[1]
            if len(entity.key) > 1:
                yield (entity.type, pointer, entity.key[:-1]), serial[1]
