"""Values for a form's slots, after the fashion of those that the application holds."""

import re
from collections.abc import Mapping
from random import Random
from typing import Any

from statecast.state import Entity, Key
from statecast.tasks.english import is_sayable
from statecast.tasks.forms import Form, Slot
from statecast.tasks.scene import Scene, Unfit, shared_parts
from statecast.values import MISSING, Json, at, kind_of, same, spread, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import looks_random, slugify, stems, words

Values = dict[Slot, Any]
"""JSON, but for a reference, which is a list of entities."""

_WORDS = words(
    "alpine amber aspen atlas beacon birch canyon cedar cobalt comet coral delta ember falcon fjord garnet glacier "
    "hazel heron indigo ivory jasper juniper kestrel lagoon laurel linden lotus maple meadow mesa nimbus nova oasis "
    "onyx opal orchid osprey pebble prairie quartz raven ridge saffron sierra spruce summit tundra violet willow zephyr"
)
_VERBS = ("Review", "Document", "Simplify", "Audit", "Schedule", "Retire", "Test", "Prepare", "Update", "Plan")
_MATTERS = ("rollout", "checklist", "migration", "handover", "budget", "report", "backlog", "upgrade", "pilot")
_REMARKS = (
    *("Needed for", "Agreed during", "On hold until after", "Part of"),
    *("Checked as part of", "Follow up after", "Requested for", "Kept for"),
)
_PROSE = stems("description body comment note text content summary message info")
_EMAIL = re.compile(r"[\w.+-]+(@[\w.-]+)")
_VERSION = re.compile(r"(v?)\d+\.\d+(\.\d+)?")
_TRIES = 8


class Inventor:
    def __init__(self, scene: Scene, random: Random) -> None:
        self._scene, self._random = scene, random

    def value(self, form: Form, slot: Slot, key: Key, entity: Entity | None, chosen: Values) -> Any:
        """Something other than what `entity` has. `key` is the entity's, or the scope of a new one."""
        if slot.link:
            return self._targets(form, slot, key, entity, chosen)
        held = at(entity.fields, slot.field) if entity and slot.field else MISSING
        if slot.mode == "remove":
            return self._like(slot, [self._pick([part for part in spread(held, ()) if is_sayable(part)])])
        if derived := _following(slot, chosen):
            return derived
        for _ in range(_TRIES):
            value = self._invent(form, slot, key[: len(entity.key) - 1] if entity else key)
            is_new = not same(value, held) and not (slot.mode == "add" and _overlap(value, held))
            if is_sayable(value) and is_new and not (self.is_name(form, slot) and self._is_taken(form, slot, value)):
                return value
        raise Unfit

    def is_name(self, form: Form, slot: Slot) -> bool:
        return not slot.link and (
            slot.unique or (bool(slot.field) and slot.field == self._scene.name_fields[form.type])
        )

    def _invent(self, form: Form, slot: Slot, scope: Key) -> Json:
        specimens = self._specimens(form, slot, scope)
        specimen = self._pick(specimens)
        if slot.as_recorded:
            return self._pick(list(slot.sent))
        if isinstance(specimen, bool):
            return self._random.random() < 0.5
        if isinstance(specimen, list):
            return self._elements(slot, specimens)
        if (clock := read_clock(specimen)) and not self.is_name(form, slot):
            return clock[1].write(clock[0] + 86400 * self._random.randint(1, 120))
        if isinstance(specimen, int | float):
            return self._number(slot, [n for n in specimens if type(n) in (int, float)], self.is_name(form, slot))
        if not isinstance(specimen, str):
            return specimen
        if email := _EMAIL.fullmatch(specimen):
            return f"{self._word()}.{self._word()}{email[1]}"
        if self.is_name(form, slot):
            return self._name(slot, specimen)
        is_prose = stems(slot.label) & _PROSE and any(" " in text for text in specimens if isinstance(text, str))
        if is_prose and not stems(slot.label) - _PROSE:
            return f"{self._pick(_REMARKS)} the {self._word().title()} {self._pick(_MATTERS)}"
        return specimen

    def _specimens(self, form: Form, slot: Slot, scope: Key) -> list[Json]:
        """What was sent for this field, and what entities hold in it, where that is the same sort of thing."""
        scene, sent = self._scene, list(slot.sent)
        if slot.field:
            others = (
                o for f in scene.forms if f.type == form.type and f.case.tied_to == form.case.tied_to for o in f.slots
            )
            sent += [value for other in others if other.field == slot.field for value in other.sent]
            held = [at(entity.fields, slot.field) for entity in scene.siblings(form.type, scope)]
            is_converted = any(isinstance(v, str) and v.startswith("#") for v in sent) or any(map(read_clock, sent))
            sent += [] if is_converted or slot.mode != "set" else held
        kinds = {kind_of(value) for value in slot.sent}
        usable = [value for value in sent if value is not MISSING and is_sayable(value) and kind_of(value) in kinds]
        if not usable and stems(slot.label) & {"password", "secret"}:
            return [f"{self._word().title()}-{self._word()}-{self._random.randint(10, 99)}"]
        return list({repr(value): value for value in usable}.values())

    def _elements(self, slot: Slot, specimens: list[Json]) -> Json:
        elements = [element for specimen in specimens if isinstance(specimen, list) for element in specimen]
        if not elements or any(isinstance(element, dict | list) for element in elements):
            return self._pick(list(slot.sent))
        distinct = [element for element in dict.fromkeys(elements) if is_sayable(element)]
        return self._random.sample(distinct, min(len(distinct), self._random.randint(1, 2))) or self._pick([])

    def _number(self, slot: Slot, numbers: list[float], is_name: bool) -> Json:
        if is_name:
            return int(max(numbers)) + self._random.randint(20, 900)
        if stems(str(slot.source[-1])) & {"id", "status", "type", "code", "port", "version"} or len(numbers) < 3:
            return self._pick(numbers)
        drawn = self._random.uniform(min(numbers), max(numbers))
        if any(number != int(number) for number in numbers):
            return round(drawn * 4) / 4
        return int(round(drawn, -max(0, len(str(int(drawn))) - 2)))

    def _name(self, slot: Slot, specimen: str) -> str:
        word, random = self._word(), self._random
        if version := _VERSION.fullmatch(specimen):
            return f"{version[1]}{random.randint(3, 9)}.{random.randint(0, 12)}{'.0' if version[2] else ''}"
        if looks_random(specimen):
            return "".join(random.choice("0123456789") if letter.isdigit() else letter for letter in specimen)
        if len(specimen.split()) > 2 and slot.label != "name":
            return f"{self._pick(_VERBS)} the {word.title()} {self._pick(_MATTERS)}"
        first, joint, rest = [*re.split(r"([ _./-])", specimen, maxsplit=1), "", ""][:3]
        word = word.upper() if first.isupper() else word.title() if first[:1].isupper() else word
        return f"{word}{joint}{rest}"

    def _is_taken(self, form: Form, slot: Slot, value: Json) -> bool:
        held = (at(entity.fields, slot.field or ()) for entity in self._scene.entities[form.type])
        return any(text_of(value).casefold() == text_of(other).casefold() for other in held)

    def _targets(self, form: Form, slot: Slot, key: Key, entity: Entity | None, chosen: Values) -> list[Entity]:
        link = slot.link
        assert link
        held = entity.texts(link.attribute) if entity else []
        shared, homes = shared_parts(link), _homes(self._scene, entity)
        for other, value in chosen.items():
            if other.link and not other.many:
                homes = _homes(self._scene, value[0]) | homes | {other.link.target: value[0].key[-1]}
        home = homes.get(link.target) if not entity and link in self._scene.owners[form.type] else None
        targets = [
            target
            for target in self._scene.findable[link.target]
            if target.key[:shared] == key[:shared]
            and _overlap(target.texts(link.target_attribute), held) == (slot.mode == "remove")
            and not (entity and target.type == entity.type and self._leads_to(target, entity))
            and home in (None, target.key[-1])
            and all(homes.get(type_, own) == own for type_, own in _homes(self._scene, target).items())
        ]
        if link.source == link.target:  # Collections of one type may hold different things.
            holders = self._scene.siblings(form.type, key[: len(targets[0].key) - 1]) if targets else []
            used = {t.key[:-1] for holder in holders for t in link.targets(self._scene.state, holder)}
            targets = [target for target in targets if target.key[:-1] in used or not target.key[1:]]
        count = self._random.randint(1, 2) if slot.many and slot.mode != "remove" else 1
        return self._random.sample(targets, min(count, len(targets))) or self._pick([])

    def _leads_to(self, start: Entity, end: Entity) -> bool:
        """Whether a reference from `end` to `start` would close a circle."""
        links = [link for link in self._scene.model.types[start.type].links if link.target == start.type]
        line = [start]
        for entity in line:
            line += [t for link in links for t in link.targets(self._scene.state, entity) if t not in line]
        return any(entity.key == end.key for entity in line)

    def _like(self, slot: Slot, elements: list[Json]) -> Json:
        return elements if slot.many else elements[0]

    def _word(self) -> str:
        return self._random.choice(_WORDS)

    def _pick(self, choices: Any) -> Any:
        if not choices:
            raise Unfit
        return self._random.choice(choices)


def _following(slot: Slot, chosen: Mapping[Slot, Any]) -> Json:
    """A slug follows the name, and two members that give one field agree."""
    for other, value in chosen.items():
        if isinstance(value, str) and not other.link:
            if slot.field and other.field == slot.field:
                return value
            if slot.label in ("slug", "identifier") and other.label in ("name", "title", "model"):
                return slugify(value)
    return None


def live_together(scene: Scene, one: Entity, other: Entity) -> bool:
    homes = _homes(scene, one)
    return all(homes.get(type_, home) == home for type_, home in _homes(scene, other).items())


def _homes(scene: Scene, entity: Entity | None) -> dict[str, str]:
    """What the entity belongs to, by type. An issue takes a version of its own project."""
    if entity is None:
        return {}
    links = (link for link in scene.owners[entity.type] if link.field and link.target != entity.type)
    return {link.target: text for link in links for text in entity.texts(link.attribute)}


def _overlap(ours: Json, theirs: Json) -> bool:
    return not set(map(text_of, spread(ours, ()))).isdisjoint(map(text_of, spread(theirs, ())))
