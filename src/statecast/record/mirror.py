"""The application sees its own origin in what the client sends, and the client sees the proxy's in what comes back."""

import re
from dataclasses import replace
from typing import NamedTuple

from statecast.live import Request
from statecast.live.messages import Headers, header, media_type

_OF_THE_HOP = frozenset({"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"})
_SET_AFRESH = frozenset({"host", "accept-encoding", "content-length", "proxy-connection", "proxy-authorization"})
_OF_THE_HOST = frozenset({"strict-transport-security", "alt-svc"})
_TEXTS = re.compile(r"^text/|json|javascript|xml|urlencoded|graphql")


def is_text(headers: Headers) -> bool:
    return _TEXTS.search(media_type(headers)) is not None


class Mirror(NamedTuple):
    application: str
    proxy: str

    def inward(self, request: Request) -> Request:
        headers = [("accept-encoding", "gzip, deflate")]
        for name, value in request.headers:
            if name not in _OF_THE_HOP | _SET_AFRESH:
                headers.append((name, _swapped(value, self.proxy, self.application)))
        if header(request.headers, "upgrade").lower() == "websocket":
            headers += [("connection", "Upgrade"), ("upgrade", "websocket")]
        data = request.data
        if is_text(request.headers) and not header(request.headers, "content-encoding"):
            data = _swapped(data.decode("latin-1"), self.proxy, self.application).encode("latin-1")
        return replace(request, headers=tuple(headers), data=data)

    def outward_headers(self, headers: Headers) -> Headers:
        kept = []
        for name, value in headers:
            if name == "set-cookie":
                kept.append((name, _for_loopback(value)))
            elif name not in _OF_THE_HOP | _OF_THE_HOST:
                kept.append((name, _swapped(value, self.application, self.proxy)))
        return tuple(kept)

    def outward_text(self, data: bytes) -> bytes:
        return _swapped(data.decode("latin-1"), self.application, self.proxy).encode("latin-1")


def _swapped(text: str, old: str, new: str) -> str:
    spellings = {old: new, old.replace("/", r"\/"): new.replace("/", r"\/"), f"ws{old[4:]}": f"ws{new[4:]}"}
    for before, after in spellings.items():
        if before in text:  # Not where it only begins another host or port.
            text = re.sub(rf"{re.escape(before)}(?![\w-]|[.:]\w)", after.replace("\\", r"\\"), text)
    return text


def _for_loopback(cookie: str) -> str:
    """A client would drop a cookie that is bound to the application's domain, or to HTTPS."""
    pair, *attributes = cookie.split(";")
    unfit = r"domain=.*" if pair.startswith("__") else r"domain=.*|secure|samesite=none|partitioned"
    return ";".join([pair, *(text for text in attributes if not re.fullmatch(unfit, text.strip(), re.IGNORECASE))])
