"""Which generated values on one side stand for which on the other. Two runs seldom mint the same ids."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import quote, unquote, urlsplit

from statecast.compare.recording import Call, Reply
from statecast.compare.vocabulary import ID_WORDS, Kind, Noun, Vocabulary
from statecast.values import MISSING, Json, Pointer, at, kind_of, put, text_of
from statecast.values.clocks import alike, read_clock
from statecast.values.words import UUID, stems

_DISTINCTIVE = 8  # A value this long means the same wherever it stands; a short one only under a fitting name.
_NAMING = ID_WORDS | {"number", "key", "index"}
_PIECES = re.compile(r"([^\W_]+)")


class Unborn(Exception):
    """A call names an entity that the other side never created. Its id may be another entity's there."""


class Aliases:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._short: dict[tuple[Noun, Pointer, str], Json] = {}  # MISSING for what was never created.
        self._long: dict[str, Json] = {}
        self._pairs: set[tuple[str, str]] = set()

    def learn(self, call: Call, source: Reply, target: Reply | None) -> None:
        """From both sides' answers to `call`. `target` is None when that side gave no true answer."""
        if source.status >= 400:
            return
        kind = self._vocabulary.kind_at(call.method, call.path)
        failed = target is None or target.status >= 400
        for theirs, ours in _entities(kind, _shown(kind, source), MISSING if failed else _shown(kind, target)):
            identity = text_of(at(theirs, kind.identity))
            is_new = call.method == "POST" and _creates(call, source, identity)
            for pointer in kind.generated:
                value, counterpart = at(theirs, pointer), at(ours, pointer)
                if failed and is_new and kind_of(value) in ("string", "number") and stems(str(pointer[-1])) & _NAMING:
                    self._pair(kind.noun, pointer, value, MISSING)
                elif _are_alike(value, counterpart) and (is_new or self._are_fresh(kind, pointer, value, counterpart)):
                    self._pair(kind.noun, pointer, value, counterpart)

    def translate(self, call: Call) -> Call:
        """`call` with the other side's values. Raises Unborn."""
        own = self._vocabulary.kind_at(call.method, call.path)
        segments = call.path.split("/")
        path = "/".join(map(self._segment, ["", *segments], segments))
        query = tuple(
            (name, ",".join(text_of(self._value(part, name, own)) for part in value.split(",")))
            for name, value in call.query
        )
        return replace(call, path=path, query=query, body=self._value(call.body, "id", own))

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
        name, dot, suffix = unquote(segment).partition(".")
        other = text_of(self._counterpart(name, self._vocabulary.in_path(previous)))
        return segment if other == name else quote(other + dot + suffix, safe=":@")

    def _value(self, value: Json, name: str, own: Kind) -> Json:
        if isinstance(value, dict):
            return {key: self._value(member, name if key == "id" else key, own) for key, member in value.items()}
        if isinstance(value, list):
            return [self._value(element, name, own) for element in value]
        if kind_of(value) not in ("string", "number"):
            return value
        other = self._counterpart(value, self._vocabulary.named(name, own))
        return text_of(other) if isinstance(value, str) else other

    def _counterpart(self, value: Json, meanings: Iterable[tuple[Noun, Pointer]]) -> Json:
        text = text_of(value)
        known = (self._short[key] for meaning in meanings if (key := (*meaning, text)) in self._short)
        other = self._long.get(text, next(known, self._in_text(value) if isinstance(value, str) else value))
        if other is MISSING:
            raise Unborn
        return other

    def _in_text(self, text: str) -> str:
        for value, counterpart in self._long.items() if len(text) > _DISTINCTIVE else ():
            if counterpart is not MISSING:
                text = text.replace(value, text_of(counterpart))
        return text


def _creates(call: Call, reply: Reply, identity: str) -> bool:
    """Whether a POST's answer shows a new entity, and not one that the call named or searched for."""
    sent = [unquote(call.path).rstrip("/").rpartition("/")[2], *(value for _, value in call.query)]
    return reply.status == 201 or (call.writes and identity not in sent)


def _shown(kind: Kind, reply: Reply | None) -> Json:
    """The answer's body, or the entity that its Location header names."""
    if reply and reply.body is None and reply.location:
        return put({}, kind.identity, urlsplit(reply.location).path.rstrip("/").rpartition("/")[2])
    return reply and reply.body


def _entities(kind: Kind, theirs: Json, ours: Json) -> Iterator[tuple[Json, Json]]:
    """The outermost objects with an id, side by side."""
    if isinstance(theirs, list):
        others = ours if isinstance(ours, list) else [MISSING] * len(theirs)
        for element, other in zip(theirs, others, strict=True) if len(theirs) == len(others) else ():
            yield from _entities(kind, element, other)
    elif at(theirs, kind.identity) is not MISSING:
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
