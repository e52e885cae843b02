"""Rules that compute a field from the call, from the entity's other fields, or from nothing."""

from __future__ import annotations

import base64
import hashlib
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import orjson

from statecast.errors import Refusal
from statecast.rules.facts import Facts, Rule, Source, name_source
from statecast.values import MISSING, Json, Pointer, at, kind_of, quoted, same, text_of
from statecast.values.clocks import ClockFormat, read_clock
from statecast.values.words import slugify


def token(value: Json) -> bytes:
    """A hashable spelling of a JSON value, for tables."""
    return b"" if value is MISSING else orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def _on_text(convert: Callable[[str], Json]) -> Callable[[Json], Json]:
    return lambda value: convert(value) if isinstance(value, str) else MISSING


def _sorted(value: Json) -> Json:
    kinds = {type(member) for member in value} if isinstance(value, list) else {None}
    return sorted(value) if kinds <= {str} or kinds <= {int} else MISSING


def _digest(algorithm: str) -> Callable[[Json], Json]:
    return _on_text(lambda text: hashlib.new(algorithm, text.encode(), usedforsecurity=False).hexdigest())


_size = _on_text(lambda text: len(text.encode()))
DIGESTS = {"the MD5 of": 32, "the SHA-1 of": 40, "the SHA-256 of": 64}  # With the length of each.
CONVERSIONS: Mapping[str, Callable[[Json], Json]] = {
    "the number in": _on_text(lambda text: int(text) if re.fullmatch(r"-?[0-9]{1,18}", text) else MISSING),
    "the text of": lambda value: text_of(value) if kind_of(value) == "number" else MISSING,
    "the lower case of": _on_text(str.lower),
    "the upper case of": _on_text(str.upper),
    "the trimmed text of": _on_text(str.strip),
    "what follows the sign in": _on_text(lambda text: text.lstrip("#@")),
    "the slug of": _on_text(slugify),
    "the comma-separated parts of": _on_text(lambda text: [part.strip() for part in text.split(",") if part.strip()]),
    "the sorted members of": _sorted,
    "the length of": lambda value: len(value) if isinstance(value, list) else _size(value),
    "the Base64 of": _on_text(lambda text: base64.b64encode(text.encode()).decode()),
    "the MD5 of": _digest("md5"),
    "the SHA-1 of": _digest("sha1"),
    "the SHA-256 of": _digest("sha256"),
}


@dataclass(frozen=True, slots=True)
class Take(Rule):
    """A value as it stands: an echo, a copy, or a path value."""

    source: Source

    def value(self, facts: Facts) -> Json:
        return facts.get(self.source)

    def sources(self) -> tuple[Source, ...]:
        return (self.source,)

    def describe(self) -> str:
        return name_source(self.source)


@dataclass(frozen=True, slots=True)
class UnlessNull(Take):
    """Null removes the field, as in a merge patch."""

    def value(self, facts: Facts) -> Json:
        return MISSING if (given := facts.get(self.source)) is None else given

    def describe(self) -> str:
        return f"{name_source(self.source)}, or left out for null"


@dataclass(frozen=True, slots=True)
class Convert(Take):
    conversion: str

    def value(self, facts: Facts) -> Json:
        given = facts.get(self.source)
        if given is None or given is MISSING:
            return given
        if (converted := CONVERSIONS[self.conversion](given)) is MISSING:
            return facts.guess(
                given, Refusal("invalid_body", f"cannot take {self.describe()}, which is {quoted(given)}.")
            )
        return converted

    def describe(self) -> str:
        return f"{self.conversion} {name_source(self.source)}"


@dataclass(frozen=True, slots=True)
class Reformat(Take):
    """A timestamp that the application writes in its own format."""

    format: ClockFormat

    def value(self, facts: Facts) -> Json:
        if (given := facts.get(self.source)) is None:
            return None
        try:
            if clock := read_clock(given):
                return self.format.write(clock[0])
        except (ValueError, OverflowError):
            pass
        raise Refusal("invalid_body", f"{name_source(self.source)} must be an ISO 8601 date or time.")

    def describe(self) -> str:
        return f"the time in {name_source(self.source)}, reformatted"


@dataclass(frozen=True, slots=True)
class Lookup(Take):
    """What the capture showed for each value. It cannot know any other."""

    table: Mapping[bytes, Json]

    def value(self, facts: Facts) -> Json:
        given = facts.get(self.source)
        if token(given) not in self.table:
            known = ", ".join(quoted(orjson.loads(value)) for value in list(self.table)[:12] if value)
            problem = f"the capture does not show what {quoted(given)} does as {name_source(self.source)}. Use {known}."
            return facts.guess(given, Refusal("invalid_body", problem))
        return self.table[token(given)]

    def describe(self) -> str:
        return f"what was recorded for {name_source(self.source)}"


@dataclass(frozen=True, slots=True)
class Template(Rule):
    """Text built around other values."""

    pieces: tuple[str | Source, ...]

    def value(self, facts: Facts) -> Json:
        return "".join([piece if isinstance(piece, str) else text_of(facts.get(piece)) for piece in self.pieces])

    def sources(self) -> tuple[Source, ...]:
        return tuple(piece for piece in self.pieces if not isinstance(piece, str))

    def describe(self) -> str:
        return " + ".join(quoted(piece) if isinstance(piece, str) else name_source(piece) for piece in self.pieces)


OPERATIONS: Mapping[str, Callable[[Json, Json], Json]] = {
    "times": operator.mul,
    "plus": operator.add,
    "less": operator.sub,
}


@dataclass(frozen=True, slots=True)
class Arithmetic(Rule):
    left: Source
    operation: str
    right: Source

    def value(self, facts: Facts) -> Json:
        left, right = facts.get(self.left), facts.get(self.right)
        if kind_of(left) != "number" or kind_of(right) != "number":
            return facts.guess(None, Refusal("invalid_body", f"{self.describe()} needs two numbers."))
        return round(OPERATIONS[self.operation](left, right), 9)

    def sources(self) -> tuple[Source, ...]:
        return self.left, self.right

    def describe(self) -> str:
        return f"{name_source(self.left)} {self.operation} {name_source(self.right)}"


@dataclass(frozen=True, slots=True)
class Constant(Rule):
    constant: Json

    def value(self, facts: Facts) -> Json:
        return self.constant

    def describe(self) -> str:
        return "left out" if self.constant is MISSING else f"always {quoted(self.constant)}"


@dataclass(frozen=True, slots=True)
class Keep(Rule):
    writes = False
    accumulates = True
    pointer: Pointer

    def value(self, facts: Facts) -> Json:
        return at(facts.before, self.pointer)

    def describe(self) -> str:
        return "unchanged"


@dataclass(frozen=True, slots=True)
class IfSent(Rule):
    source: Source
    then: Rule
    otherwise: Rule

    def value(self, facts: Facts) -> Json:
        return (self.otherwise if facts.get(self.source) is MISSING else self.then).value(facts)

    def parts(self) -> tuple[Rule, ...]:
        return self.then, self.otherwise

    def taken(self, facts: Facts) -> Rule:
        return (self.otherwise if facts.get(self.source) is MISSING else self.then).taken(facts)

    def describe(self) -> str:
        sent = "sent" if self.source in self.then.reads() else f"{name_source(self.source)} is sent"
        return f"{self.then.describe()} when {sent}, else {self.otherwise.describe()}"


@dataclass(frozen=True, slots=True)
class When(Rule):
    """A field that goes with another: `closed_at` with `state`. An update that leaves the other alone keeps it."""

    accumulates = True
    pointer: Pointer
    trigger: Pointer
    table: Mapping[bytes, Rule]

    def value(self, facts: Facts) -> Json:
        now = at(facts.fields, self.trigger)
        if facts.before is not MISSING and same(now, at(facts.before, self.trigger)):
            return at(facts.before, self.pointer)
        if token(now) not in self.table:
            problem = (
                f"the capture does not show what happens to {quoted(self.pointer[-1])} when "
                f"{quoted(self.trigger[-1])} is {quoted(now)}. Use a value that it does show."
            )
            return facts.guess(at(facts.before, self.pointer) or None, Refusal("not_modelled", problem))
        return self.table[token(now)].value(facts)

    def sources(self) -> tuple[Source, ...]:
        return (("fields", *self.trigger),)

    def parts(self) -> tuple[Rule, ...]:
        return tuple(self.table.values())

    def describe(self) -> str:
        cases = (f"{quoted(orjson.loads(key or b'null'))}: {rule.describe()}" for key, rule in self.table.items())
        return f"by {name_source(self.sources()[0])} ({'; '.join(cases)})"
