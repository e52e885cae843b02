"""Chooses the read that a bundle's smoke task makes."""

from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from statecast.capture.record import Record, Route, match_template
from statecast.environment import Environment
from statecast.errors import Refusal, UsageError
from statecast.values import Json


def smoke_check(environment: Environment) -> dict[str, Json]:
    """A call and its answer. One that shows something from the state is best, since it proves the seed."""
    best = max(_answered_reads(environment), key=lambda read: read[0], default=None)
    if best is None:
        raise UsageError("the capture has no successful read for the smoke task; record one and export again")
    return best[1]


def _answered_reads(environment: Environment) -> Iterator[tuple[tuple[bool, bool], dict[str, Json]]]:
    episode = environment.episode()
    if not environment.replay_only:
        episode.add(episode.get())  # As AgentEnv seeds it.
    for tool, arguments in _reads(environment):
        with suppress(Refusal):
            answer = episode.fork().call(tool, arguments)
            if answer.status < 300:
                check = {"tool": tool, "arguments": arguments, "status": answer.status, "body": answer.body}
                yield (answer.state.get("source") == "state", bool(answer.body)), check


def _reads(environment: Environment) -> Iterator[tuple[str, dict[str, Json]]]:
    reads = [tool for tool in environment.tools if tool.read_only]
    names = {tool.name for tool in reads}
    wrote = {record.ordinal for route in environment.capture.routes if route.changes_state for record in route.records}
    for route in environment.capture.routes:
        record = next((record for record in route.records if record.succeeded), None)
        if record and route.tool in names:
            yield route.tool, _arguments(route, record)
    # A style's tool may have no route, or other arguments than its route's.
    yield from ((tool.name, {}) for tool in reads if not tool.input_schema.get("required"))
    for route in environment.capture.styled_routes:
        for record in route.records:
            if record.succeeded and record.ordinal not in wrote:
                yield route.tool, _arguments(route, record)
                break


def _arguments(route: Route, record: Record) -> dict[str, Json]:
    values = map(unquote, match_template(route.template, record.path) or ())
    arguments: dict[str, Json] = dict(zip(route.parameters, values, strict=False))
    for argument, wire in route.query.items():
        if given := [value for name, value in record.query if name == wire]:
            arguments[argument] = given if given[1:] else given[0]
    return arguments if record.body is None else arguments | {"body": record.body}
