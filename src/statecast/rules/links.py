"""References between entities, and the fields that follow from them.

A derived field is computed whenever its entity is read, so renaming a tenant costs the same however many sites show it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, TypeAlias

from statecast.errors import Refusal
from statecast.rules.facts import Call, Facts, Rule, Source, name_source
from statecast.rules.generated import generate
from statecast.state import Attribute, Entity, Key, State, Where
from statecast.values import ANY, MISSING, Json, Pointer, at, format_pointer, kind_of, quoted, spread, text_of

OnDelete = Literal["cascade", "restrict", "clear", "keep"]
NO_CALL = Call("", [], {}, None)
_MOST_SCANNED = 64  # With more entities in doubt than this, so is every counter of them.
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


@dataclass(frozen=True, slots=True)
class Picture:
    """How one place shows a copy of another entity."""

    followed: tuple[str, ...]
    computed: Mapping[str, Rule] = field(default_factory=dict)  # Members that differ from the target's own.
    specimens: Mapping[Key, Json] = field(default_factory=dict)  # Recorded copies, for the members with no rule.
    unexplained: tuple[str, ...] = ()

    def refresh(self, reader: Reader, target: Entity, copy: Json) -> Json:
        fresh = dict(copy)
        for name in self.followed:
            if (value := reader.value(target, name)) is not MISSING:
                fresh[name] = value
        for name, rule in self.computed.items():
            fresh[name] = rule.value(reader.about(target))
        if guesses := reader.uncertain_so_far(target):
            reader.note(pointer for pointer in guesses if pointer and pointer[0] in self.followed)
        return fresh

    def draw(self, reader: Reader, target: Entity) -> Json:
        other: Json = next(iter(self.specimens.values()), {})
        return self.refresh(reader, target, self.specimens.get(target.key, other))

    def knows(self, target: Entity) -> bool:
        return not self.unexplained or target.key in self.specimens


@dataclass(frozen=True, slots=True)
class Copy(Derivation):
    """The field holds copies, which follow the entities that they are of."""

    link: Link
    picture: Picture
    sorted_by: str | None = None

    def value(self, reader: Reader, entity: Entity, stored: Json) -> Json:
        if not isinstance(stored, list):
            return self._refresh(reader, entity, stored)
        copies = [self._refresh(reader, entity, copy) for copy in stored]
        if name := self.sorted_by:
            copies.sort(key=lambda copy: text_of(at(copy, (name,))).casefold())
        return copies

    def _refresh(self, reader: Reader, entity: Entity, copy: Json) -> Json:
        if not isinstance(copy, dict):
            return copy
        target = self.link.named(reader.state, text_of(at(copy, self.link.inner)), entity.key)
        return self.picture.refresh(reader, target, copy) if target else copy


@dataclass(frozen=True, slots=True)
class Joined(Derivation):
    """A copy of the entities that another field names."""

    link: Link
    picture: Picture
    omits_empty: bool = False

    def value(self, reader: Reader, entity: Entity, stored: Json) -> Json:
        copies = [self.picture.draw(reader, target) for target in self.link.targets(reader.state, entity)]
        if self.link.field in entity.uncertain:
            reader.note([()])
        return copies if self.link.many and (copies or not self.omits_empty) else copies[0] if copies else stored


@dataclass(frozen=True, slots=True)
class Borrowed(Derivation):
    """The entity stands for another one, as a group's member does for a user, and shows that one's field."""

    link: Link
    name: str

    def value(self, reader: Reader, entity: Entity, stored: Json) -> Json:
        targets = self.link.targets(reader.state, entity)
        if not targets:
            return stored
        value = reader.value(targets[0], self.name)
        if any(pointer[:1] == (self.name,) for pointer in reader.uncertain_so_far(targets[0])):
            reader.note([()])
        return value


@dataclass(frozen=True, slots=True)
class Mirror(Derivation):
    """The entities that point here: one field of each, or a copy."""

    link: Link
    shown: str | Picture
    newest_by: str | None = None  # Only the one with the largest value of this field.
    omits_empty: bool = False

    def value(self, reader: Reader, entity: Entity, stored: Json) -> Json:
        found = self.link.dependents(reader.state, entity)
        if found and (name := self.newest_by):
            found = [max(found, key=lambda each: text_of(each.fields.get(name)).zfill(40))]
        if not found and self.omits_empty:
            return MISSING
        if isinstance(self.shown, str):
            if any((self.shown,) in each.uncertain for each in found):
                reader.note([()])
            return [each.fields.get(self.shown) for each in found]
        return [self.shown.draw(reader, each) for each in found]

    def describe(self) -> str:
        return f"{'the newest of ' if self.newest_by else ''}the entities whose {self.link.describe()} points here"


@dataclass(frozen=True, slots=True)
class Tally(Derivation):
    """How many entities point here and meet a condition, or the sum of one of their fields."""

    links: tuple[Link, ...]
    where: Where = ()
    summed: str | None = None
    tree: Link | None = None  # Those that point at a descendant count too.
    unseen: Mapping[Key, float] = field(default_factory=dict)  # What the capture counted but never listed.

    def value(self, reader: Reader, entity: Entity, stored: Json) -> Json:
        total, inputs = self.unseen.get(entity.key, 0), self._inputs()
        for member in family(reader.state, self.tree, entity) if self.tree else (entity,):
            for link in self.links:
                where = link.pointing_at(member) + self.where
                if any(name in reader.derived[link.source] for name in inputs):
                    total += self._of_derived(reader, link.dependents(reader.state, member), inputs)
                elif self.summed is None:
                    total += reader.state.count(link.source, where)
                else:
                    total += reader.state.sum_of(link.source, where, self.summed)
                may_guess = reader.state.tables[link.source].by_guess or link.source in reader.doubts
                if may_guess and self._rests_on_a_guess(reader, link, member):
                    reader.note([()])
        return float(total) if isinstance(stored, float) else total

    def describe(self) -> str:
        what = f"the sum of {self.summed} over" if self.summed else "the number of"
        condition = "".join(f" with {format_pointer(attribute)} {quoted(text)}" for attribute, text in self._fields())
        return f"{what} {' and '.join(link.source for link in self.links)} that point here{condition}"

    def _inputs(self) -> list[str]:
        return [*(str(pointer[0]) for pointer, _ in self._fields()), *filter(None, [self.summed])]

    def _of_derived(self, reader: Reader, entities: list[Entity], inputs: list[str]) -> float:
        """The state's indexes hold stored values, so one that is itself derived has to be read."""
        total = 0
        for entity in entities:
            fields = {name: reader.value(entity, name) for name in inputs}
            if entity._replace(fields=fields).meets(self.where):
                amount = fields[self.summed] if self.summed else 1
                total += amount if kind_of(amount) == "number" else 0
            if any(guess and guess[0] in fields for guess in reader.uncertain_so_far(entity)):
                reader.note([()])
        return total

    def _rests_on_a_guess(self, reader: Reader, link: Link, member: Entity) -> bool:
        state, read = reader.state, [(), link.field, (self.summed,), *(attribute for attribute, _ in self.where)]
        if any(pointer and pointer in read for pointer in raised(reader.doubts.get(link.source, {}), state)):
            return True
        guessed = list(islice(state.guessed(link.source, read.__contains__), _MOST_SCANNED))
        return len(guessed) == _MOST_SCANNED or any(each.meets(link.pointing_at(member)) for each in guessed)

    def _fields(self) -> list[tuple[Pointer, str]]:
        return [(attribute, text) for attribute, text in self.where if not isinstance(attribute, int)]


@dataclass(frozen=True, slots=True)
class Depth(Derivation):
    tree: Link

    def value(self, reader: Reader, entity: Entity, stored: Json) -> Json:
        return len(lineage(reader.state, self.tree, entity)) - 1

    def describe(self) -> str:
        return "the number of its ancestors"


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


@dataclass(frozen=True, slots=True)
class Embed(Rule):
    """The call names entities, by any unique attribute, and the field refers to them."""

    source: Source
    link: Link
    by: Attribute
    picture: Picture | None
    inner: Pointer = ()  # Where the call sends objects, the member of each that names it.
    skips_unknown: bool = False

    def named(self, facts: Facts) -> list[tuple[Json, Entity | None]]:
        names = [at(each, self.inner) for each in spread(facts.get(self.source), ()) if each is not None]
        return [(name, self._find(facts, text_of(name))) for name in names]

    def _find(self, facts: Facts, text: str) -> Entity | None:
        found = facts.reader.state.find(self.link.target, ((self.by, text),))
        near = (each for each in found if all(a == b for a, b in zip(each.key[:-1], facts.key, strict=False)))
        return next(near, found[0] if len(found) == 1 and not self.link.shared else None)

    def value(self, facts: Facts) -> Json:
        copies = {}
        for name, target in self.named(facts):
            if target is None and self.skips_unknown:
                continue
            if target is None:
                raise Refusal(
                    "missing_entity", f"{quoted(name)} names nothing in {self.link.target}. Use one that does."
                )
            if self.picture and not self.picture.knows(target):
                problem = f"the capture never shows {quoted(target.key[-1])} here. Name another one."
                facts.guess(None, Refusal("not_modelled", problem))
            copies[target.key] = self._show(facts.reader, target)
        return list(copies.values()) if self.link.many else next(iter(copies.values()), None)

    def _show(self, reader: Reader, target: Entity) -> Json:
        attribute = self.link.target_attribute
        if self.picture:
            return self.picture.draw(reader, target)
        return target.key[attribute] if isinstance(attribute, int) else at(target.fields, attribute)

    def sources(self) -> tuple[Source, ...]:
        return (self.source,)

    def describe(self) -> str:
        return f"what {name_source(self.source)} names in {self.link.target}"


@dataclass(frozen=True, slots=True)
class Follow(Rule):
    """A field of the entity that the written one refers to."""

    link: Link
    name: str

    def value(self, facts: Facts) -> Json:
        if not (targets := self.link.targets(facts.reader.state, facts.draft)):
            problem = f"{self.link.describe()} must name an entity of {self.link.target}."
            return facts.guess(None, Refusal("missing_entity", problem))
        facts.guessed |= (self.name,) in targets[0].uncertain
        return facts.reader.value(targets[0], self.name)

    def sources(self) -> tuple[Source, ...]:
        return (("fields", *self.link.field),)

    def describe(self) -> str:
        return f"{self.name} of what it refers to in {self.link.target}"
