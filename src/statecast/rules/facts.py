"""What a rule may read: the call, the entity being written, and the state around it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeAlias

from statecast.errors import Refusal
from statecast.state import Entity
from statecast.values import MISSING, Json, Pointer, at, format_pointer

if TYPE_CHECKING:
    from statecast.rules.generated import Generated
    from statecast.rules.links import Reader

Source: TypeAlias = Pointer
"""A pointer whose first step names a member of `Call` or `Facts`, such as ("body", "title") or ("path", 0)."""


class Call(NamedTuple):
    """The plain call: what a request says, in whichever style the application spells it."""

    tool: str
    path: list[str]  # The decoded values of the route's parameters, in order.
    query: dict[str, Json]  # By name on the wire: text, or a list of texts for a repeated name.
    body: Json
    headers: dict[str, str] = {}  # noqa: RUF012 - Never changed. By lower-case name, those that an answer depends on.
    operation: str | None = None  # Where one URL has several.

    def get(self, source: Source) -> Json:
        if source[0] == "path" and len(source) == 2 and type(index := source[1]) is int and index < len(self.path):
            return self.path[index]  # Nearly every call asks for this.
        return at(self.body if source[0] == "body" else getattr(self, str(source[0])), source[1:])


Mint: TypeAlias = "Callable[[Generated, Facts], Json]"
"""Where generated values come from: the generators when serving, the recording in the gate."""


@dataclass(slots=True)
class Facts:
    call: Call
    reader: Reader
    mint: Mint
    type: str = ""
    key: list[str] = field(default_factory=list)  # Only the scope while a create has no id yet.
    before: Json = MISSING
    fields: Json = MISSING  # As far as they are written.
    primary: Json = MISSING  # In a side effect, the fields of the entity that the call wrote.
    seed: str = ""
    now: float = 0
    may_guess: bool = False
    guessed: bool = False  # Whether the rule that is running has guessed.

    def get(self, source: Source) -> Json:
        root = source[0]
        if root == "body":
            return at(self.call.body, source[1:])
        return at(getattr(self.call if root in ("path", "query", "headers") else self, str(root)), source[1:])

    def guess(self, value: Json, otherwise: Refusal) -> Json:
        """For a rule that meets a call which the capture does not cover."""
        if not self.may_guess:
            raise otherwise
        self.guessed = True
        return value

    @property
    def draft(self) -> Entity:
        return Entity(self.type, (*self.key, ""), self.fields)


class Rule(ABC):
    """Computes one value. MISSING leaves the member out."""

    __slots__ = ()
    moves_on: ClassVar[bool] = False  # Whether the same call again would give another value.
    writes: ClassVar[bool] = True  # Whether it may change the field at all.
    accumulates: ClassVar[bool] = False  # Whether its value is made of the field's old one.

    @abstractmethod
    def value(self, facts: Facts) -> Json: ...

    @abstractmethod
    def describe(self) -> str: ...

    def sources(self) -> tuple[Source, ...]:
        """What this rule itself reads."""
        return ()

    def parts(self) -> tuple[Rule, ...]:
        return ()

    def taken(self, facts: Facts) -> Rule:
        """The part that gives the value on this call."""
        return self

    def walk(self) -> Iterator[Rule]:
        yield self
        for part in self.parts():
            yield from part.walk()

    def reads(self) -> list[Source]:
        return [source for rule in self.walk() for source in rule.sources()]


def name_source(source: Source) -> str:
    root, rest = source[0], source[1:]
    if root in ("path", "key"):
        return f"{'path parameter' if root == 'path' else 'key part'} {int(rest[0]) + 1}"
    if root in ("query", "headers"):
        return f"{'query' if root == 'query' else 'header'} {rest[0]}"
    owner = {"body": "body", "fields": "its own", "before": "the old", "primary": "the written entity's"}[str(root)]
    return f"{owner} {format_pointer(rest)}".strip()
