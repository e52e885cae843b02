"""The stored form of a state: what `data/get` writes and `data/add` reads."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NotRequired
from urllib.parse import unquote

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from statecast import limits
from statecast.capture import match_template
from statecast.errors import StateError
from statecast.model import Model
from statecast.model.types import BLANK, VALUE, EntityType, split_view_field, view_field
from statecast.rules.constraints import Dangling
from statecast.rules.links import Link, Reader
from statecast.state import Entity, History, Key, State
from statecast.values import Json, clone, flaw, format_pointer, quoted, same, text_of

FORMAT = "statecast-state/v1"
_STRICT = ConfigDict(strict=True, extra="forbid")


@with_config(_STRICT)
class _Entity(TypedDict):
    type: NotRequired[str]
    collection: str
    id: NotRequired[str | int]
    fields: dict[str, Any]
    view_fields: NotRequired[dict[str, dict[str, Any]]]
    record_ordinals: NotRequired[list[int]]


@with_config(_STRICT)
class _Document(TypedDict):
    path: str
    value: Any
    record_ordinals: NotRequired[list[int]]


@with_config(ConfigDict(strict=True, extra="allow"))
class _State(TypedDict):
    format: Literal["statecast-state/v1"]
    state_evidence_id: NotRequired[str]
    types: NotRequired[list[dict[str, Any]]]
    entities: NotRequired[list[_Entity]]
    documents: NotRequired[list[_Document]]


def dump(model: Model, state: State) -> dict[str, Json]:
    """Shares structure with the state."""
    reader, types = model.reader(state), model.types.values()
    return {
        "format": FORMAT,
        "state_evidence_id": model.capture.evidence_id,
        "types": [{"collection_template": t.name, "id_field": t.id_field} for t in types if not t.is_document],
        "entities": [row(reader, t, each) for t in types if not t.is_document for each in state.find(t.name)],
        "documents": [row(reader, t, each) for t in types if t.is_document for each in state.find(t.name)],
    }


def row(reader: Reader, type_: EntityType, entity: Entity) -> dict[str, Json]:
    if type_.is_document:
        return {"path": type_.collection(entity.key), "value": entity.fields.get(VALUE)}
    fields = reader.complete(entity)
    written = {"type": type_.name, "collection": type_.collection(entity.key), "id": entity.key[-1], "fields": fields}
    if own := {name: parts for name in fields if name[:1] == "\N{SECTION SIGN}" and (parts := split_view_field(name))}:
        views: dict[str, dict[str, Json]] = {}
        for stored, (route, name) in own.items():
            views.setdefault(route, {})[name] = fields[stored]
        written |= {"fields": {name: value for name, value in fields.items() if name not in own}, "view_fields": views}
    return written | {"record_ordinals": entity.ordinals} if entity.ordinals else written


def differences(model: Model, old: State, new: State) -> dict[str, list[Json]]:
    found: dict[str, list[Json]] = {"added": [], "changed": [], "removed": []}
    before, after = model.reader(old), model.reader(new)
    for name, type_ in model.types.items():
        if old is new or (old.tables[name] is new.tables[name] and not type_.derived):
            continue
        found["removed"] += [row(before, type_, each) for each in old.find(name) if not new.get(name, each.key)]
        for entity in new.find(name):
            if (earlier := old.get(name, entity.key)) is None:
                found["added"].append(row(after, type_, entity))
            elif earlier is not entity or type_.derived:
                found["changed"] += _changed(row(before, type_, earlier), row(after, type_, entity))
    return found


def _changed(old: dict[str, Json], new: dict[str, Json]) -> list[Json]:
    member = "value" if "path" in new else "fields"
    if same(old[member], new[member]) and same(old.get("view_fields"), new.get("view_fields")):
        return []
    names = {name: new[name] for name in ("type", "collection", "id", "path") if name in new}
    return [names | {"before": old[member], "after": new[member]}]


def parse(model: Model, document: Json) -> State:
    given = _validated(document)
    cites = given.get("state_evidence_id") == model.capture.evidence_id
    entities: dict[tuple[str, Key], Entity] = {}
    places: dict[tuple[str, Key], int] = {}
    homes: dict[tuple[str, str | None], tuple[EntityType, Key]] = {}
    for index, stored in enumerate(given.get("entities", ())):
        if (home := homes.get((stored["collection"], stored.get("type")))) is None:
            home = _home(model, stored["collection"], stored.get("type"), f"/entities/{index}/collection", False)
            homes[stored["collection"], stored.get("type")] = home
        entity = _entity(*home, stored, cites, f"/entities/{index}")
        if places.setdefault((entity.type, entity.key), index) != index:
            raise StateError(f"/entities/{index}", f"its collection already holds the id {quoted(entity.key[-1])}")
        entities[entity.type, entity.key] = entity
    entities |= {(each.type, each.key): each for each in _documents(model, given)}
    state = State.of({name: table.layout for name, table in model.start.tables.items()}, entities.values())
    if is_too_large(state):
        raise StateError("", "as data/get would write it, it is past the limit of 32 MiB")
    return _with_references_checked(model, state, places).with_history(History(loaded=True))


def is_too_large(state: State) -> bool:
    return state.size > limits.STATE_SIZE - limits.STATE_HEADER


def _validated(document: Json) -> _State:
    try:
        given = _adapter().validate_python(document)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        problem = f'must be "{FORMAT}"' if first["loc"] == ("format",) else first["msg"][0].lower() + first["msg"][1:]
        steps = [step for step in first["loc"] if step not in ("str", "int", "[key]")]
        raise StateError(format_pointer(steps).encode(errors="replace").decode(), problem) from None
    if unknown := sorted(given.keys() - _State.__annotations__.keys()) if "entities" not in given else []:
        raise StateError(format_pointer(unknown[:1]), 'is no member of a state, and there is no "entities"')
    for member in ("entities", "documents"):
        for index, each in enumerate(given.get(member, ())):  # type: ignore[arg-type, var-annotated]
            if found := flaw(each, limits.NESTING + 3):
                raise StateError(format_pointer((member, index, *found[0])), f"holds {found[1]}")
    return given


@cache
def _adapter() -> TypeAdapter[_State]:
    return TypeAdapter(_State)


def _home(model: Model, path: str, named: str | None, pointer: str, is_document: bool) -> tuple[EntityType, Key]:
    """The concrete path decides the type, so that a state outlives the templates that it was saved under."""
    fits = [
        (type_, tuple("" if unquote(each) == BLANK else unquote(each) for each in values))
        for type_ in model.types.values()
        if type_.is_document == is_document and (values := match_template(type_.template, path)) is not None
    ]
    if not fits:
        known = ", ".join(quoted(t.template) for t in model.types.values() if t.is_document == is_document)
        raise StateError(
            pointer, f"fits none of this capture's {'documents' if is_document else 'collections'}: {known}"
        )
    return min(fits, key=lambda fit: (fit[0].name != named, len(fit[1])))


def _entity(type_: EntityType, scope: Key, stored: _Entity, cites: bool, pointer: str) -> Entity:
    fields = clone(stored["fields"])
    if found := flaw(fields) if _is_deep(stored["fields"]) else None:
        raise StateError(f"{pointer}/fields{format_pointer(found[0])}", f"holds {found[1]}")
    id_pointer = f"{pointer}/fields{format_pointer(type_.id_pointers[0])}"
    if (id_ := type_.id_of(fields)) is None:
        raise StateError(id_pointer, "the id must be there, as text or an integer")
    if "id" in stored and text_of(stored["id"]) != id_:
        raise StateError(f"{pointer}/id", f"differs from {id_pointer}")
    for route, own in stored.get("view_fields", {}).items():
        fields |= {view_field(route, name): value for name, value in clone(own).items()}
    return Entity(type_.name, (*scope, id_), fields, 0, tuple(stored.get("record_ordinals", ())) if cites else ())


def _is_deep(fields: dict[str, Json]) -> bool:
    return any(isinstance(value, dict | list) and value for value in fields.values())


def _documents(model: Model, given: _State) -> Iterator[Entity]:
    for type_ in model.types.values():
        yield from model.start.find(type_.name) if type_.is_document else ()
    for index, stored in enumerate(given.get("documents", ())):
        type_, scope = _home(model, stored["path"], None, f"/documents/{index}/path", True)
        if found := flaw(stored["value"]):
            raise StateError(f"/documents/{index}/value{format_pointer(found[0])}", f"holds {found[1]}")
        yield Entity(type_.name, (*scope, ""), {VALUE: clone(stored["value"])})


def _with_references_checked(model: Model, state: State, places: dict[tuple[str, Key], int]) -> State:
    """A reference to nothing is an error where no write could have left one. Elsewhere a copy of nothing is doubtful."""
    for type_ in model.types.values():
        for link in (link for link in type_.links if link.field):
            dangling = _dangling(state, link)
            if (fresh := dangling - _dangling(model.start, link) if dangling else dangling) and _is_enforced(
                model, link
            ):
                index, name = min(
                    (places[e.type, e.key], n) for n in fresh for e in state.find(link.source, ((link.attribute, n),))
                )
                problem = f"{quoted(name)} names nothing in {link.target}"
                raise StateError(f"/entities/{index}/fields{format_pointer(link.field)}", problem)
            for name in sorted(fresh) if link.embedded else ():
                for entity in state.find(link.source, ((link.attribute, name),)):
                    state = state.swap(entity, entity._replace(doubtful=True))
    return state


def _dangling(state: State, link: Link) -> set[str]:
    names = state.values_of(link.source, link.attribute)
    return {name for name in names if name and not state.count(link.target, ((link.target_attribute, name),))}


def _is_enforced(model: Model, link: Link) -> bool:
    plans = [plan for plan in model.plans.values() if plan.type == link.source]
    writing = [plan for plan in plans if any(at[:1] == link.field[:1] for case in plan.cases for at, _ in case.rules)]
    checked = all(
        any(isinstance(c, Dangling) and c.target == link.target for c, _ in plan.constraints) for plan in writing
    )
    deletable = any(plan.type == link.target and plan.effect == "delete" for plan in model.plans.values())
    cascades = any(model.on_delete.get(each) == "cascade" for each in model.types[link.target].links)
    policy = model.on_delete.get(link)
    kept_whole = policy in ("cascade", "clear") or (not cascades and (policy == "restrict" or not deletable))
    return kept_whole and (link.embedded or (checked and bool(writing)))
