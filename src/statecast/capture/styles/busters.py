"""A query key that is new on every request and changes no answer, which is there to get past a cache."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from statecast.capture.record import Record
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, Style
from statecast.capture.urls import names_buster
from statecast.values import same

_NONCE = re.compile(r"0?\.\d{4,}|(?=.*\d)[\w.-]{5,}")
_FEWEST_USES = 3


@dataclass(frozen=True)
class Busters(Style):
    name = "cache busters"
    keys: tuple[str, ...]

    def respond(self, request: Request, behind: Behind) -> Reply:
        return behind.send(request.without(*self.keys))


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    uses: dict[str, list[tuple[Record, str]]] = defaultdict(list)
    for record in records:
        for key, value in record.query:
            uses[key].append((record, value))
    reads = sum(record.method == "GET" for record in records)
    keys = tuple(key for key, used in uses.items() if _is_nonce(key, used, reads) and _is_idle(key, used, records))
    if not keys:
        return None
    plain = [(record, Request.of(record).without(*keys).query) for record in records]
    return Fitted(Busters(keys), [r if query == r.query else r.plain(query=query) for r, query in plain])


def _is_nonce(key: str, used: list[tuple[Record, str]], reads: int) -> bool:
    values = [value for _, value in used]
    # Two requests may leave in one millisecond.
    is_fresh = len(values) >= _FEWEST_USES and len(set(values)) >= 0.9 * len(values)
    if not is_fresh or not any(record.method == "GET" for record, _ in used):
        return False
    # An id or a time that filters belongs to one route, or has a name that says so.
    is_everywhere = len({record.route_key for record, _ in used}) > 1
    if is_everywhere and len(values) >= max(0.8 * reads, 2 * _FEWEST_USES):
        return True
    if names_buster(key):
        return sum(bool(_NONCE.fullmatch(value)) for value in values) >= 0.8 * len(values)
    return is_everywhere and all(_NONCE.fullmatch(value) and len(value) >= 8 for value in values)


def _is_idle(key: str, used: list[tuple[Record, str]], records: Sequence[Record]) -> bool:
    """No answer shows its values, and reads that differ only in it agree."""
    answers = b"".join(orjson.dumps([record.answer, dict(record.answer_headers)]) for record in records)
    if sum(len(value) > 4 and value.encode() in answers for _, value in used[:20]) * 2 >= len(used[:20]):
        return False
    latest: dict[object, Record] = {}
    agree: dict[str, set[bool]] = defaultdict(set)
    for record in records:
        if record.method != "GET":
            latest.clear()
            continue
        line = record.path, Request.of(record).without(key).query
        if (earlier := latest.get(line)) and earlier.query != record.query:
            agree[record.template].add(same(earlier.answer, record.answer))
        latest[line] = record
    outcomes = [outcome for found in agree.values() for outcome in found]
    if outcomes:
        return outcomes.count(True) > outcomes.count(False)
    return names_buster(key) or any(record.template.endswith("}") for record, _ in used)
