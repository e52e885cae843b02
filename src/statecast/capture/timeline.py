"""The order and the times of a capture's entries."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence

from statecast.capture.entries import Entry
from statecast.capture.record import Record
from statecast.values import Json
from statecast.values.clocks import IsoFormat, read_clock

_TICK = 0.001  # Producers cut start times to the millisecond, and keep durations finer.


def evidence_id(entries: Iterable[Entry]) -> str:
    lines = (f"{entry.method} {entry.path} {entry.start or 0:.3f}\n" for entry in entries)
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def is_timed(entries: Sequence[Entry]) -> bool:
    """False too when a generator stamped every entry with one time."""
    starts = {entry.start for entry in entries}
    return None not in starts and (len(starts) > 1 or len({(entry.method, entry.path) for entry in entries}) == 1)


def in_order(entries: Sequence[Entry]) -> list[Entry]:
    """By start time, without exact repeats."""
    distinct: dict[object, Entry] = {}
    for entry in entries:
        call = (entry.start, entry.seconds, entry.method, entry.path, entry.query, entry.status)
        distinct.setdefault((call, entry.request, entry.response), entry)
    return sorted(distinct.values(), key=lambda entry: entry.start or 0)


def spans(entries: Sequence[Entry], *, timed: bool) -> Iterator[tuple[float, float]]:
    for position, entry in enumerate(entries):
        if not timed or entry.start is None:
            yield float(position), position + 0.5
            continue
        end = entry.start + entry.seconds
        following = entries[position + 1].start if position + 1 < len(entries) else None
        if following is not None and following <= end < following + _TICK:
            end = max(entry.start, following - 1e-6)  # An overlap that rounding alone explains is none.
        yield entry.start, end


def end_of_recording(entries: Iterable[Entry]) -> int:
    return math.ceil(max(entry.start + entry.seconds for entry in entries if entry.start is not None))


def latest_timestamp(records: Iterable[Record]) -> int:
    """The write clock of a capture without times. Numbers are left out, since a large id looks like one."""
    pending: list[Json] = [body for record in records for body in (record.body, record.answer)]
    latest = 0.0
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif (clock := read_clock(value)) and isinstance(clock[1], IsoFormat) and not value.startswith("9"):
            latest = max(latest, clock[0])  # The year 9999 stands for "never".
    return math.ceil(latest)
