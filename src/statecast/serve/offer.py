"""What the agent may call: an environment's tools, or those that --tools leaves, and how large their answers may be."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TypeVar

from statecast import limits
from statecast.engine.writes import requests_in
from statecast.environment import Answer, Environment, Episode
from statecast.environment.calling import tools_reached
from statecast.environment.log import attempted_tool
from statecast.errors import Refusal, UsageError
from statecast.serve import jsontext
from statecast.serve.visits import Visit
from statecast.state import effort
from statecast.values import Json, quoted

_T = TypeVar("_T")

RISKY_ANSWER = 3 * limits.MIB
"""MCP carries an answer twice, once escaped, and the TypeScript SDK closes a stdio connection at 10 MiB."""

_log = logging.getLogger("statecast")


class Offer:
    def __init__(self, environment: Environment, globs: tuple[str, ...], max_answer: int | None = None) -> None:
        names = [tool.name for tool in environment.tools]
        for glob in globs:
            if not any(fnmatchcase(name, glob) for name in names):
                raise UsageError(f"--tools {glob!r} matches no served tool; `statecast inspect` lists them")
        offered = [tool for tool in environment.tools if any(fnmatchcase(tool.name, glob) for glob in globs or "*")]
        self.tools = {tool.name: tool for tool in offered}
        self.origins = environment.capture.origins
        self.styles = environment.capture.styles
        self._narrowed = len(offered) < len(names)
        self._batches = {tool: plan.batch for tool, plan in environment._model.plans.items() if plan.batch}
        self._max_answer = max_answer
        self._warned_of: set[str] = set()

    async def call(self, visit: Visit, tool: str, arguments: dict[str, Json]) -> list[bytes]:
        """Call a tool, and give its answer's JSON text, in pieces."""

        def work(episode: Episode) -> list[bytes]:
            if self._narrowed:
                self._admit(episode, tool, arguments.get("body"))
            if self._max_answer is None:
                return effort.encoded(episode.call(tool, arguments).to_json())
            before = episode._state, episode._touched, episode._log
            pieces = effort.encoded(episode.call(tool, arguments).to_json())
            if (size := sum(map(len, pieces))) > self._max_answer:
                refusal = self._too_large(tool, size)
                episode._undo(before, attempted_tool(episode._environment._model, tool, arguments), refusal)
                raise refusal
            return pieces

        pieces = await visit.run(work)
        if self._max_answer is None and (size := sum(map(len, pieces))) > RISKY_ANSWER:
            self._warn_of(tool, size)
        return pieces

    async def request(
        self,
        visit: Visit,
        method: str,
        url: str,
        body: Json,
        write: Callable[[Answer], _T],
        headers: Mapping[str, str] | None = None,
    ) -> _T:
        """Call a tool by the application's own URL, and give its answer as `write` puts it."""

        def work(episode: Episode) -> _T:
            for tool in tools_reached(episode._environment, method, url, body, headers) if self._narrowed else ():
                self._admit(episode, tool, body)
            return write(episode.request(method, url, body, headers))

        return await visit.run(work)

    def _too_large(self, tool: str, size: int) -> Refusal:
        schema = self.tools[tool].input_schema if tool in self.tools else {}
        optional = [name for name in schema.get("properties", ()) if name not in schema.get("required", ())]
        advice = (
            f"Ask for less, with a filter or a smaller page. This tool also takes: {', '.join(optional)}."
            if optional
            else "This tool has no filter or page, so use one that reads or writes fewer entities."
        )
        problem = f"the answer would be {size:,} bytes, and this server sends at most {self._max_answer:,}"
        return Refusal("answer_too_large", f"{problem}. Nothing was changed. {advice}")

    def _warn_of(self, tool: str, size: int) -> None:
        if tool not in self._warned_of:
            self._warned_of.add(tool)
            _log.warning(
                "statecast: warning: %s answered with %.1f MiB, and some MCP clients drop their connection at that. "
                "--max-answer SIZE refuses such a call, with advice on how to narrow it",
                tool,
                size / limits.MIB,
            )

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
