"""Passes each call to the application and its answer back: whole where it can, else as a stream or a tunnel."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import anyio
import h11
import httpx2
from anyio.abc import ByteStream, SocketListener
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream

from statecast import limits
from statecast.live import Client, Exchange, Request
from statecast.live.client import failure_of, headers_of, is_decoded
from statecast.live.messages import Headers, header, media_type
from statecast.record.mirror import Mirror, is_text
from statecast.record.recorder import Jar, Recorder
from statecast.record.wire import Wire
from statecast.serve.guard import is_loopback

PATIENCE = 2.0  # Seconds. An answer that is not whole by then is passed on as it comes.
_STREAMS = ("event-stream", "ndjson", "jsonl", "json-seq", "stream+json")
_HUNG_UP = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.EndOfStream, OSError, h11.ProtocolError)

Chunk = bytes | httpx2.HTTPError


class Proxy:
    def __init__(self, client: Client, recorder: Recorder, say: Callable[[str], None]) -> None:
        self._client, self._recorder, self._say = client, recorder, say

    async def serve(self, listener: socket.socket) -> None:
        await (await SocketListener.from_socket(listener)).serve(self._connection)

    async def _connection(self, stream: ByteStream) -> None:
        wire = Wire(stream)
        try:
            async with stream:
                while request := await wire.request():
                    await self._admit(request, wire)
        except* _HUNG_UP:
            pass

    async def _admit(self, request: Request, wire: Wire) -> None:
        host = header(request.headers, "host")
        if not _names_loopback(host):  # As when a web page points a name of its own at this port.
            await wire.refuse(421, "the Host header must name loopback")
        elif self._client.address.local(request.url) != request.url:
            await wire.refuse(400, "this is a reverse proxy: use its address in place of the application's")
        else:
            mirror = Mirror(self._client.origin, f"http://{host}")
            request = mirror.inward(request)
            async with self._recorder.turn(request) as jar:
                await self._pass_on(jar.added_to(request), _Answering(wire, mirror, self._recorder, jar))

    async def _pass_on(self, request: Request, answering: "_Answering") -> None:
        exchange = Exchange(self._client.origin, request, time.time(), 0.0)
        try:
            async with self._client.open(request) as response:
                await answering.relay(exchange, response)
        except httpx2.HTTPError as error:
            never_arrived = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            answering.is_kept |= never_arrived
            reason = self._recorder.hide(f"{request.method} {request.path}: {self._client.origin} {failure_of(error)}")
            self._say(reason)
            if answering.has_started:
                raise anyio.BrokenResourceError from None
            await answering.wire.refuse(502, reason)
        finally:
            if request.may_write and not answering.is_kept:  # The learner must know that it may have happened.
                self._recorder.keep(_ended(exchange))


class _Answering:
    """One answer on its way to the client."""

    def __init__(self, wire: Wire, mirror: Mirror, recorder: Recorder, jar: Jar) -> None:
        self.wire, self._mirror, self._recorder, self._jar = wire, mirror, recorder, jar
        self.has_started = self.is_kept = False

    async def relay(self, exchange: Exchange, response: httpx2.Response) -> None:
        """Raises httpx2.HTTPError for an answer that breaks off."""
        exchange = replace(exchange, status=response.status_code, headers=headers_of(response), data=None)
        if exchange.status == 101:
            return await self._tunnel(exchange, response.extensions["network_stream"])
        sender, chunks = anyio.create_memory_object_stream[Chunk]()
        failure = None
        async with anyio.create_task_group() as tasks, chunks:
            tasks.start_soon(_pump, response, sender)
            try:
                await self._answer(exchange, chunks, is_decoded(response))
            except httpx2.HTTPError as error:
                failure = error
            tasks.cancel_scope.cancel()
        if failure:
            raise failure
        return None

    async def _answer(self, exchange: Exchange, chunks: MemoryObjectReceiveStream[Chunk], is_plain: bool) -> None:
        headers = exchange.headers
        is_data = is_plain and not any(kind in media_type(headers) for kind in _STREAMS)
        data, is_whole = await _gather(chunks) if is_data else (bytearray(), False)
        if is_plain and header(headers, "content-encoding"):
            headers = _without(headers, "content-encoding", "content-length")
        if is_whole:
            await self._keep(exchange, bytes(data))
            headers = _without(headers, "set-cookie")  # They are in the jar, in their turn.
            text = self._mirror.outward_text(bytes(data)) if is_text(headers) else bytes(data)
            if exchange.request.method != "HEAD" and exchange.status not in (204, 304):
                headers = (*_without(headers, "content-length"), ("content-length", str(len(text))))
            await self._start(exchange.status, headers)
            await self.wire.write(text)
        else:
            await self._start(exchange.status, _without(headers, "content-length"))
            await self.wire.write(bytes(data))
            async for chunk in chunks:
                await self.wire.write(piece := _unwrapped(chunk))
                data += piece if is_data and len(data) <= limits.RESPONSE_BODY else b""
            await self._keep(exchange, bytes(data) if is_data and len(data) <= limits.RESPONSE_BODY else None)
        await self.wire.finish()

    async def _keep(self, exchange: Exchange, data: bytes | None) -> None:
        self.is_kept = True
        await self._recorder.keep_and_read_back(replace(_ended(exchange), data=data), self._jar)

    async def _start(self, status: int, headers: Headers, *more: tuple[str, str]) -> None:
        self.has_started = True
        await self.wire.start(status, (*self._mirror.outward_headers(self._jar.headers + headers), *more))

    async def _tunnel(self, exchange: Exchange, application: Any) -> None:
        self._recorder.keep(exchange)
        await self._start(101, exchange.headers, ("connection", "Upgrade"), ("upgrade", "websocket"))

        async def inward() -> None:
            with suppress(Exception):  # However one end fails, the tunnel is over.
                await application.write(self.wire.unread)
                async for data in self.wire.stream:
                    await application.write(data)
            tasks.cancel_scope.cancel()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(inward)
            with suppress(Exception):
                while data := await application.read(64 * limits.KIB):
                    await self.wire.stream.send(data)
            tasks.cancel_scope.cancel()


async def _pump(response: httpx2.Response, sender: MemoryObjectSendStream[Chunk]) -> None:
    """A task of its own, because a read that is cancelled ends the connection."""
    async with sender:
        try:
            async for chunk in response.aiter_bytes() if is_decoded(response) else response.aiter_raw():
                await sender.send(chunk)
        except httpx2.HTTPError as error:
            await sender.send(error)


async def _gather(chunks: MemoryObjectReceiveStream[Chunk]) -> tuple[bytearray, bool]:
    """As much as comes soon and fits a capture, and whether that is all."""
    data = bytearray()
    with anyio.move_on_after(PATIENCE):
        async for chunk in chunks:
            data += _unwrapped(chunk)
            if len(data) > limits.RESPONSE_BODY:
                return data, False
        return data, True
    return data, False


def _unwrapped(chunk: Chunk) -> bytes:
    if isinstance(chunk, Exception):
        raise chunk
    return chunk


def _ended(exchange: Exchange) -> Exchange:
    return replace(exchange, seconds=max(time.time() - exchange.started, 0.0))


def _without(headers: Headers, *names: str) -> Headers:
    return tuple(pair for pair in headers if pair[0] not in names)


def _names_loopback(host: str) -> bool:
    with suppress(ValueError):
        return "@" not in host and is_loopback(urlsplit(f"//{host}").hostname or "")
    return False
