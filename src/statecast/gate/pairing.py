"""Pairing the ids and times that rules generate with those that the application made.

A `Pairing` is the mint of a replay. Each value that it hands out is a *draw*. Where an answer differs from its record
in a drawn value, whole or inside a text or a member's name, the recorded value is proposed for that draw. Once a
proposal is kept the draw gives the recorded value, so later requests, orders and digests need no translation.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse, islice
from statistics import median_low
from typing import NamedTuple, TypeAlias

from statecast.capture import Capture, Record
from statecast.gate.comparison import CLOCK_WINDOW
from statecast.gate.evidence import Difference
from statecast.rules.facts import Facts
from statecast.rules.generated import Clock, Generated, Token
from statecast.values import MISSING, Json, Pointer, text_of
from statecast.values.clocks import alike, read_clock

_SLACK = 2  # Seconds by which two clocks that agree may differ.
_RIVALS = 3  # How many draws of one value are tried, latest first.
_PIECES = tuple(map(re.compile, (r"(?s).+", r"[^/?&=\s\"]+", r"[\w-]+", r"[A-Za-z0-9]+", r"\d+")))

Slot: TypeAlias = tuple[int, str, Pointer, int]
"""Names a draw on every run: its record's position, the type, the field, and how many were drawn for it before."""


class Draw(NamedTuple):
    slot: Slot
    rule: Generated
    facts: Facts
    value: Json


class Pairing:
    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.recorded: dict[Slot, Json] = {}
        self.rejected: set[tuple[Slot, Json]] = set()
        self.draws: dict[int, list[Draw]] = {}  # By position, those of the record's latest run.
        self._by_text: dict[str, dict[Slot, Draw]] = defaultdict(dict)
        self._first: dict[Json, int] = {}  # The position that first showed a value, or a value under a name.
        for record in capture.records:
            for name, value in scalars([record.answer, record.location]):
                self._first.setdefault(value, record.position)
                self._first.setdefault((name, value), record.position)
        self._skew = self._find_skew()
        self.begin(capture.records[0])

    def begin(self, record: Record) -> None:
        for draw in self.draws.get(record.position, ()):
            self._by_text[text_of(draw.value)].pop(draw.slot, None)
        self._record, self.draws[record.position] = record, []
        self._drawn: Counter[tuple[str, Pointer]] = Counter()

    def __call__(self, rule: Generated, facts: Facts) -> Json:
        position, place = self._record.position, (facts.type, rule.pointer)
        slot = (position, *place, self._drawn[place])
        self._drawn[place] += 1
        facts = replace(facts, now=self._record.start + (self._skew or 0) if self.capture.timed else facts.now)
        draw = Draw(slot, rule, facts, self.recorded[slot] if slot in self.recorded else rule.generate(facts))
        self.draws[position].append(draw)
        self._by_text[text_of(draw.value)][slot] = draw
        return draw.value

    def settle(self, answer: Json) -> None:
        """The record was reproduced, so the draws that its answer shows need no other value."""
        if draws := self.draws[self._record.position]:
            shown = {value for _, value in scalars(answer)}
            self.recorded.update((draw.slot, draw.value) for draw in draws if draw.value in shown)

    def proposals(self, differences: Iterable[Difference]) -> list[tuple[Slot, Json]]:
        found: dict[tuple[Slot, Json], None] = {}
        for ours, theirs in _counterparts(list(differences), self._draws_of):
            draws = self._draws_of(ours)
            for slot in islice(filterfalse(self.recorded.__contains__, reversed(draws)), _RIVALS):
                with suppress(ValueError):
                    value = type(draws[slot].value)(theirs)
                    if self._fits(draws[slot], value):
                        found[slot, value] = None
        return [proposal for proposal in found if proposal not in self.rejected]

    def _draws_of(self, text: str) -> dict[Slot, Draw]:
        return self._by_text.get(text) or self._by_text.get(text.lstrip("0"), {})

    def is_same_moment(self, difference: Difference) -> bool:
        """One drawn time stands for all the stamps of its write, and for each at any precision."""
        pointer, ours, theirs = difference
        drawn, shown = read_clock(ours), read_clock(theirs)
        if not (drawn and shown and alike(drawn[1], shown[1]) and (draws := self._by_text.get(text_of(ours)))):
            return False
        gap, resolution = abs(drawn[0] - shown[0]), max(drawn[1].resolution, shown[1].resolution)
        first = self._first.get((pointer[-1], theirs), 0)
        moved_on = self._first.get((pointer[-1], ours), first) < first
        is_new = self._first.get(theirs, 0) >= next(iter(draws))[0]
        return gap < resolution * 0.99 or (gap <= _SLACK and is_new and not moved_on)

    def _fits(self, draw: Draw, value: Json) -> bool:
        if draw.slot[0] > self._record.position or not draw.rule.could_give(value, draw.facts):
            return False
        is_new = self._first.get(value, draw.slot[0]) >= draw.slot[0]
        if not (isinstance(draw.rule, Clock) and (drawn := read_clock(draw.value)) and (shown := read_clock(value))):
            return is_new or not isinstance(draw.rule, Token)
        is_near = -_SLACK - shown[1].resolution <= shown[0] - drawn[0] <= CLOCK_WINDOW
        return (is_near and (is_new or shown[1].resolution >= 1)) or (is_new and self._skew is None)

    def _find_skew(self) -> float | None:
        """How far the application's clock is ahead of the recorder's. None unless most new stamps agree."""
        offsets = []
        for record in self.capture.records if self.capture.timed else ():
            fresh = (value for _, value in scalars(record.answer) if self._first[value] == record.position)
            clocks = filter(None, map(read_clock, fresh)) if record.method != "GET" else ()
            if own := [instant - record.start for instant, format_ in clocks if format_.resolution <= 1]:
                offsets.append(min(own, key=abs))
        usual = median_low(offsets or [0])
        agreeing = sum(abs(offset - usual) <= _SLACK for offset in offsets)
        return usual if agreeing > max(len(offsets) / 2, abs(usual) > _SLACK) else None


def scalars(value: Json, name: str | int = "") -> Iterator[tuple[str | int, Json]]:
    """Each text and number in `value`, with the name of the member that holds it."""
    pending = [(name, value)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(name, element) for element in value]
        elif type(value) in (str, int, float):
            yield name, value


def _counterparts(differences: list[Difference], is_drawn: Callable[[str], object]) -> Iterator[tuple[str, str]]:
    """Texts of ours, each with a recorded one that may stand in its place."""
    for _, ours, theirs in differences:
        if type(ours) is type(theirs) and type(ours) in (str, int, float):
            yield from _drawn_pieces(text_of(ours), text_of(theirs), is_drawn)
    extra = (str(pointer[-1]) for pointer, _, theirs in differences if theirs is MISSING)
    yield from zip(extra, (str(pointer[-1]) for pointer, ours, _ in differences if ours is MISSING), strict=False)
    # A list in the order of random ids shows a new one in another place.
    texts = [(pointer[-1], a, b) for pointer, a, b in differences if isinstance(a, str) and isinstance(b, str)]
    mine, recorded = {(name, a) for name, a, _ in texts}, {(name, b) for name, _, b in texts}
    for name, ours in sorted(mine - recorded, key=str)[:8]:
        yield from sorted((ours, theirs) for other, theirs in recorded - mine if other == name)[:8]


def _drawn_pieces(ours: str, theirs: str, is_drawn: Callable[[str], object]) -> Iterator[tuple[str, str]]:
    """The largest first. One that was drawn is not taken apart, or a token's digits would pass for a counter."""
    for pattern in _PIECES:
        for mine, recorded in zip(pattern.findall(ours), pattern.findall(theirs), strict=False):
            if mine != recorded and is_drawn(mine):
                yield mine, recorded
                ours, theirs = ours.replace(mine, " ", 1), theirs.replace(recorded, " ", 1)
