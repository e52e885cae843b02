"""From the gate's findings to what is served."""

from __future__ import annotations

from dataclasses import dataclass, field

from statecast.gate import Findings, Mismatch
from statecast.learn.plans import Withheld
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.types import Fact


@dataclass(frozen=True, slots=True)
class Verdict:
    plan: Plan | None  # None when none could be built.
    effect: str
    type: str | None
    reason: str | None = None  # None when it is served.
    detail: str = ""
    contradicted_by: int | None = None
    confirmed_by: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Learned:
    model: Model  # With only the views and plans that passed.
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # By write tool.
    replayed: dict[str, str] = field(default_factory=dict)  # By read tool, why it only replays.
    mismatches: tuple[Mismatch, ...] = ()
    facts: dict[str, tuple[Fact, ...]] = field(default_factory=dict)


def judge(model: Model, findings: Findings, tool: str, plan: Plan) -> Verdict:
    effect = "document" if plan.type and model.types[plan.type].is_document else plan.effect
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
    return Verdict(plan, effect, plan.type or None, reason, "", against, confirmed)


def withhold(withheld: Withheld, effect: str, type_: str | None) -> Verdict:
    return Verdict(None, effect, type_, withheld.reason, withheld.detail)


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
