"""The template of each recorded path.

Paths are split level by level, all methods together, so routes that share a prefix agree on where its parameters are.
"""

from collections import defaultdict
from collections.abc import Sequence

from statecast.capture.names import Parameter, spell_template
from statecast.capture.paths import Path, cut_paths, mend
from statecast.capture.places import Branches, Place
from statecast.capture.record import Record
from statecast.capture.sightings import Sightings
from statecast.capture.vocabulary import is_generated


def infer_templates(records: Sequence[Record]) -> dict[Record, str]:
    paths = cut_paths(records)
    sightings = Sightings((path.segments, record) for path in paths for record in path.records)
    # The first pass finds the values that the second can recognise under other routes.
    known = _split(paths, sightings, {})
    if any(isinstance(part, str) and part in known for path in paths for part in path.parts):
        _split(paths, sightings, known)
    spelled = {parts: mend(spell_template(parts)) for parts in {tuple(path.parts) for path in paths}}
    return {record: spelled[tuple(path.parts)] + path.suffix for path in paths for record in path.records}


def _split(paths: list[Path], sightings: Sightings, known: dict[str, str]) -> dict[str, str]:
    """Fills in each path's `parts`. Returns the names that are values, with the fields that show them."""
    found: dict[str, str] = {}
    for path in paths:
        path.parts = []
    pending = [(paths, 0)]
    while pending:
        group, depth = pending.pop()
        if not (branches := _branches(group, depth)):
            continue
        place = Place(branches, depth, sightings, known)
        if values := place.values():
            merged = [path for path in group if len(path.segments) > depth and path.segments[depth] in values]
            parameter = Parameter(place.field(values), any(path.slashed == depth for path in merged))
            found.update((value, parameter.field) for value in values if not is_generated(value))
            for path in merged:
                path.parts.append(parameter)
            pending.append((merged, depth + 1))
        for literal in (same for value, same in branches.items() if value not in values):
            for path in literal:
                path.parts.append(path.spelled[depth])
            pending.append((literal, depth + 1))
    return found


def _branches(group: list[Path], depth: int) -> Branches:
    branches: Branches = defaultdict(list)
    for path in group:
        if len(path.segments) > depth:
            branches[path.segments[depth]].append(path)
    return branches
