"""A task in the making: calls that are tried on a real episode as they are chosen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from statecast.capture.styles import spell
from statecast.engine.calls import request_of
from statecast.environment import Answer
from statecast.environment.log import Effect
from statecast.errors import Refusal
from statecast.grade.rubric.values import agree, places_in, plain
from statecast.grade.run import perform
from statecast.grade.unkept import altered
from statecast.model import Model
from statecast.rules.facts import Call
from statecast.state import Attribute, Entity, Key
from statecast.tasks.forms import Form, Slot
from statecast.tasks.scene import Scene, Unfit, is_certain
from statecast.tasks.sight import spelled_like, with_value
from statecast.tasks.values import Values
from statecast.values import MISSING, Json, at, format_pointer, put, same, spread, text_of

Step = dict[str, Json]


class Act(NamedTuple):
    """One write."""

    form: Form
    subject: Entity | None  # None for a create.
    scope: Key
    values: Values


def step_for(model: Model, call: Call) -> Step:
    """A tool call, or the application's own request where a style gives the tool other arguments."""
    route = model.routes[call.tool]
    if not route.listed or (route.operation and route.operation.schema):
        request = spell(model.capture.styles, request_of(route, call))
        step = {"method": request.method, "url": request.url, "body": request.body, "headers": dict(request.headers)}
        return {name: value for name, value in step.items() if value}
    arguments: dict[str, Json] = dict(zip(route.parameters, call.path, strict=True))
    arguments |= {name: call.query[wire] for name, wire in route.query.items() if wire in call.query}
    return {"tool": call.tool, "arguments": arguments | ({} if call.body is None else {"body": call.body})}


class Sketch:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.episode = scene, scene.environment.episode()
        self.acts: list[Act] = []
        self.steps: list[Step] = []
        self.loose: list[Json] = []
        self.targets: dict[str, None] = {}  # The path of each entity that the task is about, or the name of a new one.
        self.lookups = 0  # How many things the agent must work out before it can act.
        self.answer: Json = None
        self.wrong_answers: list[Json] = []
        self._placeholders: dict[tuple[str, str], str] = {}  # For what the application generated, by type and text.
        self._effects: list[Effect] = []  # Of the latest call.

    def aim_at(self, entities: list[Entity]) -> None:
        self.targets |= dict.fromkeys(map(self.scene.path, entities))

    def look_at(self, entity: Entity) -> None:
        if seen := self.scene.sightings.get((entity.type, entity.key)):
            self.steps.append(step_for(self.scene.model, seen.call))

    def do(self, act: Act) -> Entity:
        """The entity as the write leaves it. Raises Unfit unless it does, for certain, just what was asked."""
        before = self.episode.fork()
        entity = self._try(act)
        if lost := self._collateral(act, entity):  # It replaces the entity, so what should stay is sent again.
            self.episode.adopt(before)
            self.steps.pop()
            act = act._replace(form=replace(act.form, slots=tuple(_resent(slot, lost) for slot in act.form.slots)))
            if self._collateral(act, entity := self._try(act)):
                raise Unfit
        if self._loses_unasked(act, entity):
            raise Unfit
        self.acts.append(act)
        self._note_targets(act, entity)
        for slot, value in act.values.items():
            if slot.field and not slot.link and isinstance(value, list) and (value[1:] or slot.mode == "add"):
                field = format_pointer(slot.field[self.scene.model.types[entity.type].is_document :])
                self.loose.append({"path": self.scene.path(entity), "field": field, "match": "unordered"})
        return entity

    def be_turned_down(self, act: Act, must_be_tried: bool) -> None:
        if self._perform(act).status < 400:
            raise Unfit
        self.steps[-1] |= {"rejected": True} | ({"required": True} if must_be_tried else {})
        self.acts.append(act)
        self.aim_at([act.subject] if act.subject else [])

    def decoys(self) -> Iterator[tuple[int, Step]]:
        """Steps that take a wrong entity, each with the index of the step that it stands in for."""
        first = len(self.steps) - len(self.acts)
        for index, act in reversed(list(enumerate(self.acts, first))):
            if not self.steps[index].get("rejected") or self.steps[index].get("required"):
                for wrong in self._mistakes(act):
                    yield index, step_for(self.scene.model, self.call(wrong, literal=True))
                    break

    def _mistakes(self, act: Act) -> Iterator[Act]:
        scene, subject = self.scene, act.subject
        for other in scene.entities[act.form.type] if subject else ():
            if scene.path(other) not in self.targets:
                yield act._replace(subject=other, scope=other.key[:-1])
        for slot, value in act.values.items():
            for other in scene.entities[slot.link.target] if slot.link else ():
                if all(other.key != target.key for target in value) and other.key[:-1] == value[0].key[:-1]:
                    yield act._replace(values=act.values | {slot: [other]})
        for other in () if subject else scene.entities[act.form.type]:
            if other.key[:-1] != act.scope:
                yield act._replace(scope=other.key[:-1])
        for slot, value in act.values.items():
            if not slot.link and not same(value, altered(value)):
                yield act._replace(values=act.values | {slot: altered(value)})

    def call(self, act: Act, literal: bool) -> Call:
        form, subject = act.form, act.subject
        has_body = any(record.body is not None for record in form.route.records if record.succeeded)
        call = Call(form.route.tool, [""] * len(form.route.parameters), {}, {} if has_body else None)
        for source, attribute in form.address:
            owner = subject or Entity(form.type, (*act.scope, ""), {})
            is_scope = isinstance(attribute, int) and attribute < len(act.scope)
            parent = self.scene.parent_link(form.type, attribute) if is_scope and isinstance(attribute, int) else None
            type_ = parent.target if parent else "" if is_scope else form.type
            call = with_value(call, source, self._name(type_, owner, attribute, form.example.get(source), literal))
        for slot in form.slots:
            if (value := self._sent(act, slot, literal)) is not MISSING:
                call = with_value(call, slot.source, value)
        if (each := form.plan.each) is not None and not (form.case.reply and isinstance(at(call.body, each), dict)):
            call = call._replace(body=put(call.body, each, [at(call.body, each)]))
        return call

    def _sent(self, act: Act, slot: Slot, literal: bool) -> Json:
        if slot in act.values or (twin := next((s for s in act.values if s.source == slot.source), None)):
            value = act.values[slot if slot in act.values else twin or slot]
        elif not slot.needed:
            return MISSING
        elif act.subject and slot.link:
            value = slot.link.targets(self.episode._state, act.subject)
        elif act.subject and slot.field:
            return at(act.subject.fields, slot.field)
        else:
            return slot.sent[-1]
        if not slot.link:
            return value
        example = next((at(part, slot.inner) for sent in slot.sent for part in spread(sent, ()) if part), "")
        names = [put({}, slot.inner, self._name(t.type, t, slot.by, example, literal)) for t in value]
        return names if slot.many else next(iter(names), None)

    def _name(self, type_: str, entity: Entity, attribute: Attribute, example: Json, literal: bool) -> Json:
        if not (texts := entity.texts(attribute)):
            raise Unfit
        placeholder = None if literal else self._placeholders.get((type_, texts[0]))
        return placeholder or spelled_like(example, texts[0])

    def _perform(self, act: Act) -> Answer:
        model, logged = self.scene.model, len(self.episode._log.entries)
        if tuple(act.scope[: len(act.form.case.tied_to or ())]) != (act.form.case.tied_to or ())[: len(act.scope)]:
            raise Unfit
        step = step_for(model, self.call(act, literal=True))
        try:
            answer = perform(self.episode, step)
        except Refusal:
            raise Unfit from None
        entries = list(self.episode._log.entries)[: len(self.episode._log.entries) - logged]
        if "" in answer.uncertain or any(entry.unmodelled for entry in entries):
            raise Unfit
        self._effects = [effect for entry in reversed(entries) for effect in entry.effects]
        self.steps.append(step_for(model, self.call(act, literal=False)) if "tool" in step else step)
        return replace(answer, status=max([answer.status, *(e.outcome for e in entries if isinstance(e.outcome, int))]))

    def _try(self, act: Act) -> Entity:
        before = self.episode._state
        answer, after = self._perform(act), self.episode._state
        own = [(fate, key) for fate, type_, key in self._effects if type_ == act.form.type]
        if answer.status >= 400 or not own:
            raise Unfit
        if act.subject and act.form.effect == "delete":
            if ("removed", act.subject.key) not in own:
                raise Unfit
            return act.subject
        kept = [key for fate, key in own if fate != "removed"]
        new = [key for key in kept if not before.get(act.form.type, key)]
        keys = new or [key for key in kept if act.subject and key == act.subject.key]
        if not keys or not (stored := after.get(act.form.type, keys[0])):
            raise Unfit
        reader = self.scene.model.reader(after)
        entity = stored._replace(fields=reader.complete(stored), uncertain=reader.uncertain(stored))
        if entity.is_stale or not all(_has_landed(slot, value, entity) for slot, value in act.values.items()):
            raise Unfit
        if act.subject is None:
            self._note_generated(act, entity, answer)
        return entity

    def _collateral(self, act: Act, entity: Entity) -> list[Slot]:
        """The slots that were left alone, and whose fields changed all the same."""
        if act.subject is None or act.form.effect == "delete":
            return []
        asked = [slot.field for slot in act.values]
        others = (slot for slot in act.form.slots if slot.field and slot.field not in asked and not slot.silent)
        return [s for s in others if not same(at(act.subject.fields, s.field or ()), at(entity.fields, s.field or ()))]

    def _loses_unasked(self, act: Act, entity: Entity) -> bool:
        """Whether it empties a field that a user had filled. An agent that put the value back would fail."""
        if act.subject is None or act.form.effect == "delete" or act.form.verb:
            return False
        settable = {slot.field for form in self.scene.forms if form.type == entity.type for slot in form.slots}
        others = filter(None, settable - {slot.field for slot in act.values})
        return any(at(entity.fields, field) is None and at(act.subject.fields, field) is not None for field in others)

    def _note_generated(self, act: Act, entity: Entity, answer: Answer) -> None:
        sent = {text_of(value) for value in act.values.values() if isinstance(value, str | int)}
        own = {"id", self.scene.model.types[entity.type].id_field}
        for steps, value in sorted(places_in(answer.body), key=lambda place: len(place[0])):
            if steps and steps[-1] in own and text_of(value) not in sent:
                is_held = any(at[-1:] == steps[-1:] and held == value for at, held in places_in(entity.fields))
                if is_held and not any(guess == format_pointer(steps) for guess in answer.uncertain):
                    placeholder = f"{{{{{len(self.steps) - 1}{format_pointer(steps)}}}}}"
                    self._placeholders.setdefault((entity.type, text_of(value)), placeholder)
                    own.discard(str(steps[-1]))

    def _note_targets(self, act: Act, entity: Entity) -> None:
        scene = self.scene
        removed = (scene.state.get(type_, key) for fate, type_, key in self._effects if fate == "removed")
        self.aim_at([gone for gone in removed if gone])
        if act.subject is None:
            texts = (value for value in act.values.values() if isinstance(value, str))
            target = f"new {scene.nouns[entity.type]}: {scene.name_of(entity) or next(texts, '')}"
            if target in self.targets and (scene.name_of(entity) or act in self.acts[:-1]):
                raise Unfit
            self.targets[target] = None
        elif scene.state.get(act.subject.type, act.subject.key):
            self.aim_at([act.subject])


def _resent(slot: Slot, lost: list[Slot]) -> Slot:
    return replace(slot, needed=True) if slot in lost else slot


def _has_landed(slot: Slot, value: Json, entity: Entity) -> bool:
    if slot.field is None:
        return True
    if not is_certain(entity, slot.field):
        return False
    if slot.link:
        wanted = {text for target in value for text in target.texts(slot.link.target_attribute)}
        held = set(entity.texts(slot.link.attribute))
        return {"set": held == wanted, "add": held >= wanted, "remove": not held & wanted}[slot.mode]
    kept = [plain(scalar) for _, scalar in places_in(at(entity.fields, slot.field))]
    found = [any(_is_kept_as(plain(scalar), other) for other in kept) for _, scalar in places_in(value)]
    return not any(found) if slot.mode == "remove" else all(found) or isinstance(value, int | float)


def _is_kept_as(sent: Json, kept: Json) -> bool:
    """An application may drop the `#` of a colour, or wrap a text in markup."""
    if isinstance(sent, str) and isinstance(kept, str):
        return agree(sent, kept) or sent.casefold().removeprefix("#") in kept.casefold()
    return agree(sent, kept)
