"""/app: the environment on the application's own paths, for its own clients and for curl."""

import re
from functools import lru_cache
from urllib.parse import quote

import orjson
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.types import Receive, Scope

from statecast import limits
from statecast.environment import Answer, Episode
from statecast.errors import Refusal
from statecast.serve import jsontext
from statecast.serve.asgi import Headers, Rejection, Reply, TooLarge, header, read_body, receiver
from statecast.serve.offer import Offer
from statecast.values import Json

_BODY_SIZE = 4 * limits.REQUEST_BODY  # Room for escapes. The core holds the parsed body to its own limit.
_FORMS = (b"application/x-www-form-urlencoded", b"multipart/form-data")
_PRINTABLE = re.compile(r"[!-~][ -~]*")
_URL_CHARACTERS = "".join(map(chr, range(0x21, 0x7F)))
# A captured page must not run its scripts with the origin of the control routes.
_INERT = ((b"content-security-policy", b"sandbox"), (b"x-content-type-options", b"nosniff"))


async def answer(offer: Offer, episode: Episode, path: str, scope: Scope, receive: Receive) -> Reply:
    query = scope["query_string"].decode(errors="replace")
    try:
        data = await read_body(receive, _BODY_SIZE)
        body = await _parse_body(data, scope) if data else None
        return await offer.request(episode, scope["method"], f"{path}?{query}" if query else path, body, _reply)
    except (Refusal, TooLarge) as refusal:
        raise Rejection(501, refusal.code, refusal.advice) from None


async def _parse_body(data: bytes, scope: Scope) -> Json:
    """JSON whatever its label, since `curl -d` calls everything a form; else a form; else text."""
    media_type = header(scope, b"content-type").partition(b";")[0].strip().lower()
    try:
        return jsontext.parse(data)
    except ValueError as error:
        if media_type.endswith(b"json"):
            raise Refusal("invalid_body", f"The body is not JSON: {error}.") from None
    if media_type in _FORMS:
        return await _parse_form(Request(scope, receiver(data)))
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise Refusal("invalid_body", "The body is neither JSON, a form nor UTF-8 text.") from None


async def _parse_form(request: Request) -> Json:
    try:
        form = await request.form(max_files=0)
    except (HTTPException, MultiPartException, ValueError) as error:
        raise Refusal("invalid_body", f"The form cannot be read, and may hold no files: {error}") from None
    return {name: values if len(values := form.getlist(name)) > 1 else values[0] for name in form}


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
