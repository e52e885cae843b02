"""From requests to calls, and from calls to the entities that they name."""

from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote

from statecast.capture import Record, Route, match_template
from statecast.model import Model
from statecast.model.types import Address, where_of
from statecast.rules.facts import Call
from statecast.state import Entity, State
from statecast.values import Json


def call_of(route: Route, path: Iterable[str], query: Iterable[tuple[str, str]], body: Json) -> Call:
    """`path` holds the parameters' values as the wire spells them."""
    grouped: dict[str, list[str]] = {}
    for name, value in query:
        grouped.setdefault(name, []).append(value)
    arguments = {name: values[0] if len(set(values)) == 1 else values for name, values in grouped.items()}
    return Call(route.tool, [unquote(value) for value in path], arguments, body)


def recorded_call(route: Route, record: Record) -> Call:
    return call_of(route, match_template(route.template, record.path) or (), record.query, record.body)


def call_for(routes: Iterable[Route], method: str, url: str, body: Json) -> Call | None:
    """The call on the route that fits `url` with the most literal text."""
    path, _, query = url.partition("#")[0].partition("?")
    if "://" in path:
        path = "/" + path.partition("://")[2].partition("/")[2]
    fits = [
        (route, values)
        for route in routes
        if route.method == method and (values := match_template(route.template, path)) is not None
    ]
    if not fits:
        return None
    route, values = min(fits, key=lambda fit: sum(map(len, fit[1])))
    return call_of(route, values, parse_qsl(query, keep_blank_values=True), body)


def respelled(model: Model, state: State, call: Call) -> Call:
    """Agents send path values both plain and percent-encoded. A value is decoded once, unless it is known as it is."""
    if not any("%" in value for value in call.path):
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
