"""`(model, state, call) → (answer, state)`. Synchronous, with no I/O and no wall clock.

The gate runs these very functions. It differs only in its mint, which takes generated values from the recording.
"""

from statecast.engine.calls import respelled
from statecast.engine.reads import read
from statecast.engine.replay import replay
from statecast.engine.results import Result
from statecast.engine.writes import write
from statecast.model import Model
from statecast.rules.facts import Call
from statecast.state import State

__all__ = ["Result", "answer", "replay", "respelled"]


def answer(model: Model, state: State, call: Call) -> tuple[Result, State]:
    if plan := model.plans.get(call.tool):
        result, done = write(model, plan, state, call)
        return result, done.state
    return read(model, state, call), state
