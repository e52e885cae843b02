"""What a style is, and what passes through one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple, Protocol, TypeAlias
from urllib.parse import parse_qsl, urlencode

from statecast.capture.record import Operation, Query, Record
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
        return cls(method.upper(), path.rstrip("/") or "/", pairs, body, folded)

    @classmethod
    def of(cls, record: Record) -> Request:
        operation = record.operation.name if record.operation else None
        return cls(record.method, record.path, record.query, record.body, record.headers, operation)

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

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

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


class Style:
    """A style as fitted to one capture. It is immutable and can be pickled."""

    name: ClassVar[str]

    def respond(self, request: Request, behind: Behind) -> Reply:
        """Answers with any number of plainer requests. Raises Refusal for one that is malformed."""
        return behind.send(request)

    def spell(self, request: Request) -> Request:
        """A request that `respond` would turn into this one."""
        return request

    def operations(self) -> Sequence[Operation]:
        """Tools that have no plain route of their own. Each has a schema."""
        return ()

    def request_for(self, operation: Operation, arguments: Mapping[str, Json]) -> Request | None:
        """The request that a tool call stands for, if this style gave the operation its schema."""
        return None


class Fitted(NamedTuple):
    style: Style
    # All of them, in order. One that is in the style becomes any number, each made by `Record.plain`.
    records: Sequence[Record]


Fit: TypeAlias = Callable[[Sequence[Record], Counter[str]], Fitted | None]
"""None when no record is in the style. It counts the records that it leaves out, by reason."""
