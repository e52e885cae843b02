"""Whether the entities of a loaded state agree with each other.

A fault is an error only where no served write could have left it, since what `data/get` writes must load back.
Elsewhere the entity is doubtful, so the answers that show it are labelled stale.
"""

from statecast.errors import StateError
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.types import EntityType
from statecast.rules.constraints import Dangling
from statecast.rules.links import Link
from statecast.state import Entity, Key, State
from statecast.values import MISSING, Json, at, format_pointer, quoted, text_of

Places = dict[tuple[str, Key], int]
"""Each entity's index in the stored state, by type and key."""


def contradicts_collection(type_: EntityType, key: Key, fields: Json) -> bool:
    """Whether a field that repeats a part of the collection's path says otherwise than the path."""
    pairs = ((at(fields, pointer), part) for pointer, part in zip(type_.scope_fields, key, strict=False) if pointer)
    return any(value not in (MISSING, None) and text_of(value) != part for value, part in pairs)


def with_references_checked(model: Model, state: State, places: Places) -> State:
    for link in (link for type_ in model.types.values() for link in type_.links if link.field):
        strays = _strays(model, state, link)
        if strays and _is_enforced(model, link):
            index, name = min((places[entity.type, entity.key], name) for name, entity in strays)
            problem = f"{quoted(name)} names nothing in {link.target}"
            raise StateError(f"/entities/{index}/fields{format_pointer(link.field)}", problem)
        for entity in {entity.key: entity for _, entity in strays if link.embedded}.values():
            state = state.swap(entity, entity._replace(doubtful=True))
    return state


def _strays(model: Model, state: State, link: Link) -> list[tuple[str, Entity]]:
    """The references to nothing, but for those that the capture itself began with."""
    if names := _dangling(state, link):
        names -= _dangling(model.start, link)
    return [(name, entity) for name in names for entity in state.find(link.source, ((link.attribute, name),))]


def _dangling(state: State, link: Link) -> set[str]:
    names = state.values_of(link.source, link.attribute)
    return {name for name in names if name and not state.count(link.target, ((link.target_attribute, name),))}


def _is_enforced(model: Model, link: Link) -> bool:
    """Whether every served write keeps this reference whole."""
    writers = [plan for plan in model.plans.values() if _writes(plan, link)]
    checked = link.embedded or (bool(writers) and all(_checks(plan, link) for plan in writers))
    return checked and not _may_orphan(model, link)


def _writes(plan: Plan, link: Link) -> bool:
    written = (pointer[:1] for case in plan.cases for pointer, _ in case.rules)
    return plan.type == link.source and link.field[:1] in written


def _checks(plan: Plan, link: Link) -> bool:
    return any(isinstance(each, Dangling) and each.target == link.target for each, _ in plan.constraints)


def _may_orphan(model: Model, link: Link) -> bool:
    """Whether a delete can take the target away and leave the reference."""
    if (policy := model.on_delete.get(link)) in ("cascade", "clear"):
        return False
    swept = any(model.on_delete.get(each) == "cascade" for each in model.types[link.target].links)
    deleted = any(plan.type == link.target and plan.effect == "delete" for plan in model.plans.values())
    return swept or (deleted and policy != "restrict")
