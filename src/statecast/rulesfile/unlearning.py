"""Taking out of a learned model what a rules file gives in its place."""

from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace

from statecast.capture import Record
from statecast.model import Model
from statecast.model.plans import Case, Form, Plan, Reply
from statecast.model.views import View
from statecast.rules.links import Doubts
from statecast.state import State
from statecast.values import Pointer, is_within


def as_learned(tool: str) -> str:
    """What a state's history calls a handler's use of the plan that it replaced."""
    return f"{tool} as learned"


def without_tools(model: Model, tools: Collection[str]) -> tuple[Model, Model]:
    """The model without their views and plans, and the one that keeps them for `call.learned()`.

    What such a write was seen to change by no rule is now its handler's to explain.
    """

    def renamed(doubts: Doubts) -> Doubts:
        return {
            place: frozenset(as_learned(tool) if tool in tools else tool for tool in causes)
            for place, causes in doubts.items()
        }

    types = {name: replace(type_, doubts=renamed(type_.doubts)) for name, type_ in model.types.items()}
    views = {tool: replace(view, doubts=renamed(view.doubts)) for tool, view in model.views.items()}
    whole = replace(model, types=types, views=views)
    plans = {tool: plan for tool, plan in model.plans.items() if tool not in tools}
    return replace(whole, views={tool: view for tool, view in views.items() if tool not in tools}, plans=plans), whole


def without_type(model: Model, name: str) -> Model:
    """With it go the views, plans, links and derived fields that rest on it."""
    types = {}
    for type_ in (type_ for type_ in model.types.values() if type_.name != name):
        lost = {member for member, derivation in type_.derived.items() if _mentions(derivation, name)}
        types[type_.name] = replace(
            type_,
            derived={member: derivation for member, derivation in type_.derived.items() if member not in lost},
            links=tuple(link for link in type_.links if link.target != name),
            incoming=tuple(link for link in type_.incoming if link.source != name),
            doubts={**type_.doubts, **{(member,): frozenset() for member in lost}},
        )
    return replace(
        model,
        types=types,
        start=replace(
            model.start, tables={other: table for other, table in model.start.tables.items() if other != name}
        ),
        on_delete={link: policy for link, policy in model.on_delete.items() if not _mentions(link, name)},
        views={tool: view for tool, view in model.views.items() if not _mentions(view, name)},
        plans={tool: plan for tool, plan in model.plans.items() if not _mentions(plan, name)},
    )


def _mentions(part: object, name: str) -> bool:
    if isinstance(part, str | Record):
        return part == name
    if is_dataclass(part):
        return any(_mentions(getattr(part, field.name), name) for field in fields(part))
    members = part.values() if isinstance(part, Mapping) else part if isinstance(part, tuple | frozenset) else ()
    return any(_mentions(member, name) for member in members)


def without_field(model: Model, name: str, pointer: Pointer) -> Model:
    """Nothing learned sets the field any more, or doubts it."""
    type_ = model.types[name]
    type_ = replace(
        type_,
        formulas={place: rule for place, rule in type_.formulas.items() if not is_within(place, [pointer])},
        doubts={place: tools for place, tools in type_.doubts.items() if not is_within(place, [pointer])},
        volatile=type_.volatile - {pointer[0]} if len(pointer) == 1 else type_.volatile,
    )
    start: State = model.start
    for entity in start.find(name):
        if guesses := {place for place in entity.uncertain if is_within(place, [pointer])}:
            start = start.swap(entity, entity._replace(uncertain=entity.uncertain - guesses))
    views = {tool: _view_without(view, pointer) for tool, view in model.views.items() if view.type == name}
    plans = {tool: _plan_without(plan, name, pointer) for tool, plan in model.plans.items()}
    return replace(model, types={**model.types, name: type_}, start=start, views={**model.views, **views}, plans=plans)


def _shows(place: Pointer, pointer: Pointer) -> bool:
    """Whether a place in an answer is the field, under whatever envelope."""
    return place[-len(pointer) :] == pointer


def _view_without(view: View, pointer: Pointer) -> View:
    return replace(view, doubts={place: tools for place, tools in view.doubts.items() if not _shows(place, pointer)})


def _plan_without(plan: Plan, name: str, pointer: Pointer) -> Plan:
    def form(old: Form) -> Form:
        return replace(old, uncertain=tuple(place for place in old.uncertain if not _shows(place, pointer)))

    def reply(old: Reply | None) -> Reply | None:
        return old and replace(old, form=form(old.form), member=old.member and form(old.member))

    def case(old: Case) -> Case:
        disturbs = tuple(
            (link, place)
            for link, place in old.disturbs
            if (link.target if link else plan.type) != name or not is_within(place, [pointer])
        )
        if plan.type != name:
            return replace(old, disturbs=disturbs)
        rules = tuple(pair for pair in old.rules if not is_within(pair[0], [pointer]))
        return replace(old, rules=rules, disturbs=disturbs, reply=reply(old.reply))

    plan = replace(plan, cases=tuple(map(case, plan.cases)))
    uncertain = tuple(place for place in plan.uncertain if not _shows(place, pointer))
    return replace(plan, uncertain=uncertain, bulk_reply=reply(plan.bulk_reply)) if plan.type == name else plan


def with_optional(model: Model, tool: str, optional: tuple[Pointer, ...]) -> Model:
    """The learned write no longer needs these body members, nor doubts a call that leaves them out."""
    if not optional or not (plan := model.plans.get(tool)):
        return model
    cases = []
    for case in plan.cases:
        freed = {
            source: member for source, member in case.members.items() if source[0] == "body" and source[1:] in optional
        }
        members = {source: replace(member, required=False, expected=False) for source, member in freed.items()}
        cases.append(replace(case, members={**case.members, **members}))
    return replace(model, plans={**model.plans, tool: replace(plan, cases=tuple(cases))})
