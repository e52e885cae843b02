"""Changing entities so that everything which refers to them stays coherent."""

from typing import NamedTuple

from statecast import limits
from statecast.engine import sizes
from statecast.errors import Refusal
from statecast.model import Model
from statecast.model.plans import FieldRules
from statecast.rules.facts import Call, Facts, Mint, Rule
from statecast.rules.links import Link
from statecast.state import Entity, History, State, Where, effort
from statecast.values import MISSING, Json, Pointer, at, flaw, format_pointer, is_within, overlap, put, quoted, text_of


class Change(NamedTuple):
    old: Entity | None
    new: Entity | None
    rules: FieldRules = ()
    facts: Facts | None = None  # None for a consequence of the write, not the write itself.


class Transaction:
    """A state in the making. A refusal drops it, which is all that atomicity takes."""

    __slots__ = ("changes", "disturbed", "is_sure", "mint", "model", "state")

    def __init__(self, model: Model, state: State, mint: Mint) -> None:
        self.model, self.state, self.mint = model, state, mint
        self.changes: list[Change] = []
        self.disturbed: list[Entity] = []  # Other entities that the write is known to change, by no rule.
        self.is_sure = True  # Whether the application is known to accept the call.

    def tick(self, tool: str) -> None:
        writes, called, loaded, removed, remembered = self.state.history
        called = called if tool in called else called | {tool}
        self.state = self.state.with_history(History(writes + 1, called, loaded, removed, remembered))

    def facts(self, call: Call, type_: str, entity: Entity | None = None) -> Facts:
        capture = self.model.capture
        now = capture.write_clock + self.state.history.writes
        key, fields = (list(entity.key), entity.fields) if entity else ([], MISSING)
        reader = self.model.reader(self.state)
        return Facts(
            call,
            reader,
            self.mint,
            type_,
            key,
            fields,
            fields,
            MISSING,
            capture.evidence_id,
            now,
            not self.model.strict,
        )

    def create(self, facts: Facts, rules: FieldRules, direct: bool = True) -> Entity:
        type_ = self.model.types[facts.type]
        facts.fields = {}
        uncertain = _run(rules, facts, frozenset())
        if not (id_ := type_.id_of(facts.fields)) and direct:
            raise Refusal("invalid_body", f"{quoted(type_.id_field)} must be an integer or text that is not empty.")
        for pointer, part in zip(type_.scope_fields, facts.key, strict=False):
            if direct and pointer and (given := at(facts.fields, pointer)) and text_of(given) != part:
                raise Refusal("invalid_body", f"{format_pointer(pointer)} must be {quoted(part)}, as the call says.")
        position = -self.state.next_position if type_.placement == "first" else self.state.next_position
        entity = Entity(type_.name, (*facts.key, id_ or ""), facts.fields, position, (), uncertain)
        self._swap(Change(None, entity, rules, facts if direct else None))
        return entity

    def update(self, old: Entity, facts: Facts, rules: FieldRules, direct: bool = True) -> Entity:
        uncertain = _run(rules, facts, old.uncertain)
        position = self.state.next_position if self.model.types[old.type].placement == "rewritten" else old.position
        new = self._settled(old, Entity(old.type, old.key, facts.fields, position, (), uncertain))
        self.replace(Change(old, new, rules, facts if direct else None))
        return new

    def replace(self, change: Change) -> None:
        self._swap(change)
        if change.old and change.new:
            self._carry_along(change.old, change.new)

    def delete(self, entity: Entity, facts: Facts | None = None) -> None:
        doomed, first = [Change(entity, None, (), facts)], len(self.changes)
        while doomed:
            change = doomed.pop()
            assert change.old
            if not (gone := self.state.get(change.old.type, change.old.key)):
                continue
            self._swap(change._replace(old=gone))
            for link in self.model.types[gone.type].incoming:
                for dependent in effort.paced(link.dependents(self.state, gone)):
                    if (policy := self.model.on_delete.get(link)) == "cascade":
                        doomed.append(Change(dependent, None))
                    elif policy == "clear":
                        self._swap(Change(dependent, _cleared(dependent, link, link.pointing_at(gone)[0][1])))
                    elif policy != "keep":
                        self.doubt(dependent)
        effort.free_later(self.changes[first:])

    def doubt(self, entity: Entity, pointer: Pointer = ()) -> Entity:
        doubtful = entity._replace(uncertain=entity.uncertain | {pointer})
        self.state = sizes.swapped(self.model, self.state, entity, doubtful)
        return doubtful

    def _swap(self, change: Change) -> None:
        old, new = change.old, change.new
        if new and (not old or old.key != new.key) and self.state.get(new.type, new.key):
            raise Refusal("duplicate_entity", f"{new.type} already holds {quoted(new.key[-1])}. Choose another name.")
        self.state = sizes.swapped(self.model, self.state, old, new)
        if old and not (new and new.key == old.key) and not self.model.start.get(old.type, old.key):
            history = self.state.history
            self.state = self.state.with_history(
                history._replace(removed=history.removed.insert((old.type, old.key[-1])))
            )
        self.changes.append(change)

    def _settled(self, old: Entity, new: Entity) -> Entity:
        """`new` with the key that its fields now give, and with the fields that are made of changed ones."""
        type_ = self.model.types[old.type]
        if not (type_.scope_fields or type_.formulas) and type_.id_of(new.fields) == old.key[-1]:
            return new
        scope = [
            text_of(at(new.fields, pointer)) if pointer and at(new.fields, pointer) != at(old.fields, pointer) else part
            for pointer, part in zip(type_.scope_fields, new.key, strict=False)
        ]
        if (id_ := type_.id_of(new.fields)) != old.key[-1] and not id_:
            raise Refusal("invalid_body", f"{quoted(type_.id_field)} must be an integer or text that is not empty.")
        if (key := (*scope, id_ or "")) != new.key:
            new = new._replace(key=key)
        if type_.formulas:
            reader = self.model.reader(self.state)
            was, now = reader.about(old), reader.about(new)
            for pointer, formula in type_.formulas.items():
                changed = any(was.get(source) != now.get(source) for source in formula.sources())
                if changed and at(new.fields, pointer) is not MISSING:
                    now.guessed = False
                    fields = put(new.fields, pointer, formula.value(now))
                    new = new._replace(fields=fields, uncertain=_uncertain_after(formula, pointer, now, new.uncertain))
        return new

    def _carry_along(self, old: Entity, new: Entity) -> None:
        """After a rename, whatever named the entity by its old name takes the new one."""
        for link in self.model.types[old.type].incoming:
            if old.key == new.key and isinstance(link.target_attribute, int):
                continue
            if (was := link.pointing_at(old)) == (now := link.pointing_at(new)):
                continue
            for found in self.state.find(link.source, was):
                if dependent := self.state.get(found.type, found.key):
                    moved = self._settled(dependent, self._repointed(dependent, link, was, now))
                    self.replace(Change(dependent, moved))

    def _repointed(self, entity: Entity, link: Link, was: Where, now: Where) -> Entity:
        type_, key, fields = self.model.types[entity.type], list(entity.key), entity.fields
        for (attribute, old), (_, new) in zip(was, now, strict=True):
            if isinstance(attribute, int):
                key[attribute] = new
                if pointer := (*type_.scope_fields, type_.id_pointers[0])[attribute]:
                    fields = put(fields, pointer, _renamed(at(fields, pointer), (), old, new))
            else:
                fields = put(fields, link.field, _renamed(at(fields, link.field), link.inner, old, new))
        return entity._replace(key=tuple(key), fields=fields, ordinals=())


def _run(rules: FieldRules, facts: Facts, uncertain: frozenset[Pointer]) -> frozenset[Pointer]:
    """Writes `facts.fields`, and gives the places that are guesses afterwards."""
    for pointer, rule in rules:
        value = rule.value(facts)
        if uncertain or facts.guessed:
            uncertain, facts.guessed = _uncertain_after(rule, pointer, facts, uncertain), False
        if value is at(facts.fields, pointer):
            continue
        if value is not MISSING and (found := flaw(value, limits.NESTING - len(pointer))):
            raise Refusal("invalid_body", f"{format_pointer(pointer + found[0])} would hold {found[1]}.")
        facts.fields = put(facts.fields, pointer, value)
    return uncertain


def _uncertain_after(rule: Rule, pointer: Pointer, facts: Facts, uncertain: frozenset[Pointer]) -> frozenset[Pointer]:
    """What is made of a guess is one, and a known value written over a guess ends it."""
    taken = rule.taken(facts)
    inputs = [source[1:] for source in taken.reads() if source[0] in ("fields", "before")]
    if facts.guessed or any(guess and overlap(guess, read) for guess in uncertain for read in inputs):
        return uncertain | {pointer}
    return (
        uncertain if taken.accumulates else frozenset(guess for guess in uncertain if not is_within(guess, [pointer]))
    )


def _renamed(value: Json, inner: Pointer, old: str, new: str) -> Json:
    if isinstance(value, list):
        return [_renamed(element, inner, old, new) for element in value]
    if text_of(held := at(value, inner)) != old:
        return value
    return put(value, inner, int(new) if isinstance(held, int) and new.isdecimal() else new)


def _cleared(entity: Entity, link: Link, name: str) -> Entity:
    held = at(entity.fields, link.field)
    rest = [each for each in held if text_of(at(each, link.inner)) != name] if isinstance(held, list) else None
    return entity._replace(fields=put(entity.fields, link.field, rest), ordinals=())
