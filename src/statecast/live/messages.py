"""A request and its answer, as they are on the wire once compression is undone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self
from urllib.parse import urlencode

import orjson

from statecast.capture.bodies import FORM, Stored, media_type_of, read_answer, read_request
from statecast.values import Json, text_of

Headers = tuple[tuple[str, str], ...]
"""With names in lower case."""

_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_GATEWAY_FAILURES = frozenset({502, 504})


def header(headers: Headers, name: str) -> str:
    return next((value for key, value in headers if key == name), "")


def media_type(headers: Headers) -> str:
    return media_type_of(header(headers, "content-type"))


@dataclass(frozen=True)
class Request:
    method: str
    url: str  # A path with its query. A whole URL must be on the client's origin.
    headers: Headers = ()
    data: bytes = b""

    @classmethod
    def of(cls, method: str, url: str, body: Json = None, content_type: str = "", headers: Headers = ()) -> Self:
        """With `body` as JSON, unless `content_type` asks for a form or for text."""
        headers = tuple((name.lower(), value) for name, value in headers)
        if body is None:
            return cls(method.upper(), url, headers)
        content_type = content_type or header(headers, "content-type") or "application/json"
        if isinstance(body, dict) and "form" in content_type:
            fields = {name: value if isinstance(value, list) else text_of(value) for name, value in body.items()}
            data, content_type = urlencode(fields, doseq=True).encode(), FORM
        else:
            data = body.encode() if isinstance(body, str) and "json" not in content_type else orjson.dumps(body)
        others = tuple(pair for pair in headers if pair[0] != "content-type")
        return cls(method.upper(), url, (*others, ("content-type", content_type)), data)

    @property
    def path(self) -> str:
        return self.url.partition("?")[0]

    @property
    def may_write(self) -> bool:
        return self.method not in _SAFE_METHODS

    @cached_property
    def body(self) -> Json:
        """Parsed as a capture's would be."""
        return read_request(Stored(self.data, media_type(self.headers))).value


@dataclass(frozen=True)
class Exchange:
    origin: str
    request: Request
    started: float  # Seconds since 1970.
    seconds: float
    status: int = 0  # 0 when no whole answer came.
    headers: Headers = ()
    data: bytes | None = b""  # None for a body that was not kept.

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_unknown_write(self) -> bool:
        """Whether it may have changed something, and the application never said."""
        return self.request.may_write and (not self.status or self.status in _GATEWAY_FAILURES)

    @property
    def location(self) -> str | None:
        return header(self.headers, "location") or None

    def moved_to(self, origin: str) -> Self:
        """As if the application had been at `origin`."""
        headers = tuple((name, value.replace(self.origin, origin)) for name, value in self.headers)
        data = self.data and self.data.replace(self.origin.encode(), origin.encode())
        return replace(self, origin=origin, headers=headers, data=data)

    @cached_property
    def body(self) -> Json:
        """Parsed JSON, else text. None when there is none."""
        data = self.data or b""
        read = read_answer(Stored(data, media_type(self.headers)))
        return data.decode(errors="replace") if read.problem else read.value
