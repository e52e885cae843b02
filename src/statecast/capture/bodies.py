"""Request and response bodies, from the many ways in which producers store them."""

import binascii
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl

from statecast import limits
from statecast.capture import reasons
from statecast.capture.compression import GZIP, ZSTANDARD, decompressed, joined_chunks
from statecast.capture.exact import parse_exactly
from statecast.capture.reasons import Unusable
from statecast.values import MISSING, Json, flaw

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
_FILE_NAME = re.compile(rb'; *filename\*?="?([^";\r\n]+)')
_GUARD = re.compile(rb"\xef\xbb\xbf|\s*(?:\)\]\}'?,?|while ?\(1\);|for ?\(;;\);|\{\} ?&&)")
_CODECS = {"br": "Brotli", "zstd": "Zstandard"}


class Stored(NamedTuple):
    """A body as the HAR holds it, not yet parsed. Few are, so that other origins cost little."""

    data: bytes = b""
    media_type: str = ""
    codec: str = ""  # The Content-Encoding header, which producers keep after they decode the body.
    size: int = 0  # As the producer declares it.
    problem: str | None = None
    form: tuple[tuple[str, str], ...] = ()  # In place of `data`, when only a form's fields were saved.
    has_file: bool = False  # Among those fields.


class Body(NamedTuple):
    value: Json = None
    is_json: bool = False
    problem: str | None = None


def media_type_of(content_type: str) -> str:
    """In lower case, and without parameters such as a charset."""
    return content_type.partition(";")[0].strip().lower()


def opens_as_json(data: bytes) -> bool:
    return data[:64].lstrip().startswith((b"{", b"[", GZIP, ZSTANDARD)) or _GUARD.match(data[:64]) is not None


def declares_json(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json", "/x-json", "/jsonl")) or "amz-json" in media_type


def decode_text(text: str, encoding: Json) -> bytes:
    data = text.encode(errors="surrogatepass")
    if (joined := joined_chunks(data, encoding)) is not None:
        return joined
    if encoding == "base64":
        try:
            return binascii.a2b_base64(data.translate(None, b"\r\n"), strict_mode=True)
        except binascii.Error:
            pass  # Some producers say base64 of plain text.
    return data


def unpack(stored: Stored, limit: int, too_large: str) -> Stored:
    """With any compression undone, to no more than `limit` bytes."""
    try:
        data = decompressed(stored.data, stored.codec, limit)
    except Unusable as reason:
        return Stored(problem=str(reason))
    if len(data) > limit:
        return Stored(problem=too_large)
    return stored if data is stored.data else stored._replace(data=data)


def read_lines(stored: Stored) -> Body:
    """An answer in JSON Lines, as an array. One that is a single value stays what it is."""
    lines = [line for line in stored.data.splitlines() if line.strip()]
    whole = read_answer(stored)
    return whole if whole.is_json or len(lines) < 2 else read_answer(stored._replace(data=b"[%b]" % b",".join(lines)))


def read_answer(stored: Stored) -> Body:
    return _read(stored, _parse_answer)


def read_request(stored: Stored) -> Body:
    return _read(stored, _parse_request)


def _read(stored: Stored, parse: Callable[[bytes, Stored], Body]) -> Body:
    if stored.problem or not (stored.data or stored.form):
        return Body(problem=stored.problem)
    try:
        return parse(stored.data, stored)
    except Unusable as reason:
        return Body(problem=str(reason))


def _parse_answer(data: bytes, stored: Stored) -> Body:
    if stored.media_type != "text/html" and (value := _json_in(data)) is not MISSING:
        return Body(value, is_json=True)
    text = _text_in(data, stored)
    opens_json = text.lstrip().startswith(("{", "["))
    if opens_json and len(data) < stored.size:
        return Body(problem=reasons.TRUNCATED)
    if opens_json and declares_json(stored.media_type):
        return Body(problem=reasons.NOT_JSON)
    return Body(text or None)


def _parse_request(data: bytes, stored: Stored) -> Body:
    if stored.form:
        return Body(_form(stored.form))
    # Clients send JSON under any type: curl calls it a form, and fetch() plain text.
    may_be_json = declares_json(stored.media_type) or data.lstrip().startswith((b"{", b"["))
    if may_be_json and (value := _json_in(data)) is not MISSING:
        return Body(value, is_json=True)
    if stored.media_type == MULTIPART:
        return Body(_form(_parts(data)))
    text = _text_in(data, stored)
    if may_be_json and len(data) < stored.size:
        return Body(problem=reasons.TRUNCATED)
    return Body(_form(parse_qsl(text, keep_blank_values=True)) if stored.media_type == FORM else text)


def _json_in(data: bytes) -> Json:
    value = parse_exactly(data)
    if value is MISSING and (guard := _GUARD.match(data)):
        return parse_exactly(data[guard.end() :])
    return value


def _text_in(data: bytes, stored: Stored) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        codec = _CODECS.get(stored.codec)
        raise Unusable(reasons.COMPRESSED.format(codec) if codec else reasons.BINARY) from None


def _form(fields: Iterable[tuple[str, str]]) -> Json:
    grouped: dict[str, list[str]] = {}
    for count, (name, value) in enumerate(fields):
        if count == limits.FORM_FIELDS:
            raise Unusable(reasons.MANY_FIELDS)
        grouped.setdefault(name, []).append(value)
    form = {name: values[0] if len(values) == 1 else values for name, values in grouped.items()}
    if flaw(form):
        raise Unusable(reasons.PROTO if "__proto__" in form else reasons.SURROGATE)
    return form


def has_file(stored: Stored) -> bool:
    return stored.has_file or (stored.media_type == MULTIPART and _FILE_NAME.search(stored.data) is not None)


def _parts(data: bytes) -> list[tuple[str, str]]:
    """The fields of a multipart form, where a file's name stands for the file. Files alone are no form."""
    fields, files = [], 0
    # The first line is the boundary, which the saved media type often lacks.
    boundary = data.lstrip().partition(b"\n")[0].strip()
    for part in data.split(boundary)[1:-1] if boundary.startswith(b"--") else ():
        # Some producers save the body with bare line feeds.
        newline = b"\r\n" if part.startswith(b"\r\n") else b"\n"
        head, _, value = part.partition(newline * 2)
        if (file := _FILE_NAME.search(head)) and not (file[1] == b"blob" and opens_as_json(value)):
            value, files = file[1], files + 1
        if name := re.search(rb'; *name="?([^";\r\n]*)', head):
            fields.append((_text_in(name[1], Stored()), _text_in(value.removesuffix(newline), Stored())))
    if len(fields) <= files:
        raise Unusable(reasons.UPLOAD if files else reasons.NOT_SAVED)
    return fields
