"""The best rule at hand for a field that no rule explains. Each says of its own value that it is a guess."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from statecast.learn import names, priors
from statecast.learn.observe.steps import UNKNOWN
from statecast.learn.synthesis.proposals.field import Closeness, Field
from statecast.learn.synthesis.proposals.made_up import clock_of, token_like
from statecast.learn.templates import has_token, induce
from statecast.learn.typical import is_blank, typical
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import CONVERSIONS, Constant, Convert, IfSent, Keep, Lookup, Take, Template, token
from statecast.rules.generated import Token
from statecast.rules.guesses import Contested, Guess
from statecast.values import MISSING, Json, Pointer, at, kind_of, nodes, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import akin, looks_random


def guess(field: Field, sources: list[Source]) -> Rule:
    fallback = _without_the_call(field)
    against = tuple(each.step.record.ordinal for each in field.examples if not each.passes(fallback, field.pointer))
    rule: Rule = Guess(fallback, against)
    if field.updating and (triggers := _triggers(field, sources)):
        unsent: Rule = Keep(field.pointer)
        for trigger in triggers:
            unsent = IfSent(trigger, rule, unsent)
        rule = unsent
    for source in sources:
        sent = [value for value in field.sent(source) if value is not MISSING]
        if field.closeness(source) < Closeness.OTHER_NAME and sent and kind_of(sent[0]) in map(kind_of, field.values):
            return IfSent(source, Guess(Take(source), against), rule)
    return rule


def _without_the_call(field: Field) -> Rule:
    first = field.values[0]
    if (clock := clock_of(field.pointer, field.values)) and (field.varies or field.updating):
        return clock
    if field.updating:
        is_settled = not field.varies and not isinstance(first, list | dict) and kind_of(first) != "number"
        return Constant(first) if is_settled and field.changes else Keep(field.pointer)
    if field.kind == "string" and (looks_random(first) or field.is_identity) and first:
        return token_like(field.pointer, [value for value in field.values if len(value) == len(first)])
    return next(_loose_templates(field), None) or Constant(typical(field.values) if field.kind != "string" else first)


def _loose_templates(field: Field) -> Iterator[Rule]:
    """The first example's text, with this call's values where that one had its own."""
    facts, first = field.facts, field.values[0]
    own: list[Source] = [("fields", *pointer) for pointer in field.ready]
    texts = {source: [text_of(facts.get(source))] for source in own if type(facts.get(source)) in (str, int)}
    if isinstance(first, str) and (template := induce([first], texts, texts)):
        yield template


def _triggers(field: Field, sources: list[Source]) -> list[Source]:
    """The members of which every call that changed the field sent one, and no other call did."""
    quiet = [each for each in field.examples if each not in field.changes and each.old(field.pointer) is not UNKNOWN]
    telling = [
        source
        for source in sources
        if source[0] != "path" and len(source) > 1
        if all(each.facts.get(source) is MISSING for each in quiet)
    ]
    named = [source for source in telling if names.nested(source[-1], field.pointer[0])]
    for triggers in (named, telling if quiet else []):
        if triggers and all(any(each.facts.get(one) is not MISSING for one in triggers) for each in field.changes):
            return triggers
    return []


def is_weak(field: Field, rule: Rule, rules: Mapping[Pointer, Rule]) -> bool:
    """Whether a rule fits every example and is yet likely to be wrong on the next call."""
    if isinstance(rule, Token):  # It may as well be a digest, which the application would give again.
        return bool(rule.alphabets) and not (field.is_identity or names.says_secret(field.name))
    if field.is_identity:
        return False
    if isinstance(rule, Lookup):  # What an id stands for depends on who made it, and may change.
        return names.is_id_name(rule.source[-1])
    if isinstance(rule, Constant) and all(field.pointer[0] in example.step.disputed for example in field.examples):
        return not is_blank(rule.constant)
    if isinstance(rule, Constant) and _names_a_recorded_creation(field, rule.constant):
        return True
    if field.updating or field.in_answer:
        return isinstance(rule, Constant) and len(field.examples) == 1 and _is_particular(field, rule.constant)
    if isinstance(rule, Template):
        return _holds_anothers_text(field, rule)
    if isinstance(rule, Constant) and len(field.pointer) > 1 and not is_blank(rule.constant):
        siblings = (other for other, sent in rules.items() if other[:-1] == field.pointer[:-1] and sent.reads())
        if any(names.is_handle(other[-1]) for other in siblings) and not isinstance(rule.constant, bool):
            return True  # It describes whatever the call names, and every recorded call named the same.
    return _is_chance_constant(field, rule)


def _names_a_recorded_creation(field: Field, value: Json) -> bool:
    """An entity that the recording made is not there in a new episode, so no constant can refer to it."""
    if kind_of(value) not in ("string", "number"):
        return False
    for name, subject in field.study.subjects.items():
        if name == field.link.target if field.link else akin(field.name, names.noun(name)):
            return any(step.kind == "create" and (step.key or ())[-1:] == (text_of(value),) for step in subject.steps)
    return False


def _is_particular(field: Field, value: Json) -> bool:
    """Whether a value belongs to one call: a number, a token, a time, or the entity's own words."""
    if kind_of(value) == "number":
        return value not in (0, 1, field.step.record.status)
    if not isinstance(value, str):
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return any(_is_particular(field, member) for member in inner)
    own = (text for _, text in nodes(field.facts.fields, 2) if isinstance(text, str) and len(text) > 7)
    labels = (label for name in priors.LABELS if isinstance(label := at(field.facts.fields, (name,)), str) and label)
    repeats = any(text in value for text in own) or any(has_token(value, label) for label in labels)
    return looks_random(value) or bool(read_clock(value)) or (field.in_answer and repeats)


def _holds_anothers_text(field: Field, rule: Template) -> bool:
    """Whether the fixed part of a template is about the one entity that every recorded call referred to."""
    fixed, facts = [piece for piece in rule.pieces if isinstance(piece, str)], field.facts
    for link in (link for link in field.study.links_from(field.subject.name) if link.field):
        for target in link.targets(facts.reader.state, facts.draft):
            handles = [
                value for name, value in target.fields.items() if names.is_handle(name) and isinstance(value, str)
            ]
            if any(len(handle) > 3 and has_token(text, handle) for text in fixed for handle in handles):
                return True
    return False


def _is_chance_constant(field: Field, rule: Rule) -> bool:
    """One example makes any value look constant. Where entities tend to have one of their own, it is not."""
    if not isinstance(rule, Constant) or len(field.examples) > 1:
        return False
    if is_blank(rule.constant) or isinstance(rule.constant, bool) or rule.constant is MISSING or field.link:
        return False
    others = {each.entity.key: at(each.entity.fields, field.pointer) for each in field.subject.versions}
    others.pop(field.step.key or (), None)
    held = [token(value) for value in others.values() if value is not MISSING]
    if token(rule.constant) in held:
        return False
    is_made = isinstance(rule.constant, str) and (looks_random(rule.constant) or bool(read_clock(rule.constant)))
    return is_made or len(set(held)) > 1 or (bool(held) and not isinstance(rule.constant, str))


def ordering_of(field: Field, source: Source, rule: Rule) -> Rule | None:
    """An array that comes back as sent, or sorted, in too few examples to tell which the application does."""
    in_order = Convert(source, "the sorted members of")
    if rule == in_order:
        reordered = [sent for sent, kept in zip(field.sent(source), field.values, strict=True) if sent != kept]
        return Contested(rule, (Take(source),)) if field.link and len(reordered) < 2 else None
    held = {token(value): value for value in field.held() if isinstance(value, list) and len(value) > 1}
    if rule != Take(source) or not all(example.passes(in_order, field.pointer) for example in field.examples):
        return None
    if all(CONVERSIONS[in_order.conversion](value) == value for value in held.values()):
        return Contested(in_order, (rule,)) if len(held) > 2 else Contested(rule, (in_order,))
    return Contested(rule, (in_order,)) if field.link else None
