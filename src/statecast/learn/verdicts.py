"""From the gate's findings to what is served."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from statecast.capture import Route
from statecast.gate import Evidence, Findings, Mismatch, first_mismatch, replay_timeline
from statecast.learn.staleness import unsettled_types
from statecast.learn.study import Study
from statecast.learn.synthesis.cases import Withheld
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.values import Pointer


@dataclass(frozen=True, slots=True)
class Verdict:
    plan: Plan | None  # None when none could be built.
    effect: str
    type: str | None
    reason: str | None = None  # None when it is served.
    detail: str = ""
    contradicted_by: int | None = None
    confirmed_by: tuple[int, ...] = ()
    moves: tuple[tuple[str, Pointer, tuple[int, ...]], ...] = ()  # By no rule: a type, a field, and the records.


@dataclass(frozen=True, slots=True)
class Learned:
    model: Model  # With only the views and plans that passed.
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # By write tool.
    replayed: dict[str, str] = field(default_factory=dict)  # By read tool, why it only replays.
    mismatches: tuple[Mismatch, ...] = ()
    faults: tuple[str, ...] = ()


def run_gate(
    study: Study, model: Model, evidence: Evidence, built: dict[str, Plan | Withheld], faults: tuple[str, ...]
) -> Learned:
    failures = {tool: found for tool in model.views if (found := first_mismatch(model, tool))}
    # A derived value that was read after a write is for the timeline to check.
    failures = {
        t: each
        for t, each in failures.items()
        if not (each.record.position in study.moments and model.derived[each.type])
    }
    model = replace(model, views={tool: view for tool, view in model.views.items() if tool not in failures})
    findings = replay_timeline(model, evidence)
    verdicts = {
        tool: withheld(study, model.routes[tool], plan) if isinstance(plan, Withheld) else _judge(model, findings, tool)
        for tool, plan in built.items()
    }
    served = {
        t: replace(v.plan, uncertain=((),) * (t in findings.misanswered))
        for t, v in verdicts.items()
        if v.plan and not v.reason
    }
    unsettled = unsettled_types(study, served, findings)
    types = {
        name: replace(each, doubts={(): unsettled[name]}) for name, each in model.types.items() if name in unsettled
    }
    final, replayed = without_empty_views(study, replace(model, types={**model.types, **types}, plans=served))
    replayed |= {tool: f"the state does not give back record {each.record.ordinal}" for tool, each in failures.items()}
    return Learned(final, verdicts, replayed, (*failures.values(), *findings.mismatches), faults)


def without_empty_views(study: Study, model: Model) -> tuple[Model, dict[str, str]]:
    """A type that never holds anything is better replayed."""
    cases = [(plan, case) for plan in model.plans.values() for case in plan.cases]
    created = {plan.type for plan, case in cases if case.kind == "create"}
    created |= {spawn.type for _, case in cases for spawn in case.spawns}
    empty = {name for name, each in study.subjects.items() if not (each.initial or each.covers or name in created)}
    views = {tool: view for tool, view in model.views.items() if view.type not in empty}
    replayed = {tool: "no read shows it before the first related write" for tool in model.views if tool not in views}
    return replace(model, views=views), replayed


def effect_of(model: Model, plan: Plan) -> str:
    return "document" if plan.type and model.types[plan.type].is_document else plan.effect


def _judge(model: Model, findings: Findings, tool: str) -> Verdict:
    plan = model.plans[tool]
    confirmed = tuple(findings.confirmed.get(tool, ()))
    reason, against = None, None
    if tool in findings.contradicted:
        reason, against = "contradicted", findings.contradicted[tool]
    elif tool in findings.side_effect:
        reason, against = "side-effect", findings.side_effect[tool]
    elif not confirmed:
        reason = "unconfirmed"
    elif _answers_only_for_new_entities(model, plan):
        reason = "incomplete-entities"
    return Verdict(plan, effect_of(model, plan), plan.type or None, reason, "", against, confirmed)


def withheld(study: Study, route: Route, why: Withheld) -> Verdict:
    if not (target := study.targets.get(route.tool)):
        return Verdict(None, "none", None, why.reason, why.detail)
    by_form = "delete" if route.method == "DELETE" else "update" if target.addresses else "create"
    kind = next((step.kind for step in study.steps if step.route is route), by_form)
    effect = "document" if target.draft.is_document else kind
    return Verdict(None, effect, target.draft.name, why.reason, why.detail)


def _answers_only_for_new_entities(model: Model, plan: Plan) -> bool:
    if not plan.cases or any(case.kind == "create" for case in plan.cases):
        return False
    reader, held = model.reader(model.start), model.start.tables[plan.type].rows
    for case in plan.cases:
        if held and case.reply and (projection := case.reply.form.projection):
            needed = {projection.names[name] for name in projection.always} - {pointer[0] for pointer, _ in case.rules}
            if not any(needed <= reader.complete(entity).keys() for entity in held.values()):
                return True
    return False
