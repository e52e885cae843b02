"""What a rules file adds to a model. `rulesfile` makes it, and the layers between only pass it on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from statecast.rules.facts import Call, Mint
from statecast.state import State
from statecast.values import Pointer

if TYPE_CHECKING:
    from statecast.model import Model

COUNTERS = "document /statecast/counters"
"""The type of the one document that holds a rules file's counters. It is bookkeeping, which no grade looks at."""


class Handler(ABC):
    """Answers one tool's calls in place of its view or plan."""

    __slots__ = ()

    @abstractmethod
    def answer(self, model: Model, state: State, call: Call, mint: Mint) -> tuple[Any, State]:
        """The engine's `Result` and the next state."""


class Listing(NamedTuple):
    """How a tool is listed, where the file has a say."""

    description: str | None = None
    hidden: bool = False
    required: tuple[Pointer, ...] = ()  # Into the body.
    optional: tuple[Pointer, ...] = ()
    mutates: bool = False  # Its handler was seen to change the state, whatever its method.


class Source(NamedTuple):
    name: str  # The path that the user gave.
    text: str


@dataclass(frozen=True, slots=True, eq=False)
class Written:
    source: Source | None = None
    handlers: Mapping[str, Handler] = field(default_factory=dict)  # By tool.
    listings: Mapping[str, Listing] = field(default_factory=dict)  # By tool.
    generated: Mapping[str, tuple[Pointer, ...]] = field(default_factory=dict)  # By type.
    derived: Mapping[str, tuple[Pointer, ...]] = field(default_factory=dict)  # By type.
