"""Secrets inside a text: a URL, a script, a command line, a configuration file or a sentence."""

import binascii
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from statecast.capture.secrets.findings import Finding
from statecast.capture.secrets.forms import START, find_forms
from statecast.capture.secrets.names import MARKERS, Claim, claim_of, is_mask, judge, may_be_token, reach_of
from statecast.values.words import looks_random

Claims = Callable[[str], Claim | None]

_NAME = r"(?:(?<![\w.-])|(?<=\\n))([\w.-]{2,64}+)"
_QUOTED = r"""(?:\\*"((?:[^"\\\n]|\\[^"\n])++)\\*"|'([^'\n]++)')"""
_BARE = r"""([^\s&#;"'<>\\]++)"""
# Each has the name's group, and then the value in one of the others.
_ASSIGNMENTS = (
    ("=", re.compile(rf"{_NAME}={_BARE}")),  # As in a URL.
    ("", re.compile(rf"""{_NAME}\\*["']?\s?(?:=>|[:=])\s?{_QUOTED}""")),  # As in a script, or JSON in a string.
    ("--", re.compile(rf"(?<![\w-])--([\w-]{{3,64}}+) (?!-)(?:{_QUOTED}|{_BARE})")),
    ("</", re.compile(r"<([\w:.-]{2,64}+)>([^<>\n]++)</")),
    ("name=", re.compile(r"""\bname=["']([^"'\s]{2,64}+)["'][^<>]{0,80}?\b(?:value|content)=["']([^"'\n]++)["']""")),
)
# As in YAML, a list of headers or a sentence, where the next word need not be the value.
_STATED = re.compile(rf"""{_NAME}(?:: ?| = | is | was )(?=([^\s"'<>{{\[$/][^\s"'<>]{{0,999}}+)([ \t\r]*+(?:\n|$))?)""")
_TYPE = re.compile(r"(?:String|ID|Int|Boolean)!?[,)]*")
_URL_LOGIN = re.compile(r'://([^/?#@:\s"]*+)(?::([^/?#\s"]{1,256}))?@')
_COMMAND_LOGIN = re.compile(r"""(?<!\S)(?:-u|--user)[ =]["']?[^\s:"']++:([^\s"']++)""")
_SCHEME = re.compile(START + r"(?:[Bb]earer|Basic|[Tt]oken)(?: |%20)[\w.~+/-]{8,}+=*", re.ASCII)
_MARKER = re.compile(b"|".join(MARKERS).decode())
_QUERY_CODE = re.compile(r"[?&#](code|ticket)=([\w.~%/-]{16,})")  # What a sign-in sends back.


def find_in_text(text: str, kind: str) -> Iterator[Finding]:
    yield from find_forms(text, kind)
    if "@" in text:
        yield from _in_urls(text)
    if "curl " in text:
        yield from (judge(kind, "curl -u", password, Claim.PASSWORD) for password in _COMMAND_LOGIN.findall(text))
    lowered = text.lower()
    if "basic " in lowered or "bearer" in lowered or "token " in lowered:
        yield from _after_schemes(text, kind)
    if "code=" in text or "ticket=" in text:
        yield from (judge(kind, name, unquote(code), Claim.RANDOM) for name, code in _QUERY_CODE.findall(text))
    if _MARKER.search(lowered):
        yield from find_assignments(text, kind, claim_of)


def find_assignments(text: str, kind: str, claims: Claims) -> Iterator[Finding]:
    text = text.replace("%5D=", "=").replace("]=", "=")
    for marker, pattern in _ASSIGNMENTS:
        for name, *spellings in pattern.findall(text) if marker in text else ():
            spelled = "".join(spellings)
            value = unquote(spelled) if marker == "=" else spelled
            if claim := claims(name.rpartition("%5B")[2]):
                yield judge(kind, name, value, claim)
            elif marker == "=" and "%3D" in spelled and len(spelled) < 4096:  # A URL to return to, with its own query.
                yield from find_in_text(value.replace("%", " "), kind)
            elif marker == "=" and "=" in spelled:  # As in `--env=PASSWORD=…` or `a=1,password=…`.
                yield from _in_chain(spelled, kind, claims)
    for name, stated, ends_line in _STATED.findall(text):
        value = stated.rstrip(".,;)") or stated
        if (claim := claims(name)) and not _TYPE.fullmatch(stated):
            is_field = bool(ends_line or text.endswith(stated)) and f"{name}:" in text and value == stated
            yield judge(kind, name, value, _as_stated(claim, is_field), answered=True)


def _in_chain(text: str, kind: str, claims: Claims) -> Iterator[Finding]:
    for name, value in re.findall(r"(?<![\w.-])([\w.-]{2,64}+)=(?=([^,]{1,999}))", text):
        if claim := claims(name):
            yield judge(kind, name, unquote(value), claim)


def _as_stated(claim: Claim, is_field: bool) -> Claim:
    return claim if claim is Claim.RANDOM or (is_field and claim is Claim.PASSWORD) else Claim.OPAQUE


def _in_urls(text: str) -> Iterator[Finding]:
    for user, password in _URL_LOGIN.findall(text):
        if not is_mask(value := unquote(password)):
            yield Finding("password in a URL", "", value, reach_of(value), may_be_token(value))
        if len(password) <= 1 or password == "x-oauth-basic":
            yield judge("key in a URL", "", unquote(user), Claim.RANDOM)


def _after_schemes(text: str, kind: str) -> Iterator[Finding]:
    for found in _SCHEME.findall(text):
        credentials = credentials_in(found.replace("%20", " "))
        if len(credentials) > 1 or looks_random(credentials[0]):
            for value in credentials:
                yield Finding(f"credential in a {kind}", "", value, reach_of(value), classic=False)


def credentials_in(authorization: str) -> list[str]:
    """What follows the scheme, and the password or key that it encodes."""
    scheme, _, rest = authorization.strip().partition(" ")
    found = [rest.strip() or scheme]
    if scheme.lower() == "basic":
        try:
            user, colon, password = binascii.a2b_base64(rest).decode().partition(":")
        except ValueError:
            return found
        # Some APIs take the key as the user's name, with no password or a dummy.
        if colon and (secret := password if len(password) > 1 else user):
            found.append(secret)
    return found
