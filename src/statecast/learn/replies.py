"""What a write answers: a recorded body, with a rule for each part that depends on the call."""

from __future__ import annotations

from dataclasses import replace

from statecast.engine.calls import recorded_call
from statecast.learn.examples import Example
from statecast.learn.explain import Explainer, call_sources
from statecast.learn.proposals.dependent import templates
from statecast.learn.proposals.field import Field
from statecast.learn.readings import is_minted
from statecast.learn.steps import elements_of
from statecast.learn.study import Study, Subject
from statecast.learn.views.common import projection_of
from statecast.model.plans import Form, Reply
from statecast.model.types import VALUE, Projection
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
    return Reply(record, form, None, place if member else None, member)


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
    alike = [
        (e, answer)
        for e, answer in zip(examples, answers, strict=True)
        if place is None or e.step.answer_place == place
    ]
    projection = _projection(study, subject, [example for example, _ in alike]) if place is not None else None
    taken = [place, *projection.beside] if projection and place is not None else []
    blanks = (
        tuple(((*place, name), Constant(value)) for name, value in first.blanks.items()) if place is not None else ()
    )
    if () in taken or not isinstance(answers[0], dict | list | int | str) or not first.record.answer_is_json:
        return Form(answers[0], place or (), projection, blanks)
    tests = [_answering(study, example, _without(answer, taken)) for example, answer in alike]
    depth = 3 if subject.seen.draft.is_document else 2
    own = [source for source, _ in nodes(tests[0].facts.fields, depth, ("fields",))]
    explainer = Explainer(study, subject, tests, [*own, *call_sources(tests)], in_answer=True)
    explainer.explain([(_ANSWER,)])
    slots = tuple((at[1:], rule) for at, rule in explainer.rules.items() if not isinstance(rule, Constant))
    vague = (at for at in explainer.unexplained if not is_minted(at[1:], [each.want(at) for each in tests]))
    return Form(answers[0], place or (), projection, slots + blanks, tuple(at[1:] for at in vague))


def _without(answer: Json, places: list[Pointer]) -> Json:
    for place in places:
        answer = put(answer, place[:1] if place else (), MISSING)
    return answer


def _projection(study: Study, subject: Subject, examples: list[Example]) -> Projection:
    first = examples[0].step
    if first.answer_part:
        return Projection({}, part=first.answer_part)
    item = next((shown for shown in subject.seen.shown if not (shown.place.is_list or shown.place.part)), None)
    pairs = [(Entity("", (), each.facts.fields), each.step.shown) for each in examples]
    beside = {place: name for place, name in (item.beside if item else {}).items() if name in first.shown}
    return replace(projection_of(subject, pairs, item.renamed if item else {}), beside=beside)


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
