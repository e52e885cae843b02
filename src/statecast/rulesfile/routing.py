"""Fitting the capture's routes to those that a rules file names, before anything is learned from them."""

import re
from dataclasses import replace
from difflib import get_close_matches

from statecast.capture import Capture, Record, Route, blank_template, match_template
from statecast.capture.names import query_arguments, tool_names, unused_tool_name
from statecast.capture.routes import build_routes
from statecast.learn.observe.survey.places import stem_of
from statecast.rulesfile.declarations import Address, Kin, RouteRule
from statecast.rulesfile.program import Program

_TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def rerouted(program: Program, capture: Capture) -> Capture:
    """With the file's templates, arguments and tool names. A route that has no record comes last."""
    rules = program.rules
    routes = _regrouped(capture, [rule.address for rule in rules._routes])
    for rule in rules._routes:
        if rule.unrecorded and not _named(routes, rule.address):
            routes.append(_unrecorded(rule.address, routes, capture.base_path))
    handled: dict[str, RouteRule] = {}
    for rule in rules._routes:
        route = route_at(program, routes, rule.address)
        if (first := handled.setdefault(route.tool, rule)) is not rule:
            raise program.error(
                rule.address.line, f"{rule.address} already has a handler, at line {first.address.line}"
            )
        routes[routes.index(route)] = _with_arguments(route, rule)
    for tool in rules._tools:
        route = route_at(program, routes, tool.address)
        if tool.name is not None and tool.name != route.tool:
            if not _TOOL_NAME.fullmatch(tool.name):
                raise program.error(tool.address.line, "a tool's name is at most 64 letters, digits, _ and -")
            if any(other.tool == tool.name for other in routes):
                raise program.error(tool.address.line, f"another tool is already called {tool.name}")
            routes[routes.index(route)] = replace(route, tool=tool.name)
    for kin in rules._kins:
        routes = _with_kin(program, routes, kin)
    return replace(capture, routes=tuple(routes))


def _with_kin(program: Program, routes: list[Route], kin: Kin) -> list[Route]:
    members: list[Route] = []
    for template in kin.templates:
        stems = stem_of(template), stem_of(template) + "/{}"
        reads = [route for route in routes if not route.changes_state and stem_of(route.template) in stems]
        if not reads:
            raise program.error(kin.line, f"no record reads {template} or one of its items")
        if any(route.kin for route in reads):
            raise program.error(kin.line, f"an earlier line already joins or splits {template}")
        members += reads
    return [replace(route, kin=kin.templates) if route in members else route for route in routes]


def route_at(program: Program, routes: list[Route] | tuple[Route, ...], address: Address) -> Route:
    if len(found := _named(list(routes), address)) == 1:
        return found[0]
    if found:
        names = ", ".join(sorted(route.operation.name for route in found if route.operation))
        raise program.error(address.line, f"{address} has several operations. Name one with operation=: {names}")
    known = [str(address_of(route)) for route in routes]
    nearest = get_close_matches(str(address), known, 3, 0.5)
    advice = f"The nearest are {'; '.join(nearest)}. " if nearest else ""
    raise program.error(address.line, f"no record is of {address}. {advice}A new route takes unrecorded=True")


def address_of(route: Route) -> Address:
    """As a file would name it."""
    http = route.http
    return Address(http["method"], http["path"], http.get("operation"), 0)


def _named(routes: list[Route], address: Address) -> list[Route]:
    """By the plain call's method and path, or else by those on the wire."""
    wanted = address.method, blank_template(address.template)
    routes = [route for route in routes if address.operation in (None, route.operation and route.operation.name)]
    plain = [route for route in routes if (route.method, blank_template(route.template)) == wanted]
    return plain or [route for route in routes if (route.http["method"], blank_template(route.http["path"])) == wanted]


def _literal(template: str) -> int:
    return len(blank_template(template).replace("{}", ""))


def _regrouped(capture: Capture, addresses: list[Address]) -> list[Route]:
    """A record goes to the file's most literal template that fits, unless inference told it from that one."""
    routes = [route for route in capture.routes if not route.operation]
    known = {(route.method, blank_template(route.template)): route.template for route in routes}
    declared = sorted((a for a in addresses if not a.operation), key=lambda address: -_literal(address.template))
    templates: dict[Record, str] = {}
    for route in routes:
        for record in route.records:
            templates[record] = route.template
            for method, template, *_ in declared:
                if method == route.method and match_template(template, record.path) is not None:
                    inferred = known.get((method, blank_template(template)))
                    if not inferred or _literal(inferred) > _literal(route.template):
                        templates[record] = inferred or template
                    break
    if all(templates[record] == route.template for route in routes for record in route.records):
        return list(capture.routes)
    records = sorted(templates, key=lambda record: record.position)
    earlier = {(route.method, route.template): route for route in routes}
    regrouped = build_routes(records, [templates[record] for record in records], capture.base_path)
    found = [route for route in capture.routes if route.operation]
    kept = (earlier[key].tool for route in regrouped if (key := (route.method, route.template)) in earlier)
    taken = {*kept, *(route.tool for route in found)}
    for route in regrouped:
        if old := earlier.get((route.method, route.template)):
            found.append(old if old.records == route.records else replace(route, tool=old.tool, headers=old.headers))
        else:
            headers = {k: v for old in routes if route.records[0] in old.records for k, v in old.headers.items()}
            taken.add(tool := unused_tool_name(route.tool, taken))
            found.append(replace(route, tool=tool, headers=headers))
    return found


def _unrecorded(address: Address, routes: list[Route], base: str) -> Route:
    key = address.method, address.template
    tool = unused_tool_name(tool_names([key], base)[key], {route.tool for route in routes})
    return Route(tool, *key, {}, (), address.method != "GET")


def _with_arguments(route: Route, rule: RouteRule) -> Route:
    query, headers = dict(route.query), dict(route.headers)
    added = [name for name in rule.query if name not in query.values()]
    for argument, name in query_arguments(route.template, [*query.values(), *added]).items():
        if name in added:
            query[unused_tool_name(argument, query) if argument in query else argument] = name
    for name in map(str.lower, rule.headers):
        if name not in headers.values():
            headers[unused_tool_name(name, {"body", *route.parameters, *query, *headers})] = name
    return replace(route, query=query, headers=headers)
