"""Reasons for which the application turns a write down. Each is a test of the write that it would have made."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from statecast.rules.conditions import as_number
from statecast.rules.facts import Facts, Source, name_source
from statecast.rules.links import Link
from statecast.state import Attribute, Entity, Where
from statecast.values import (
    MISSING,
    Json,
    Pointer,
    at,
    format_pointer,
    is_within,
    kind_of,
    quoted,
    same,
    spread,
    text_of,
)


class Constraint(ABC):
    __slots__ = ()

    @abstractmethod
    def broken(self, facts: Facts, held: Entity | None) -> bool:
        """`held` is the entity that the call names, if the state has it."""

    def reads_a_guess(self, facts: Facts, held: Entity | None) -> bool:
        """Whether `broken` rests on a value that is a guess."""
        return False

    @abstractmethod
    def describe(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Exists(Constraint):
    def broken(self, facts: Facts, held: Entity | None) -> bool:
        return held is not None

    def describe(self) -> str:
        return "the entity already exists"


@dataclass(frozen=True, slots=True)
class Taken(Constraint):
    """Another entity has the sent value. With `within`, only one that shares those values counts."""

    source: Source
    pointer: Pointer
    within: tuple[tuple[Source, Attribute], ...] = ()

    def broken(self, facts: Facts, held: Entity | None) -> bool:
        if (value := facts.get(self.source)) in (MISSING, None):
            return False
        rivals = facts.reader.state.find(facts.type, ((self.pointer, text_of(value)), *self.scope(facts)))
        return any(held is None or rival.key != held.key for rival in rivals)

    def scope(self, facts: Facts) -> Where:
        return tuple((attribute, text_of(facts.get(source))) for source, attribute in self.within)

    def describe(self) -> str:
        return f"{format_pointer(self.pointer)} is already taken" + (" in the collection" if self.within else "")


@dataclass(frozen=True, slots=True)
class Dangling(Constraint):
    source: Source
    target: str
    by: Attribute

    def broken(self, facts: Facts, held: Entity | None) -> bool:
        for name in spread(facts.get(self.source), ()):
            if name not in (None, "") and not facts.reader.state.count(self.target, ((self.by, text_of(name)),)):
                return True
        return False

    def referent(self, facts: Facts) -> Entity | None:
        return next(iter(facts.reader.state.find(self.target, ((self.by, text_of(facts.get(self.source))),))), None)

    def describe(self) -> str:
        return f"{name_source(self.source)} names nothing in {self.target}"


@dataclass(frozen=True, slots=True)
class InUse(Constraint):
    link: Link

    def broken(self, facts: Facts, held: Entity | None) -> bool:
        return held is not None and facts.reader.state.count(self.link.source, self.link.pointing_at(held)) > 0

    def describe(self) -> str:
        return f"{self.link.describe()} still points at it"


FAULTS: Mapping[str, Callable[[Json], bool]] = {
    "is missing": lambda value: value is MISSING,
    "is sent": lambda value: value is not MISSING,
    "is null": lambda value: value is None,
    "is blank": lambda value: value == "",
    "is negative": lambda value: isinstance(value, int | float) and value < 0,
    "is not positive": lambda value: kind_of(value) == "number" and value <= 0,
    "is no number": lambda value: (
        isinstance(value, str) and as_number(value) is None and value not in ("true", "false")
    ),
    "has no @": lambda value: isinstance(value, str) and "@" not in value,
    "holds a space": lambda value: isinstance(value, str) and " " in value,
}


@dataclass(frozen=True, slots=True)
class Malformed(Constraint):
    source: Source
    fault: str

    def broken(self, facts: Facts, held: Entity | None) -> bool:
        return FAULTS[self.fault](facts.get(self.source))

    def describe(self) -> str:
        return f"{name_source(self.source)} {self.fault}"


@dataclass(frozen=True, slots=True)
class NotAmong(Constraint):
    """The sent text is none of the choices, which a rejection spelled out."""

    source: Source
    message: str

    def broken(self, facts: Facts, held: Entity | None) -> bool:
        value = facts.get(self.source)
        return isinstance(value, str) and bool(value) and not offers(self.message, value)

    def describe(self) -> str:
        return f"{name_source(self.source)} is none of its choices"


def offers(message: str, choice: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(choice)}(?![\w-])", message, re.IGNORECASE) is not None


@dataclass(frozen=True, slots=True)
class Repeats(Constraint):
    """The very call that the application turned down, for a reason that no other constraint gives."""

    path: list[str]
    body: Json
    query: Json

    def broken(self, facts: Facts, held: Entity | None) -> bool:
        return facts.call.path == self.path and facts.call.query == self.query and same(facts.call.body, self.body)

    def describe(self) -> str:
        return "the application turned this very call down, and the capture does not show why"


@dataclass(frozen=True, slots=True)
class InState(Constraint):
    """The entity, or the one that a member of the call names, has a value in which it takes no such write."""

    pointer: Pointer
    text: str
    named: Dangling | None = None

    def broken(self, facts: Facts, held: Entity | None) -> bool:
        owner = self._owner(facts, held)
        return owner is not None and text_of(at(owner.fields, self.pointer)) == self.text

    def reads_a_guess(self, facts: Facts, held: Entity | None) -> bool:
        owner = self._owner(facts, held)
        return owner is not None and is_within(self.pointer, facts.reader.uncertain_so_far(owner))

    def _owner(self, facts: Facts, held: Entity | None) -> Entity | None:
        return self.named.referent(facts) if self.named else held

    def describe(self) -> str:
        owner = f"what {name_source(self.named.source)} names" if self.named else "it"
        return f"{owner} has {format_pointer(self.pointer)} {quoted(self.text)}"


@dataclass(frozen=True, slots=True)
class Outdated(Constraint):
    """The call sends a version other than the entity's."""

    source: Source
    pointer: Pointer
    is_next: bool = False  # The application wants the number that the write will give it.

    def broken(self, facts: Facts, held: Entity | None) -> bool:
        if held is None or (sent := facts.get(self.source)) is MISSING:
            return False
        version = at(held.fields, self.pointer)
        return text_of(sent) != text_of(version + 1 if self.is_next and type(version) is int else version)

    def describe(self) -> str:
        wanted = "one more than the" if self.is_next else "the"
        return f"{name_source(self.source)} is not {wanted} entity's {format_pointer(self.pointer)}"


@dataclass(frozen=True, slots=True)
class Unlike(Constraint):
    """The sent value is unlike all that the application took: of another length, far larger, or a new choice."""

    source: Source
    length: int | None = None
    largest: float | None = None
    choices: frozenset[str] | None = None

    def broken(self, facts: Facts, held: Entity | None) -> bool:
        value = facts.get(self.source)
        if isinstance(value, str):
            return value not in self.choices if self.choices else self.length not in (None, len(value))
        return kind_of(value) == "number" and self.largest is not None and value > self.largest

    def describe(self) -> str:
        return f"{name_source(self.source)} is unlike every value that was taken"
