"""Values that say of themselves that they are guesses, so that the doubt goes wherever a handler puts them.

Inside a handler a guess is a subclass of its own type. At the border, in an answer or a stored entity, it becomes the
plain value and a pointer. Python lets nobody subclass None, True and False: those come out of the store plain, and
`Constants` finds them again in the answer.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import orjson

from statecast import limits
from statecast.values import ANY, MISSING, Json, Pointer, at, flaw, format_pointer, text_of

_ONLY_PLAIN = orjson.OPT_PASSTHROUGH_SUBCLASS | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS
_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod")
_ARITHMETIC = (*_BINARY, *(f"r{name}" for name in _BINARY), "neg", "abs", "round", "floor", "ceil")


class Guessed:
    __slots__ = ()


class _Constant(Guessed):
    __slots__ = ("value",)

    def __init__(self, value: bool | None) -> None:
        self.value = value

    def __bool__(self) -> bool:
        return bool(self.value)

    def __eq__(self, other: object) -> bool:
        return bool(other == self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return repr(self.value)


def _marked(kind: type) -> type:
    """What is reckoned from a guessed number is a guess, so a balance is one after a guessed fee."""

    def marking(name: str) -> Callable[..., Any]:
        def method(self: Any, *others: Any) -> Any:
            base = float(self) if any(isinstance(other, float) for other in others) else kind(self)
            result = getattr(base, name)(*others)
            return result if result is NotImplemented else guess(result)

        return method

    names = [f"__{name}__" for name in _ARITHMETIC if kind in (int, float)]
    return type(kind.__name__, (Guessed, kind), {name: marking(name) for name in names})


_MARKED = {kind: _marked(kind) for kind in (str, int, float, list, dict)}


def guess(value: Any) -> Any:
    """`value`, named as uncertain in every answer that shows it. As a status, it makes the outcome uncertain."""
    if isinstance(value, Guessed):
        return value
    if value is None or isinstance(value, bool):
        return _Constant(value)
    for kind, marked in _MARKED.items():
        if isinstance(value, kind):
            return marked(value)
    raise TypeError(f"guess() takes a JSON value, not a {type(value).__name__}")


def unmarked(value: Any) -> tuple[Json, list[Pointer]]:
    """A plain copy, and the places of its guesses. Raises ValueError for what is not JSON."""
    try:
        encoded = orjson.dumps(value, option=_ONLY_PLAIN)
        copy = orjson.loads(encoded)
        if copy == value and b"__proto__" not in encoded and encoded.count(b"{") + encoded.count(b"[") < limits.NESTING:
            return copy, []
    except TypeError:
        pass
    places: list[Pointer] = []
    copy = _plain(value, (), places)
    if found := flaw(copy):
        raise ValueError(f"{format_pointer(found[0]) or 'the value'} holds {found[1]}")
    return copy, places


def _plain(value: Any, here: Pointer, places: list[Pointer]) -> Json:
    if value is None or type(value) in (str, int, bool, float) or len(here) > limits.NESTING:
        return value
    if isinstance(value, Guessed):
        places.append(here)
        places = []
    if isinstance(value, dict):
        return {_name(name): _plain(member, (*here, _name(name)), places) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(element, (*here, index), places) for index, element in enumerate(value)]
    if isinstance(value, _Constant):
        return value.value
    return next((kind(value) for kind in (str, int, float) if isinstance(value, kind)), value)


def _name(name: Any) -> Any:
    return str(name) if isinstance(name, str | int) and not isinstance(name, bool) else name


def mark(value: Json, places: Iterable[Pointer]) -> tuple[Any, list[Pointer]]:
    """Marks the guesses in a copy that is the caller's own. Also gives the places that hold None, True or False."""
    root, constants = [value], []
    for place in places:
        for holder, step, pointer in list(_holders(root, (0, *place), ())):
            if holder[step] is None or isinstance(holder[step], bool):
                constants.append(pointer[1:])
            else:
                holder[step] = guess(holder[step])
    return root[0], constants


def _holders(value: Json, rest: Pointer, here: Pointer) -> Iterator[tuple[Json, str | int, Pointer]]:
    steps: Iterable[str | int] = (
        value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    )
    for step in steps:
        if rest[0] in (ANY, step, str(step)):
            if len(rest) == 1:
                yield value, step, (*here, step)
            else:
                yield from _holders(value[step], rest[1:], (*here, step))


class Constants(dict[str, set[tuple[Pointer, bool | None]]]):
    """The guessed None, True and False values that a handler has read, by the id of their entity."""

    def places_in(self, value: Json, here: Pointer = ()) -> Iterator[Pointer]:
        """Where an object shows one under its own name, beside its entity's id."""
        if isinstance(value, list):
            for index, element in enumerate(value):
                yield from self.places_in(element, (*here, index))
        elif isinstance(value, dict):
            for id_ in {"", *(text_of(member) for member in value.values() if type(member) in (str, int))}:
                yield from (here + place for place, constant in self.get(id_, ()) if at(value, place) is constant)
            for name, member in value.items():
                yield from self.places_in(member, (*here, name))


def with_wildcards(body: Json, places: Iterable[Pointer]) -> list[Pointer]:
    """One pointer for a guess that every element of an array shows."""
    groups: dict[tuple[Pointer, Pointer], set[Pointer]] = {}
    for place in places:
        cut = next((depth for depth, step in enumerate(place) if isinstance(step, int)), len(place))
        groups.setdefault((place[:cut], place[cut + 1 :]), set()).add(place)
    found: list[Pointer] = []
    for (array, inner), group in groups.items():
        is_whole = len(group) > 1 and (elements := at(body, array)) is not MISSING and len(group) == len(elements)
        found += [(*array, ANY, *inner)] if is_whole else group
    return found
