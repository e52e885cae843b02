"""The transformers that tRPC applications put around their values, so that a date or a set survives JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import orjson

from statecast import limits
from statecast.capture.exact import parse_exactly
from statecast.capture.reasons import Unusable
from statecast.errors import Refusal
from statecast.values import MISSING, Json, Pointer, put

_UNDEFINED = ["undefined"]
_MOST_VALUES = 200_000  # In one that devalue spells, where a few references can stand for very many.


@dataclass(frozen=True)
class Transformer:
    """This one changes nothing."""

    notes: Mapping[str, Json] = field(default_factory=dict)  # By a member's name, what it is, such as `["Date"]`.

    def read(self, written: Json) -> Json:
        return written

    def write(self, value: Json) -> Json:
        return value

    def place(self, pointer: Pointer) -> Pointer:
        """Where a part of a value is, once that is written."""
        return pointer


class Superjson(Transformer):
    def read(self, written: Json) -> Json:
        """A member that stands for `undefined` was not sent."""
        if not _is_superjson(written):
            return written
        plain = written["json"]
        for steps, note in _notes(written):
            if note == _UNDEFINED and not steps[-1].isdecimal():
                plain = put(plain, tuple(int(step) if step.isdecimal() else step for step in steps), MISSING)
        return plain

    def write(self, value: Json) -> Json:
        values = dict(_noted(value, self.notes, ())) if self.notes else {}
        return {"json": value} | ({"meta": {"values": values}} if values else {})

    def place(self, pointer: Pointer) -> Pointer:
        return ("json", *pointer)


class Devalue(Transformer):
    """The text of one flat array, in which each object and array holds the positions of its members."""

    def read(self, written: Json) -> Json:
        return _Unflattening(written).whole() if isinstance(written, str) else written

    def write(self, value: Json) -> Json:
        flat: list[Json] = []
        positions: dict[bytes, int] = {}

        def added(one: Json, name: str) -> int:
            position = len(flat)
            if isinstance(one, dict | list):
                flat.append(None)
                if isinstance(one, dict):
                    flat[position] = {member: added(inner, member) for member, inner in one.items()}
                else:
                    mark = ["Set"] if self.notes.get(name) == ["Set"] else []
                    flat[position] = [*mark, *(added(inner, name) for inner in one)]
            elif isinstance(one, str) and self.notes.get(name) in (["Date"], ["BigInt"]):
                flat.append([*self.notes[name], one])
            elif positions.setdefault(orjson.dumps(one), position) == position:
                flat.append(one)
            else:
                return positions[orjson.dumps(one)]
            return position

        added(value, "")
        return orjson.dumps(flat).decode()

    def place(self, pointer: Pointer) -> Pointer:
        return ()


class _Unflattening:
    def __init__(self, text: str) -> None:
        try:
            self.flat = parse_exactly(text.encode())
        except Unusable:
            self.flat = MISSING
        self.notes: dict[str, Json] = {}
        self.values = 0

    def whole(self) -> Json:
        return None if self.flat == -1 else self._at(0, "", 0)

    def _at(self, position: Json, name: str, depth: int) -> Json:
        if position == -1:  # `undefined`.
            return None
        if not (isinstance(self.flat, list) and type(position) is int and 0 <= position < len(self.flat)):
            raise Refusal("invalid_argument", "the input is not as devalue's stringify writes it.")
        one = self.flat[position]
        self.values += 1 + (len(one) // 64 if isinstance(one, str) else 0)
        if depth > limits.NESTING or self.values > _MOST_VALUES:
            raise Refusal("resource_constraint", "the input holds itself, or is too large once unfolded. Send less.")
        match one:
            case dict():
                return {member: self._at(inner, member, depth + 1) for member, inner in one.items() if inner != -1}
            case ["Date" | "BigInt" as kind, str(text)]:
                self.notes[name] = [kind]
                return text
            case ["Set", *one]:
                self.notes[name] = ["Set"]
        return [self._at(inner, name, depth + 1) for inner in one] if isinstance(one, list) else one


def transformer_of(written: Sequence[Json]) -> Transformer:
    """The one that wrote all these values."""
    if written and all(map(_is_superjson, written)):
        notes = (pair for value in written for pair in _notes(value))
        return Superjson({_member(steps): note for steps, note in notes if note != _UNDEFINED})
    if not (written and all(isinstance(value, str) for value in written)):
        return Transformer()
    readings = [_Unflattening(value) for value in written]
    try:
        for reading in readings:
            reading.whole()
    except Refusal:
        return Transformer()
    return Devalue({name: note for reading in readings for name, note in reading.notes.items()})


def _is_superjson(value: Json) -> bool:
    return isinstance(value, dict) and "json" in value and value.keys() <= {"json", "meta"}


def _notes(value: dict[str, Json]) -> Iterator[tuple[list[str], Json]]:
    values = value["meta"].get("values") if isinstance(value.get("meta"), dict) else None
    for path, note in values.items() if isinstance(values, dict) else ():
        yield (
            [step.replace("\0", ".") for step in path.replace("\\.", "\0").split(".") if len(step) < 200] or [""],
            note,
        )


def _member(steps: list[str] | tuple[str, ...]) -> str:
    return next((step for step in reversed(steps) if not step.isdecimal()), "")


def _noted(value: Json, notes: Mapping[str, Json], steps: tuple[str, ...]) -> Iterator[tuple[str, Json]]:
    note = notes.get(_member(steps)) if steps else None
    is_collection = isinstance(note, list) and note[:1] in (["set"], ["map"])
    if note and isinstance(value, list if is_collection else str):
        yield ".".join(step.replace(".", "\\.") for step in steps), note[:1]
    elif isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _noted(inner, notes, (*steps, str(step)))
