"""Entities and documents as one immutable value.

A write makes a new state that shares nearly everything with the old one, so atomicity, reset and fork cost nothing.
The persistent maps iterate in an order that differs between processes: order always comes from `Entity.position`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import orjson
from rpds import HashTrieMap, HashTrieSet, List

from statecast.values import Json, Pointer, at, spread, text_of
from statecast.values.words import split_serial

Key: TypeAlias = tuple[str, ...]
"""The decoded values of the collection's path parameters, which are the entity's scope, and then its id."""

Attribute: TypeAlias = Pointer | int
"""A field by its pointer, or a part of the key by its index."""

Where: TypeAlias = tuple[tuple[Attribute, str], ...]

WHOLE: frozenset[Pointer] = frozenset({()})
"""The uncertainty of an entity of which nothing is sure."""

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
        key = sum(3 * len(part.encode()) for part in self.key[:-1]) + len(orjson.dumps(self.key[-1]))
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
        marks: dict[Mark, int] = {}
        size = position = 0
        for position, given in enumerate(entities, 1):
            rows[given.type][given.key] = entity = given._replace(position=position)
            for entry in _entries(entity, layouts[entity.type]):
                index[entity.type].setdefault(entry, []).append(entity.key)
            for mark, value in _marks(entity, layouts[entity.type]):
                marks[mark] = max(value, marks.get(mark, value))
            size += entity.size
        # Generators let other threads run while a large type's maps are built.
        tables = {
            name: Table(
                layout,
                HashTrieMap(pair for pair in rows[name].items()),
                HashTrieMap((entry, HashTrieSet(key for key in keys)) for entry, keys in index[name].items()),
            )
            for name, layout in layouts.items()
        }
        return cls(tables, HashTrieMap(marks), size, position + 1)

    def get(self, type_: str, key: Key) -> Entity | None:
        return self.tables[type_].rows.get(key)

    def find(self, type_: str, where: Where = ()) -> list[Entity]:
        """The entities that have every one of these values, in order of position."""
        layout, rows, index = self.tables[type_]
        parts = {attribute: text for attribute, text in where if isinstance(attribute, int)}
        candidates: Iterable[Entity]
        if len(parts) == layout.key_length:
            entity = rows.get(tuple([parts[part] for part in range(layout.key_length)]))
            return [entity] if entity and (len(where) == len(parts) or entity.meets(where)) else []
        if buckets := [index.get(pair) or () for pair in where if pair[0] in layout.indexed]:
            candidates = [rows[key] for key in min(buckets, key=len)]
        else:
            candidates = rows.values()
        if len(where) > min(len(buckets), 1):
            candidates = [entity for entity in candidates if entity.meets(where)]
        # The Python loop and key let other threads run while a large type is read.
        return sorted([entity for entity in candidates], key=lambda entity: entity.position)  # noqa: C416

    def count(self, type_: str, where: Where) -> int:
        table = self.tables[type_]
        if len(where) == 1 and where[0][0] in table.layout.indexed:
            return len(table.by_value.get(where[0]) or ())
        return len(self.find(type_, where))

    def values_of(self, type_: str, attribute: Attribute) -> list[str]:
        """The distinct values of an indexed attribute, in no order."""
        return [text for indexed, text in self.tables[type_].by_value if indexed == attribute]

    def swap(self, old: Entity | None, new: Entity | None, derived_bytes: int = 0) -> State:
        """The state with `new` in place of `old`. One is None for a create or a delete; the keys may differ."""
        either = old or new
        assert either
        layout, rows, index = self.tables[either.type]
        marks, size, position = self.marks, self.size + derived_bytes, self.next_position
        had, has = _entries(old, layout), _entries(new, layout)
        if old:
            size -= old.size
            if new and new.key == old.key:
                had, has = had - has, has - had
            else:
                rows = rows.remove(old.key)
            for entry in had:
                rest = index[entry].discard(old.key)
                index = index.insert(entry, rest) if rest else index.remove(entry)
        if new:
            size += new.size
            rows = rows.insert(new.key, new)
            position = max(position, abs(new.position) + 1)
            for entry in has:
                index = index.insert(entry, (index.get(entry) or HashTrieSet()).insert(new.key))
            for mark, value in _marks(new, layout):
                if value > (marks.get(mark) or 0):
                    marks = marks.insert(mark, value)
        journal = self.journal.push_front((either.type, either.key))
        if new and new.key != either.key:
            journal = journal.push_front((new.type, new.key))
        tables = {**self.tables, either.type: Table(layout, rows, index)}
        return State(tables, marks, size, position, self.history, journal)

    def marked(self, mark: Mark, value: int) -> State:
        marks = self.marks.insert(mark, value)
        return State(self.tables, marks, self.size, self.next_position, self.history, self.journal)

    def with_history(self, history: History) -> State:
        return State(self.tables, self.marks, self.size, self.next_position, history, self.journal)

    def without_journal(self) -> State:
        return State(self.tables, self.marks, self.size, self.next_position, self.history, NO_JOURNAL)


def _entries(entity: Entity | None, layout: Layout) -> set[tuple[Attribute, str]]:
    return {(attribute, text) for attribute in layout.indexed for text in entity.texts(attribute)} if entity else set()


def _marks(entity: Entity, layout: Layout) -> Iterator[tuple[Mark, int]]:
    for pointer in layout.counted:
        if serial := split_serial(at(entity.fields, pointer)):
            yield (entity.type, pointer, None), serial[1]
            if len(entity.key) > 1:
                yield (entity.type, pointer, entity.key[:-1]), serial[1]
