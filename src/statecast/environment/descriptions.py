"""What a tool says of itself. Whatever came from the capture is quoted and cut short, so that it stays data."""

from collections.abc import Iterable, Iterator

from statecast.capture import Route
from statecast.engine.members import member_name
from statecast.environment.members import members_of
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.views import ItemView, ListView, View
from statecast.rules.fields import Constant
from statecast.rules.roles import Filter
from statecast.values import format_pointer, quoted

_WIDTH = 200
_VERBS = {"create": "Creates", "update": "Updates", "delete": "Deletes", "upsert": "Creates or updates"}


def describe(model: Model, route: Route) -> str:
    if plan := model.plans.get(route.tool):
        sentences = _write(model, plan)
    elif view := model.views.get(route.tool):
        sentences = _read(model, route, view)
    else:
        sentences = _replay(route)
    return " ".join([f"{route.method} {quoted(route.template, _WIDTH)}.", *sentences])


def learned(text: str) -> str:
    """The words for a learned rule, which hold captured names."""
    return quoted(text.replace('"', "'"), _WIDTH)


def _listing(label: str, parts: Iterable[str], joint: str = ", ") -> Iterator[str]:
    if text := joint.join(parts):
        yield f"{label} {text}."


def _replay(route: Route) -> Iterator[str]:
    effect = "changes nothing" if route.changes_state else "does not show writes"
    yield f"Answers from recordings, for the recorded path values only, and {effect}."


def _read(model: Model, route: Route, view: View) -> Iterator[str]:
    known = set(view.roles)
    if isinstance(view, ItemView):
        subject = "its document" if model.types[view.type].is_document else f"one entity of {quoted(view.type, _WIDTH)}"
        yield f"Reads {subject} from the served state."
        known.update(source for source, _ in view.addresses[0])
    else:
        yield from _list(model, view)
    unknown = (name for name, wire in route.query.items() if ("query", route.stands_for.get(wire, wire)) not in known)
    yield from _listing("Not modelled, so answered from a recording:", unknown)


def _list(model: Model, view: ListView) -> Iterator[str]:
    yield f"Lists entities of {quoted(view.type, _WIDTH)} from the served state."
    yield from _listing("The capture never listed them all, so give", _needed_filters(model, view), " and ")
    if view.habits.shows_only:
        yield f"By default only those with {learned(view.habits.shows_only.describe())}."
    if view.habits.order is None:
        yield "The order is not modelled."
    roles = ((member_name(source), role) for source, role in view.roles.items() if source[0] == "body")
    yield from _listing("In the body:", (f"{quoted(name)} {learned(role.describe())}" for name, role in roles), "; ")


def _needed_filters(model: Model, view: ListView) -> Iterator[str]:
    """Those without which no list is known to be whole."""
    covers = [dict(cover) for cover in model.types[view.type].covers]
    for source, role in view.roles.items():
        if isinstance(role, Filter) and covers and all(role.column.pointer in cover for cover in covers):
            yield quoted(member_name(source))


def _write(model: Model, plan: Plan) -> Iterator[str]:
    if plan.batch:
        yield "Applies several of the served writes to the served state, all or none."
        return
    yield f"{_effect(model, plan)}, and applies the effect to the served state."
    yield from _consequences(model, plan)
    yield from _members(plan)
    tied = (", ".join(map(quoted, case.tied_to)) for case in plan.cases if case.tied_to)
    yield from _listing("Only for these path values:", tied, "; ")
    rejections = (learned(constraint.describe()) for constraint, record in plan.constraints if record)
    yield from _listing("The application rejects it when", rejections, " or ")
    yield from _listing("Not modelled:", _unknowns(model, plan))


def _members(plan: Plan) -> Iterator[str]:
    in_body = {source: member for source, member in members_of(plan).items() if source[0] == "body"}
    if not in_body or ("body",) in in_body:  # A body that is taken whole has no members to choose from.
        return
    members = {quoted(member_name(source)): member for source, member in in_body.items()}
    required = [name for name, member in members.items() if member.required]
    expected = [name for name, member in members.items() if member.expected and not member.required]
    if required or not expected:
        yield f"Required body members: {', '.join(required) or 'none'}."
    yield from _listing("Perhaps required, since every recorded call sent them:", expected)
    yield f"Accepted body members: {', '.join(members)}."


def _effect(model: Model, plan: Plan) -> str:
    type_ = model.types[plan.type]
    if type_.is_document:
        return f"Writes the document {quoted(type_.template, _WIDTH)}"
    several = "one or more entities" if plan.each is not None else "an entity"
    subject = "the entities that the filter selects" if plan.selector else several
    return f"{_VERBS[plan.effect]} {subject} of {quoted(type_.template, _WIDTH)}"


def _consequences(model: Model, plan: Plan) -> Iterator[str]:
    """What a call loses that its caller did not name."""
    if plan.effect == "delete":
        for policy, label in (("cascade", "It also deletes what points at it by"), ("clear", "It is taken out of")):
            links = (link for link in model.types[plan.type].incoming if model.on_delete.get(link) == policy)
            yield from _listing(label, (learned(link.describe()) for link in links))
    elif plan.effect == "update":
        cleared = [[pointer for pointer, rule in case.rules if rule == Constant(None)] for case in plan.cases]
        always = (pointer for first in cleared[:1] for pointer in first if all(pointer in own for own in cleared))
        yield from _listing("It always clears", (learned(format_pointer(pointer)) for pointer in always))


def _unknowns(model: Model, plan: Plan) -> Iterator[str]:
    if plan.effect == "delete":
        links = (link for link in model.types[plan.type].incoming if link not in model.on_delete)
        yield from (f"what becomes of {learned(link.describe())}" for link in links)
    else:
        yield "members that the capture never sent"
    yield "validation and side effects that it never showed"
    yield "authorization"
