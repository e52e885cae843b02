"""From a tool call or an HTTP request to plain calls, and from their results to an answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from statecast.capture import Capture, Operation, Route
from statecast.capture.styles import Reply, Request, Style, spell
from statecast.engine import Result, respelled
from statecast.engine.calls import plain_call, request_of
from statecast.environment.answer import Answer, answer_of
from statecast.environment.arguments import admitted, tool_call, url_call
from statecast.errors import Refusal
from statecast.rules.facts import Call
from statecast.state import State
from statecast.values import Json, flaw, quoted

if TYPE_CHECKING:
    from statecast.environment import Environment

Run: TypeAlias = Callable[[Call], Result]
"""Runs one plain call on an episode. One request may be several, so the episode undoes them after a Refusal."""


def by_tool(environment: Environment, state: State, tool: str, arguments: Mapping[str, Json], run: Run) -> Answer:
    if not isinstance(arguments, Mapping):
        raise Refusal("invalid_argument", "the arguments must be an object.")
    if environment.capture.styles:
        return _through_styles(environment, tool_request(environment, state, tool, arguments), run)
    return answer_of(run(_tool_call(environment, state, tool, arguments)))


def by_request(
    environment: Environment, method: str, url: str, body: Json, run: Run, headers: Mapping[str, str] | None = None
) -> Answer:
    request = _request(method, url, body, headers)
    if environment.capture.styles:
        return _through_styles(environment, request._replace(body=admitted(body)), run)
    return answer_of(run(_checked_call(environment, request)))


def routed(
    environment: Environment, method: str, url: str, body: Json, headers: Mapping[str, str] | None = None
) -> Call | None:
    """The first plain call that a request stands for, served or not. Nothing is run."""
    try:
        _Layers(environment.capture.styles, _Probe(environment)).send(_request(method, url, body, headers))
    except _Reached as reached:
        return reached.call
    except Refusal:
        pass
    return None


def tool_request(environment: Environment, state: State, tool: str, arguments: Mapping[str, Json]) -> Request:
    """A tool call as the application's own client would send it."""
    capture = environment.capture
    route = environment._model.routes.get(tool)
    if operation := _with_own_schema(capture, route, tool):
        for style in capture.styles:
            if request := style.request_for(operation, admitted(dict(arguments))):
                return request
    released = next((wire for wire in capture.styled_routes if wire.tool == tool), None)
    if released and (route is None or not arguments.keys().isdisjoint(released.query.keys() - route.query.keys())):
        return request_of(released, tool_call(released, released.method != "GET", arguments))
    call = _tool_call(environment, state, tool, arguments)
    return spell(capture.styles, request_of(environment._model.routes[tool], call))


def _with_own_schema(capture: Capture, route: Route | None, tool: str) -> Operation | None:
    if route:
        return route.operation if route.operation and route.operation.schema else None
    return next((own for style in capture.styles for own in style.operations() if own.tool == tool), None)


def _tool_call(environment: Environment, state: State, tool: str, arguments: Mapping[str, Json]) -> Call:
    if (takes_body := environment._offered.get(tool)) is None:
        raise Refusal("unknown_tool", f"there is no tool {quoted(str(tool))}{environment._why_withheld(tool)}.")
    return respelled(environment._model, state, tool_call(environment._model.routes[tool], takes_body, arguments))


def _request(method: str, url: str, body: Json, headers: Mapping[str, str] | None) -> Request:
    if flaw(url):
        raise Refusal("unknown_route", f"the capture has no route for {quoted(method)} {quoted(url, 200)}.")
    if headers and not all(isinstance(text, str) and not flaw(text) for pair in headers.items() for text in pair):
        raise Refusal("invalid_argument", "each header's name and value must be plain text.")
    return Request.to(method, url, body, headers)


def _checked_call(environment: Environment, request: Request) -> Call:
    if (call := plain_call(environment.capture.routes, request)) is None:
        named = f"{quoted(request.method)} {quoted(request.url, 200)}"
        raise Refusal("unknown_route", f"the capture has no route for {named}.")
    route = environment._model.routes[call.tool]
    if (takes_body := _takes_body(environment, route)) is None:
        raise Refusal("unknown_route", f"{call.tool} is not served{environment._why_withheld(call.tool)}.")
    return url_call(route, takes_body, call)


def _takes_body(environment: Environment, route: Route) -> bool | None:
    """None when the route is not served."""
    if route.listed:
        return environment._offered.get(route.tool)
    is_served = environment.replay_only or not route.changes_state or route.tool in environment._model.plans
    return route.method != "GET" if is_served else None


def _through_styles(environment: Environment, request: Request, run: Run) -> Answer:
    engine = _Engine(environment, run, [])
    reply = _Layers(environment.capture.styles, engine).send(request)
    results = engine.results or [Result(reply.status, None, {"source": "state"})]
    first = results[0]
    stale = reply.stale or any(map(_is_stale, results[1:]))
    return answer_of(
        replace(
            first,
            status=reply.status,
            body=reply.body,
            provenance=first.provenance | {"stale": True} if stale and not _is_stale(first) else first.provenance,
            content_type=reply.content_type,
            is_json=reply.is_json,
            location=reply.location,
            uncertain=reply.uncertain,
            headers=tuple(reply.headers.items()),
        )
    )


def _is_stale(result: Result) -> bool:
    return bool(result.provenance.get("stale")) or (result.provenance["source"] == "recording" and not result.exact)


def _reply(result: Result) -> Reply:
    return Reply(
        result.status,
        result.body,
        result.uncertain,
        dict(result.headers),
        result.location,
        result.content_type,
        result.is_json,
        _is_stale(result),
    )


class _Engine(NamedTuple):
    """What is behind the last style."""

    environment: Environment
    run: Run
    results: list[Result]  # Those that the answer is made of.

    def send(self, request: Request) -> Reply:
        self.results.append(self.run(_checked_call(self.environment, request)))
        return _reply(self.results[-1])

    def aside(self) -> _Engine:
        return self._replace(results=[])


class _Reached(Exception):
    def __init__(self, call: Call | None) -> None:
        self.call = call


class _Probe(NamedTuple):
    """Stands in for the engine, and stops at the first call that is not a style's own read."""

    environment: Environment
    is_aside: bool = False

    def send(self, request: Request) -> Reply:
        if self.is_aside:
            raise Refusal("not_recorded", "nothing is run.")
        raise _Reached(plain_call(self.environment.capture.routes, request))

    def aside(self) -> _Probe:
        return self._replace(is_aside=True)


class _Layers(NamedTuple):
    styles: Sequence[Style]
    end: _Engine | _Probe

    def send(self, request: Request) -> Reply:
        if not self.styles:
            return self.end.send(request)
        return self.styles[0].respond(request, _Layers(self.styles[1:], self.end))

    def peek(self, request: Request) -> Reply | None:
        try:
            return _Layers(self.styles, self.end.aside()).send(request)
        except Refusal:
            return None

    def serves(self, request: Request) -> bool:
        environment = self.end.environment
        call = plain_call(environment.capture.routes, request)
        return call is not None and _takes_body(environment, environment._model.routes[call.tool]) is not None
