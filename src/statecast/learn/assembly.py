"""Putting what was learned together: the model to be gated, and the evidence to gate it on."""

from collections import defaultdict

from statecast.gate import Evidence, Outcome
from statecast.learn.observe.steps import Step
from statecast.learn.relations.drift import Drift
from statecast.learn.relations.moments import starting_state
from statecast.learn.staleness import outdated_recordings, related_writes
from statecast.learn.study import Study
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.views import View
from statecast.rules.constraints import Dangling, InUse, Taken
from statecast.rules.generated import Sequence, Token
from statecast.rules.links import Link, OnDelete
from statecast.rules.referring import Embed
from statecast.state import Attribute, State
from statecast.values import Pointer


def model_of(study: Study, views: dict[str, View], plans: dict[str, Plan]) -> Model:
    in_use = (each for plan in plans.values() for each, _ in plan.constraints if isinstance(each, InUse))
    restricted: dict[Link, OnDelete] = {each.link: "restrict" for each in in_use}
    related = related_writes(study)
    outdated = outdated_recordings(study.capture, related)
    start = _indexed_start(study, plans)
    return Model(
        study.capture, study.types(), start, study.on_delete | restricted, views, plans, related, outdated, study.strict
    )


def _indexed_start(study: Study, plans: dict[str, Plan]) -> State:
    """The initial state, with an index for everything that a write looks up."""
    indexed: dict[str, list[Attribute]] = defaultdict(list)
    counted: dict[str, list[Pointer]] = defaultdict(list)
    for plan in plans.values():
        indexed[plan.type] += [attribute for address in plan.addresses for _, attribute in address]
        for constraint, _ in (*plan.constraints, *plan.suspicions):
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


def evidence_of(study: Study, drift: Drift) -> Evidence:
    outcomes: dict[int, list[Outcome]] = defaultdict(list)
    exemplars: dict[object, Step] = {}
    for step in (step for step in study.steps if step.old_key or step.key):
        outcomes[step.record.position].append(Outcome(step.type, step.old_key, step.key, step.after, step.shown))
        if step.after and step.kind != "delete":
            exemplars.setdefault((step.route, step.type, step.kind), step)
    observed_in = {(s.record.position, s.type): s.observed_in for s in exemplars.values() if s.observed_in is not None}
    places = [(subject, shown) for subject in study.subjects.values() for shown in subject.seen.shown]
    readings = (each for _, shown in places for each in shown.readings)
    showed = {each.record.position: [(s.key, s.fields) for s in each.sightings] for each in readings}
    initial = (
        r.position for subject, shown in places for r in shown.place.route.records if study.starts_from(subject, r)
    )
    disturbing = (route.tool for route, links in drift.items() if all(len(keys) > 1 for keys in links.values()))
    return Evidence(outcomes, showed, frozenset(initial), observed_in, frozenset(disturbing), study.skew)
