"""The tolerant gate: every record in order, with each difference held against one field and not against a tool.

A record is checked in two steps. First the entities that it shows are compared with the copy's, field by field, and
the copy takes the recorded values. Then the engine answers the call, and what still differs is the fault of the view or
the reply. Only a difference in what exists can contradict a write.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from statecast.capture import Record, Route
from statecast.engine.calls import locate, recorded_call
from statecast.engine.reads import Listed, query_of, show_item, show_list
from statecast.engine.results import Result
from statecast.engine.transaction import Change, Transaction
from statecast.errors import Refusal
from statecast.gate.blame import NEIGHBOUR, OWN, Cause, Chronicle, Moved, Showing
from statecast.gate.checks import is_absence
from statecast.gate.comparison import as_asked, differences, ignored_in
from statecast.gate.evidence import Difference, Evidence, Mismatch
from statecast.gate.replica import Replica
from statecast.gate.taint import are_related
from statecast.model import Model
from statecast.model.types import VALUE, Projection, shown_name, where_of
from statecast.model.views import ItemView, ListView, View
from statecast.rules.facts import Call
from statecast.state import Entity, Key
from statecast.values import MISSING, Json, Pointer, at, generalised, nodes, overlap, put, text_of
from statecast.values.words import looks_random, stems


@dataclass(slots=True)
class Audit:
    """What the replay found. Records are named by their ordinals."""

    confirmed: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # By write tool.
    contradicted: dict[str, int] = field(default_factory=dict)
    moved: Moved = field(default_factory=dict)
    # By tool and place in its answer, the writes after which it differs. With none, it differs from the start.
    misanswered: dict[tuple[str, Pointer], set[str]] = field(default_factory=dict)
    rewritten: list[tuple[str, Key, Pointer, int]] = field(default_factory=list)  # What updates wrote, and when.
    mismatches: list[Mismatch] = field(default_factory=list)
    chronicle: Chronicle = field(default_factory=Chronicle)


def audit(model: Model, evidence: Evidence) -> Audit:
    return _Auditor(model, evidence).run()


class _Auditor:
    def __init__(self, model: Model, evidence: Evidence) -> None:
        self.model, self.evidence, self.replica = model, evidence, Replica(model, evidence)
        self.found = Audit()
        self.chronicle = self.found.chronicle
        self.unexplained: list[Record] = []  # The writes that no plan ran.
        self.removed: dict[str, dict[Key, tuple[str, Record, Entity]]] = defaultdict(dict)  # By a write of its own.
        self.unseen_removals: dict[str, set[Key]] = defaultdict(set)
        self.differing: dict[tuple[str, Key], list[Difference]] = {}  # A derived value goes on differing.
        self.odd_members: set[tuple[str, Key]] = set()
        self.checked: dict[str, int] = {}
        self.views = {tool: _without_rivals(view) for tool, view in model.views.items()}

    def run(self) -> Audit:
        routes = {record: route for route in self.model.capture.routes for record in route.records}
        for record in self.model.capture.records:
            if route := routes.get(record):
                (self._write if route.changes_state else self._read)(route, record)
        for type_, place in self.found.moved:
            self.found.moved[type_, place] = self.chronicle.blame(type_, place)
        return self.found

    def _write(self, route: Route, record: Record) -> None:
        plan = self.model.plans.get(route.tool)
        if plan and is_absence(record) and record.status != 400:
            gone = locate(self.replica.deleted, plan.type, plan.addresses, recorded_call(route, record))
            self._confirm_removal(plan.type, gone.key if gone else (), record)
        result = self.replica.write(route, record)
        if result is None or plan is None or self.replica.last is None:
            self.unexplained += [] if record.rejected or route.is_session else [record]
            return
        self._note(route.tool, record, self.replica.last)
        missed: list[Pointer] = []
        for outcome in self.evidence.outcomes.get(record.position, ()):
            if outcome.key and outcome.shown:
                missed += self._show(route.tool, record, outcome.type, outcome.key, outcome.shown)
        if record.answer_problem or "stale" in result.provenance:
            return
        forms = [case.reply.form for case in plan.cases if case.reply]
        volatile = self.model.types[plan.type].volatile if plan.type else ()
        ignored = {(*form.pointer, name) for form in forms for name in volatile}
        for found in self._unexcused(result, result.body, record, ignored):
            if not any(_shows(form.projection, form.pointer, found.pointer, missed) for form in forms):
                self._misanswered(route.tool, "", record, found, [route.tool], _place(found))

    def _note(self, tool: str, record: Record, transaction: Transaction) -> None:
        chronicle, position = self.chronicle, record.position
        chronicle.calls[tool].append(position)
        for change in transaction.changes:
            entity = change.new or change.old
            assert entity
            self._note_fields(change, position)
            if change.facts is None:
                continue
            if change.new is None:
                self.removed[entity.type][entity.key] = tool, record, entity
                self.unseen_removals[entity.type].add(entity.key)
            elif change.old is None or change.old.key != entity.key:
                self.removed[entity.type].pop(entity.key, None)
                chronicle.showings[entity.type][entity.key].append(Showing(position - 1, record.ordinal, None))
            chronicle.near[entity.type, entity.key].append((position, Cause(OWN, tool)))
            for link in self.model.types[entity.type].links:
                versions = filter(None, (change.old, change.new))
                for key in {target.key for each in versions for target in link.targets(transaction.state, each)}:
                    chronicle.near[link.target, key].append((position, Cause(NEIGHBOUR, tool, link)))

    def _note_fields(self, change: Change, position: int) -> None:
        for pointer, rule in change.rules if change.old else ():
            if change.old and (change.facts is None or rule.taken(change.facts).writes):
                self.found.rewritten.append((change.old.type, change.old.key, pointer, position))

    def _read(self, route: Route, record: Record) -> None:
        view = self.views.get(route.tool)
        if view is None or (record.answer_problem and not is_absence(record)):
            return
        call = recorded_call(route, record)
        shown = self.evidence.shown.get(record.position, ())
        if self.replica.running.overlap(record, view.type, shown[0][0] if isinstance(view, ItemView) and shown else ()):
            return
        missed: list[Pointer] = []
        for key, fields in shown:
            whole = dict.fromkeys(view.projection.stored, MISSING) if not (view.projection.part or route.sparse) else {}
            missed += self._show(route.tool, record, view.type, key, whole | dict(fields))
        try:
            if isinstance(view, ItemView):
                self._item(view, call, record, missed)
            elif record.succeeded and (listed := show_list(self.model, self.replica.state, view, call)):
                self._list(view, call, record, listed, missed)
        except Refusal:
            pass  # Serving declines it too, which is no wrong answer.
        self.checked[route.tool] = record.position

    def _show(self, tool: str, record: Record, type_: str, key: Key, shown: Mapping[str, Json]) -> list[Pointer]:
        """Compares one entity, which then takes the recorded values. Gives the fields that differ."""
        replica, chronicle = self.replica, self.chronicle
        moved: list[Pointer] = []
        excused: list[Pointer] = []
        if (held := replica.state.get(type_, key)) is None:
            self._reappeared(tool, record, type_, key, shown)
        else:
            reader = self.model.reader(replica.state)
            fields, uncertain = reader.complete(held), reader.uncertain_so_far(held)
            ours = {name: fields[name] for name in shown if name in fields}
            found = list(differences(ours, {name: shown[name] for name in ours}, self._volatile(tool, type_)))
            for one in found:
                place = _place(one)
                is_known = one in self.differing.get((type_, key), ()) or any(overlap(place, at) for at in uncertain)
                if is_known or self._is_explained(held, place):
                    excused.append(place)
                elif place not in moved:
                    moved.append(place)
                    self._moved(tool, record, held, one)
            self.differing[type_, key] = found
            self._confirm(record, type_, key)
        chronicle.showings[type_][key].append(Showing(record.position, record.ordinal, shown, (*moved,), (*excused,)))
        if held is None or held.uncertain or any(held.fields.get(name, MISSING) is not shown[name] for name in shown):
            replica.take(type_, key, shown)
        return moved + excused

    def _volatile(self, tool: str, type_: str) -> set[Pointer]:
        kind, view = self.model.types[type_], self.model.views.get(tool)
        own = {(VALUE, *pointer) for pointer in view.volatile} if view and kind.is_document else set()
        return own | {(name,) for name in kind.volatile}

    def _moved(self, tool: str, record: Record, held: Entity, found: Difference) -> None:
        if (held.type, _place(found)) not in self.found.moved:
            self.found.moved[held.type, _place(found)] = {}
            since = self.chronicle.last_shown(held.type, held.key, str(found.pointer[0]))
            near = [cause.tool for cause in self.chronicle.near_between(held.type, held.key, since, record.position)]
            after = tuple(dict.fromkeys(near or self.chronicle.tools_between(since, record.position)))
            pointer = (shown_name(found.pointer[0]), *found.pointer[1:])[self.model.types[held.type].is_document :]
            self.found.mismatches.append(Mismatch(record, tool, held.type, found._replace(pointer=pointer), after))

    def _confirm(self, record: Record, type_: str, key: Key) -> None:
        since = self.chronicle.last_shown(type_, key)
        for cause in self.chronicle.near_between(type_, key, since - 1, record.position):
            if cause.distance == OWN and record.ordinal not in self.found.confirmed[cause.tool][-1:]:
                self.found.confirmed[cause.tool].append(record.ordinal)

    def _confirm_removal(self, type_: str, key: Key, record: Record) -> None:
        if key in self.unseen_removals[type_]:
            self.unseen_removals[type_].discard(key)
            self.found.confirmed[self.removed[type_][key][0]].append(record.ordinal)

    def _unexplained_since(self, position: int) -> list[Record]:
        recent = []
        for record in reversed(self.unexplained):
            if record.position <= position:
                break
            recent.append(record)
        return recent

    def _is_explained(self, held: Entity, place: Pointer) -> bool:
        """Whether a write that is not served moved it. One that is served and came as near stays under suspicion."""
        since = self.chronicle.last_shown(held.type, held.key, str(place[0]))
        if not (writes := self._unexplained_since(since)):
            return False
        near = self.chronicle.near_between(held.type, held.key, since, len(self.model.capture.records))
        if not any(cause.distance == OWN for cause in near):
            return True
        path, words = self._path(held), stems(shown_name(place[0]))
        for write in (write for write in writes if are_related(write.path, path)):
            said = stems(" ".join([write.path, *(str(pointer[-1]) for pointer, _ in nodes(write.body, 3))]))
            if said & words:
                return True
        return False

    def _path(self, entity: Entity) -> str:
        return f"{self.model.types[entity.type].collection(entity.key)}/{entity.key[-1]}"

    def _reappeared(self, tool: str, record: Record, type_: str, key: Key, shown: Mapping[str, Json]) -> None:
        """A record shows an entity that the copy lacks."""
        if removal := self.removed[type_].pop(key, None):
            self.unseen_removals[type_].discard(key)
            if not any(self._may_touch(write, removal[2]) for write in self._unexplained_since(removal[1].position)):
                self._contradict(removal[0], tool, type_, record, Difference((), MISSING, dict(removal[2].fields)))
        elif isinstance(self.model.views.get(tool), ListView):
            self._odd_member(tool, record, type_, key, Difference((), MISSING, at(shown, ("id",))))

    def _may_touch(self, write: Record, entity: Entity) -> bool:
        sent = {text_of(value) for _, value in nodes(write.body, 3)}
        return are_related(write.path, self._path(entity)) or entity.key[-1] in sent

    def _contradict(self, write: str, tool: str, type_: str, record: Record, found: Difference) -> None:
        self.found.contradicted.setdefault(write, record.ordinal)
        self.found.mismatches.append(Mismatch(record, tool, type_, found, (write,)))

    def _item(self, view: ItemView, call: Call, record: Record, missed: list[Pointer]) -> None:
        replica = self.replica
        held = locate(replica.state, view.type, view.addresses, call)
        if is_absence(record) or (view.absence is not None and record.status == view.absence.status >= 400):
            if held and record.status != 400:
                self._vanished(call.tool, record, held)
            elif gone := locate(replica.deleted, view.type, view.addresses, call):
                self._confirm_removal(view.type, gone.key, record)
        elif held and record.succeeded and (query := query_of(view, call)):
            result = show_item(self.model, replica.state, view, call, held, query)
            for found in self._unexcused(result, result.body, record, ignored_in(self.model, view, view.pointer)):
                if not _shows(view.projection, view.pointer, found.pointer, missed):
                    self._view_differs(view, call.tool, record, found, _place(found))

    def _vanished(self, tool: str, record: Record, held: Entity) -> None:
        since = self.chronicle.last_shown(held.type, held.key)
        near = self.chronicle.near_between(held.type, held.key, since, record.position)
        own = [cause.tool for cause in near if cause.distance == OWN]
        found = Difference((), held.fields, MISSING)
        if held.is_stale or self._unexplained_since(since):
            pass
        elif own:
            self._contradict(own[-1], tool, held.type, record, found)
        else:
            self._misanswered(tool, held.type, record, found, self._suspects(held.type, since, record), ())
        self.replica.drop(held.type, held.key)

    def _list(self, view: ListView, call: Call, record: Record, listed: Listed, missed: list[Pointer]) -> None:
        keys = [key for key, _ in self.evidence.shown.get(record.position, ())]
        envelope = next((e for e in view.envelopes if isinstance(at(record.answer, e.pointer or ()), list)), None)
        array = (envelope.pointer or ()) if envelope else view.pointer
        ours, theirs = at(listed.result.body, array), at(record.answer, array)
        self._confirm_removals(view, call, record, listed)
        body, is_stale = listed.result.body, "stale" in listed.result.provenance
        if isinstance(ours, list) and isinstance(theirs, list):
            if len(keys) != len(theirs):
                return
            members = {entity.key: member for entity, member in zip(listed.shown, ours, strict=True)}
            if members.keys() != set(keys):
                self._other_members(view, call.tool, record, listed, keys)
                return
            if list(members) != keys and not is_stale and (view.habits.order or listed.query.sort):
                self._view_differs(view, call.tool, record, Difference(array, [*members], keys), ())
            body = put(body, array, [members[key] for key in keys])
        for found in self._unexcused(listed.result, body, record, ignored_in(self.model, view, array)):
            is_member = found.pointer[: len(array)] == array and len(found.pointer) > len(array)
            if not (
                is_stale
                or (is_member and _shows(view.projection, found.pointer[: len(array) + 1], found.pointer, missed))
            ):
                self._view_differs(view, call.tool, record, found, _place(found))

    def _confirm_removals(self, view: ListView, call: Call, record: Record, listed: Listed) -> None:
        """A whole list confirms the deletes of the entities that it would have held."""
        page, where = listed.page, where_of(view.address, call)
        for key in list(self.unseen_removals[view.type]):
            old = self.removed[view.type][key][2] if key in self.removed[view.type] else None
            if old is None or not old.meets(where):
                continue
            if page is None:
                is_missed = any(
                    key in line.members and line.record.query == record.query for line in view.lines.values()
                )
            else:
                is_missed = not page.is_cut and bool(view.habits.run(call, page.reader, [old], listed.query).matched)
            if is_missed:
                self._confirm_removal(view.type, key, record)

    def _other_members(self, view: ListView, tool: str, record: Record, listed: Listed, keys: list[Key]) -> None:
        page = listed.page
        ours = {entity.key for entity in listed.shown}
        for key in sorted(ours.symmetric_difference(keys)) if page and "stale" not in listed.result.provenance else ():
            self._odd_member(tool, record, view.type, key, Difference(view.pointer, len(ours), len(keys)))
        if page and len(page.shown) == len(page.whole):
            for key in ours.difference(keys):
                self.replica.drop(view.type, key)

    def _odd_member(self, tool: str, record: Record, type_: str, key: Key, found: Difference) -> None:
        if (tool, key) in self.odd_members:
            return
        self.odd_members.add((tool, key))
        since = self.chronicle.last_shown(type_, key)
        since = self.checked.get(tool, -1) if since in (-1, record.position) else since
        near = [cause.tool for cause in self.chronicle.near_between(type_, key, since - 1, record.position)]
        suspects = near or self._suspects(type_, since, record)
        if not self._unexplained_since(since) and (suspects or found.expected is not MISSING):
            self._misanswered(tool, type_, record, found, suspects, ())

    def _view_differs(self, view: View, tool: str, record: Record, found: Difference, place: Pointer) -> None:
        since = self.checked.get(tool, -1)
        if (tool, place) not in self.found.misanswered and not self._unexplained_since(since):
            self._misanswered(tool, view.type, record, found, self._suspects(view.type, since, record), place)

    def _suspects(self, type_: str, since: int, record: Record) -> list[str]:
        """The tools called since then: those that write this type or a linked one, else all."""
        kind = self.model.types[type_]
        near = {type_, *(link.target for link in kind.links), *(link.source for link in kind.incoming)}
        called = self.chronicle.tools_between(since, record.position)
        return [tool for tool in called if self.model.plans[tool].type in near] or called

    def _misanswered(
        self, tool: str, type_: str, record: Record, found: Difference, after: list[str], place: Pointer
    ) -> None:
        if (tool, place) not in self.found.misanswered:
            self.found.mismatches.append(Mismatch(record, tool, type_, found, tuple(dict.fromkeys(after))))
        known = self.found.misanswered.get((tool, place))
        self.found.misanswered[tool, place] = {*(known or ()), *after} if after and known != set() else set()

    @staticmethod
    def _unexcused(result: Result, body: Json, record: Record, ignored: set[Pointer]) -> Iterable[Difference]:
        guesses = [generalised(guess) for guess in result.uncertain if guess]
        found = differences(as_asked(record, body), record.answer, ignored)
        return [one for one in found if not any(overlap(guess, one.pointer) for guess in guesses)]


def _without_rivals(view: View) -> View:
    """A rival order would make a list stale, and so excuse whatever else is wrong with it."""
    return replace(view, habits=replace(view.habits, rivals=())) if isinstance(view, ListView) else view


def _place(found: Difference) -> Pointer:
    """Where the like of a difference will be. A member named by an id stands for all of its kind."""
    steps = generalised(found.pointer)
    named_by_id = (index for index, step in enumerate(steps) if str(step).isdigit() or looks_random(str(step)))
    return steps[: next(named_by_id, len(steps))] or steps


def _shows(projection: Projection | None, root: Pointer, place: Pointer, fields: list[Pointer]) -> bool:
    stored = projection.field_at(place, root) if projection else None
    return stored is not None and any(overlap(stored, each) for each in fields)
