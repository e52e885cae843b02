"""Entries that tell of the browser and not of the application: cache hits, and the hops of a redirect."""

from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import urljoin

from statecast.capture import reasons, timeline
from statecast.capture.entries import Entry
from statecast.capture.urls import split_url


def set_aside(entries: Sequence[Entry]) -> None:
    """Gives each such entry its reason to be left out."""
    live = [entry for entry in entries if not entry.skip]
    if timeline.is_timed(live):
        live.sort(key=lambda entry: entry.start or 0)
    _join_redirects(live)
    _drop_cached([entry for entry in live if not entry.skip])


def _join_redirects(entries: Sequence[Entry]) -> None:
    """A write that got a 307 or 308 was not performed. The client sent it again, and may have saved the body once."""
    moved: dict[object, list[Entry]] = defaultdict(list)
    for entry in entries:
        if hops := moved.get((entry.method, entry.origin, entry.path, entry.query)):
            hop = hops.pop(0)
            if not (entry.request.data or entry.request.form):
                entry.request = hop.request
        if entry.status in (307, 308) and (target := _target(entry)):
            # One that leads to another path of its origin is kept, so that the copy can send clients on too.
            entry.skip = None if target[0] == entry.origin and target[1] != entry.path else reasons.REDIRECT
            moved[entry.method, *target].append(entry)


def _target(entry: Entry) -> tuple[str, str, str] | None:
    try:
        return split_url(urljoin(entry.origin + entry.path, entry.location)) if entry.location else None
    except ValueError:
        return None


def _drop_cached(entries: Sequence[Entry]) -> None:
    """A copy may be older than the last write. So may one that a 304 vouches for, since validators can be coarse."""
    # No cache answers a write, so a producer that marks one does not know the size of any transfer.
    marks_mean_cache = not any(entry.is_cached and entry.method != "GET" and entry.response.data for entry in entries)
    marks_mean_cache &= not all(entry.is_cached for entry in entries)
    written: set[str] = set()
    for entry in entries:
        if entry.method != "GET":
            written.add(entry.origin)
        elif (entry.is_cached and marks_mean_cache) or (entry.status == 304 and entry.origin in written):
            entry.skip = reasons.CACHED
