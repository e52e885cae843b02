"""Finding the secrets in a capture. `redaction` replaces them."""

import binascii
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from statecast.values import Json
from statecast.values.clocks import read_clock
from statecast.values.words import words

JWT = re.compile(r"(?:(?<![A-Za-z0-9_-])|(?<=%[0-9A-F]{2}))eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*", re.ASCII)
_SHORTEST = 8
_PLAIN_HEADERS = frozenset({"date", "etag", "last-modified", "user-agent", "accept", "content-type", "cache-control"})
_ENDINGS = ("token", "secret", "password", "passwordhash", "apikey")
_API_KEY = re.compile(rb"api[-_ .]?key")
_PAGING = re.compile(
    r"link|(?:x[a-z]{0,4}?|odata)?(?:pag(?:e|ing|ination)|next|prev(?:ious)?|start|continu(?:e|ation)|cursor|skip|sync)+"
    r"(?:token|link|url)?"
)
_WORD = re.compile(r"[A-Z]?[a-z]{1,13}|[A-Z]{1,14}")
_UNSPEAKABLE = re.compile(r"[^aeiouy]{5}", re.IGNORECASE)
# `name=value` as in a URL, and `"name": "value"` as in a page's script or in JSON that did not parse.
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{5,64})(?:=([^\s&#;"'<>\\]{8,})|["']?\s?[:=]\s?["']([^"'\\\n]{8,})["'])"""
)
_URL_PASSWORD = re.compile(rb'://[^/?#@:\s"]*+:([^/?#@\s"]{8,}+)@')


CURSOR = "cursor"
"""The kind of a finding that is no secret: the application handed the value out to fetch a further page with."""


class Finding(NamedTuple):
    kind: str  # Such as "cookie".
    name: str
    value: str


def find_in_headers(
    url: str, sent: dict[str, str], received: dict[str, str], cookies: list[tuple[str, str]]
) -> tuple[Finding, ...]:
    found = list(find_in_text(url, "query key"))
    for name, value in (*sent.items(), *received.items()):
        if name not in _PLAIN_HEADERS and len(value) >= _SHORTEST:
            found += _in_header(name, value)
    return (*found, *_in_cookies(cookies))


def find_in_body(value: Json, data: bytes, side: str) -> Iterable[Finding]:
    """`value` is the parsed body, and `data` its text, which is quicker to rule out."""
    if not _has_marker(data):
        return ()
    return _in_value(data.decode(errors="replace") if value is None else value, "", f"{side} member")


def find_in_text(text: str, kind: str) -> Iterator[Finding]:
    if "eyJ" in text:
        yield from (Finding(f"JWT in a {kind}", "", token) for token in JWT.findall(text))
    if "@" in text:
        passwords = map(unquote, _URL_PASSWORD.findall(text.encode(errors="replace")))
        yield from (Finding("password in a URL", "", value) for value in passwords if _may_be_secret(value))
    if ("=" in text or ":" in text) and _has_marker(text.encode(errors="replace")):
        for name, bare, in_quotes in _ASSIGNMENT.findall(text.replace("%5D=", "=").replace("]=", "=")):
            if _names_secret(name) and _may_be_secret(value := in_quotes or unquote(bare)):
                yield Finding(kind, name, value)
            elif "%3D" in bare and len(bare) < 4096:  # A URL to return to, with a query of its own.
                yield from find_in_text(unquote(bare).replace("%", " "), kind)


def _has_marker(data: bytes) -> bool:
    lowered = data.lower()
    if b"token" in lowered or b"secret" in lowered or b"password" in lowered or b"eyJ" in data:
        return True
    return bool((b"key" in lowered and _API_KEY.search(lowered)) or (b"@" in data and _URL_PASSWORD.search(data)))


def _in_value(value: Json, name: str, kind: str) -> Iterator[Finding]:
    if isinstance(value, dict):
        for inner, member in value.items():
            if inner.startswith("eyJ"):
                yield from find_in_text(inner, kind)
            if isinstance(member, dict | list) or (isinstance(member, str) and len(member) >= _SHORTEST):
                yield from _in_value(member, inner, kind)
    elif isinstance(value, list):
        for element in value:
            yield from _in_value(element, name, kind)
    elif isinstance(value, str):
        yield from _in_named_text(name, value, kind)


def _in_named_text(name: str, value: str, kind: str) -> Iterator[Finding]:
    pages = _names_paging(name)
    if (pages or _names_secret(name)) and _may_be_secret(value):
        yield Finding(kind if _names_secret(name) else CURSOR, name, value)
    for found in find_in_text(value, kind) if len(value) > 14 else ():
        yield found._replace(kind=CURSOR) if pages and words(found.name) == ("token",) else found


@lru_cache(maxsize=1024)
def _in_header(name: str, value: str) -> tuple[Finding, ...]:
    if name in ("cookie", "set-cookie"):
        crumbs = (
            re.split("[;\n]", value) if name == "cookie" else [line.partition(";")[0] for line in value.split("\n")]
        )
        return tuple(_in_cookies((key.strip(), text) for key, _, text in (crumb.partition("=") for crumb in crumbs)))
    if "\n" in value:
        return tuple(found for line in value.split("\n") for found in _in_header(name, line))
    if name.endswith("authorization"):
        found = [Finding("header", name, one) for one in _credentials(value) if _may_be_secret(one)]
        return (*found, *find_in_text(value, "header"))
    return tuple(_in_named_text(name, value.removeprefix("Bearer "), "header"))


def _credentials(value: str) -> list[str]:
    scheme, _, rest = value.strip().partition(" ")
    found = [rest.strip() or scheme]
    if scheme.lower() == "basic":
        try:
            user, _, password = binascii.a2b_base64(rest).decode().partition(":")
        except ValueError:
            return found
        # Some APIs take the key as the user's name, with no password or a dummy.
        found.append(password if len(password) > 1 else user)
    return found


def _in_cookies(cookies: Iterable[tuple[str, str]]) -> Iterator[Finding]:
    for name, text in cookies:
        value = unquote(text.strip().strip('"'))
        # Preferences such as `Europe/Berlin` or `/dashboard` are ordinary words too.
        if _may_be_secret(value) and not all(map(_is_word, re.split(r"[/_ ]", value.strip("/")))):
            yield Finding("cookie", name, value)
            yield from find_in_text(value, "cookie")


@lru_cache(maxsize=8192)
def _names_secret(name: str) -> bool:
    return "".join(words(name)).endswith(_ENDINGS) and not _names_paging(name)


@lru_cache(maxsize=8192)
def _names_paging(name: str) -> bool:
    return bool(_PAGING.fullmatch("".join(words(name))))


def _may_be_secret(value: str) -> bool:
    is_mask = len(set(value)) == 1
    return len(value) >= _SHORTEST and not (is_mask or _is_word(value.strip("[]<>*")) or read_clock(value))


def _is_word(text: str) -> bool:
    return bool(_WORD.fullmatch(text)) and not _UNSPEAKABLE.search(text)
