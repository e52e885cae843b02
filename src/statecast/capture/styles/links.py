"""Numbered pages whose neighbours and totals are given in headers, such as `Link` and `X-Total-Count`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from statecast.capture.record import Record, Route, RouteKey
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, RouteStyle, by_route
from statecast.capture.styles.pages import (
    LIMIT,
    array_in,
    link_header,
    links_in,
    members_at,
    query_in,
    size_key,
    url_like,
    usual_size,
    with_paging_hidden,
)
from statecast.values import Pointer
from statecast.values.words import words

_NEIGHBOURS = ("first", "prev", "previous", "next", "last")


class _Numbering(NamedTuple):
    key: str
    by_offset: bool
    first: int
    sample: str  # A URL of a next page.
    sampled: Record
    always: frozenset[str]  # The relations that are given even where they lead to the page itself.
    relations: tuple[str, ...]

    def links(self, request: Request, total: int, size: int) -> dict[str, str]:
        given = request.given(self.key) or ""
        step = size if self.by_offset else 1
        here = int(given) if given.isdecimal() and len(given) < 10 else self.first
        last = self.first + max(total - 1, 0) // size * step
        has_more = (here - self.first) * size // step + size < total
        numbers = {"first": self.first, "prev": max(here - step, self.first), "next": here + step, "last": last}
        asked = request.without(self.key).query
        known = {self.key, *dict(asked), *dict(self.sampled.query)}
        query = (*asked, *(pair for pair in query_in(self.sample) if pair[0] not in known))
        links = {}
        for relation in self.relations if has_more or here > self.first else ():
            if relation in self.always or (has_more if relation in ("next", "last") else here > self.first):
                pair = self.key, str(numbers[relation.removesuffix("ious")])
                links[relation] = url_like(self.sample, self.sampled.path, request.path, (*query, pair))
        return links


class _Listing(NamedTuple):
    numbering: _Numbering | None
    size_key: str | None
    usual_size: int | None  # Where only the headers show that a call which asks for no size is cut.
    totals: tuple[str, ...]  # The headers that count members or pages.
    counts_always: bool  # Else only for a call that pages.

    def plain(self, request: Request) -> Request:
        if not self.usual_size or request.given(self.size_key or "") is not None:
            return request
        return request._replace(query=(*request.query, (self.size_key or LIMIT, str(self.usual_size))))

    def headers(self, request: Request, total: int, size: int | None) -> dict[str, str]:
        pages = -(-total // size) if size else min(total, 1)
        counted = self.totals if self.counts_always or size else ()
        headers = {name: str(pages if "page" in name else total) for name in counted}
        return headers | (link_header(self.numbering.links(request, total, size)) if self.numbering and size else {})


@dataclass(frozen=True)
class Links(RouteStyle):
    name = "paging headers"
    routes: Mapping[RouteKey, _Listing]

    def respond(self, request: Request, behind: Behind) -> Reply:
        if not (listing := self.routes.get(route := behind.route(request))):
            return behind.send(request)
        reply = behind.send(listing.plain(request))
        return reply.with_headers(self.added_headers(route, request, reply))

    def only_adds_headers(self, route: Route) -> bool:
        return not self.routes[route.key].usual_size

    def added_headers(self, route: RouteKey, request: Request, reply: Reply) -> Mapping[str, str]:
        listing = self.routes[route]
        if reply.total is not None:
            return listing.headers(request, reply.total, reply.limit)
        recorded = reply.record.answer_headers if reply.record and reply.succeeded else {}
        return {name: recorded[name] for name in ("link", *listing.totals) if name in recorded}

    def dress(self, route: Route) -> Route:
        listing = self.routes.get(route.key)
        return with_paging_hidden(route, {}) if listing and listing.usual_size and not listing.size_key else route


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    routes, plain = {}, dict[Record, list[Record]]()
    for key, group in by_route(record for record in records if record.method == "GET").items():
        pages = [record for record in group if record.succeeded]
        if not any(page.answer_headers.keys() - {"etag"} for page in pages) or (array := array_in(pages)) is None:
            continue
        numbering, totals, size = _numbering(pages, array), _totals(pages, array), size_key(pages)
        if not (numbering or totals):
            continue
        cut = [page for page in pages if numbering and "next" in _links(page)]
        counts_always = all(name in page.answer_headers for page in pages for name in totals)
        routes[key] = listing = _Listing(numbering, size, usual_size(cut, array, size), totals, counts_always)
        plain |= {record: _plain(record, listing, array) for record in group}
    return Fitted(Links(routes), [one for r in records for one in plain.get(r, [r])]) if routes else None


def _links(record: Record) -> dict[str, str]:
    return links_in(record.answer_headers.get("link", ""))


def _numbering(pages: Sequence[Record], array: Pointer) -> _Numbering | None:
    """From the key that each next link moves on by one page."""
    cut = [page for page in pages if "next" in _links(page)]
    for key, _ in query_in(_links(cut[0])["next"]) if cut else ():
        for by_offset, first in ((False, 1), (True, 0), (False, 0), (True, 1))[:: 1 if "page" in words(key) else -1]:
            if key != size_key(pages) and all(
                _moves_on(page, key, first, array if by_offset else None) for page in cut
            ):
                shown = [_links(page).keys() for page in pages]
                relations = dict.fromkeys(name for names in shown for name in names if name in _NEIGHBOURS)
                backs = {"prev", "previous"}
                always = {"first" for names in shown if "first" in names and backs.isdisjoint(names)}
                always |= {"last" for names in shown if "last" in names and "next" not in names}
                sample = _links(cut[0])["next"]
                return _Numbering(key, by_offset, first, sample, cut[0], frozenset(always), tuple(relations))
    return None


def _moves_on(page: Record, key: str, first: int, array: Pointer | None) -> bool:
    here = dict(page.query).get(key, str(first))
    step = 1 if array is None else len(members_at(page.answer, array))
    is_number = here.isdecimal() and len(here) < 10 and int(here) >= first
    return is_number and dict(query_in(_links(page)["next"])).get(key) == str(int(here) + step)


def _totals(pages: Sequence[Record], array: Pointer) -> tuple[str, ...]:
    def counts(name: str, page: Record) -> bool:
        text, shown = page.answer_headers[name], len(members_at(page.answer, array))
        if not (text.isdecimal() and len(text) < 10):
            return False
        is_whole = not page.query and "link" not in page.answer_headers
        return "page" in name or (int(text) == shown if is_whole else int(text) >= shown)

    names = dict.fromkeys(name for page in pages for name in page.answer_headers if "total" in name)
    return tuple(name for name in names if all(counts(name, page) for page in pages if name in page.answer_headers))


def _plain(record: Record, listing: _Listing, array: Pointer) -> list[Record]:
    request, numbering = listing.plain(Request.of(record)), listing.numbering
    page = record if request.query == record.query else record.plain(query=request.query)
    size, here = len(members_at(record.answer, array)), request.given(numbering.key) or "" if numbering else ""
    is_full = request.given(listing.size_key or LIMIT) == str(size) and not array
    if not (numbering and is_full and here.isdecimal() and int(here) > numbering.first) or "next" in _links(record):
        return [page]
    # Only its lack of a link tells that a full page is the last. The plain way to tell it is an empty page after it.
    beyond = numbering.key, str(int(here) + (size if numbering.by_offset else 1))
    return [page, replace(record.plain(answer=[]), query=(*request.without(numbering.key).query, beyond))]
