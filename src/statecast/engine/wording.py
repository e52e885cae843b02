"""Wording a recorded rejection for the call at hand, so that it names what this call named."""

from __future__ import annotations

import re
from collections.abc import Iterable

from statecast.capture import Record
from statecast.capture.record import match_template
from statecast.rules.facts import Call, Source
from statecast.values import Json, Pointer, at, leaves, text_of
from statecast.values.pointers import nodes
from statecast.values.words import stems


def reworded(record: Record, call: Call, references: Iterable[Source] = ()) -> Json:
    """`references` are the members that name an entity. Any other number may as well be the limit that was passed."""
    pairs: list[tuple[Json, Json]] = [*zip(_path_values(record), call.path, strict=False)]
    pairs += [(value, call.query.get(name)) for name, value in record.query]
    pairs += [(value, at(call.body, pointer)) for pointer, value in nodes(record.body, 2) if isinstance(value, str)]
    swaps = {
        old: text_of(new)
        for old, new in pairs
        if isinstance(new, str | int) and old != text_of(new) and _is_telling(old, record)
    }
    for source in (source for source in references if source[0] == "body"):
        old, new = at(record.body, source[1:]), call.get(source)
        if type(old) is int and isinstance(new, str | int) and old not in (new, record.status):
            swaps[str(old)] = text_of(new)
    if not swaps:
        return record.answer
    anyone = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    return _swapped(record.answer, re.compile(rf"(?<![\w-])(?:{anyone})(?![\w-])"), swaps)


def particulars(record: Record, call: Call) -> list[Pointer]:
    """The texts that count or number what blocked the recorded delete, when this call is about another entity."""
    if _path_values(record) == list(call.path):
        return []
    texts = ((pointer, value) for pointer, value in leaves(record.answer) if pointer and isinstance(value, str))
    return [pointer for pointer, text in texts if set(re.findall(r"\b\d+\b", text)) - {str(record.status)}]


def _path_values(record: Record) -> list[str]:
    return list(match_template(record.route_key[1], record.path) or ())


def _is_telling(text: str, record: Record) -> bool:
    """In a message, a small number may count something, and a status is no id."""
    return text != str(record.status) and (len(text) > 2 or (record.status == 404 and text.isdecimal()))


def _swapped(value: Json, pattern: re.Pattern[str], swaps: dict[str, str]) -> Json:
    if isinstance(value, dict):
        ids = {
            name: swaps.get(str(held), "") for name, held in value.items() if type(held) is int and "id" in stems(name)
        }
        others = {name: _swapped(member, pattern, swaps) for name, member in value.items()}
        return others | {name: int(text) for name, text in ids.items() if text.isdecimal() and len(text) < 16}
    if isinstance(value, list):
        return [_swapped(element, pattern, swaps) for element in value]
    if not isinstance(value, str) or len(found := pattern.findall(value)) != len(set(found)):
        return value  # Where a text holds the value twice, one of them is an ordinary word.
    return pattern.sub(lambda found: swaps[found[0]], value)
