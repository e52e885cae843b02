"""A starting state as a person sees it: what things are called, and what tells one from another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from random import Random
from typing import NamedTuple

from statecast.capture import parameters_of
from statecast.environment import Environment
from statecast.grade.roles import owner_links
from statecast.model.types import shown_name
from statecast.model.written import COUNTERS
from statecast.rules.links import Link
from statecast.state import Entity, Key
from statecast.tasks import english
from statecast.tasks.english import is_sayable, label_for, listed, said
from statecast.tasks.forms import Form, common_start
from statecast.tasks.sight import Sight
from statecast.values import MISSING, Json, Pointer, at, leaves, overlap, spread, text_of
from statecast.values.words import looks_random, words

_NAMES = ("name", "title", "subject", "label", "displayname", "model", "runname")
_HANDLES = ("login", "username", "email", "emailaddress", "code")  # For what has neither a name nor a readable id.
_CHOICES = frozenset({"status", "state", "type", "kind", "category", "stage", "priority", "role", "city", "country"})
_ATTACHMENTS = frozenset({"comment", "note", "review", "annotation", "entry", "reply", "attachment"})
_MOST_ENTITIES = 400  # Of one type, that tasks are about. All of them count when a description must be unique.


class Unfit(Exception):
    """The entities and values that were drawn make no task. Others may."""


class Trait(NamedTuple):
    """A field that a person would speak of."""

    label: str
    field: Pointer
    link: Link | None
    many: bool


class Condition(NamedTuple):
    trait: Trait
    value: Json  # For a reference, the text that names its target.

    def holds(self, entity: Entity) -> bool:
        return text_of(self.value).casefold() in (text_of(value).casefold() for value in values_of(self.trait, entity))


def values_of(trait: Trait, entity: Entity) -> list[Json]:
    if trait.link:
        return list(entity.texts(trait.link.attribute))
    return [value for value in spread(entity.fields, trait.field) if value not in (None, "")]


def shared_parts(link: Link) -> int:
    """How much of its key a target shares with its holder. An issue takes the labels of its own repository."""
    common = common_start([link.source.split("/"), link.target.split("/")])
    return link.shared if link.source == link.target else max(link.shared, len(parameters_of("/".join(common))))


def is_certain(entity: Entity, field: Pointer) -> bool:
    return not any(overlap(guess, field) for guess in entity.uncertain)


class Scene:
    def __init__(self, environment: Environment, forms: list[Form]) -> None:
        self.environment, self.model, self.state, self.forms = (
            environment,
            environment._model,
            environment._start,
            forms,
        )
        reader, sight = self.model.reader(self.state), Sight(environment)
        self.nouns = english.nouns_for(self.model.types)
        self.entities = {
            name: [e._replace(fields=reader.complete(e), uncertain=reader.uncertain(e)) for e in self.state.find(name)]
            for name in self.model.types
            if name != COUNTERS
        }
        self._whole = {(e.type, e.key): e for entities in self.entities.values() for e in entities}
        self.owners = {name: owner_links(self.model, name) for name in self.entities}
        self.name_fields = {name: self._name_field(name) for name in self.entities}
        self.traits = {name: list(self._traits(name)) for name in self.entities}
        candidates = [e for entities in self.entities.values() for e in entities[:_MOST_ENTITIES] if not e.is_stale]
        self.sightings = {(e.type, e.key): seen for e in candidates if (seen := sight.of(e))}
        self._described: dict[tuple[str, Key], list[str]] = {}
        self.findable: dict[str, list[Entity]] = {name: [] for name in self.entities}
        for entity in candidates:
            if self._is_reachable(entity) and self._descriptions(entity.type, entity.key):
                self.findable[entity.type].append(entity)

    def path(self, entity: Entity) -> str:
        type_ = self.model.types[entity.type]
        return type_.collection(entity.key) + ("" if type_.is_document else f"/{entity.key[-1]}")

    def siblings(self, type_: str, scope: Key) -> list[Entity]:
        return [entity for entity in self.entities[type_] if entity.key[: len(scope)] == scope]

    def parent_link(self, type_: str, part: int) -> Link | None:
        return next((link for link in self.model.types[type_].links if link.attribute == part), None)

    def target(self, link: Link, text: str, key: Key) -> Entity | None:
        found = link.named(self.state, text, key)
        return found and self._whole[found.type, found.key]

    def is_findable(self, entity: Entity) -> bool:
        return any(other.key == entity.key for other in self.findable[entity.type])

    def name_of(self, entity: Entity) -> str | None:
        field = self.name_fields[entity.type]
        name = at(entity.fields, field) if field and is_certain(entity, field) else None
        return name if isinstance(name, str) and is_sayable(name) else None

    # Saying which

    def describe(self, entity: Entity, random: Random | None = None) -> str:
        """By its name if that is enough. With `random`, by any of the descriptions that fit it alone."""
        if not (descriptions := self._descriptions(entity.type, entity.key)):
            raise Unfit
        return random.choice(descriptions) if random else descriptions[0]

    def mention(self, entity: Entity, shared: int) -> str:
        """For a reference, whose holder settles the first `shared` parts of the key."""
        # Where the holder leaves the place open, a collection that the capture never listed may have a namesake.
        is_placed = shared >= len(entity.key) - 1 or not self.place(entity.type, entity.key[:-1])
        if is_placed and (name := self.name_of(entity)) and len(self._namesakes(entity, entity.key[:shared])) == 1:
            return said(name)
        return self.describe(entity)

    def place(self, type_: str, scope: Key) -> str:
        """Where a collection is, as in ` in the repo "shop"`. Nothing, where there is only one such place."""
        places, settled = [], 0  # A parent's description also says where the parent is.
        for part in reversed(range(len(scope))):
            link = self.parent_link(type_, part)
            if part < settled:
                break
            if link and (parent := self.target(link, scope[part], scope)):
                places.append(self.describe(parent))
                settled = max(settled, link.shared)
            elif any(entity.key[part] != scope[part] for entity in self.entities[type_]):
                if not is_sayable(scope[part]) or looks_random(scope[part]):
                    raise Unfit
                places.append(f"the {label_for((parameters_of(type_)[part],))} {said(scope[part])}")
        return f" {self.within(type_)} {listed(places)}" if places else ""

    def within(self, type_: str) -> str:
        return "on" if self.nouns[type_].rpartition(" ")[2] in _ATTACHMENTS else "in"

    def whose(self, conditions: Sequence[Condition], key: Key) -> str:
        return " and ".join(self._whose(condition, key) for condition in conditions)

    def conditions(self, entity: Entity) -> list[Condition]:
        """What is true of the entity, false of some of its siblings, and certain of all."""
        siblings, found = self.siblings(entity.type, entity.key[:-1]), []
        for trait in self.traits[entity.type]:
            if all(is_certain(other, trait.field) and self._is_known(other, trait) for other in siblings):
                for value in values_of(trait, entity):
                    target = self.target(trait.link, value, entity.key) if trait.link else None
                    if self._has_own_name(target) if trait.link else _is_plain(value):
                        found.append(Condition(trait, value))
        return [condition for condition in found if not (siblings[1:] and all(map(condition.holds, siblings)))]

    def _whose(self, condition: Condition, key: Key) -> str:
        trait, value = condition
        if isinstance(value, bool):
            return f'whose "{trait.label}" setting is {"on" if value else "off"}'
        target = trait.link and self.target(trait.link, value, key)
        spoken = self.mention(target, shared_parts(trait.link)) if target and trait.link else said(value)
        if trait.many:
            return f"whose {trait.label} include {spoken}"
        return f"whose {trait.label} {'are' if english.is_plural(trait.label) else 'is'} {spoken}"

    def _descriptions(self, type_: str, key: Key) -> list[str]:
        if (type_, key) not in self._described:
            found = self._described[type_, key] = []  # One that leads back to this entity sees those found so far.
            with suppress(Unfit):
                for description in self._find_descriptions(type_, key):
                    found.append(description)
        return self._described[type_, key]

    def _find_descriptions(self, type_: str, key: Key) -> Iterator[str]:
        """The plainest first."""
        entity, noun, place = self._whole[type_, key], self.nouns[type_], self.place(type_, key[:-1])
        name, namesakes = self.name_of(entity), self._namesakes(entity, key[:-1])
        if self.model.types[type_].is_document:
            yield f"the {noun}{place}"
        elif name and len(namesakes) == 1:
            yield f"the {noun} {said(name)}{place}"
        if (type_, key) not in self.sightings:
            return
        siblings, conditions = self.siblings(type_, key[:-1]), self.conditions(entity)
        others = [(c, {other.key for other in siblings if c.holds(other)} - {key}) for c in conditions]
        if name and namesakes[1:]:
            telling = [c for c, keys in others if keys.isdisjoint(other.key for other in namesakes)]
            yield from (f"the {noun} {said(name)}{place} {self._whose(c, key)}" for c in telling[:1])
        if siblings[1:] or not name:
            yield from (f"the {noun}{place} {self._whose(c, key)}" for c, keys in others if not keys)
            for (one, ours), (other, theirs) in combinations(others, 2):
                if ours and theirs and ours.isdisjoint(theirs):
                    yield f"the {noun}{place} {self.whose([one, other], key)}"
            yield from self._superlatives(entity, siblings, place)

    def _superlatives(self, entity: Entity, siblings: list[Entity], place: str) -> Iterator[str]:
        """Only among entities that are all listed alike, or the highest could be one that the agent left out."""
        if len(siblings) < 3 or not all(self.is_usual(other) for other in siblings):
            return
        for trait in self.traits[entity.type]:
            numbers = [at(other.fields, trait.field) for other in siblings if is_certain(other, trait.field)]
            own = at(entity.fields, trait.field)
            if not trait.link and [type(n) in (int, float) for n in numbers] == [True] * len(siblings):
                for word, extreme in (("highest", max(numbers)), ("lowest", min(numbers))):
                    if own == extreme and numbers.count(own) == 1 and "priority" not in trait.label:
                        yield f"the {self.nouns[entity.type]}{place} with the {word} {trait.label}"

    def is_usual(self, entity: Entity) -> bool:
        seen = self.sightings.get((entity.type, entity.key))
        return seen is not None and seen.is_usual

    def _is_reachable(self, entity: Entity) -> bool:
        is_named_by_id = self.name_of(entity) == entity.key[-1]
        return (
            (entity.type, entity.key) in self.sightings or self.model.types[entity.type].is_document or is_named_by_id
        )

    def _has_own_name(self, entity: Entity | None) -> bool:
        return bool(entity and self.name_of(entity) and len(self._namesakes(entity, entity.key[:-1])) == 1)

    def _namesakes(self, entity: Entity, scope: Key) -> list[Entity]:
        name, field = (self.name_of(entity) or "").casefold(), self.name_fields[entity.type] or ()
        return [e for e in self.siblings(entity.type, scope) if text_of(at(e.fields, field)).casefold() == name]

    def _is_known(self, entity: Entity, trait: Trait) -> bool:
        """A target that the state lacks may have any name. A field that the entity lacks may be shown as a guess."""
        if trait.link and not all(self.target(trait.link, text, entity.key) for text in values_of(trait, entity)):
            return False
        views = (view for view in self.model.views.values() if view.type == entity.type)
        return trait.field[0] in entity.fields or not any(trait.field[0] in view.projection.usual for view in views)

    # What a type is like

    def _name_field(self, type_: str) -> Pointer | None:
        entities, own = self.entities[type_], self.model.types[type_]
        if own.is_document:
            return None
        texts = [
            pointer for e in entities[:20] for pointer, value in leaves(e.fields) if value and isinstance(value, str)
        ]
        texts = [pointer for pointer in dict.fromkeys(texts) if self._is_own(type_, pointer)]
        named: dict[str, Pointer] = {}
        for pointer in sorted(texts, key=len):
            held = [text_of(at(entity.fields, pointer)) for entity in entities]
            if 2 * len(set(held)) > len(held) and (pointer not in own.scope_fields):
                named.setdefault("".join(words(label_for(pointer))), pointer)
        is_readable = not any(entity.key[-1].isdecimal() or looks_random(entity.key[-1]) for entity in entities)
        ids = own.id_pointers[:1] if is_readable else ()
        return next(filter(None, [*map(named.get, _NAMES), *ids, *map(named.get, _HANDLES)]), None)

    def _is_own(self, type_: str, pointer: Pointer) -> bool:
        """Neither part of a reference, nor one route's own spelling of a field."""
        is_linked = any(link.field and overlap(link.field, pointer) for link in self.model.types[type_].links)
        return not is_linked and len(pointer) <= 2 and shown_name(pointer[0]) == pointer[0]

    def _traits(self, type_: str) -> Iterator[Trait]:
        own = self.model.types[type_]
        views = [view for view in self.model.views.values() if view.type == type_]
        shown = {name for view in views for name in view.projection.stored - view.projection.untested}
        parents = {link.target for link in own.links if not link.field}
        slots = [slot for form in self.forms if form.type == type_ for slot in form.slots if slot.is_natural]
        fields: dict[Pointer, Link | None] = {slot.field: slot.link for slot in slots if slot.field and not slot.silent}
        fields |= {link.field: link for link in own.links if len(link.field) == 1}
        for entity in self.entities[type_][:20]:
            for pointer, value in leaves(entity.fields):
                is_choice = isinstance(value, str) and label_for(pointer) in _CHOICES and self._is_own(type_, pointer)
                if is_choice and not any(overlap(pointer, field) for field in fields):
                    fields[pointer] = None
        labels = set()
        for field, link in fields.items():
            is_name = field == self.name_fields[type_] or field in own.id_pointers
            is_shown = (field[0] in shown or not views) and shown_name(field[0]) == field[0]
            held = [value for e in self.entities[type_] if (value := at(e.fields, field)) is not MISSING]
            label = label_for(field)
            if is_shown and held and not is_name and not (link and link.target in parents) and label not in labels:
                labels.add(label)
                yield Trait(label, field, link, any(isinstance(value, list) for value in held))


def _is_plain(value: Json) -> bool:
    is_epoch = type(value) is int and value > 10**9
    return not (is_epoch or isinstance(value, dict | list)) and is_sayable(value) and not looks_random(text_of(value))
