"""The experiments, in the order in which they are run. Each makes what it needs, and deletes it again."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from statecast.explore.drafts import Draft
from statecast.explore.examples import BODY, PATH, name_of
from statecast.explore.lab import Lab
from statecast.explore.members import edits, is_name
from statecast.explore.operations import Operation
from statecast.explore.session import accepted
from statecast.explore.subjects import Subjects
from statecast.explore.things import Context, Thing
from statecast.live.answers import is_key
from statecast.values import MISSING, Pointer, at, same

_MOST_EXTRAS = 30
_MOST_CHOICES = 4

Steps = Iterator[None]
"""An experiment pauses between its steps, so that a small budget is shared among all routes."""
Experiment = Callable[[Operation], Steps]


class Experiments:
    def __init__(self, lab: Lab, subjects: Subjects) -> None:
        self._lab, self._drafter, self._reader = lab, lab.drafter, lab.reader
        self._subjects = subjects
        self._is_partial: dict[Operation, bool] = {}  # Whether an edit may send one member alone.

    @property
    def programme(self) -> dict[str, Experiment]:
        return {
            "repeating each write with other values": self.repeat,
            "changing one member at a time": self.vary,
            "putting what does not exist": self.upsert,
            "sending duplicates": self.duplicate,
            "deleting parents that have children": self.orphan,
            "sending references to nothing": self.dangle,
            "leaving out each member": self.omit,
            "adding members that no call sent": self.extend,
        }

    def run(self, experiment: Experiment, operations: Iterable[Operation]) -> None:
        for _ in zip_longest(*(experiment(operation) for operation in operations if not operation.skipped)):
            pass

    def repeat(self, operation: Operation) -> Steps:
        for turn in range(1 if operation.removes else 3):
            if operation.creates:
                made = self._create(operation, plain=not turn)
                self._subjects.remove(thing for thing in made if turn or not self._drafter.keeps(thing))
            if not operation.creates or edits(operation):
                self._apply(operation, turn)
            yield

    def vary(self, operation: Operation) -> Steps:
        free = [place for place in operation.members if place not in operation.targets]
        for place in free if operation.paths else ():
            if (operation, place) in self._drafter.rigid and not is_name(place):
                self._drafter.rigid.remove((operation, place))
                if not (self._try_create(operation) if operation.creates else self._apply(operation)):
                    self._drafter.rigid.add((operation, place))
                yield
        if edits(operation) and operation.paths and (thing := self._subjects.get(operation)):
            self._lab.members.widen(operation, thing)
            for place in [*free, *(place for place in operation.extras if self._is_sent_elsewhere(operation, place))]:
                self._try_member(operation, place)
                yield

    def upsert(self, operation: Operation) -> Steps:
        """A PUT that was only seen to replace may also create, under a name that is seen to be free."""
        place = operation.own_place
        if operation.method == "PUT" and place and edits(operation) and operation.paths and not operation.creates:
            twin = replace(operation, creates=True, paths=set())
            self._drafter.rigid |= {(twin, member) for write, member in self._drafter.rigid if write is operation}
            for _ in range(0 if str(at(operation.model.arguments, place)).isdecimal() else 3):
                self._try_create(twin)
                yield

    def duplicate(self, operation: Operation) -> Steps:
        """With the names of one of this run's own things, since a create may overwrite its namesake."""
        if operation.deletes or not operation.paths:
            return
        names = [place for place in operation.members if is_name(place) and place not in operation.references]
        if operation.creates:
            names = [operation.own_place] if operation.own_place else names
            for name in names[:3]:
                self._create_twice(operation, [name])
                yield
        elif edits(operation) or "rename" in operation.verbs:
            names += [
                place for place in operation.extras if is_name(place) and self._is_sent_elsewhere(operation, place)
            ]
            for name in names[:2]:
                self._rename_alike(operation, name)
                yield
        elif thing := self._subjects.new(operation):
            first = self._drafter.on(operation, thing)
            if first and accepted(self._lab.change(first)) and (second := self._drafter.on(operation, thing)):
                _copy(first, second, names or list(operation.members))
                self._lab.change(second)
            self._subjects.remove([thing])
            yield

    def orphan(self, operation: Operation) -> Steps:
        """Change a parent, then delete it, and see what becomes of its child."""
        places = [
            place for place in operation.references if place != operation.own_place and place not in operation.extras
        ]
        for kind in dict.fromkeys(operation.references[place].kind for place in places) if operation.creates else ():
            if not (operation.paths and self._subjects.removers(kind) and (parent := self._lab.make(kind, {}))):
                continue
            children = self._create(operation, parent.context)
            for edit in (
                [o for o in self._lab.writes if edits(o) and o.kind == kind and o.paths][:1] if children else ()
            ):
                if accepted(self._lab.change(self._drafter.on(edit, parent))):
                    self._reader.look(children[0])
            self._subjects.remove([parent, *children, parent])
            yield

    def dangle(self, operation: Operation) -> Steps:
        for place, reference in list(operation.references.items()) if operation.paths and not operation.deletes else ():
            if place not in operation.members | operation.extras or reference.is_target or any(reference.frame):
                continue
            thing = None if operation.creates else self._subjects.new(operation)
            members = [place] if self._is_partial.get(operation) else [*operation.members, place]
            draft = self._drafter.draft(operation, thing.context if thing else {}, members, anew=not thing)
            if draft and place in draft.named:
                real = at(draft.arguments, place)
                nothing = self._lab.inventor.missing(real[0] if isinstance(real, list) else real)
                draft.set(place, [nothing] if isinstance(real, list) else nothing)
                if operation.creates:
                    self._subjects.remove(self._lab.create(draft))
                else:
                    self._lab.change(draft)
            self._subjects.remove([thing])
            yield

    def omit(self, operation: Operation) -> Steps:
        """Never a member that says which entity is meant: without it, a write may mean all of them."""
        for place in operation.members if operation.paths and not operation.deletes else ():
            if place in operation.targets or place[0] != BODY or any(isinstance(step, int) for step in place):
                continue
            others = [other for other in operation.members if other != place]
            if operation.creates:
                self._try_create(operation, others)
            elif edits(operation) and not self._is_partial.get(operation) and (thing := self._subjects.get(operation)):
                self._lab.change(self._drafter.on(operation, thing, others))
                self._lab.change(self._drafter.on(operation, thing))
            yield

    def extend(self, operation: Operation) -> Steps:
        if not operation.paths:
            return
        if operation.creates:
            self._lab.members.widen(operation, None)
        for place in list(operation.extras)[:_MOST_EXTRAS]:
            if operation.creates:
                for _ in range(2):
                    if not self._try_create(operation, [*operation.members, place]):
                        break
            elif not edits(operation):
                self._apply(operation, members=[*operation.members, place])
            elif not self._is_sent_elsewhere(operation, place):
                self._try_member(operation, place)
            yield

    def _create(self, operation: Operation, context: Context | None = None, *, plain: bool = True) -> list[Thing]:
        return self._lab.create(self._drafter.draft(operation, context or {}, plain=plain), is_needed=True)

    def _try_create(self, operation: Operation, members: Collection[Pointer] | None = None) -> bool:
        made = self._lab.create(self._drafter.draft(operation, {}, members))
        self._subjects.remove(made)
        return bool(made)

    def _create_twice(self, operation: Operation, shared: list[Pointer]) -> None:
        first = self._drafter.draft(operation, {})
        made = self._lab.create(first)
        if first and made and (second := self._drafter.draft(operation, first.context)):
            _copy(first, second, shared)
            second.named |= {place: made[:1] for place in shared if place[0] == PATH}
            made += self._lab.create(second)
            if len(made) == 1 and made[0].parents and not operation.own_place:  # Is it taken under other parents too?
                drafts = (self._drafter.draft(operation, {}) for _ in range(4))
                if third := next((draft for draft in drafts if draft and not made[0].fits(draft.context)), None):
                    _copy(first, third, shared)
                    made += self._lab.create(third)
        self._subjects.remove(made)

    def _rename_alike(self, operation: Operation, name: Pointer) -> None:
        first = self._subjects.get(operation)
        second = first and self._lab.make(first.kind, first.parents)
        members = [name] if self._is_partial.get(operation) else [*operation.members, name]
        taken = first and first.fields.get(name_of(name).removeprefix("new_"))
        if is_key(taken) and second and (draft := self._drafter.on(operation, second, members)):
            draft.set(name, taken)
            self._lab.change(draft)
        self._subjects.remove([second])

    def _apply(self, operation: Operation, turn: int = 0, members: Collection[Pointer] | None = None) -> bool:
        """A write that has never worked is tried again as it was recorded, and after the writes that came before it."""
        if not (thing := self._subjects.get(operation, turn)):
            return False
        draft = self._drafter.on(operation, thing, members)
        exchange = self._lab.change(draft)
        if thing.is_gone:
            self._subjects.mourn(thing)
        self._subjects.remove(t for t in [thing, *(draft.targets if draft else ())] if not self._subjects.is_kept(t))
        if not exchange or operation.paths:
            return accepted(exchange)
        loose = {(operation, p) for p in operation.members if not is_name(p)} - self._drafter.rigid
        if loose - {(operation, place) for place in operation.references}:
            self._drafter.rigid |= loose
        elif operation in self._subjects.need_history:
            operation.skipped = "the application refused it"
        else:
            self._subjects.need_history.add(operation)
        return not operation.skipped and self._apply(operation, turn, members)

    def _try_member(self, operation: Operation, place: Pointer) -> bool:
        """Whether it is accepted. Twice if it has an effect, which also puts a switch back; with few values, each."""
        if place not in operation.members | operation.extras:
            return False
        model = (operation.members | operation.extras)[place]
        choices = [] if place in operation.references else self._lab.members.choices(operation, place, model)
        if (thing := self._subjects.get(operation)) and (choices or place in operation.references):
            self._lab.readbacks.look_closely(operation, 2)
        lacks_some = not operation.members.keys() <= {place, *operation.targets}
        for _ in range(max(2, min(len(choices), _MOST_CHOICES))) if thing else ():
            assert thing
            is_partial = self._is_partial.get(operation, operation.method != "PUT" or not self._is_whole(operation))
            draft = self._drafter.on(operation, thing, [place] if is_partial else [*operation.members, place])
            if not draft or at(draft.arguments, place) is MISSING:
                return False
            old = thing.fields.get(name_of(place), MISSING)
            if not accepted(self._lab.change(draft)):
                if is_partial and lacks_some and operation not in self._is_partial:
                    self._is_partial[operation] = False
                    if self._try_member(operation, place):
                        return True
                    del self._is_partial[operation]  # It was the member, and not the lack of others.
                operation.extras.pop(place, None)
                return False
            if lacks_some:
                self._is_partial.setdefault(operation, is_partial)
            if place not in operation.references and old is not MISSING and same(old, thing.fields[name_of(place)]):
                break
        return True

    def _is_whole(self, operation: Operation) -> bool:
        """Whether the recorded call sent about as much as a create does."""
        return any(len(operation.members) >= len(o.members) - 1 for o in self._drafter.creators(operation.kind)[:1])

    def _is_sent_elsewhere(self, operation: Operation, place: Pointer) -> bool:
        siblings = [other for other in self._lab.writes if other.kind == operation.kind and other is not operation]
        return any(name_of(place) == name_of(sent) for other in siblings for sent in other.members)


def _copy(source: Draft, target: Draft, places: list[Pointer]) -> None:
    for place in (place for place in places if place not in source.operation.targets or place[0] == PATH):
        target.set(place, at(source.arguments, place))
        target.named |= {place: source.named[place]} if place in source.named else {}
