"""Records to a model: proposes, asks the gate, and keeps what holds. `learn` lists the stages in order."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from statecast.capture import Capture
from statecast.gate import Evidence, Outcome, first_mismatch, replay_timeline
from statecast.learn import history
from statecast.learn.aggregates import find_aggregates
from statecast.learn.batches import find_batch, plan_batch
from statecast.learn.deletions import find_delete_policies
from statecast.learn.drift import find_drift
from statecast.learn.formulas import find_formulas
from statecast.learn.moments import starting_state, trace_moments
from statecast.learn.plans import Planner, Withheld
from statecast.learn.references import find_references
from statecast.learn.rejections import share_constraints
from statecast.learn.side_effects import find_offspring, find_stamps
from statecast.learn.sightings import Epochs, Seen, collect
from statecast.learn.staleness import outdated_recordings, related_writes
from statecast.learn.steps import Step, Stepper
from statecast.learn.study import Study, Subject, Version
from statecast.learn.survey import survey
from statecast.learn.targets import Register, Target, find_target, returning_writes
from statecast.learn.verdicts import Learned, Verdict, judge, withhold
from statecast.learn.views import find_views
from statecast.model import Model
from statecast.model.plans import Batch, Plan
from statecast.model.types import split_view_field
from statecast.model.views import View
from statecast.rules.constraints import Dangling, InUse, Taken
from statecast.rules.generated import Sequence, Token
from statecast.rules.links import Embed
from statecast.state import Attribute, Entity, State
from statecast.values import Pointer, nodes

__all__ = ["Learned", "Verdict", "learn"]


def learn(capture: Capture) -> Learned:
    epochs = Epochs(capture)
    registers = {draft.name: Register(capture, collect(draft, epochs)) for draft in survey(capture)}
    writes = [route for route in capture.routes if route.changes_state]
    batches = {route.tool: batch for route in writes if (batch := find_batch(capture, route))}
    aimed = (route for route in writes if route.tool not in batches and not route.is_session)
    targets = {route.tool: found for route in aimed if (found := find_target(capture, route, list(registers.values())))}
    steps = Stepper(capture, targets, registers).steps(batches)
    naming = history.steps_by_value(steps)
    subjects = {name: _subject(capture, each, steps, epochs, naming) for name, each in registers.items()}
    study = Study(capture, subjects, steps, history.clock_skew(steps))
    find_references(study)
    find_formulas(study)
    find_delete_policies(study)
    find_offspring(study)
    trace_moments(study)
    find_aggregates(study)
    views = find_views(study)
    built = _build_plans(study, views, targets, batches)
    plans = share_constraints({tool: plan for tool, plan in built.items() if isinstance(plan, Plan)})
    return _gated(study, _model(study, views, plans, targets), built, targets)


def _subject(
    capture: Capture, register: Register, all_steps: list[Step], epochs: Epochs, naming: dict[str, list[Step]]
) -> Subject:
    seen = register.seen
    steps = [step for step in all_steps if step.target.seen is seen]
    lives = history.trace_lives(seen, steps, epochs, naming)
    returning = returning_writes(register, epochs.writes)
    window = history.initial_window(capture, seen, [*returning, *(step.record for step in steps)], epochs)
    versions: list[Version] = []
    for life in lives:
        distinct: list[object] = []
        for event in life.events:
            fields = event.shown if isinstance(event, Step) else event.fields
            if fields and event.key and fields not in distinct[-4:]:
                distinct.append(fields)
                versions.append(Version(Entity(life.type, event.key, fields), event.record, event.record.end <= window))
    sent = {str(pointer[-1]) for step in steps for pointer, _ in nodes(step.call.body, 3)}
    return Subject(seen, steps, lives, window, history.initial_entities(seen, window, lives), versions, sent, returning)


def _build_plans(
    study: Study, views: dict[str, View], targets: dict[str, Target], batches: dict[str, Batch]
) -> dict[str, Plan | Withheld]:
    planner = Planner(study, views, find_stamps(study), find_drift(study))
    built: dict[str, Plan | Withheld] = {}
    for route in (route for route in study.capture.routes if route.changes_state):
        if route.tool in batches:
            built[route.tool] = plan_batch(route, batches[route.tool])
        elif route.tool in targets:
            built[route.tool] = planner.plan(route, targets[route.tool])
        else:
            built[route.tool] = Withheld("no-state-target", "a session call" if route.is_session else "")
    return built


def _model(study: Study, views: dict[str, View], plans: dict[str, Plan], targets: dict[str, Target]) -> Model:
    restricted = {c.link for plan in plans.values() for c, _ in plan.constraints if isinstance(c, InUse)}
    on_delete = study.on_delete | {link: "restrict" for link in study.links if link in restricted}
    related = related_writes(study, targets)
    outdated = outdated_recordings(study.capture, related)
    return Model(study.capture, study.types(), _indexed_start(study, plans), on_delete, views, plans, related, outdated)


def _indexed_start(study: Study, plans: dict[str, Plan]) -> State:
    """The initial state, with an index for everything that a write looks up."""
    indexed: dict[str, list[Attribute]] = defaultdict(list)
    counted: dict[str, list[Pointer]] = defaultdict(list)
    for plan in plans.values():
        indexed[plan.type] += [attribute for address in plan.addresses for _, attribute in address]
        for constraint, _ in plan.constraints:
            if isinstance(constraint, Taken):
                indexed[plan.type].append(constraint.pointer)
            elif isinstance(constraint, Dangling):
                indexed[constraint.target].append(constraint.by)
        effects = [(plan.type, case.rules) for case in plan.cases]
        effects += [(spawn.type, spawn.rules) for case in plan.cases for spawn in case.spawns]
        for type_, rule in ((type_, part) for type_, rules in effects for _, whole in rules for part in whole.walk()):
            if isinstance(rule, Sequence):
                counted[type_].append(rule.pointer)
            elif isinstance(rule, Token):
                indexed[type_].append(rule.pointer)
            elif isinstance(rule, Embed):
                indexed[rule.link.target].append(rule.by)
    return starting_state(study, indexed, counted)


def _evidence(study: Study) -> Evidence:
    outcomes, observed_in, exemplars = defaultdict(list), {}, set()
    for step in (step for step in study.steps if step.old_key or step.key):
        outcomes[step.record.position].append(Outcome(step.type, step.old_key, step.key, step.after))
        if step.after and (step.route, step.type, step.kind) not in exemplars and step.kind != "delete":
            exemplars.add((step.route, step.type, step.kind))
            observed_in |= {} if step.observed_in is None else {(step.record.position, step.type): step.observed_in}
    readings = [
        (subject, each)
        for subject in study.subjects.values()
        for shown in subject.seen.shown
        for each in shown.readings
    ]
    shown = {each.record.position: [(s.key, s.fields) for s in each.sightings] for _, each in readings}
    initial = (
        record.position
        for subject in study.subjects.values()
        for place in subject.seen.draft.places
        for record in place.route.records
        if subject.is_initial(record)
    )
    return Evidence(outcomes, shown, frozenset(initial), observed_in, study.skew)


def _gated(study: Study, model: Model, built: dict[str, Plan | Withheld], targets: dict[str, Target]) -> Learned:
    failures = {tool: found for tool in model.views if (found := first_mismatch(model, tool))}
    model = replace(model, views={tool: view for tool, view in model.views.items() if tool not in failures})
    findings = replay_timeline(model, _evidence(study))
    verdicts = {}
    for tool, plan in built.items():
        if isinstance(plan, Withheld):
            verdicts[tool] = withhold(
                plan, _intended(study, tool, targets), targets[tool].draft.name if tool in targets else None
            )
        else:
            verdicts[tool] = judge(model, findings, tool, model.plans[tool])
    served = {
        t: replace(v.plan, stale=t in findings.misanswered) for t, v in verdicts.items() if v.plan and not v.reason
    }
    unsettled: dict[str, frozenset[str]] = defaultdict(frozenset)
    for mismatch in (each for each in findings.mismatches if each.type):
        unsettled[mismatch.type] |= frozenset(mismatch.after)
    for tool, plan in served.items():
        if _leaves_views_behind(study, plan):
            unsettled[plan.type] |= {tool}
    created = {plan.type for plan in served.values() if any(case.kind == "create" for case in plan.cases)}
    empty = {name for name, each in study.subjects.items() if not (each.initial or each.covers or name in created)}
    views = {tool: view for tool, view in model.views.items() if view.type not in empty}
    replayed = {tool: "no read shows it before the first related write" for tool in model.views if tool not in views}
    replayed |= {tool: f"the state does not give back record {each.record.ordinal}" for tool, each in failures.items()}
    final = replace(model, views=views, plans=served, unsettled=dict(unsettled))
    return Learned(final, verdicts, replayed, (*failures.values(), *findings.mismatches))


def _intended(study: Study, tool: str, targets: dict[str, Target]) -> str:
    """The effect of a write for which no plan could be built."""
    if not (target := targets.get(tool)):
        return "none"
    route = next(route for route in study.capture.routes if route.tool == tool)
    kind = next((step.kind for step in study.steps if step.route is route), None)
    by_form = "delete" if route.method == "DELETE" else "update" if target.addresses else "create"
    return "document" if target.draft.is_document else kind or by_form


def _leaves_views_behind(study: Study, plan: Plan) -> bool:
    """Whether an update writes a field that some route shows otherwise, with no rule for that route's value."""
    written = {str(pointer[0]) for case in plan.cases if case.kind == "update" for pointer, _ in case.rules}
    own = (each.renamed.values() for each in study.subjects[plan.type].seen.shown) if plan.type else ()
    return any(n not in written and (split_view_field(n) or ("", ""))[1] in written for stored in own for n in stored)
