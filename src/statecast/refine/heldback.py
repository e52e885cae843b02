"""Choosing the reads to keep back: new requests, whose every value the rest of the capture shows."""

from collections import Counter
from collections.abc import Hashable, Iterator

import orjson

from statecast.capture import Capture, Record, Route
from statecast.values import Json

_SHARE = 8  # At most one read in so many.
_MOST = 12
IDS = ("id", "Id", "ID", "_id", "uid", "uuid", "key", "number", "name", "Name")


def choose(capture: Capture) -> list[int]:
    """Their ordinals. The first read of a route always stays."""
    routes = {record: route for route in capture.routes for record in route.records}
    writes = (
        r.position for r in capture.records if routes[r].changes_state and r.succeeded and not routes[r].is_session
    )
    first_write = next(writes, len(capture.records))
    lessons = {record: set(_lessons(routes[record], record, record.position < first_write)) for record in routes}
    taught = Counter(lesson for found in lessons.values() for lesson in found)
    exchanges = Counter(record.ordinal for record in capture.records)
    alike = Counter(map(_exchange, capture.records))
    reads = [r for r in capture.records if r.succeeded and r.answer and not routes[r].changes_state]
    spare = []
    for record in reads:
        is_new = alike[_exchange(record)] == exchanges[record.ordinal] == 1 and record is not routes[record].records[0]
        if is_new and not routes[record].is_session and all(taught[lesson] > 1 for lesson in lessons[record]):
            taught.subtract(lessons[record])
            spare.append(record.ordinal)
    count = min(len(spare), _MOST, max(len(reads) // _SHARE, 1))
    return [spare[index * len(spare) // count] for index in range(count)]


def _exchange(record: Record) -> bytes:
    return orjson.dumps([record.path, record.query, record.body, record.answer])


def _lessons(route: Route, record: Record, is_initial: bool) -> Iterator[Hashable]:
    """What a reader could learn from this record: arguments, the names in the route's answers, and entities' values."""
    yield from ((route.tool, "query", name) for name, _ in record.query)
    for owner, name, value in _values(record.answer, None, ""):
        yield route.tool, "shows", name
        if owner is not None or isinstance(value, str):
            yield owner, name, repr(value)
            if is_initial:
                yield "at the start", owner, name, repr(value)


def _values(value: Json, owner: str | None, name: str) -> Iterator[tuple[str | None, str, Json]]:
    if isinstance(value, dict):
        owner = next((str(value[id_]) for id_ in IDS if isinstance(value.get(id_), str | int)), owner)
        for member, inner in value.items():
            yield from _values(inner, owner, member)
    elif isinstance(value, list):
        for element in value:
            yield from _values(element, owner, name)
    else:
        yield owner, name, value
