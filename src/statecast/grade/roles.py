"""How each field of each entity type counts in a grade, from what the environment learned about it."""

from statecast.values import Json
from statecast.values.words import stems, words

_TOUCHED = frozenset({"updated", "update", "modified", "modification", "edited", "changed", "last", "mtime"})


def describe_types(findings: Json) -> dict[str, Json]:
    """By collection template. A role is "ignored", "generated" or a reference; other fields count as they are."""
    types = {row["collection_template"]: row for row in findings["entity_types"]}
    return {
        template: {
            "id_pointer": row["id_pointer"],
            "ancestors": _ancestors(row, types),
            "reuses_ids": row["reuses_ids"],
            "roles": _roles(row, _settable(findings, template)),
        }
        for template, row in types.items()
    }


def _ancestors(row: Json, types: dict[str, Json]) -> list[str]:
    found: list[str] = []
    while row["parent"] and row["parent"] not in found:
        found.append(row["parent"])
        row = types[row["parent"]]
    return found


def _roles(row: Json, settable: set[str]) -> dict[str, Json]:
    roles: dict[str, Json] = {pointer: "ignored" for pointer in row["derived"] if pointer not in settable}
    for pointer in row["generated"]:
        # Whether a thing was archived counts, though not when. Whether it was ever edited does not.
        is_touch = _TOUCHED.intersection(words(pointer))
        roles[pointer] = "ignored" if is_touch or pointer == row["id_pointer"] else "generated"
    return roles | {reference["pointer"]: reference for reference in row["references"]}


def _settable(findings: Json, template: str) -> set[str]:
    """The fields that a call sets by name. A slug may follow the name until a caller chooses another."""
    return {
        rule["field"]
        for plan in findings["writes"]
        if plan["served"] and plan["type"] == template
        for rule in plan["rules"]
        if any(stems(name) >= stems(rule["field"]) for name in plan["accepted"])
    }
