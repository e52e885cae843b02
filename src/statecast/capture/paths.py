"""Recorded paths cut into the segments that may each be one value."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from urllib.parse import unquote

from statecast.capture import vocabulary as words
from statecast.capture.names import Parameter
from statecast.capture.record import Record
from statecast.capture.sightings import Segments, entities, shape_of

_FORMAT = re.compile(r"(?<=[^/])\.(?:geo)?json$")
_CUSTOM_VERB = re.compile(r"(?<=[^/]):[a-z][A-Za-z]+$")
_KEY = re.compile(r"(/[A-Za-z_]+\((?:'|%27)?+)([^/()']+?)((?:'|%27)?\))(?=/|$)")  # As in `/Products(1)`.
_SEAM = "?"  # Marks where a key was cut out of its segment. No path holds one.
_PATH_FIELDS = ("path", "id", "key", "name", "Path", "Key")
_DEEPEST = 32  # Segments past these are taken as one value, which bounds the work on a path.


@dataclass(eq=False)
class Path:
    """The records at one concrete path."""

    spelled: Segments
    segments: Segments  # Decoded.
    suffix: str
    records: list[Record] = field(default_factory=list)
    slashed: int = -1  # The position of a value that may hold slashes.
    parts: list[str | Parameter] = field(default_factory=list)  # The template so far.

    @cached_property
    def shape(self) -> frozenset[str]:
        reads = (record for record in self.records if record.method == "GET" and record.succeeded)
        return next(filter(None, (shape_of(record.answer) for record in reads)), frozenset())


def cut_paths(records: Sequence[Record]) -> list[Path]:
    paths: dict[tuple[str, str], Path] = {}
    shown_whole = {record.path for record in records if _names_itself(record)}
    for record in records:
        found = _FORMAT.search(record.path) or (record.method == "POST" and _CUSTOM_VERB.search(record.path))
        suffix = found[0] if found and record.path not in shown_whole else ""
        if (record.path, suffix) not in paths:
            paths[record.path, suffix] = _cut(record.path.removesuffix(suffix), suffix)
        paths[record.path, suffix].records.append(record)
    _join_slashed_values(list(paths.values()))
    return list(paths.values())


def opens_key(segment: str) -> bool:
    return segment.endswith(_SEAM)


def mend(template: str) -> str:
    """With each key back inside its segment."""
    return template.replace(f"{_SEAM}/", "").replace(f"/{_SEAM}", "")


def _cut(path: str, suffix: str) -> Path:
    if "(" in path and path.count("/") + 2 * path.count("(") < _DEEPEST:
        path = _KEY.sub(rf"\1{_SEAM}/\2/{_SEAM}\3", path)
    spelled = tuple(path.split("/", _DEEPEST)[1:]) if path != "/" else ()
    slashed = _DEEPEST - 1 if spelled and "/" in spelled[-1] else -1
    return Path(spelled, tuple(map(unquote, spelled)), suffix, slashed=slashed)


def _names_itself(record: Record) -> bool:
    """Whether what looks like a suffix is part of a name, as in a file called `notes.json`."""
    last = "/" + unquote(record.path.rpartition("/")[2])
    if not (("." in last or ":" in last) and isinstance(record.answer, dict)):
        return False
    texts = (text for text in record.answer.values() if isinstance(text, str) and "/" not in text[:1])
    return any(f"/{text}".endswith(last) and "://" not in text for text in texts)


def _join_slashed_values(paths: list[Path]) -> None:
    """Where an item's identity is several segments, as a file's path is, they become one value."""
    shown = {path: start for path in paths if (start := _identity_start(path))}
    anchors = {path.segments[:start] for path, start in shown.items() if start < len(path.segments) - 1}
    below: dict[Segments, list[Path]] = defaultdict(list)
    for path in paths if anchors else ():
        prefixes = (path.segments[:length] for length in range(len(path.segments)))
        anchor = next((prefix for prefix in prefixes if prefix in anchors), None)
        if anchor and path.slashed < 0 and not any(map(opens_key, path.spelled)):
            below[anchor].append(path)
    items = {path.segments for path in shown}
    for anchor, group in below.items():
        tails = {path.segments[-1] for path in group if path not in shown and _is_tail(path, items)}
        for path in group:
            _join(path, len(anchor), set() if path in shown else tails)


def _is_tail(path: Path, items: set[Segments]) -> bool:
    """A word that follows an item, and answers without being one, is a route of its own: `/{path+}/versions`."""
    answers = any(record.succeeded and record.method in ("GET", "POST") for record in path.records)
    return answers and path.segments[:-1] in items and words.is_wordlike(path.segments[-1])


def _join(path: Path, start: int, tails: set[str]) -> None:
    count = len(path.segments)
    end = next((at for at in range(start + 1, count) if path.segments[at] in tails), count)
    value = "/".join(path.spelled[start:end])
    if end == count:
        value, path.suffix = value + path.suffix, ""
    path.spelled = (*path.spelled[:start], value, *path.spelled[end:])
    path.segments, path.slashed = tuple(map(unquote, path.spelled)), start


def _identity_start(path: Path) -> int:
    """The position from which the item at `path` spells the rest of it as its identity. 0 when it does not."""
    answer = next((record.answer for record in path.records if record.succeeded and record.answer), None)
    for value in (entity.get(name) for entity in entities(answer) for name in _PATH_FIELDS):
        if isinstance(value, str):
            tail = tuple(value.strip("/").split("/"))
            start = len(path.segments) - len(tail)
            if start > 0 and path.segments[start:] == tail and not _is_link(path.segments[start - 1], tail):
                return start
    return 0


def _is_link(before: str, tail: Segments) -> bool:
    """Whether this is the item's own address, as `projects/1/pages/2` is, and not a name with slashes."""
    numbered = any(words.is_plural(noun) and words.is_generated(value) for noun, value in pairwise(tail))
    return numbered or words.is_api_marker(before)
