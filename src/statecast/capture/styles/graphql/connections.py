"""One page of a list, and the members that stand around it: counts, flags and cursors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.asking import Asked
from statecast.capture.styles.graphql.forms import Form
from statecast.capture.styles.graphql.schema import Guess, Listing, Names, Row
from statecast.errors import Refusal
from statecast.values import MISSING, Json, quoted, text_of
from statecast.values.words import words

_OWN_CURSOR = Form("after:", "", encoded=True)
# The first role whose words a member's name has.
_ROLES = (
    ("has_next", ("has next", "has more", "more")),
    ("has_previous", ("has previous", "has prev")),
    ("start", ("start cursor",)),
    ("end", ("end cursor", "last cursor")),
    ("next", ("next cursor", "next token")),
    ("cursor", ("cursor",)),
    ("pages", ("total page", "page count", "last page")),
    ("limit", ("page size", "per page", "limit")),
    ("total", ("total", "count")),
    ("page", ("page",)),
    ("offset", ("offset", "skip")),
)


@lru_cache(maxsize=1024)
def role_of(place: Names) -> str | None:
    if not place:
        return "total"
    if {"sum", "avg", "min", "max"}.intersection(place):
        return None
    said = {*words(place[-1]), *vocabulary.singulars(place[-1])}
    return next((role for role, names in _ROLES if any(said.issuperset(name.split()) for name in names)), None)


class Page(NamedTuple):
    listing: Listing
    asked: Asked
    matched: Sequence[Row]
    start: int
    end: int

    @property
    def rows(self) -> Sequence[Row]:
        return self.matched[self.start : self.end]

    def member(self, place: Names, index: int | None) -> Json:
        """The value at a place of the connection. `index` counts within the page, inside an edge."""
        value = self.computed(place, index)
        if value is MISSING:
            value = self.listing.recorded.get(place, MISSING)
        return Guess(value) if place in self.listing.unsure and not isinstance(value, Guess) else value

    def computed(self, place: Names, index: int | None) -> Json:
        total, paging = len(self.matched), self.asked.paging
        limit, backwards = limit_of(self.listing, self.asked), "last" in paging or "before" in paging
        match role_of(place):
            case "cursor" if index is not None:
                return self._cursor(self.start + index)
            case _ if index is not None:
                return MISSING
            case "total":
                return total
            case "has_next":
                return self._behind(self.end < total) if backwards and "limit" not in paging else self.end < total
            case "has_previous":
                return self._behind(self.start > 0) if "after" in paging and not backwards else self.start > 0
            case "start":
                return self._cursor(self.start) if self.rows else None
            case "end":
                return self._cursor(self.end - 1) if self.rows else None
            case "next" | "cursor":
                return self._cursor(self.end - 1) if self.rows and self.end < total else None
            case "pages" if limit:
                return -(-total // limit)
            case "page":
                return paging.get("page", self.listing.first_page + self.start // (limit or 1))
            case "limit" if limit is not None:
                return limit
            case "offset":
                return self.start
        return MISSING

    def _behind(self, exists: bool) -> Json:
        """Relay lets a server say false about the direction that was not asked for."""
        looks_back = self.listing.looks_back
        return Guess(True) if exists and looks_back is None else bool(exists and looks_back)

    def _cursor(self, position: int) -> Json:
        cursors, id_ = self.listing.cursors, text_of(self.matched[position].id)
        if cursors.form:
            return cursors.form.spell(id_ if cursors.counts_from is None else str(position + cursors.counts_from))
        return cursors.issued.get(id_) or Guess(_OWN_CURSOR.spell(id_))


def limit_of(listing: Listing, asked: Asked) -> int | None:
    limit: int | None = asked.paging.get("limit", None if "last" in asked.paging else listing.default_limit)
    return limit


def offset_of(listing: Listing, asked: Asked) -> int:
    pages = max(asked.paging.get("page", listing.first_page) - listing.first_page, 0)
    return int(asked.paging.get("offset", 0) + pages * (limit_of(listing, asked) or 0))


def cut(listing: Listing, asked: Asked, matched: Sequence[Row]) -> Page:
    paging = asked.paging
    if negative := [value for value in paging.values() if isinstance(value, int) and value < 0]:
        raise Refusal("invalid_argument", f"a page cannot be cut at {negative[0]}. Send a number from 0 up.")
    start = _position(listing, paging["after"], matched) + 1 if paging.get("after") else 0
    end = min(_position(listing, paging["before"], matched), len(matched)) if paging.get("before") else len(matched)
    start = min(start + offset_of(listing, asked), end)
    if (limit := limit_of(listing, asked)) is not None:
        end = min(end, start + limit)
    if "last" in paging:
        start = max(start, end - paging["last"])
    return Page(listing, asked, matched, start, end)


def _position(listing: Listing, cursor: str, matched: Sequence[Row]) -> int:
    cursors = listing.cursors
    inner = (cursors.form or _OWN_CURSOR).read(cursor)
    if cursors.counts_from is not None and inner and inner.isascii() and inner.isdecimal() and len(inner) < 19:
        return max(int(inner) - cursors.counts_from, 0)
    id_ = cursors.ids.get(cursor, inner)
    for position, row in enumerate(matched):
        if text_of(row.id) == id_:
            return position
    raise Refusal(
        "invalid_argument", f"the cursor {quoted(cursor)} is at nothing in this list. Start again without it."
    )
