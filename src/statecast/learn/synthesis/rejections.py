"""Constraints, from the writes that the application turned down."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import orjson

from statecast.capture import Record, Route
from statecast.engine.calls import locate, recorded_call
from statecast.engine.reads import missing_parent
from statecast.engine.writes import split_call
from statecast.gate.checks import ABSENT
from statecast.learn import names, priors
from statecast.learn.observe.targets import Target
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis import hunches
from statecast.model.plans import Plan
from statecast.model.types import where_of
from statecast.rules.constraints import (
    FAULTS,
    Constraint,
    Dangling,
    Exists,
    InState,
    InUse,
    Malformed,
    NotAmong,
    Repeats,
    Taken,
    Unlike,
    offers,
)
from statecast.rules.facts import Call, Facts, Source
from statecast.rules.fields import Take
from statecast.rules.generated import generate
from statecast.rules.links import Link
from statecast.rules.referring import Embed
from statecast.state import Attribute, Entity, State
from statecast.values import Pointer, at, nodes, text_of
from statecast.values.words import stems


class Attempt(NamedTuple):
    facts: Facts
    held: Entity | None

    def breaks(self, constraint: Constraint) -> bool:
        return constraint.broken(self.facts, self.held)


def with_constraints(study: Study, route: Route, target: Target, plan: Plan, item_absence: Record | None) -> Plan:
    subject = study.subjects[plan.type]
    own = [step for step in subject.steps if step.route is route]
    accepted = accepted_attempts(study, route.tool, plan)
    turned_down = [
        r for r in route.records if r.rejected and r.status not in priors.CALLER_STATUSES and not r.body_problem
    ]
    turned_down += [step.record for step in own if step.repeats]
    constraints: dict[object, tuple[Constraint, Record | None]] = {}
    suspicions: list[tuple[Constraint, Record | None]] = []
    absence = None
    for record in turned_down:
        call = recorded_call(route, record)
        attempts = [
            _attempt(study, plan, study.state_before(record), each) for each in split_call(call, plan.each) or [call]
        ]
        if record.answer_problem or any(each.breaks(known) for each in attempts for known, _ in constraints.values()):
            continue
        if any(_is_absence(study, target, plan, record, each) for each in attempts):
            absence = record
            continue
        families = (
            [
                each
                for each in family
                if any(one.breaks(each) for one in attempts) and not any(ok.breaks(each) for ok in accepted)
            ]
            for family in _families(study, subject, target, plan, attempts[0], record)
        )
        likely = (family for family in families if family and _fits_the_answer(family, plan, record))
        for constraint, is_sure in _chosen(next(likely, [Repeats(call.path, call.body, call.query)]), record):
            is_sure &= not (isinstance(constraint, Unlike) and constraint.choices)
            is_sure &= study.strict or not _bans_a_member(constraint)
            if not (study.strict or is_sure or isinstance(constraint, Repeats)) and record.rejected:
                suspicions.append((constraint, record))
            else:
                is_sure |= not study.strict and isinstance(constraint, Repeats)
                constraints[repr(constraint)] = constraint, record if is_sure and record.rejected else None
    for source, link in _parents_in_path(study, plan):
        constraints.setdefault(repr(gone := Dangling(source, link.target, link.target_attribute)), (gone, None))
    if absence is None and plan.addresses and plan.each is None and all(case.kind != "create" for case in plan.cases):
        absence = item_absence if item_absence and not item_absence.succeeded else None
    return replace(plan, constraints=tuple(constraints.values()), absence=absence, suspicions=tuple(suspicions))


def _bans_a_member(constraint: Constraint) -> bool:
    """It may have been only the member's values that were refused."""
    return isinstance(constraint, Malformed) and constraint.fault == "is sent" and constraint.source[0] == "body"


def accepted_attempts(study: Study, tool: str, plan: Plan) -> list[Attempt]:
    steps = (step for step in study.subjects[plan.type].steps if step.route.tool == tool and not step.repeats)
    return [_attempt(study, plan, study.around[step][0], step.call) for step in steps]


def _parents_in_path(study: Study, plan: Plan) -> list[tuple[Source, Link]]:
    """The references that a create takes from its path or stands for, where the capture listed all their targets."""
    links = {
        link.field: link for link in study.links_from(plan.type) if frozenset() in study.subjects[link.target].covers
    }
    rules = ((pointer, rule) for case in plan.cases for pointer, rule in case.rules if pointer in links)
    return [
        (rule.source, links[pointer])
        for pointer, rule in rules
        if isinstance(rule, Take) and (rule.source[0] == "path" or links[pointer] in study.memberships)
    ]


def _parents_in_body(study: Study, plan: Plan) -> Iterator[Dangling]:
    for case in plan.cases:
        for link in (link for link in study.links_from(plan.type) if link.attribute == 0 and case.scope):
            if type(rule := case.scope[0]) is Take and rule.source[0] == "body":
                yield Dangling(rule.source, link.target, link.target_attribute)


def _attempt(study: Study, plan: Plan, state: State, call: Call) -> Attempt:
    held = locate(state, plan.type, plan.addresses, call)
    facts = Facts(call, study.reader(state), generate, plan.type, list(held.key) if held else [])
    return Attempt(replace(facts, before=held.fields) if held else facts, held)


def _is_absence(study: Study, target: Target, plan: Plan, record: Record, attempt: Attempt) -> bool:
    if record.status not in ABSENT or attempt.held:
        return False
    if all(case.kind != "create" for case in plan.cases):
        return True
    scope = where_of(plan.addresses[0][:-1] if plan.addresses else target.scope, attempt.facts.call)
    return missing_parent(attempt.facts.reader.state, study.types()[plan.type], scope) is not None


def echoes(plan: Plan) -> list[tuple[Source, Pointer]]:
    rules = ((pointer, part) for case in plan.cases for pointer, rule in case.rules for part in rule.walk())
    return list(dict.fromkeys((part.source, pointer) for pointer, part in rules if type(part) is Take))


def _families(
    study: Study, subject: Subject, target: Target, plan: Plan, attempt: Attempt, record: Record
) -> Iterator[list[Constraint]]:
    """The kinds of explanation, the most specific first."""
    call, is_tolerant = attempt.facts.call, not study.strict
    if plan.addresses and all(case.kind == "create" for case in plan.cases):
        yield [Exists()]
    if any(case.kind == "delete" for case in plan.cases):
        yield [InUse(link) for link in study.links_to(plan.type)]
    links = {link.field: link for link in study.links_from(plan.type)}
    embeds = (part for case in plan.cases for _, rule in case.rules for part in rule.walk() if isinstance(part, Embed))
    references = [
        *(Dangling(each.source, each.link.target, each.by) for each in embeds if not each.inner),
        *(Dangling(s, links[p].target, links[p].target_attribute) for s, p in echoes(plan) if p in links),
        *(_parents_in_body(study, plan) if is_tolerant else ()),
    ]
    yield [*references]
    yield list(hunches.outdated_versions(subject, call)) if is_tolerant else []
    sources = dict.fromkeys(
        [*(s for s, _ in nodes(call.body, 3, ("body",))), *(s for c in plan.cases for s in c.members)]
    )
    yield [Malformed(source, fault) for source in sources for fault in ("is blank", "is null", "is negative")]
    yield list(_choices(subject, plan, call, record))
    within = target.scope or tuple(
        (("key", part), part) for part in range(subject.seen.draft.id_part) if plan.addresses
    )
    attributes = tuple(attribute for _, attribute in within)
    yield [
        Taken(source, pointer, within)
        for source, pointer in echoes(plan)
        if source[0] == "body" and (pointer not in links or (is_tolerant and _says_clash(record)))
        if is_unique(subject, pointer, attributes)
    ]
    if is_tolerant:
        yield list(hunches.strangers(study, call, _message(record)))
        yield from _hunches(subject, plan, attempt, record, references)
    faults = [each for each in FAULTS if each != "is missing" or record.method != "PATCH"]
    yield [Malformed(s, fault) for fault in faults for s in sources if _may_have(subject, plan, s, fault)]


def _hunches(
    subject: Subject, plan: Plan, attempt: Attempt, record: Record, references: list[Dangling]
) -> Iterator[list[Constraint]]:
    call, said = attempt.facts.call, stems(_message(record))
    yield [Malformed(("query", name), "is sent") for name in call.query]
    states = list(hunches.states(attempt.held))
    for reference in references:
        states += hunches.states(reference.referent(attempt.facts), reference)
    told = [each for each in states if isinstance(each, InState) and _is_told(each, said)]
    yield [*told]
    members = (pair for case in plan.cases for pair in case.members.items())
    sent = {
        source
        for source, member in members
        if member.required or (stems("required") <= said and stems(str(source[-1])) <= said)
    }
    yield [Malformed(source, "is missing") for source in sorted(sent, key=str)]
    yield list(hunches.oddities(subject, call, echoes(plan)))
    is_about_state = record.status not in (400, 422) or not call.body
    yield [
        each for each in states if isinstance(each, InState) and is_about_state and each.text not in ("true", "false")
    ]


def _is_told(state: InState, said: frozenset[str]) -> bool:
    named = names.core(state.pointer[-1]) if state.text in ("true", "false") else stems(state.text)
    return bool(named) and all(any(word.startswith(name) for word in said) for name in named)


def _says_clash(record: Record) -> bool:
    return record.status == 409 or bool(stems(_message(record)) & priors.CLASH_WORDS)


def _message(record: Record) -> str:
    return orjson.dumps(record.answer).decode()


def _choices(subject: Subject, plan: Plan, call: Call, record: Record) -> Iterator[NotAmong]:
    """Where the message lists every value that a field was seen to hold, it is taken to list all that it may."""
    whole = _message(record)
    for source, pointer in (each for each in echoes(plan) if each[0][0] == "body"):
        held = {
            value for each in subject.versions if (value := at(each.entity.fields, pointer)) and isinstance(value, str)
        }
        message = whole.replace(text_of(call.get(source)) or "\0", "")
        if len(held) > 1 and all(offers(message, value) for value in held):
            yield NotAmong(source, message)


def _may_have(subject: Subject, plan: Plan, source: Source, fault: str) -> bool:
    """A few accepted calls lack many a fault by chance, so no held value may have it either."""
    pointers = [pointer for echoed, pointer in echoes(plan) if echoed == source]
    held = (at(each.fields, pointer) for pointer in pointers for each in subject.initial)
    return fault in ("is missing", "is sent") or not any(map(FAULTS[fault], held))


def is_unique(subject: Subject, pointer: Pointer, within: tuple[Pointer | int, ...]) -> bool:
    values = [tuple(tuple(each.texts(attribute)) for attribute in (pointer, *within)) for each in subject.initial]
    filled = [each for each in values if any(each[0])]
    return len(set(filled)) == len(filled)


def _fits_the_answer(family: list[Constraint], plan: Plan, record: Record) -> bool:
    """A value can be held by chance while the call fails for another reason. Then the answer names another member."""
    if not isinstance(family[0], Taken) or _says_clash(record):
        return True
    said = stems(_message(record))
    taken = {each.source[-1] for each in family if isinstance(each, Taken)}
    named = {source[-1] for source, _ in nodes(record.body, 3) if names.core(source[-1]) <= said}
    named |= {
        source[-1] for source, _ in echoes(plan) if source[0] == "body" and set() < names.core(source[-1]) <= said
    }
    return not named or bool(named & taken)


def _chosen(candidates: list[Constraint], record: Record) -> list[tuple[Constraint, bool]]:
    """Of several that fit, the application's own message names the true ones. Failing that, the rest refuse."""
    if isinstance(candidates[0], Repeats | InUse):
        return [(each, isinstance(each, InUse)) for each in candidates]
    said = stems(_message(record))
    if isinstance(first := candidates[0], InState):
        return [(first, len(candidates) == 1 or _is_told(first, said))]
    members = [(each, getattr(each, "source", ("",))[-1]) for each in candidates]
    if named := [each for each, name in members if names.core(name) and names.core(name) <= said]:
        return [(each, True) for each in named]
    likeliest, _ = min(members, key=lambda each: names.identity_rank(each[1]))
    sure = len(candidates) == 1 or isinstance(likeliest, Taken)
    return [(likeliest, sure), *((each, False) for each in candidates if each is not likeliest)]


def share_constraints(plans: dict[str, Plan]) -> dict[str, Plan]:
    """A constraint belongs to the type. Its other writes refuse what breaks it, since their answer is unknown."""
    shared = {}
    for tool, plan in plans.items():
        others = (each for each in plans.values() if each.type == plan.type and each is not plan)
        lent = (carried(constraint, other, plan) for other in others for constraint, _ in other.constraints)
        own = [constraint for constraint, _ in plan.constraints]
        added = tuple((each, None) for each in dict.fromkeys(lent) if each and each not in own)
        shared[tool] = replace(plan, constraints=plan.constraints + added)
    return shared


def carried(constraint: Constraint, origin: Plan, plan: Plan) -> Constraint | None:
    """The constraint in terms of the members by which another plan writes the same fields."""
    echoed = {pointer: source for source, pointer in echoes(plan)}
    if isinstance(constraint, InUse):
        return constraint if plan.cases and plan.effect == "delete" else None
    if isinstance(constraint, Taken) and constraint.pointer in echoed:
        within = tuple((_giving(attribute, echoed), attribute) for _, attribute in constraint.within)
        return Taken(echoed[constraint.pointer], constraint.pointer, within)
    if isinstance(constraint, Malformed) and constraint.fault in ("is missing", "is sent"):
        return None
    if (
        isinstance(constraint, Dangling | Malformed | NotAmong)
        and (pointer := dict(echoes(origin)).get(constraint.source)) in echoed
    ):
        return replace(constraint, source=echoed[pointer])
    return None


def _giving(attribute: Attribute, echoed: dict[Pointer, Source]) -> Source:
    return ("key", attribute) if isinstance(attribute, int) else echoed.get(attribute, ("before", *attribute))
