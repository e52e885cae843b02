"""Recorded list reads, each beside the entities that it could have listed."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass

from statecast.capture import Record
from statecast.learn import priors
from statecast.learn.observe.sightings import Reading, Shown, free_arguments
from statecast.learn.observe.survey.places import complete, key_in
from statecast.learn.study import Study, Subject
from statecast.model.types import where_of
from statecast.model.views import line_of
from statecast.rules.conditions import Column
from statecast.rules.facts import Call, Source
from statecast.rules.links import Reader
from statecast.rules.pages import Habits, Page
from statecast.rules.roles import Query, Role, understand
from statecast.rules.selections import Arrangement
from statecast.state import Entity, Key, Where
from statecast.values import Json, Pointer, kind_of


@dataclass(eq=False)
class Trial:
    reading: Reading
    arguments: dict[Source, Json]
    where: Where
    reader: Reader
    pool: list[Entity]
    listed: list[Entity]
    initial: bool
    # Shared by a route's trials, since the pages of one list would each sort the same pool, which is kept for its id.
    arranged: dict[tuple[int, Arrangement], tuple[list[Entity], list[Entity]]]

    @property
    def record(self) -> Record:
        return self.reading.record

    @property
    def call(self) -> Call:
        return self.reading.call

    def run(self, habits: Habits, roles: Mapping[Source, Role]) -> tuple[Query, Page] | None:
        if (query := understand(roles, self.arguments)) is None:
            return None
        arrangement = habits.arrangement(query)
        if (place := (id(self.pool), arrangement)) not in self.arranged:
            self.arranged[place] = self.pool, arrangement.of(self.reader, self.pool)
        return query, habits.cut(self.call, self.reader, self.pool, self.arranged[place][1], query)

    def passes(self, habits: Habits, roles: Mapping[Source, Role]) -> bool | None:
        """None when the roles do not claim to answer it."""
        if (ran := self.run(habits, roles)) is None:
            return None
        ours, theirs = ([entity.key for entity in each] for each in (ran[1].shown, self.listed))
        return ours == theirs if habits.order or ran[0].sort else set(ours) == set(theirs)


def trials_of(study: Study, subject: Subject, shown: Shown) -> list[Trial]:
    trials: dict[object, Trial] = {}
    lost = _lost_after(study, subject)
    losses = sorted(set(lost.values()))
    pools: dict[object, tuple[list[Entity], set[Key]]] = {}  # Each with the entities that may be gone by then.
    arranged: dict[tuple[int, Arrangement], tuple[list[Entity], list[Entity]]] = {}
    later = [each for each in shown.readings if not subject.is_initial(each.record)]
    earlier = [each for each in shown.readings if subject.is_initial(each.record)]
    for reading in earlier + later[:: len(later) // priors.MOST_LATER_READS + 1]:
        state, unsure = study.moment(reading.record)
        listed = [entity for each in reading.sightings if (entity := state.get(subject.name, each.key))]
        if reading.cut_down and not study.strict:
            keys = (complete(key_in(shown.place, reading.call, found)) for found in shown.place.objects(reading.record))
            listed = [entity for key in keys if key and (entity := state.get(subject.name, key))]
        if (reading.cut_down and study.strict) or len(listed) != len(shown.place.objects(reading.record)):
            continue
        where = where_of(shown.place.addresses[0], reading.call)
        held = {entity.key for entity in listed}
        era = state, where, unsure, bisect(losses, reading.record.position)
        if era not in pools:
            found = state.find(subject.name, where)
            doubted = {each.key for each in found if each.uncertain or (subject.name, each.key) in unsure}
            doubted.update(key for key, position in lost.items() if reading.record.position >= position)
            pools[era] = [entity for entity in found if entity.key not in doubted], doubted
        pool, doubted = pools[era]
        if held & doubted:
            pool = [each for each in state.find(subject.name, where) if each.key in held or each.key not in doubted]
        arguments, initial = free_arguments(shown.place, reading.call), subject.is_initial(reading.record)
        trials[line_of(reading.call), state] = Trial(
            reading, arguments, where, study.reader(state), pool, listed, initial, arranged
        )
    return list(trials.values())


def _lost_after(study: Study, subject: Subject) -> dict[Key, int]:
    """For each entity, the first unmodelled write after its last sign of life, which may have removed it."""
    positions = [each.position for each in study.unmodelled]
    indexes = {life.key: bisect(positions, life.events[-1].record.position) for life in subject.lives if positions}
    return {key: positions[index] for key, index in indexes.items() if index < len(positions)}


def columns_of(subject: Subject) -> dict[Column, str]:
    """The scalar fields two levels down, through arrays, each with the JSON type of its values."""
    columns: dict[Column, str] = {}

    def visit(value: Json, pointer: Pointer) -> None:
        if isinstance(value, list):
            for element in value[:3]:
                visit(element, pointer)
        elif isinstance(value, dict):
            if pointer and value.keys() >= {"key", "value"}:
                columns[Column(pointer, "")] = "pairs"
            for name, member in value.items() if len(pointer) < 2 else ():
                visit(member, (*pointer, name))
        elif value is not None:
            columns.setdefault(Column(pointer), kind_of(value))

    for version in subject.versions[:: len(subject.versions) // priors.COLUMN_SAMPLES + 1]:
        visit(version.entity.fields, ())
    return dict(sorted(columns.items(), key=lambda each: len(each[0].pointer)))
