"""Values that the application makes up. Ours are deterministic and take the recorded form."""

from __future__ import annotations

import hashlib
import itertools
import uuid
from abc import abstractmethod
from dataclasses import dataclass

from statecast.errors import Refusal
from statecast.rules.facts import Facts, Rule, Source, name_source
from statecast.state import Attribute, Mark, Where
from statecast.values import Json, Pointer, at, kind_of
from statecast.values.clocks import ClockFormat, alike, read_clock
from statecast.values.words import UUID, split_serial

_CENTURY = 100 * 365 * 86400


@dataclass(frozen=True, slots=True)
class Generated(Rule):
    moves_on = True
    pointer: Pointer

    def value(self, facts: Facts) -> Json:
        return facts.mint(self, facts)

    @abstractmethod
    def generate(self, facts: Facts) -> Json: ...

    @abstractmethod
    def could_give(self, recorded: Json, facts: Facts) -> bool:
        """Whether a recorded value has the form that `generate` gives."""


def generate(rule: Generated, facts: Facts) -> Json:
    """The mint that serving uses."""
    return rule.generate(facts)


@dataclass(frozen=True, slots=True)
class Clock(Generated):
    format: ClockFormat
    plus_seconds: Source | None = None

    def instant(self, facts: Facts) -> float:
        seconds = facts.get(self.plus_seconds) if self.plus_seconds else 0
        if kind_of(seconds) != "number" or not 0 <= seconds <= _CENTURY:
            raise Refusal("invalid_body", f"{name_source(self.plus_seconds or ())} must be a number of seconds.")
        return float(facts.now + seconds)

    def generate(self, facts: Facts) -> Json:
        return self.format.write(self.instant(facts))

    def could_give(self, recorded: Json, facts: Facts) -> bool:
        clock = read_clock(recorded)
        return clock is not None and alike(clock[1], self.format)

    def sources(self) -> tuple[Source, ...]:
        return (self.plus_seconds,) if self.plus_seconds else ()

    def describe(self) -> str:
        return "the clock" + (f" plus {name_source(self.plus_seconds)} seconds" if self.plus_seconds else "")


@dataclass(frozen=True, slots=True)
class Sequence(Generated):
    prefix: str | None = None  # None for an integer; else the value is text.
    width: int = 0  # Of the digits, where they are padded with zeros.
    scoped: bool = False  # Counts within the collection, not the type.
    reuses: bool = False  # Goes by the largest value held, so a deleted one can come back.
    floor: int = 0  # The value before the first one recorded, where no entity shows it.
    is_identity: bool = False
    among: Attribute | None = None  # Counts among the entities that share this value, by the largest one held.

    def mark(self, facts: Facts) -> Mark:
        return facts.type, self.pointer, tuple(facts.key) if self.scoped else None

    def next(self, facts: Facts) -> int:
        state = facts.reader.state
        if not self.reuses and self.among is None:
            return max(state.marks.get(self.mark(facts)) or 0, self.floor) + 1
        where: Where = tuple(enumerate(facts.key)) if self.scoped else ()
        if self.among is not None:
            where = tuple((self.among, text) for text in facts.draft.texts(self.among))
        held = state.find(facts.type, where)
        serials = (split_serial(at(entity.fields, self.pointer)) for entity in held)
        return max((serial[1] for serial in serials if serial), default=0) + 1

    def generate(self, facts: Facts) -> Json:
        number = self.next(facts)
        return number if self.prefix is None else f"{self.prefix}{number:0{self.width}}"

    def could_give(self, recorded: Json, facts: Facts) -> bool:
        serial = split_serial(recorded)
        return serial is not None and serial[0] == self.prefix and (self.is_identity or serial[1] == self.next(facts))

    def describe(self) -> str:
        if self.among is not None:
            return "the next number among those of the same parent"
        return f"the next number in the {'collection' if self.scoped else 'type'}" + (", reused" if self.reuses else "")


@dataclass(frozen=True, slots=True)
class Revision(Generated):
    """One counter for the whole application, which every write moves on."""

    start: int
    as_text: bool = False

    def generate(self, facts: Facts) -> Json:
        number = self.start + facts.reader.state.history.writes
        return str(number) if self.as_text else number

    def could_give(self, recorded: Json, facts: Facts) -> bool:
        return isinstance(recorded, str if self.as_text else int)

    def describe(self) -> str:
        return "the application's count of writes"


@dataclass(frozen=True, slots=True)
class Token(Generated):
    """A random-looking string: for each character, the alphabet that it is drawn from. With none, a UUID."""

    alphabets: tuple[str, ...] = ()

    def generate(self, facts: Facts) -> Json:
        state = facts.reader.state
        for attempt in itertools.islice(itertools.count(), 10_000):
            seed = f"{facts.seed}|{facts.call.tool}|{self.pointer}|{state.history.writes}|{attempt}"
            value = self._spell(seed.encode())
            if not facts.type or not state.count(facts.type, ((self.pointer, value),)):
                return value
        raise Refusal("resource_constraint", "the identities of this form are used up. Delete some entities.")

    def _spell(self, seed: bytes) -> str:
        if not self.alphabets:
            return str(uuid.UUID(bytes=hashlib.sha256(seed).digest()[:16], version=4))
        blocks = range(len(self.alphabets) // 32 + 1)
        stream = b"".join(hashlib.sha256(b"%d|%s" % (block, seed)).digest() for block in blocks)
        return "".join(alphabet[byte % len(alphabet)] for alphabet, byte in zip(self.alphabets, stream, strict=False))

    def could_give(self, recorded: Json, facts: Facts) -> bool:
        return isinstance(recorded, str) and bool(self.alphabets or UUID.fullmatch(recorded))

    def describe(self) -> str:
        return f"a new token of {len(self.alphabets)} characters" if self.alphabets else "a new UUID"
