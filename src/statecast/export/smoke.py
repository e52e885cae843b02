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
    reads = {tool.name for tool in environment.tools if tool.read_only}
    episode = environment.episode()
    if not environment.replay_only:
        episode.add(episode.get())  # As AgentEnv seeds it.
    for route in environment.capture.routes:
        record = next((record for record in route.records if record.succeeded), None)
        if record and route.tool in reads:
            with suppress(Refusal):
                arguments = _arguments(route, record)
                answer = episode.call(route.tool, arguments)
                if answer.status < 300:
                    check = {"tool": route.tool, "arguments": arguments, "status": answer.status, "body": answer.body}
                    yield (answer.state.get("source") == "state", bool(answer.body)), check


def _arguments(route: Route, record: Record) -> dict[str, Json]:
    values = map(unquote, match_template(route.template, record.path) or ())
    arguments: dict[str, Json] = dict(zip(route.parameters, values, strict=False))
    for argument, wire in route.query.items():
        if given := [value for name, value in record.query if name == wire]:
            arguments[argument] = given if given[1:] else given[0]
    return arguments if record.body is None else arguments | {"body": record.body}
