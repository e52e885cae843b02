"""Whose fault each difference of a replay is.

A difference counts against the file unless a write that was not applied may explain it: one that is withheld, declined
or misanswered, is related to the call, and names the entity that differs. A difference in a learned answer counts only
if the file made it, or took over the write that it comes from.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from statecast.gate.evidence import Difference
from statecast.gate.pairing import scalars
from statecast.gate.replay import Step
from statecast.model import Model
from statecast.rulesfile.handlers import Failed, FieldHandler, RouteHandler
from statecast.state import Key
from statecast.values import ANY, Json, Pointer, at, generalised, text_of
from statecast.values.words import words

_NAMING = frozenset({"id", "ids", "uid", "uuid", "key", "keys", "name", "number", "slug", "pk"})


@dataclass(slots=True)
class Refutation:
    line: int
    step: Step
    differences: Sequence[Difference] = ()  # None when a function raised or the call was refused.
    writer: Step | None = None  # The last write before it that may be the cause.
    followers: list[Refutation] = field(default_factory=list)


class Unchecked(NamedTuple):
    step: Step
    reason: str  # "declined", "uncertain", "stale", "overlapping", "unusable" or "waiting".
    cause: Step | None = None  # The write that it is waiting for.


class Suspect(NamedTuple):
    """A place in a learned read's answer that was wrong after a handler's write, whoever is at fault."""

    read: str
    place: Pointer  # Empty for its status or its members.
    write: str


class Blame:
    def __init__(self, model: Model, steps: Sequence[Step], baseline: Sequence[Step], start_line: int) -> None:
        """`baseline` is the replay of what was learned, without the file."""
        self.model, self.start_line = model, start_line
        self.baseline = {step.record: step for step in baseline}
        self.handlers: Mapping[str, RouteHandler] = model.written.handlers  # type: ignore[assignment]
        derivations = (derivation for derived in model.derived.values() for derivation in derived.values())
        self.fields = [derivation for derivation in derivations if isinstance(derivation, FieldHandler)]
        self.id_fields = {type_.id_field for type_ in model.types.values() if not type_.is_document} | {"id"}
        self.writes = [step for step in steps if self._is_write(step)]
        self.mentions = {step.record: self._mentions(step) for step in self.writes}
        self.unapplied: list[Step] = []
        self.handled: list[Step] = []
        self.refutations: list[Refutation] = []
        self.unchecked: list[Unchecked] = []
        self.passed: list[Step] = []  # A handler's, with every value compared.
        self.suspects: set[Suspect] = set()
        self._handled_before: dict[object, int] = {}
        for step in steps:
            self._judge(step)

    def _is_write(self, step: Step) -> bool:
        route = self.model.routes[step.call.tool]
        return route.changes_state and not route.is_session and not step.record.rejected

    def _judge(self, step: Step) -> None:
        is_own, refuted = step.call.tool in self.handlers, len(self.refutations)
        if isinstance(step.refusal, Failed):
            self._refute(step, step.refusal.lines[-1], ())
        elif is_own:
            self._judge_handler(step)
        elif step.result and step.result.provenance["source"] == "state":
            self._judge_learned(step)
            self._suspect(step)
        if not self._is_write(step):
            return
        if step.result and step.result.status == step.record.status:
            self.handled += [step] * is_own
        elif len(self.refutations) == refuted:
            self.unapplied.append(step)

    def _judge_handler(self, step: Step) -> None:
        if step.refusal or not step.result:
            is_unusable = step.refusal and step.refusal.code == "unusable"
            self.unchecked.append(Unchecked(step, "unusable" if is_unusable else "declined"))
        elif not step.differences:
            if step.result.uncertain or step.record.answer_problem:
                self.unchecked.append(Unchecked(step, "uncertain" if step.result.uncertain else "unusable"))
            else:
                self.passed.append(step)
        elif step.result.provenance.get("stale"):
            self.unchecked.append(Unchecked(step, "stale"))
        else:
            others = [found for found in step.differences if not self._field_rule(found)]
            rule = None if others else self._field_rule(step.differences[0])
            line = (rule.rule if rule else self.handlers[step.call.tool].rule.address).line
            self._refute(step, line, others or step.differences)

    def _judge_learned(self, step: Step) -> None:
        plain = self.baseline.get(step.record)
        old = {found.pointer for found in plain.differences} if plain else set()
        by_line: dict[int, list[Difference]] = {}
        for found in step.differences:
            is_new = found.pointer not in old and not (plain and plain.refusal) and ("status",) not in old
            writers = (write for write in reversed(self.handled) if self._may_cause(write, step, found))
            writer = next((write for write in writers if is_new or self._was_unapplied(write)), None)
            if (
                (rule := self._field_rule(found))
                and step.result
                and step.result.provenance.get("type", "") in ("", rule.type)
            ):
                by_line.setdefault(rule.rule.line, []).append(found)
            elif writer and (is_new or not (step.result and step.result.provenance.get("stale"))):
                by_line.setdefault(self.handlers[writer.call.tool].rule.address.line, []).append(found)
            elif is_new and self.start_line:
                by_line.setdefault(self.start_line, []).append(found)
        if by_line:
            is_field = {rule.rule.line for rule in self.fields}.__contains__
            line = min(by_line, key=is_field)
            self._refute(step, line, by_line[line])

    def _suspect(self, step: Step) -> None:
        """Of the handlers' writes since this request was last made, those that a difference does not rule out."""
        request = step.call.tool, step.record.path, step.record.query
        since, self._handled_before[request] = self._handled_before.get(request, 0), len(self.handled)
        for found in step.differences if step.call.tool in self.model.views else ():
            is_value = found.pointer[0] == "body" and not isinstance(found.recorded, list)
            place = generalised(found.pointer[1:]) if is_value else ()
            may_be_any = since < len(self.handled) and not self._subjects(step, found)
            for write in self.handled[since:]:
                if may_be_any or self._may_cause(write, step, found):
                    self.suspects.add(Suspect(step.call.tool, place, write.call.tool))

    def _was_unapplied(self, write: Step) -> bool:
        plain = self.baseline.get(write.record)
        return not (plain and plain.result and plain.result.status == write.record.status)

    def _refute(self, step: Step, line: int, differences: Sequence[Difference]) -> None:
        causes = [self._excuse(step, found) for found in differences] or [self._excuse(step, None)]
        is_own = step.call.tool in self.handlers
        if all(causes):
            self.unchecked += [Unchecked(step, "waiting", causes[0])] * is_own
        elif differences and self._overlaps(step):
            self.unchecked += [Unchecked(step, "overlapping")] * is_own
        else:
            unexplained = [found for found, cause in zip(differences, causes, strict=False) if not cause]
            writer = self._last(self.handled, step, unexplained[0]) if unexplained else None
            self.refutations.append(Refutation(line, step, unexplained, writer))

    def _excuse(self, step: Step, found: Difference | None) -> Step | None:
        """The unapplied write that may explain a difference. A write's words about no entity need one that has them."""
        writes = self.unapplied
        if found and isinstance(found.recorded, str) and self._is_write(step) and not self._subjects(step, found):
            writes = [write for write in writes if found.recorded in _texts_sent(write)]
        return self._last(writes, step, found)

    def _overlaps(self, step: Step) -> bool:
        """A read during a write may show the state before it or after it."""
        start, end = step.record.start, step.record.end
        writes = (write.record for write in self.writes)
        return not self._is_write(step) and any(write.start < end and start < write.end for write in writes)

    def _last(self, writes: list[Step], step: Step, found: Difference | None) -> Step | None:
        return next((write for write in reversed(writes) if self._may_cause(write, step, found)), None)

    def _field_rule(self, found: Difference) -> FieldHandler | None:
        for handler in self.fields:
            pointer = handler.rule.pointer
            if any(found.pointer[start : start + len(pointer)] == pointer for start in range(1, len(found.pointer))):
                return handler
        return None

    def _may_cause(self, write: Step, step: Step, found: Difference | None) -> bool:
        subjects = self._subjects(step, found)
        is_related = write.call.tool in self.model.related.get(step.call.tool, ())
        if not subjects:
            return is_related or step.call.tool in self.handlers
        mentions = self.mentions[write.record]
        return (is_related and not mentions) or (
            not subjects.isdisjoint(mentions) and (is_related or write in self.handled)
        )

    def _mentions(self, write: Step) -> set[str]:
        """The names of the entities that a write may have changed."""
        record = write.record
        found = {*write.call.path, *self._names_in([write.call.query, record.body, record.answer])}
        found.update(key[-1] for _, key in changed_by(write) if key[-1])
        return found | ({record.location.rstrip("/").rpartition("/")[2]} if record.location else set())

    def _names_in(self, value: Json) -> Iterator[str]:
        for name, scalar in scalars(value):
            if not name or name in self.id_fields or _NAMING.intersection(words(str(name))[-1:]):
                yield text_of(scalar)

    def _subjects(self, step: Step, found: Difference | None) -> set[str]:
        """The names of the entities that a difference is in. Empty when it may be about any."""
        if found is None or found.pointer[0] != "body":
            return {*step.call.path, *self._names_in([step.call.query, step.call.body])}
        pointer, ours, theirs = found
        is_listing = isinstance(ours, list) and isinstance(theirs, list) and len(pointer) <= 3
        if is_listing and (differing := self._ids(ours) ^ self._ids(theirs)):
            return differing
        holders = [at(body, pointer[1:depth]) for depth in range(1, len(pointer)) for body in _bodies(step)]
        return ids | set(step.call.path) if (ids := self._ids(holders)) else set()

    def _ids(self, objects: Iterable[Json]) -> set[str]:
        entities = (value for value in objects if isinstance(value, dict))
        return {text_of(entity[name]) for entity in entities for name in self.id_fields if name in entity}

    def roots(self) -> list[Refutation]:
        """The refutations that follow from no earlier one, each with those that follow from it. The largest first."""
        roots: list[Refutation] = []
        for refutation in self.refutations:
            causes = [root for root in roots if self._needs_lost_write(refutation, root)]
            if root := next(chain(causes, (root for root in roots if _is_like(refutation, root))), None):
                root.followers.append(refutation)
            else:
                roots.append(refutation)
        return sorted(roots, key=lambda root: -len(root.followers))

    def _needs_lost_write(self, later: Refutation, root: Refutation) -> bool:
        first = later.differences[0] if later.differences else None
        for earlier in (root, *root.followers):
            step = earlier.step
            is_lost = self._is_write(step) and not (step.result and step.result.status == step.record.status)
            if is_lost and self._subjects(later.step, first) & self.mentions[step.record]:
                return True
        return False


def _is_like(later: Refutation, root: Refutation) -> bool:
    if not (later.differences and root.differences):
        return later.line == root.line and not later.differences and not root.differences
    first = later.differences[0]
    for found in islice(root.differences, 20):
        if _name(found.pointer) == _name(first.pointer) and (found[1:] == first[1:] or later.line == root.line):
            return first.pointer != ("status",) or later.line == root.line
    return False


def changed_by(step: Step) -> list[tuple[str, Key]]:
    count = len(step.after.journal) - len(step.before.journal)
    return list(dict.fromkeys(islice(step.after.journal, max(count, 0))))


def _texts_sent(step: Step) -> set[Json]:
    return {value for _, value in scalars([step.call.path, step.call.query, step.call.body])}


def _bodies(step: Step) -> tuple[Json, Json]:
    return step.record.answer, step.result.body if step.result else None


def _name(pointer: Pointer) -> str | int:
    return next(step for step in reversed(generalised(pointer)) if step != ANY)
