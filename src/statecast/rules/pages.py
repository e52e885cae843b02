"""Running a query, and the members of a list's envelope that describe its result."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from statecast.capture import fill_template
from statecast.rules.conditions import Column, Condition, Order
from statecast.rules.facts import Call, Source, name_source
from statecast.rules.links import Reader
from statecast.rules.roles import Query, cursor_for
from statecast.rules.selections import Arrangement, Selection, narrowed
from statecast.state import Entity, Where
from statecast.values import MISSING, Json, Pointer, text_of


class Page(NamedTuple):
    call: Call
    reader: Reader
    whole: Sequence[Entity]  # Before any filter.
    matched: Sequence[Entity]
    shown: list[Entity]
    limit: int | None
    offset: int

    @property
    def has_more(self) -> bool:
        return self.offset + len(self.shown) < len(self.matched)

    @property
    def is_cut(self) -> bool:
        return len(self.shown) < len(self.matched)

    @property
    def number(self) -> int:
        return self.offset // self.limit + 1 if self.limit else 1


@dataclass(frozen=True, slots=True)
class Habits:
    """What a list does when the call does not say."""

    order: Order | None = None  # None when no rule gives the recorded order.
    shows_only: Condition | None = None  # A filter on the same field replaces it.
    limit: int | None = None
    rivals: tuple[Order, ...] = ()  # Other likely orders that every recorded list agrees with.

    def hides(self, query: Query) -> bool:
        if self.shows_only is None or query.shows_hidden:
            return False
        return not any(len(each.columns) == 1 and self.yields_to(each.columns[0].pointer) for each in query.conditions)

    def yields_to(self, pointer: Pointer) -> bool:
        """Whether a filter on this field replaces the default one: the same field, or the name of the same object."""
        own = self.shows_only.columns[0].pointer if self.shows_only else ()
        return pointer == own or (pointer[:-1] == own[:-1] != () and pointer[-1] in ("id", "name", "value", "slug"))

    def run(self, call: Call, reader: Reader, whole: list[Entity], query: Query) -> Page:
        return self.cut(call, reader, whole, self.arrangement(query).of(reader, whole), query)

    def run_on_state(self, call: Call, reader: Reader, type_: str, where: Where, query: Query) -> Page:
        """The same as `run` on the state's entities that have these values."""
        if not reader.state.has_many(type_, where):
            return self.run(call, reader, reader.state.find(type_, where), query)
        matched = Selection(reader, type_, where, self.arrangement(query))
        return self.cut(call, reader, Selection(reader, type_, where), matched, query)

    def arrangement(self, query: Query) -> Arrangement:
        conditions = (*query.conditions, *([self.shows_only] if self.shows_only and self.hides(query) else []))
        orders = (self.order,) if self.order else ()
        if keys := query.sort:
            first = keys[0]._replace(descending=keys[0].descending != query.reverse)
            return Arrangement(conditions, (*orders, Order((first, *keys[1:]))))
        return Arrangement(conditions, orders, query.reverse)

    def cut(self, call: Call, reader: Reader, whole: Sequence[Entity], matched: Sequence[Entity], query: Query) -> Page:
        limit = query.limit or query.must_fit or self.limit
        if query.end is not None:
            limit = max(query.end - query.offset, 0)
        offset = query.offset + (query.page or 0) * (limit or 0)
        shown = list(matched[offset : None if limit is None else offset + limit])
        return Page(call, reader, whole, matched, shown, limit, offset)


class Measure(ABC):
    __slots__ = ()

    @abstractmethod
    def value(self, page: Page) -> Json: ...

    @abstractmethod
    def describe(self) -> str: ...

    def reads(self) -> list[Pointer]:
        """The fields of the listed entities that it is made of."""
        return []


FIGURES: Mapping[str, Callable[[Page], Json]] = {
    "the number that match": lambda page: len(page.matched),
    "the number on the page": lambda page: len(page.shown),
    "the number before any filter": lambda page: len(page.whole),
    "the number of pages": lambda page: -(-len(page.matched) // page.limit) if page.limit else 1,
    "the page size": lambda page: page.limit,
    "the offset": lambda page: page.offset,
    "the page number": lambda page: page.number,
    "the page number from zero": lambda page: page.number - 1,
    "the next page's number": lambda page: page.number + 1 if page.has_more else None,
    "the previous page's number": lambda page: page.number - 1 or None,
    "whether more follow": lambda page: page.has_more,
    "whether it is the last page": lambda page: not page.has_more,
    "whether a page comes before": lambda page: page.offset > 0,
}


@dataclass(frozen=True, slots=True)
class Figure(Measure):
    name: str

    def value(self, page: Page) -> Json:
        return FIGURES[self.name](page)

    def describe(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Repeated(Measure):
    source: Source
    default: Json

    def value(self, page: Page) -> Json:
        given = page.call.get(self.source)
        return self.default if given is MISSING else given

    def describe(self) -> str:
        return name_source(self.source)


@dataclass(frozen=True, slots=True)
class Share(Measure):
    """How many meet a condition."""

    condition: Condition
    filtered: bool

    def value(self, page: Page) -> Json:
        return len(narrowed(page.reader, page.matched if self.filtered else page.whole, [self.condition]))

    def describe(self) -> str:
        return f"the number with {self.condition.describe()}"

    def reads(self) -> list[Pointer]:
        return [column.pointer for column in self.condition.columns]


@dataclass(frozen=True, slots=True)
class Distinct(Measure):
    column: Column

    def value(self, page: Page) -> Json:
        return sorted({text_of(value) for each in page.whole for value in self.column.values(page.reader, each)})

    def describe(self) -> str:
        return f"the distinct values of {self.column.describe()}"

    def reads(self) -> list[Pointer]:
        return [self.column.pointer]


@dataclass(frozen=True, slots=True)
class NextCursor(Measure):
    at_end: Json

    def value(self, page: Page) -> Json:
        return cursor_for(page.offset + len(page.shown)) if page.has_more else self.at_end

    def describe(self) -> str:
        return "a token for the next page"


@dataclass(frozen=True, slots=True)
class OwnUrl(Measure):
    address: str  # With the route's parameters.

    def value(self, page: Page) -> Json:
        query = urlencode(page.call.query, doseq=True)
        return f"{fill_template(self.address, tuple(page.call.path))}?{query}".rstrip("?")

    def describe(self) -> str:
        return "the URL of the call"


@dataclass(frozen=True, slots=True)
class PageLink(Measure):
    """The call's own URL, moved by one page."""

    address: str  # With the route's parameters.
    name: str  # The query key that moves.
    by_number: bool
    step: int
    at_end: Json
    sorts_keys: bool
    omits_first: bool

    def value(self, page: Page) -> Json:
        if not page.limit or not (page.has_more if self.step > 0 else page.offset):
            return self.at_end
        offset = max(page.offset + self.step * page.limit, 0)
        query = page.call.query | {self.name: offset // page.limit + 1 if self.by_number else offset}
        if self.omits_first and not offset:
            del query[self.name]
        pairs = sorted(query.items()) if self.sorts_keys else list(query.items())
        return f"{fill_template(self.address, tuple(page.call.path))}?{urlencode(pairs, doseq=True)}".rstrip("?")

    def describe(self) -> str:
        return f"a link to the {'next' if self.step > 0 else 'previous'} page"
