"""How each field of each entity type counts in a grade, from what the environment learned about it."""

from statecast.values import Json
from statecast.values.words import stems, words

_TOUCHED = frozenset({"updated", "update", "modified", "modification", "edited", "changed", "last", "mtime"})
_REVISIONS = frozenset({"etag", "rev", "revision", "version"})


def describe_types(findings: Json) -> dict[str, Json]:
    """By collection template. A role is "ignored", "generated" or a reference; other fields count as they are."""
    types = {row["collection_template"]: row for row in findings["entity_types"]}
    plans = [plan for plan in findings["writes"] if plan["served"]]
    return {
        template: {
            "id_pointer": row["id_pointer"],
            "ancestors": _ancestors(row, types),
            "reuses_ids": row["reuses_ids"],
            "roles": _roles(row, [plan for plan in plans if plan["type"] == template]),
        }
        for template, row in types.items()
    }


def _ancestors(row: Json, types: dict[str, Json]) -> list[str]:
    found: list[str] = []
    while row["parent"] and row["parent"] not in found:
        found.append(row["parent"])
        row = types[row["parent"]]
    return found


def _roles(row: Json, plans: list[Json]) -> dict[str, Json]:
    settable = _settable(plans)
    roles: dict[str, Json] = {pointer: "ignored" for pointer in row["derived"] if pointer not in settable}
    for pointer in row["generated"]:
        # What every write renews tells only the route that the agent took.
        is_touch = (_TOUCHED | _REVISIONS).intersection(words(pointer))
        roles[pointer] = "ignored" if is_touch or pointer == row["id_pointer"] else "generated"
    for rule in (rule for plan in plans for rule in plan["rules"]):
        if rule["rule"].startswith("the old value plus 1") and _REVISIONS.intersection(words(rule["field"])):
            roles[rule["field"]] = "ignored"
    return roles | {reference["pointer"]: reference for reference in row["references"]}


def _settable(plans: list[Json]) -> set[str]:
    """The fields that a call sets by name. A slug may follow the name until a caller chooses another."""
    return {
        rule["field"]
        for plan in plans
        for rule in plan["rules"]
        if any(stems(name) >= stems(rule["field"]) for name in plan["accepted"])
    }
