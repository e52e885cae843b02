"""What each argument of a list call does. A role adds to a `Query`, or says that it does not know the value."""

from __future__ import annotations

import base64
import binascii
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

from statecast.rules.conditions import Column, Condition, SortKey, as_number
from statecast.rules.expressions import parse_expression, parse_sort
from statecast.rules.facts import Call, Source
from statecast.rules.links import Derivation
from statecast.values import Json, Pointer, leaves, quoted, text_of
from statecast.values.clocks import read_clock


@dataclass(slots=True)
class Query:
    conditions: list[Condition] = field(default_factory=list)
    rivals: list[Condition] = field(default_factory=list)  # Stricter readings that the capture allows too.
    shows_hidden: bool = False
    sort: list[SortKey] = field(default_factory=list)
    reverse: bool = False
    limit: int | None = None
    must_fit: int | None = None  # A page size that the capture never saw cut a list.
    offset: int = 0
    page: int | None = None  # From zero.
    end: int | None = None
    expansions: list[tuple[Pointer, Derivation]] = field(default_factory=list)
    members: frozenset[str] | None = None  # The only ones to show of each entity.

    def selected(self, shown: Json) -> Json:
        return shown if self.members is None else {name: shown[name] for name in shown if name in self.members}


def arguments_of(call: Call) -> dict[Source, Json]:
    """The query values and body members of a read, without the empty ones, which ask for nothing."""
    given: dict[Source, Json] = {("query", name): value for name, value in call.query.items()}
    if call.body is not None:
        given.update(leaves(call.body, ("body",)))
    return {source: value for source, value in given.items() if value not in ("", None, {}, [])}


def texts_of(given: Json) -> tuple[str, ...]:
    return tuple(map(text_of, given)) if isinstance(given, list) else (text_of(given),)


def names_in(given: Json) -> list[str]:
    return [name.strip() for text in texts_of(given) for name in text.split(",")]


class Role(ABC):
    __slots__ = ()

    @abstractmethod
    def apply(self, given: Json, query: Query) -> bool: ...

    @abstractmethod
    def describe(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Inert(Role):
    """The recorded values changed nothing. Others might."""

    values: frozenset[str]
    shows_hidden: bool = False

    def apply(self, given: Json, query: Query) -> bool:
        query.shows_hidden |= self.shows_hidden
        return text_of(given) in self.values

    def describe(self) -> str:
        what = "also lists what is hidden by default" if self.shows_hidden else "changes nothing"
        return f"{what} as {', '.join(map(quoted, sorted(self.values)[:5]))}"


@dataclass(frozen=True, slots=True)
class Filter(Role):
    column: Column
    operators: Mapping[str, str]  # By the sign that a value starts with, longest first. Most have only "".
    kind: str = "string"  # Of the field's values.
    several: str | None = None  # "any" or "all", where the capture shows how several values combine.
    wildcards: frozenset[str] = frozenset()  # Values that select everything.

    def apply(self, given: Json, query: Query) -> bool:
        texts = texts_of(given)
        if len(texts) == 1 and texts[0] in self.wildcards:
            query.shows_hidden = True
            return True
        sign = next((sign for sign in self.operators if all(text.startswith(sign) for text in texts)), None)
        if sign is None:
            return False
        texts, is_set = tuple(text.removeprefix(sign) for text in texts), sign.startswith("in")
        if self.operators[sign] == "eq" and not isinstance(given, list):
            texts = tuple((texts[0].removeprefix("(").removesuffix(")") if is_set else texts[0]).split(","))
        elif self.operators[sign] == "like":
            texts = tuple(text.replace("*", "%") for text in texts)
        if (len(texts) > 1 and not (self.several or is_set)) or not all(map(self._understands, texts)):
            return False
        groups = [(text,) for text in texts] if self.several == "all" else [texts]
        query.conditions += [Condition((self.column,), self.operators[sign], group) for group in groups]
        return True

    def _understands(self, text: str) -> bool:
        if self.kind == "number":
            return as_number(text) is not None
        if self.kind == "boolean":
            return text.lower() in ("true", "false", "1", "0")
        return text.lower() not in ("all", "any", "null", "none") and not text.startswith(tuple("!~<>*"))

    def describe(self) -> str:
        return f"filters by {self.column.describe()} ({', '.join(self.operators.values())})"


@dataclass(frozen=True, slots=True)
class Search(Role):
    """Text in any of some fields. The capture proves that it looks in `needed`, and allows the rest."""

    needed: tuple[Column, ...]
    allowed: tuple[Column, ...]

    def apply(self, given: Json, query: Query) -> bool:
        query.conditions.append(Condition(self.allowed, "contains", (text_of(given),)))
        query.rivals.append(Condition(self.needed, "contains", (text_of(given),)))
        return not isinstance(given, list)

    def describe(self) -> str:
        return f"searches {', '.join(map(Column.describe, self.needed))}"


def resolve(name: str, columns: Mapping[str, Column]) -> Column | None:
    """The column that an expression names, such as `title`, `owner.login` or the pair `tags.team`."""
    head, _, entry = name.partition(".")
    if (pairs := columns.get(f"{head.lower()}.*")) and entry:
        return Column(pairs.pointer, entry)
    return columns.get(name.lower())


@dataclass(frozen=True, slots=True)
class Expression(Role):
    columns: Mapping[str, Column]
    idle: frozenset[str] = frozenset()  # Recorded ones that it cannot read, and that changed nothing.

    def apply(self, given: Json, query: Query) -> bool:
        if isinstance(given, str) and given in self.idle:
            return True
        comparisons = parse_expression(given) if isinstance(given, str) else None
        for name, operator, value, is_quoted in comparisons or ():
            computed = not is_quoted and (value.lower() == "null" or value[0] == "@" or resolve(value, self.columns))
            unordered = operator in ("gt", "gte", "lt", "lte") and as_number(value) is None and not read_clock(value)
            if not (column := resolve(name, self.columns)) or not value or computed or unordered:
                return False
            test = "like" if operator == "contains" and "%" in value else operator
            query.conditions.append(Condition((column,), test, (value,)))
        return bool(comparisons)

    def describe(self) -> str:
        return 'filters by comparisons joined by "and"'


@dataclass(frozen=True, slots=True)
class Sort(Role):
    columns: Mapping[str, Column]
    folded: bool = True
    ties: tuple[SortKey, ...] = ()
    descending: bool = False  # When the call gives no direction.

    def apply(self, given: Json, query: Query) -> bool:
        keys = parse_sort(given)
        for name, descending in keys or ():
            if not (column := resolve(name, self.columns)):
                return False
            query.sort.append(SortKey(column, descending != self.descending, self.folded))
        query.sort += self.ties
        return bool(keys)

    def describe(self) -> str:
        return "sorts by the fields that it names"


@dataclass(frozen=True, slots=True)
class Direction(Role):
    """`desc` or `asc`, or a boolean for one of them."""

    true_descends: bool = True

    def apply(self, given: Json, query: Query) -> bool:
        word = text_of(given).lower()
        query.reverse = word.startswith("desc") or word == ("true" if self.true_descends else "false")
        return word in ("asc", "desc", "ascending", "descending", "true", "false")

    def describe(self) -> str:
        return "sets the direction of the sort"


@dataclass(frozen=True, slots=True)
class Paging(Role):
    member: str  # Of `Query`: limit, must_fit, offset, page or end.
    first: int = 0
    zero_is_unbounded: bool = False

    def apply(self, given: Json, query: Query) -> bool:
        text = text_of(given)
        if not (text.isascii() and text.isdigit() and len(text) < 10) or int(text) < self.first:
            return False
        if self.member in ("limit", "must_fit") and not int(text):
            return self.zero_is_unbounded
        setattr(query, self.member, int(text) - self.first)
        return True

    def describe(self) -> str:
        return {"must_fit": "bounds a list that fits in it"}.get(self.member, f"pages ({self.member})")


def cursor_for(offset: int) -> str:
    return base64.urlsafe_b64encode(b"offset:%08d" % offset).decode()


@dataclass(frozen=True, slots=True)
class Cursor(Role):
    """An opaque token from the page before: one of ours, or a recorded one."""

    recorded: Mapping[str, int]

    def apply(self, given: Json, query: Query) -> bool:
        text = text_of(given)
        try:
            known = self.recorded.get(text)
            query.offset = known or int(base64.urlsafe_b64decode(text).removeprefix(b"offset:"))
        except (ValueError, binascii.Error):
            return False
        return bool(known) or (query.offset >= 0 and cursor_for(query.offset) == text)

    def describe(self) -> str:
        return "continues from the token of the page before"


@dataclass(frozen=True, slots=True)
class Expand(Role):
    """For each recorded value, the related entities that it adds to the answer."""

    table: Mapping[str, tuple[tuple[Pointer, Derivation], ...]]

    def apply(self, given: Json, query: Query) -> bool:
        names = texts_of(given)
        query.expansions += [expansion for name in names for expansion in self.table.get(name, ())]
        return all(name in self.table for name in names)

    def describe(self) -> str:
        return f"adds related entities for {', '.join(map(quoted, self.table))}"


@dataclass(frozen=True, slots=True)
class Select(Role):
    """The members to show of each entity. The application adds those in `unasked`, such as the id."""

    known: frozenset[str]
    unasked: frozenset[str]

    def apply(self, given: Json, query: Query) -> bool:
        if (asked := names_in(given)) == ["*"]:
            return True
        query.members = self.unasked.union(asked, query.members or ())
        return self.known.issuperset(asked)

    def describe(self) -> str:
        return "chooses the members to show"


def understand(roles: Mapping[Source, Role], arguments: Mapping[Source, Json]) -> Query | None:
    query = Query()
    for source, given in arguments.items():
        if not (role := roles.get(source)) or not role.apply(given, query):
            return None
    return query
