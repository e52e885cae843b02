"""What all the tasks of one environment and starting state share, so that each costs only what its solution changes."""

from collections import defaultdict
from functools import cached_property, lru_cache

from statecast.environment import Environment
from statecast.grade.roles import describe_types
from statecast.grade.rubric.things import Start, Thing
from statecast.grade.rubric.values import places_in
from statecast.grade.unkept import unkept_members
from statecast.values import Json, text_of

Column = tuple[str | None, tuple[str, ...]]
"""A type, and the member names that lead to one of its fields."""


class Ground:
    def __init__(self, environment: Environment) -> None:
        state = environment.episode().get()
        for entity in state["entities"]:
            entity.pop("record_ordinals", None)
        self.environment = environment
        self.types = describe_types(environment._model, environment.inspect(estimate=False))
        self.start = Start(state, self.types)
        self.unkept = unkept_members(environment._model)

    @cached_property
    def columns(self) -> dict[Column, dict[str, list[Thing]]]:
        return columns_of(list(self.start.things.values()))

    @cached_property
    def numbers(self) -> dict[str, list[tuple[int, str]]]:
        """By collection, each id that is a number with its entity's key, highest first."""
        found = defaultdict(list)
        for key, thing in self.start.things.items():
            if thing.id.isdecimal() and len(thing.id) < 30:
                found[thing.collection].append((int(thing.id), key))
        return {collection: sorted(ids, reverse=True) for collection, ids in found.items()}


@lru_cache(maxsize=4)
def ground_of(environment: Environment) -> Ground:
    return Ground(environment)


def columns_of(things: list[Thing]) -> dict[Column, dict[str, list[Thing]]]:
    """For each field, the things that hold each of its values, by the value's text."""
    columns: dict[Column, dict[str, list[Thing]]] = defaultdict(lambda: defaultdict(list))
    for thing in things:
        for steps, value in places_in(thing.fields):
            if _is_name_or_number(value):
                names = tuple(step for step in steps if isinstance(step, str))
                columns[thing.type, names][text_of(value)].append(thing)
    return {column: dict(values) for column, values in columns.items()}


def _is_name_or_number(value: Json) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool) and value != ""
