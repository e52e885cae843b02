"""Finding, for each field, the first rule that reproduces every example.

Rules that read the call, and generated values, come first. Then come the rules that read the fields so explained.
An object that no rule explains whole is explained member by member.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from statecast.learn import names, proposals
from statecast.learn.examples import Example
from statecast.learn.proposals import OTHER_NAME, Field, closeness
from statecast.learn.steps import UNKNOWN
from statecast.learn.study import Study, Subject
from statecast.rules.edits import Compose
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import Constant, IfSent, Keep
from statecast.values import MISSING, Pointer, nodes

_DEEPEST = 5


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
        self.sources = {
            source: [each for each in examples if each.facts.get(source) is not MISSING] for source in sources
        }
        self.rules: dict[Pointer, Rule] = {}
        self.ready: list[Pointer] = []
        self.unexplained: list[Pointer] = []

    def explain(self, pointers: Iterable[Pointer]) -> None:
        identity = self.subject.seen.draft.id_pointers
        waiting = sorted(pointers, key=lambda pointer: not any(each[:1] == pointer for each in identity))
        later: list[Field] = []
        while waiting:
            field = self._field(waiting.pop(0), self.examples)
            if not field.examples:
                continue
            follows = not self.in_answer and field.pointer in self.subject.formulas
            if rule := None if follows else self._independent(field):
                self._keep(field.pointer, rule)
            elif members := self._members(field):
                waiting[:0] = sorted(members, key=lambda pointer: pointer not in identity)
            elif not self.updating or (field.changes and not follows):
                later.append(field)
        for field in later:
            if rule := self._first(field, proposals.DEPENDENT) or self._from_call(field) or self._element(field):
                self.rules[field.pointer] = rule
            else:
                self.unexplained.append(field.pointer)

    def _field(self, pointer: Pointer, examples: list[Example]) -> Field:
        shown = [each for each in examples if each.want(pointer) is not UNKNOWN]
        return Field(self.study, self.subject, pointer, shown, self.updating, self.ready, self.in_answer)

    def _keep(self, pointer: Pointer, rule: Rule) -> None:
        self.rules[pointer] = rule
        if not self.in_answer:
            self.ready.append(pointer)

    def _independent(self, field: Field) -> Rule | None:
        if rule := self._from_call(field):
            return rule
        # A clock that was null may be set by a change of state alone, which needs the other fields to be known.
        if (
            self.updating
            and any(not each.old(field.pointer) for each in field.changes)
            and field.name
            and not field.is_action
        ):
            return None
        return self._first(field, proposals.MADE_UP)

    @staticmethod
    def _fits(rule: Rule, field: Field) -> bool:
        return all(each.passes(rule, field.pointer, field.link) for each in field.examples)

    def _first(self, field: Field, proposers: Iterable[Callable[[Field], Iterator[Rule]]]) -> Rule | None:
        return next((rule for propose in proposers for rule in propose(field) if self._fits(rule, field)), None)

    def _from_call(self, field: Field, furthest: int = OTHER_NAME) -> Rule | None:
        untouched = self.updating and not field.changes
        unknown_start = any(each.old(field.pointer) is UNKNOWN for each in field.examples)
        if not any(field.values) or all(isinstance(value, bool) for value in field.values):
            furthest = min(furthest, proposals.NEAR_NAME)  # Blanks and flags agree with too much by chance.
        ranked = sorted(((closeness(field, source), source) for source in self.sources), key=lambda each: each[0])
        for near, source in ranked:
            if near > furthest or (
                untouched and near and (near == OTHER_NAME or source[0] == "path" or not unknown_start)
            ):
                continue
            sent = [each for each in field.examples if each in self.sources[source]]
            if not sent:
                continue
            given = field if len(sent) == len(field.examples) else replace(field, examples=sent)
            rules = (rule for propose in proposals.FROM_A_SOURCE for rule in propose(given, source, near))
            if (rule := next((each for each in rules if self._fits(each, given)), None)) is None:
                continue
            rest = replace(field, examples=[each for each in field.examples if each not in sent])
            if not rest.examples and not (self.updating and source[0] != "path"):
                return rule
            if otherwise := self._otherwise(rest):
                return IfSent(source, rule, otherwise)
        return None

    def _otherwise(self, rest: Field) -> Rule | None:
        """What the field is when the call leaves a member out."""
        if self.updating and not rest.changes:
            return Keep(rest.pointer)
        if rule := self._from_call(rest, proposals.NEAR_NAME):
            return rule
        if self.updating:
            replaced = rest.examples[0].step.route.method == "PUT" or len(rest.changes) > 1
            return Constant(rest.values[0]) if replaced and not rest.varies else None
        return self._first(rest, (*proposals.MADE_UP, proposals.tokens, proposals.constants))

    def _members(self, field: Field) -> list[Pointer]:
        if field.link or len(field.pointer) >= _DEEPEST or not all(isinstance(value, dict) for value in field.values):
            return []
        olds = [each.old(field.pointer) for each in field.examples]
        objects = [*field.values, *(old for old in olds if isinstance(old, dict))]
        return [(*field.pointer, name) for name in dict.fromkeys(name for each in objects for name in each)]

    def _element(self, field: Field) -> Rule | None:
        """An array of one object, explained member by member."""
        if self.updating or not all(
            isinstance(v, list) and len(v) == 1 and isinstance(v[0], dict) for v in field.values
        ):
            return None
        members = {}
        for name in field.values[0][0]:
            inner = self._field((*field.pointer, 0, name), field.examples)
            if not (rule := self._independent(inner) or self._first(inner, proposals.DEPENDENT)):
                return None
            members[name] = rule
        return Compose(members, listed=True)


def call_sources(examples: list[Example]) -> list[Source]:
    """Every part of the calls that a field could come from, the shallowest first."""
    found: dict[Source, None] = {}
    for example in examples:
        call = example.facts.call
        found.update(dict.fromkeys(source for source, _ in nodes(call.body, 4, ("body",))))
        found.update(dict.fromkeys(("query", name) for name in call.query))
    ordered = sorted(found, key=lambda source: (len(source), names.says_secret(source[-1])))
    return [*ordered, *(("path", part) for part in range(len(examples[0].facts.call.path))), ("body",)]
