"""From requests to calls, and from calls to the entities that they name."""

from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from statecast.capture import Record, Route, fill_template, match_template
from statecast.capture.styles import Request
from statecast.model import Model
from statecast.model.types import Address, where_of
from statecast.rules.facts import Call
from statecast.state import Entity, State
from statecast.values import Json


def call_of(route: Route, path: Iterable[str], request: Request | Record) -> Call:
    """`path` holds the parameters' values as the wire spells them."""
    operation = route.operation.name if route.operation else None
    if not (request.query or route.headers):
        return Call(route.tool, list(map(unquote, path)), {}, request.body, {}, operation)
    grouped: dict[str, list[str]] = {}
    for name, value in request.query:
        grouped.setdefault(name, []).append(value)
    query = {name: values[0] if len(set(values)) == 1 else values for name, values in grouped.items()}
    headers = {name: request.headers[name] for name in route.headers.values() if name in request.headers}
    return Call(route.tool, list(map(unquote, path)), query, request.body, headers, operation)


def recorded_call(route: Route, record: Record) -> Call:
    return call_of(route, match_template(route.template, record.path) or (), record)


def call_for(routes: Iterable[Route], method: str, url: str, body: Json) -> Call | None:
    return plain_call(routes, Request.to(method, url, body))


def plain_call(routes: Iterable[Route], request: Request) -> Call | None:
    route = route_for(routes, request)
    return call_on(route, request) if route else None


def call_on(route: Route, request: Request) -> Call:
    return call_of(route, match_template(route.template, request.path) or (), request)


def route_for(routes: Iterable[Route], request: Request) -> Route | None:
    """The route that fits a plain request with the most literal text."""
    by_start = _by_start(tuple(routes))
    method, path, best, fewest = request.method, request.path, None, 0
    for route in by_start.get((method, _start_of(path))) or by_start.get((method, "")) or ():
        if (values := match_template(route.template, path)) is not None and _is_for(route, request.operation):
            taken = len("".join(values))
            if best is None or taken < fewest:
                best, fewest = route, taken
    return best


@lru_cache(maxsize=8)
def _by_start(routes: tuple[Route, ...]) -> dict[tuple[str, str], list[Route]]:
    """By a method and a path's first segment, the routes that could fit. Under "" are those for any other segment."""
    keys = [(route.method, "" if "{" in (start := _start_of(route.template)) else start) for route in routes]
    pairs = list(zip(keys, routes, strict=True))
    return {wanted: [route for key, route in pairs if key in (wanted, (wanted[0], ""))] for wanted in set(keys)}


def _start_of(path: str) -> str:
    return path[1:].partition("/")[0]


def _is_for(route: Route, operation: str | None) -> bool:
    """A template that a style made up is no address of the application, so it takes the operation's name too."""
    if operation:
        return route.operation is not None and route.operation.name == operation
    return route.operation is None or not route.operation.template


def request_of(route: Route, call: Call) -> Request:
    """The plain request that stands for a call."""
    query: list[tuple[str, str]] = []
    for name, value in call.query.items():
        query += [(name, text) for text in (value if isinstance(value, list) else [value])]
    path = fill_template(route.template, tuple(call.path))
    operation = route.operation.name if route.operation else None
    return Request(route.method, path, tuple(query), call.body, call.headers, operation)


def respelled(model: Model, state: State, call: Call) -> Call:
    """Agents send path values both plain and percent-encoded. A value is decoded once, unless it is known as it is."""
    if "%" not in "".join(call.path):
        return call
    route = model.routes[call.tool]
    known = {value for record in route.records for value in recorded_call(route, record).path}
    if target := model.views.get(call.tool) or model.plans.get(call.tool):
        layout = state.tables[target.type].layout if target.type else None
        for part in range(layout.key_length if layout else 0):
            known.update(value for value in call.path if state.count(target.type, ((part, value),)))
    return call._replace(path=[value if value in known else unquote(value) for value in call.path])


def locate(state: State, type_: str, addresses: tuple[Address, ...], call: Call) -> Entity | None:
    for address in addresses:
        if found := state.find(type_, where_of(address, call)):
            return found[0]
    return None
