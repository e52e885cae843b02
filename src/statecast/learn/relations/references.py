"""Which fields name other entities, and which hold copies of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from statecast.learn import names
from statecast.learn.observe import shapes
from statecast.learn.observe.survey.places import stem_of
from statecast.learn.relations.formulas import text_rule
from statecast.learn.study import Study, Subject, Version
from statecast.model.types import Fact, shown_name
from statecast.rules.derived import Copy, Picture
from statecast.rules.facts import Rule
from statecast.rules.fields import Constant, token
from statecast.rules.links import Link
from statecast.state import Attribute, Entity, Key
from statecast.values import MISSING, Json, Pointer, at, nodes, same, text_of
from statecast.values.words import akin, looks_random, stems


@dataclass(eq=False)
class Handle:
    """An attribute that tells one type's entities apart, with the entity for each value."""

    subject: Subject
    attribute: Attribute
    name: str
    keys: dict[str, set[Key]]

    @cached_property
    def is_scoped(self) -> bool:
        repeats = any(len({key[:-1] for key in keys}) > 1 for keys in self.keys.values())
        return repeats and not self.is_random

    @cached_property
    def is_random(self) -> bool:
        return 2 * sum(map(looks_random, self.keys)) > len(self.keys)


class Pair(NamedTuple):
    copy: dict[str, Json]
    target: Key
    version: Version


def find_references(study: Study) -> None:
    subjects = [each for each in study.subjects.values() if not each.seen.draft.is_document]
    handles = [handle for subject in subjects for handle in _handles(subject)]
    shown = {subject.name: _values_shown(subject) for subject in subjects}
    for subject in subjects:
        study.links += _parents(subject, subjects, handles)
        embedded: set[Pointer] = set()
        for pointer, found in _field_values(subject).items():
            if pointer[:1] in embedded or isinstance(subject.seen.draft.attribute(pointer), int):
                continue
            many = any(isinstance(at(version.entity.fields, pointer), list) for _, version in found)
            if all(shapes.is_name(value) for value, _ in found):
                if link := _plain(subject, pointer, many, found, handles):
                    study.links.append(link)
            elif match := _embedded(subject, pointer, many, found, handles, shown):
                embedded.add(pointer)
                _adopt_copy(study, subject, *match, shown[match[0].target])


def _adopt_copy(
    study: Study, subject: Subject, link: Link, pairs: list[Pair], shown: dict[Key, list[dict[str, Json]]]
) -> None:
    study.links.append(link)
    study.pictures[link] = picture = _picture(study.subjects[link.target], pairs, shown)
    subject.derived[str(link.field[0])] = Copy(link, picture, _sorted_by(subject, link))
    ordinals = tuple(dict.fromkeys(pair.version.record.ordinal for pair in pairs))[:5]
    subject.facts.append(Fact(f"{link.describe()} holds a copy of an entity of {link.target}", ordinals))


def _handles(subject: Subject) -> Iterator[Handle]:
    draft = subject.seen.draft
    sample = next((each.entity.fields for each in subject.versions), {})
    others = [(name,) for name in sample if names.is_handle(name) and (name,) not in draft.id_pointers]
    for pointer in [draft.id_pointers[0], *others]:
        keys: dict[str, set[Key]] = defaultdict(set)
        for version in subject.versions:
            for text in version.entity.texts(draft.attribute(pointer)):
                keys[text].add(version.entity.key)
        if 2 * len(keys) > len({key for each in keys.values() for key in each}) or pointer in draft.id_pointers:
            yield Handle(subject, draft.attribute(pointer), str(pointer[-1]), keys)


def _values_shown(subject: Subject) -> dict[Key, list[dict[str, Json]]]:
    shown: dict[Key, list[dict[str, Json]]] = defaultdict(list)
    for version in subject.versions:
        shown[version.entity.key].append(version.entity.fields)
    return shown


def _field_values(subject: Subject) -> dict[Pointer, list[tuple[Json, Version]]]:
    """The values of each field that may refer to something, arrays spread and blanks left out."""
    found: dict[Pointer, list[tuple[Json, Version]]] = defaultdict(list)
    for version in subject.versions:
        for pointer, value in nodes(version.entity.fields, 2):
            if value and value is not True:
                found[pointer] += [(each, version) for each in value] if isinstance(value, list) else [(value, version)]
    return found


def _parents(subject: Subject, subjects: list[Subject], handles: list[Handle]) -> Iterator[Link]:
    """The entities that the parts of a key name: by the path above the collection, else by name and value."""
    draft = subject.seen.draft
    for part, pointer in enumerate([*draft.scope_fields, draft.id_pointers[0]]):
        above = (
            other
            for other in subjects
            if other is not subject and other.seen.draft.id_part == part < draft.id_part
            if (stem_of(draft.name) + "/").startswith(stem_of(other.name) + "/{}/")
        )
        if parent := next(above, None):
            texts = {version.entity.key[part] for version in subject.versions}
            naming = (each for each in handles if each.subject is parent and _mostly(texts, each))
            yield Link(subject.name, part, parent.name, next((each.attribute for each in naming), part), shared=part)
            continue
        for handle in handles if pointer else ():
            if handle.subject is not subject and _is_named_by(subject, part, pointer or (), handle):
                shared = handle.subject.seen.draft.id_part
                yield Link(subject.name, part, handle.subject.name, shared, shared)
                break


def _is_named_by(subject: Subject, part: int, pointer: Pointer, handle: Handle) -> bool:
    shared = handle.subject.seen.draft.id_part
    if handle.attribute != shared or shared > part:
        return False
    keys = {(*version.entity.key[:shared], version.entity.key[part]) for version in subject.versions}
    found = sum(key in handle.keys.get(key[-1], ()) for key in keys)
    if names.core(pointer[0]) == names.core(names.noun(handle.subject.name)):
        return 2 * found >= len(keys) > 0
    return part < subject.seen.draft.id_part and found == len(keys) > 1 and not any(key[-1].isdigit() for key in keys)


def _mostly(texts: set[str], handle: Handle) -> bool:
    return 2 * len(texts & handle.keys.keys()) >= len(texts) > 0


def _link(subject: Subject, attribute: Pointer, handle: Handle, many: bool, embedded: bool) -> Link | None:
    shared = handle.subject.seen.draft.id_part if handle.is_scoped else 0
    if shared > subject.seen.draft.id_part:
        return None
    return Link(subject.name, attribute, handle.subject.name, handle.attribute, shared, many, embedded)


def _plain(
    subject: Subject, pointer: Pointer, many: bool, found: list[tuple[Json, Version]], handles: list[Handle]
) -> Link | None:
    texts, name = {text_of(value) for value, _ in found}, shown_name(pointer[-1])
    ranked: list[tuple[bool, bool, int, Handle]] = []
    for handle in handles:
        if handle.keys.keys().isdisjoint(texts):
            continue
        if handle.subject is subject and all(v.entity.key in handle.keys.get(text_of(each), ()) for each, v in found):
            continue
        noun = stems(names.noun(handle.subject.name))
        about = names.core(name) - (stems(handle.name) - noun)
        counts = (
            not many and stems(name) != set(name.lower().split()) and name.endswith("s") and not names.is_id_name(name)
        )
        named = bool(about) and not counts and (about <= noun or (noun <= about and names.is_id_name(name)))
        # `status` may name `issue_statuses` for an issue, but one small number alone does not show that it does.
        named = named and (
            about >= noun or len(texts) > 1 or akin(names.noun(subject.name), names.noun(handle.subject.name))
        )
        own_parent = handle.subject is subject and about == {"parent"}
        if (
            ((named or own_parent) and _mostly(texts, handle))
            or all(map(looks_random, texts))
            or (handle.is_random and texts <= handle.keys.keys())
        ):
            ranked.append((about != noun, not named, len(ranked), handle))
    return _link(subject, pointer, min(ranked)[-1], many, False) if ranked else None


def _embedded(
    subject: Subject,
    pointer: Pointer,
    many: bool,
    found: list[tuple[Json, Version]],
    handles: list[Handle],
    shown: dict[str, dict[Key, list[dict[str, Json]]]],
) -> tuple[Link, list[Pair]] | None:
    if len(pointer) > 1 or not all(isinstance(value, dict) for value, _ in found):
        return None
    best, best_score = None, 0.0
    distinct = list({token(copy): copy for copy, _ in found[:200]}.values())
    for handle in handles:
        texts = {text_of(copy.get(handle.name)) for copy in distinct}
        if handle.name not in distinct[0] or not _mostly(texts, handle):
            continue
        targets = shown[handle.subject.name]
        known = [(copy, keys) for copy in distinct if (keys := handle.keys.get(text_of(copy.get(handle.name))))]
        agreeing = sum(
            any(_shares_text(copy, each, handle.name) for k in keys for each in targets[k]) for copy, keys in known
        )
        named = akin(shown_name(pointer[0]), names.noun(handle.subject.name))
        score = agreeing / len(known) + 0.1 * named + (named and len(distinct[0]) == 1)
        if score > max(best_score, 0.75) and (link := _link(subject, (*pointer, handle.name), handle, many, True)):
            best, best_score = (link, handle), score
    if best is None:
        return None
    link, handle = best
    pairs = [
        Pair(copy, key, version)
        for copy, version in found
        for key in sorted(handle.keys.get(text_of(copy.get(handle.name)), ()))
        if key[: link.shared] == version.entity.key[: link.shared]
    ]
    return link, pairs


def _shares_text(copy: dict[str, Json], target: dict[str, Json], handle: str) -> bool:
    """Whether the copy holds some text of the target, and contradicts the target in less than it agrees."""
    texts = [value for value in target.values() if isinstance(value, str) and len(value) > 1]
    own = [(name, value) for name, value in copy.items() if name != handle and isinstance(value, str) and value]
    agreeing = sum(value == target[name] if name in target else any(t in value for t in texts) for name, value in own)
    return 2 * agreeing >= len(own) > 0


def _picture(target: Subject, pairs: list[Pair], shown: dict[Key, list[dict[str, Json]]]) -> Picture:
    initial = {entity.key: entity for entity in target.initial}
    early = {pair.target: pair.copy for pair in pairs if pair.version.initial and pair.target in initial}
    specimens = {pair.target: pair.copy for pair in reversed(pairs)} | early
    followed, unexplained = [], []
    computed: dict[str, Rule] = {}
    for name in dict.fromkeys(name for copy in specimens.values() for name in copy):
        values = {key: copy.get(name, MISSING) for key, copy in specimens.items()}
        judged = [key for key in early if name in initial[key].fields]
        if judged:
            follows = all(same(values[key], initial[key].fields[name]) for key in judged)
        else:
            follows = all(any(same(value, each.get(name)) for each in shown[key]) for key, value in values.items())
        entities = [initial.get(key) or Entity(target.name, key, shown[key][0]) for key in values]
        if follows:
            followed.append(name)
        elif len(values) > 1 and len({token(pair.copy.get(name)) for pair in pairs}) == 1:
            computed[name] = Constant(next(iter(values.values())))
        elif rule := text_rule(entities, list(values.values()), lambda _: True):
            computed[name] = rule
        else:
            unexplained.append(name)
    return Picture(tuple(followed), computed, specimens if unexplained else {}, tuple(unexplained))


def _sorted_by(subject: Subject, link: Link) -> str | None:
    """The member by which an array of copies is kept in order, where that differs from the order of their ids."""
    arrays: list[Json] = [
        found for each in subject.versions if len(found := at(each.entity.fields, link.field) or ()) > 1
    ]

    def in_order(name: str) -> bool:
        texts = ([text_of(at(copy, (name,))).casefold() for copy in array] for array in arrays)
        return all(each == sorted(each) for each in texts)

    if not (link.many and arrays) or in_order(str(link.inner[0])):
        return None
    return next((name for name in ("name", "title", "slug", "label") if name in arrays[0][0] and in_order(name)), None)
