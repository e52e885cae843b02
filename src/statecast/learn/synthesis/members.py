"""Which members a write accepts and requires, from every recorded call."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import orjson

from statecast.learn import names, priors
from statecast.learn.observe.steps import UNKNOWN
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis.examples import Example
from statecast.model.plans import Member
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import IfSent, Take, token
from statecast.values import MISSING, Json, Pointer, at, kind_of, nodes, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import stems

_NAME_KINDS = frozenset({"string", "number"})


def resent_fields(subject: Subject, examples: list[Example]) -> dict[Source, Pointer]:
    """The members that a form sends back as it got them, and that no call can be seen to set."""
    draft, resent = subject.seen.draft, {}
    creates = [step for step in subject.steps if step.kind == "create"]
    chosen = {pointer[-1] for step in creates for pointer, _ in nodes(step.call.body, 2)}
    for source in dict.fromkeys(source for each in examples for source, _ in nodes(each.facts.call.body, 2, ("body",))):
        pointer = source[-1:]
        pairs = [
            (sent, at(each.facts.before, pointer))
            for each in examples
            if (sent := each.facts.get(source)) is not MISSING
        ]
        if all(held is not MISSING and text_of(sent) == text_of(held) for sent, held in pairs):
            stamped = read_clock(pairs[0][0]) and pointer[0] not in chosen
            if (
                pointer in draft.id_pointers
                or pointer in subject.formulas
                or stamped
                or stems(str(pointer[0])) & priors.VERSION_WORDS
                or (creates and pointer[0] not in chosen)
            ):
                resent[source] = pointer
    return resent


def find_members(
    study: Study,
    subject: Subject,
    examples: list[Example],
    rules: Mapping[Pointer, Rule],
    resent: Mapping[Source, Pointer],
) -> tuple[dict[Source, Member], tuple[Source, ...]]:
    """The accepted members, and those that were recorded but are not accepted."""
    first = examples[0].step
    naming = {source for address in first.target.addresses for source, _ in address if source[0] != "path"}
    used = {source for rule in rules.values() for source in rule.reads() if source[0] in ("body", "query")}
    used |= {part.source for rule in rules.values() for part in rule.walk() if isinstance(part, IfSent)}
    needed = {source for rule in rules.values() for source in unguarded(rule)}
    optional = first.kind == "update" and first.route.method != "PUT" and not first.target.is_action
    sent: dict[Source, list[Json]] = {}
    for example in examples:
        call = example.facts.call
        given = [*_members(call.body, ("body",), {*used, *naming, *resent}), *nodes(call.query, 1, ("query",))]
        for source, value in given:
            sent.setdefault(source, []).append(value)
    echoed: dict[Source, list[Pointer]] = {}
    for pointer, rule in rules.items():
        for part in (part for part in rule.walk() if type(part) is Take and part.source[-1] == pointer[-1]):
            echoed.setdefault(part.source, []).append(pointer)
    members, unaccepted = {}, []
    for source, values in sent.items():
        always = len(values) == len(examples)
        required = source in needed or (always and not optional)
        kinds, distinct = frozenset(map(kind_of, values)), list({token(value): value for value in values}.values())
        if source in naming:
            members[source] = Member(_NAME_KINDS, always, example=values[0])
        elif source in resent:
            members[source] = Member(kinds, resent=resent[source], example=values[0])
        elif source in used:
            members[source] = Member(kinds | _held_kinds(subject, echoed.get(source, [])), required, example=values[0])
        elif source[0] == "body" and _is_free(study, subject, examples, source, distinct):
            members[source] = Member(kinds, required, example=values[0])
        elif (
            not study.strict
            or len(values) > 1
            or source[0] == "query"
            or (first.kind != "create" and _is_identity(subject, source))
            or first.kind == "delete"
            or (always and first.target.is_action)
        ):
            members[source] = Member(kinds, required and bool(values[0]), tuple(distinct), example=values[0])
        else:
            unaccepted.append(source)
    return members, tuple(unaccepted)


def unguarded(rule: Rule) -> Iterator[Source]:
    """The members without which a rule has no value."""
    if not isinstance(rule, IfSent):
        yield from rule.sources()
        yield from (source for part in rule.parts() for source in unguarded(part))


def _members(value: Json, source: Source, known: set[Source]) -> Iterator[tuple[Source, Json]]:
    """A body's members, going into the objects that only hold others."""
    holds = source == ("body",) or any(each[: len(source)] == source for each in known)
    if source not in known and isinstance(value, dict) and holds:
        for name, member in value.items():
            yield from _members(member, (*source, name), known)
    elif source != ("body",) or value is not None:
        yield source, value


def _held_kinds(subject: Subject, echoed: list[Pointer]) -> frozenset[str]:
    """An echoed member may be of any JSON type that its field was seen to hold."""
    held = (at(version.entity.fields, pointer) for pointer in echoed for version in subject.versions)
    return frozenset(kind_of(value) for value in held if value is not MISSING)


def _is_identity(subject: Subject, source: Source) -> bool:
    return source[-1:] in subject.seen.draft.id_pointers


def _is_free(study: Study, subject: Subject, examples: list[Example], source: Source, distinct: list[Json]) -> bool:
    """Whether the application takes any value of a member that no field shows."""
    if _is_identity(subject, source) or any(each.want(source[-1:]) not in (UNKNOWN, MISSING) for each in examples):
        return False
    if names.says_secret(source[-1]) or len(distinct) > 1:
        return True
    if len(examples) < 2 or not isinstance(distinct[0], str) or len(distinct[0]) < 8:
        return False
    position = next(each.step.record.position for each in examples if each.facts.get(source) is not MISSING)
    later = study.capture.records[position + 1 : position + priors.LOOK_AHEAD]
    return any(token(distinct[0]) in orjson.dumps(record.answer) for record in later)
