"""Idempotency keys: a write that comes again with the same key is answered as before, and not performed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from statecast.capture.headers import is_idempotency_key, names_request
from statecast.capture.record import Record, Route, RouteKey
from statecast.capture.styles.layer import (
    Behind,
    Fitted,
    Reply,
    Request,
    RouteStyle,
    by_route,
    with_headers,
)
from statecast.capture.styles.rejections import as_recorded
from statecast.capture.vocabulary import word_set
from statecast.errors import Refusal
from statecast.values import Json, Pointer, at, leaves, put, quoted, same, text_of
from statecast.values.words import words

_TOKENS = (("client", "token"), ("client", "request", "token"), ("request", "id"))
_OF_THE_REQUEST = word_set("request trace correlation replay replayed idempotent duplicate cached took timestamp")
_LONGEST_KEY = 255


class _Carrier(NamedTuple):
    part: str  # "headers", "query" or "body".
    name: str
    is_shown: bool = False  # The entity keeps it, so the plain call needs it.

    def key_of(self, request: Request) -> str | None:
        holder = dict(request.query) if self.part == "query" else getattr(request, self.part)
        return text_of(holder[self.name]) if isinstance(holder, Mapping) and holder.get(self.name) else None

    def removed(self, request: Request) -> Request:
        if self.part == "query":
            return request.without(self.name)
        if self.part == "headers" or self.is_shown or not isinstance(request.body, dict):
            return request
        return request._replace(body={name: value for name, value in request.body.items() if name != self.name})


@dataclass(frozen=True)
class Idempotency(RouteStyle):
    name = "idempotency key"
    routes: Mapping[RouteKey, _Carrier]
    repeat: Record | None  # The same call again. None when the capture never repeats a key.
    repeat_changes_status: bool
    repeat_changes: tuple[Pointer, ...]  # Where its answer was not the first one's.
    misuse: Record | None  # The same key with another call.

    def respond(self, request: Request, behind: Behind) -> Reply:
        if not (carrier := self.routes.get(behind.route(request))):
            return behind.send(request)
        key, request = carrier.key_of(request), carrier.removed(request)
        if key is None:
            return behind.send(request)
        if len(key) > _LONGEST_KEY:
            raise Refusal("invalid_argument", f"{quoted(carrier.name)} may have {_LONGEST_KEY} characters.")
        if (earlier := behind.recall(f"idempotency {key}")) is None:
            if (reply := behind.send(request)).succeeded:
                behind.remember(f"idempotency {key}", (_fingerprint(request), reply._replace(record=None)))
            return reply
        if earlier[0] != _fingerprint(request):
            if self.misuse is None:
                raise Refusal("not_modelled", f"the key {quoted(key)} was used for another call. Send a new one.")
            return self._again(earlier[1]) if self.misuse.succeeded else as_recorded(self.misuse)
        return self._again(earlier[1])

    def _again(self, first: Reply) -> Reply:
        if self.repeat is None:
            return first if self.misuse else first.of_unknown_outcome()
        if self.repeat.rejected:
            return as_recorded(self.repeat)
        for place in self.repeat_changes:
            value = at(self.repeat.answer, place)
            guesses = first.uncertain if isinstance(value, bool) else (*first.uncertain, place)
            first = first._replace(body=put(first.body, place, value), uncertain=guesses)
        return first._replace(status=self.repeat.status) if self.repeat_changes_status else first

    def dress(self, route: Route) -> Route:
        carrier = self.routes.get(route.key)
        return with_headers(route, [carrier.name]) if carrier and carrier.part == "headers" else route


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    routes, repeats = {}, dict[Record, Record]()
    for key, group in by_route(record for record in records if record.method != "GET").items():
        for carrier in _carriers(group):
            found = _repeats(carrier, group)
            is_plausible = bool(found) or is_idempotency_key(carrier.name)
            if is_plausible and all(again.rejected or _replays(again, first) for again, first in found.items()):
                routes[key] = carrier
                repeats |= found
                break
    if not routes:
        return None
    by_sameness = {_call(again, routes) == _call(first, routes): again for again, first in repeats.items()}
    repeat = by_sameness.get(True)
    changes = _differences(repeat, repeats[repeat]) if repeat else ()
    changes_status = bool(repeat and repeat.status != repeats[repeat].status)
    style = Idempotency(routes, repeat, changes_status, changes, by_sameness.get(False))
    return Fitted(style, [_plain(record, routes.get(record.route_key)) for record in records if record not in repeats])


def _carriers(group: Sequence[Record]) -> list[_Carrier]:
    found: dict[_Carrier, None] = {}
    shown = {name for record in group if isinstance(record.answer, dict) for name in record.answer}
    for record in group:
        body = record.body if isinstance(record.body, dict) else {}
        for part, names in (("headers", record.headers), ("query", dict(record.query)), ("body", body)):
            for name in names:
                if is_idempotency_key(name) or names_request(name) or (words(name) in _TOKENS and name not in shown):
                    found[_Carrier(part, name, name in shown)] = None
    return list(found)


def _repeats(carrier: _Carrier, group: Sequence[Record]) -> dict[Record, Record]:
    """Each call whose key an earlier success used, with that one."""
    firsts: dict[str | None, Record] = {}
    repeats = {}
    for record in group:
        key = carrier.key_of(Request.of(record))
        if key in firsts and (record.succeeded or record.rejected):
            repeats[record] = firsts[key]
        elif key and record.succeeded:
            firsts[key] = record
    return repeats


def _replays(again: Record, first: Record) -> bool:
    """It may differ in what tells of the request and not of the entity."""
    names = (words(str(place[-1])) if place else () for place in _differences(again, first))
    return again.location == first.location and not any(_OF_THE_REQUEST.isdisjoint(name) for name in names)


def _differences(again: Record, first: Record) -> tuple[Pointer, ...]:
    places = dict.fromkeys(place for record in (again, first) for place, _ in leaves(record.answer))
    return tuple(place for place in places if not same(at(again.answer, place), at(first.answer, place)))


def _call(record: Record, routes: Mapping[RouteKey, _Carrier]) -> Json:
    return _fingerprint(routes[record.route_key].removed(Request.of(record)))


def _fingerprint(request: Request) -> bytes:
    call = [request.method, request.path, sorted(request.query), request.body]
    return orjson.dumps(call, option=orjson.OPT_SORT_KEYS)


def _plain(record: Record, carrier: _Carrier | None) -> Record:
    if carrier is None or carrier.part == "headers":
        return record
    request = carrier.removed(Request.of(record))
    return record.plain(query=request.query, body=request.body)
