"""The write gate: every record in order, on a copy of the initial state."""

from statecast.capture import Record, Route
from statecast.engine.calls import recorded_call
from statecast.engine.transaction import Change
from statecast.engine.writes import write
from statecast.errors import Refusal
from statecast.gate.checks import Checker
from statecast.gate.comparison import RecordedMint, difference
from statecast.gate.evidence import Evidence, Findings, Outcome
from statecast.gate.ledger import Effect
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.types import VALUE
from statecast.rules.edits import Add, Include, Merge, Toggle
from statecast.rules.facts import Facts, Rule
from statecast.rules.fields import IfSent, Keep, When
from statecast.values import MISSING, Pointer, at, leaves, put, same


def replay_timeline(model: Model, evidence: Evidence) -> Findings:
    checker = Checker(model, evidence)
    routes = {record.position: route for route in model.capture.routes for record in route.records}
    for record in model.capture.records:
        if (route := routes.get(record.position)) is None or record.position in evidence.initial:
            continue
        if not route.changes_state:
            checker.read(route, record)
        elif (plan := model.plans.get(route.tool)) and record.succeeded and not record.body_problem:
            _modelled(checker, plan, route, record)
        elif not (record.rejected or route.is_session):
            _unmodelled(checker, record)
    return checker.findings


def _modelled(checker: Checker, plan: Plan, route: Route, record: Record) -> None:
    outcomes = checker.evidence.outcomes.get(record.position, ())
    mint = RecordedMint(record, outcomes, checker.evidence.skew)
    call = recorded_call(route, record)
    for source in (source for case in plan.cases for source in case.unaccepted):
        call = call._replace(body=put(call.body, source[1:], MISSING))
    try:
        result, transaction = write(checker.model, plan, checker.state, call, mint)
    except Refusal:
        result, transaction = None, None
    if not (result and transaction and transaction.changes):
        for outcome in outcomes:
            _bring_to(checker, outcome)
        return
    checker.state = transaction.state
    checker.writes.append((route.tool, record, {each.type for each in outcomes}))
    for change in transaction.changes:
        checker.ledger.enter(*_effect(route.tool, record, change))
    if "stale" not in result.provenance and not checker.taint.happened and not record.answer_problem:
        checker.write_answer(route.tool, plan, record, difference(result.body, record.answer, _minted(checker, plan)))


def _minted(checker: Checker, plan: Plan) -> set[Pointer]:
    volatile = checker.model.types[plan.type].volatile if plan.type else ()
    return {(*case.reply.form.pointer, name) for case in plan.cases if case.reply for name in volatile}


def _effect(tool: str, record: Record, change: Change) -> tuple[Effect, set[Pointer]]:
    """The effect of one change, and the fields in which it overwrites earlier ones."""
    old, new, rules, facts = change
    changed: set[Pointer] = set()
    sent: set[Pointer] = set()
    added_to: set[Pointer] = set()
    if old and new:
        depth = 3 if VALUE in new.fields and new.key[-1] == "" else 1
        changed = _changed(old.fields, new.fields, depth)
    for pointer, given in rules if facts else ():
        assert facts
        rule = _branch(given, facts)
        if isinstance(rule, Merge) and rule.base is MISSING:
            sent.update(place[:3] for place, _ in leaves(facts.get(rule.source), pointer))
        elif isinstance(rule, Add | Include | Toggle):
            added_to.add(pointer[:1])
        elif any(source[0] == "body" for source in rule.sources()):
            sent.add(pointer if isinstance(rule, Merge) else pointer[:1])
    return Effect(tool, record, old, new, changed | sent, changed, sent, facts is not None), (changed | sent) - added_to


def _branch(rule: Rule, facts: Facts) -> Rule:
    while isinstance(rule, IfSent):
        rule = rule.otherwise if facts.get(rule.source) is MISSING else rule.then
    return Keep(()) if isinstance(rule, When) else rule


def _changed(old: object, new: object, depth: int, here: Pointer = ()) -> set[Pointer]:
    if not (depth and isinstance(old, dict) and isinstance(new, dict)):
        return set() if same(old, new) else {here}
    pairs = ((name, at(old, (name,)), at(new, (name,))) for name in old | new)
    return {found for name, a, b in pairs if a is not b for found in _changed(a, b, depth - 1, (*here, name))}


def _bring_to(checker: Checker, outcome: Outcome) -> None:
    """Takes a write's recorded outcome without attributing it, since the plan does not explain the call."""
    type_, old_key, key, fields = outcome
    checker.ledger.erase(checker.ledger.of_entity(type_, old_key or key or ()))
    checker.ledger.excuse(type_, [each for each in (old_key, key) if each])
    checker.take(type_, old_key or key or (), key, fields)
    if key:
        checker.taint.unknown[type_].add(key)


def _unmodelled(checker: Checker, record: Record) -> None:
    for type_ in checker.model.types.values():
        if (keys := checker.taint.spread(checker.state, type_, record.path)) is not None:
            checker.ledger.excuse(type_.name, keys)
    # Where the id is in the body, the path does not tell which entity the write was about.
    for type_name, old_key, key, fields in checker.evidence.outcomes.get(record.position, ()):
        named = [each for each in (old_key, key) if each]
        checker.ledger.excuse(type_name, named)
        checker.taint.unknown[type_name].update(named)
        if key and not old_key:
            checker.take(type_name, key, key, fields)
