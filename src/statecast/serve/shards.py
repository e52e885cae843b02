"""Episodes spread over Ray actors. An id begins with its shard's number, so the router keeps no table.

Each shard runs a whole site, MCP included, and is sent each request as it came.
"""

import asyncio
from contextlib import suppress
from typing import Any

from ray.exceptions import ActorUnavailableError, RayActorError
from starlette.types import Receive, Scope, Send

from statecast.environment import Environment
from statecast.serve import heavy, plane, streamable
from statecast.serve.asgi import Rejection, Reply, read_body, receiver, reply_of
from statecast.serve.episodes import unknown_episode
from statecast.serve.guard import SERVED, Guard
from statecast.serve.routes import Route, Target
from statecast.serve.settings import Settings
from statecast.serve.site import Site, source_of

_FORWARDED = ("type", "method", "path", "raw_path", "query_string", "headers", SERVED)


class Shard:
    """An actor. The first one also holds the shared state."""

    def __init__(self, environment: Environment, settings: Settings, number: int) -> None:
        self._site, self._settings = Site(environment, settings, id_prefix=f"{number}-"), settings
        heavy.settle()

    async def start(self) -> None:
        started = asyncio.Event()

        async def run_sessions() -> None:
            async with self._site.mcp.running():
                started.set()
                await asyncio.Future()

        self._sessions = asyncio.create_task(run_sessions())
        await started.wait()

    async def answer(self, scope: Scope, body: bytes) -> Reply:
        return await reply_of(Guard(self._site.handle, self._settings, scope[SERVED]), scope, receiver(body))

    async def shared_state(self) -> bytes:
        return self._site.episodes.shared.get_json()


class Router:
    def __init__(self, actors: list[Any], settings: Settings) -> None:
        self._actors, self._settings = {str(number): actor for number, actor in enumerate(actors)}, settings
        self._turn = 0

    async def handle(self, target: Target, scope: Scope, receive: Receive, send: Send) -> None:
        if target.route is Route.MCP and scope["method"] == "GET":
            advice = "This server sends no messages of its own, so it opens no stream."
            raise Rejection(405, "method_not_allowed", advice, [(b"allow", b"POST, DELETE")])
        body = await read_body(receive, plane.MESSAGE_SIZE if target.route is Route.PLANE else streamable.MESSAGE_SIZE)
        request = {key: scope[key] for key in _FORWARDED}
        episode_id = source_of(body) if target.route is Route.START else target.episode_id
        if episode_id is not None:
            reply = await _ask(self._holder(episode_id), request, body)
        elif target.route is Route.START:
            reply = await self._start(request, body)
        else:
            reply = await _ask(self._actors["0"], request, body)
        await reply.send(send)

    def _holder(self, episode_id: str) -> Any:
        number = episode_id.partition("-")[0]
        if number not in self._actors:
            raise unknown_episode(self._settings.episode_idle)
        return self._actors[number]

    async def _start(self, request: Scope, body: bytes) -> Reply:
        """The shards take turns, and one that is full or lost is passed over."""
        actors = [*self._actors.values()]
        self._turn = (self._turn + 1) % len(actors)
        reply = Rejection(503, "shard_unavailable", "No shard is left to start an episode on.").reply()
        for actor in actors[self._turn :] + actors[: self._turn]:
            with suppress(Rejection):
                reply = await _ask(actor, request, body)
                if reply.status == 201:
                    break
        return reply


async def _ask(actor: Any, request: Scope, body: bytes) -> Reply:
    try:
        reply: Reply = await actor.answer.remote(request, body)
    except ActorUnavailableError:
        advice = "The actor that holds this episode cannot be reached. The call may or may not have been applied."
        raise Rejection(503, "shard_unavailable", advice) from None
    except RayActorError:
        advice = "The actor that held this episode has died, and its state is gone. Start another with POST /episodes."
        raise Rejection(410, "episode_lost", advice) from None
    return reply
