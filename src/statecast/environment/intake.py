"""From a stored state to one that an episode can hold: what `data/add` does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache, partial
from urllib.parse import unquote

import orjson

from statecast import limits
from statecast.capture import blank_template, match_template
from statecast.engine import sizes
from statecast.environment.coherence import Places, contradicts_collection, with_references_checked
from statecast.environment.schema import StoredEntity, StoredState, validated
from statecast.environment.stored import doubting_tools, row
from statecast.environment.upgrade import with_newer_types
from statecast.errors import Refusal, StateError
from statecast.model import Model
from statecast.model.types import BLANK, VALUE, EntityType, split_view_field, view_field
from statecast.rules.links import DEEPEST_COPY
from statecast.state import WHOLE, Entity, History, Key, State, effort
from statecast.values import Json, Pointer, clone, flaw, format_pointer, parse_pointer, quoted, text_of

ROOM = sizes.ROOM
_COPY_NESTING = 2 * (DEEPEST_COPY + 1)  # Each copy of a copy may stand in an array and an object.


def parse(model: Model, document: Json) -> State:
    """Raises StateError for the first problem."""
    given = validated(document)
    effort.free_later(given.get("entities", ()))
    entities, places = list(_entities(model, given)), Places()
    effort.free_later(entities)
    for index, entity in enumerate(effort.paced(entities)):
        if places.setdefault((entity.type, entity.key), index) != index:
            raise StateError(f"/entities/{index}", f"its collection already holds the id {quoted(entity.key[-1])}")
    effort.free_later(places)
    layouts = {name: table.layout for name, table in model.start.tables.items()}
    state = State.of(layouts, [*entities, *_documents(model, given)])
    state = with_references_checked(model, with_newer_types(model, given, state), places)
    called = frozenset(given.get("doubted_by", ())) & doubting_tools(model)
    return _measured(model, state).with_history(History(called=called, loaded=True))


def _entities(model: Model, given: StoredState) -> Iterator[Entity]:
    cites = given.get("state_evidence_id") == model.capture.evidence_id
    homes, views = cache(partial(_homes, model, is_document=False)), _ViewFields(model)
    for index, stored in enumerate(effort.paced(given.get("entities", ()))):
        pointer = f"/entities/{index}"
        _admit(stored["collection"], f"{pointer}/collection")
        if not (fits := homes(stored["collection"])):
            raise StateError(f"{pointer}/collection", _homeless(model, is_document=False))
        type_, scope = next((fit for fit in fits if fit[0].name == stored.get("type")), fits[0])
        fields = clone(_admit_fields(type_, stored["fields"], f"{pointer}/fields"))
        key = (*scope, _identity(type_, stored, pointer))
        fields |= views.of(type_, fields, stored, pointer)
        ordinals = tuple(stored.get("record_ordinals", ())) if cites else ()
        uncertain = _uncertain(stored.get("uncertain", ()), (), pointer)
        if contradicts_collection(type_, key, fields):
            uncertain |= WHOLE
        yield Entity(type_.name, key, fields, 0, ordinals, uncertain)


def _uncertain(given: Iterable[str], root: Pointer, pointer: str) -> frozenset[Pointer]:
    texts = (_admit(text, f"{pointer}/uncertain") for text in given)
    return frozenset((*root, *parse_pointer(text)) if text else () for text in texts)


def _documents(model: Model, given: StoredState) -> list[Entity]:
    """Those that the state leaves out keep their starting values."""
    loaded: dict[tuple[str, Key], Entity] = {}
    for index, stored in enumerate(given.get("documents", ())):
        pointer = f"/documents/{index}"
        if not (fits := _homes(model, _admit(stored["path"], f"{pointer}/path"), is_document=True)):
            raise StateError(f"{pointer}/path", _homeless(model, is_document=True))
        name, key = fits[0][0].name, (*fits[0][1], "")
        if (name, key) in loaded:
            raise StateError(pointer, "the state already holds a document at this path")
        fields = {VALUE: clone(_admit(stored["value"], f"{pointer}/value"))}
        uncertain = _uncertain(stored.get("uncertain", ()), (VALUE,), pointer)
        loaded[name, key] = Entity(name, key, fields, uncertain=uncertain)
    starting = (each for type_ in model.types.values() if type_.is_document for each in model.start.find(type_.name))
    return list(({(each.type, each.key): each for each in starting} | loaded).values())


def _admit(value: Json, pointer: str, depth: int = limits.NESTING) -> Json:
    if found := flaw(value, depth):
        raise StateError(pointer + format_pointer(found[0]), f"holds {found[1]}")
    return value


def _admit_fields(type_: EntityType, fields: dict[str, Json], pointer: str) -> Json:
    """A copy nests the copied values deeper than their own entity does."""
    if not flaw(fields):
        return fields
    _admit({name: value for name, value in fields.items() if name not in type_.derived}, pointer)
    return _admit(fields, pointer, limits.NESTING + _COPY_NESTING)


def _homes(model: Model, path: str, is_document: bool) -> list[tuple[EntityType, Key]]:
    """The types and scopes that a concrete path fits, so that a state outlives the templates it was saved under."""
    fits = [
        (type_, tuple("" if part == BLANK else part for part in map(unquote, values)))
        for type_ in model.types.values()
        if type_.is_document == is_document and (values := match_template(type_.template, path)) is not None
    ]
    return sorted(fits, key=lambda fit: len(fit[1]))


def _homeless(model: Model, is_document: bool) -> str:
    known = ", ".join(quoted(each.template) for each in model.types.values() if each.is_document == is_document)
    return f"fits none of this capture's {'documents' if is_document else 'collections'}: {known or 'it has none'}"


def _identity(type_: EntityType, stored: StoredEntity, pointer: str) -> str:
    id_ = type_.id_of(stored["fields"])
    if id_ is not None and text_of(_admit(stored.get("id", id_), f"{pointer}/id")) == id_:
        return id_
    field = f"{pointer}/fields{format_pointer(type_.id_pointers[0])}"
    if id_ is None:
        raise StateError(field, "the id must be there, as text or an integer")
    raise StateError(f"{pointer}/id", f"differs from {field}")


class _ViewFields:
    """The values that one route shows otherwise. Where an entity gives none, the route shows the common field."""

    def __init__(self, model: Model) -> None:
        self._templates: dict[str, str] = {}  # Without parameter names, which a later release may choose otherwise.
        self._needed: dict[str, dict[str, str]] = {name: {} for name in model.types}
        for view in model.views.values():
            for name, stored in view.projection.names.items():
                if parts := split_view_field(stored):
                    self._templates[blank_template(parts[0])] = parts[0]
                    self._needed[view.type][stored] = name

    def of(self, type_: EntityType, fields: dict[str, Json], stored: StoredEntity, pointer: str) -> dict[str, Json]:
        found = {own: fields[name] for own, name in self._needed[type_.name].items() if name in fields}
        if given := stored.get("view_fields"):
            for route, values in clone(_admit(given, f"{pointer}/view_fields", limits.NESTING + 1)).items():
                template = self._templates.get(blank_template(route), route)
                found |= {view_field(template, name): value for name, value in values.items()}
        return found


def _measured(model: Model, state: State) -> State:
    """A size is an upper bound, so only past the limit is it worth writing the state to see."""
    try:
        if model.doubts or any(model.derived.values()):
            state = sizes.measured(model, state)
        if state.size > ROOM and _is_too_long(model, state):
            raise StateError("", "as data/get would write it, it is past the limit of 32 MiB")
    except Refusal as refusal:
        raise StateError("/entities", f"an entity cannot be shown: {refusal.advice}") from None
    return state


def _is_too_long(model: Model, state: State) -> bool:
    size = 0
    for name, type_ in model.types.items():
        for entity in effort.paced(state.tables[name].rows.values()):
            size += len(orjson.dumps(row(model.reader(state), type_, entity))) + len(",")
            if size > ROOM:
                return True
    return False
