"""The JSON Schema of a tool's arguments."""

from collections.abc import Iterable

from statecast.capture import Route
from statecast.engine.calls import recorded_call
from statecast.environment.descriptions import learned
from statecast.environment.members import members_of
from statecast.model import Model
from statecast.model.plans import Member, Plan
from statecast.rules.facts import Call, Source
from statecast.values import Json, kind_of, quoted

Schema = dict[str, Json]

_SAMPLED_CALLS = 50
_MOST_EXAMPLES = 3
_SCALARS = ["string", "number", "boolean"]


def takes_body(route: Route) -> bool:
    return route.method in ("POST", "PUT", "PATCH") or any(record.body is not None for record in route.records)


def input_schema(model: Model, route: Route) -> Schema:
    records = sorted(route.records[:_SAMPLED_CALLS], key=lambda each: not each.succeeded)
    calls, plan = [recorded_call(route, record) for record in records], model.plans.get(route.tool)
    properties, required = _in_path(route, calls) | _in_query(model, route, calls), list(route.parameters)
    if takes_body(route):
        properties["body"] = _body(plan, calls)
        required += ["body"] if plan and _needs_body(plan) else []
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | {"required": required} if required else schema


def _in_path(route: Route, calls: list[Call]) -> dict[str, Schema]:
    return {
        name: _parameter("Path value.", [call.path[part] for call in calls if call.path])
        for part, name in enumerate(route.parameters)
    }


def _in_query(model: Model, route: Route, calls: list[Call]) -> dict[str, Schema]:
    view, properties = model.views.get(route.tool), {}
    for name, wire in route.query.items():
        role = view.roles.get(("query", wire)) if view else None
        text = f"Query value {quoted(wire)}" + (f": {learned(role.describe())}." if role else ".")
        properties[name] = _parameter(text, [call.query[wire] for call in calls if wire in call.query])
    return properties


def _parameter(text: str, recorded: list[Json]) -> Schema:
    repeats = any(isinstance(value, list) for value in recorded)
    kinds = {"type": [*_SCALARS, "array"], "items": {"type": _SCALARS}} if repeats else {"type": _SCALARS}
    return {**kinds, "description": text + _examples(recorded)}


def _examples(values: Iterable[Json], width: int = 60) -> str:
    distinct = list(dict.fromkeys(quoted(value, width) for value in values))[:_MOST_EXAMPLES]
    return f" Recorded: {', '.join(distinct)}." if distinct else ""


def _needs_body(plan: Plan) -> bool:
    required = (source[0] == "body" for source, member in members_of(plan).items() if member.required)
    return plan.each is not None or all(case.needs_member for case in plan.cases) or any(required)


def _body(plan: Plan | None, calls: list[Call]) -> Schema:
    bodies = [call.body for call in calls if call.body is not None]
    description = "The request body." + (_examples(bodies[:2], 200) or " None was recorded.")
    if plan is None or plan.batch:
        return _typed({kind_of(body) for body in bodies} or {"object"}, description)
    members = {source[1:]: member for source, member in members_of(plan).items() if source[0] == "body"}
    return _part(plan, members, ()) | {"description": description}


def _part(plan: Plan, members: dict[Source, Member], here: Source) -> Schema:
    """The schema of the body's value at `here`."""
    schema = _member(members[here]) if here in members else _holder(plan, members, here)
    if plan.each != here:
        return schema
    if plan.cases[0].reply and schema["type"] == "object":
        return schema | {"type": ["object", "array"], "items": schema}
    return {"type": "array", "items": schema, "description": "One element for each entity; all are written or none."}


def _member(member: Member) -> Schema:
    limit = " Only as it is held." if member.resent else " Only as recorded." if member.only else ""
    return _typed(member.kinds, f"Recorded: {quoted(member.example)}.{limit}")


def _holder(plan: Plan, members: dict[Source, Member], here: Source) -> Schema:
    below = [(source[len(here)], each.required) for source, each in members.items() if source[: len(here)] == here]
    schema = _typed({"object"}, "An object of these members.")
    schema["properties"] = {str(name): _part(plan, members, (*here, name)) for name in dict(below)}
    needed = list(dict.fromkeys(str(name) for name, required in below if required))
    return schema | {"required": needed} if needed else schema


def _typed(kinds: Iterable[str], description: str) -> Schema:
    names = sorted(kinds)
    schema: Schema = {"type": names[0] if len(names) == 1 else names, "description": description}
    return schema | ({"items": {}} if "array" in names else {}) | ({"properties": {}} if "object" in names else {})
