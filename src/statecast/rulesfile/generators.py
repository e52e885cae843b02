"""The times, numbers and tokens that a handler draws. Each goes through the mint, so the gate can pair it."""

from __future__ import annotations

import itertools
import string
from collections import Counter
from dataclasses import dataclass

from statecast.capture import Capture
from statecast.errors import Refusal
from statecast.gate.pairing import scalars
from statecast.rules.facts import Facts
from statecast.rules.generated import Clock, Generated, Token
from statecast.values import Json
from statecast.values.clocks import ClockFormat, IsoFormat, read_clock

_ATTEMPTS = 10_000
_SAMPLED = 200


@dataclass(frozen=True, slots=True)
class Time(Clock):
    plus: float = 0

    def instant(self, facts: Facts) -> float:
        return facts.now + self.plus


@dataclass(frozen=True, slots=True)
class Serial(Generated):
    number: int

    def generate(self, facts: Facts) -> Json:
        return self.number

    def could_give(self, recorded: Json, facts: Facts) -> bool:
        return type(recorded) is int and recorded >= 0

    def describe(self) -> str:
        return "the next number"


@dataclass(frozen=True, slots=True)
class Fresh(Token):
    """A token that is no entity's id. Loading a state winds back the count of writes, which alone would repeat one."""

    def generate(self, facts: Facts) -> Json:
        state = facts.reader.state
        tables = [(name, table.layout.key_length - 1) for name, table in state.tables.items()]
        loaded = state.size if state.history.loaded else ""
        for attempt in itertools.islice(itertools.count(), _ATTEMPTS):
            seed = f"{facts.seed}|{facts.call.tool}|{self.pointer}|{state.history.writes}|{loaded}|{attempt}"
            value = self._spell(seed.encode())
            if not any(state.count(name, ((id_part, value),)) for name, id_part in tables):
                return value
        raise Refusal("resource_constraint", "the identities of this form are used up. Delete some entities.")


def alphabets_like(example: str) -> tuple[str, ...]:
    """Punctuation stays where it is, and the rest is drawn from the smallest usual alphabet that holds it."""
    used = {char for char in example if char.isascii() and char.isalnum()}
    if not used:
        raise ValueError("token() takes a recorded example with letters or digits in it")
    lower, upper, digits = string.ascii_lowercase, string.ascii_uppercase, string.digits
    usual = (digits, digits + lower[:6], digits + upper[:6], digits + lower, digits + upper, digits + lower + upper)
    alphabet = next(letters for letters in usual if used <= set(letters))
    return tuple(alphabet if char in used else char for char in example)


def format_like(example: Json) -> ClockFormat:
    if not (clock := read_clock(example)):
        raise ValueError(f"now() takes a recorded time, as ISO 8601 text or a count since 1970, and not {example!r}")
    return clock[1]


def usual_format(capture: Capture) -> ClockFormat:
    """How the application writes most of the times that fall within the recording, or else most times."""
    began, formats = capture.records[0].start - 86400, Counter[tuple[bool, ClockFormat]]()
    for record in capture.records[-_SAMPLED:]:
        for instant, format_ in filter(None, (read_clock(value) for _, value in scalars(record.answer))):
            is_recent = began <= instant <= capture.write_clock + 86400
            if format_.resolution < 86400 and (is_recent or isinstance(format_, IsoFormat)):
                formats[is_recent, format_] += 1
    return max(formats, key=lambda kind: (kind[0], formats[kind]))[1] if formats else IsoFormat("T", 0, "Z")
