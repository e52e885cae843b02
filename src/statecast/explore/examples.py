"""The calls that the explorer starts from, whether recorded or made up from an OpenAPI document."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from statecast.capture.record import match_template
from statecast.compare.recording import Recording
from statecast.live import Secrets
from statecast.live.messages import Headers
from statecast.values import Json, Pointer

PATH, QUERY, BODY = "path", "query", "body"
"""The parts of a call's arguments. A pointer into them, such as ("body", "name"), is a *place*."""

_METHODS = frozenset({"GET", "PUT", "PATCH", "DELETE", "MERGE"})


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    method: str
    template: str  # With its trailing slash, if it has one.
    arguments: dict[str, Json]
    writes: bool
    status: int = 200
    answer: Json = None
    position: int | None = None  # In the capture. None if nobody has made this call.
    name: str = ""  # Where one URL has several operations.
    override: str = ""  # The method that a POST stands for.
    media_type: str = ""
    headers: Headers = ()
    is_session: bool = False
    is_documented: bool = False  # Its values are made up, and say nothing.
    optional: Mapping[Pointer, Json] = field(default_factory=dict)  # Further places, each with a value that fits.
    choices: Mapping[Pointer, list[Json]] = field(default_factory=dict)

    @property
    def is_recorded(self) -> bool:
        return self.position is not None

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 400


def examples_in(recording: Recording, secrets: Secrets) -> Iterator[Example]:
    """Recorded secrets are never sent: their placeholders go instead."""
    for position, exchange in enumerate(recording.exchanges):
        call, reply = exchange.call.without(secrets), exchange.reply
        values = match_template(exchange.template, call.path)
        if values is None or exchange.call_problem or not reply.status:
            continue
        name = call.operation or ""
        yield Example(
            method=call.method,
            template=exchange.template.rstrip("/") + "/" * call.path.endswith("/"),
            arguments={PATH: list(map(unquote, values)), QUERY: query_of(call.query), BODY: call.body},
            writes=call.writes,
            status=reply.status,
            answer=secrets.hide(reply.body),
            position=position,
            name="" if name.upper() in _METHODS else name,
            override=name.upper() if name.upper() in _METHODS else "",
            media_type=call.media_type,
            headers=call.headers,
            is_session=exchange.is_session,
        )


def query_of(pairs: tuple[tuple[str, str], ...] | list[tuple[str, str]]) -> dict[str, Json]:
    grouped: dict[str, list[str]] = {}
    for name, value in pairs:
        grouped.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in grouped.items()}


def places(value: Json, start: Pointer = ()) -> Iterator[tuple[Pointer, Json]]:
    """The values in objects and in arrays of objects. An array of plain values is one."""
    if isinstance(value, dict) and value:
        for name, member in value.items():
            yield from places(member, (*start, name))
    elif isinstance(value, list) and value and all(isinstance(element, dict) for element in value):
        for index, element in enumerate(value):
            yield from places(element, (*start, index))
    elif value is not None and (len(start) > 1 or value not in ({}, [])):
        yield start, value


def members_of(arguments: Mapping[str, Json]) -> dict[Pointer, Json]:
    return dict(places({QUERY: arguments[QUERY], BODY: arguments[BODY]}))


def name_of(place: Pointer) -> str:
    """`{"project": {"id": 3}}` holds a `project_id`."""
    names = [step for step in place[1:] if isinstance(step, str)]
    is_nested_id = len(names) > 1 and names[-1] == "id" and names[-2] not in ("data", "input", "variables", "params")
    return f"{names[-2]}_id" if is_nested_id else "".join(names[-1:])
