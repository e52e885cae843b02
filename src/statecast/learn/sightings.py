"""Every time that a read showed an entity, with its fields under the names that the state stores them by."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

from statecast.capture import Capture, Record
from statecast.learn import names
from statecast.learn.survey.places import Draft, Place, complete, key_in
from statecast.model.types import view_field
from statecast.model.views import line_of
from statecast.rules.facts import Call, Source
from statecast.rules.roles import arguments_of, texts_of
from statecast.state import Key
from statecast.values import MISSING, Json, Pointer, at, leaves, nodes, same, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import looks_random, stems

_REQUEST_WORDS = frozenset({"request", "trace", "took", "elapsed", "latency"})
_TIMING_WORDS = _REQUEST_WORDS | {"duration", "ms", "time"}


@dataclass(slots=True, eq=False)
class Sighting:
    record: Record
    shown: Shown
    key: Key
    fields: dict[str, Json]


@dataclass(eq=False)
class Reading:
    """One successful read."""

    record: Record
    call: Call
    sightings: list[Sighting] = field(default_factory=list)
    shaping: tuple[Source, ...] = ()  # The arguments that make it a variant.
    extras: frozenset[str] = frozenset()  # The members that only a variant shows.
    cut_down: bool = False  # A variant that leaves members out, and so shows no entity.


@dataclass(eq=False)
class Shown:
    """What one place shows."""

    place: Place
    readings: list[Reading]
    renamed: dict[str, str] = field(default_factory=dict)  # The stored names of fields that it shows otherwise.
    beside: dict[Pointer, str] = field(default_factory=dict)
    volatile: set[Pointer] = field(default_factory=set)  # In the envelope.
    names: dict[str, None] = field(default_factory=dict)  # Every stored name that it showed, in order.

    def stored(self, found: dict[str, Json], answer: Json) -> dict[str, Json]:
        fields = {self.renamed.get(name, name): value for name, value in found.items()} if self.renamed else found
        beside = {name: value for place, name in self.beside.items() if (value := at(answer, place)) is not MISSING}
        return fields | beside if beside else fields


class Epochs:
    """Numbers the stretches of the timeline in which no write ran."""

    def __init__(self, capture: Capture) -> None:
        self.writes = sorted(
            (
                record
                for route in capture.routes
                if route.changes_state and not route.is_session
                for record in route.records
                if not record.rejected
            ),
            key=lambda record: record.position,
        )
        self._starts, self._ends = (sorted(getattr(each, name) for each in self.writes) for name in ("start", "end"))

    def of(self, record: Record) -> int | None:
        """None for a read that overlaps a write."""
        begun = bisect_left(self._starts, record.end)
        return begun if bisect_right(self._ends, record.start) >= begun else None


@dataclass(eq=False)
class Seen:
    """All that the reads showed of one type."""

    draft: Draft
    shown: list[Shown]
    sightings: list[Sighting] = field(default_factory=list)  # In timeline order.
    volatile: set[str] = field(default_factory=set)


def collect(draft: Draft, epochs: Epochs) -> Seen:
    seen = Seen(draft, [Shown(place, [Reading(*each) for each in place.answered]) for place in draft.places])
    _mark_variants(seen)
    _key_objects(seen)
    _find_volatile(seen, epochs)
    for shown in seen.shown:
        _find_request_ids(shown)
        _read_envelope(shown, epochs)
    _separate_views(seen, epochs)
    for sighting in seen.sightings:
        sighting.fields = sighting.shown.stored(sighting.fields, sighting.record.answer)
        sighting.shown.names.update(dict.fromkeys(sighting.fields))
    return seen


def free_arguments(place: Place, call: Call) -> dict[Source, Json]:
    naming = {source for source, _ in place.addresses[0]}
    return {source: given for source, given in arguments_of(call).items() if source not in naming}


def _mark_variants(seen: Seen) -> None:
    """A line is a variant when an argument makes it show more or fewer members than the plainest lines do."""
    draft = seen.draft
    readings = [(shown, each) for shown in seen.shown if not shown.place.part for each in shown.readings]
    arguments = {each: free_arguments(shown.place, each.call) for shown, each in readings}
    habitual = {each: tuple(s for s, given in arguments[each].items() if _shapes(s, given)) for _, each in readings}
    plain_names: set[str] = set()
    base: dict[tuple[Shown, str | None], tuple[set[str], set[Source]]] = {}
    for shown, reading in sorted(readings, key=lambda each: len(arguments[each[1]])):
        for found in () if habitual[reading] else shown.place.objects(reading.record):
            if base.setdefault((shown, draft.id_of(found)), (set(found), set(arguments[reading])))[1] >= set(
                arguments[reading]
            ):
                plain_names.update(found)
    for shown, reading in readings:
        keys, extras, cut_down = set(habitual[reading]), set[str](), False
        for found in shown.place.objects(reading.record) if arguments[reading] and plain_names else ():
            usual, usual_arguments = base.get((shown, draft.id_of(found)), (set(), set[Source]()))
            lacks_most = 2 * len(usual - found.keys()) >= len(usual) > 0
            if lacks_most or found.keys() - plain_names:
                keys = keys or arguments[reading].keys() - usual_arguments
            extras |= found.keys() - plain_names
            cut_down |= lacks_most or (bool(usual - found.keys()) and any(map(_projects, keys)))
        projecting = any(map(_projects, keys)) and bool(plain_names) and not extras
        if keys and (extras or cut_down or projecting):
            reading.shaping = tuple(sorted(keys, key=str))
            reading.extras, reading.cut_down = frozenset(extras), cut_down or projecting


def _projects(source: Source) -> bool:
    return bool(stems(str(source[-1]))) and stems(str(source[-1])) <= names.PROJECTING_WORDS


def _shapes(source: Source, given: Json) -> bool:
    expands = bool(stems(str(source[-1]))) and stems(str(source[-1])) <= names.EXPANDING_WORDS
    return expands or (_projects(source) and texts_of(given) != ("*",))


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


def is_minted(pointer: Pointer, values: list[Json]) -> bool:
    """Whether an envelope member that varies is made anew for each answer, like a request id or a timing."""
    if pointer and stems(str(pointer[-1])) & _TIMING_WORDS:
        return True
    distinct = len({str(value) for value in values}) == len(values)
    return distinct and all(read_clock(value) or (isinstance(value, str) and looks_random(value)) for value in values)


def _find_request_ids(shown: Shown) -> None:
    """A document's request id differs in every answer, whether or not a write came between."""
    answers = [each.record.answer for each in shown.readings] if shown.place.type.is_document else []
    for pointer, _ in nodes(answers[0], 2) if len(answers) > 1 else ():
        values = [text_of(at(answer, pointer)) for answer in answers]
        if stems(str(pointer[-1])) & _REQUEST_WORDS and len(set(values)) == len(values):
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
