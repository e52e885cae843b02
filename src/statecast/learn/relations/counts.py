"""Stored numbers that go up and down by one as the entities that point at theirs come and go.

A tally needs the entities themselves. This needs only the writes, so it holds where they were never listed.
"""

from __future__ import annotations

from itertools import pairwise

from statecast.learn import names, priors
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis.side_effects import causes_of
from statecast.model.types import shown_name
from statecast.rules.links import Link
from statecast.values import Pointer, at, nodes
from statecast.values.words import stems

_STEPS = {"create": 1, "update": 0, "delete": -1}


def find_counts(study: Study) -> list[tuple[Link, Pointer]]:
    return [
        found for subject in study.subjects.values() if study.links_to(subject.name) for found in _of(study, subject)
    ]


def _of(study: Study, subject: Subject) -> list[tuple[Link, Pointer]]:
    sample = subject.versions[0].entity.fields if subject.versions else {}
    numbers = [
        pointer for pointer, value in nodes(sample, 3) if type(value) is int and pointer[0] not in subject.derived
    ]
    causes, found = causes_of(study, subject), []
    for link in study.links_to(subject.name):
        noun = names.core(names.noun(link.source))
        for pointer in (
            pointer for pointer in numbers if stems(shown_name(pointer[-1])) <= noun | priors.COUNTING_WORDS
        ):
            spells = []
            for life in subject.lives:
                seen = [(each.record.position, at(each.fields, pointer)) for each in life.sightings]
                for (since, old), (until, new) in pairwise(pair for pair in seen if type(pair[1]) is int):
                    steps = (
                        step
                        for by, step in causes.get(life.key, ())
                        if by == link and since < step.record.position < until
                    )
                    spells.append((new - old, sum(_STEPS[step.kind] for step in steps)))
            if any(moved for moved, _ in spells) and all(moved == expected for moved, expected in spells):
                found.append((link, pointer))
    return found
