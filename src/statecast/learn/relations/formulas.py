"""Fields that every entity of a type makes out of its other fields, such as a URL that ends in the id."""

from collections.abc import Callable, Sequence
from itertools import permutations

from statecast.learn import names, priors
from statecast.learn.observe import shapes
from statecast.learn.study import Study, Subject
from statecast.learn.templates import induce
from statecast.model.types import Fact, shown_name
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import OPERATIONS, Arithmetic, Take, Template
from statecast.state import Entity
from statecast.values import MISSING, Json, Pointer, at, format_pointer, kind_of, nodes, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import slugify


def find_formulas(study: Study) -> None:
    for subject in study.subjects.values():
        if not subject.seen.draft.is_document and subject.steps:
            _of_type(study, subject)
            if not study.strict:
                _sums_and_products(subject)


def _sums_and_products(subject: Subject) -> None:
    """Judged by reads alone, since a write may answer before the application has worked such a field out."""
    shown = [sighting.fields for sighting in subject.seen.sightings[: priors.FORMULA_SIGHTINGS]]
    numbers = [name for name in subject.names if any(_is_amount(name, fields.get(name)) for fields in shown)][
        : priors.FORMULA_AMOUNTS
    ]
    for name in (name for name in numbers if shown_name(name) not in subject.sent):
        for left, right in permutations(
            (other for other in numbers if other != name and (other,) not in subject.formulas), 2
        ):
            rows = {
                (each[left], each[right], each[name])
                for each in shown
                if all(_is_amount(n, each.get(n)) for n in (left, right, name))
            }
            if (
                not {left, right} & subject.sent
                or len(rows) < 3
                or min(len(set(column)) for column in zip(*rows, strict=True)) < 2
            ):
                continue
            for operation, work in OPERATIONS.items():
                if (name,) not in subject.formulas and all(round(work(a, b), 9) == result for a, b, result in rows):
                    subject.formulas[name,] = rule = Arithmetic(("fields", left), operation, ("fields", right))
                    subject.facts.append(
                        Fact(f"/{name} is {rule.describe()}", (subject.seen.sightings[0].record.ordinal,))
                    )


def _is_amount(name: str, value: Json) -> bool:
    return kind_of(value) == "number" and not names.is_id_name(name) and not read_clock(value)


def _of_type(study: Study, subject: Subject) -> None:
    draft = subject.seen.draft
    linked = {link.field for link in study.links_from(subject.name)}
    entities = [version.entity for version in subject.versions]
    pointers = {
        pointer: None
        for entity in entities[-20:]
        for pointer, value in nodes(entity.fields, 2)
        if isinstance(value, str)
    }

    def is_input(pointer: Pointer) -> bool:
        given = shown_name(pointer[-1]) in subject.sent or pointer in linked or names.is_handle(pointer[-1])
        return pointer not in subject.formulas and (given or pointer in draft.id_pointers)

    for pointer in pointers:
        own = isinstance(draft.attribute(pointer), int) or pointer[0] in subject.derived or pointer in linked
        if own or (shown_name(pointer[-1]) in subject.sent and len(pointer) == 1):
            continue
        having = [entity for entity in entities if at(entity.fields, pointer) is not MISSING]
        values = [at(entity.fields, pointer) for entity in having]
        if rule := text_rule(having, values, lambda other: other != pointer and is_input(other)):  # noqa: B023
            if type(rule) is Take and names.says_slug(pointer[-1]) and values == list(map(slugify, values)):
                continue  # A slug of one word looks like a copy.
            subject.formulas[pointer] = rule
            ordinals = tuple(dict.fromkeys(version.record.ordinal for version in subject.versions))[:5]
            subject.facts.append(Fact(f"{format_pointer(pointer)} is {rule.describe()}", ordinals))


def text_rule(entities: Sequence[Entity], values: Sequence[Json], usable: Callable[[Pointer], bool]) -> Rule | None:
    """The rule over an entity's own key and fields that gives each of these strings. They must differ."""
    if (
        not all(isinstance(value, str) for value in values)
        or len(distinct := dict(zip(values, entities, strict=True))) < 2
    ):
        return None
    if read_clock(values[0]):
        return None
    texts = list(distinct)
    texts = texts if len(texts) <= priors.FORMULA_SAMPLES else [texts[0], texts[len(texts) // 2], *texts[-2:]]
    samples = [distinct[text] for text in texts]
    scope = [("key", part) for part in range(len(samples[0].key) - 1)]
    fields = [
        ("fields", *pointer)
        for pointer, value in nodes(samples[-1].fields, 2)
        if shapes.is_name(value) and text_of(value) in texts[-1] and usable(pointer)
    ]
    found = {source: [_text(entity, source) for entity in samples] for source in [*scope, *fields]}
    while template := induce(texts, found, scope):
        if all(_spell(template, entity) == value for entity, value in zip(entities, values, strict=True)):
            whole = template.pieces[0]
            return (
                Take(whole)
                if len(template.pieces) == 1
                and not isinstance(whole, str)
                and isinstance(_value(samples[0], whole), str)
                else template
            )
        del found[template.sources()[-1]]
    return None


def _value(entity: Entity, source: Source) -> Json:
    return entity.key[int(source[1])] if source[0] == "key" else at(entity.fields, source[1:])


def _text(entity: Entity, source: Source) -> str:
    return text_of(_value(entity, source))


def _spell(template: Template, entity: Entity) -> str:
    return "".join(piece if isinstance(piece, str) else _text(entity, piece) for piece in template.pieces)
