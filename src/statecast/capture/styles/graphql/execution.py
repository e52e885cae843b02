"""Runs one operation: each root field as plain calls, in order."""

from __future__ import annotations

from collections.abc import Sequence

from statecast.capture.styles.graphql.api import VALUE, Api, Key, Opaque
from statecast.capture.styles.graphql.asking import Asked, Test, Unreadable, ask, plain_query
from statecast.capture.styles.graphql.envelope import Sent
from statecast.capture.styles.graphql.exchanges import name_of, roots_of
from statecast.capture.styles.graphql.failures import Failure, reworded
from statecast.capture.styles.graphql.finders import Finder
from statecast.capture.styles.graphql.reading import Reader, row_of, rows_of
from statecast.capture.styles.graphql.rendering import Renderer, connection, wrapped
from statecast.capture.styles.graphql.schema import Arguments, Listing, Root, Row, Shape, decoded
from statecast.capture.styles.graphql.selections import TYPENAME, Document, Field, canonical
from statecast.capture.styles.graphql.transcript import opaque_request
from statecast.capture.styles.graphql.validation import (
    check_list_arguments,
    check_selection,
    check_write_arguments,
    unknown,
)
from statecast.capture.styles.graphql.writes import Write, ids_in, split, write_for
from statecast.capture.styles.layer import Behind, Reply
from statecast.errors import Refusal
from statecast.values import MISSING, Json, Pointer, at, put, quoted, text_of

MOST_WRITES = 1_000


class _Rejected(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class Execution:
    def __init__(self, api: Api, behind: Behind, sent: Sent, document: Document) -> None:
        self.api, self.behind, self.sent, self.document = api, behind, sent, document
        self.reader = Reader(api, behind)
        self.renderer = Renderer(api, self.reader)
        self.uncertain = self.renderer.uncertain
        self.errors: list[Json] = []
        self.stale = False
        self.writes = 0

    def run(self) -> Reply:
        if unheard := self.document.directives - self.api.directives:
            known = (f"@{name}" for name in ("include", "skip", *self.api.directives))
            raise unknown("this endpoint", "directive", f"@{min(unheard)}", known)
        paths = list(roots_of(self.document, self.api.namespaces))
        for path in paths:
            self._check(path)
        data: Json = {}
        status = 200
        for path in paths:
            keys = tuple(step.key for step in path)
            try:
                value = self._field(path, ("data", *keys))
            except _Rejected as rejected:
                failure = self._failure((self.document.kind, name_of(path)), rejected.reply)
                value = self._failed(failure, path, ("data", *keys))
                status = failure.status if len(paths) == 1 else status
                if failure.data is not True:
                    data = failure.data
                    break
            data = put(data, keys, value)
        extras = {name: value for name, value in self.api.extras.items() if name != "errors" or not self.errors}
        body = ({"errors": self.errors} if self.errors else {}) | ({} if data is MISSING else {"data": data}) | extras
        kept = [
            pointer for pointer in self.uncertain if pointer[:1] != ("data",) or at(body, pointer[:2]) is not MISSING
        ]
        guesses = (*dict.fromkeys(kept), *((name,) for name in sorted(self.api.varying)))
        return Reply(status, body, guesses, content_type=self.api.content_type, stale=self.stale)

    def _check(self, path: Sequence[Field]) -> None:
        kind, selected = self.document.kind, path[-1]
        if selected.name.startswith("__"):
            if (
                selected.name != TYPENAME
                and selected.name + canonical(selected.arguments) not in self.api.introspection
            ):
                problem = f"the capture holds no answer to {quoted(selected.name)}"
                raise Refusal(
                    "not_recorded", f"{problem}. Record the introspection query, or turn it off in the client."
                )
            return
        if (root := self.api.roots.get((kind, name_of(path)))) is None:
            raise unknown(
                kind.capitalize(), "field", name_of(path), (name for of, name in self.api.roots if of == kind)
            )
        if root.member.listing:
            check_list_arguments(self.api, root.member.listing, selected)
        if writes := self.api.writes.get((kind, root.name)):
            check_write_arguments(root, write_for(writes, selected.arguments), selected)
        check_selection(self.api, root.member, selected)

    def _field(self, path: Sequence[Field], here: Pointer) -> Json:
        selected, key = path[-1], (self.document.kind, name_of(path))
        if selected.name == TYPENAME:
            self.uncertain += [here] if len(path) > 1 else []
            return "".join(step.name.capitalize() for step in path[:-1]) + self.document.kind.capitalize()
        if selected.name.startswith("__"):
            described = self.api.introspection[selected.name + canonical(selected.arguments)]
            return self.renderer.recorded(selected, described, here)
        root, arguments, opaque = self.api.roots[key], selected.arguments, self.api.opaque.get(key)
        finder = self.api.finders.get(key)
        if key in self.api.writes:
            held = self._write(root, write_for(self.api.writes[key], arguments), arguments)
        elif root.member.listing and (held := self._list(root, root.member.listing, arguments, opaque)) is not MISSING:
            pass
        elif finder and (wanted := finder.wanted(arguments)):
            held = wrapped(root.member, finder.payload, arguments, [self._find(root, finder, arguments, wanted)])
        elif opaque:
            held, doubts = self._opaque(opaque, arguments)
            return self.renderer.value(root.member, selected, held, here, doubts)
        else:
            problem = f"{root.name} is not known to take {quoted(dict(arguments), 200)}"
            raise Refusal("invalid_argument", f"{problem}. {_recorded_with(root)}")
        return self.renderer.value(root.member, selected, held, here)

    def _accepted(self, reply: Reply) -> Reply:
        if () in reply.uncertain:
            self.uncertain.append(())
        if not reply.succeeded:
            raise _Rejected(reply)
        return reply

    def _opaque(self, opaque: Opaque, arguments: Arguments) -> tuple[Json, list[Pointer]]:
        reply = self._accepted(self.behind.send(opaque_request(self.api, opaque.endpoint, arguments)))
        if opaque.endpoint.method != "GET":
            self._wrote()
        if not opaque.is_wrapped:
            return reply.body, [pointer for pointer in reply.uncertain if pointer]
        return at(reply.body, (VALUE,)), [pointer[1:] for pointer in reply.uncertain if pointer]

    def _list(self, root: Root, listing: Listing, arguments: Arguments, opaque: Opaque | None) -> Json:
        """MISSING where a recording may know better than the state."""
        assert listing.endpoint
        asked = ask(listing, arguments)
        query = plain_query(decoded(asked.rest, self.api.entities))
        is_beyond = query and arguments in root.member.variants and not self.reader.rows(listing, query).is_sure
        if opaque and is_beyond and self.behind.peek(opaque_request(self.api, opaque.endpoint, arguments)):
            return MISSING
        try:
            reply = self._accepted(self.behind.send(listing.endpoint.request(query=query)))
        except Refusal as refusal:
            if not query or refusal.code == "resource_constraint":
                raise
            problem = f"the capture does not show what {quoted(asked.rest, 200)} does to {root.name}"
            fields = ", ".join(name for name, member in listing.item.members.items() if not member.shape)
            raise Refusal(refusal.code, f"{problem}. {_recorded_with(root)} Its entities have {fields}.") from None
        page, is_sure = self.reader.page(listing, asked, rows_of(listing.item, reply))
        self.stale |= not is_sure
        return connection(root.member, page)

    def _matching(self, shape: Shape, asked: Asked) -> list[Row]:
        assert shape.listing
        listing = Listing(shape, ())
        page, is_sure = self.reader.page(listing, asked, self.reader.rows(shape.listing))
        self.stale |= not is_sure
        return list(page.matched)

    def _find(self, root: Root, finder: Finder, arguments: Arguments, wanted: dict[str, Json]) -> Row:
        shape, id_ = finder.shape, wanted.get(finder.shape.identity or "", MISSING)
        if root.name == "node":
            shape, id_ = self._node(shape, id_, arguments.get("id"))
        elif list(wanted) != [shape.identity] and shape.listing:
            found = self._matching(shape, Asked([Test(name, "eq", value) for name, value in wanted.items()]))
            if not found:
                raise self._absence(
                    root, f"no {shape.title} has {quoted(wanted, 200)}. List them to see what there is."
                )
            id_ = found[0].id
        assert shape.item
        try:
            return row_of(shape, self._accepted(self.behind.send(shape.item.request(id_))))
        except Refusal as refusal:
            if refusal.code != "missing_entity":
                raise
            self.stale |= shape.listing is None or not self.reader.rows(shape.listing).is_sure
            raise self._absence(root, f"there is no {shape.title} {quoted(dict(arguments), 200)}.") from None

    def _node(self, usual: Shape, id_: Json, given: Json) -> tuple[Shape, Json]:
        """Relay's `node` fetches an entity of any type."""
        for shape in (usual, *self.api.entities):
            is_global = bool(shape.forms) or not text_of(given).isdecimal()
            if is_global and self.reader.row(shape, shape.plain_id(given)):
                return shape, shape.plain_id(given)
        return usual, id_

    def _absence(self, root: Root, advice: str) -> Exception:
        """Queries of one schema that answer null for a missing entity are taken to do so alike."""
        absences = [f for f in self.api.failures if f.plain_status == 404 and f.root in self.api.finders]
        own = [failure for failure in absences if failure.root == (root.kind, root.name)]
        if own or (absences and all(failure.body == {VALUE: None} for failure in absences)):
            return _Rejected(Reply(404, (own or absences)[0].body))
        return Refusal("missing_entity", advice)

    def _write(self, root: Root, write: Write, arguments: Arguments) -> Json:
        assert write.endpoint
        shape, rows, before = write.shape, [], self.writes
        for part in split(arguments, write.each):
            body = write.body(part, self.api.entities)
            for id_ in self._selected(root, write, part):
                if self.writes >= MOST_WRITES:
                    raise Refusal("resource_constraint", f"the operation writes more than {MOST_WRITES:,} entities.")
                earlier = self.reader.row(shape, id_) if write.effect == "delete" else None
                reply = self.behind.send(write.endpoint.request(id_, body=body))
                if not reply.succeeded and self.writes > before:
                    problem = f"{root.name} would be rejected at {quoted(dict(part), 200)}, after earlier elements"
                    raise Refusal("not_modelled", f"{problem}, and the capture does not show what becomes of those.")
                self._accepted(reply)
                self._wrote()
                rows.append(earlier or self._written(shape, id_, reply))
        if not rows and not (root.member.many or write.each or (write.selector and write.selector.kind == "filter")):
            raise Refusal("missing_entity", f"{root.name} names no {shape.title}. List them to see what there is.")
        return wrapped(root.member, write.payload, arguments, rows)

    def _wrote(self) -> None:
        self.writes += 1
        self.reader = self.renderer.reader = Reader(self.api, self.behind)

    def _selected(self, root: Root, write: Write, arguments: Arguments) -> list[Json]:
        if (selector := write.selector) is None:
            return [None]
        given, name = at(dict(arguments), selector.pointer), ".".join(map(str, selector.pointer))
        if selector.pointer and (given in (MISSING, None) or isinstance(given, dict) != (selector.kind == "filter")):
            raise Refusal("invalid_argument", f"{root.name} needs {name}, to say which {write.shape.title}.")
        try:
            condition = selector.condition(write.shape, arguments)
        except Unreadable:
            raise Refusal("not_modelled", f"{name} of {root.name} cannot be read: {quoted(given, 200)}.") from None
        if (ids := ids_in(write.shape, condition)) is not None:
            is_bulk = selector.kind == "filter" and (root.member.many or write.payload.is_bulk)
            return [id_ for id_ in ids if not is_bulk or self.reader.row(write.shape, id_)]
        if write.shape.listing is None:
            raise Refusal("not_modelled", f"the capture never lists every {write.shape.title}, so name one by its id.")
        was_stale, self.stale = self.stale, False
        found = self._matching(write.shape, Asked([condition]))
        if self.stale:
            raise Refusal("not_modelled", f"it is not certain what {quoted(given, 200)} selects. Give ids instead.")
        self.stale = was_stale
        return [row.id for row in found]

    def _written(self, shape: Shape, id_: Json, reply: Reply) -> Row:
        """The entity as it now is, and whatever only the write's own answer shows."""
        answered = row_of(shape, reply)
        id_ = id_ if answered.id is None else answered.id
        held = self.reader.row(shape, id_) if id_ is not None else None
        doubts = (*filter(None, answered.doubts), *(held.doubts if held else ()))
        return Row(shape, {shape.identity or "": id_, **answered.fields, **(held.fields if held else {})}, doubts)

    def _failure(self, key: Key, reply: Reply) -> Failure:
        """The recorded failure that a plain rejection stands for, in this root field's own wording if it has one."""
        alike = [failure for failure in self.api.failures if failure.plain_status == reply.status]
        own = [failure for failure in alike if failure.root == key]
        # As it was recorded, since an error often quotes more of its call than can be reworded for certain.
        wording = reply.record.answer if reply.record and not reply.record.succeeded else reply.body
        exact = [failure for failure in (*own, *alike) if failure.body == wording]
        if exact and exact[0].root == key:
            return exact[0]
        if reply.status == 404 and (own or (key[0] == "query" and exact and exact[0].body == {VALUE: None})):
            return (own or exact)[0]
        is_ours = isinstance(reply.body, dict) and reply.body and reply.body.keys() <= {"errors", VALUE}
        if is_ours and own and not exact:
            self.uncertain += [("errors", *pointer[1:]) for pointer in reply.uncertain if pointer[:1] == ("errors",)]
            return own[0]._replace(body=reply.body, arguments={})
        if is_ours:
            self.uncertain.append(())  # Another root field's, and each has its own way to say no.
            kin = [failure for failure in alike if failure.root[0] == key[0]]
            if borrowed := [failure for failure in exact if failure in kin] or kin or exact:
                return borrowed[0]
        message = at(reply.body, ("message",)) or at(reply.body, ("error",)) or reply.body
        error = {"message": text_of(message), "path": [], "extensions": {"status": reply.status}}
        return Failure(key, reply.status, {"errors": [error]}, 200, True, {}, {}, self.sent.text)

    def _failed(self, failure: Failure, path: Sequence[Field], here: Pointer) -> Json:
        selected = path[-1]
        for error in failure.body.get("errors", ()):
            place = ("errors", len(self.errors))
            error = reworded(error, failure.arguments, selected.arguments, place, self.uncertain)
            if isinstance(at(error, ("path",)), list):
                error["path"] = [*here[1:], *error["path"][len(path) :]]
                if "locations" in error:
                    error["locations"] = [{"line": selected.location[0], "column": selected.location[1]}]
            elif at(error, ("locations",)) and failure.text != self.sent.text:
                self.uncertain.append((*place, "locations"))
            self.errors.append(error)
        value = self.renderer.recorded(selected, failure.body.get(VALUE), here, failure.applied)
        return reworded(value, failure.arguments, selected.arguments, here, self.uncertain)


def _recorded_with(root: Root) -> str:
    return f"It was recorded with {', '.join(quoted(dict(variant), 100) for variant in root.member.variants[:5])}."
