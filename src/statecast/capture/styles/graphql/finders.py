"""A root field that fetches one entity, by its id or by another of its fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.exchanges import Call, follow
from statecast.capture.styles.graphql.layout import Layout
from statecast.capture.styles.graphql.payloads import Payload, payload_of
from statecast.capture.styles.graphql.schema import Arguments, Root, Row, Shape
from statecast.values import Json, Pointer, leaves, text_of


@dataclass(eq=False, repr=False)
class Finder:
    shape: Shape
    keys: dict[Pointer, str] = field(default_factory=dict)  # The stored field that each argument gives.
    fixed: dict[Pointer, Json] = field(default_factory=dict)  # Arguments that give none, and were always the same.
    payload: Payload = field(default_factory=Payload)

    def wanted(self, arguments: Arguments) -> dict[str, Json] | None:
        """The values of the entity that is asked for. None if the state cannot tell which one that is."""
        shape, wanted = self.shape, {}
        for pointer, value in leaves(dict(arguments)):
            if pointer in self.keys and type(value) in (str, int):
                wanted[self.keys[pointer]] = shape.plain_id(value) if self.keys[pointer] == shape.identity else value
            elif value is not None and self.fixed.get(pointer) != value:
                return None
        return wanted if shape.identity in wanted or (wanted and shape.listing) else None


def finder_of(layout: Layout, root: Root, calls: Sequence[Call]) -> Finder | None:
    """`calls` are those that succeeded."""
    places = sorted(root.member.places(), key=lambda found: len(found[0]))
    if not places or places[0][2] or not places[0][1].item:
        return None
    place, shape, _ = places[0]
    finder, rows = Finder(shape), {}
    others: dict[Pointer, list[Json]] = {}
    for call in calls:
        for shown in (shown for shown in follow(call.value, place) if shown in layout.sightings.ids):
            rows[call] = [row := layout.states.row(shape, layout.sightings.ids[shown], call.epoch)]
            for pointer, value in leaves(dict(call.field.arguments)):
                if key := _key(row, pointer, value):
                    finder.keys[pointer] = key
                elif value is not None:
                    others.setdefault(pointer, []).append(value)
    for pointer, values in others.items():
        finder.keys.pop(pointer, None)
        if len(values) == len(rows) and values.count(values[0]) == len(values):
            finder.fixed[pointer] = values[0]
    finder.payload = payload_of(layout.sightings, root.member, shape, rows)
    return finder if finder.keys else None


def _key(row: Row, pointer: Pointer, value: Json) -> str | None:
    names = [str(step) for step in pointer if vocabulary.joined(str(step)) not in vocabulary.OPERATORS]
    if not names or type(value) not in (str, int):
        return None
    member = row.shape.member_for(names[-1])
    if member and member.name not in (row.shape.identity, *row.shape.forms):
        return member.key({}) if text_of(row.fields.get(member.key({}))) == text_of(value) else None
    return row.shape.identity if row.shape.plain_id(value) == row.id else None
