"""What every kind of task draws on: a scene, the entities that it may be about, and chance."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

from statecast.state import Entity, Key
from statecast.tasks.forms import Form, Slot
from statecast.tasks.phrases import Phrases
from statecast.tasks.scene import Condition, Scene, Unfit
from statecast.tasks.sketch import Act, Sketch
from statecast.tasks.values import Inventor, Values
from statecast.values import MISSING, at

_T = TypeVar("_T")
_LARGEST_SET = 8


class Stage:
    def __init__(self, scene: Scene, random: Random, may_target: Callable[[str], bool]) -> None:
        self.scene, self.random = scene, random
        self.inventor, self.phrases = Inventor(scene, random), Phrases(scene, random)
        self.subjects = {
            name: [e for e in found if may_target(scene.path(e))] for name, found in scene.findable.items()
        }

    def pick(self, choices: Sequence[_T]) -> _T:
        if not choices:
            raise Unfit
        return self.random.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def form(self, *effects: str, type_: str | None = None) -> Form:
        return self.pick([f for f in self.scene.forms if f.effect in effects and type_ in (None, f.type)])

    def described(self, sketch: Sketch, entity: Entity, by_name: float = 0.35) -> str:
        plainest = self.scene.describe(entity)
        description = plainest if self.chance(by_name) else self.scene.describe(entity, self.random)
        sketch.lookups += description.count(" whose ") + 2 * (description != plainest and " whose " not in description)
        return description

    def matching(self, type_: str, fewest: int) -> tuple[list[Entity], list[Condition]]:
        """Some of a collection's entities and not all, with what they share."""
        scene, entity = self.scene, self.pick(self.subjects[type_])
        siblings, known = scene.siblings(type_, entity.key[:-1]), scene.conditions(entity)
        conditions = self.random.sample(known, min(len(known), self.random.choice([1, 1, 2])))
        matches = [other for other in siblings if all(condition.holds(other) for condition in conditions)]
        if not fewest <= len(matches) <= min(_LARGEST_SET, len(siblings) - 1):
            raise Unfit
        # Does "every issue" mean the closed ones too? Either it makes no difference, or the request says so.
        usual = [other for other in siblings if scene.is_usual(other)]
        says_so = any(not c.trait.link and c.trait.label in ("state", "status") for c in conditions)
        is_clear = all(map(scene.is_usual, matches)) or (says_so and not any(other in usual for other in matches))
        if not is_clear or not all((other.type, other.key) in scene.sightings for other in matches):
            raise Unfit
        return matches, conditions

    def change(self, form: Form, entity: Entity, given: Values | None = None, most: int = 2) -> Act:
        """An update or a delete. Without `given` values, it changes up to `most` fields."""
        open_slots = [slot for slot in form.slots if not slot.silent]
        slots = [slot for slot in open_slots if slot.needed and (form.verb or not slot.field or slot.mode != "set")]
        optional = [slot for slot in open_slots if slot.field and slot not in slots and self._may_change(slot, entity)]
        optional = [slot for slot in optional if slot.is_natural] or optional
        if given is None and form.effect == "update" and not slots and (optional or not form.verb):
            slots = self.random.sample(optional, min(len(optional), self.random.randint(1, most))) or self.pick([])
        return Act(form, entity, entity.key[:-1], self._filled(form, slots, entity.key, entity, given or {}))

    def creation(self, form: Form, scope: Key | None = None, given: Values | None = None, extras: float = 0.4) -> Act:
        scope = self.scope(form) if scope is None else scope
        slots = []
        for slot in (slot for slot in form.slots if not slot.silent):
            is_name = slot.field and slot.field == self.scene.name_fields[form.type]
            is_extra = slot.field and slot.is_natural and not slot.as_recorded
            if not self._suits(slot, form.type, scope):
                if slot.needed:
                    raise Unfit
            elif slot.needed or is_name or (is_extra and self.chance(extras * (1.5 if slot.link else 1))):
                slots.append(slot)
        return Act(form, None, scope, self._filled(form, slots, scope, None, given or {}))

    def scope(self, form: Form) -> Key:
        scene, scope = self.scene, form.case.tied_to or ()
        length = scene.state.tables[form.type].layout.key_length - 1
        for part in range(len(scope), length):
            if link := scene.parent_link(form.type, part):
                parents = [p for p in scene.findable[link.target] if p.key[: link.shared] == scope[: link.shared]]
                scope += (self.pick(self.pick(parents).texts(link.target_attribute)),)
            else:
                scope += (self.pick(scene.siblings(form.type, scope)).key[part],)
        return scope[:length]

    def _filled(self, form: Form, slots: list[Slot], key: Key, entity: Entity | None, given: Values) -> Values:
        values = dict(given)
        for slot in sorted(slots, key=lambda slot: slot.field != self.scene.name_fields[form.type]):
            if slot not in values:
                try:
                    values[slot] = self.inventor.value(form, slot, key, entity, values)
                except Unfit:
                    if slot.needed or entity:
                        raise
        return {slot: values[slot] for slot in form.slots if slot in values}

    def _may_change(self, slot: Slot, entity: Entity) -> bool:
        """An id is not for changing, unless it is a name."""
        is_id = slot.field in self.scene.model.types[entity.type].id_pointers
        if slot.as_recorded or (is_id and slot.field != self.scene.name_fields[entity.type]):
            return False
        return self._suits(slot, entity.type, entity.key[:-1])

    def _suits(self, slot: Slot, type_: str, scope: Key) -> bool:
        """Collections of one type may differ in their fields, as the tables of a database do."""
        entities = self.scene.entities[type_]
        holders = {entity.key[:-1] for entity in entities if at(entity.fields, slot.field or ()) is not MISSING}
        return not holders or scope in holders or holders == {entity.key[:-1] for entity in entities}
