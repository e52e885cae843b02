"""The entities that a list selects, in its order. On a large table a page costs the page, and not a sort."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cmp_to_key
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple, overload

from statecast.rules.conditions import Condition, Order, SortKey
from statecast.rules.links import Reader
from statecast.state import Entity, State, Where, digests, effort

_BLOCK = 512


class Arrangement(NamedTuple):
    """Which entities, and in what order: by the last of `orders`, with ties left as the one before put them."""

    conditions: tuple[Condition, ...] = ()
    orders: tuple[Order, ...] = ()
    backwards: bool = False

    def of(self, reader: Reader, entities: list[Entity]) -> list[Entity]:
        for condition in self.conditions:
            entities = condition.among(reader, entities)
        for order in self.orders:
            entities = order.arrange(reader, entities)
        return entities[::-1] if self.backwards else entities

    def sort_key(self, reader: Reader) -> Callable[[Entity], Any]:
        """For entities that came in order of position. It knows nothing of trees."""
        keys = [*(key for order in reversed(self.orders) for key in order.keys), SortKey(None)]

        def compare(first: Entity, second: Entity) -> int:
            for key in keys:
                if (ours := key.of(reader, first)) != (theirs := key.of(reader, second)):
                    return -1 if (ours < theirs) == (key.descending == self.backwards) else 1
            return 0

        return cmp_to_key(compare)


class _Blocks:
    """A sorted list, never changed, of which a changed copy shares all blocks but one."""

    __slots__ = ("blocks", "starts")

    def __init__(self, blocks: list[list[Entity]]) -> None:
        self.blocks, self.starts = blocks, list(accumulate(map(len, blocks), initial=0))

    def between(self, start: int, stop: int) -> list[Entity]:
        first = bisect_right(self.starts, start) - 1
        skipped = start - self.starts[first]
        blocks = self.blocks[first : bisect_left(self.starts, stop)]
        return list(islice(chain.from_iterable(blocks), skipped, skipped + max(stop - start, 0)))

    def toggled(self, entity: Entity, key: Callable[[Entity], Any]) -> _Blocks:
        """Without the entity if it is there, and else with it."""
        if not self.blocks:
            return _Blocks([[entity]])
        sought = key(entity)
        number = min(bisect_left(self.blocks, sought, key=lambda block: key(block[-1])), len(self.blocks) - 1)
        block = list(self.blocks[number])
        place = bisect_left(block, sought, key=key)
        if place < len(block) and block[place] is entity:
            del block[place]
        else:
            block.insert(place, entity)
        parts = [block[:_BLOCK], block[_BLOCK:]] if len(block) > 2 * _BLOCK else [block] if block else []
        return _Blocks([*self.blocks[:number], *parts, *self.blocks[number + 1 :]])


@dataclass(frozen=True, slots=True, eq=False)
class _Same:
    """Compares by identity, and keeps its value alive so that the identity stays its own."""

    value: object

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


@dataclass(slots=True, eq=False)
class Selection(Sequence[Entity]):
    """Worked out when it is first looked at, from what the table remembers."""

    reader: Reader
    type: str
    where: Where
    arrangement: Arrangement = field(default_factory=Arrangement)
    _found: _Blocks | None = field(default=None, init=False)

    def narrowed(self, conditions: Sequence[Condition]) -> Selection:
        """In no particular order."""
        return replace(self, arrangement=Arrangement((*self.arrangement.conditions, *conditions)))

    def __len__(self) -> int:
        if self._found is None and not self.arrangement.conditions:
            return self.reader.state.count(self.type, self.where)
        return self._blocks().starts[-1]

    def __iter__(self) -> Iterator[Entity]:
        return iter(effort.paced(chain.from_iterable(self._blocks().blocks)))

    @overload
    def __getitem__(self, index: int) -> Entity: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entity]: ...
    def __getitem__(self, index: int | slice) -> Entity | list[Entity]:
        blocks = self._blocks()
        places = range(blocks.starts[-1])[index]
        if isinstance(places, int):
            return blocks.between(places, places + 1)[0]
        self.reader.state.expect(len(places))
        return blocks.between(places.start, places.stop) if places.step == 1 else list(self)[index]

    def _blocks(self) -> _Blocks:
        if self._found is None:
            question = self.where, self.arrangement, _Same(self.reader.derived)
            self._found = digests.recall(self.reader.state, self.type, question, self._make, self._amend)
        return self._found

    def _make(self, state: State) -> _Blocks:
        if any(order.tree for order in self.arrangement.orders):
            state.count(self.type, ())  # A place in a tree depends on the other entities, so this is never amended.
        found = self.arrangement.of(self._reader_of(state), self.reader.state.find(self.type, self.where))
        return _Blocks([found[start : start + _BLOCK] for start in range(0, len(found), _BLOCK)])

    def _amend(self, state: State, blocks: _Blocks, old: Entity | None, new: Entity | None) -> _Blocks:
        reader = self._reader_of(state)
        for entity in filter(None, (old, new)):
            if entity.meets(self.where) and all(test.holds(reader, entity) for test in self.arrangement.conditions):
                blocks = blocks.toggled(entity, self.arrangement.sort_key(reader))
        return blocks

    def _reader_of(self, state: State) -> Reader:
        return Reader(state, self.reader.derived, self.reader.doubts)


def narrowed(reader: Reader, entities: Sequence[Entity], conditions: Sequence[Condition]) -> Sequence[Entity]:
    """Those that meet the conditions, for counting."""
    if isinstance(entities, Selection):
        return entities.narrowed(conditions)
    return Arrangement(tuple(conditions)).of(reader, list(entities))
