"""Which writes a check exercises.

An effect is pending for its entity, and for each list that holds the entity, until a check of that one settles it or
later writes erase it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import TypeAlias

from statecast.gate.effects import EVERY_FIELD, Effect
from statecast.model import Model
from statecast.model.views import ListView
from statecast.state import Attribute, Key, Where

Subject: TypeAlias = tuple[str, Key] | tuple[str, Where]
"""What a read checks: a type with the key of an entity, or with what the members of a list have in common."""


class Ledger:
    def __init__(self, model: Model) -> None:
        self._surviving: dict[tuple[str, Key], list[Effect]] = {}
        self._pending: dict[Subject, dict[Key, list[Effect]]] = defaultdict(dict)
        self._listed_by: dict[str, set[tuple[Attribute, ...]]] = defaultdict(set)
        for view in model.views.values():
            if isinstance(view, ListView):
                self._listed_by[view.type].add(tuple(attribute for _, attribute in view.address))

    def enter(self, effect: Effect) -> None:
        name = effect.entity.type, effect.entity.key
        former = (effect.old.type, effect.old.key) if effect.old else name
        earlier = self._surviving.get(former, [])
        for each in earlier:
            _overwrite(each, effect)
        if former != name:
            self._surviving[former], self._pending[name] = [], self._pending.pop(former, {})
        self._surviving[name] = [*(each for each in earlier if not each.erased), effect]
        for subject in (name, *set(self._lists_of(effect))):
            self._pending[subject][name[1]] = [*self.pending(subject, [name[1]]), effect]

    def erase_fields(self, type_: str, key: Key) -> None:
        for effect in self._surviving.get((type_, key), ()):
            effect.erase(EVERY_FIELD)

    def was_written(self, type_: str, key: Key) -> bool:
        return (type_, key) in self._surviving

    def pending(self, subject: Subject, among: Iterable[Key] | None = None) -> list[Effect]:
        """All of them, or only those on these entities."""
        by_key = self._pending[subject]
        keys = by_key if among is None else among
        return [each for key in keys for each in by_key.get(key, ()) if not each.erased]

    def settle(self, subject: Subject, effects: Iterable[Effect]) -> None:
        by_key = self._pending[subject]
        for effect in effects:
            by_key[effect.entity.key].remove(effect)
            if not by_key[effect.entity.key]:
                del by_key[effect.entity.key]

    def _lists_of(self, effect: Effect) -> Iterator[Subject]:
        for entity in filter(None, (effect.old, effect.new)):
            for attributes in self._listed_by[entity.type]:
                for texts in product(*map(entity.texts, attributes)):
                    yield entity.type, tuple(zip(attributes, texts, strict=True))


def _overwrite(earlier: Effect, later: Effect) -> None:
    if not later.is_update:
        earlier.erased = True
    elif earlier.tool == later.tool:
        earlier.erase(later.fields)  # The latest call speaks for a tool's increments, so they do not pile up.
    else:
        earlier.erase(later.fields - later.added_to)
