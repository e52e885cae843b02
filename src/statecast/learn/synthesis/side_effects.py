"""What a write does to other entities: stamping the ones it refers to, and bringing new ones along."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from statecast.gate.taint import are_related
from statecast.learn import names
from statecast.learn.observe.sightings import Sighting
from statecast.learn.observe.steps import Step
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis.examples import Example, example_of
from statecast.learn.synthesis.explain import Explainer
from statecast.learn.synthesis.proposals.made_up import clock_of
from statecast.model.plans import Spawn, Touch
from statecast.rules.facts import Rule
from statecast.rules.fields import Constant, Take
from statecast.rules.guesses import guesses_in
from statecast.rules.links import Link
from statecast.state import Entity, Key
from statecast.values import MISSING, Json, at, nodes, spread, text_of
from statecast.values.clocks import read_clock

Stamps = dict[tuple[Link, str], dict[Step, bool]]
"""For a link and a clock field of its target, whether each step was seen to stamp it."""


def find_stamps(study: Study) -> Stamps:
    stamps: Stamps = defaultdict(dict)
    for subject in study.subjects.values():
        fields = {
            name for each in subject.versions[:5] for name, value in each.entity.fields.items() if read_clock(value)
        }
        clocks = sorted(name for name in fields if names.says_modified(name))
        causes = causes_of(study, subject) if clocks else {}
        for name in clocks if causes else ():
            for key, observed in _observations(study, subject, name).items():
                for (start, old), (end, new) in pairwise(sorted(observed.items())):
                    between = [each for each in causes.get(key, ()) if start < each[1].record.position <= end]
                    _blame(study, between, name, old, new, stamps)
    return stamps


def _blame(
    study: Study, causes: list[tuple[Link | None, Step]], name: str, old: Json, new: Json, stamps: Stamps
) -> None:
    if not causes or not (clock := read_clock(new)):
        return
    in_time = [each for each in causes if each[1].record.start + study.skew <= clock[0] + clock[1].resolution + 0.05]
    for link, step in causes:
        if link and (link, step) not in in_time:
            stamps[link, name].setdefault(step, False)
    if old != new and in_time and all(link for link, _ in in_time) and (link := in_time[-1][0]):
        stamps[link, name][in_time[-1][1]] = True


def causes_of(study: Study, subject: Subject) -> dict[Key, list[tuple[Link | None, Step]]]:
    """For each entity, the steps on it and on entities that refer to it, in order."""
    causes: dict[Key, list[tuple[Link | None, Step]]] = defaultdict(list)
    incoming = study.links_to(subject.name)
    for step, (before, after) in study.around.items():
        if step.type == subject.name and step.key:
            causes[step.key].append((None, step))
        for link in (link for link in incoming if link.source == step.type):
            versions = (before.get(step.type, step.old_key or ()), after.get(step.type, step.key or ()))
            for key in {target.key: None for each in versions if each for target in link.targets(before, each)}:
                causes[key].append((link, step))
    return causes


def _observations(study: Study, subject: Subject, name: str) -> dict[Key, dict[int, Json]]:
    observed: dict[Key, dict[int, Json]] = defaultdict(dict)
    for sighting in subject.seen.sightings:
        observed[sighting.key][sighting.record.position] = sighting.fields.get(name)
    for step in subject.steps:
        observed[step.key or ()][step.record.position] = step.shown.get(name)
    for link in study.links_to(subject.name):
        for entity, record, _ in (
            study.subjects[link.source].versions if link.embedded and name in study.pictures[link].followed else ()
        ):
            for copy in spread(at(entity.fields, link.field), ()):
                if target := link.named(study.moment(record).state, text_of(at(copy, link.inner)), entity.key):
                    observed[target.key][record.position] = at(copy, (name,))
    return {key: {position: value for position, value in values.items() if value} for key, values in observed.items()}


def find_touches(study: Study, stamps: Stamps, steps: list[Step]) -> tuple[Touch, ...]:
    touches = []
    for (link, name), verdicts in stamps.items():
        stamping, idle = ([step for step in steps if verdicts.get(step) is verdict] for verdict in (True, False))
        held = [version.entity.fields.get(name) for version in study.subjects[link.target].versions]
        if stamping and (clock := clock_of((name,), held)):
            members = (source for source, _ in nodes(stamping[0].call.body, 2, ("body",)))
            telling = (
                s
                for s in members
                if all((each.call.get(s) is not MISSING) == (each in stamping) for each in stamping + idle)
            )
            if not idle or (when := next(telling, None)):
                touches.append(Touch(link, clock, when if idle else None))
    return tuple(touches)


def find_offspring(study: Study) -> None:
    """An entity that no write of its own made came with the newest of the created entities that it points at."""
    memberships = {link.source for link in study.memberships}
    for subject in (each for each in study.subjects.values() if each.name not in memberships):
        made: dict[tuple[Link, str], list[Step]] = defaultdict(list)
        for link in (links := study.links_from(subject.name)):
            for step in study.subjects[link.target].steps:
                if step.kind == "create" and step.key:
                    made[link, link.pointing_at(Entity("", step.key, step.after))[0][1]].append(step)
        initial = {entity.key for entity in subject.initial}
        for first in (life.events[0] for life in subject.lives if made):
            if isinstance(first, Sighting) and first.key not in initial:
                entity, position = Entity("", first.key, first.fields), first.record.position
                parents = [
                    step
                    for link in links
                    for text in entity.texts(link.attribute)
                    for step in made[link, text]
                    if step.record.position < position and (step.key or ())[: link.shared] == first.key[: link.shared]
                ]
                parent = max(parents, key=lambda step: step.record.position, default=None)
                if parent and not any(
                    parent.record.position < each.position < position and are_related(each.path, subject.name)
                    for each in study.unmodelled
                ):
                    study.offspring.setdefault(parent, []).append(first)


def find_spawns(study: Study, examples: list[Example]) -> tuple[Spawn, ...]:
    spawns: list[Spawn] = []
    for subject in study.subjects.values():
        broods = {
            example: brood
            for example in examples
            if (brood := [s for s in study.offspring.get(example.step, ()) if s.shown.place.type is subject.seen.draft])
        }
        if len({len(brood) for brood in broods.values()}) == 1:
            alike = (dict(zip(broods, sightings, strict=True)) for sightings in zip(*broods.values(), strict=True))
            found = [_spawn(study, subject, each) for each in alike]
            spawns += filter(None, found) if all(found) else ()
    return tuple(spawns)


def _spawn(study: Study, subject: Subject, sightings: dict[Example, Sighting]) -> Spawn | None:
    examples = []
    for parent, first in sightings.items():
        base = example_of(study, parent.step)
        fields = dict(first.fields)
        facts = replace(
            base.facts, type=subject.name, key=list(first.key[:-1]), fields=fields, primary=parent.facts.fields
        )
        examples.append(Example(parent.step, facts, fields, {}, base.timed))
    sources = [source for source, _ in nodes(examples[0].facts.primary, 1, ("primary",))]
    explainer = Explainer(study, subject, examples, sources)
    explainer.explain((name,) for name in examples[0].wanted)
    scope: list[Rule] = []
    for part, text in enumerate(examples[0].facts.key):
        places = [*sources, *(("path", index) for index in range(len(examples[0].facts.call.path)))]
        giving = (s for s in places if all(text_of(each.facts.get(s)) == each.facts.key[part] for each in examples))
        scope.append(Take(source) if (source := next(giving, None)) else Constant(text))
    ids = subject.seen.draft.id_pointers
    is_unnamed = any(guesses_in(rule) for pointer, rule in explainer.rules.items() if pointer in ids)
    return (
        None
        if explainer.unexplained or is_unnamed
        else Spawn(subject.name, tuple(scope), tuple(explainer.rules.items()))
    )
