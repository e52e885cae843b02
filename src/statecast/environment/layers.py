"""A request on its way down through a capture's styles, and what waits behind the last one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from statecast.capture import Route
from statecast.capture.record import RouteKey
from statecast.capture.styles import Reply, Request, Style
from statecast.engine import Result
from statecast.engine.calls import route_for
from statecast.errors import Refusal
from statecast.values import Json


class Memory(Protocol):
    """What an episode keeps for the styles."""

    def _recall(self, key: str) -> Json: ...

    def _remember(self, key: str, value: Json) -> None: ...


@dataclass(slots=True)
class Core:
    """All that is behind the last style, for one request."""

    routes: Sequence[Route]
    is_served: Callable[[Route], bool]
    run: Callable[[Request], Result]
    read_aside: Callable[[Request], Result]
    memory: Memory | None = None
    results: list[Result] = field(default_factory=list)  # Those that the answer is made of.
    _found: dict[object, Route | None] = field(default_factory=dict)

    def route(self, request: Request) -> Route | None:
        if (key := (request.method, request.path, request.operation)) not in self._found:
            self._found[key] = route_for(self.routes, request)
        return self._found[key]


class Layers(NamedTuple):
    styles: Sequence[Style]
    core: Core
    is_aside: bool = False

    def send(self, request: Request) -> Reply:
        if self.styles:
            return self.styles[0].respond(request, Layers(self.styles[1:], self.core, self.is_aside))
        if self.is_aside:
            return reply_of(self.core.read_aside(request))
        self.core.results.append(self.core.run(request))
        return reply_of(self.core.results[-1])

    def peek(self, request: Request) -> Reply | None:
        try:
            return self._replace(is_aside=True).send(request)
        except Refusal:
            return None

    def serves(self, request: Request) -> bool:
        route = self.core.route(request)
        return route is not None and self.core.is_served(route)

    def route(self, request: Request) -> RouteKey:
        route = self.core.route(request)
        return route.key if route else (request.method, "")

    def recall(self, key: str) -> Json:
        return self.core.memory._recall(key) if self.core.memory else None

    def remember(self, key: str, value: Json) -> None:
        if self.core.memory:
            self.core.memory._remember(key, value)


def result_of(reply: Reply, results: Sequence[Result]) -> Result:
    """A style's reply, with the provenance of the first plain call that went into it."""
    first = results[0] if results else Result(reply.status, None, {"source": "state"})
    stale = reply.stale or any(map(_is_stale, results[1:]))
    return Result(
        status=reply.status,
        body=reply.body,
        provenance=first.provenance | {"stale": True} if stale and not _is_stale(first) else first.provenance,
        content_type=reply.content_type,
        is_json=reply.is_json,
        record=first.record,
        exact=first.exact,
        total=first.total,
        limit=first.limit,
        location=reply.location,
        uncertain=reply.uncertain,
        headers=tuple(reply.headers.items()),
    )


def _is_stale(result: Result) -> bool:
    return bool(result.provenance.get("stale")) or (result.provenance["source"] == "recording" and not result.exact)


def reply_of(result: Result) -> Reply:
    return Reply(
        result.status,
        result.body,
        result.uncertain,
        dict(result.headers),
        result.location,
        result.content_type,
        result.is_json,
        _is_stale(result),
        result.record,
        result.total,
        result.limit,
    )
