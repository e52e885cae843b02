"""The recorded calls as records of the plain API. Nothing is written down that the application did not show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from statecast.capture.record import Record
from statecast.capture.styles.graphql.api import VALUE, Api, Key, Opaque
from statecast.capture.styles.graphql.asking import Unreadable, ask, plain_query
from statecast.capture.styles.graphql.effects import Targets
from statecast.capture.styles.graphql.exchanges import Call, Shown
from statecast.capture.styles.graphql.failures import failure_of
from statecast.capture.styles.graphql.layout import Layout
from statecast.capture.styles.graphql.pages import Moment, Whole, query_of
from statecast.capture.styles.graphql.schema import Endpoint, Listing, Root, Shape, decoded
from statecast.capture.styles.graphql.storing import fill_through, stored
from statecast.capture.styles.graphql.writes import Write, ids_in, split, write_for
from statecast.capture.styles.layer import Request
from statecast.values import Json, text_of

_ITEM_EXAMPLES = 2  # So many entities of each type are also read singly, which gives the type its route.


class Transcript:
    def __init__(self, api: Api, layout: Layout, plans: Mapping[Call, tuple[Write, Targets | None]]) -> None:
        self.api, self.layout, self.plans = api, layout, plans
        self.sightings, self.states = layout.sightings, layout.states
        self.lists: dict[Call, list[tuple[Listing, Moment, Whole]]] = defaultdict(list)
        self.listed: set[tuple[Shape, Json, int]] = set()
        for listing, wholes in layout.wholes.items():
            for moment, whole in wholes.items():
                self.lists[whole.call].append((listing, moment, whole))
                self.listed.update((listing.item, id_, moment.epoch) for id_ in whole.ids)
        self.read: set[tuple[Shape, Json, int]] = set()
        self.examples: dict[Shape, int] = defaultdict(int)
        self.deleted: set[tuple[Shape, Json]] = set()
        self.values: dict[Call, Json] = {}

    def records(self, calls: Sequence[Call]) -> list[Record]:
        self._store_opaque([call for call in calls if call in self.sightings.by_call and self._is_opaque(call)])
        found: list[Record] = []
        for call in calls:
            if call not in self.sightings.by_call:
                found += self._failure(call)
                continue
            write, targets = self.plans.get(call, (None, None))
            if call in self.values:
                opaque = self.api.opaque[call.root]
                answer = {VALUE: self.values[call]} if opaque.is_wrapped else self.values[call]
                found.append(_record(call, self._opaque_request(call, opaque.endpoint), 200, answer))
            elif write:
                found += self._writes(call, write, targets or [])
            found += self._reads(call, {(write.shape, id_) for _, id_ in targets or ()} if write else set())
        return found

    def _is_opaque(self, call: Call) -> bool:
        if call.writes:
            return self.plans.get(call, (None, None))[1] is None
        if listing := self.api.roots[call.root].member.listing:
            query = query_of(self.sightings, ask(listing, call.field.arguments))
            return bool(query) and not any(moment.query == query for moment in self.layout.wholes.get(listing, ()))
        finder = self.api.finders.get(call.root)
        return finder is None or finder.wanted(call.field.arguments) is None

    def _store_opaque(self, calls: Sequence[Call]) -> None:
        """A value is completed from the other selections of it, a write's answer among them."""
        for key in sorted({call.root for call in calls}, key=lambda key: (key[0] == "mutation", key[1])):
            self._open(key, all(isinstance(call.value, Shown) for call in calls if call.root == key))
        lines: dict[str, list[Call]] = defaultdict(list)
        for call in calls:
            lines[opaque_request(self.api, self.api.opaque[call.root].endpoint, call.field.arguments).url].append(call)
        for line in lines.values():
            member = self.api.roots[line[0].root].member
            values = fill_through(member, [stored(self.sightings, member, call.value) for call in line])
            self.values.update(zip(line, values, strict=True))

    def _open(self, key: Key, is_object: bool = False) -> Opaque:
        if key not in self.api.opaque:
            root = self.api.roots[key]
            is_wrapped = not is_object or root.member.entity is not None
            self.api.opaque[key] = Opaque(self._opaque_endpoint(root, is_wrapped), is_wrapped)
        return self.api.opaque[key]

    def _opaque_endpoint(self, root: Root, is_wrapped: bool) -> Endpoint:
        key = root.kind, root.name
        if root.kind == "query":
            path = self.layout.new_path(root.name + "/recorded" * bool(root.member.listing or key in self.api.finders))
            endpoint = self.layout.reader(path, root.name, f"read_{root.name}_recorded")
            return endpoint._replace(operation=replace(endpoint.operation, sparse=False))
        operation = self.api.tools[key]
        if key in self.api.writes:
            operation = replace(operation, tool=f"{operation.tool}_other", listed=False, schema=None)
        for other, opaque in self.api.opaque.items():
            shape = self.api.roots[other].member.shape
            if other[0] == "query" and not (is_wrapped or opaque.is_wrapped) and shape is root.member.shape:
                return Endpoint(
                    "PATCH", opaque.endpoint.template, replace(operation, template=opaque.endpoint.template)
                )
        template = self.layout.new_path(root.name)
        return Endpoint("POST", template, replace(operation, template=template))

    def _opaque_request(self, call: Call, endpoint: Endpoint) -> tuple[Endpoint, Request]:
        return endpoint, opaque_request(self.api, endpoint, call.field.arguments)

    def _writes(self, call: Call, write: Write, targets: Targets) -> Iterator[Record]:
        assert write.endpoint
        for arguments, id_ in targets:
            request = write.endpoint.request(id_, body=write.body(arguments, self.api.entities))
            answer = None
            if write.effect == "delete":
                self.deleted.add((write.shape, id_))
            elif id_ is not None:
                self.deleted.discard((write.shape, id_))
                answer = {write.shape.identity: id_} | self.states.at(write.shape, id_, call.epoch)
            status = 204 if answer is None else 201 if write.effect == "create" else 200
            yield _record(call, (write.endpoint, request), status, answer)

    def _reads(self, call: Call, written: set[tuple[Shape, Json]]) -> Iterator[Record]:
        for listing, moment, whole in self.lists[call]:
            assert listing.endpoint
            if not any((owner, moment.owner) in self.deleted for owner in listing.item.owners if call.writes):
                query = ((listing.inverse, text_of(moment.owner)),) if listing.inverse else moment.query
                answer = [self.states.at(listing.item, id_, call.epoch) for id_ in whole.ids]
                yield _record(call, (listing.endpoint, listing.endpoint.request(query=query)), 200, answer)
        finder = self.api.finders.get(call.root)
        for _, shape, shown, is_referred in self.sightings.by_call[call]:
            id_ = self.sightings.ids.get(shown)
            key = shape, id_, call.epoch
            if id_ is None or key in self.read or ((shape, id_) in self.deleted and (is_referred or call.writes)):
                continue
            is_asked = finder is not None and finder.shape is shape and not is_referred
            is_told = key in self.listed or (shape, id_) in written
            if shape.item and (is_asked or not is_told or self.examples[shape] < _ITEM_EXAMPLES):
                self.read.add(key)
                self.examples[shape] += 1
                yield _record(call, (shape.item, shape.item.request(id_)), 200, self.states.at(shape, id_, call.epoch))

    def _failure(self, call: Call) -> Iterator[Record]:
        shape, plain = None, None
        id_: Json = None
        arguments = call.field.arguments
        if (finder := self.api.finders.get(call.root)) and (wanted := finder.wanted(arguments)):
            assert finder.shape.item
            shape, id_ = finder.shape, wanted.get(finder.shape.identity or "")
            plain = (finder.shape.item, finder.shape.item.request(id_)) if id_ is not None else None
        elif writes := self.api.writes.get(call.root):
            write = write_for(writes, arguments)
            assert write.endpoint
            parts, ids = split(arguments, write.each), [None]
            with suppress(Unreadable):
                if write.selector and parts:
                    shape, ids = (
                        write.shape,
                        ids_in(write.shape, write.selector.condition(write.shape, parts[0])) or ids,
                    )
            # Of several, the recording does not say which one was at fault.
            if len(parts) == len(ids) == 1 and (write.selector is None or isinstance(id_ := ids[0], str | int)):
                plain = write.endpoint, write.endpoint.request(id_, body=write.body(parts[0], self.api.entities))
        elif call.root in self.api.roots:
            plain = self._opaque_request(call, self._open(call.root).endpoint)
        is_missing = shape is not None and (not self.sightings.of(shape, id_) or (shape, id_) in self.deleted)
        failure = failure_of(call, is_missing or (not call.writes and call.value is None and not call.errors))
        self.api.failures.append(failure)
        if plain:
            yield _record(call, plain, failure.plain_status, failure.body)


def opaque_request(api: Api, endpoint: Endpoint, arguments: Mapping[str, Json]) -> Request:
    given = decoded(dict(arguments), api.entities)
    if endpoint.method == "GET":
        return endpoint.request(query=plain_query(given))
    only = next(iter(given.values())) if len(given) == 1 else None
    return endpoint.request(body=only if isinstance(only, dict) else given)


def _record(call: Call, plain: tuple[Endpoint, Request], status: int, answer: Json) -> Record:
    endpoint, request = plain
    return call.record.plain(
        method=request.method,
        path=request.path,
        query=request.query,
        body=request.body,
        status=status,
        content_type="application/json" if answer is not None else "",
        answer=answer,
        answer_is_json=answer is not None,
        headers={},
        answer_headers={},
        operation=endpoint.operation,
    )
