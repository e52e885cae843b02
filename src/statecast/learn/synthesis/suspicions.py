"""Reasons for which the application may turn a write down, though no record of that write shows it.

A call that meets one is answered with its outcome named a guess: as the type's other write was answered where there is
such a record, and else as a success whose entity is in doubt.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from statecast.capture import Record
from statecast.learn import priors
from statecast.learn.study import Study
from statecast.learn.synthesis.leniency import copied_from
from statecast.learn.synthesis.rejections import accepted_attempts, carried, echoes, is_unique
from statecast.model.plans import Plan
from statecast.rules.constraints import Constraint, Dangling, Malformed, Repeats, Taken


def with_suspicions(study: Study, plans: dict[str, Plan]) -> dict[str, Plan]:
    return {tool: plan if plan.batch else _suspecting(study, tool, plan, plans) for tool, plan in plans.items()}


def _suspecting(study: Study, tool: str, plan: Plan, plans: dict[str, Plan]) -> Plan:
    sure = [(constraint, record) for constraint, record in plan.constraints if record or _is_in_path(constraint)]
    suspected: list[tuple[Constraint, Record | None]] = []
    for other in (other for other in plans.values() if other.type == plan.type and other is not plan):
        for constraint, record in other.constraints:
            if record and (ours := carried(constraint, other, plan)):
                suspected.append((ours, record))
    suspected += [pair for pair in plan.constraints if pair not in sure]
    suspected += [(constraint, None) for constraint in _usual(study, tool, plan)]
    accepted, known = accepted_attempts(study, tool, plan), [constraint for constraint, _ in sure]
    kept = [
        (constraint, record)
        for constraint, record in suspected
        if constraint not in known and not any(attempt.breaks(constraint) for attempt in accepted)
    ]
    unexplained = sum(isinstance(constraint, Repeats) for constraint, _ in plan.constraints)
    is_fickle = unexplained > 0 and len(accepted) < priors.OUTWEIGHING * unexplained
    return replace(plan, constraints=tuple(sure), suspicions=(*plan.suspicions, *kept), is_fickle=is_fickle)


def _is_in_path(constraint: Constraint) -> bool:
    return isinstance(constraint, Dangling) and constraint.source[0] == "path"


def _usual(study: Study, tool: str, plan: Plan) -> Iterator[Constraint]:
    """What most applications refuse: a reference to nothing, a handle that is taken, and no name at all."""
    subject, target = study.subjects[plan.type], study.targets[tool]
    links = {link.field: link for link in study.links_from(plan.type)}
    is_create = all(case.kind == "create" for case in plan.cases)
    for source, pointer in (pair for pair in echoes(plan) if pair[0][0] == "body"):
        if (link := links.get(pointer)) and frozenset() in study.subjects[link.target].covers:
            yield Dangling(source, link.target, link.target_attribute)
        if len(pointer) == 1 and pointer[0] in priors.LABELS and not copied_from(study, subject, pointer):
            yield Malformed(source, "is blank")
            if is_create and any(case.members[source].expected for case in plan.cases if source in case.members):
                yield Malformed(source, "is missing")
        if len(pointer) == 1 and pointer[0] in priors.UNIQUE_NAMES and is_unique(subject, pointer, ()):
            yield Taken(source, pointer, target.scope)
