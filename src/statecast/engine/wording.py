"""Wording a recorded rejection for the call at hand, so that it names what this call named."""

from __future__ import annotations

import re

from statecast.capture import Record
from statecast.capture.record import match_template
from statecast.rules.facts import Call
from statecast.values import Json, at, text_of
from statecast.values.pointers import nodes


def reworded(record: Record, call: Call) -> Json:
    recorded_path = match_template(record.route_key[1], record.path) or ()
    pairs: list[tuple[Json, Json]] = [*zip(recorded_path, call.path, strict=False)]
    pairs += [(value, call.query.get(name)) for name, value in record.query]
    pairs += [(value, at(call.body, pointer)) for pointer, value in nodes(record.body, 2) if isinstance(value, str)]
    swaps = {
        old: text_of(new)
        for old, new in pairs
        if isinstance(new, str | int) and old != text_of(new) and _is_telling(old, record)
    }
    if not swaps:
        return record.answer
    anyone = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    return _swapped(record.answer, re.compile(rf"(?<![\w-])(?:{anyone})(?![\w-])"), swaps)


def _is_telling(text: str, record: Record) -> bool:
    """In a message, a small number may count something, and a status is no id."""
    return text != str(record.status) and (len(text) > 2 or (record.status == 404 and text.isdecimal()))


def _swapped(value: Json, pattern: re.Pattern[str], swaps: dict[str, str]) -> Json:
    if isinstance(value, dict):
        return {name: _swapped(member, pattern, swaps) for name, member in value.items()}
    if isinstance(value, list):
        return [_swapped(element, pattern, swaps) for element in value]
    if not isinstance(value, str) or len(found := pattern.findall(value)) != len(set(found)):
        return value  # Where a text holds the value twice, one of them is an ordinary word.
    return pattern.sub(lambda found: swaps[found[0]], value)
