"""Variant lines: those on which an argument makes an entity show more or fewer members than on the others."""

from collections.abc import KeysView

from statecast.learn import names, priors
from statecast.learn.observe.sightings import Epochs, Reading, Seen, Shown, free_arguments
from statecast.learn.observe.survey.places import projects
from statecast.rules.facts import Source
from statecast.values import Json
from statecast.values.words import stems

Asked = dict[Reading, dict[Source, Json]]
Members = dict[Reading, dict[str | None, KeysView[str]]]  # The member names of each entity shown, by id.


def mark_variants(seen: Seen, epochs: Epochs) -> None:
    places = [shown for shown in seen.shown if not shown.place.part]
    asked: Asked = {each: free_arguments(shown.place, each.call) for shown in places for each in shown.readings}
    members: Members = {
        each: {seen.draft.id_of(found): found.keys() for found in shown.place.objects(each.record)}
        for shown in places
        for each in shown.readings
    }
    shaping = {shown: _shaping_arguments(shown, asked, members, epochs) for shown in places}
    plain = {each for shown in places for each in shown.readings if not shaping[shown] & asked[each].keys()}
    plain_names = {name for each in plain for found in members[each].values() for name in found}
    for shown in places if plain_names else ():
        usual = {id_: set(found) for each in shown.readings if each in plain for id_, found in members[each].items()}
        for reading in (each for each in shown.readings if each not in plain):
            projecting = any(projects(*pair) for pair in asked[reading].items())
            typical = min(usual.values(), key=len, default=plain_names) if projecting else set()
            lacking = [(usual.get(id_, typical) - found, found) for id_, found in members[reading].items()]
            extras = {name for found in members[reading].values() for name in found} - plain_names
            if extras or any(gone for gone, _ in lacking):
                reading.shaping = tuple(source for source in asked[reading] if source in shaping[shown])
                reading.extras = frozenset(extras)
                reading.cut_down = any(gone and (projecting or len(gone) >= len(kept)) for gone, kept in lacking)


def _shaping_arguments(shown: Shown, asked: Asked, members: Members, epochs: Epochs) -> set[Source]:
    """Those with the usual names, and those with which one entity showed other members than without."""
    found = {s for each in shown.readings for s, given in asked[each].items() if _expands(s) or projects(s, given)}
    readings = sorted((each for each in shown.readings if not found & asked[each].keys()), key=lambda e: len(asked[e]))
    barest = (each for each in readings if len(asked[each]) == len(asked[readings[0]]))
    bare_names = {name for each in barest for kept in members[each].values() for name in kept}
    base: dict[str | None, Reading] = {}
    for reading in readings:
        for id_, kept in members[reading].items():
            first = base.setdefault(id_, reading)
            gone, added = members[first][id_] - kept, kept - members[first][id_] - bare_names
            # Across a write, a member may come or go because the entity changed.
            if added or (gone and (len(gone) >= len(kept) or epochs.of(first.record) == epochs.of(reading.record))):
                found |= asked[reading].keys() - asked[first].keys()
    return found


def _expands(source: Source) -> bool:
    said = stems(names.innermost(source[-1]))
    return bool(said) and said <= priors.EXPANDING_WORDS
