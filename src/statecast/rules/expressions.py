"""Filter and sort expressions, read as data. Nothing here is evaluated as code."""

from __future__ import annotations

import re
from typing import NamedTuple

from statecast.values import Json

_LONGEST = 4096
_COMPARISON = re.compile(
    r"""\s*(?P<name>[A-Za-z_@][\w.@/-]*+|`[^`]++`)\s*+
    (?P<operator>\??(?:!=|<>|>=|<=|==|!~|[=<>~])|(?<=\s)(?:i?like|eq|ne|gte?|ge|lte?|le)(?=\s))\s*+
    (?P<value>'[^'\\]*+'|"[^"\\]*+"|[\w.:@+-]++)\s*+""",
    re.VERBOSE | re.IGNORECASE,
)
_AND = re.compile(r"&&|and\s", re.IGNORECASE)
_OPERATORS = {
    **dict.fromkeys(("=", "==", "eq"), "eq"),
    **dict.fromkeys(("!=", "<>", "ne"), "ne"),
    **dict.fromkeys((">", "gt"), "gt"),
    **dict.fromkeys((">=", "gte", "ge"), "gte"),
    **dict.fromkeys(("<", "lt"), "lt"),
    **dict.fromkeys(("<=", "lte", "le"), "lte"),
    **dict.fromkeys(("like", "ilike"), "like"),
    "~": "contains",
    "!~": "lacks",
}
_SORT = re.compile(r"(?P<sign>[-+]?)(?P<name>[\w.@-]+?)(?:[ :_.](?P<direction>asc|desc))?", re.IGNORECASE)


class Comparison(NamedTuple):
    name: str
    operator: str
    value: str
    is_quoted: bool = False


def parse_expression(text: str) -> list[Comparison] | None:
    """Comparisons joined by "and". None for anything else, "or" and brackets included."""
    comparisons, offset = [], 0
    while len(text) <= _LONGEST and (found := _COMPARISON.match(text, offset)):
        operator = _OPERATORS.get(found["operator"].lower().lstrip("?"))
        if operator is None:
            return None
        value = found["value"][1:-1] if found["value"][0] in "'\"" else found["value"]
        comparisons.append(Comparison(found["name"].strip("`"), operator, value, value != found["value"]))
        if found.end() == len(text):
            return comparisons
        if not (joint := _AND.match(text, found.end())):
            return None
        offset = joint.end()
    return None


def parse_sort(given: Json) -> list[tuple[str, bool]] | None:
    """Each name with whether it descends, from `-name`, `name:desc`, `name DESC`, `NAME_DESC` or `name,desc`."""
    texts = given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) and len(text) <= _LONGEST for text in texts):
        return None
    keys: list[tuple[str, bool]] = []
    for part in (part.strip() for text in texts for part in text.split(",")):
        if keys and part.lower() in ("asc", "desc"):
            keys[-1] = keys[-1][0], part.lower() == "desc"
        elif found := _SORT.fullmatch(part):
            keys.append((found["name"], found["sign"] == "-" or (found["direction"] or "").lower() == "desc"))
        else:
            return None
    return keys
