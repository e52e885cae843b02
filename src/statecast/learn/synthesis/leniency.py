"""Letting an agent write a body as it naturally would. What goes beyond the recorded calls is served as a guess.

A member is required only where the call has no meaning without it. An update takes what the type's creates take, and
any write takes a member that is named as one of the entity's fields.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from statecast.capture.secrets.placeholders import looks_replaced
from statecast.learn import names, priors
from statecast.learn.study import Study, Subject
from statecast.learn.synthesis.documents import ANY_KIND
from statecast.learn.synthesis.members import unguarded
from statecast.learn.typical import is_blank, typical
from statecast.model.plans import Case, FieldRules, Member, Plan
from statecast.model.types import split_view_field
from statecast.rules.derived import Copy
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import CONVERSIONS, Constant, Convert, IfSent, Keep, Take
from statecast.rules.generated import Generated
from statecast.rules.guesses import Contested, Guess
from statecast.rules.referring import Embed, Follow
from statecast.values import MISSING, Json, Pointer, at, is_within, kind_of, nodes, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import stems


def lenient(study: Study, plans: dict[str, Plan]) -> dict[str, Plan]:
    eased = {}
    for tool, plan in plans.items():
        siblings = [case for other in plans.values() if other.type == plan.type for case in other.cases]
        is_plain = not (plan.batch or (study.targets[tool].is_action and not _sets_fields(plan)))
        cases = (_eased(study, tool, plan, case, siblings if is_plain else None) for case in plan.cases)
        eased[tool] = replace(plan, cases=tuple(cases))
    return eased


def _sets_fields(plan: Plan) -> bool:
    """Whether an action is an update by another name."""
    rules = (pair for case in plan.cases for pair in case.rules)
    return sum(isinstance(rule, IfSent) and rule.source[-1] == pointer[-1] for pointer, rule in rules) > 1


def _eased(study: Study, tool: str, plan: Plan, case: Case, siblings: list[Case] | None) -> Case:
    subject = study.subjects[plan.type]
    if subject.seen.draft.is_document:
        return replace(case, members={source: _optional(member) for source, member in case.members.items()})
    needed = {source for address in plan.addresses for source, _ in address}
    needed |= {source for rule in case.scope for source in rule.reads()}
    needed |= {s for pointer, rule in case.rules if pointer in subject.seen.draft.id_pointers for s in unguarded(rule)}
    if siblings is None:
        needed |= {source for _, rule in case.rules for source in unguarded(rule)}
    members = {source: member if source in needed else _optional(member) for source, member in case.members.items()}
    omissible = {source for source, member in members.items() if not member.required}
    rules = [(place, _with_default(study, subject, case, place, rule, omissible)) for place, rule in case.rules]
    rules = [(pointer, _with_copy(study, subject, pointer, rule)) for pointer, rule in rules]
    if any(step.route.tool == tool and step.route.method == "PUT" for step in subject.steps):
        rules = [(pointer, _perhaps_cleared(pointer, rule, members)) for pointer, rule in rules]
    rules = [(pointer, _perhaps_converted(subject, tool, pointer, rule, siblings or [])) for pointer, rule in rules]
    case = replace(case, members=members, rules=tuple(rules))
    if siblings is None or case.kind == "delete":
        return case
    spare = _named_as_fields(study, subject, case)
    for source, member in (pair for sibling in siblings for pair in _lent(subject, sibling, case)):
        spare[source] = member
        members.setdefault(source, member)
    spare = {source: _with_followers(study, subject, case, member) for source, member in spare.items()}
    members |= {source: spare[source] for source in spare if source in members and members[source].effect}
    for source, member in spare.items():
        known = members.get(source)
        if known and (known.only is not None or known.resent is not None):
            kinds, explained = known.kinds | member.kinds, (known.only or ()) if case.kind == "create" else ()
            members[source] = replace(known, kinds=kinds, only=None, effect=member.effect, explained=explained)
    return replace(case, members=members, spare={source: spare[source] for source in spare if source not in members})


def _optional(member: Member) -> Member:
    is_free = any(isinstance(value, str) and (looks_replaced(value) or " " in value) for value in member.only or ())
    return replace(member, required=False, expected=member.required, only=None if is_free else member.only)


def _with_default(
    study: Study, subject: Subject, case: Case, pointer: Pointer, rule: Rule, omissible: set[Source]
) -> Rule:
    """What the field is guessed to be when a call leaves out a member that every recorded one sent."""
    for source in unguarded(rule):
        if is_within(source, omissible) and source != ("body",):
            held = [at(version.entity.fields, pointer) for version in subject.versions]
            default = Constant(typical([value for value in held if is_blank(value)] or held))
            unsent = copied_from(study, subject, pointer) or (default if case.kind == "create" else Keep(pointer))
            rule = IfSent(source, rule, Guess(unsent))
    return rule


def _with_copy(study: Study, subject: Subject, pointer: Pointer, rule: Rule) -> Rule:
    """An update that moves a reference, and does not send the name that goes with it, is likely to move that too."""
    if isinstance(rule, IfSent) and rule.otherwise == Keep(pointer) and (copy := copied_from(study, subject, pointer)):
        moves = (*rule.source[:-1], *copy.link.field)
        return replace(rule, otherwise=IfSent(moves, Guess(copy), rule.otherwise))
    return rule


def _perhaps_cleared(pointer: Pointer, rule: Rule, members: dict[Source, Member]) -> Rule:
    """A PUT may replace the whole entity, and no recorded one left this member out."""
    if isinstance(rule, IfSent) and rule.otherwise == Keep(pointer) and rule.source in members:
        return replace(rule, otherwise=Guess(rule.otherwise)) if members[rule.source].expected else rule
    return rule


def _perhaps_converted(subject: Subject, tool: str, pointer: Pointer, rule: Rule, siblings: list[Case]) -> Rule:
    """Where another write converts a field, as to lower case, this one's values may have needed no converting."""
    if not (isinstance(rule, IfSent) and type(rule.then) is Take):
        return rule
    theirs = (part for case in siblings for place, other in case.rules if place == pointer for part in other.walk())
    if conversion := next((part.conversion for part in theirs if isinstance(part, Convert)), None):
        sent = (step.call.get(rule.source) for step in subject.steps if step.route.tool == tool)
        if all(value is MISSING or CONVERSIONS[conversion](value) == value for value in sent):
            return replace(rule, then=Contested(Convert(rule.source, conversion), (rule.then,)))
    return rule


def _with_followers(study: Study, subject: Subject, case: Case, member: Member) -> Member:
    """A guessed effect takes along the name that goes with a reference, and the time that goes with a status."""
    written = [pointer for pointer, _ in member.effect]
    sets_status = any(stems(str(pointer[0])) & priors.STATUS_WORDS for pointer in written)
    sets_reference = any(link.field in written for link in study.links_from(subject.name))
    followers: list[tuple[Pointer, Rule]] = []
    for name in sorted(subject.names) if sets_status or sets_reference else ():
        if (name,) in written or name in subject.derived:
            continue
        if sets_reference and (copy := copied_from(study, subject, (name,))) and copy.link.field in written:
            followers.append(((name,), Guess(copy)))
        elif sets_status and case.kind == "update" and _is_sometimes_a_time(subject, name):
            followers.append(((name,), Guess(Keep((name,)))))
    return replace(member, effect=(*member.effect, *followers))


def _is_sometimes_a_time(subject: Subject, name: str) -> bool:
    held = [version.entity.fields.get(name) for version in subject.versions[: priors.COLUMN_SAMPLES]]
    return None in held and any(map(read_clock, held)) and bool(stems(name) & priors.ENDING_WORDS)


def copied_from(study: Study, subject: Subject, pointer: Pointer) -> Follow | None:
    """The field of a referenced entity that this one always equals, though a form sends it: `username` by `user`."""
    for link in (link for link in study.links_from(subject.name) if link.field not in ((), pointer) and not link.many):
        pairs = [
            (at(entity.fields, pointer), target.fields)
            for entity in subject.initial
            for target in link.targets(study.start, entity)
        ]
        if len({text_of(value) for value, _ in pairs if isinstance(value, str)}) > 1:
            for name in pairs[0][1]:
                if all(value == fields.get(name) for value, fields in pairs):
                    return Follow(link, name)
    return None


def _wrapper(case: Case) -> Source:
    """Where the body holds the entity's members: at its root, or in an object such as `data`."""
    wrappers = [
        rule.source[: -len(pointer)] for pointer, rule in _echoes(case) if rule.source[-len(pointer) :] == pointer
    ]
    return max(wrappers, key=wrappers.count, default=("body",))


def _echoes(case: Case) -> Iterator[tuple[Pointer, Take | Embed]]:
    for pointer, rule in case.rules:
        for part in rule.walk():
            if isinstance(part, Take | Embed) and part.source[0] == "body" and len(part.source) > 1:
                yield pointer, part


def _lent(subject: Subject, sibling: Case, case: Case) -> Iterator[tuple[Source, Member]]:
    """The members of another write of the type that this one was never seen to act on."""
    if sibling is case or sibling.kind == "delete" or (sibling.tied_to != case.tied_to and sibling.tied_to):
        return
    theirs, ours = _wrapper(sibling), _wrapper(case)
    acted_on = {source for _, rule in case.rules for source in rule.reads()}
    effects: dict[Source, FieldRules] = {}
    for pointer, rule in sibling.rules:
        sent = rule.then if isinstance(rule, IfSent) else rule
        source = next(iter(sent.sources()), ())
        if source[: len(theirs)] == theirs and isinstance(sent, Take | Embed) and _is_settable(subject, pointer):
            moved = (*ours, *source[len(theirs) :])
            if source in sibling.members and moved not in acted_on and source[len(theirs) :]:
                effects[source] = (*effects.get(source, ()), (pointer, Guess(replace(sent, source=moved))))
    for source, effect in effects.items():
        member = sibling.members[source]
        yield (*ours, *source[len(theirs) :]), Member(member.kinds, example=member.example, effect=effect)


def _is_settable(subject: Subject, pointer: Pointer) -> bool:
    derivation = subject.derived.get(str(pointer[0]))
    is_key = isinstance(subject.seen.draft.attribute(pointer), int)
    return not is_key and pointer not in subject.formulas and (derivation is None or isinstance(derivation, Copy))


def _named_as_fields(study: Study, subject: Subject, case: Case) -> dict[Source, Member]:
    made = {pointer for pointer, rule in case.rules if any(isinstance(part, Generated) for part in rule.walk())}
    acted_on = {source[:end] for _, rule in case.rules for source in rule.reads() for end in range(len(source) + 1)}
    copies = {link.field for link in study.links_from(subject.name) if link.embedded}
    held: dict[Pointer, list[Json]] = {}
    for version in subject.versions[:: len(subject.versions) // 50 + 1]:
        for pointer, value in nodes(version.entity.fields, 1):
            held.setdefault(pointer, []).append(value)
    spare, wrapper = {}, _wrapper(case)
    for pointer, values in held.items():
        source, name = (*wrapper, *pointer), str(pointer[0])
        is_made = pointer in made or pointer in copies or split_view_field(name) or names.says_made(name)
        if _is_settable(subject, pointer) and not is_made and source not in acted_on:
            kinds = frozenset(kind_of(value) for value in values if value is not MISSING)
            kinds = ANY_KIND if kinds == {"null"} else kinds
            spare[source] = Member(kinds, example=values[0], effect=((pointer, Guess(Take(source))),))
    return spare
