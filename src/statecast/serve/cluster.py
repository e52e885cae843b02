"""A Ray cluster for the length of one server: its shards, and Ray Serve in front of them."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ray
from ray import serve
from ray.exceptions import RayError
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from statecast.environment import Environment
from statecast.errors import UsageError
from statecast.serve.asgi import reply_of
from statecast.serve.guard import Guard
from statecast.serve.localray import local_cluster
from statecast.serve.routes import Route
from statecast.serve.settings import Settings
from statecast.serve.shards import Router, Shard

_QUIET = {"log_level": "WARNING", "enable_access_log": False}  # An access log would hold the episodes' ids.
_SAVE_SECONDS = 20


class Cluster:
    def __init__(self, actors: list[Any], settings: Settings) -> None:
        self.router, self._first = Router(actors, settings), actors[0]

    def shared_state(self) -> bytes:
        try:
            state: bytes = ray.get(self._first.shared_state.remote(), timeout=_SAVE_SECONDS)
        except RayError:
            raise UsageError(
                "--save-state: nothing was saved, because the shared state's actor was lost or hangs"
            ) from None
        return state


class _Front:
    """The Ray Serve deployment. It holds no state, so Ray may restart it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, request: Request) -> Response:
        reply = await reply_of(self._app, request.scope, request.receive)
        response = Response(b"".join(reply.pieces), reply.status)
        response.raw_headers.extend(reply.headers)
        return response


@contextmanager
def deployed(
    environment: Environment, settings: Settings, address: tuple[str, int], served: frozenset[Route]
) -> Iterator[Cluster]:
    with ExitStack() as stack:
        is_local = settings.ray == "local"
        _connect(stack.enter_context(local_cluster()) if is_local else settings.ray)
        stack.callback(ray.shutdown)
        if any(actor["namespace"] == "serve" for actor in ray.util.list_named_actors(all_namespaces=True)):
            raise UsageError(
                "Ray Serve already runs on this cluster, and it has only one port; `serve shutdown` ends it"
            )
        if not is_local:
            stack.callback(serve.shutdown)
        try:
            cluster = Cluster(_start_shards(environment, settings), settings)
            _start_front(Guard(cluster.router.handle, settings, served), *address)
        except (RayError, RuntimeError) as error:
            cause = str(error).strip().splitlines()[-1]
            raise UsageError(f"--ray: cannot start; does every node have this statecast? {cause}") from None
        yield cluster


def _connect(address: str | None) -> None:
    logging.getLogger("ray.serve").setLevel(logging.WARNING)
    try:
        ray.init(address, namespace="statecast", logging_level=logging.WARNING)
    except (OSError, ValueError, RayError) as error:
        raise UsageError(f"--ray {address}: {error}") from None


def _start_shards(environment: Environment, settings: Settings) -> list[Any]:
    learned = ray.put(environment)
    # A restarted actor would answer for the shared state as if nothing had been done to it.
    shard = ray.remote(num_cpus=0, max_restarts=0, scheduling_strategy="SPREAD")(Shard)
    actors = [shard.options(name=f"shard-{n}").remote(learned, settings, n) for n in range(settings.shards)]
    ray.get([actor.start.remote() for actor in actors])
    return actors


def _start_front(app: ASGIApp, host: str, port: int) -> None:
    serve.start(proxy_location="HeadOnly", http_options={"host": host, "port": port}, logging_config=_QUIET)
    front = serve.deployment(name="front", max_ongoing_requests=100_000, ray_actor_options={"num_cpus": 0})(_Front)
    serve.run(front.bind(app), name="statecast", logging_config=_QUIET)
