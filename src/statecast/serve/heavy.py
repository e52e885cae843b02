"""Work that grows with a state, kept from holding up the other episodes.

No table says which calls are long: a cascade, a first sort and a rules file's handler all may be. A call on a large
state is tried on the event loop, on a fork. If it overruns, the fork is dropped and the call starts again in a thread.
Threads take turns, so the loop competes with only one for the interpreter's lock, and a short job passes a long one.
That one pauses while a new request is served, since the loop would else wait for the lock after each system call.
"""

import gc
import platform
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from time import perf_counter
from typing import Any, TypeVar

import anyio.to_thread
from rpds import HashTrieMap, HashTrieSet

from statecast import limits
from statecast.environment import Episode
from statecast.errors import Refusal
from statecast.state import effort

_T = TypeVar("_T")

LARGE = 128 * limits.KIB
"""A state or a request below this size is handled whole in a few milliseconds."""

_SLICE = 0.004  # Seconds that work may keep the loop, or its turn among the threads.
_BRIEF = 512 * limits.KIB  # The entities that work on the loop may handle.
_LONGEST_PAUSE = 0.02  # Seconds that a thread waits for one request, which may turn out to be slow itself.
_MANY_KEYS = 2048  # Fewer are freed in one step.
_THREADS = 8  # Each may hold a large state in the making.
_M_MXFAST = 1  # As in malloc.h.


class Overrun(BaseException):
    """The work is not to go on here. No `except Exception` in a rules file can swallow it."""


def briefly(episode: Episode, work: Callable[[Episode], _T]) -> _T:
    """Do `work` at once, or raise Overrun with the episode unchanged."""
    if episode.size < LARGE:
        return work(episode)
    draft, token = episode.fork(), effort.METER.set(_Allowance())
    try:
        result = work(draft)
    except Refusal:
        episode.adopt(draft)  # The state is as it was, but the call is in the log.
        raise
    finally:
        effort.METER.reset(token)
    episode.adopt(draft)
    return result


async def on(episode: Episode, work: Callable[[Episode], _T], size: int = 0) -> _T:
    """Do `work`, which brings `size` bytes of its own. The caller has the episode to itself, and may be cancelled."""
    if size < LARGE:
        with suppress(Overrun):
            return briefly(episode, work)
    draft = episode.fork()
    try:
        result = await _in_thread(lambda: work(draft))
    except Refusal:
        episode.adopt(draft)
        raise
    _free_traces_gently(episode, draft)
    episode.adopt(draft)
    return result


async def run(size: int, work: Callable[[], _T]) -> _T:
    """Do `work`, which handles `size` bytes and touches no episode."""
    return work() if size < LARGE else await _in_thread(work)


async def _in_thread(work: Callable[[], _T]) -> _T:
    job = _Job()
    try:
        return await anyio.to_thread.run_sync(job.run, work, abandon_on_cancel=True, limiter=_threads())
    finally:
        job.is_wanted = False


class _Allowance:
    """The meter of work on the loop."""

    __slots__ = ("_deadline", "_left")
    held: list[list[Any]] | None = None

    def __init__(self) -> None:
        self._deadline, self._left = perf_counter() + _SLICE, _BRIEF

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0 or perf_counter() > self._deadline:
            raise Overrun


class _Baton:
    """A lock that is handed on in the order of asking."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._line: deque[threading.Event] = deque()
        self._served: threading.Event | None = None  # Of the latest request, until the holder has waited for it.
        self._next_pause = 0.0

    def ask_way(self) -> threading.Event | None:
        """If there is a holder, it pauses until this is set."""
        served = self._served = threading.Event() if self._line else None
        return served

    def give_way(self) -> None:
        """However many requests come, the holder keeps a quarter of the time."""
        if (served := self._served) and (start := perf_counter()) >= self._next_pause:
            self._served = None
            served.wait(_LONGEST_PAUSE)
            end = perf_counter()
            self._next_pause = end + (end - start) / 3

    def take(self) -> None:
        with self._guard:
            self._line.append(mine := threading.Event())
            self._line[0].set()
        mine.wait()

    def pass_on(self) -> None:
        with self._guard:
            self._line.popleft()
            if self._line:
                self._line[0].set()


_BATON = _Baton()
ask_way = _BATON.ask_way


class _Job:
    """The meter of work in a thread."""

    def __init__(self) -> None:
        self.held: list[list[Any]] | None = []
        self.is_wanted, self._until = True, 0.0

    def run(self, work: Callable[[], _T]) -> _T:
        token = effort.METER.set(self)
        _BATON.take()
        try:
            self.spend(0)
            return work()
        finally:
            for items in self.held or ():
                effort.drain(items)
            _BATON.pass_on()
            effort.METER.reset(token)

    def spend(self, size: int) -> None:
        if not self.is_wanted:
            raise Overrun
        _BATON.give_way()
        if perf_counter() > self._until:
            _BATON.pass_on()
            _BATON.take()
            self._until = perf_counter() + _SLICE


@cache
def _threads() -> anyio.CapacityLimiter:
    sys.setswitchinterval(0.0002)  # The loop waits this long for the interpreter's lock after each system call.
    if platform.libc_ver()[0] == "glibc":
        import ctypes  # Here, to keep it out of the launch.

        # By default glibc puts off merging the small blocks of a freed state, then merges all in one long step.
        ctypes.CDLL(None).mallopt(_M_MXFAST, 0)
    return anyio.CapacityLimiter(_THREADS)


def free_gently(episode: Episode) -> None:
    """When the last episode lets go of the state that this one has just loaded, a thread takes it apart."""
    if episode.size >= 8 * LARGE:
        tables = episode._state.tables.values()
        _wreck_after(
            episode._state, [part for table in tables for part in (table.rows, table.by_value, table.by_guess)]
        )


class _Keepsake:
    """Kept in an episode's history, so it lives until that episode and all its forks are reset or ended."""


def _free_traces_gently(before: Episode, after: Episode) -> None:
    """The same for the sets of keys that a write to many entities leaves."""
    if len(after._touched) - len(before._touched) > _MANY_KEYS:
        history = after._state.history
        after._remember(f"keepsake {history.writes}", keepsake := _Keepsake())
        _wreck_after(keepsake, [after._touched, history.removed])


def _wreck_after(owner: object, parts: list[Any]) -> None:
    weakref.finalize(owner, _wrecker().put, parts).atexit = False


@cache
def _wrecker() -> SimpleQueue[list[Any]]:
    def work_off() -> None:
        while True:
            _Job().run(partial(_take_apart, wrecks.get()))

    wrecks: SimpleQueue[list[Any]] = SimpleQueue()
    threading.Thread(target=work_off, daemon=True).start()
    return wrecks


def _take_apart(parts: list[Any]) -> None:
    """An iterator over a persistent map or set drops each entry that it gives, so it frees them one by one."""
    while parts:
        for entry in effort.paced(iter(parts.pop().values() if isinstance(parts[-1], HashTrieMap) else parts.pop())):
            if isinstance(entry, HashTrieSet) and len(entry) > _MANY_KEYS:
                parts.append(entry)


def settle() -> None:
    """Leave full collections to `collect`: one walks every state, and all episodes wait for it."""
    gc.freeze()
    gc.set_threshold(2000, 4, 2**30)
    gc.enable()


def collect(*, is_idle: bool) -> None:
    """A full collection, once enough objects have grown old. A busy server puts it off for much longer."""
    if gc.get_count()[2] > (20 if is_idle else 2000):
        gc.collect()
