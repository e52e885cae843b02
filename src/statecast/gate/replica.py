"""The gate's copy of the state, and what each recorded write does to it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from statecast.capture import Record, Route
from statecast.engine.calls import recorded_call
from statecast.engine.results import Result
from statecast.engine.transaction import Change, Transaction
from statecast.engine.writes import write
from statecast.errors import Refusal
from statecast.gate.comparison import RecordedMint
from statecast.gate.effects import effect_of
from statecast.gate.evidence import Evidence, Outcome
from statecast.gate.ledger import Ledger
from statecast.gate.overlap import RunningWrites
from statecast.gate.prefixes import PathLog
from statecast.gate.taint import Taint, are_related, named_by, segments_of
from statecast.model import Model
from statecast.model.plans import Form, Plan, Reply
from statecast.state import Entity, Key, State
from statecast.values import MISSING, Json, Pointer, put


class Replica:
    def __init__(self, model: Model, evidence: Evidence) -> None:
        self.model, self.evidence, self.state = model, evidence, model.start
        self.ledger, self.taint, self.running = Ledger(model), Taint(), RunningWrites(model.capture, evidence)
        self.deleted = State.of({name: table.layout for name, table in model.start.tables.items()})
        self.last: Transaction | None = None
        self.calls: dict[str, PathLog] = defaultdict(PathLog)  # By tool, the paths of its modelled writes.
        self.written: dict[str, dict[str, int]] = defaultdict(dict)  # By type and tool, the latest position.

    def write(self, route: Route, record: Record) -> Result | None:
        """Gives the answer of a write that its plan explains."""
        if (plan := self.model.plans.get(route.tool)) and record.succeeded and not record.body_problem:
            return self._modelled(plan, route, record)
        if not (record.rejected or route.is_session):
            self._unmodelled(record)
        return None

    def take(self, type_: str, key: Key, fields: Mapping[str, Json]) -> None:
        """Takes an entity's recorded values. A field that is MISSING goes."""
        old = self.state.get(type_, key)
        merged = {**(old.fields if old else {}), **fields}
        present = {name: value for name, value in merged.items() if value is not MISSING}
        position = old.position if old else self.state.next_position
        self.state = self.state.swap(old, Entity(type_, key, present, position, (), unobserved(old, fields)))

    def drop(self, type_: str, key: Key) -> None:
        if old := self.state.get(type_, key):
            self.state = self.state.swap(old, None)

    def _modelled(self, plan: Plan, route: Route, record: Record) -> Result | None:
        outcomes = self.evidence.outcomes.get(record.position, ())
        if (applied := self._apply(plan, route, record)) and applied[1].changes:
            self._commit(route.tool, record, applied[1])
            return applied[0]
        if any(self.model.types[each.type].is_document for each in outcomes):
            self._unmodelled(record)
        for outcome in outcomes:
            self._bring_to(outcome, record)
        return None

    def _apply(self, plan: Plan, route: Route, record: Record) -> tuple[Result, Transaction] | None:
        """Runs a recorded call as serving would, with its recorded generated values. None if it is turned down."""
        call = recorded_call(route, record)
        for source in (source for case in plan.cases for source in case.unaccepted):
            call = call._replace(body=put(call.body, source[1:], MISSING))
        for attempt in _attempts(plan):
            mint = RecordedMint(record, self.evidence.outcomes.get(record.position, ()), self.evidence.skew)
            with suppress(Refusal):
                result, transaction = write(self.model, attempt, self.state, call, mint)
                return (result, transaction) if result.succeeded else None
        return None

    def _commit(self, tool: str, record: Record, transaction: Transaction) -> None:
        self.state, self.last = transaction.state, transaction
        self.calls[tool].note(tuple(segments_of(record.path)), record.position)
        for change in transaction.changes:
            self._enter(tool, record, change)
        for entity in transaction.disturbed:
            if tool in self.evidence.disturbing or not are_related(self.model.types[entity.type].template, record.path):
                self.taint.forget(entity.type, entity.key, record)
        for outcome in self.evidence.outcomes.get(record.position, ()):
            self.written[outcome.type][tool] = record.position

    def _enter(self, tool: str, record: Record, change: Change) -> None:
        self.ledger.enter(effect := effect_of(tool, record, change))
        entity = effect.entity
        if not effect.is_update:
            self.taint.know(entity.type, entity.key, record)
        if change.new is None:
            self.deleted = self.deleted.swap(self.deleted.get(entity.type, entity.key), entity)

    def _bring_to(self, outcome: Outcome, record: Record) -> None:
        """Takes a write's recorded outcome without attributing it, since the plan does not explain the call."""
        type_, old_key, key, fields, _ = outcome
        for each in outcome.keys:
            self.ledger.erase_fields(type_, each)
            self.taint.forget(type_, each, record)
        if old_key and key != old_key and (old := self.state.get(type_, old_key)):
            if key:
                self.drop(type_, key)
            self.state = self.state.swap(old, old._replace(key=key) if key else None)
        if key:
            self.take(type_, key, fields)

    def _unmodelled(self, record: Record) -> None:
        for type_ in self.model.types.values():
            self.taint.spread(self.state, type_, record)
        for entity in named_by(self.model, self.state, record):
            self.taint.forget(entity.type, entity.key, record)
        # Where the id is in the body, the path does not tell which entity the write was about.
        for outcome in self.evidence.outcomes.get(record.position, ()):
            for key in outcome.keys:
                self.taint.forget(outcome.type, key, record)
            if outcome.key and not outcome.old_key:
                self.take(outcome.type, outcome.key, outcome.fields)


def _attempts(plan: Plan) -> Iterator[Plan]:
    """A write has its effect even where the copy lacks a field that its answer shows."""
    yield plan
    cases = (replace(case, reply=case.reply and Reply(case.reply.record, Form(None))) for case in plan.cases)
    yield replace(plan, cases=tuple(cases), uncertain=((),))


def unobserved(old: Entity | None, shown: Mapping[str, Json]) -> frozenset[Pointer]:
    """The guesses that are left when a record has shown these fields."""
    return frozenset(guess for guess in old.uncertain if guess and guess[0] not in shown) if old else frozenset()
