"""Checking one later read against the copy of the state, and passing the result on to the writes that it exercises."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping

from statecast.capture import Record, Route
from statecast.engine.calls import locate, recorded_call
from statecast.engine.reads import Listed, is_listed, query_of, show_item, show_list
from statecast.errors import Refusal
from statecast.gate.comparison import difference, ignored_in
from statecast.gate.evidence import Difference, Evidence, Findings, Mismatch
from statecast.gate.ledger import Effect, Ledger
from statecast.gate.taint import Taint, are_related
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.model.types import where_of
from statecast.model.views import ItemView, ListView, View
from statecast.rules.facts import Call
from statecast.state import Entity, Key, Where
from statecast.values import MISSING, Json, Pointer, at

ABSENT = (400, 404, 410)


def is_absence(record: Record) -> bool:
    return record.status in ABSENT or (record.succeeded and record.answer_is_json and record.answer is None)


class Checker:
    def __init__(self, model: Model, evidence: Evidence) -> None:
        self.model, self.evidence, self.state = model, evidence, model.start
        self.ledger, self.taint, self.findings = Ledger(), Taint(), Findings()
        self.writes: list[tuple[str, Record, set[str]]] = []  # The modelled ones so far, with the types they wrote.
        self._last_check: dict[tuple[str, Key | Where], int] = {}  # How many writes had been made by then.
        self._failed_lists: set[tuple[str, Where]] = set()
        self._spans: dict[str, list[tuple[float, float, Key]]] = defaultdict(list)
        for position, outcomes in sorted(evidence.outcomes.items()):
            record = model.capture.records[position]
            for each in outcomes:
                self._spans[each.type].append((record.start, record.end, each.key or each.old_key or ()))
        self._longest = max((end - start for spans in self._spans.values() for start, end, _ in spans), default=0)

    def read(self, route: Route, record: Record) -> None:
        view = self.model.views.get(route.tool)
        if view is None or (record.answer_problem and not is_absence(record)):
            return
        if isinstance(view, ItemView):
            self._item(view, recorded_call(route, record), record)
        elif record.succeeded:
            self._list(view, recorded_call(route, record), record)

    def take(self, type_: str, old_key: Key, key: Key | None, fields: Mapping[str, Json]) -> None:
        """The copy takes recorded values, or drops the entity."""
        old = self.state.get(type_, old_key)
        if key is None:
            self.state = self.state.swap(old, None) if old else self.state
            return
        merged = {
            name: value for name, value in {**(old.fields if old else {}), **fields}.items() if value is not MISSING
        }
        if key != old_key and (rival := self.state.get(type_, key)):
            self.state = self.state.swap(rival, None)
        self.state = self.state.swap(old, Entity(type_, key, merged, old.position if old else self.state.next_position))

    def write_answer(self, tool: str, plan: Plan, record: Record, found: Difference | None) -> None:
        if found:
            self.findings.misanswered.add(tool)
            self.findings.mismatches.append(Mismatch(record, tool, "", found, (tool,)))

    def _overlaps_write(self, record: Record, type_: str, key: Key | None = None) -> bool:
        spans = self._spans[type_]
        near = spans[bisect_left(spans, (record.start - self._longest,)) : bisect_left(spans, (record.end,))]
        return any(record.start < end and key in (None, written) for _, end, written in near)

    def _item(self, view: ItemView, call: Call, record: Record) -> None:
        absent = is_absence(record) or (view.absence is not None and record.status == view.absence.status >= 400)
        query = query_of(view, call)
        if not (absent or (record.succeeded and query)):
            return
        held = locate(self.state, view.type, view.addresses, call)
        shown = None if absent else next(iter(self.evidence.shown.get(record.position, ())), None)
        if not held and self.model.types[view.type].is_document:
            return
        if held:
            key, effects = held.key, self.ledger.pending_for_item(view.type, held.key)
        else:
            wheres = [where_of(address, call) for address in view.addresses]
            effects = self.ledger.pending_deletes(view.type, lambda entity: any(map(entity.meets, wheres)))
            key = effects[0].entity.key if effects else shown[0] if shown else ()
        if self._overlaps_write(record, view.type, key) or not self.taint.checks_item(view.type, key):
            return
        if not held and shown and not effects and self._may_adopt(view.type, key):
            self.take(view.type, key, key, shown[1])
            return
        found = None
        if held and query and not absent:
            found = self._compare_item(view, call, record, held)
        elif held or not absent:
            found = Difference((), held.fields if held else MISSING, MISSING if absent else record.answer)
        if key in self.taint.unknown[view.type]:
            self.taint.unknown[view.type].discard(key)
            self._judge_sent_members(view, record, effects, held, shown[1] if shown else None, found)
        elif found:
            self._fail(view, call.tool, record, key, effects, found)
        else:
            self._confirm(record, [each for each in effects if self._shows(view, each)])
        for effect in effects:
            effect.item_checked = (bool(found) or self._shows(view, effect)) and not self._taught(record, effect)
        self._last_check[view.type, key] = len(self.writes)
        if shown and found:
            self.take(view.type, key, key, shown[1])
        elif absent and held:
            self.take(view.type, key, None, {})

    def _may_adopt(self, type_: str, key: Key) -> bool:
        """An entity that nothing modelled made: an unmodelled write did, or it was there and never listed."""
        listed = is_listed(self.model, self.state, self.model.types[type_], tuple(enumerate(key[:-1])), True)
        return not self.ledger.was_written(type_, key) and (self.taint.happened or not listed)

    def _compare_item(self, view: ItemView, call: Call, record: Record, held: Entity) -> Difference | None:
        query = query_of(view, call)
        assert query
        try:
            body = show_item(self.model, self.state, view, call, held, query).body
        except Refusal:
            lacking = min(view.projection.stored - held.fields.keys(), default="")
            return Difference((*view.pointer, lacking), MISSING, at(record.answer, (*view.pointer, lacking)))
        return difference(body, record.answer, ignored_in(self.model, view, view.pointer))

    def _judge_sent_members(
        self,
        view: ItemView,
        record: Record,
        effects: list[Effect],
        held: Entity | None,
        shown: Mapping[str, Json] | None,
        found: Difference | None,
    ) -> None:
        """An unmodelled write may explain the rest of the entity, and all of it for the writes that it followed."""
        if found is None:
            self._confirm(record, [each for each in effects if self._shows(view, each)])
        elif held and shown is not None:
            fields = self.model.reader(self.state).complete(held)
            for effect in effects:
                sent = [each for each in effect.sent & (effect.fields or effect.sent) if str(each[0]) in shown]
                differing = (difference(at(fields, each), at(shown, each), set(), each) for each in sent)
                if (wrong := next(filter(None, differing), None)) is None:
                    self._confirm(record, [effect] if sent else [])
                elif not effect.excused_for_item:
                    self._fail(view, effect.tool, record, held.key, [effect], wrong)

    def _shows(self, view: View, effect: Effect) -> bool:
        """Whether a read of the effect's entity through this view shows anything of the effect."""
        if not effect.is_update:
            return True
        visible = view.projection.stored - self.model.types[view.type].volatile
        return any(field[0] in visible for field in effect.fields & effect.changed or _below(effect))

    def _list(self, view: ListView, call: Call, record: Record) -> None:
        where = where_of(view.address, call)
        scope = tuple(text for part, text in where if isinstance(part, int))
        if (view.type, where) in self._failed_lists or not self.taint.checks_list(view.type, scope):
            return
        if self._overlaps_write(record, view.type):
            return
        found: Difference | None
        try:
            if (listed := show_list(self.model, self.state, view, call)) is None:
                return
            found = self._compare_list(view, listed, record)
        except Refusal:
            listed, found = None, Difference((), MISSING, record.answer)
        effects = self.ledger.pending_for_list(view.type, where)
        if found:
            if not self.taint.unknown[view.type] or any(not each.excused_for_list for each in effects):
                self._fail(view, call.tool, record, where, effects, found)
            self._failed_lists.add((view.type, where))
        elif listed:
            keys = {key for key, _ in self.evidence.shown.get(record.position, ())} & {e.key for e in listed.shown}
            shown = [each for each in effects if self._list_shows(view, listed, keys, each)]
            self._confirm(record, shown)
            self.ledger.settle_list(view.type, where, (each for each in shown if not self._taught(record, each)))
        self._last_check[view.type, where] = len(self.writes)

    def _compare_list(self, view: ListView, listed: Listed, record: Record) -> Difference | None:
        envelope = next((e for e in view.envelopes if isinstance(at(record.answer, e.pointer or ()), list)), None)
        pointer, unknown = envelope.pointer or () if envelope else view.pointer, self.taint.unknown[view.type]
        ignored = ignored_in(self.model, view, pointer) | set(envelope.vague if envelope else ())
        ordered = listed.page and (view.habits.order or listed.query.sort) and not unknown
        ours, theirs = at(listed.result.body, pointer), at(record.answer, pointer)
        keys = [key for key, _ in self.evidence.shown.get(record.position, ())]
        if ordered or not (isinstance(ours, list) and isinstance(theirs, list) and len(keys) == len(theirs)):
            return difference(listed.result.body, record.answer, ignored)
        members = {entity.key: member for entity, member in zip(listed.shown, ours, strict=True)}
        for index, (key, member) in enumerate(zip(keys, theirs, strict=True)):
            expected = members.pop(key, MISSING)
            deleted = self.ledger.was_written(view.type, key) and not self.state.get(view.type, key)
            if key not in unknown and (listed.page or deleted or expected is not MISSING):
                if found := difference(expected, member, ignored, (*pointer, index)):
                    return found
        extra = [member for key, member in members.items() if key not in unknown]
        return Difference((*pointer, len(theirs)), extra[0], MISSING) if extra and listed.page else None

    def _list_shows(self, view: ListView, listed: Listed, keys: set[Key], effect: Effect) -> bool:
        if effect.entity.key in self.taint.unknown[view.type]:
            return False
        if effect.new and effect.new.key in keys:
            return self._shows(view, effect)
        if not (page := listed.page) or page.offset or page.has_more or effect.old is None:
            return False
        return bool(view.habits.run(page.call, page.reader, [effect.old], listed.query).matched)

    def _confirm(self, record: Record, effects: Iterable[Effect]) -> None:
        for tool in dict.fromkeys(each.tool for each in effects if each.direct and not self._taught(record, each)):
            ordinals = self.findings.confirmed.setdefault(tool, [])
            if record.ordinal not in ordinals[-1:]:
                ordinals.append(record.ordinal)

    def _taught(self, record: Record, effect: Effect) -> bool:
        return self.evidence.observed_in.get((effect.record.position, effect.entity.type)) == record.position

    def _fail(
        self, view: View, tool: str, record: Record, subject: Key | Where, effects: list[Effect], found: Difference
    ) -> None:
        since = self.writes[self._last_check.get((view.type, subject), 0) :]
        is_list = isinstance(view, ListView)
        for effect in effects:
            if not self._taught(record, effect) and not (
                effect.excused_for_list if is_list else effect.excused_for_item
            ):
                self.findings.contradicted.setdefault(effect.tool, record.ordinal)
        for written, write, _ in () if effects else since:
            if are_related(write.path, record.path):
                self.findings.side_effect.setdefault(written, record.ordinal)
        type_ = self.model.types[view.type]
        near = {view.type, *(link.target for link in type_.links), *(link.source for link in type_.incoming)}
        suspects = [written for written, _, types in since if types & near] or [written for written, *_ in since]
        self.findings.mismatches.append(Mismatch(record, tool, view.type, found, tuple(dict.fromkeys(suspects))))


def _below(effect: Effect) -> set[Pointer]:
    """The changes under the objects that a document write replaced."""
    return {field for field in effect.changed if any(field[: len(kept)] == kept for kept in effect.fields)}
