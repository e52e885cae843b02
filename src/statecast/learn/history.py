"""The life of each entity as the records tell it, and from that the initial state.

A write's effect is often seen only in a later read, after other writes. Each change between two observations of a
field goes to the last write in between that mentions the field.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from statecast.capture import Capture, Record, Route
from statecast.gate.comparison import CLOCK_WINDOW
from statecast.learn import names
from statecast.learn.sightings import Epochs, Seen, Sighting, free_arguments
from statecast.learn.steps import UNKNOWN, Step
from statecast.model.types import shown_name
from statecast.model.views import LineKey, line_of
from statecast.state import Entity, Key
from statecast.values import MISSING, Json, kind_of, leaves, nodes, put, same, spread, text_of
from statecast.values.clocks import read_clock


@dataclass(eq=False)
class Life:
    type: str
    key: Key  # The latest.
    events: list[Sighting | Step] = field(default_factory=list)
    fields: dict[str, Json] = field(default_factory=dict)  # The latest values seen.

    @property
    def steps(self) -> list[Step]:
        return [each for each in self.events if isinstance(each, Step)]

    @property
    def sightings(self) -> list[Sighting]:
        return [each for each in self.events if isinstance(each, Sighting)]


def initial_window(capture: Capture, seen: Seen, own_writes: list[Record], epochs: Epochs) -> float:
    """The instant before which a read must have ended to show the type's initial state."""
    roots = {names.root_of(capture, place.route.template) for place in seen.draft.places}
    rooted = (each for each in epochs.writes if _may_be_under(names.root_of(capture, each.path), roots))
    end = min((each.start for each in (next(rooted, None), *own_writes) if each), default=math.inf)
    return min(end, _rewrite_cut(seen, epochs, end))


def _may_be_under(root: str, roots: set[str]) -> bool:
    return any(root == each or "{" in each for each in roots)


def _rewrite_cut(seen: Seen, epochs: Epochs, end: float) -> float:
    """Where reads disagree across a write under another root, the earliest write within the change."""
    if not epochs.writes or epochs.writes[0].start >= end:
        return math.inf
    changes: list[tuple[Record, Record]] = []
    last: dict[Key, Sighting] = {}
    for each in (each for each in seen.sightings if each.record.end <= end):
        if (earlier := last.get(each.key)) and any(
            not same(earlier.fields[name], each.fields[name])
            for name in (earlier.fields.keys() & each.fields.keys()) - seen.volatile
        ):
            changes.append((earlier.record, each.record))
        last[each.key] = each
    for shown in seen.shown:
        lines: dict[LineKey, tuple[Record, set[Key]]] = {}
        for reading in (each for each in shown.readings if each.record.end <= end and not each.shaping):
            keys = {each.key for each in reading.sightings}
            if (line := lines.get(line_of(reading.call))) and line[1] != keys:
                changes.append((line[0], reading.record))
            lines[line_of(reading.call)] = reading.record, keys
    starts = (w.start for a, b in changes for w in epochs.writes if a.start < w.end and w.start < b.end)
    return min(starts, default=math.inf)


def initial_entities(seen: Seen, window: float, lives: list[Life]) -> list[Entity]:
    merged: dict[Key, dict[str, Json]] = {}
    ordinals: dict[Key, list[int]] = defaultdict(list)
    readings = [(shown, each) for shown in seen.shown for each in shown.readings if each.record.end <= window]
    plain_paths = {(shown, each.record.path) for shown, each in readings if not each.shaping}
    kept = {
        sighting.key
        for shown, each in readings
        if not shown.place.partial
        and not (each.shaping and ((shown, each.record.path) in plain_paths or not shown.place.is_list))
        for sighting in each.sightings
    }
    sightings = [each for each in seen.sightings if each.record.end <= window and each.key in kept]
    for sighting in sightings:
        merged.setdefault(sighting.key, {})
        ordinals[sighting.key].append(sighting.record.ordinal)
    for sighting in sorted(sightings, key=lambda each: not each.shown.place.is_list):
        merged[sighting.key].update(sighting.fields)
    defaults = _defaults(seen, lives)
    by_scope: dict[Key, list[Key]] = defaultdict(list)
    for key in merged:
        by_scope[key[:-1]].append(key)
    rank = {key: index for index, key in enumerate(merged)}
    lists = [each for shown, each in readings if shown.place.is_list and each.sightings]
    for reading in sorted(lists, key=lambda each: -len(free_arguments(each.sightings[0].shown.place, each.call))):
        keys = [each.key for each in reading.sightings]
        if set(keys) == merged.keys() or set(keys) == set(by_scope[keys[0][:-1]]):
            rank.update(zip(keys, sorted(rank[key] for key in keys), strict=True))
    return [
        Entity(
            seen.draft.name,
            key,
            merged[key] | {n: v for n, v in defaults.items() if n not in merged[key]},
            0,
            tuple(sorted(set(ordinals[key]))),
        )
        for key in sorted(merged, key=rank.__getitem__)
    ]


def _defaults(seen: Seen, lives: list[Life]) -> dict[str, Json]:
    """Fields that only some views show, with the one value that every entity had when first seen there."""
    defaults = {}
    everywhere = set.intersection(*[set(shown.names) for shown in seen.shown if not shown.place.partial])
    for name in dict.fromkeys(name for shown in seen.shown for name in shown.names if name not in everywhere):
        values = []
        for life in lives:
            for event in life.events:
                if (
                    isinstance(event, Step)
                    and event.kind == "update"
                    and name not in event.shown
                    and not mentions(event, name)
                ):
                    continue
                if isinstance(event, Step) and event.kind != "create":
                    break
                if isinstance(event, Sighting) and name in event.shown.names:
                    values.append(event.fields.get(name, MISSING))
                    break
        if values and values[0] is not MISSING and all(same(each, values[0]) for each in values):
            if len(values) >= (3 if values[0] else 2):
                defaults[name] = values[0]
    return defaults


def trace_lives(seen: Seen, steps: list[Step], epochs: Epochs, naming: Mapping[str, list[Step]]) -> list[Life]:
    """`naming` has the steps of all types by each value that they sent."""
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
    _set_placeholders_aside(lives, steps)
    for life in lives:
        _attribute(life, [each for each in naming.get(life.key[-1], ()) if each.type != life.type])
    _presume_echoes(steps)
    return lives


def steps_by_value(steps: list[Step]) -> dict[str, list[Step]]:
    naming: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        sent = (each for _, value in leaves(step.call.body) for each in spread(value, ()))
        for text in {*step.call.path, *(text_of(each) for each in sent if isinstance(each, str | int))}:
            naming[text].append(step)
    return naming


def _set_placeholders_aside(lives: list[Life], steps: list[Step]) -> None:
    """A write's answer may leave a field blank that the very next read fills in. The read has the entity's value."""
    blank: dict[Route, dict[str, Json]] = defaultdict(dict)
    for life in lives:
        for step, read in pairwise(life.events):
            if isinstance(step, Step) and isinstance(read, Sighting):
                for name, value in step.shown.items():
                    unfilled = not value and kind_of(value) != kind_of(read.fields.get(name, value))
                    if unfilled and not mentions(step, name) and not read_clock(read.fields[name]):
                        blank[step.route][name] = value
    for step in steps if blank else ():
        step.blanks = {
            name: value for name, value in blank[step.route].items() if same(step.shown.get(name, MISSING), value)
        }
        step.shown = {name: value for name, value in step.shown.items() if name not in step.blanks}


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


def _attribute(life: Life, foreign: list[Step]) -> None:
    """Fills each step's `before` and `after`. `foreign` are the writes to other types that may name this entity."""
    steps: list[Step] = []
    last: dict[str, tuple[Json, int]] = {}  # A field's value, and how many steps had been made when it was seen.
    for event in life.events:
        if isinstance(event, Step):
            steps.append(event)
            observed = event.shown if event.kind != "delete" else {}
        elif steps or len(life.events) > 1:
            observed = dict.fromkeys(event.shown.names, MISSING) | event.fields
        else:
            observed = event.fields
        for name, value in observed.items():
            old, made = last.get(name, (UNKNOWN, 0))
            if made < len(steps):
                for step, was, became in _shares(steps[made:], name, old, value):
                    between = (
                        each for each in foreign if step.record.position < each.record.position < event.record.position
                    )
                    if (
                        was is not UNKNOWN
                        and not same(was, became)
                        and not mentions(step, name)
                        and any(between)
                        and step.shown
                    ):
                        continue
                    step.after[name] = became
                    if was is not UNKNOWN:
                        step.before[name] = was
                    if step.observed_in is None and not step.shown and isinstance(event, Sighting):
                        step.observed_in = event.record.position
            last[name] = value, len(steps)
    life.fields = {name: value for name, (value, _) in last.items() if value is not MISSING}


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
