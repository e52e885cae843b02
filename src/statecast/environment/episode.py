"""One agent's run in an environment, with a state of its own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import orjson

from statecast import engine
from statecast.engine.calls import call_for
from statecast.environment import intake, stored
from statecast.environment.arguments import tool_call, url_call
from statecast.errors import Refusal, UsageError
from statecast.model.views import ListView
from statecast.rules.facts import Call
from statecast.state import State
from statecast.values import clone, flaw, quoted

if TYPE_CHECKING:
    from statecast.environment import Environment


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    content_type: str
    body: Any
    state: dict[str, Any]  # Where the answer came from.
    replay: dict[str, Any]
    location: str | None = None
    is_json: bool = True

    @property
    def stale(self) -> bool:
        """Whether the answer may not show this episode's state."""
        return bool(self.state.get("stale")) or (self.state["source"] != "state" and not self.replay["exact_match"])

    def to_json(self) -> dict[str, Any]:
        answer = {"status": self.status, "content_type": self.content_type, "body": self.body}
        located = {"location": self.location} if self.location else {}
        return answer | located | {"state": self.state, "replay": self.replay}


class Episode:
    """Use one episode from one thread at a time. A fork costs nothing, and may go to another."""

    __slots__ = ("_baseline", "_environment", "_state")

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._baseline = self._state = environment._start

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Answer:
        environment = self._environment
        if (takes_body := environment._offered.get(tool)) is None:
            raise Refusal("unknown_tool", f"there is no tool {quoted(str(tool))}{environment._why_withheld(tool)}.")
        call = tool_call(environment._model.routes[tool], takes_body, {} if arguments is None else arguments)
        return self._answer(engine.respelled(environment._model, self._state, call))

    def request(self, method: str, url: str, body: Any = None) -> Answer:
        """The same as `call`, by the application's own method and URL."""
        environment = self._environment
        if (call := self._routed(method, url, body)) is None:
            raise Refusal("unknown_route", f"the capture has no route for {quoted(method)} {quoted(url, 200)}.")
        if (takes_body := environment._offered.get(call.tool)) is None:
            raise Refusal("unknown_route", f"{call.tool} is not served{environment._why_withheld(call.tool)}.")
        return self._answer(url_call(environment._model.routes[call.tool], takes_body, call))

    def tool_for(self, method: str, url: str) -> str | None:
        call = self._routed(method, url, None)
        return call.tool if call else None

    def _routed(self, method: str, url: str, body: Any) -> Call | None:
        return None if flaw(url) else call_for(self._environment.capture.routes, method.upper(), url, body)

    def _answer(self, call: Call) -> Answer:
        environment = self._environment
        if environment.replay_only:
            result = engine.replay(environment._model, self._state, call, "replay-only")
        else:
            result, self._state = engine.answer(environment._model, self._state, call)
        record = result.record
        replay = {"record_ordinal": record.ordinal, "exact_match": result.exact}
        body = clone(result.body)
        return Answer(
            record.status, record.content_type, body, result.provenance, replay, result.location, record.answer_is_json
        )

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
