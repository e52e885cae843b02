"""What reading a capture gives: records in timeline order, grouped into routes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from statecast.values import Json

if TYPE_CHECKING:
    from statecast.capture.styles import Style

Query = tuple[tuple[str, str], ...]
RouteKey = tuple[str, str]  # A method and a template.

_PARAMETER = re.compile(r"\{([^{}+]+)(\+?)\}")


@dataclass(frozen=True, slots=True, eq=False)
class Operation:
    """One of several on a URL. Its plain records are one route, which writes unless its plain method is GET."""

    name: str  # As the application spells it.
    method: str  # On the wire.
    path: str = ""  # On the wire, if that is not the plain template.
    template: str = ""  # The plain one, if that is not the wire's.
    tool: str = ""  # The name that it would like, if not the plain route's.
    listed: bool = True  # False for a route that only a style calls.
    description: str = ""  # A sentence for the tool.
    schema: Json = None  # Of the tool's arguments, if they are not the plain call's. See `Style.request_for`.
    reads: bool = False  # Of one that has no route.
    sparse: bool = False  # Its answers hold only the members that were asked for, so an absent one says nothing.


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """One exchange with the application, with its secrets replaced, or one plain call that an exchange stands for."""

    ordinal: int
    position: int  # In the timeline: `capture.records[position]` is this record.
    method: str
    path: str  # As spelled on the wire, without a trailing slash.
    query: Query  # Decoded, without cache busters.
    body: Json  # The request's: parsed JSON, a form as an object, else text. None when there is none.
    body_problem: str | None  # Why the request body is unknown, or could not enter a state.
    status: int  # 0 when nothing answered.
    content_type: str
    answer: Json  # The response's body: parsed JSON, else text. None when empty or unusable.
    answer_is_json: bool  # Tells a JSON null from no body, and a JSON string from text.
    answer_problem: str | None  # Why the response's body is unusable.
    location: str | None
    start: float  # Seconds since 1970. Without recorded times these rise with the position and never overlap.
    end: float
    headers: Mapping[str, str] = field(default_factory=dict)  # The request's that may matter, by lower-case name.
    answer_headers: Mapping[str, str] = field(default_factory=dict)  # Likewise.
    operation: Operation | None = None
    source: Record | None = None  # The exchange, if a style rewrote it.
    template: str = ""  # That of its path, once routes are found. An operation's own comes first.

    @property
    def route_key(self) -> RouteKey:
        return self.method, (self.operation and self.operation.template) or self.template

    @property
    def wire(self) -> Record:
        """The exchange as it was recorded."""
        return self.source or self

    def plain(self, **changes: Any) -> Record:
        """This record as a style rewrites it."""
        return replace(self, source=self.wire, **changes)

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    @property
    def rejected(self) -> bool:
        return 400 <= self.status < 500


@dataclass(frozen=True, slots=True, eq=False)
class Route:
    """The records of one method and path template, which are one tool."""

    tool: str
    method: str
    template: str  # `{name}` stands for one segment or part of one, `{name+}` for several. No trailing slash.
    query: Mapping[str, str]  # Each query argument's name on the wire.
    records: tuple[Record, ...]  # In timeline order.
    changes_state: bool  # POST, PUT, PATCH or DELETE, unless it is a read-only call.
    is_session: bool = False  # A login, a logout or a renewal, which ends no initial window.
    operation: Operation | None = None
    headers: Mapping[str, str] = field(default_factory=dict)  # Each header argument's lower-case name on the wire.
    inner_query: frozenset[str] = frozenset()  # Query keys that only a style sends, and no caller.
    stands_for: Mapping[str, str] = field(default_factory=dict)  # By a caller's query key, the inner one.
    cursor: str | None = None  # The query key that takes one.
    address: str = ""  # The template as the application spells it, if that is not the plain one.
    kin: tuple[str, ...] = ()  # The collections that a rules file joins it with, or its own alone if that is split off.

    @property
    def key(self) -> RouteKey:
        return self.method, self.template

    @property
    def listed(self) -> bool:
        return self.operation is None or self.operation.listed

    @property
    def sparse(self) -> bool:
        return self.operation is not None and self.operation.sparse

    @property
    def http(self) -> dict[str, Json]:
        """Where the application takes this call, for a tool's `_meta`."""
        path = self.address or self.template
        found: dict[str, Json] = {"method": self.method, "path": path, "query": dict(self.query)}
        if operation := self.operation:
            found |= {"method": operation.method, "path": operation.path or path, "operation": operation.name}
            found |= {"query": {}} if operation.template else {}
        return found | ({"headers": dict(self.headers)} if self.headers else {})

    @property
    def parameters(self) -> tuple[str, ...]:
        return parameters_of(self.template)


@dataclass(frozen=True, slots=True, eq=False)
class Capture:
    name: str
    origin: str
    base_path: str  # The API's base path with any version, such as `/api/v1`. May be empty.
    evidence_id: str
    write_clock: int  # Seconds since 1970.
    timed: bool  # Whether the records' times were recorded.
    records: tuple[Record, ...]  # The plain ones.
    routes: tuple[Route, ...]
    skipped: Mapping[str, int] = field(default_factory=dict)  # Record counts by reason.
    secrets: tuple[str, ...] = ()  # Where secrets were found, never their values.
    redacted: bool = True  # False when secrets were kept.
    styles: tuple[Style, ...] = ()  # From the wire inwards.
    styled_routes: tuple[Route, ...] = ()  # With a style, the routes of the exchanges as they were recorded.
    unstyled: frozenset[str] = frozenset()  # With a style, the tools whose calls none of them touches.
    other_origins: tuple[str, ...] = ()  # Of an application on several hosts.
    unmodelled: Mapping[str, int] = field(default_factory=dict)  # Counts of sockets, streams and files.

    @property
    def origins(self) -> tuple[str, ...]:
        return self.origin, *self.other_origins

    @property
    def wire_routes(self) -> tuple[Route, ...]:
        return self.styled_routes or self.routes

    @property
    def exchanges(self) -> tuple[Record, ...]:
        """The records as they were on the wire, in timeline order."""
        if not self.styles:
            return self.records
        return tuple(sorted((r for route in self.styled_routes for r in route.records), key=lambda r: r.position))


def plain_method(method: str) -> str:
    """MERGE is what OData had before there was PATCH."""
    return "PATCH" if (method := method.upper()) == "MERGE" else method


@lru_cache(maxsize=4096)
def parameters_of(template: str) -> tuple[str, ...]:
    return tuple(name for name, _ in _PARAMETER.findall(template))


def match_template(template: str, path: str) -> tuple[str, ...] | None:
    """The values of the template's parameters as `path` spells them. None when the path does not fit."""
    found = _pattern(template).fullmatch(path)
    return found.groups() if found else None


def fill_template(template: str, values: tuple[str, ...]) -> str:
    """The path with these decoded values for the template's parameters."""
    if "{" not in template:
        return template
    rest = iter(values)
    return _PARAMETER.sub(lambda found: quote(next(rest), safe="/:@" if found[2] else ":@"), template)


def blank_template(template: str) -> str:
    """The template without its parameters' names, which differ between routes that share a path."""
    return _PARAMETER.sub("{}", template)


@lru_cache(maxsize=4096)
def _pattern(template: str) -> re.Pattern[str]:
    parts = _PARAMETER.split(template.rstrip("/"))
    slots = ["(.+?)" if several else "([^/]+)" for several in parts[2::3]]
    literals = [re.escape(literal) for literal in parts[::3]]
    return re.compile("".join(a + b for a, b in zip(literals, [*slots, "/?"], strict=True)))
