"""Whether the entities of a loaded state agree with each other.

A fault is an error only where no served write could have left it, since what `data/get` writes must load back.
A copy of nothing that only a delete could have left makes its entity uncertain as a whole, as that delete does.
"""

from statecast.errors import StateError
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.types import EntityType, split_view_field
from statecast.rules.constraints import Dangling
from statecast.rules.edits import Include
from statecast.rules.facts import Rule
from statecast.rules.fields import Constant, IfSent, Keep, Take
from statecast.rules.links import Link
from statecast.rules.referring import Embed
from statecast.state import WHOLE, Entity, Key, State, effort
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
        # A route's own value may only have been filled in from the common field, which is checked for itself.
        if strays and not split_view_field(str(link.field[0])) and _is_enforced(model, link):
            index, name = min((places[entity.type, entity.key], name) for name, entity in strays)
            problem = f"{quoted(name)} names nothing in {link.target}"
            raise StateError(f"/entities/{index}/fields{format_pointer(link.field)}", problem)
        if strays and link.embedded and _is_written_whole(model, link) and model.on_delete.get(link) != "keep":
            for entity in {entity.key: entity for _, entity in strays}.values():
                state = state.swap(entity, entity._replace(uncertain=entity.uncertain | WHOLE))
    return state


def _strays(model: Model, state: State, link: Link) -> list[tuple[str, Entity]]:
    """The references to nothing, but for those that the capture itself began with."""
    if names := _dangling(state, link):
        names -= _dangling(model.start, link)
    return [(name, entity) for name in names for entity in state.find(link.source, ((link.attribute, name),))]


def _dangling(state: State, link: Link) -> set[str]:
    names = state.values_of(link.source, link.attribute)
    return {
        name for name in effort.paced(names) if name and not state.count(link.target, ((link.target_attribute, name),))
    }


def _is_enforced(model: Model, link: Link) -> bool:
    """Whether every served write keeps this reference whole."""
    return _is_written_whole(model, link) and not _may_orphan(model, link)


def _is_written_whole(model: Model, link: Link) -> bool:
    """Whether the reference names an entity at the moment that any served write sets it."""
    if any(model.routes[tool].changes_state for tool in model.written.handlers):
        return False  # A handler may store anything.
    cases = [(plan, case) for plan in model.plans.values() for case in plan.cases]
    effects = [(plan, plan.type, case.rules) for plan, case in cases]
    effects += [(plan, each.type, each.rules) for plan, case in cases for each in case.spawns]
    effects += [(plan, plan.also.type, plan.also.cases[0].rules) for plan, _ in cases if plan.also]
    writers = [
        (plan, part)
        for plan, type_, rules in effects
        for pointer, rule in rules
        if type_ == link.source and pointer[:1] == link.field[:1]
        for part in rule.walk()
    ]
    return (link.embedded or bool(writers)) and all(_keeps_whole(plan, part, link) for plan, part in writers)


def _keeps_whole(plan: Plan, rule: Rule, link: Link) -> bool:
    """A constant, say, may name an entity that is gone, or that no read ever showed."""
    if isinstance(rule, Constant):
        return not rule.constant
    return isinstance(rule, Embed | IfSent | Keep | Include) or (type(rule) is Take and _checks(plan, link))


def _checks(plan: Plan, link: Link) -> bool:
    return any(isinstance(each, Dangling) and each.target == link.target for each, _ in plan.constraints)


def _may_orphan(model: Model, link: Link) -> bool:
    """Whether a delete can take the target away and leave the reference."""
    if (policy := model.on_delete.get(link)) in ("cascade", "clear"):
        return False
    swept = any(model.on_delete.get(each) == "cascade" for each in model.types[link.target].links)
    deleted = any(plan.type == link.target and plan.effect == "delete" for plan in model.plans.values())
    return swept or (deleted and policy != "restrict")
