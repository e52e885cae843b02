"""Entity types, and the ways in which calls name entities and answers show them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from statecast.capture import fill_template
from statecast.errors import Refusal
from statecast.rules.facts import Call, Rule, Source
from statecast.rules.links import Derivation, Doubts, Link
from statecast.state import Attribute, Key, Where
from statecast.values import MISSING, Json, Pointer, at, overlap, put, quoted, text_of
from statecast.values.json import is_whole

Address: TypeAlias = tuple[tuple[Source, Attribute], ...]
"""Which part of a call gives which attribute of the entities that it is about."""

Placement: TypeAlias = Literal["last", "first", "rewritten"]
"""Where a new entity goes in its collection. "rewritten" is last, and an updated one moves there too."""

Cover: TypeAlias = frozenset[tuple[Attribute, str]]

DOCUMENT = "document "  # Starts the name of a type whose entities are documents.
VALUE = "value"  # A document's one field.
BLANK = "\0"  # Stands for an empty value in a collection's path, which has no empty segment.
_OWN = "\N{SECTION SIGN}"


def where_of(address: Address, call: Call) -> Where:
    if len(address) == 1:  # Nearly every call, and a comprehension costs as much as the rest.
        return ((address[0][1], text_of(call.get(address[0][0]))),)
    return tuple([(attribute, text_of(call.get(source))) for source, attribute in address])


def view_field(route: str, name: str) -> str:
    """The stored name of a value that one route shows otherwise, or beside the entity."""
    return f"{_OWN}{route}{_OWN}{name}"


def split_view_field(stored: str) -> tuple[str, str] | None:
    if not stored.startswith(_OWN):
        return None
    route, found, name = stored[1:].partition(_OWN)
    return (route, name) if found else None


def shown_name(stored: object) -> str:
    name = str(stored)
    return name.rpartition(_OWN)[2] if name.startswith(_OWN) else name


class Fact(NamedTuple):
    """Something learned, in words, with the records that show it."""

    text: str
    ordinals: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Projection:
    """Which fields an answer shows, and where."""

    names: Mapping[str, str]  # The stored name of each one shown.
    always: frozenset[str] = frozenset()
    beside: Mapping[Pointer, str] = field(default_factory=dict)  # Fields that stand in the envelope.
    part: Pointer = ()  # The answer is this one field, not an object of several.
    usual: Mapping[str, Json] = field(default_factory=dict)  # By stored name, the guess for an entity that lacks one.
    untested: frozenset[str] = frozenset()  # Stored names that no recording of this answer had the chance to show.

    def of(self, fields: Mapping[str, Json]) -> Json:
        if self.part:
            return self._needed(fields, self.part)
        shown = {name: fields[stored] for name, stored in self.names.items() if stored in fields}
        if len(shown) < len(self.names):
            for name in sorted(self.always - shown.keys()):
                shown[name] = self._needed(fields, (self.names[name],))
        return shown

    def into(self, envelope: Json, pointer: Pointer, fields: Mapping[str, Json]) -> Json:
        for place, stored in self.beside.items():
            envelope = put(envelope, place, self._needed(fields, (stored,)))
        return put(envelope, pointer, self.of(fields))

    def guesses(self, fields: Mapping[str, Json], uncertain: frozenset[Pointer], root: Pointer) -> list[Pointer]:
        """Where an answer that has the entity at `root` shows a guess."""
        if not (uncertain or self.usual or self.untested):
            return []
        names = [name for name in self.usual if name not in fields] + sorted(self.untested.intersection(fields))
        stored = [*sorted(filter(None, uncertain), key=str), *((name,) for name in names)]
        return [place for pointer in stored if (place := self.place_of(pointer, root)) is not None]

    def place_of(self, stored: Pointer, root: Pointer) -> Pointer | None:
        if self.part:
            return root + stored[len(self.part) :] if overlap(stored, self.part) else None
        if self.names.get(name := shown_name(stored[0])) == stored[0]:
            return (*root, name, *stored[1:])
        return next((place + stored[1:] for place, name in self.beside.items() if name == stored[0]), None)

    def field_at(self, place: Pointer, root: Pointer) -> Pointer | None:
        """The inverse of `place_of`."""
        if place[:1] in self.beside:
            return (self.beside[place[:1]], *place[1:])
        inner = place[len(root) :]
        if place[: len(root)] != root or not (self.part or (inner and inner[0] in self.names)):
            return None
        return self.part + inner if self.part else (self.names[str(inner[0])], *inner[1:])

    @property
    def stored(self) -> set[str]:
        return {str(self.part[0])} if self.part else {*self.names.values(), *self.beside.values()}

    def _needed(self, fields: Mapping[str, Json], pointer: Pointer) -> Json:
        if (value := at(fields, pointer)) is MISSING and (value := at(self.usual, pointer)) is MISSING:
            name = quoted(shown_name(pointer[-1]))
            raise Refusal(
                "incomplete_entity",
                f"this answer always shows {name}, and the state has no value of it for this entity. "
                "Use an entity that the capture opened, or one that you create.",
            )
        return value


@dataclass(frozen=True, slots=True, eq=False)
class EntityType:
    name: str  # The collection template.
    id_pointers: tuple[Pointer, ...]  # The first one that an entity has is its id.
    scope_fields: tuple[Pointer | None, ...]  # For each parameter of the template, the field that repeats it.
    derived: Mapping[str, Derivation] = field(default_factory=dict)
    formulas: Mapping[Pointer, Rule] = field(default_factory=dict)  # Fields made of the entity's other fields.
    links: tuple[Link, ...] = ()
    incoming: tuple[Link, ...] = ()
    volatile: frozenset[str] = frozenset()
    covers: Mapping[Cover, bool] = field(default_factory=dict)  # What was listed in full; True with hidden ones too.
    placement: Placement = "last"
    spellings: Mapping[Key, str] = field(default_factory=dict)  # Each collection's path as it was recorded.
    facts: tuple[Fact, ...] = ()
    doubts: Doubts = field(default_factory=dict)  # The empty pointer makes every answer about the type stale.

    @property
    def is_document(self) -> bool:
        return self.name.startswith(DOCUMENT)

    @property
    def template(self) -> str:
        return self.name.removeprefix(DOCUMENT)

    @property
    def id_field(self) -> str:
        return str(self.id_pointers[0][-1])

    def collection(self, key: Key) -> str:
        if len(key) == 1:
            return self.template
        return self.spellings.get(key[:-1]) or fill_template(self.template, tuple([part or BLANK for part in key[:-1]]))

    def id_of(self, fields: Json) -> str | None:
        return "" if self.is_document else identity_in(fields, self.id_pointers)


def identity_in(fields: Json, pointers: tuple[Pointer, ...]) -> str | None:
    for pointer in pointers:
        value = at(fields, pointer)
        if type(value) is int or isinstance(value, str) or is_whole(value):
            return text_of(value)
    return None
