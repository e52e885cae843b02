"""Entities and pages out of the plain API, each read once for a request."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from statecast.capture.record import Query
from statecast.capture.styles.graphql.api import Api
from statecast.capture.styles.graphql.asking import Asked, tests_in
from statecast.capture.styles.graphql.connections import Page, cut
from statecast.capture.styles.graphql.schema import Listing, Row, Shape
from statecast.capture.styles.graphql.selecting import select
from statecast.capture.styles.layer import Behind, Reply
from statecast.values import ANY, MISSING, Json, Pointer, text_of


class Rows(NamedTuple):
    rows: Sequence[Row]
    is_sure: bool  # Of which entities these are, and of their order.


def row_of(shape: Shape, reply: Reply) -> Row:
    return Row(shape, reply.body if isinstance(reply.body, dict) else {}, (*reply.uncertain, *[()] * reply.stale))


def rows_of(shape: Shape, reply: Reply | None) -> Rows:
    if reply is None or not reply.succeeded or not isinstance(reply.body, list):
        return Rows([], False)
    doubts: dict[str | int, list[Pointer]] = defaultdict(list)
    for pointer in filter(None, reply.uncertain):
        doubts[pointer[0]].append(pointer[1:])
    everywhere = tuple(doubts[ANY])
    rows = [
        Row(shape, fields, (*everywhere, *doubts[index]) if index in doubts else everywhere)
        for index, fields in enumerate(reply.body)
        if isinstance(fields, dict)
    ]
    return Rows(rows, not reply.stale and () not in reply.uncertain)


def is_guessed(row: Row, name: str) -> bool:
    return name not in row.fields or any(doubt[:1] in ((), (name,), (ANY,)) for doubt in row.doubts)


class Reader:
    """Of one state. After a write, make another."""

    def __init__(self, api: Api, behind: Behind) -> None:
        self.api, self.behind = api, behind
        self._rows: dict[tuple[Shape, str], Row | None] = {}
        self._lists: dict[tuple[Listing, Query], Rows] = {}

    def row(self, shape: Shape, id_: Json) -> Row | None:
        key = shape, text_of(id_)
        if key not in self._rows:
            reply = self.behind.peek(shape.item.request(id_)) if shape.item else None
            self._rows[key] = row_of(shape, reply) if reply and reply.succeeded else None
        return self._rows[key]

    def rows(self, listing: Listing, query: Query = ()) -> Rows:
        if (listing, query) not in self._lists:
            reply = self.behind.peek(listing.endpoint.request(query=query)) if listing.endpoint else None
            self._lists[listing, query] = rows_of(listing.item, reply)
        return self._lists[listing, query]

    def owned(self, listing: Listing, owner: Row, key: str) -> Rows:
        """The entities of one of an entity's lists."""
        if not listing.inverse:
            ids = owner.fields.get(key) or []
            found = (self.row(listing.item, id_) for id_ in (ids if isinstance(ids, list) else [ids]))
            return Rows([row for row in found if row], not is_guessed(owner, key))
        own = self.rows(listing, ((listing.inverse, text_of(owner.id)),))
        if own.is_sure or listing.item.listing is None:
            return Rows(own.rows, own.is_sure and owner.id not in listing.unseen_owners)
        every = self.rows(listing.item.listing)
        is_sure = every.is_sure and not any(is_guessed(row, listing.inverse) for row in every.rows)
        rows = [row for row in every.rows if _names(row.fields.get(listing.inverse, MISSING), owner.id)]
        return Rows(rows[:: listing.direction or 1], is_sure and (listing.direction != 0 or len(rows) < 2))

    def page(self, listing: Listing, asked: Asked, found: Rows) -> tuple[Page, bool]:
        """With whether it is sure: nothing that decides it is a guess, and every possible database would agree."""
        habits = self.api.habits if asked.conditions or asked.order else self.api.habits[:1]
        first, *others = (cut(listing, asked, select(found.rows, asked, possible)) for possible in habits)
        if listing.rival and not asked.order:
            others.append(cut(listing, asked, select(first.matched, Asked(order=listing.rival), habits[0])))
        tested, ordered = {test.field for test in tests_in(asked.conditions)}, [name for name, _ in asked.order]
        doubts = (
            not found.is_sure,
            any(other.rows != first.rows or len(other.matched) != len(first.matched) for other in others),
            any(is_guessed(row, name) for name in tested for row in found.rows),
            len(first.matched) > 1 and any(is_guessed(row, name) for name in ordered for row in first.matched),
            len(first.matched) > 1 and bool(listing.places) and not (ordered or listing.is_ordered),
            bool(ordered) and listing.ties_vary and _has_ties(first.matched, ordered),
        )
        return first, not any(doubts)


def _names(held: Json, id_: Json) -> bool:
    return id_ in held if isinstance(held, list) else bool(held == id_)


def _has_ties(rows: Sequence[Row], names: Sequence[str]) -> bool:
    return len({text_of([row.fields.get(name) for name in names]) for row in rows}) < len(rows)
