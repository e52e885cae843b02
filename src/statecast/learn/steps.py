"""Each recorded write as steps: one entity created, updated or deleted by one call."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Final

from statecast.capture import Capture, Record, Route
from statecast.engine.calls import call_for, recorded_call
from statecast.engine.writes import requests_in, split_call
from statecast.learn import names, shapes
from statecast.learn.survey.places import Draft, complete
from statecast.learn.targets import Register, Target, lone_ids
from statecast.model.plans import Batch, Kind
from statecast.model.types import VALUE, where_of
from statecast.rules.facts import Call
from statecast.state import Entity, Key, Where
from statecast.values import MISSING, Json, Pointer, at, kind_of, leaves, nodes, same, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import stems

UNKNOWN: Final = object()
"""The value of a field that no record showed. MISSING is a field seen to be absent."""


@dataclass(eq=False)
class Step:
    record: Record
    route: Route
    target: Target
    call: Call
    answer: Json  # The part of the answer that is about this step.
    kind: Kind = "update"
    old_key: Key | None = None
    key: Key | None = None
    answer_place: Pointer | None = None  # Where the answer shows the entity.
    answer_part: Pointer = ()  # The one field that the answer is, if it is one.
    shown: dict[str, Json] = field(default_factory=dict)  # By the answer.
    blanks: dict[str, Json] = field(default_factory=dict)  # What the answer has in place of the entity's values.
    before: dict[str, Json] = field(default_factory=dict)  # Where it is known to be this step's starting point.
    after: dict[str, Json] = field(default_factory=dict)  # Where it is known to be this step's doing.
    presumed: dict[str, Json] = field(default_factory=dict)  # Sent, never seen, and echoed by creates.
    observed_in: int | None = None  # The position of the read that first showed the effect.
    in_bulk: bool = False
    in_batch: bool = False
    repeats: bool = False  # A create that answered with an entity which was already there.

    @property
    def type(self) -> str:
        return self.target.draft.name


def elements_of(answer: Json, count: int) -> Pointer | None:
    """Where a bulk write's answer has an object for each entity."""
    for pointer, value in [((), answer), *nodes(answer, 2)]:
        if isinstance(value, list) and len(value) == count and all(isinstance(each, dict) for each in value):
            return pointer
    return None


class Stepper:
    """Walks the writes in order, knowing which entities exist by then."""

    def __init__(self, capture: Capture, targets: dict[str, Target], registers: dict[str, Register]) -> None:
        self.capture, self.targets, self.registers = capture, targets, registers
        self.routes = {route.tool: route for route in capture.routes}
        self._written: dict[str, dict[Key, tuple[int, dict[str, Json] | None]]] = defaultdict(dict)
        self._soft = {tool for tool, target in targets.items() if self._keeps_entity(self.routes[tool], target)}

    def steps(self, batches: dict[str, Batch]) -> list[Step]:
        writes = [(each, route) for route in self.capture.routes for each in route.records if route.changes_state]
        steps: list[Step] = []
        for record, route in sorted(writes, key=lambda each: each[0].position):
            if record.succeeded and not record.body_problem:
                if batch := batches.get(route.tool):
                    steps += self._of_batch(record, batch)
                elif route.tool in self.targets:
                    steps += self._of_call(record, route, recorded_call(route, record), record.answer)
        return steps

    def _of_batch(self, record: Record, batch: Batch) -> list[Step]:
        steps = []
        for index, request in enumerate(requests_in(batch, record.body) or ()):
            if (call := call_for(self.capture.routes, *request)) and call.tool in self.targets:
                answer = at(record.answer, (*batch.results, index, batch.result_body))
                steps += self._of_call(record, self.routes[call.tool], call, answer)
        return [replace(step, in_batch=True) for step in steps]

    def _of_call(self, record: Record, route: Route, call: Call, answer: Json) -> list[Step]:
        target = self.targets[route.tool]
        if target.filtered:
            return self._of_filter(record, route, target, call)
        calls = split_call(call, target.each)
        place = elements_of(answer, len(calls)) if calls else None
        steps = []
        for index, one in enumerate([call] if calls is None else calls):
            part = (
                answer
                if calls is None
                else MISSING
                if place is None
                else self._element(target, one, at(answer, place), index)
            )
            step = Step(record, route, target, one, part, in_bulk=calls is not None)
            (self._named if target.addresses else self._created)(step)
            self._note(step)
            steps.append(step)
        if target.also:
            steps.append(Step(record, route, target.also, call, MISSING))
            self._named(steps[-1])
        return steps

    @staticmethod
    def _element(target: Target, call: Call, elements: list[Json], index: int) -> Json:
        wanted = where_of(target.addresses[0], call)[-1][1] if target.addresses else None
        return next((each for each in elements if wanted and target.draft.id_of(each) == wanted), elements[index])

    def _note(self, step: Step) -> None:
        written = self._written[step.type]
        earlier = (written.get(step.old_key or ()) or (0, None))[1] or {}
        if step.old_key:
            written[step.old_key] = step.record.position, None
        if step.key:
            written[step.key] = step.record.position, earlier | step.shown

    def _alive(self, type_: str, where: Where, position: int) -> Key | None:
        written = self._written[type_]
        before, _ = self.registers[type_].around(where, position)
        if before and (before.key not in written or written[before.key][1] is not None):
            return before.key
        if key := _key_of(self.registers[type_].seen.draft, where):
            return key if written.get(key, (0, None))[1] is not None else None
        found = (
            key for key, (_, fields) in reversed(written.items()) if fields and Entity("", key, fields).meets(where)
        )
        return next(found, None)

    def _named(self, step: Step) -> None:
        draft, position = step.target.draft, step.record.position
        wheres = [where_of(address, step.call) for address in step.target.addresses]
        wheres = [where for where in wheres if not where or where[-1][1] or draft.is_document] or wheres
        held = next(filter(None, (self._alive(step.type, where, position) for where in wheres)), None)
        _, later = self.registers[step.type].around(wheres[0], position)
        step.old_key = step.key = held or _key_of(draft, wheres[0]) or (later.key if later else None)
        if _deletes(step.route, step.target) and step.route.tool not in self._soft:
            step.kind, step.key = "delete", None
        elif not held and step.key and self._creates(step, step.key):
            step.kind, step.old_key = "create", None
        _read_answer(step)
        if step.kind == "update" and step.key and (name := self._new_name(step, step.key)):
            step.key = (*step.key[:-1], name)

    def _creates(self, step: Step, key: Key) -> bool:
        if step.route.method not in ("POST", "PUT") or step.target.draft.is_document:
            return False
        if step.target.is_action:
            return bool(step.in_bulk and stems(names.noun(step.route.template)) & names.CREATE_WORDS)
        if step.record.status == 201 or key in self._written[step.type]:
            return True
        return any(
            reading.record.position < step.record.position
            and all(reading.call.query in ({}, each.call.query) for each in shown.readings)
            and Entity("", key, {}).meets(where_of(shown.place.addresses[0], reading.call))
            for shown in step.target.seen.shown
            if shown.place.is_list
            for reading in shown.readings
        )

    def _new_name(self, step: Step, key: Key) -> str | None:
        draft = step.target.draft
        if draft.is_document:
            return None
        sent = {text_of(value): pointer for pointer, value in leaves(step.call.body) if shapes.is_name(value)}
        if (shown := draft.id_of(step.shown)) is not None:
            return shown if shown != key[-1] and shown in sent else None
        for text, pointer in sent.items():
            if pointer and text != key[-1] and names.nested(pointer[-1], draft.id_pointers[0][-1]):
                before, after = self.registers[step.type].around(
                    tuple(enumerate((*key[:-1], text))), step.record.position
                )
                if (
                    after
                    and not before
                    and not self.registers[step.type].around(tuple(enumerate(key)), step.record.position)[1]
                ):
                    return text
        return None

    def _created(self, step: Step) -> None:
        draft, register = step.target.draft, self.registers[step.type]
        step.kind = "create"
        _read_answer(step)
        sent = [found for _, found in shapes.holders(step.call.body)]
        parts: list[str | None] = [None] * (draft.id_part + 1)
        for part, pointer in enumerate(draft.scope_fields):
            values = (at(each, pointer) for each in (step.shown, *sent) if pointer)
            parts[part] = next((text_of(value) for value in values if shapes.is_name(value)), None)
        for attribute, text in where_of(step.target.scope, step.call):
            if isinstance(attribute, int):
                parts[attribute] = text
        scope = tuple((part, text) for part, text in enumerate(parts) if text is not None)
        given = lone_ids(step.record) if not step.in_bulk and not step.in_batch else []
        ids = [draft.id_of(step.shown), *(draft.id_of(each) or None for each in sent)]
        ids += [text for _, text in given if self._first_shown(step, (*scope, (draft.id_part, text)))]
        ids += [text for name, text in given if name in ("", draft.id_pointers[0][-1])]
        parts[-1] = next((each for each in ids if each is not None), None) or self._newly_listed(step, scope)
        where = tuple((part, text) for part, text in enumerate(parts) if text is not None)
        later = register.around(where, step.record.position)[1] if parts[-1] else None
        step.key = complete(parts) or (later.key if later else None)
        if step.key and self._alive(step.type, tuple(enumerate(step.key)), step.record.position):
            before, _ = register.around(tuple(enumerate(step.key)), step.record.position)
            if step.key in self._written[step.type] or (before and before.record.end <= step.record.start):
                step.repeats, step.key = True, None

    def _first_shown(self, step: Step, where: Where) -> bool:
        later = self.registers[step.type].around(where, step.record.position)[1]
        return later is not None and not self._alive(step.type, where, step.record.position)

    def _newly_listed(self, step: Step, scope: Where) -> str | None:
        """The one entity that the next list shows anew, or among several the one with the most sent values."""
        sent = {text_of(value) for _, value in leaves(step.call.body)}
        lists = [each for shown in step.target.seen.shown if shown.place.is_list for each in shown.readings]
        for reading in sorted(lists, key=lambda each: each.record.position):
            if reading.record.position > step.record.position:
                scores = {
                    each.key[-1]: len(sent & {text_of(value) for _, value in leaves(each.fields)})
                    for each in reading.sightings
                    if Entity("", each.key, each.fields).meets(scope)
                    and not self._alive(step.type, tuple(enumerate(each.key)), step.record.position)
                }
                if best := [id_ for id_, score in scores.items() if score == max(scores.values())]:
                    return best[0] if len(best) == 1 and (len(scores) == 1 or scores[best[0]]) else None
        return None

    def _of_filter(self, record: Record, route: Route, target: Target, call: Call) -> list[Step]:
        steps = []
        for where, answer in self._selected(record, route, target, call).items():
            if key := self._alive(target.draft.name, where, record.position):
                step = Step(record, route, target, call._replace(query={}), answer, "update", key, key, in_bulk=True)
                if route.method == "DELETE":
                    step.kind, step.key = "delete", None
                _read_answer(step)
                self._note(step)
                steps.append(step)
        return steps

    def _selected(self, record: Record, route: Route, target: Target, call: Call) -> dict[Where, Json]:
        """What a filter took: what its answer lists, else what has the values that it names, else what vanished."""
        draft, where, register = target.draft, where_of(target.scope, call), self.registers[target.draft.name]
        if (place := shapes.array_place(record.answer, names.noun(route.template))) is not None:
            return {(*where, (draft.id_part, draft.id_of(each) or "")): each for each in at(record.answer, place)}
        known = {each.key: each.fields for each in target.seen.sightings if each.record.position < record.position}
        known |= {key: known.get(key, {}) | fields for key, (_, fields) in self._written[draft.name].items() if fields}
        wanted = tuple(((name,), text_of(value).removeprefix("eq.")) for name, value in call.query.items())
        keys = [key for key, fields in known.items() if Entity("", key, fields).meets(wanted)]
        if not keys and route.method == "DELETE":
            keys = [key for key in known if not register.around(tuple(enumerate(key)), record.position)[1]]
        return {(*where, *enumerate(key)): MISSING for key in keys}

    def _keeps_entity(self, route: Route, target: Target) -> bool:
        """Whether a delete only flags its entity: the very next reads show it with a flag changed."""
        for record in route.records if _deletes(route, target) and target.addresses else ():
            where = where_of(target.addresses[0], recorded_call(route, record))
            before, after = self.registers[target.draft.name].around(where, record.position)
            if record.succeeded and before and after:
                between = self.capture.records[record.position + 1 : after.record.position]
                flags = (
                    value for pointer, value in leaves(after.fields) if _is_flag(at(before.fields, pointer), value)
                )
                if next(flags, MISSING) is not MISSING and all(each.method == "GET" for each in between):
                    return True
        return False


def _is_flag(old: Json, new: Json) -> bool:
    return not same(old, new) and not read_clock(old) and kind_of(new) in ("boolean", "string")


def _deletes(route: Route, target: Target) -> bool:
    if not target.is_action:
        return route.method == "DELETE"
    word = stems(names.noun(route.template))
    return bool(word & names.DELETE_WORDS) and word - names.DELETE_WORDS <= {
        "bulk",
        "batch",
        "many",
        *stems(target.draft.name),
    }


def _key_of(draft: Draft, where: Where) -> Key | None:
    given = dict(where)
    return complete(
        [*(given.get(part) for part in range(draft.id_part)), "" if draft.is_document else given.get(draft.id_part)]
    )


def _read_answer(step: Step) -> None:
    """Notes where the answer shows the written entity, or the one field that the route is about."""
    draft, answer = step.target.draft, step.answer
    if draft.is_document:
        sample = step.target.seen.sightings[0].fields[VALUE]
        if isinstance(answer, dict) and isinstance(sample, dict) and answer.keys() == sample.keys():
            step.answer_place, step.answer_part, step.shown = (), (VALUE,), {VALUE: answer}
        return
    known = {name for shown in step.target.seen.shown for name in shown.names} or set(at(step.call.body, ()) or ())
    expected = (step.old_key or step.key or (None,))[-1]
    sent = {text_of(value) for _, value in leaves(step.call.body)}
    best = 1.0
    for pointer, found in shapes.holders(answer):
        id_ = draft.id_of(found)
        shared = [name for name in found if name in known and (step.kind != "delete" or not read_clock(found[name]))]
        if id_ is not None and (expected in (None, id_) or id_ in sent) and len(shared) > best:
            best, step.answer_place = len(shared), pointer
    item = next((shown for shown in step.target.seen.shown if not (shown.place.is_list or shown.place.part)), None)
    if step.answer_place is not None:
        found = at(answer, step.answer_place)
        step.shown = item.stored(found, answer) if item else found
    elif step.target.is_action and (name := names.noun(step.route.template)) in known:
        samples = (each[name] for each in draft.pool.values() if name in each)
        if isinstance(answer, list) and any(isinstance(each, list) for each in samples):
            step.answer_place, step.answer_part, step.shown = (), (name,), {name: answer}
