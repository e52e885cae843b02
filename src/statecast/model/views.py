"""How each read is answered from the state."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from statecast.capture import Record
from statecast.model.types import Address, Projection
from statecast.rules.facts import Call, Source
from statecast.rules.links import Doubts
from statecast.rules.pages import Habits, Measure
from statecast.rules.roles import Role, arguments_of, texts_of
from statecast.state import Key
from statecast.values import Pointer

LineKey: TypeAlias = tuple[tuple[str, ...], frozenset[tuple[Source, frozenset[str]]]]


def line_of(call: Call) -> LineKey:
    """What makes two reads the same request, whatever the order of their arguments."""
    if not call.query and call.body is None:
        return tuple(call.path), frozenset()
    return tuple(call.path), frozenset((source, frozenset(texts_of(v))) for source, v in arguments_of(call).items())


class Line(NamedTuple):
    """The latest initial recording of one request."""

    record: Record
    members: tuple[Key, ...] = ()
    pointer: Pointer = ()


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class BaseView:
    type: str
    projection: Projection
    roles: Mapping[Source, Role] = field(default_factory=dict)
    needed: frozenset[Source] = frozenset()  # Every recording had these arguments, and what they do is unknown.
    lines: Mapping[LineKey, Line] = field(default_factory=dict)
    absence: Record | None = None  # The answer for an entity, or a list's parent, that does not exist.
    projected_keys: tuple[str, ...] = ()  # The query keys of lines that show entities in another form.
    volatile: frozenset[Pointer] = frozenset()  # In the envelope.
    doubts: Doubts = field(default_factory=dict)  # In the answer. The empty pointer makes it stale.


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ItemView(BaseView):
    """One entity or a part of it. A document is the one field of an entity of its own type."""

    addresses: tuple[Address, ...]
    record: Record
    pointer: Pointer
    has_aliases: bool = False  # The application also knows entities by names that they do not show.
    unheld: frozenset[LineKey] = frozenset()  # Items that were read, but that the state does not start with.


@dataclass(frozen=True, slots=True)
class Envelope:
    record: Record
    pointer: Pointer | None  # Of the array. None when the answer only counts.
    measures: tuple[tuple[Pointer, Measure], ...] = ()
    when: Source | None = None  # The argument that asks for this envelope, if the route has several.
    uncertain: tuple[Pointer, ...] = ()  # Members that vary by no known rule.
    uncertain_when_cut: tuple[Pointer, ...] = ()  # Those that are known only for a list that fits in its page.
    omits_empty: bool = False


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ListView(BaseView):
    address: Address
    envelopes: tuple[Envelope, ...]  # None at all when no recorded list could be computed.
    habits: Habits
    pointer: Pointer  # Where the array usually is.
    counts_only: bool = False


View: TypeAlias = ItemView | ListView
