"""How each write changes the state, and what it answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from statecast.capture import Record
from statecast.model.types import Address, Projection
from statecast.rules.constraints import Constraint
from statecast.rules.facts import Rule, Source
from statecast.rules.generated import Clock
from statecast.rules.links import Link
from statecast.rules.roles import Role
from statecast.state import Key
from statecast.values import Json, Pointer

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


@dataclass(frozen=True, slots=True)
class Form:
    """A recorded body, with the entity and other values of this write put into it."""

    base: Json
    pointer: Pointer = ()
    projection: Projection | None = None
    slots: FieldRules = ()
    vague: tuple[Pointer, ...] = ()  # Members that vary by no known rule.


@dataclass(frozen=True, slots=True)
class Reply:
    record: Record
    form: Form
    location: Rule | None = None
    members_at: Pointer | None = None  # In a bulk write, the array with an element for each entity.
    member: Form | None = None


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


@dataclass(frozen=True, slots=True)
class Case:
    """One effect on one entity. An upsert has two, and collections that differ in shape have one each."""

    kind: Kind
    members: Mapping[Source, Member] = field(default_factory=dict)
    rules: FieldRules = ()
    reply: Reply | None = None  # None when only bulk calls were recorded.
    scope: tuple[Rule, ...] = ()  # The collection that a create goes into.
    tied_to: Key | None = None  # It holds only for calls whose path values start so.
    needs_member: bool = False
    unaccepted: tuple[Source, ...] = ()  # Members that were recorded, but whose effect no read showed.
    touches: tuple[Touch, ...] = ()
    guesses: bool = False  # It makes up a value that the application computes, such as a content hash.
    disturbs: tuple[Link, ...] = ()  # It changes what these name, by no known rule.
    spawns: tuple[Spawn, ...] = ()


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


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    type: str
    cases: tuple[Case, ...] = ()
    addresses: tuple[Address, ...] = ()  # Empty when the application names the new entity.
    each: Pointer | None = None  # The array in the body whose elements are written one by one.
    selector: Selector | None = None
    batch: Batch | None = None
    also: Plan | None = None  # The update of a second entity that the call names.
    bulk_reply: Reply | None = None
    constraints: tuple[tuple[Constraint, Record | None], ...] = ()  # Without a record, a broken one is a refusal.
    absence: Record | None = None
    stale: bool = False  # The gate could not reproduce one of its answers.

    @property
    def effect(self) -> str:
        kinds = {case.kind for case in self.cases}
        return "batch" if self.batch else "upsert" if len(kinds) > 1 else kinds.pop()
