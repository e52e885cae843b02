"""The application's state at every record, rebuilt from what was observed. Rules are tested against these."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain

from statecast.engine.transaction import Change, Transaction
from statecast.errors import Refusal
from statecast.gate.replica import unobserved
from statecast.learn.observe.sightings import Sighting
from statecast.learn.observe.steps import Step
from statecast.learn.study import Moment, Study
from statecast.model import Model
from statecast.rules.generated import generate
from statecast.state import Attribute, Entity, Key, Layout, State
from statecast.values import MISSING, Json, Pointer, nodes, same
from statecast.values.clocks import read_clock
from statecast.values.words import split_serial


def starting_state(
    study: Study, indexed: Mapping[str, Iterable[Attribute]], counted: Mapping[str, Iterable[Pointer]]
) -> State:
    layouts = {}
    for name, subject in study.subjects.items():
        draft = subject.seen.draft
        wanted: list[Attribute] = [*range(draft.id_part + 1), *indexed.get(name, ())]
        wanted += [link.attribute for link in study.links_from(name)]
        wanted += [link.target_attribute for link in study.links_to(name)]
        wanted += [attribute for place in draft.places for address in place.addresses for _, attribute in address]
        attributes = tuple(each for each in dict.fromkeys(wanted) if each != 0 or draft.id_part)
        layouts[name] = Layout(draft.id_part + 1, attributes, tuple(dict.fromkeys(counted.get(name, ()))))
    return State.of(layouts, (entity for subject in study.subjects.values() for entity in subject.initial))


def trace_moments(study: Study) -> None:
    counted: dict[str, list[Pointer]] = defaultdict(list)
    events: dict[int, list[Step | Sighting]] = defaultdict(list)
    for step in study.steps:
        events[step.record.position].append(step)
        if step.kind == "create":
            depth = len(step.target.draft.id_pointers[0])
            counted[step.type] += [at for at, value in nodes(step.after, depth) if value and split_serial(value)]
    for each in chain.from_iterable(study.offspring.values()):
        counted[each.shown.place.type.name] += [at for at, value in nodes(each.fields, 1) if split_serial(value)]
    for subject in study.subjects.values():
        for shown in subject.seen.shown:
            for reading in shown.readings:
                if not study.starts_from(subject, reading.record):
                    events[reading.record.position] += reading.sightings
    study.start = starting_state(study, {}, counted)
    world = Transaction(
        Model(study.capture, study.types(), study.start, study.on_delete, strict=study.strict), study.start, generate
    )
    unsure: frozenset[tuple[str, Key]] = frozenset()
    for position in sorted(events):
        for event in events[position]:
            if isinstance(event, Sighting):
                type_ = event.shown.place.type.name
                unsure = unsure - {(type_, event.key)} if unsure else unsure
                if not event.shown.place.partial or world.state.get(type_, event.key):
                    _observe(world, type_, event.key, event.key, event.fields)
                continue
            before = world.state
            if event.old_key or event.key:
                _observe(world, event.type, event.old_key or event.key or (), event.key, event.after | event.presumed)
            if event.key and event.kind == "update" and not changed_fields(event):
                unsure |= {(event.type, event.key)}
            study.around[event] = before, world.state
            for each in study.offspring.get(event, ()):
                _observe(world, each.shown.place.type.name, each.key, each.key, each.fields)
        study.moments[position] = Moment(world.state, unsure)


def changed_fields(step: Step) -> list[str]:
    """The fields that a step was seen to change, its clocks aside."""
    differing = (
        name for name, value in step.after.items() if name not in step.before or not same(value, step.before[name])
    )
    return [name for name in differing if not read_clock(step.after[name])]


def _observe(world: Transaction, type_: str, old_key: Key, key: Key | None, fields: Mapping[str, Json]) -> None:
    old = world.state.get(type_, old_key)
    with suppress(Refusal):
        if key is None:
            if old:
                world.delete(old)
        elif (
            not old
            or key != old_key
            or unobserved(old, fields) != old.uncertain
            or any(old.fields.get(name, MISSING) != value for name, value in fields.items())
        ):
            merged = {
                name: value for name, value in {**(old.fields if old else {}), **fields}.items() if value is not MISSING
            }
            position = old.position if old else world.state.next_position
            world.replace(Change(old, Entity(type_, key, merged, position, (), unobserved(old, fields))))
