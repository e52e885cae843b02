"""What a style is, and what passes through one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple, Protocol, TypeAlias
from urllib.parse import parse_qsl, urlencode

from statecast.capture.names import argument_name
from statecast.capture.record import Operation, Query, Record, Route, RouteKey, plain_method
from statecast.values import Json, Pointer


class Request(NamedTuple):
    method: str
    path: str  # Percent-encoded, without a trailing slash.
    query: Query = ()
    body: Json = None
    headers: Mapping[str, str] = {}  # By lower-case name.
    operation: str | None = None  # Of a plain request: the name of its route's Operation.

    @classmethod
    def to(cls, method: str, url: str, body: Json = None, headers: Mapping[str, str] | None = None) -> Request:
        path, _, query = url.partition("#")[0].partition("?")
        if "://" in path:
            path = "/" + path.partition("://")[2].partition("/")[2]
        pairs = tuple(parse_qsl(query, keep_blank_values=True)) if query else ()
        folded = {name.lower(): value for name, value in headers.items()} if headers else {}
        return cls(plain_method(method), path.rstrip("/") or "/", pairs, body, folded)

    @classmethod
    def of(cls, record: Record) -> Request:
        operation = record.operation.name if record.operation else None
        return cls(record.method, record.path, record.query, record.body, record.headers, operation)

    def given(self, name: str) -> str | None:
        """The value of a query key."""
        return next((value for key, value in self.query if key == name), None)

    def without(self, *names: str) -> Request:
        return self._replace(query=tuple(pair for pair in self.query if pair[0] not in names))

    @property
    def url(self) -> str:
        return f"{self.path}?{urlencode(self.query)}" if self.query else self.path


class Reply(NamedTuple):
    status: int
    body: Json = None  # Shares structure with the state, so build a new one to change it.
    uncertain: tuple[Pointer, ...] = ()  # Into the body, with "*" for any step. The empty pointer is the outcome.
    headers: Mapping[str, str] = {}  # By lower-case name.
    location: str | None = None
    content_type: str = "application/json"
    is_json: bool = True
    stale: bool = False  # The answer is stale if this is, or if any plain reply that went into it was.
    record: Record | None = None  # The plain one that it is worded after.
    total: int | None = None  # Of a list that the state computed: how many match, on all pages.
    limit: int | None = None  # And its page size.

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    def with_headers(self, headers: Mapping[str, str]) -> Reply:
        return self._replace(headers={**self.headers, **headers})

    def of_unknown_outcome(self) -> Reply:
        return self._replace(uncertain=(*self.uncertain, ()))

    def uncertain_under(self, *place: str | int) -> tuple[Pointer, ...]:
        """The guesses, once the body has moved to `place`. A guessed outcome stays one."""
        return tuple((*place, *pointer) if pointer else () for pointer in self.uncertain)


class Behind(Protocol):
    """The layers below a style, down to one episode. A Refusal undoes all that was sent for the same request."""

    def send(self, request: Request) -> Reply: ...

    def peek(self, request: Request) -> Reply | None:
        """A read for the style's own use, which does not make the answer stale. None when it is refused."""

    def serves(self, request: Request) -> bool:
        """Whether a plain request has a route that is not withheld."""

    def route(self, request: Request) -> RouteKey:
        """That of a plain request. Its template is empty when there is none."""

    def recall(self, key: str) -> Json:
        """What this episode was told to remember, or None."""

    def remember(self, key: str, value: Json) -> None:
        """Until the next reset or load. A fork remembers too."""


class Style:
    """A style as fitted to one capture. It is immutable and can be pickled."""

    name: ClassVar[str]
    replays: ClassVar[bool] = True  # False if its plain records cannot give the exchanges back without a state.

    def respond(self, request: Request, behind: Behind) -> Reply:
        """Answers with any number of plainer requests. Raises Refusal for one that is malformed."""
        return behind.send(request)

    def spell(self, request: Request) -> Request:
        """A request that `respond` would turn into this one."""
        return request

    def touches(self, route: Route) -> bool:
        """False when it would hand on every call of this plain route, which may then go past it."""
        return True

    def only_adds_headers(self, route: Route) -> bool:
        """True when it hands on each call of this plain route, and its reply, with nothing but `added_headers`."""
        return False

    def added_headers(self, route: RouteKey, request: Request, reply: Reply) -> Mapping[str, str]:
        return {}

    def dress(self, route: Route) -> Route:
        """A plain route with any arguments that this style takes off or adds."""
        return route

    def completed(self, request: Request) -> Request:
        """A call to a tool that has the name of a route on the wire, with what its arguments cannot say."""
        return request

    def called_by(self, request: Request) -> Sequence[Operation]:
        """Those that a request on the wire calls, where its plain calls do not tell them."""
        return ()

    def refused(self, path: str, text: str) -> Json:
        """A body for a refusal on this path, if the style's clients would not show a bare text."""
        return None

    def operations(self) -> Sequence[Operation]:
        """Tools that have no plain route of their own. Each has a schema."""
        return ()

    def request_for(self, operation: Operation, arguments: Mapping[str, Json]) -> Request | None:
        """The request that a tool call stands for, if this style gave the operation its schema."""
        return None


class RouteStyle(Style):
    """A style that leaves each call on its route, and knows something of each route that is in it."""

    routes: Mapping[RouteKey, object]

    def touches(self, route: Route) -> bool:
        return route.key in self.routes


def by_route(records: Iterable[Record]) -> dict[RouteKey, list[Record]]:
    grouped: dict[RouteKey, list[Record]] = {}
    for record in records:
        grouped.setdefault(record.route_key, []).append(record)
    return grouped


def with_headers(route: Route, names: Iterable[str]) -> Route:
    """A route whose tool also takes these headers."""
    taken = {*route.parameters, *route.query, "body"}
    arguments = {argument_name(name).replace("-", "_"): name for name in names}
    added = {f"header_{argument}" if argument in taken else argument: name for argument, name in arguments.items()}
    return replace(route, headers={**route.headers, **added})


class Fitted(NamedTuple):
    style: Style
    # All of them, in order. One that is in the style becomes any number, each made by `Record.plain`.
    records: Sequence[Record]


Fit: TypeAlias = Callable[[Sequence[Record], Counter[str]], Fitted | None]
"""None when no record is in the style. It counts the records that it leaves out, by reason."""
