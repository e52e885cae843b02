"""What one kind of call does to one entity: the rules for its fields, and the members that it takes."""

from __future__ import annotations

from typing import NamedTuple

from statecast.learn import names
from statecast.learn.observe.history import mentions
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis import documents
from statecast.learn.synthesis.examples import Example
from statecast.learn.synthesis.explain import Explainer, call_sources
from statecast.learn.synthesis.members import find_members, resent_fields
from statecast.learn.synthesis.proposals.made_up import clock_of
from statecast.learn.templates import has_token
from statecast.model.plans import Case, Kind
from statecast.model.types import VALUE, shown_name
from statecast.rules.derived import Copy, Tally
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import Constant, Convert, IfSent, Keep, Take, Template
from statecast.rules.generated import Clock
from statecast.rules.guesses import Guess
from statecast.values import Json, Pointer, at, format_pointer, kind_of, leaves, quoted, same, text_of

Rules = dict[Pointer, Rule]


class Withheld(NamedTuple):
    reason: str
    detail: str = ""
    fields: tuple[Pointer, ...] = ()  # Those that no rule explains.


def find_case(study: Study, subject: Subject, kind: Kind, examples: list[Example]) -> Case | Withheld:
    if subject.seen.draft.is_document:
        return _document(
            study, subject, [e for e in examples if e.facts.before and isinstance(e.facts.call.body, dict)]
        )
    if kind == "delete":
        return Case(kind, find_members(study, subject, examples, {}, {})[0])
    if not any(each.step.after for each in examples):
        return Withheld("no-observation", "neither its answer nor a later read shows the entity")
    return (_create if kind == "create" else _update)(study, subject, examples)


def _rules(study: Study, subject: Subject, examples: list[Example], unread: set[Source]) -> Rules | Withheld:
    """A rule for every observed field, but those that the state derives and those that change by themselves."""
    computed = {name for name, rule in subject.derived.items() if not isinstance(rule, Copy)}
    volatile = subject.seen.volatile
    observed = dict.fromkeys(name for each in examples for name in each.wanted if name not in computed)
    explainer = Explainer(study, subject, examples, [each for each in call_sources(examples) if each not in unread])
    explainer.explain(
        (name,)
        for name in observed
        if not (explainer.updating and name in volatile) or any(mentions(each.step, name) for each in examples)
    )
    if fields := [pointer for pointer in explainer.unexplained if pointer[0] not in volatile]:
        shown = ", ".join(quoted(format_pointer((shown_name(each[0]), *each[1:]))) for each in fields[:5])
        return Withheld("unexplained-change", f"no rule gives the recorded values of {shown}", tuple(fields))
    for pointer in explainer.unexplained:
        explainer.rules[pointer] = Constant(next(at(e.wanted, pointer) for e in examples if pointer[0] in e.wanted))
    return explainer.rules


def _update(study: Study, subject: Subject, examples: list[Example]) -> Case | Withheld:
    draft, step = subject.seen.draft, examples[0].step
    resent = resent_fields(subject, examples)
    naming = {source for address in step.target.addresses for source, _ in address}
    if isinstance(rules := _rules(study, subject, examples, {*resent, *naming}), Withheld):
        return rules
    renames = any(rule.reads() for pointer, rule in rules.items() if pointer in draft.id_pointers)
    if not renames and any(each.step.key != each.step.old_key for each in examples):
        return Withheld("unexplained-change", "the stored id changed")
    members, unaccepted = find_members(study, subject, examples, rules, resent)
    if any(source[-1:] in draft.id_pointers and len(each.only or ()) > 1 for source, each in members.items()):
        return Withheld("unexplained-change", "its calls send the id in ways that no one plan can take")
    if step.target.is_action and all(isinstance(rule, Clock) for rule in rules.values()):
        return Withheld("no-observation", "no read shows any change that it made")
    at_a_part = any(place.partial and place.route.template == step.route.template for place in draft.places)
    if at_a_part and all(_stores_as_sent(part) for rule in rules.values() for part in rule.walk()):
        _check_as_document(examples)
    rules |= _habitual_stamps(subject, examples)
    rules |= {} if study.strict else _untested_amounts(subject, examples, rules)
    optional = not any(member.required for source, member in members.items() if source not in naming)
    needs_member = optional and all(each.facts.call.body for each in examples) and not step.target.is_action
    return Case("update", members, tuple(rules.items()), needs_member=needs_member, unaccepted=unaccepted)


def _untested_amounts(subject: Subject, examples: list[Example], rules: Rules) -> Rules:
    """A number that no call sets may follow one that this write does set, unless it was seen to stay."""
    amounts = {name for each in examples for name, value in each.wanted.items() if kind_of(value) == "number"}
    amounts = {name for name in amounts if not (names.is_id_name(name) or names.says_made(name))}
    sent = [rule.source for pointer, rule in rules.items() if pointer[0] in amounts and isinstance(rule, IfSent)]
    untested: Rules = {}
    for name in sorted(amounts - subject.sent - subject.derived.keys()) if sent else ():
        is_tested = any(name in each.known_before and name in each.wanted for each in examples)
        varies = len({text_of(each.entity.fields[name]) for each in subject.versions if name in each.entity.fields}) > 1
        if varies and not is_tested and (name,) not in rules and (name,) not in subject.formulas:
            for source in sent:
                untested[name,] = IfSent(source, Guess(Keep((name,))), untested.get((name,), Keep((name,))))
    return untested


def _stores_as_sent(rule: Rule) -> bool:
    reorders = isinstance(rule, Convert) and rule.conversion == "the sorted members of"
    return reorders or type(rule) in (IfSent, Take, Keep, Clock)


def _habitual_stamps(subject: Subject, examples: list[Example]) -> Rules:
    """Where no read shows what this write does to a modification time, it does what the type's other updates do."""
    observed = {name for each in examples for name in each.wanted}
    stamped = {
        name: value
        for step in subject.steps
        for name, value in step.after.items()
        if step.kind == "update" and name not in observed and names.says_modified(name)
        if not same(value, step.before.get(name, value))
    }
    return {(name,): clock for name, value in stamped.items() if (clock := clock_of((name,), [value]))}


def _document(study: Study, subject: Subject, examples: list[Example]) -> Case | Withheld:
    if not examples:
        return Withheld("no-observation", "no read before the write shows the document")
    pointer, (specified, *others) = documents.merges(subject, examples)
    rule = next((r for r in (specified, *others) if documents.reproduces(subject, examples, pointer, r)), None)
    answered = any(VALUE in each.step.shown for each in examples)
    if rule is None and answered and isinstance(by_member := _update(study, subject, examples), Case):
        return by_member
    if rule is None or rule is specified:
        _check_as_document(examples)
    case = documents.document_case(examples, pointer, rule or specified)
    return Withheld("unexplained-change", case) if isinstance(case, str) else case


def _check_as_document(examples: list[Example]) -> None:
    """A write that stores just what it sent, where a GET reads it, learned nothing from that read."""
    for each in examples:
        each.step.observed_in = None


def _create(study: Study, subject: Subject, examples: list[Example]) -> Case | Withheld:
    first = examples[0]
    if isinstance(rules := _rules(study, subject, examples, set()), Withheld):
        return rules
    if not any(pointer[: len(ruled)] == ruled for ruled in rules for pointer in subject.seen.draft.id_pointers):
        return Withheld("no-observation", "no answer or read shows the new entity's id")
    members, unaccepted = find_members(study, subject, examples, rules, {})
    scope = tuple(_scope_rule(examples, part) for part in range(len(first.facts.key)))
    one_collection = all(each.facts.key == first.facts.key for each in examples)
    unnamed = any(isinstance(each, Constant) for each in scope)
    if unnamed and not all(
        e.facts.key[i] == r.constant for e in examples for i, r in enumerate(scope) if isinstance(r, Constant)
    ):
        return Withheld("unexplained-change", "its calls create in collections that they do not name")
    tied_to = (
        _collection_values(first)
        if unnamed or (one_collection and _keeps_its_collection(subject, examples, rules))
        else None
    )
    if _has_loose_path_value(study, subject, examples, rules, scope):
        tied_to = _collection_values(first)
    counters = (name for name, rule in subject.derived.items() if isinstance(rule, Tally))
    rules |= {(name,): Constant(0.0 if isinstance(first.wanted.get(name), float) else 0) for name in counters}
    return Case("create", members, tuple(rules.items()), scope=scope, tied_to=tied_to, unaccepted=unaccepted)


def _has_loose_path_value(
    study: Study, subject: Subject, examples: list[Example], rules: Rules, scope: tuple[Rule, ...]
) -> bool:
    """Whether the path has a value that never varied and names nothing, so that no other is known to work."""
    linked = {link.field for link in study.links_from(subject.name)}
    read = [
        source
        for rule in (*scope, *(r for pointer, r in rules.items() if pointer in linked))
        for source in rule.reads()
    ]
    bound = {*read, *(source for source, _ in examples[0].step.target.scope)}
    values = enumerate(_collection_values(examples[0]))
    return any(
        ("path", part) not in bound and all(e.facts.call.path[part] == v for e in examples) for part, v in values
    )


def _scope_rule(examples: list[Example], part: int) -> Rule:
    target = examples[0].step.target
    bound = [source for address in (*target.addresses, target.scope) for source, each in address if each == part]
    for source in (*bound, *call_sources(examples)):
        if all(text_of(each.facts.get(source)) == each.facts.key[part] for each in examples):
            return Take(source)
    return Constant(examples[0].facts.key[part])


def _collection_values(example: Example) -> tuple[str, ...]:
    """The path values of a create, without the new entity's own name."""
    addresses, path = example.step.target.addresses, example.facts.call.path
    return tuple(path[:-1] if addresses and addresses[0][-1][0][0] == "path" else path)


def _keeps_its_collection(subject: Subject, examples: list[Example], rules: Rules) -> bool:
    """Whether a constant says something of the exemplar's collection that would be false in another."""
    named = [value for value in _collection_values(examples[0]) if all(value in e.facts.call.path for e in examples)]
    parts = [
        (pointer, part) for pointer, rule in rules.items() if pointer not in subject.formulas for part in rule.walk()
    ]
    constants = [(pointer, part.constant) for pointer, part in parts if isinstance(part, Constant) and part.constant]
    texts = [piece for _, part in parts if isinstance(part, Template) for piece in part.pieces]
    texts += [value for _, constant in constants for _, value in leaves(constant)]
    if any(has_token(text, value) for text in texts if isinstance(text, str) for value in named):
        return True
    return any(_marks_collection(subject, examples[0].facts.key, pointer, value) for pointer, value in constants)


def _marks_collection(subject: Subject, scope: list[str], pointer: Pointer, value: Json) -> bool:
    """Whether all of one collection's entities have a value, and none of the others."""
    here = [each for each in subject.initial if list(each.key[:-1]) == scope]
    elsewhere = [each.entity for each in subject.versions if list(each.entity.key[:-1]) != scope]
    if len(here) < 2 or not elsewhere:
        return False
    return all(same(at(e.fields, pointer), value) for e in here) and not any(
        same(at(e.fields, pointer), value) for e in elsewhere
    )
