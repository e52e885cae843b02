"""A mutation as plain writes: which entities its arguments name, and the body that each of them gets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.asking import Group, Test, read_filter
from statecast.capture.styles.graphql.payloads import Payload
from statecast.capture.styles.graphql.schema import Arguments, Endpoint, Member, Shape, decoded
from statecast.capture.styles.graphql.vocabulary import singulars
from statecast.values import MISSING, Json, Pointer, at, put


class Selector(NamedTuple):
    """How the arguments name the entities."""

    kind: str  # "id", "handle", "filter", or "fixed" for a mutation that is always about the same one.
    pointer: Pointer = ()
    detail: Json = None  # The handle's field, or the fixed id.

    def condition(self, shape: Shape, arguments: Arguments) -> Group:
        """Raises Unreadable for a filter that is."""
        given = self.detail if self.kind == "fixed" else at(dict(arguments), self.pointer)
        if self.kind == "filter":
            return read_filter(shape, given)
        if self.kind == "handle":
            return Group("and", (Test(self.detail, "eq", given),))
        ids = given if isinstance(given, list) else [given]
        return Group("and", (Test(shape.identity or "", "in", ids if self.kind == "fixed" else shape.plain_id(ids)),))


def ids_in(shape: Shape, condition: Group) -> list[Json] | None:
    """The ids, if the condition does nothing but give them."""
    match condition.parts:
        case (Test(shape.identity, "eq" | "in" as operator, value, _),):
            return list(value) if operator == "in" else [value]
    return None


@dataclass(eq=False, repr=False)
class Write:
    effect: str  # "create", "update" or "delete".
    shape: Shape
    selector: Selector | None = None  # None for a create.
    each: Pointer | None = None  # The argument that lists several calls' values.
    endpoint: Endpoint | None = None
    payload: Payload = field(default_factory=Payload)
    sources: dict[str, Pointer] = field(default_factory=dict)  # Where the recorded calls gave each member of the body.
    links: dict[str, Json] = field(default_factory=dict)  # A recorded value of each one that names other entities.

    def body(self, arguments: Arguments, shapes: Sequence[Shape]) -> dict[str, Json] | None:
        """The values under the names that the entity has for them, out of whatever wraps them."""
        body = {name: value for name, _, value in self.members(arguments, shapes)}
        return body or (None if self.effect == "delete" else {})

    def members(self, arguments: Arguments, shapes: Sequence[Shape]) -> Iterator[tuple[str, Pointer, Json]]:
        named = self.selector.pointer if self.selector else ()
        rest = put(dict(arguments), named, MISSING) if named else arguments
        for name, value in rest.items():
            if not (named[:1] == (name,) and value == {}):
                yield from self._unwrapped((name,), value, shapes)

    def _unwrapped(self, here: Pointer, value: Json, shapes: Sequence[Shape]) -> Iterator[tuple[str, Pointer, Json]]:
        name = str(here[-1])
        member = self.shape.member_for(name)
        place, inner = ((*here, 0), value[0]) if isinstance(value, list) and len(value) == 1 else (here, value)
        if name in vocabulary.ECHOES:
            return
        if member is None and isinstance(inner, dict) and self._wraps(name, inner, is_listed=place != here):
            for key, held in inner.items():
                yield from self._unwrapped((*place, key), held, shapes)
        elif member and member.entity and (ids := _linked(member, value)) is not MISSING:
            is_alike = isinstance(ids, list) == bool(member.many or member.listing) or ids is None
            key = member.key({}) if is_alike and (member.stored or member.refers) else name
            yield key, here, member.entity.plain_id(ids)
        elif member and member.shape is None and not isinstance(member.sample, dict) and _is_only(value, "set"):
            yield member.name, (*here, "set"), value["set"]
        else:
            yield name, here, decoded(value, shapes)

    def _wraps(self, name: str, value: dict[str, Json], is_listed: bool) -> bool:
        said = set(singulars(name))
        if said & vocabulary.EDITS:
            return False
        is_named = said <= vocabulary.WRAPPERS | set(self.shape.noun)
        return (is_named and not is_listed) or any(
            self.shape.member_for(key) for key in value if key != self.shape.identity
        )


def split(arguments: Arguments, each: Pointer | None) -> list[Arguments]:
    listed = MISSING if each is None else at(dict(arguments), each)
    if each is None or not isinstance(listed, list):
        return [arguments]
    return [put(dict(arguments), each, element) for element in listed]


def _is_only(value: Json, name: str) -> bool:
    return isinstance(value, dict) and list(value) == [name]


def _linked(member: Member, value: Json) -> Json:
    """The ids in `7`, `{id: 7}`, `{connect: {id: 7}}` and lists of these, or MISSING."""
    assert member.entity
    if isinstance(value, list):
        ids = [_linked(member, element) for element in value]
        return MISSING if MISSING in ids else ids
    if not isinstance(value, dict):
        return value
    if _is_only(value, "disconnect") and value["disconnect"] is True:
        return None
    name = next((name for name in (*vocabulary.LINKS, member.entity.identity or "") if _is_only(value, name)), None)
    return _linked(member, value[name]) if name else MISSING


def write_for(writes: Sequence[Write], arguments: Arguments) -> Write:
    """The first whose entity the arguments name, else the last."""
    for write in writes[:-1]:
        if write.selector and at(dict(arguments), write.selector.pointer) not in (MISSING, None):
            return write
    return writes[-1]
