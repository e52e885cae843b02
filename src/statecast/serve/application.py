"""/app: the environment on the application's own paths, for its own clients and for curl."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache, partial
from urllib.parse import quote

from starlette.types import Receive, Scope

from statecast import limits
from statecast.capture import reasons
from statecast.capture.bodies import Stored, media_type_of, read_request, unpack
from statecast.capture.urls import origin_of
from statecast.environment import Answer
from statecast.errors import Refusal
from statecast.serve.asgi import JSON, Headers, Rejection, Reply, TooLarge, read_body
from statecast.serve.offer import Offer
from statecast.serve.visits import Visit
from statecast.state import effort
from statecast.values import Json

_FRAMING = frozenset({"content-length", "transfer-encoding"})
_PRINTABLE = re.compile(r"[!-~][ -~]*")
_HEADER_NAME = re.compile(r"[a-z0-9_-]+")
_URL_CHARACTERS = "".join(map(chr, range(0x21, 0x7F)))
# A captured page must not run its scripts with the origin of the control routes.
_INERT = ((b"content-security-policy", b"sandbox"), (b"x-content-type-options", b"nosniff"))
_LINK_TARGET = re.compile(r"(?<=<)[^<>]*(?=>)")
_ORIGIN = re.compile(r"(?:https?:)?//[^/?#]*", re.IGNORECASE)
_LONGEST_GUESSES = 4 * limits.KIB


@dataclass(slots=True)
class _Copy:
    """Where the client reached this copy, and which origins it stands in for."""

    origins: tuple[str, ...]
    scope: Scope
    host: str
    path: str

    def url_for(self, url: str) -> str:
        """The application's URL as one of the same episode. A relative or a foreign one stays."""
        prefix: str = self.scope["raw_path"].decode(errors="replace").removesuffix(self.path)
        if not (found := _ORIGIN.match(url)):
            return prefix + url if url.startswith("/") else url
        # Behind a proxy, an application often names itself with the other scheme.
        host = found[0].partition("//")[2]
        if not any(origin_of(f"{scheme}://{host}") in self.origins for scheme in ("https", "http")):
            return url
        own = f"{self.scope.get('scheme', 'http')}://{self.host}" if self.host else ""
        return own + prefix + url[found.end() :]


async def answer(offer: Offer, visit: Visit, path: str, scope: Scope, receive: Receive) -> Reply:
    query = scope["query_string"].decode(errors="replace")
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    try:
        has_body = not _FRAMING.isdisjoint(headers)
        data = await read_body(receive, limits.REQUEST_BODY) if has_body else b""
        body = _parse_body(data, headers) if data else None
        url = f"{path}?{query}" if query else path
        write = partial(_reply, _Copy(offer.origins, scope, headers.get("host", ""), path))
        return await offer.request(visit, scope["method"], url, body, write, headers)
    except (Refusal, TooLarge) as refusal:
        for style in offer.styles:
            if worded := style.refused(path.rstrip("/") or "/", f"{refusal.code}: {refusal.advice}"):
                marked = [*JSON, (b"statecast-refusal", refusal.code.encode())]
                return Reply(501, marked, [json.dumps(worded).encode()])
        raise Rejection(501, refusal.code, refusal.advice) from None


def _parse_body(data: bytes, headers: dict[str, str]) -> Json:
    """JSON, a form or text, read as the capture's own requests were."""
    stored = Stored(data, media_type_of(headers.get("content-type", "")), headers.get("content-encoding", "").lower())
    body = read_request(unpack(stored, limits.REQUEST_BODY, reasons.LARGE_REQUEST))
    if body.problem in (reasons.LARGE_REQUEST, reasons.MANY_FIELDS):
        raise Refusal("resource_constraint", f"This is a {body.problem}. Send less.")
    if body.problem:
        raise Refusal("invalid_body", f"The {body.problem}. Send JSON, text or a form without files.")
    return body.value


def _reply(copy: _Copy, answer: Answer) -> Reply:
    if answer.status < 200 or answer.status > 599:
        raise Refusal("not_recorded", f"The recording has the status {answer.status}, which HTTP cannot send back.")
    headers = [*_content_headers(answer.content_type)]
    if answer.location:
        headers.append((b"location", _escaped(copy.url_for(answer.location), _URL_CHARACTERS)))
    for name, value in answer.headers:
        if _HEADER_NAME.fullmatch(name):
            headers.append((name.encode(), _escaped(_leading_back(copy, name, value), _URL_CHARACTERS + " ")))
    if answer.stale:
        headers.append((b"statecast-stale", b"true"))
    if guesses := answer.uncertain:
        listed = json.dumps(guesses).encode().replace(b"\x7f", rb"\u007f")
        headers.append((b"statecast-uncertain", listed if len(listed) <= _LONGEST_GUESSES else b'[""]'))
    if answer.status in (204, 304):
        return Reply(answer.status, headers)
    pieces = effort.encoded(answer.body) if answer.is_json else [(answer.body or "").encode()]
    return Reply(answer.status, headers, pieces)


def _leading_back(copy: _Copy, name: str, value: str) -> str:
    if name == "link":
        return _LINK_TARGET.sub(lambda target: copy.url_for(target[0]), value)
    return copy.url_for(value) if "://" in value else value


def _escaped(text: str, safe: str) -> bytes:
    return quote(text.strip(), safe=safe, errors="replace").encode()


@lru_cache(maxsize=256)
def _content_headers(content_type: str | None) -> Headers:
    if not content_type:
        return _INERT
    media_type, _, parameters = content_type.partition(";")
    if not _PRINTABLE.fullmatch(media_type := media_type.strip()):
        media_type = "application/octet-stream"
    # The body is sent in UTF-8, whatever the application used.
    label = f"{media_type}; charset=utf-8" if parameters or media_type.startswith("text/") else media_type
    return ((b"content-type", label.encode()), *(() if media_type == "application/json" else _INERT))
