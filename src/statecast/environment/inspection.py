"""What `statecast inspect` reports, as JSON."""

from __future__ import annotations

from datetime import UTC, datetime

from statecast.capture import Route
from statecast.engine.members import member_name
from statecast.environment.catalog import members_of
from statecast.environment.stored import dump
from statecast.gate import Mismatch
from statecast.gate.comparison import ANY, ignored_in
from statecast.learn import Learned, Verdict
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.types import EntityType, Fact, shown_name
from statecast.model.views import ItemView, ListView, View
from statecast.rules.facts import name_source
from statecast.rules.generated import Generated, Sequence
from statecast.rules.links import Copy, Link
from statecast.values import MISSING, Json, Pointer, format_pointer

HINTS = {
    "no-state-target": "Record a read of what it changes, as a list or an item, before and after calling it.",
    "body-unusable": "Record it again with a tool that keeps request bodies, sending a JSON object of at most 256 KiB.",
    "no-observation": "Call it successfully, then read the entity that it wrote before any other write.",
    "unexplained-change": "Call it several times, changing one member at a time, and read the entity after each call.",
    "contradicted": "Record it again alone: read, write, read, with no other user, tab or job changing the data.",
    "side-effect": "Read everything that it changes both before and after it, with no other write in between.",
    "unconfirmed": "Call it twice, and after each call read both the entity and its list.",
    "incomplete-entities": "Before any write, open a few entities in the view that this write answers with.",
}


def inspection(learned: Learned, warnings: tuple[str, ...]) -> dict[str, Json]:
    model, capture = learned.model, learned.model.capture
    return dump(model, model.start) | {
        "name": capture.name,
        "origin": capture.origin,
        "write_clock": datetime.fromtimestamp(capture.write_clock, UTC).isoformat().replace("+00:00", "Z"),
        "skipped": dict(capture.skipped),
        "secrets": list(capture.secrets),
        "warnings": list(warnings),
        "views": [_view(learned, route) for route in capture.routes if not route.changes_state],
        "writes": [
            _write(route, learned.verdicts[route.tool]) for route in capture.routes if route.tool in learned.verdicts
        ],
        "mismatches": [_mismatch(each) for each in learned.mismatches],
        "entity_types": [_type(model, each) for each in model.types.values() if not each.is_document],
    }


def _facts(facts: list[Fact]) -> list[Json]:
    return [{"text": text, "record_ordinals": list(ordinals)} for text, ordinals in facts]


def _pointer(pointer: Pointer) -> str:
    return format_pointer((shown_name(pointer[0]), *pointer[1:])) if pointer else ""


def _view(learned: Learned, route: Route) -> dict[str, Json]:
    model, view = learned.model, learned.model.views.get(route.tool)
    row: dict[str, Json] = {"tool": route.tool, "method": route.method, "path": route.template}
    if view is None:
        reason = learned.replayed.get(
            route.tool, "its answers show no entity, list or document that the state can hold"
        )
        empty: dict[str, Json] = {
            name: [] for name in ("checked_record_ordinals", "projected_query_keys", "facts", "volatile")
        }
        return row | {"shape": "recorded", "type": None, "reason": reason} | empty
    type_ = model.types[view.type]
    return row | {
        "shape": "document" if type_.is_document else "item" if isinstance(view, ItemView) else "list",
        "type": None if type_.is_document else view.type,
        "reason": None,
        "checked_record_ordinals": sorted(line.record.ordinal for line in view.lines.values() if line.record.succeeded),
        "projected_query_keys": list(view.projected_keys),
        "volatile": sorted(
            format_pointer("*" if s == ANY else s for s in each) for each in ignored_in(model, view, view.pointer)
        ),
        "facts": _facts(_view_facts(route, view)),
    }


def _view_facts(route: Route, view: View) -> list[Fact]:
    facts = []
    for source, role in view.roles.items():
        using = (
            r.ordinal
            for r in route.records
            if source[-1] in dict(r.query) or (source[0] == "body" and source[1] in (r.body or ()))
        )
        facts.append(Fact(f"{name_source(source)} {role.describe()}", tuple(using)[:8]))
    if isinstance(view, ListView):
        ordinals = tuple(each.ordinal for each in route.records if each.succeeded)[:8]
        order, shows_only = view.habits.order, view.habits.shows_only
        facts.append(Fact(f"ordered by {order.describe()}" if order else "no rule gives its order", ordinals))
        facts += [Fact(f"by default lists only {shows_only.describe()}", ordinals)] if shows_only else []
        for envelope in view.envelopes:
            facts += [Fact(f"{format_pointer(at)} is {each.describe()}", ordinals) for at, each in envelope.measures]
            facts += [Fact(f"no rule gives {format_pointer(at)}", ordinals) for at in envelope.vague]
    return facts


def _write(route: Route, verdict: Verdict) -> dict[str, Json]:
    plan = verdict.plan
    members = members_of(plan) if plan else {}
    rules = [
        {"field": _pointer(pointer), "rule": rule.describe() + (f" (on {case.kind})" if len(plan.cases) > 1 else "")}
        for case in (plan.cases if plan else ())
        for pointer, rule in case.rules
        if plan
    ]
    return {
        "tool": route.tool,
        "method": route.method,
        "path": route.template,
        "effect": verdict.effect,
        "type": verdict.type.removeprefix("document ") if verdict.type else None,
        "served": verdict.reason is None,
        "reason": verdict.reason,
        "detail": verdict.detail,
        "contradicted_by": verdict.contradicted_by,
        "checked_record_ordinals": list(verdict.confirmed_by),
        "hint": HINTS[verdict.reason] if verdict.reason else None,
        "required": [member_name(source) for source, member in members.items() if member.required],
        "accepted": [member_name(source) for source in members],
        "rules": rules,
        "facts": _facts(_plan_facts(route, plan) if plan else []),
    }


def _plan_facts(route: Route, plan: Plan) -> list[Fact]:
    calls = tuple(each.ordinal for each in route.records if each.succeeded)[:8]
    facts = [
        Fact(f"answers {record.status} when {each.describe()}", (record.ordinal,))
        if record
        else Fact(f"refuses when {each.describe()}")
        for each, record in plan.constraints
    ]
    for case in plan.cases:
        facts += [
            Fact(f"stamps {_pointer(t.clock.pointer)} of what {t.link.describe()} names", calls) for t in case.touches
        ]
        facts += [
            Fact(f"also creates an entity of {name}", calls) for name in dict.fromkeys(s.type for s in case.spawns)
        ]
    return facts


def _mismatch(mismatch: Mismatch) -> dict[str, Json]:
    pointer, expected, recorded = mismatch.difference
    row = {
        "record_ordinal": mismatch.record.ordinal,
        "tool": mismatch.tool,
        "after": list(mismatch.after),
        "pointer": format_pointer(pointer),
    }
    return row | {
        name: value for name, value in (("expected", expected), ("recorded", recorded)) if value is not MISSING
    }


def _type(model: Model, type_: EntityType) -> dict[str, Json]:
    cases = [(plan.type, case) for plan in model.plans.values() for case in plan.cases]
    rules = [each for name, case in cases if name == type_.name for each in case.rules]
    rules += [each for _, case in cases for spawn in case.spawns if spawn.type == type_.name for each in spawn.rules]
    rules += [(t.clock.pointer, t.clock) for _, case in cases for t in case.touches if t.link.target == type_.name]
    generated = [part for _, rule in rules for part in rule.walk() if isinstance(part, Generated)]
    derived = [(name,) for name, rule in type_.derived.items() if not isinstance(rule, Copy)]
    parents = [link.target for link in type_.links if not link.field]
    return {
        "collection_template": type_.name,
        "id_field": type_.id_field,
        "id_pointer": format_pointer(type_.id_pointers[0]),
        "count": len(model.start.tables[type_.name].rows),
        "parent": parents[-1] if parents else None,
        "generated": list(dict.fromkeys(_pointer(rule.pointer) for rule in generated)),
        "derived": [_pointer(pointer) for pointer in (*derived, *type_.formulas)],
        "reuses_ids": any(isinstance(rule, Sequence) and rule.reuses for rule in generated),
        "references": [_reference(model, type_, link) for link in type_.links if link.field or _mirror(type_, link)],
        "facts": _facts([*type_.facts, *(Fact(f"/{name} changes between reads") for name in sorted(type_.volatile))]),
    }


def _mirror(type_: EntityType, link: Link, attribute: object = None) -> Pointer | None:
    part = link.attribute if attribute is None else attribute
    return (*type_.scope_fields, type_.id_pointers[0])[part] if isinstance(part, int) else None


def _reference(model: Model, type_: EntityType, link: Link) -> dict[str, Json]:
    target, policy = link.target_attribute, model.on_delete.get(link)
    return {
        "pointer": _pointer(link.field or _mirror(type_, link) or ()),
        "many": link.many,
        "embedded": link.embedded,
        "key": format_pointer(link.inner),
        "target": link.target,
        "target_pointer": format_pointer(
            _mirror(model.types[link.target], link, target) or () if isinstance(target, int) else target
        ),
        "on_delete": None if policy == "keep" else policy,
    }
