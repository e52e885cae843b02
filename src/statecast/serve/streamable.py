"""/mcp: the SDK's streamable HTTP transport, with each answer written only once.

The SDK would validate, copy and write an answer several times over, on the event loop, which for a long list stalls
every other episode. So it is given a small stand-in, and the answer's own bytes take that place on the way out.

The SDK finds a request's response by its id, so two requests with one id in a session would get each other's. That is
what a client's retry is. Here the later one waits until the earlier is over.
"""

import asyncio
import re
import secrets
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

import orjson
import pydantic_core
from mcp.server.streamable_http_manager import (
    DEFAULT_MAX_SESSIONS,
    DEFAULT_SESSION_IDLE_TIMEOUT,
    StreamableHTTPSessionManager,
)
from sse_starlette.sse import AppStatus
from starlette.types import Message, Receive, Scope, Send

from statecast import limits
from statecast.serve.asgi import Reply, header, read_body, receiver
from statecast.serve.offer import Offer
from statecast.serve.protocol import Context, Result, answered, mcp_server
from statecast.serve.settings import Settings
from statecast.serve.visits import Visit

MESSAGE_SIZE = 4 * limits.MIB

_EXCHANGE = "statecast.exchange"
_MARK = secrets.token_hex(16)  # Never sent, so no request id can imitate it.
_STAND_IN = answered(f"text-{_MARK}", {_MARK: 0})
_TEXT_PLACE, _VALUE_PLACE = orjson.dumps(f"text-{_MARK}"), orjson.dumps({_MARK: 0})
_PLACES = re.compile(b"(%b|%b)" % (re.escape(_TEXT_PLACE), re.escape(_VALUE_PLACE)))


class Streamable:
    def __init__(self, name: str, offer: Offer, settings: Settings) -> None:
        self._manager = StreamableHTTPSessionManager(
            mcp_server(name, offer, _bind, shortcut=True),
            json_response=True,
            max_request_body_size=MESSAGE_SIZE,
            # A session holds no state, and should not give out before the episodes do.
            session_idle_timeout=max(settings.episode_idle, DEFAULT_SESSION_IDLE_TIMEOUT),
            max_sessions=DEFAULT_MAX_SESSIONS + settings.max_episodes,
        )
        self._in_flight: dict[tuple[bytes, str], asyncio.Event] = {}  # By session and request id.

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    def end_streams(self) -> None:
        """A client's idle GET stream would hold up the shutdown."""
        AppStatus.should_exit = True

    async def handle(self, visit: Visit, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            await self._manager.handle_request(scope, receive, send)
            return
        body = await read_body(receive, MESSAGE_SIZE)
        session = header(scope, b"mcp-session-id")
        key = (session, request_id) if session and (request_id := _id_of(body)) is not None else None
        if key:
            while earlier := self._in_flight.get(key):
                await earlier.wait()
            self._in_flight[key] = asyncio.Event()
        exchange = scope[_EXCHANGE] = _Exchange(visit, send)
        try:
            await self._manager.handle_request(scope, receiver(body, receive), exchange.hold)
        finally:
            if key:
                self._in_flight.pop(key).set()
        await exchange.finish()


def _id_of(body: bytes) -> str | None:
    """A request's id, as the SDK reads and files it."""
    try:
        message = pydantic_core.from_json(body)
    except ValueError:
        return None
    return str(message["id"]) if isinstance(message, dict) and "id" in message else None


class _Exchange:
    """One HTTP request. Its path decides the episode, whatever session it is in."""

    __slots__ = ("_held", "_pieces", "_send", "visit")

    def __init__(self, visit: Visit, send: Send) -> None:
        self.visit, self._send = visit, send
        self._pieces: list[bytes] = []
        self._held: list[Message] = []

    def keep(self, pieces: list[bytes]) -> Result:
        self._pieces = pieces
        return _STAND_IN

    async def hold(self, message: Message) -> None:
        if self._pieces:
            self._held.append(message)
        else:
            await self._send(message)

    async def finish(self) -> None:
        pieces, self._pieces = self._pieces, []  # The SDK's objects may outlive the request.
        if self._held:
            start, frame = self._held
            headers = [pair for pair in start["headers"] if pair[0] != b"content-length"]
            await Reply(start["status"], headers, await _filled(frame["body"], pieces)).send(self._send)


async def _filled(frame: bytes, pieces: list[bytes]) -> list[bytes]:
    if len(pieces) == 1:
        return [frame.replace(_TEXT_PLACE, orjson.dumps(pieces[0].decode())).replace(_VALUE_PLACE, pieces[0])]
    text = [b'"']
    for piece in pieces:
        text.append(orjson.dumps(piece.decode())[1:-1])
        await asyncio.sleep(0)
    fillings = {_TEXT_PLACE: [*text, b'"'], _VALUE_PLACE: pieces}
    return [piece for part in _PLACES.split(frame) for piece in fillings.get(part, [part])]


def _bind(context: Context) -> tuple[Visit, Callable[[list[bytes]], Result]]:
    assert context.request
    exchange: _Exchange = context.request.scope[_EXCHANGE]
    return exchange.visit, exchange.keep
