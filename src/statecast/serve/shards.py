"""Episodes spread over Ray actors. An id begins with its shard's number, so the router keeps no table.

Each shard runs a whole site, MCP included, and is sent each request as it came. A long call is no fault, so the
router sets no time limit on one. While a call lasts it asks the shard for signs of life, and gives up when none comes.
"""

import asyncio
import secrets
import time
from collections import OrderedDict
from contextlib import suppress
from typing import Any

from ray.exceptions import ActorUnavailableError, RayActorError
from starlette.types import Message, Receive, Scope, Send

from statecast.environment import Environment
from statecast.serve import heavy, plane, streamable
from statecast.serve.asgi import Rejection, Reply, client_left, read_body, receiver, reply_of, until_disconnect
from statecast.serve.episodes import unknown_episode
from statecast.serve.guard import SERVED, Guard
from statecast.serve.routes import Route, Target
from statecast.serve.settings import Settings
from statecast.serve.site import Site, source_of

_FORWARDED = ("type", "method", "path", "raw_path", "query_string", "headers", SERVED)
_PROMPT_SECONDS = 1  # After this long without an answer, a shard is asked for a sign of life.
_SILENT_SECONDS = 5  # After this long without one, it counts as hung until it gives one.
_REMEMBERED = 10_000


class Shard:
    """An actor. The first one also holds the shared state."""

    def __init__(self, environment: Environment, settings: Settings, number: int) -> None:
        self._site, self._settings = Site(environment, settings, id_prefix=f"{number}-"), settings
        self._present: dict[str, asyncio.Event] = {}  # By ticket, the event of the client's leaving.
        self._left_early: OrderedDict[str, None] = OrderedDict()  # A large request can arrive after that news.
        heavy.settle()

    async def start(self) -> None:
        started = asyncio.Event()

        async def run_sessions() -> None:
            async with self._site.running():
                started.set()
                await asyncio.Future()

        self._sessions = asyncio.create_task(run_sessions())
        await started.wait()

    async def answer(self, scope: Scope, body: bytes, ticket: str) -> Reply:
        async def leaving() -> Message:
            await left.wait()
            return {"type": "http.disconnect"}

        if ticket in self._left_early:
            return client_left().reply()
        left = self._present[ticket] = asyncio.Event()
        try:
            guard = Guard(self._site.handle, self._settings, scope[SERVED])
            return await reply_of(guard, scope, receiver(body, leaving))
        finally:
            del self._present[ticket]

    async def leave(self, ticket: str) -> None:
        if left := self._present.get(ticket):
            left.set()
            return
        self._left_early[ticket] = None
        if len(self._left_early) > _REMEMBERED:
            self._left_early.popitem(last=False)

    async def pulse(self) -> None:
        pass

    async def shared_state(self) -> bytes:
        return self._site.episodes.shared.episode.get_json(log=True)


class _Contact:
    """The router's line to one shard."""

    def __init__(self, actor: Any) -> None:
        self._actor = actor
        self._pulse: asyncio.Future[Any] | None = None
        self._asked = 0.0

    async def ask(self, request: Scope, body: bytes, left: asyncio.Future[None]) -> Reply:
        if self._is_silent():
            raise _unavailable("does not answer. The call was not applied")
        ticket = secrets.token_hex(8)
        answer = _outcome(self._actor.answer.remote(request, body, ticket))
        try:
            while not answer.done():
                await asyncio.wait([answer, left], timeout=_PROMPT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                if not answer.done():
                    self._check(left)
            reply: Reply = answer.result()
        except ActorUnavailableError:
            raise _unavailable("cannot be reached. The call may or may not have been applied") from None
        except RayActorError:
            advice = "The actor that held this episode has died, and its state is gone."
            raise Rejection(410, "episode_lost", f"{advice} Start another with POST /episodes.") from None
        finally:
            if not answer.done():
                self._actor.leave.remote(ticket)
        return reply

    def _check(self, left: asyncio.Future[None]) -> None:
        """Raises Rejection if there is no point in waiting any longer."""
        if left.done():
            raise client_left()
        if self._is_silent():
            raise _unavailable("does not answer. The call may or may not have been applied")
        if self._pulse is None or self._pulse.done():
            self._pulse, self._asked = _outcome(self._actor.pulse.remote()), time.monotonic()

    def _is_silent(self) -> bool:
        return bool(self._pulse and not self._pulse.done() and time.monotonic() - self._asked > _SILENT_SECONDS)


def _outcome(reference: Any) -> asyncio.Future[Any]:
    future = asyncio.wrap_future(reference.future())
    future.add_done_callback(lambda done: done.cancelled() or done.exception())  # Nobody may be left to look at it.
    return future


def _unavailable(problem: str) -> Rejection:
    return Rejection(503, "shard_unavailable", f"The actor that holds this episode {problem}.")


class Router:
    def __init__(self, actors: list[Any], settings: Settings) -> None:
        self._shards = {str(number): _Contact(actor) for number, actor in enumerate(actors)}
        self._settings, self._turn = settings, 0

    async def handle(self, target: Target, scope: Scope, receive: Receive, send: Send) -> None:
        if target.route is Route.MCP and scope["method"] == "GET":
            advice = "This server sends no messages of its own, so it opens no stream."
            raise Rejection(405, "method_not_allowed", advice, [(b"allow", b"POST, DELETE")])
        body = await read_body(receive, plane.MESSAGE_SIZE if target.route is Route.PLANE else streamable.MESSAGE_SIZE)
        request = {key: scope[key] for key in _FORWARDED}
        episode_id = source_of(body) if target.route is Route.START else target.episode_id
        left = asyncio.create_task(until_disconnect(receive))
        try:
            if episode_id is None and target.route is Route.START:
                reply = await self._start(request, body, left)
            else:
                reply = await self._holder(episode_id).ask(request, body, left)
        finally:
            left.cancel()
        await reply.send(send)

    def _holder(self, episode_id: str | None) -> _Contact:
        number = "0" if episode_id is None else episode_id.partition("-")[0]
        if number not in self._shards:
            raise unknown_episode(self._settings.episode_idle)
        return self._shards[number]

    async def _start(self, request: Scope, body: bytes, left: asyncio.Future[None]) -> Reply:
        """The shards take turns, and one that is full, hung or lost is passed over."""
        shards = [*self._shards.values()]
        self._turn = (self._turn + 1) % len(shards)
        reply = Rejection(503, "shard_unavailable", "No shard is left to start an episode on.").reply()
        for shard in shards[self._turn :] + shards[: self._turn]:
            with suppress(Rejection):
                reply = await shard.ask(request, body, left)
            if reply.status == 201 or left.done():
                break
        return reply
