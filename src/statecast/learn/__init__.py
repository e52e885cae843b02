"""Records to a model. The learner proposes, and the gate decides.

The field is the unit of learning, blame and doubt, and the work goes in one direction:

1. `observe` finds the types and what each record showed or did, and rewinds the writes to get the starting state.
2. `relations` finds what refers to what, and what follows from that: copies, counts and the effects of a delete.
3. `views` explains each read, and `synthesis` each write. A field that no rule explains gets a guess, which says so.
4. `refine` runs the gate, withholds the writes that have no evidence, and turns each other difference into a doubt.

`estimate` repeats all that without some calls, to test it on them. `priors` holds the word lists and thresholds.
Learning strictly makes no guess: `verdicts` then takes the place of `refine`, and withholds what it cannot prove.
"""

from __future__ import annotations

from collections.abc import Callable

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

_RELATIONS = (
    find_references,
    find_memberships,
    find_formulas,
    find_delete_policies,
    find_offspring,
    trace_moments,
    find_aggregates,
    drop_disproved,
)
_FAULT = Withheld("unexplained-change", "statecast itself failed on it")


def learn(
    capture: Capture,
    strict: bool = False,
    progress: Callable[[str], None] | None = None,
    unseen: frozenset[int] = frozenset(),
) -> Learned:
    """No rule is fitted to the writes whose ordinals are `unseen`."""

    def report(stage: str) -> None:
        if progress:
            progress(f"learning from {len(capture.records)} records: {stage}")

    faults = Faults()
    with faults.contain("this capture, so its reads replay and its writes are withheld"):
        report("finding entities")
        study = observe(capture, strict)
        study.unseen = unseen
        return _learn(study, faults, report)
    writes = (route.tool for route in capture.routes if route.changes_state)
    verdicts = dict.fromkeys(writes, Verdict(None, "none", None, _FAULT.reason, _FAULT.detail))
    return Learned(
        Model(capture, {}, State({}), outdated=frozenset(r.ordinal for r in capture.records)),
        verdicts,
        faults=tuple(faults.messages),
    )


def _learn(study: Study, faults: Faults, report: Callable[[str], None]) -> Learned:
    report("finding references")
    for find in _RELATIONS:
        find(study)
    report("explaining reads")
    views = find_views(study, faults)
    drift, counts = (find_drift(study), []) if study.strict else ({}, find_counts(study))
    planner = Planner(study, views, find_stamps(study), drift, counts)
    writes = [route for route in study.capture.routes if route.changes_state]
    built = {}
    for number, route in enumerate(writes, 1):
        report(f"explaining write {number} of {len(writes)}")
        built[route.tool] = _plan(study, planner, route, faults)
    plans = {tool: plan for tool, plan in built.items() if isinstance(plan, Plan)}
    plans = share_constraints(plans) if study.strict else with_suspicions(study, lenient(study, plans))
    report("running the gate")
    decide = run_gate if study.strict else refine
    return decide(study, model_of(study, views, plans), evidence_of(study, drift), built, tuple(faults.messages))


def _plan(study: Study, planner: Planner, route: Route, faults: Faults) -> Plan | Withheld:
    if route.tool in study.batches:
        return plan_batch(route, study.batches[route.tool])
    if route.tool not in study.targets:
        return Withheld("no-state-target", "a session call" if route.is_session else "")
    with faults.contain(f"{route.tool}, which is withheld"):
        return planner.plan(route, study.targets[route.tool])
    return _FAULT
