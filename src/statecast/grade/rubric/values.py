"""Values as a grade sees them: when two mean the same, and how a message shows one."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import unquote

Steps = tuple[str | int, ...]

ABSENT: Any = object()
UNKNOWN: Any = object()  # What a link gives while its target has no partner. It agrees with anything.
INTEGER = re.compile(r"0|[1-9][0-9]{0,19}")
_INSTANT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d(?::\d\d)?)(?:\.(\d+))? ?([Zz]|[+-]\d\d(?::?\d\d)?)?)?")


class Difference(NamedTuple):
    """One way in which an episode is not the solution's."""

    kind: str  # missing, different, extra or forbidden; undecided when the grader cannot tell.
    change: str  # added, changed or removed; called or answered for what is no part of the state.
    path: str  # The entity's collection and id, the document's path, or the call's.
    field: str | None  # A JSON pointer. None when it concerns the whole entity.
    expected: Any
    actual: Any
    message: str


class Link(NamedTuple):
    """The value that the partner of the solution's entity `key` has at `pointer`, or its id."""

    key: str
    pointer: str | None


class Text(list[str | Link]):
    """Text with links in it."""


class Bag(list[Any]):
    """References, whose order depends on the order of the calls."""


def covers(pattern: str, path: str) -> bool:
    """Whether a rule's path names `path`. `*` and `{name}` stand for one segment, on either side."""
    ours, theirs = (text.rstrip("/").split("/") for text in (pattern, path))
    return len(ours) == len(theirs) and all(
        a == "*" or a.startswith("{") or b.startswith("{") or unquote(a) == unquote(b)
        for a, b in zip(ours, theirs, strict=True)
    )


def value_at(value: Any, pointer: str, default: Any = None) -> Any:
    for step in pointer.split("/")[1:]:
        if isinstance(value, list) and INTEGER.fullmatch(step) and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict) and (name := step.replace("~1", "/").replace("~0", "~")) in value:
            value = value[name]
        else:
            return default
    return value


def render(pattern: Any, follow: Callable[[Link], Any], whole: bool = False) -> Any:
    """`pattern` with the agent's values for its links. An array is `whole`: known entirely or not at all."""
    if isinstance(pattern, Link):
        return plain(follow(pattern))
    if isinstance(pattern, Text):
        return "".join(part if isinstance(part, str) else str(follow(part)) for part in pattern)
    if isinstance(pattern, list):
        return type(pattern)(render(element, follow, True) for element in pattern)
    if not isinstance(pattern, dict):
        return pattern
    rendered = {}
    for name, member in pattern.items():
        try:
            rendered[name] = render(member, follow, whole)
        except KeyError:
            if whole:
                raise
            rendered[name] = UNKNOWN
    return rendered


def links_in(pattern: Any) -> Iterator[Link]:
    if isinstance(pattern, Link):
        yield pattern
    elif isinstance(pattern, dict | list):
        for member in pattern.values() if isinstance(pattern, dict) else pattern:
            yield from links_in(member)


def canonical(value: Any) -> Hashable:
    """Equal for values that mean the same."""
    if isinstance(value, dict):
        return "object", frozenset((normal(name), canonical(member)) for name, member in value.items())
    if isinstance(value, Bag):
        return "bag", frozenset(Counter(map(canonical, value)).items())
    if isinstance(value, list):
        return "array", tuple(map(canonical, value))
    if isinstance(value, str):
        return _instant(value) or (False, normal(value))
    return isinstance(value, bool), value


def normal(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _instant(text: str) -> Hashable:
    """A time with no zone is in UTC, and a date stands for its midnight."""
    if not (found := _INSTANT.fullmatch(text)):
        return None
    date, time, fraction, zone = (group or "" for group in found.groups())
    whole = seconds(f"{date}T{time or '00:00'}{zone.upper()}")
    return None if whole is None else ("instant", whole, fraction.rstrip("0"))


def agree(want: Any, value: Any) -> bool:
    return want is UNKNOWN or canonical(want) == canonical(value)


def plain(value: Any) -> Any:
    """An id in one spelling, since a path gives "6" where a body gives 6."""
    return int(value) if isinstance(value, str) and INTEGER.fullmatch(value) else value


def seconds(value: Any) -> float | None:
    """The instant of an ISO 8601 time, or of a count of seconds or of their fractions since 1970."""
    if isinstance(count := plain(value), int | float):
        return next((count / 10**digits for digits in (0, 3, 6, 9) if 10**9 <= count / 10**digits < 10**10), None)
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return (time.replace(tzinfo=time.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)).total_seconds()


def pointer_of(steps: Iterable[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def places_in(value: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    """Every scalar in `value`, those in arrays too."""
    if isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places_in(member, (*steps, step))
    else:
        yield steps, value


def overlaps(one: str, other: str) -> bool:
    """Whether one pointer leads into the other. `*` stands for any step."""
    return all("*" in pair or pair[0] == pair[1] for pair in zip(one.split("/"), other.split("/"), strict=False))


def as_json(value: Any) -> Any:
    """A plain copy, with null for what is absent or unknown."""
    return json.loads(json.dumps(value, default=lambda _: None))


def shown(value: Any, width: int = 100) -> str:
    """Data for a message: quoted, on one line and cut short."""
    text = "nothing" if value is ABSENT else json.dumps(as_json(value), ensure_ascii=False)
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text[: width + 1])
    return text if len(text) <= width else f"{text[:width]}…"
