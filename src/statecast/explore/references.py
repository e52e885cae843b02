"""Which places of a call name entities, and so what a write creates or changes, and whether it may be sent."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from statecast.capture.record import fill_template, match_template, parameters_of
from statecast.capture.vocabulary import is_generated, is_value
from statecast.explore.chart import Kinds
from statecast.explore.examples import BODY, PATH, QUERY, name_of
from statecast.explore.nouns import (
    ACCESS,
    CREATES,
    HANDLES,
    KEYS,
    NAMES,
    PEOPLE,
    REACHES_OUT,
    Kind,
    is_plural,
    literals,
    terms,
)
from statecast.explore.operations import Key, Operation, Reference
from statecast.explore.things import Fields, Thing, entities_in, fields_of, is_id, keys_of, rows_in
from statecast.live.answers import is_key
from statecast.values import Json, Pointer, text_of

_LONG_ID = 8  # An id this long is no accident inside another text.
_FOREVER = 10**9


class _Row(NamedTuple):
    position: int
    fields: Fields


class Binder:
    def __init__(self, operations: Sequence[Operation], kinds: Kinds, found: Iterable[Thing] = ()) -> None:
        """`found` is what the application holds now, which a short capture may not show."""
        self._operations, self._kinds = operations, kinds
        self._rows: dict[Kind, list[_Row]] = defaultdict(list)
        self._keys: dict[tuple[Kind, str], Key] = {}
        for operation in operations:
            for example in operation.examples:
                position = -1 if example.position is None else example.position
                sent = example.arguments[BODY] if example.writes and example.is_recorded else None
                for entity in entities_in(example.answer) if example.succeeded else ():
                    self._rows[operation.kind].append(_Row(position, fields_of(entity)))
                if not operation.own_place and is_plural(operation.segments[-1]) and example.succeeded:
                    self._rows[operation.kind] += [_Row(position, fields_of(e)) for e in entities_in(sent)]
        for thing in found:
            self._rows[thing.kind].append(_Row(-1, thing.fields))
        self._rows = {kind: rows for kind, rows in self._rows.items() if any(keys_of(r.fields, kind) for r in rows)}

    def bind(self, *, settings: bool) -> None:
        for operation in self._operations:
            self._bind_path(operation)
        for operation in self._operations:
            operation.creates = operation.writes and self._creates(operation)
        for operation in self._operations:
            self._bind_members(operation)
        for operation in self._operations:
            if operation.writes:
                if not (operation.creates or operation.targets or operation.path_places or "setting" in operation.kind):
                    self._aim_by_name(operation)
                operation.is_setting = self._is_setting(operation)
                operation.skipped = self._objection(operation, settings)

    def _bind_path(self, operation: Operation) -> None:
        kinds, names = self._kinds.of_parameters(operation.template), parameters_of(operation.template)
        segments = [*literals(operation.template), "end"]
        indexes = [index for index, segment in enumerate(segments) if not segment]
        kept = {place: old for place, old in operation.references.items() if old.key.is_settled and place[0] == PATH}
        operation.references = {}
        for place, kind, name, index in zip(operation.path_places, kinds, names, indexes, strict=False):
            value = operation.model.arguments[PATH][place[1]]
            if segments[index + 1]:
                word = next((segment for segment in reversed(segments[:index]) if segment), "")
                key = self._keys.get((kind, word)) or self._key(kind, name, word)
                reference: Reference | None = Reference(kind, self._keys.setdefault((kind, word), key))
            else:  # The first half of a key, as in /repos/{owner}/{name}.
                reference = self._other(operation, name, value, kind) or self._half(kind, name, value)
            if reference := kept.get(place, reference):
                operation.references[place] = replace(reference, is_target=False)

    def _key(self, kind: Kind, parameter: str, word: str) -> Key:
        candidates = self._candidates(kind) or ["name", "id"]
        votes = dict.fromkeys(candidates, 0)
        for operation in self._operations:
            segments = [segment for segment in literals(operation.template) if segment]
            if operation.own_place and operation.kind == kind and segments[-1:] == [word]:
                for example in (e for e in operation.examples if e.is_recorded and e.succeeded):
                    value, shown = example.arguments[PATH][-1], fields_of(next(entities_in(example.answer), None))
                    for name in candidates:
                        is_refuted = (
                            name in shown and value in map(text_of, shown.values()) and text_of(shown[name]) != value
                        )
                        votes[name] += -_FOREVER if is_refuted else name in self._holding(kind, value, _FOREVER)
        hint = terms(parameter)[-1:]
        wants_id = not KEYS.isdisjoint(hint)
        likeness = {name: (terms(name)[-1:] == hint, is_id(name, kind) == wants_id) for name in candidates}
        return Key(sorted(candidates, key=lambda name: (votes[name], likeness[name]), reverse=True))

    def _half(self, kind: Kind, name: str, value: Json) -> Reference | None:
        rows = self._rows.get(kind, [])
        named = [
            field for field in (name, f"{name}_login", f"{name}_name") if any(is_key(r.fields.get(field)) for r in rows)
        ]
        return Reference(kind, Key(named[:1])) if named and not value else None

    def _creates(self, operation: Operation) -> bool:
        model, last = operation.model, operation.segments[-1]
        if operation.method not in ("POST", "PUT") or operation.deletes:
            return False
        if operation.own_place:  # The caller names the new entity.
            name = model.arguments[PATH][-1]
            is_new = name and not is_generated(name) and not self._holding(operation.kind, name, model.position or 0)
            is_alone = not any(
                other.kind == operation.kind and _posts_to_a_collection(other) for other in self._operations
            )
            return model.status == 201 or bool((is_new or not is_generated(name)) and is_alone)
        for place, value in operation.members.items():
            if (
                isinstance(value, list)
                and self._names_own_kind(operation, place)
                and self._is_linking(operation, value)
            ):
                return False
        if model.status == 201 or not CREATES.isdisjoint(operation.verbs):
            return True
        reads = [o for o in self._operations if not o.writes and o.segments == operation.segments]
        is_document = any(e.answer and rows_in(e.answer) is None for read in reads for e in read.examples)
        has_text = any(isinstance(value, str) for value in operation.members.values()) or not operation.members
        is_collection = is_plural(last) and len(terms(last)) <= len(operation.kind) and "setting" not in operation.kind
        return (
            is_collection
            and has_text
            and not is_document
            and (operation.method == "POST" or isinstance(model.arguments[BODY], list))
        )

    def _is_linking(self, operation: Operation, values: list[Json]) -> bool:
        """`POST /issues/1/labels {"labels": [4]}` attaches what exists. `POST /users {"names": […]}` creates."""
        return bool(operation.path_places) or any(
            self._holding(operation.kind, v, operation.model.position or 0) for v in values
        )

    def _names_own_kind(self, operation: Operation, place: Pointer) -> bool:
        return set(terms(name_of(place))) - KEYS - HANDLES <= set(operation.kind)

    def _bind_members(self, operation: Operation) -> None:
        members = dict(operation.members)
        for example in operation.examples:
            others = operation.members_in(example) if example.status < 400 else {}
            if operation.writes or not example.is_recorded:
                known = {p: v for p, v in (others | dict(example.optional)).items() if p not in operation.members}
                operation.extras |= {p: v for p, v in known.items() if not any(isinstance(step, int) for step in p)}
        in_path = [place for place in operation.path_places if place in operation.references]
        is_named_in_path = any(operation.references[place].kind == operation.kind for place in in_path)
        has_id = any(is_id(name_of(place), operation.kind) for place in members)
        for place, value in (members | (operation.extras if operation.writes else {})).items():
            name, first = name_of(place), next(iter(value), None) if isinstance(value, list) else value
            reference = None
            may_aim = not (operation.creates or operation.lists) and (is_named_in_path or not in_path)
            if may_aim and self._names_own_kind(operation, place):
                is_bound = place in members or is_id(name, operation.kind)
                by_value_only = is_named_in_path or has_id
                reference = self._own(operation, place, first, by_value_only=by_value_only) if is_bound else None
            if first is None or is_key(first):
                reference = reference or self._other(operation, name, first, operation.kind)
            if reference := reference or self._inside(operation, first):
                is_target = reference.is_target and place in members and not (in_path and not is_named_in_path)
                operation.references[place] = replace(reference, is_target=is_target)
        if in_path and not (operation.lists or (operation.creates and not operation.own_place)):
            subject = operation.references[in_path[-2 if self._links_two(operation) else -1]].kind
            for place in (place for place in in_path if operation.references[place].kind == subject):
                operation.references[place] = replace(operation.references[place], is_target=True)

    def _aim_by_name(self, operation: Operation) -> None:
        """`POST /system/pause?device=5` acts on the device, which it names and does nothing but name."""
        references = {p: r for p, r in operation.references.items() if p in operation.members}
        only_names = references.keys() == operation.members.keys() and operation.method in ("POST", "DELETE")
        for place, reference in references.items():
            if set(reference.kind) <= set(terms(name_of(place))) and (place[0] == QUERY or only_names):
                operation.references[place] = replace(reference, is_target=True)
                return

    def _links_two(self, operation: Operation) -> bool:
        """`DELETE /issues/1/labels/4` changes the issue: labels are made elsewhere."""
        kinds = [reference.kind for place, reference in operation.references.items() if place[0] == PATH]
        if not operation.own_place or operation.creates or len(kinds) < 2 or kinds[-2] == kinds[-1]:
            return False
        makers = [other for other in self._operations if other.creates and other.kind == kinds[-1]]
        names = [name_of(place) for maker in makers for place in maker.members]
        is_under = any(reference.kind == kinds[-2] for maker in makers for reference in maker.references.values())
        return operation.writes and not (is_under or any(set(kinds[-2]) <= set(terms(name)) for name in names))

    def _own(self, operation: Operation, place: Pointer, value: Json, *, by_value_only: bool) -> Reference | None:
        """A member that says which entity of the operation's kind is meant."""
        kind, name, model = operation.kind, name_of(place), operation.model
        candidates = self._candidates(kind)
        held = self._holding(kind, value, model.position or 0)
        spelled = [field for field in candidates if terms(field) in (terms(name), terms(name)[-1:])]
        if not KEYS.isdisjoint(terms(name)[-1:]) or (isinstance(operation.members.get(place), list) and not held):
            ids = [field for field in candidates if is_id(field, kind)]
            is_top = sum(isinstance(step, str) for step in place) <= 3
            fields = ([f for f in spelled if f in ids] or held or ids) if is_top else []
        elif by_value_only:
            fields = spelled if text_of(value) in model.arguments[PATH] else []
        else:
            fields = spelled or (held if name else [])
        return Reference(kind, Key(fields[:1], is_settled=True), is_target=True) if fields else None

    def _other(self, operation: Operation, name: str, value: Json, own: Kind) -> Reference | None:
        """A member that names some other entity."""
        parts, model = terms(name), operation.model
        noun = tuple(word for word in parts if word not in KEYS | {"name", "key", "slug"})
        has_suffix, before = not KEYS.isdisjoint(parts[-1:]), model.position or 0
        is_link = self._attaches(operation) and isinstance(operation.members.get((BODY, name)), list)
        for kind in self._kinds_called(noun or own * is_link, own, may_be_own=is_link):
            candidates, held = self._candidates(kind), self._holding(kind, value, before)
            ids = [field for field in candidates if is_id(field, kind)]
            names = [field for field in candidates if field not in ids and not NAMES.isdisjoint(terms(field))]
            if has_suffix or isinstance(value, int) or self._looks_like_an_id(kind, ids, value):
                fields = [field for field in ids if field in held] or ids or held
            else:
                spelled = [field for field in candidates if terms(field) == parts]
                is_named_so = model.is_documented or noun != parts or noun == kind or value is None
                fields = held or spelled or (names if is_named_so else [])
            if fields:
                return Reference(kind, Key(fields[:1], is_settled=True))
        for kind in self._rows if isinstance(value, str) and len(value) > 2 and not model.is_documented else ():
            held = [field for field in self._holding(kind, value, before) if field != "title"]
            if held and kind != own and (len(value) >= _LONG_ID or not noun or name not in self._all_fields(own)):
                return Reference(kind, Key(held[:1], is_settled=True))
        return None

    def _attaches(self, operation: Operation) -> bool:
        """Whether what it is about has a home elsewhere. A repository's topics have none, and are plain values."""
        homes = [o for o in self._operations if o.kind == operation.kind and (o.creates or o.lists)]
        is_nested = bool(operation.path_places) and not operation.creates
        return is_nested and any(home.segments != operation.segments for home in homes)

    def _kinds_called(self, noun: Kind, own: Kind, *, may_be_own: bool) -> Iterator[Kind]:
        if noun[:1] == ("parent",) and own in self._rows:
            yield own
        others = [kind for kind in self._rows if noun and kind and (kind != own or may_be_own)]
        yield from (kind for kind in others if kind == noun)
        yield from (
            kind
            for kind in others
            if kind != noun and kind[-1] == noun[-1] and (set(kind) <= set(noun) or set(noun) <= set(kind))
        )
        if not PEOPLE.isdisjoint(noun):
            yield from (kind for kind in (("user",), ("member",)) if kind in others)

    def _inside(self, operation: Operation, text: Json) -> Reference | None:
        """An id within a longer text, such as a link. A batch names its targets by their paths."""
        if not (isinstance(text, str) and operation.model.is_recorded):
            return None
        for item in self._operations if text.startswith("/") and operation.writes and not operation.creates else ():
            if (
                item.own_place == (PATH, 0)
                and match_template(item.template, text)
                and item.own_place in item.references
            ):
                before, _, after = fill_template(item.template, ("@",)).rpartition("@")
                return replace(item.references[item.own_place], is_target=True, frame=(before, after))
        for kind, rows in self._rows.items():
            for name in (name for name in self._candidates(kind) if is_id(name, kind)):
                for key in (text_of(row.fields[name]) for row in rows if name in row.fields):
                    if len(key) >= _LONG_ID and key in text and key != text:
                        before, _, after = text.partition(key)
                        return Reference(kind, Key([name], is_settled=True), frame=(before, after))
        return None

    def _is_setting(self, operation: Operation) -> bool:
        if operation.creates or operation.deletes or operation.path_places or operation.targets:
            return False
        reads = [o for o in self._operations if o.method == "GET" and o.segments == operation.segments]
        is_list = any(isinstance(example.answer, list) for read in reads for example in read.examples)
        names_an_item = any(map(is_value, operation.segments[-2:]))
        return bool(reads) and isinstance(operation.model.arguments[BODY], dict) and not (is_list or names_an_item)

    def _objection(self, operation: Operation, settings: bool) -> str:
        words = {word for segment in operation.segments for word in terms(segment)}
        creatable = {other.kind for other in self._operations if other.creates}
        is_sheltered = any(
            r.kind in creatable - {operation.kind} for p, r in operation.references.items() if p[0] == PATH
        )
        if operation.model.is_session or (not ACCESS.isdisjoint(words) and not is_sheltered):
            return "it might end this run's own access"
        if not REACHES_OUT.isdisjoint(words) and not operation.model.is_recorded:
            return "the application might call another server"
        if not operation.model.succeeded:
            return "no recorded call of it succeeded"
        if isinstance(operation.model.arguments[BODY], str):
            return "its body is neither JSON nor a form"
        if operation.is_setting:
            return "" if settings else "it changes settings: add --settings to have them changed and restored"
        if not (operation.creates or is_sheltered or operation.subject in creatable):
            return "it would change what this run did not create"
        return ""

    def _candidates(self, kind: Kind) -> list[str]:
        merged: Fields = {}
        for row in self._rows.get(kind, ()):
            merged |= {name: value for name, value in row.fields.items() if is_key(value)}
        return keys_of(merged, kind)

    def _all_fields(self, kind: Kind) -> set[str]:
        return {name for row in self._rows.get(kind, ()) for name, value in row.fields.items() if is_key(value)}

    def _holding(self, kind: Kind, value: Json, before: int) -> list[str]:
        """The keys under which some entity had shown this value by then."""
        rows = [row.fields for row in self._rows.get(kind, ()) if row.position < before and is_key(value)]
        return [
            name for name in self._candidates(kind) if any(text_of(row.get(name)) == text_of(value) for row in rows)
        ]

    def _looks_like_an_id(self, kind: Kind, ids: list[str], value: Json) -> bool:
        known = [text_of(row.fields[name]) for row in self._rows[kind] for name in ids[:1] if name in row.fields]
        is_token = isinstance(value, str) and re.fullmatch(r"[\w-]{8,}", value) is not None
        return is_token and bool(known) and all(len(key) == len(value) for key in known)


def _posts_to_a_collection(operation: Operation) -> bool:
    is_named_so = is_plural(operation.segments[-1]) or not CREATES.isdisjoint(operation.verbs)
    return operation.writes and operation.method == "POST" and is_named_so
