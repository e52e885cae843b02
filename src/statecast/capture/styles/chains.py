"""Following a list's recorded pages from cursor to cursor, to find where each one starts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from statecast.capture.record import Record
from statecast.capture.styles.pages import links_in, members_at, query_in
from statecast.capture.styles.tokens import Seam
from statecast.capture.vocabulary import identity_rank, suggests_identity, word_set
from statecast.values import MISSING, Json, Pointer, at, leaves, put, text_of
from statecast.values.words import words

NO_CURSOR = (None, "", "null", "*")
_CURSOR_WORDS = word_set("next cursor token after continue continuation marker bookmark scroll skiptoken since last")
_ID_KEYS = frozenset({("max", "id"), ("from", "id"), ("start", "id"), ("before",), ("before", "id"), ("until", "id")})
_BACKWARDS = frozenset({"prev", "previous", "self", "current", "first"})


class Carrier(NamedTuple):
    """Where an answer gives a cursor: a place in the body, a header, or `link` for a URL in that header."""

    place: Pointer | str
    is_url: bool
    leads_back: bool = False

    def held(self, record: Record) -> Json:
        if self.place == "link":
            links = links_in(record.answer_headers.get("link", ""))
            return links.get("prev", links.get("previous", MISSING)) if self.leads_back else links.get("next", MISSING)
        return (
            record.answer_headers.get(self.place, MISSING)
            if isinstance(self.place, str)
            else at(record.answer, self.place)
        )

    def token(self, record: Record, key: str) -> str | None:
        held = self.held(record)
        if type(held) not in (str, int) or held in NO_CURSOR:
            return None
        return dict(query_in(text_of(held))).get(key) if self.is_url else text_of(held)


@dataclass
class Chains:
    """The pages of one route that one query key leads through."""

    key: str
    array: Pointer
    id_pointer: Pointer
    carriers: list[Carrier]  # With none, the client sends the last member's id.
    offsets: dict[Record, int] = field(default_factory=dict)  # Of the pages whose start is known.
    seams: dict[Record, Seam] = field(default_factory=dict)  # After each of those that has members.

    def token(self, record: Record) -> str | None:
        if self.carriers:
            return self.carriers[0].token(record, self.key)
        members = members_at(record.answer, self.array)
        return text_of(at(members[-1], self.id_pointer)) if members else None


def find_chains(pages: Sequence[Record], array: Pointer, size: str | None, moves: Sequence[int]) -> Chains | None:
    """`moves` holds the positions of the writes that may have added or removed members."""
    first = next(member for page in pages for member in members_at(page.answer, array))
    names = (
        sorted((name for name in first if suggests_identity(name)), key=identity_rank)
        if isinstance(first, dict)
        else []
    )
    for key in dict.fromkeys(key for page in pages for key, _ in page.query if key != size):
        sent = {value for page in pages if (value := dict(page.query).get(key)) not in NO_CURSOR}
        is_named = not _CURSOR_WORDS.isdisjoint(words(key)) or words(key) in _ID_KEYS
        if not sent or (not is_named and all(value.isdecimal() for value in sent)):  # An offset or a page's number.
            continue
        carriers = [
            carrier
            for carrier in dict.fromkeys(carrier for page in pages for carrier in _carriers(page, array, key, is_named))
            if any(_gave(carrier, page, key, sent) for page in pages)
        ]
        chains = Chains(key, array, tuple(names[:1]), carriers)
        if (carriers or (is_named and names)) and _follow(chains, pages, size, moves):
            return chains
    return None


def carriers_back(pages: Sequence[Record], chains: Chains) -> list[Carrier]:
    """Those of a cursor to the page before, if it goes under the same key."""
    found: dict[Carrier, None] = {}
    for page in pages:
        for place in _places(page, chains.array):
            if place == "link" or not _words_of(place).isdisjoint({"prev", "previous"}):
                held = Carrier(place, False, True).held(page)
                found[Carrier(place, isinstance(held, str) and "?" in held, True)] = None
    elsewhere = {value for page in pages for key, value in page.query if key != chains.key}
    tokens = {carrier: {carrier.token(page, chains.key) for page in pages} - {None} for carrier in found}
    with_urls = {carrier.place for carrier in found if carrier.is_url}
    alike = [carrier for carrier in found if carrier.is_url or carrier.place not in with_urls]
    return [carrier for carrier in alike if tokens[carrier] and tokens[carrier].isdisjoint(elsewhere)]


def _places(page: Record, array: Pointer) -> list[Pointer | str]:
    return [*(pointer for pointer, _ in leaves(put(page.answer, array, MISSING)) if array), *page.answer_headers]


def _words_of(place: Pointer | str) -> set[str]:
    return set(words(place if isinstance(place, str) else " ".join(map(str, place))))


def _gave(carrier: Carrier, page: Record, key: str, sent: set[str]) -> bool:
    """An answer may also repeat the cursor that it was asked with."""
    return (token := carrier.token(page, key)) in sent and token != dict(page.query).get(key)


def _carriers(page: Record, array: Pointer, key: str, is_named: bool) -> Iterator[Carrier]:
    for place in _places(page, array):
        said = _words_of(place)
        is_onward = place == "link" or is_named or place[-1:] == (key,) or not said.isdisjoint(_CURSOR_WORDS)
        if is_onward and said.isdisjoint(_BACKWARDS) and (is_named or place != "etag"):
            held = Carrier(place, False).held(page)
            is_count = type(held) is int and said.isdisjoint(_CURSOR_WORDS)
            yield from [] if is_count else [Carrier(place, isinstance(held, str) and "?" in held)]


def _follow(chains: Chains, pages: Sequence[Record], size: str | None, moves: Sequence[int]) -> bool:
    """Fills in the offsets and seams. False when the key does not lead from each page to the next."""
    issued: dict[object, Record] = {}
    followed = lost = 0
    for page in pages:
        rest = sorted(pair for pair in page.query if pair[0] not in (chains.key, size))
        line, members = (page.path, tuple(rest)), members_at(page.answer, chains.array)
        offset = 0
        if (token := dict(page.query).get(chains.key)) not in NO_CURSOR:
            if not (before := issued.get((line, token))):
                lost += 1
                continue
            if any(before.position < move < page.position for move in moves):
                continue
            if members and members[0] in members_at(before.answer, chains.array):
                return False
            followed, offset = followed + 1, chains.seams[before].offset
            chains.seams[before] = chains.seams[before]._replace(following=members[0] if members else None)
        chains.offsets[page] = offset
        if members:
            chains.seams[page] = Seam(offset + len(members), members[-1])
            issued[line, chains.token(page)] = page
    return followed > 0 and followed >= lost
