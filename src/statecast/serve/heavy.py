"""Work that grows with a state, kept off the event loop once it is large enough to hold up other episodes."""

import gc
import sys
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import anyio.to_thread

from statecast import limits
from statecast.environment import Episode

_T = TypeVar("_T")

LARGE = 512 * limits.KIB
"""Below this many bytes the work takes a few milliseconds, and a thread would only add to it."""


async def run(size: int, work: Callable[[], _T]) -> _T:
    """Do `work`, which handles about `size` bytes and touches no live episode."""
    if size < LARGE:
        return work()
    return await anyio.to_thread.run_sync(work, limiter=_one_at_a_time())


async def read(episode: Episode, work: Callable[[Episode], _T]) -> _T:
    """Do `work`, which changes nothing, on the state that the episode has now."""
    snapshot = episode.fork()
    return await run(snapshot.size, lambda: work(snapshot))


def settle() -> None:
    """Keep collections short once a server has loaded: a full one walks every state, and all episodes wait for it."""
    gc.freeze()
    gc.set_threshold(10_000, 10, 30)
    gc.enable()


@cache
def _one_at_a_time() -> anyio.CapacityLimiter:
    # The loop waits for the interpreter's lock after each system call: for one thread only, and briefly.
    sys.setswitchinterval(0.0005)
    return anyio.CapacityLimiter(1)
