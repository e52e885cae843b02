"""The routes of one process, on the episodes that it holds."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import orjson
from mcp import MCPError
from mcp.types import INVALID_REQUEST, PARSE_ERROR
from starlette.types import Receive, Scope, Send

from statecast import limits
from statecast.environment import Environment
from statecast.serve import application, heavy, jsontext, rpc
from statecast.serve.asgi import JSON, Rejection, Reply, TooLarge, read_body
from statecast.serve.card import card
from statecast.serve.episodes import Episodes
from statecast.serve.guard import SERVED
from statecast.serve.offer import Offer
from statecast.serve.plane import MESSAGE_SIZE, Plane, invalid
from statecast.serve.routes import Route, Target
from statecast.serve.settings import Settings
from statecast.serve.streamable import Streamable
from statecast.serve.uris import AllowedUris
from statecast.serve.visits import Visit
from statecast.values import Json, flaw

START_SIZE = 4 * limits.KIB


class Site:
    def __init__(self, environment: Environment, settings: Settings, id_prefix: str = "") -> None:
        self.name = settings.name or environment.name
        self.offer = Offer(environment, settings.tools, settings.max_answer)
        self.plane = Plane(AllowedUris(settings.allow_uris), replay_only=environment.replay_only)
        self.episodes = Episodes(environment, settings.max_episodes, settings.episode_idle, id_prefix)
        self.mcp = Streamable(self.name, self.offer, settings)
        self._is_idle = True

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        housekeeping = asyncio.create_task(self._keep_house())
        try:
            async with self.mcp.running():
                yield
        finally:
            housekeeping.cancel()

    async def _keep_house(self) -> None:
        """Memory comes back even if no request ever does."""
        while True:
            await asyncio.sleep(1)
            self.episodes.expire()
            heavy.collect(is_idle=self._is_idle)
            self._is_idle = True

    async def handle(self, target: Target, scope: Scope, receive: Receive, send: Send) -> None:
        self._is_idle, served = False, heavy.ask_way()
        try:
            await self._route(target, scope, receive, send)
        finally:
            if served:
                served.set()

    async def _route(self, target: Target, scope: Scope, receive: Receive, send: Send) -> None:
        route, episode_id, app_path = target
        visit = Visit(self.episodes.shared if episode_id is None else self.episodes.find(episode_id), receive)
        match route:
            case Route.APP:
                reply = await application.answer(self.offer, visit, app_path, scope, receive)
            case Route.MCP:
                await self.mcp.handle(visit, scope, receive, send)
                return
            case Route.PLANE:
                reply = Reply(200, JSON, await self._perform(visit, receive))
            case Route.CARD:
                reply = Reply(200, JSON, [orjson.dumps(card(self.name, scope[SERVED], self.plane.methods))])
            case Route.START:
                started = self.episodes.start(source_of(await read_body(receive, START_SIZE)))
                headers = [*JSON, (b"location", f"/episodes/{started}".encode())]
                reply = Reply(201, headers, [orjson.dumps({"id": started})])
            case Route.END:
                self.episodes.end(episode_id or "")
                reply = Reply(204)
        await reply.send(send)

    async def _perform(self, visit: Visit, receive: Receive) -> list[bytes]:
        """One JSON-RPC exchange with the data plane."""
        request_id = None
        try:
            data = await read_body(receive, MESSAGE_SIZE)
            request_id = rpc.salvage_id(data)
            async with visit.turn():
                request_id, method, params = await heavy.run(len(data), partial(_rpc_request, data))
                result = await self.plane.perform(visit.seat.episode, method, params, len(data))
        except TooLarge as error:
            return [rpc.error_reply(None, invalid(f"{error.advice} A state may be half that."))]
        except MCPError as error:
            return [rpc.error_reply(request_id, error)]
        return [b'{"jsonrpc":"2.0","id":%b,"result":' % orjson.dumps(request_id), *result, b"}"]


def source_of(body: bytes) -> str | None:
    """The episode that the body of POST /episodes asks to fork."""
    try:
        match jsontext.parse(body.strip() or b"{}"):
            case {"from": str(source), **others} if not others:
                return source
            case {**members} if not members:
                return None
    except ValueError:
        pass
    raise Rejection(400, "invalid_request", 'Send {} for a fresh episode, or {"from": ID} for a fork.')


def _rpc_request(data: bytes) -> tuple[Json, str, Json]:
    try:
        message = jsontext.parse(data)
    except ValueError as error:
        raise MCPError(PARSE_ERROR, f"Parse error: {error}") from None
    match message:
        case {"jsonrpc": "2.0", "method": str(method)} if not flaw(message.get("id"), depth=0):
            return message.get("id"), method, message.get("params")
    raise MCPError(INVALID_REQUEST, 'Send one object, such as {"jsonrpc": "2.0", "id": 1, "method": "data/get"}')
