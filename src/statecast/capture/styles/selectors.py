"""Headers that an answer depends on, such as a tenant or `Prefer`. In the plain call each is a query key."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from statecast.capture.headers import spells_call
from statecast.capture.record import Record, Route, RouteKey
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, RouteStyle, by_route, with_headers


@dataclass(frozen=True)
class Selectors(RouteStyle):
    name = "header"
    routes: Mapping[RouteKey, Mapping[str, str | None]]  # Each header, with its value if every call sent the same.

    def respond(self, request: Request, behind: Behind) -> Reply:
        return behind.send(_plain(request, self.routes.get(behind.route(request), {})))

    def dress(self, route: Route) -> Route:
        names = self.routes.get(route.key, {})
        query = {argument: key for argument, key in route.query.items() if key not in names}
        return with_headers(replace(route, query=query, inner_query=route.inner_query.union(names)), names)


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    """Of the headers that no other style knows, a record has kept only those that were seen to matter."""
    routes = {}
    for key, group in by_route(records).items():
        names = dict.fromkeys(name for record in group for name in record.headers if not spells_call(name))
        values = {name: {record.headers.get(name) for record in group} for name in names}
        if names:
            routes[key] = {name: sent.pop() if len(sent) == 1 else None for name, sent in values.items()}
    if not routes:
        return None
    queries = [(record, _plain(Request.of(record), routes.get(record.route_key, {})).query) for record in records]
    return Fitted(Selectors(routes), [r if query == r.query else r.plain(query=query) for r, query in queries])


def _plain(request: Request, usual: Mapping[str, str | None]) -> Request:
    pairs = [(name, value) for name in usual if (value := request.headers.get(name, usual[name])) is not None]
    return request._replace(query=(*request.without(*usual).query, *pairs)) if usual else request
