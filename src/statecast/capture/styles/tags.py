"""Where an entity's ETag comes from: one of its fields, a count of its writes, or all that it shows."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import orjson

from statecast.capture.record import Record
from statecast.values import MISSING, Json, Pointer, at, leaves, text_of
from statecast.values.words import stems

_FRAME = re.compile(r'((?:W/)?"?[A-Za-z_-]{0,8})(\d{1,9})("?)')
_VERSION_WORDS = frozenset({"etag", "version", "revision", "rev", "updated", "modified", "seq", "lock"})


def bare(tag: str) -> str:
    """Clients and applications differ on the quotes and on the mark of a weak tag."""
    return tag.strip().removeprefix("W/").strip('"')


@dataclass(frozen=True)
class FieldTag:
    pointer: Pointer
    before: str
    after: str

    def of(self, body: Json, writes: int, path: str) -> str | None:
        value = at(body, self.pointer)
        value = at(body, self.pointer[-1:]) if value is MISSING else value  # As a list shows it.
        return None if value in (MISSING, None) else f"{self.before}{text_of(value)}{self.after}"


@dataclass(frozen=True)
class CountTag:
    """No answer's body shows it, and each write adds one."""

    starts: Mapping[str, int]  # By path.
    first: int
    before: str
    after: str

    def of(self, body: Json, writes: int, path: str) -> str | None:
        return f"{self.before}{self.starts.get(path, self.first) + writes}{self.after}"


@dataclass(frozen=True)
class ContentTag:
    """Opaque. What the capture showed keeps its recorded tag, and anything else gets a digest."""

    recorded: Mapping[str, str]
    before: str

    def of(self, body: Json, writes: int, path: str) -> str | None:
        return self.recorded.get(digest := _digest(body), f'{self.before}"{digest}"')


Tagger: TypeAlias = FieldTag | CountTag | ContentTag


def find_tagger(records: Sequence[Record]) -> Tagger:
    """From all the records of one template."""
    tagged = [(r, r.answer_headers["etag"]) for r in records if r.succeeded and "etag" in r.answer_headers]
    shown = [(record.answer, tag) for record, tag in tagged if isinstance(record.answer, dict)]
    recorded = {_digest(answer): tag for answer, tag in reversed(shown)}
    weak = "W/" if tagged and tagged[0][1].startswith("W/") else ""
    return _in_field(shown or _sent_back(records)) or _counting(records) or ContentTag(recorded, weak)


def _sent_back(records: Sequence[Record]) -> list[tuple[Json, str]]:
    """With no ETag header, each accepted If-Match stands for the tag of what was last shown."""
    latest: dict[str, Json] = {}
    pairs = []
    for record in (record for record in records if record.succeeded):
        if record.headers.get("if-match", "*") != "*" and isinstance(latest.get(record.path), dict):
            pairs.append((latest[record.path], record.headers["if-match"]))
        latest[record.path] = record.answer
    return pairs


def _in_field(shown: Sequence[tuple[Json, str]]) -> FieldTag | None:
    fitting = []
    for pointer, value in leaves(shown[0][0]) if shown else ():
        if not (pointer and type(value) in (str, int) and (text := text_of(value))):
            continue
        before, found, after = shown[0][1].rpartition(text)
        tagger = FieldTag(pointer, before, after)
        if found and len(before + after) <= 12 and all(tagger.of(body, 0, "") == tag for body, tag in shown):
            fitting.append(tagger)
    named = [tagger for tagger in fitting if stems(str(tagger.pointer[-1])) & _VERSION_WORDS]
    return next(iter(named or (fitting if len({tag for _, tag in shown}) > 2 else ())), None)


def _counting(records: Sequence[Record]) -> CountTag | None:
    writes: dict[str, int] = {}
    starts: dict[str, int] = {}
    frames, moved = set(), False
    for record in (record for record in records if record.succeeded and record.method != "DELETE"):
        count = writes[record.path] = writes.get(record.path, 0) + (record.method != "GET")
        if "etag" in record.answer_headers:
            if not (found := _FRAME.fullmatch(record.answer_headers["etag"])):
                return None
            moved |= count > 0 and record.path in starts
            if starts.setdefault(record.path, int(found[2]) - count) != int(found[2]) - count:
                return None
            frames.add((found[1], found[3]))
    return CountTag(starts, min(1, *starts.values()), *frames.pop()) if moved and len(frames) == 1 else None


def _digest(body: Json) -> str:
    return hashlib.sha256(orjson.dumps(body, option=orjson.OPT_SORT_KEYS)).hexdigest()[:24]
