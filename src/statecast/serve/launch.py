"""A server's life: check the settings, take the ports, serve until told to stop, save the state."""

import asyncio
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from importlib.util import find_spec

import anyio

from statecast.environment import Environment
from statecast.errors import UsageError
from statecast.serve import heavy, statefiles
from statecast.serve.guard import Backend, Guard, allowed_hosts, is_loopback
from statecast.serve.listeners import announce, bind, listening, url_of
from statecast.serve.routes import AGENT, CONTROL, Route
from statecast.serve.settings import Settings
from statecast.serve.site import Site
from statecast.serve.stdio import serve_stdio
from statecast.serve.visits import Visit


class Launch:
    """Making one raises UsageError for whatever can be known to fail, before anything is served."""

    def __init__(self, environment: Environment, settings: Settings) -> None:
        _check(environment, settings)
        self._environment = statefiles.start_from(environment, settings.state) if settings.state else environment
        self._settings = settings
        self._site = Site(self._environment, settings)
        self._main = bind(settings.host, settings.port) if settings.http else None
        self._control = None if settings.control_port is None else bind(settings.host, settings.control_port)
        self._main_routes = AGENT if self._control else AGENT | CONTROL
        control = self._control or self._main
        self.warnings = exposure(settings, control.getsockname()[:2] if control else None)
        if settings.ray == "local":
            self.warnings.append("Ray Serve opens an internal port on every interface, which no token guards")

    def serve(self) -> None:
        heavy.settle()
        if self._settings.ray:
            self._serve_on_ray()
        else:
            _run(self._serve_here)
            self._save(lambda: self._site.episodes.shared.episode.get_json(log=True))

    async def _serve_here(self, stop: asyncio.Event) -> None:
        site = self._site
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(site.running())
            if self._main:
                guard = Guard(site.handle, self._settings, self._main_routes)
                await stack.enter_async_context(listening(guard, self._main))
                stack.callback(site.mcp.end_streams)
                self._announce(url_of(self._main))
            else:
                tasks = await stack.enter_async_context(anyio.create_task_group())
                stack.callback(tasks.cancel_scope.cancel)
                tasks.start_soon(self._serve_stdio, stop)
            await self._serve_control(site.handle, stop)

    async def _serve_stdio(self, stop: asyncio.Event) -> None:
        site = self._site
        await serve_stdio(site.name, site.offer, Visit(site.episodes.shared), None if self._control else site.plane)
        stop.set()

    async def _serve_control(self, backend: Backend, stop: asyncio.Event) -> None:
        """Wait for the end, serving the control port meanwhile if there is one."""
        async with AsyncExitStack() as stack:
            if self._control:
                guard = Guard(backend, self._settings, CONTROL | {Route.CARD})
                await stack.enter_async_context(listening(guard, self._control))
                announce(f"control routes at {url_of(self._control)}")
            await stop.wait()

    def _serve_on_ray(self) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if self._settings.ray == "local":
            from statecast.serve import localray

            localray.configure()
        from statecast.serve.cluster import deployed

        assert self._main
        with self._main:  # Ray Serve opens the port itself. This has shown it to be free.
            url, address = url_of(self._main), self._main.getsockname()[:2]
        with deployed(self._environment, self._settings, address, self._main_routes) as cluster:

            async def wait(stop: asyncio.Event) -> None:
                self._announce(url)
                await self._serve_control(cluster.router.handle, stop)

            _run(wait)
            self._save(cluster.shared_state)

    def _announce(self, url: str) -> None:
        announce(f"serving {self._site.name} with {len(self._site.offer.tools)} tools at {url}/mcp")

    def _save(self, state: Callable[[], bytes]) -> None:
        if self._settings.save_state:
            statefiles.save(self._settings.save_state, state())


def _check(environment: Environment, settings: Settings) -> None:
    if environment.replay_only and (settings.state or settings.save_state):
        raise UsageError("--state and --save-state need a state, and this environment only replays")
    if settings.save_state:
        statefiles.check_writable(settings.save_state)
    if settings.ray and find_spec("ray") is None:
        raise UsageError("--ray needs Ray Serve: install statecast with its `ray` extra")
    allowed_hosts(settings)


def exposure(settings: Settings, control: tuple[str, int] | None) -> list[str]:
    """Warnings about who can reach the control routes, given the address that they are served on."""
    if control is None:
        return ["the token guards HTTP routes only; on stdio the client has the data plane"] if settings.token else []
    if is_loopback(control[0]):
        return []
    warnings = []
    if not settings.token:
        warnings.append(
            f"the control routes are open on {control[0]}, beyond loopback: whoever reaches port "
            f"{control[1]} can read, replace and reset the state. Set --token or STATECAST_TOKEN"
        )
    if not settings.allow_hosts:
        warnings.append("clients on other machines are refused until --allow-host names the host that they ask for")
    return warnings


def _run(serve: Callable[[asyncio.Event], Awaitable[None]]) -> None:
    """Run `serve` with an event that signals set. The handlers stay, so that a second one cannot cut saving short."""

    async def main() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
        await serve(stop)

    anyio.run(main, backend_options={"use_uvloop": sys.platform != "win32"})
