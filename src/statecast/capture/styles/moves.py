"""An old address of a write, which answers 307 or 308 so that the client sends it again to the new one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from statecast.capture import reasons
from statecast.capture.record import Record, RouteKey, match_template
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, Style


class _Move(NamedTuple):
    route: RouteKey
    status: int
    old: str  # The start of the path, and what takes its place.
    new: str


@dataclass(frozen=True)
class Moves(Style):
    name = "moved address"
    moves: tuple[_Move, ...]

    def respond(self, request: Request, behind: Behind) -> Reply:
        for (method, template), status, old, new in self.moves:
            is_here = request.method == method and match_template(template, request.path) is not None
            if is_here and request.path.startswith(old) and not behind.route(request)[1]:
                return Reply(status, location=new + request.url.removeprefix(old), content_type="", is_json=False)
        return behind.send(request)


def is_hop(record: Record) -> bool:
    return record.status in (307, 308) and bool(record.location)


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    if not (hops := list(filter(is_hop, records))):
        return None
    skipped[reasons.REDIRECT] += len(hops)
    moves = dict.fromkeys(filter(None, map(_move, hops)))
    return Fitted(Moves(tuple(moves)), [record for record in records if not is_hop(record)])


def _move(hop: Record) -> _Move | None:
    try:
        old, new = hop.path.split("/"), urlsplit(urljoin(hop.path, hop.location)).path.rstrip("/").split("/")
    except ValueError:
        return None
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        del old[-1], new[-1]
    return _Move(hop.route_key, hop.status, "/".join(old), "/".join(new))
