"""Each recorded write as steps. This walks the writes in order, knowing which entities exist by then."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from statecast.capture import Capture, Record, Route
from statecast.engine.calls import call_for, recorded_call
from statecast.engine.writes import masked, requests_in, split_call
from statecast.learn import names, priors
from statecast.learn.observe import shapes
from statecast.learn.observe.register import Register, lone_ids
from statecast.learn.observe.steps import Step, elements_of, read_answer
from statecast.learn.observe.survey.places import Draft, complete
from statecast.learn.observe.targets import Target
from statecast.model.plans import Batch
from statecast.model.types import where_of
from statecast.rules.facts import Call
from statecast.state import Attribute, Entity, Key, Where
from statecast.values import MISSING, Json, at, kind_of, leaves, nodes, same, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import looks_random, stems


class Roster:
    """Which entities of one type exist, by what the reads showed and the steps so far did."""

    def __init__(self, register: Register) -> None:
        self.register, self.draft = register, register.seen.draft
        self.written: dict[Key, dict[str, Json] | None] = {}  # What answers showed of each; None once it is gone.

    def note(self, step: Step) -> None:
        earlier = self.written.get(step.old_key or ()) or {}
        if step.old_key:
            self.written[step.old_key] = None
        if step.key:
            self.written[step.key] = earlier | step.shown

    def alive(self, where: Where, record: Record) -> Key | None:
        before, _ = self.register.around(where, record.position)
        if before and self.written.get(before.key, {}) is not None:
            return before.key
        if key := self.key_of(where):
            return key if self.written.get(key) is not None else None
        newest_first = reversed(self.written.items())
        return next((key for key, fields in newest_first if fields and Entity("", key, fields).meets(where)), None)

    def key_of(self, where: Where) -> Key | None:
        """The key, where these values give all of it."""
        given = dict(where) | ({self.draft.id_part: ""} if self.draft.is_document else {})
        return complete([given.get(part) for part in range(self.draft.id_part + 1)])

    def shown_later(self, where: Where, record: Record) -> Key | None:
        _, later = self.register.around(where, record.position)
        return later.key if later else None

    def known_before(self, record: Record) -> dict[Key, dict[str, Json]]:
        known: dict[Key, dict[str, Json]] = {}
        for sighting in takewhile(lambda each: each.record.position < record.position, self.register.seen.sightings):
            known[sighting.key] = known.get(sighting.key, {}) | sighting.fields
        return known | {key: known.get(key, {}) | fields for key, fields in self.written.items() if fields}


def whole(key: Key) -> Where:
    return tuple(enumerate(key))


class Stepper:
    def __init__(
        self, capture: Capture, targets: dict[str, Target], registers: dict[str, Register], strict: bool
    ) -> None:
        self.capture, self.targets, self.strict = capture, targets, strict
        self.routes = {route.tool: route for route in capture.routes}
        self.rosters = {name: Roster(register) for name, register in registers.items()}
        self._deleting = {tool for tool, target in targets.items() if _deletes(self.routes[tool], target)}
        self._flagging: set[Record] = set()  # The deletes that keep their entity.
        for tool in self._deleting:
            records, target = self.routes[tool].records, targets[tool]
            flagging = {
                r.query
                for r in records
                if _only_flags(self.routes[tool], r, target, registers[target.draft.name], strict)
            }
            self._flagging.update(each for each in records if each.query in flagging or (strict and flagging))

    def steps(self, batches: dict[str, Batch]) -> list[Step]:
        writes = [(each, route) for route in self.capture.routes for each in route.records if route.changes_state]
        steps: list[Step] = []
        for record, route in sorted(writes, key=lambda each: each[0].position):
            if record.succeeded and not record.body_problem and not isinstance(record.body, str):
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
        roster = self.rosters[target.draft.name]
        if target.filtered:
            return _of_filter(roster, Step(record, route, target, call, answer))
        emptied = _of_emptying(roster, Step(record, route, target, call, MISSING, "delete")) if target.empties else []
        if target.empties and not target.addresses:
            return emptied
        call = call if self.strict else masked(call, names.mask_of(route))
        calls = split_call(call, target.each)
        parts = [(call, answer)] if calls is None else zip(calls, _elements(target, calls, answer), strict=True)
        steps = [Step(record, route, target, one, part, in_bulk=calls is not None) for one, part in parts]
        steps += [Step(record, route, target.also, call, MISSING)] if target.also else []
        for step in steps:
            roster = self.rosters[step.type]
            if record in self._flagging and not self.strict:
                step.target = replace(step.target, is_action=True)
            if step.target.addresses:
                _name_entity(roster, step, deletes=route.tool in self._deleting and record not in self._flagging)
            else:
                _find_created(roster, step)
            roster.note(step)
        return emptied + steps


def _elements(target: Target, calls: list[Call], answer: Json) -> list[Json]:
    """The part of a bulk answer that is about each call: the one with its id, else the one at its place."""
    if (place := elements_of(answer, len(calls))) is None:
        return [MISSING] * len(calls)
    by_id = {target.draft.id_of(each): each for each in at(answer, place)}
    ids = [where_of(target.addresses[0], call)[-1][1] if target.addresses else "" for call in calls]
    return [by_id.get(id_, each) for id_, each in zip(ids, at(answer, place), strict=True)]


def _name_entity(roster: Roster, step: Step, deletes: bool) -> None:
    """For a call that names its entity, which may be a new one."""
    wheres = [where_of(address, step.call) for address in step.target.addresses]
    wheres = [where for where in wheres if not where or where[-1][1]] or wheres
    held = next(filter(None, (roster.alive(where, step.record) for where in wheres)), None)
    step.old_key = step.key = held or roster.key_of(wheres[0]) or roster.shown_later(wheres[0], step.record)
    if deletes:
        step.kind, step.key = "delete", None
    elif not held and step.key and _creates(roster, step, step.key):
        step.kind, step.old_key = "create", None
    read_answer(step)
    if step.kind == "update" and step.key and not roster.draft.is_document:
        step.key = (*step.key[:-1], _new_name(roster, step, step.key) or step.key[-1])


def _creates(roster: Roster, step: Step, key: Key) -> bool:
    """Whether an entity that no read showed is new: the status says so, or an earlier list would have shown it."""
    if step.route.method not in ("POST", "PUT") or roster.draft.is_document:
        return False
    if step.target.empties:
        return True
    if step.target.is_action:
        return bool(step.in_bulk and stems(names.noun(step.route.template)) & priors.CREATE_WORDS)
    return (
        step.record.status == 201
        or step.call.body is None
        or key in roster.written
        or any(
            reading.record.position < step.record.position
            and all(reading.call.query in ({}, each.call.query) for each in shown.readings)
            and Entity("", key, {}).meets(where_of(shown.place.addresses[0], reading.call))
            for shown in step.target.seen.shown
            if shown.place.is_list
            for reading in shown.readings
        )
    )


def _new_name(roster: Roster, step: Step, key: Key) -> str | None:
    """A sent value that the answer gives as the id, or that later reads show in place of the old one."""
    sent = {text_of(value): pointer for pointer, value in leaves(step.call.body) if pointer and shapes.is_name(value)}
    if (shown := roster.draft.id_of(step.shown)) is not None:
        return shown if shown in sent else None
    for text, pointer in sent.items():
        if names.nested(pointer[-1], roster.draft.id_pointers[0][-1]):
            before, after = roster.register.around(whole((*key[:-1], text)), step.record.position)
            if after and not before and not roster.shown_later(whole(key), step.record):
                return text
    return None


def _find_created(roster: Roster, step: Step) -> None:
    step.kind = "create"
    read_answer(step)
    sent = [found for _, found in shapes.holders(step.call.body)]
    given: dict[Attribute, str] = {
        part: text_of(value)
        for found in (*sent, step.shown)
        for part, pointer in enumerate(roster.draft.scope_fields)
        if pointer and shapes.is_name(value := at(found, pointer))
    }
    given |= {part: text for part, text in where_of(step.target.scope, step.call) if isinstance(part, int)}
    scope = tuple(given.items())
    if (id_ := _created_id(roster, step, scope, sent)) is None:
        return
    where = (*scope, (roster.draft.id_part, id_))
    step.key = roster.key_of(where) or roster.shown_later(where, step.record)
    if step.key and roster.alive(whole(step.key), step.record):
        before, _ = roster.register.around(whole(step.key), step.record.position)
        if before and roster.register.was_missed(before, step.record):
            return  # Its id is used again.
        if step.key in roster.written or (before and before.record.end <= step.record.start):
            step.repeats, step.key = True, None


def _created_id(roster: Roster, step: Step, scope: Where, sent: list[dict[str, Json]]) -> str | None:
    """From the entity in the answer, else the body, else a lone id in the answer, else the next list."""
    draft = roster.draft
    lone = [] if step.in_bulk else lone_ids(step.record)
    wheres = {text: (*scope, (draft.id_part, text)) for _, text in lone}
    ids = [draft.id_of(step.shown), *(draft.id_of(each) for each in sent)]
    ids += [
        id_
        for id_, where in wheres.items()
        if roster.shown_later(where, step.record) and not roster.alive(where, step.record)
    ]
    ids += [
        text
        for name, text in lone
        if name in ("", draft.id_pointers[0][-1]) or (len(nodes(step.answer, 2)) == 1 and _is_spelled_like(text, draft))
    ]
    return next(filter(None, ids), None) or _newly_listed(roster, step, scope)


def _newly_listed(roster: Roster, step: Step, scope: Where) -> str | None:
    """The one entity that the next list shows anew, or among several the one with the most sent values."""
    sent = {text_of(value) for _, value in leaves(step.call.body)}
    lists = (each for shown in step.target.seen.shown if shown.place.is_list for each in shown.readings)
    for reading in sorted(
        (each for each in lists if each.record.position > step.record.position), key=lambda each: each.record.position
    ):
        scores = {
            each.key[-1]: len(sent & {text_of(value) for _, value in leaves(each.fields)})
            for each in reading.sightings
            if Entity("", each.key, each.fields).meets(scope) and not roster.alive(whole(each.key), step.record)
        }
        if best := [id_ for id_, score in scores.items() if score == max(scores.values())]:
            return best[0] if len(best) == 1 and (len(scores) == 1 or scores[best[0]]) else None
    return None


def _of_emptying(roster: Roster, outer: Step) -> list[Step]:
    where = where_of(outer.target.scope, outer.call)
    held = [key for key, fields in roster.known_before(outer.record).items() if Entity("", key, fields).meets(where)]
    bare = outer.call._replace(body=None)
    steps = [
        replace(outer, call=bare, old_key=key, after={}, before={}, in_bulk=True)
        for key in held
        if roster.alive(whole(key), outer.record)
    ]
    for step in steps:
        roster.note(step)
    return steps


def _of_filter(roster: Roster, outer: Step) -> list[Step]:
    steps = []
    for where, answer in _selected(roster, outer).items():
        if key := roster.alive(where, outer.record):
            step = Step(
                outer.record,
                outer.route,
                outer.target,
                outer.call._replace(query={}),
                answer,
                "update",
                key,
                key,
                in_bulk=True,
            )
            if outer.route.method == "DELETE" and not outer.target.is_action:
                step.kind, step.key = "delete", None
            read_answer(step)
            roster.note(step)
            steps.append(step)
    return steps


def _selected(roster: Roster, step: Step) -> dict[Where, Json]:
    """What a filter took: what its answer lists, else what has the values that it names, else what vanished."""
    draft, where = roster.draft, where_of(step.target.scope, step.call)
    if (place := shapes.array_place(step.answer, names.noun(step.route.template))) is not None:
        return {(*where, (draft.id_part, draft.id_of(each) or "")): each for each in at(step.answer, place)}
    known = roster.known_before(step.record)
    if step.target.is_action:
        return {whole(key): MISSING for key, fields in known.items() if Entity("", key, fields).meets(where)}
    wanted = tuple(((name,), text_of(value).removeprefix("eq.")) for name, value in step.call.query.items())
    keys = [key for key, fields in known.items() if Entity("", key, fields).meets(wanted)]
    if not keys and step.route.method == "DELETE":
        keys = [key for key in known if not roster.shown_later(whole(key), step.record)]
    return {whole(key): MISSING for key in keys if Entity("", key, known[key]).meets(where)}


def _deletes(route: Route, target: Target) -> bool:
    if not target.is_action:
        return route.method == "DELETE"
    said = stems(names.noun(route.template))
    return bool(said & priors.DELETE_WORDS) and said <= {
        *priors.DELETE_WORDS,
        "bulk",
        "batch",
        "many",
        *stems(target.draft.name),
    }


def _only_flags(route: Route, record: Record, target: Target, register: Register, strict: bool) -> bool:
    """Whether a delete keeps its entity: the very next reads show it with a flag changed."""
    if not (record.succeeded and target.addresses):
        return False
    before, after = register.around(where_of(target.addresses[0], recorded_call(route, record)), record.position)
    if not (before and after):
        return False
    between = register.capture.records[record.position + 1 : after.record.position]
    flagged = any(_is_flag(at(before.fields, pointer), value) for pointer, value in leaves(after.fields))
    return flagged and all(each.method == "GET" or (each.rejected and not strict) for each in between)


def _is_flag(old: Json, new: Json) -> bool:
    return not same(old, new) and not read_clock(old) and kind_of(new) in ("boolean", "string")


def _is_spelled_like(text: str, draft: Draft) -> bool:
    """Whether an answer's one member could be a new id of this type, and not a word or a count of one."""
    sample = next(iter(draft.pool), "")
    return (text.isdecimal() and sample.isdecimal() and int(text) > 1) or (
        looks_random(text) and len(text) == len(sample)
    )
