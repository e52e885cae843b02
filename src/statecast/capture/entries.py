"""One HAR entry, with its producer's quirks taken out and its bodies not yet parsed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from statecast import limits
from statecast.capture import headers as kept
from statecast.capture import reasons
from statecast.capture.bodies import Stored, declares_json, decode_text, media_type_of, opens_as_json
from statecast.capture.files import Attachments
from statecast.capture.record import plain_method
from statecast.capture.secrets import Finding, find_in_headers
from statecast.capture.urls import split_url
from statecast.values import Json

WRITE_METHODS = frozenset({"POST", "PUT", "PATCH", "DELETE"})
_UNTYPED = ("", "text/plain", "x-unknown", "application/x-unknown-content-type")
_STREAMS = ("text/event-stream", "application/x-ndjson")
_FILES = ("application/pdf", "application/zip", "application/octet-stream", "text/csv")
_ASSET_KINDS = ("script", "stylesheet", "image", "font", "media", "manifest", "texttrack")
_ASSET_JSON = re.compile(
    r"(?:\.(?:js|css|mjs)\.map|\.webmanifest|/(?:asset-|site\.)?manifest\.json)$"
    r"|/(?:static|assets|locales?|i18n|l10n|_next|_nuxt|\.well-known/appspecific)/(?!\d+[./])(?=.*\.json$)"
)
_FILE_NAME = re.compile(r"\.(?!json$)[A-Za-z][A-Za-z0-9]{1,4}$")
_COMPRESSED_NOTHING = 23  # The most bytes in which a server sends an empty body with gzip.
_FILE_TYPE = re.compile(r"(?:image|audio|video)/|application/(?:pdf|zip)$")
_LAST_INSTANT = 253_370_764_800  # The year 9999 begins, and dates soon end.
_LONGEST_CALL = 7 * 86400 * 1000


@dataclass(slots=True, eq=False)
class Entry:
    ordinal: int
    method: str = ""
    origin: str = ""
    path: str = ""
    query: str = ""
    start: float | None = None
    seconds: float = 0.0
    status: int = 0
    content_type: str = ""
    location: str | None = None
    request: Stored = field(default_factory=Stored)
    response: Stored = field(default_factory=Stored)
    credentials: tuple[Finding, ...] = ()
    skip: str | None = None  # Why it is left out whatever the primary origin is.
    exported: Json = None  # What `write_har` adds to an entry.
    headers: Mapping[str, str] = field(default_factory=dict)  # Those that may matter.
    answer_headers: Mapping[str, str] = field(default_factory=dict)
    is_cached: bool = False  # Marked as answered without the network.
    unmodelled: str | None = None  # What it is, if a socket, a stream or a file.

    @property
    def answers_json(self) -> bool:
        media_type = self.response.media_type
        return declares_json(media_type) or (media_type in _UNTYPED and opens_as_json(self.response.data))


def read_entry(raw: Json, ordinal: int, attachments: Attachments) -> Entry:
    raw = _object(raw)
    request, response = _object(raw.get("request")), _object(raw.get("response"))
    url = _text(request.get("url"))
    entry = Entry(ordinal, plain_method(_text(request.get("method"))), start=_instant(raw.get("startedDateTime")))
    if not (url and entry.method):
        entry.skip = reasons.MALFORMED
        return entry
    sent, received = _headers(request), _headers(response)
    entry.credentials = find_in_headers(
        url, sent, received, [*_pairs(request, "cookies"), *_pairs(response, "cookies")]
    )
    if not (parts := split_url(url)):
        entry.skip = reasons.NOT_HTTP
        entry.unmodelled = reasons.SOCKET if url.lower().startswith(("ws:", "wss:")) else None
        return entry
    entry.origin, entry.path, entry.query = parts
    entry.seconds = _number(raw.get("time"), _LONGEST_CALL) / 1000
    entry.status = _status(response)
    content = _object(response.get("content"))
    entry.content_type = _content_type(_text(content.get("mimeType")), received)
    entry.location = _first(received, "location") or _first_line(_text(response.get("redirectURL"))) or None
    entry.skip = _reason_to_skip(entry, raw)
    entry.unmodelled = _unmodelled(entry, received)
    if not entry.skip:
        entry.headers, entry.answer_headers = kept.of_request(sent), kept.of_answer(received)
        entry.is_cached = _is_cached(raw, response)
        entry.request = _request_body(entry, request, sent, attachments)
        entry.response = _response_body(entry, content, received, attachments)
        entry.exported = (raw.get("_ordinal"), raw["_statecast"]) if "_statecast" in raw else None
    if _is_text_file(entry):
        entry.skip, entry.response = reasons.PAGE_OR_ASSET, Stored()
    return entry


def _unmodelled(entry: Entry, headers: dict[str, str]) -> str | None:
    media_type = media_type_of(entry.content_type)
    if entry.status == 101:
        return reasons.SOCKET
    if media_type in _STREAMS:
        return reasons.STREAM
    is_file = media_type in _FILES or _first(headers, "content-disposition").lower().startswith("attachment")
    return reasons.DOWNLOAD if is_file and not declares_json(media_type) else None


def _is_cached(raw: dict[str, Json], response: dict[str, Json]) -> bool:
    """Each browser marks it in its own way."""
    if raw.get("_fromCache") or _text(raw.get("_fetchType")).endswith("Cache"):
        return True
    if response.get("_transferSize") == 0:
        return not response.get("_fetchedViaServiceWorker")
    if raw.get("time") != 0:
        return False
    size = response.get("bodySize")
    return (size == -1 and response.get("httpVersion") == "") or (size == 0 and bool(raw.get("cache")))


def _is_text_file(entry: Entry) -> bool:
    """Plain text may be an API's answer, unless it has a file's name or size."""
    if entry.skip or entry.exported or entry.method != "GET" or entry.status >= 300 or entry.answers_json:
        return False
    return len(entry.response.data) > limits.REQUEST_BODY or _FILE_NAME.search(entry.path[-8:]) is not None


def _reason_to_skip(entry: Entry, raw: dict[str, Json]) -> str | None:
    if entry.method in WRITE_METHODS or (entry.method == "GET" and "_statecast" in raw):
        return None
    if entry.method != "GET":
        return reasons.OTHER_METHOD
    if entry.status == 101:
        return reasons.NOT_HTTP
    if raw.get("_resourceType") in _ASSET_KINDS or _ASSET_JSON.search(entry.path[-512:]):
        return reasons.PAGE_OR_ASSET
    if not entry.status:
        return reasons.UNANSWERED
    if 300 <= entry.status < 400 and entry.status != 304:
        return reasons.REDIRECT
    media_type = media_type_of(entry.content_type)
    may_be_api = entry.status >= 400 or entry.status == 204 or media_type in _UNTYPED or declares_json(media_type)
    return None if may_be_api else reasons.PAGE_OR_ASSET


def _request_body(entry: Entry, request: dict[str, Json], headers: dict[str, str], attachments: Attachments) -> Stored:
    if entry.method == "GET":
        return Stored()
    post = _object(request.get("postData"))
    media_type = media_type_of(_content_type(_text(post.get("mimeType")), headers))
    size = _length(headers)
    if data := _data(post, attachments):
        if _FILE_TYPE.match(media_type) and not opens_as_json(data):
            return Stored(problem=reasons.UPLOAD)
        if len(data) > limits.RESPONSE_BODY:
            return Stored(problem=reasons.LARGE_REQUEST)
        return Stored(data, media_type, headers.get("content-encoding", "").lower(), size)
    if form := _pairs(post, "params"):
        files = {_text(param.get("name")): _text(param.get("fileName")) for param in map(_object, post["params"])}
        if all(files.values()):
            return Stored(problem=reasons.UPLOAD)
        form = [(name, files[name] or value) for name, value in form]
        if sum(len(name) + len(value) for name, value in form) > limits.REQUEST_BODY:
            return Stored(problem=reasons.LARGE_REQUEST)
        if len(form) == 1 and not form[0][1] and form[0][0].startswith(("{", "[")):
            return Stored(form[0][0].encode(), media_type)
        return Stored(media_type=media_type, form=tuple(form), has_file=any(files.values()))
    was_sent = size or post.get("_file") or _number(request.get("bodySize")) or "transfer-encoding" in headers
    return Stored(problem=reasons.NOT_SAVED if was_sent else None)


def _response_body(entry: Entry, content: dict[str, Json], headers: dict[str, str], attachments: Attachments) -> Stored:
    media_type = media_type_of(entry.content_type)
    if not entry.status:
        return Stored(problem=reasons.UNANSWERED)
    size = int(_number(content.get("size")))
    if data := _data(content, attachments):
        if len(data) > 2 * limits.RESPONSE_BODY:  # Hex takes twice the room.
            return Stored(media_type=media_type, problem=reasons.LARGE_ANSWER)
        return Stored(data, media_type, headers.get("content-encoding", "").lower(), size)
    if entry.status in (204, 205) or (headers.get("content-length") == "0" and entry.status != 304):
        return Stored(media_type=media_type)
    if "content-encoding" in headers and not (size or media_type) and 0 < _length(headers) <= _COMPRESSED_NOTHING:
        return Stored()
    expected = size or _length(headers) or entry.status == 304 or content.get("_file")
    unknown = expected or (declares_json(media_type) and content.get("text") is None)
    return Stored(media_type=media_type, problem=reasons.NOT_SAVED if unknown else None)


def _data(holder: dict[str, Json], attachments: Attachments) -> bytes:
    if (name := _text(holder.get("_file"))) and (data := attachments(name)) is not None:
        return data
    text = holder.get("text")
    return (
        decode_text(text, "hex" if holder.get("_isBinary") else holder.get("encoding"))
        if isinstance(text, str)
        else b""
    )


def _status(response: dict[str, Json]) -> int:
    status = response.get("status")
    if isinstance(status, str) and len(status) == 3 and status.isdecimal():
        status = int(status)
    if not isinstance(status, int | float) or not (status == 101 or 200 <= status < 600):
        return 0
    # Browsers also report a failure when a page drops an answer that had no body to wait for.
    failed = response.get("_failureText") or response.get("_error")
    content = _object(response.get("content"))
    return (
        0 if failed and status not in (204, 205) and not (content.get("text") or content.get("_file")) else int(status)
    )


def _instant(value: Json) -> float | None:
    try:
        moment = datetime.fromisoformat(value)
        instant = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None
    return instant if 0 < instant < _LAST_INSTANT else None


def _content_type(declared: str, headers: dict[str, str]) -> str:
    found = _first(headers, "content-type") or _first_line(declared)
    return "" if "x-unknown" in found else found


def _length(headers: dict[str, str]) -> int:
    text = _first(headers, "content-length")
    return int(text) if text.isdecimal() and len(text) < 16 else 0


def _first(headers: dict[str, str], name: str) -> str:
    return _first_line(headers.get(name, ""))


def _first_line(text: str) -> str:
    return text.partition("\n")[0].partition("\r")[0].strip()


def _headers(message: dict[str, Json]) -> dict[str, str]:
    """By lower-case name, with one line for each value."""
    try:
        listed = message["headers"]
        headers = {header["name"].lower(): header["value"] for header in listed}
        if len(headers) == len(listed) and "".join([*headers, *headers.values()]).isascii():
            return headers  # As nearly all are, and several times quicker.
    except (TypeError, KeyError, AttributeError):
        pass
    lines: dict[str, list[str]] = {}
    for name, value in _pairs(message, "headers"):
        lines.setdefault(name.lower(), []).append(value)
    return {name: "\n".join(values) for name, values in lines.items()}


def _pairs(holder: dict[str, Json], member: str) -> list[tuple[str, str]]:
    listed = holder.get(member)
    pairs = []
    for pair in map(_object, listed) if isinstance(listed, list) else ():
        name, value = _text(pair.get("name")), pair.get("value")
        pairs += [(name, _text(one)) for one in (value if isinstance(value, list) else [value]) if name]
    return pairs


def _object(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}


def _text(value: Json) -> str:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    return str(value) if type(value) is int else ""


def _number(value: Json, most: float = 2**53) -> float:
    """A positive amount, or 0 for the -1, null and nonsense that stand for an unknown one."""
    return value if isinstance(value, int | float) and 0 < value < most else 0
