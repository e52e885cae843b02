"""What item and list views have alike: the fields shown, the checked lines and the recorded absence."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from statecast.capture import Record
from statecast.engine.calls import recorded_call
from statecast.gate.checks import is_absence
from statecast.learn.observe.sightings import Reading, Shown, free_arguments
from statecast.learn.study import Study, Subject
from statecast.learn.typical import typical
from statecast.learn.views.arguments import paging_of
from statecast.model.types import Projection, shown_name, split_view_field, where_of
from statecast.model.views import Line, LineKey, line_of
from statecast.rules.facts import Source
from statecast.rules.roles import Inert, Query, Role
from statecast.state import Entity
from statecast.values import Json


def projection_of(
    study: Study, subject: Subject, shown: Iterable[tuple[Entity, Mapping[str, Json]]], renamed: Mapping[str, str]
) -> Projection:
    """`shown` pairs what is known of an entity with what one answer showed of it, by stored name.

    An answer shows every field of the type but those that it was seen to leave out.
    """
    names: dict[str, None] = {}
    always: set[str] | None = None
    left_out: set[str] = set()
    for entity, fields in shown:
        names.update(dict.fromkeys(fields))
        always = set(fields) if always is None else always & fields.keys()
        left_out |= entity.fields.keys() - fields.keys()
    unshown = [
        n
        for n in subject.names
        if n not in names and n not in left_out and not split_view_field(n) and n not in renamed
    ]
    if names and not study.strict:
        unshown = [name for name in unshown if name not in subject.everywhere]
    kept = {shown_name(name): name for name in (*names, *unshown) if not shown_name(name).startswith("../")}
    needed = [
        name for name in names if name in (always or ()) and name not in subject.optional and name in kept.values()
    ]
    projection = Projection(kept, frozenset(map(shown_name, needed)))
    if study.strict:
        return projection
    untested = frozenset(
        name for name in unshown if names and name not in {*subject.sent, *subject.optional, *subject.derived}
    )
    return replace(projection, usual=usual_values(subject, needed), untested=untested)


def whole_projection(subject: Subject) -> Projection:
    """Of a sparse route, whose callers choose among all the fields that an entity has."""
    return Projection({name: name for name in subject.names if not split_view_field(name)})


def usual_values(subject: Subject, names: Iterable[str]) -> dict[str, Json]:
    """For the fields that some entity, whether it was there from the start or is made later, may lack."""
    held = [entity.fields for entity in subject.initial] + [
        step.after for step in subject.steps if step.kind == "create"
    ]
    usual = {}
    for name in (name for name in names if any(name not in fields for fields in held)):
        values = [version.entity.fields[name] for version in subject.versions[:200] if name in version.entity.fields]
        usual[name] = typical(values)
    return usual


def projection_for(study: Study, subject: Subject, shown: Shown) -> Projection:
    if shown.place.part or shown.place.bare_ids:
        return Projection({}, part=shown.place.part or subject.seen.draft.id_pointers[0])
    if shown.place.route.sparse:
        return whole_projection(subject)
    pairs = (
        (study.moment(each.record).state.get(subject.name, each.key) or Entity("", (), {}), each.fields)
        for reading in shown.readings
        for each in reading.sightings
    )
    found = projection_of(study, subject, pairs, shown.renamed)
    implied = {name for each in shown.place.implied.values() for name in each}
    names = {name: stored for name, stored in found.names.items() if name not in implied}
    usual = {**found.usual, **({} if study.strict else usual_values(subject, shown.beside.values()))}
    return replace(found, names=names, always=found.always - implied, beside=shown.beside, usual=usual)


def absence_of(study: Study, subject: Subject, shown: Shown) -> Record | None:
    """The latest recorded absence. A 403 is one too, where a deleted entity answered with it."""
    route, deleted = shown.place.route, [step for step in subject.steps if step.kind == "delete" and step.old_key]
    for record in reversed(route.records):
        if record.answer_problem or record.body_problem or not (is_absence(record) or record.status == 403):
            continue
        where = where_of(shown.place.addresses[0], recorded_call(route, record))
        if record.status == 403 and not any(Entity("", step.old_key or (), {}).meets(where) for step in deleted):
            continue
        state = study.moment(record).state if subject.is_initial(record) else None
        held = state is not None and state.find(subject.name, where)
        if not held and (not shown.place.is_list or (record.status != 400 and where)):
            return record
    return None


def lines_of(subject: Subject, shown: Shown, roles: Mapping[Source, Role]) -> dict[LineKey, Line]:
    place = shown.place
    lines = {
        line_of(recorded_call(place.route, record)): Line(record)
        for record in place.route.records
        if is_absence(record) and not place.is_list
    }
    for each in shown.readings:
        whole = len(each.sightings) == len(place.objects(each.record)) and each.record.position not in place.aside
        if subject.is_initial(each.record) and whole and is_served(each, roles):
            lines[line_of(each.call)] = Line(
                each.record, tuple(s.key for s in each.sightings), place.pointer_in(each.record)
            )
    return lines


def projected_keys(shown: Shown) -> tuple[str, ...]:
    return tuple(sorted({str(source[-1]) for reading in shown.readings for source in reading.shaping}))


def needed_of(shown: Shown, roles: Mapping[Source, Role]) -> frozenset[Source]:
    plain = [free_arguments(shown.place, each.call) for each in shown.readings if not each.cut_down]
    inert = (source for source, role in roles.items() if isinstance(role, Inert) and not paging_of(source))
    return frozenset(source for source in inert if all(source in arguments for arguments in plain))


def is_served(reading: Reading, roles: Mapping[Source, Role]) -> bool:
    """Whether a line is no variant, or one that the view can compute."""
    return not reading.cut_down and all(
        s in roles and roles[s].apply(reading.call.get(s), Query()) for s in reading.shaping
    )
