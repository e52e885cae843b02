"""What to read after a write. At first everything near it; later only what such a write was seen to change."""

from collections import Counter
from collections.abc import Iterator

from statecast.capture.record import blank_template
from statecast.explore.addresses import addressed
from statecast.explore.drafts import Draft
from statecast.explore.examples import PATH
from statecast.explore.members import edits
from statecast.explore.nouns import Kind
from statecast.explore.operations import Operation
from statecast.explore.reader import Reader
from statecast.explore.things import Thing

_WITH_EVERYTHING = 3  # The first calls of a write.
_WITH_ITS_LIST = 6


class Readbacks:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._calls: Counter[Operation] = Counter()
        self._moves: set[tuple[Operation, Kind]] = set()  # A write, and a kind of neighbour that changed with it.

    def look_closely(self, operation: Operation, calls: int = _WITH_EVERYTHING) -> None:
        self._calls[operation] = min(self._calls[operation], _WITH_EVERYTHING - calls)

    def is_close(self, operation: Operation) -> bool:
        """Whether everything near its next call will be read."""
        return self._calls[operation] < _WITH_EVERYTHING

    def after(self, draft: Draft, things: list[Thing], before: list[Thing]) -> None:
        """`before` is what the things referred to until now."""
        operation = draft.operation
        is_close = self.is_close(operation)
        self._calls[operation] += 1
        for thing in things:
            self._read(operation, thing)
        for read in (
            self._on_the_path_of(operation) if is_close or operation.subject not in (None, operation.kind) else ()
        ):
            self._reader.read(read, addressed(read, draft.context))
        named = [thing for place, group in draft.named.items() if place[0] != PATH for thing in group]
        near = [other for thing in things for other in [*list(thing.parents.values())[-1:], *thing.linked]]
        for other in dict.fromkeys([*named, *near, *before]):
            is_near = other not in things and not other.is_gone and (other.is_own or self._reader.items_of(other))
            if is_near and (is_close or (operation, other.kind) in self._moves):
                old = other.entity
                self._reader.look(other)
                self._moves |= {(operation, other.kind)} if other.entity != old else set()
        for thing in things if operation.deletes else ():
            self._bury(thing, None if operation.removes else operation.kind)

    def _read(self, operation: Operation, thing: Thing) -> None:
        reader, calls = self._reader, self._calls[operation]
        is_there = reader.item(thing)
        is_in_doubt = is_there is None or (is_there and thing.is_gone)
        is_listed = reader.listed(thing) if is_in_doubt or calls <= _WITH_ITS_LIST else None
        if thing.is_gone and is_there is not False:  # Restored, or never removed.
            thing.is_gone = not reader.listed(thing, widely=False) if is_listed else True
        if calls <= _WITH_EVERYTHING:
            for read in reader.items_of(thing)[1:3]:
                reader.item(thing, read)
            for read in reader.lists_of(thing)[1:3]:
                reader.listed(thing, read)
            for read in reader.below(thing)[:4] if not (thing.is_gone or edits(operation)) else ():
                reader.read(read, addressed(read, thing.context))

    def _bury(self, thing: Thing, kind: Kind | None = None) -> None:
        """What lay under it or referred to it may have gone with it, or by a delete of that `kind` under it."""
        for other in self._reader.world.left if thing.is_gone or kind else ():
            if kind in (None, other.kind) and (thing in other.parents.values() or thing in other.linked):
                is_there = self._reader.look(other)
                self._reader.listed(other)
                other.is_gone = is_there is False or (is_there is None and not kind and thing in other.parents.values())
                self._bury(other)

    def _on_the_path_of(self, write: Operation) -> Iterator[Operation]:
        """Such as the labels of the issue that it labelled."""
        path = _bare(write.template)
        for read in self._reader.operations if not write.model.name else ():
            is_item = read.own_place is not None and read.kind == write.kind
            if read.method == "GET" and not is_item and _bare(read.template) in (path, path.removesuffix("/{}")):
                yield read


def _bare(template: str) -> str:
    return blank_template(template).removesuffix(".json").rstrip("/")
