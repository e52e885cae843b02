"""Places inside a JSON value. A pointer's steps are member names, or integers for array positions."""

from collections.abc import Collection, Iterable, Iterator
from typing import TypeAlias

from statecast.values.json import MISSING, Json

Pointer: TypeAlias = tuple[str | int, ...]

ANY = "*"
"""A step that stands for every member or position."""


def at(value: Json, pointer: Pointer) -> Json:
    """The value at `pointer`, or MISSING."""
    for step in pointer:
        if isinstance(value, dict):
            value = value.get(step, MISSING)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return MISSING
    return value


def spread(value: Json, pointer: Pointer) -> list[Json]:
    """Every value at `pointer`, going through each element of the arrays on the way and at the end."""
    if isinstance(value, list):
        return [found for element in value for found in spread(element, pointer)]
    if not pointer:
        return [] if value is MISSING else [value]
    return spread(value.get(pointer[0], MISSING), pointer[1:]) if isinstance(value, dict) else []


def put(value: Json, pointer: Pointer, new: Json) -> Json:
    """`value` with `new` at `pointer`, sharing all the rest. MISSING removes the member."""
    if not pointer:
        return new
    step = pointer[0]
    if len(pointer) == 1 and type(value) is dict and new is not MISSING:
        return {**value, step: new}  # Nearly every write of a field.
    if isinstance(value, list) and isinstance(step, int) and step < len(value):
        inner = put(value[step], pointer[1:], new)
        return [*value[:step], *([] if inner is MISSING else [inner]), *value[step + 1 :]]
    if not isinstance(value, dict):
        if new is MISSING:
            return value
        value = {}
    inner = put(value.get(step, MISSING), pointer[1:], new)
    if inner is MISSING:
        return {name: member for name, member in value.items() if name != step}
    return {**value, step: inner}


def nodes(value: Json, depth: int, start: Pointer = ()) -> list[tuple[Pointer, Json]]:
    """The members of `value` and of the objects in it, `depth` levels down, shallowest first."""
    found: list[tuple[Pointer, Json]] = []
    level = [(start, value)]
    for _ in range(depth):
        level = [
            ((*pointer, name), member)
            for pointer, parent in level
            if isinstance(parent, dict)
            for name, member in parent.items()
        ]
        found += level
    return found


def leaves(value: Json, start: Pointer = ()) -> Iterator[tuple[Pointer, Json]]:
    """Everything in `value` but its non-empty objects. An array is one leaf."""
    if isinstance(value, dict) and value:
        for name, member in value.items():
            yield from leaves(member, (*start, name))
    else:
        yield start, value


def format_pointer(pointer: Iterable[str | int]) -> str:
    """As RFC 6901 writes it."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in pointer)


def parse_pointer(text: str) -> tuple[str, ...]:
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:])


def is_within(pointer: Pointer, places: Collection[Pointer]) -> bool:
    """Whether it is one of the places, or below one."""
    return any(pointer[:length] in places for length in range(len(pointer) + 1))


def overlap(a: Pointer, b: Pointer) -> bool:
    """Whether one is the other or below it. ANY is every step."""
    return all(x == y or ANY in (x, y) or str(x) == str(y) for x, y in zip(a, b, strict=False))


def generalised(pointer: Pointer) -> Pointer:
    """The same place in every element of the arrays on its way."""
    return tuple([ANY if isinstance(step, int) else step for step in pointer])
