"""Records to a model: proposes, asks the gate, and keeps what holds. `_learn` lists the stages in order."""

from __future__ import annotations

from statecast.capture import Capture, Route
from statecast.learn.assembly import evidence_of, model_of
from statecast.learn.faults import Faults
from statecast.learn.observe import observe
from statecast.learn.observe.batches import plan_batch
from statecast.learn.refine import refine
from statecast.learn.relations.aggregates import drop_disproved, find_aggregates
from statecast.learn.relations.counts import find_counts
from statecast.learn.relations.deletions import find_delete_policies
from statecast.learn.relations.drift import find_drift
from statecast.learn.relations.formulas import find_formulas
from statecast.learn.relations.memberships import find_memberships
from statecast.learn.relations.moments import trace_moments
from statecast.learn.relations.references import find_references
from statecast.learn.study import Study
from statecast.learn.synthesis.cases import Withheld
from statecast.learn.synthesis.leniency import lenient
from statecast.learn.synthesis.plans import Planner
from statecast.learn.synthesis.rejections import share_constraints
from statecast.learn.synthesis.side_effects import find_offspring, find_stamps
from statecast.learn.synthesis.suspicions import with_suspicions
from statecast.learn.verdicts import Learned, Verdict, run_gate
from statecast.learn.views import find_views
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.state import State

__all__ = ["Learned", "Verdict", "learn"]

_FAULT = Withheld("unexplained-change", "statecast itself failed on it")


def learn(capture: Capture, strict: bool = False, unseen: frozenset[int] = frozenset()) -> Learned:
    """The writes whose ordinals are `unseen` are no examples for a rule, and no evidence for the gate."""
    faults = Faults()
    with faults.contain("this capture, so its reads replay and its writes are withheld"):
        return _learn(capture, strict, unseen, faults)
    writes = (route.tool for route in capture.routes if route.changes_state)
    verdicts = dict.fromkeys(writes, Verdict(None, "none", None, _FAULT.reason, _FAULT.detail))
    return Learned(
        Model(capture, {}, State({}), outdated=frozenset(r.ordinal for r in capture.records)),
        verdicts,
        faults=tuple(faults.messages),
    )


def _learn(capture: Capture, strict: bool, unseen: frozenset[int], faults: Faults) -> Learned:
    study = observe(capture, strict)
    study.unseen = unseen
    find_references(study)
    find_memberships(study)
    find_formulas(study)
    find_delete_policies(study)
    find_offspring(study)
    trace_moments(study)
    find_aggregates(study)
    drop_disproved(study)
    views = find_views(study, faults)
    planner = Planner(
        study, views, find_stamps(study), find_drift(study) if strict else {}, [] if strict else find_counts(study)
    )
    built = {route.tool: _plan(study, planner, route, faults) for route in capture.routes if route.changes_state}
    plans = {tool: plan for tool, plan in built.items() if isinstance(plan, Plan)}
    plans = share_constraints(plans) if strict else with_suspicions(study, lenient(study, plans))
    return (run_gate if strict else refine)(
        study, model_of(study, views, plans), evidence_of(study, planner.drift), built, tuple(faults.messages)
    )


def _plan(study: Study, planner: Planner, route: Route, faults: Faults) -> Plan | Withheld:
    if route.tool in study.batches:
        return plan_batch(route, study.batches[route.tool])
    if route.tool not in study.targets:
        return Withheld("no-state-target", "a session call" if route.is_session else "")
    with faults.contain(f"{route.tool}, which is withheld"):
        return planner.plan(route, study.targets[route.tool])
    return _FAULT
