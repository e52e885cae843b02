"""Routes that answer with many entities, or with one field of one."""

from __future__ import annotations

from collections import defaultdict

from statecast.capture import Capture, Route, parameters_of
from statecast.engine.calls import recorded_call
from statecast.learn import names
from statecast.learn.observe import shapes
from statecast.learn.observe.survey.places import (
    Answered,
    Draft,
    Place,
    by_position,
    collection_of,
    ends_in_parameter,
    repeating_field,
    shared_parameters,
    stem_of,
    unprojected,
)
from statecast.model.types import Address, identity_in
from statecast.rules.facts import Source
from statecast.rules.roles import arguments_of
from statecast.state import Attribute
from statecast.values import MISSING, Json, Pointer, at, kind_of, nodes, text_of
from statecast.values.words import akin


def arrays_of(capture: Capture, route: Route, answered: Answered) -> dict[int, Pointer]:
    noun = names.noun(route.template)
    for other in capture.routes:
        if other.template == route.template and other.method in ("PUT", "PATCH"):
            held = answered[0][0].answer
            sent = (each for record in other.records for each in nodes(record.body, 1))
            if any((own := at(held, pointer)) is not MISSING and kind_of(own) == kind_of(v) for pointer, v in sent):
                return {}  # A write replaces its members, so it is a document.
    found = {each.position: shapes.array_place(each.answer, noun) for each, _ in answered}
    if all(pointer is None for pointer in found.values()):
        found = {each.position: shapes.empty_array_place(each.answer, noun) for each, _ in answered}
    return {position: pointer for position, pointer in found.items() if pointer is not None}


def attach_lists(types: list[Draft], left: dict[Route, Answered], lists: dict[Route, dict[int, Pointer]]) -> None:
    """Gives the newest type its lists. Each one adds entities by which the next may be recognised."""
    draft, attached = types[-1], True
    while attached:
        attached = False
        for route, answered in sorted(left.items(), key=lambda each: each[0].template.count("/")):
            place = _list_place(draft, route, answered, lists[route]) if route in lists else None
            if (
                _found_part(draft, route, answered)
                or (place and _joined(draft, place))
                or _found_ids(draft, route, answered)
            ):
                del left[route]
                attached = True


def _list_place(draft: Draft, route: Route, answered: Answered, pointers: dict[int, Pointer]) -> Place:
    usual = max(dict.fromkeys(pointers.values()), key=list(pointers.values()).count)
    return Place(route, draft, answered, (), usual, True, pointers)


def _joined(draft: Draft, place: Place) -> bool:
    """A list is of a type when it is at the type's path, shows its entities, or has its name and shape."""
    if draft.is_kin_to(place.route) is False:
        return False
    stem, own = stem_of(place.route.template), stem_of(draft.name)
    if own != stem and _is_foreign(draft, place):
        return False
    place.answered = _without_summaries(place, draft.id_pointers)
    objects = [found for record, _ in unprojected(place.answered)[:20] for found in place.objects(record)[:50]]
    sample = next(iter(draft.pool.values()), {})
    namesake = names.core(names.noun(own)) == names.core(names.noun(stem))
    empty_below = not objects and own == stem.rpartition("/")[0] and not stem.endswith("}")
    alike = namesake and not place.route.sparse and any(sample.keys() == each.keys() for each in objects)
    if not (own == stem or alike or empty_below or draft.shows_in(place.route, objects)):
        return False
    if any(draft.id_of(each) is None for each in objects) or (address := _bind(draft, place)) is None:
        return False
    place.addresses = (address,)
    draft.add(place)
    return True


def _is_foreign(draft: Draft, place: Place) -> bool:
    """A quick test, since every list is tried on every type: another noun, another form, and only small ids."""
    shown = (found for record, _ in place.answered for found in place.objects(record))
    first, sample = next(shown, None), next(iter(draft.pool.values()), None)
    if not (first and sample) or place.route.kin or akin(names.noun(draft.name), names.noun(place.route.template)):
        return False
    is_plain = not arguments_of(place.answered[0][1]) and (draft.id_of(first) or "").isdigit()
    return is_plain and not shapes.is_briefer(first, draft.pool.get(draft.id_of(first) or "", sample))


def _without_summaries(place: Place, id_pointers: tuple[Pointer, ...]) -> Answered:
    """Leaves out the few lines on which an argument turns the list into something else, such as counts by group."""
    plain = unprojected(place.answered)
    odd = {
        record
        for record, call in plain
        if arguments_of(call) and any(identity_in(each, id_pointers) is None for each in place.objects(record)[:1])
    }
    return [each for each in place.answered if each[0] not in odd] if 2 * len(odd) < len(plain) else place.answered


def _found_ids(draft: Draft, route: Route, answered: Answered) -> bool:
    """A list at a type's own path that gives the ids of its entities and nothing else."""
    if stem_of(route.template) != stem_of(draft.name):
        return False
    answer = answered[0][0].answer
    for pointer, value in [((), answer), *nodes(answer, 2)]:
        if isinstance(value, list) and all(map(shapes.is_name, value)) and draft.pool.keys() & set(map(text_of, value)):
            draft.add(Place(route, draft, answered, (by_position(draft.id_part),), pointer, True, bare_ids=True))
            return True
    return False


def _bind(draft: Draft, place: Place) -> Address | None:
    """What each path parameter of a list says about the entities that it lists."""
    route, shared = place.route, shared_parameters(draft.name, place.route.template)
    address: list[tuple[Source, Attribute]] = []
    for part in range(len(route.parameters)):
        source = ("path", part)
        pairs = [
            (found, call.path[part]) for record, call in unprojected(place.answered) for found in place.objects(record)
        ]
        if part < shared:
            address.append((source, part))
        elif mirror := repeating_field(route, pairs, source, draft.id_pointers[0]):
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
    # A list of all, such as a repository's comments beside an issue's, leaves the owners to this route.
    is_partition = owners.keys() >= draft.pool.keys() and len({text for _, text in pairs}) > 1
    is_told = is_partition or not any(place.is_list for place in draft.places)
    return is_told and all(len(each) == 1 for each in owners.values())


def _deepen(draft: Draft, template: str) -> None:
    old = draft.id_part
    draft.name = template
    draft.scope_fields.append(None)
    for place in draft.places:
        place.addresses = tuple(
            tuple((source, old + 1 if attribute == old else attribute) for source, attribute in address)
            for address in place.addresses
        )


def _found_part(draft: Draft, route: Route, answered: Answered) -> bool:
    """A route below an item's path that shows the item's field of the same name."""
    parent, _, name = stem_of(route.template).rpartition("/")
    for item in (place for place in draft.places if stem_of(place.route.template) == parent):
        samples = [found[name] for found in item.type.pool.values() if name in found]
        if item.is_list or item.part or 2 * len(samples) <= len(item.type.pool) or route.method != "GET":
            continue
        for pointer, value in [((), answered[0][0].answer), *nodes(answered[0][0].answer, 1)]:
            shown = [at(record.answer, pointer) for record, _ in answered]
            if isinstance(value, list | dict) and any(each and each in samples for each in shown):
                item.type.add(Place(route, item.type, answered, item.addresses, pointer, part=(name,), partial=True))
                return True
    return False


def found_list_type(
    capture: Capture,
    types: list[Draft],
    route: Route,
    answered: Answered,
    lists: dict[Route, dict[int, Pointer]],
) -> bool:
    if route not in lists or any(each.name == route.template for each in types):
        return False
    draft = Draft(route.template, (), [None] * len(parameters_of(route.template)))
    place = _list_place(draft, route, answered, lists[route])
    if first := shapes.usual_identity([place.objects(unprojected(answered)[0][0])]):
        place.answered = _without_summaries(place, (first,))
    listed = [place.objects(record) for record, _ in unprojected(place.answered)]
    if id_pointer := shapes.usual_identity(listed):
        draft.id_pointers, place.addresses = (id_pointer,), (by_position(len(draft.scope_fields)),)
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
        below = write.template.startswith(route.template + "/") and ends_in_parameter(write.template)
        if write.method == "POST" or not (write.changes_state and below):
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
