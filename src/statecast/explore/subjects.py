"""Things for a write to act on: getting one ready, and getting rid of it."""

from collections.abc import Iterable

from statecast.explore.lab import Lab
from statecast.explore.members import edits
from statecast.explore.nouns import Kind, is_plural
from statecast.explore.operations import Operation
from statecast.explore.session import accepted
from statecast.explore.things import Thing

_CHILDREN = 4  # For a delete by filter to choose among.


class Subjects:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._drafter = lab, lab.drafter
        self.need_history: set[Operation] = set()  # Refused unless the writes before them have been made.
        self._benches: dict[tuple[Kind, int], Thing] = {}  # One edit after another is tried on these.
        self._mourned: set[Kind] = set()

    def get(self, operation: Operation, turn: int = 0) -> Thing | None:
        """One that has served before, unless the write is an action, which may depend on what was done to it."""
        if _is_an_action(operation) or operation.deletes or operation in self.need_history:
            return self.new(operation, turn)
        bench = operation.subject or (), turn % 2
        if (bench not in self._benches or self._benches[bench].is_gone) and (thing := self.new(operation)):
            self._benches[bench] = thing
        return self._benches.get(bench)

    def is_kept(self, thing: Thing) -> bool:
        return thing in self._benches.values()

    def new(self, operation: Operation, turn: int = 0) -> Thing | None:
        if not (operation.subject and (thing := self._lab.make(operation.subject, {}))):
            return None
        for other in self._history(operation, turn):
            self._lab.change(self._drafter.on(other, thing))
        is_nested = any(
            thing.kind == r.kind for o in self._drafter.creators(operation.kind) for r in o.references.values()
        )
        for _ in range(_CHILDREN if operation.deletes and not operation.removes and is_nested else 0):
            self._lab.make(operation.kind, thing.context)
        return thing

    def _history(self, operation: Operation, turn: int) -> list[Operation]:
        """What to do first. `resume` does nothing unless `pause` came before, and an unlinking needs its link."""
        writes = [o for o in self._lab.writes if o.subject == operation.subject and not (o.creates or o.skipped)]
        index = writes.index(operation) if operation in writes else 0
        if operation in self.need_history:
            return [other for other in writes[:index] if not edits(other)]
        if operation.deletes and not operation.removes:
            return [other for other in writes if other.kind == operation.kind and not (other.deletes or edits(other))]
        actions = [other for other in [*writes[index + 1 :][::-1], *writes[:index]] if _is_an_action(other)]
        return actions[-1:] if turn and _is_an_action(operation) and not _has_values(operation) else []

    def removers(self, kind: Kind) -> list[Operation]:
        found = [write for write in self._lab.writes if write.removes and write.kind == kind and not write.skipped]
        return sorted(found, key=lambda write: (len(write.members), not write.model.is_recorded))

    def remove(self, things: Iterable[Thing | None]) -> None:
        for thing in filter(None, things):
            for operation in self.removers(thing.kind)[:1] if not thing.is_gone else ():
                if accepted(self._lab.change(self._drafter.draft(operation, thing.context, anew=False, alone=True))):
                    self.mourn(thing)

    def mourn(self, thing: Thing) -> None:
        """Write to what was deleted a moment ago: it is the one missing entity that is sure to be nobody's."""
        writes = [o for o in self._lab.writes if o.kind == o.subject == thing.kind and not (o.creates or o.skipped)]
        if thing.kind in self._mourned or not all(o.paths for o in writes) or self._lab.reader.item(thing) is not False:
            return
        self._mourned.add(thing.kind)
        for operation in writes:
            others = operation.references.keys() & operation.members.keys() - operation.targets.keys()
            if operation.method != "PUT" and len(operation.targets) <= 2 and not others:
                self._lab.change(self._drafter.draft(operation, thing.context, anew=False, alone=True))


def _is_an_action(operation: Operation) -> bool:
    is_on_a_part = operation.kind != operation.subject and is_plural(operation.segments[-1])
    return not (edits(operation) or is_on_a_part or operation.deletes)


def _has_values(operation: Operation) -> bool:
    return bool(operation.members.keys() - operation.targets.keys())
