"""The initial state: what the reads showed before anything could have changed it."""

import math
from collections import defaultdict

from statecast.capture import Capture, Record
from statecast.learn import names
from statecast.learn.observe.history import Life, mentions
from statecast.learn.observe.sightings import Epochs, Seen, Sighting, free_arguments
from statecast.model.views import LineKey, line_of
from statecast.state import Entity, Key
from statecast.values import MISSING, Json, same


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
    everywhere = set.intersection(*[set(shown.names) for shown in seen.shown if not shown.place.partial] or [set()])
    for name in dict.fromkeys(name for shown in seen.shown for name in shown.names if name not in everywhere):
        values = [value for life in lives for value in _untouched_value(life, name)]
        enough = len(values) >= (3 if values and values[0] else 2)
        if enough and values[0] is not MISSING and all(same(each, values[0]) for each in values):
            defaults[name] = values[0]
    return defaults


def _untouched_value(life: Life, name: str) -> list[Json]:
    """What the first read that could show a field showed, unless an update may have set it before."""
    for event in life.events:
        if isinstance(event, Sighting):
            if name in event.names:
                return [event.fields.get(name, MISSING)]
        elif event.kind != "create" and (name in event.shown or mentions(event, name)):
            break
    return []
