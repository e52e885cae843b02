"""The rest of the starting state: entities and fields that were first seen after a write, with the writes undone.

An entity was there from the start unless something recorded could have made it. A value that an update may have
overwritten before anything showed it is lost, so the starting state holds the later value as a guess.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from statecast.capture import Record
from statecast.engine.calls import recorded_call
from statecast.gate.taint import are_related
from statecast.learn import names, priors
from statecast.learn.observe.history import Life, mentions
from statecast.learn.observe.sightings import Sighting, free_arguments
from statecast.learn.observe.steps import Step
from statecast.learn.study import Study, Subject
from statecast.learn.typical import typical
from statecast.model.types import VALUE, shown_name, where_of
from statecast.rules.fields import token
from statecast.state import Entity, Key
from statecast.values import MISSING, Json, Pointer, at, leaves, nodes, put, same, spread, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import akin, looks_random, split_serial, stems


def rewind(study: Study) -> None:
    for subject in study.subjects.values():
        early = {entity.key: entity for entity in subject.initial}
        origins = _Origins(study, subject)
        begun: set[Key] = set()
        for life in subject.lives:
            key = life.first_key
            if key in begun:
                continue
            begun.add(key)
            if subject.seen.draft.is_document:
                entity = early.get(key) or _document(life)
            else:
                entity = _rewound(subject, life, early.get(key)) if key in early or origins.is_old(life) else None
            if entity:
                early[key] = entity
        subject.initial = [_filled(subject, entity) for entity in _in_listed_order(subject, early)]


class _Origins:
    """Tells the entities that the application began with from those that the recording made."""

    def __init__(self, study: Study, subject: Subject) -> None:
        self.study, self.subject = study, subject
        self.first_write = min((record.start for record in study.writes_up_to), default=0) + study.skew

    def is_old(self, life: Life) -> bool:
        first = life.events[0]
        if (isinstance(first, Step) and first.kind == "create") or all(_is_partial(each) for each in life.events):
            return False
        if looks_random(life.first_key[-1]) and self.subject.first_keys[life.first_key[-1]] != life.first_key:
            return False  # The same entity under another name of its collection.
        if not life.fields and first.record.method != "DELETE":
            return False
        if (made := self._made_at(life)) is not None and abs(made[0] - self.first_write) > made[1]:
            return made[0] < self.first_write
        if self._follows_a_new_number(life) or self._names_a_new_entity(life) or self._is_a_receipt(life):
            return False
        unexplained = [record for record in self._unexplained if record.position < first.record.position]
        if any(self._may_have_made(record, life) for record in unexplained):
            return False
        return not self._was_missed(life)

    def _made_at(self, life: Life) -> tuple[float, float] | None:
        """When the entity says that it was made, and how far off that may be."""
        for pointer, value in nodes(life.fields, 1) if self.study.capture.timed else ():
            if stems(str(pointer[-1])) & priors.MADE_WORDS and (clock := read_clock(value)):
                is_local = getattr(clock[1], "zone", "Z") == ""
                return clock[0], max(clock[1].resolution, priors.ZONE_SPAN if is_local else 0)
        return None

    @cached_property
    def _unexplained(self) -> list[Record]:
        """The writes whose entity is unknown."""
        keyless = [step.record for step in self.subject.steps if not (step.key or step.old_key or step.repeats)]
        return [*self.study.unmodelled, *keyless]

    @cached_property
    def _created(self) -> dict[str, list[Step]]:
        created: dict[str, list[Step]] = {}
        for step in self.study.steps:
            if step.kind == "create" and step.key:
                created.setdefault(step.key[-1], []).append(step)
        return created

    @cached_property
    def _first_new_numbers(self) -> dict[Key, int]:
        numbers: dict[Key, int] = {}
        for step in self.subject.steps:
            if step.kind != "create" or step.target.addresses or not step.key:
                continue
            if (serial := split_serial(step.key[-1])) and step.target.draft.id_of(step.call.body) is None:
                numbers.setdefault(step.key[:-1], serial[1])
        return numbers

    def _follows_a_new_number(self, life: Life) -> bool:
        serial, lowest = split_serial(life.first_key[-1]), self._first_new_numbers.get(life.first_key[:-1])
        return serial is not None and lowest is not None and serial[1] > lowest

    def _names_a_new_entity(self, life: Life) -> bool:
        first = life.events[0]
        fields = first.fields if isinstance(first, Sighting) else {}
        said = [(self.subject.name, part) for part in life.first_key[:-1]]
        for pointer, value in nodes(fields, 2):
            said += [(str(pointer[0]), text_of(one)) for one in spread(value, ()) if isinstance(one, str | int)]
        for name, text in said:
            for step in self._created.get(text, ()):
                fits = not text.isdigit() or akin(name, names.noun(step.type))
                if fits and step.record.position < first.record.position:
                    return True
        return False

    def _is_a_receipt(self, life: Life) -> bool:
        """Whether a write answered with its id just before, and none of its times is older: a job, or a log's line."""
        position, noun = life.events[0].record.position, names.noun(self.subject.name)
        clocks = [clock for _, value in nodes(life.fields, 1) if (clock := read_clock(value))]
        for record in self.study.capture.records[max(position - 3, 0) : position] if clocks else ():
            issued = (text_of(value) for pointer, value in nodes(record.answer, 1) if akin(pointer[0], noun))
            if record in self.study.writes_up_to and life.first_key[-1] in issued:
                return all(instant + form.resolution + 1 >= record.start + self.study.skew for instant, form in clocks)
        return False

    def _may_have_made(self, write: Record, life: Life) -> bool:
        if write.method == "DELETE":
            return False
        id_, sent = life.first_key[-1], {text_of(value) for _, value in leaves(write.body)}
        if id_ in write.path.split("/") and write.method != "PUT":
            return False
        texts = {value for _, value in leaves(life.fields) if isinstance(value, str) and len(value) > 5}
        answered = {text_of(value) for _, value in leaves(write.answer)}
        is_near = are_related(write.path, self.subject.name)
        return (
            bool(sent & texts) or (id_ in answered and (is_near or looks_random(id_))) or id_ in write.path.split("/")
        )

    def _was_missed(self, life: Life) -> bool:
        """Whether a list had been read without it: the very one that shows it, or one with no cause to hide it."""
        first = life.events[0]
        entity = Entity("", life.first_key, life.fields)
        may_hide = any(
            isinstance(value, bool) or stems(name) & priors.STATUS_WORDS for name, value in life.fields.items()
        )
        for shown in self.subject.seen.shown:
            for reading in shown.readings if shown.place.is_list else ():
                if reading.record.position >= first.record.position or reading.cut_down:
                    continue
                if not entity.meets(where_of(shown.place.addresses[0], reading.call)):
                    continue
                asked = free_arguments(shown.place, reading.call)
                if not (asked or may_hide or any(each.shown.place.is_list for each in life.sightings)):
                    return True
                for later in life.sightings:
                    call = recorded_call(shown.place.route, later.record) if later.shown is shown else None
                    if call and free_arguments(shown.place, call) == asked and not life.steps:
                        return True
        return False


def _is_partial(event: Sighting | Step) -> bool:
    return isinstance(event, Sighting) and event.shown.place.partial


def _rewound(subject: Subject, life: Life, early: Entity | None) -> Entity:
    fields = dict(early.fields) if early else {}
    settled = {name for each in life.sightings if subject.is_initial(each.record) for name in each.names}
    for sighting in reversed(life.sightings if early else []):  # What moves by itself began with its first value.
        fields |= {name: sighting.fields[name] for name in subject.seen.volatile if name in sighting.fields}
    uncertain: set[Pointer] = set()
    updates: list[Step] = []
    ordinals = list(early.ordinals) if early else []
    for event in life.events:
        if isinstance(event, Step) and event.kind == "update":
            updates.append(event)
        observed = event.shown if isinstance(event, Step) else event.fields
        new = [name for name in observed if name not in settled]
        for name in new:
            fields[name] = observed[name]
            subject.seen_late[life.first_key, name] = event.record.position
            uncertain.update(place for step in updates for place in _overwritten(step, name, observed[name]))
        settled.update(observed if isinstance(event, Step) else event.names)
        ordinals += [event.record.ordinal] if new else []
    draft, key = subject.seen.draft, life.first_key
    for pointer, text in zip([*draft.scope_fields, draft.id_pointers[0]], key, strict=True):
        if pointer and not early and (text_of(at(fields, pointer)) != text or at(fields, pointer) is MISSING):
            sample = at(next(iter(draft.pool.values()), {}), pointer)
            fields = put(fields, pointer, int(text) if type(sample) is int and text.isdecimal() else text)
        uncertain.discard(pointer or ())
    return Entity(life.type, key, fields, 0, tuple(sorted(set(ordinals))), frozenset(uncertain))


def _overwritten(step: Step, name: str, value: Json) -> Iterator[Pointer]:
    """The places of a field whose earlier values a step may have taken with it."""
    if names.says_modified(name) and read_clock(value):
        yield (name,)
    elif mentions(step, name):
        sent = at(step.call.body, (shown_name(name),))
        is_merged = isinstance(sent, dict) and isinstance(value, dict) and step.route.method == "PATCH"
        yield from [(name, inner) for inner in sent] if is_merged else [(name,)]


def _filled(subject: Subject, entity: Entity) -> Entity:
    """An entity that only its delete shows was there all the same. Each of its values is a guess."""
    if entity.ordinals or not subject.versions:
        return entity
    samples = [version.entity.fields for version in subject.versions]
    guessed = {name: typical([each.get(name, MISSING) for each in samples]) for name in samples[0]}
    guessed = {name: value for name, value in guessed.items() if value is not MISSING and name not in entity.fields}
    varying = [name for name in guessed if len({token(each.get(name)) for each in samples}) > 1 or len(samples) < 3]
    return entity._replace(fields=entity.fields | guessed, uncertain=frozenset((name,) for name in varying))


def _document(life: Life) -> Entity | None:
    """One that was read only after writes: the members that its own writes sent are lost, and so is whatever moved."""
    if not (sightings := life.sightings) or (not life.steps and len(sightings) < 2):
        return None
    first = sightings[0]
    uncertain: set[Pointer] = set()
    for pointer, value in leaves(first.fields):
        earlier = (step for step in life.steps if step.record.position < first.record.position)
        was_sent = any(place[-1] in pointer for step in earlier for place, _ in nodes(step.call.body, 2))
        if was_sent or (not life.steps and any(not same(value, at(each.fields, pointer)) for each in sightings)):
            uncertain.add(pointer if pointer != (VALUE,) else ())
    return Entity(life.type, life.first_key, first.fields, 0, (first.record.ordinal,), frozenset(uncertain))


def _in_listed_order(subject: Subject, entities: dict[Key, Entity]) -> list[Entity]:
    """The order of the fullest plain list. An entity that it lacks goes by its number, if it has one."""
    if len(entities) == len(subject.initial):
        return list(entities.values())
    order = [entity.key for entity in subject.initial]
    lists = [each for shown in subject.seen.shown if shown.place.is_list for each in shown.readings if each.sightings]
    for reading in sorted(lists, key=lambda each: len(free_arguments(each.sightings[0].shown.place, each.call)))[:20]:
        listed = [sighting.key for sighting in reading.sightings if sighting.key in entities]
        if set(listed) > set(order):
            order = listed
        placed = set(order)
        order += [key for key in listed if key not in placed]
    placed = set(order)
    for key in [key for key in entities if key not in placed]:
        numbers = [serial[1] if (serial := split_serial(each[-1])) else 0 for each in (key, *order)]
        descends = numbers[1:] == sorted(numbers[1:], reverse=True) and len(set(numbers[1:])) > 1
        later = (
            i for i, number in enumerate(numbers[1:]) if (number < numbers[0] if descends else number > numbers[0])
        )
        order.insert(next(later, len(order)), key)
    return [entities[key] for key in order]
