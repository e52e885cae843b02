"""HAR files as calls to make again: spelled as they were on the wire, and with their secrets known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlencode

from statecast.capture import Record, Route, read_capture
from statecast.capture.entries import Entry, read_entry
from statecast.capture.files import Allowance, HarFile
from statecast.live import Request, Secrets
from statecast.values import Json


class Reply(NamedTuple):
    status: int
    body: Json
    location: str | None
    etag: str | None = None


@dataclass(frozen=True, slots=True)
class Call:
    method: str
    path: str
    query: tuple[tuple[str, str], ...]
    body: Json
    media_type: str
    writes: bool
    headers: tuple[tuple[str, str], ...] = ()  # Those that change what a call does, such as If-Match.
    operation: str | None = None  # Where one URL has several.

    @property
    def url(self) -> str:
        return f"{self.path}?{urlencode(self.query)}" if self.query else self.path

    @property
    def request(self) -> Request:
        return Request.of(self.method, self.url, self.body, self.media_type, self.headers)

    def without(self, secrets: Secrets) -> Self:
        query = tuple((secrets.hide(name), secrets.hide(value, name)) for name, value in self.query)
        headers = tuple((name, secrets.hide(value)) for name, value in self.headers)
        path = secrets.hide_in_path(self.path)
        return replace(self, path=path, query=query, body=secrets.hide(self.body), headers=headers)


@dataclass(frozen=True, slots=True)
class Exchange:
    ordinal: int
    call: Call
    reply: Reply
    is_session: bool
    call_problem: str | None
    reply_problem: str | None
    template: str  # Of the path on the wire.


@dataclass(frozen=True, slots=True)
class Recording:
    """Its values are the real ones. Whatever is shown or passed on goes through `secrets` first."""

    origin: str
    exchanges: tuple[Exchange, ...]


def read_recording(
    paths: Sequence[Path], origin: str | Sequence[str] | None, secrets: Secrets, routes: Sequence[str] = ()
) -> Recording:
    """Also teaches `secrets` all that the files hold, in the entries that are left out too."""
    capture = read_capture(paths, origin=origin, routes=routes, keep_secrets=True)
    spelling = {}
    for entry, has_slash in _entries(paths):
        spelling[entry.ordinal] = ("/" * has_slash, entry.request.media_type)
        secrets.learn_entry(entry)
    routes_of = defaultdict(list)  # An exchange may stand for several plain calls.
    for route in capture.routes:
        for record in route.records:
            routes_of[record.ordinal].append(route)
    for route in capture.styled_routes:
        for record in route.records:
            routes_of.setdefault(record.ordinal, [route])
    for record in capture.exchanges:
        secrets.learn_body(record.body, "request")
        secrets.learn_body(record.answer, "response", rejected=record.rejected)
    templates = {record.ordinal: route.template for route in capture.wire_routes for record in route.records}
    exchanges = (
        _exchange(record, routes_of[record.ordinal], templates[record.ordinal], *spelling.get(record.ordinal, ("", "")))
        for record in capture.exchanges
    )
    return Recording(capture.origin, tuple(exchanges))


def _entries(paths: Sequence[Path]) -> Iterator[tuple[Entry, bool]]:
    """Each with whether its path ended in a slash, on which some applications insist."""
    files = [HarFile(path, Allowance()) for path in paths]
    for ordinal, (raw, attachment) in enumerate((raw, file.attachment) for file in files for raw in file.entries()):
        entry = read_entry(raw, ordinal, attachment)
        yield entry, not entry.skip and raw["request"]["url"].partition("?")[0].endswith("/")


def _exchange(record: Record, routes: Sequence[Route], template: str, slash: str, media_type: str) -> Exchange:
    path = record.path.rstrip("/") + slash or "/"
    writes = any(route.changes_state for route in routes)
    operation = next((route.operation.name for route in routes if route.operation), None)
    headers = tuple(record.headers.items())
    return Exchange(
        ordinal=record.ordinal,
        call=Call(record.method, path, record.query, record.body, media_type, writes, headers, operation),
        reply=Reply(record.status, record.answer, record.location, record.answer_headers.get("etag")),
        is_session=any(route.is_session for route in routes),
        call_problem=record.body_problem,
        reply_problem=record.answer_problem,
        template=template,
    )
