"""From one type's reads to its sightings: keys, volatile fields, and the values that one route shows otherwise."""

from __future__ import annotations

import re
from collections import defaultdict

from statecast.learn import priors
from statecast.learn.observe.sightings import Epochs, Reading, Seen, Shown, Sighting
from statecast.learn.observe.survey.places import Draft, complete, key_in
from statecast.learn.observe.variants import mark_variants
from statecast.model.types import view_field
from statecast.model.views import line_of
from statecast.state import Key
from statecast.values import Json, Pointer, at, leaves, nodes, same, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import looks_random, stems

_RELATIVE_TIME = re.compile(r"(\d+|an?|a few) (second|minute|hour)s? ago")


def collect(draft: Draft, epochs: Epochs) -> Seen:
    seen = Seen(draft, [Shown(place, [Reading(*each) for each in place.answered]) for place in draft.places])
    mark_variants(seen, epochs)
    _key_objects(seen)
    _find_volatile(seen, epochs)
    for shown in seen.shown:
        seen.volatile.update(_relative_times(shown))
        _find_request_ids(shown)
        _read_envelope(shown, epochs)
    _separate_views(seen, epochs)
    for sighting in seen.sightings:
        sighting.fields = sighting.shown.stored(sighting.fields, sighting.record.answer)
        sighting.shown.names.update(dict.fromkeys(sighting.fields))
    return seen


def _key_objects(seen: Seen) -> None:
    found = [
        (shown, reading, each, key_in(shown.place, reading.call, each))
        for shown in seen.shown
        for reading in shown.readings
        if not reading.cut_down
        for each in shown.place.objects(reading.record)
    ]
    by_id: dict[str, set[Key]] = defaultdict(set)
    for *_, parts in found:
        if key := complete(parts):
            by_id[key[-1]].add(key)
    for shown, reading, each, parts in found:
        key = complete(parts)
        if key is None:  # The route names the entity without its whole scope, which another route showed.
            fitting = [k for k in by_id[parts[-1] or ""] if all(p in (None, q) for p, q in zip(parts, k, strict=True))]
            key = fitting[0] if len(fitting) == 1 else None
        if key:
            fields = (
                {name: value for name, value in each.items() if name not in reading.extras} if reading.extras else each
            )
            reading.sightings.append(Sighting(reading.record, shown, key, fields))
            seen.sightings.append(reading.sightings[-1])
    seen.sightings.sort(key=lambda sighting: sighting.record.position)


def _differing(a: dict[str, Json], b: dict[str, Json]) -> list[str]:
    return [] if a == b else [name for name in a.keys() & b.keys() if not same(a[name], b[name])]


def _find_volatile(seen: Seen, epochs: Epochs) -> None:
    last: dict[tuple[Shown, Key, int | None], Sighting] = {}
    for sighting in seen.sightings:
        if (epoch := epochs.of(sighting.record)) is None:
            continue
        if earlier := last.get((sighting.shown, sighting.key, epoch)):
            if seen.draft.is_document:
                old, new = earlier.fields["value"], sighting.fields["value"]
                if earlier.record.query == sighting.record.query:
                    sighting.shown.volatile.update(p for p, value in leaves(old) if not same(value, at(new, p)))
            else:
                seen.volatile.update(_differing(earlier.fields, sighting.fields))
        last[sighting.shown, sighting.key, epoch] = sighting


def _relative_times(shown: Shown) -> list[str]:
    """The fields in which a place's first entity says how long ago something was."""
    sightings = shown.readings[0].sightings if shown.readings else []
    fields = sightings[0].fields if sightings else {}
    return [name for name, value in fields.items() if isinstance(value, str) and _RELATIVE_TIME.fullmatch(value)]


def is_minted(pointer: Pointer, values: list[Json]) -> bool:
    """Whether an envelope member that varies is made anew for each answer, like a request id or a timing."""
    if pointer and stems(str(pointer[-1])) & priors.TIMING_WORDS:
        return True
    distinct = len({str(value) for value in values}) == len(values)
    return distinct and all(read_clock(value) or (isinstance(value, str) and looks_random(value)) for value in values)


def _find_request_ids(shown: Shown) -> None:
    """A document's request id differs in every answer, whether or not a write came between."""
    answers = [each.record.answer for each in shown.readings] if shown.place.type.is_document else []
    for pointer, _ in nodes(answers[0], 2) if len(answers) > 1 else ():
        values = [text_of(at(answer, pointer)) for answer in answers]
        if stems(str(pointer[-1])) & priors.REQUEST_WORDS and len(set(values)) == len(values):
            shown.volatile.add(pointer)


def _read_envelope(shown: Shown, epochs: Epochs) -> None:
    """What varies around an item is either minted for each answer or belongs to the entity."""
    place = shown.place
    if place.is_list or not place.pointer or place.pointer[0] == 0:
        return
    readings = [each for each in shown.readings if not each.shaping and isinstance(each.record.answer, dict)]
    for name in dict.fromkeys(name for each in readings for name in each.record.answer if name != place.pointer[0]):
        pointers = dict.fromkeys(p for each in readings for p, _ in leaves(each.record.answer.get(name), (name,)))
        values = {pointer: [at(each.record.answer, pointer) for each in readings] for pointer in pointers}
        varying = {pointer: found for pointer, found in values.items() if not all(same(v, found[0]) for v in found)}
        lines = {(line_of(each.call), epochs.of(each.record)): each.record.answer.get(name) for each in readings}
        repeats = all(same(lines[line_of(r.call), epochs.of(r.record)], r.record.answer.get(name)) for r in readings)
        if not repeats or all(is_minted(pointer, values) for pointer, values in varying.items()):
            shown.volatile.update(varying)
        else:
            shown.beside[name,] = view_field(place.route.template, f"../{name}")


def _separate_views(seen: Seen, epochs: Epochs) -> None:
    """A route that shows a field otherwise than the item route does, at the same time, keeps its own value."""
    rank = {shown: (shown.place.is_list, index) for index, shown in enumerate(seen.shown)}
    together: dict[tuple[Key, int], dict[Shown, Sighting]] = defaultdict(dict)
    for sighting in seen.sightings if len(seen.shown) > 1 else ():
        if (epoch := epochs.of(sighting.record)) is not None and not sighting.shown.place.part:
            together[sighting.key, epoch][sighting.shown] = sighting
    for sightings in together.values():
        ordered = sorted(sightings.values(), key=lambda sighting: rank[sighting.shown])
        for index, other in enumerate(ordered):
            for first in ordered[:index]:
                for name in _differing(first.fields, other.fields):
                    if name not in seen.volatile and name not in first.shown.renamed:
                        other.shown.renamed[name] = view_field(other.shown.place.route.template, name)
