"""How to ask for the page after this one."""

import re
from urllib.parse import parse_qsl, urlsplit

from statecast.explore.examples import BODY, QUERY, name_of, query_of
from statecast.explore.operations import Operation
from statecast.live import Exchange
from statecast.live.messages import header
from statecast.values import MISSING, Json, Pointer, at, nodes, put
from statecast.values.words import words

_OFFSETS = frozenset({"offset", "skip", "start"})
_SIZES = frozenset({"limit", "size", "per"})
_TOKENS = frozenset({"token", "cursor", "after"})
_USUAL_SIZES = frozenset({10, 20, 25, 30, 50, 100, 200})


def next_page(operation: Operation, arguments: Json, page: Exchange, count: int) -> Json:
    """`count` members have been read so far. None when that seems to be all."""
    envelope = {words(str(place[-1])): value for place, value in reversed(nodes(page.body, 2))}
    following = [value for name, value in envelope.items() if "next" in name and value and isinstance(value, str)]
    links = re.findall(r'<([^>]*)>[^,]*rel="?next', header(page.headers, "link")) + following
    if link := next((link for link in [*links, header(page.headers, "next-page")] if "?" in link), None):
        return arguments | {QUERY: query_of(parse_qsl(urlsplit(link).query))}
    known = [place for example in operation.examples for place in [*operation.members_in(example), *example.optional]]
    if following and (token := token_place(known)):
        return put(arguments, token, following[0])
    totals = [value for name, value in envelope.items() if name[:1] in (("total",), ("count",)) and "pages" not in name]
    totals += [int(text) for name, text in page.headers if name.endswith(("total", "total-count")) and text.isdecimal()]
    totals = [total for total in totals if isinstance(total, int)]
    if not (count < max(totals) if totals else count in _USUAL_SIZES):
        return None
    part = QUERY if arguments[BODY] is None else BODY
    for size in [place for place in known if _SIZES & set(words(name_of(place)))][:1] if not totals else ():
        arguments = put(arguments, size, count) if at(arguments, size) is MISSING else arguments
    for place in [*known, *((part, name[0]) for name in envelope if len(name) == 1)]:
        if words(name_of(place)) in (("page",), ("page", "number")):
            return put(arguments, place, int(number) + 1 if (number := at(arguments, place)) is not MISSING else 2)
        if _OFFSETS.issuperset(words(name_of(place))):
            return put(arguments, place, count)
    return None


def token_place(places: list[Pointer]) -> Pointer | None:
    return next((place for place in places if not _TOKENS.isdisjoint(words(name_of(place)))), None)
