"""Answers from recordings, for the calls that the state does not answer."""

from functools import lru_cache

from statecast.capture import Record, Route
from statecast.engine.calls import recorded_call
from statecast.engine.members import member_name
from statecast.engine.results import Result
from statecast.errors import Refusal
from statecast.model import Model
from statecast.rules.facts import Call, Source
from statecast.rules.fields import token
from statecast.rules.roles import arguments_of, texts_of, understand
from statecast.state import State
from statecast.values import leaves, quoted

REPLAY_ONLY = "replay-only"
_MOST_EXAMPLES = 8

_Arguments = frozenset[tuple[Source, bytes]]


def is_outdated(model: Model, state: State, tool: str) -> bool:
    """Whether a recording of this tool may no longer show the episode's state."""
    return state.history.loaded or not state.history.called.isdisjoint(model.related.get(tool, ()))


def replay(model: Model, state: State, call: Call, reason: str) -> Result:
    route = model.routes[call.tool]
    recordings = _recordings(route)
    if not (candidates := recordings.get(tuple(call.path))):
        if not recordings:
            raise Refusal("not_recorded", "the capture holds no usable answer of this tool. Use another one.")
        known = "; ".join(", ".join(map(quoted, values)) for values in list(recordings)[:20])
        raise Refusal("not_recorded", f"nothing was recorded for these path values. The recorded ones are: {known}.")
    asked = _arguments(call)
    names = {source for source, _ in asked}

    def closeness(candidate: tuple[Record, _Arguments]) -> tuple[int, ...]:
        record, had = candidate
        early = record.ordinal not in model.outdated
        shared_names = len(names & {source for source, _ in had})
        latest = record.position if early and not route.changes_state else -record.position
        return had == asked, len(had & asked), shared_names, -len(had ^ asked), early, record.succeeded, latest

    record, had = max(candidates, key=closeness)
    is_other = _asked_for(recorded_call(route, record)) != _asked_for(call)
    if is_other and not (model.strict or reason == REPLAY_ONLY):
        advice = _at_fault(model, call) + _what_works(model, call)
        raise Refusal("not_modelled", f"these arguments are neither modelled nor recorded. {advice}")
    provenance = {"source": "recording", "reason": reason}
    result = Result.like(record, record.answer, provenance, had == asked, record.location)
    return result.labelled(is_other or record.ordinal in model.outdated or is_outdated(model, state, call.tool))


def _asked_for(call: Call) -> dict[Source, tuple[str, ...]]:
    return {source: texts_of(value) for source, value in arguments_of(call).items()}


def _at_fault(model: Model, call: Call) -> str:
    """Names the values that a modelled argument does not take, or the advice would seem to contradict the refusal."""
    roles = view.roles if (view := model.views.get(call.tool)) else {}
    values = [
        f"{quoted(member_name(source))}={quoted(given)}"
        for source, given in arguments_of(call).items()
        if source in roles and understand(roles, {source: given}) is None
    ]
    return f"Values that are not modelled, and work only in a call as recorded: {', '.join(values)}. " if values else ""


def _what_works(model: Model, call: Call) -> str:
    view, route = model.views.get(call.tool), model.routes[call.tool]
    roles = view.roles if view else {}
    modelled = [f"{quoted(member_name(source))} {role.describe()}" for source, role in roles.items()]
    recorded: dict[str, None] = {}
    for record, _ in _recordings(route)[tuple(call.path)]:
        asked = _asked_for(recorded_call(route, record))
        pairs = (f"{quoted(member_name(source))}={quoted(','.join(texts))}" for source, texts in asked.items())
        recorded[" with ".join(pairs) or "no arguments"] = None
    advice = f"Modelled: {'; '.join(modelled)}. " if modelled else ""
    return f"{advice}Recorded: {'; '.join(list(recorded)[:_MOST_EXAMPLES])}."


def _arguments(call: Call) -> _Arguments:
    query = {(("query", name), token(value)) for name, value in call.query.items()}
    body = () if call.body is None else ((source, token(value)) for source, value in leaves(call.body, ("body",)))
    return frozenset(query.union(body))


@lru_cache(maxsize=1024)
def _recordings(route: Route) -> dict[tuple[str, ...], list[tuple[Record, _Arguments]]]:
    by_path: dict[tuple[str, ...], list[tuple[Record, _Arguments]]] = {}
    for record in route.records:
        if record.status and not record.answer_problem:
            call = recorded_call(route, record)
            by_path.setdefault(tuple(call.path), []).append((record, _arguments(call)))
    return by_path
