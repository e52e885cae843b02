"""The tools that an agent sees."""

from __future__ import annotations

from dataclasses import dataclass, field

import orjson

from statecast.capture import Operation, Route
from statecast.environment.descriptions import describe
from statecast.environment.parameters import input_schema, portable
from statecast.environment.written import as_listed, describe_handler
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.written import Listing
from statecast.values import Json, quoted


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    method: str
    path: str
    read_only: bool
    _encoded: bytes = field(repr=False)  # The definition, of which each caller gets a copy of its own.

    def definition(self) -> dict[str, Json]:
        """The tool as MCP lists it."""
        return dict(orjson.loads(self._encoded))

    @property
    def input_schema(self) -> dict[str, Json]:
        return dict(self.definition()["inputSchema"])

    @property
    def annotations(self) -> dict[str, Json]:
        return dict(self.definition()["annotations"])

    @property
    def meta(self) -> dict[str, Json]:
        return dict(self.definition()["_meta"])


def catalog(model: Model, replay_only: bool) -> tuple[Tool, ...]:
    served = [r for r in model.capture.routes if replay_only or model.serves(r.tool)]
    hidden = {tool for tool, listing in model.written.listings.items() if listing.hidden}
    routeless = [_routeless(operation) for style in model.capture.styles for operation in style.operations()]
    return (*(_tool(model, route) for route in served if route.listed and route.tool not in hidden), *routeless)


def size_of(tools: tuple[Tool, ...]) -> int:
    """The bytes of their definitions as one JSON array."""
    return sum(len(tool._encoded) + len(",") for tool in tools) + 1


def _tool(model: Model, route: Route) -> Tool:
    operation, http = route.operation, route.http
    listing, has_handler = model.written.listings.get(route.tool, Listing()), route.tool in model.written.handlers
    description = describe_handler(route) if has_handler else describe(model, route)
    if operation:
        description = f"{_introduce(operation, http['path'])} As a plain call: {description}"
    description = listing.description or description
    read_only = not (route.changes_state or listing.mutates)
    schema = portable(operation.schema) if operation and operation.schema else input_schema(model, route)
    definition = {
        "name": route.tool,
        "description": description,
        "inputSchema": portable(as_listed(schema, listing)) if listing.required or listing.optional else schema,
        "annotations": _hints(read_only) if has_handler else _annotations(route, model.plans.get(route.tool)),
        "_meta": {"statecast/http": http},
    }
    return Tool(route.tool, description, http["method"], http["path"], read_only, orjson.dumps(definition))


def _routeless(operation: Operation) -> Tool:
    description, reads = _introduce(operation, operation.path), operation.reads
    http = {"method": operation.method, "path": operation.path, "query": {}, "operation": operation.name}
    definition = {
        "name": operation.tool,
        "description": description,
        "inputSchema": portable(operation.schema),
        "annotations": _hints(reads),
        "_meta": {"statecast/http": http},
    }
    return Tool(operation.tool, description, operation.method, operation.path, reads, orjson.dumps(definition))


def _introduce(operation: Operation, path: str) -> str:
    return f"{quoted(operation.name)} on {operation.method} {quoted(path, 200)}. {operation.description}".strip()


def _hints(reads: bool) -> dict[str, bool]:
    """For a tool whose effect is not known, the cautious ones."""
    return {"readOnlyHint": reads, "destructiveHint": not reads, "idempotentHint": reads, "openWorldHint": False}


def _annotations(route: Route, plan: Plan | None) -> dict[str, bool]:
    return {
        "readOnlyHint": plan is None,
        "destructiveHint": plan is not None and plan.effect != "create",
        "idempotentHint": plan is None or _is_idempotent(route, plan),
        "openWorldHint": False,
    }


def _is_idempotent(route: Route, plan: Plan) -> bool:
    """Whether the same call again leaves the state as it is."""
    if plan.effect == "delete":
        return plan.selector is None  # A filter with a limit takes other entities the next time.
    updates = [case for case in plan.cases if case.kind == "update"]
    rules = (part for case in updates for _, rule in case.rules for part in rule.walk())
    moves_on = any(rule.moves_on for rule in rules) or any(case.touches for case in updates)
    return route.method == "PUT" and bool(updates) and not moves_on
