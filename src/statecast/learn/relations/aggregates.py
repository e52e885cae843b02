"""Fields that sum up other entities: counters, sums, depths, and the other side of a reference."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from statecast.learn import names, priors
from statecast.learn.observe.sightings import Sighting
from statecast.learn.study import Study, Subject
from statecast.model.types import Fact, shown_name
from statecast.rules.derived import Borrowed, Copy, Depth, Mirror, Picture, Tally
from statecast.rules.links import Link, Reader
from statecast.state import Entity, Key, State, Where
from statecast.values import MISSING, Json, at, kind_of, nodes, same, spread, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import akin, stems


class Sample(NamedTuple):
    reader: Reader
    entity: Entity
    shown: dict[str, Json]
    ordinal: int
    whole: bool  # A member that it lacks is absent, not just left out.


def find_aggregates(study: Study) -> None:
    for subject in study.subjects.values():
        if not (incoming := study.links_to(subject.name)):
            continue
        samples = _samples(study, subject)
        for name in dict.fromkeys(name for sample in samples for name in sample.shown):
            if isinstance(subject.derived.get(name), Borrowed):
                continue
            if shown_name(name) in subject.sent or isinstance(subject.seen.draft.attribute((name,)), int):
                continue
            evidence = [each for each in samples if name in each.shown]
            if not (filled := [each.shown[name] for each in evidence if each.shown[name]]):
                continue
            found: Tally | Depth | Mirror | None = None
            if all(kind_of(value) == "number" and not read_clock(value) for value in filled):
                found = _counter(study, subject, name, incoming, evidence) or _named_counter(
                    study, subject, name, incoming, evidence
                )
            elif all(isinstance(value, list) for value in filled):
                found = _mirror(study, name, incoming, [each for each in samples if each.whole or name in each.shown])
            if found:
                _adopt(study, subject, name, found, evidence)


def _adopt(study: Study, subject: Subject, name: str, found: Tally | Depth | Mirror, evidence: list[Sample]) -> None:
    subject.derived[name] = found
    study.readers.clear()
    study.links = [link for link in study.links if (link.source, link.field) != (subject.name, (name,))]
    if isinstance(found, Mirror) and found.link.many:
        study.on_delete.setdefault(found.link, "clear")  # Two sides of one relation.
    subject.facts.append(Fact(f"/{name} is {found.describe()}", tuple(dict.fromkeys(e.ordinal for e in evidence))[:5]))


def _samples(study: Study, subject: Subject) -> list[Sample]:
    """Each distinct showing of an entity, copies inside other entities included, with the state at that time."""
    found: dict[tuple[State, Key, int], Sample] = {}

    def add(state: State, entity: Entity | None, shown: dict[str, Json], ordinal: int, whole: bool) -> None:
        if entity and (state, entity.key, len(shown)) not in found:
            found[state, entity.key, len(shown)] = Sample(study.reader(state), entity, shown, ordinal, whole)

    for sighting in subject.seen.sightings:
        state = study.moment(sighting.record).state
        whole = not (sighting.shown.place.part or sighting.shown.place.route.sparse)
        add(state, state.get(subject.name, sighting.key), sighting.fields, sighting.record.ordinal, whole)
    for link in (link for link in study.links_to(subject.name) if link.embedded):
        followed = study.pictures[link].followed
        for version in (each for each in study.subjects[link.source].versions if not each.initial):
            state = study.moment(version.record).state
            for copy in spread(at(version.entity.fields, link.field), ()):
                target = link.named(state, text_of(at(copy, link.inner)), version.entity.key)
                add(state, target, {n: copy[n] for n in followed if n in (copy or ())}, version.record.ordinal, False)
    samples = list(found.values())
    return samples[:: len(samples) // priors.AGGREGATE_SAMPLES + 1]


def _counter(
    study: Study, subject: Subject, name: str, incoming: list[Link], evidence: list[Sample]
) -> Tally | Depth | None:
    trees = [link for link in incoming if link.source == subject.name and not link.many]
    varied = len({each.shown[name] for each in evidence} - {0}) > 1
    for tree in trees if stems(name) & {"depth", "level"} else ():
        if all(same(Depth(tree).value(each.reader, each.entity, 0), each.shown[name]) for each in evidence):
            return Depth(tree)
    for tally in _tallies(study, name, incoming):
        named = tally.summed is not None or any(akin(name, names.noun(link.source)) for link in tally.links)
        variants = [(tally, False), *((replace(tally, tree=tree), False) for tree in trees), (tally, named)]
        for variant, may_lack in variants if named or varied else ():
            if (unseen := _unseen(variant, name, evidence, may_lack)) is not None:
                return replace(variant, unseen=unseen)
    return None


def _named_counter(
    study: Study, subject: Subject, name: str, incoming: list[Link], evidence: list[Sample]
) -> Tally | Depth | None:
    """A counter that says what it counts need only hold until a write that no step explains."""
    first = study.unmodelled[0].ordinal if study.unmodelled else None
    earlier = [each for each in evidence if first is not None and each.ordinal < first]
    named = [link for link in incoming if akin(name, names.noun(link.source))]
    moved = len({(each.entity.key, each.shown[name]) for each in earlier}) > len({each.entity.key for each in earlier})
    varied = len({each.shown[name] for each in earlier} - {0}) > 1
    return _counter(study, subject, name, named, earlier) if named and (moved or varied) else None


def _tallies(study: Study, name: str, incoming: list[Link]) -> Iterator[Tally]:
    alike: dict[object, list[Link]] = defaultdict(list)
    for link in incoming:
        alike[link.field].append(link)
    yield from (
        Tally(tuple(links))
        for links in alike.values()
        if len(links) > 1
        and stems(name) & priors.COUNTING_WORDS
        and not any(akin(name, names.noun(link.source)) for link in links)
    )
    for link in sorted(incoming, key=lambda link: not akin(name, names.noun(link.source))):
        source = study.subjects[link.source]
        said = stems(name) - stems(names.noun(link.source)) - priors.COUNTING_WORDS
        yield from (Tally((link,), where) for where in (_conditions(source, said) if said else ()))
        yield Tally((link,))
        fields = source.versions[-1].entity.fields if source.versions else {}
        yield from (Tally((link,), summed=n) for n, v in fields.items() if kind_of(v) == "number" and akin(n, name))


def _conditions(source: Subject, said: frozenset[str]) -> list[Where]:
    """The values that a counter's name may speak of: `open` in `open_issues`, or either value of a flag."""
    found: dict[Where, None] = {}
    for version in source.versions[-priors.AGGREGATE_SAMPLES :]:
        for pointer, value in nodes(version.entity.fields, 2):
            if isinstance(value, bool) or (isinstance(value, str) and len(value) < 20 and value.lower() in said):
                found[((pointer, text_of(value)),)] = None
    flags = [where for where in found if where[0][1] in ("true", "false")]
    return [where for where in found if where not in flags] + sorted(
        flags, key=lambda w: not stems(str(w[0][0])) & said
    )


def _unseen(tally: Tally, name: str, evidence: list[Sample], may_lack: bool) -> dict[Key, float] | None:
    """By how much the tally falls short for entities whose dependents were never listed. None if it is just wrong."""
    shortfalls: dict[Key, float] = {}
    confirmed = False
    for sample in evidence:
        counted, shown = tally.value(sample.reader, sample.entity, 0), sample.shown[name]
        if kind_of(shown) != "number":
            return None
        shortfall = round(shown - counted, 9)
        if (
            sample.entity.key not in shortfalls
            and shortfall
            and (counted or not may_lack or not sample.entity.ordinals)
        ):
            return None
        if shortfalls.setdefault(sample.entity.key, shortfall) != shortfall:
            return None
        confirmed |= bool(counted)
    return {key: shortfall for key, shortfall in shortfalls.items() if shortfall} if confirmed else None


def _mirror(study: Study, name: str, incoming: list[Link], evidence: list[Sample]) -> Mirror | None:
    elements = [element for each in evidence for element in each.shown.get(name) or ()]
    omits_empty = not any(each.shown.get(name) == [] for each in evidence)
    for link in incoming:
        source = study.subjects[link.source]
        if link.field and isinstance(source.derived.get(str(link.field[0])), Mirror):
            continue
        known = {name: None for version in source.versions for name in version.entity.fields}
        options: list[str | Picture] = [each for each in known if names.is_handle(each)]
        if all(isinstance(element, dict) for element in elements):
            members = tuple(dict.fromkeys(member for element in elements for member in element))
            options = [Picture(members)] if known.keys() >= set(members) else []
        for shown in options:
            for newest_by in (None, str(source.seen.draft.id_pointers[0][-1])):
                mirror = Mirror(link, shown, newest_by, omits_empty)
                if all(same(mirror.value(e.reader, e.entity, MISSING), e.shown.get(name, MISSING)) for e in evidence):
                    return mirror
    return None


def drop_disproved(study: Study) -> None:
    """A copy stays as it was stored if it was seen not to follow its entity, or if no picture gives it."""
    for subject in study.subjects.values():
        for name, copy in [(name, each) for name, each in subject.derived.items() if isinstance(each, Copy)]:
            is_snapshot = any(_stood_still(study, subject, name, each) for each in subject.seen.sightings)
            reader, held = study.reader(study.start), study.start.find(subject.name)
            if is_snapshot or not all(same(reader.value(each, name), each.fields.get(name, MISSING)) for each in held):
                del subject.derived[name]
                study.unfollowed += [] if is_snapshot else [copy.link]
                study.readers.clear()


def _stood_still(study: Study, subject: Subject, name: str, sighting: Sighting) -> bool:
    """Whether a read showed a copy's old text after its entity's had changed."""
    if sighting.record.position not in study.moments or not (shown := sighting.fields.get(name)):
        return False
    state = study.state_before(sighting.record)
    if not (entity := state.get(subject.name, sighting.key)) or not same(entity.fields.get(name), shown):
        return False
    followed = study.reader(state).value(entity, name)
    pairs = zip(spread(shown, ()), spread(followed, ()), strict=False)
    return any(
        isinstance(v, str) and v != at(new, p) and not read_clock(v) for old, new in pairs for p, v in nodes(old, 1)
    )
