"""What a write answers: a recorded body, with a rule for each part that depends on the call."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from statecast.engine.calls import recorded_call
from statecast.learn.observe.readings import is_minted
from statecast.learn.observe.steps import elements_of
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis.examples import Example
from statecast.learn.synthesis.explain import Explainer, call_sources
from statecast.learn.synthesis.proposals.dependent import templates
from statecast.learn.synthesis.proposals.field import Field
from statecast.learn.views.common import projection_of, whole_projection
from statecast.model.plans import Form, Reply
from statecast.model.types import VALUE, Projection, shown_name
from statecast.rules.facts import Rule
from statecast.rules.fields import Constant
from statecast.state import Entity
from statecast.values import MISSING, Json, Pointer, at, nodes, put

_ANSWER = "answer"


def find_reply(study: Study, subject: Subject, examples: list[Example]) -> Reply:
    """For calls about one entity."""
    examples = _like_the_first(examples)
    form = _form(study, subject, examples, [each.step.answer for each in examples], carries_entity=True)
    return Reply(examples[0].step.record, form, _location(study, subject, examples))


def find_bulk_reply(study: Study, subject: Subject, examples: list[Example]) -> Reply:
    examples = _like_the_first(examples)
    firsts = list({each.step.record: each for each in reversed(examples)}.values())[::-1]
    record = firsts[0].step.record
    place = elements_of(record.answer, sum(each.step.record is record for each in examples))
    listed = [each for each in examples if each.step.answer is not MISSING] if place is not None else []
    whole = [replace(e, facts=replace(e.facts, call=recorded_call(e.step.route, e.step.record))) for e in firsts]
    answers = [e.step.record.answer if place is None else put(e.step.record.answer, place, []) for e in firsts]
    form = _form(study, subject, whole, answers, carries_entity=False)
    member = (
        _form(study, subject, listed, [each.step.answer for each in listed], carries_entity=True) if listed else None
    )
    return Reply(record, form, None, place if member else None, member, study.strict or _keeps_order(study, listed))


def _keeps_order(study: Study, examples: list[Example]) -> bool:
    steps = [example.step for example in examples if example.step.kind == "update"]
    held = [(step.record, study.around[step][0].get(step.type, step.old_key or ())) for step in steps]
    return not steps or any(
        record is same_record and first and second and first.position > second.position
        for (record, first), (same_record, second) in pairwise(held)
    )


def _like_the_first(examples: list[Example]) -> list[Example]:
    usable = [each for each in examples if not each.step.record.answer_problem] or examples
    return [each for each in usable if each.step.record.status == usable[0].step.record.status]


def _answering(study: Study, example: Example, answer: Json) -> Example:
    """The example as the answer's rules see it: after the write, with the answer as what they must give."""
    step = example.step
    state = study.around[step][1 if step.key else 0]
    entity = state.get(step.type, step.key or step.old_key or ())
    fields = study.reader(state).complete(entity) if entity else {}
    facts = replace(example.facts, fields=fields, key=list(entity.key if entity else ()))
    return Example(step, facts, {_ANSWER: answer}, {}, example.timed)


def _form(study: Study, subject: Subject, examples: list[Example], answers: list[Json], carries_entity: bool) -> Form:
    first = examples[0].step
    place = first.answer_place if carries_entity else None
    alike = {e: answer for e, answer in zip(examples, answers, strict=True) if place in (None, e.step.answer_place)}
    projection = _projection(study, subject, list(alike)) if place is not None else None
    rest = {example: _around_entity(answer, place, projection, example.step.shown) for example, answer in alike.items()}
    if not first.record.answer_is_json or rest[examples[0]] in (MISSING, None, {}):
        return Form(answers[0], place or (), projection)
    tests = [_answering(study, example, answer) for example, answer in rest.items()]
    depth = 3 if subject.seen.draft.is_document else 2
    own = [source for source, _ in nodes(tests[0].facts.fields, depth, ("fields",))]
    explainer = Explainer(study, subject, tests, [*own, *call_sources(tests)], in_answer=True)
    explainer.explain([(_ANSWER,)] if place is None else _apart_from(tests, (_ANSWER,), (_ANSWER, *place), projection))
    rules = {at[1:]: rule for at, rule in explainer.rules.items()}
    rules |= {pointer[1:]: Constant(tests[0].want(pointer)) for pointer in explainer.unexplained}
    # The recorded body has the constants already, except those inside the entity, which is written anew.
    slots = [
        (at, r)
        for at, r in rules.items()
        if not isinstance(r, Constant) or (place is not None and at[: len(place)] == place)
    ]
    uncertain = [
        at for at in explainer.unexplained if not (study.strict and is_minted(at[1:], [e.want(at) for e in tests]))
    ]
    return Form(answers[0], place or (), projection, tuple(slots), tuple(at[1:] for at in uncertain))


def _apart_from(tests: list[Example], here: Pointer, entity: Pointer, projection: Projection | None) -> list[Pointer]:
    """The outermost places that hold nothing of the entity, so that no rule for one of them overwrites it."""
    is_shared = here == entity[: len(here)] or (projection and here[:-1] == entity and here[-1] in projection.names)
    objects = [value for test in tests if isinstance(value := test.want(here), dict)]
    if not (is_shared and objects):
        return [here]
    members = dict.fromkeys(name for value in objects for name in value)
    return [place for name in members for place in _apart_from(tests, (*here, name), entity, projection)]


def _around_entity(answer: Json, place: Pointer | None, projection: Projection | None, shown: Json) -> Json:
    """What is left of an answer without the members that the entity gives."""
    if place is None or projection is None:
        return answer
    for pointer in projection.beside:
        answer = put(answer, pointer, MISSING)
    if projection.part or 0 in place:
        return put(answer, place[: place.index(0)] if 0 in place else place, MISSING)
    own = {name: value for name, value in at(answer, place).items() if name not in projection.names}
    for (name, *inner), value in nodes(at(answer, place), 2):
        if inner and isinstance(shown.get(name), dict) and inner[0] not in shown[name]:
            own = put(own, (name, *inner), value)
    return put(answer, place, own or MISSING)


def _projection(study: Study, subject: Subject, examples: list[Example]) -> Projection:
    first = examples[0].step
    if first.answer_part:
        return Projection({}, part=first.answer_part)
    if first.route.sparse:
        return whole_projection(subject)
    item = next((shown for shown in subject.seen.shown if not (shown.place.is_list or shown.place.part)), None)
    pairs = [(Entity("", (), each.facts.fields), each.step.shown) for each in examples]
    beside = {place: name for place, name in (item.beside if item else {}).items() if name in first.shown}
    found = projection_of(study, subject, pairs, item.renamed if item else {})
    own = at(first.answer, first.answer_place or ()).keys() - {shown_name(name) for name in first.shown}
    unread = _never_read(subject, found.untested)
    names = {name: stored for name, stored in found.names.items() if name not in own and stored not in unread}
    return replace(found, names=names, beside=beside, untested=found.untested - unread)


def _never_read(subject: Subject, names: frozenset[str]) -> frozenset[str]:
    """What only another write's answer shows belongs to that answer."""
    reads = [sighting.fields for sighting in subject.seen.sightings if sighting.record.method == "GET"] if names else []
    return names.difference(*reads) if reads else frozenset()


def _location(study: Study, subject: Subject, examples: list[Example]) -> Rule | None:
    if not all(each.step.record.location for each in examples):
        return None
    tests = [_answering(study, each, each.step.record.location) for each in examples]
    ready = [pointer for pointer, _ in nodes(tests[0].facts.fields, 1) if pointer != (VALUE,)]
    for inputs in (list(subject.seen.draft.id_pointers), ready):
        field = Field(study, subject, (_ANSWER,), tests, False, inputs, in_answer=True)
        if rule := next(templates(field), None):
            return rule
    return None if field.varies else Constant(at(tests[0].wanted, (_ANSWER,)))
