"""/mcp: the SDK's streamable HTTP transport, with each answer written only once.

The SDK would validate, copy and write an answer several times over, on the event loop, which for a long list stalls
every other episode. So it is given a small stand-in, and the answer's own bytes take that place on the way out.
"""

import secrets
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

import orjson
from mcp.server.streamable_http_manager import (
    DEFAULT_MAX_SESSIONS,
    DEFAULT_SESSION_IDLE_TIMEOUT,
    StreamableHTTPSessionManager,
)
from sse_starlette.sse import AppStatus
from starlette.types import Message, Receive, Scope, Send

from statecast import limits
from statecast.environment import Answer, Episode
from statecast.serve import heavy
from statecast.serve.asgi import Reply
from statecast.serve.offer import Offer
from statecast.serve.protocol import Context, Result, answered, mcp_server
from statecast.serve.settings import Settings

MESSAGE_SIZE = 4 * limits.MIB

_EXCHANGE = "statecast.exchange"
_MARK = secrets.token_hex(16)  # Never sent, so no request id can imitate it.
_STAND_IN = answered(f"text-{_MARK}", {_MARK: 0})
_TEXT_PLACE, _VALUE_PLACE = orjson.dumps(f"text-{_MARK}"), orjson.dumps({_MARK: 0})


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

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    def end_streams(self) -> None:
        """A client's idle GET stream would hold up the shutdown."""
        AppStatus.should_exit = True

    async def handle(self, episode: Episode, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = scope[_EXCHANGE] = _Exchange(episode, send)
        await self._manager.handle_request(scope, receive, exchange.send)


class _Exchange:
    """One HTTP request. Its path decides the episode, whatever session it is in."""

    __slots__ = ("_send", "_start", "_value", "episode")

    def __init__(self, episode: Episode, send: Send) -> None:
        self.episode, self._send = episode, send
        self._value = b""

    def keep(self, answer: Answer) -> Result:
        self._value = orjson.dumps(answer.to_json())
        return _STAND_IN

    async def send(self, message: Message) -> None:
        if not self._value:
            await self._send(message)
        elif message["type"] == "http.response.start":
            self._start = message
        else:
            headers = [pair for pair in self._start["headers"] if pair[0] != b"content-length"]
            value, self._value = self._value, b""  # The SDK's objects may outlive the request.
            body = await heavy.run(len(value), lambda: _filled(message["body"], value))
            await Reply(self._start["status"], headers, [body]).send(self._send)


def _filled(frame: bytes, value: bytes) -> bytes:
    return frame.replace(_TEXT_PLACE, orjson.dumps(value.decode())).replace(_VALUE_PLACE, value)


def _bind(context: Context) -> tuple[Episode, Callable[[Answer], Result]]:
    assert context.request
    exchange: _Exchange = context.request.scope[_EXCHANGE]
    return exchange.episode, exchange.keep
