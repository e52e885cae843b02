"""What a list can select and sort by."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from statecast.rules.links import Link, Reader, lineage
from statecast.state import Entity, effort
from statecast.values import MISSING, Json, Pointer, format_pointer, quoted, spread, text_of
from statecast.values.clocks import read_clock


class Column(NamedTuple):
    """A field, through any arrays. With `entry`, the field is an array of key and value pairs, and this is the key."""

    pointer: Pointer
    entry: str | None = None

    def values(self, reader: Reader, entity: Entity) -> list[Json]:
        found = reader.value(entity, str(self.pointer[0]))
        if len(self.pointer) == 1 and not isinstance(found, list):
            return [] if found is MISSING or found is None else [found]
        values = [value for value in spread(found, self.pointer[1:]) if value is not None]
        if self.entry is None:
            return values
        return [pair.get("value") for pair in values if isinstance(pair, dict) and pair.get("key") == self.entry]

    def describe(self) -> str:
        return format_pointer(self.pointer) + (f"[{quoted(self.entry)}]" if self.entry else "")


def as_number(text: str) -> float | None:
    try:
        return int(text) if text.lstrip("-").isdigit() else float(text)
    except ValueError:
        return None


def _equal(value: Json, text: str) -> bool:
    if type(value) is str:
        return value == text
    if isinstance(value, bool):
        return text.lower() in (("true", "1") if value else ("false", "0"))
    return value == (as_number(text) if isinstance(value, int | float) else text)  # type: ignore[no-any-return]


def _ordered(test: Callable[[Json, Json], bool]) -> Callable[[Json, str], bool]:
    def compare(value: Json, text: str) -> bool:
        if isinstance(value, int | float):
            return (number := as_number(text)) is not None and test(value, number)
        if (ours := read_clock(value)) and (theirs := read_clock(text)):
            return test(ours[0], theirs[0])
        return test(text_of(value), text)

    return compare


def _like(value: Json, pattern: str) -> bool:
    rest, (first, *parts) = text_of(value).casefold(), pattern.casefold().split("%")
    if not parts:
        return rest == first
    if not rest.startswith(first):
        return False
    rest = rest[len(first) :]
    for part in parts[:-1]:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return rest.endswith(parts[-1])


TESTS: Mapping[str, Callable[[Json, str], bool]] = {
    "eq": _equal,
    "gte": _ordered(operator.ge),
    "gt": _ordered(operator.gt),
    "lte": _ordered(operator.le),
    "lt": _ordered(operator.lt),
    "contains": lambda value, text: text.casefold() in text_of(value).casefold(),
    "starts": lambda value, text: text_of(value).casefold().startswith(text.casefold()),
    "like": _like,
}
NEGATIONS = {"ne": "eq", "lacks": "contains"}


class Condition(NamedTuple):
    """Some value of some column passes the test against some text."""

    columns: tuple[Column, ...]
    operator: str
    texts: tuple[str, ...]

    def holds(self, reader: Reader, entity: Entity) -> bool:
        test = TESTS[NEGATIONS.get(self.operator, self.operator)]
        for column in self.columns:
            for value in column.values(reader, entity):
                for text in self.texts:
                    if test(value, text):
                        return self.operator not in NEGATIONS
        return self.operator in NEGATIONS

    def among(self, reader: Reader, entities: list[Entity]) -> list[Entity]:
        """Those for which it holds. The commonest filter, a stored field that equals a text, takes a short way."""
        name = self.columns[0].pointer[0] if len(self.columns) == 1 == len(self.columns[0].pointer) else None
        if (
            not (self.operator == "eq" and isinstance(name, str) and entities)
            or name in reader.derived[entities[0].type]
        ):
            return [entity for entity in effort.paced(entities) if self.holds(reader, entity)]
        return [
            entity
            for entity in effort.paced(entities)
            if (value in self.texts if type(value := entity.fields.get(name)) is str else self.holds(reader, entity))
        ]

    def describe(self) -> str:
        return f"{' or '.join(map(Column.describe, self.columns))} {self.operator} {', '.join(map(quoted, self.texts))}"


class SortKey(NamedTuple):
    column: Column | None  # None is the order of insertion.
    descending: bool = False
    folded: bool = True
    nulls_last: bool = False

    def of(self, reader: Reader, entity: Entity) -> tuple[int, Json]:
        if self.column is None:
            return 1, entity.position
        if not (values := self.column.values(reader, entity)):
            return 3 if self.nulls_last else 0, 0
        value = values[0]
        if isinstance(value, (int, float)):
            return 1, value
        if clock := read_clock(value):
            return 1, clock[0]
        text = text_of(value)
        if text.isascii() and text.isdigit() and len(text) < 20:
            return 1, int(text)
        return 2, text.casefold() if self.folded else text

    def describe(self) -> str:
        return (self.column.describe() if self.column else "insertion") + (" descending" if self.descending else "")


@dataclass(frozen=True, slots=True)
class Order:
    """Sort keys, the first one deciding. Ties keep the order that the entities came in."""

    keys: tuple[SortKey, ...] = ()
    tree: Link | None = None  # Each entity follows its parent, and the keys order siblings.

    def arrange(self, reader: Reader, entities: list[Entity]) -> list[Entity]:
        if tree := self.tree:
            first = self.keys[0]
            return effort.ordered(
                entities, lambda e: [first.of(reader, a) for a in lineage(reader.state, tree, e)[::-1]]
            )
        for key in reversed(self.keys):
            entities = effort.ordered(entities, partial(key.of, reader), key.descending)
        return entities

    def describe(self) -> str:
        return ("depth first, " if self.tree else "") + (
            ", then ".join(map(SortKey.describe, self.keys)) or "insertion"
        )
