"""Calls near the recorded ones. No answer is known, but a handler should not raise on them or leave members out."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from statecast import engine
from statecast.engine.calls import request_of
from statecast.errors import Refusal
from statecast.gate.replay import Step
from statecast.model import Model
from statecast.refine.readable import compact
from statecast.rules.facts import Call
from statecast.rulesfile import Review
from statecast.rulesfile.handlers import Failed
from statecast.rulesfile.review import quietly
from statecast.state import State
from statecast.values import MISSING, Json, Pointer, at, format_pointer, nodes, put

_RECORDS = 4  # Of each route.
_OTHERS = 25  # Entities, for each record.
_MEMBERS = 25
_ABSENT = "987654"


class Trouble(NamedTuple):
    line: int
    problem: str
    call: str


def troubles(review: Review) -> list[Trouble]:
    """One for each line and problem."""
    model, found = review.model, dict[tuple[int, str], Trouble]()
    by_tool: dict[str, list[Step]] = {}
    for step in review.steps:
        if step.call.tool in model.written.handlers and step.result and step.record.succeeded and not step.differences:
            by_tool.setdefault(step.call.tool, []).append(step)
    with quietly():
        for tool, steps in by_tool.items():
            line = model.written.handlers[tool].rule.address.line  # type: ignore[attr-defined]
            for step in steps[:: -(-len(steps) // _RECORDS)]:
                for what, state, call in _variations(model, step):
                    is_other = call.path != step.call.path and not model.routes[tool].changes_state
                    if trouble := _trouble(model, state, call, line, _always_shown(steps) if is_other else []):
                        request = request_of(model.routes[tool], call)
                        spelled = f"{request.method} {request.url} {'' if call.body is None else compact(call.body)}"
                        example = f"record {step.record.ordinal} {what}: {spelled[:240]}"
                        found.setdefault((trouble[0], trouble[1].partition(":")[0]), Trouble(*trouble, example))
    return sorted(found.values())


def _trouble(model: Model, state: State, call: Call, line: int, expected: list[Pointer]) -> tuple[int, str] | None:
    try:
        result, _ = engine.answer(model, state, call)
    except Failed as failed:
        return failed.lines[-1], f"raises {failed.cause}"
    except Refusal:
        return line, "declines"
    if result.succeeded and (lacking := [place for place in expected if at(result.body, place) is MISSING]):
        return line, f"leaves out what every recorded answer has: {', '.join(map(format_pointer, lacking[:6]))}"
    return None


def _always_shown(steps: list[Step]) -> list[Pointer]:
    """The members of the answer, or of the one object that it wraps."""
    first = steps[0].record.answer
    places = [place for place, _ in nodes(first, 2 if isinstance(first, dict) and len(first) == 1 else 1)]
    return [place for place in places if all(at(step.record.answer, place) is not MISSING for step in steps)]


def _variations(model: Model, step: Step) -> Iterator[tuple[str, State, Call]]:
    call, state = step.call, step.before
    if step.after is not state:
        yield "sent twice", step.after, call
    for part, value in enumerate(call.path):
        yield "for a missing entity", state, call._replace(path=[*call.path[:part], _ABSENT, *call.path[part + 1 :]])
        for other in islice(_siblings(model.start, state, value), _OTHERS if part == len(call.path) - 1 else 0):
            yield "for another entity", state, call._replace(path=[*call.path[:part], other])
    for name in call.query:
        yield f"without {compact(name)}", state, call._replace(query={k: v for k, v in call.query.items() if k != name})
    if isinstance(call.body, dict):
        yield "with an empty body", state, call._replace(body={})
    for pointer, value in nodes(call.body, 2)[:_MEMBERS]:
        name = compact(format_pointer(pointer))
        yield f"without {name}", state, call._replace(body=put(call.body, pointer, MISSING))
        if (unknown := _unknown(value)) is not MISSING:
            yield f"with another {name}", state, call._replace(body=put(call.body, pointer, unknown))


def _siblings(start: State, state: State, id_: str) -> Iterator[str]:
    """The ids of the starting entities of each type that has this one."""
    for name, table in state.tables.items():
        if state.count(name, ((table.layout.key_length - 1, id_),)):
            yield from (entity.key[-1] for entity in start.find(name) if entity.key[-1] != id_)


def _unknown(value: Json) -> Json:
    """A value of the same kind that names nothing."""
    if isinstance(value, list):
        return [_unknown(value[0])] if value and _unknown(value[0]) is not MISSING else []
    return int(_ABSENT) if type(value) is int else "unknown" if isinstance(value, str) else MISSING
