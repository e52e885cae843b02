"""`{{0/id}}` in a solution's step: the value at that pointer in the body of an earlier answer."""

import re
from typing import NamedTuple
from urllib.parse import quote

from statecast.errors import TaskError
from statecast.grade.rubric.values import value_at
from statecast.grade.taskfile import Step
from statecast.values import MISSING, Json, quoted, text_of

_PLACEHOLDER = re.compile(r"(\{\{\s*[0-9]{1,9}(?:/[^{}]*)?\s*\}\})")
_NAME_BEFORE = re.compile(r"([^/?&=]*)[/=]?$")


class Source(NamedTuple):
    answer: int
    pointer: str
    value: Json

    @property
    def text(self) -> str:
        return text_of(self.value)


class Mention(NamedTuple):
    """A value that a step made from placeholders, and the member, query key or path segment that named it."""

    name: str
    parts: list[str | Source]

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)


def fill(step: Step, answers: list[Json]) -> tuple[dict[str, Json], list[Mention]]:
    """The step's call with its placeholders filled in, and what was put where."""
    mentions: list[Mention] = []
    if step.tool:
        return {"tool": step.tool, "arguments": fill_value(step.arguments, "", answers, mentions)}, mentions
    url = ""
    for part in _parts(step.url or "", answers):
        if isinstance(part, Source):
            mentions.append(Mention(_NAME_BEFORE.findall(url)[0], [part]))
        url += part if isinstance(part, str) else quote(part.text, safe="")
    filled: dict[str, Json] = {"method": step.method, "url": url}
    if step.body is not None:
        filled["body"] = fill_value(step.body, "", answers, mentions)
    if step.headers:
        headers = fill_value(step.headers, "", answers, mentions)
        return filled | {"headers": {name: text_of(value) for name, value in headers.items()}}, mentions
    return filled, mentions


def fill_value(value: Json, name: str, answers: list[Json], mentions: list[Mention]) -> Json:
    if isinstance(value, dict):
        return {key: fill_value(member, key, answers, mentions) for key, member in value.items()}
    if isinstance(value, list):
        return [fill_value(element, name, answers, mentions) for element in value]
    if not isinstance(value, str) or not _PLACEHOLDER.search(value):
        return value
    mentions.append(Mention(name, _parts(value, answers)))
    match mentions[-1].parts:
        case [Source(value=whole)]:  # On its own it keeps its JSON type.
            return whole
    return mentions[-1].text


def _parts(text: str, answers: list[Json]) -> list[str | Source]:
    pieces = enumerate(_PLACEHOLDER.split(text))
    return [_look_up(piece, answers) if index % 2 else piece for index, piece in pieces if piece]


def _look_up(placeholder: str, answers: list[Json]) -> Source:
    number, slash, rest = placeholder[2:-2].strip().partition("/")
    if int(number) >= len(answers):
        raise TaskError(f"{quoted(placeholder)} names no earlier step; the first step is 0")
    value = value_at(answers[int(number)], slash + rest, MISSING)
    if value is MISSING:
        raise TaskError(f"{quoted(placeholder)} names nothing in the answer {quoted(answers[int(number)], 200)}")
    return Source(int(number), slash + rest, value)
