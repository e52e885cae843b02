"""What a proposer is asked to explain."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from functools import cached_property

from statecast.learn import names, priors
from statecast.learn.observe.steps import Step
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis.examples import Example
from statecast.model.types import shown_name
from statecast.rules.facts import Facts, Source
from statecast.rules.fields import token
from statecast.rules.links import Link
from statecast.values import MISSING, Json, Pointer, at, kind_of, nodes, same


class Closeness(enum.IntEnum):
    SAME_NAME = 0
    NEAR_NAME = 1
    OTHER_NAME = 2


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
    def varies(self) -> bool:
        return len({token(value) for value in self.values}) > 1

    @cached_property
    def kind(self) -> str | None:
        """The JSON type of all the values, if they have one."""
        kinds = {kind_of(value) for value in self.values}
        return kinds.pop() if len(kinds) == 1 else None

    @cached_property
    def changes(self) -> list[Example]:
        return [each for each in self.examples if each.changed(self.pointer, self.link)]

    @cached_property
    def link(self) -> Link | None:
        links = () if self.in_answer else self.study.links_from(self.subject.name)
        return next((link for link in links if link.field == self.pointer), None)

    @property
    def step(self) -> Step:
        return self.examples[0].step

    @property
    def facts(self) -> Facts:
        return self.examples[0].facts

    @property
    def is_action(self) -> bool:
        return self.step.target.is_action

    @property
    def is_identity(self) -> bool:
        return self.pointer in self.subject.seen.draft.id_pointers

    def sent(self, source: Source) -> list[Json]:
        return [each.facts.get(source) for each in self.examples]

    def held(self) -> list[Json]:
        """Every value that the field was seen with."""
        return [at(version.entity.fields, self.pointer) for version in self.subject.versions]

    def closeness(self, source: Source) -> Closeness:
        if source[-1] == self.name and source != ("body",):
            return Closeness.SAME_NAME
        if source[0] == "path":
            about = [self.step.route.parameters[int(source[1])]]
        else:  # In `{"project": {"id": 6}}`, the outer name says what the id is.
            about = [str(step) for step in source[1:][-2 if names.is_handle(source[-1]) and self.link else -1 :]]
        if self.is_action and (source[0] == "path" or source == ("body",)):
            about.append(names.noun(self.step.route.template))
        if not self.study.strict and len(source) > 1 and source[-1] == self.pointer[-2:][0] and self.kind == "string":
            return Closeness.NEAR_NAME  # A sent text that is kept in an object, as it came or rendered.
        return Closeness.NEAR_NAME if any(names.nested(each, self.name) for each in about) else Closeness.OTHER_NAME

    def may_repeat(self, source: Source) -> bool:
        """Whether it would be more than chance if the field had the source's values."""
        if self.closeness(source) < Closeness.OTHER_NAME:
            return True
        if any(value in ("", [], {}, None, MISSING) or isinstance(value, bool) for value in self.values):
            return False
        first = self.values[0]
        if (
            self.varies
            or (self.is_identity and self.link in self.study.memberships)
            or (isinstance(first, str) and len(first) >= priors.SHORTEST_COPY)
        ):
            return True
        if first == 1 and self.in_answer and self.step.kind != "create" and not names.is_id_name(self.name):
            return False  # It may count what the call changed.
        if source[0] == "fields" and source[1:] in self.subject.seen.draft.id_pointers:
            alone = len(nodes(self.examples[0].wanted, 3)) <= 2
            return self.in_answer and (names.is_id_name(self.name) or alone)
        if source[0] == "primary":
            return isinstance(first, str) and len(first) > 2
        siblings = (each for each in self.subject.initial if list(each.key[:-1]) == self.facts.key)
        return source[0] == "path" and all(same(at(each.fields, self.pointer), first) for each in siblings)
