"""Attribution: which writes a check speaks for or against.

Each change that a modelled write makes is an *effect*. It is *pending* for its entity, and for each collection that
holds the entity, until a check of that one shows it or fails. Later writes *erase* the parts that they overwrite. An
unmodelled write *excuses* the effects before it, because it may explain whatever differs afterwards.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from statecast.capture import Record
from statecast.state import Entity, Key, Where
from statecast.values import Pointer


@dataclass(slots=True, eq=False)
class Effect:
    tool: str
    record: Record
    old: Entity | None
    new: Entity | None
    fields: set[Pointer]  # What an update sent or changed.
    changed: set[Pointer]
    sent: set[Pointer]
    direct: bool  # A consequence, such as a cascade, can contradict its write but does not confirm it.
    erased: bool = False
    excused_for_item: bool = False
    excused_for_list: bool = False
    item_checked: bool = False

    @property
    def entity(self) -> Entity:
        entity = self.new or self.old
        assert entity
        return entity

    @property
    def is_update(self) -> bool:
        return bool(self.old and self.new)


class Ledger:
    def __init__(self) -> None:
        self._by_entity: dict[tuple[str, Key], list[Effect]] = defaultdict(list)
        self._by_type: dict[str, list[Effect]] = defaultdict(list)
        self._lists: dict[tuple[str, Where], tuple[int, list[Effect]]] = {}
        self._deletes: dict[str, list[Effect]] = defaultdict(list)
        self._excused: dict[str, int] = {}

    def enter(self, effect: Effect, overwritten: Iterable[Pointer]) -> None:
        type_, key = effect.entity.type, effect.entity.key
        earlier = self._by_entity.pop((type_, effect.old.key if effect.old else key), [])
        if effect.is_update:
            self.erase(earlier, overwritten)
        else:
            for each in earlier:
                each.erased = True
        self._by_entity[type_, key] = [*(each for each in earlier if not each.erased), effect]
        self._by_type[type_].append(effect)
        if effect.new is None:
            self._deletes[type_].append(effect)

    @staticmethod
    def erase(effects: Iterable[Effect], overwritten: Iterable[Pointer] | None = None) -> None:
        """Takes these fields, and all below them, out of updates. None stands for every field."""
        gone = list(overwritten) if overwritten is not None else [()]
        for effect in effects:
            if effect.is_update:
                effect.fields = {field for field in effect.fields if not any(field[: len(g)] == g for g in gone)}
                effect.erased = effect.erased or not effect.fields

    def was_written(self, type_: str, key: Key) -> bool:
        return (type_, key) in self._by_entity

    def of_entity(self, type_: str, key: Key) -> list[Effect]:
        return [each for each in self._by_entity.get((type_, key), ()) if not each.erased]

    def pending_for_item(self, type_: str, key: Key) -> list[Effect]:
        return [each for each in self.of_entity(type_, key) if not each.item_checked]

    def pending_deletes(self, type_: str, named: Callable[[Entity], bool]) -> list[Effect]:
        pending = self._deletes[type_] = [
            each for each in self._deletes[type_] if not (each.erased or each.item_checked)
        ]
        return [each for each in pending if named(each.entity)]

    def pending_for_list(self, type_: str, where: Where) -> list[Effect]:
        seen, left = self._lists.get((type_, where), (0, []))
        effects = self._by_type[type_]
        left += [each for each in effects[seen:] if any(e and e.meets(where) for e in (each.old, each.new))]
        self._lists[type_, where] = len(effects), [each for each in left if not each.erased]
        return list(self._lists[type_, where][1])

    def settle_list(self, type_: str, where: Where, settled: Iterable[Effect]) -> None:
        seen, left = self._lists[type_, where]
        done = set(settled)
        self._lists[type_, where] = seen, [each for each in left if each not in done]

    def excuse(self, type_: str, keys: Iterable[Key]) -> None:
        effects = self._by_type[type_]
        for effect in effects[self._excused.get(type_, 0) :]:
            effect.excused_for_list = True
        self._excused[type_] = len(effects)
        for key in keys:
            for effect in self._by_entity.get((type_, key), ()):
                effect.excused_for_item = True
