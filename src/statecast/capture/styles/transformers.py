"""The transformers that tRPC applications put around their values, so that a date or a set survives JSON."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from statecast.values import MISSING, Json, put

Notes: TypeAlias = Mapping[str, Json]
"""By a member's name, what superjson says that its values are, such as `["Date"]`."""

_UNDEFINED = ["undefined"]


def is_superjson(value: Json) -> bool:
    return isinstance(value, dict) and "json" in value and value.keys() <= {"json", "meta"}


def from_superjson(value: Json) -> Json:
    """The plain value. A member that stands for `undefined` was not sent."""
    if not is_superjson(value):
        return value
    plain = value["json"]
    for steps, note in _notes(value):
        if note == _UNDEFINED and not steps[-1].isdecimal():
            plain = put(plain, tuple(int(step) if step.isdecimal() else step for step in steps), MISSING)
    return plain


def notes_in(value: Json) -> dict[str, Json]:
    return {_member(steps): note for steps, note in _notes(value) if note != _UNDEFINED} if is_superjson(value) else {}


def to_superjson(value: Json, notes: Notes) -> dict[str, Json]:
    values = dict(_noted(value, notes, ())) if notes else {}
    return {"json": value} | ({"meta": {"values": values}} if values else {})


def _notes(value: dict[str, Json]) -> Iterator[tuple[list[str], Json]]:
    values = value["meta"].get("values") if isinstance(value.get("meta"), dict) else None
    for path, note in values.items() if isinstance(values, dict) else ():
        yield (
            [step.replace("\0", ".") for step in path.replace("\\.", "\0").split(".") if len(step) < 200] or [""],
            note,
        )


def _member(steps: list[str] | tuple[str, ...]) -> str:
    return next((step for step in reversed(steps) if not step.isdecimal()), "")


def _noted(value: Json, notes: Notes, steps: tuple[str, ...]) -> Iterator[tuple[str, Json]]:
    note = notes.get(_member(steps)) if steps else None
    is_collection = isinstance(note, list) and note[:1] in (["set"], ["map"])
    if note and isinstance(value, list if is_collection else str):
        yield ".".join(step.replace(".", "\\.") for step in steps), note[:1]
    elif isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _noted(inner, notes, (*steps, str(step)))
