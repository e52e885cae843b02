"""A write's arguments: new values for its members, and things for its references."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from statecast.explore.addresses import spelling
from statecast.explore.examples import PATH, name_of
from statecast.explore.members import Members, is_name
from statecast.explore.nouns import STATES, Kind, terms
from statecast.explore.operations import Operation, Reference
from statecast.explore.things import Context, Thing, World
from statecast.explore.values import Inventor
from statecast.values import MISSING, Json, Pointer, at, put, text_of

_IN_STOCK = 2  # Of each kind under one parent, so that references to it can differ.


@dataclass
class Draft:
    operation: Operation
    arguments: Json
    context: dict[Kind, Thing]
    named: dict[Pointer, list[Thing]] = field(default_factory=dict)
    is_alone: bool = False  # A bulk call names just the one thing.
    is_plain: bool = False  # Its status and flags are the recorded ones. A closed entity may take no children.
    invented: set[str] = field(default_factory=set)  # Texts by which its entity can be told from all others.

    @property
    def targets(self) -> list[Thing]:
        return self._named_at(self.operation.targets)

    @property
    def parents(self) -> list[Thing]:
        """What the call is made under, which its other references must agree with."""
        outer = [parent for thing in self.context.values() for parent in thing.parents.values()]
        return [*self._named_at([*self.operation.path_places, *self.operation.targets]), *outer]

    def _named_at(self, places: Collection[Pointer]) -> list[Thing]:
        return list(dict.fromkeys(thing for place in places for thing in self.named.get(place, ())))

    def set(self, place: Pointer, value: Json) -> None:
        self.arguments = put(self.arguments, place, value)
        self.named.pop(place, None)


class Drafter:
    def __init__(
        self,
        writes: Sequence[Operation],
        world: World,
        members: Members,
        inventor: Inventor,
        make: Callable[[Kind, Context], Thing | None],
    ) -> None:
        self._writes, self._world, self._members, self._inventor, self._make = writes, world, members, inventor, make
        self.rigid: set[tuple[Operation, Pointer]] = set()  # Members that are sent with their recorded value.
        self._stock: list[Thing] = []  # Kept to the end, for other things to refer to.

    def creators(self, kind: Kind) -> list[Operation]:
        found = [write for write in self._writes if write.creates and write.kind == kind and not write.skipped]
        return sorted(found, key=lambda o: (not o.paths, not o.model.is_recorded, len(o.path_places)))

    def keeps(self, thing: Thing) -> bool:
        """Take it into stock, if that is short of its kind."""
        is_wanted = any(r.kind == thing.kind and not r.is_target for o in self._writes for r in o.references.values())
        if is_wanted and len(self._in_stock(thing.kind, thing.parents)) < _IN_STOCK:
            self._stock.append(thing)
        return thing in self._stock

    def draft(
        self,
        operation: Operation,
        context: Context,
        members: Collection[Pointer] | None = None,
        *,
        anew: bool = True,
        alone: bool = False,
        plain: bool = False,
    ) -> Draft | None:
        """With `members`, or with those of its model. None if it needs something that cannot be had.

        A write that can do both makes an entity when `anew`, and otherwise changes the one in `context`.
        """
        draft = Draft(operation, operation.model.arguments, dict(context), is_alone=alone, is_plain=plain)
        wanted = {*(operation.members if members is None else members), *operation.targets}
        for place in (place for place in operation.members if place not in wanted):
            draft.arguments = _without(draft.arguments, place)
        models = {place: at(draft.arguments, place) for place in operation.path_places}
        models |= {place: model for place, model in (operation.members | operation.extras).items() if place in wanted}
        for place in sorted(models, key=lambda place: place[0] != PATH and place not in operation.targets):
            is_new_name = place == operation.own_place and operation.creates and anew
            if (reference := operation.references.get(place)) and not is_new_name:
                value = self._refer(draft, place, reference, models[place])
            else:
                value = self._invent(draft, place, models[place])
            if value in (None, "") and (place[0] == PATH or place in operation.targets):
                return None
            draft.arguments = put(draft.arguments, place, MISSING if value is None else value)
        return draft

    def on(self, operation: Operation, thing: Thing, members: Collection[Pointer] | None = None) -> Draft | None:
        return self.draft(operation, thing.context, members, anew=False)

    def _invent(self, draft: Draft, place: Pointer, model: Json) -> Json:
        operation = draft.operation
        if place == operation.own_place and operation.creates:
            value = self._inventor.like(model or "name", is_name=True)
        elif place[0] == PATH or self._stays_as_recorded(draft, place, model):
            return model
        elif operation.own_place and operation.members.get(place) == at(operation.model.arguments, operation.own_place):
            return at(draft.arguments, operation.own_place)  # The body repeats the name in the path.
        else:
            subject = draft.context.get(operation.subject or operation.kind)
            old = subject.fields.get(name_of(place), MISSING) if subject else MISSING
            value = self._members.value(operation, place, model, old)
        for text in value if isinstance(value, list) else [value]:
            draft.invented |= {text} if isinstance(text, str) and self._inventor.made(text) else set()
        return value

    def _stays_as_recorded(self, draft: Draft, place: Pointer, model: Json) -> bool:
        is_state = isinstance(model, bool) or not STATES.isdisjoint(terms(name_of(place))[-1:])
        return (draft.is_plain and is_state) or ((draft.operation, place) in self.rigid and not is_name(place))

    def _refer(self, draft: Draft, place: Pointer, reference: Reference, model: Json) -> Json:
        is_many = isinstance(model, list)
        things = self._things_for(draft, place, reference, is_many)
        first = next(iter(model), None) if is_many else model
        values = [value for thing in things if (value := spelling(reference, thing, first)) is not None]
        if not values:
            is_unknown = not (self.creators(reference.kind) or self._world.of(reference.kind, own=False))
            return model if is_unknown and draft.operation.model.is_recorded and not reference.is_target else None
        draft.named[place] = things
        if reference.is_target or not (is_many or reference.kind == draft.operation.subject):
            draft.context = things[0].parents | draft.context | {reference.kind: things[0]}
        return values if is_many else values[0]

    def _things_for(self, draft: Draft, place: Pointer, reference: Reference, is_many: bool) -> list[Thing]:
        operation, kind, random = draft.operation, reference.kind, self._inventor.random
        if operation.deletes and kind == operation.kind and not reference.is_target:  # It undoes a link.
            return [t for target in draft.targets for t in target.linked if t.kind == kind and not t.is_gone][-1:]
        beside = [t for other, things in draft.named.items() if other[:-1] == place[:-1] for t in things]
        if reference.is_target and (twins := [thing for thing in beside if thing.kind == kind]):
            return twins[:1]  # Another part of the same key.
        given = draft.context.get(kind)
        if reference.is_target:
            is_element = place[0] != PATH and any(isinstance(step, int) for step in place)
            things = [given] if given and (draft.is_alone or not (is_element and given in draft.targets)) else []
            for _ in range((random.randint(1, 3) if is_many and not draft.is_alone else 1) - len(things)):
                things += filter(None, [self._make(kind, _among(draft, kind))])
            return things
        is_settled = (place[0] == PATH and place != operation.own_place) or operation.creates or given in draft.parents
        if given and is_settled and kind != operation.subject:
            return [given]
        pool = self._pool(draft, place, reference)
        linked = [thing for target in draft.targets for thing in target.linked]
        pool = [thing for thing in pool if thing not in linked and thing is not given] or pool
        return random.sample(pool, min(len(pool), random.randint(1, 2) if is_many else 1))

    def _pool(self, draft: Draft, place: Pointer, reference: Reference) -> list[Thing]:
        """This run's own things if it can make any, since a reference may change what it refers to."""
        kind = reference.kind
        context = _among(draft, kind)
        if self.creators(kind):
            while len(self._in_stock(kind, context)) < _IN_STOCK and (made := self._make(kind, context)):
                self._stock.append(made)
                if not made.fits(context):
                    break
            return self._in_stock(kind, context)
        fitting = [thing for thing in self._world.of(kind, own=False) if thing.fits(context)]
        recorded = at(draft.operation.model.arguments, place)  # The parent that is known to allow this write.
        same = [t for t in fitting if text_of(t.value(reference.key.fields[0])) == recorded]
        return same if same and place[0] == PATH and place != draft.operation.own_place else fitting

    def _in_stock(self, kind: Kind, context: Context) -> list[Thing]:
        return [thing for thing in self._stock if thing.kind == kind and not thing.is_gone and thing.fits(context)]


def _among(draft: Draft, kind: Kind) -> Context:
    """What a thing of this kind must lie under: a new task's milestone is one of the project that the task names."""
    around = [*(draft.context.values() if draft.operation.creates else ()), *draft.parents]
    return {thing.kind: thing for thing in around if thing.kind != kind and kind not in thing.parents}


def _without(arguments: Json, place: Pointer) -> Json:
    """An inner object that is left empty goes too."""
    arguments = put(arguments, place, MISSING)
    return _without(arguments, place[:-1]) if len(place) > 3 and at(arguments, place[:-1]) == {} else arguments
