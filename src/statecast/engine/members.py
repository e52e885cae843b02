"""Holding a write's arguments against the members that its plan knows.

Strictly, whatever the capture does not cover is refused. Otherwise only a value of the wrong JSON type is: the rest
carries on, with a guess at its effect or with an outcome that is a guess.
"""

from collections.abc import Iterable

from statecast.errors import Refusal
from statecast.model.plans import Case, FieldRules, Member
from statecast.rules.facts import Call, Source
from statecast.values import MISSING, Json, at, is_within, kind_of, quoted, same, text_of

BODY = ("body",)


def member_name(source: Source) -> str:
    return ".".join(map(str, source[1:])) or "body"


class Admission:
    """One call's members. Raises Refusal."""

    __slots__ = ("before", "case", "drops_a_value", "effects", "is_sure", "strict")

    def __init__(self, case: Case, call: Call, before: Json, strict: bool) -> None:
        self.case, self.before, self.strict = case, before, strict
        self.effects: FieldRules = ()
        self.is_sure = True
        self.drops_a_value = False  # Whether the body has an unknown member, which the application may keep.
        for name, value in call.query.items():
            self._admit(("query", name), value)
        sent = self._admit_body(call.body)
        for source, member in case.members.items():
            if (member.required or member.expected) and call.get(source) is MISSING:
                self._miss(source, member, call)
        if case.needs_member and not sent:
            raise Refusal("invalid_body", f"the body needs at least one member. {_accepted(case)}")

    @property
    def rules(self) -> FieldRules:
        """The case's own, which may read what a guessed effect writes, and must not undo it."""
        if not self.effects:
            return self.case.rules
        written = [pointer for pointer, _ in self.effects]
        others = [(pointer, rule) for pointer, rule in self.case.rules if not is_within(pointer, written)]
        return (*self.effects, *others, *self.effects)

    def _admit_body(self, body: Json) -> int:
        if BODY in self.case.members:
            return self._admit(BODY, body)
        if isinstance(body, dict):
            return sum([self._admit(("body", name), value) for name, value in body.items()])
        if body is not None or self.case.needs_member:
            raise Refusal("invalid_body", f"the body must be a JSON object. {_accepted(self.case)}")
        return 0

    def _admit(self, source: Source, value: Json) -> int:
        """How many known members `value` is, or holds."""
        case = self.case
        if member := case.members.get(source) or case.spare.get(source):
            self._check(source, member, value)
            return 1
        if any(known[: len(source)] == source for known in case.members):
            if not isinstance(value, dict):
                raise Refusal("invalid_body", f"{quoted(member_name(source))} must be an object. {_accepted(case)}")
            return sum([self._admit((*source, name), inner) for name, inner in value.items()])
        self._doubt(source, f"is not accepted. {_accepted(case)}")
        self.drops_a_value |= source[0] == "body" and value not in (None, "", [], {})
        return 0

    def _check(self, source: Source, member: Member, value: Json) -> None:
        if member.resent is not None:
            if text_of(value) == text_of(held := at(self.before, member.resent)):
                return
            if not member.effect:
                self._doubt(source, f"cannot change. Leave it out, or send {quoted(held)}.")
        elif member.only is not None:
            if not any(same(value, recorded) for recorded in member.only):
                self._doubt(source, f"is accepted only as recorded: {' or '.join(map(quoted, member.only[:8]))}.")
        elif kind_of(value) not in member.kinds:
            problem = f"must be of JSON type {' or '.join(sorted(member.kinds))}, not {kind_of(value)}."
            if value is not None:
                raise _refusal(source, problem)
            self._doubt(source, problem)
        if member.effect and not any(same(value, recorded) for recorded in member.explained):
            self.effects += member.effect

    def _miss(self, source: Source, member: Member, call: Call) -> None:
        if member.required:
            lacking = (other for other, wanted in self.case.members.items() if wanted.required)
            names = _names(other for other in lacking if call.get(other) is MISSING)
            raise Refusal(_code(source), f"a required member is missing. Send {names} too.")
        self.is_sure = False

    def _doubt(self, source: Source, problem: str) -> None:
        if self.strict:
            raise _refusal(source, problem)
        self.is_sure = False


def _refusal(source: Source, problem: str) -> Refusal:
    return Refusal(_code(source), f"{quoted(member_name(source))} {problem}")


def _code(source: Source) -> str:
    return "invalid_argument" if source[0] == "query" else "invalid_body"


def _names(sources: Iterable[Source]) -> str:
    return ", ".join(quoted(member_name(source)) for source in sources)


def _accepted(case: Case) -> str:
    names = _names(source for source in case.members if source[0] == "body")
    return f"The accepted members are {names}." if names else "Send no body."
