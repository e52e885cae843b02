"""The recorded pages of one list: how they are cut, and the times at which they add up to the whole list."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from statecast.capture.record import Query
from statecast.capture.styles.graphql.asking import Asked, Order, ask, plain_query
from statecast.capture.styles.graphql.connections import limit_of, offset_of, role_of
from statecast.capture.styles.graphql.exchanges import Call, Shown, follow
from statecast.capture.styles.graphql.forms import form_of
from statecast.capture.styles.graphql.schema import Arguments, Listing, Names, decoded
from statecast.capture.styles.graphql.selections import TYPENAME
from statecast.capture.styles.graphql.sightings import Sightings
from statecast.values import MISSING, Json, text_of


class Beside(NamedTuple):
    """A member of a connection that is not one of its entities."""

    place: Names
    edge: int | None
    value: Json


class Use(NamedTuple):
    """One recorded page."""

    call: Call
    owner: Json  # The id of the entity that has the list, or None at the root.
    arguments: Arguments
    ids: list[Json] | None  # None if it does not say which entities it holds.
    beside: list[Beside]

    def told(self, role: str) -> Json:
        return next((value for place, edge, value in self.beside if edge is None and role_of(place) == role), MISSING)


class Moment(NamedTuple):
    owner: Json
    query: Query
    epoch: int


class Whole(NamedTuple):
    call: Call  # The first of its pages.
    ids: list[Json]


def use_of(sightings: Sightings, listing: Listing, call: Call, owner: Json, arguments: Arguments, value: Json) -> Use:
    ids = None
    for place in listing.places:
        objects = follow(value, place)
        shows_list = bool(objects) or (value == [] or (isinstance(value, Shown) and _is_empty(value, place)))
        if shows_list and all(isinstance(shown, Shown) and shown in sightings.ids for shown in objects):
            ids = [sightings.ids[shown] for shown in objects]
    use = Use(call, owner, arguments, ids, list(_beside(listing, value, (), None)))
    return use._replace(ids=[]) if use.told("total") == 0 else use


def _is_empty(value: Json, place: Names) -> bool:
    return value == [] or (isinstance(value, Shown) and bool(place) and _is_empty(value.get(place[0]), place[1:]))


def _beside(listing: Listing, value: Json, here: Names, edge: int | None) -> Iterator[Beside]:
    if here in listing.places:
        return
    if isinstance(value, Shown):
        for entry in value.entries:
            if entry.name != TYPENAME:
                yield from _beside(listing, entry.value, (*here, entry.name), edge)
    elif isinstance(value, list) and any(place[: len(here)] == here for place in listing.places):
        for index, element in enumerate(value):
            yield from _beside(listing, element, here, index)
    else:
        yield Beside(here, edge, value)


def query_of(sightings: Sightings, asked: Asked) -> Query:
    return plain_query(decoded(asked.rest, sightings.lives))


def find_paging(listing: Listing, uses: Sequence[Use]) -> None:
    """Where the pages are numbered from, how long one is unasked, and how cursors are spelled."""
    cursors = listing.cursors
    by_id, by_position = set(), set()
    for use in uses:
        paging = ask(listing, use.arguments).paging
        if paging.get("page") == 0 or ("page" not in paging and "offset" not in paging and use.told("page") == 0):
            listing.first_page = 0
        is_unpaged = not paging.keys() - {"page"} and paging.get("page", 0) <= listing.first_page
        if use.ids and is_unpaged and not listing.default_limit and _ends(listing, use, Asked(), 0) is False:
            listing.default_limit = len(use.ids)
        if paging.get("after") and (told := use.told("has_previous")) is not MISSING:
            listing.looks_back = bool(told)
    positions: dict[str, int] = {}
    for use in uses:
        asked = ask(listing, use.arguments)
        after = asked.paging.get("after")
        start = (positions.get(after, -2) + 1 if after else 0) if not asked.paging.keys() & {"last", "before"} else -1
        for index, cursor in _cursors(use):
            id_ = text_of((use.ids or [])[index])
            cursors.ids[cursor], cursors.issued[id_] = id_, cursor
            by_id.add((cursor, id_))
            if start >= 0:
                positions[cursor] = start + offset_of(listing, asked) + index
                by_position.add((cursor, positions[cursor]))
    forms = [(form_of({(text, str(n + first)) for text, n in by_position}), first) for first in (0, 1)]
    # Where the ids are 1, 2, 3 both readings fit. They part at the first filter or delete, and the words decide.
    counted = next(((form, first) for form, first in forms if form), None)
    cursors.form = form_of(by_id)
    if counted and (
        not cursors.form or any(word in counted[0].before.lower() for word in ("array", "offset", "natural"))
    ):
        cursors.form, cursors.counts_from = counted
    if cursors.form:
        cursors.ids = cursors.ids if cursors.counts_from is None else {}


def _cursors(use: Use) -> Iterator[tuple[int, str]]:
    for place, edge, value in use.beside if use.ids else ():
        last = len(use.ids or ()) - 1
        index = {"start": 0, "end": last, "next": last, "cursor": last if edge is None else edge}.get(
            role_of(place) or ""
        )
        if index is not None and isinstance(value, str) and value:
            yield index, value


def _ends(listing: Listing, use: Use, asked: Asked, start: int) -> bool | None:
    """Whether nothing comes after this page. None if it does not say."""
    count = len(use.ids or ())
    if type(total := use.told("total")) is int:
        return start + count >= total
    if isinstance(more := use.told("has_next"), bool) and "last" not in asked.paging:
        return not more
    if (next_ := use.told("next")) is not MISSING:
        return not next_
    limit = asked.paging.get("last", limit_of(listing, asked))
    return None if limit is None else count < limit


def wholes_of(sightings: Sightings, listing: Listing, uses: Sequence[Use]) -> dict[Moment, Whole]:
    groups: dict[tuple[Moment, Order], list[tuple[Use, Asked]]] = defaultdict(list)
    for use in uses:
        asked = ask(listing, use.arguments)
        if use.ids is not None and not any(getattr(condition, "parts", True) for condition in asked.conditions):
            groups[Moment(use.owner, query_of(sightings, asked), use.call.epoch), asked.order].append((use, asked))
    joined = {
        key: Whole(pages[0][0].call, ids) for key, pages in groups.items() if (ids := _join(listing, pages)) is not None
    }
    listing.is_ordered = not joined or any(not order for _, order in joined)
    if listing.is_ordered:
        return {moment: whole for (moment, order), whole in joined.items() if not order}
    rank = {id_: index for index, id_ in enumerate(sightings.lives.get(listing.item, ()))}
    if all(text_of(id_).isdecimal() for id_ in rank):
        rank = {id_: int(id_) for id_ in rank}
    return {moment: Whole(call, sorted(ids, key=rank.__getitem__)) for (moment, _), (call, ids) in joined.items()}


def _join(listing: Listing, pages: Sequence[tuple[Use, Asked]]) -> list[Json] | None:
    ids: list[Json] = []
    ends: dict[str, int] = {}  # By cursor, where the next page starts.
    for use, asked in pages:
        after, page = asked.paging.get("after"), use.ids or []
        start = (ends.get(after, len(ids) + 1) if after else 0) + offset_of(listing, asked)
        if start > len(ids) or asked.paging.get("before"):
            continue
        finished = _ends(listing, use, asked, start) is not False
        if "last" in asked.paging and not finished:
            continue
        ids[start : start + len(page)] = page
        ends |= {text_of(listing.item.spelled_id(id_)): start + index + 1 for index, id_ in enumerate(page)}
        ends |= {cursor: start + index + 1 for index, cursor in _cursors(use)}
        if finished and len(set(ids)) == len(ids):
            return ids
    return None
