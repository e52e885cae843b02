"""Writes to a document: which of its objects they go into, and whether they merge or replace."""

from __future__ import annotations

from statecast.gate.comparison import difference
from statecast.learn.study import Subject
from statecast.learn.synthesis.examples import Example
from statecast.model.plans import Case, Member
from statecast.model.types import VALUE
from statecast.rules.edits import Merge
from statecast.rules.facts import Rule, Source
from statecast.values import MISSING, Pointer, at, kind_of, nodes, put

ANY_KIND = frozenset({"null", "boolean", "number", "string", "array", "object"})
_BODY = ("body",)


def merges(subject: Subject, examples: list[Example]) -> tuple[Pointer, list[Rule]]:
    """The object that holds most of the exemplar's members, and the ways of writing it, the specified one first."""
    first = examples[0]
    held, body = at(first.facts.before, (VALUE,)), first.facts.call.body
    objects = [(pointer, value) for pointer, value in [((), held), *nodes(held, 1)] if isinstance(value, dict)]
    pointer = (VALUE, *max(objects, key=lambda each: len(each[1].keys() & body.keys()), default=((),))[0])
    replace, merge, deep = Merge(pointer, _BODY, base={}), Merge(pointer, _BODY), Merge(pointer, _BODY, deep=True)
    starts = [at(each.fields, pointer) for each in subject.initial if each.key == first.step.key]
    afresh = [Merge(pointer, _BODY, base=start) for start in starts]
    return pointer, [replace, merge, deep, *afresh] if first.step.route.method == "PUT" else [merge, deep, replace]


def reproduces(subject: Subject, examples: list[Example], pointer: Pointer, rule: Rule) -> bool:
    volatile = {place for shown in subject.seen.shown for place in shown.volatile}
    return not any(
        difference(put(each.facts.before, pointer, rule.value(each.facts))[VALUE], each.wanted[VALUE], volatile)
        for each in examples
        if VALUE in each.wanted and VALUE in each.known_before and each.facts.before
    )


def document_case(examples: list[Example], pointer: Pointer, rule: Rule) -> Case | str:
    """The case, or why serving could not take one of the recorded calls."""
    held = at(examples[0].facts.before, pointer)
    bodies = [each.facts.call.body for each in examples]
    values = {name: value for body in reversed(bodies) for name, value in body.items()}
    members: dict[Source, Member] = {}
    for name, value in (values | (held if isinstance(held, dict) else {})).items():
        kinds = ANY_KIND if value is None else frozenset({kind_of(value)})
        if any(kind_of(body[name]) not in kinds and body[name] is not None for body in bodies if name in body):
            return f"a recorded call sent another JSON type than the document holds in one member of {len(values)}"
        kinds |= {kind_of(body[name]) for body in bodies if name in body}
        required = examples[0].step.route.method == "PUT" and all(name in body for body in bodies)
        members["body", name] = Member(kinds, required, example=values.get(name, value))
    for name, value in examples[0].facts.call.query.items():
        members["query", name] = Member(frozenset({"string"}), only=(value,), example=value)
    return Case("update", dict(members), ((pointer, rule),), needs_member=held is not MISSING)
