"""Lists that are paged by a cursor, given in the body, in a header, or as the last member's id.

The plain call has an offset and a limit. A cursor that names a member is turned into the offset at which that member
stands now, so a client that writes while it pages misses nothing and sees nothing twice.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from statecast.capture import reasons
from statecast.capture.names import query_arguments
from statecast.capture.record import Record, Route, RouteKey
from statecast.capture.styles.chains import NO_CURSOR, Carrier, Chains, find_chains
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, RouteStyle, by_route
from statecast.capture.styles.pages import (
    LIMIT,
    OFFSET,
    array_in,
    link_header,
    members_at,
    query_in,
    size_key,
    url_like,
    usual_size,
    with_paging_hidden,
)
from statecast.capture.styles.tokens import Opaque, Position, Readable, Seam, position_of, readings
from statecast.errors import Refusal
from statecast.values import MISSING, Json, Pointer, at, leaves, put, quoted, text_of

_SCAN = 1000  # Members in one read, when looking for the one that a cursor names.


class _Outlet(NamedTuple):
    """A carrier, with what it held."""

    carrier: Carrier
    sample: Json
    sampled: Record
    at_end: Json


@dataclass(frozen=True)
class _Paging:
    key: str
    size_key: str | None
    usual_size: int | None
    array: Pointer
    outlets: tuple[_Outlet, ...]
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


@dataclass(frozen=True)
class Cursors(RouteStyle):
    name = "cursor"
    routes: Mapping[RouteKey, _Paging]

    def respond(self, request: Request, behind: Behind) -> Reply:
        if not (paging := self.routes.get(behind.route(request))):
            return behind.send(request)
        listing, token = _Listing(paging, request, behind), request.given(paging.key)
        offset, is_sure = (0, True) if token is None or token in NO_CURSOR else listing.offset_of(token)
        try:
            reply = behind.send(paging.plain(request, offset))
        except Refusal as refusal:
            advice = refusal.advice.replace(OFFSET, paging.key).replace(LIMIT, paging.size_key or "the page size")
            raise Refusal(refusal.code, advice) from None
        if not reply.succeeded or not paging.outlets:
            return reply._replace(stale=reply.stale or not is_sure)
        return listing.pointing_on(reply._replace(stale=reply.stale or not is_sure), offset)

    def dress(self, route: Route) -> Route:
        if not (paging := self.routes.get(route.key)):
            return route
        own = [key for key in route.query.values() if key not in (OFFSET, LIMIT)]
        keys = [*own, paging.key, *filter(None, [paging.size_key])]
        return with_paging_hidden(route, query_arguments(route.template, keys))


class _Listing(NamedTuple):
    """The list that one request asks about."""

    paging: _Paging
    request: Request
    behind: Behind

    def offset_of(self, token: str) -> tuple[int, bool]:
        """Where a token's page starts now, and whether that is sure."""
        paging = self.paging
        if not (position := paging.recorded.get(token) or paging.codec.read(token)):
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
        if page is None or not self.paging.direction or _direction([keys]) not in (self.paging.direction, None):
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
        """The page with its next cursor, wherever the application gives that."""
        token, is_guess = self._next_token(reply, offset)
        for outlet in self.paging.outlets:
            place, value = outlet.carrier.place, outlet.at_end if token is None else self._spelled(outlet, token)
            if not isinstance(place, str):
                guesses = (*reply.uncertain, place) if is_guess else reply.uncertain
                reply = reply._replace(body=put(reply.body, place, value), uncertain=guesses)
            elif value is not MISSING:
                reply = reply.with_headers(link_header({"next": value}) if place == "link" else {place: value})
        return reply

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

    def _spelled(self, outlet: _Outlet, token: str) -> Json:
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


def _direction(lists: Sequence[Sequence[str]]) -> int | None:
    """None when no list has two members."""
    steps = {1 if _rank(a) < _rank(b) else -1 for keys in lists for a, b in pairwise(keys)}
    return None if not steps else steps.pop() if len(steps) == 1 else 0


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    routes: dict[RouteKey, _Paging] = {}
    plain: dict[Record, list[Record]] = {}
    for key, group in by_route(filter(_may_be_page, records)).items():
        pages = [record for record in group if record.succeeded and record.answer_is_json]
        if not any(page.query for page in pages) or (array := array_in(pages)) is None:
            continue
        collection = pages[0].path
        moves = [r.position for r in records if r.method in ("POST", "DELETE") and r.path.startswith(collection)]
        if chains := find_chains(pages, array, size_key(pages), moves):
            routes[key] = paging = _paging(chains, pages)
            plain |= {record: _plain(record, chains, paging) for record in group}
    skipped[reasons.LOST_PAGE] += sum(not found for found in plain.values())
    return Fitted(Cursors(routes), [one for r in records for one in plain.get(r, [r])]) if routes else None


def _may_be_page(record: Record) -> bool:
    """A style that gives an operation its own schema also does its paging."""
    operation = record.operation
    return record.method == "GET" and not (operation and (operation.schema or not operation.listed))


def _paging(chains: Chains, pages: Sequence[Record]) -> _Paging:
    size = size_key(pages)
    tokens = {page: token for page in chains.seams if (token := chains.token(page))}
    issued = [(token, chains.seams[page]) for page, token in tokens.items()]
    fitting = readings(issued, chains.id_pointer)
    codec = fitting[0] if fitting else Opaque(chains.id_pointer)
    followed = [page for page in tokens if chains.seams[page].following is not None]
    outlets = []
    for carrier in chains.carriers:
        sampled = next(page for page in pages if carrier.token(page, chains.key))
        ends = (carrier.held(page) for page in pages if not carrier.token(page, chains.key))
        outlets.append(_Outlet(carrier, carrier.held(sampled), sampled, next(ends, _usual_end(carrier))))
    # A readable token means the same in any state. An opaque one means what it meant at the start.
    positions = {token: position_of(seam, codec.key) for token, seam in reversed(issued)}
    keys = [[text_of(at(one, codec.key)) for one in members_at(page.answer, chains.array)] for page in pages]
    keys += [[text_of(at(one, codec.key)) for one in chains.seams[page][1:]] for page in followed]
    return _Paging(
        key=chains.key,
        size_key=size,
        usual_size=usual_size(followed, chains.array, size),
        array=chains.array,
        outlets=tuple(outlets),
        codec=codec,
        rivals=tuple(rival for rival in fitting[1:] if not rival.looks_ahead),
        recorded=positions,
        continued={page.ordinal: token for page, token in tokens.items()},
        goes_on=_goes_on(chains, tokens, size),
        direction=_direction(keys) or 0,
    )


def _usual_end(carrier: Carrier) -> Json:
    return MISSING if isinstance(carrier.place, str) else None


def _goes_on(chains: Chains, tokens: Mapping[Record, str], size: str | None) -> str:
    """A client that was sent on to an empty page shows that the application does not look ahead."""
    empty = {dict(page.query).get(chains.key) for page in chains.offsets if page not in chains.seams}
    last = [page for page, token in tokens.items() if token in empty and chains.seams[page].following is None]
    lengths = {page: len(members_at(page.answer, chains.array)) for page in tokens}
    is_short = any(str(lengths[page]) != dict(page.query).get(size or "", str(max(lengths.values()))) for page in last)
    return "any" if is_short else "full" if last else "more"


def _plain(record: Record, chains: Chains, paging: _Paging) -> list[Record]:
    request = Request.of(record)
    if record not in chains.offsets and request.given(paging.key) not in NO_CURSOR:
        return []
    offset, answer = chains.offsets.get(record, 0), record.answer
    for carrier in chains.carriers if record.succeeded else ():
        answer = answer if isinstance(carrier.place, str) else put(answer, carrier.place, MISSING)
    headers = {name: value for name, value in record.answer_headers.items() if name != "link"}
    page = record.plain(query=paging.plain(request, offset).query, answer=answer, answer_headers=headers)
    size = len(members_at(answer, chains.array))
    is_last = record in chains.offsets and bool(chains.carriers) and chains.token(record) is None
    if not is_last or Request.of(page).given(LIMIT) != str(size) or size in dict(leaves(answer)).values():
        return [page]
    # Only its lack of a cursor tells that a full page is the last. The plain way to tell it is to have room to spare.
    return [page, replace(page, query=paging.plain(request, offset, str(size + 1)).query)]
