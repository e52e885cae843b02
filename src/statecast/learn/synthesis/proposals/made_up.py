"""Proposers of rules for the values that the application makes up: ids, times, numbers and tokens."""

import string
from collections.abc import Iterator

from statecast.learn import names, priors
from statecast.learn.observe import shapes
from statecast.learn.synthesis.examples import Example
from statecast.learn.synthesis.proposals.field import Field
from statecast.rules.edits import Add, Toggle
from statecast.rules.facts import Rule
from statecast.rules.fields import Constant, token
from statecast.rules.generated import Clock, Revision, Sequence, Token
from statecast.values import Json, Pointer, at, kind_of, nodes, text_of
from statecast.values.clocks import fullest, read_clock
from statecast.values.words import UUID, looks_random, split_serial

_CHARACTER_CLASSES = (string.digits, string.ascii_lowercase, string.ascii_uppercase)


def identities(field: Field) -> Iterator[Rule]:
    if not field.is_identity or field.updating:
        return
    first = text_of(field.values[0])
    if field.facts.primary and not (looks_random(first) or first.isdigit()):
        return  # What comes along with another entity tends to have a fixed name.
    samples = list(dict.fromkeys(text_of(value) for value in (*field.values, *field.held()) if shapes.is_name(value)))
    if serial := split_serial(field.values[0]):
        prefix = serial[0]
        if not prefix or all((split_serial(each) or (None,))[0] == prefix for each in samples):
            yield from _serial_ids(field, prefix, first.removeprefix(prefix or ""))
    if field.kind == "string" and not all(map(_holds_sent_text, field.examples, field.values)):
        yield token_like(field.pointer, [each for each in samples if len(each) == len(first)])


def _holds_sent_text(example: Example, id_: str) -> bool:
    """Such an id is made of the name that the call gave, and a random one would only look right."""
    sent = (value for _, value in nodes(example.facts.call.body, 2) if isinstance(value, str) and len(value) > 2)
    return not looks_random(id_) and any(text.casefold() in id_.casefold() for text in sent)


def _serial_ids(field: Field, prefix: str | None, digits: str) -> Iterator[Rule]:
    width = len(digits) if digits.startswith("0") else 0
    keys = {version.entity.key for version in field.subject.versions}
    repeated = len({key[-1] for key in keys}) < len(keys)
    scopes = (True,) if repeated else (False, True) if field.subject.seen.draft.id_part else (False,)
    for reuses in (False, True):
        yield from (Sequence(field.pointer, prefix, width, scoped, reuses) for scoped in scopes)
    # Entities that no read showed leave gaps, so any later number will do for an id.
    yield Sequence(field.pointer, prefix, width, repeated, floor=_floor(field, repeated), is_identity=True)


def _floor(field: Field, repeated: bool) -> int:
    """The application had given out every number before the first one that the capture saw it give."""
    made = [
        serial[1]
        for step in field.subject.steps
        if step.kind == "create" and step.key and (serial := split_serial(step.key[-1]))
    ]
    return 0 if field.study.strict or repeated or not made else min(made) - 1


def token_like(pointer: Pointer, samples: list[str]) -> Token:
    """Keeps the samples' length, character classes, prefix and punctuation."""
    first = samples[0]
    if UUID.fullmatch(first):
        return Token(pointer)
    shared = [all(each[index : index + 1] == character for each in samples) for index, character in enumerate(first)]
    word, underscore, _ = first.partition("_")
    prefix = len(word) + 1 if underscore and word.isalpha() else 0
    if len(set(samples)) > 2:
        prefix = max(prefix, [*shared, False].index(False))
    used = {character for each in samples for character in each[prefix:] if character.isalnum()}
    alphabet = "".join(each for each in _CHARACTER_CLASSES if used & set(each))
    if used <= set(string.hexdigits):
        alphabet = "".join(character for character in alphabet if character in string.hexdigits)
    kept = [index < prefix or (shared[index] and not character.isalnum()) for index, character in enumerate(first)]
    return Token(pointer, tuple(c if keep else alphabet or c for c, keep in zip(first, kept, strict=True)))


def tokens(field: Field) -> Iterator[Rule]:
    if field.kind != "string" or any(len(value) < priors.SHORTEST_TOKEN or " " in value for value in field.values):
        return
    fresh = len(set(field.values)) == len(field.values) > 1 and any(map(looks_random, field.values))
    unique = not field.updating and UUID.fullmatch(field.values[0])
    if (fresh or unique or names.says_secret(field.name)) and not any(_is_known(field, e) for e in field.examples):
        yield token_like(field.pointer, field.values)


def _is_known(field: Field, example: Example) -> bool:
    """Whether a value names an entity, holds another field, or is another entity's too."""
    state, facts, value = example.facts.reader.state, example.facts, example.want(field.pointer)
    others = (text_of(at(facts.fields, each)) for each in field.ready)
    return bool(
        (field.link and field.link.named(state, value, tuple(facts.key)))
        or any(len(text) > 5 and text in value for text in others)
        or (not field.in_answer and state.find(field.subject.name, ((field.pointer, value),)))
    )


def clock_of(pointer: Pointer, values: list[Json]) -> Clock | None:
    """In the fullest of the values' formats, since many applications drop a fraction's trailing zeros."""
    if not (formats := [clock[1] for value in values if (clock := read_clock(value))]):
        return None
    return Clock(pointer, fullest(formats))


def clocks(field: Field) -> Iterator[Rule]:
    if not (clock := clock_of(field.pointer, field.values)):
        return
    if field.updating:
        yield from [clock] if field.changes or names.says_modified(field.name) else []
    elif not _is_an_old_time(field):
        yield clock
        members = nodes(field.facts.call.body, 2, ("body",))
        yield from (Clock(field.pointer, clock.format, s) for s, value in members if kind_of(value) == "number")


def _is_an_old_time(field: Field) -> bool:
    """Data made just before the recording has recent times too, such as an owner's in every entity that it owns."""
    clock = read_clock(field.values[0])
    predates = clock is not None and field.facts.now - clock[0] > clock[1].resolution + 2
    return predates and any(at(each.fields, field.pointer) == field.values[0] for each in field.subject.initial)


def sequences(field: Field) -> Iterator[Rule]:
    if field.updating or field.link or not all(type(value) is int for value in field.values):
        return
    if field.in_answer:
        yield from _job_numbers(field)
        return
    held = [(each.key[:-1], token(at(each.fields, field.pointer))) for each in field.subject.initial]
    distinct = len(set(held)) == len(held)
    if (distinct or len(held) < 3) and (field.varies or field.values[0] != 1 or (distinct and len(held) > 1)):
        scopes = [True, False] if field.subject.seen.draft.id_part else [False]
        if len({value for _, value in held}) == len(held) > len({scope for scope, _ in held}) > 1:
            scopes.reverse()  # No value repeats between collections, so they are likelier to share one counter.
        yield from (Sequence(field.pointer, scoped=scoped) for scoped in scopes)


def _job_numbers(field: Field) -> Iterator[Rule]:
    """An id in the answer that rises with every write, of whichever tool."""
    found = {step.record: at(step.record.answer, field.pointer[1:]) for step in field.study.steps}
    issued = [value for value in found.values() if type(value) is int]
    if names.is_id_name(field.name) and len(issued) > 1 and issued == sorted(set(issued)):
        yield Sequence(field.pointer, floor=issued[0] - 1, is_identity=True)


def revisions(field: Field) -> Iterator[Rule]:
    """A number that is always the count of the writes so far, of all tools, plus one same start."""
    if field.in_answer or field.link or not all(text_of(value).isdecimal() for value in field.values):
        return
    starts = {
        step.record: int(text) - field.study.writes_up_to[step.record]
        for step in field.study.steps
        if (text := text_of(at(step.after, field.pointer))).isdecimal()
        and text != text_of(at(step.before, field.pointer))
    }
    tools = {step.route for step in field.study.steps if step.record in starts}
    # A run of writes to one entity is as well explained by a counter of its own.
    is_one_run = len({step.key for step in field.study.steps if step.record in starts}) == 1 and (
        len(counts := [field.study.writes_up_to[record] for record in starts]) > max(counts) - min(counts)
    )
    if (
        len(starts) > 2
        and len(tools) > 1
        and not is_one_run
        and len(set(starts.values())) == 1
        and all(e.step.record in starts for e in field.examples)
    ):
        yield Revision(field.pointer, starts[field.step.record], field.kind == "string")


def increments(field: Field) -> Iterator[Rule]:
    if field.changes and field.kind == "number":
        yield Add(field.pointer, Constant(1))
    if field.is_action and field.varies and field.kind == "boolean":
        yield Toggle(field.pointer)
