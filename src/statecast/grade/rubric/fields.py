"""Where two shapes differ, under the task's loose rules."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from statecast.grade.rubric.values import (
    ABSENT,
    UNKNOWN,
    Bag,
    Difference,
    agree,
    as_json,
    normal,
    overlaps,
    pointer_of,
    shown,
)


def mismatches(pointer: str, loose: dict[str, Any], created: bool, *sides: Any) -> Iterator[tuple[str, Any, Any, Any]]:
    """The deepest places at which the value is not the wanted one. `sides` are the starting, wanted and held values."""
    was, want, value = sides
    # A loose rule relaxes only what the solution wrote, and never excuses leaving it as it was.
    if pointer in loose and want is not UNKNOWN and (created or not agree(want, was)):
        rule = loose[pointer]
        is_untouched = not created and agree(was, value) and rule["match"] != "follows"
        if is_untouched or not LOOSE[rule["match"]][1](rule["value"] or want, value):
            yield pointer, was, want, value
    elif isinstance(want, dict) and isinstance(value, dict):
        sides = tuple(_renamed(side) for side in sides)
        for name in sides[1] | sides[2]:
            want, value = sides[1].get(name, ABSENT), sides[2].get(name, ABSENT)
            if not loose and type(want) is type(value) and not isinstance(want, dict | list) and want == value:
                continue
            members = (side.get(name, ABSENT) if isinstance(side, dict) else ABSENT for side in sides)
            yield from mismatches(pointer + pointer_of([name]), loose, created, *members)
    elif not agree(want, value):
        yield pointer, was, want, value


def _renamed(value: Any) -> Any:
    return {normal(name): member for name, member in value.items()} if isinstance(value, dict) else value


def is_guessed(guesses: Iterable[str], pointer: str, want: Any, value: Any) -> bool:
    """Whether the two values at `pointer` differ only in what is uncertain."""
    inner = [guess.split("/")[pointer.count("/") + 1 :] for guess in guesses if overlaps(guess, pointer)]
    return bool(inner) and agree(_without(want, inner), _without(value, inner))


def _without(value: Any, places: list[list[str]]) -> Any:
    def below(step: str | int) -> list[list[str]]:
        return [place[1:] for place in places if place[0] in ("*", pointer_of([step])[1:])]

    if [] in places:
        return None
    if isinstance(value, dict):
        return {name: _without(member, below(name)) for name, member in value.items() if [] not in below(name)}
    if isinstance(value, list):
        return type(value)(_without(element, below(index)) for index, element in enumerate(value))
    return value


def blame(was: Any, want: Any, value: Any) -> str:
    return "extra" if agree(want, was) else "missing" if agree(was, value) else "different"


def field_difference(kind: str, change: str, path: str, pointer: str, want: Any, value: Any, rule: Any) -> Difference:
    should = "should have stayed" if kind == "extra" else "should be"
    if rule and kind != "extra":
        should, want = LOOSE[rule["match"]][0], rule["value"] or want
    demand = "should not be there" if want is ABSENT else f"{should} {shown(want)}"
    message = f"{shown(path)} has {shown(value)} at {shown(pointer)}, which {demand}"
    return Difference(kind, change, path, pointer, as_json(want), as_json(value), message)


def _folded(value: Any) -> Any:
    return " ".join(normal(value.casefold()).split()) if isinstance(value, str) else value


def _texts(*values: Any) -> bool:
    return all(isinstance(value, str) for value in values)


def _unordered(value: Any) -> Any:
    return Bag(value) if isinstance(value, list) else value


# For each loose match, its words in a message and its test.
LOOSE: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "any": ("should have changed, for example to", lambda want, value: True),
    "follows": ("may be anything, such as", lambda want, value: True),  # It is made of a loose field.
    "text": ("should read", lambda want, value: agree(_folded(want), _folded(value))),
    "contains": ("should contain", lambda want, value: _texts(want, value) and _folded(want) in _folded(value)),
    "regex": ("should match", lambda want, value: _texts(value) and bool(re.search(normal(want), normal(value)))),
    "unordered": ("should be, in any order,", lambda want, value: agree(_unordered(want), _unordered(value))),
}
