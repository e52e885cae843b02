"""A state that was saved by a release which learned less from the same capture.

Such a state says nothing of the types that were found since. It does not mean that they are empty, so they keep their
starting entities, as a document does that a state leaves out.
"""

from statecast.capture import match_template
from statecast.environment.schema import StoredState
from statecast.model import Model
from statecast.state import Entity, State


def with_newer_types(model: Model, given: StoredState, state: State) -> State:
    if "types" not in given or given.get("state_evidence_id") != model.capture.evidence_id:
        return state
    known = [str(type_.get("collection_template")) for type_ in given["types"]]
    kept = []
    for name, type_ in model.types.items():
        if not (type_.is_document or name in known or state.tables[name].rows):
            for entity in model.start.find(name):
                # An older type may have held this collection under a wider template.
                if all(match_template(template, type_.collection(entity.key)) is None for template in known):
                    state = state.swap(None, entity)
                    kept.append(entity)
    while orphans := [entity for entity in kept if _has_lost_a_target(model, state, entity)]:
        for orphan in orphans:
            state = state.swap(state.get(orphan.type, orphan.key), None)
            kept.remove(orphan)
    return state.without_journal()


def _has_lost_a_target(model: Model, state: State, entity: Entity) -> bool:
    links = model.types[entity.type].links
    return any(len(link.targets(state, entity)) < len(link.targets(model.start, entity)) for link in links)
