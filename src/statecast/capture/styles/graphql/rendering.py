"""From plain values to the answer that a selection asks for, with each guess at its place in that answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from statecast.capture.styles.graphql.api import Api
from statecast.capture.styles.graphql.asking import ask
from statecast.capture.styles.graphql.connections import Page
from statecast.capture.styles.graphql.failures import is_error_name
from statecast.capture.styles.graphql.payloads import Payload
from statecast.capture.styles.graphql.reading import Reader
from statecast.capture.styles.graphql.schema import Arguments, Guess, Member, Names, Row, Shape
from statecast.capture.styles.graphql.selections import TYPENAME, Field, merged
from statecast.capture.styles.graphql.validation import applies
from statecast.errors import Refusal
from statecast.values import ANY, MISSING, Json, Pointer, quoted, text_of

MOST_ANSWERED = 200_000  # Fields. Relations that lead in a circle multiply a small query.

Doubts = Sequence[Pointer]


class Wrapper(NamedTuple):
    """A connection or a payload, at one place inside it. Its members are made when they are selected."""

    places: tuple[Names, ...]
    rows: Sequence[Row]
    beside: Callable[[Names, Member, Wrapper], Json]  # MISSING for an object that has members of its own.
    here: Names = ()
    edge: int | None = None

    def at(self, here: Names, member: Member, is_per_row: bool = False) -> Json:
        if here in self.places:
            return list(self.rows) if member.many else next(iter(self.rows), None)
        if is_per_row or any(place[: len(here)] == here for place in self.places):
            if member.many:
                return [self._replace(here=here, rows=[row], edge=edge) for edge, row in enumerate(self.rows)]
            return self._replace(here=here)
        value = self.beside(here, member, self)
        is_object = member.shape and not (member.shape.identity or member.many)
        return self._replace(here=here) if value is MISSING and is_object else value


def connection(member: Member, page: Page) -> Json:
    def beside(place: Names, inner: Member, wrapper: Wrapper) -> Json:
        return MISSING if inner.shape else page.member(place, wrapper.edge)

    return Wrapper(page.listing.places, page.rows, beside).at((), member)


def wrapped(member: Member, payload: Payload, arguments: Arguments, rows: Sequence[Row]) -> Json:
    def beside(place: Names, inner: Member, wrapper: Wrapper) -> Json:
        slot = payload.slots.get(place)
        return slot.value(inner, arguments, wrapper.rows) if slot else MISSING

    return Wrapper(payload.places, rows, beside).at((), member, payload.is_per_row)


class Renderer:
    def __init__(self, api: Api, reader: Reader) -> None:
        self.api, self.reader = api, reader
        self.uncertain: list[Pointer] = []
        self.answered = 0
        self._selections: dict[tuple[int, Shape], tuple[Field, list[Field]]] = {}

    def value(self, member: Member, selected: Field, held: Json, here: Pointer, doubts: Doubts = ()) -> Json:
        if isinstance(held, Guess):
            held, doubts = held.value, [()]
        if held is MISSING:
            held, doubts = _stand_in(member), [()]
        if () in doubts:
            self.uncertain.append(here)
            doubts = ()
        if member.shape is None:
            self.uncertain += [(*here, *doubt) for doubt in doubts]
            return member.refers.spelled_id(held) if member.refers else held
        if isinstance(held, list):
            found = [(index, self._resolved(member.shape, element)) for index, element in enumerate(held)]
            kept = [(index, element) for index, element in found if element is not MISSING]
            if len(kept) < len(held):  # A page that lost an entity would take in another.
                self.uncertain.append(here)
            return [self.value(member, selected, e, (*here, n), _under(doubts, i)) for n, (i, e) in enumerate(kept)]
        held = self._resolved(member.shape, held)
        if isinstance(held, Row | Wrapper | dict):
            return self._object(member.shape, selected, held, here, doubts)
        if held is not None:  # The entity that it names is gone, and applications differ in what they then show.
            self.uncertain.append(here)
        return None

    def _resolved(self, shape: Shape, held: Json) -> Json:
        """An id as its entity, or MISSING."""
        if isinstance(held, str) and shape.is_mixed:
            type_, _, held = held.partition(":")
            shape = self.api.types.get(type_, shape)
        if shape.identity and type(held) in (str, int):
            return self.reader.row(shape, held) or MISSING
        return held

    def _object(self, shape: Shape, selected: Field, held: Json, here: Pointer, doubts: Doubts) -> dict[str, Json]:
        declared, fields = shape, held
        if isinstance(held, Row):
            shape, fields, doubts = held
            if () in doubts:
                self.uncertain.append(here)
        answer: dict[str, Json] = {}
        for inner in self._selection(shape, selected, fields):
            place = (*here, inner.key)
            member = shape.members.get(inner.name) or declared.members.get(inner.name)
            if inner.name == TYPENAME:
                answer[inner.key] = self._typename(shape, fields, place)
            elif member is None:
                answer[inner.key] = self.value(Member(inner.name), inner, MISSING, place)
            elif isinstance(held, Wrapper):
                answer[inner.key] = self.value(member, inner, held.at((*held.here, inner.name), member), place)
            elif isinstance(held, Row) and inner.name in shape.forms:
                answer[inner.key] = shape.forms[inner.name].spell(text_of(held.id))
            elif isinstance(held, Row) and member.listing:
                answer[inner.key] = self.value(member, inner, self._list(held, member, inner), place)
            else:
                key = member.key(inner.arguments)
                answer[inner.key] = self.value(member, inner, fields.get(key, MISSING), place, _under(doubts, key))
        self.answered += len(answer) + 1
        if self.answered > MOST_ANSWERED:
            problem = f"the GraphQL answer would have more than {MOST_ANSWERED:,} fields, which is the limit"
            raise Refusal("resource_constraint", f"{problem}. Ask for a page, or for fewer levels.")
        return answer

    def _selection(self, shape: Shape, selected: Field, fields: Json) -> list[Field]:
        if shape.is_mixed and isinstance(fields, dict):
            return _fitting(selected, fields, {})
        if (key := (id(selected), shape)) not in self._selections:
            own = (f for f in selected.fields if f.name and all(applies(self.api, shape, n) for n in f.conditions))
            self._selections[key] = selected, merged(own)  # Holding the field keeps its id from being used again.
        return self._selections[key][1]

    def _typename(self, shape: Shape, fields: Json, here: Pointer) -> Json:
        if isinstance(fields, dict) and TYPENAME in fields:
            return fields[TYPENAME]
        if len(shape.typenames) != 1:
            self.uncertain.append(here)
        return shape.title

    def _list(self, owner: Row, member: Member, selected: Field) -> Json:
        assert member.listing
        asked = ask(member.listing, selected.arguments)
        if asked.rest:
            raise Refusal("not_modelled", f"{quoted(member.name)} cannot be narrowed by {quoted(asked.rest, 200)}.")
        page, is_sure = self.reader.page(
            member.listing, asked, self.reader.owned(member.listing, owner, member.key({}))
        )
        return connection(member, page) if is_sure else Guess(connection(member, page))

    def recorded(self, selected: Field, value: Json, here: Pointer, applied: Mapping[str, bool] = {}) -> Json:
        """A selection of recorded JSON that is no part of the state: an error, or the schema's own description."""
        if value is MISSING:
            self.uncertain.append(here)
            return None
        if isinstance(value, list) and selected.fields:
            return [self.recorded(selected, element, (*here, index)) for index, element in enumerate(value)]
        if not isinstance(value, dict) or not selected.fields:
            return value
        self.answered += len(selected.fields)
        if self.answered > MOST_ANSWERED:
            raise Refusal("resource_constraint", f"the GraphQL answer would have more than {MOST_ANSWERED:,} fields.")
        fields = _fitting(selected, value, applied)
        return {f.key: self.recorded(f, value.get(f.name, MISSING), (*here, f.key)) for f in fields}


def _fitting(selected: Field, value: Mapping[str, Json], applied: Mapping[str, bool]) -> list[Field]:
    """Of an object whose type is not known, a fragment is taken to apply if the object has all of its fields."""
    names = {key.partition("(")[0] for key in value} | {TYPENAME}
    lacking = {name for inner in selected.fields if inner.name not in names for name in inner.conditions[-1:]}
    is_error = any(is_error_name(name) for name in applied if applied[name])

    def fits(condition: str) -> bool:
        if condition in applied or condition == value.get(TYPENAME) or condition.startswith("__"):
            return applied.get(condition, True)
        return condition not in lacking and (not is_error or is_error_name(condition))

    return merged(inner for inner in selected.fields if inner.name and all(map(fits, inner.conditions)))


def _under(doubts: Doubts, step: str | int) -> Doubts:
    return [doubt[1:] for doubt in doubts if doubt and doubt[0] in (step, ANY)] if doubts else doubts


def _stand_in(member: Member) -> Json:
    """For a value that the capture never showed of this entity: one of the right kind, which claims nothing."""
    if member.many:
        return []
    return type(member.sample)() if isinstance(member.sample, str | int | float) else None
