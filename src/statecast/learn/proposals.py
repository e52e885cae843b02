"""The rules that might explain a field, in the order in which they are tried.

Each proposer is a function from a `Field` to rules. It never judges whether a rule fits: the explainer runs every rule
on every example. A proposer only holds back where a fit would be too easy to get by chance.
"""

from __future__ import annotations

import os
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from statecast.learn import names, shapes
from statecast.learn.examples import Example
from statecast.learn.steps import UNKNOWN
from statecast.learn.study import Study, Subject
from statecast.learn.templates import induce
from statecast.model.types import shown_name
from statecast.rules.edits import Add, Compose, Include, Merge, Toggle
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import CONVERSIONS, Constant, Convert, IfSent, Keep, Lookup, Reformat, Take, When, token
from statecast.rules.generated import Clock, Sequence, Token
from statecast.rules.links import Embed, Follow, Link
from statecast.state import Attribute
from statecast.values import MISSING, Json, Pointer, at, kind_of, nodes, same, spread, text_of
from statecast.values.clocks import IsoFormat, read_clock
from statecast.values.words import UUID, akin, looks_random, split_serial

SAME_NAME, NEAR_NAME, OTHER_NAME = range(3)
_LONG_ENOUGH_TO_COPY = 8


@dataclass
class Field:
    """One place of the written entity, or of the answer, with the examples that show its value."""

    study: Study
    subject: Subject
    pointer: Pointer
    examples: list[Example]
    updating: bool
    ready: list[Pointer]  # The fields that rules have explained so far, which later rules may read.
    in_answer: bool = False

    @cached_property
    def name(self) -> str:
        return shown_name(self.pointer[-1]).removeprefix("../")

    @cached_property
    def values(self) -> list[Json]:
        return [each.want(self.pointer) for each in self.examples]

    @cached_property
    def changes(self) -> list[Example]:
        return [each for each in self.examples if each.changed(self.pointer, self.link)]

    @cached_property
    def link(self) -> Link | None:
        links = () if self.in_answer else self.study.links_from(self.subject.name)
        return next((link for link in links if link.field == self.pointer), None)

    @property
    def is_action(self) -> bool:
        return self.examples[0].step.target.is_action

    @property
    def is_identity(self) -> bool:
        return self.pointer in self.subject.seen.draft.id_pointers

    @cached_property
    def varies(self) -> bool:
        return len({token(value) for value in self.values}) > 1

    def held_at_first(self) -> list[Json]:
        return [at(entity.fields, self.pointer) for entity in self.subject.initial]

    def held(self) -> list[Json]:
        return [at(version.entity.fields, self.pointer) for version in self.subject.versions]


def closeness(field: Field, source: Source) -> int:
    step = field.examples[0].step
    if source[0] == "path" or source == ("body",):
        verb = step.target.is_action and names.nested(names.noun(step.route.template), field.name)
        if source == ("body",):
            return NEAR_NAME if verb else OTHER_NAME
        return NEAR_NAME if verb or names.nested(step.route.parameters[int(source[1])], field.name) else OTHER_NAME
    if source[-1] == field.name:
        return SAME_NAME
    return NEAR_NAME if names.nested(source[-1], field.name) else OTHER_NAME


def _is_telling(field: Field, source: Source) -> bool:
    """Whether values that a differently named source shares with the field are more than chance."""
    values = field.values
    if any(value in ("", [], {}, None, MISSING) or isinstance(value, bool) for value in values):
        return False
    if field.varies or all(isinstance(value, str) and len(value) >= _LONG_ENOUGH_TO_COPY for value in values):
        return True
    if source[0] == "fields" and source[1:] in field.subject.seen.draft.id_pointers:
        return field.in_answer and (names.is_id_name(field.name) or len(field.pointer) == 1)
    if source[0] == "primary":
        return isinstance(values[0], str) and len(values[0]) > 2
    if source[0] != "path":
        return False
    scope = field.examples[0].facts.key
    siblings = (each for each in field.subject.initial if list(each.key[:-1]) == scope)
    return all(same(at(each.fields, field.pointer), values[0]) for each in siblings)


def echoes(field: Field, source: Source, near: int) -> Iterator[Rule]:
    if near == OTHER_NAME and not _is_telling(field, source):
        return
    if source[0] == "body" and field.is_action and field.examples[0].step.route.method != "PUT":
        yield from edits(field, source, near)  # Adding to an empty array looks like replacing it.
    yield Take(source)
    yield from (Convert(source, name) for name in ("the number in", "the text of"))


def references(field: Field, source: Source, near: int) -> Iterator[Rule]:
    if not (link := field.link) or source[0] not in ("body", "path"):
        return
    if near == OTHER_NAME and source[0] == "body" and not (akin(source[-1], names.noun(link.target)) or field.varies):
        return
    target = field.study.subjects[link.target]
    sample = target.versions[0].entity.fields if target.versions else {}
    handles: list[Attribute] = [link.target_attribute, target.seen.draft.id_part]
    handles += [target.seen.draft.attribute((name,)) for name in sample if names.is_handle(name)]
    yield from (Embed(source, link, by, field.study.pictures.get(link)) for by in dict.fromkeys(handles))


def conversions(field: Field, source: Source, near: int) -> Iterator[Rule]:
    sent = [each.facts.get(source) for each in field.examples]
    if near < OTHER_NAME:
        yield from (Convert(source, name) for name in CONVERSIONS)
        if clock := next(filter(None, map(read_clock, field.values)), None):
            yield Reformat(source, clock[1])
    elif source[0] == "body" and all(isinstance(each, str) and each for each in sent):
        if isinstance(field.values[0], str) and (field.varies or sent != field.values or "slug" in field.name.lower()):
            yield Convert(source, "the slug of")
    elif field.in_answer and source[0] == "body" and isinstance(sent[0], list) and (field.varies or len(sent[0]) > 1):
        yield Convert(source, "the length of")


def edits(field: Field, source: Source, near: int) -> Iterator[Rule]:
    if not field.updating or near == OTHER_NAME:
        return
    if all(isinstance(value, list) for value in field.values):
        sample = next((element for value in field.values for element in value), None)
        identity = field.link.inner if field.link else _identity_of(sample)
        for members in (Take(source), *references(field, source, near)):
            yield from (Include(field.pointer, members, identity, removes) for removes in (False, True))
    elif all(kind_of(value) == "number" for value in field.values) and near == NEAR_NAME:
        yield Add(field.pointer, Take(source))
    elif all(isinstance(value, dict) for value in field.values) and not field.link:
        yield from (Merge(field.pointer, source, deep) for deep in (False, True))


def _identity_of(element: Json) -> Pointer:
    members = list(element) if isinstance(element, dict) else []
    return (min(members, key=names.identity_rank),) if members else ()


def lookups(field: Field, source: Source, near: int) -> Iterator[Rule]:
    """A member that the application stores otherwise: as one of its own objects, or just as it did when recorded."""
    if near == OTHER_NAME or source[0] != "body" or names.core(source[-1]) != names.core(field.name):
        return
    pairs = [(each.facts.get(source), each.want(field.pointer)) for each in field.examples]
    if names.says_secret(field.name) or any(same(sent, stored) and sent is not None for sent, stored in pairs):
        return
    if any(same(each.facts.get(source), each.old(field.pointer)) for each in field.examples):
        return
    table = {token(sent): stored for sent, stored in pairs}
    sent, stored = max(pairs, key=lambda pair: isinstance(pair[1], dict))
    if inner := next((pointer for pointer, value in nodes(stored, 1) if same(value, sent)), None):
        yield Lookup(source, {token(at(each, inner)): each for each in field.held() if isinstance(each, dict)} | table)
    elif (field.changes or field.varies) and not field.is_identity and len(field.pointer) < len(source):
        yield Lookup(source, table)


def identities(field: Field) -> Iterator[Rule]:
    if not field.is_identity or field.updating:
        return
    if field.examples[0].facts.primary and not (looks_random(text := text_of(field.values[0])) or text.isdigit()):
        return  # What comes along with another entity tends to have a fixed name.
    samples = list(dict.fromkeys(text_of(value) for value in (*field.values, *field.held()) if shapes.is_name(value)))
    serial = split_serial(field.values[0])
    if serial and (not serial[0] or all((split_serial(each) or (None,))[0] == serial[0] for each in samples)):
        width = (
            len(str(field.values[0])) - len(serial[0] or "")
            if "0" in str(field.values[0])[len(serial[0] or "") :][:1]
            else 0
        )
        keys = {version.entity.key for version in field.subject.versions}
        repeated = len({key[-1] for key in keys}) < len(keys)
        scopes = (True,) if repeated else (False, True) if field.subject.seen.draft.id_part else (False,)
        for reuses in (False, True):
            yield from (Sequence(field.pointer, serial[0], width, scoped, reuses) for scoped in scopes)
        yield Sequence(field.pointer, serial[0], width, repeated, is_identity=True)
    if all(isinstance(value, str) for value in field.values):
        yield _token_like(
            field.pointer, [*field.values, *(each for each in samples if len(each) == len(field.values[0]))]
        )


def _token_like(pointer: Pointer, samples: list[str]) -> Token:
    if UUID.fullmatch(samples[0]):
        return Token(pointer)
    distinct = list(dict.fromkeys(samples))
    fixed = len(os.path.commonprefix(distinct)) if len(distinct) > 2 else 0
    fixed = max(fixed, samples[0].find("_") + 1 if samples[0].partition("_")[0].isalpha() else 0)
    used = {character for sample in distinct for character in sample[fixed:]}
    classes = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
    alphabet = "".join(each for each in classes if used & set(each))
    if {character for character in used if character.isalnum()} <= set(string.hexdigits):
        alphabet = "".join(character for character in alphabet if character in string.hexdigits)
    kept = (
        index < fixed or all(s[index : index + 1] == c for s in distinct) > c.isalnum()
        for index, c in enumerate(samples[0])
    )
    return Token(pointer, tuple(c if keep else alphabet or c for c, keep in zip(samples[0], kept, strict=True)))


def clock_of(pointer: Pointer, values: list[Json]) -> Clock | None:
    if not (formats := [clock[1] for value in values if (clock := read_clock(value))]):
        return None
    return Clock(pointer, max(formats, key=lambda each: each.digits if isinstance(each, IsoFormat) else 0))


def _predates(example: Example, value: Json) -> bool:
    clock = read_clock(value)
    return clock is not None and example.facts.now - clock[0] > clock[1].resolution + 2


def clocks(field: Field) -> Iterator[Rule]:
    if not (clock := clock_of(field.pointer, field.values)):
        return
    if (
        not field.updating
        and field.values[0] in field.held_at_first()
        and _predates(field.examples[0], field.values[0])
    ):
        return
    if not field.updating or field.changes or names.says_modified(field.name):
        yield clock
    for source, value in nodes(field.examples[0].facts.call.body, 2, ("body",)):
        if kind_of(value) == "number" and not field.updating:
            yield Clock(field.pointer, clock.format, source)


def sequences(field: Field) -> Iterator[Rule]:
    if field.updating or field.link or not all(type(value) is int for value in field.values):
        return
    if field.in_answer:
        steps = field.study.steps
        issued = {
            step.record: value for step in steps if type(value := at(step.record.answer, field.pointer[1:])) is int
        }
        if names.is_id_name(field.name) and len(issued) > 1 and list(issued.values()) == sorted(set(issued.values())):
            yield Sequence(field.pointer, floor=min(issued.values()) - 1, is_identity=True)
        return
    held = [(each.key[:-1], at(each.fields, field.pointer)) for each in field.subject.initial]
    if len({token(each) for each in held}) == len(held) and (field.varies or field.values[0] > 1):
        scopes = (True, False) if field.subject.seen.draft.id_part else (False,)
        if (
            not field.varies
            and len({value for _, value in held if type(value) is int}) == len(held) > len({s for s, _ in held}) > 1
        ):
            scopes = scopes[::-1]  # No value repeats between collections, so they share one counter.
        yield from (Sequence(field.pointer, scoped=scoped) for scoped in scopes)


def tokens(field: Field) -> Iterator[Rule]:
    if not all(
        isinstance(value, str) and len(value) >= _LONG_ENOUGH_TO_COPY and " " not in value for value in field.values
    ):
        return
    for example, value in zip(field.examples, field.values, strict=True):
        state, facts = example.facts.reader.state, example.facts
        refers = field.link and field.link.named(state, value, tuple(facts.key))
        contains = (text for each in field.ready if len(text := text_of(at(facts.fields, each))) > 5 and text in value)
        if (
            refers
            or any(contains)
            or (not field.in_answer and state.find(field.subject.name, ((field.pointer, value),)))
        ):
            return
    fresh = len(set(field.values)) == len(field.values) > 1 and any(map(looks_random, field.values))
    if fresh or names.says_secret(field.name) or (not field.updating and UUID.fullmatch(field.values[0])):
        yield _token_like(field.pointer, field.values)


def increments(field: Field) -> Iterator[Rule]:
    if field.changes and all(kind_of(value) == "number" for value in field.values):
        yield Add(field.pointer, Constant(1))
    if field.is_action and field.varies and all(isinstance(value, bool) for value in field.values):
        yield Toggle(field.pointer)


def entries(field: Field) -> Iterator[Rule]:
    """An action whose members make one element of an array, such as a tag's key and value."""
    for example in field.changes[:1] if field.is_action else ():
        old, new = spread(example.old(field.pointer), ()), spread(example.want(field.pointer), ())
        for elements, others, removes in ((new, old, False), (old, new, True)):
            if isinstance(element := next((each for each in elements if each not in others), None), dict):
                sent = {
                    name: Take(("body", name)) for name in element if example.facts.get(("body", name)) is not MISSING
                }
                if sent:
                    yield Include(field.pointer, Compose(sent), _identity_of(sent), removes)


def formulas(field: Field) -> Iterator[Rule]:
    if not field.in_answer and field.pointer in field.subject.formulas:
        yield field.subject.formulas[field.pointer]


def repeats(field: Field) -> Iterator[Rule]:
    """Another field of the same entity, or of one that it refers to."""
    for source in (("fields", *pointer) for pointer in field.ready):
        if closeness(field, source) < OTHER_NAME or _is_telling(field, source):
            yield Take(source)
    facts, value = field.examples[0].facts, field.values[0]
    for link in field.study.links_from(field.subject.name) if value and not field.in_answer else ():
        if link.many or link is field.link or (link.field and link.field not in field.ready):
            continue
        for target in link.targets(facts.reader.state, facts.draft):
            for name, held in target.fields.items():
                distinctive = isinstance(held, str) and looks_random(held)
                if type(held) is type(value) and (distinctive or names.nested(name, field.name)):
                    if distinctive or field.varies or _held_entities_follow(field, link, name):
                        yield Follow(link, name)


def _held_entities_follow(field: Field, link: Link, name: str) -> bool:
    inner = field.link.inner if field.link else ()
    pairs = {
        (token(at(entity.fields, field.pointer + inner)), token(at(target.fields, (name, *inner))))
        for entity in field.subject.initial
        for target in link.targets(field.study.start, entity)
    }
    return len(pairs) > 1 and all(ours == theirs for ours, theirs in pairs)


def numberings(field: Field) -> Iterator[Rule]:
    """A number that counts among the entities which refer to one parent."""
    if field.updating or field.in_answer or field.link or not all(type(value) is int for value in field.values):
        return
    for link in field.study.links_from(field.subject.name):
        held = [(*each.texts(link.attribute), *each.texts(field.pointer)) for each in field.subject.initial]
        if (
            link.field in field.ready
            and not link.many
            and len(set(held)) == len(held) > len({each[:1] for each in held})
        ):
            yield Sequence(field.pointer, among=link.attribute)


def templates(field: Field) -> Iterator[Rule]:
    if not all(isinstance(value, str) for value in field.values) or read_clock(field.values[0]):
        return
    first, draft = field.examples[0].facts, field.subject.seen.draft
    path: list[Source] = [("path", part) for part in range(len(first.call.path))]
    sources = [
        *(("fields", *pointer) for pointer in field.ready),
        *path,
        *(at for at, _ in nodes(first.primary, 1, ("primary",))),
    ]
    found = {s: [text_of(e.facts.get(s)) for e in field.examples] for s in sources if shapes.is_name(first.get(s))}
    sent = {text_of(value) for _, value in nodes(first.call.body, 3)} | set(first.call.path)
    free = [s for s in found if s[1:] in draft.id_pointers or (s[0] == "fields" and found[s][0] not in sent)]
    if template := induce(field.values, found, free + (path if field.in_answer else [])):
        yield template


def dependencies(field: Field) -> Iterator[Rule]:
    """A field that goes with another one, as the held entities and the examples both show."""
    moved = field.changes if field.updating else field.examples
    if field.in_answer or not moved or not (field.updating or field.varies):
        return
    triggers = [
        (pointer, value)
        for top in field.ready
        for pointer, value in [(top, at(moved[0].facts.fields, top)), *nodes(at(moved[0].facts.fields, top), 1, top)]
        if isinstance(value, bool | str) and not read_clock(value)
        if not field.updating or all(each.changed(pointer) for each in moved)
    ]
    clock = clock_of(field.pointer, field.values)
    for trigger, value in sorted(triggers, key=lambda each: not isinstance(each[1], bool)):
        groups: dict[bytes, dict[object, Json]] = {}
        for version in field.subject.versions:
            if (given := at(version.entity.fields, trigger)) is not MISSING and field.pointer[
                0
            ] in version.entity.fields:
                groups.setdefault(token(given), {})[version.entity.key] = at(version.entity.fields, field.pointer)
        table: dict[bytes, Rule] = {}
        for given, by_entity in groups.items():
            held = list(by_entity.values())
            if clock and all(map(read_clock, held)):
                table[given] = clock
            elif all(same(each, held[0]) for each in held):
                table[given] = Constant(held[0])
        sizes = [len(each) for each in groups.values()]
        supported = max(sizes, default=0) > 1 and (
            clock or min(sizes) > 1 or (isinstance(value, bool) and sum(sizes) > 3)
        )
        if supported and len(table) == len(groups) > 1:
            yield When(field.pointer, trigger, table)


def conditionals(field: Field) -> Iterator[Rule]:
    """A clock that only some members stamp."""
    if field.changes and (clock := clock_of(field.pointer, field.values)):
        for source, _ in nodes(field.changes[0].facts.call.body, 2, ("body",)):
            yield IfSent(source, clock, Keep(field.pointer))


def constants(field: Field) -> Iterator[Rule]:
    if field.varies and not (field.link and field.link.embedded):
        return
    dropped = field.values[0] is MISSING and not field.is_action
    if not field.updating or field.is_action or (len(field.changes) > 1 and not dropped):
        if field.values[0] is not UNKNOWN:
            yield Constant(field.values[0])


FROM_A_SOURCE: tuple[Callable[[Field, Source, int], Iterator[Rule]], ...] = (
    echoes,
    references,
    conversions,
    edits,
    lookups,
)
MADE_UP: tuple[Callable[[Field], Iterator[Rule]], ...] = (identities, clocks, sequences, increments, entries)
DEPENDENT: tuple[Callable[[Field], Iterator[Rule]], ...] = (
    formulas,
    repeats,
    templates,
    numberings,
    dependencies,
    clocks,
    tokens,
    conditionals,
    constants,
)
