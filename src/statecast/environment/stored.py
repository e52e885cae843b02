"""The stored form of a state, as `data/get` and `data/diff` write it."""

from __future__ import annotations

from collections.abc import Iterator

from statecast.model import Model
from statecast.model.types import VALUE, EntityType, split_view_field
from statecast.rules.links import Reader
from statecast.state import Entity, State
from statecast.values import MISSING, Json, Pointer, format_pointer, same

FORMAT = "statecast-state/v1"

Row = dict[str, Json]


def dump(model: Model, state: State) -> dict[str, Json]:
    """Shares structure with the state."""
    reader = model.reader(state)
    types = [each for each in model.types.values() if not each.is_document]
    documents = [each for each in model.types.values() if each.is_document]
    return {
        "format": FORMAT,
        "state_evidence_id": model.capture.evidence_id,
        "types": [{"collection_template": each.name, "id_field": each.id_field} for each in types],
        "entities": [row(reader, type_, each) for type_ in types for each in state.find(type_.name)],
        "documents": [row(reader, type_, each) for type_ in documents for each in state.find(type_.name)],
    }


def row(reader: Reader, type_: EntityType, entity: Entity) -> Row:
    if type_.is_document:
        return {"path": type_.collection(entity.key), "value": entity.fields.get(VALUE)} | _guesses(entity.uncertain, 1)
    fields = reader.complete(entity)
    written = {"type": type_.name, "collection": type_.collection(entity.key), "id": entity.key[-1], "fields": fields}
    if own := {name: parts for name in fields if not name.isascii() and (parts := split_view_field(name))}:
        written |= _set_apart(fields, own)
    written |= _guesses(reader.uncertain(entity), 0)
    return written | {"record_ordinals": entity.ordinals} if entity.ordinals else written


def _guesses(uncertain: frozenset[Pointer], skipped: int) -> Row:
    return {"uncertain": sorted(format_pointer(pointer[skipped:]) for pointer in uncertain)} if uncertain else {}


def _set_apart(fields: dict[str, Json], own: dict[str, tuple[str, str]]) -> Row:
    """The common fields, and by route the values that differ from them."""
    views: dict[str, dict[str, Json]] = {}
    for stored, (route, name) in own.items():
        if not same(fields[stored], fields.get(name, MISSING)):
            views.setdefault(route, {})[name] = fields[stored]
    common = {"fields": {name: value for name, value in fields.items() if name not in own}}
    return common | {"view_fields": views} if views else common


def differences(model: Model, old: State, new: State) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {"added": [], "changed": [], "removed": []}
    before, after = model.reader(old), model.reader(new)
    for name, type_ in model.types.items():
        if old.tables[name] is not new.tables[name] or (type_.derived and old is not new):
            for kind, each in _differences_in(type_, before, after):
                found[kind].append(each)
    return found


def _differences_in(type_: EntityType, before: Reader, after: Reader) -> Iterator[tuple[str, Row]]:
    for entity in before.state.find(type_.name):
        if not after.state.get(type_.name, entity.key):
            yield "removed", row(before, type_, entity)
    for entity in after.state.find(type_.name):
        earlier = before.state.get(type_.name, entity.key)
        may_differ = earlier is not entity or type_.derived
        if earlier is None:
            yield "added", row(after, type_, entity)
        elif may_differ and (change := _change(row(before, type_, earlier), row(after, type_, entity))):
            yield "changed", change


def _change(old: Row, new: Row) -> Row | None:
    member = "value" if "path" in new else "fields"
    if same(old[member], new[member]) and same(old.get("view_fields"), new.get("view_fields")):
        return None
    names = {name: new[name] for name in ("type", "collection", "id", "path", "uncertain") if name in new}
    return names | {"before": old[member], "after": new[member]}
