"""Further explanations of a rejection, which one recording cannot prove. Those that fit become suspicions."""

from __future__ import annotations

from collections.abc import Iterator

from statecast.learn import names, priors
from statecast.learn.observe.survey.places import Draft
from statecast.learn.study import Study, Subject
from statecast.rules.constraints import Constraint, Dangling, InState, Outdated, Unlike, offers
from statecast.rules.facts import Call, Source
from statecast.state import Entity
from statecast.values import MISSING, Json, Pointer, at, kind_of, nodes, text_of
from statecast.values.words import stems


def outdated_versions(subject: Subject, call: Call) -> Iterator[Constraint]:
    for source, sent in [*nodes(call.body, 2, ("body",)), *nodes(call.query, 1, ("query",))]:
        for pointer in dict.fromkeys([source[-1:], source[1:]]):
            if pointer[0] in subject.names and any(stems(str(step)) & priors.VERSION_WORDS for step in pointer):
                yield Outdated(source, pointer)
                yield from [Outdated(source, pointer, is_next=True)] if type(sent) is int else []


def strangers(study: Study, call: Call, message: str) -> Iterator[Constraint]:
    """A value that the message quotes, in a member named as some type's id, though no field is seen to hold it."""
    for source, value in nodes(call.body, 2, ("body",)):
        if kind_of(value) in ("string", "number") and offers(message, text_of(value)):
            for draft in (subject.seen.draft for subject in study.subjects.values()):
                if not draft.is_document and _names_its_id(str(source[-1]), draft):
                    yield Dangling(source, draft.name, draft.id_part)


def _names_its_id(member: str, draft: Draft) -> bool:
    return names.core(member) <= stems(draft.name) and stems(str(draft.id_pointers[0][-1])) <= stems(member)


def states(held: Entity | None, named: Dangling | None = None) -> Iterator[Constraint]:
    """A status before a flag."""
    members = nodes(held.fields, 2) if held else []
    for pointer, value in members:
        if (
            isinstance(value, str)
            and stems(str(pointer[0])) & priors.STATUS_WORDS
            and not names.is_id_name(pointer[-1])
        ):
            yield InState(pointer, value, named)
    for pointer, value in members:
        if isinstance(value, bool) and len(pointer) == 1:
            yield InState(pointer, text_of(value), named)


def oddities(subject: Subject, call: Call, echoes: list[tuple[Source, Pointer]]) -> Iterator[Constraint]:
    calls = [step.call for step in subject.steps if step.route.tool == call.tool]
    for source, value in nodes(call.body, 2, ("body",)):
        taken: list[Json] = [sent for each in calls if (sent := each.get(source)) not in (MISSING, None)]
        for pointer in (pointer for echoed, pointer in echoes if echoed == source):
            taken += [
                held for each in subject.versions if (held := at(each.entity.fields, pointer)) not in (MISSING, None)
            ]
        if not taken or any(kind_of(each) != kind_of(value) for each in taken):
            continue
        if kind_of(value) == "number":
            yield Unlike(source, largest=priors.FAR_LARGER * max(1, *taken))
        elif isinstance(value, str) and len(set(taken)) > 2 and len({len(text) for text in taken}) == 1:
            yield Unlike(source, length=len(taken[0]))
        elif isinstance(value, str) and 2 * len(set(taken)) <= len(taken) and not any(" " in text for text in taken):
            is_choice = len({each.entity.key for each in subject.versions}) > len(set(taken))
            yield from [Unlike(source, choices=frozenset(taken))] if is_choice else []
