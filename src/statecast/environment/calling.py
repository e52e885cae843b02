"""From a tool call or an HTTP request to plain calls, and from their results to an answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from statecast.engine import Result, respelled
from statecast.engine.calls import call_for
from statecast.environment.answer import Answer, answer_of
from statecast.environment.arguments import tool_call, url_call
from statecast.errors import Refusal
from statecast.rules.facts import Call
from statecast.state import State
from statecast.values import Json, flaw, quoted

if TYPE_CHECKING:
    from statecast.environment import Environment

Run: TypeAlias = Callable[[Call], Result]
"""Runs one plain call on an episode."""


def by_tool(environment: Environment, state: State, tool: str, arguments: Mapping[str, Json], run: Run) -> Answer:
    if (takes_body := environment._offered.get(tool)) is None:
        raise Refusal("unknown_tool", f"there is no tool {quoted(str(tool))}{environment._why_withheld(tool)}.")
    call = tool_call(environment._model.routes[tool], takes_body, arguments)
    return answer_of(run(respelled(environment._model, state, call)))


def by_request(environment: Environment, method: str, url: str, body: Json, run: Run) -> Answer:
    if (call := routed(environment, method, url, body)) is None:
        raise Refusal("unknown_route", f"the capture has no route for {quoted(method)} {quoted(url, 200)}.")
    if (takes_body := environment._offered.get(call.tool)) is None:
        raise Refusal("unknown_route", f"{call.tool} is not served{environment._why_withheld(call.tool)}.")
    return answer_of(run(url_call(environment._model.routes[call.tool], takes_body, call)))


def routed(environment: Environment, method: str, url: str, body: Json) -> Call | None:
    return None if flaw(url) else call_for(environment.capture.routes, method.upper(), url, body)
