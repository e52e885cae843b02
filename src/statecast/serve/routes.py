"""The HTTP routes, and which side each is on."""

import enum
import re
from typing import NamedTuple

from starlette.types import Scope

from statecast.serve.asgi import Rejection


class Route(enum.Enum):
    MCP = "/mcp"
    APP = "/app"
    CARD = "/.well-known/agent-env.json"
    PLANE = "/agentenv"
    START = "/episodes"
    END = "/episodes/ID"


AGENT = frozenset({Route.MCP, Route.APP, Route.CARD})
CONTROL = frozenset({Route.PLANE, Route.START, Route.END})

_METHODS = {Route.CARD: ("GET", "HEAD"), Route.PLANE: ("POST",), Route.START: ("POST",), Route.END: ("DELETE",)}
_EXACT = {route.value: route for route in (Route.MCP, Route.CARD, Route.PLANE)}
_PATH = re.compile(r"(?:/episodes/([^/]+))?(?:(/app)(/.*)?|(.*?)/?)", re.DOTALL)


class Target(NamedTuple):
    route: Route
    episode_id: str | None = None  # None for the shared state.
    app_path: str = ""  # As spelled on the wire.


def target_of(scope: Scope, served: frozenset[Route]) -> Target:
    found = _PATH.fullmatch(scope["raw_path"].decode(errors="replace"))
    assert found
    episode_id, app, app_path, rest = found.groups()
    route = Route.APP if app else _EXACT.get(rest)
    if rest == ("" if episode_id else Route.START.value):
        route = Route.END if episode_id else Route.START
    if route is None or route not in served:
        paths = ", ".join(route.value for route in Route if route in served)
        raise Rejection(404, "not_found", f"This port serves {paths}.")
    return Target(route, episode_id, app_path or "/")


def check_method(route: Route, method: str) -> None:
    if (methods := _METHODS.get(route)) and method not in methods:
        allow = [(b"allow", ", ".join(methods).encode())]
        raise Rejection(405, "method_not_allowed", f"{route.value} takes {methods[0]}.", allow)
