"""The size of a state as `data/get` writes it. Writes keep it within what a load takes."""

from dataclasses import replace

import orjson

from statecast import limits
from statecast.errors import Refusal
from statecast.model import Model
from statecast.rules.links import Reader
from statecast.state import Entity, State, effort
from statecast.values import format_pointer

ROOM = limits.STATE_SIZE - limits.STATE_HEADER

_UNCERTAIN = len(',"uncertain":[]')


def swapped(model: Model, state: State, old: Entity | None, new: Entity | None) -> State:
    """`state.swap`, or a Refusal if that grows the state past its limit."""
    after = state.swap(old, new)
    if new:
        added = 0 if old else _doubts(model, new.type)
        if model.bulk.concerns(new.type):
            added += model.bulk.added(model.reader(state), model.reader(after), old, new)
        after.size += added  # Nobody else has this state yet.
    if after.size > max(state.size, ROOM) and (after := measured(model, after)).size > ROOM:
        raise Refusal("resource_constraint", "the state would pass its limit of 32 MiB. Delete something first.")
    return after


def measured(model: Model, state: State) -> State:
    """With a size that holds nothing of what is gone. Measuring stops some way past the limit."""
    size = 0
    for name, table in state.tables.items():
        state.expect(len(table.rows))
        spare = _doubts(model, name) + model.bulk.allowance(name)
        for entity in effort.paced(table.rows.values()):
            size += entity.size + spare + (_derived(model.reader(state), entity) if model.derived[name] else 0)
            if size > 2 * ROOM:
                return replace(state, size=size)
    return replace(state, size=size)


def _derived(reader: Reader, entity: Entity) -> int:
    size = max(len(orjson.dumps(reader.complete(entity))) - len(orjson.dumps(entity.fields)), 0)
    guesses = reader.uncertain_so_far(entity) - entity.uncertain
    return size + (_UNCERTAIN + sum(len(format_pointer(guess).encode()) + 3 for guess in guesses) if guesses else 0)


def _doubts(model: Model, type_: str) -> int:
    """Room for the guesses that a call can put on every entity of a type at once."""
    doubts = model.doubts.get(type_)
    return _UNCERTAIN + sum(len(format_pointer(place).encode()) + 3 for place in doubts) if doubts else 0
