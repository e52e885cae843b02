"""Grouping records into routes, by the user's templates first and by inference for the rest."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from statecast.capture.names import query_arguments, tool_names, unused_tool_name
from statecast.capture.readonly import is_session, read_only_routes
from statecast.capture.record import Record, Route, blank_template, match_template, parameters_of
from statecast.capture.templates import infer_templates
from statecast.errors import UsageError
from statecast.values import quoted

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_SEGMENT = re.compile(r"[^{}?#]*(?:\{[A-Za-z0-9_-]{1,64}\+?\}[^{}?#]*)?")


def template_problem(template: str) -> str | None:
    names = parameters_of(template)
    if not template.startswith("/") or not all(map(_SEGMENT.fullmatch, template.split("/"))):
        return "write a whole path with at most one {name} or {name+} in each segment, such as /api/users/{name}"
    if len(set(names)) < len(names) or "body" in names:
        return "each parameter needs a name of its own, other than body"
    if template.count("+}") > 2:
        return "at most two parameters may hold slashes"
    return None


def assign_templates(
    records: Sequence[Record], overrides: Sequence[str], exported: Mapping[Record, str]
) -> dict[Record, str]:
    """Each record's template. Of several overrides that fit a path, the one with the most literal text wins."""
    templates = dict(exported) if len(exported) == len(records) else infer_templates(records)
    for template in sorted(overrides, key=lambda text: len(blank_template(text).replace("{}", ""))):
        if problem := template_problem(template):
            raise UsageError(f"--route {quoted(template, 200)}: {problem}")
        fitting = [record for record in records if match_template(template, record.path) is not None]
        if not fitting:
            example = quoted(records[0].path, 200)
            raise UsageError(f"--route {quoted(template, 200)} fits no recorded path. Paths are whole, like {example}")
        templates.update(dict.fromkeys(fitting, template.rstrip("/") or "/"))
    return templates


def build_routes(records: Sequence[Record], templates: Sequence[str], base: str) -> tuple[Route, ...]:
    grouped: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record, template in zip(records, templates, strict=True):
        grouped[record.method, template].append(record)
    read_only = read_only_routes(grouped, base)
    tools = tool_names(grouped, base)
    return _in_order(_route(tools[key], key[1], group, key in read_only) for key, group in grouped.items())


def plain_routes(records: Sequence[Record], wire: Sequence[Route], base: str) -> tuple[Route, ...]:
    """A route keeps the name that it has on the wire, unless its operation has its own."""
    named: dict[tuple[str, str, str], list[Record]] = defaultdict(list)
    others = []
    for record in records:
        if (operation := record.operation) and operation.template:
            named[record.method, operation.template, operation.name].append(record)
        else:
            others.append(record)
    unclaimed = {route.key: route.tool for route in wire}
    taken = set(unclaimed.values())
    routes = []
    for route in build_routes(others, [record.template for record in others], base):
        tool = unclaimed.pop((route.method, route.records[0].wire.template), "") or unused_tool_name(route.tool, taken)
        taken.add(tool)
        routes.append(replace(route, tool=tool))
    for (method, template, name), group in named.items():
        wanted = group[0].operation.tool if group[0].operation else ""
        taken.add(tool := unused_tool_name(wanted or name, taken))
        routes.append(_route(tool, template, group, read_only=method == "GET"))
    return _in_order(routes)


def _route(tool: str, template: str, records: Sequence[Record], read_only: bool) -> Route:
    method = records[0].method
    return Route(
        tool=tool,
        method=method,
        template=template,
        query=query_arguments(template, (name for record in records for name, _ in record.query)),
        records=tuple(records),
        changes_state=method != "GET" and not read_only,
        is_session=is_session((method, template), records),
        operation=next((record.operation for record in records if record.operation), None),
    )


def _in_order(routes: Iterable[Route]) -> tuple[Route, ...]:
    return tuple(sorted(routes, key=lambda r: (blank_template(r.template), _METHODS.index(r.method), r.template)))
