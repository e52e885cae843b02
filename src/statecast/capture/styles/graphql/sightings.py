"""Which entity each recorded object is."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from statecast.capture.styles.graphql.exchanges import Call, Shown, objects_in
from statecast.capture.styles.graphql.forms import form_of, global_form
from statecast.capture.styles.graphql.schema import Member, Root, Shape
from statecast.capture.styles.graphql.selections import TYPENAME
from statecast.values import MISSING, Json, leaves, text_of


class Sighting(NamedTuple):
    call: Call
    shape: Shape
    shown: Shown
    is_referred: bool  # Another entity names it, which it may go on doing after a delete.


class Sightings:
    def __init__(self, calls: Sequence[Call], roots: Mapping[tuple[str, str], Root], shapes: Sequence[Shape]) -> None:
        """`calls` are those that succeeded."""
        self.typed = {min(shape.typenames): shape for shape in shapes if shape.identity and shape.typenames}
        self.by_call = {call: list(self._within(call, roots[call.root].member, call.value)) for call in calls}
        self.by_shape: dict[Shape, list[Sighting]] = defaultdict(list)
        for found in self.by_call.values():
            for sighting in found:
                self.by_shape[sighting.shape].append(sighting)
        self.ids: dict[Shown, Json] = {}
        self.lives: dict[Shape, dict[Json, list[Sighting]]] = {}
        for shape, found in self.by_shape.items():
            _find_forms(shape, [sighting.shown for sighting in found])
            self._identify(shape, found)
            self.lives[shape] = {}
            for sighting in found:
                if sighting.shown in self.ids:
                    self.lives[shape].setdefault(self.ids[sighting.shown], []).append(sighting)

    def of(self, shape: Shape, id_: Json) -> list[Sighting]:
        return [] if isinstance(id_, dict | list) else self.lives.get(shape, {}).get(id_, [])

    def is_new(self, shape: Shape, id_: Json, call: Call) -> bool:
        """Whether nothing showed the entity before this call."""
        return all(sighting.call.epoch >= call.epoch for sighting in self.of(shape, id_))

    def _within(self, call: Call, member: Member, value: Json, is_referred: bool = False) -> Iterator[Sighting]:
        if member.shape is None:
            return
        for shown in objects_in(value):
            shape = self.shape_of(member, shown)
            if shape.identity:
                yield Sighting(call, shape, shown, is_referred)
            for entry in shown.entries:
                if inner := member.shape.members.get(entry.name):
                    inner = shape.members.setdefault(entry.name, inner)
                    refers = bool(shape.identity and inner.entity and not inner.many)
                    yield from self._within(call, inner, entry.value, refers)

    def shape_of(self, member: Member, shown: Shown) -> Shape:
        """An object of a union is an entity of the type that it names."""
        assert member.shape
        if member.shape.is_mixed:
            names = [shown.get(TYPENAME), *(name for name, applied in shown.applied.items() if applied)]
            for shape in (self.typed[name] for name in names if isinstance(name, str) and name in self.typed):
                if shown.get(shape.identity or ""):
                    return shape
        return member.shape

    def _identify(self, shape: Shape, found: Sequence[Sighting]) -> None:
        """By its id. Without one, by the id that it was asked for, or by a text that only one entity had."""
        holders: dict[tuple[str, str], set[Json]] = defaultdict(set)
        for call, _, shown, _ in found:
            given = [shown.get(name) for name in (shape.identity or "", *shape.forms)]
            if shown is call.value:
                given += [v for place, v in leaves(dict(call.field.arguments)) if place[-1:] == (shape.identity,)]
            if (id_ := next((value for value in given if type(value) in (str, int)), MISSING)) is not MISSING:
                self.ids[shown] = shape.plain_id(id_)
                for text in _texts(shown):
                    holders[text].add(self.ids[shown])
        for _, _, shown, _ in found:
            known = [] if shown in self.ids else [holders[text] for text in _texts(shown)]
            if known and len(ids := set.intersection(*known)) == 1:
                self.ids[shown] = ids.pop()


def _texts(shown: Shown) -> list[tuple[str, str]]:
    return [(name, value) for name, _, value in shown.entries if isinstance(value, str) and name != TYPENAME]


def _find_forms(shape: Shape, objects: Sequence[Shown]) -> None:
    identity = shape.identity or ""
    named = [shown for shown in objects if type(shown.get(identity)) in (str, int)]
    if not shape.numbered and (form := global_form({shown.get(identity) for shown in named})):
        shape.forms[identity] = form
    for name in shape.members.keys() & {"nodeId", "globalId", "gid"} - {identity}:
        both = (shown for shown in named if isinstance(shown.get(name), str))
        if form := form_of({(shown.get(name), text_of(shape.plain_id(shown.get(identity)))) for shown in both}):
            shape.forms[name] = form
