"""HAR files as calls to make again: spelled as they were on the wire, and with their secrets known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlencode

from statecast.capture import Record, Route, read_capture
from statecast.capture.entries import Entry, read_entry
from statecast.capture.files import Allowance, HarFile
from statecast.compare.secrets import Secrets
from statecast.values import Json


class Reply(NamedTuple):
    status: int
    body: Json
    location: str | None


@dataclass(frozen=True, slots=True)
class Call:
    method: str
    path: str
    query: tuple[tuple[str, str], ...]
    body: Json
    media_type: str
    writes: bool

    @property
    def url(self) -> str:
        return f"{self.path}?{urlencode(self.query)}" if self.query else self.path

    def without(self, secrets: Secrets) -> Self:
        query = tuple((secrets.hide(name), secrets.hide(value)) for name, value in self.query)
        return replace(self, path=secrets.hide(self.path), query=query, body=secrets.hide(self.body))


@dataclass(frozen=True, slots=True)
class Exchange:
    ordinal: int
    call: Call
    reply: Reply
    is_session: bool
    call_problem: str | None
    reply_problem: str | None


@dataclass(frozen=True, slots=True)
class Recording:
    """Its values are the real ones. Whatever is shown or passed on goes through `secrets` first."""

    origin: str
    exchanges: tuple[Exchange, ...]


def read_recording(paths: Sequence[Path], origin: str | None, secrets: Secrets) -> Recording:
    """Also teaches `secrets` all that the files hold, in the entries that are left out too."""
    capture = read_capture(paths, origin=origin, keep_secrets=True)
    spelling = {}
    for entry, has_slash in _entries(paths):
        spelling[entry.ordinal] = ("/" * has_slash, entry.request.media_type)
        secrets.learn_entry(entry)
    route_of = {record: route for route in capture.routes for record in route.records}
    for record in capture.records:
        secrets.learn_body([record.body, record.answer])
    exchanges = (_exchange(r, route_of[r], *spelling.get(r.ordinal, ("", ""))) for r in capture.records)
    return Recording(capture.origin, tuple(exchanges))


def _entries(paths: Sequence[Path]) -> Iterator[tuple[Entry, bool]]:
    """Each with whether its path ended in a slash, on which some applications insist."""
    files = [HarFile(path, Allowance()) for path in paths]
    for ordinal, (raw, attachment) in enumerate((raw, file.attachment) for file in files for raw in file.entries()):
        entry = read_entry(raw, ordinal, attachment)
        yield entry, not entry.skip and raw["request"]["url"].partition("?")[0].endswith("/")


def _exchange(record: Record, route: Route, slash: str, media_type: str) -> Exchange:
    path = record.path.rstrip("/") + slash or "/"
    return Exchange(
        ordinal=record.ordinal,
        call=Call(record.method, path, record.query, record.body, media_type, route.changes_state),
        reply=Reply(record.status, record.answer, record.location),
        is_session=route.is_session,
        call_problem=record.body_problem,
        reply_problem=record.answer_problem,
    )
