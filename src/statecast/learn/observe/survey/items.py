"""Routes that answer with one entity."""

from __future__ import annotations

from statecast.capture import Capture, Route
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
from statecast.model.types import Address
from statecast.rules.facts import Source
from statecast.rules.roles import arguments_of
from statecast.state import Attribute
from statecast.values import MISSING, Json, Pointer, at, text_of


def _id_sources(route: Route, answered: Answered) -> list[Source]:
    """The arguments that may name one entity: the last path parameter, else ids in the query or body."""
    if ends_in_parameter(route.template):
        return [("path", len(route.parameters) - 1)]
    arguments = [arguments_of(call) for _, call in answered]
    return [
        source
        for source in arguments[0]
        if all(shapes.is_name(each.get(source)) for each in arguments)
        and (names.identity_rank(source[-1]) <= 7 or names.core(source[-1]) & {"name", "version"})
    ]


def found_item(types: list[Draft], route: Route, answered: Answered, lists: dict[Route, dict[int, Pointer]]) -> bool:
    every_line, answered = answered, unprojected(answered)
    if not (sources := _id_sources(route, answered)):
        return False
    *outer, source = sources
    hint = route.parameters[-1] if source[0] == "path" else source[-1]
    asked = [(record.answer, text_of(call.get(source))) for record, call in answered]
    if not (found := shapes.identity_places(asked, hint)):
        return False
    pointer, id_pointer = found[0]
    listed = _listed(route, lists)
    # An envelope may repeat the id. The entity is then the part that is most like those of the list.
    holding = (inner for inner, field in found if field == id_pointer)
    pointer = max(holding, key=lambda inner: _likeness(at(asked[0][0], inner), listed))
    if pointer[-1:] == (0,) and (source[0] != "path" or any(len(at(a, pointer[:-1]) or ()) != 1 for a, _ in asked)):
        return False
    if pointer and any(at(each, pointer + id_pointer) for each in listed):  # The id's object is only a member.
        pointer, id_pointer = (), pointer + id_pointer
    objects = [(at(answer, pointer), text) for answer, text in asked]
    others = list(
        dict.fromkeys(_other_field(each, text, id_pointer) for each, text in objects if isinstance(each, dict))
    )
    # Some lines may name their entity by something that it does not show, such as a user by an address.
    aside = {
        r.position
        for (r, _), (o, text) in zip(answered, objects, strict=True)
        if not isinstance(o, dict) or not _other_field(o, text, id_pointer)
    }
    if 2 * len(aside) > len(answered) - (answered[0][0].position in aside):
        return False
    scope = [("path", part) for part in range(len(route.parameters) - (source[0] == "path"))] + outer
    mirrors = [_mirror(route, answered, pointer, each, id_pointer) for each in scope]
    draft = next((each for each in types if each.shows_in(route, [o for o, _ in objects if isinstance(o, dict)])), None)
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
    draft.add(
        Place(
            route,
            draft,
            every_line,
            tuple((*joined, (source, each)) for each in attributes),
            pointer,
            aside=frozenset(aside),
        )
    )
    return True


def _listed(route: Route, lists: dict[Route, dict[int, Pointer]]) -> list[Json]:
    """The first entity of each list of the route's collection."""
    return [
        at(each.answer, (*pointers[each.position], 0))
        for other, pointers in lists.items()
        if stem_of(other.template) == stem_of(collection_of(route.template))
        for each in other.records
        if each.position in pointers
    ]


def _likeness(found: Json, listed: list[Json]) -> int:
    shared = (found.keys() & each.keys() for each in listed if isinstance(each, dict) and isinstance(found, dict))
    return max(map(len, shared), default=0)


def _other_field(found: dict[str, Json], text: str, id_pointer: Pointer) -> Pointer | None:
    if text_of(at(found, id_pointer)).casefold() == text.casefold():
        return id_pointer
    return min(shapes.places_of(found, text, 1), key=lambda each: names.identity_rank(each[-1]), default=None)


def _rpc_template(route: Route, outer: list[Source]) -> str:
    parent, _, verb = route.template.rpartition("/")
    has_noun = names.core(verb) <= {"get", "show", "read", "info", "detail", "by", "name", "fetch", "view"}
    return (parent if has_noun else route.template) + "".join(f"/{{{source[-1]}}}" for source in outer)


def _mirror(route: Route, answered: Answered, pointer: Pointer, source: Source, id_pointer: Pointer) -> Pointer | None:
    """The field that repeats one argument in every object of every answer."""
    pairs = [(at(record.answer, pointer), text_of(call.get(source))) for record, call in answered]
    return repeating_field(route, [(found, text) for found, text in pairs if found], source, id_pointer)


def _joined_scope(draft: Draft, route: Route, scope: list[Source], mirrors: list[Pointer | None]) -> Address | None:
    """How a second route's outer arguments bind to a type, by the fields that repeat them or by a common prefix."""
    shared = shared_parameters(draft.name, route.template)
    address: list[tuple[Source, Attribute]] = []
    for part, (source, mirror) in enumerate(zip(scope, mirrors, strict=True)):
        if part >= shared and mirror is None:
            return None
        address.append((source, draft.attribute(mirror) if part >= shared and mirror else part))
    return tuple(address)


def found_unnamed_item(capture: Capture, types: list[Draft], route: Route, answered: Answered) -> bool:
    """Objects that do not repeat the name that they stand under, which a DELETE shows to be entities all the same."""
    deletable = any(each.method == "DELETE" and each.template == route.template for each in capture.routes)
    if not (deletable and ends_in_parameter(route.template)) or any(
        t.name == collection_of(route.template) for t in types
    ):
        return False
    name = route.parameters[-1]
    if not all(isinstance(record.answer, dict) and name not in record.answer for record, _ in answered):
        return False
    draft = Draft(collection_of(route.template), ((name,),), [None] * (len(route.parameters) - 1))
    implied = {record.position: {name: call.path[-1]} for record, call in answered}
    draft.add(Place(route, draft, answered, (by_position(len(route.parameters)),), (), implied=implied))
    types.append(draft)
    return True
