"""Values that are secret because the user gave them with --header, whatever they look like."""

import binascii
import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus

import orjson

from statecast.live.messages import Headers
from statecast.values import Json, kind_of, text_of
from statecast.values.words import looks_random

_SHORTEST = 4
_UNMISTAKABLE = 8  # A value this long is hidden even inside a longer word.
_PUBLIC = ("accept", "content-", "host", "origin", "referer", "user-agent")
_CREDENTIAL = re.compile(r"auth|cookie|token|secret|(?<!idempotency-)key|session|[cx]srf|signature|pass|nonce|jwt|pin$")


def carries_credentials(name: str) -> bool:
    return _CREDENTIAL.search(name) is not None


class Credentials:
    def __init__(self, values: Iterable[str]) -> None:
        spellings = {spelling for value in values if len(value) >= _SHORTEST for spelling in _spellings(value)}
        patterns = [_pattern(spelling) for spelling in sorted(spellings, key=len, reverse=True)]
        self._pattern = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)

    def hide(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self._in_name(name): self.hide(member) for name, member in value.items()}
        if isinstance(value, list):
            return [self.hide(element) for element in value]
        if kind_of(value) == "number":
            return 0 if self._pattern.fullmatch(text_of(value)) else value
        return self._pattern.sub("redacted", value) if isinstance(value, str) else value

    def _in_name(self, name: str) -> str:
        """The password may be "password"."""
        return name if name.isalpha() and not looks_random(name) else self._pattern.sub("redacted", name)


def for_display(headers: Headers) -> Credentials:
    """Hides the value of every header that is not plainly public."""
    return Credentials(part for name, value in headers if not name.startswith(_PUBLIC) for part in _parts(name, value))


def for_captures(headers: Headers) -> Credentials:
    """Spares what the data needs: a header may as well hold the name of a team, and a cookie a language."""
    values = []
    for name, value in headers:
        if name != "cookie" and (carries_credentials(name) or looks_random(value)):
            user, password = _basic(value)
            values += [part for part in _parts(name, value) if part != user or len(password) <= 1]
    return Credentials(values)


def _parts(name: str, value: str) -> Iterator[str]:
    yield from (value, value.rpartition(" ")[2])
    if name == "cookie":
        yield from (crumb.partition("=")[2].strip('" ') for crumb in value.split(";"))
    yield from re.findall(r'="([^"]{8,})"', value)
    user, password = _basic(value)
    yield password if len(password) > 1 else user  # Some APIs take the key as the user's name.


def _basic(value: str) -> tuple[str, str]:
    scheme, _, encoded = value.partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            user, _, password = binascii.a2b_base64(encoded).decode().partition(":")
            return user, password
    return "", ""


def _spellings(value: str) -> set[str]:
    in_json = orjson.dumps(value).decode()[1:-1]
    in_urls = {quote(value), quote(value, safe=""), quote_plus(value)}
    return {value, in_json, html.escape(value), value.lstrip("0") if value.isdecimal() else value, *in_urls} - {""}


def _pattern(spelling: str) -> str:
    """Serialisers escape punctuation as they please, in JSON and in HTML."""
    pieces = []
    for character in spelling:
        code = ord(character)
        escapes = rf"(?:\\*{re.escape(character)}|\\+u{code:04x}|&#0*{code};|&#x0*{code:x};)"
        pieces.append(character if character.isascii() and character.isalnum() else escapes)
    pattern = "".join(pieces)
    return pattern if len(spelling) >= _UNMISTAKABLE else rf"(?<![^\W_]){pattern}(?![^\W_])"
