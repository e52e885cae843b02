"""A delete that finds nothing, and says so with a flag or a count under a status of success."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from statecast.capture.record import Record, RouteKey
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, RouteStyle
from statecast.values import Json, at, leaves


@dataclass(frozen=True)
class Misses(RouteStyle):
    name = "delete with a flag"
    routes: Mapping[RouteKey, int]  # The status of a miss.

    def respond(self, request: Request, behind: Behind) -> Reply:
        reply = behind.send(request)
        is_miss = reply.status == 404 and reply.record is not None and reply.record.route_key == behind.route(request)
        return reply._replace(status=self.routes.get(behind.route(request), 404)) if is_miss else reply


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    firsts: dict[object, Record] = {}
    missed = set()
    for record in records:
        if record.method == "DELETE" and record.succeeded and record.template.endswith("}"):
            first = firsts.setdefault((record.path, record.query), record)
            missed |= {record} if _says_less(record.answer, first.answer) else set()
    if not missed:
        return None
    style = Misses({record.route_key: record.status for record in records if record in missed})
    return Fitted(style, [record.plain(status=404) if record in missed else record for record in records])


def _says_less(answer: Json, first: Json) -> bool:
    """False for what was true, or 0 for what was 1."""
    return any(isinstance(value, int) and value == 0 and at(first, place) == 1 for place, value in leaves(answer))
