"""The HTTP routes, and which side each is on."""

import enum
import re
from typing import NamedTuple

from starlette.types import Scope

from statecast.serve.asgi import Rejection


class Route(enum.StrEnum):
    MCP = "/mcp"
    APP = "/app"
    CARD = "/.well-known/agent-env.json"
    PLANE = "/agentenv"
    START = "/episodes"
    END = "/episodes/ID"


AGENT = frozenset({Route.MCP, Route.APP, Route.CARD})
CONTROL = frozenset({Route.PLANE, Route.START, Route.END})

_METHODS = {Route.CARD: ("GET", "HEAD"), Route.PLANE: ("POST",), Route.START: ("POST",), Route.END: ("DELETE",)}
_IN_EPISODE = {"": Route.END} | {route.value: route for route in (Route.MCP, Route.APP, Route.CARD, Route.PLANE)}
_SHARED = {route.value: route for route in Route if route is not Route.END}
_PATH = re.compile(r"(?:/episodes/([^/]+))?(?:/app(/.*)|(.*?)/?)", re.DOTALL)


class Target(NamedTuple):
    route: Route
    episode_id: str | None  # None for the shared state.
    app_path: str  # As spelled on the wire.


def target_of(scope: Scope, served: frozenset[Route]) -> Target:
    found = _PATH.fullmatch(scope["raw_path"].decode(errors="replace"))
    assert found
    episode_id, app_path, rest = found.groups()
    route = (_IN_EPISODE if episode_id else _SHARED).get("/app" if app_path else rest)
    if route is None or route not in served:
        raise Rejection(404, "not_found", f"This port serves {', '.join(each for each in Route if each in served)}.")
    if route in _METHODS and scope["method"] not in (methods := _METHODS[route]):
        raise Rejection(
            405, "method_not_allowed", f"{route} takes {methods[0]}.", [(b"allow", ", ".join(methods).encode())]
        )
    return Target(route, episode_id, app_path or "/")
