"""Keeps the calls of the API, and reads around each write."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio

from statecast.live import Client, Exchange, Journal, NoAnswer, Request
from statecast.live.messages import Headers, header, media_type
from statecast.record.readbacks import Readbacks

_LONGEST_TURN = 3.0  # Seconds. A long poll sent as a POST must not hold up the writes behind it.
_READING_TIME = 5.0  # For the reads on one side of a write.
_OF_ONE_CALL = ("content-", "if-", "accept", "idempotency-", "x-http-method", "x-method-override", "prefer", "range")


class Jar:
    """The cookies that were set during one call of the client's, by its answer or by the reads around it."""

    def __init__(self) -> None:
        self.headers: Headers = ()

    def take(self, answered: Headers) -> None:
        self.headers += tuple(pair for pair in answered if pair[0] == "set-cookie")

    def added_to(self, request: Request) -> Request:
        if not self.headers:
            return request
        sent = filter(None, map(str.strip, header(request.headers, "cookie").split(";")))
        received = (value.partition(";")[0] for _, value in self.headers)
        crumbs = {crumb.partition("=")[0]: crumb for crumb in (*sent, *received)}
        others = (pair for pair in request.headers if pair[0] != "cookie")
        return replace(request, headers=(*others, ("cookie", "; ".join(crumbs.values()))))


class Recorder:
    def __init__(
        self, client: Client, journal: Journal, on_call: Callable[[Exchange], None], *, read_back: bool
    ) -> None:
        self._client, self._journal, self._on_call, self._reads_back = client, journal, on_call, read_back
        self._readbacks = Readbacks(client.address)
        self._fresh: set[str] = set()  # The URLs that were read since the last write.
        self._writing: tuple[anyio.Event, float] | None = None  # The latest turn, and its deadline.
        for exchange in journal.exchanges:
            if exchange.request.method == "GET":
                self._readbacks.learn(exchange, is_own=False)

    def hide(self, text: str) -> str:
        return str(self._journal.hide(text))

    @asynccontextmanager
    async def turn(self, request: Request) -> AsyncIterator[Jar]:
        """Writes go one at a time, since a read that overlaps a write confirms nothing."""
        jar = Jar()
        if not (request.may_write and self._reads_back):
            yield jar
            return
        while self._writing and not self._writing[0].is_set() and anyio.current_time() < self._writing[1]:
            with anyio.CancelScope(deadline=self._writing[1]):
                await self._writing[0].wait()
        self._writing = done, _ = anyio.Event(), anyio.current_time() + _LONGEST_TURN
        try:
            await self._read(self._readbacks.around(request), request, jar)
            yield jar
        finally:
            done.set()

    def keep(self, exchange: Exchange, *, is_own: bool = False) -> None:
        request = exchange.request
        is_wanted = not is_own or self._readbacks.is_known(request.path) or exchange.succeeded
        if request.method == "GET":
            self._readbacks.learn(exchange, is_own=is_own)
            self._fresh |= {request.url} if exchange.status != 304 else set()
        elif request.may_write:
            self._fresh.clear()
        if is_wanted and _is_of_the_api(exchange):
            self._journal.add(exchange)
            self._on_call(exchange)
        else:  # A page may set a cookie or hold a token, which an answer of the API repeats.
            is_page = media_type(exchange.headers) == "text/html"
            self._journal.notice(exchange if is_page else replace(exchange, data=None))

    async def keep_and_read_back(self, exchange: Exchange, jar: Jar) -> None:
        self.keep(exchange)
        jar.take(exchange.headers)
        request = exchange.request
        if self._reads_back and request.may_write and exchange.status < 400:
            await self._read(self._readbacks.around(request, exchange), request, jar)
        elif self._reads_back and exchange.status == 304 and "json" in header(request.headers, "accept"):
            await self._read([request.url], request, jar)  # The client has the body in its cache, and we may not.

    async def _read(self, urls: Iterable[str], model: Request, jar: Jar) -> None:
        headers = tuple(pair for pair in model.headers if not pair[0].startswith(_OF_ONE_CALL))
        with anyio.move_on_after(_READING_TIME):
            for url in (url for url in urls if url not in self._fresh):
                try:
                    read = await self._client.fetch(jar.added_to(Request("GET", url, headers)))
                except NoAnswer:
                    return
                jar.take(read.headers)
                if read.status == 429:
                    return
                self.keep(read, is_own=True)


def _is_of_the_api(exchange: Exchange) -> bool:
    request, kind = exchange.request, media_type(exchange.headers)
    if request.method != "GET":
        return request.may_write
    if exchange.status == 304:
        return "json" in header(request.headers, "accept") or "." not in request.path.rpartition("/")[2]
    is_short_text = kind in ("", "text/plain", "text/html") and len(exchange.data or b"") <= 1024
    return exchange.data is not None and ("json" in kind or is_short_text or isinstance(exchange.body, dict | list))
