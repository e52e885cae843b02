"""Recorded objects as the plain API holds them: one record for each entity, with ids in place of the others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from statecast.capture.styles.graphql.exchanges import Shown
from statecast.capture.styles.graphql.schema import Member, Row, Shape
from statecast.capture.styles.graphql.selections import TYPENAME
from statecast.capture.styles.graphql.sightings import Sightings
from statecast.values import Json

Fields = dict[str, Json]


def stored(sightings: Sightings, member: Member, value: Json) -> Json:
    if member.refers:
        return member.refers.plain_id(value)
    if member.shape and isinstance(value, list):
        return [stored(sightings, member, element) for element in value]
    if not isinstance(value, Shown):
        return value
    shape = sightings.shape_of(member, value)
    if value not in sightings.ids:
        return _fields(sightings, shape, value)
    id_ = sightings.ids[value]
    return id_ if shape is member.shape else f"{shape.title}:{id_}"  # In a union.


def _fields(sightings: Sightings, shape: Shape, shown: Shown) -> Fields:
    fields: Fields = {shape.identity or "": sightings.ids[shown]} if shown in sightings.ids else {}
    for name, arguments, value in shown.entries:
        member = shape.members.get(name)
        if name == TYPENAME and shape.is_mixed:
            fields[name] = value
        elif member and not member.listing and name not in (shape.identity, *shape.forms):
            held = stored(sightings, member, value)
            if not (member.stored and isinstance(held, dict)):  # An entity that was shown without its id.
                fields[member.key(arguments)] = filled(member, fields.get(member.key(arguments), held), held)
    return fields


def filled(member: Member | None, value: Json, other: Json) -> Json:
    """A value object with the members that only another selection of it asked for."""
    if member is None or member.shape is None or member.shape.is_mixed:
        return value
    if isinstance(value, list) and isinstance(other, list) and len(value) == len(other):
        return [filled(member, *pair) for pair in zip(value, other, strict=True)]
    if isinstance(value, dict) and isinstance(other, dict):
        return other | _completed(member.shape, value, other)
    return value


def _completed(shape: Shape, fields: Fields, other: Fields) -> Fields:
    return {key: filled(shape.members.get(key.partition("(")[0]), held, other.get(key)) for key, held in fields.items()}


def fill_through(member: Member, values: Sequence[Json]) -> list[Json]:
    """Each of a value's versions, filled from its neighbours."""
    found = list(values)
    for index in range(1, len(found)):
        found[index] = filled(member, found[index], found[index - 1])
    for index in reversed(range(len(found) - 1)):
        found[index] = filled(member, found[index], found[index + 1])
    return found


class States:
    """What each epoch showed of each entity, in all of its operations together."""

    def __init__(self, sightings: Sightings) -> None:
        self.versions: dict[tuple[Shape, Json], dict[int, Fields]] = defaultdict(dict)
        for shape, lives in sightings.lives.items():
            for id_, life in lives.items():
                versions = self.versions[shape, id_]
                for sighting in life:
                    fields, earlier = _fields(sightings, shape, sighting.shown), versions.get(sighting.call.epoch, {})
                    versions[sighting.call.epoch] = earlier | fields | _completed(shape, earlier, fields)
                self._fill_values(shape, versions)

    def at(self, shape: Shape, id_: Json, epoch: int) -> Fields:
        return self.versions.get((shape, id_), {}).get(epoch, {})

    def row(self, shape: Shape, id_: Json, epoch: int) -> Row:
        """With the fields from other epochs too that were never seen to change."""
        steady: Fields = {}
        changed = set()
        for fields in self.versions.get((shape, id_), {}).values():
            changed |= {name for name, value in fields.items() if steady.setdefault(name, value) != value}
        return Row(shape, {name: steady[name] for name in steady if name not in changed} | self.at(shape, id_, epoch))

    @staticmethod
    def _fill_values(shape: Shape, versions: dict[int, Fields]) -> None:
        for member in (member for member in shape.members.values() if member.shape and not member.entity):
            for key in {member.key(arguments) for arguments in member.variants}:
                showing = [fields for fields in versions.values() if key in fields]
                for fields, value in zip(showing, fill_through(member, [each[key] for each in showing]), strict=True):
                    fields[key] = value
