"""Which generated values on one side stand for which on the other. Two runs seldom mint the same ids."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, unquote

import orjson

from statecast.compare.recording import Call, Reply
from statecast.compare.vocabulary import ID_WORDS, Kind, Noun, Vocabulary
from statecast.values import MISSING, Json, Pointer, at, kind_of, leaves, put, text_of
from statecast.values.clocks import alike, read_clock
from statecast.values.words import UUID, looks_random, stems

_DISTINCTIVE = 8  # A value this long means the same wherever it stands; a short one only under a fitting name.
_NAMING = ID_WORDS | {"number", "key", "index"}
_KEYED = re.compile(r"(\w+)\(('?)([\w-]+)\2\)")  # As in /Orders(6).
_LITERAL = re.compile(r'(\b(\w+)\s*:\s*\[?\s*"?)([\w-]+)')  # An argument written into a query's text.
_PIECES = re.compile(r"([^\W_]+)")


class Unborn(Exception):
    """A call names an entity that the other side never created. Its id may be another entity's there."""


class Aliases:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._short: dict[tuple[Noun, Pointer, str], Json] = {}  # MISSING for what was never created.
        self._long: dict[str, Json] = {}
        self._pairs: set[tuple[str, str]] = set()
        self._etags: dict[str, str] = {}
        # Kinds with a create whose recorded answer showed no id, and whether the other side took each such create.
        self._unseen: dict[Noun, bool] = {}
        self._absent: dict[str, bool] = {}  # By the path that a create named, whether the other side refused it.

    def learn(self, call: Call, source: Reply, target: Reply | None) -> None:
        """From both sides' answers to `call`. `target` is None when that side gave no true answer."""
        if source.status >= 400:
            return
        kind = self._vocabulary.kind_at(call)
        if not (target and _did_the_same(source, target)):
            target = None
        if source.etag and target and target.etag:
            self._etags[source.etag] = target.etag
        shown = list(_entities(kind, _shown(kind, source), _shown(kind, target) if target else MISSING))
        for theirs, ours in shown:
            is_new = _creates(call, source, text_of(at(theirs, kind.identity)))
            if is_new or self._unseen.get(kind.noun, True):
                self._learn_entity(kind, theirs, ours, is_new)
        if not shown and _creates(call, source, None) and not _names_entity(call, kind):
            self._unseen[kind.noun] = self._unseen.get(kind.noun, True) and target is not None
        if source.status == 201 and call.method != "GET" and _names_entity(call, kind):
            self._absent[call.path.rstrip("/")] = target is None

    def translate(self, call: Call) -> Call:
        """`call` with the other side's values. Raises Unborn."""
        own = self._vocabulary.kind_at(call)
        segments = call.path.split("/")
        if any(self._absent.get("/".join(segments[:end])) for end in range(2, len(segments) + 1)):
            raise Unborn
        path = "/".join(map(self._segment, ["", *segments], segments))
        query = tuple((name, self._argument(name, value, own)) for name, value in call.query)
        headers = tuple((name, self._etags.get(value, value)) for name, value in call.headers)
        body = self._value(call.body, "id", own)
        if call.operation and isinstance(body, dict) and isinstance(document := body.get("query"), str):
            body = body | {"query": _LITERAL.sub(lambda found: self._literal(found, own), document)}
        return replace(call, path=path, query=query, body=body, headers=headers)

    def agree(self, name: str, theirs: Json, ours: Json, own: Kind) -> bool:
        """Whether two scalars under the member `name` differ by paired values alone."""
        a, b = text_of(theirs), text_of(ours)
        if (a, b) in self._pairs:
            meanings = self._vocabulary.named(name, own)
            is_reference = any(text_of(self._short.get((*meaning, a), MISSING)) == b for meaning in meanings)
            return is_reference or len(a) >= _DISTINCTIVE or name in self._vocabulary.generated_names | ID_WORDS
        if not isinstance(theirs, str):
            return False
        left, right = _PIECES.split(self._in_text(a)), _PIECES.split(b)
        return len(left) == len(right) > 3 and all(
            x == y or ((x, y) in self._pairs and not before.endswith(" "))
            for before, x, y in zip(["", *left], left, right, strict=False)
        )

    def _learn_entity(self, kind: Kind, theirs: Json, ours: Json, is_new: bool) -> None:
        for pointer in dict.fromkeys((*kind.generated, kind.identity)):
            value, counterpart = at(theirs, pointer), at(ours, pointer)
            is_naming = pointer == kind.identity or stems(str(pointer[-1])) & _NAMING
            if not _are_alike(value, counterpart):
                if is_new and is_naming and kind_of(value) in ("string", "number"):
                    self._pair(kind.noun, pointer, value, MISSING)
            elif is_new or (pointer in kind.generated and self._are_fresh(kind, pointer, value, counterpart)):
                self._pair(kind.noun, pointer, value, counterpart)

    def _are_fresh(self, kind: Kind, pointer: Pointer, value: Json, counterpart: Json) -> bool:
        """Whether both were minted during the run, and are seen for the first time."""
        paired = (kind.noun, pointer, text_of(value)) in self._short or text_of(value) in self._long
        return not paired and not any(self._vocabulary.is_starting(kind.noun, pointer, v) for v in (value, counterpart))

    def _pair(self, noun: Noun, pointer: Pointer, value: Json, counterpart: Json) -> None:
        text = text_of(value)
        self._pairs.add((text, text_of(counterpart)))
        if len(text) >= _DISTINCTIVE:
            self._long[text] = counterpart
        else:
            self._short[noun, pointer, text] = counterpart

    def _segment(self, previous: str, segment: str) -> str:
        if keyed := _KEYED.fullmatch(unquote(segment)):
            key = self._segment(keyed[1], keyed[3])
            return segment if key == keyed[3] else f"{keyed[1]}({keyed[2]}{key}{keyed[2]})"
        name, dot, suffix = unquote(segment).partition(".")
        if dot:
            self._counterpart(name + dot + suffix, self._vocabulary.in_path(previous))
        other = text_of(self._counterpart(name, self._vocabulary.in_path(previous)))
        return segment if other == name else quote(other + dot + suffix, safe=":@")

    def _argument(self, name: str, text: str, own: Kind) -> str:
        with suppress(ValueError):
            if text.startswith(("{", "[")):
                value = orjson.loads(text)
                other = self._value(value, "id", own)
                return text if other == value else orjson.dumps(other).decode()
        return ",".join(text_of(self._value(part, name, own)) for part in text.split(","))

    def _literal(self, found: re.Match[str], own: Kind) -> str:
        before, name, value = found.groups()
        return before + text_of(self._value(value, name, own))

    def _value(self, value: Json, name: str, own: Kind) -> Json:
        if isinstance(value, dict) and "jsonrpc" in value:  # Its own id only matches it to its answer.
            return value | {key: self._value(value[key], "id", own) for key in value.keys() & {"params"}}
        if isinstance(value, dict):
            return {key: self._value(member, name if key == "id" else key, own) for key, member in value.items()}
        if isinstance(value, list):
            return [self._value(element, name, own) for element in value]
        if kind_of(value) not in ("string", "number"):
            return value
        other = self._counterpart(value, self._vocabulary.named(name, own))
        return text_of(other) if isinstance(value, str) else other

    def _counterpart(self, value: Json, meanings: Sequence[tuple[Noun, Pointer]]) -> Json:
        text = text_of(value)
        if any(self._may_be_unseen(*meaning, text) for meaning in meanings[:1]):
            raise Unborn
        known = (self._short[key] for meaning in meanings if (key := (*meaning, text)) in self._short)
        other = self._long.get(text, next(known, self._in_text(value) if isinstance(value, str) else value))
        if other is MISSING:
            raise Unborn
        return other

    def _may_be_unseen(self, noun: Noun, pointer: Pointer, text: str) -> bool:
        """Whether it may be the id of an entity whose create showed none, and that no read has paired since."""
        is_paired = (noun, pointer, text) in self._short or text in self._long
        is_minted = text.isdecimal() or looks_random(text)
        return (
            noun in self._unseen and is_minted and not (is_paired or self._vocabulary.is_starting(noun, pointer, text))
        )

    def _in_text(self, text: str) -> str:
        for value, counterpart in self._long.items() if len(text) > _DISTINCTIVE else ():
            if counterpart is not MISSING:
                text = text.replace(value, text_of(counterpart))
        return text


def _did_the_same(source: Reply, target: Reply) -> bool:
    """A redirect may lead to what was made, or to a login page."""
    if 300 <= source.status < 400:
        return source.status == target.status and _parent(source.location)[0] == _parent(target.location)[0]
    return 200 <= target.status < 300


def _creates(call: Call, reply: Reply, identity: str | None) -> bool:
    """Whether a POST's answer is of a new entity, and not of one that the call named or searched for."""
    sent = [unquote(call.path).rstrip("/").rpartition("/")[2], *(value for _, value in call.query)]
    if call.operation:
        sent += [text_of(value) for pointer, value in leaves(call.body) if pointer[1:] and pointer[-1] in ID_WORDS]
    return call.method == "POST" and (reply.status == 201 or (call.writes and identity not in sent))


def _names_entity(call: Call, kind: Kind) -> bool:
    """Whether the path ends in an entity's own name, as that of a PUT which creates."""
    return not call.operation and (call.method == "PUT" or stems(_parent(call.path)[1].partition(".")[0]) != kind.noun)


def _parent(url: str | None) -> tuple[str, str]:
    """A URL's path, parted before its last segment."""
    parent, _, last = re.sub(r"^\w+://[^/]*|[?#].*", "", url or "").rstrip("/").rpartition("/")
    return parent, last


def _shown(kind: Kind, reply: Reply) -> Json:
    """The answer's body, or the entity that its Location header names."""
    if reply.location and not isinstance(reply.body, dict | list):
        return put({}, kind.identity, _parent(reply.location)[1])
    return reply.body


def _entities(kind: Kind, theirs: Json, ours: Json) -> Iterator[tuple[Json, Json]]:
    """The outermost objects with an id, side by side."""
    if isinstance(theirs, list):
        others = ours if isinstance(ours, list) and len(ours) == len(theirs) else [MISSING] * len(theirs)
        for element, other in zip(theirs, others, strict=True):
            yield from _entities(kind, element, other)
    elif at(theirs, kind.identity) is not MISSING and "jsonrpc" not in theirs:
        yield theirs, ours
    elif isinstance(theirs, dict):
        for name, member in theirs.items():
            yield from _entities(kind, member, at(ours, (name,)))


def _are_alike(value: Json, counterpart: Json) -> bool:
    """Whether one generator could have made both."""
    if kind_of(value) != kind_of(counterpart) or kind_of(value) not in ("string", "number"):
        return False
    theirs, ours = read_clock(value), read_clock(counterpart)
    if theirs and ours:
        return alike(theirs[1], ours[1])
    return theirs == ours and bool(UUID.fullmatch(text_of(value))) == bool(UUID.fullmatch(text_of(counterpart)))
