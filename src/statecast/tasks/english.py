"""The application's names and values, as a person would put them in a sentence."""

import json
import re
from collections.abc import Iterable, Sequence

from statecast.values import Json, Pointer
from statecast.values.words import singular, words

_NO_NOUNS = frozenset({"api", "json", "rest", "get", "list", "search", "all"})
_CONTAINERS = (("records",), ("items",), ("rows",), ("objects",))
_VERSION = re.compile(r"v?[0-9.]+")
_FILLERS = frozenset({"id", "ids", "uid", "uuid", "is", "has", "new"})
_WRAPPERS = frozenset({"value", "raw", "rendered", "data", "attributes", "info", "input"})
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ]00:00:00(?:\.0+)?(?:Z|\+00:00)?)?")
_UNSAYABLE = re.compile(r'["\\<>]|://|\{\{|redacted|^\s|\s$|\s\s|^\*+$', re.IGNORECASE)
_LONGEST_TEXT = 120


def literal_words(template: str) -> list[tuple[str, ...]]:
    """The words of each segment of a path that says something."""
    segments = (re.sub(r"\{[^}]*\}", "", segment) for segment in template.split("/"))
    spoken = (tuple(w for w in words(s) if w not in _NO_NOUNS) for s in segments if not _VERSION.fullmatch(s))
    return [segment for segment in spoken if segment]


def nouns_for(templates: Iterable[str]) -> dict[str, str]:
    """A noun for each collection. Where several end alike, the segment before tells them apart."""
    segments = {template: literal_words(template) or [("item",)] for template in templates}
    nouns = {}
    for template, own in segments.items():
        alike = [other for other in segments.values() if other is not own and other[-1] == own[-1]]
        parts = own[-2:] if alike and all(other[-2:] != own[-2:] for other in alike) else own[-1:]
        parts = parts[:1] if parts[-1] in _CONTAINERS else parts
        is_document = template.startswith("document ")
        nouns[template] = " ".join(
            " ".join(part if is_document else (*part[:-1], singular(part[-1]))) for part in parts
        )
    return nouns


def label_for(pointer: Pointer) -> str:
    """`assigned_to_id` is the assignee, and `due_on` the due date."""
    steps = [step for step in pointer if isinstance(step, str)]
    steps = [step for step in steps if step.lower() not in _WRAPPERS] or steps[-1:]
    spoken = [word for step in steps for word in words(step)]
    spoken = [word for word in spoken if word not in _FILLERS] or spoken
    if spoken[1:] and spoken[-1] in ("on", "at"):
        spoken[-1] = "date"
    return " ".join(spoken).replace("assigned to", "assignee") or "value"


def plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def a(noun: str) -> str:
    return f"an {noun}" if re.match("[aeio]|u(?!s|ni)", noun) else f"a {noun}"


def is_plural(label: str) -> bool:
    return singular(label) != label and not label.endswith("ias")


def listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}{'' if text.endswith('?') else '.'}"


def is_sayable(value: Json) -> bool:
    """Whether a reader can take the value from between quotation marks, letter for letter."""
    if isinstance(value, str):
        return 0 < len(value) <= _LONGEST_TEXT and value.isprintable() and not _UNSAYABLE.search(value)
    if isinstance(value, dict | list):
        return len(json.dumps(value)) <= 2 * _LONGEST_TEXT and not re.search(r"://|\{\{|redacted", json.dumps(value))
    return value is not None


def said(value: Json) -> str:
    if isinstance(value, str):
        day = _MIDNIGHT.fullmatch(value)
        return day[1] if day else f'"{value}"'
    if isinstance(value, list) and value and all(isinstance(part, str | int | float) for part in value):
        return listed([said(part) for part in value])
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value, ensure_ascii=False)
