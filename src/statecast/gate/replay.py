"""The one replay, for learned and written rules: every record in order, through the engine that serves.

A state is a value, so going back costs nothing. When an answer suggests recorded values for earlier draws, the records
since then run again with them, and the pairs are kept only if fewer values differ. An allowance for each record bounds
that work. Past it, a value that could be paired with a distant draw is taken as paired.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from statecast import engine
from statecast.capture import Record
from statecast.engine.calls import recorded_call
from statecast.errors import Refusal
from statecast.gate.comparison import as_asked, differences, ignored_in
from statecast.gate.evidence import Difference
from statecast.gate.pairing import Pairing, Slot
from statecast.model import Model
from statecast.rules.facts import Call
from statecast.state import State
from statecast.values import MISSING, Json, Pointer

_RERUNS = 3000  # The allowance of records to run again: this many, and _RERUNS_EACH for each record.
_RERUNS_EACH = 4
_NEAR = 4  # So few records may always run again.
_NO_ANSWER = 1000  # What a refusal or another status weighs, in differing values.
_PASSING = (0, 304, 401, 429, 502, 503, 504)  # These tell of the connection or the login, not of the state.


class Step(NamedTuple):
    """One record, replayed. Pointers start with "status", "location" or "body"."""

    record: Record
    call: Call
    before: State
    after: State
    result: engine.Result | None = None
    refusal: Refusal | None = None  # Also "withheld" for a write that is not served, and "unusable" for a record.
    differences: tuple[Difference, ...] = ()  # In values that the result is sure of.
    excused: tuple[Difference, ...] = ()  # In values that it names as uncertain.

    @property
    def distance(self) -> int:
        differing = (*self.differences, *self.excused)
        return _NO_ANSWER if self.refusal or (differing and differing[0].pointer == ("status",)) else len(differing)


def replay(model: Model, pairing: Pairing | None = None) -> list[Step]:
    """Of the pairing's capture, if one is given. With the pairing of an earlier replay, each record runs once."""
    return _Replay(model, pairing or Pairing(model.capture)).run()


def again(model: Model, pairing: Pairing, steps: Iterable[Step]) -> list[Step]:
    """Each step once more, from the state that it had before it."""
    replaying = _Replay(model, pairing)
    return [replaying._step(step.record, step.before) for step in steps]


class _Replay:
    def __init__(self, model: Model, pairing: Pairing) -> None:
        self.model, self.pairing = model, pairing
        self.routes = {record: route for route in pairing.capture.routes for record in route.records}
        self.allowance = _RERUNS + _RERUNS_EACH * len(self.routes)
        self.steps: list[Step] = []
        self.assumed: dict[Slot, Json] = {}  # Pairs that were past the allowance.

    def run(self) -> list[Step]:
        for record in self.pairing.capture.records:
            self.steps.append(self._step(record, self.steps[-1].after if self.steps else self.model.start))
            while self.steps[-1].distance and self._pair():
                pass
            if not self.steps[-1].distance:
                self.pairing.settle(record.answer)
        return self.steps

    def _pair(self) -> bool:
        """Tries the last step's proposals together, then one by one."""
        step = self.steps[-1]
        proposals = self.pairing.proposals((*step.differences, *step.excused))
        together: dict[Slot, Json] = {}
        for slot, value in proposals:
            if value not in together.values():
                together.setdefault(slot, value)
        if self.allowance <= 0 and any(slot[0] < len(self.steps) - _NEAR for slot in together):
            taken = [value for slot, value in together.items() if self.assumed.setdefault(slot, value) == value]
            left = (found for found in step.differences if found.recorded not in taken)
            self.steps[-1] = step._replace(differences=tuple(left))
            return False
        if len(together) > 1 and self._improves(together):
            return True
        for slot, value in proposals:
            if (self.allowance > 0 or slot[0] >= len(self.steps) - _NEAR) and self._improves({slot: value}):
                return True
            self.pairing.rejected.add((slot, value))
        return False

    def _improves(self, pairs: dict[Slot, Json]) -> bool:
        first = min(slot[0] for slot in pairs)
        distance = sum(step.distance for step in self.steps[first:])
        self.pairing.recorded.update(pairs)
        if self._run_again(first) < distance:
            return True
        for slot in pairs:
            del self.pairing.recorded[slot]
        self._run_again(first)
        return False

    def _run_again(self, first: int) -> int:
        state = self.steps[first].before
        for position in range(first, len(self.steps)):
            self.steps[position] = step = self._step(self.steps[position].record, state)
            state = step.after
        self.allowance -= len(self.steps) - first
        return sum(step.distance for step in self.steps[first:])

    def _step(self, record: Record, state: State) -> Step:
        call = recorded_call(self.routes[record], record)
        step = Step(record, call, state, state)
        self.pairing.begin(record)
        if record.body_problem or not self.model.serves(call.tool):
            return step._replace(refusal=Refusal("unusable" if record.body_problem else "withheld", "it was not run."))
        try:
            result, after = engine.answer(self.model, state, call, self.pairing)
        except Refusal as refusal:
            return step._replace(refusal=refusal)
        if record.status in _PASSING and record.status != result.status:
            return step._replace(refusal=Refusal("unusable", f"the status {record.status} says nothing of the state."))
        guessed = [("body", *pointer) if pointer else () for pointer in result.uncertain]
        sure: list[Difference] = []
        excused: list[Difference] = []
        for found in self._compare(record, call, result):
            if not self.pairing.is_same_moment(found):
                (excused if any(covers(guess, found.pointer) for guess in guessed) else sure).append(found)
        # What the application turned down changed nothing, whatever the rules made of it.
        return Step(record, call, state, state if record.rejected else after, result, None, (*sure,), (*excused,))

    def _compare(self, record: Record, call: Call, result: engine.Result) -> Iterator[Difference]:
        if result.status != record.status:
            yield Difference(("status",), result.status, record.status)
            return
        if record.location and (result.location or record.answer is None) and result.location != record.location:
            yield Difference(("location",), result.location or MISSING, record.location)
        view = None if call.tool in self.model.written.handlers else self.model.views.get(call.tool)
        ignored = {("body", *pointer) for pointer in ignored_in(self.model, view, view.pointer)} if view else set()
        if not record.answer_problem:
            yield from differences(as_asked(record, result.body), record.answer, ignored, ("body",))


def covers(guess: Pointer, pointer: Pointer) -> bool:
    return len(guess) <= len(pointer) and all(
        a == "*" or str(a) == str(b) for a, b in zip(guess, pointer, strict=False)
    )
