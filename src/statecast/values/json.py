"""What a JSON value is, when two are the same, and which ones may enter a state."""

import enum
import math
from typing import Any, Final, TypeAlias

import orjson

from statecast import limits

Json: TypeAlias = Any


class _Missing(enum.Enum):
    MISSING = "missing"

    def __bool__(self) -> bool:
        return False


MISSING: Final = _Missing.MISSING
"""No value at all, which differs from null."""

_KINDS: Final = {bool: "boolean", str: "string", int: "number", float: "number", dict: "object", list: "array"}


def kind_of(value: Json) -> str:
    """The JSON type's name."""
    return _KINDS.get(type(value)) or next((name for kind, name in _KINDS.items() if isinstance(value, kind)), "null")


def same(a: Json, b: Json) -> bool:
    """Equal as JSON values: member order and the spelling of numbers aside, and `true` is never `1`."""
    if a is b:
        return True
    if a != b:
        return False
    if isinstance(a, dict):
        return orjson.dumps(a) == orjson.dumps(b) or all(same(member, b[name]) for name, member in a.items())
    if isinstance(a, list):
        return orjson.dumps(a) == orjson.dumps(b) or all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool)


def is_whole(value: Json) -> bool:
    """Whether it is an integer. Some tools write every number with a point."""
    if isinstance(value, float):
        return value.is_integer() and abs(value) < 2**53
    return isinstance(value, int) and not isinstance(value, bool)


def text_of(value: Json) -> str:
    """A value as a URL would spell it, so that the id 6 and the segment "6" meet."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if is_whole(value):
        return str(int(value))
    return "" if value is MISSING else orjson.dumps(value).decode()


def clone(value: Json) -> Json:
    """A copy that shares nothing with `value`."""
    return orjson.loads(orjson.dumps(value))


def quoted(value: Json, width: int = 60) -> str:
    """Captured or sent data for a message: JSON on one line and cut short, so that it stays data."""
    if value is MISSING:
        return "nothing"
    if isinstance(value, str):
        cut = value if len(value) <= width else value[:width] + "…"
        return orjson.dumps(cut.encode(errors="replace").decode()).decode()
    text = orjson.dumps(value).decode()
    return text if len(text) <= width else quoted(text, width)


def flaw(value: Json, depth: int = limits.NESTING) -> tuple[tuple[str, ...], str] | None:
    """The place and the cause of the first thing in `value` that a state could not write back as it is."""
    if isinstance(value, str):
        return None if value.isascii() or _encodable(value) else ((), "text with a lone surrogate")
    if value is None:
        return None
    if isinstance(value, int):
        return None if -(2**63) <= value < 2**64 else ((), "an integer beyond 64 bits")
    if isinstance(value, float):
        return None if math.isfinite(value) else ((), "a number that is not finite")
    if not isinstance(value, (dict, list)):
        return (), f"a {type(value).__name__}, which is not JSON"
    if depth <= 0:
        return (), f"nesting past the limit of {limits.NESTING} levels"
    is_object = isinstance(value, dict)
    for name, member in value.items() if isinstance(value, dict) else enumerate(value):
        if is_object and (type(name) is not str or not (name.isascii() or _encodable(name))):
            return (), "a member name that is not text"
        if name == "__proto__":
            return (name,), "a __proto__ member"
        if found := flaw(member, depth - 1):
            return (str(name), *found[0]), found[1]
    return None


def _encodable(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
