"""What `statecast inspect` reports, as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice

from statecast.capture import Record, Route
from statecast.capture.secrets.kept import sensitive_kept
from statecast.capture.unmodelled import with_advice
from statecast.engine.calls import recorded_call
from statecast.engine.members import member_name
from statecast.environment.guesswork import guessed_fields
from statecast.environment.members import members_of
from statecast.environment.stored import dump
from statecast.gate import Mismatch
from statecast.gate.comparison import ignored_in
from statecast.learn import Learned
from statecast.model import Model
from statecast.model.plans import FieldRules, Plan
from statecast.model.types import EntityType, Fact, shown_name
from statecast.model.views import ItemView, ListView, View
from statecast.rules.derived import Copy
from statecast.rules.facts import Source, name_source
from statecast.rules.generated import Generated, Sequence
from statecast.rules.links import Link
from statecast.state import Attribute
from statecast.values import MISSING, Json, Pointer, format_pointer, quoted

_MOST_CITED = 8
_NO_VIEW = "its answers show no entity, list or document that the state can hold"
_NO_LOGIN = "Nothing needs recording: an agent uses the environment without signing in or out."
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
        "unmodelled": with_advice(capture.unmodelled),
        "styles": [style.name for style in capture.styles],
        "secrets": list(capture.secrets),
        "sensitive": sensitive_kept(capture),
        "warnings": list(warnings),
        "views": [_view(learned, route) for route in capture.routes if not route.changes_state],
        "writes": [_write(learned, route) for route in capture.routes if route.tool in learned.verdicts],
        "mismatches": [_mismatch(each) for each in learned.mismatches],
        "entity_types": [_type(model, each) for each in model.types.values() if not each.is_document],
    }


def _facts(facts: Iterable[Fact]) -> list[Json]:
    return [{"text": text, "record_ordinals": list(ordinals)} for text, ordinals in facts]


def _cited(records: Iterable[Record]) -> tuple[int, ...]:
    return tuple(each.ordinal for each in islice(records, _MOST_CITED))


def _pointer(pointer: Pointer) -> str:
    return format_pointer((shown_name(pointer[0]), *pointer[1:])) if pointer else ""


def _view(learned: Learned, route: Route) -> dict[str, Json]:
    model, view = learned.model, learned.model.views.get(route.tool)
    row: dict[str, Json] = {"tool": route.tool, "method": route.method, "path": route.template}
    if view is None:
        lists = dict.fromkeys(("checked_record_ordinals", "projected_query_keys", "facts", "volatile"), ())
        return {**row, "shape": "recorded", "type": None, "reason": learned.replayed.get(route.tool, _NO_VIEW), **lists}
    volatile = ignored_in(model, view, view.pointer)
    type_ = model.types[view.type]
    return row | {
        "shape": "document" if type_.is_document else "item" if isinstance(view, ItemView) else "list",
        "type": None if type_.is_document else view.type,
        "reason": None,
        "checked_record_ordinals": sorted(line.record.ordinal for line in view.lines.values() if line.record.succeeded),
        "projected_query_keys": list(view.projected_keys),
        "volatile": sorted(map(format_pointer, volatile)),
        "facts": _facts(_view_facts(route, view)),
    }


def _view_facts(route: Route, view: View) -> Iterator[Fact]:
    for source, role in view.roles.items():
        yield Fact(f"{name_source(source)} {role.describe()}", _cited(_sending(route, source)))
    if isinstance(view, ListView):
        ordinals = _cited(each for each in route.records if each.succeeded)
        yield from (Fact(text, ordinals) for text in _habits(view))


def _sending(route: Route, source: Source) -> Iterator[Record]:
    return (each for each in route.records if recorded_call(route, each).get(source) is not MISSING)


def _habits(view: ListView) -> Iterator[str]:
    order, shows_only = view.habits.order, view.habits.shows_only
    yield f"ordered by {order.describe()}" if order else "no rule gives its order"
    if shows_only:
        yield f"by default lists only {shows_only.describe()}"
    for envelope in view.envelopes:
        yield from (f"{format_pointer(at)} is {measure.describe()}" for at, measure in envelope.measures)
        yield from (f"no rule gives {format_pointer(at)}" for at in envelope.uncertain)


def _write(learned: Learned, route: Route) -> dict[str, Json]:
    verdict = learned.verdicts[route.tool]
    plan = verdict.plan
    members = members_of(plan) if plan else {}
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
        "hint": verdict.reason and (_NO_LOGIN if route.is_session else HINTS[verdict.reason]),
        "required": [member_name(source) for source, member in members.items() if member.required],
        "accepted": [member_name(source) for source in members],
        "uncertain": guessed_fields(learned, route.tool),
        "rules": list(_rules(plan)) if plan else [],
        "facts": _facts(_plan_facts(route, plan) if plan else []),
    }


def _rules(plan: Plan) -> Iterator[dict[str, str]]:
    for case in plan.cases:
        when = f" (on {case.kind})" if len(plan.cases) > 1 else ""
        yield from ({"field": _pointer(pointer), "rule": rule.describe() + when} for pointer, rule in case.rules)


def _plan_facts(route: Route, plan: Plan) -> Iterator[Fact]:
    for constraint, record in plan.constraints:
        outcome, ordinals = (f"answers {record.status}", (record.ordinal,)) if record else ("refuses", ())
        yield Fact(f"{outcome} when {constraint.describe()}", ordinals)
    for constraint, record in plan.suspicions:
        outcome, ordinals = (f"guesses {record.status}", (record.ordinal,)) if record else ("guesses success", ())
        yield Fact(f"{outcome} when {constraint.describe()}", ordinals)
    if plan.is_fickle:
        rejected = _cited(record for record in route.records if record.rejected)
        yield Fact("was turned down for no known reason, so every outcome is a guess", rejected)
    calls = _cited(each for each in route.records if each.succeeded)
    for case in plan.cases:
        for link, pointer in case.counted_in:
            yield Fact(f"is counted in {_pointer(pointer)} of what {link.describe()} names", calls)
        if case.guard:
            values = " or ".join(quoted(text) if text else "left out" for text in sorted(case.guard.texts))
            yield Fact(f"{case.kind}s when {name_source(case.guard.source)} is {values}", calls)
        for touch in case.touches:
            yield Fact(f"stamps {_pointer(touch.clock.pointer)} of what {touch.link.describe()} names", calls)
        for name in dict.fromkeys(spawn.type for spawn in case.spawns):
            yield Fact(f"also creates an entity of {name}", calls)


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
    rules = [each for name, some in _field_rules(model) if name == type_.name for each in some]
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
        "references": [_reference(model, type_, link) for link in type_.links if _holder(type_, link)],
        "facts": _facts([*type_.facts, *(Fact(f"/{name} changes between reads") for name in sorted(type_.volatile))]),
    }


def _field_rules(model: Model) -> Iterator[tuple[str, FieldRules]]:
    """What the served writes do to each type, their side effects included."""
    for plan in model.plans.values():
        for case in plan.cases:
            yield plan.type, case.rules
            yield from ((spawn.type, spawn.rules) for spawn in case.spawns)
            yield from ((touch.link.target, ((touch.clock.pointer, touch.clock),)) for touch in case.touches)


def _field_of(type_: EntityType, attribute: Attribute) -> Pointer:
    """Empty for a part of the key that no field repeats."""
    return ((*type_.scope_fields, type_.id_pointers[0])[attribute] or ()) if isinstance(attribute, int) else attribute


def _holder(type_: EntityType, link: Link) -> Pointer:
    return link.field or _field_of(type_, link.attribute)


def _reference(model: Model, type_: EntityType, link: Link) -> dict[str, Json]:
    policy = model.on_delete.get(link)
    return {
        "pointer": _pointer(_holder(type_, link)),
        "many": link.many,
        "embedded": link.embedded,
        "key": format_pointer(link.inner),
        "target": link.target,
        "target_pointer": format_pointer(_field_of(model.types[link.target], link.target_attribute)),
        "on_delete": None if policy == "keep" else policy,
    }
