"""A recorded step as a test that a rule passes or fails."""

from __future__ import annotations

from dataclasses import dataclass

from statecast.errors import Refusal
from statecast.gate.comparison import CLOCK_WINDOW
from statecast.learn import priors
from statecast.learn.observe.steps import UNKNOWN, Step
from statecast.learn.study import Study
from statecast.rules.facts import Facts, Rule
from statecast.rules.generated import Clock, Generated, generate
from statecast.rules.links import Link
from statecast.values import MISSING, Json, Pointer, at, same, spread, text_of
from statecast.values.clocks import read_clock


@dataclass(eq=False)
class Example:
    step: Step
    facts: Facts
    wanted: dict[str, Json]  # A name that it lacks was not observed.
    known_before: dict[str, Json]
    timed: bool

    def __post_init__(self) -> None:
        self.facts.mint = self._mint

    def want(self, pointer: Pointer) -> Json:
        return at(self.wanted, pointer) if pointer[0] in self.wanted else UNKNOWN

    def old(self, pointer: Pointer) -> Json:
        return at(self.known_before, pointer) if pointer[0] in self.known_before else UNKNOWN

    def changed(self, pointer: Pointer, link: Link | None = None) -> bool:
        return (old := self.old(pointer)) is not UNKNOWN and not _alike(old, self.want(pointer), link)

    def passes(self, rule: Rule, pointer: Pointer, link: Link | None = None) -> bool:
        try:
            got = rule.value(self.facts)
        except Refusal:
            return False
        return got is not UNKNOWN and _alike(got, self.want(pointer), link)

    def _mint(self, rule: Generated, facts: Facts) -> Json:
        value = self.want(rule.pointer)
        if not rule.could_give(value, facts) or (isinstance(rule, Clock) and not self._is_stamped(rule, value)):
            return UNKNOWN
        return value

    def _is_stamped(self, rule: Clock, value: Json) -> bool:
        clock = read_clock(value)
        assert clock
        early, resolution = rule.instant(self.facts) - clock[0], clock[1].resolution
        if same(value, self.old(rule.pointer)):
            # It may have been stamped again within one tick of a coarse clock.
            return self.timed and early <= resolution + priors.CLOCK_JITTER
        return not self.timed or -CLOCK_WINDOW <= early <= max(CLOCK_WINDOW, resolution)


def example_of(study: Study, step: Step) -> Example:
    state = study.around[step][0]
    held = state.get(step.type, step.old_key) if step.old_key else None
    before = MISSING if step.kind == "create" else _present({**(held.fields if held else {}), **step.before})
    key = list((step.key or ())[:-1] if step.kind == "create" else step.old_key or ())
    fields = _present({**(before if isinstance(before, dict) else {}), **step.after, **step.presumed})
    now = step.record.start + study.skew
    facts = Facts(step.call, study.reader(state), generate, step.type, key, before, fields, now=now)
    return Example(
        step, facts, step.after | step.presumed, {} if step.kind == "create" else step.before, study.capture.timed
    )


def _present(fields: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not MISSING}


def _alike(a: Json, b: Json, link: Link | None) -> bool:
    """Copies are alike when they are of the same entities, since the rest follows those whenever it is read."""
    if not (link and link.embedded and a and b and isinstance(a, list) == isinstance(b, list)):
        return same(a, b)
    ours, theirs = (sorted(map(text_of, spread(each, link.inner))) for each in (a, b))
    return ours == theirs and len(spread(a, ())) == len(ours)
