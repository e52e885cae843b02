"""Which segments of the recorded paths are parameters.

Paths are split level by level, all methods together, so routes that share a prefix agree on where its parameters are.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from statecast.capture import vocabulary as words
from statecast.capture.names import Parameter, spell_template
from statecast.capture.record import Record
from statecast.capture.sightings import Segments, Sightings, shape

_FORMAT = re.compile(r"(?<=[^/])\.(?:geo)?json$")
_CUSTOM_VERB = re.compile(r"(?<=[^/]):[a-z][A-Za-z]+$")
_PATH_FIELDS = ("path", "id", "key", "name")
_DEEPEST = 32  # Segments past these are taken as one value, which bounds the work on a path.


@dataclass(slots=True, eq=False)
class _Path:
    """The records at one concrete path."""

    spelled: Segments
    segments: Segments  # Decoded.
    suffix: str
    records: list[Record] = field(default_factory=list)
    slashed: int = -1  # The position of a value that may hold slashes.
    parts: list[str | Parameter] = field(default_factory=list)  # The template so far.

    def reads(self) -> Iterator[Record]:
        return (record for record in self.records if record.method == "GET" and record.succeeded)


_Branches = dict[str, list[_Path]]
"""The paths that share a template so far, by their next segment."""


def infer_templates(records: Sequence[Record]) -> dict[Record, str]:
    paths = _paths(records)
    _join_slashed_values(paths)
    sightings = Sightings((path.segments, record) for path in paths for record in path.records)
    # The first pass finds the values that the second can recognise under other routes.
    known = _Splitter(sightings, {}).run(paths)
    if any(isinstance(part, str) and part in known for path in paths for part in path.parts):
        _Splitter(sightings, known).run(paths)
    spelled: dict[tuple[str | Parameter, ...], str] = {}
    templates = {}
    for path in paths:
        if (parts := tuple(path.parts)) not in spelled:
            spelled[parts] = spell_template(parts)
        templates.update(dict.fromkeys(path.records, spelled[parts] + path.suffix))
    return templates


def _paths(records: Sequence[Record]) -> list[_Path]:
    paths: dict[tuple[str, str], _Path] = {}
    shown_whole = {record.path for record in records if _names_itself(record)}
    for record in records:
        found = _FORMAT.search(record.path) or (record.method == "POST" and _CUSTOM_VERB.search(record.path))
        suffix = found[0] if found and record.path not in shown_whole else ""
        if (record.path, suffix) not in paths:
            spelled = tuple(record.path.removesuffix(suffix).split("/", _DEEPEST)[1:]) if record.path != "/" else ()
            slashed = _DEEPEST - 1 if spelled and "/" in spelled[-1] else -1
            paths[record.path, suffix] = _Path(spelled, tuple(map(unquote, spelled)), suffix, slashed=slashed)
        paths[record.path, suffix].records.append(record)
    return list(paths.values())


def _names_itself(record: Record) -> bool:
    """Whether what looks like a suffix is part of a name, as in a file called `notes.json`."""
    last = record.path.rpartition("/")[2]
    return ("." in last or ":" in last) and isinstance(record.answer, dict) and unquote(last) in record.answer.values()


def _join_slashed_values(paths: list[_Path]) -> None:
    """Where an item's identity is several segments, as a file's path is, they become one value."""
    shown = {path: start for path in paths if (start := _identity_start(path))}
    anchors = {path.segments[:start] for path, start in shown.items() if start < len(path.segments) - 1}
    if not anchors:
        return
    items = {path.segments for path in shown}
    below: dict[Segments, list[_Path]] = defaultdict(list)
    for path in paths:
        prefixes = (path.segments[:length] for length in range(len(path.segments)))
        if path.slashed < 0 and (anchor := next((prefix for prefix in prefixes if prefix in anchors), None)):
            below[anchor].append(path)
    for anchor, group in below.items():
        # A word that follows an item, and answers without being one, is a route of its own: `/{path+}/versions`.
        tails = {
            path.segments[-1]
            for path in group
            if path not in shown and path.segments[:-1] in items and words.is_wordlike(path.segments[-1])
            if any(record.succeeded and record.method in ("GET", "POST") for record in path.records)
        }
        for path in group:
            start, count = len(anchor), len(path.segments)
            end = next((at for at in range(start + 1, count) if path.segments[at] in tails), count)
            end = count if path in shown else end
            if end == count:
                path.spelled = (*path.spelled[:-1], path.spelled[-1] + path.suffix)
                path.suffix = ""
            path.spelled = (*path.spelled[:start], "/".join(path.spelled[start:end]), *path.spelled[end:])
            path.segments, path.slashed = tuple(map(unquote, path.spelled)), start


def _identity_start(path: _Path) -> int:
    """The position from which the item at `path` spells the rest of it as its identity. 0 when it does not."""
    answer = next((record.answer for record in path.records if record.succeeded and record.answer), None)
    for name in _PATH_FIELDS if isinstance(answer, dict) else ():
        if isinstance(value := answer.get(name), str):  # type: ignore[union-attr]
            tail = tuple(value.strip("/").split("/"))
            start = len(path.segments) - len(tail)
            if start > 0 and path.segments[start:] == tail and not words.is_api_marker(path.segments[start - 1]):
                return start
    return 0


class _Splitter:
    def __init__(self, sightings: Sightings, known: dict[str, str]) -> None:
        self._sightings = sightings
        self._known = known  # The words that other routes take as values, with the fields that show them.

    def run(self, paths: list[_Path]) -> dict[str, str]:
        """Fills in each path's `parts`, and returns the values that were found."""
        found: dict[str, str] = {}
        for path in paths:
            path.parts = []
        pending = [(paths, 0)]
        while pending:
            group, depth = pending.pop()
            branches: _Branches = defaultdict(list)
            for path in group:
                if len(path.segments) > depth:
                    branches[path.segments[depth]].append(path)
            if not branches:
                continue
            place = _Place(branches, depth, self._sightings, self._known)
            values = place.values()
            if values:
                merged = [path for value in branches if value in values for path in branches[value]]
                parameter = Parameter(place.field(values), any(path.slashed == depth for path in merged))
                found.update((value, parameter.field) for value in values if not words.is_generated(value))
                for path in merged:
                    path.parts.append(parameter)
                pending.append((merged, depth + 1))
            for value, literal in branches.items():
                if value not in values:
                    for path in literal:
                        path.parts.append(path.spelled[depth])
                    pending.append((literal, depth + 1))
        return found


class _Place:
    """One position after one template prefix, where each distinct segment is either a value or a literal."""

    def __init__(self, branches: _Branches, depth: int, sightings: Sightings, known: dict[str, str]) -> None:
        self._branches, self._depth, self._sightings, self._known = branches, depth, sightings, known
        parts = next(iter(branches.values()))[0].parts
        before = parts[-1] if parts else "api"
        self._after_value = isinstance(before, Parameter)
        self._before = before if isinstance(before, str) else ""
        # Resources are named here, so a word is a value only on the firmest evidence.
        self._at_root = words.is_api_marker(self._before) and not any(isinstance(part, Parameter) for part in parts)
        self._after_noun = not (self._at_root or self._after_value)

    def values(self) -> set[str]:
        found = {value for value in self._branches if self._is_value(value)}
        open_words = [value for value in self._branches if value not in found and not words.is_fixed_word(value)]
        if open_words:
            found |= self._shown_below(open_words) | self._alike([v for v in open_words if not words.is_fixed(v)])
            found |= {value for value in open_words if value not in found and self._is_known(value)}
        if found and (rest := [value for value in self._branches if value not in found]):
            usage = _Usage(self._depth, found, self._paths_of(found))
            found |= {value for value in rest if usage.takes(value, self._branches[value])}
        return found

    def field(self, values: set[str]) -> str:
        """The name of the field that shows the most of these values, from the most direct kind of sighting."""
        ordered = [value for value in self._branches if value in values][:50]
        for source in (self._item_fields, self._listed_fields, self._fields_below, self._known_fields):
            counts = Counter(name for value in ordered for name in dict.fromkeys(source(value)) if name)
            if counts:
                return min(counts, key=lambda name: (-counts[name], words.identity_rank(name)))
        return "id"

    def _is_value(self, value: str) -> bool:
        if any(path.slashed == self._depth for path in self._branches[value]):
            return True
        if self._is_api_version(value):
            return False
        if words.is_value(value) and not words.is_version(value):
            return True
        if self._at_root:
            likely = (
                name for name in self._item_fields(value) if words.identity_rank(name) < 2 * len(words.IDENTITIES)
            )
            return not words.is_fixed(value) and any(likely)
        return bool(value and self._listed_fields(value)) or (
            not words.is_fixed_word(value) and bool(self._item_fields(value))
        )

    def _is_api_version(self, value: str) -> bool:
        """A bare number or date that follows `api` and leads to resources, as in `/rest/api/2/issue`."""
        is_short = value.isdecimal() and len(value) <= 2
        is_dated = re.fullmatch(r"20\d\d-\d\d(?:-\d\d)?", value)
        leads_on = all(len(path.segments) > self._depth + 1 for path in self._branches[value])
        follows_api = self._at_root and not words.is_version(self._before)
        return bool(follows_api and (is_short or is_dated) and leads_on and (self._depth or len(self._branches) == 1))

    def _prefixes(self, value: str) -> Iterable[Segments]:
        return dict.fromkeys(path.segments[: self._depth + 1] for path in self._branches[value])

    def _item_fields(self, value: str) -> list[str]:
        return _telling(value, (name for prefix in self._prefixes(value) for name in self._sightings.item(prefix)))

    def _listed_fields(self, value: str) -> list[str]:
        return _telling(value, (name for prefix in self._prefixes(value) for name in self._sightings.listed(prefix)))

    def _fields_below(self, value: str) -> list[str]:
        if words.is_generated(value):
            return []
        paths = self._branches[value][:50]
        return [name for path in paths for name in self._sightings.throughout(path.segments, value)]

    def _known_fields(self, value: str) -> list[str]:
        return [] if words.is_generated(value) else [self._known.get(value, "")]

    def _shown_below(self, candidates: list[str]) -> set[str]:
        """Values that the answers under them repeat, unless each leads to its own kind of thing, as tables do."""
        if self._at_root:
            return set()
        shown = {v for v in candidates if (self._after_noun or not words.is_wordlike(v)) and self._fields_below(v)}
        for shapes in self._shapes_by_rest(shown).values():
            first = next(iter(shapes))
            if not all(_resembles(first, other) for other in shapes):
                return set()
        return shown

    def _alike(self, candidates: list[str]) -> set[str]:
        """Values that vary among paths that are otherwise alike, and whose reads have one shape."""
        found: set[str] = set()
        for rest, shapes in self._shapes_by_rest(candidates).items():
            for names, values in shapes.items():
                is_list = not rest and next(iter(names)).startswith("[]")
                able = {value for value in values if self._may_vary(value, is_list=is_list)}
                found |= able if len(able) > 1 else set()
        return found

    def _may_vary(self, value: str, *, is_list: bool) -> bool:
        """`followers` and `following` have one shape too, and so may two kinds of thing."""
        if not words.is_wordlike(value):
            return True
        return self._after_noun and not is_list and (words.is_plural(self._before) or not words.is_plural(value))

    def _is_known(self, value: str) -> bool:
        if not self._after_noun:
            return False
        if value in self._known and (
            words.is_plural(self._before) or len(self._before) < 3 or not words.is_plural(value)
        ):
            return True
        if not words.is_plural(self._before):
            return False
        return self._comes_and_goes(value) or (not words.is_plural(value) and value in self._sightings.identities)

    def _comes_and_goes(self, value: str) -> bool:
        leaves = (path for path in self._branches[value] if len(path.segments) == self._depth + 1)
        statuses = {record.status for path in leaves for record in path.records if record.method == "GET"}
        return {200, 404} <= statuses

    def _shapes_by_rest(self, values: Iterable[str]) -> dict[Segments, dict[frozenset[str], set[str]]]:
        found: dict[Segments, dict[frozenset[str], set[str]]] = defaultdict(lambda: defaultdict(set))
        for path in self._paths_of(set(values)):
            if names := _shape_of(path):
                rest = tuple("" if words.is_value(part) else part for part in path.segments[self._depth + 1 :])
                found[rest][names].add(path.segments[self._depth])
        return found

    def _paths_of(self, values: set[str]) -> list[_Path]:
        return [path for value, paths in self._branches.items() if value in values for path in paths]


class _Usage:
    """How the values at one place are used, against which another segment there is judged."""

    def __init__(self, depth: int, values: set[str], paths: list[_Path]) -> None:
        self._depth = depth
        self._takes_names = not all(map(words.is_generated, values))
        self._takes_words = any(words.is_wordlike(value) or not words.is_value(value) for value in values)
        self._takes_versions = any(map(words.is_version, values))
        leaves = [path for path in paths if len(path.segments) == depth + 1]
        self._methods = {record.method for path in leaves for record in path.records}
        self._shapes = list(dict.fromkeys(filter(None, map(_shape_of, leaves[:50]))))
        self._followers = {path.segments[depth + 1] for path in paths if len(path.segments) > depth + 1}

    def takes(self, value: str, paths: list[_Path]) -> bool:
        if words.is_version(value):
            return self._takes_versions
        records = [record for path in paths for record in path.records]
        if value and all(record.status in (404, 410) for record in records):
            return self._leads_alike(paths) or any(len(path.segments) == self._depth + 1 for path in paths)
        if words.is_fixed(value):
            return False
        if all(record.rejected and record.method != "POST" for record in records) or self._leads_alike(paths):
            return True
        if not words.is_wordlike(value):
            return self._takes_names
        leaves = [path for path in paths if len(path.segments) == self._depth + 1]
        return self._takes_words and bool(leaves) and all(map(self._answers_alike, leaves))

    def _leads_alike(self, paths: list[_Path]) -> bool:
        followers = {path.segments[self._depth + 1] for path in paths if len(path.segments) > self._depth + 1}
        return any(not words.is_value(one) and not words.is_fixed(one) for one in followers & self._followers) or (
            self._takes_words and bool(followers) and followers <= self._followers
        )

    def _answers_alike(self, path: _Path) -> bool:
        if names := _shape_of(path):
            return any(_resembles(names, other, 0.5) for other in self._shapes)
        methods = {record.method for record in path.records}
        return methods <= self._methods | {"PUT", "PATCH", "DELETE"}


def _telling(value: str, fields: Iterable[str]) -> list[str]:
    """A small number turns up in any field by chance, so only an identity's name counts for it."""
    if value.isdecimal():
        return [name for name in fields if words.identity_rank(name) < 2 * len(words.IDENTITIES) or name.endswith("id")]
    return list(fields)


def _shape_of(path: _Path) -> frozenset[str]:
    return next(filter(None, (shape(record.answer) for record in path.reads())), frozenset())


def _resembles(a: frozenset[str], b: frozenset[str], share: float = 0.75) -> bool:
    return len(a & b) >= share * min(len(a), len(b))
