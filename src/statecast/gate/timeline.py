"""The write gate: every record in order, on a copy of the initial state."""

from statecast.capture import Record, Route
from statecast.engine.calls import recorded_call
from statecast.gate.checks import Judge, is_absence
from statecast.gate.comparison import as_asked, difference
from statecast.gate.evidence import Difference, Evidence, Findings, Mismatch
from statecast.gate.items import ItemRead
from statecast.gate.ledger import Subject
from statecast.gate.lists import ListRead
from statecast.gate.replica import Replica
from statecast.model import Model
from statecast.model.views import ItemView


def replay_timeline(model: Model, evidence: Evidence) -> Findings:
    gate = _Gate(model, evidence)
    findings = gate.run()
    if gate.unchecked:
        drift = _Drift(model, evidence).run().mismatches
        findings.mismatches += [each for each in drift if each.record in gate.unchecked]
        findings.mismatches.sort(key=lambda each: each.record.position)
    return findings


class _Gate:
    def __init__(self, model: Model, evidence: Evidence) -> None:
        self.model, self.evidence = model, evidence
        self.replica = Replica(model, evidence)
        self.judge = Judge(self.replica)
        self.unchecked: set[Record] = set()  # The reads of lists that were not checked again.
        self._failed: set[Subject] = set()

    def run(self) -> Findings:
        routes = {record: route for route in self.model.capture.routes for record in route.records}
        for record in self.model.capture.records:
            if (route := routes.get(record)) and record.position not in self.evidence.initial:
                (self._write if route.changes_state else self._read)(route, record)
        return self.judge.findings

    def _write(self, route: Route, record: Record) -> None:
        """A write's own answer decides no verdict. One that is not reproduced labels the tool's answers stale."""
        written = ((each.type, key) for each in self.evidence.outcomes.get(record.position, ()) for key in each.keys)
        is_unknown = any(self.replica.taint.is_unknown(*each) for each in written)
        result = self.replica.write(route, record)
        if result is None or "stale" in result.provenance or is_unknown or record.answer_problem:
            return
        plan = self.model.plans[route.tool]
        volatile = self.model.types[plan.type].volatile if plan.type else ()
        ignored = {(*case.reply.form.pointer, name) for case in plan.cases if case.reply for name in volatile}
        if found := difference(as_asked(record, result.body), record.answer, ignored):
            self.judge.findings.misanswered.add(route.tool)
            self.judge.findings.mismatches.append(Mismatch(record, route.tool, "", found, (route.tool,)))

    def _read(self, route: Route, record: Record) -> None:
        view = self.model.views.get(route.tool)
        if view is None or (record.answer_problem and not is_absence(record)):
            return
        call = recorded_call(route, record)
        if isinstance(view, ItemView):
            ItemRead(self.replica, view, call, record).check(self.judge)
        elif record.succeeded and (read := ListRead(self.replica, view, call, record)).is_comparable:
            self._list(read)

    def _list(self, read: ListRead) -> None:
        if read.check.subject in self._failed or not self.replica.taint.checks_list(read.view.type, read.scope):
            self.unchecked.add(read.record)
        elif not read.judge(self.judge):
            self._failed.add(read.check.subject)


class _Drift(_Gate):
    """Goes on comparing the lists that the verdicts gave up, on a copy that takes what each one shows.

    Its mismatches name the later writes after which such a list changed again, so that those make it stale too.
    """

    def __init__(self, model: Model, evidence: Evidence) -> None:
        super().__init__(model, evidence)
        self._last: dict[Subject, Difference | None] = {}

    def _list(self, read: ListRead) -> None:
        check, found = read.check, read.difference(in_order=False)
        is_excused = self.replica.taint.last_write(read.view.type, read.scope) > self.judge.previous(check)
        if found and not is_excused and found != self._last.get(check.subject):
            self.judge.report(check, found)
        if found or is_excused:
            read.resynchronise()
        self._last[check.subject] = found
        self.judge.close(check)
