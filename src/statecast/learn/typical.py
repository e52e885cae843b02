"""The value to guess for a field when nothing but its other values is known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from statecast.rules.fields import token
from statecast.values import Json
from statecast.values.clocks import read_clock


def typical(values: Sequence[Json]) -> Json:
    """The commonest. A text that is each entity's own is not lent to another."""
    counts = Counter(map(token, values))
    commonest = max(values, key=lambda value: counts[token(value)], default=None)
    is_own = isinstance(commonest, str) and counts[token(commonest)] == 1 < len(values) and not read_clock(commonest)
    return "" if is_own else commonest


def is_blank(value: Json) -> bool:
    return value is None or value in ("", 0, [], {})
