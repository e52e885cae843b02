"""Reading things and lists, and reading back what a write may have changed."""

from collections.abc import Sequence

from statecast.explore.addresses import addressed, is_same
from statecast.explore.operations import Operation
from statecast.explore.paging import next_page
from statecast.explore.session import Session, has_data
from statecast.explore.things import Context, Thing, World, entities_in, rows_in
from statecast.live import Exchange
from statecast.live.messages import header
from statecast.values import Json

_MOST_PAGES = 20
_TRIALS = 3  # Of a read that nobody has made, before it is given up.


class Reader:
    def __init__(self, session: Session, operations: Sequence[Operation], world: World) -> None:
        self.session, self.world = session, world
        self.operations = [
            operation for operation in operations if not (operation.writes or operation.model.is_session)
        ]
        self.wider: dict[Operation, Json] = {}  # Arguments with which a list shows what it usually hides.
        self._failures: dict[Operation, int] = {}

    def read(self, operation: Operation, arguments: Json, *, again: bool = False) -> Exchange | None:
        if arguments is None:
            return None
        on_trial = not (operation.model.is_recorded or operation.paths)
        exchange = self.session.read(operation, operation.request(arguments), on_trial=on_trial, again=again)
        if exchange and on_trial and has_data(exchange):
            operation.lists = rows_in(exchange.body) is not None or (exchange.body == {} and operation.lists)
        elif exchange and on_trial:
            self._failures[operation] = self._failures.get(operation, 0) + (1 if exchange.status == 404 else _TRIALS)
            operation.skipped = "it gave no data" * (self._failures[operation] >= _TRIALS)
        return exchange

    def rows(self, operation: Operation, arguments: Json) -> list[Json]:
        """A list, to its last page."""
        rows: list[Json] = []
        for _ in range(_MOST_PAGES):
            exchange = self.read(operation, arguments)
            page = list(entities_in(exchange.body)) if exchange and has_data(exchange) else []
            if not (exchange and page) or page[0] in rows:
                break
            rows += page
            arguments = next_page(operation, arguments, exchange, len(rows))
        return rows

    def items_of(self, thing: Thing) -> list[Operation]:
        found = [o for o in self.operations if o.kind == o.subject == thing.kind and not (o.lists or o.skipped)]
        found = [o for o in found if o.own_place or not o.path_places]  # Not what lies under it.
        return sorted(found, key=lambda o: (not o.paths, not o.own_place, not o.model.is_recorded))

    def lists_of(self, thing: Thing) -> list[Operation]:
        """Those that should show it, the one at which it was made first."""
        found = [o for o in self.operations if o.lists and o.kind == thing.kind and not o.skipped]
        found = [o for o in found if addressed(o, _around(thing)) is not None]
        return sorted(
            found, key=lambda o: (_kinds(o) != set(thing.parents), not o.model.is_recorded, len(o.references))
        )

    def below(self, thing: Thing) -> list[Operation]:
        """The reads of what it holds."""
        found = [o for o in self.operations if o not in self.items_of(thing) and not o.skipped]
        return [o for o in found if [r.kind for r in o.references.values()][-1:] == [thing.kind]]

    def item(self, thing: Thing, operation: Operation | None = None) -> bool | None:
        """Whether its address still shows it. None where no read can tell."""
        if not operation:
            answers = (self.item(thing, operation) for operation in self.items_of(thing))
            return next((answer for answer in answers if answer is not None), None)
        key = operation.references[list(operation.targets)[-1]].key
        for field in key.fields[: 1 if key.is_settled or thing.is_gone else 3]:
            order, key.fields = key.fields, [field, *(other for other in key.fields if other != field)]
            exchange = self.read(operation, addressed(operation, thing.context))
            entity = next(entities_in(exchange.body), None) if exchange and has_data(exchange) else None
            if exchange and is_same(thing, entity):
                key.is_settled |= sum(thing.value(other) == thing.value(field) for other in key.fields) == 1
                thing.show(entity)
                thing.etag = header(exchange.headers, "etag")
                return True
            key.fields = order
        return False if operation.paths and exchange and exchange.status < 500 else None

    def listed(self, thing: Thing, operation: Operation | None = None, *, widely: bool = True) -> bool | None:
        """Whether its list shows it. None where it has none."""
        operation = operation or next(iter(self.lists_of(thing)), None)
        if not operation:
            return None
        for arguments in [None, self.wider[operation]] if widely and operation in self.wider else [None]:
            rows = self.rows(operation, addressed(operation, _around(thing), arguments))
            if row := next((row for row in rows if is_same(thing, row)), None):
                thing.show((thing.entity or {}) | row)
                return True
        return False if operation.paths else None

    def look(self, thing: Thing) -> bool | None:
        """By the cheapest read that shows it."""
        is_there = self.item(thing)
        return self.listed(thing) if is_there is None else is_there


def _around(thing: Thing) -> Context:
    return {kind: other for kind, other in thing.context.items() if other is not thing}


def _kinds(operation: Operation) -> set[tuple[str, ...]]:
    return {reference.kind for reference in operation.references.values()}
