"""Proposers of rules that read the entity's other fields, and the last resort of a constant."""

from collections.abc import Iterator

from statecast.learn import names
from statecast.learn.observe import shapes
from statecast.learn.synthesis.proposals.field import Field
from statecast.learn.synthesis.proposals.made_up import clock_of
from statecast.learn.templates import induce
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import Constant, IfSent, Keep, Take, When, token
from statecast.rules.generated import Clock, Sequence
from statecast.rules.links import Link
from statecast.rules.referring import Follow
from statecast.state import Key
from statecast.values import MISSING, Json, Pointer, at, nodes, same, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import looks_random


def formulas(field: Field) -> Iterator[Rule]:
    if not field.in_answer and field.pointer in field.subject.formulas:
        yield field.subject.formulas[field.pointer]


def repeats(field: Field) -> Iterator[Rule]:
    sources = (("fields", *pointer) for pointer in field.ready)
    yield from (Take(source) for source in sources if field.may_repeat(source))


def _known_links(field: Field) -> list[Link]:
    """The references to one entity whose values the rules have given by now."""
    links = () if field.in_answer else field.study.links_from(field.subject.name)
    return [each for each in links if not each.many and (not each.field or each.field in field.ready)]


def follows(field: Field) -> Iterator[Rule]:
    """A field of an entity that this one refers to."""
    facts, value = field.facts, field.values[0]
    for link in _known_links(field) if value else ():
        for target in link.targets(facts.reader.state, facts.draft):
            for name in (name for name, held in target.fields.items() if type(held) is type(value)):
                distinctive = isinstance(value, str) and looks_random(value)
                if distinctive or (names.nested(name, field.name) and (field.varies or _all_follow(field, link, name))):
                    yield Follow(link, name)


def _all_follow(field: Field, link: Link, name: str) -> bool:
    inner = field.link.inner if field.link else ()
    pairs = {
        (token(at(entity.fields, field.pointer + inner)), token(at(target.fields, (name, *inner))))
        for entity in field.subject.initial
        for target in link.targets(field.study.start, entity)
    }
    return len(pairs) > 1 and all(ours == theirs for ours, theirs in pairs)


def numberings(field: Field) -> Iterator[Rule]:
    """A number that counts among the entities which refer to one parent."""
    if field.updating or field.link or not all(type(value) is int for value in field.values):
        return
    for link in (link for link in _known_links(field) if link.field):
        held = [(*each.texts(link.attribute), *each.texts(field.pointer)) for each in field.subject.initial]
        if len(set(held)) == len(held) > len({each[:1] for each in held}):
            yield Sequence(field.pointer, among=link.attribute)


def templates(field: Field) -> Iterator[Rule]:
    """Text around other values. One example is enough only for a value that the application made up."""
    if field.kind != "string" or read_clock(field.values[0]) or _is_common(field):
        return
    facts, ids = field.facts, field.subject.seen.draft.id_pointers
    known = [*field.ready, *(ids if field.updating and not field.study.strict else ())]
    own: list[Source] = [("fields", *pointer) for pointer in known]
    path: list[Source] = [("path", part) for part in range(len(facts.call.path))]
    primary = [source for source, _ in nodes(facts.primary, 1, ("primary",))]
    old: list[Source] = [("before", *field.pointer)] if field.updating and not field.study.strict else []
    texts = {
        s: list(map(text_of, field.sent(s))) for s in (*own, *path, *primary, *old) if shapes.is_name(facts.get(s))
    }
    sent = {*facts.call.path, *(text_of(value) for _, value in nodes(facts.call.body, 3))}
    free = [source for source in texts if source[1:] in ids or (source in own and texts[source][0] not in sent)]
    if template := induce(field.values, texts, free + old + (path if field.in_answer else [])):
        yield template


def _is_common(field: Field) -> bool:
    """Whether every entity has the same text, so that a value found inside it is there by chance."""
    held = [at(each.fields, field.pointer) for each in field.subject.initial]
    return not field.varies and len(held) > 1 and all(each == field.values[0] for each in held)


def dependencies(field: Field) -> Iterator[Rule]:
    """A field that goes with another one, as the held entities and the examples both show."""
    moved = field.changes if field.updating else field.examples if field.varies else []
    if field.in_answer or not moved:
        return
    fields = moved[0].facts.fields
    triggers = [
        (pointer, isinstance(value, bool))
        for top in field.ready
        for pointer, value in [(top, at(fields, top)), *nodes(at(fields, top), 1, top)]
        if isinstance(value, bool | str) and not read_clock(value)
        if not field.updating or all(each.changed(pointer) for each in moved)
    ]
    clock = clock_of(field.pointer, field.values)
    for trigger, is_flag in sorted(triggers, key=lambda each: not each[1]):
        groups = _values_by(field, trigger)
        table = {given: rule for given, held in groups.items() if (rule := _common_rule(held, clock))}
        sizes = [len(each) for each in groups.values()] or [0]
        supported = max(sizes) > 1 and (clock or min(sizes) > 1 or (is_flag and sum(sizes) > 3))
        if supported and len(table) == len(groups) > 1:
            yield When(field.pointer, trigger, table)


def _values_by(field: Field, trigger: Pointer) -> dict[bytes, list[Json]]:
    """For each value of the trigger, the field's value in each entity that had it."""
    groups: dict[bytes, dict[Key, Json]] = {}
    for entity, _, _ in field.subject.versions:
        given = at(entity.fields, trigger)
        if given is not MISSING and field.pointer[0] in entity.fields:
            groups.setdefault(token(given), {})[entity.key] = at(entity.fields, field.pointer)
    return {given: list(values.values()) for given, values in groups.items()}


def _common_rule(values: list[Json], clock: Clock | None) -> Rule | None:
    if clock and all(map(read_clock, values)):
        return clock
    return Constant(values[0]) if all(same(each, values[0]) for each in values) else None


def conditionals(field: Field) -> Iterator[Rule]:
    """A clock that only some members stamp."""
    if field.changes and (clock := clock_of(field.pointer, field.values)):
        for source, _ in nodes(field.changes[0].facts.call.body, 2, ("body",)):
            yield IfSent(source, clock, Keep(field.pointer))


def constants(field: Field) -> Iterator[Rule]:
    """An update must be seen to set the same value twice, and may not drop a field. An action sets a simple one."""
    if field.varies and not (field.link and field.link.embedded):
        return
    is_elaborate = field.kind in ("array", "object") and field.values[0] and not field.link
    if (
        not field.updating
        or (field.is_action and not is_elaborate)
        or (len(field.changes) > 1 and field.values[0] is not MISSING)
    ):
        yield Constant(field.values[0])
