"""Which entities each write route is about: of which type, named where, and how many at once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from statecast.capture import Capture, Record, Route
from statecast.engine.calls import recorded_call
from statecast.engine.writes import split_call
from statecast.learn import names, priors
from statecast.learn.observe import shapes
from statecast.learn.observe.register import Register, lone_ids
from statecast.learn.observe.sightings import Seen, Sighting
from statecast.learn.observe.survey.places import Answered, Draft, by_position, ends_in_parameter, stem_of
from statecast.model.types import Address, where_of
from statecast.rules.facts import Call, Source
from statecast.state import Attribute, Key
from statecast.values import Json, Pointer, at, leaves, nodes, spread, text_of
from statecast.values.words import akin, looks_random, singular, stems


@dataclass(frozen=True)
class Target:
    seen: Seen
    addresses: tuple[Address, ...] = ()  # Empty for a create whose id the call's form does not give.
    scope: Address = ()  # What a create's, or a filtered delete's, path says about its entities.
    each: Pointer | None = None
    is_action: bool = False  # A verb or a part of the entity, not a plain write of its members.
    filtered: bool = False
    empties: bool = False  # It first removes all that its scope holds.
    also: Target | None = None  # Another entity that the same members name more exactly.

    @property
    def draft(self) -> Draft:
        return self.seen.draft


def find_target(capture: Capture, route: Route, registers: list[Register]) -> Target | None:
    """By the route's path if it is an item's or a collection's. Else by the type whose path is nearest."""
    records = [each for each in route.records if each.succeeded] or route.records
    calls = [(record, recorded_call(route, record)) for record in records]
    at_a_path = (finder(each, route, calls) for finder in (_at_item, _at_collection) for each in registers)
    if target := next(filter(None, at_a_path), None):
        return target
    entities = [each for each in registers if not each.seen.draft.is_document]
    if target := next(filter(None, (_by_label(each, route, calls) for each in entities)), None):
        return target
    stem = stem_of(route.template)
    shared = {each: _common_prefix(stem, each.seen.draft.name) for each in entities}
    longest = max(shared.values(), default=0)
    items = [
        (len(path), each, named)
        for each in entities
        for path, named in _item_paths(each.seen.draft)
        if stem.startswith(path + "/")
    ]
    if items and (item := max(items, key=lambda each: each[0]))[0] >= longest:
        linked = _linked_create(route, calls, [each for each in entities if each is not item[1]])
        return linked or Target(item[1].seen, item[2], is_action=True)
    near = [each for each in entities if shared[each] == longest > len(capture.base_path)]
    near = near or [each for each in entities if akin(names.noun(each.seen.draft.name), names.noun(route.template))]
    named = (_in_body(each, route, calls, distinctive=not near) for each in near or entities)
    if target := next(filter(None, named), None):
        others = (_in_body(each, route, calls, distinctive=False) for each in entities if target.is_action)
        return replace(target, also=next((each for each in others if each and _is_within(each, target)), None))
    return _linked_create(route, calls, near + entities)


def _by_label(register: Register, route: Route, calls: Answered) -> Target | None:
    """`/tags/{name}` is about every entity whose `tags` hold that name."""
    if len(route.parameters) != 1 or not ends_in_parameter(route.template):
        return None
    for name, value in next(iter(register.seen.draft.pool.values()), {}).items():
        is_named = isinstance(value, list) and names.core(name) == names.core(names.noun(route.template))
        if is_named and any(register.showing((name,), call.path[0]) for _, call in calls):
            return Target(register.seen, scope=((("path", 0), (name,)),), is_action=True, filtered=True)
    return None


def _item_paths(draft: Draft) -> Iterator[tuple[str, tuple[Address, ...]]]:
    items = (place for place in draft.places if not (place.is_list or place.part))
    yield from (
        (stem_of(each.route.template), each.addresses) for each in items if ends_in_parameter(each.route.template)
    )
    yield stem_of(draft.name) + "/{}", (by_position(draft.id_part + 1),)


def _is_within(inner: Target, outer: Target) -> bool:
    ours, theirs = ({source for source, _ in each.addresses[0]} for each in (inner, outer))
    return inner.each is None and outer.each is None and ours > theirs


def _common_prefix(stem: str, template: str) -> int:
    length = 0
    for ours, theirs in zip(stem.split("/"), stem_of(template).split("/"), strict=False):
        if ours != theirs:
            break
        length += len(ours) + 1
    return length - 1


def _at_item(register: Register, route: Route, calls: Answered) -> Target | None:
    seen, stem = register.seen, stem_of(route.template)
    for place in seen.draft.places:
        if not place.is_list and stem_of(place.route.template) == stem:
            if seen.draft.is_document:
                fits = isinstance(place.answered[0][0].answer, dict) or not isinstance(calls[0][1].body, dict)
                return Target(seen, place.addresses) if fits and route.method != "DELETE" else None
            if all(source[0] == "path" for source, _ in place.addresses[0]):
                return Target(seen, place.addresses, is_action=place.partial)
    if seen.draft.is_document or stem != stem_of(seen.draft.name) + "/{}":
        return None
    if any(place.is_list and stem_of(place.route.template) == stem for place in seen.draft.places):
        return None
    *scope, (source, id_part) = by_position(seen.draft.id_part + 1)
    sample = next(iter(seen.draft.pool.values()), {})
    attributes: list[Attribute] = [id_part, *((name,) for name in sample if names.is_handle(name))]
    known = (each for each in attributes if any(register.showing(each, text_of(c.get(source))) for _, c in calls))
    return Target(seen, ((*scope, (source, next(known, id_part))),))


def _at_collection(register: Register, route: Route, calls: Answered) -> Target | None:
    seen, stem = register.seen, stem_of(route.template)
    places = (each for each in seen.draft.places if each.is_list and stem_of(each.route.template) == stem)
    if place := next(places, None):
        scope = place.addresses[0]
    elif stem == stem_of(seen.draft.name) and not seen.draft.is_document:
        scope = by_position(seen.draft.id_part)
    else:
        return None
    listed = any(isinstance(call.body, list) for _, call in calls)
    named = _in_body(register, route, calls, distinctive=False, new_too=True)
    if route.method == "DELETE" and all(not (call.query or call.body) for _, call in calls):
        return Target(seen, scope=scope, empties=True)
    if named and route.method == "PUT" and scope and _sends_names(named, calls):
        return replace(named, scope=scope, empties=True)
    if named and (route.method != "POST" or named.each is not None):
        return named
    if (
        route.method != "POST"
        and all(call.query for _, call in calls)
        and (route.method == "DELETE") == (calls[0][1].body is None)
    ):
        return Target(seen, scope=scope, filtered=True)
    if route.method == "POST" or (route.method == "PUT" and not listed):
        return Target(seen, scope=scope, each=() if listed else _array_of_objects(calls, seen.draft))
    return None


def _sends_names(target: Target, calls: Answered) -> bool:
    arrays = (at(call.body, target.each or ()) for _, call in calls)
    return target.each is not None and all(isinstance(sent, list) and all(map(shapes.is_name, sent)) for sent in arrays)


def _array_of_objects(calls: Answered, draft: Draft) -> Pointer | None:
    """The member in which a bulk create sends its entities, if that is all that its body holds."""
    body = calls[0][1].body
    if isinstance(body, dict) and len(body) == 1 and not any(body.keys() & each for each in draft.pool.values()):
        place = shapes.array_place(body, names.noun(draft.name))
        return place if place and len(at(body, place[:-1])) == 1 else None
    return None


def _id_sources(draft: Draft, call: Call) -> Iterator[tuple[Source, Pointer | None]]:
    """Where a call may give ids, each with the array that holds them."""
    if isinstance(call.body, list):
        yield ("body", *draft.id_pointers[0]), ()
        yield ("body",), ()
    noun, id_name = names.noun(draft.name), str(draft.id_pointers[0][-1])
    fields = {name for each in draft.pool.values() for name in each} - {id_name}
    for source, value in [*nodes(call.body, 2, ("body",)), *nodes(call.query, 1, ("query",))]:
        about = names.core(source[-1]) - priors.ID_WORDS - priors.LIST_MEMBERS
        is_own = about <= stems(noun) or about == {f"{singular(noun)}{id_name}"}
        is_noun = source[0] == "query" and about == stems(noun)
        if any(step in fields for step in source[1:]):
            continue  # It says something about the entity, and does not say which one.
        if (
            isinstance(value, list)
            and value
            and source[0] == "body"
            and (is_own or about <= {"entity", "key", id_name})
        ):
            yield (*source, *draft.id_pointers[0]) if isinstance(value[0], dict) else source, source[1:]
        elif source[-1] == id_name or (names.is_id_name(source[-1]) and is_own) or is_noun:
            yield source, None


def _in_body(
    register: Register, route: Route, calls: Answered, distinctive: bool, new_too: bool = False
) -> Target | None:
    draft = register.seen.draft
    if (scope := _scope_sources(draft, route, calls[0][1])) is None:
        return None
    for source, each in _id_sources(draft, calls[0][1]):
        address = (*scope, (source, draft.id_part))
        split = [(record, one) for record, call in calls for one in split_call(call, each) or [call]]
        if not all(draft.id_of(at(one.body, each or ())) or shapes.is_name(one.get(source)) for _, one in split):
            continue
        if distinctive and not all(looks_random(text_of(one.get(source))) for _, one in split):
            continue
        around = [register.around(where_of(address, one), record.position) for record, one in split]
        creating = stems(names.noun(route.template)) & priors.CREATE_WORDS
        may_be_new = new_too or each is not None or route.method != "POST"
        known = (
            before
            or (after and may_be_new)
            or (each is None and _was_returned(register.capture, record, text_of(one.get(source))))
            for (record, one), (before, after) in zip(split, around, strict=True)
        )
        if any(known) and not (creating and each is None):
            others = [
                (*scope, ((*source[: -len(draft.id_pointers[0])], *other), draft.id_part))
                for other in draft.id_pointers[1:]
                if source[1:]
            ]
            is_action = not new_too and route.method in ("POST", "PUT")
            return Target(register.seen, (address, *others), each=each, is_action=is_action)
    return None


def _scope_sources(draft: Draft, route: Route, call: Call) -> Address | None:
    in_path = min(len(route.parameters), draft.id_part)
    address = list(by_position(in_path))
    for part, pointer in enumerate(draft.scope_fields[in_path:], in_path):
        sources = [(root, *pointer) for root in ("body", "query")] if pointer else []
        if not (source := next((each for each in sources if shapes.is_name(call.get(each))), None)):
            return None
        address.append((source, part))
    return tuple(address)


def _linked_create(route: Route, calls: Answered, registers: list[Register]) -> Target | None:
    """A POST whose answer gives an id that some type's reads show only from then on, or whose array they show."""
    for register in registers if route.method in ("POST", "PUT") else ():
        draft = register.seen.draft
        each = () if isinstance(calls[0][1].body, list) else _array_of_objects(calls, draft)
        for record, call in calls:
            first = (
                _newly_named(register, route, record)
                if each is None
                else _newly_shown(register, record, at(call.body, each))
            )
            if not first and each is None and _says_create(route, draft):
                first = _newly_shown(register, record, call.body)
            if first:
                return Target(register.seen, scope=_scope_in_path(draft, first.key, call), each=each)
    return None


def _says_create(route: Route, draft: Draft) -> bool:
    """Whether the route is the `create` beside a type's `search` or `list`."""
    is_beside = route.template.rpartition("/")[0] in (draft.name, draft.name.rpartition("/")[0])
    return is_beside and stems(names.noun(route.template)) <= priors.CREATE_WORDS


def _newly_shown(register: Register, record: Record, sent: Json) -> Sighting | None:
    """An entity that is first seen after a write, with every text of one of the objects that it sent."""
    wanted = [
        {v for _, v in leaves(each) if isinstance(v, str) and len(v) > 2}
        for each in spread(sent, ())
        if isinstance(each, dict)
    ]
    earlier = {each.key for each in register.seen.sightings if each.record.position < record.position}
    for sighting in (each for each in register.seen.sightings if each.key not in earlier):
        texts = {value for _, value in leaves(sighting.fields) if isinstance(value, str)}
        if any(each and each <= texts for each in wanted):
            return sighting
    return None


def _newly_named(register: Register, route: Route, record: Record) -> Sighting | None:
    draft = register.seen.draft
    for _, found in shapes.holders(record.answer):
        if (id_ := draft.id_of(found)) is not None:
            scope = [(part, text_of(at(found, p))) for part, p in enumerate(draft.scope_fields) if p and at(found, p)]
            first = register.is_new((*scope, (draft.id_part, id_)), record)
            if first and shapes.resembles(found, first.fields, draft.id_pointers[0]):
                return first
    for name, id_ in lone_ids(record):
        first = register.is_new(((draft.id_part, id_),), record)
        noun = names.noun(draft.name)
        is_named = akin(noun, name) or any(
            akin(noun, word) for word in names.literals(route.template.rpartition("}")[2])
        )
        is_alone = len(nodes(record.answer, 1)) <= priors.RECEIPT_MEMBERS
        if first and (looks_random(id_) or is_named or (is_alone and first.record.position == record.position + 1)):
            return first
    return None


def _scope_in_path(draft: Draft, key: Key, call: Call) -> Address:
    return tuple((("path", call.path.index(text)), part) for part, text in enumerate(key[:-1]) if text in call.path)


def _was_returned(capture: Capture, record: Record, text: str) -> bool:
    """Whether an earlier write's answer held this id."""
    earlier = (each for each in reversed(capture.records[: record.position]) if each.method != "GET")
    return any(shapes.places_of(each.answer, text) for each in earlier)
