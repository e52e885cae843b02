"""From a tool call or an HTTP request to plain calls, and from their results to an answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from statecast import limits
from statecast.capture import Capture, Operation, Route
from statecast.capture.headers import CONDITIONS, OVERRIDES
from statecast.capture.styles import Request, spell
from statecast.engine import Result, respelled
from statecast.engine.calls import call_on, plain_call, request_of, route_for
from statecast.environment.answer import Answer, answer_of
from statecast.environment.arguments import admitted, tool_call, url_call
from statecast.environment.coercion import coerced
from statecast.environment.layers import Core, Layers, Memory, reply_of, result_of
from statecast.errors import Refusal
from statecast.rules.facts import Call
from statecast.state import State
from statecast.values import Json, flaw, quoted

if TYPE_CHECKING:
    from statecast.environment import Environment

Run: TypeAlias = Callable[[Call], Result]
"""Runs one plain call on an episode. One request may be several, so the episode undoes them after a Refusal."""
Headers: TypeAlias = Mapping[str, str] | None
_CONDITIONS = (*CONDITIONS, "if-unmodified-since")


def by_tool(
    environment: Environment, state: State, tool: str, arguments: Mapping[str, Json], run: Run, memory: Memory
) -> Answer:
    if type(arguments) is not dict and not isinstance(arguments, Mapping):
        raise Refusal("invalid_argument", "the arguments must be an object.")
    if not environment.capture.styles or tool in environment.capture.unstyled:
        return answer_of(run(_tool_call(environment, state, tool, arguments)))
    route = environment._model.routes.get(tool)
    touching = [style for style in environment.capture.styles if route and style.touches(route)]
    if not (route and len(touching) == 1 and touching[0].only_adds_headers(route)):
        return _through_styles(environment, tool_request(environment, state, tool, arguments), run, memory)
    # The commonest styled call, a list with paging headers, is spared the way out to the wire and back.
    result = run(call := _tool_call(environment, state, tool, arguments))
    if added := touching[0].added_headers(route.key, request_of(route, call), reply_of(result)):
        result.headers = tuple({**dict(result.headers), **added}.items())
    return answer_of(_settled(environment, result))


def by_request(
    environment: Environment,
    method: str,
    url: str,
    body: Json,
    run: Run,
    headers: Headers,
    memory: Memory,
) -> Answer:
    capture, request = environment.capture, _request(method, url, body, headers)
    route = route_for(capture.routes, request) if capture.unstyled or not capture.styles else None
    if capture.styles and not (route and route.tool in capture.unstyled):
        return _through_styles(environment, request._replace(body=admitted(body)), run, memory)
    return answer_of(_settled(environment, _perform(environment, route, request, run)))


def routed(environment: Environment, method: str, url: str, body: Json, headers: Headers = None) -> Call | None:
    """The first plain call that a request stands for, served or not. Nothing is run."""
    return next(iter(_calls_reached(environment, method, url, body, headers)), None)


def tools_reached(environment: Environment, method: str, url: str, body: Json, headers: Headers = None) -> list[str]:
    """The tool of each plain call that a request stands for, as far as that shows with nothing run."""
    for style in environment.capture.styles:
        with suppress(Refusal):
            if operations := style.called_by(_request(method, url, body, headers)):
                # A rules file may have given a route's tool another name.
                named = {r.operation.tool: r.tool for r in environment.capture.routes if r.operation and r.listed}
                return [named.get(operation.tool, operation.tool) for operation in operations]
    return [call.tool for call in _calls_reached(environment, method, url, body, headers)]


def _calls_reached(environment: Environment, method: str, url: str, body: Json, headers: Headers) -> list[Call]:
    calls = []

    def note(request: Request) -> Result:
        if (call := plain_call(environment.capture.routes, request)) is None:
            raise Refusal("unknown_route", "nothing is run.")
        calls.append(call)
        return Result(503, None, {"source": "state"})

    def decline(_: Request) -> Result:
        raise Refusal("not_recorded", "nothing is run.")

    core = Core(environment.capture.routes, lambda route: _takes_body(environment, route) is not None, note, decline)
    with suppress(Refusal):
        request = _request(method, url, body, headers)
        # A style that first reads the state gets no further here, but leaves the call on the route that it names.
        with suppress(Refusal):
            Layers(environment.capture.styles, core).send(request)
        if not calls:
            note(request)
    return calls


def tool_request(environment: Environment, state: State, tool: str, arguments: Mapping[str, Json]) -> Request:
    """A tool call as the application's own client would send it."""
    capture = environment.capture
    route = environment._model.routes.get(tool)
    if operation := _with_own_schema(capture, route, tool):
        for style in capture.styles:
            if request := style.request_for(operation, admitted(dict(arguments))):
                return request
    wire = next((wire for wire in capture.styled_routes if wire.tool == tool), None)
    if wire and (route is None or not arguments.keys().isdisjoint(_arguments(wire) - _arguments(route))):
        request = request_of(wire, tool_call(wire, wire.method != "GET", arguments))
        for style in capture.styles:
            request = style.completed(request)
        return request
    call = _tool_call(environment, state, tool, arguments)
    return spell(capture.styles, request_of(environment._model.routes[tool], call))


def _arguments(route: Route) -> set[str]:
    return {*route.parameters, *route.query}


def _with_own_schema(capture: Capture, route: Route | None, tool: str) -> Operation | None:
    if route:
        return route.operation if route.operation and route.operation.schema else None
    return next((own for style in capture.styles for own in style.operations() if own.tool == tool), None)


def _tool_call(environment: Environment, state: State, tool: str, arguments: Mapping[str, Json]) -> Call:
    if (takes_body := environment._offered.get(tool)) is None:
        raise Refusal("unknown_tool", f"there is no tool {quoted(str(tool))}{environment._why_withheld(tool)}.")
    model = environment._model
    return respelled(model, state, coerced(model, tool_call(model.routes[tool], takes_body, arguments)))


def _request(method: str, url: str, body: Json, headers: Headers) -> Request:
    if flaw(url):
        raise Refusal("unknown_route", f"the capture has no route for {quoted(method)} {quoted(url, 200)}.")
    if len(url) > limits.REQUEST_BODY or url.count("&") >= limits.FORM_FIELDS:
        raise Refusal("resource_constraint", f"a URL may have 256 KiB and {limits.FORM_FIELDS} query keys. Send less.")
    for name, value in headers.items() if headers else ():
        if not (isinstance(name, str) and isinstance(value, str)) or flaw(name + value):
            raise Refusal("invalid_argument", "each header's name and value must be plain text.")
    return Request.to(method, url, body, headers)


def _perform(environment: Environment, route: Route | None, request: Request, run: Run) -> Result:
    """Runs a plain request. A header that changes what a write means is never ignored in silence."""
    if route is None:
        named = f"{quoted(request.method)} {quoted(request.url, 200)}"
        raise Refusal("unknown_route", f"the capture has no route for {named}.")
    if (takes_body := _takes_body(environment, route)) is None:
        raise Refusal("unknown_route", f"{route.tool} is not served{environment._why_withheld(route.tool)}.")
    call = coerced(environment._model, url_call(route, takes_body, call_on(route, request)))
    if not (request.headers and route.changes_state):
        return run(call)
    for name in OVERRIDES:
        if request.headers.get(name, route.method).upper() != route.method:
            raise Refusal("invalid_argument", f"the capture never overrode a method with {name}. Leave it out.")
    is_conditional = any(name in request.headers and name not in call.headers for name in _CONDITIONS)
    result = run(call)
    return replace(result, uncertain=(*result.uncertain, ())) if is_conditional else result


def _takes_body(environment: Environment, route: Route) -> bool | None:
    """None when the route is not served."""
    if route.listed:
        return environment._offered.get(route.tool)
    is_served = environment.replay_only or environment._model.serves(route.tool)
    return route.method != "GET" if is_served else None


def _through_styles(environment: Environment, request: Request, run: Run, memory: Memory) -> Answer:
    def perform(plain: Request) -> Result:
        return _perform(environment, core.route(plain), plain, run)

    routes = environment.capture.routes
    core = Core(routes, lambda route: _takes_body(environment, route) is not None, perform, perform, memory)
    try:
        reply = Layers(environment.capture.styles, core).send(request)
    finally:
        del core.run, core.read_aside  # They refer to `core`, and that cycle would keep an ended episode alive.
    return answer_of(_settled(environment, result_of(reply, core.results)))


def _settled(environment: Environment, result: Result) -> Result:
    if environment._model.strict and () in result.uncertain:
        raise Refusal("not_modelled", "the capture does not show the outcome of this call, and --strict is set.")
    return result
