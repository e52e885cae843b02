"""Finding where a cursor's page starts in a list as it is now, and the cursors of the pages beside it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from statecast.capture.record import Record
from statecast.capture.styles.chains import Carrier
from statecast.capture.styles.layer import Behind, Reply, Request
from statecast.capture.styles.pages import (
    LIMIT,
    OFFSET,
    link_header,
    members_at,
    query_in,
    url_like,
)
from statecast.capture.styles.tokens import Opaque, Position, Readable, Seam, position_of
from statecast.errors import Refusal
from statecast.values import MISSING, Json, Pointer, at, put, quoted, text_of

_SCAN = 1000  # Members in one read, when looking for the one that a cursor names.


class Outlet(NamedTuple):
    """A carrier, with what it held."""

    carrier: Carrier
    sample: Json
    sampled: Record
    at_end: Json


@dataclass(frozen=True)
class Paging:
    key: str
    size_key: str | None
    usual_size: int | None
    array: Pointer
    outlets: tuple[Outlet, ...]
    codec: Readable | Opaque
    rivals: tuple[Readable, ...]  # Other readings that the capture allows.
    recorded: Mapping[str, Position]
    continued: Mapping[int, str]  # By ordinal, the token that a recorded page gave.
    goes_on: str  # When a page gives a token: "more" follow, it is "full", or it has "any" members.
    direction: int  # 1 or -1 when the recorded members rise or fall by their key, else 0.

    def plain(self, request: Request, offset: int, size: str | None = None) -> Request:
        size = size or request.given(self.size_key or "") or str(self.usual_size or "")
        paging = [*([(LIMIT, size)] if size else []), *([(OFFSET, str(offset))] if offset else [])]
        return request._replace(query=(*request.without(self.key, self.size_key or LIMIT, OFFSET).query, *paging))


class Listing(NamedTuple):
    """The list that one request asks about."""

    paging: Paging
    request: Request
    behind: Behind

    def offset_of(self, token: str) -> tuple[int, bool]:
        """Where a token's page starts now, and whether that is sure."""
        paging = self.paging
        if not (position := paging.recorded.get(token) or paging.codec.read(token) or Opaque(()).read(token)):
            raise Refusal("invalid_argument", f"{quoted(token)} is no cursor of this list. Start from its first page.")
        hint = position.offset
        if hint is not None and position.last is None and position.following is None:
            return hint, True
        if hint and (before := self._keys(hint - 1, 1)) in (None, [position.last]):
            return hint, before is not None or token in paging.recorded
        # An opaque token may as well hold an offset, and then the page is another one.
        if (found := self._search(position)) is not None:
            return found, found == hint or isinstance(paging.codec, Readable)
        if hint is None:
            raise Refusal(
                "not_modelled", f"the list no longer holds what {quoted(token)} names. Start from its first page."
            )
        return hint, False

    def _search(self, position: Position) -> int | None:
        is_after = isinstance(self.paging.codec, Opaque) or not self.paging.codec.looks_ahead
        name = (position.last if is_after else position.following) or ""
        total = first.total if (first := self._read(0, 1)) else None
        if total and total > _SCAN and self.paging.direction:
            index = self._bisected(range(total), name)
            if self._keys(index, 1) == [name]:
                return index + is_after
        keys: list[str] = []
        while page := self._keys(len(keys), _SCAN):
            keys += page
            if name in page:
                return keys.index(name) + is_after
            if total is None or len(keys) >= total:
                break
        if position.following in keys:
            return keys.index(position.following)
        if page is None or not self.paging.direction or direction_of([keys]) not in (self.paging.direction, None):
            return None
        return sum(_precedes(key, name, self.paging.direction) for key in keys)

    def _bisected(self, offsets: range, name: str) -> int:
        def is_reached(offset: int) -> bool:
            return not any(_precedes(key, name, self.paging.direction) for key in self._keys(offset, 1) or ())

        return bisect_left(offsets, True, key=is_reached)

    def _read(self, offset: int, size: int) -> Reply | None:
        reply = self.behind.peek(self.paging.plain(self.request, offset, str(size)))
        return reply if reply and reply.succeeded else None

    def _keys(self, offset: int, size: int) -> list[str] | None:
        if not (reply := self._read(offset, size)):
            return None
        return [text_of(at(member, self.paging.codec.key)) for member in members_at(reply.body, self.paging.array)]

    def pointing_on(self, reply: Reply, offset: int) -> Reply:
        """The page with the cursors of its neighbours, wherever the application gives those."""
        onward, links = self._next_token(reply, offset), {}
        for outlet in self.paging.outlets:
            place, _, leads_back = outlet.carrier
            token, is_guess = self._previous_token(reply, offset) if leads_back else onward
            value = outlet.at_end if token is None else self._spelled(outlet, token)
            if not isinstance(place, str):
                guesses = (*reply.uncertain, place) if is_guess else reply.uncertain
                reply = reply._replace(body=put(reply.body, place, value), uncertain=guesses)
            elif value is not MISSING and place == "link":
                links["prev" if leads_back else "next"] = value
            elif value is not MISSING:
                reply = reply.with_headers({place: value})
        return reply.with_headers(link_header(links))

    def _previous_token(self, reply: Reply, offset: int) -> tuple[str | None, bool]:
        """It leads to the right page, but is spelled as the application would only where that was recorded."""
        if not offset:
            return None, False
        start = max(offset - (reply.limit or len(members_at(reply.body, self.paging.array)) or 1), 0)
        known = next((token for token, place in self.paging.recorded.items() if place == Position(start)), None)
        return known or Opaque(()).write(Seam(start, None)), isinstance(self.paging.codec, Readable)

    def _next_token(self, reply: Reply, offset: int) -> tuple[str | None, bool]:
        paging, members = self.paging, members_at(reply.body, self.paging.array)
        if reply.total is None and reply.record:  # The members are the recorded ones.
            return paging.continued.get(reply.record.ordinal), False
        seam = Seam(offset + len(members), members[-1] if members else None)
        has_more = seam.offset < (reply.total or 0)
        if members and (reply.total is None or (has_more and paging.codec.looks_ahead)):
            ahead = members_at(read.body, paging.array) if (read := self._read(seam.offset, 1)) else []
            has_more, seam = bool(ahead), seam._replace(following=next(iter(ahead), None))
        goes_on = {"more": has_more, "full": has_more or len(members) == reply.limit, "any": True}[paging.goes_on]
        if not members or not goes_on:
            return None, False
        if isinstance(paging.codec, Readable):
            token = paging.codec.write(seam)
            return token, any(rival.write(seam) != token for rival in paging.rivals)
        here = position_of(seam, paging.codec.key)
        return next(
            (token for token, known in paging.recorded.items() if known == here), paging.codec.write(seam)
        ), False

    def _spelled(self, outlet: Outlet, token: str) -> Json:
        if not outlet.carrier.is_url:
            return int(token) if type(outlet.sample) is int and token.isdecimal() else token
        asked = self.request.without(self.paging.key).query
        known = {self.paging.key, *dict(asked), *dict(outlet.sampled.query)}
        added = [pair for pair in query_in(outlet.sample) if pair[0] not in known]
        return url_like(
            outlet.sample, outlet.sampled.path, self.request.path, (*asked, *added, (self.paging.key, token))
        )


def _rank(key: str) -> tuple[int, str]:
    return (int(key), "") if key.isdecimal() and len(key) < 20 else (-1, key)


def _precedes(key: str, other: str, direction: int) -> bool:
    return _rank(key) < _rank(other) if direction > 0 else _rank(key) > _rank(other)


def direction_of(lists: Sequence[Sequence[str]]) -> int | None:
    """None when no list has two members."""
    steps = {1 if _rank(a) < _rank(b) else -1 for keys in lists for a, b in pairwise(keys)}
    return None if not steps else steps.pop() if len(steps) == 1 else 0
