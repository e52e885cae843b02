"""From the tolerant gate's findings to what is served: a field that moved by no rule is a guess from then on.

Withholding a write changes who is to blame for the rest, so the gate runs again without it, a few times at most.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from statecast.gate import Evidence
from statecast.gate.audit import Audit, audit
from statecast.gate.blame import DISTANT, Cause, Moved
from statecast.learn import priors
from statecast.learn.observe.steps import Step
from statecast.learn.presumptions import presumed_causes
from statecast.learn.relations.moments import changed_fields
from statecast.learn.staleness import outdated_recordings, tested_writes, unfollowed_fields
from statecast.learn.study import Study
from statecast.learn.synthesis.cases import Withheld
from statecast.learn.verdicts import Learned, Verdict, effect_of, withheld, without_empty_views
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.types import EntityType
from statecast.model.views import ListView, View
from statecast.rules.links import Doubts, Link
from statecast.state import State
from statecast.values import Pointer, overlap


def refine(
    study: Study, model: Model, evidence: Evidence, built: dict[str, Plan | Withheld], faults: tuple[str, ...]
) -> Learned:
    verdicts = {
        tool: withheld(study, model.routes[tool], plan) for tool, plan in built.items() if isinstance(plan, Withheld)
    }
    steps: dict[str, list[Step]] = defaultdict(list)
    for step in study.steps:
        steps[step.route.tool].append(step)
    mismatches = []
    for _ in range(priors.GATE_ROUNDS):
        found = audit(model, evidence)
        judged = {tool: _judge(model, found, tool, steps[tool]) for tool in model.plans}
        verdicts |= judged
        mismatches += [each for each in found.mismatches if any(judged[tool].reason for tool in each.after)]
        model = replace(model, plans={tool: plan for tool, plan in model.plans.items() if not judged[tool].reason})
        if len(model.plans) == len(judged):
            break
    moved = presumed_causes(study, model, found.chronicle)
    for place, causes in found.moved.items():
        moved[place] = moved.get(place, {}) | causes
    plans = {tool: _with_guesses(tool, plan, found, moved) for tool, plan in model.plans.items()}
    for tool, plan in plans.items():
        verdicts[tool] = replace(verdicts[tool], plan=plan, moves=_moves(tool, moved))
    unfollowed = unfollowed_fields(study, plans)
    types = {name: _with_doubts(type_, moved, unfollowed.get(name, {})) for name, type_ in model.types.items()}
    views = {tool: _doubting(tool, view, types[view.type], found) for tool, view in model.views.items()}
    types = {name: _with_hidden(type_, views) for name, type_ in types.items()}
    related = {tool: writes - tested_writes(study, model, tool) for tool, writes in model.related.items()}
    model = replace(
        model, types=types, views=views, plans=plans, start=_start(study, model, found, moved), related=related
    )
    model, replayed = without_empty_views(study, replace(model, outdated=outdated_recordings(study.capture, related)))
    mismatches += [each for each in found.mismatches if each not in mismatches]
    mismatches.sort(key=lambda mismatch: mismatch.record.position)
    return Learned(model, {tool: verdicts[tool] for tool in built}, replayed, tuple(mismatches), faults)


def _judge(model: Model, found: Audit, tool: str, steps: list[Step]) -> Verdict:
    plan, confirmed = model.plans[tool], tuple(found.confirmed.get(tool, ()))
    reason, against = None, found.contradicted.get(tool)
    if against is not None:
        reason = "contradicted"
    elif not (plan.batch or _has_evidence(plan, steps, bool(confirmed))):
        reason = "unconfirmed"
    return Verdict(plan, effect_of(model, plan), plan.type or None, reason, "", against, confirmed)


def _has_evidence(plan: Plan, steps: list[Step], is_confirmed: bool) -> bool:
    """Whether some record shows the write's effect, if only its own answer."""
    if any(case.kind == "create" for case in plan.cases):
        return True
    if any(case.kind == "delete" for case in plan.cases):
        return is_confirmed or any(step.says_deleted for step in steps)
    ruled = {
        pointer[0]
        for case in plan.cases
        for pointer, rule in case.rules
        if any(part.writes and not part.parts() for part in rule.walk())
    }
    return any(ruled.intersection(changed_fields(step)) for step in steps)


def _with_guesses(tool: str, plan: Plan, found: Audit, moved: Moved) -> Plan:
    disturbs: dict[tuple[Link | None, Pointer], None] = {}
    for (_, place), causes in moved.items():
        near = (cause for cause in causes if cause and cause.tool == tool and cause.distance < DISTANT)
        disturbs.update(dict.fromkeys((cause.link, place) for cause in near))
    cases = tuple(replace(case, disturbs=(*case.disturbs, *disturbs)) for case in plan.cases)
    return replace(plan, cases=cases, uncertain=tuple(place for name, place in found.misanswered if name == tool))


def _moves(tool: str, moved: Moved) -> tuple[tuple[str, Pointer, tuple[int, ...]], ...]:
    moves = []
    for (type_, place), causes in moved.items():
        if blamed := [ordinals for cause, ordinals in causes.items() if cause and cause.tool == tool]:
            moves.append((type_, place, tuple(sorted({ordinal for ordinals in blamed for ordinal in ordinals}))))
    return tuple(moves)


def _with_doubts(type_: EntityType, moved: Moved, unfollowed: Doubts) -> EntityType:
    doubts = dict(unfollowed)
    doubts.update({(name,): frozenset() for name in sorted(type_.volatile)})
    for (name, place), causes in moved.items():
        distant = frozenset(cause.tool for cause in causes if cause and cause.distance == DISTANT)
        if name == type_.name and (distant or None in causes):
            doubts[place] = (
                frozenset()
                if None in causes or doubts.get(place) == frozenset()
                else distant | doubts.get(place, frozenset())
            )
    return replace(type_, doubts=doubts)


def _doubting(tool: str, view: View, type_: EntityType, found: Audit) -> View:
    doubts = {place: frozenset(writes) for (name, place), writes in found.misanswered.items() if name == tool}
    for envelope in view.envelopes if isinstance(view, ListView) else ():
        for place, measure in envelope.measures:
            for read in measure.reads():
                doubts.update((place, tools) for field, tools in type_.doubts.items() if field[:1] == read[:1])
    return replace(view, doubts=doubts) if doubts else view


def _with_hidden(type_: EntityType, views: dict[str, View]) -> EntityType:
    """A list that was wrong before any write does not tell which entities the application lacks."""
    is_wrong = any(view.type == type_.name and view.doubts.get(()) == frozenset() for view in views.values())
    return replace(type_, covers=dict.fromkeys(type_.covers, False)) if is_wrong else type_


def _start(study: Study, model: Model, found: Audit, moved: Moved) -> State:
    """A starting value that was first seen after a write which changes it is a guess."""
    state, chronicle = model.start, found.chronicle
    lost = [
        (type_, key, place)
        for type_, key, place, position in found.rewritten
        if position <= study.subjects[type_].seen_late.get((key, str(place[0])), -1)
    ]
    for (type_, place), causes in moved.items():
        for (key, name), position in study.subjects[type_].seen_late.items():
            if name == place[0]:
                distant = (Cause(DISTANT, tool) for tool in chronicle.tools_between(-1, position))
                if any(cause in causes for cause in (*chronicle.near_between(type_, key, -1, position), *distant)):
                    lost.append((type_, key, place))
    for type_, key, place in lost:
        entity = state.get(type_, key)
        if entity and not any(overlap(place, known) for known in (*entity.uncertain, *model.types[type_].id_pointers)):
            state = state.swap(entity, entity._replace(uncertain=entity.uncertain | {place}))
    return state
