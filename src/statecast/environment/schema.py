"""The shape that a stored state must have, whatever the capture."""

from __future__ import annotations

from functools import cache
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from statecast import limits
from statecast.environment.stored import FORMAT
from statecast.errors import StateError
from statecast.values import Json, format_pointer

_STRICT = ConfigDict(strict=True, extra="forbid")
_Pointer = Annotated[str, Field(pattern=r"^(/|$)")]
_Count = Annotated[int, Field(strict=False, ge=0)]  # Some transports write 200 as 200.0.
_Ordinal = Annotated[int, Field(strict=False, ge=0, le=limits.CAPTURE_ENTRIES)]


@with_config(_STRICT)
class StoredEntity(TypedDict):
    type: NotRequired[str]
    collection: str
    id: NotRequired[str | int]
    fields: dict[str, Any]
    view_fields: NotRequired[dict[str, dict[str, Any]]]
    uncertain: NotRequired[list[_Pointer]]
    record_ordinals: NotRequired[list[_Ordinal]]


@with_config(_STRICT)
class StoredDocument(TypedDict):
    path: str
    value: Any
    uncertain: NotRequired[list[_Pointer]]
    record_ordinals: NotRequired[list[_Ordinal]]


@with_config(_STRICT)
class StoredCall(TypedDict):
    tool: str
    method: str
    path: str
    query: NotRequired[dict[str, Any]]
    body: NotRequired[Any]
    status: NotRequired[_Count]
    refused: NotRequired[str]
    wrote: NotRequired[list[str]]
    removed: NotRequired[list[str]]
    doubted: NotRequired[list[str]]
    unmodelled: NotRequired[str]


@with_config(_STRICT)
class StoredDropped(TypedDict):
    tool: str
    method: str
    writes: bool


@with_config(_STRICT)
class StoredLog(TypedDict):
    calls: list[StoredCall]
    dropped: NotRequired[list[StoredDropped]]


@with_config(_STRICT)
class StoredState(TypedDict):
    format: Literal["statecast-state/v1"]
    state_evidence_id: NotRequired[str]
    types: NotRequired[list[dict[str, Any]]]
    # Each call into Python lets another thread run while a large state is checked.
    entities: NotRequired[list[Annotated[StoredEntity, AfterValidator(lambda entity: entity)]]]
    documents: NotRequired[list[StoredDocument]]
    doubted_by: NotRequired[list[str]]  # The tools that were called, and that change something by no known rule.
    log: NotRequired[StoredLog]  # For a grader. An episode that loads the state starts a log of its own.


def validated(document: Json) -> StoredState:
    try:
        return _adapter().validate_python(_without_report(document))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        problem = f'must be "{FORMAT}"' if first["loc"] == ("format",) else first["msg"][0].lower() + first["msg"][1:]
        steps = [step for step in first["loc"] if step not in ("str", "int", "[key]")]
        raise StateError(format_pointer(steps).encode(errors="replace").decode(), problem) from None


def _without_report(document: Json) -> Json:
    """What `inspect` reports is a state with more members. In any other, an unknown member is a misspelt one."""
    if isinstance(document, dict) and "write_clock" in document:
        return {name: value for name, value in document.items() if name in StoredState.__annotations__}
    return document


@cache
def _adapter() -> TypeAdapter[StoredState]:
    return TypeAdapter(StoredState)
