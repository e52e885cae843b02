"""A POST that names the method which it stands for, in a header, the query or the body."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statecast.capture.headers import OVERRIDES
from statecast.capture.record import Operation, Record, match_template
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, Style
from statecast.errors import Refusal
from statecast.values import quoted, text_of

_KEYS = frozenset({"_method", "__method", "_httpmethod", "$httpmethod", "_http_method", "httpmethod", *OVERRIDES})
_METHODS = {"GET": "GET", "POST": "POST", "PUT": "PUT", "PATCH": "PATCH", "DELETE": "DELETE", "MERGE": "PATCH"}


class _Carrier(NamedTuple):
    """Where a request names its method."""

    part: str  # "headers", "query" or "body".
    key: str

    def read(self, request: Request) -> str | None:
        if self.part == "query":
            return request.given(self.key)
        holder = request.headers if self.part == "headers" else request.body
        return text_of(holder[self.key]) if isinstance(holder, Mapping) and self.key in holder else None

    def removed(self, request: Request) -> Request:
        if self.part == "query":
            return request.without(self.key)
        rest = {key: value for key, value in getattr(request, self.part).items() if key != self.key}
        return request._replace(headers=rest) if self.part == "headers" else request._replace(body=rest or None)

    def added(self, request: Request, word: str) -> Request:
        if self.part == "query":
            return request._replace(query=(*request.query, (self.key, word)))
        if self.part == "headers":
            return request._replace(headers={**request.headers, self.key: word})
        if not isinstance(request.body, dict | None):
            raise Refusal("invalid_body", "the body must be a JSON object.")
        return request._replace(body={**(request.body or {}), self.key: word})


class _Override(NamedTuple):
    template: str
    method: str
    carrier: _Carrier
    word: str  # As recorded.


@dataclass(frozen=True)
class Overrides(Style):
    name = "method override"
    recorded: tuple[_Override, ...]
    also_plain: frozenset[str]  # The templates that take a POST as it is.

    def respond(self, request: Request, behind: Behind) -> Reply:
        for override in self.recorded if request.method == "POST" else ():
            if (word := override.carrier.read(request)) is not None:
                if word.upper() not in _METHODS:
                    advice = f"must be one of {', '.join(_METHODS)}, not {quoted(word)}."
                    raise Refusal("invalid_argument", f"{quoted(override.carrier.key)} {advice}")
                return behind.send(_plain(request, override.carrier, word))
        return behind.send(request)

    def spell(self, request: Request) -> Request:
        for override in self._at(request.path):
            if request.operation == override.method == request.method:
                return override.carrier.added(request, override.word)._replace(method="POST", operation=None)
        return request

    def completed(self, request: Request) -> Request:
        """The POST's own tool has no argument for a header, so its body tells a delete from an update."""
        fitting = self._at(request.path) if request.method == "POST" else []
        if any(one.carrier.read(request) or one.template in self.also_plain for one in fitting):
            return request
        likely = [one for one in fitting if (one.method == "DELETE") == (not request.body)]
        if len({one.method for one in likely}) != 1:
            return request
        return likely[0].carrier.added(request, likely[0].word)

    def _at(self, path: str) -> list[_Override]:
        return [override for override in self.recorded if match_template(override.template, path) is not None]


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    plain, also_plain = [], set[str]()
    found: dict[_Override, None] = {}
    for record in records:
        request = Request.of(record)
        if record.method != "POST" or record.operation or not (carrier := _carrier(request, record)):
            also_plain |= {record.template} if record.method == "POST" else set()
            plain.append(record)
            continue
        word = carrier.read(request) or ""
        method, _, query, body, headers, _ = _plain(request, carrier, word)
        found[_Override(record.template, method, carrier, word)] = None
        operation = Operation(method, "POST") if method != "POST" else None
        plain.append(record.plain(method=method, query=query, body=body, headers=headers, operation=operation))
    return Fitted(Overrides(tuple(found), frozenset(also_plain)), plain) if found else None


def _carrier(request: Request, record: Record) -> _Carrier | None:
    parts = {"headers": request.headers, "query": dict(request.query), "body": request.body}
    for part, holder in parts.items():
        for key in holder if isinstance(holder, Mapping) else ():
            # A webhook may store its own `httpMethod`. Frameworks mark theirs in a body, and never answer with it.
            is_data = part == "body" and (key[:1] != "_" or (isinstance(record.answer, dict) and key in record.answer))
            if key.lower() in _KEYS and not is_data and text_of(holder[key]).upper() in _METHODS:
                return _Carrier(part, key)
    return None


def _plain(request: Request, carrier: _Carrier, word: str) -> Request:
    request = carrier.removed(request)._replace(method=_METHODS[word.upper()])
    if request.method == "GET" and isinstance(request.body, dict):  # The query was too long for a URL.
        pairs = [
            (key, text_of(one))
            for key, value in request.body.items()
            for one in (value if isinstance(value, list) else [value])
        ]
        return request._replace(query=(*request.query, *pairs), body=None)
    return request
