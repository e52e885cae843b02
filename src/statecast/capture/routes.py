"""Grouping records into routes, by the user's templates first and by inference for the rest."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from statecast.capture.names import query_arguments, tool_names
from statecast.capture.readonly import is_session, read_only_routes
from statecast.capture.record import Record, Route, blank_template, match_template, parameters_of
from statecast.capture.templates import infer_templates
from statecast.errors import UsageError
from statecast.values import quoted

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
    return tuple(
        Route(
            tool=tools[key],
            method=key[0],
            template=key[1],
            query=query_arguments(key[1], (name for record in grouped[key] for name, _ in record.query)),
            records=tuple(grouped[key]),
            changes_state=key[0] != "GET" and key not in read_only,
            is_session=is_session(key, grouped[key]),
        )
        for key in sorted(grouped, key=lambda key: (blank_template(key[1]), _METHODS.index(key[0]), key[1]))
    )


_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
