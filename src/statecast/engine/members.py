"""Checking a write's arguments against the members that its plan accepts."""

from collections.abc import Iterable

from statecast.errors import Refusal
from statecast.model.plans import Case, Member
from statecast.rules.facts import Call, Source
from statecast.values import MISSING, Json, at, kind_of, quoted, same, text_of

BODY = ("body",)


def member_name(source: Source) -> str:
    return ".".join(map(str, source[1:])) or "body"


def check_members(case: Case, call: Call, before: Json) -> None:
    members = case.members
    for name, value in call.query.items():
        _check(case, ("query", name), value, before)
    sent = 0
    if BODY in members:
        sent = _check(case, BODY, call.body, before)
    elif isinstance(call.body, dict):
        sent = sum([_check(case, ("body", name), value, before) for name, value in call.body.items()])
    elif call.body is not None or case.needs_member:
        raise Refusal("invalid_body", f"the body must be a JSON object. {_accepted(case)}")
    if lacking := [source for source, member in members.items() if member.required and call.get(source) is MISSING]:
        raise Refusal(_code(lacking[0]), f"a required member is missing. Send {_names(lacking)} too.")
    if case.needs_member and not sent:
        raise Refusal("invalid_body", f"the body needs at least one member. {_accepted(case)}")


def _check(case: Case, source: Source, value: Json, before: Json) -> int:
    """How many accepted members `value` is, or holds."""
    if member := case.members.get(source):
        if problem := _problem(member, value, before):
            raise Refusal(_code(source), f"{quoted(member_name(source))} {problem}.")
        return 1
    if any(accepted[: len(source)] == source for accepted in case.members):
        if not isinstance(value, dict):
            raise Refusal("invalid_body", f"{quoted(member_name(source))} must be an object. {_accepted(case)}")
        return sum([_check(case, (*source, name), inner, before) for name, inner in value.items()])
    raise Refusal(_code(source), f"{quoted(member_name(source))} is not accepted. {_accepted(case)}")


def _problem(member: Member, value: Json, before: Json) -> str | None:
    if member.resent is not None:
        held = at(before, member.resent)
        return None if text_of(value) == text_of(held) else f"cannot change. Leave it out, or send {quoted(held)}"
    if member.only is not None:
        allowed = any(same(value, recorded) for recorded in member.only)
        return None if allowed else f"is accepted only as recorded: {' or '.join(map(quoted, member.only[:8]))}"
    if kind_of(value) not in member.kinds:
        return f"must be of JSON type {' or '.join(sorted(member.kinds))}, not {kind_of(value)}"
    return None


def _code(source: Source) -> str:
    return "invalid_argument" if source[0] == "query" else "invalid_body"


def _names(sources: Iterable[Source]) -> str:
    return ", ".join(quoted(member_name(source)) for source in sources)


def _accepted(case: Case) -> str:
    names = _names(source for source in case.members if source[0] == "body")
    return f"The accepted members are {names}." if names else "Send no body."
