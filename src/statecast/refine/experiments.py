"""`./send`: calls of the writer's own to a disposable instance, which the check then holds the rules to.

They are kept in a HAR of their own. If the instance was as the capture left it, they go on from the capture's last
record. If it was started afresh, they are a second timeline from the starting state.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from statecast.capture import Capture, Record, read_capture
from statecast.capture.styles import Request as PlainRequest
from statecast.engine.calls import plain_call
from statecast.errors import CaptureError, UsageError
from statecast.gate.pairing import scalars
from statecast.live import Client, Journal, Request
from statecast.refine import readable
from statecast.rulesfile import Review
from statecast.rulesfile.review import review
from statecast.values import Json

if TYPE_CHECKING:
    from statecast.refine.folder import Folder

HEADERS = "STATECAST_HEADERS"
"""The variable that holds --header's lines for `./send`, since no credential may be in the folder."""

_FIRST_NUMBER = 1000
_TELLING_READS = 4


def connect(folder: Folder, url: str, headers: Sequence[str], max_calls: int, notify: Callable[[str], None]) -> None:
    """Reads a few lists that the capture saw change, to tell where the instance stands."""
    settings, client = folder.settings, Client(url, headers, notify=notify)
    if not folder.experiments.exists():
        nearer_end = 0
        for first, last in _changed_reads(folder.whole_capture()):
            exchange = client.send(Request.of("GET", PlainRequest.of(first).url))
            if exchange.status in (401, 403):
                raise UsageError(
                    f"--live: {client.origin} answers {exchange.status}. Give its credentials with --header"
                )
            shown = set(scalars(exchange.body))
            nearer_end += len(shown ^ set(scalars(first.answer))) - len(shown ^ set(scalars(last.answer)))
        settings.continues = nearer_end >= 0
    settings.live, settings.max_calls, settings.needs_headers = url, max_calls, bool(headers)


def _changed_reads(capture: Capture) -> list[tuple[Record, Record]]:
    reads: dict[object, list[Record]] = {}
    for record in capture.exchanges:
        if record.method == "GET" and record.succeeded:
            reads.setdefault((record.path, record.query), []).append(record)
    changed = [(found[0], found[-1]) for found in reads.values() if found[0].answer != found[-1].answer]
    return changed[:_TELLING_READS]


def send(folder: Folder, calls: Sequence[tuple[str, str, Json]], notify: Callable[[str], None]) -> Iterator[str]:
    settings, headers = folder.settings, os.environ.get(HEADERS, "").splitlines()
    if not settings.live:
        raise UsageError("this folder has no instance to send to: run `statecast refine` with --live URL --yes")
    if settings.needs_headers and not headers:
        raise UsageError(f"set {HEADERS} to the lines that --header gave, such as 'Authorization: Bearer …'")
    client, capture = Client(settings.live, headers, max_calls=settings.max_calls, notify=notify), folder.capture()
    try:
        with Journal(folder.experiments, resume=True, origin=capture.origin) as journal:
            client.record_in(journal)
            for method, url, body in calls:
                exchange = client.send(Request.of(method, url, body))
                number = _first_number(capture) + len(journal.exchanges) - 1
                yield f"#{number} {method} {url} -> {exchange.status} {readable.compact(client.hide(exchange.body))}"
    finally:
        folder.describe_records(capture)
    yield f"{settings.max_calls - client.calls} calls are left."


def _first_number(capture: Capture) -> int:
    return (max(record.ordinal for record in capture.records) // _FIRST_NUMBER + 1) * _FIRST_NUMBER


def _records(folder: Folder, capture: Capture) -> list[Record]:
    """Read together with the capture, so that they are in its style."""
    if not folder.experiments.exists():
        return []
    try:
        joined = read_capture([folder.path / "capture.har", folder.experiments], origin=capture.origin)
    except CaptureError:
        return []
    count = len(capture.exchanges)
    own = (record for record in joined.records if record.ordinal >= count)
    return [replace(record, ordinal=record.ordinal - count + _first_number(capture)) for record in own]


def experiments_text(folder: Folder, capture: Capture) -> str:
    lines = [line for record in _records(folder, capture) for line in readable.record_lines(record, {})]
    start = "after the last record" if folder.settings.continues else "from the starting data again"
    return "\n".join(["", f"EXPERIMENTS, {start}", *lines, ""]) if lines else ""


def with_experiments(folder: Folder, found: Review) -> Review:
    """The review of the capture and the experiments together. One on a route that the copy lacks is left out."""
    capture = found.model.capture
    if not (sent := _records(folder, capture)):
        return found
    tools = {record: route.tool for route in capture.routes for record in route.records}
    for record in sent:
        if call := plain_call(capture.routes, PlainRequest.of(record)):
            tools[record] = call.tool
    timeline = [
        record for record in (*(capture.records if folder.settings.continues else ()), *sent) if record in tools
    ]
    if not timeline:
        return found
    placed = {replace(record, position=position): tools[record] for position, record in enumerate(timeline)}
    routes = (replace(route, records=tuple(r for r in placed if placed[r] == route.tool)) for route in capture.routes)
    other = replace(capture, records=tuple(placed), routes=tuple(routes))
    learned = replace(found.learned, capture=other)
    more = review(found.program, replace(found.model, capture=other), learned, found.lines)
    if folder.settings.continues:
        return more
    return replace(
        found,
        impurities=found.impurities or more.impurities,
        refutations=found.refutations + more.refutations,
        passed=found.passed + more.passed,
        unchecked=found.unchecked + more.unchecked,
        unrun=more.unrun,
    )
