"""Whose turn it is at an episode.

An episode's requests apply one at a time, in the order in which they arrived whole. So nothing that is slow can land
on top of a later reset or write. A request that waits or runs is dropped when its client leaves or its episode ends.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple, TypeVar

import anyio
from starlette.types import Receive

from statecast.environment import Episode
from statecast.serve import heavy
from statecast.serve.asgi import Rejection, client_left, until_disconnect

_T = TypeVar("_T")


class _Line(NamedTuple):
    lock: asyncio.Lock
    visits: set[anyio.CancelScope]


class Seat:
    """Where an episode is kept. Sessions and connections hold only this, so none of them keeps an ended one alive."""

    __slots__ = ("_episode", "line")

    def __init__(self, episode: Episode) -> None:
        self._episode: Episode | None = episode
        self.line: _Line | None = None  # Only while a request is slow.

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise _ended()
        return self._episode

    def vacate(self) -> None:
        self._episode = None
        for visit in self.line.visits if self.line else ():
            visit.cancel()

    @property
    def is_vacant(self) -> bool:
        return self._episode is None


class Visit(NamedTuple):
    """One request at an episode. Its body must have been read, since `receive` is watched for the client's leaving."""

    seat: Seat
    receive: Receive | None = None

    async def run(self, work: Callable[[Episode], _T]) -> _T:
        is_first = self.seat.line is None
        if is_first:
            try:
                return heavy.briefly(self.seat.episode, work)
            except heavy.Overrun:
                pass
        async with self.turn():
            return await heavy.on(self.seat.episode, work, heavy.LARGE if is_first else 0)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Within the block, no other request touches the episode. Raises Rejection if the block was cut short."""
        seat = self.seat
        line = seat.line = seat.line or _Line(asyncio.Lock(), set())
        with anyio.CancelScope() as scope:
            line.visits.add(scope)
            watch = asyncio.create_task(self._watch(scope))
            try:
                async with line.lock:
                    yield
            finally:
                watch.cancel()
                line.visits.remove(scope)
                if not line.visits:
                    seat.line = None
        if scope.cancelled_caught:
            raise _ended() if seat.is_vacant else client_left()

    async def _watch(self, scope: anyio.CancelScope) -> None:
        if self.receive:
            await until_disconnect(self.receive)
            scope.cancel()


def _ended() -> Rejection:
    return Rejection(404, "unknown_episode", "The episode was ended before this request was done.")
