"""/app: the environment on the application's own paths, for its own clients and for curl."""

import re
from functools import lru_cache
from urllib.parse import quote

import orjson
from starlette.types import Receive, Scope

from statecast import limits
from statecast.capture.bodies import Stored, read_request
from statecast.environment import Answer, Episode
from statecast.errors import Refusal
from statecast.serve.asgi import Headers, Rejection, Reply, TooLarge, header, read_body
from statecast.serve.offer import Offer
from statecast.values import Json

_FRAMING = frozenset({b"content-length", b"transfer-encoding"})
_PRINTABLE = re.compile(r"[!-~][ -~]*")
_URL_CHARACTERS = "".join(map(chr, range(0x21, 0x7F)))
# A captured page must not run its scripts with the origin of the control routes.
_INERT = ((b"content-security-policy", b"sandbox"), (b"x-content-type-options", b"nosniff"))


async def answer(offer: Offer, episode: Episode, path: str, scope: Scope, receive: Receive) -> Reply:
    query = scope["query_string"].decode(errors="replace")
    try:
        has_body = not _FRAMING.isdisjoint(dict(scope["headers"]))
        data = await read_body(receive, limits.REQUEST_BODY) if has_body else b""
        body = _parse_body(data, scope) if data else None
        return await offer.request(episode, scope["method"], f"{path}?{query}" if query else path, body, _reply)
    except (Refusal, TooLarge) as refusal:
        raise Rejection(501, refusal.code, refusal.advice) from None


def _parse_body(data: bytes, scope: Scope) -> Json:
    """JSON, a form or text, read as the capture's own requests were."""
    media_type = header(scope, b"content-type").decode("latin-1").partition(";")[0].strip().lower()
    body = read_request(Stored(data, media_type))
    if body.problem:
        raise Refusal("invalid_body", f"The {body.problem}. Send JSON, text or a form without files.")
    return body.value


def _reply(answer: Answer) -> Reply:
    if answer.status < 200 or answer.status > 599:
        raise Refusal("not_recorded", f"The recording has the status {answer.status}, which HTTP cannot send back.")
    headers = [*_content_headers(answer.content_type)]
    if answer.location:
        headers.append((b"location", quote(answer.location, safe=_URL_CHARACTERS, errors="replace").encode()))
    if answer.stale:
        headers.append((b"statecast-stale", b"true"))
    if answer.status in (204, 304):
        return Reply(answer.status, headers)
    body = orjson.dumps(answer.body) if answer.is_json else (answer.body or "").encode()
    return Reply(answer.status, headers, [body])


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
