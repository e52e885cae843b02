"""Sending writes. This is the one place that decides what a write may touch: only what this run made.

A thing is the run's own when a create brought it about and it was not known before. A write is sent only if all its
targets are such things, and its path is seen to lead to them.
"""

import uuid
from collections import Counter
from collections.abc import Iterator, Sequence

from statecast.capture.record import blank_template
from statecast.explore.addresses import addressed, is_same
from statecast.explore.drafts import Draft, Drafter
from statecast.explore.examples import BODY, PATH, members_of, name_of
from statecast.explore.members import Members, is_name
from statecast.explore.nouns import CHANGED, Kind, terms
from statecast.explore.operations import Operation
from statecast.explore.readbacks import Readbacks
from statecast.explore.reader import Reader
from statecast.explore.session import accepted, has_data
from statecast.explore.things import Context, Thing, entities_in, fields_of, is_id, keys_of
from statecast.explore.values import Inventor
from statecast.live import Exchange
from statecast.live.answers import is_key
from statecast.values import MISSING, Pointer, at, text_of
from statecast.values.clocks import read_clock

_CALLS_FOR_A_THING = 8  # To make it, find it and delete it.
_MOST_TRIMS = 6
_MOST_LOST = 2  # Creates of one route whose entity cannot be found again.


class Lab:
    def __init__(self, reader: Reader, operations: Sequence[Operation], members: Members, inventor: Inventor) -> None:
        self.reader, self.members, self.inventor = reader, members, inventor
        self.writes = [operation for operation in operations if operation.writes and not operation.is_setting]
        self.drafter = Drafter(self.writes, reader.world, members, inventor, self.make)
        self.readbacks = Readbacks(reader)
        self._world, self._session = reader.world, reader.session
        self._making: list[Kind] = []
        self._trimming: set[Operation] = set()
        self._lost: Counter[Operation] = Counter()
        self._has_coarse_stamps = any(map(_is_stamped_by_the_second, self._world.others))
        self._proven: set[tuple[Thing, str]] = set()

    def make(self, kind: Kind, context: Context) -> Thing | None:
        if kind in self._making:
            return None
        self._making.append(kind)
        try:
            for operation in self.drafter.creators(kind)[:2]:
                if made := self.create(self.drafter.draft(operation, context, plain=True), is_needed=True):
                    return made[0]
        finally:
            self._making.pop()
        return None

    def create(self, draft: Draft | None, *, is_needed: bool = False) -> list[Thing]:
        """What it made. Where the refusal is no result in itself, it is tried again with recorded values."""
        self._session.afford(_CALLS_FOR_A_THING)
        if not draft or self._is_taken(draft) or not (exchange := self._send(draft)):
            return []
        if not accepted(exchange):
            if draft.operation.paths:
                return self._try_without_blamed_values(draft, exchange) if is_needed else []
            return self._try_as_recorded(draft)
        self._session.doubts.append(f"{draft.operation.method} {exchange.request.path}")  # Until it is identified.
        things = [self._identified(draft, thing) for thing in self._made_by(draft, exchange)]
        twins = {thing: self._twin_of(thing) for thing in things}
        made = [thing for thing in things if not twins[thing] and keys_of(thing.fields, thing.kind)]
        for thing in made:
            self._world.adopt(thing)
        overwritten = [twin for twin in twins.values() if twin and twin.is_own]
        if made or overwritten or any(parent.is_own for parent in draft.parents):  # Or it goes with its parent.
            self._session.doubts.pop()
        self._lost[draft.operation] += not (made or overwritten)
        if self._lost[draft.operation] >= _MOST_LOST:
            draft.operation.skipped = "what it makes cannot be found again"
        self.readbacks.after(draft, made + overwritten, [])
        return made

    def change(self, draft: Draft | None) -> Exchange | None:
        """Any write but a create. None if it was not sent, or not answered."""
        if not (draft and self._may_change(draft)):
            return None
        before = [other for thing in draft.targets for other in thing.linked]
        if (exchange := self._send(draft)) and accepted(exchange):
            for thing in draft.targets:
                _link(draft, thing)
                self._note_change(draft, thing, exchange)
            self.readbacks.after(draft, draft.targets, before)
        return exchange

    def _try_without_blamed_values(self, draft: Draft, refusal: Exchange) -> list[Thing]:
        """The members that the refusal names keep their recorded values from now on; failing that, all do."""
        operation, said = draft.operation, (refusal.data or b"").decode(errors="replace")
        free = [place for place in operation.members if not (is_name(place) or place in operation.references)]
        loose = {(operation, place) for place in free} - self.drafter.rigid
        self.drafter.rigid |= {pair for pair in loose if name_of(pair[1]) in said} or loose
        again = self.drafter.draft(operation, draft.context, plain=draft.is_plain) if loose else None
        return self.create(again, is_needed=True)

    def _try_as_recorded(self, draft: Draft) -> list[Thing]:
        """A first create that is refused is tried with only its names changed, then without each member."""
        operation = draft.operation
        if operation in self._trimming:
            return []
        if loose := {(operation, place) for place in operation.members if not is_name(place)} - self.drafter.rigid:
            self.drafter.rigid |= loose
            return self.create(self.drafter.draft(operation, draft.context))
        self._trimming.add(operation)
        for place in [place for place in operation.members if place[0] == BODY and not is_name(place)][:_MOST_TRIMS]:
            trimmed = self.drafter.draft(operation, draft.context, operation.members.keys() - {place})
            made = self.create(trimmed)
            if operation.paths:
                operation.send(place, MISSING)
                return made
        operation.skipped = "the application refused it"
        return []

    def _is_taken(self, draft: Draft) -> bool:
        """A PUT on a name that is in use would overwrite it."""
        operation, place = draft.operation, draft.operation.own_place
        if not place or place in draft.named:
            return False
        name = dict.fromkeys(operation.references[place].key.fields, at(draft.arguments, place))
        ghost = Thing(operation.kind, name, draft.context)
        reads = self.reader.items_of(ghost)[:1]
        return any(has_data(self.reader.read(read, addressed(read, ghost.context))) for read in reads)

    def _made_by(self, draft: Draft, exchange: Exchange) -> Iterator[Thing]:
        operation, body, answers = draft.operation, draft.arguments[BODY], list(entities_in(exchange.body))
        if isinstance(body, list):
            sent = list(entities_in(body))
        elif isinstance(exchange.body, list):  # Several from one call, or else the whole list.
            answers = [entity for entity in answers if _bears_the_mark(draft, entity)]
            sent = [{}] * len(answers)
        else:
            sent = list(entities_in([body]))
        parents = {t.kind: t for p in operation.path_places for t in draft.named.get(p, ()) if t.kind != operation.kind}
        for index, entity in enumerate(sent or [{}]):
            thing = Thing(operation.kind, fields_of(entity), dict(parents))
            thing.made_by = f"{operation.method} {exchange.request.path}"
            if place := operation.own_place:
                thing.fields[operation.references[place].key.fields[0]] = at(draft.arguments, place)
            if len(answers) == max(len(sent), 1):
                thing.show(answers[index])
            elif exchange.location and exchange.status == 201 and "id" not in thing.fields:
                thing.fields["id"] = exchange.location.partition("?")[0].rstrip("/").rpartition("/")[2]
            _link(draft, thing)
            yield thing

    def _identified(self, draft: Draft, thing: Thing) -> Thing:
        """An answer that shows no id leaves the thing to be found in its list, by a text that only it has."""
        if not keys_of(fields_of(thing.entity), thing.kind) and not isinstance(draft.arguments[BODY], list):
            for operation in self.reader.lists_of(thing)[:1]:
                rows = self.reader.rows(operation, addressed(operation, thing.context))
                marked = [row for row in rows if _bears_the_mark(draft, row)]
                known = self._world.of(thing.kind, own=True)
                for row in [row for row in marked if not any(is_same(old, row) for old in known)] or marked:
                    thing.show(row)
        keys = keys_of(thing.fields, thing.kind)
        if keys and is_id(keys[0], thing.kind):
            thing.fields.setdefault("id", thing.fields[keys[0]])
        for place, (lender, *_) in draft.named.items():
            if place[0] != PATH and name_of(place) in keys:  # Its key begins with another thing's.
                thing.borrowed[name_of(place)] = lender, draft.operation.references[place].key.fields[0]
        return thing

    def _twin_of(self, thing: Thing) -> Thing | None:
        """A create may answer with an entity that was there before."""
        keys = keys_of(thing.fields, thing.kind)
        keys = keys[:1] if keys and is_id(keys[0], thing.kind) else keys[:3]
        for old in [*self._world.of(thing.kind, own=False), *self._world.of(thing.kind, own=True)]:
            shared = [key for key in keys if key in old.fields]
            if (
                shared
                and old.fits(thing.context)
                and all(text_of(old.value(k)) == text_of(thing.value(k)) for k in shared)
            ):
                return old
        return None

    def _may_change(self, draft: Draft) -> bool:
        if not draft.targets or not all(thing.is_own for thing in draft.targets):
            return False
        if self._mentions_others(draft):
            return False
        named = [(place, thing) for place in draft.operation.path_places for thing in draft.named.get(place, ())]
        return all(thing.is_gone or self._is_at(draft, *pair) for pair in named if (thing := pair[1]) in draft.targets)

    def _mentions_others(self, draft: Draft) -> bool:
        """A call on a whole collection may act on whatever it names, also in a member that is not understood."""
        operation = draft.operation
        if operation.own_place:
            return False
        mentioned: set[str] = set()
        for place, value in members_of(draft.arguments).items():
            if place not in draft.named and isinstance(value, list | str):  # A lone number is taken for a quantity.
                mentioned.update(map(text_of, value if isinstance(value, list) else [value]))
        parents = {thing.kind: thing for thing in draft.parents}
        others = (other for other in self._world.of(operation.kind, own=False) if other.fits(parents))
        keys = (text_of(other.value(name)) for other in others for name in keys_of(other.fields, other.kind))
        return not mentioned.isdisjoint(keys)

    def _is_at(self, draft: Draft, place: Pointer, thing: Thing) -> bool:
        """Whether the path, as far as this place, leads to this thing and not to somebody else's of the same number."""
        if place != [other for other in draft.operation.targets if other[0] == PATH][-1]:
            return True
        count = int(place[1]) + 1
        prefix = "{}".join(blank_template(draft.operation.template).split("{}")[:count]) + "{}"
        for read in self.reader.items_of(thing):
            if blank_template(read.template).removesuffix(".json").rstrip("/") == prefix and read.paths:
                arguments = read.model.arguments | {PATH: draft.arguments[PATH][:count]}
                proof = thing, read.request(arguments).url
                exchange = None if proof in self._proven else self.reader.read(read, arguments)
                if exchange and has_data(exchange) and is_same(thing, next(entities_in(exchange.body), None)):
                    self._proven.add(proof)
                return proof in self._proven
        key, value = draft.operation.references[place].key, text_of(at(draft.arguments, place))
        names = key.fields[:1] if key.is_settled else key.fields
        others = [other for other in self._world.of(thing.kind, own=False) if other.fits(draft.context)]
        return not any(text_of(other.value(name)) == value for other in others for name in names)

    def _note_change(self, draft: Draft, thing: Thing, exchange: Exchange) -> None:
        operation, entity = draft.operation, next(entities_in(exchange.body), None)
        if operation.kind != thing.kind:
            return
        thing.is_gone |= operation.removes
        for place in (place for place in operation.members | operation.extras if place not in operation.references):
            name, value = name_of(place).removeprefix("new_"), at(draft.arguments, place)
            if len(draft.targets) == 1 and is_key(value) and name in keys_of(thing.fields, thing.kind):
                old, thing.fields[name] = thing.fields[name], value
                if not (is_same(thing, entity) or self.reader.look(thing)):  # The new name was not taken up.
                    thing.fields[name] = old
        if is_same(thing, entity):
            thing.fields |= fields_of(entity)

    def _send(self, draft: Draft) -> Exchange | None:
        operation, headers = draft.operation, []
        if self._has_coarse_stamps and self.readbacks.is_close(operation):
            self._session.let_the_clock_turn()
        recorded = dict(operation.model.headers)
        if "if-match" in recorded and draft.targets and self.reader.look(draft.targets[0]) and draft.targets[0].etag:
            headers.append(("if-match", draft.targets[0].etag))
        if "idempotency-key" in recorded:  # Not by the seed, or a second run would be taken for the first.
            headers.append(("idempotency-key", str(uuid.uuid4())))
        return self._session.write(operation, operation.request(draft.arguments, tuple(headers)))


def _is_stamped_by_the_second(thing: Thing) -> bool:
    stamps = (read_clock(value) for name, value in thing.fields.items() if not CHANGED.isdisjoint(terms(name)))
    return any(stamp and stamp[1].resolution == 1 for stamp in stamps)


def _bears_the_mark(draft: Draft, entity: object) -> bool:
    return not draft.invented.isdisjoint(value for value in fields_of(entity).values() if isinstance(value, str))


def _link(draft: Draft, thing: Thing) -> None:
    operation = draft.operation
    for place, things in draft.named.items():
        if place in operation.targets or (place[0] == PATH and place != operation.own_place):
            continue
        if operation.kind == thing.kind:  # A member of its own.
            thing.links[name_of(place)] = things
        elif operation.deletes:
            thing.links = {name: [old for old in olds if old not in things] for name, olds in thing.links.items()}
        else:
            thing.links[str(operation)] = [*thing.links.get(str(operation), []), *things]
