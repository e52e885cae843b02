"""The stored form of a task. Whatever is wrong with one is a TaskError that names the place."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from statecast.errors import TaskError
from statecast.values import Json, clone, flaw, format_pointer, quoted


def _rooted(text: str) -> str:
    if not text.startswith("/"):
        raise ValueError(f"must start with a slash, as in {quoted('/' + text)}")
    return text


def _worded(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _method(text: str) -> str:
    if text.upper() not in ("GET", "POST", "PUT", "PATCH", "DELETE"):
        raise ValueError("must be GET, POST, PUT, PATCH or DELETE")
    return text.upper()


def _sayable(answer: Json) -> Json:
    parts = answer if isinstance(answer, list) else [answer]
    if answer is not None and not all(isinstance(part, str | int | float) for part in parts):
        raise ValueError("must be text, a number, true or false, or an array of texts and numbers")
    return answer


_Rooted = Annotated[str, AfterValidator(_rooted)]
_Worded = Annotated[str, AfterValidator(_worded)]
_Method = Annotated[str, AfterValidator(_method)]


class _Missing(ValueError):
    """Names a member that the others call for."""


class _Strict(BaseModel):
    # A misspelled member would otherwise change a reward in silence.
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Step(_Strict):
    """A request to the application's own URL, or a tool call."""

    method: _Method | None = None
    url: _Worded | None = None
    body: Json = None
    headers: dict[str, str] = Field(default_factory=dict)
    tool: _Worded | None = None
    arguments: dict[str, Json] = Field(default_factory=dict)
    rejected: bool = False
    required: bool = False  # The agent must make this rejected call too, though no state can show that it did.

    @model_validator(mode="after")
    def _is_one_call(self) -> Self:
        if self.tool and self.model_fields_set & {"method", "url", "body", "headers"}:
            raise ValueError("a step with a tool takes only its arguments; put a body among those")
        if not self.tool and "arguments" in self.model_fields_set:
            raise _Missing("tool")
        if not self.tool and not (self.method and self.url):
            raise _Missing("url" if self.method else "method")
        if self.required and not self.rejected:
            raise ValueError("only a rejected step can be required; the state shows whether another was taken")
        return self

    def __str__(self) -> str:
        return quoted(self.tool, 200) if self.tool else f"{self.method} {quoted(self.url, 200)}"


class Ban(_Strict):
    """Calls that fail the task, whether or not they succeed."""

    tool: _Worded | None = None
    method: _Method | None = None
    path: _Rooted | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.tool or self.method or self.path):
            raise ValueError("needs a tool, a method or a path")
        return self


class Loose(_Strict):
    path: _Rooted
    field: _Rooted
    match: Literal["any", "text", "contains", "regex", "unordered"]
    value: _Worded | None = None

    @model_validator(mode="after")
    def _value_suits_match(self) -> Self:
        if self.value is not None and self.match not in ("contains", "regex"):
            raise ValueError("only the matches contains and regex take a value")
        if self.match == "regex":
            if self.value is None:
                raise ValueError("the match regex needs the expression as its value")
            try:
                re.compile(self.value)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"its value is not a regular expression: {error}") from None
        return self


class Allowance(_Strict):
    path: _Rooted
    change: Literal["added", "changed", "removed"] | None = None
    field: _Rooted | None = None

    @model_validator(mode="after")
    def _field_means_changed(self) -> Self:
        if self.field is not None and self.change in ("added", "removed"):
            raise ValueError("a field can only be changed")
        return self


class TaskFile(_Strict):
    format: Literal["statecast-task/v1"] = "statecast-task/v1"
    prompt: _Worded
    solution: list[Step]
    state: Json = None
    loose: list[Loose] = Field(default_factory=list)
    allow: list[Allowance] = Field(default_factory=list)
    forbid: list[Ban] = Field(default_factory=list)
    answer: Annotated[Json, AfterValidator(_sayable)] = None
    no_change: bool = False
    metadata: Json = None


def parse_task(document: Json) -> TaskFile:
    if not isinstance(document, dict):
        raise TaskError("a task is one JSON object with a prompt and a solution")
    # The state is left to the environment, which knows how deep it may be.
    rest = {name: member for name, member in document.items() if name != "state"}
    if found := flaw(rest):
        raise TaskError(f"{_place(found[0])}: {found[1]}")
    try:
        return TaskFile.model_validate(clone(rest) | {"state": document.get("state")})
    except ValidationError as error:
        # A later format's members would all look wrong, and a misspelled member explains the one that is missing.
        first = min(error.errors(), key=lambda e: (e["loc"] != ("format",), e["type"] != "extra_forbidden"))
        if isinstance(missing := first.get("ctx", {}).get("error"), _Missing):
            raise TaskError(f"{_place((*first['loc'], str(missing)))}: is missing") from None
        cause = _CAUSES.get(first["type"], first["msg"].removeprefix("Value error, ").removeprefix("Input "))
        raise TaskError(f"{_place(first['loc'])}: {cause}") from None


_CAUSES = {"missing": "is missing", "extra_forbidden": "is not a known member", "model_type": "should be an object"}


def _place(steps: tuple[str | int, ...]) -> str:
    return json.dumps(format_pointer(steps))[1:-1] or "the task"


def read_json(path: Path) -> Json:
    try:
        return json.loads(path.read_bytes(), object_pairs_hook=_members)
    except OSError as error:
        raise TaskError(f"cannot be read: {error.strerror}") from None
    except RecursionError:
        raise TaskError("is nested too deeply") from None
    except ValueError as error:
        raise TaskError(f"not JSON: {error}") from None


def _members(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise TaskError(f"one object has the member {quoted(name)} twice")
    return members
