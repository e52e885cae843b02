"""A write in the words of someone who asks for it."""

from collections.abc import Mapping
from random import Random
from typing import Any

from statecast.state import Entity
from statecast.tasks.english import a, listed, said
from statecast.tasks.forms import Slot
from statecast.tasks.scene import Scene, Unfit, shared_parts
from statecast.tasks.sketch import Act


class Phrases:
    def __init__(self, scene: Scene, random: Random) -> None:
        self._scene, self._random = scene, random

    def change(self, act: Act, subject: str, spoken: Mapping[Slot, str] | None = None) -> str:
        """`spoken` has other words for some of the values."""
        form, values = act.form, self._values(act, spoken)
        if form.effect == "delete":
            return f"{'permanently ' if form.case.guard else ''}delete {subject}{self._with(act, values)}"
        if form.verb:
            verb = form.verb if " " not in form.verb or not act.values else f"{form.verb} on"
            return f"{verb} {subject}{self._with(act, values)}"
        if not values:
            raise Unfit
        (slot, value), *others = values.items()
        if not others and slot.mode == "set" and " whose " not in subject and not slot.many:
            if slot.field == self._scene.name_fields[form.type] and slot.label == "name":
                return f"rename {subject} to {value}"
            if not isinstance(act.values[slot], bool):
                return f"{self._random.choice(['set', 'change'])} the {slot.label} of {subject} to {value}"
        clauses = listed([_clause(slot, act.values[slot], value) for slot, value in values.items()])
        if subject.startswith("the ") and self._random.random() < 0.5:
            return f"find {subject}, and {clauses}"
        return f"for {subject}, {clauses}"

    def create(self, act: Act, parent: str | None = None, spoken: Mapping[Slot, str] | None = None) -> str:
        """`parent` is what to call the entity whose collection it goes into, when that is new."""
        scene, type_, values = self._scene, act.form.type, self._values(act, spoken)
        name = next((slot for slot in values if slot.field == scene.name_fields[type_] and not slot.link), None)
        called = ""
        if name and name.label in ("name", "title", "subject"):
            called = f" {'named' if name.label == 'name' else 'titled'} {values.pop(name)}"
        place = f" {scene.within(type_)} {parent}" if parent else scene.place(type_, act.scope)
        homes = (slot for slot in values if slot.link and slot.label == scene.nouns[slot.link.target] and not slot.many)
        if not place and (home := next((slot for slot in homes if slot.link in scene.owners[type_]), None)):
            del values[home]
            place = f" {scene.within(type_)} {(spoken or {}).get(home) or scene.describe(act.values[home][0])}"
        verb = act.form.verb or self._random.choice(["create", "add"])
        return f"{verb} {a(scene.nouns[type_])}{called}{place}{self._with(act, values)}"

    def _values(self, act: Act, spoken: Mapping[Slot, str] | None) -> dict[Slot, str]:
        """Where several members give one field, it is said once."""
        slots = {slot.field or slot.source: slot for slot in reversed(act.values)}
        spoken = spoken or {}
        return {s: spoken.get(s) or self._value(s, act.values[s]) for s in act.values if s in slots.values()}

    def _value(self, slot: Slot, value: Any) -> str:
        if not slot.link:
            return said(value)
        targets: list[Entity] = value
        return listed([self._scene.mention(target, shared_parts(slot.link)) for target in targets])

    def _with(self, act: Act, values: Mapping[Slot, str]) -> str:
        parts = []
        for slot, value in values.items():
            if isinstance(flag := act.values[slot], bool):
                parts.append(f'"{slot.label}" turned {"on" if flag else "off"}')
            elif slot.link and not value.startswith('"'):
                parts.append(f"{value} as its {slot.label}")
            else:
                parts.append(f"no {slot.label}" if value == "[]" else f"{slot.label} {value}")
        # A semicolon keeps apart the parts that are lists or descriptions themselves.
        if parts[1:] and any(" and " in part or " whose " in part for part in parts):
            return f", with {'; '.join(parts[:-1])}; and {parts[-1]}"
        return f", with {listed(parts)}" if parts else ""


def _clause(slot: Slot, value: Any, spoken: str) -> str:
    if isinstance(value, bool):
        return f'turn "{slot.label}" {"on" if value else "off"}'
    if slot.mode == "add":
        return f"add {spoken} to the {slot.label}"
    if slot.mode == "remove":
        return f"remove {spoken} from the {slot.label}"
    return f"make the {slot.label} exactly {spoken}" if slot.many else f"set the {slot.label} to {spoken}"
