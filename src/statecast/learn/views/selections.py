"""Arguments that choose the members of each listed entity, such as `fields=id,title`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from statecast.learn.observe.sightings import Reading, Shown, free_arguments
from statecast.learn.observe.survey.places import projects
from statecast.learn.study import Study, Subject
from statecast.model.types import Projection, where_of
from statecast.rules.facts import Source
from statecast.rules.pages import Habits
from statecast.rules.roles import Role, Select, names_in, understand
from statecast.values import same


def find_selections(
    study: Study, subject: Subject, shown: Shown, projection: Projection, habits: Habits, roles: Mapping[Source, Role]
) -> Iterator[tuple[Source, Select]]:
    """Each one must give back every line that names only plain members, with the other arguments' roles."""

    def reproduces(reading: Reading, roles: Mapping[Source, Role]) -> bool | None:
        if (query := understand(roles, free_arguments(shown.place, reading.call))) is None:
            return None
        state = study.state_before(reading.record)
        reader, pool = study.reader(state), state.find(subject.name, where_of(shown.place.addresses[0], reading.call))
        page = habits.run(reading.call, reader, pool, query)
        ours = [query.selected(projection.of(reader.complete(each))) for each in page.shown]
        return same(ours, shown.place.objects(reading.record))

    for source, role in proposed_selections(shown, projection).items():
        outcomes = {reproduces(each, {**roles, source: role}) for each in _asking(shown)[source]}
        if True in outcomes and False not in outcomes:
            yield source, role


def proposed_selections(shown: Shown, projection: Projection) -> dict[Source, Select]:
    proposed = {}
    for source, (first, *_) in _asking(shown).items():
        unasked = set(next(iter(shown.place.objects(first.record)), ())) - set(names_in(first.call.get(source)))
        proposed[source] = Select(frozenset(projection.names), frozenset(unasked))
    return proposed


def _asking(shown: Shown) -> dict[Source, list[Reading]]:
    asking: dict[Source, list[Reading]] = {}
    for reading in (each for each in shown.readings if each.cut_down):
        for source in (each for each in reading.shaping if projects(each, reading.call.get(each))):
            asking.setdefault(source, []).append(reading)
    return asking
