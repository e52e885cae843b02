"""How each write changes the state, and what it answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from statecast.capture import Record
from statecast.model.types import Address, Projection
from statecast.rules.constraints import Constraint
from statecast.rules.facts import Call, Rule, Source
from statecast.rules.generated import Clock
from statecast.rules.links import Link
from statecast.rules.roles import Role
from statecast.state import Key
from statecast.values import Json, Pointer, text_of

Kind: TypeAlias = Literal["create", "update", "delete"]
FieldRules: TypeAlias = tuple[tuple[Pointer, Rule], ...]


@dataclass(frozen=True, slots=True)
class Member:
    """A body member or query argument that a write accepts."""

    kinds: frozenset[str]
    required: bool = False
    only: tuple[Json, ...] | None = None  # What it does is unknown, so only the recorded values are safe.
    resent: Pointer | None = None  # Accepted only with the value that this field already has.
    example: Json = None
    expected: bool = False  # Every recorded call sent it, so the outcome of one that does not is a guess.
    effect: FieldRules = ()  # For one that no call on this route sent: a guess at what it does.
    explained: tuple[Json, ...] = ()  # Values that recorded creates sent, so that the rules hold for them as they are.


@dataclass(frozen=True, slots=True)
class Form:
    """A recorded body, with the entity and other values of this write put into it."""

    base: Json
    pointer: Pointer = ()
    projection: Projection | None = None
    slots: FieldRules = ()
    uncertain: tuple[Pointer, ...] = ()  # Members that vary by no known rule.


@dataclass(frozen=True, slots=True)
class Reply:
    record: Record
    form: Form
    location: Rule | None = None
    members_at: Pointer | None = None  # In a bulk write, the array with an element for each entity.
    member: Form | None = None
    keeps_order: bool = True  # False while no recorded call named its entities in another order than they stand.
    view: str | None = None  # The list that it answers with, as that is afterwards.


class Touch(NamedTuple):
    """The write stamps the entities that the written one refers to."""

    link: Link
    clock: Clock
    when: Source | None = None


class Spawn(NamedTuple):
    """The write also creates an entity."""

    type: str
    scope: tuple[Rule, ...]
    rules: FieldRules


class Guard(NamedTuple):
    """The part of a request by which a route has several effects."""

    source: Source
    texts: frozenset[str]  # The empty one stands for leaving it out.

    def admits(self, call: Call) -> bool:
        return text_of(call.get(self.source)) in self.texts


@dataclass(frozen=True, slots=True)
class Case:
    """One effect on one entity. An upsert has two, and collections that differ in shape have one each."""

    kind: Kind
    members: Mapping[Source, Member] = field(default_factory=dict)
    rules: FieldRules = ()
    reply: Reply | None = None  # None when only bulk calls were recorded.
    scope: tuple[Rule, ...] = ()  # The collection that a create goes into.
    tied_to: Key | None = None  # It holds only for calls whose path values start so.
    guard: Guard | None = None
    spare: Mapping[Source, Member] = field(default_factory=dict)  # Never sent, but named as a field is.
    needs_member: bool = False
    unaccepted: tuple[Source, ...] = ()  # Members that were recorded, but whose effect no read showed.
    touches: tuple[Touch, ...] = ()
    # What it changes by no known rule: a place in the entity, or in those that a link names. Empty for the whole.
    disturbs: tuple[tuple[Link | None, Pointer], ...] = ()
    spawns: tuple[Spawn, ...] = ()
    counted_in: tuple[tuple[Link, Pointer], ...] = ()  # Numbers of other entities that go up or down by this one.


class Selector(NamedTuple):
    """A write to every entity that a filter lists."""

    address: Address
    roles: Mapping[Source, Role]


class Batch(NamedTuple):
    """Several requests in one body. The names are those of the members of each request and each result."""

    requests: Pointer
    url: str
    body: str
    defaults: Pointer | None
    results: Pointer
    result_body: str
    result_url: str | None
    result_status: str | None
    prefix: str = ""  # What the addresses of its requests leave out.


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    type: str
    cases: tuple[Case, ...] = ()
    addresses: tuple[Address, ...] = ()  # Empty when the application names the new entity.
    each: Pointer | None = None  # The array in the body whose elements are written one by one.
    selector: Selector | None = None
    empties: Address | None = None  # The collection whose entities it first removes.
    batch: Batch | None = None
    also: Plan | None = None  # The update of a second entity that the call names.
    mask: str | None = None  # The query argument that names the only members to take.
    bulk_reply: Reply | None = None
    constraints: tuple[tuple[Constraint, Record | None], ...] = ()  # Without a record, a broken one is a refusal.
    absence: Record | None = None
    # What may be a reason to turn a call down. One with a record is answered so, and any outcome is a guess.
    suspicions: tuple[tuple[Constraint, Record | None], ...] = ()
    is_fickle: bool = False  # It was turned down for a reason that nothing explains.
    uncertain: tuple[Pointer, ...] = ()  # Where the gate could not reproduce its answers. Empty for the whole.

    @property
    def effect(self) -> str:
        kinds = {case.kind for case in self.cases}
        return (
            "batch"
            if self.batch
            else "delete"
            if "delete" in kinds and "create" not in kinds
            else "upsert"
            if len(kinds) > 1
            else kinds.pop()
        )
