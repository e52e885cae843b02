"""Which GETs show what a write did. Each is on a route that the client used, or that an answer links to or implies.

A careless application may act on a GET of `/orders/5/cancel`. So the path of a write is only read when it names an item
or a collection, and no path is made up from words.
"""

from collections.abc import Iterator
from urllib.parse import parse_qsl, quote, unquote

from statecast.capture.vocabulary import LOOKUPS, WRITES, is_plural, is_value
from statecast.live import Exchange, Request
from statecast.live.address import Address
from statecast.live.answers import identity_of, is_key, listed, place_of_entity
from statecast.values import Json, at, leaves, text_of
from statecast.values.words import singular, words

_MOST_RELATED = 3
_OF_A_SESSION = frozenset({"login", "logout", "signin", "signout", "auth", "oauth", "session", "sessions", "refresh"})
_SUFFIX = ".json"

Segments = tuple[str, ...]


class Readbacks:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._lists: dict[Segments, str] = {}  # The URL with which the client last read each, latest last.
        self._others: dict[Segments, str] = {}
        self._keys: dict[Segments, set[str]] = {}  # By collection, the values that name its items.
        self._addressed_by: dict[Segments, str] = {}  # By the route of a collection, the member that its paths hold.
        self._answered: set[Segments] = set()
        self._dead: set[Segments] = set()

    def learn(self, read: Exchange, *, is_own: bool) -> None:
        path = _segments(read.request.path)
        if not (read.succeeded and isinstance(read.body, dict | list)):
            if is_own and read.status in (200, 400, 405, 501) and not self.is_known(read.request.path):
                self._dead.add(self._route(path))
            return
        members = listed(read.body)
        self._keys.setdefault(path, set()).update(key for member in members or () for key in _keys(member))
        entity = at(read.body, place_of_entity(read.body)) if members is None else {}
        if name := identity_of({name: value for name, value in entity.items() if text_of(value) == path[-1]}):
            self._keys.setdefault(path[:-1], set()).add(path[-1])
            self._addressed_by.setdefault(self._route(path[:-1]), name)
        self._answered.add(self._route(path))
        if not (is_own or _acts(path)):
            urls = self._others if members is None else self._lists
            earlier = urls.pop(path, "?")
            urls[path] = read.request.url if "?" in earlier else earlier  # The plain list shows the most.

    def is_known(self, path: str) -> bool:
        """Whether a GET on its route has answered with data."""
        return self._route(_segments(path)) in self._answered

    def around(self, write: Request, answer: Exchange | None = None) -> list[str]:
        """The URLs to read before the write, or with its answer, after it."""
        path = _segments(write.path)
        if not _OF_A_SESSION.isdisjoint(words(path[-1])) or _looks_up(write):
            return []
        created = self._created(write, answer) if answer else []
        urls = [*created, *self._along(write, path), *self._related(write, path)]
        if not urls and write.body is not None and "graphql" not in write.path:
            urls = list(self._lists.values())[-1:]  # The page that the user is on.
        return [url for url in dict.fromkeys(urls) if self._route(_segments(url.partition("?")[0])) not in self._dead]

    def _created(self, write: Request, answer: Exchange) -> list[str]:
        path = _segments(write.path)
        if answer.status == 201 and (linked := self._address.local(answer.location or "")):
            return [] if _acts(_segments(linked.partition("?")[0])) else [linked]
        entity = at(answer.body, place_of_entity(answer.body))
        name = identity_of(entity)
        if write.method != "POST" or not name or not is_plural(path[-1]) or text_of(entity[name]) in path:
            return []
        self._keys.setdefault(path, set()).update(_keys(entity))
        return [_spelled_like(write.path, (*path, text_of(entity[self._key_name(path, entity) or name])))]

    def _key_name(self, collection: Segments, entity: Json) -> str | None:
        """Items that have an id may still be addressed by their name or number."""
        name = self._addressed_by.get(self._route(collection))
        return name if name in entity else None

    def _along(self, write: Request, path: Segments) -> Iterator[str]:
        """What is written, then the item that holds it and that item's list."""
        for end in range(len(path), max(len(path) - 3, 0), -1):
            place = path[:end]
            is_written = end == len(path) and not _acts(place)
            is_collection = is_plural(place[-1]) and (
                (is_written and write.method == "POST") or (end < len(path) and self._is_item(path[: end + 1]))
            )
            is_document = is_written and write.method in ("PUT", "PATCH")
            if known := self._lists.get(place) or self._others.get(place):
                yield known
            elif self._is_item(place) or is_collection or is_document or self._route(place) in self._answered:
                yield from [] if _acts(place) else [_spelled_like(write.path, place)]

    def _related(self, write: Request, path: Segments) -> list[str]:
        """What the client has read elsewhere of the same kind of thing, or under a value that the write sends."""
        noun = self._noun(path)
        sent = {text_of(value) for _, value in leaves(write.body) if is_key(value)}
        found = [url for place, url in self._lists.items() if noun and self._noun(place) == noun]
        for place, url in self._others.items():
            asked = {value for _, value in parse_qsl(url.partition("?")[2])} | {place[-1]}
            if asked & sent and (self._noun(place) == noun or any(len(value) > 7 for value in asked & sent)):
                found.append(url)
        return found[-_MOST_RELATED:]

    def _is_item(self, path: Segments) -> bool:
        return len(path) > 1 and (is_value(path[-1]) or path[-1] in self._keys.get(path[:-1], ()))

    def _route(self, path: Segments) -> Segments:
        return tuple("{}" if self._is_item(path[: end + 1]) else segment for end, segment in enumerate(path))

    def _noun(self, path: Segments) -> str:
        names = [word for segment in self._route(path) for word in words(segment) if word not in LOOKUPS | WRITES]
        return singular(names[-1]) if names else ""


def _segments(path: str) -> Segments:
    return tuple(map(unquote, path.rstrip("/").removesuffix(_SUFFIX).split("/")[1:])) or ("",)


def _spelled_like(model: str, path: Segments) -> str:
    ending = next((ending for ending in ("/", _SUFFIX) if model.endswith(ending)), "")
    return "/" + "/".join(quote(segment, safe=":@()'") for segment in path) + ending


def _keys(entity: Json) -> set[str]:
    members = entity.items() if isinstance(entity, dict) else ()
    return {text_of(value) for name, value in members if identity_of({name: value})}


def _acts(path: Segments) -> bool:
    return not is_value(path[-1]) and not (WRITES | _OF_A_SESSION).isdisjoint(words(path[-1]))


def _looks_up(write: Request) -> bool:
    last = words(_segments(write.path)[-1])
    return write.method == "POST" and not LOOKUPS.isdisjoint(last) and WRITES.isdisjoint(last)
