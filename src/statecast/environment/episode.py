"""One agent's run in an environment, with a state of its own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import orjson
from rpds import HashTrieSet

from statecast import engine
from statecast.environment import calling, changes, intake, stored
from statecast.environment.answer import Answer
from statecast.environment.log import Effect, Log, Stray, attempted_tool, effect_on
from statecast.errors import Refusal, UsageError
from statecast.model.views import ListView
from statecast.rules.facts import Call
from statecast.state import Key, State, effort
from statecast.values import clone

if TYPE_CHECKING:
    from statecast.environment import Environment

_Places: TypeAlias = "HashTrieSet[tuple[str, Key]]"
_UNTOUCHED: _Places = HashTrieSet()
_NO_CALLS = Log()


class Episode:
    """Use one episode from one thread at a time. A fork costs nothing, and may go to another."""

    __slots__ = ("_baseline", "_environment", "_log", "_state", "_touched")

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._begin(environment._start)

    def _begin(self, state: State) -> None:
        self._baseline = self._state = state
        self._touched = _UNTOUCHED  # Only these can differ from the baseline, derived fields aside.
        self._log = _NO_CALLS

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Answer:
        environment, before = self._environment, (self._state, self._touched, self._log)
        given = {} if arguments is None else arguments
        try:
            return calling.by_tool(environment, self._state, tool, given, self._run, self)
        except Refusal as refusal:
            self._undo(before, attempted_tool(environment._model, tool, arguments), refusal)
            raise

    def request(self, method: str, url: str, body: Any = None, headers: Mapping[str, str] | None = None) -> Answer:
        """The same as `call`, by the application's own method and URL."""
        environment, before = self._environment, (self._state, self._touched, self._log)
        try:
            return calling.by_request(environment, method, url, body, self._run, headers, self)
        except Refusal as refusal:
            routed = calling.routed(environment, method, url, body, headers)
            self._undo(before, routed or Stray.of("", method, url), refusal)
            raise

    def _undo(self, before: tuple[State, _Places, Log], attempt: Call | Stray, refusal: Refusal) -> None:
        """A style may have run some of its plain calls. Only the log keeps them."""
        self._state, self._touched, earlier = before
        calls = self._log.calls_since(earlier)
        for call in calls if any(call.tool == attempt.tool for call in calls) else [*calls, attempt]:
            earlier = earlier.refused(self._environment._model, call, refusal)
        self._log = earlier

    def tool_for(self, method: str, url: str, body: Any = None, headers: Mapping[str, str] | None = None) -> str | None:
        return next(iter(calling.tools_reached(self._environment, method, url, body, headers)), None)

    def _run(self, call: Call) -> engine.Result:
        model, before = self._environment._model, self._state
        try:
            if self._environment.replay_only:
                result, after = engine.replay(model, before, call, "replay-only"), before
            else:
                result, after = engine.answer(model, before, call)
        except Refusal as refusal:
            self._log = self._log.refused(model, call, refusal)
            raise
        effects = () if after is before else self._advance(after)
        self._log = self._log.answered(model, call, result, effects)
        return result

    def _advance(self, after: State) -> tuple[Effect, ...]:
        before, touched = self._state, self._touched
        effects = []
        for place in after.touched_since(before):
            old, new = before.get(*place), after.get(*place)
            touched = touched.insert(place) if new or self._baseline.get(*place) else touched.discard(place)
            effects.append(effect_on(place, old, new))
        effort.free_later(effects)
        self._state, self._touched = after.without_journal(), touched
        return tuple(effects)

    def _recall(self, key: str) -> Any:
        return self._state.history.remembered.get(key)

    def _remember(self, key: str, value: Any) -> None:
        history = self._state.history
        self._state = self._state.with_history(history._replace(remembered=history.remembered.insert(key, value)))

    def get(self, *, log: bool = False) -> dict[str, Any]:
        """The state. With `log` it also holds the calls so far, which some grades need."""
        document: dict[str, Any] = orjson.loads(self.get_json(log=log))
        return document

    def get_json(self, *, log: bool = False) -> bytes:
        return orjson.dumps(self._document(log))

    def _document(self, log: bool = False) -> dict[str, Any]:
        """Shares structure with the state."""
        state = stored.dump(self._environment._model, self._stateful())
        return state | {"log": self._log.to_json(self._environment._model)} if log else state

    def log(self) -> dict[str, Any]:
        """The calls since the last reset or load, refused ones too. It is for a grader, not for the agent."""
        calls: dict[str, Any] = clone(self._log.to_json(self._environment._model))
        return calls

    def add(self, state: dict[str, Any]) -> None:
        """Replaces the whole state, or raises StateError and changes nothing."""
        self._environment._require_state()
        self._begin(intake.parse(self._environment._model, state))

    def reset(self) -> None:
        self._begin(self._environment._start)

    def diff(self) -> dict[str, Any]:
        """What was added, changed and removed since the last reset or load."""
        found: dict[str, Any] = effort.copied(changes.as_diff(self._changes()))
        return found

    def _changes(self) -> list[changes.Change]:
        """Shares structure with the state."""
        return changes.between(self._environment._model, self._baseline, self._stateful(), self._touched)

    def fork(self) -> Episode:
        twin = Episode.__new__(Episode)
        twin._environment = self._environment
        twin._follow(self)
        return twin

    def adopt(self, other: Episode) -> None:
        """Takes the state and the log of another episode of this environment."""
        if other._environment._model is not self._environment._model:
            raise UsageError("an episode can only adopt the state of an episode of its own environment")
        self._follow(other)

    def _follow(self, other: Episode) -> None:
        self._baseline, self._state = other._baseline, other._state
        self._touched, self._log = other._touched, other._log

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
