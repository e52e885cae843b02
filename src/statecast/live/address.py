"""The address and the headers that the user gave. No message repeats either, since both may hold a secret."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from statecast.capture.urls import origin_of
from statecast.errors import UsageError
from statecast.live.messages import Headers

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([ -~]*)", re.ASCII)
_ABSOLUTE = re.compile(r"(https?://[^/?#\\]+)([/?][^#]*)?(?:#.*)?", re.IGNORECASE)


class Address(NamedTuple):
    origin: str
    prefix: str  # A path with no trailing slash. May be empty.

    @classmethod
    def parse(cls, url: str, option: str) -> Self:
        origin = origin_of(url)
        if not origin or origin.endswith(":0") or " " in origin:
            raise UsageError(f"{option} takes an address such as http://127.0.0.1:3000")
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise UsageError(
                f"{option} takes an address with no user, password or query; give credentials with --header"
            )
        return cls(origin, parts.path.rstrip("/"))

    def local(self, url: str) -> str | None:
        """The path and query of a URL on this origin. None for any other."""
        if found := _ABSOLUTE.fullmatch(url):
            is_ours = "@" not in found[1] and origin_of(found[1]) == self.origin
            return "/" + (found[2] or "").removeprefix("/") if is_ours else None
        return url.partition("#")[0] if url.startswith("/") and not url.startswith(("//", "/\\")) else None

    def prefixed(self, url: str) -> str:
        """The address may or may not end in the API's base path, with which recorded paths begin."""
        return url if f"{url.partition('?')[0]}/".startswith(f"{self.prefix}/") else self.prefix + url


def parse_headers(lines: Sequence[str]) -> Headers:
    headers = {}
    for number, line in enumerate(lines, 1):
        if not (found := _HEADER.fullmatch(line.strip())):
            raise UsageError(f"--header number {number} must look like 'Name: value', in ASCII and on one line")
        if not found[2]:
            raise UsageError(f"--header number {number} has no value: put the whole of 'Name: value' in quotes")
        headers[found[1].lower()] = found[2]
    return tuple(headers.items())
