"""`(model, state, call) → (answer, state)`. Synchronous, with no I/O and no wall clock.

The gate runs these very functions. It differs only in its mint, which takes generated values from the recording.
"""

from statecast.engine.calls import respelled
from statecast.engine.reads import read
from statecast.engine.replay import replay
from statecast.engine.results import Result
from statecast.engine.wording import particulars, reworded
from statecast.engine.writes import write
from statecast.model import Model
from statecast.rules.constraints import Dangling, InUse
from statecast.rules.facts import Call, Mint
from statecast.rules.generated import generate
from statecast.state import State

__all__ = ["Result", "answer", "answer_as_learned", "replay", "respelled"]


def answer(model: Model, state: State, call: Call, mint: Mint = generate) -> tuple[Result, State]:
    if handler := model.written.handlers.get(call.tool):
        return handler.answer(model, state, call, mint)
    return answer_as_learned(model, state, call, mint)


def answer_as_learned(model: Model, state: State, call: Call, mint: Mint) -> tuple[Result, State]:
    if plan := model.plans.get(call.tool):
        result, done = write(model, plan, state, call, mint)
        state = done.state
    else:
        result = read(model, state, call)
    if result.status >= 400 and result.record and result.provenance["source"] == "state" and not model.strict:
        constraints = (*plan.constraints, *plan.suspicions) if plan else ()
        references = (constraint.source for constraint, _ in constraints if isinstance(constraint, Dangling))
        result.body = reworded(result.record, call, references)
        if any(record is result.record and isinstance(constraint, InUse) for constraint, record in constraints):
            result.guessing(particulars(result.record, call), strict=False)
    return result, state
