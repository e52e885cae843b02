"""Entities that changed by no rule after a write to an entity that refers to them.

What changed is unknown, but which entity it was is not. Such a write marks that entity doubtful, so only the answers
that show it are labelled stale.
"""

from collections import defaultdict

from statecast.capture import Route
from statecast.learn import names
from statecast.learn.observe.sightings import Sighting
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis.side_effects import causes_of
from statecast.rules.links import Link
from statecast.state import Key
from statecast.values import same
from statecast.values.clocks import read_clock

Drift = dict[Route, dict[Link, set[Key]]]  # With the entities that were seen to change.


def find_drift(study: Study) -> Drift:
    drift: Drift = defaultdict(dict)
    for subject in study.subjects.values():
        causes = causes_of(study, subject) if study.links_to(subject.name) else {}
        spells: list[tuple[Key, bool, set[tuple[Route, Link]]]] = []
        for life in (life for life in subject.lives if life.key in causes):
            seen_at: dict[object, int] = {}
            for sighting in life.sightings:
                since, position = seen_at.get(sighting.shown, -1), sighting.record.position
                between = {
                    (s.route, link) for link, s in causes[life.key] if link and since < s.record.position < position
                }
                if between and not subject.is_initial(sighting.record):
                    spells.append((life.key, _has_drifted(study, subject, sighting), between))
                seen_at[sighting.shown] = position
        harmless = {cause for _, drifted, between in spells if not drifted for cause in between}
        for key, between in ((key, between) for key, drifted, between in spells if drifted):
            for route, link in sorted(between - harmless or between, key=lambda cause: study.links.index(cause[1])):
                drift[route].setdefault(link, set()).add(key)
    return drift


def _has_drifted(study: Study, subject: Subject, sighting: Sighting) -> bool:
    state = study.state_before(sighting.record)
    if (entity := state.get(subject.name, sighting.key)) is None:
        return False
    held = study.reader(state).complete(entity)
    return any(
        not same(held[name], value) and not (read_clock(value) and names.says_modified(name))
        for name, value in sighting.fields.items()
        if name in held
        and name not in subject.seen.volatile
        and not (name in subject.derived and isinstance(value, dict))
    )
