"""The fields that a write can only guess, as `inspect` lists them."""

from __future__ import annotations

from collections.abc import Iterator

from statecast.learn import Learned
from statecast.model.plans import Case, Plan
from statecast.model.types import DOCUMENT, shown_name
from statecast.rules.facts import Rule
from statecast.rules.fields import IfSent
from statecast.rules.guesses import Guess
from statecast.values import Json, Pointer, format_pointer

_Guessed = tuple[str | None, Pointer, tuple[int, ...]]  # A type, a field, and the records. No type is the answer.


def guessed_fields(learned: Learned, tool: str) -> list[Json]:
    """Each with the records that no rule fits. Where there is none, too few records show the field."""
    found: dict[tuple[str | None, str], set[int]] = {}
    verdict = learned.verdicts[tool]
    for type_, pointer, ordinals in (*_own(learned, tool, verdict.plan), *verdict.moves) if verdict.plan else ():
        is_document = bool(type_ and type_.startswith(DOCUMENT))
        place = tuple(map(shown_name, pointer[is_document:]))
        found.setdefault((type_ and type_.removeprefix(DOCUMENT), format_pointer(place)), set()).update(ordinals)
    return [
        {"field": field, "type": type_, "record_ordinals": sorted(ordinals)}
        for (type_, field), ordinals in found.items()
        if not verdict.reason
    ]


def _own(learned: Learned, tool: str, plan: Plan) -> Iterator[_Guessed]:
    calls = tuple(record.ordinal for record in learned.model.routes[tool].records if record.succeeded)
    for case in plan.cases:
        for pointer, rule in case.rules:
            yield from ((plan.type, pointer, guess.against) for guess in _guesses(rule, case))
        for spawn in case.spawns:
            for pointer, rule in spawn.rules:
                yield from ((spawn.type, pointer, guess.against) for guess in _guesses(rule, case))
    for reply in filter(None, (plan.bulk_reply, *(case.reply for case in plan.cases))):
        yield from ((None, pointer, calls) for pointer in reply.form.uncertain)
    for pointer in plan.uncertain:
        yield None, pointer, tuple(found.record.ordinal for found in learned.mismatches if found.tool == tool)


def _guesses(rule: Rule, case: Case) -> Iterator[Guess]:
    """Those that a call like the recorded ones runs into. Leaving out a member that they all sent is always a guess."""
    if isinstance(rule, Guess):
        yield rule
    elif isinstance(rule, IfSent) and any(m.expected for s, m in case.members.items() if s == rule.source[: len(s)]):
        yield from _guesses(rule.then, case)
    else:
        yield from (guess for part in rule.parts() for guess in _guesses(part, case))
