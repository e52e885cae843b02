"""Lists that are paged by a cursor, given in the body, in a header, or as the last member's id.

The plain call has an offset and a limit. A cursor that names a member is turned into the offset at which that member
stands now, so a client that writes while it pages misses nothing and sees nothing twice.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from statecast.capture import reasons
from statecast.capture.names import query_arguments
from statecast.capture.record import Record, Route, RouteKey
from statecast.capture.styles.chains import NO_CURSOR, Carrier, Chains, carriers_back, find_chains
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, RouteStyle, by_route
from statecast.capture.styles.pages import (
    LIMIT,
    OFFSET,
    array_in,
    members_at,
    size_key,
    usual_size,
    with_paging_hidden,
)
from statecast.capture.styles.seeking import Listing, Outlet, Paging, direction_of
from statecast.capture.styles.tokens import Opaque, Position, position_of, readings
from statecast.errors import Refusal
from statecast.values import MISSING, Json, at, leaves, put, text_of


@dataclass(frozen=True)
class Cursors(RouteStyle):
    name = "cursor"
    routes: Mapping[RouteKey, Paging]

    def respond(self, request: Request, behind: Behind) -> Reply:
        if not (paging := self.routes.get(behind.route(request))):
            return behind.send(request)
        listing, token = Listing(paging, request, behind), request.given(paging.key)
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
        stands_for = {paging.key: OFFSET} | ({paging.size_key: LIMIT} if paging.size_key else {})
        route = with_paging_hidden(route, query_arguments(route.template, keys))
        return replace(route, stands_for=stands_for, cursor=paging.key)


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    routes: dict[RouteKey, Paging] = {}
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


def _paging(chains: Chains, pages: Sequence[Record]) -> Paging:
    size = size_key(pages)
    tokens = {page: token for page in chains.seams if (token := chains.token(page))}
    issued = [(token, chains.seams[page]) for page, token in tokens.items()]
    fitting = readings(issued, chains.id_pointer)
    codec = fitting[0] if fitting else Opaque(chains.id_pointer)
    followed = [page for page in tokens if chains.seams[page].following is not None]
    outlets = []
    backwards = carriers_back(pages, chains)
    for carrier in [*chains.carriers, *backwards]:
        sampled = next(page for page in pages if carrier.token(page, chains.key))
        ends = (carrier.held(page) for page in pages if not carrier.token(page, chains.key))
        outlets.append(Outlet(carrier, carrier.held(sampled), sampled, next(ends, _usual_end(carrier))))
    # A readable token means the same in any state. An opaque one means what it meant at the start.
    positions = {token: position_of(seam, codec.key) for token, seam in reversed(issued)}
    for (page, offset), carrier in product(chains.offsets.items(), backwards):
        before = [start for start in chains.offsets.values() if start < offset]
        if before and (token := carrier.token(page, chains.key)):
            positions.setdefault(token, Position(max(before)))
    keys = [[text_of(at(one, codec.key)) for one in members_at(page.answer, chains.array)] for page in pages]
    keys += [[text_of(at(one, codec.key)) for one in chains.seams[page][1:]] for page in followed]
    return Paging(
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
        direction=direction_of(keys) or 0,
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


def _plain(record: Record, chains: Chains, paging: Paging) -> list[Record]:
    request = Request.of(record)
    if record not in chains.offsets and request.given(paging.key) not in NO_CURSOR:
        return []
    offset, answer = chains.offsets.get(record, 0), record.answer
    for outlet in paging.outlets if record.succeeded else ():
        answer = answer if isinstance(place := outlet.carrier.place, str) else put(answer, place, MISSING)
    headers = {name: value for name, value in record.answer_headers.items() if name != "link"}
    page = record.plain(query=paging.plain(request, offset).query, answer=answer, answer_headers=headers)
    size = len(members_at(answer, chains.array))
    is_last = record in chains.offsets and bool(chains.carriers) and chains.token(record) is None
    if not is_last or Request.of(page).given(LIMIT) != str(size) or size in dict(leaves(answer)).values():
        return [page]
    # Only its lack of a cursor tells that a full page is the last. The plain way to tell it is to have room to spare.
    return [page, replace(page, query=paging.plain(request, offset, str(size + 1)).query)]
