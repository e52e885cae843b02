"""The tools that an agent sees: their schemas and descriptions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from statecast.capture import Route
from statecast.engine.calls import recorded_call
from statecast.engine.members import member_name
from statecast.model import Model
from statecast.model.plans import Member, Plan
from statecast.model.views import ItemView, ListView, View
from statecast.rules.facts import Call, Source
from statecast.values import Json, clone, kind_of, quoted

_MOST_EXAMPLES = 3
_NAME_TYPES = ["string", "number", "boolean"]
_VERBS = {
    "create": "Creates an entity of",
    "update": "Updates an entity of",
    "delete": "Deletes an entity of",
    "upsert": "Creates or updates an entity of",
}


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    input_schema: dict[str, Json]
    annotations: dict[str, Json]
    meta: dict[str, Json]
    method: str
    path: str
    read_only: bool

    def definition(self) -> dict[str, Json]:
        """The tool as MCP lists it."""
        members = {"inputSchema": self.input_schema, "annotations": self.annotations, "_meta": self.meta}
        return {"name": self.name, "description": self.description, **clone(members)}


def takes_body(route: Route) -> bool:
    return route.method in ("POST", "PUT", "PATCH") or any(record.body is not None for record in route.records)


def catalog(model: Model, replay_only: bool) -> tuple[Tool, ...]:
    offered = (
        each for each in model.capture.routes if replay_only or not each.changes_state or each.tool in model.plans
    )
    return tuple(_tool(model, route) for route in offered)


def _tool(model: Model, route: Route) -> Tool:
    plan, view = model.plans.get(route.tool), model.views.get(route.tool)
    calls = [recorded_call(route, record) for record in sorted(route.records[:50], key=lambda each: not each.succeeded)]
    properties = {
        name: _parameter("Path value.", (call.path[part] for call in calls if call.path))
        for part, name in enumerate(route.parameters)
    }
    for name, wire in route.query.items():
        role = view.roles.get(("query", wire)) if view else None
        text = f"Query value {quoted(wire)}" + (f": {role.describe()}." if role else ".")
        properties[name] = _parameter(text, (call.query[wire] for call in calls if wire in call.query))
    required = list(route.parameters)
    if takes_body(route):
        properties["body"] = _body(plan, calls)
        required += ["body"] if plan and any(call.body is not None for call in calls) else []
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    kinds = {case.kind for case in plan.cases} if plan else set()
    annotations = {
        "readOnlyHint": plan is None,
        "destructiveHint": plan is not None and kinds != {"create"},
        "idempotentHint": plan is None or (kinds == {"delete"} or (route.method == "PUT" and not _stamps(plan))),
        "openWorldHint": False,
    }
    about = _describe_write(model, plan) if plan else _describe_read(route, view)
    meta = {"statecast/http": {"method": route.method, "path": route.template, "query": dict(route.query)}}
    description = f"{route.method} {quoted(route.template, 200)}. {about}"
    schema |= {"required": required} if required else {}
    return Tool(
        route.tool, description, schema, annotations, meta, route.method, route.template, not route.changes_state
    )


def _stamps(plan: Plan) -> bool:
    """Whether repeating the write would change the state again."""
    rules = (part for case in plan.cases if case.kind == "update" for _, rule in case.rules for part in rule.walk())
    return bool(plan.batch) or any(rule.moves_on for rule in rules)


def _examples(values: Iterable[Json], width: int = 60) -> str:
    distinct = list(dict.fromkeys(quoted(value, width) for value in values))[:_MOST_EXAMPLES]
    return f" Recorded: {', '.join(distinct)}." if distinct else ""


def _parameter(text: str, values: Iterable[Json]) -> dict[str, Json]:
    given = list(values)
    if any(isinstance(value, list) for value in given):
        return {"type": [*_NAME_TYPES, "array"], "items": {"type": _NAME_TYPES}, "description": text + _examples(given)}
    return {"type": _NAME_TYPES, "description": text + _examples(given)}


def _typed(kinds: Iterable[str], description: str) -> dict[str, Json]:
    names = sorted(kinds)
    schema: dict[str, Json] = {"type": names[0] if len(names) == 1 else names, "description": description}
    return schema | ({"items": {}} if "array" in names else {}) | ({"properties": {}} if "object" in names else {})


def members_of(plan: Plan) -> dict[Source, Member]:
    """The members of all the cases. One is required only if every case requires it."""
    merged = {source: member for case in plan.cases for source, member in case.members.items()}
    return {
        source: Member(
            frozenset().union(*(case.members[source].kinds for case in plan.cases if source in case.members)),
            all(source in case.members and case.members[source].required for case in plan.cases),
            member.only,
            member.resent,
            member.example,
        )
        for source, member in merged.items()
    }


def _body(plan: Plan | None, calls: list[Call]) -> dict[str, Json]:
    bodies = [call.body for call in calls if call.body is not None]
    description = "The request body." + (_examples(bodies[:2], 200) or " None was recorded.")
    if plan is None or plan.batch:
        return _typed({kind_of(body) for body in bodies} or {"object"}, description)
    members = {source[1:]: member for source, member in members_of(plan).items() if source[0] == "body"}
    return _schema(members, (), plan) | {"description": description}


def _schema(members: dict[Source, Member], here: Source, plan: Plan) -> dict[str, Json]:
    if member := members.get(here):
        limit = " Only as it is held." if member.resent else " Only as recorded." if member.only else ""
        schema = _typed(member.kinds, f"Recorded: {quoted(member.example)}.{limit}")
    else:
        below = {source[len(here)]: None for source in members if source[: len(here)] == here}
        schema = _typed({"object"}, "An object of these members.")
        schema["properties"] = {str(name): _schema(members, (*here, name), plan) for name in below}
        needed = {
            source[len(here)]: None for source, each in members.items() if each.required and source[: len(here)] == here
        }
        schema |= {"required": [str(name) for name in needed]} if needed else {}
    if plan.each != here:
        return schema
    if plan.cases[0].reply and schema["type"] == "object":
        return schema | {"type": ["object", "array"], "items": schema}
    return {"type": "array", "items": schema, "description": "One element for each entity; all are written or none."}


def _describe_read(route: Route, view: View | None) -> str:
    if view is None:
        effect = "changes nothing" if route.changes_state else "does not show writes"
        return f"Answers from recordings, for the recorded path values only, and {effect}."
    if isinstance(view, ItemView):
        subject = "its document" if view.type.startswith("document ") else f"one entity of {quoted(view.type, 200)}"
        text = f"Reads {subject} from the served state."
    else:
        text = f"Lists entities of {quoted(view.type, 200)} from the served state."
    if isinstance(view, ListView):
        text += f" By default only those with {view.habits.shows_only.describe()}." if view.habits.shows_only else ""
        text += " The order is not modelled." if view.habits.order is None else ""
        known = [f"{quoted(member_name(s))} {role.describe()}" for s, role in view.roles.items() if s[0] == "body"]
        text += f" In the body: {'; '.join(known)}." if known else ""
    unknown = [name for name, wire in route.query.items() if ("query", wire) not in view.roles]
    naming = {source[-1] for source, _ in view.addresses[0]} if isinstance(view, ItemView) else set()
    if unknown := [name for name in unknown if route.query[name] not in naming]:
        text += f" Not modelled, so answered from a recording: {', '.join(unknown)}."
    return text


def _describe_write(model: Model, plan: Plan) -> str:
    if plan.batch:
        return "Applies several of the served writes to the served state, all or none."
    type_, members = model.types[plan.type], members_of(plan)
    verb = "Writes the document" if type_.is_document else _VERBS[plan.effect]
    if plan.selector or plan.each is not None:
        verb = verb.replace(
            "an entity", "the entities that the filter selects" if plan.selector else "one or more entities"
        )
    text = f"{verb} {quoted(type_.template, 200)}, and applies the effect to the served state."
    for label, chosen in (
        ("Required", [s for s, each in members.items() if each.required]),
        ("Accepted", list(members)),
    ):
        names = ", ".join(quoted(member_name(source)) for source in chosen if source[0] == "body")
        text += f" {label} body members: {names or 'none'}." if any(source[0] == "body" for source in members) else ""
    if tied := [", ".join(map(quoted, case.tied_to)) for case in plan.cases if case.tied_to]:
        text += f" Only for these path values: {'; '.join(tied)}."
    if rejected := [constraint.describe() for constraint, record in plan.constraints if record]:
        text += f" The application rejects it when {'; or '.join(rejected)}."
    unknown = [
        "members that the capture never sent",
        "validation and side effects that it never showed",
        "authorization",
    ]
    if plan.effect == "delete":
        unknown[:1] = [f"what becomes of {link.describe()}" for link in type_.incoming if link not in model.on_delete]
    return f"{text} Not modelled: {', '.join(unknown)}."
