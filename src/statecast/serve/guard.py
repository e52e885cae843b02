"""What one port lets through: the Host and Origin check, its own routes, and the token."""

import hmac
import ipaddress
import logging
from collections.abc import Awaitable, Callable
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import Receive, Scope, Send

from statecast.errors import UsageError
from statecast.serve.asgi import Rejection, header
from statecast.serve.protocol import FAULT
from statecast.serve.routes import CONTROL, Route, Target, target_of
from statecast.serve.settings import Settings

Backend = Callable[[Target, Scope, Receive, Send], Awaitable[None]]

SERVED = "statecast.served"
"""The key in a request's scope of the routes on the port that it came through."""

_CHECKED = {b"host": 421, b"origin": 403}
_log = logging.getLogger("statecast")


class Guard:
    """An ASGI application."""

    def __init__(self, backend: Backend, settings: Settings, served: frozenset[Route]) -> None:
        self._backend, self._served = backend, served
        self._hosts = allowed_hosts(settings)
        self._token = settings.token.encode() if settings.token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._backend(self._admit(scope), scope, receive, send)
        except Rejection as rejection:
            await rejection.reply(for_mcp=_is_mcp(scope)).send(send)
        except Exception:
            _log.exception("a request failed")
            await Rejection(500, "internal_error", FAULT).reply(for_mcp=_is_mcp(scope)).send(send)

    def _admit(self, scope: Scope) -> Target:
        for name, value in scope["headers"]:
            if name in _CHECKED and not _is_allowed(value, self._hosts):
                advice = f"The {name.decode().title()} header names neither loopback nor a host given to --allow-host."
                raise Rejection(_CHECKED[name], "forbidden_host", advice)
        target = target_of(scope, self._served)
        if self._token and target.route in CONTROL:
            scheme, _, token = header(scope, b"authorization").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(token.strip(), self._token):
                advice = "Control routes need the header `Authorization: Bearer` with the server's --token."
                raise Rejection(401, "unauthorized", advice, [(b"www-authenticate", b"Bearer")])
        scope[SERVED] = self._served
        return target


def allowed_hosts(settings: Settings) -> frozenset[str]:
    hosts = {given: _hostname(f"[{given}]" if _is_address(given, 6) else given) for given in settings.allow_hosts}
    for given, host in hosts.items():
        if not host or ("*" in host and host != "*"):
            raise UsageError(f"--allow-host {given!r} must be one host's name or address, or * for any")
    return frozenset(hosts.values())


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host, 4, 6) and ipaddress.ip_address(host).is_loopback)


@lru_cache(maxsize=256)
def _is_allowed(value: bytes, hosts: frozenset[str]) -> bool:
    host = _hostname(value.decode("latin-1"))
    return "*" in hosts or host in hosts or is_loopback(host)


def _hostname(authority_or_url: str) -> str:
    try:
        parts = urlsplit(authority_or_url if "://" in authority_or_url else f"//{authority_or_url}")
    except ValueError:
        return ""
    return "" if "@" in parts.netloc else parts.hostname or ""


def _is_address(host: str, *versions: int) -> bool:
    try:
        return ipaddress.ip_address(host).version in versions
    except ValueError:
        return False


def _is_mcp(scope: Scope) -> bool:
    return bool(scope["path"].endswith("/mcp"))
