"""How well the capture's own calls are predicted by a model that did not learn from them.

A model always reproduces its examples, so a plain replay says little. Here the calls are dealt into folds, and each
fold is answered by a model that was learned without it. A read is left out whole. A write has to stay in the timeline,
since later reads show its effect, so it is only kept from the examples of its rules.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from statecast.capture import Capture, Record, Route
from statecast.gate.pairing import Pairing
from statecast.gate.replay import Step, covers, replay
from statecast.learn import Learned, learn, priors
from statecast.rules.fields import token
from statecast.values.pointers import leaves

Outcome: TypeAlias = Literal["usable", "flagged", "declined", "wrong"]


class Trial(NamedTuple):
    tool: str
    ordinal: int
    outcome: Outcome
    is_unseen: bool  # False for a write's only example, which cannot be left out.


def trials(learned: Learned, progress: Callable[[str], None] | None = None) -> list[Trial]:
    model, capture = learned.model, learned.model.capture
    sole_proofs = {verdict.confirmed_by[0] for verdict in learned.verdicts.values() if len(verdict.confirmed_by) == 1}
    calls = list(_telling_calls(capture))
    found: list[Trial] = []
    affordable = max(1, priors.ESTIMATE_RECORDS // max(len(capture.records), 1))
    folds = min(priors.ESTIMATE_FOLDS, affordable, len(calls))
    for fold in range(folds):
        if progress:
            progress(f"estimating: learning again without some calls, {fold + 1} of {folds}")
        asked = dict(calls[fold :: priors.ESTIMATE_FOLDS])
        unseen = {record for record, route in asked.items() if _can_be_spared(route, record, asked)}
        unseen = {record for record in unseen if record.ordinal not in sole_proofs}
        dropped = {record for record in unseen if not (asked[record].changes_state and record.succeeded)}
        blind = learn(
            _without(capture, dropped), model.strict, None, frozenset(record.ordinal for record in unseen)
        ).model
        for step in replay(blind, Pairing(capture)):
            if step.record in asked:
                found.append(Trial(step.call.tool, step.record.ordinal, outcome_of(step), step.record in unseen))
    return sorted(found, key=lambda trial: trial.ordinal)


def _telling_calls(capture: Capture) -> Iterator[tuple[Record, Route]]:
    """Those like an agent's: all from the first write on, and the queries before it. A repeat counts once."""
    routes = {record: route for route in capture.routes if not route.is_session for record in route.records}
    has_written = not any(route.changes_state for route in routes.values())
    told: set[bytes] = set()
    for record in capture.records:
        route = routes.get(record)
        if route and record.status and not (record.answer_problem or record.body_problem):
            has_written |= route.changes_state
            exchange = token([record.method, record.path, record.query, record.body, record.answer])
            if (has_written or record.query) and exchange not in told:
                yield record, route
            told.add(exchange)


def _can_be_spared(route: Route, record: Record, fold: dict[Record, Route]) -> bool:
    """Whether the route keeps records with this status that send all that this one does."""
    others = [other for other in route.records if other not in fold and other.status == record.status]
    return bool(others) and _arguments(record) <= {name for other in others for name in _arguments(other)}


def _arguments(record: Record) -> set[str]:
    return {name for name, _ in record.query}.union(record.body if isinstance(record.body, dict) else ())


def _without(capture: Capture, dropped: set[Record]) -> Capture:
    kept = [record for record in capture.records if record not in dropped]
    renumbered = {record: replace(record, position=position) for position, record in enumerate(kept)}
    routes = [
        replace(route, records=tuple(renumbered[record] for record in route.records if record in renumbered))
        for route in capture.routes
    ]
    return replace(capture, records=tuple(renumbered.values()), routes=tuple(routes))


def outcome_of(step: Step) -> Outcome:
    if step.result is None:
        return "declined"
    guesses = step.result.uncertain
    if "stale" in step.result.provenance or () in guesses:
        return "flagged"
    if step.differences and not (step.record.rejected and step.record.status == step.result.status):
        return "wrong"
    places = Counter(any(covers(guess, place) for guess in guesses) for place, _ in leaves(step.result.body))
    return "flagged" if places[True] > max(2, places.total() / 2) else "usable"
