"""The rules that tell a value from a literal at one place in a template."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from statecast.capture import vocabulary as words
from statecast.capture.names import Parameter
from statecast.capture.paths import Path, opens_key
from statecast.capture.sightings import Segments, Sightings

Branches = dict[str, list[Path]]
"""The paths that share a template so far, by their next segment."""

_Shape = frozenset[str]
_SAMPLE = 20  # Enough paths to settle a name or a shape.
_DATED_VERSION = re.compile(r"20\d\d-\d\d(?:-\d\d)?")


class Place:
    """One position after one template prefix."""

    def __init__(self, branches: Branches, depth: int, sightings: Sightings, known: dict[str, str]) -> None:
        self._branches, self._depth, self._sightings, self._known = branches, depth, sightings, known
        parts = next(iter(branches.values()))[0].parts
        before = parts[-1] if parts else "api"
        self._before = before if isinstance(before, str) else ""
        # Resources are named at the root, and their parts and actions after a value. A word there needs firm evidence.
        self._at_root = words.is_api_marker(self._before) and not any(isinstance(part, Parameter) for part in parts)
        self._after_value = isinstance(before, Parameter)
        self._after_noun = not (self._at_root or self._after_value or words.leads_to_names(self._before))
        self._after_collection = self._after_noun and (words.is_plural(self._before) or len(self._before) < 3)

    def values(self) -> set[str]:
        if opens_key(self._before):
            return set(self._branches)
        found = {value for value in self._branches if self._is_spelled_so(value) or self._is_shown(value)}
        if undecided := [value for value in self._branches if value not in found and not words.is_fixed_word(value)]:
            takes_names = not any(map(words.is_generated, found))
            hinted = {
                value for value in undecided if self._is_shown_below(value) or (takes_names and self._is_known(value))
            }
            found |= (set() if self._are_tables(hinted) else hinted) | self._alike(undecided)
        if found and (rest := [value for value in self._branches if value not in found]):
            usage = _Usage(self._depth, found, self._paths_of(found), self._sightings, at_root=self._at_root)
            found |= {value for value in rest if usage.takes(value, self._branches[value])}
        return found

    def field(self, values: set[str]) -> str:
        """The name of the field that shows the most of these values, from the most direct kind of sighting."""
        ordered = [value for value in self._branches if value in values][:_SAMPLE]
        for source in (self._item_fields, self._listed_fields, self._fields_below, self._known_fields):
            counts = Counter(name for value in ordered for name in dict.fromkeys(source(value)) if name)
            if counts:
                return min(counts, key=lambda name: (-counts[name], words.identity_rank(name)))
        return "id"

    def _is_spelled_so(self, value: str) -> bool:
        if any(path.slashed == self._depth for path in self._branches[value]):
            return True
        spelled = self._branches[value][0].spelled[self._depth]
        return "?" not in spelled and words.is_value(value) and not self._is_api_version(value)

    def _is_api_version(self, value: str) -> bool:
        """A bare number or date that follows `api` and leads to resources, as in `/rest/api/2/issue`."""
        if not self._at_root or words.is_version(self._before) or not (self._depth or len(self._branches) == 1):
            return False
        leads_on = all(len(path.segments) > self._depth + 1 for path in self._branches[value])
        return leads_on and bool((value.isdecimal() and len(value) <= 2) or _DATED_VERSION.fullmatch(value))

    def _is_shown(self, value: str) -> bool:
        """Whether responses show it as an identity: the item does, the parent's list does, or a create did."""
        if self._at_root:
            return not words.is_fixed(value) and any(map(words.suggests_identity, self._item_fields(value)))
        if value and self._listed_fields(value):
            return True
        if words.is_fixed_word(value) and not (self._after_value and words.is_version(value)):
            return False
        fields = self._item_fields(value)
        if self._after_value and words.is_wordlike(value) and not any(map(words.suggests_identity, fields)):
            # An action's answer may repeat it in any field. The second half of a key comes with the first.
            return bool(fields) and any(at[-2] in self._sightings.item_values(at) for at in self._prefixes(value))
        return bool(fields)

    def _is_shown_below(self, value: str) -> bool:
        may_be_parent = self._after_noun or (self._after_value and not words.is_wordlike(value))
        may_be_parent |= self._at_root and any(map(words.is_reserved, _followers(self._branches[value], self._depth)))
        return may_be_parent and bool(self._fields_below(value))

    def _is_known(self, value: str) -> bool:
        """Whether it is an identity elsewhere, or acts as one."""
        if value in self._known and (self._after_collection or (self._after_noun and not words.is_plural(value))):
            return True
        is_written = all(record.method != "GET" for path in self._branches[value] for record in path.records)
        may_be_item = self._after_collection or (self._after_noun and is_written and words.is_fixed(self._before))
        if may_be_item and not words.is_plural(value) and value in self._sightings.identities:
            return True
        if not self._after_collection:
            return False
        leaves = (path for path in self._branches[value] if len(path.segments) == self._depth + 1)
        reads = [record for path in leaves for record in path.records if record.method == "GET"]
        is_looked_up = len({record.query for record in reads}) > 1  # Then the query may be what finds nothing.
        if {200, 404} <= {record.status for record in reads if not (is_looked_up and record.query)}:
            return True
        shown = (item for at in self._prefixes(value) for item in self._sightings.item_values(at).items())
        return any(
            text.lower() == value.lower() and any(map(words.suggests_identity, fields)) for text, fields in shown
        )

    def _are_tables(self, values: set[str]) -> bool:
        """Whether each leads to its own kind of thing, which one route would blur."""
        groups = self._shapes_by_rest(values).values()
        return any(not _resembles(next(iter(shapes)), other, 0.75) for shapes in groups for other in shapes)

    def _alike(self, candidates: list[str]) -> set[str]:
        """Values that vary among paths that are otherwise alike, and whose reads have one shape."""
        found: set[str] = set()
        for rest, shapes in self._shapes_by_rest(set(filter(self._may_vary, candidates))).items():
            for names, values in shapes.items():
                # Sibling lists such as `followers` and `following` have one shape too.
                is_list = not rest and next(iter(names)).startswith("[]")
                able = {value for value in values if not (is_list and words.is_wordlike(value))}
                found |= able if len(able) > 1 else set()
        return found

    def _may_vary(self, value: str) -> bool:
        if not words.is_wordlike(value):
            return not opens_key(value) and (not self._at_root or any(map(str.isdigit, value)))
        return not words.is_fixed(value) and (
            self._after_collection or (self._after_noun and not words.is_plural(value))
        )

    def _prefixes(self, value: str) -> Iterable[Segments]:
        return dict.fromkeys(path.segments[: self._depth + 1] for path in self._branches[value])

    def _item_fields(self, value: str) -> list[str]:
        return _telling(value, (name for prefix in self._prefixes(value) for name in self._sightings.item(prefix)))

    def _listed_fields(self, value: str) -> list[str]:
        return _telling(value, (name for prefix in self._prefixes(value) for name in self._sightings.listed(prefix)))

    def _fields_below(self, value: str) -> list[str]:
        paths = [] if words.is_generated(value) else self._branches[value][:_SAMPLE]
        return [name for path in paths for name in self._sightings.throughout(path.segments, value)]

    def _known_fields(self, value: str) -> list[str]:
        return (
            [] if words.is_generated(value) else [self._known.get(value) or self._sightings.identities.get(value, "")]
        )

    def _shapes_by_rest(self, values: set[str]) -> dict[Segments, dict[_Shape, set[str]]]:
        found: dict[Segments, dict[_Shape, set[str]]] = defaultdict(lambda: defaultdict(set))
        for path in self._paths_of(values) if len(values) > 1 else ():
            if path.shape:
                rest = tuple("" if words.is_value(part) else part for part in path.segments[self._depth + 1 :])
                found[rest][path.shape].add(path.segments[self._depth])
        return found

    def _paths_of(self, values: set[str]) -> list[Path]:
        return [path for value, paths in self._branches.items() if value in values for path in paths]


class _Usage:
    """How the values at one place are used, against which another segment there is judged."""

    def __init__(self, depth: int, values: set[str], paths: list[Path], sightings: Sightings, *, at_root: bool) -> None:
        self._depth, self._sightings, self._at_root = depth, sightings, at_root
        self._takes_names = not all(map(words.is_generated, values))
        self._takes_words = any(words.is_wordlike(value) or not words.is_value(value) for value in values)
        self._takes_versions = any(map(words.is_version, values))
        leaves = self._leaves(paths)
        self._methods = {record.method for path in leaves for record in path.records}
        self._shapes = {path.shape for path in leaves[:_SAMPLE] if path.shape}
        self._followers = _followers(paths, self._depth)
        self._among_resources = at_root and not any(map(words.is_reserved, self._followers))

    def takes(self, value: str, paths: list[Path]) -> bool:
        if words.is_version(value):
            return self._takes_versions and not self._among_resources
        if not value or opens_key(value):
            return False
        leaves, records = self._leaves(paths), [record for path in paths for record in path.records]
        if all(record.status in (404, 410) for record in records):
            return bool(leaves) or self._leads_alike(paths)
        if words.is_fixed(value):
            return self._takes_words and not words.is_alias(value) and any(map(self._is_named_so, leaves))
        if self._at_root and self._takes_words and value in self._sightings.identities:
            return True
        if self._among_resources:
            return self._takes_words and self._leads_alike(paths)
        if all(record.rejected and record.method != "POST" for record in records) or self._leads_alike(paths):
            return True
        if not words.is_wordlike(value):
            return self._takes_names
        return self._takes_words and bool(leaves) and all(map(self._answers_alike, leaves))

    def _leaves(self, paths: list[Path]) -> list[Path]:
        return [path for path in paths if len(path.segments) == self._depth + 1]

    def _leads_alike(self, paths: list[Path]) -> bool:
        followers = _followers(paths, self._depth)
        if any(not words.is_value(one) and not words.is_fixed(one) for one in followers & self._followers):
            return True
        return self._takes_words and not self._among_resources and bool(followers) and followers <= self._followers

    def _is_named_so(self, path: Path) -> bool:
        """An item that happens to be called `archive` or `config`."""
        is_shown = any(map(words.suggests_identity, self._sightings.item(path.segments)))
        return is_shown and path.shape in self._shapes

    def _answers_alike(self, path: Path) -> bool:
        if path.shape:
            return any(_resembles(path.shape, other, 0.5) for other in self._shapes)
        return {record.method for record in path.records} <= self._methods | {"PUT", "PATCH", "DELETE"}


def _followers(paths: list[Path], depth: int) -> set[str]:
    return {path.segments[depth + 1] for path in paths if len(path.segments) > depth + 1}


def _telling(value: str, fields: Iterable[str]) -> list[str]:
    """A small number turns up in any field by chance, so only an identity's name counts for it."""
    if value.isdecimal():
        return [name for name in fields if words.suggests_identity(name) or name.endswith("id")]
    return list(fields)


def _resembles(a: _Shape, b: _Shape, share: float) -> bool:
    return len(a & b) >= share * min(len(a), len(b))
