"""What the two styles of paging share: a page's members, its size, and the URLs of its neighbours."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from statecast.capture.record import Query, Record, Route
from statecast.capture.vocabulary import word_set
from statecast.values import Json, Pointer, at, nodes
from statecast.values.words import words

OFFSET, LIMIT = "page[offset]", "page[limit]"
"""The plain query keys."""

_SIZES = word_set(
    "limit size perpage pagesize maxresults max top take count first pagelimit pagelen itemsperpage maxitems rows"
)
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_RELATION = re.compile(r'\brel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', re.IGNORECASE)


def array_in(records: Iterable[Record]) -> Pointer | None:
    """Where these answers list the most objects."""
    counts: dict[Pointer, int] = {}
    for record in records:
        for pointer, value in [((), record.answer), *nodes(record.answer, 3)]:
            if isinstance(value, list) and value and isinstance(value[0], dict):
                counts[pointer] = counts.get(pointer, 0) + len(value)
    return max(counts, key=counts.__getitem__, default=None)


def members_at(answer: Json, array: Pointer) -> list[Json]:
    return found if isinstance(found := at(answer, array), list) else []


def size_key(records: Iterable[Record]) -> str | None:
    keys = (key for record in records for key, _ in record.query)
    return next((key for key in keys if "".join(words(key)) in _SIZES), None)


def usual_size(cut: Sequence[Record], array: Pointer, key: str | None) -> int | None:
    """That of the pages which asked for none, and had more after them."""
    sizes = {len(members_at(record.answer, array)) for record in cut if key not in dict(record.query)}
    return sizes.pop() or None if len(sizes) == 1 else None


def links_in(header: str) -> dict[str, str]:
    """The URLs of a Link header, by relation."""
    links = {}
    for url, parameters in _LINK.findall(header):
        if found := _RELATION.search(parameters):
            links.update(dict.fromkeys((found[1] or found[2] or "").lower().split(), url))
    return links


def link_header(links: dict[str, str]) -> dict[str, str]:
    return {"link": ", ".join(f'<{url}>; rel="{relation}"' for relation, url in links.items())} if links else {}


def query_in(url: str) -> Query:
    return tuple(parse_qsl(url.partition("#")[0].partition("?")[2], keep_blank_values=True))


def url_like(sample: str, sampled_path: str, path: str, query: Query) -> str:
    """A URL for this path and query, with the origin and the order of keys of one that `sampled_path` gave."""
    address, order = sample.partition("?")[0], [key for key, _ in query_in(sample)]
    before, found, after = address.rpartition(sampled_path)
    pairs = sorted(query, key=lambda pair: order.index(pair[0]) if pair[0] in order else len(order))
    return f"{before + path + after if found else address}?{urlencode(pairs, safe='$')}"


def with_paging_hidden(route: Route, shown: dict[str, str]) -> Route:
    """A route whose tool takes the arguments `shown` in place of the plain keys."""
    hidden = {OFFSET, LIMIT} - set(shown.values())
    query = {name: key for name, key in route.query.items() if key not in hidden}
    return replace(route, query=query | shown, inner_query=route.inner_query | hidden)
