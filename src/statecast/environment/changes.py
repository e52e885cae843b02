"""How a state differs from its baseline, at the cost of what changed.

Only the entities that a write touched can differ in what they store. Others differ in a derived field, such as a count
or a copy, and are found by walking out from each changed entity along the links that those fields read.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from statecast.environment.stored import Row, row
from statecast.model import Model
from statecast.model.types import EntityType
from statecast.rules.links import Derivation, Link
from statecast.state import Entity, Key, State, effort
from statecast.values import same


class Change(NamedTuple):
    """One entity's stored rows. They may be equal but for their guesses."""

    old: Row | None
    new: Row | None


def between(model: Model, old: State, new: State, touched: Iterable[tuple[str, Key]]) -> list[Change]:
    """By type: what was removed, then the rest, each in order of position."""
    waiting = list(touched)
    if not waiting:
        return []
    readers = model.reader(old), model.reader(new)
    reads = {name: _links_read(type_) for name, type_ in model.types.items()}
    for name in (name for name, links in reads.items() if links is None):
        waiting += [(name, key) for key in new.tables[name].rows]
    ranks = {name: rank for rank, name in enumerate(model.types)}
    seen, found = set(waiting), {}
    for name, key in effort.paced(waiting):
        was, now = old.get(name, key), new.get(name, key)
        rows = (e and row(reader, model.types[name], e) for reader, e in zip(readers, (was, now), strict=True))
        change = Change(*rows)
        if (latest := now or was) and (was is not now or _differs(change)):
            found[ranks[name], now is not None, latest.position, key] = change
        if _differs(change):
            for state, entity in ((old, was), (new, now)):
                neighbours = set(_neighbours(reads, state, entity)) - seen if entity else set()
                seen |= neighbours
                waiting += neighbours
    return [found[rank] for rank in sorted(found)]


def as_diff(changes: list[Change]) -> dict[str, list[Row]]:
    diff: dict[str, list[Row]] = {"added": [], "changed": [], "removed": []}
    for change in filter(_differs, effort.paced(changes)):
        old, new = change
        if old and new:
            member = "value" if "path" in new else "fields"
            names = {name: new[name] for name in ("type", "collection", "id", "path", "uncertain") if name in new}
            diff["changed"].append(names | {"before": old[member], "after": new[member]})
        elif either := old or new:
            diff["added" if new else "removed"].append(either)
    return diff


def _differs(change: Change) -> bool:
    old, new = change
    if old is None or new is None:
        return old is not new
    return not all(same(old.get(member), new.get(member)) for member in ("fields", "value", "view_fields"))


def _links_read(type_: EntityType) -> set[Link] | None:
    """The links that the type's derived fields follow. None when one of them may read anything."""
    by_field = [set(_links_in(derivation)) for derivation in type_.derived.values()]
    return set().union(*by_field) if all(by_field) else None


def _links_in(derivation: Derivation) -> Iterator[Link]:
    for name in getattr(derivation, "__dataclass_fields__", ()):
        value = getattr(derivation, name)
        yield from (part for part in (value if isinstance(value, tuple) else (value,)) if isinstance(part, Link))


def _neighbours(reads: dict[str, set[Link] | None], state: State, entity: Entity) -> Iterator[tuple[str, Key]]:
    """The entities whose derived fields may show this one."""
    for name, links in reads.items():
        for link in links or ():
            if (link.source, link.target) == (name, entity.type):
                yield from ((name, found.key) for found in link.dependents(state, entity))
            if (link.source, link.target) == (entity.type, name):
                yield from ((name, found.key) for found in link.targets(state, entity))
