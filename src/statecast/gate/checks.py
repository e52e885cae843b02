"""Attribution: what a check that passed or failed says of the writes that it exercises."""

from collections.abc import Iterable
from typing import NamedTuple

from statecast.capture import Record
from statecast.gate.effects import Effect
from statecast.gate.evidence import Difference, Findings, Mismatch
from statecast.gate.ledger import Subject
from statecast.gate.prefixes import NEVER
from statecast.gate.replica import Replica
from statecast.gate.taint import segments_of
from statecast.model.types import VALUE
from statecast.model.views import View
from statecast.state import Key
from statecast.values import is_within

ABSENT = (400, 404, 410)


def is_absence(record: Record) -> bool:
    return record.status in ABSENT or (record.succeeded and record.answer_is_json and record.answer is None)


class Check(NamedTuple):
    """One read of one entity or list."""

    tool: str
    view: View
    record: Record
    subject: Subject


class Judge:
    def __init__(self, replica: Replica) -> None:
        self.replica, self.findings = replica, Findings()
        self._checked: dict[Subject, int] = {}

    def exercised(self, check: Check, among: Iterable[Key] | None = None) -> list[Effect]:
        """The read that a write was learned from checks nothing of that write."""
        observed_in, position = self.replica.evidence.observed_in, check.record.position
        pending = self.replica.ledger.pending(check.subject, among)
        return [each for each in pending if observed_in.get((each.record.position, each.entity.type)) != position]

    def shows(self, view: View, effect: Effect) -> bool:
        """Whether a view shows an effect: a membership, or a changed field that is not volatile."""
        type_ = self.replica.model.types[view.type]
        visible = view.projection.stored - type_.volatile
        volatile = {(VALUE, *each) for each in view.volatile} if type_.is_document else set()
        return not effect.is_update or any(f[0] in visible and not is_within(f, volatile) for f in effect.changed)

    def confirm(self, check: Check, effects: list[Effect]) -> None:
        for tool in dict.fromkeys(each.tool for each in effects if each.direct):
            self.findings.confirmed.setdefault(tool, []).append(check.record.ordinal)
        self.replica.ledger.settle(check.subject, effects)

    def contradict(self, check: Check, effects: Iterable[Effect]) -> None:
        for effect in effects:
            self.findings.contradicted.setdefault(effect.tool, check.record.ordinal)

    def blame_side_effects(self, check: Check) -> None:
        """Where no write changed what was read, a mismatch is held against the writes on related paths."""
        path = tuple(segments_of(check.record.path))
        is_explained = self.replica.ledger.pending(check.subject) or self._other_side_changed(check)
        for tool, calls in () if is_explained else self.replica.calls.items():
            if calls.related(path) > self.previous(check):
                self.findings.side_effect.setdefault(tool, check.record.ordinal)

    def _other_side_changed(self, check: Check) -> bool:
        """Whether a list of a user's groups differs after a write to a group's users, which leaves it stale."""
        ends = {name: {link.target for link in each.links} for name, each in self.replica.model.types.items()}
        own = ends.pop(check.view.type)
        others = (name for name, theirs in ends.items() if theirs == own and len(own) == 2)
        return any(at > self.previous(check) for name in others for at in self.replica.written[name].values())

    def report(self, check: Check, found: Difference) -> None:
        self.findings.mismatches.append(
            Mismatch(check.record, check.tool, check.view.type, found, self._suspects(check))
        )

    def previous(self, check: Check) -> int:
        """The position of the previous check of the same entity or list."""
        return self._checked.get(check.subject, NEVER)

    def close(self, check: Check) -> None:
        self._checked[check.subject] = check.record.position

    def _suspects(self, check: Check) -> tuple[str, ...]:
        """The tools called since the previous check: those that write this type or a linked one, else all."""
        replica, since = self.replica, self.previous(check)
        type_ = replica.model.types[check.view.type]
        near = {type_.name, *(link.target for link in type_.links), *(link.source for link in type_.incoming)}
        called = [tool for tool, calls in replica.calls.items() if calls.related(()) > since]
        close = [tool for tool in called if any(replica.written[each].get(tool, NEVER) > since for each in near)]
        return tuple(close or called)
