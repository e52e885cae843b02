"""Tells the user which writes are confirmed and what to do next, as the recording grows."""

import time
from collections.abc import Callable

import anyio

from statecast.live import Exchange, Journal
from statecast.live.standing import claims_in

_QUIET = 0.5  # Seconds to let a burst of calls pass.
_REST = 3  # Times as long as learning took, so that a long recording leaves the proxy its share of the processor.


class Coach:
    def __init__(self, journal: Journal, say: Callable[[str], None]) -> None:
        self._journal, self._say = journal, say
        self._has_writes = self._has_news = False
        self._told: set[str] = set()

    def notice(self, exchange: Exchange) -> None:
        self._has_writes |= exchange.request.may_write
        self._has_news = self._has_writes

    async def follow(self) -> None:
        while True:
            await anyio.sleep(_QUIET)
            if self._has_news:
                self._has_news, began = False, time.perf_counter()
                har = self._journal.path.read_bytes()
                lines = list(map(str, await anyio.to_thread.run_sync(claims_in, har, abandon_on_cancel=True)))
                for line in lines:
                    if line not in self._told:
                        self._say(line)
                self._told = set(lines)
                await anyio.sleep(_REST * (time.perf_counter() - began))

    def sum_up(self) -> None:
        path, count = self._journal.path, len(self._journal.exchanges)
        if not count:
            self._say(f"no call of an API came through the proxy, so {path} has no entries")
            return
        self._say(f"saved {count:,} calls in {path}")
        claims = claims_in(path.read_bytes())
        for claim in claims:
            if claim.is_open:
                self._say(str(claim))
        confirmed = sum(claim.is_served and claim.is_confirmed for claim in claims)
        self._say(f"{confirmed} of {len(claims)} writes are confirmed. Next: statecast serve {path}")
