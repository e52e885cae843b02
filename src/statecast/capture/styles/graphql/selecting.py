"""Which entities a list's arguments select, and in which order."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from itertools import product
from typing import NamedTuple

from statecast.capture.styles.graphql.asking import Asked, Group, Test
from statecast.capture.styles.graphql.schema import Row
from statecast.values import Json, text_of
from statecast.values.clocks import read_clock


class Habits(NamedTuple):
    """What a filter's words leave to the database. The recordings rule some of these out."""

    searches_any_case: bool
    sorts_any_case: bool
    nulls_are_greatest: bool


EVERY_HABIT = tuple(Habits(*choice) for choice in product((True, False), repeat=3))

_WILDCARDS = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})
_SEARCHES: dict[str, Callable[[str, str], bool]] = {
    "contains": operator.contains,
    "lacks": lambda text, part: part not in text,
    "starts": str.startswith,
    "ends": str.endswith,
    "like": lambda text, pattern: fnmatchcase(text, pattern.translate(_WILDCARDS)),
}
_COMPARISONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}


def select(rows: Sequence[Row], asked: Asked, habits: Habits) -> list[Row]:
    selected = [row for row in rows if all(holds(condition, row, habits) for condition in asked.conditions)]
    for name, descends in reversed(asked.order):
        selected.sort(key=partial(_rank, name, habits), reverse=descends)
    return selected


def holds(condition: Test | Group, row: Row, habits: Habits) -> bool:
    if isinstance(condition, Group):
        outcomes = (holds(part, row, habits) for part in condition.parts)
        return all(outcomes) if condition.operator == "and" else any(outcomes) == (condition.operator == "or")
    name, test, wanted, folds = condition
    held = row.fields.get(name)
    if test in ("null", "present"):
        return (held is None) == (bool(wanted) == (test == "null"))
    if held is None:
        return False
    if test in _SEARCHES:
        fold = str.casefold if folds or habits.searches_any_case else str
        return _SEARCHES[test](fold(text_of(held)), fold(text_of(wanted)))
    is_id = name == row.shape.identity
    if test in ("in", "nin"):
        return (_comparable(held, folds, is_id) in [_comparable(v, folds, is_id) for v in wanted]) == (test == "in")
    return bool(_COMPARISONS[test](_comparable(held, folds, is_id), _comparable(wanted, folds, is_id)))


def _rank(name: str, habits: Habits, row: Row) -> tuple[int, Json]:
    if (value := row.fields.get(name)) is None:
        return 9 if habits.nulls_are_greatest else -1, 0
    return _comparable(value, habits.sorts_any_case, name == row.shape.identity)


def _comparable(value: Json, folds: bool, is_id: bool) -> tuple[int, Json]:
    if isinstance(value, int | float):
        return 0, value
    text = text_of(value)
    if is_id and text.isascii() and text.isdecimal() and len(text) < 19:
        return 0, int(text)
    if text[4:5] == "-" and (clock := read_clock(text)):
        return 1, clock[0]
    return 2, text.casefold() if folds else text
