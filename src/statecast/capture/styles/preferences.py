"""`Prefer`, by which a client chooses whether a write answers with the entity. The plain write always does."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statecast.capture import reasons
from statecast.capture.record import Record, Route, RouteKey
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, RouteStyle, by_route, with_headers


class _Returns(NamedTuple):
    is_full: Mapping[str, bool]  # By each recorded preference, of which none is the empty one.
    full: Record
    bare_status: int

    def wants_all(self, preference: str) -> bool | None:
        usual = True if "representation" in preference else False if "minimal" in preference else self.is_full.get("")
        return self.is_full.get(preference, usual)


@dataclass(frozen=True)
class Preferences(RouteStyle):
    name = "Prefer"
    routes: Mapping[RouteKey, _Returns]

    def respond(self, request: Request, behind: Behind) -> Reply:
        reply, returns = behind.send(request), self.routes.get(behind.route(request))
        if not (returns and reply.succeeded) or (wants_all := returns.wants_all(request.headers.get("prefer", ""))):
            return reply
        if wants_all is None:
            return reply.of_unknown_outcome()
        outcome = tuple(pointer for pointer in reply.uncertain if not pointer)
        return reply._replace(status=returns.bare_status, body=None, is_json=False, content_type="", uncertain=outcome)

    def dress(self, route: Route) -> Route:
        return with_headers(route, ["prefer"]) if route.key in self.routes else route


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    routes = {}
    for key, group in by_route(
        r for r in records if r.method != "GET" and r.succeeded and not r.answer_problem
    ).items():
        shapes = {(record.headers.get("prefer", ""), record.answer is not None) for record in group}
        is_full = dict(shapes)
        if len(is_full) == len(shapes) and len(set(is_full.values())) == 2:
            full, bare = (next(r for r in group if (r.answer is None) == is_bare) for is_bare in (False, True))
            routes[key] = _Returns(is_full, full, bare.status)
    if not routes:
        return None
    return Fitted(
        Preferences(routes), [_plain(r, routes[r.route_key]) if r.route_key in routes else r for r in records]
    )


def _plain(record: Record, returns: _Returns) -> Record:
    headers = {name: value for name, value in record.headers.items() if name != "prefer"}
    if not record.succeeded or record.answer is not None:
        return record.plain(headers=headers)
    return record.plain(headers=headers, status=returns.full.status, answer_problem=reasons.NOT_SAVED)
