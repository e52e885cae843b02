"""`rules.capture`: the recorded calls, as a rules file reads them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from statecast.capture import Capture, Record, Route, match_template, parameters_of
from statecast.capture.styles import Request
from statecast.engine.calls import recorded_call
from statecast.values import clone


class Recording:
    """One call and its answer. Each use of `body` or `answer` gives a new copy."""

    def __init__(self, route: Route, record: Record, template: str) -> None:
        self._record = record
        self.number, self.method, self.url = record.ordinal, record.method, Request.of(record).url
        self.operation = record.operation.name if record.operation else None
        values = map(unquote, match_template(template, record.path) or ())
        self.path = dict(zip(parameters_of(template), values, strict=False))
        self.query = recorded_call(route, record).query
        self.status = record.status

    @property
    def body(self) -> Any:
        return clone(self._record.body)

    @property
    def answer(self) -> Any:
        return clone(self._record.answer)


class Recordings:
    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    @cached_property
    def _routes(self) -> dict[Record, Route]:
        return {record: route for route in self._capture.routes for record in route.records}

    @cached_property
    def _numbered(self) -> dict[int, Record]:
        return {record.ordinal: record for record in reversed(self._capture.records)}

    def __iter__(self) -> Iterator[Recording]:
        return map(self._open, self._capture.records)

    def __getitem__(self, number: int) -> Recording:
        if number not in self._numbered:
            raise LookupError(f"the capture has no record {number!r}")
        return self._open(self._numbered[number])

    def find(self, method: str, template: str, *, before_writes: bool = False) -> list[Recording]:
        """The calls that succeeded and fit a path template, in order."""
        found = []
        for record in self._capture.records:
            route = self._routes[record]
            if before_writes and route.changes_state and record.succeeded and not route.is_session:
                break
            if (
                record.method == method.upper()
                and record.succeeded
                and match_template(template, record.path) is not None
            ):
                found.append(Recording(route, record, template))
        return found

    def _open(self, record: Record) -> Recording:
        return Recording(self._routes[record], record, self._routes[record].template)
