"""A recorded URL as an origin, a path and a query that means something."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

from statecast.capture.record import Query
from statecast.values.clocks import read_clock

_DEFAULT_PORTS = {"http": 80, "https": 443}
_URL = re.compile(r"(https?://[^/?#]+)([^?#]*)\??([^#]*)", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_BUSTER = re.compile(r"_|_dc|_*(?:no_?cache|cache_?bust(?:er)?|prevent_?cache)", re.IGNORECASE)
_MAYBE_BUSTER = re.compile(r"_*(?:t|ts|v|r|cb|rnd|rand|random|timestamp)", re.IGNORECASE)
_NONCE = re.compile(r"\d{10,}|0\.\d{8,}")


def split_url(url: str) -> tuple[str, str, str] | None:
    """The origin, the path without its trailing slash, and the query's text. None when it is no HTTP URL."""
    found = _URL.match(url)
    if not found or not (origin := origin_of(found[1])):
        return None
    path = _CONTROL.sub(lambda control: f"%{ord(control[0]):02X}", found[2])
    return origin, path.rstrip("/") or "/", found[3]


@lru_cache(maxsize=1024)
def origin_of(url: str) -> str | None:
    """In lower case, without credentials or a default port."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if not host or not host.isprintable() or parts.scheme not in _DEFAULT_PORTS:
        return None
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}")


def read_query(text: str, start: float | None) -> Query:
    pairs = parse_qsl(text, keep_blank_values=True) if text else ()
    return tuple((name, value) for name, value in pairs if not _busts_cache(name, value, start))


def looks_like_buster(name: str, value: str) -> bool:
    """For a key that the capture never kept, and so without the time of the request to go by."""
    if name == "_" or ((name.isdigit() or _NONCE.fullmatch(name)) and not value) or _BUSTER.fullmatch(name):
        return True
    return names_buster(name) and bool(_NONCE.fullmatch(value))


def names_buster(name: str) -> bool:
    return bool(_BUSTER.fullmatch(name) or _MAYBE_BUSTER.fullmatch(name))


def _busts_cache(name: str, value: str, start: float | None) -> bool:
    if not value:
        return bool(_NONCE.fullmatch(name))
    if _BUSTER.fullmatch(name):
        return value[0].isdigit() and len(value) > 3
    if not (_MAYBE_BUSTER.fullmatch(name) and _NONCE.fullmatch(value)):
        return False
    # `?t=` may also ask about a moment. A buster's moment is that of the request itself.
    clock = read_clock(value)
    return value.startswith("0.") or (clock is not None and start is not None and abs(clock[0] - start) < 5)
