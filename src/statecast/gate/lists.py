"""Checking a later read of a list."""

from functools import cached_property
from itertools import count, takewhile

from statecast.capture import Record
from statecast.engine.reads import Listed, show_list
from statecast.errors import Refusal
from statecast.gate.checks import Check, Judge
from statecast.gate.comparison import as_asked, difference, ignored_in
from statecast.gate.effects import Effect
from statecast.gate.evidence import Difference
from statecast.gate.prefixes import NEVER
from statecast.gate.replica import Replica
from statecast.model.types import where_of
from statecast.model.views import ListView, line_of
from statecast.rules.facts import Call
from statecast.state import Key
from statecast.values import MISSING, Json, Pointer, at, put


class ListRead:
    def __init__(self, replica: Replica, view: ListView, call: Call, record: Record) -> None:
        self.replica, self.view, self.call, self.record = replica, view, call, record
        self.where = where_of(view.address, call)
        self.check = Check(call.tool, view, record, (view.type, self.where))
        given = dict(self.where)
        self.scope: Key = tuple(given[part] for part in takewhile(given.__contains__, count()))
        self.keys = [key for key, _ in replica.evidence.shown.get(record.position, ())]
        self.refused = False
        self.listed: Listed | None = None
        try:
            self.listed = show_list(replica.model, replica.state, view, call)
        except Refusal:
            self.refused = True

    @property
    def is_comparable(self) -> bool:
        """Serving would not replay it, and no write to its collection was running."""
        answered = self.refused or self.listed is not None
        return answered and not self.replica.running.overlap(self.record, self.view.type, self.scope)

    def judge(self, judge: Judge) -> bool:
        """Gives whether the check passed."""
        check = self.check
        if (found := self.difference(in_order=True)) is None:
            judge.confirm(
                check, [each for each in judge.exercised(check, self._in_sight()) if self._shows(judge, each)]
            )
        elif (blamed := [each for each in judge.exercised(check) if not self._is_followed(each)]) or not self._unknown:
            judge.contradict(check, blamed)
            judge.blame_side_effects(check)
            judge.report(check, found)
        judge.close(check)
        return found is None

    def difference(self, *, in_order: bool) -> Difference | None:
        if (listed := self.listed) is None:
            return Difference((), MISSING, self.record.answer)
        body, answer, (pointer, ignored) = listed.result.body, self.record.answer, self._layout()
        is_certain = listed.page is not None and not self._unknown
        is_ordered = in_order and is_certain and bool(self.view.habits.order or listed.query.sort)
        ours, theirs = at(body, pointer), at(answer, pointer)
        if is_ordered or not (isinstance(ours, list) and isinstance(theirs, list) and len(self.keys) == len(theirs)):
            return difference(as_asked(self.record, body), answer, ignored)
        members = {entity.key: member for entity, member in zip(listed.shown, ours, strict=True)}
        found = self._member_difference(members, theirs, pointer, ignored)
        return found or (difference(put(body, pointer, theirs), answer, ignored) if is_certain else None)

    def _layout(self) -> tuple[Pointer, set[Pointer]]:
        """Where the recorded answer has its array, and the places that are not compared."""
        fitting = (e for e in self.view.envelopes if isinstance(at(self.record.answer, e.pointer or ()), list))
        envelope = next(fitting, None)
        pointer = (envelope.pointer or ()) if envelope else self.view.pointer
        return pointer, ignored_in(self.replica.model, self.view, pointer) | set(envelope.uncertain if envelope else ())

    def _member_difference(
        self, ours: dict[Key, Json], theirs: list[Json], pointer: Pointer, ignored: set[Pointer]
    ) -> Difference | None:
        """In any order, less the unknown entities. Recorded membership tells only of shared and deleted members."""
        is_computed = bool(self.listed and self.listed.page)
        for index, (key, member) in enumerate(zip(self.keys, theirs, strict=True)):
            compared = key not in self._unknown and (is_computed or key in ours or self._is_deleted(key))
            own = as_asked(self.record, ours.get(key, MISSING), (*pointer, index))
            if compared and (found := difference(own, member, ignored, (*pointer, index))):
                return found
        accounted = self._unknown.union(self.keys)
        extra = [member for key, member in ours.items() if key not in accounted] if is_computed else []
        return Difference((*pointer, len(theirs)), extra[0], MISSING) if extra else None

    @cached_property
    def _unknown(self) -> set[Key]:
        taint, type_ = self.replica.taint, self.view.type
        if taint.last_write(type_, self.scope) == NEVER:
            return set()
        held = (entity.key for entity in self.replica.state.find(type_, self.where))
        return {key for key in (*held, *self.keys) if taint.is_unknown(type_, key)}

    def _is_deleted(self, key: Key) -> bool:
        return self.replica.ledger.was_written(self.view.type, key) and not self.replica.state.get(self.view.type, key)

    def _is_followed(self, effect: Effect) -> bool:
        """Whether an unmodelled write to the effect's collection came after it, which may explain any mismatch."""
        return self.replica.taint.last_write(self.view.type, effect.entity.key[:-1]) > effect.record.position

    def _in_sight(self) -> set[Key] | None:
        """The entities that the list can show anything of. None for a whole list, whose silence tells too."""
        if not (page := self.listed and self.listed.page):
            return set(self.view.lines[line_of(self.call)].members)
        return self._shared if page.offset or page.has_more else None

    def _shows(self, judge: Judge, effect: Effect) -> bool:
        if self.replica.taint.is_unknown(self.view.type, effect.entity.key):
            return False
        if effect.new and effect.new.key in self._shared:
            return judge.shows(self.view, effect)
        return self._shows_removal(effect)

    @cached_property
    def _shared(self) -> set[Key]:
        return {entity.key for entity in self.listed.shown}.intersection(self.keys) if self.listed else set()

    def _shows_removal(self, effect: Effect) -> bool:
        """Whether the list would hold the entity but for the write."""
        listed, old = self.listed, effect.old
        if listed is None or old is None or (effect.new and effect.new.key in self._matched):
            return False
        if (page := listed.page) is None:
            return effect.new is None and self.keys == [each.key for each in listed.shown]
        return bool(self.view.habits.run(page.call, page.reader, [old], listed.query).matched)

    @cached_property
    def _matched(self) -> set[Key]:
        return {entity.key for entity in self.listed.page.matched} if self.listed and self.listed.page else set()

    def resynchronise(self) -> None:
        """The copy takes the listed entities, and drops those that a list of the whole collection lacks."""
        page = self.listed.page if self.listed else None
        if page and len(page.shown) == len(page.whole) and not self.view.counts_only:
            for key in self._matched.difference(self.keys):
                self.replica.drop(self.view.type, key)
        for key, fields in self.replica.evidence.shown.get(self.record.position, ()):
            self.replica.take(self.view.type, key, fields)
