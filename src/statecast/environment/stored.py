"""The stored form of a state, as `data/get` writes it."""

from __future__ import annotations

from statecast.model import Model
from statecast.model.types import DOCUMENT, VALUE, EntityType, split_view_field
from statecast.rules.links import Reader
from statecast.state import Entity, State, effort
from statecast.values import MISSING, Json, Pointer, format_pointer, same

FORMAT = "statecast-state/v1"

Row = dict[str, Json]


def dump(model: Model, state: State) -> dict[str, Json]:
    """Shares structure with the state."""
    reader = model.reader(state)
    types = [each for each in model.types.values() if not each.is_document]
    documents = [each for each in model.types.values() if each.is_document]
    doubted_by = sorted(state.history.called & doubting_tools(model))
    return {
        "format": FORMAT,
        "state_evidence_id": model.capture.evidence_id,
        "types": [{"collection_template": each.name, "id_field": each.id_field} for each in types],
        "entities": [row(reader, type_, each) for type_ in types for each in effort.paced(state.find(type_.name))],
        "documents": [row(reader, type_, each) for type_ in documents for each in state.find(type_.name)],
    } | ({"doubted_by": doubted_by} if doubted_by else {})


def doubting_tools(model: Model) -> set[str]:
    """Those whose call puts a whole type or answer in doubt, which no entity's row can say."""
    doubts = (*model.doubts.values(), *(view.doubts for view in model.views.values()))
    written = {plan.type for plan in model.plans.values()}
    summaries = (
        tool for tool, view in model.views.items() if view.type not in written and view.type.startswith(DOCUMENT)
    )
    outdating = {write for tool in summaries for write in model.related.get(tool, ())}
    return outdating | {tool for places in doubts for tools in places.values() for tool in tools}


def row(reader: Reader, type_: EntityType, entity: Entity) -> Row:
    if type_.is_document:
        document = {"path": type_.collection(entity.key), "value": entity.fields.get(VALUE)}
        # A doubt that some tool casts on the whole value is no change to it, and `doubted_by` keeps that.
        inner = (pointer for pointer in reader.uncertain(entity) if pointer[1:])
        return document | _guesses(entity.uncertain.union(inner), 1)
    fields = reader.complete(entity)
    written = {"type": type_.name, "collection": type_.collection(entity.key), "id": entity.key[-1], "fields": fields}
    if own := {name: parts for name in fields if not name.isascii() and (parts := split_view_field(name))}:
        written |= _set_apart(fields, own)
    written |= _guesses(reader.uncertain(entity), 0)
    return written | {"record_ordinals": entity.ordinals} if entity.ordinals else written


def _guesses(uncertain: frozenset[Pointer], skipped: int) -> Row:
    return {"uncertain": sorted({format_pointer(pointer[skipped:]) for pointer in uncertain})} if uncertain else {}


def _set_apart(fields: dict[str, Json], own: dict[str, tuple[str, str]]) -> Row:
    """The common fields, and by route the values that differ from them."""
    views: dict[str, dict[str, Json]] = {}
    for stored, (route, name) in own.items():
        if not same(fields[stored], fields.get(name, MISSING)):
            views.setdefault(route, {})[name] = fields[stored]
    common = {"fields": {name: value for name, value in fields.items() if name not in own}}
    return common | {"view_fields": views} if views else common


def unwrapped(document: Json) -> Json:
    """The state in a file that holds one, alone or as `data/get` answered with it."""
    match document:
        case {"result": {"parts": [{"data": state}]}} | {"parts": [{"data": state}]}:
            return state
    return document
