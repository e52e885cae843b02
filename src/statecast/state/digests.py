"""Answers about a large table that are worked out once and then amended, such as a count or a sorted list.

A write adds only a `Revision` that names the key it touched. A read finds the nearest revision at which its answer is
known, and amends that for the keys since. The revisions of one loaded table form a tree, so forks share what they
know. All of it is a cache: no answer depends on what was asked before.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from statecast.state import effort

if TYPE_CHECKING:
    from statecast.state import Entity, Key, State, Table

_T = TypeVar("_T")

MANY = 256
"""Fewer entities than this are looked at afresh."""

_LONGEST_CHAIN = 8192  # Then a new tree begins, so that revisions do not pile up.
_QUESTIONS = 32  # That one tree remembers.


class _Known(NamedTuple):
    answer: Any
    rows: Mapping[Key, Entity]  # Those that it is about.
    read: Mapping[str, object]  # The rows of each table that derived fields were read from. They must not change.


class Revision:
    __slots__ = ("__weakref__", "depth", "key", "known", "previous", "rows")

    def __init__(self, rows: Mapping[Key, Entity]) -> None:
        """The root of a tree."""
        self.previous: Revision | None = None
        self.key: Key = ()
        self.depth, self.rows = 0, rows
        self.known: dict[Hashable, WeakKeyDictionary[Revision, _Known]] = {}

    def after(self, key: Key) -> Revision:
        later = Revision.__new__(Revision)
        later.previous, later.key, later.depth = self, key, self.depth + 1
        later.rows, later.known = self.rows, self.known
        return later


def revised(revision: Revision | None, rows: Mapping[Key, Entity], *touched: Key) -> Revision | None:
    """The revision of a table that now has `rows`. A small table has none."""
    if len(rows) < MANY:
        return None
    if revision is None or revision.depth > _LONGEST_CHAIN:
        return Revision(rows)
    for key in touched:
        revision = revision.after(key)
    return revision


def recall(
    state: State,
    type_: str,
    question: Hashable,
    make: Callable[[State], _T],
    amend: Callable[[State, _T, Entity | None, Entity | None], _T],
) -> _T:
    """The answer that `make` would give. `amend` gives it for one entity in place of another, and changes no value.

    Both are given a state that notes which tables they read, so they must get the type's own entities elsewhere.
    """
    table = state.tables[type_]
    if (now := table.revision) is None:
        return make(state)
    answers = now.known.pop(question, None) or WeakKeyDictionary()
    now.known[question] = answers
    for oldest in list(now.known)[:-_QUESTIONS]:
        now.known.pop(oldest, None)

    revision, touched = now, set()
    while (found := answers.get(revision)) is None and revision.previous:
        touched.add(revision.key)
        revision = revision.previous
    if found and revision is now and _holds(found, state):
        answer: _T = found.answer
        return answer

    tables = _Noting(state.tables)
    noting = replace(state, tables=tables)

    def amended(answer: _T, before: Mapping[Key, Entity], after: Mapping[Key, Entity]) -> _T:
        for key in touched:
            effort.spend()
            answer = amend(noting, answer, before.get(key), after.get(key))
        return answer

    is_cheap = len(touched) * 8 < len(table.rows)
    if found and is_cheap and _holds(found, state):
        tables.read.update(found.read)
        answer = amended(found.answer, found.rows, table.rows)
    else:
        answer = make(noting)
        if not found and touched and is_cheap and type_ not in tables.read:  # For the forks that know only the root.
            at_root = amended(answer, table.rows, now.rows)
            if type_ not in tables.read:
                answers[revision] = _Known(at_root, now.rows, dict(tables.read))
    answers[now] = _Known(answer, table.rows, tables.read)
    if revision is not now and revision.previous:
        answers.pop(revision, None)
    return answer


def _holds(known: _Known, state: State) -> bool:
    return all(state.tables[name].rows is rows for name, rows in known.read.items())


class _Noting(Mapping[str, "Table"]):
    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = tables
        self.read: dict[str, object] = {}

    def __getitem__(self, name: str) -> Table:
        table = self._tables[name]
        self.read[name] = table.rows
        return table

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)
