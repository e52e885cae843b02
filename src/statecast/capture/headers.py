"""The headers that can be part of a call or of its answer. All others stop here, and credentials with them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from statecast.capture.record import Record
from statecast.capture.secrets.names import claim_of
from statecast.values import same

OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
CONDITIONS = ("if-match", "if-none-match")
STREAMED = ("trpc-accept", "trpc-batch-mode")
FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
JSON_PATCH, MERGE_PATCH = "application/json-patch+json", "application/merge-patch+json"

_LONGEST = 4096
_SPELLING = frozenset({*OVERRIDES, *CONDITIONS, *STREAMED, "content-type"})
_IDEMPOTENCY = re.compile(r"idempoten|^repeatability-request-id$")
_REQUEST_ID = re.compile(r"(?:.*-)?(?:request|operation|message|deduplication)-id")
_CUSTOM = re.compile(r"x-.*|prefer|accept-language|.*-(?:version|account|tenant|workspace|organi[sz]ation)(?:-id)?")
_NOISE = re.compile(
    r"auth|[cx]srf|cookie|session|sign|nonce|token|key|secret|pass|trace|span|correlation|forwarded|real-ip"
    r"|request|time|date|b3|amz|retry|user-agent"
)
_PAGING = re.compile(r"link|.*(?:total|next|cursor|continuation).*|x-(?:per-|prev-)?page|x-pagination-.*")


def is_idempotency_key(name: str) -> bool:
    return _IDEMPOTENCY.search(name.lower()) is not None


def names_request(name: str) -> bool:
    """Such a header usually only labels a request, but some applications take it for an idempotency key."""
    return _REQUEST_ID.fullmatch(name) is not None


@lru_cache(maxsize=1024)
def spells_call(name: str) -> bool:
    """Whether a request header has a meaning that some style knows."""
    return name in _SPELLING or is_idempotency_key(name) or names_request(name)


@lru_cache(maxsize=1024)
def _may_select(name: str) -> bool:
    return bool(_CUSTOM.fullmatch(name)) and not _NOISE.search(name) and not claim_of(name)


@lru_cache(maxsize=1024)
def _is_of_answer(name: str) -> bool:
    return name == "etag" or bool(_PAGING.fullmatch(name))


def of_request(sent: Mapping[str, str]) -> dict[str, str]:
    """Without the content type, which matters only once the body is read."""
    kept = (name for name in sent if (spells_call(name) or _may_select(name)) and name != "content-type")
    return _on_one_line({name: sent[name] for name in kept})


def of_answer(received: Mapping[str, str]) -> dict[str, str]:
    return _on_one_line({name: value for name, value in received.items() if _is_of_answer(name)})


def _on_one_line(headers: dict[str, str]) -> dict[str, str]:
    lines = {name: value.replace("\n", ", ").strip() for name, value in headers.items() if len(value) <= _LONGEST}
    return {name: value for name, value in lines.items() if value.isprintable()}


def without_idle(records: Sequence[Record]) -> Iterator[Record]:
    """The records with only those custom request headers that some answer is seen to depend on."""
    sent = {name for record in records for name in record.headers}
    telling = selecting(records) | {name for name in sent if spells_call(name) and not _only_labels(name, records)}
    for record in records:
        kept = {name: value for name, value in record.headers.items() if name in telling}
        yield record if len(kept) == len(record.headers) else replace(record, headers=kept)


def _only_labels(name: str, records: Sequence[Record]) -> bool:
    if is_idempotency_key(name) or not names_request(name):
        return False
    writes = [(r.path, r.headers[name]) for r in records if r.method == "POST" and name in r.headers]
    return len(set(writes)) == len(writes)


def selecting(records: Sequence[Record]) -> set[str]:
    """The custom headers that answers depend on."""
    values: dict[str, set[str]] = defaultdict(set)
    for record in records:
        for name, value in record.headers.items():
            values[name].add(value)
    # A header that is new on nearly every request labels the request, and chooses nothing.
    few = [name for name in values if not spells_call(name) and len(values[name]) <= max(len(records) // 3, 2)]
    pairs = list(_repeated_reads(records)) if few else []
    return {name for name in few if _changes_reads(name, pairs) or _shapes_writes(name, records)}


def _repeated_reads(records: Iterable[Record]) -> Iterator[tuple[Record, Record]]:
    """Reads of one URL with no write between them."""
    lines: dict[object, list[Record]] = defaultdict(list)
    writes = 0
    for record in records:
        if record.method == "GET":
            lines[writes, record.path, record.query].append(record)
        else:
            writes += 1
    return (pair for line in lines.values() for pair in pairwise(line))


def _changes_reads(name: str, pairs: list[tuple[Record, Record]]) -> bool:
    differing = [(a, b) for a, b in pairs if a.status != b.status or not same(a.answer, b.answer)]
    restless = {a.template for a, b in differing if a.headers == b.headers}
    return any(a.headers.get(name) != b.headers.get(name) and a.template not in restless for a, b in differing)


def _shapes_writes(name: str, records: Iterable[Record]) -> bool:
    """`Prefer` decides whether a write answers with a body."""
    shapes: dict[object, dict[str | None, set[bool]]] = defaultdict(lambda: defaultdict(set))
    for record in records if name == "prefer" else ():
        if record.method != "GET" and record.succeeded:
            shapes[record.route_key][record.headers.get(name)].add(record.answer is None)
    return any({True} in route.values() and {False} in route.values() for route in shapes.values())
