"""Types while they are being learned, and the routes at which their entities show."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from statecast.capture import Record, Route, blank_template
from statecast.learn import names, priors
from statecast.learn.observe import shapes
from statecast.model.types import DOCUMENT, Address, identity_in
from statecast.rules.facts import Call, Source
from statecast.rules.roles import arguments_of, texts_of
from statecast.state import Attribute, Key
from statecast.values import MISSING, Json, Pointer, at, put, text_of
from statecast.values.words import akin, stems

Answered = list[tuple[Record, Call]]
_LAST_PARAMETER = re.compile(r"/\{[^/{}]+\}(\.\w+)?$")


@dataclass(eq=False)
class Draft:
    """A type while it is being learned."""

    name: str
    id_pointers: tuple[Pointer, ...]
    scope_fields: list[Pointer | None]
    pool: dict[str, dict[str, Json]] = field(default_factory=dict)  # A sample of each entity, by id.
    places: list[Place] = field(default_factory=list)

    @property
    def is_document(self) -> bool:
        return self.name.startswith(DOCUMENT)

    @property
    def id_part(self) -> int:
        return len(self.scope_fields)

    def id_of(self, fields: Json) -> str | None:
        return identity_in(fields, self.id_pointers)

    def knows(self, found: dict[str, Json]) -> bool:
        sample = self.pool.get(self.id_of(found) or "")
        return sample is not None and shapes.resembles(found, sample, self.id_pointers[0])

    def is_kin_to(self, route: Route) -> bool | None:
        """Whether a rules file says that the route shows this type. None leaves it to the evidence."""
        kins = {place.route.kin for place in self.places}
        is_split_off = any(len(kin) == 1 for kin in kins)
        return route.kin in kins if kins and (route.kin or is_split_off) else None

    def shows_in(self, route: Route, objects: list[dict[str, Json]]) -> bool:
        """Whether another route's objects are entities of this type, by more agreement than chance would give."""
        if (is_kin := self.is_kin_to(route)) is not None:
            return is_kin
        if route.sparse:
            return False  # A style made its path up, from the type.
        overlapping = [(found, id_) for found in objects if (id_ := self.id_of(found)) and id_ in self.pool]
        if any(self.knows(found) for found, id_ in overlapping if not id_.isdigit()):
            return True
        is_namesake = akin(names.noun(self.name), names.noun(route.template))
        alike = (found for found, id_ in overlapping if is_namesake or self._is_singled_out(found, self.pool[id_]))
        return any(map(self.knows, alike)) and 2 * sum(self.knows(found) for found, _ in overlapping) >= len(
            overlapping
        )

    def _is_singled_out(self, found: dict[str, Json], sample: dict[str, Json]) -> bool:
        """Whether two objects with one small id have one form, and a value in common that is this entity's own."""
        label = next((name for name in priors.LABELS if found.get(name) and sample.get(name)), None)
        if not shapes.is_briefer(found, sample) or (label and found[label] != sample[label]):
            return False
        others = [other for other in islice(self.pool.values(), priors.COLUMN_SAMPLES) if other is not sample]
        for name in shapes.own_texts(sample):
            if found.get(name) == sample[name] and not (others and all(o.get(name) == sample[name] for o in others)):
                return True
        return False

    def attribute(self, pointer: Pointer) -> Attribute:
        """A field that repeats a part of the key is that part."""
        if pointer in self.id_pointers:
            return self.id_part
        return self.scope_fields.index(pointer) if pointer in self.scope_fields else pointer

    def add(self, place: Place) -> None:
        self.places.append(place)
        for record, _ in unprojected(place.answered):
            for found in () if place.part or place.bare_ids else place.objects(record):
                self.pool.setdefault(self.id_of(found) or "", found)


@dataclass(eq=False)
class Place:
    """One read route, as a place where entities of a type show."""

    route: Route
    type: Draft
    answered: Answered  # Those that succeeded with usable JSON.
    addresses: tuple[Address, ...]
    pointer: Pointer  # Of the entity, or of the array.
    is_list: bool = False
    pointers: dict[int, Pointer] = field(default_factory=dict)  # By position, where a list's envelopes differ.
    part: Pointer = ()  # The answer is this field of the entity.
    partial: bool = False  # It shows only what belongs to one field.
    bare_ids: bool = False  # Its array holds ids, not objects.
    aside: frozenset[int] = frozenset()  # The positions of lines that name their entity in an unknown way.
    implied: dict[int, dict[str, Json]] = field(default_factory=dict)  # By position, an id that only the path gives.

    def pointer_in(self, record: Record) -> Pointer:
        return self.pointers.get(record.position, self.pointer)

    def objects(self, record: Record) -> list[dict[str, Json]]:
        found = at(record.answer, self.pointer_in(record))
        if record.position in self.aside:
            return []
        if self.part:
            return [] if found is MISSING else [{str(self.part[0]): found}]
        if self.bare_ids and isinstance(found, list):
            return [put({}, self.type.id_pointers[0], each) for each in found]
        if self.is_list:
            return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []
        return [found | self.implied.get(record.position, {})] if isinstance(found, dict) else []


def collection_of(template: str) -> str:
    return _LAST_PARAMETER.sub(lambda found: found[1] or "", template)


@lru_cache(maxsize=4096)
def stem_of(template: str) -> str:
    """A template without parameter names or a format suffix, for comparing prefixes."""
    return re.sub(r"\.[a-z]{3,4}$", "", blank_template(template))


def ends_in_parameter(template: str) -> bool:
    return _LAST_PARAMETER.search(template) is not None


def by_position(count: int) -> Address:
    return tuple((("path", part), part) for part in range(count))


def repeating_field(route: Route, pairs: list[tuple[Json, str]], source: Source, id_pointer: Pointer) -> Pointer | None:
    if not pairs:
        return None
    hint = route.parameters[int(source[1])] if source[0] == "path" else source[-1]
    before = names.noun(route.template.partition("{" + str(hint) + "}")[0])
    fields = [
        pointer
        for pointer in shapes.places_of(*pairs[0])
        if pointer != id_pointer and all(text_of(at(found, pointer)) == text for found, text in pairs)
    ]
    named = [pointer for pointer in fields if akin(pointer[0], hint) or akin(pointer[0], before)]
    telling = len({text for _, text in pairs}) > 1 or not pairs[0][1].isdigit()
    return next(iter(named or (fields if telling else ())), None)


def shared_parameters(a: str, b: str) -> int:
    count = 0
    for ours, theirs in zip(stem_of(a).split("/"), stem_of(b).split("/"), strict=False):
        if ours != theirs:
            break
        count += ours == "{}"
    return count


def key_in(place: Place, call: Call, found: dict[str, Json]) -> list[str | None]:
    """The key of a shown object, as far as the call and its fields give it."""
    draft = place.type
    key: list[str | None] = [
        text_of(value) if pointer and shapes.is_name(value := at(found, pointer)) else None
        for pointer in draft.scope_fields
    ]
    key.append("" if draft.is_document else draft.id_of(found))
    for source, attribute in place.addresses[0]:
        if isinstance(attribute, int) and (attribute < draft.id_part or key[attribute] is None):
            key[attribute] = text_of(call.get(source))
    return key


def complete(key: list[str | None]) -> Key | None:
    parts = tuple(part for part in key if part is not None)
    return parts if len(parts) == len(key) else None


def projects(source: Source, given: Json) -> bool:
    """Whether an argument asks for some fields only."""
    parts = (stems(part) for part in str(source[-1]).split("["))
    return any(said and said <= priors.PROJECTING_WORDS for said in parts) and texts_of(given) != ("*",)


def unprojected(answered: Answered) -> Answered:
    """The lines that show whole entities, which are the ones that can prove an identity."""
    return [each for each in answered if not any(projects(*pair) for pair in arguments_of(each[1]).items())] or answered
