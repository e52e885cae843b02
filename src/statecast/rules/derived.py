"""The fields that follow from references.

A derived field is computed whenever its entity is read, so renaming a tenant costs the same however many sites show it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice

from statecast.rules.facts import Rule
from statecast.rules.links import Derivation, Link, Reader, family, lineage, raised
from statecast.state import Entity, Key, Where
from statecast.values import MISSING, Json, Pointer, at, format_pointer, kind_of, quoted, text_of

_MOST_SCANNED = 64  # With more entities in doubt than this, so is every counter of them.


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
