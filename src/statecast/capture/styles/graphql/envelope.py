"""Where an HTTP request carries its operations. It needs no parser, so other captures never load one."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import orjson

from statecast.capture.record import Record
from statecast.capture.styles.layer import Request
from statecast.values import Json, at

_OPENING = re.compile(r"(?:[\s,\ufeff]|#[^\n\r]*+)*+(?:\{\s*+[A-Za-z_.#]|(?:query|mutation|subscription|fragment)\b)")


class Sent(NamedTuple):
    text: str | None
    name: str | None
    variables: Mapping[str, Json]
    hash: str | None  # Of a persisted query.


def operations_in(request: Request) -> list[Sent] | None:
    """None when the request does not have the form of an operation, or of a batch of them."""
    body = dict(request.query) if request.method == "GET" or request.body is None else request.body
    if isinstance(body, str):
        body = {**dict(request.query), "query": body}
    found = [_sent(element) for element in (body if isinstance(body, list) else [body])]
    batch = [sent for sent in found if sent]
    return batch if batch and len(batch) == len(found) else None


def is_graphql(record: Record) -> bool:
    """Whether both sides are: a search that takes a `query` is not, and neither is SQL."""
    batch = operations_in(Request.of(record)) if record.method in ("GET", "POST") else None
    answer = at(record.answer, (0,)) if isinstance(record.answer, list) else record.answer
    has_text = any(sent.text and _OPENING.match(sent.text) and "{" in sent.text for sent in batch or ())
    data = at(answer, ("data",))
    return has_text and isinstance(data, dict) and bool(data)


def _sent(body: Json) -> Sent | None:
    if not isinstance(body, dict):
        return None
    text, name, variables = body.get("query"), body.get("operationName"), _decoded(body.get("variables")) or {}
    hash_ = at(_decoded(body.get("extensions")), ("persistedQuery", "sha256Hash")) or None
    if not isinstance(variables, dict) or not all(isinstance(part, str | None) for part in (text, name, hash_)):
        return None
    return Sent(text, name, variables, hash_) if text or hash_ else None


def _decoded(value: Json) -> Json:
    """A query string or a form holds an object as JSON text."""
    try:
        return orjson.loads(value) if isinstance(value, str) and value else value
    except orjson.JSONDecodeError:
        return value
