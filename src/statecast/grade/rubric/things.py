"""States, held as their changes to one start, and which of their entities belong to which."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from statecast.grade.rubric.values import canonical, plain, value_at

Row = dict[str, Any]
_VIEW_PREFIX = re.compile("^/\N{SECTION SIGN}.*\N{SECTION SIGN}")


class Thing(NamedTuple):
    """An entity, or a document, which has no type."""

    path: str
    type: str | None
    collection: str
    id: str
    fields: Any
    views: dict[str, Any]
    guesses: tuple[str, ...]  # Pointers to its uncertain values.
    is_doubtful: bool  # Something happened to it that the copy has no rule for.

    @property
    def spelled(self) -> str:
        """Equal only for equal things, and much quicker than their shapes. `==` would take `true` for `1`."""
        return repr((self.fields, self.views))


def key_of(row: Row) -> str:
    return f"{row['collection']}/{quote(row['id'], safe='')}" if "collection" in row else f"#{row['path']}"


def thing_of(row: Row) -> Thing:
    uncertain = row.get("uncertain", ())
    doubts = tuple(_VIEW_PREFIX.sub("/", pointer) for pointer in uncertain if pointer), "" in uncertain
    if "collection" not in row:
        return Thing(row["path"], None, row["path"], "", row["value"], {}, *doubts)
    views = row.get("view_fields") or {}
    return Thing(key_of(row), row["type"], row["collection"], row["id"], row["fields"], views, *doubts)


def rows_of(state: dict[str, Any]) -> dict[str, Row]:
    return {key_of(row): row for row in (*state["entities"], *state.get("documents", ()))}


class Start:
    """A starting state with its indexes, which any number of tasks share."""

    def __init__(self, state: dict[str, Any], types: dict[str, Any]) -> None:
        self.state, self.types = state, types
        self.things = {key: thing_of(row) for key, row in rows_of(state).items()}
        self.order = {key: position for position, key in enumerate(self.things)}
        self.index = Index(self.things, types)

    def changes_in(self, state: dict[str, Any]) -> dict[str, Row | None]:
        rows = rows_of(state)
        changes: dict[str, Row | None] = {key: None for key in self.things if key not in rows}
        for key, row in rows.items():
            was, now = self.things.get(key), thing_of(row)
            if was is None or was.is_doubtful != now.is_doubtful or was.spelled != now.spelled:
                changes[key] = row
        return changes


class Index:
    """Finds things by their values. Each table is made when it is first asked for."""

    def __init__(self, things: dict[str, Thing], types: dict[str, Any]) -> None:
        self._things, self._types = things, types
        self._tables: dict[Hashable, dict[Hashable, list[str]]] = {}

    def with_id(self, id_: str) -> list[str]:
        return self._table("id", lambda thing: [thing.id] if thing.type else []).get(id_, [])

    def with_member(self, type_: str, name: str) -> list[str]:
        table = self._table(("members", type_), lambda thing: thing.fields if thing.type == type_ else [])
        return table.get(name, [])

    def with_value(self, type_: str, pointer: str, value: Any) -> list[str]:
        def values(thing: Thing) -> list[Hashable]:
            held = value_at(thing.fields, pointer) if thing.type == type_ else None
            return [] if held is None else [canonical(plain(held))]

        return self._table((type_, pointer), values).get(canonical(plain(value)), [])

    def owners(self, tie: dict[str, Any], name: Hashable) -> list[str]:
        def names(thing: Thing) -> list[Hashable]:
            return [name_at(thing, tie["target_at"], tie["shared"])] if thing.type == tie["target"] else []

        return self._table((tie["target"], tie["target_at"], tie["shared"]), names).get(name, [])

    def _table(self, name: Hashable, entries: Callable[[Thing], Iterable[Hashable]]) -> dict[Hashable, list[str]]:
        if name not in self._tables:
            table = defaultdict(list)
            for key, thing in self._things.items():
                for entry in entries(thing):
                    table[entry].append(key)
            self._tables[name] = dict(table)
        return self._tables[name]


def name_at(thing: Thing, at: str | int, shared: int) -> tuple[str, ...] | None:
    """A field by its pointer or a part of the key by its index, after the first `shared` parts of the key."""
    pattern = re.sub(r"\\\{[^}]*\}", "(.*?)", re.escape(thing.type or ""))
    found = re.fullmatch(pattern, thing.collection)
    parts = [*map(unquote, found.groups() if found else ()), thing.id]
    value = value_at(thing.fields, at) if isinstance(at, str) else parts[at] if at < len(parts) else None
    return None if value in (None, "") else (*parts[:shared], str(value))


class World:
    """The start with some changes."""

    def __init__(self, start: Start, changes: dict[str, Row | None]) -> None:
        self.start = start
        self.changed = {key: thing_of(row) for key, row in changes.items() if row}
        self.removed = {key: start.things[key] for key, row in changes.items() if not row and key in start.things}
        self.index = Index(self.changed, start.types)

    def __contains__(self, key: str | None) -> bool:
        return key in self.changed or self.is_untouched(key)

    def __getitem__(self, key: str) -> Thing:
        return self.changed.get(key) or self.start.things[key]

    def is_untouched(self, key: str | None) -> bool:
        return key in self.start.things and key not in self.changed and key not in self.removed

    def with_value(self, type_: str, pointer: str, value: Any) -> list[str]:
        untouched = filter(self.is_untouched, self.start.index.with_value(type_, pointer, value))
        return [*untouched, *self.index.with_value(type_, pointer, value)]

    def owners(self, thing: Thing) -> Iterator[tuple[str | None, str]]:
        """The key of each entity that `thing` belongs to, at any remove, and the name that it goes by.

        Those that were removed are among them. The key is None for one that neither this state nor the start has.
        """
        waiting, seen = [thing], {thing.path}
        for member in waiting:
            for tie in self.start.types.get(member.type or "", {}).get("owners", ()):
                if name := name_at(member, tie["at"], tie["shared"]):
                    key = next(iter(self.index.owners(tie, name) or self.start.index.owners(tie, name)), None)
                    yield key, name[-1]
                    if key and key not in seen:
                        seen.add(key)
                        waiting.append(self[key])

    def is_orphan(self, thing: Thing, losses: Collection[str] | None) -> bool:
        """Whether its owner was removed, as against never there. `losses` come from the log."""
        owners = list(self.owners(thing))
        line = [thing, *(self[key] for key, _ in owners if key)]
        lost = [(key, name) for key, name in owners if key not in self]
        if losses is not None:
            return any(name in losses or any(member.path in losses for member in line) for _, name in lost)
        # A field can name what was never there. The start cannot, and a path seldom does.
        segments = {unquote(segment) for member in line for segment in member.collection.split("/")}
        return any(member.is_doubtful for member in line) and any(key or name in segments for key, name in lost)
