"""Which entity types the reads show, and how each read route names its entities.

An item route founds a type. A list joins the type whose template or whose entities it shares, so one entity may stand
under several paths. What is neither an item nor a list is a document.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from statecast.capture import Capture, Record, Route, blank_template, parameters_of
from statecast.engine.calls import recorded_call
from statecast.learn import names, shapes
from statecast.model.types import DOCUMENT, Address, identity_in
from statecast.rules.facts import Call, Source
from statecast.rules.roles import arguments_of
from statecast.state import Attribute, Key
from statecast.values import MISSING, Json, Pointer, at, nodes, text_of
from statecast.values.words import akin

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

    def attribute(self, pointer: Pointer) -> Attribute:
        """A field that repeats a part of the key is that part."""
        if pointer in self.id_pointers:
            return self.id_part
        return self.scope_fields.index(pointer) if pointer in self.scope_fields else pointer

    def add(self, place: Place) -> None:
        self.places.append(place)
        for record, _ in place.answered:
            for found in () if place.part else place.objects(record):
                self.pool.setdefault(self.id_of(found) or "", found)


@dataclass(eq=False)
class Place:
    """One read route, as a place where entities of a type show."""

    route: Route
    type: Draft
    answered: list[tuple[Record, Call]]  # Those that succeeded with usable JSON.
    addresses: tuple[Address, ...]
    pointer: Pointer  # Of the entity, or of the array.
    is_list: bool = False
    pointers: dict[int, Pointer] = field(default_factory=dict)  # By position, where a list's envelopes differ.
    part: Pointer = ()  # The answer is this field of the entity.
    partial: bool = False  # It shows only what belongs to one field.

    def pointer_in(self, record: Record) -> Pointer:
        return self.pointers.get(record.position, self.pointer)

    def objects(self, record: Record) -> list[dict[str, Json]]:
        found = at(record.answer, self.pointer_in(record))
        if self.part:
            return [] if found is MISSING else [{str(self.part[0]): found}]
        if self.is_list:
            return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []
        return [found] if isinstance(found, dict) else []


def collection_of(template: str) -> str:
    return _LAST_PARAMETER.sub(lambda found: found[1] or "", template)


def stem_of(template: str) -> str:
    """A template without parameter names or a format suffix, for comparing prefixes."""
    return re.sub(r"\.[a-z]{3,4}$", "", blank_template(template))


def survey(capture: Capture) -> list[Draft]:
    reads = {route: _answered(route) for route in capture.routes if not route.changes_state and not route.is_session}
    left = {route: answered for route, answered in reads.items() if answered}
    lists = {route: found for route, answered in left.items() if (found := _arrays(capture, route, answered))}
    types: list[Draft] = []
    for route in sorted(left, key=lambda route: (route.template.count("/"), -len(reads[route]))):
        if route in left and _found_item(types, route, left[route], lists):
            del left[route]
            _attach_lists(types, left, lists)
    for route in sorted(left, key=lambda route: route.template.count("/")):
        if route in left and _found_list_type(capture, types, route, left[route], lists):
            del left[route]
            _attach_lists(types, left, lists)
    for route, answered in left.items():
        if route.method == "GET" and not any(each.answer is None for each, _ in answered):
            draft = Draft(DOCUMENT + route.template, (), [None] * len(route.parameters))
            address = _by_position(len(route.parameters))
            draft.places.append(Place(route, draft, answered, (address,), (), part=("value",)))
            types.append(draft)
    return types


def _answered(route: Route) -> list[tuple[Record, Call]]:
    usable = (each for each in route.records if each.succeeded and each.answer_is_json and not each.body_problem)
    return [(record, recorded_call(route, record)) for record in usable if record.answer is not None]


def _by_position(count: int) -> Address:
    return tuple((("path", part), part) for part in range(count))


def _arrays(capture: Capture, route: Route, answered: list[tuple[Record, Call]]) -> dict[int, Pointer]:
    noun = names.noun(route.template)
    for other in capture.routes:
        if other.template == route.template and other.method in ("PUT", "PATCH"):
            held = answered[0][0].answer
            if isinstance(held, dict) and any(isinstance(r.body, dict) and r.body.keys() & held for r in other.records):
                return {}
    found = {each.position: shapes.array_place(each.answer, noun) for each, _ in answered}
    if all(pointer is None for pointer in found.values()):
        found = {each.position: shapes.empty_array_place(each.answer, noun) for each, _ in answered}
    return {position: pointer for position, pointer in found.items() if pointer is not None}


def _id_sources(route: Route, answered: list[tuple[Record, Call]]) -> list[Source]:
    """The arguments that may name one entity: the last path parameter, else ids in the query or body."""
    if _LAST_PARAMETER.search(route.template):
        return [("path", len(route.parameters) - 1)]
    arguments = [arguments_of(call) for _, call in answered]
    return [
        source
        for source in arguments[0]
        if all(shapes.is_name(each.get(source)) for each in arguments)
        and (names.identity_rank(source[-1]) <= 7 or names.core(source[-1]) & {"name", "version"})
    ]


def _found_item(
    types: list[Draft], route: Route, answered: list[tuple[Record, Call]], lists: dict[Route, dict[int, Pointer]]
) -> bool:
    if not (sources := _id_sources(route, answered)):
        return False
    *outer, source = sources
    hint = route.parameters[-1] if source[0] == "path" else source[-1]
    asked = [(record.answer, text_of(call.get(source))) for record, call in answered]
    if not (found := shapes.identity_places(asked, hint)):
        return False
    pointer, id_pointer = found[0]
    if pointer[-1:] == (0,) and (source[0] != "path" or any(len(at(a, pointer[:-1]) or ()) != 1 for a, _ in asked)):
        return False
    if pointer and _listed_whole(route, lists, pointer + id_pointer):
        pointer, id_pointer = (), pointer + id_pointer
    objects = [(at(answer, pointer), text) for answer, text in asked]
    others = list(
        dict.fromkeys(_other_field(each, text, id_pointer) for each, text in objects if isinstance(each, dict))
    )
    if None in others or not others:
        return False
    scope = [("path", part) for part in range(len(route.parameters) - (source[0] == "path"))] + outer
    mirrors = [_mirror(route, answered, pointer, each, id_pointer) for each in scope]
    draft = next((each for each in types if any(each.knows(o) for o, _ in objects if isinstance(o, dict))), None)
    if draft is None or (joined := _joined_scope(draft, route, scope, mirrors)) is None:
        # Collections of one type may each have an id field of their own.
        own = [
            each for each in others if each and any(at(o, id_pointer) is MISSING and at(o, each) for o, _ in objects)
        ]
        template = collection_of(route.template) if source[0] == "path" else _rpc_template(route, outer)
        if any(each.name == template for each in types):
            return False
        draft, joined = Draft(template, (id_pointer, *own), mirrors), tuple(zip(scope, range(len(scope)), strict=True))
        types.append(draft)
    attributes = dict.fromkeys(draft.attribute(each) for each in (id_pointer, *others) if each)
    draft.add(Place(route, draft, answered, tuple((*joined, (source, each)) for each in attributes), pointer))
    return True


def _listed_whole(route: Route, lists: dict[Route, dict[int, Pointer]], id_pointer: Pointer) -> bool:
    """Whether the collection's list shows that the id's object is a member of the entity, not the entity."""
    for other, pointers in lists.items():
        if stem_of(other.template) == stem_of(collection_of(route.template)):
            records = (each for each in other.records if each.position in pointers)
            return any(at(each.answer, (*pointers[each.position], 0, *id_pointer)) for each in records)
    return False


def _other_field(found: dict[str, Json], text: str, id_pointer: Pointer) -> Pointer | None:
    if text_of(at(found, id_pointer)).casefold() == text.casefold():
        return id_pointer
    return min(shapes.places_of(found, text, 1), key=lambda each: names.identity_rank(each[-1]), default=None)


def _rpc_template(route: Route, outer: list[Source]) -> str:
    parent, _, verb = route.template.rpartition("/")
    has_noun = names.core(verb) <= {"get", "show", "read", "info", "detail", "by", "name", "fetch", "view"}
    return (parent if has_noun else route.template) + "".join(f"/{{{source[-1]}}}" for source in outer)


def _mirror(
    route: Route, answered: list[tuple[Record, Call]], pointer: Pointer, source: Source, id_pointer: Pointer
) -> Pointer | None:
    """The field that repeats one argument in every object of every answer."""
    pairs = [(at(record.answer, pointer), text_of(call.get(source))) for record, call in answered]
    return _repeating_field(route, [(found, text) for found, text in pairs if found], source, id_pointer)


def _repeating_field(
    route: Route, pairs: list[tuple[Json, str]], source: Source, id_pointer: Pointer
) -> Pointer | None:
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


def _joined_scope(draft: Draft, route: Route, scope: list[Source], mirrors: list[Pointer | None]) -> Address | None:
    """How a second route's outer arguments bind to a type, by the fields that repeat them or by a common prefix."""
    shared = _shared_parameters(draft.name, route.template)
    address: list[tuple[Source, Attribute]] = []
    for part, (source, mirror) in enumerate(zip(scope, mirrors, strict=True)):
        if part >= shared and mirror is None:
            return None
        address.append((source, draft.attribute(mirror) if part >= shared and mirror else part))
    return tuple(address)


def _shared_parameters(a: str, b: str) -> int:
    count = 0
    for ours, theirs in zip(stem_of(a).split("/"), stem_of(b).split("/"), strict=False):
        if ours != theirs:
            break
        count += ours == "{}"
    return count


def _attach_lists(
    types: list[Draft], left: dict[Route, list[tuple[Record, Call]]], lists: dict[Route, dict[int, Pointer]]
) -> None:
    """Gives the newest type its lists. Each one adds entities by which the next may be recognised."""
    attached = True
    while attached:
        attached = False
        for route, answered in sorted(left.items(), key=lambda each: each[0].template.count("/")):
            if _found_part(types[-1:], route, answered) or (
                route in lists and _joined(types[-1:], route, answered, lists[route])
            ):
                del left[route]
                attached = True


def _list_place(draft: Draft, route: Route, answered: list[tuple[Record, Call]], pointers: dict[int, Pointer]) -> Place:
    usual = max(dict.fromkeys(pointers.values()), key=list(pointers.values()).count)
    return Place(route, draft, answered, (), usual, True, pointers)


def _joined(
    types: list[Draft], route: Route, answered: list[tuple[Record, Call]], pointers: dict[int, Pointer]
) -> bool:
    stem = stem_of(route.template)
    for draft in sorted(types, key=lambda draft: stem_of(draft.name) != stem):
        place = _list_place(draft, route, answered, pointers)
        own = stem_of(draft.name) == stem or (stem_of(draft.name) == stem.rpartition("/")[0] and stem[-1] != "}")
        objects = [found for record, _ in answered[:20] for found in place.objects(record)[:50]]
        sample = next(iter(draft.pool.values()), {})
        namesake = names.noun(draft.name) == names.noun(route.template) and any(
            sample.keys() == o.keys() for o in objects
        )
        if not (stem_of(draft.name) == stem or namesake or any(map(draft.knows, objects)) or (own and not objects)):
            continue
        if all(draft.id_of(each) is not None for each in objects) and (address := _bind(draft, place)) is not None:
            place.addresses = (address,)
            draft.add(place)
            return True
    return False


def _bind(draft: Draft, place: Place) -> Address | None:
    """What each path parameter of a list says about the entities that it lists."""
    route, shared = place.route, _shared_parameters(draft.name, place.route.template)
    address: list[tuple[Source, Attribute]] = []
    for part in range(len(route.parameters)):
        source = ("path", part)
        pairs = [(found, call.path[part]) for record, call in place.answered for found in place.objects(record)]
        if part < shared:
            address.append((source, part))
        elif mirror := _repeating_field(route, pairs, source, draft.id_pointers[0]):
            address.append((source, draft.attribute(mirror)))
        elif part == shared == len(draft.scope_fields) == len(route.parameters) - 1 and _owns(draft, pairs):
            # Only this path tells whose they are, so it is their collection. Item routes name them without it.
            _deepen(draft, route.template)
            address.append((source, part))
        else:
            return None
    return tuple(address)


def _owns(draft: Draft, pairs: list[tuple[Json, str]]) -> bool:
    owners = defaultdict(set)
    for found, text in pairs:
        owners[draft.id_of(found)].add(text)
    return not any(place.is_list for place in draft.places) and all(len(each) == 1 for each in owners.values())


def _deepen(draft: Draft, template: str) -> None:
    old = draft.id_part
    draft.name = template
    draft.scope_fields.append(None)
    for place in draft.places:
        place.addresses = tuple(
            tuple((source, old + 1 if attribute == old else attribute) for source, attribute in address)
            for address in place.addresses
        )


def _found_part(types: list[Draft], route: Route, answered: list[tuple[Record, Call]]) -> bool:
    """A route below an item's path that shows the item's field of the same name."""
    parent, _, name = stem_of(route.template).rpartition("/")
    for item in (place for draft in types for place in draft.places if stem_of(place.route.template) == parent):
        samples = [found[name] for found in item.type.pool.values() if name in found]
        if item.is_list or item.part or 2 * len(samples) <= len(item.type.pool) or route.method != "GET":
            continue
        for pointer, value in [((), answered[0][0].answer), *nodes(answered[0][0].answer, 1)]:
            shown = [at(record.answer, pointer) for record, _ in answered]
            if isinstance(value, list | dict) and any(each and each in samples for each in shown):
                item.type.add(Place(route, item.type, answered, item.addresses, pointer, part=(name,), partial=True))
                return True
    return False


def _found_list_type(
    capture: Capture,
    types: list[Draft],
    route: Route,
    answered: list[tuple[Record, Call]],
    lists: dict[Route, dict[int, Pointer]],
) -> bool:
    if route not in lists or any(each.name == route.template for each in types):
        return False
    draft = Draft(route.template, (), [None] * len(parameters_of(route.template)))
    place = _list_place(draft, route, answered, lists[route])
    listed = [place.objects(record) for record, _ in answered]
    if id_pointer := shapes.usual_identity(listed):
        draft.id_pointers, place.addresses = (id_pointer,), (_by_position(len(draft.scope_fields)),)
    elif not route.parameters and (composite := _composite_type(capture, route, listed)):
        place.type = draft = composite
        place.addresses = ((),)
    else:
        return False
    draft.add(place)
    types.append(draft)
    return True


def _composite_type(capture: Capture, route: Route, listed: list[list[dict[str, Json]]]) -> Draft | None:
    """Objects with no id of their own, which a write below the list names by several of their fields."""
    for write in capture.routes:
        if write.method == "POST" or not (write.changes_state and write.template.startswith(route.template + "/")):
            continue
        values = recorded_call(write, write.records[0]).path
        related = (
            r
            for each in capture.routes
            if names.noun(each.template) == names.noun(route.template)
            for r in each.records
        )
        for found in (each for record in related if isinstance(record.answer, list) for each in record.answer):
            fields = [next(iter(shapes.places_of(found, value, 1)), None) for value in values]
            keys = [[tuple(text_of(at(each, f or ())) for f in fields) for each in objects] for objects in listed]
            if (last := fields[-1] if fields else None) and all(fields) and all(len(set(k)) == len(k) for k in keys):
                return Draft(collection_of(write.template), (last,), fields[:-1])
    return None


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
