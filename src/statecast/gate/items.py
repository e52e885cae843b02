"""Checking a later read of one entity or document."""

from collections.abc import Mapping

from statecast.capture import Record
from statecast.engine.calls import locate
from statecast.engine.reads import is_listed, query_of, show_item
from statecast.errors import Refusal
from statecast.gate.checks import Check, Judge, is_absence
from statecast.gate.comparison import as_asked, difference, ignored_in
from statecast.gate.effects import Effect
from statecast.gate.evidence import Difference
from statecast.gate.replica import Replica
from statecast.model.views import ItemView
from statecast.rules.facts import Call
from statecast.state import Key
from statecast.values import MISSING, Json, at


class ItemRead:
    def __init__(self, replica: Replica, view: ItemView, call: Call, record: Record) -> None:
        self.replica, self.view, self.call, self.record = replica, view, call, record
        self.type = replica.model.types[view.type]
        self.query = query_of(view, call)
        self.absent = is_absence(record) or (view.absence is not None and record.status == view.absence.status >= 400)
        self.held = locate(replica.state, view.type, view.addresses, call)
        sightings = () if self.absent else replica.evidence.shown.get(record.position, ())
        self.shown: Mapping[str, Json] | None = sightings[0][1] if sightings else None
        named = self.held or locate(replica.deleted, view.type, view.addresses, call)
        self.key: Key = named.key if named else sightings[0][0] if sightings else ()

    def check(self, judge: Judge) -> None:
        if not self._is_checked():
            return
        if self._is_adopted():
            self._resynchronise()
            self._show_again()
            return
        self._take_unseen_fields()
        check, found = Check(self.call.tool, self.view, self.record, (self.view.type, self.key)), self._difference()
        exercised = judge.exercised(check)
        if found is None:
            judge.confirm(check, [each for each in exercised if judge.shows(self.view, each)])
        elif self.replica.taint.is_unknown(self.view.type, self.key):
            self._judge_sent_members(judge, check)
        else:
            judge.contradict(check, exercised)
            judge.blame_side_effects(check)
            judge.report(check, found)
        if found:
            self.replica.ledger.settle(check.subject, judge.exercised(check))
            self._resynchronise()
        self._show_again()
        judge.close(check)

    def _is_checked(self) -> bool:
        """Serving would answer it from the state, and nothing keeps the gate from knowing what that holds."""
        answered = self.absent or (self.record.succeeded and self.query is not None)
        return (
            answered
            and bool(self.held or not self.type.is_document)
            and self.replica.taint.checks_item(self.view.type, self.key)
            and not self.replica.running.overlap(self.record, self.view.type, self.key)
        )

    def _is_adopted(self) -> bool:
        """An entity that nothing modelled made: an unmodelled write did, or it was there and never listed."""
        replica = self.replica
        if self.held or self.shown is None or replica.ledger.was_written(self.view.type, self.key):
            return False
        scope = tuple(enumerate(self.key[:-1]))
        return replica.taint.happened or not is_listed(replica.model, replica.state, self.type, scope, hidden_too=True)

    def _take_unseen_fields(self) -> None:
        """An entity that only a briefer view had shown may have held anything in the fields that this one adds."""
        replica, held = self.replica, self.held
        if held and self.shown and (start := replica.model.start.get(held.type, held.key)):
            always = {self.view.projection.names[name] for name in self.view.projection.always}
            if unseen := always - start.fields.keys() - replica.model.reader(replica.state).complete(held).keys():
                replica.take(held.type, held.key, {name: self.shown.get(name, MISSING) for name in unseen})
                self.held = replica.state.get(held.type, held.key)

    def _difference(self) -> Difference | None:
        model, view, answer = self.replica.model, self.view, self.record.answer
        if self.held is None:
            return None if self.absent else Difference((), MISSING, answer)
        if self.absent or self.query is None:
            return Difference((), self.held.fields, MISSING)
        try:
            body = show_item(model, self.replica.state, view, self.call, self.held, self.query).body
        except Refusal:
            lacking = (*view.pointer, min(view.projection.stored - self.held.fields.keys(), default=""))
            return Difference(lacking, MISSING, at(answer, lacking))
        return difference(as_asked(self.record, body), answer, ignored_in(model, view, view.pointer))

    def _judge_sent_members(self, judge: Judge, check: Check) -> None:
        """An unmodelled write may explain the rest of an unknown entity."""
        if self.held is None or (shown := self.shown) is None:
            return
        fields = self.replica.model.reader(self.replica.state).complete(self.held)
        steady = {name: value for name, value in shown.items() if name not in self.type.volatile}
        found = {each: _sent_members(each, fields, steady) for each in judge.exercised(check)}
        wrong = {each: first for each, members in found.items() if (first := next(filter(None, members), None))}
        judge.confirm(check, [e for e in found if found[e] and e not in wrong and judge.shows(self.view, e)])
        if wrong:
            judge.contradict(check, wrong)
            judge.report(check, next(iter(wrong.values())))

    def _resynchronise(self) -> None:
        """The copy takes the recorded values, or drops the entity on a recorded absence."""
        if self.absent:
            self.replica.drop(self.view.type, self.key)
        elif self.shown is not None:
            is_sparse = self.replica.model.routes[self.call.tool].sparse
            left_out = dict.fromkeys(() if is_sparse else self.view.projection.stored, MISSING)
            self.replica.take(self.view.type, self.key, {**left_out, **self.shown})

    def _show_again(self) -> None:
        """A read of one field leaves the rest of the entity as unknown as it was."""
        if self.type.is_document or not self.view.projection.part:
            self.replica.taint.know(self.view.type, self.key, self.record)


def _sent_members(effect: Effect, held: Json, shown: Mapping[str, Json]) -> list[Difference | None]:
    """How each member that a write sent, and the read shows, differs."""
    sent = sorted((each for each in effect.sent if each[0] in shown), key=str)
    return [difference(at(held, each), at(shown, each), set(), each) for each in sent]
