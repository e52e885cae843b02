"""Everything that can be read, before the first write: this becomes the copy's starting state."""

from collections.abc import Iterator
from itertools import zip_longest

from statecast.explore.addresses import addressed
from statecast.explore.examples import PATH
from statecast.explore.operations import Operation
from statecast.explore.queries import Queries
from statecast.explore.reader import Reader
from statecast.explore.session import has_data
from statecast.explore.things import Context, Thing, entities_in
from statecast.explore.values import Inventor
from statecast.values import Json, at, put

_DEPTH = 5  # Of lists within lists.
_SHARE = 0.4  # Of the budget, for reads that go by the number of entities.


class Survey:
    def __init__(self, reader: Reader, queries: Queries, inventor: Inventor) -> None:
        self._reader, self._world, self._queries, self._inventor = reader, reader.world, queries, inventor
        self._floor = reader.session.remaining * (1 - _SHARE)
        self._done: set[tuple[Operation, Thing | None]] = set()

    def gather(self) -> None:
        """What the capture read, then each list under each entity that has turned up, and each entity."""
        for operation in sorted(self._reader.operations, key=lambda operation: len(operation.references)):
            if not operation.references:
                self._read(operation, {})
        self._descend()
        for operation in self._reader.operations:
            self._as_recorded(operation)
        self._descend()

    def complete(self) -> None:
        """Again, once references are known better; then the items, an item that is not there, and the queries."""
        self._descend()
        kinds = dict.fromkeys(thing.kind for thing in self._world.others)
        for things in zip_longest(*(self._world.of(kind, own=False) for kind in kinds)):
            for thing in filter(None, things):
                for operation in self._reader.items_of(thing) if self._has_room else ():
                    self._reader.item(thing, operation)
        for operation in self._reader.operations:
            if operation.paths and operation.references:
                self._missing(operation)
            if operation.paths and not operation.references:  # What differs now changes by itself.
                self._reader.read(operation, addressed(operation, {}), again=True)
        self._inventor.avoid(
            value for thing in self._world.others for value in thing.fields.values() if isinstance(value, str)
        )

    @property
    def _has_room(self) -> bool:
        return self._reader.session.remaining > self._floor

    def _descend(self) -> None:
        for _ in range(_DEPTH):
            rounds = [list(self._unread(operation)) for operation in self._reader.operations]
            for number, turn in enumerate(zip_longest(*rounds)):
                for operation, thing in filter(None, turn):
                    if self._has_room or (number == 0 and operation.model.is_recorded):
                        self._done.add((operation, thing))
                        self._read(operation, thing.context)

    def _unread(self, operation: Operation) -> Iterator[tuple[Operation, Thing]]:
        kinds = [reference.kind for reference in operation.references.values()]
        if kinds and (operation.lists or operation.kind != operation.subject) and not operation.skipped:
            for thing in self._world.of(kinds[-1], own=False):
                if (operation, thing) not in self._done:
                    yield operation, thing

    def _read(self, operation: Operation, context: Context) -> None:
        parents = _named_by(operation, context)
        if not operation.lists:
            self._reader.read(operation, addressed(operation, context))
            return
        plain = self._reader.rows(operation, addressed(operation, context))
        for row in plain if operation.lists else ():
            self._world.find(operation.kind, row, parents)
        is_first = len(operation.paths) == 1
        tries = self._queries.widenings(operation) if is_first and operation.lists else []
        best = len(plain)
        for arguments in tries:
            rows = self._reader.rows(operation, addressed(operation, context, arguments))
            if (
                len(rows) >= best
                and all(row in rows for row in plain)
                and (len(rows) > best or "all" in str(arguments).lower())
            ):
                self._reader.wider[operation], best = arguments, len(rows)
        for arguments in [*tries, *filter(None, [self._reader.wider.get(operation)])]:
            for row in self._reader.rows(operation, addressed(operation, context, arguments)):
                self._world.find(operation.kind, row, parents)

    def _as_recorded(self, operation: Operation) -> None:
        """This also finds the entities that no list shows."""
        examples = [
            e for e in operation.examples if e.is_recorded or (e.arguments[PATH] and "" not in e.arguments[PATH])
        ]
        for example in examples[:30]:
            context = self._things_in(operation, example.arguments)
            is_known = all(reference.kind in context for reference in operation.references.values())
            is_listed = all(self._world.of(reference.kind, own=False) for reference in operation.references.values())
            if example.succeeded and is_listed and not is_known:
                continue  # The capture made it, and this instance does not have it.
            exchange = self._reader.read(operation, example.arguments)
            if exchange and has_data(exchange) and (operation.lists or operation.kind == operation.subject):
                for entity in entities_in(exchange.body) if not (is_known and operation.lists) else ():
                    self._world.find(operation.kind, entity, context)
        for place, reference in operation.references.items():
            name = at(operation.model.arguments, place)
            if operation.paths and name and place[0] == PATH and not self._world.of(reference.kind, own=False):
                self._world.find(reference.kind, {reference.key.fields[0]: name}, {})

    def _things_in(self, operation: Operation, arguments: Json) -> dict[tuple[str, ...], Thing]:
        context: dict[tuple[str, ...], Thing] = {}
        for place, reference in operation.references.items():
            given = at(arguments, place)
            names = set(map(str, given if isinstance(given, list) else [given]))
            for thing in self._world.of(reference.kind, own=False):
                if str(thing.value(reference.key.fields[0])) in names and thing.fits(context):
                    context.setdefault(reference.kind, thing)
        return context

    def _missing(self, operation: Operation) -> None:
        place, reference = list(operation.references.items())[-1]
        for thing in self._world.of(reference.kind, own=False)[:1]:
            if (arguments := addressed(operation, thing.context)) and not isinstance(at(arguments, place), list):
                self._reader.read(operation, put(arguments, place, self._inventor.missing(at(arguments, place))))


def _named_by(operation: Operation, context: Context) -> Context:
    kinds = {reference.kind for reference in operation.references.values()}
    return {kind: thing for kind, thing in context.items() if kind in kinds}
