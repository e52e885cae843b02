"""Finding, for each field, the first rule that reproduces every example.

Rules that read the call, and generated values, come first. Then come the rules that read the fields so explained.
An object that no rule explains whole is explained member by member.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from statecast.learn import priors
from statecast.learn.observe.steps import UNKNOWN
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis import proposals
from statecast.learn.synthesis.examples import Example
from statecast.learn.synthesis.guesses import guess, is_weak, ordering_of
from statecast.learn.synthesis.proposals import Proposer
from statecast.learn.synthesis.proposals.field import Closeness, Field
from statecast.learn.typical import is_blank
from statecast.rules.edits import Compose, Elements
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import Constant, IfSent, Keep, Take, Template
from statecast.rules.generated import Generated
from statecast.rules.guesses import Contested, Guess
from statecast.rules.referring import Follow
from statecast.values import MISSING, Pointer, at, nodes


class Explainer:
    def __init__(
        self,
        study: Study,
        subject: Subject,
        examples: list[Example],
        sources: Iterable[Source],
        in_answer: bool = False,
    ) -> None:
        self.study, self.subject, self.examples, self.in_answer = study, subject, examples, in_answer
        self.updating = not in_answer and examples[0].facts.before is not MISSING
        self.senders = {
            source: {each for each in examples if each.facts.get(source) is not MISSING} for source in sources
        }
        self.namesakes: dict[str | int, list[Source]] = {}
        for source in (source for source in self.senders if source != ("body",)):
            self.namesakes.setdefault(source[-1], []).append(source)
        self.rules: dict[Pointer, Rule] = {}
        self.ready: list[Pointer] = list(subject.seen.draft.id_pointers) if in_answer else []
        self.unexplained: list[Pointer] = []
        self.may_guess = not (study.strict or in_answer)

    def explain(self, pointers: Iterable[Pointer]) -> None:
        later: list[Field] = []
        self._first_round(pointers, later)
        # A value can only be built around shorter ones.
        for field in sorted(later, key=lambda each: len(each.values[0]) if each.kind == "string" else 0):
            if rule := self._dependent(field) or self._guessed(field):
                self.rules[field.pointer] = self._weighed(field, rule)
                is_input = isinstance(rule, Generated | Follow) or field.is_identity
                self.ready += [field.pointer] if is_input and not self.in_answer else []
            else:
                self.unexplained.append(field.pointer)

    def _weighed(self, field: Field, rule: Rule, is_fallback: bool = False) -> Rule:
        # What an update's answer shows in place of an unsent member is the entity's old value, which no read showed.
        is_old = is_fallback and self.in_answer and isinstance(rule, Constant) and not is_blank(rule.constant)
        is_old = is_old and field.step.kind == "update"
        return Guess(rule) if not self.study.strict and (is_old or is_weak(field, rule, self.rules)) else rule

    def _guessed(self, field: Field) -> Rule | None:
        """A rule may hold whenever its member is sent, so that only the other calls need a guess."""
        if not self.may_guess:
            return None
        return self._from_call(field, Closeness.NEAR_NAME, guessing=True) or guess(field, list(self.senders))

    def _first_round(self, pointers: Iterable[Pointer], later: list[Field]) -> None:
        ids = self.subject.seen.draft.id_pointers
        for pointer in sorted(pointers, key=lambda pointer: not any(each[: len(pointer)] == pointer for each in ids)):
            if not (field := self._field(pointer, self.examples)).examples:
                continue
            if not self.in_answer and pointer in self.subject.formulas:
                later += [] if self.updating else [field]  # The engine keeps these up to date in an update.
            elif rule := self._independent(field):
                self.rules[pointer] = rule
                self.ready += [] if self.in_answer else [pointer]
            elif members := _members(field):
                self._first_round(members, later)
            elif not self.updating or field.changes:
                later.append(field)

    def _field(self, pointer: Pointer, examples: list[Example]) -> Field:
        shown = [each for each in examples if each.want(pointer) is not UNKNOWN]
        return Field(self.study, self.subject, pointer, shown, self.updating, self.ready, self.in_answer)

    def _independent(self, field: Field) -> Rule | None:
        if self._is_numbered_beside_a_reference(field) and (rule := _first(field, proposals.MADE_UP)):
            return rule
        if rule := self._from_call(field):
            return rule
        # A time that was null is likely to go with a change of state, which `dependencies` must see first.
        if not field.is_action and any(each.old(field.pointer) in (None, MISSING, "") for each in field.changes):
            return None
        return _first(field, proposals.MADE_UP)

    def _is_numbered_beside_a_reference(self, field: Field) -> bool:
        """The seventh line may well be on the seventh product. Then the older entities' ids tell it apart."""
        if not field.is_identity or self.updating or self.in_answer or self.study.strict:
            return False
        sent = [
            (str(source[-1]),)
            for source in self._sources_for(field, Closeness.OTHER_NAME)
            if _fits(Take(source), field)
        ]
        held = [version.entity.fields for version in self.subject.versions]
        return bool(sent) and all(
            any(at(fields, name) not in (MISSING, at(fields, field.pointer)) for fields in held) for name in sent
        )

    def _sources_for(self, field: Field, furthest: Closeness) -> Iterator[Source]:
        """The closest first. Most fields get no further than a member of their own name."""
        if self.updating and not field.changes:
            start_unknown = any(each.old(field.pointer) is UNKNOWN for each in field.examples)
            furthest = min(furthest, Closeness.NEAR_NAME if start_unknown else Closeness.SAME_NAME)
        if not any(field.values) or field.kind == "boolean":
            furthest = min(furthest, Closeness.NEAR_NAME)  # Blanks and flags agree with too much by chance.
        yield from self.namesakes.get(field.name, ())
        for wanted in (closeness for closeness in (Closeness.NEAR_NAME, Closeness.OTHER_NAME) if closeness <= furthest):
            for source in self.senders:
                if field.closeness(source) == wanted and (source[0] != "path" or field.changes or not self.updating):
                    yield source

    def _from_call(
        self, field: Field, furthest: Closeness = Closeness.OTHER_NAME, guessing: bool = False
    ) -> Rule | None:
        for source in self._sources_for(field, furthest):
            rest = [each for each in field.examples if each not in self.senders[source]]
            if len(rest) == len(field.examples):
                continue
            sent = replace(field, examples=[each for each in field.examples if each not in rest]) if rest else field
            rules = (rule for propose in proposals.FROM_A_SOURCE for rule in propose(sent, source))
            if (rule := next((each for each in rules if _fits(each, sent)), None)) is None:
                continue
            rule = self._contested(sent, source, rule) if self.may_guess else rule
            if not rest and not (self.updating and source[0] != "path"):
                return self._weighed(field, rule)
            unsent = replace(field, examples=rest)
            otherwise = self._otherwise(unsent)
            if guessing and not otherwise:
                others = [other for other in self.senders if other != source]
                otherwise = self._dependent(unsent) or guess(unsent, others)
            if otherwise:
                return IfSent(source, self._weighed(sent, rule), self._weighed(unsent, otherwise, is_fallback=True))
        return None

    def _contested(self, field: Field, source: Source, rule: Rule) -> Rule:
        """Where the field's name singles out no member, any other that always had the same value fits as well."""
        closeness = field.closeness(source)
        if field.kind == "array" and not self.in_answer and (ordering := ordering_of(field, source, rule)):
            return ordering
        if closeness == Closeness.SAME_NAME or type(rule) is not Take:
            return rule
        others = (other for other in self.senders if other != source and field.closeness(other) == closeness)
        rivals = tuple(Take(other) for other in others if other[0] != "path" and _fits(Take(other), field))
        return Contested(rule, rivals) if rivals else rule

    def _otherwise(self, rest: Field) -> Rule | None:
        """What the field is when the call leaves a member out."""
        if self.updating and not rest.changes:
            return Keep(rest.pointer)
        if rule := self._from_call(rest, Closeness.NEAR_NAME):
            return rule
        if not self.updating:
            return _first(rest, proposals.WHEN_NOT_SENT)
        replaced = rest.step.route.method == "PUT" or len(rest.changes) > 1
        return Constant(rest.values[0]) if replaced and not rest.varies else None

    def _dependent(self, field: Field) -> Rule | None:
        rule = _first(field, proposals.DEPENDENT) or self._from_call(field)
        if rule and not (isinstance(rule, Constant) and field.kind == "array"):
            return rule
        # An array that one example makes look constant may hold links to the new entity.
        composed = self._elements(field)
        return composed if composed and (not rule or any(type(part) is Template for part in composed.walk())) else rule

    def _elements(self, field: Field) -> Rule | None:
        """A short array of objects, explained member by member."""
        if self.updating or field.kind != "array" or not 0 < len(field.values[0]) <= priors.MOST_ELEMENTS:
            return None
        if not all(len(v) == len(field.values[0]) and all(isinstance(e, dict) for e in v) for v in field.values):
            return None
        elements = []
        for index, element in enumerate(field.values[0]):
            members = {}
            for name in element:
                inner = self._field((*field.pointer, index, name), field.examples)
                if not (rule := self._independent(inner) or _first(inner, proposals.DEPENDENT)):
                    return None
                members[name] = self._weighed(inner, rule)
            elements.append(Compose(members))
        return Elements(tuple(elements))


def _fits(rule: Rule, field: Field) -> bool:
    return all(each.passes(rule, field.pointer, field.link) for each in field.examples)


def _first(field: Field, proposers: Iterable[Proposer]) -> Rule | None:
    return next((rule for propose in proposers for rule in propose(field) if _fits(rule, field)), None)


def _members(field: Field) -> list[Pointer]:
    if field.link or len(field.pointer) >= priors.DEEPEST_FIELD or field.kind != "object":
        return []
    olds = (each.old(field.pointer) for each in field.examples)
    objects = [*field.values, *(old for old in olds if isinstance(old, dict))]
    return [(*field.pointer, name) for name in dict.fromkeys(name for each in objects for name in each)]


def call_sources(examples: list[Example]) -> list[Source]:
    """Every part of the calls that a field could come from, the shallowest first."""
    found: dict[Source, None] = {}
    for example in examples:
        call = example.facts.call
        found.update(dict.fromkeys(source for source, _ in nodes(call.body, 4, ("body",))))
        found.update(dict.fromkeys(("query", name) for name in call.query))
    path = (("path", part) for part in range(len(examples[0].facts.call.path)))
    return [*sorted(found, key=len), *path, ("body",)]
