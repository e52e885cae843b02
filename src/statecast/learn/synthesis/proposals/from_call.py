"""Proposers of rules that read one part of the call."""

from collections.abc import Iterator

from statecast.learn import names
from statecast.learn.synthesis.proposals.field import Closeness, Field
from statecast.learn.templates import induce
from statecast.rules.edits import Add, Compose, Include, Merge
from statecast.rules.facts import Rule, Source
from statecast.rules.fields import CONVERSIONS, DIGESTS, Convert, Lookup, Reformat, Take, UnlessNull, token
from statecast.rules.referring import Embed
from statecast.state import Attribute
from statecast.values import MISSING, Json, Pointer, at, nodes, same, spread
from statecast.values.clocks import read_clock
from statecast.values.words import akin


def echoes(field: Field, source: Source) -> Iterator[Rule]:
    if names.says_slug(field.name) and field.closeness(source) > Closeness.SAME_NAME:
        yield Convert(source, "the slug of")  # A slug of one word looks like a copy.
    if field.may_repeat(source):
        yield from _additions(field, source)
        yield Take(source)
        yield from [UnlessNull(source)] if None in field.sent(source) else []
        yield from (Convert(source, name) for name in ("the number in", "the text of"))


def references(field: Field, source: Source) -> Iterator[Rule]:
    """The call names other entities. A plain reference by the target's own id is left to `echoes`."""
    if embeds := [
        each for each in _embeds(field, source) if each.link.embedded or each.by != each.link.target_attribute
    ]:
        yield from _additions(field, source)
        yield from embeds


def _embeds(field: Field, source: Source) -> Iterator[Embed]:
    if not (link := field.link) or source[0] not in ("body", "path"):
        return
    named = field.closeness(source) < Closeness.OTHER_NAME or akin(source[-1], names.noun(link.target))
    if not (named or field.varies or source[0] == "path"):
        return
    target = field.study.subjects[link.target]
    draft, picture = target.seen.draft, field.study.pictures.get(link)
    handles: dict[str, Attribute] = {name: draft.attribute((name,)) for name in target.names if names.is_handle(name)}
    sample = next((each for sent in field.sent(source) for each in spread(sent, ())), None)
    if isinstance(sample, dict):
        yield from (Embed(source, link, by, picture, (name,)) for name, by in handles.items() if name in sample)
    else:
        attributes = dict.fromkeys([link.target_attribute, draft.id_part, *handles.values()])
        yield from (Embed(source, link, by, picture) for by in attributes)
        if not field.study.strict and len(field.examples) > 2:
            yield Embed(source, link, link.target_attribute, picture, skips_unknown=True)


def _additions(field: Field, source: Source) -> Iterator[Rule]:
    """Adding to an empty array looks like replacing it. An action is likelier to add, so that is tried first."""
    if source[0] == "body" and field.is_action and field.step.route.method != "PUT":
        yield from edits(field, source)


def conversions(field: Field, source: Source) -> Iterator[Rule]:
    sent = field.sent(source)
    if field.closeness(source) < Closeness.OTHER_NAME:
        yield from (Convert(source, name) for name in CONVERSIONS)
        if clock := next(filter(None, map(read_clock, field.values)), None):
            yield Reformat(source, clock[1])
    elif source[0] == "body" and field.kind == "string" and all(isinstance(each, str) and each for each in sent):
        if field.varies or sent != field.values:
            yield Convert(source, "the slug of")
        yield from (Convert(source, name) for name, length in DIGESTS.items() if len(field.values[0]) == length)
    elif source[0] == "body" and field.kind == "number" and isinstance(sent[0], str | list):
        counts_several = field.in_answer and isinstance(sent[0], list) and len(sent[0]) > 1
        if field.varies or counts_several:
            yield Convert(source, "the length of")


def wrappings(field: Field, source: Source) -> Iterator[Rule]:
    """A sent text with something put around it."""
    is_text = field.kind == "string" and all(isinstance(sent, str) for sent in field.sent(source))
    if is_text and not field.study.strict and field.closeness(source) < Closeness.OTHER_NAME:
        yield from filter(None, [induce(field.values, {source: field.sent(source)}, [source])])


def edits(field: Field, source: Source) -> Iterator[Rule]:
    if field.updating and field.kind == "array" and field.step.target.filtered and field.step.target.is_action:
        yield from (
            Include(field.pointer, Take(source), sorts=sorts, instead_of=("path", 0))
            for sorts in (True, False)
            if source[0] == "body"
        )
    if not field.updating or (closeness := field.closeness(source)) == Closeness.OTHER_NAME:
        return
    if field.kind == "array":
        sample = next((element for value in field.values for element in value), None)
        identity = field.link.inner if field.link else _identity_of(sample)
        for members in (*_embeds(field, source), Take(source)):
            yield from (Include(field.pointer, members, identity, removes) for removes in (False, True))
            yield Include(field.pointer, members, identity, sorts=True)
    elif field.kind == "number" and closeness == Closeness.NEAR_NAME:
        yield Add(field.pointer, Take(source))
    elif field.kind == "object" and not field.link:
        yield from (Merge(field.pointer, source, deep) for deep in (False, True))


def entries(field: Field) -> Iterator[Rule]:
    """An action whose members make one element of an array, such as a tag's key and value."""
    for example in field.changes[:1] if field.is_action else ():
        old, new = spread(example.old(field.pointer), ()), spread(example.want(field.pointer), ())
        for elements, others, removes in ((new, old, False), (old, new, True)):
            element = next((each for each in elements if each not in others and isinstance(each, dict)), {})
            if sent := {n: Take(("body", n)) for n in element if example.facts.get(("body", n)) is not MISSING}:
                yield Include(field.pointer, Compose(sent), _identity_of(sent), removes)


def _identity_of(element: Json) -> Pointer:
    members = list(element) if isinstance(element, dict) else []
    return (min(members, key=names.identity_rank),) if members else ()


def lookups(field: Field, source: Source) -> Iterator[Rule]:
    """A member that the application stores otherwise: as one of its own objects, or just as it did when recorded."""
    if source[0] != "body" or names.core(source[-1]) != names.core(field.name) or names.says_secret(field.name):
        return
    if field.name in source[1:-1]:
        return  # The call sends the whole object, which is explained member by member.
    pairs = list(zip(field.sent(source), field.values, strict=True))
    echoed = any(same(sent, stored) and sent is not None for sent, stored in pairs)
    if (
        echoed
        or isinstance(pairs[0][0], dict)
        or any(same(each.facts.get(source), each.old(field.pointer)) for each in field.examples)
    ):
        return
    table = {token(sent): stored for sent, stored in pairs}
    sent, stored = max(pairs, key=lambda pair: isinstance(pair[1], dict))
    if not field.study.strict and isinstance(sent, str) and " " in sent:
        return  # Prose is no choice among a few.
    if inner := next((pointer for pointer, value in nodes(stored, 1) if same(value, sent)), None):
        yield Lookup(source, {token(at(each, inner)): each for each in field.held() if isinstance(each, dict)} | table)
    elif (field.updating or field.varies) and not field.is_identity and len(field.pointer) < len(source):
        yield Lookup(source, table)
