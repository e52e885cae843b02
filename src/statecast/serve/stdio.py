"""MCP on standard input and output.

Requests are handed to the SDK one at a time. Calls therefore apply in the order they were sent, and everything sent
before the end of input is answered. A line that the SDK could not read is answered here, so no client waits for it.
Only so much is read ahead or left unwritten, so a client that stops reading is soon no longer read either.
"""

import asyncio
import queue
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import redirect_stdout, suppress
from typing import Any, BinaryIO, cast

import anyio
import orjson
import pydantic_core
from mcp import MCPError, types
from mcp.server.stdio import stdio_server

from statecast import limits
from statecast.serve import rpc
from statecast.serve.offer import Offer
from statecast.serve.plane import MESSAGE_SIZE, Plane
from statecast.serve.protocol import Context, Result, mcp_server, result_of
from statecast.serve.visits import Visit
from statecast.values import Json

BACKLOG = 8 * limits.MIB
_TOO_LONG = b"\n"  # Marks what is left of such a line. No line that is passed on begins so.
_LINE_OVERHEAD = 256  # So that tiny lines, too, fill a backlog before they fill the memory.


async def serve_stdio(name: str, offer: Offer, visit: Visit, plane: Plane | None) -> None:
    """Serve until the end of input. With a plane, its methods are served on the same connection."""
    server = mcp_server(name, offer, lambda _: (visit, result_of))

    async def perform(context: Context, _: object) -> Result:
        assert plane
        async with visit.turn():
            pieces = await plane.perform(visit.seat.episode, context.method, context.params, wire.last_size)
        result: Result = orjson.loads(b"".join(pieces))
        return result

    for method in plane.methods if plane else ():
        server.add_request_handler(method, types.RequestParams, perform)
    wire = _Wire()
    as_file = cast("anyio.AsyncFile[str]", wire)
    with redirect_stdout(sys.stderr):
        async with stdio_server(as_file, as_file) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())
    await wire.drain()


class _Backlog:
    """The bytes that one thread has passed on and another has not yet taken."""

    def __init__(self) -> None:
        self._size, self._changed = 0, threading.Condition()

    @property
    def is_full(self) -> bool:
        return self._size > BACKLOG

    def add(self, line: bytes) -> None:
        with self._changed:
            self._size += len(line) + _LINE_OVERHEAD

    def remove(self, line: bytes) -> None:
        with self._changed:
            self._size -= len(line) + _LINE_OVERHEAD
            self._changed.notify()

    def wait_for_room(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.is_full)


class _Wire:
    """As much of a text file as the SDK uses. Its own way costs three round trips to a thread for every call.

    The threads are daemons, so that a client which neither writes nor reads cannot hold up a shutdown.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._incoming: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._unread, self._unwritten, self.last_size = _Backlog(), _Backlog(), 0
        self._is_held_back = False
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._answered, self._room, self._drained = asyncio.Event(), asyncio.Event(), asyncio.Event()
        for pump in (self._read_lines, self._write_lines):
            threading.Thread(target=pump, daemon=True).start()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (line := await self._incoming.get()) is not None:
            self._unread.remove(line)
            self.last_size = len(line)
            if self._unwritten.is_full:
                await self._until_room()
            if self._drained.is_set():
                return
            if line.startswith(_TOO_LONG):
                problem = f"A message may be at most {MESSAGE_SIZE // limits.MIB} MiB"
                self._refuse(line.removeprefix(_TOO_LONG), MCPError(types.INVALID_PARAMS, problem))
                continue
            try:
                message = pydantic_core.from_json(line)
            except ValueError as error:
                self._refuse(line, MCPError(types.PARSE_ERROR, f"Parse error: {error}"))
                continue
            self._answered.clear()
            yield line
            if _awaits_reply(message):
                await self._answered.wait()
            elif not isinstance(message, dict):
                self._refuse(b"", MCPError(types.INVALID_REQUEST, "Send one JSON-RPC object on each line"))

    async def _until_room(self) -> None:
        self._is_held_back = True
        while self._unwritten.is_full and not self._drained.is_set():
            await self._room.wait()
            self._room.clear()
        self._is_held_back = False

    async def write(self, text: str) -> None:
        self._send(text.encode())
        self._answered.set()

    async def flush(self) -> None:
        pass

    async def drain(self) -> None:
        self._outgoing.put(None)
        await self._drained.wait()

    def _refuse(self, line: bytes, error: MCPError) -> None:
        self._send(rpc.error_reply(rpc.salvage_id(line), error) + b"\n")

    def _send(self, line: bytes) -> None:
        self._unwritten.add(line)
        self._outgoing.put(line)

    def _read_lines(self) -> None:
        with suppress(OSError), open(0, "rb", closefd=False) as stdin:
            while line := stdin.readline(MESSAGE_SIZE + 1):
                if len(line) > MESSAGE_SIZE:
                    line = _TOO_LONG + _edges(line, stdin)
                if not line.isspace():
                    self._unread.add(line)
                    self._tell(self._incoming.put_nowait, line)
                    self._unread.wait_for_room()
        self._tell(self._incoming.put_nowait, None)

    def _write_lines(self) -> None:
        with suppress(OSError), open(1, "wb", closefd=False) as stdout:
            while line := self._outgoing.get():
                stdout.write(line)
                stdout.flush()
                self._unwritten.remove(line)
                if self._is_held_back:
                    self._tell(self._room.set)
        self._tell(self._incoming.put_nowait, None)  # A client that has closed its end has left.
        self._tell(self._drained.set)
        self._tell(self._room.set)

    def _tell(self, callback: Any, *arguments: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(callback, *arguments)


def _awaits_reply(message: Json) -> bool:
    if not isinstance(message, dict) or "result" in message or "error" in message:
        return False
    return "method" in message and type(message.get("id")) in (int, str)


def _edges(start: bytes, stdin: BinaryIO) -> bytes:
    """The two ends of a line that is too long to keep, having read past the rest."""
    end = start[-rpc.EDGE :]
    while not end.endswith(b"\n") and (more := stdin.readline(limits.MIB)):
        end = end[-rpc.EDGE :] + more
    return start[: rpc.EDGE] + end
