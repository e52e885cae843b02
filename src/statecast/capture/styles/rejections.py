"""A rejection that a style keeps for itself, given again for another call."""

import re

from statecast.capture.record import Record
from statecast.capture.styles.layer import Reply, Request
from statecast.values import Json, Pointer, leaves, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import looks_random, stems

_PARTICULAR = frozenset({"current", "actual", "expected", "latest", "version", "revision", "etag", "server"})


def as_recorded(record: Record) -> Reply:
    """Whatever in it tells of the recorded call or its entity is a guess."""
    request = Request.of(record)
    sent = [*request.path.split("/")[2:], *request.headers.values()]
    own = {word for text in sent for word in _tokens(text) if any(map(str.isdigit, word))}
    guesses = tuple(place for place, value in leaves(record.answer) if place and _is_particular(place, value, own))
    return Reply(record.status, record.answer, guesses, content_type=record.content_type, is_json=record.answer_is_json)


def _is_particular(place: Pointer, value: Json, own: set[str]) -> bool:
    if any(stems(str(step)) & _PARTICULAR for step in place) or read_clock(value):
        return True
    return not own.isdisjoint(_tokens(text_of(value))) or (isinstance(value, str) and looks_random(value))


def _tokens(text: str) -> list[str]:
    return re.findall(r"[\w-]+", text)
