"""References between entities, and the reader that follows them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from statecast.rules.facts import Call, Facts
from statecast.rules.generated import generate
from statecast.state import Attribute, Entity, Key, State, Where
from statecast.values import ANY, MISSING, Json, Pointer, format_pointer

OnDelete = Literal["cascade", "restrict", "clear", "keep"]
NO_CALL = Call("", [], {}, None)
DEEPEST_COPY = 4

Doubts: TypeAlias = Mapping[Pointer, frozenset[str]]
"""For each place, the tools that change it by no known rule. With none, it is in doubt from the start."""

_NO_DOUBTS: Mapping[str, Doubts] = {}


@dataclass(frozen=True, slots=True)
class Link:
    """Entities of `source` name entities of `target`: by a field, or by the collection that they are in."""

    source: str
    attribute: Attribute
    target: str
    target_attribute: Attribute
    shared: int = 0  # How many leading parts of the two keys must agree as well.
    many: bool = False
    embedded: bool = False  # The field holds a copy of the target, and `attribute` ends inside it.

    @property
    def field(self) -> Pointer:
        """The field that holds the reference. Empty for a parent, which the key names."""
        if isinstance(self.attribute, int):
            return ()
        return self.attribute[:1] if self.embedded else self.attribute

    @property
    def inner(self) -> Pointer:
        return () if isinstance(self.attribute, int) else self.attribute[len(self.field) :]

    def named(self, state: State, text: str, key: Key) -> Entity | None:
        found = state.find(self.target, ((self.target_attribute, text), *enumerate(key[: self.shared])))
        return found[0] if found else None

    def targets(self, state: State, entity: Entity) -> list[Entity]:
        return [found for text in entity.texts(self.attribute) if (found := self.named(state, text, entity.key))]

    def pointing_at(self, target: Entity) -> Where:
        texts = target.texts(self.target_attribute)
        return (self.attribute, texts[0] if texts else ""), *enumerate(target.key[: self.shared])

    def dependents(self, state: State, target: Entity) -> list[Entity]:
        return state.find(self.source, self.pointing_at(target))

    def describe(self) -> str:
        return f"{format_pointer(self.field) or 'the collection'} of {self.source}"


class Derivation(ABC):
    __slots__ = ()

    @abstractmethod
    def value(self, reader: Reader, entity: Entity, stored: Json) -> Json: ...


class Reader:
    """Reads one state's entities with their derived fields, and tells which of their values are guesses."""

    __slots__ = ("_known", "_noted", "_unsure", "depth", "derived", "doubts", "state")

    def __init__(
        self, state: State, derived: Mapping[str, Mapping[str, Derivation]], doubts: Mapping[str, Doubts] = _NO_DOUBTS
    ) -> None:
        self.state, self.derived, self.doubts, self.depth = state, derived, doubts, 0
        # By `id(entity)`. The entity is kept so that its id stays its own.
        self._known: dict[tuple[int, str, int], tuple[Json, Entity]] = {}
        self._unsure: dict[int, set[Pointer]] = {}  # The guesses that its derived values were made of.
        self._noted: list[Pointer] = []

    def value(self, entity: Entity, name: str) -> Json:
        stored = entity.fields.get(name, MISSING)
        derivation = self.derived[entity.type].get(name)
        if derivation is None or self.depth > DEEPEST_COPY:
            return stored
        if known := self._known.get(place := (id(entity), name, self.depth)):
            return known[0]
        self.depth += 1
        try:
            value, guesses = self.derive(derivation, entity, stored)
        finally:
            self.depth -= 1
        self._known[place] = value, entity
        if guesses:
            self._unsure.setdefault(id(entity), set()).update((name, *inner) for inner in guesses)
        return value

    def derive(self, derivation: Derivation, entity: Entity, stored: Json) -> tuple[Json, Sequence[Pointer]]:
        """The value, and the places in it that are guesses."""
        outer = len(self._noted)
        value = derivation.value(self, entity, stored)
        if len(self._noted) == outer:
            return value, ()
        guesses, self._noted[outer:] = self._noted[outer:], []
        return value, [(ANY, *inner) for inner in guesses] if isinstance(value, list) else guesses

    def complete(self, entity: Entity) -> dict[str, Json]:
        if not (derived := self.derived[entity.type]):
            return entity.fields
        fields = dict(entity.fields)
        for name in derived:
            if (value := self.value(entity, name)) is MISSING:
                fields.pop(name, None)
            else:
                fields[name] = value
        return fields

    def uncertain(self, entity: Entity) -> frozenset[Pointer]:
        """The guesses among the values that `complete` gives."""
        self.complete(entity)
        return self.uncertain_so_far(entity)

    def uncertain_so_far(self, entity: Entity) -> frozenset[Pointer]:
        """Leaves out the derived values that were not read yet."""
        found = entity.uncertain
        if entity.type in self.doubts:
            found = found.union(filter(None, raised(self.doubts[entity.type], self.state)))
        return found.union(self._unsure.get(id(entity), ())) if self._unsure else found

    def note(self, guesses: Iterable[Pointer]) -> None:
        """A derivation says which parts of its value are guesses. In an array, they hold for every element."""
        self._noted += guesses

    def about(self, entity: Entity) -> Facts:
        return Facts(NO_CALL, self, generate, entity.type, list(entity.key), fields=entity.fields, may_guess=True)


def raised(doubts: Doubts, state: State) -> list[Pointer]:
    """The places that are in doubt by now."""
    called = state.history.called
    return [pointer for pointer, tools in doubts.items() if not tools or not called.isdisjoint(tools)]


def lineage(state: State, tree: Link, entity: Entity) -> list[Entity]:
    """The entity and its ancestors, nearest first."""
    line = {entity.key: entity}
    while (parents := tree.targets(state, entity)) and parents[0].key not in line:
        entity = line[parents[0].key] = parents[0]
    return list(line.values())


def family(state: State, tree: Link, entity: Entity) -> list[Entity]:
    """The entity and its descendants."""
    found, seen = [entity], {entity.key}
    for member in found:
        children = [child for child in tree.dependents(state, member) if child.key not in seen]
        seen.update(child.key for child in children)
        found += children
    return found
