"""Types that no read shows: a write's own answer gives the entity, and later writes name it by its id."""

from __future__ import annotations

from statecast.capture import Route, parameters_of
from statecast.engine.calls import recorded_call
from statecast.learn import names
from statecast.learn.observe import shapes
from statecast.learn.observe.survey.places import Draft, collection_of, ends_in_parameter, stem_of
from statecast.values import Json, Pointer, at, leaves, text_of


def found_written_type(types: list[Draft], route: Route) -> bool:
    """For a write that is about no known type, and answers with an object that has an id and holds what was sent."""
    names_entity = ends_in_parameter(route.template)
    template = collection_of(route.template) if names_entity else route.template
    if route.method == "DELETE" or any(stem_of(draft.name) == stem_of(template) for draft in types):
        return False
    for record in (record for record in route.records if record.succeeded):
        sent = {text_of(value) for _, value in leaves(record.body) if isinstance(value, str) and value}
        path = recorded_call(route, record).path
        for _, found in shapes.holders(record.answer):
            id_pointer = _identity(found, path[-1] if names_entity else None, template)
            echoed = sent.intersection(text_of(value) for _, value in leaves(found))
            if not (id_pointer and echoed) or any(draft.knows(found) for draft in types if not draft.is_document):
                continue
            if names_entity or (route.method == "POST" and text_of(at(found, id_pointer)) not in path):
                draft = Draft(template, (id_pointer,), [None] * len(parameters_of(template)))
                draft.pool[draft.id_of(found) or ""] = found
                types.append(draft)
                return True
    return False


def _identity(found: dict[str, Json], named: str | None, template: str) -> Pointer | None:
    for name in sorted(found, key=names.identity_rank):
        is_own = names.identity_rank(name) < 3 or (names.is_id_name(name) and names.nested(name, names.noun(template)))
        if shapes.is_name(found[name]) and (is_own if named is None else text_of(found[name]) == named):
            return (name,)
    return None
