"""The JSON Schema of a tool's arguments, in the dialect that every model vendor's client converts.

A schema has one `type`, or an `anyOf` of such. Arrays have typed items, objects have properties, and nothing says
`additionalProperties`. The server checks each call itself, so a schema only guides.
"""

import re
from collections.abc import Iterable, Sequence

from statecast.capture import Route
from statecast.engine.calls import recorded_call
from statecast.environment.descriptions import learned
from statecast.environment.members import members_of
from statecast.model import Model
from statecast.model.plans import Member, Plan
from statecast.rules.facts import Call, Source
from statecast.values import MISSING, Json, at, kind_of, quoted

Schema = dict[str, Json]

_SAMPLED_CALLS = 50
_MOST_EXAMPLES = 3
_DEEPEST = 4
_MOST_PROPERTIES = 24
_LONGEST_NAME = 64
_NULL = {"type": "null"}
_OWN_KEYWORDS = {"array": ("items", "minItems", "maxItems"), "object": ("properties", "required")}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")  # Any client's numbers hold these exactly.


def takes_body(route: Route) -> bool:
    if not route.records:  # A rules file added it, and its handler decides.
        return route.method != "GET"
    return route.method in ("POST", "PUT", "PATCH") or any(record.body is not None for record in route.records)


def input_schema(model: Model, route: Route) -> Schema:
    records = sorted(route.records[:_SAMPLED_CALLS], key=lambda each: not each.succeeded)
    calls, plan = [recorded_call(route, record) for record in records], model.plans.get(route.tool)
    properties, required = _in_path(route, calls) | _in_query(model, route, calls), list(route.parameters)
    for name, header in route.headers.items():
        sent = [record.wire.headers[header] for record in records if header in record.wire.headers]
        properties[name] = {"type": "string", "description": f"Header {quoted(header)}.{_examples(sent)}"}
    if takes_body(route):
        properties["body"] = _body(plan, calls)
        required += ["body"] if plan and _needs_body(plan) else []
    return portable({"type": "object", "properties": properties, "required": required})


def _in_path(route: Route, calls: list[Call]) -> dict[str, Schema]:
    return {
        name: _parameter("Path value.", [call.path[part] for call in calls if call.path])
        for part, name in enumerate(route.parameters)
    }


def _in_query(model: Model, route: Route, calls: list[Call]) -> dict[str, Schema]:
    view, properties = model.views.get(route.tool), {}
    for name, wire in route.query.items():
        if wire == route.cursor:
            properties[name] = {"type": "string", "description": "The cursor that the page before gave, if any."}
            continue
        plain = route.stands_for.get(wire, wire)
        role = view.roles.get(("query", plain)) if view else None
        text = f"Query value {quoted(wire)}" + (f": {learned(role.describe())}." if role else ".")
        properties[name] = _parameter(text, [call.query[plain] for call in calls if plain in call.query])
    return properties


def _parameter(text: str, recorded: list[Json]) -> Schema:
    """On the wire it is text, so the server takes any scalar. The type is the one that a model would choose."""
    texts = {str(one) for value in recorded for one in (value if isinstance(value, list) else [value])}
    schema: Schema = {"type": "string"}
    if texts and all(map(_INTEGER.fullmatch, texts)):
        schema = {"type": "integer"}
    elif texts and texts <= {"true", "false"}:
        schema = {"type": "boolean"}
    if any(isinstance(value, list) for value in recorded):
        schema = {"type": "array", "items": schema}
    return schema | {"description": text + _examples(recorded)}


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
        return _shape_of(bodies or [{}]) | {"description": description}
    members = {source[1:]: member for source, member in members_of(plan).items() if source[0] == "body"}
    return _part(plan, members, (), bodies) | {"description": description}


def _part(plan: Plan, members: dict[Source, Member], here: Source, sent: list[Json]) -> Schema:
    """The schema of the body's value at `here`, where the recorded calls had the values `sent`."""
    if plan.each == here:
        sent = [element for value in sent for element in (value if isinstance(value, list) else [value])]
    schema = _member(members[here], sent) if here in members else _holder(plan, members, here, sent)
    if plan.each != here:
        return schema
    if plan.cases[0].reply and schema["type"] == ["object"]:
        return schema | {"type": ["object", "array"], "items": schema}
    return {"type": "array", "items": schema, "description": "One element for each entity; all are written or none."}


def _member(member: Member, sent: list[Json]) -> Schema:
    limit = (
        " Only as it is held." if member.resent and not member.effect else " Only as recorded." if member.only else ""
    )
    description = f"Recorded: {quoted(member.example)}.{limit}"
    return _shape_of([member.example, *sent], member.kinds) | {"description": description}


def _holder(plan: Plan, members: dict[Source, Member], here: Source, sent: list[Json]) -> Schema:
    below = [(source[len(here)], each.required) for source, each in members.items() if source[: len(here)] == here]
    properties = {}
    for name in dict(below):
        values = [value for holder in sent if (value := at(holder, (name,))) is not MISSING]
        properties[str(name)] = _part(plan, members, (*here, name), values)
    needed = list(dict.fromkeys(str(name) for name, required in below if required))
    description = "An object of these members."
    return {"type": ["object"], "description": description, "properties": properties, "required": needed}


def _shape_of(values: Sequence[Json], kinds: Iterable[str] = (), depth: int = 0) -> Schema:
    """What the recorded `values` have in common. `kinds` are the JSON types, if more is known of them."""
    names = sorted(set(kinds) or set(map(kind_of, values)))
    schema: Schema = {"type": names}
    if depth >= _DEEPEST:
        return schema
    if "array" in names:
        elements = [element for value in values if isinstance(value, list) for element in value]
        schema["items"] = _shape_of(elements, depth=depth + 1)
    if "object" in names:
        members: dict[str, list[Json]] = {}
        for value in values:
            for name, member in value.items() if isinstance(value, dict) else ():
                members.setdefault(name, []).append(member)
        shown = [name for name in members if len(name) <= _LONGEST_NAME][:_MOST_PROPERTIES]
        schema["properties"] = {name: _shape_of(members[name], depth=depth + 1) for name in shown}
    return schema


def portable(schema: Json) -> Schema:
    """Any schema without references, in that dialect. One that says nothing of the type offers text and numbers."""
    rest = dict(schema) if isinstance(schema, dict) else {}
    rest.pop("additionalProperties", None)
    if variants := rest.pop("anyOf", None) or rest.pop("oneOf", None):
        return rest | {"anyOf": [_NULL if variant == _NULL else portable(variant) for variant in variants]}
    stated = rest.pop("type", [])
    kinds = [stated] if isinstance(stated, str) else list(stated)
    if set(kinds) <= {"null"}:
        kinds = ["string", "number", *kinds]
    variants = [_variant(kind, rest) for kind in kinds]
    common = {word: value for word, value in rest.items() if not any(word in own for own in _OWN_KEYWORDS.values())}
    return (variants[0] if len(variants) == 1 else {"anyOf": variants}) | common


def _variant(kind: str, schema: Schema) -> Schema:
    variant = {"type": kind} | {word: schema[word] for word in _OWN_KEYWORDS.get(kind, ()) if schema.get(word)}
    if kind == "array":
        variant["items"] = portable(schema.get("items"))
    elif kind == "object":
        variant["properties"] = {name: portable(member) for name, member in schema.get("properties", {}).items()}
    return variant
