"""Secrets in a URL, in headers and in cookies."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import unquote

from statecast.capture.secrets.findings import CURSOR, Finding, Reach
from statecast.capture.secrets.names import Claim, claim_of, is_word, judge, may_be_token, names_paging, reach_of
from statecast.capture.secrets.text import credentials_in, find_in_text
from statecast.values.words import words

_PLAIN = frozenset(
    {"date", "etag", "last-modified", "user-agent", "accept", "accept-encoding", "content-type", "cache-control"}
    | {"content-length", "www-authenticate", "access-control-allow-credentials"}
)


def find_in_headers(
    url: str, sent: dict[str, str], received: dict[str, str], cookies: list[tuple[str, str]]
) -> tuple[Finding, ...]:
    found = list(find_in_text(url, "query key"))
    for name, value in (*sent.items(), *received.items()):
        if name not in _PLAIN:
            found += find_in_header(name, value)
    return (*found, *_in_cookies(cookies))


def has_syntax_of_its_own(name: str) -> bool:
    return name in ("cookie", "set-cookie") or name.endswith("authorization")


@lru_cache(maxsize=1024)
def find_in_header(name: str, value: str) -> tuple[Finding, ...]:
    """`name` is in lower case, and `value` has a line for each time that the header was sent."""
    if name in ("cookie", "set-cookie"):
        crumbs = (
            re.split("[;\n]", value) if name == "cookie" else [line.partition(";")[0] for line in value.split("\n")]
        )
        return tuple(_in_cookies((key.strip(), text) for key, _, text in (crumb.partition("=") for crumb in crumbs)))
    if "\n" in value:
        return tuple(found for line in value.split("\n") for found in find_in_header(name, line))
    if name.endswith("authorization"):
        return (*_in_authorization(name, value), *find_in_text(value, "header"))
    return tuple(find_in_named_text("header", name, value.removeprefix("Bearer "), claim_of(name)))


def find_in_named_text(
    kind: str, name: str, text: str, claim: Claim | None, *, answered: bool = False
) -> Iterator[Finding]:
    """The text as a whole, if its name claims that much, and whatever is inside it."""
    pages = names_paging(name)
    if claim:
        yield judge(kind, name, text, claim, answered=answered)
    elif pages and may_be_token(text):
        yield Finding(CURSOR, name, text)
    for found in find_in_text(text, kind) if len(text) > 5 else ():
        yield found._replace(kind=CURSOR) if pages and words(found.name) == ("token",) else found


def _in_authorization(name: str, value: str) -> Iterator[Finding]:
    credential, *encoded = credentials_in(value)
    if may_be_token(credential):
        yield Finding("header", name, credential)
    elif value.lower().startswith(("bearer ", "basic ", "token ")):
        yield Finding("header", name, credential, Reach.HERE, classic=False)
    for password in encoded:
        yield Finding("header", name, password, reach_of(password), may_be_token(password))


def _in_cookies(cookies: Iterable[tuple[str, str]]) -> Iterator[Finding]:
    for name, text in cookies:
        value = unquote(text.strip().strip('"'))
        # Preferences such as `Europe/Berlin` or `/dashboard` are ordinary words too.
        if may_be_token(value) and not all(map(is_word, re.split(r"[/_ ]", value.strip("/")))):
            yield Finding("cookie", name, value)
            yield from find_in_text(value, "cookie")
