"""The part of an application's schema that its capture shows, and where each member stands in the plain API."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from statecast.capture.record import Operation, Query, fill_template
from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.forms import Form
from statecast.capture.styles.graphql.selections import Field, canonical
from statecast.capture.styles.graphql.vocabulary import Noun
from statecast.capture.styles.layer import Request
from statecast.values import Json, Pointer, text_of

Names = tuple[str, ...]
Arguments = Mapping[str, Json]

_DEEPEST_PLACE = 3


class Endpoint(NamedTuple):
    """A route of the plain API."""

    method: str
    template: str
    operation: Operation

    def request(self, id_: Json = None, query: Query = (), body: Json = None) -> Request:
        path = fill_template(self.template, (text_of(id_) or "?",))
        return Request(self.method, path, query, body, operation=self.operation.name)


class Row(NamedTuple):
    """One entity, as the plain API holds it."""

    shape: Shape
    fields: Mapping[str, Json]
    doubts: tuple[Pointer, ...] = ()

    @property
    def id(self) -> Json:
        return self.fields.get(self.shape.identity or "")


class Guess(NamedTuple):
    value: Json


@dataclass(eq=False, repr=False)
class Shape:
    """An object type. One with an identity is an entity, and the others are values that are kept where they stand."""

    members: dict[str, Member] = field(default_factory=dict)
    typenames: set[str] = field(default_factory=set)
    applies: dict[str, set[bool]] = field(default_factory=dict)  # By a fragment's type, whether objects were of it.
    noun: Noun = ("value",)
    identity: str | None = None
    numbered: bool = False  # Its ids are JSON numbers.
    forms: dict[str, Form] = field(default_factory=dict)  # Of the members that spell its id as a global id.
    collection: str = ""  # Its plain path.
    item: Endpoint | None = None
    listing: Listing | None = None  # Of the root field that lists all of them.
    owners: set[Shape] = field(default_factory=set)  # The types that list it, of which each entity has one.

    @property
    def is_mixed(self) -> bool:
        """Whether it stands for several types: a union or an interface."""
        return len(self.typenames) > 1 or any(len(outcomes) > 1 for outcomes in self.applies.values())

    @property
    def title(self) -> str:
        return min(self.typenames) if len(self.typenames) == 1 else "".join(map(str.capitalize, self.noun))

    def plain_id(self, given: Json) -> Json:
        """An id as entities hold it. GraphQL takes 7 and "7" alike."""
        if isinstance(given, list):
            return [self.plain_id(element) for element in given]
        if given is None or isinstance(given, dict):
            return given
        text = text_of(given)
        inner = next(filter(None, (form.read(text) for form in self.forms.values())), None)
        if inner is None and self.identity in self.forms:
            return f"?{text}"  # The bare number is no id of the application's, so it must name nothing.
        text = inner or text
        return int(text) if self.numbered and text.isascii() and text.isdecimal() and len(text) < 19 else text

    def spelled_id(self, id_: Json) -> Json:
        if isinstance(id_, list):
            return [self.spelled_id(element) for element in id_]
        form = self.forms.get(self.identity or "")
        return form.spell(text_of(id_)) if form and id_ is not None else id_

    def member_for(self, name: str) -> Member | None:
        """The member that an argument is about: `CREATED_AT` is `createdAt`, and `authorId` may be `author`."""
        if name in self.members:
            return self.members[name]
        joined, about = vocabulary.joined(name), vocabulary.without_id(name)
        alike = (member for member in self.members.values() if vocabulary.joined(member.name) == joined)
        related = (m for m in self.members.values() if m.entity and vocabulary.singulars(m.name) == about)
        return next(alike, None) or next(related, None)


@dataclass(eq=False, repr=False)
class Member:
    name: str
    shape: Shape | None = None  # None for a scalar.
    many: bool = False
    sample: Json = None  # Of a scalar.
    variants: list[Arguments] = field(default_factory=list)  # The arguments that it was asked with.
    stored: str = ""  # Its name in the plain entity, if not its own.
    listing: Listing | None = None
    refers: Shape | None = None  # Of a scalar that holds ids.

    @property
    def entity(self) -> Shape | None:
        """The entity type that it refers to, or lists."""
        if self.listing:
            return self.listing.item
        return self.shape if self.shape and self.shape.identity else self.refers

    def key(self, arguments: Arguments) -> str:
        """Where the plain entity keeps the value for these arguments."""
        name = self.stored or self.name
        if self.listing or not arguments or [arguments] == self.variants:
            return name
        return f"{name}({canonical(arguments)[1:-1]})"

    def places(self, here: Names = (), lists: int = 0) -> Iterator[tuple[Names, Shape, int]]:
        """The entities that it holds directly or in wrappers, each with the number of lists on the way."""
        if self.shape and self.shape.identity:
            yield here, self.shape, lists + self.many
        elif self.shape and not self.shape.is_mixed and len(here) < _DEEPEST_PLACE:
            for inner in self.shape.members.values():
                yield from inner.places((*here, inner.name), lists + self.many)


@dataclass(eq=False, repr=False)
class Listing:
    """A list of entities, bare or in a connection."""

    item: Shape
    places: tuple[Names, ...]  # Of the entities. Empty for a field that only counts them.
    endpoint: Endpoint | None = None  # None when the owner holds the ids, or the entities hold the owner's.
    inverse: str = ""  # The stored field by which each entity names its owner.
    direction: int = 1  # Against the list of all: 1 in its order, -1 in the reverse, and 0 in another.
    unseen_owners: set[Json] = field(default_factory=set)  # Those whose lists may lack entities with no known owner.
    arguments: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)  # The arguments that do not mean what their words say.
    is_ordered: bool = True  # False if the capture always asked for an order, and so never showed the usual one.
    ties_vary: bool = False
    rival: tuple[tuple[str, bool], ...] = ()  # An order by the time of change, which fits every recording as well.
    default_limit: int | None = None
    first_page: int = 1
    looks_back: bool | None = None  # Whether hasPreviousPage is true on a later page that was reached forwards.
    cursors: Cursors = field(default_factory=lambda: Cursors())
    recorded: dict[Names, Json] = field(default_factory=dict)  # The connection's members that no rule gives.
    unsure: set[Names] = field(default_factory=set)  # Those that were seen to differ from what would be served.


@dataclass(eq=False, repr=False)
class Cursors:
    form: Form | None = None
    counts_from: int | None = None  # Where the form holds a position, not an id.
    issued: dict[str, str] = field(default_factory=dict)  # By id.
    ids: dict[str, str] = field(default_factory=dict)  # By cursor.


@dataclass(eq=False, repr=False)
class Root:
    """A field of Query or Mutation, which is one tool."""

    name: str  # After its namespace and a dot, if it has one.
    kind: str
    member: Member
    example: tuple[Field, ...]  # Its fullest recorded selection, after its namespace.
    types: dict[str, str] = field(default_factory=dict)  # Of its arguments, as variables declared them.
    enums: set[str] = field(default_factory=set)


def decoded(value: Json, shapes: Iterable[Shape]) -> Json:
    """`value` with each global id as the plain one."""
    if isinstance(value, dict):
        return {name: decoded(member, shapes) for name, member in value.items()}
    if isinstance(value, list):
        return [decoded(element, shapes) for element in value]
    if isinstance(value, str):
        for shape in shapes:
            if any(form.read(value) for form in shape.forms.values()):
                return shape.plain_id(value)
    return value
