"""Judges one answer of a copy against the application's two: the probe's, and its rerun's."""

import json
import re
from datetime import timedelta
from itertools import product
from typing import NamedTuple

from fidelity.aliases import Aliases
from fidelity.steps import form_of, moment_of, scalars

ABSENT = object()
ID_NAME = re.compile(r"(?i:_?u?id|number|index|pk)|.*(_id|Id|ID|Uid)")
OWN_ID = re.compile(r"(/body(/data)?)?(/\d+)?/id")
ARBITRARY = re.compile(r"(page_?token|cursor|time_?ms|content-length)$", re.IGNORECASE)
SECRET = re.compile(r"(token|secret|password(_hash)?|api_?key)$", re.IGNORECASE)  # A copy never has the real one.


class Spot(NamedTuple):
    """What the three answers hold at one place."""

    place: str
    real: object
    rerun: object
    copied: object

    def __str__(self):
        return f"{self.place}: expected {brief(self.real)}, got {brief(self.copied)}"


def brief(value):
    if isinstance(value, list):
        return f"{len(value)} rows"
    return "nothing" if value is ABSENT else json.dumps(value)[:80]


def ordered_like(model, rows):
    """`rows`, each moved to the position of the model's row that it has most in common with."""
    wanted, offered = ([scalars(row).items() for row in side] for side in (model, rows))

    def distance(pair):
        position, index = pair
        return -len(wanted[position] & offered[index]), position != index

    chosen = {}
    for position, index in sorted(product(range(len(rows)), repeat=2), key=distance):
        if position not in chosen and index not in chosen.values():
            chosen[position] = index
    return [rows[index] for _, index in sorted(chosen.items())]


def is_sorted_by_uuid(rows):
    ids = [row.get("id") if isinstance(row, dict) else None for row in rows]
    return len(ids) > 2 and {form_of(id_) for id_ in ids} == {"uuid"} and ids == sorted(ids)


def is_new_id(spot, request):
    """In a create's answer, a number that the call itself named is some other entity's."""
    if OWN_ID.fullmatch(spot.place):
        return True
    named = [*scalars(request.body).values(), *request.segments]
    return spot.place.count("/") <= 3 and spot.real not in named and str(spot.real) not in named


def compared_parts(reply, with_location):
    if not with_location:
        return {"body": reply.body}
    tail = (reply.location or "").rpartition("/")[2]
    return {"body": reply.body, "id": int(tail) if tail.isdecimal() else tail}


class Judge:
    def __init__(self, capture_began, probe_began):
        self.capture_began = capture_began.replace(microsecond=0)
        self.probe_began = probe_began
        self.aliases = Aliases()
        self.written = set()

    def verdict(self, step, rerun, copied):
        """The outcome, which is equal, close, flagged or wrong, and its reason."""
        real = step.reply
        if step.writes:
            texts = [value for value in scalars(step.request.body).values() if form_of(value) == "text"]
            self.written.update(text for text in texts if len(text) >= 8)
        if copied.status != real.status:
            outcome = "flagged" if "" in copied.uncertain else "wrong"
            return outcome, str(Spot("status", real.status, rerun.status, copied.status))
        if step.kind == "refusal":
            return "equal", ""
        with_location = bool(real.location) and real.body is None
        parts = [compared_parts(reply, with_location) for reply in (real, rerun, copied)]
        # Short values first, so that an id is known before the URL that holds it.
        for spot in sorted(self.spots(*parts), key=lambda spot: len(str(spot.real))):
            self.note_alias(step, spot)
        return self.weigh([spot for spot in self.spots(*parts) if not self.matches(spot)], real, copied)

    def weigh(self, differences, real, copied):
        for spot in differences:
            if not copied.doubts(spot.place):
                return "wrong", str(spot)
        places = scalars(real.body, "/body")
        doubted = sum(map(copied.doubts, places))
        if "" in copied.uncertain or doubted > max(2, len(places) / 2):
            return "flagged", f"uncertain of {doubted} values in {len(places)}"
        for spot in differences:
            if not self.written.isdisjoint(scalars(spot.real).values()):
                return "flagged", f"uncertain of what the probe wrote, at {spot}"
        return ("close", str(differences[0])) if differences else ("equal", "")

    def spots(self, real, rerun, copied, place=""):
        """The answers side by side, as deep as the copy's has the real one's structure."""
        if isinstance(real, dict) and isinstance(copied, dict):
            yield from self.member_spots(real, rerun, copied, place)
        elif isinstance(real, list) and isinstance(copied, list) and len(real) == len(copied):
            yield from self.row_spots(real, rerun, copied, place)
        else:
            yield Spot(place, real, rerun, copied)

    def member_spots(self, real, rerun, copied, place):
        if not isinstance(rerun, dict) or rerun.keys() != real.keys():
            rerun = real
        unexpected = dict(copied)
        for key in real:
            alias = key if key in copied else self.aliases.text(key)
            unexpected.pop(alias, None)
            yield from self.spots(real[key], rerun[key], copied.get(alias, ABSENT), f"{place}/{key}")
        for key, value in unexpected.items():
            yield Spot(f"{place}/{key}", ABSENT, ABSENT, value)

    def row_spots(self, real, rerun, copied, place):
        if not isinstance(rerun, list) or len(rerun) != len(real):
            rerun = real
        if rerun != real:
            reordered = ordered_like(real, rerun)
            if reordered != rerun or is_sorted_by_uuid(real):  # The application's own order is a matter of chance.
                rerun, copied = reordered, ordered_like(real, copied)
        for index, rows in enumerate(zip(real, rerun, copied, strict=True)):
            yield from self.spots(*rows, f"{place}/{index}")

    def is_generated(self, spot):
        moment = moment_of(spot.real)
        if moment and timedelta() <= moment - self.capture_began <= timedelta(hours=1):
            return True
        varies = spot.real != spot.rerun or bool(ARBITRARY.search(spot.place))
        return varies and form_of(spot.real) in ("uuid", "time", "text", "number")

    def note_alias(self, step, spot):
        if form_of(spot.real) != form_of(spot.copied):
            return
        if self.is_generated(spot):
            self.note_token(spot.real, spot.copied)
        elif step.writes and type(spot.real) is int and spot.place.count("/") <= 4:
            self.note_serial(step, spot)

    def note_token(self, real, copied):
        if form_of(real) == "time" or (type(real) is int and real > 1_000_000):
            self.aliases.tokens[real] = copied
        elif isinstance(real, str) and len(real) >= 6 and self.aliases.text(real) == real:
            self.aliases.tokens.setdefault(real, copied)

    def note_serial(self, step, spot):
        name, request = spot.place.rpartition("/")[2], step.request
        creates = step.kind in ("create", "bulk") and request.method == "POST"
        if name.endswith("Uid"):  # `taskUid` numbers something in `tasks`, whatever was written.
            self.aliases.serials[f"{name.removesuffix('Uid')}s", spot.real] = spot.copied
        elif creates and ID_NAME.fullmatch(name) and is_new_id(spot, request):
            self.aliases.serials[request.segments[-1], spot.real] = spot.copied

    def matches(self, spot):
        form = form_of(spot.real)
        if form != form_of(spot.copied):
            return False
        if isinstance(spot.real, str) and len(spot.real) >= 8 and SECRET.search(spot.place):
            return True
        if not self.is_generated(spot):
            renumbered = form in ("number", "text") and self.aliases.differ_by_serials(spot.real, spot.copied)
            return renumbered or spot.real == spot.copied
        if form == "time":
            return self.is_stamped_alike(moment_of(spot.real), moment_of(spot.copied))
        if form == "number":
            return True
        return all(ours in spot.copied for theirs, ours in self.aliases.texts() if theirs in spot.real)

    def is_stamped_alike(self, real, copied):
        """A time that the probe moved must not still be an old one in the copy."""
        if real is None or real < self.probe_began:
            return True
        return copied is not None and copied >= self.capture_began
