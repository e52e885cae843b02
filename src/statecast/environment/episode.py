"""One agent's run in an environment, with a state of its own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import orjson

from statecast import engine
from statecast.environment import calling, intake, stored
from statecast.environment.answer import Answer
from statecast.errors import Refusal, UsageError
from statecast.model.views import ListView
from statecast.rules.facts import Call
from statecast.state import State
from statecast.values import clone

if TYPE_CHECKING:
    from statecast.environment import Environment


class Episode:
    """Use one episode from one thread at a time. A fork costs nothing, and may go to another."""

    __slots__ = ("_baseline", "_environment", "_state")

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._baseline = self._state = environment._start

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Answer:
        before = self._state
        try:
            return calling.by_tool(self._environment, before, tool, {} if arguments is None else arguments, self._run)
        except Refusal:
            self._state = before  # A style may have run some of its plain calls.
            raise

    def request(self, method: str, url: str, body: Any = None, headers: Mapping[str, str] | None = None) -> Answer:
        """The same as `call`, by the application's own method and URL."""
        before = self._state
        try:
            return calling.by_request(self._environment, method, url, body, self._run, headers)
        except Refusal:
            self._state = before
            raise

    def tool_for(self, method: str, url: str, body: Any = None, headers: Mapping[str, str] | None = None) -> str | None:
        call = calling.routed(self._environment, method, url, body, headers)
        return call.tool if call else None

    def _run(self, call: Call) -> engine.Result:
        environment = self._environment
        if environment.replay_only:
            return engine.replay(environment._model, self._state, call, "replay-only")
        result, self._state = engine.answer(environment._model, self._state, call)
        return result

    def get(self) -> dict[str, Any]:
        document: dict[str, Any] = orjson.loads(self.get_json())
        return document

    def get_json(self) -> bytes:
        return orjson.dumps(stored.dump(self._environment._model, self._stateful()))

    def add(self, state: dict[str, Any]) -> None:
        """Replaces the whole state, or raises StateError and changes nothing."""
        self._environment._require_state()
        self._baseline = self._state = intake.parse(self._environment._model, state)

    def reset(self) -> None:
        self._baseline = self._state = self._environment._start

    def diff(self) -> dict[str, Any]:
        """What was added, changed and removed since the last reset or load."""
        found: dict[str, Any] = clone(stored.differences(self._environment._model, self._baseline, self._stateful()))
        return found

    def fork(self) -> Episode:
        twin = Episode(self._environment)
        twin._baseline, twin._state = self._baseline, self._state
        return twin

    def adopt(self, other: Episode) -> None:
        """Takes the state of another episode of this environment."""
        if other._environment._model is not self._environment._model:
            raise UsageError("an episode can only adopt the state of an episode of its own environment")
        self._baseline, self._state = other._baseline, other._state

    @property
    def size(self) -> int:
        """About the number of bytes that `get_json` would give."""
        return self._state.size

    def is_list(self, tool: str) -> bool:
        """Whether the tool's cost grows with the state."""
        return isinstance(self._environment._model.views.get(tool), ListView)

    def _stateful(self) -> State:
        self._environment._require_state()
        return self._state
