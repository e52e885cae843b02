"""Comparing what the engine answers with what was recorded."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from statecast.capture import Record
from statecast.gate.evidence import Difference, Outcome
from statecast.model import Model
from statecast.model.views import ItemView, View
from statecast.rules.facts import Facts
from statecast.rules.generated import Clock, Generated
from statecast.values import ANY, MISSING, Json, Pointer, at, generalised, kind_of, same
from statecast.values.clocks import read_clock

CLOCK_WINDOW = 600


class Unseen:
    """A generated value that no record showed at the time. A later read may show any value of its form."""

    __slots__ = ()


class _Text(Unseen, str):
    __slots__ = ()


class _Integer(Unseen, int):
    pass


_UNSEEN: dict[type, Callable[[Json], Json]] = {str: _Text, int: _Integer, float: lambda value: _Integer(value)}


class RecordedMint:
    """Gives one recorded write's generated fields the values that they were seen to take."""

    def __init__(self, record: Record, outcomes: Iterable[Outcome], skew: float) -> None:
        self.now = record.start + skew
        self.outcomes = [outcome for outcome in outcomes if outcome.key]
        self.queues: dict[tuple[str, Pointer], deque[Json]] = {}

    def __call__(self, rule: Generated, facts: Facts) -> Json:
        place = facts.type, rule.pointer
        if place not in self.queues:
            self.queues[place] = deque(
                at(each.fields, rule.pointer) for each in self.outcomes if each.type == facts.type
            )
        value = self.queues[place].popleft() if self.queues[place] else MISSING
        if value is not MISSING:
            return value
        if isinstance(rule, Clock):
            facts.now = self.now
        value = rule.generate(facts)
        return _UNSEEN[type(value)](value)


def ignored_in(model: Model, view: View, pointer: Pointer) -> set[Pointer]:
    """The volatile places of an answer whose entity, or array of them, is at `pointer`."""
    start = pointer if isinstance(view, ItemView) else (*pointer, ANY)
    volatile = model.types[view.type].volatile
    names = (name for name, stored in view.projection.names.items() if stored in volatile)
    return {*view.volatile, *((*start, name) for name in names)}


def as_asked(record: Record, body: Json, place: Pointer = ()) -> Json:
    """An answer, or its part at `place`, without the members that the record, if it is sparse, did not ask for."""
    return _only(body, at(record.answer, place)) if record.operation and record.operation.sparse else body


def _only(ours: Json, theirs: Json) -> Json:
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return list(map(_only, ours, theirs))
    both = isinstance(ours, dict) and isinstance(theirs, dict)
    return {name: value for name, value in ours.items() if name in theirs} if both else ours


def differences(expected: Json, recorded: Json, ignored: set[Pointer], here: Pointer = ()) -> Iterator[Difference]:
    """The one comparison of values. Arrays of two lengths differ as a whole."""
    if same(expected, recorded) or (ignored and generalised(here) in ignored):
        return
    if isinstance(expected, dict) and isinstance(recorded, dict):
        for name in recorded | expected:
            yield from differences(expected.get(name, MISSING), recorded.get(name, MISSING), ignored, (*here, name))
    elif isinstance(expected, list) and isinstance(recorded, list) and len(expected) == len(recorded):
        for index, (ours, theirs) in enumerate(zip(expected, recorded, strict=True)):
            yield from differences(ours, theirs, ignored, (*here, index))
    elif not _could_be(expected, recorded):
        yield Difference(here, expected, recorded)


def difference(expected: Json, recorded: Json, ignored: set[Pointer], here: Pointer = ()) -> Difference | None:
    return next(differences(expected, recorded, ignored, here), None)


def _could_be(expected: Json, recorded: Json) -> bool:
    if not isinstance(expected, Unseen) or kind_of(expected) != kind_of(recorded):
        return False
    if not (drawn := read_clock(expected)):
        return True
    shown = read_clock(recorded)
    return shown is not None and -1 - drawn[1].resolution <= shown[0] - drawn[0] <= CLOCK_WINDOW
