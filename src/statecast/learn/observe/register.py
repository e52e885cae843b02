"""Looking up the entities that reads showed, at any time, and the ids that writes answered with."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from functools import lru_cache

from statecast.capture import Capture, Record
from statecast.engine.calls import recorded_call
from statecast.gate.checks import is_absence
from statecast.learn import names
from statecast.learn.observe import shapes
from statecast.learn.observe.sightings import Seen, Sighting
from statecast.learn.observe.survey.places import collection_of
from statecast.model.types import where_of
from statecast.state import Attribute, Entity, Where
from statecast.values import Json, nodes, spread, text_of
from statecast.values.words import akin, looks_random


class Register:
    """Finds the entities that reads showed, at any time, by any attribute."""

    def __init__(self, capture: Capture, seen: Seen) -> None:
        self.capture, self.seen = capture, seen
        self._by: dict[Attribute, dict[str, list[Sighting]]] = {}

    def showing(self, attribute: Attribute, text: str) -> list[Sighting]:
        if attribute not in self._by:
            self._by[attribute] = defaultdict(list)
            for sighting in self.seen.sightings:
                for each in Entity("", sighting.key, sighting.fields).texts(attribute):
                    self._by[attribute][each].append(sighting)
        return self._by[attribute].get(text, [])

    def around(self, where: Where, position: int) -> tuple[Sighting | None, Sighting | None]:
        """The last sighting with these values before a position, and the first after it."""
        sightings = self.showing(*where[-1]) if where else self.seen.sightings
        cut = bisect_left(sightings, position, key=lambda sighting: sighting.record.position)

        def first(indexes: range) -> Sighting | None:
            found = (sightings[index] for index in indexes)
            return next((each for each in found if Entity("", each.key, each.fields).meets(where)), None)

        return first(range(cut - 1, -1, -1)), first(range(cut, len(sightings)))

    def was_missed(self, sighting: Sighting, until: Record) -> bool:
        """Whether a read of the entity's address has found nothing since, as after its parent was deleted."""
        entity = Entity("", sighting.key, sighting.fields)
        for place in (shown.place for shown in self.seen.shown if not shown.place.is_list):
            for record in place.route.records:
                if sighting.record.position < record.position < until.position and is_absence(record):
                    call = recorded_call(place.route, record)
                    if any(entity.meets(where_of(address, call)) for address in place.addresses):
                        return True
        return False

    def is_new(self, where: Where, record: Record) -> Sighting | None:
        """The first sighting, if no read that finished before `record` began showed it."""
        _, first = self.around(where, 0)
        return first if first and first.record.end > record.start else None


@lru_cache(maxsize=4096)
def lone_ids(record: Record) -> list[tuple[object, str]]:
    """The ids that an answer may give without showing the entity, each with its member's name."""
    found: list[tuple[object, Json]] = [("", record.answer)] if record.answer_is_json else []
    members = [(pointer[-1], value) for pointer, value in nodes(record.answer, 2)]
    found += [each for each in members if len(members) == 1 or names.identity_rank(each[0]) <= 6]
    if record.location:
        found.append(("", collection_of(record.location.rstrip("/")).rpartition("/")[2].removesuffix(".json")))
    return [(name, text_of(value)) for name, given in found for value in spread(given, ())[:1] if shapes.is_name(value)]


def returning_writes(register: Register, writes: list[Record]) -> list[Record]:
    """The writes whose answer gave an id that the type's reads show only from then on."""
    draft = register.seen.draft
    return [
        record
        for record in ([] if draft.is_document else writes)
        for name, id_ in (lone_ids(record) if record.succeeded else ())
        if (looks_random(id_) or akin(name, names.noun(draft.name)))
        and register.is_new(((draft.id_part, id_),), record)
    ]
