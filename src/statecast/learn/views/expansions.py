"""Arguments that add related entities to an answer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from statecast.learn.observe.sightings import Reading, Shown, free_arguments
from statecast.learn.observe.survey.places import projects
from statecast.learn.study import Study, Subject
from statecast.rules.derived import Joined, Mirror, Picture
from statecast.rules.facts import Source
from statecast.rules.links import Derivation, Reader
from statecast.rules.roles import Expand, texts_of
from statecast.state import Entity
from statecast.values import MISSING, Json, Pointer, at, leaves, nodes, same, spread


class _Sample(NamedTuple):
    reader: Reader
    entity: Entity
    extra: dict[str, Json]  # The members that only the variant showed.


def find_expansions(study: Study, subject: Subject, shown: Shown) -> dict[Source, Expand]:
    """The variants whose extra members are all entities that references lead to. Asking for every field adds none."""
    groups: dict[tuple[Source, str], list[_Sample]] = {}
    tables: dict[Source, dict[str, tuple[tuple[Pointer, Derivation], ...]]] = {}
    for reading in (each for each in shown.readings if len(each.shaping) == 1):
        source = reading.shaping[0]
        if projects(source, reading.call.get(source)):
            tables[source] = {"*": ()}
        elif len(texts := texts_of(reading.call.get(source))) == 1 and not reading.cut_down:
            groups.setdefault((source, texts[0]), []).extend(_samples(study, subject, shown, reading))
    for (source, text), samples in groups.items():
        if found := _explained(study, subject, samples):
            tables.setdefault(source, {})[text] = tuple(found.items())
    for reading in (each for each in shown.readings if each.sightings and not each.shaping):
        for source in tables.keys() & free_arguments(shown.place, reading.call).keys():
            tables[source] = dict.fromkeys(texts_of(reading.call.get(source)), ()) | tables[source]
    return {source: Expand(table) for source, table in tables.items()}


def _samples(study: Study, subject: Subject, shown: Shown, reading: Reading) -> Iterator[_Sample]:
    state = study.moment(reading.record).state
    for sighting, found in zip(reading.sightings, shown.place.objects(reading.record), strict=False):
        if entity := state.get(subject.name, sighting.key):
            yield _Sample(study.reader(state), entity, {name: found[name] for name in found if name in reading.extras})


def _explained(study: Study, subject: Subject, samples: list[_Sample]) -> dict[Pointer, Derivation] | None:
    found: dict[Pointer, Derivation] = {}
    for pointer in dict.fromkeys(pointer for each in samples for pointer, _ in nodes(each.extra, 2)):
        values = [at(each.extra, pointer) for each in samples]
        for join in () if pointer[:1] in found else _joins(study, subject, values):
            if all(same(join.value(each.reader, each.entity, MISSING), at(each.extra, pointer)) for each in samples):
                found[pointer] = join
                break
    pointers = (pointer for each in samples for pointer, _ in leaves(each.extra) if pointer)
    return found if all(pointer[:1] in found or pointer[:2] in found for pointer in pointers) else None


def _joins(study: Study, subject: Subject, values: list[Json]) -> Iterator[Derivation]:
    objects = [each for value in values for each in spread(value, ()) if isinstance(each, dict)]
    if objects:
        picture = Picture(tuple(dict.fromkeys(name for each in objects for name in each)))
        yield from (Joined(link, picture, [] not in values) for link in study.links_from(subject.name))
        yield from (Mirror(link, picture) for link in study.links_to(subject.name))
