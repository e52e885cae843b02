"""What stands around the entities in a root field's answer: `{ note { … } userErrors deletedId clientMutationId }`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.exchanges import Call, Shown, follow
from statecast.capture.styles.graphql.schema import Arguments, Guess, Member, Names, Row, Shape
from statecast.capture.styles.graphql.sightings import Sightings
from statecast.capture.styles.graphql.storing import stored
from statecast.values import MISSING, Json, Pointer, at, leaves, same, text_of


class Slot(NamedTuple):
    kind: str  # "id", "argument", "field", "count", "constant" or "guess".
    detail: Json = None

    def value(self, member: Member, arguments: Arguments, rows: Sequence[Row]) -> Json:
        match self.kind:
            case "id":
                ids = [row.shape.spelled_id(row.id) for row in rows]
                return ids if member.many else next(iter(ids), None)
            case "argument":
                sent = at(dict(arguments), self.detail)
                return None if sent is MISSING else member.entity.plain_id(sent) if member.entity else sent
            case "field":
                if not rows:
                    return None
                held = rows[0].fields.get(self.detail, MISSING)
                return Guess(held) if any(doubt[:1] == (self.detail,) for doubt in rows[0].doubts) else held
            case "count":
                return len(rows)
        return self.detail if self.kind == "constant" else Guess(self.detail)


class Example(NamedTuple):
    value: Json
    arguments: Arguments
    rows: Sequence[Row]


@dataclass(eq=False, repr=False)
class Payload:
    places: tuple[Names, ...] = ()  # Of the entities that the call is about.
    slots: dict[Names, Slot] = field(default_factory=dict)
    is_per_row: bool = False  # It is a list with one element for each of them.

    @property
    def is_bulk(self) -> bool:
        """Whether it can say that there were none."""
        return any(slot.kind == "count" for slot in self.slots.values()) or ("returning",) in self.places


def payload_of(sightings: Sightings, member: Member, shape: Shape, calls: dict[Call, list[Row]]) -> Payload:
    places = tuple(
        place
        for place, found, _ in member.places()
        if found is shape and all(_shows_only(sightings, call, place, rows) for call, rows in calls.items())
    )
    is_per_row = member.many and all(isinstance(c.value, list) and len(c.value) == len(r) for c, r in calls.items())
    payload = Payload(places, {}, is_per_row and member.shape is not None)
    examples: dict[tuple[Names, Member], list[Example]] = defaultdict(list)
    for call, rows in calls.items():
        parts = zip(call.value, ([row] for row in rows), strict=True) if payload.is_per_row else [(call.value, rows)]
        for value, own in parts:
            for place, inner, held in _slots_in(places, member, value, ()):
                examples[place, inner].append(Example(stored(sightings, inner, held), call.field.arguments, own))
    payload.slots = {place: _slot(place, inner, found) for (place, inner), found in examples.items()}
    return payload


def _shows_only(sightings: Sightings, call: Call, place: Names, rows: Sequence[Row]) -> bool:
    ids = {row.id for row in rows}
    return all(sightings.ids[shown] in ids for shown in follow(call.value, place) if shown in sightings.ids)


def _slots_in(
    places: Sequence[Names], member: Member, value: Json, here: Names
) -> Iterator[tuple[Names, Member, Json]]:
    if here in places:
        return
    if isinstance(value, list) and any(place[: len(here)] == here for place in places):
        for element in value:
            yield from _slots_in(places, member, element, here)
    elif isinstance(value, Shown) and member.shape and not member.shape.identity and not member.shape.is_mixed:
        for entry in value.entries:
            if inner := member.shape.members.get(entry.name):
                yield from _slots_in(places, inner, entry.value, (*here, entry.name))
    else:
        yield here, member, value


def _slot(place: Names, member: Member, examples: Sequence[Example]) -> Slot:
    for slot in _candidates(place, member, examples[0]):
        if all(same(slot.value(member, arguments, rows), value) for value, arguments, rows in examples):
            return slot
    value = examples[0].value
    named = [row.id for row in examples[0].rows] + [sent for _, sent in leaves(dict(examples[0].arguments))]
    quotes = isinstance(value, str) and any(type(v) in (str, int) and v and text_of(v) in value for v in named)
    is_free = quotes or type(value) in (int, float) or (isinstance(value, str) and any(map(str.isdigit, value)))
    is_constant = all(same(example.value, value) for example in examples)
    return Slot("constant" if is_constant and (len(examples) > 1 or not is_free) else "guess", value)


def _candidates(place: Names, member: Member, example: Example) -> Iterator[Slot]:
    name = place[-1] if place else ""
    sent: list[Pointer] = [pointer for pointer, _ in leaves(dict(example.arguments)) if pointer]
    if name in vocabulary.ECHOES:
        yield Slot("argument", (*sent[0][:1], name) if sent and len(sent[0]) > 1 else (name,))
    if not example.value or example.value is True:
        return
    if not member.entity:
        if not name or vocabulary.COUNTS.intersection(vocabulary.singulars(name)):
            yield Slot("count")
        yield Slot("id")
    for row in example.rows[:1]:
        for key in row.fields:
            about = set(vocabulary.without_id(key))
            if (about & set(member.entity.noun) and vocabulary.is_id_name(key)) if member.entity else key == name:
                yield Slot("field", key)
    for pointer in sent:
        if pointer[-1] == name or (member.entity and vocabulary.is_id_name(str(pointer[-1]))):
            yield Slot("argument", pointer)
