"""Which POST routes only read, and which calls only log in or out."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from statecast.capture.record import Record, RouteKey, blank_template
from statecast.capture.vocabulary import LOOKUPS, WRITES, is_version
from statecast.values import Json, Pointer, same
from statecast.values.words import words

Grouped = Mapping[RouteKey, Sequence[Record]]

_LOGIN = re.compile(r"(?:log|sign)(?:in|on|out|off)|auth(?:enticate|entication|orize)?(?:with[a-z0-9]+)?")
_SESSION = frozenset({"auth", "oauth", "session", "sessions", "token", "tokens", "jwt", "login"})
_RENEWAL = frozenset({"refresh", "renew", "rotate", "keepalive", "heartbeat", "extend"})
_CREDENTIALS = frozenset({"password", "grant_type"})
_OPERATION_MEMBERS = ("method", "action", "operation", "op", "command", "cmd")
_GRAPHQL = re.compile(r"\s*(?:#[^\n]*\n\s*)*+(?:\{|query\b|fragment\b)")


def is_session(key: RouteKey, records: Sequence[Record]) -> bool:
    """A login, a logout or a renewal."""
    method, template = key
    last = _last_literal(template)
    if method not in ("POST", "DELETE") or template.endswith("}"):
        return False
    if _LOGIN.fullmatch("".join(last)) or _renews_session(template, records):
        return True
    if last[-1:] and last[-1] in _SESSION and "{" not in template.rpartition("/")[0].rpartition("/")[2]:
        sends_credentials = any(isinstance(r.body, dict) and not _CREDENTIALS.isdisjoint(r.body) for r in records)
        return sends_credentials or last == ("session",)
    return False


def read_only_routes(routes: Grouped, base: str) -> set[RouteKey]:
    posts = {key: records for key, records in routes.items() if key[0] == "POST" and all(map(_answered, records))}
    if not posts:
        return set()
    blanks = {(method, blank_template(template)) for method, template in routes}
    found = {
        key
        for key, records in posts.items()
        if _names_lookup(key[1], records, blanks)
        or _renews_session(key[1], records)
        or all(_tunnels_reads(record) for record in records)
    }
    found |= _repeating(routes, [key for key in posts if key not in found], found)
    if not found:
        return found
    changes = _unexplained_changes(routes, found, base)
    return {
        key
        for key in found
        if not any(changes[_root(call.path, base)].cover(call) for call in routes[key] if not call.rejected)
    }


class _Spans:
    """Stretches of time, indexed so that a question about them costs a binary search."""

    def __init__(self, spans: Iterable[tuple[float, float]] = ()) -> None:
        ordered = sorted(spans)
        self._starts = [start for start, _ in ordered]
        self._latest_ends = [float("-inf"), *accumulate((end for _, end in ordered), max)]

    def touch(self, start: float, end: float) -> bool:
        return self._latest_ends[bisect_right(self._starts, end)] >= start

    def cover(self, record: Record) -> bool:
        return self._latest_ends[bisect_right(self._starts, record.start)] >= record.end


def _answered(record: Record) -> bool:
    return record.status != 0 and not 300 <= record.status < 400


def _last_literal(template: str) -> tuple[str, ...]:
    segments = reversed(blank_template(template).removesuffix(".json").split("/"))
    return next(filter(None, map(words, segments)), ())


def _names_lookup(template: str, records: Sequence[Record], blanks: set[RouteKey]) -> bool:
    if not _is_lookup(_last_literal(template)):
        return False
    # `/filter` and `/price-list` may also be collections, whose items are created and edited.
    blank = blank_template(template)
    creates = any(
        r.status == 201 and (r.location or (isinstance(r.answer, dict) and "id" in r.answer)) for r in records
    )
    item = blank if blank.endswith("}") else f"{blank}/{{}}"
    is_listed = ("GET", blank) in blanks and len(_last_literal(template)) > 1
    return not (creates or is_listed or any((method, item) in blanks for method in ("PUT", "PATCH", "DELETE")))


def _is_lookup(parts: tuple[str, ...]) -> bool:
    return not LOOKUPS.isdisjoint(parts) and WRITES.isdisjoint(parts)


def _renews_session(template: str, records: Sequence[Record]) -> bool:
    if all(isinstance(r.body, dict) and r.body.get("grant_type") == "refresh_token" for r in records):
        return True
    if _RENEWAL.isdisjoint(_last_literal(template)):
        return False
    if not _SESSION.isdisjoint(_last_literal(template)) and "token" not in _last_literal(template):
        return True
    if "{" in template:  # Renewing the token of some item, such as a webhook's, changes that item.
        return False
    members = (name for r in records if isinstance(r.answer, dict) for name in r.answer)
    return not _SESSION.isdisjoint(words(template)) or any(words(name)[-1:] == ("token",) for name in members)


def _tunnels_reads(record: Record) -> bool:
    """GraphQL queries, calls of a remote procedure that is named as a lookup, or a batch of GET requests."""
    body = record.body
    if isinstance(body, dict) and isinstance(body.get("requests"), list) and not body.get("defaults"):
        body = body["requests"]
    calls = body if isinstance(body, list) else [body]
    # A stored thing may have a `method` or a `query` too. Its create answers with 201, or repeats them.
    if record.status == 201 or not calls:
        return False
    return all(isinstance(call, dict) and _is_read(call, record.answer) for call in calls)


def _is_read(call: dict[str, Json], answer: Json) -> bool:
    if isinstance(query := call.get("query"), str) and call.keys() <= {
        "query",
        "variables",
        "operationName",
        "extensions",
    }:
        return bool(_GRAPHQL.match(query)) and not re.search(r"(?:^|\})\s*mutation\b", query)
    member = next((name for name in _OPERATION_MEMBERS if isinstance(call.get(name), str)), None)
    if member is None or (isinstance(answer, dict) and (member in answer or "name" in call)):
        return False
    parts = words(call[member])
    return _is_lookup(parts) or parts == ("read",)


def _writes(routes: Grouped, read_only: Iterable[RouteKey]) -> _Spans:
    excluded = set(read_only)
    calls = (record for key, records in routes.items() if key[0] != "GET" and key not in excluded for record in records)
    return _Spans((call.start, call.end) for call in calls if not call.rejected)


def _repeating(routes: Grouped, posts: list[RouteKey], read_only: set[RouteKey]) -> set[RouteKey]:
    """The routes whose every success repeats the last read of its path, with no write between."""
    reads: dict[str, list[Record]] = defaultdict(list)
    for record in sorted((r for key in routes if key[0] == "GET" for r in routes[key]), key=lambda read: read.end):
        reads[record.path].append(record)

    def repeated(call: Record) -> Record | None:
        before = reads.get(call.path, [])
        count = bisect_right(before, call.start, key=lambda read: read.end)
        read = before[count - 1] if count else None
        return read if read and read.succeeded and call.answer and same(read.answer, call.answer) else None

    pairs = {key: [(repeated(call), call) for call in routes[key] if call.succeeded] for key in posts}
    likely = {key for key, found in pairs.items() if found and all(read for read, _ in found)}
    writes = _writes(routes, read_only | likely)
    return {key for key in likely if not any(read and writes.touch(read.start, call.end) for read, call in pairs[key])}


def _unexplained_changes(routes: Grouped, read_only: set[RouteKey], base: str) -> dict[str, _Spans]:
    """By root, the gaps across which a line's answer changed although no write could have done it."""
    writes, calls = _writes(routes, read_only), _writes(routes, ())
    gaps: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for (method, _), records in routes.items():
        lines: dict[object, list[Record]] = defaultdict(list)
        for record in records if method == "GET" else ():
            if record.succeeded or record.status in (404, 410):
                lines[record.path, tuple(sorted(record.query))].append(record)
        pairs = [
            pair for line in lines.values() for pair in pairwise(line) if not writes.touch(pair[0].start, pair[1].end)
        ]
        across = {(a, b) for a, b in pairs if calls.touch(a.end, b.start)}
        if not across:
            continue
        volatile = {place for a, b in pairs if (a, b) not in across for place in _differences(a.answer, b.answer)}
        for a, b in across:
            if a.succeeded != b.succeeded or (
                a.succeeded and not volatile.issuperset(_differences(a.answer, b.answer))
            ):
                gaps[_root(a.path, base)].append((a.end, b.start))
    return defaultdict(_Spans, {root: _Spans(spans) for root, spans in gaps.items()})


def _differences(a: Json, b: Json, place: Pointer = ()) -> Iterator[Pointer]:
    if isinstance(a, dict) and isinstance(b, dict) and a.keys() == b.keys():
        for name in a:
            yield from _differences(a[name], b[name], (*place, name))
    elif isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        for one, other in zip(a, b, strict=True):
            yield from _differences(one, other, (*place, 0))
    elif not same(a, b):
        yield place


def _root(path: str, base: str) -> str:
    segments = path.removeprefix(base).removesuffix(".json").split("/")
    return next((segment for segment in segments if segment and not is_version(segment)), "")
