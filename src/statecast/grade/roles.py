"""How each field of each entity type counts in a grade, from what the environment learned or a rules file says."""

from statecast.capture import parameters_of
from statecast.model import Model
from statecast.rules.generated import Generated
from statecast.rules.links import Link
from statecast.values import Json, format_pointer
from statecast.values.words import akin, stems, words

_TOUCHED = frozenset({"updated", "update", "modified", "modification", "edited", "changed", "last", "mtime"})
_REVISIONS = frozenset({"etag", "rev", "revision", "version"})
# What an entity may always refer to without belonging to it.
_NO_OWNERS = stems("user member author owner assignee creator person status state type role priority category tracker")


def describe_types(model: Model, findings: Json) -> dict[str, Json]:
    """By collection template. A role is "ignored", "generated" or a reference; other fields count as they are."""
    types = {row["collection_template"]: row for row in findings["entity_types"]}
    plans = [plan for plan in findings["writes"] if plan["served"]]
    documents = {name: _document(model, name) for name, type_ in model.types.items() if type_.is_document}
    return documents | {
        template: {
            "id_pointer": row["id_pointer"],
            "ancestors": _ancestors(row, types),
            "reuses_ids": row["reuses_ids"],
            "roles": _roles(model, row, [plan for plan in plans if plan["type"] == template]),
            "owners": [_tie(link) for link in owner_links(model, template)],
        }
        for template, row in types.items()
    }


def _document(model: Model, type_: str) -> dict[str, Json]:
    """Its pointers start below the one field that holds it."""
    cases = [case for plan in model.plans.values() if plan.type == type_ for case in plan.cases]
    parts = (part for case in cases for _, rule in case.rules for part in rule.walk())
    generated = [*(p.pointer for p in parts if isinstance(p, Generated)), *model.written.generated.get(type_, ())]
    roles = {format_pointer(pointer[1:]): _generated(format_pointer(pointer), "") for pointer in generated}
    roles |= {format_pointer(pointer[1:]): "ignored" for pointer in model.written.derived.get(type_, ())}
    return {"document": model.types[type_].template, "id_pointer": "", "ancestors": [], "roles": roles}


def owner_links(model: Model, type_: str) -> list[Link]:
    """What the type's entities belong to: a parent in the path, what deletes them, or a home that all of them have."""
    links = [link for link in model.types[type_].links if not link.many]
    certain = [link for link in links if not link.field or model.on_delete.get(link) == "cascade"]
    homes = [link for link in links if link not in certain and _is_home(model, link)]
    return certain + homes[:1]


def _is_home(model: Model, link: Link) -> bool:
    target = link.target
    for parameter in parameters_of(target):
        target = target.replace(parameter, "")
    name = str(link.field[0])
    if model.on_delete.get(link) == "clear" or not akin(name, target) or stems(name) & _NO_OWNERS:
        return False
    return all(entity.texts(link.attribute) for entity in model.start.tables[link.source].rows.values())


def _tie(link: Link) -> dict[str, Json]:
    at, target_at = (a if isinstance(a, int) else format_pointer(a) for a in (link.attribute, link.target_attribute))
    return {"at": at, "target": link.target, "target_at": target_at, "shared": link.shared}


def _ancestors(row: Json, types: dict[str, Json]) -> list[str]:
    found: list[str] = []
    while row["parent"] and row["parent"] not in found:
        found.append(row["parent"])
        row = types[row["parent"]]
    return found


def _roles(model: Model, row: Json, plans: list[Json]) -> dict[str, Json]:
    settable, type_ = _settable(plans), row["collection_template"]
    roles: dict[str, Json] = {pointer: "ignored" for pointer in row["derived"] if pointer not in settable}
    roles |= {pointer: _generated(pointer, row["id_pointer"]) for pointer in row["generated"]}
    roles |= {pointer: "ignored" for pointer in _made_of_the_id(model, type_, roles) if pointer not in settable}
    for rule in (rule for plan in plans for rule in plan["rules"]):
        if rule["rule"].startswith("the old value plus 1") and _REVISIONS.intersection(words(rule["field"])):
            roles[rule["field"]] = "ignored"
    roles |= {reference["pointer"]: reference for reference in row["references"]}
    return roles | dict.fromkeys(map(format_pointer, model.written.derived.get(type_, ())), "ignored")


def _made_of_the_id(model: Model, type_: str, roles: dict[str, Json]) -> list[str]:
    """The fields that a create fills from the generated id alone, such as a second name for it or a link."""
    ids = {("fields", *pointer) for pointer in model.types[type_].id_pointers if format_pointer(pointer) in roles}
    cases = (case for plan in model.plans.values() if plan.type == type_ for case in plan.cases)
    rules = (pair for case in cases if case.kind == "create" for pair in case.rules)
    return [format_pointer(pointer) for pointer, rule in rules if rule.reads() and ids.issuperset(rule.reads())]


def _generated(pointer: str, id_pointer: str) -> str:
    # What every write renews tells only the route that the agent took.
    is_touch = (_TOUCHED | _REVISIONS).intersection(words(pointer))
    return "ignored" if is_touch or pointer == id_pointer else "generated"


def _settable(plans: list[Json]) -> set[str]:
    """The fields that a call sets by name. A slug may follow the name until a caller chooses another."""
    return {
        rule["field"]
        for plan in plans
        for rule in plan["rules"]
        if any(stems(name) >= stems(rule["field"]) for name in plan["accepted"])
    }
