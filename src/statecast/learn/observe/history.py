"""The life of each entity as the records tell it.

A write's effect is often seen only in a later read, after other writes. Each change between two observations of a
field goes to the last write in between that mentions the field.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from statecast.capture import Record, Route
from statecast.gate.comparison import CLOCK_WINDOW
from statecast.gate.taint import are_related
from statecast.learn import names
from statecast.learn.observe.sightings import Epochs, Seen, Sighting
from statecast.learn.observe.steps import UNKNOWN, Step
from statecast.model.types import shown_name
from statecast.state import Key
from statecast.values import MISSING, Json, Pointer, at, kind_of, leaves, nodes, put, same, spread, text_of
from statecast.values.clocks import read_clock


@dataclass(eq=False)
class Life:
    type: str
    key: Key  # The latest.
    events: list[Sighting | Step] = field(default_factory=list)
    fields: dict[str, Json] = field(default_factory=dict)  # The latest values seen.

    @property
    def first_key(self) -> Key:
        first = self.events[0]
        return (first.old_key if isinstance(first, Step) else None) or first.key or ()

    @property
    def steps(self) -> list[Step]:
        return [each for each in self.events if isinstance(each, Step)]

    @property
    def sightings(self) -> list[Sighting]:
        return [each for each in self.events if isinstance(each, Sighting)]


def trace_lives(
    seen: Seen,
    steps: list[Step],
    epochs: Epochs,
    naming: Mapping[str, list[Step]],
    unmodelled: list[Record],
    strict: bool,
) -> list[Life]:
    """`naming` has the steps of all types by each value that they sent. The `unmodelled` writes have no step."""
    lives: list[Life] = []
    alive: dict[Key, Life] = {}
    running: dict[Key | None, list[Record]] = defaultdict(list)
    for step in steps:
        running[step.old_key or step.key].append(step.record)
    events: list[Sighting | Step] = [*seen.sightings, *(each for each in steps if each.old_key or each.key)]
    for event in sorted(events, key=lambda each: each.record.position):
        record = event.record
        if isinstance(event, Step):
            life = alive.pop(event.old_key, None) if event.old_key else None
        elif epochs.of(record) is None and any(
            w.start < record.end and record.start < w.end for w in running[event.key]
        ):
            continue
        else:
            life = alive.get(event.key)
        if life is None:
            life = Life(seen.draft.name, event.key or getattr(event, "old_key", ()))
            lives.append(life)
        life.events.append(event)
        if event.key:
            life.key, alive[event.key] = event.key, life
    _set_answer_members_aside(seen, lives, steps, strict)
    for life in lives:
        _attribute(life, [each for each in naming.get(life.key[-1], ()) if each.type != life.type], unmodelled)
    _presume_echoes(steps)
    return lives


def steps_by_value(steps: list[Step]) -> dict[str, list[Step]]:
    naming: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        sent = (each for _, value in leaves(step.call.body) for each in spread(value, ()))
        for text in {*step.call.path, *(text_of(each) for each in sent if isinstance(each, str | int))}:
            naming[text].append(step)
    return naming


def _set_answer_members_aside(seen: Seen, lives: list[Life], steps: list[Step], strict: bool) -> None:
    """Some members of the entity in a write's answer belong to the answer, and get rules of their own.

    They are the blanks that the very next read fills in, and what updates of two entities show but no read does.
    """
    own: dict[Route, set[str]] = defaultdict(set)
    for life in lives:
        for step, read in pairwise(life.events):
            if isinstance(step, Step) and isinstance(read, Sighting):
                own[step.route].update(name for name in step.shown if _is_filled_in(step, read, name))
    if not strict:
        _set_other_spellings_aside(lives, steps, own)
    read_names = {name for shown in seen.shown for name in shown.names}
    sampled = {name for sample in seen.draft.pool.values() for name in sample}
    for step in (step for step in steps if step.kind == "delete" and not strict):
        own[step.route] |= step.shown.keys() - (read_names or sampled)  # Such as a flag which says that it is gone.
    updated: dict[Route, set[Key | None]] = defaultdict(set)
    for step in (step for step in steps if step.kind == "update" and not step.answer_part):
        updated[step.route].add(step.old_key)
    for step in steps:
        unread = step.shown.keys() - read_names if read_names and len(updated[step.route]) > 1 else set()
        step.shown = {name: value for name, value in step.shown.items() if name not in own[step.route] | unread}


def _set_other_spellings_aside(lives: list[Life], steps: list[Step], own: dict[Route, set[str]]) -> None:
    """So do the members of an object that the next read lacks, and a field that reads show as another JSON type."""
    inner: set[Pointer] = set()
    for life in lives:
        for step, read in pairwise(life.events):
            if not (isinstance(step, Step) and isinstance(read, Sighting)):
                continue
            for name in step.shown.keys() & read.fields.keys():
                answered, shown = step.shown[name], read.fields[name]
                if isinstance(answered, dict) and isinstance(shown, dict) and shown and not read.shown.place.is_list:
                    inner.update((name, member) for member in answered.keys() - shown.keys())
                elif answered and shown and kind_of(answered) != kind_of(shown) and name not in read.shown.renamed:
                    own[step.route].add(name)
    inner -= {pointer for life in lives for each in life.sightings if inner for pointer, _ in nodes(each.fields, 2)}
    for step in steps:
        for pointer in inner:
            step.shown = (
                put(step.shown, pointer, MISSING) if isinstance(at(step.shown, pointer[:1]), dict) else step.shown
            )


def _is_filled_in(step: Step, read: Sighting, name: str) -> bool:
    answered, shown = step.shown[name], read.fields.get(name, step.shown[name])
    return not answered and kind_of(answered) != kind_of(shown) and not (mentions(step, name) or read_clock(shown))


def _presume_echoes(steps: list[Step]) -> None:
    """Where nothing shows what became of a member that an update sent, it does what it does in the type's creates."""
    echoed = {
        pointer
        for step in steps
        for pointer, value in (nodes(step.call.body, 2) if step.kind == "create" else ())
        if same(value, step.after.get(str(pointer[-1]), MISSING))
    }
    for step in steps:
        for pointer, value in nodes(step.call.body, 2) if step.kind == "update" else ():
            if pointer in echoed and pointer[-1] not in step.after:
                step.presumed[str(pointer[-1])] = value


def mentions(step: Step, stored: str) -> bool:
    name = shown_name(stored)
    if step.target.draft.is_document or (step.target.is_action and names.nested(names.noun(step.route.template), name)):
        return True
    return any(names.nested(pointer[-1], name) for pointer, _ in nodes(step.call.body, 3))


def _attribute(life: Life, foreign: list[Step], unmodelled: list[Record]) -> None:
    """Fills each step's `before` and `after`. `foreign` are the writes to other types that may name this entity."""
    steps: list[Step] = []
    last: dict[str, tuple[Json, int, int]] = {}  # A field's value, the steps made by then, and the record's position.
    for event in life.events:
        if isinstance(event, Step):
            steps.append(event)
            observed = event.shown if event.kind != "delete" else {}
        elif steps or len(life.events) > 1:
            observed = dict.fromkeys(event.names, MISSING) | event.fields
        else:
            observed = event.fields
        for name, value in observed.items():
            old, made, since = last.get(name, (UNKNOWN, 0, 0))
            for step, was, became in _shares(steps[made:], name, old, value) if made < len(steps) else ():
                if was is not UNKNOWN and not same(was, became) and not mentions(step, name):
                    until = event.record.position
                    if step.shown and any(step.record.position < each.record.position < until for each in foreign):
                        continue
                    if any(since < w.position < until and are_related(w.path, step.record.path) for w in unmodelled):
                        continue
                step.after[name] = became
                if was is UNKNOWN and any(
                    step.record.position < other.record.position < event.record.position for other in foreign
                ):
                    step.disputed.add(name)
                if was is not UNKNOWN:
                    step.before[name] = was
                if step.observed_in is None and not step.shown and isinstance(event, Sighting):
                    step.observed_in = event.record.position
            last[name] = value, len(steps), event.record.position
    life.fields = {name: value for name, (value, _, _) in last.items() if value is not MISSING}


def _shares(steps: list[Step], name: str, old: Json, new: Json) -> list[tuple[Step, Json, Json]]:
    """The steps that a field's change speaks of, each with the value before and after it."""
    if len(steps) == 1:
        return [(steps[0], old, new)]
    if mentioning := [step for step in steps if mentions(step, name)]:
        if old is UNKNOWN and steps[0].kind == "create" and steps[0].shown and isinstance(new, list):
            old = MISSING  # The create's answer left an empty array out.
        return [(mentioning[-1], old if len(mentioning) == 1 else UNKNOWN, new)]
    if old is not UNKNOWN and same(old, new):
        return [(step, old, new) for step in steps]
    if type(old) is int and type(new) is int and new - old == len(steps):
        return [(step, old + index, old + index + 1) for index, step in enumerate(steps)]
    if isinstance(old, dict) and isinstance(new, dict):
        shares = []
        owners = {n: _shares(steps, n, old.get(n, MISSING), new.get(n, MISSING))[-1][0] for n in old | new}
        for step in steps:
            was = old
            for inner in (inner for inner, owner in owners.items() if owner is step):
                old = put(old, (inner,), new.get(inner, MISSING))
            shares.append((step, was, old))
        return shares
    if clock := read_clock(new):
        nearest = min(reversed(steps), key=lambda step: max(abs(step.record.start - clock[0]), clock[1].resolution))
        return [
            (nearest if names.says_modified(name) else steps[0] if steps[0].kind == "create" else nearest, old, new)
        ]
    return [(steps[0] if steps[0].kind == "create" else steps[-1], old, new)]


def clock_skew(steps: list[Step]) -> float:
    """How far the application's clock runs ahead of the recorder's, judged by the times that writes stamped."""
    offsets = [
        clock[0] - step.record.start
        for step in steps
        for name, value in step.after.items()
        if (step.kind == "create" or not same(value, step.before.get(name, value)))
        for _, leaf in leaves(value)
        if (clock := read_clock(leaf))
        and clock[1].resolution <= 1
        and abs(clock[0] - step.record.start) <= CLOCK_WINDOW
    ]
    return median(offsets) if offsets and abs(median(offsets)) > 1.5 else 0
