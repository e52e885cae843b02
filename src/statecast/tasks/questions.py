"""Tasks that ask for something which the state holds for certain."""

from statecast.state import Entity
from statecast.tasks.english import is_plural, label_for, plural, said, sentence
from statecast.tasks.scene import Trait, Unfit, is_certain, values_of
from statecast.tasks.sketch import Sketch
from statecast.tasks.stage import Stage
from statecast.values import Json, at, text_of
from statecast.values.words import looks_random

_LONGEST_ANSWER = 4  # Words. A longer text would be paraphrased.
_AMOUNTS = frozenset({"amount", "budget", "cost", "count", "price", "quantity", "size", "stock", "total", "weight"})


def question(stage: Stage, sketch: Sketch) -> str:
    types = [name for name, found in stage.subjects.items() if found and stage.scene.traits[name]]
    prompt = stage.pick([_value, _value, _which, _count, _members, _sum])(stage, sketch, stage.pick(types))
    wanted = sketch.answer if isinstance(sketch.answer, list) else [sketch.answer]
    if any(isinstance(part, str) and _letters(part) in _letters(prompt) for part in wanted):
        raise Unfit
    return prompt


def _value(stage: Stage, sketch: Sketch, type_: str) -> str:
    entity, trait = stage.pick(stage.subjects[type_]), stage.pick(stage.scene.traits[type_])
    values = _spoken(stage, trait, entity)
    if not values or not is_certain(entity, trait.field) or not all(map(_is_short, values)):
        raise Unfit
    others = [value for other in stage.scene.entities[type_] for value in _spoken(stage, trait, other)]
    _ask(sketch, [entity], values if trait.many else values[0], [value for value in others if value not in values])
    subject = stage.described(sketch, entity)
    if f"whose {trait.label} " in subject or trait.label in subject.rpartition(" with the ")[2].split('"')[0][6:]:
        raise Unfit
    return sentence(f"what {'are' if trait.many or is_plural(trait.label) else 'is'} the {trait.label} of {subject}?")


def _which(stage: Stage, sketch: Sketch, type_: str) -> str:
    scene, entity = stage.scene, stage.pick(stage.subjects[type_])
    name, field = scene.name_of(entity), scene.name_fields[type_]
    if not (name and field):
        raise Unfit
    _ask(
        sketch,
        [entity],
        name,
        [other for e in scene.entities[type_] if (other := scene.name_of(e)) not in (None, name)],
    )
    return sentence(f"what is the {_name_label(stage, type_)} of {stage.described(sketch, entity, by_name=0)}?")


def _count(stage: Stage, sketch: Sketch, type_: str) -> str:
    matches, place, whose = _some(stage, sketch, type_, fewest=2)
    _ask(sketch, matches, len(matches), [len(matches) - 1, len(matches) + 1])
    return sentence(f"how many {plural(stage.scene.nouns[type_])} are there{place} {whose}?")


def _members(stage: Stage, sketch: Sketch, type_: str) -> str:
    scene, (matches, place, whose) = stage.scene, _some(stage, sketch, type_, fewest=2)
    names = [scene.name_of(entity) for entity in matches]
    others = [
        name for e in scene.siblings(type_, matches[0].key[:-1]) if (name := scene.name_of(e)) and e not in matches
    ]
    if None in names or len({*names, *others}) < len(names) + len(others):
        raise Unfit
    _ask(sketch, matches, names, others)
    return sentence(f"list the {plural(_name_label(stage, type_))} of the {plural(scene.nouns[type_])}{place} {whose}")


def _sum(stage: Stage, sketch: Sketch, type_: str) -> str:
    trait, (matches, place, whose) = stage.pick(stage.scene.traits[type_]), _some(stage, sketch, type_, fewest=2)
    numbers = [at(entity.fields, trait.field) for entity in matches if is_certain(entity, trait.field)]
    is_amount = not trait.link and trait.label not in whose and (is_plural(trait.label) or trait.label in _AMOUNTS)
    if not is_amount or [type(number) in (int, float) for number in numbers] != [True] * len(matches):
        raise Unfit
    _ask(sketch, matches, total := round(sum(numbers), 6), [number for number in numbers if number != total])
    sketch.lookups += 1
    return sentence(f"what is the sum of the {trait.label} of all {plural(stage.scene.nouns[type_])}{place} {whose}?")


def _some(stage: Stage, sketch: Sketch, type_: str, fewest: int) -> tuple[list[Entity], str, str]:
    matches, conditions = stage.matching(type_, fewest)
    sketch.lookups += len(conditions) + 1
    return matches, stage.scene.place(type_, matches[0].key[:-1]), stage.scene.whose(conditions, matches[0].key)


def _ask(sketch: Sketch, about: list[Entity], answer: Json, others: list[Json]) -> None:
    """`others` would be right of other entities."""
    if not (others := [other for other in others if other is not None][:3]):
        raise Unfit
    sketch.aim_at(about)
    sketch.look_at(about[0])
    wanted = answer if isinstance(answer, list) else [answer]
    sketch.answer, sketch.wrong_answers = answer, [others[0], [*wanted, *others], *([wanted[1:]] if wanted[1:] else [])]


def _spoken(stage: Stage, trait: Trait, entity: Entity) -> list[Json]:
    if not trait.link:
        return [said(value).strip('"') if isinstance(value, str) else value for value in values_of(trait, entity)]
    targets = (stage.scene.target(trait.link, text, entity.key) for text in values_of(trait, entity))
    return [stage.scene.name_of(target) if target and stage.scene.is_findable(target) else None for target in targets]


def _is_short(value: Json) -> bool:
    if isinstance(value, str):
        is_wordy = len(value.split()) > _LONGEST_ANSWER or value.casefold() in ("none", "yes", "no")
        return (
            not is_wordy and not looks_random(value) and any(letter.isalnum() for letter in value) and '"' not in value
        )
    return type(value) in (int, float) and len(text_of(value)) < 10


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _name_label(stage: Stage, type_: str) -> str:
    return label_for(stage.scene.name_fields[type_] or ())
