"""What the agent may call: an environment's tools, or those that --tools leaves."""

from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TypeVar

from statecast.engine.writes import requests_in
from statecast.environment import Answer, Environment, Episode
from statecast.errors import Refusal, UsageError
from statecast.serve import heavy, jsontext
from statecast.values import Json, quoted

_T = TypeVar("_T")


class Offer:
    def __init__(self, environment: Environment, globs: tuple[str, ...]) -> None:
        names = [tool.name for tool in environment.tools]
        for glob in globs:
            if not any(fnmatchcase(name, glob) for name in names):
                raise UsageError(f"--tools {glob!r} matches no served tool; `statecast inspect` lists them")
        offered = [tool for tool in environment.tools if any(fnmatchcase(tool.name, glob) for glob in globs or "*")]
        self.tools = {tool.name: tool for tool in offered}
        self._narrowed = len(offered) < len(names)
        self._batches = {tool: plan.batch for tool, plan in environment._model.plans.items() if plan.batch}

    async def call(self, episode: Episode, tool: str, arguments: dict[str, Json], write: Callable[[Answer], _T]) -> _T:
        """Call a tool, and give its answer as `write` puts it."""
        if self._narrowed:
            self._admit(episode, tool, arguments.get("body"))
        if self._is_heavy(episode, tool):
            return await heavy.read(episode, lambda snapshot: write(snapshot.call(tool, arguments)))
        return write(episode.call(tool, arguments))

    async def request(self, episode: Episode, method: str, url: str, body: Json, write: Callable[[Answer], _T]) -> _T:
        """The same, by the application's own URL."""
        if (self._narrowed or episode.size >= heavy.LARGE) and (tool := episode.tool_for(method, url)):
            if self._narrowed:
                self._admit(episode, tool, body)
            if self._is_heavy(episode, tool):
                return await heavy.read(episode, lambda snapshot: write(snapshot.request(method, url, body)))
        return write(episode.request(method, url, body))

    def _is_heavy(self, episode: Episode, tool: str) -> bool:
        return episode.size >= heavy.LARGE and episode.is_list(tool)

    def _admit(self, episode: Episode, tool: str, body: Json) -> None:
        for name in (tool, *self._tools_within(episode, tool, body)):
            if name and name not in self.tools:
                raise Refusal("unknown_tool", f"this server does not offer {quoted(name)}. Use a tool that it lists.")

    def _tools_within(self, episode: Episode, tool: str, body: Json) -> list[str | None]:
        """Those that the requests of a batch call would reach. The core refuses a batch that cannot be read."""
        if tool not in self._batches:
            return []
        with suppress(ValueError):
            body = jsontext.parse(body.encode()) if isinstance(body, str) else body
        return [episode.tool_for(method, url) for method, url, _ in requests_in(self._batches[tool], body) or ()]
