"""Work that grows with a state, done so that whoever runs it can pause it or give it up.

Long loops `spend` as they go. Alone that does nothing. A server sets a meter, which may wait or raise there: a state
is a value, so work can be dropped at any point. Python switches threads only between steps in C, so under a meter
the steps that would be long (sorting, writing JSON, freeing) are cut into short ones.
"""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from contextvars import ContextVar
from itertools import islice
from typing import Any, Protocol, TypeVar

import orjson

from statecast.values import Json, clone

_T = TypeVar("_T")

_STRIDE = 64  # Items between two looks at the meter.
_RUN = 2048  # Items that one step in C may sort or free.
_PIECE = 128 * 1024  # Bytes that one step in C may write.
_DEEPEST_LIST = 6  # How far into a value a long list is looked for.


class Meter(Protocol):
    held: list[list[Any]] | None
    """Lists for the meter's owner to `drain` after the work. None when the work is to stay short anyway."""

    def spend(self, size: int) -> None: ...


METER: ContextVar[Meter | None] = ContextVar("meter", default=None)


def spend(size: int = 0) -> None:
    """Say that about `size` bytes of entities are about to be handled."""
    if meter := METER.get():
        meter.spend(size)


def paced(items: Iterable[_T]) -> Iterable[_T]:
    return _metered(items) if METER.get() else items


def _metered(items: Iterable[_T]) -> Iterator[_T]:
    for count, item in enumerate(items):
        if not count % _STRIDE:
            spend()
        yield item


def _is_long_work() -> bool:
    meter = METER.get()
    return meter is not None and meter.held is not None


def free_later(items: Collection[Any]) -> None:
    """Keep the items alive until the work is over, so that dropping their container is a short step."""
    meter = METER.get()
    if meter and meter.held is not None and len(items) > _RUN:
        meter.held.append(list(items))


def drain(items: list[Any]) -> None:
    """Empty a list in short steps."""
    while items:
        del items[-_RUN // 8 :]


def ordered(items: list[_T], key: Callable[[_T], Any], reverse: bool = False) -> list[_T]:
    """The same as `sorted`."""
    if len(items) <= _RUN or not METER.get():
        return sorted(items, key=key, reverse=reverse)
    keys = [key(item) for item in paced(items)]
    runs = []
    for start in range(0, len(items), _RUN):
        spend()
        runs.append(sorted(range(start, min(start + _RUN, len(items))), key=keys.__getitem__, reverse=reverse))
    merged = [items[index] for index in paced(heapq.merge(*runs, key=keys.__getitem__, reverse=reverse))]
    drain(keys)
    return merged


def encoded(value: Json) -> list[bytes]:
    """JSON text in pieces, each of which ends between two characters."""
    if not _is_long_work():
        return [orjson.dumps(value)]
    pieces, piece = [], bytearray()
    for part in _parts(value, _DEEPEST_LIST):
        piece += part
        if len(piece) >= _PIECE:
            pieces.append(bytes(piece))
            piece.clear()
    return [*pieces, bytes(piece)]


def _parts(value: Json, depth: int) -> Iterator[bytes]:
    if not (depth and value and isinstance(value, dict | list)):
        yield orjson.dumps(value)
    elif isinstance(value, dict):
        for count, (name, member) in enumerate(value.items()):
            yield (b"," if count else b"{") + orjson.dumps(name) + b":"
            yield from _parts(member, depth - 1)
        yield b"}"
    elif len(value) <= _STRIDE:
        for count, element in enumerate(value):
            yield b"," if count else b"["
            yield from _parts(element, depth - 1)
        yield b"]"
    else:
        for count, text in enumerate(_stretches(value)):
            yield (b"," if count else b"[") + text[1:-1]
        yield b"]"


def _stretches(elements: list[Json]) -> Iterator[bytes]:
    """A long list as several JSON arrays of about one piece each."""
    free_later(elements)
    rest, length = iter(elements), 1
    while stretch := list(islice(rest, length)):
        spend()
        yield (text := orjson.dumps(stretch))
        length = max(1, min(2 * length, length * _PIECE // len(text)))


def copied(value: Json, depth: int = _DEEPEST_LIST) -> Json:
    """The same as `clone`."""
    if not (depth and METER.get() and _is_long_work() and isinstance(value, dict | list)):
        return clone(value)
    if isinstance(value, dict):
        return {name: copied(member, depth - 1) for name, member in value.items()}
    if len(value) <= _STRIDE:
        return [copied(element, depth - 1) for element in value]
    copy: list[Json] = []
    for text in _stretches(value):
        copy += orjson.loads(text)
    return copy
