"""What `inspect` and the tool list say of the parts that a rules file gives."""

from statecast.capture import Route
from statecast.model import Model
from statecast.model.written import Listing
from statecast.values import Json, Pointer, format_pointer, quoted


def with_rules(inspection: dict[str, Json], model: Model, findings: dict[str, Json]) -> dict[str, Json]:
    written, checked = model.written, findings["checked_record_ordinals"]
    refuted = {row["tool"]: row for row in reversed(findings["refutations"])}
    for row in (*inspection["views"], *inspection["writes"]):
        if row["tool"] in checked:
            row |= {"checked_record_ordinals": checked[row["tool"]], "reason": None}
            if "shape" in row:
                row["shape"] = "rules"
            else:
                row["uncertain"] = []
            if "served" in row and (refutation := refuted.get(row["tool"])):
                row |= {"served": False, "reason": "contradicted", "contradicted_by": refutation["record_ordinal"]}
                row |= {"detail": refutation["problem"], "hint": f"Mend the rule at line {refutation['line']}."}
    for row in inspection["entity_types"]:
        for role, declared in (("generated", written.generated), ("derived", written.derived)):
            added = map(format_pointer, declared.get(row["collection_template"], ()))
            row[role] = list(dict.fromkeys((*row[role], *added)))
    return inspection | {"rules": findings}


def describe_handler(route: Route) -> str:
    effect = "Applies its effect to" if route.changes_state else "Answers from"
    return f"{route.method} {quoted(route.template, 200)}. {effect} the served state."


def as_listed(schema: dict[str, Json], listing: Listing) -> dict[str, Json]:
    """The schema of a tool's arguments, with the body members that the file requires or leaves optional."""
    for pointer in listing.optional:
        schema = _amended(schema, ("body", *pointer), False)
    for pointer in listing.required:
        schema = _amended(schema, ("body", *pointer), True)
    return schema


def _amended(schema: dict[str, Json], pointer: Pointer, is_required: bool) -> dict[str, Json]:
    if "anyOf" in schema:
        return schema | {"anyOf": [_amended(variant, pointer, is_required) for variant in schema["anyOf"]]}
    if schema.get("type") != "object":
        return schema
    name, rest = str(pointer[0]), pointer[1:]
    member = schema.get("properties", {}).get(name) or ({"type": "object"} if rest else {})
    properties = schema.get("properties", {}) | {name: _amended(member, rest, is_required) if rest else member}
    required = dict.fromkeys(schema.get("required", ()))
    if is_required:
        required[name] = None
    elif not rest:
        required.pop(name, None)
    return schema | {"properties": properties, "required": list(required)}
