"""What one modelled write did to one entity, less what later writes have erased of it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from statecast.capture import Record
from statecast.engine.transaction import Change
from statecast.model.types import VALUE
from statecast.rules.edits import Add, Include, Merge, Toggle
from statecast.rules.facts import Facts, Rule
from statecast.rules.fields import When
from statecast.state import Entity
from statecast.values import MISSING, Json, Pointer, at, is_within, leaves, same

EVERY_FIELD: tuple[Pointer, ...] = ((),)
_DOCUMENT_DEPTH = 3  # A document's one field, the object written, and a member of that.


@dataclass(slots=True, eq=False)
class Effect:
    tool: str
    record: Record
    old: Entity | None
    new: Entity | None
    direct: bool  # A consequence, such as a cascade, can contradict its write but does not confirm it.
    changed: set[Pointer] = field(default_factory=set)
    sent: set[Pointer] = field(default_factory=set)
    added_to: set[Pointer] = field(default_factory=set)  # These keep what earlier writes put there.
    erased: bool = False

    @property
    def entity(self) -> Entity:
        entity = self.new or self.old
        assert entity
        return entity

    @property
    def is_update(self) -> bool:
        return bool(self.old and self.new)

    @property
    def fields(self) -> set[Pointer]:
        return self.changed | self.sent

    def erase(self, overwritten: Collection[Pointer]) -> None:
        """Gives up these fields and all below them. A create or a delete still has its membership."""
        gone = {each for each in self.fields if is_within(each, overwritten)}
        self.changed -= gone
        self.sent -= gone
        self.erased |= self.is_update and not self.fields


def effect_of(tool: str, record: Record, change: Change) -> Effect:
    old, new, rules, facts = change
    effect = Effect(tool, record, old, new, direct=facts is not None)
    if old and new:
        is_document = VALUE in new.fields and new.key[-1] == ""
        effect.changed.update(_changed(old.fields, new.fields, _DOCUMENT_DEPTH if is_document else 1, ()))
    if facts:
        for pointer, rule in rules:
            if isinstance(taken := rule.taken(facts), Add | Include | Toggle):
                effect.added_to.add(pointer[:1])
            else:
                effect.sent.update(_sent(pointer, taken, facts))
    return effect


def _sent(pointer: Pointer, rule: Rule, facts: Facts) -> list[Pointer]:
    """A merge sends its members, a replacement the whole object, and any other rule that reads the body its field."""
    if isinstance(rule, Merge):
        members = [place[:_DOCUMENT_DEPTH] for place, _ in leaves(facts.get(rule.source), pointer)]
        return members if rule.base is MISSING else [pointer]
    reads_body = not isinstance(rule, When) and any(source[0] == "body" for source in rule.sources())
    return [pointer[:1]] if reads_body else []


def _changed(old: Json, new: Json, depth: int, here: Pointer) -> Iterator[Pointer]:
    if old is new:
        return
    if depth and isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _changed(at(old, (name,)), at(new, (name,)), depth - 1, (*here, name))
    elif not same(old, new):
        yield here
