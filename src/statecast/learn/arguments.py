"""What each argument of a list does. Its name proposes roles, and the recorded lists choose among them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from statecast.learn import names
from statecast.learn.orders import NEWEST_FIRST, clock_columns, is_in_order
from statecast.learn.study import Subject
from statecast.learn.trials import Trial
from statecast.rules.conditions import TESTS, Column, Order, SortKey
from statecast.rules.expressions import parse_expression, parse_sort
from statecast.rules.facts import Source
from statecast.rules.pages import Habits
from statecast.rules.roles import (
    Cursor,
    Direction,
    Expression,
    Filter,
    Inert,
    Paging,
    Role,
    Search,
    Sort,
    resolve,
    texts_of,
)
from statecast.values import leaves, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import stems, words

_PAGING = {
    **dict.fromkeys(("limit", "size", "perpage", "pagesize", "maxresults", "max", "top", "take", "count"), "limit"),
    **dict.fromkeys(("pagelimit", "pagelen", "itemsperpage", "maxitems", "rows"), "limit"),
    **dict.fromkeys(("offset", "start", "skip", "startat", "startindex", "pageoffset", "first", "from"), "offset"),
    **dict.fromkeys(("page", "pagenumber", "pagenum", "pageno", "pageindex", "p"), "page"),
    "end": "end",
}
_CURSOR_WORDS = frozenset({"token", "cursor", "after", "marker", "continue", "bookmark"})
_SORT_WORDS = frozenset(
    {"sort", "order", "ordering", "orderby", "sortby", "direction", "dir", "reverse", "desc", "asc"}
)
_SEARCH_WORDS = frozenset({"q", "query", "search", "term", "keyword", "text", "filter", "pattern"})
_OPERATOR_WORDS = {
    **dict.fromkeys(("gte", "ge", "min", "from", "since"), "gte"),
    **dict.fromkeys(("lte", "le", "max", "until"), "lte"),
    **dict.fromkeys(("gt", "after"), "gt"),
    **dict.fromkeys(("lt", "before"), "lt"),
    **dict.fromkeys(("like", "ilike", "contains", "icontains", "ic", "search", "pattern"), "contains"),
    **dict.fromkeys(("startswith", "istartswith", "prefix"), "starts"),
    **dict.fromkeys(("ne", "neq", "not", "exclude"), "ne"),
    **dict.fromkeys(("eq", "exact", "in", "any", "all"), "eq"),
}
_SIGNS = {
    **{f"{word}{mark}": test for word, test in _OPERATOR_WORDS.items() if len(word) < 4 for mark in ".:"},
    "like.": "like",
    "ilike.": "like",
    ">=": "gte",
    "<=": "lte",
    ">": "gt",
    "<": "lt",
    "~": "contains",
    "!": "ne",
}
_WILDCARDS = frozenset({"all", "any", "*"})
_MOST_TRIALS = 16


def paging_of(source: Source) -> str | None:
    return _PAGING.get("".join(words(str(source[-1]))))


def sorts(source: Source) -> bool:
    found = stems(str(source[-1]))
    return bool(found & _SORT_WORDS) and found <= _SORT_WORDS | {"by", "field", "key", "column"}


@dataclass
class RoleFinder:
    subject: Subject
    columns: Mapping[Column, str]
    habits: Habits
    trials: list[Trial]

    def find(self, given: Mapping[Source, Role]) -> dict[Source, Role]:
        """`given` holds the roles that are known already."""
        using: dict[Source, list[Trial]] = {}
        for trial in sorted(self.trials, key=lambda each: len(each.arguments)):
            for source in trial.arguments:
                using.setdefault(source, []).append(trial)
        free = [source for source in using if source not in given]
        options = {
            source: [*self._proposals(source, using[source]), self._inert(source, using[source])] for source in free
        }
        roles = {**given, **{source: options[source][0] for source in free}}
        for source in free * 2:
            self._choose(source, options[source], using[source][:_MOST_TRIALS], roles)
        self._drop_disproved(roles)
        for source in free:
            if source in roles and not self._is_proved(source, using[source], roles):
                unproved = paging_of(source) == "limit"
                zero = any(text_of(each.arguments[source]) == "0" and each.listed for each in using[source])
                roles[source] = Paging("must_fit", 0, zero) if unproved else self._inert(source, using[source])
        self._drop_disproved(roles)
        return roles

    def _choose(self, source: Source, options: list[Role], trials: list[Trial], roles: dict[Source, Role]) -> None:
        best, best_score = roles[source], -len(trials) - 1
        for role in options:
            outcomes = [trial.passes(self.habits, roles | {source: role}) for trial in trials]
            if (score := outcomes.count(True) - outcomes.count(False)) > best_score:
                best, best_score = role, score
            if score > 0 and False not in outcomes:
                break
        roles[source] = best

    def _drop_disproved(self, roles: dict[Source, Role]) -> None:
        """A failed list blames those of its arguments that no passed list used, or else the least used one."""
        outcomes = {trial: trial.passes(self.habits, roles) for trial in self.trials if trial.arguments}
        passed = [source for trial, outcome in outcomes.items() if outcome for source in trial.arguments]
        for trial, outcome in outcomes.items():
            if outcome is False and trial.arguments.keys() <= roles.keys():
                fewest = min(map(passed.count, trial.arguments))
                for source in [each for each in trial.arguments if passed.count(each) == fewest]:
                    del roles[source]

    def _is_proved(self, source: Source, trials: list[Trial], roles: dict[Source, Role]) -> bool:
        """A role that names its field needs lists that agree. Any other needs one that it made a difference to."""
        role, passed = roles[source], [each for each in trials if each.passes(self.habits, roles)]
        named = isinstance(role, Filter) and self._is_named(source, role.column)
        if (
            named
            or isinstance(role, Inert | Expression | Sort | Direction)
            or (paging_of(source) == "limit" and self.habits.limit)
        ):
            return bool(passed)
        if isinstance(role, Filter) and len({text_of(each.arguments[source]) for each in passed if each.listed}) < 2:
            return False
        ignored = Inert(frozenset(text_of(each.arguments[source]) for each in trials))
        return any(not each.passes(self.habits, roles | {source: ignored}) for each in passed)

    @staticmethod
    def _inert(source: Source, trials: list[Trial]) -> Inert:
        """No page but the first can be all of a list, whatever else the capture shows."""
        first = {"page": {"0", "1"}, "offset": {"0"}}.get(paging_of(source) or "")
        first = set() if stems(str(source[-1])) & _CURSOR_WORDS else first
        texts = {text_of(trial.arguments[source]) for trial in trials}
        return Inert(frozenset(texts if first is None else texts & first))

    def _proposals(self, source: Source, trials: list[Trial]) -> Iterator[Role]:
        values = [trial.arguments[source] for trial in trials]
        texts = {text.lower() for value in values for text in texts_of(value)}
        if (member := paging_of(source)) and all(text.isdigit() for text in texts):
            zero = any(text_of(value) == "0" and trial.listed for value, trial in zip(values, trials, strict=True))
            yield from (Paging(member, first, zero) for first in ((1, 0) if member == "page" else (0, 1)))
            yield from [Paging("limit")] if member == "offset" else []
        elif sorts(source):
            yield from self._sorting(source, trials, texts)
        elif stems(str(source[-1])) & _CURSOR_WORDS and (offsets := self._cursors(source)):
            yield Cursor(offsets)
        elif all(isinstance(value, str) for value in values) and any(map(parse_expression, values)):
            yield Expression(self._by_name())
        else:
            yield from self._filters(source, trials, named=True)
            if stems(str(source[-1])) & _SEARCH_WORDS and (search := self._search(source, trials)):
                yield search
            if self.habits.shows_only:
                yield replace(self._inert(source, trials), shows_hidden=True)
            yield from self._filters(source, trials, named=False)

    def _by_name(self) -> dict[str, Column]:
        found: dict[str, Column] = {}
        for column in self.columns:
            steps = [str(step).lower() for step in column.pointer]
            if column.entry is not None:
                found.setdefault(f"{steps[-1]}.*", column)
                continue
            found.setdefault(".".join(steps), column)
            if len(steps) > 1 and column.pointer[0] not in self.subject.derived:
                found.setdefault(steps[-1], column)
            if steps[1:] == ["id"]:
                found.setdefault(steps[0], column)
        return found

    def _sorting(self, source: Source, trials: list[Trial], texts: set[str]) -> Iterator[Role]:
        if texts <= {"asc", "desc", "ascending", "descending", "true", "false"}:
            yield from (Direction(True), Direction(False))
            return
        columns = self._by_name()
        for trial in (each for each in trials if len(each.listed) > 1):
            for name, descending in parse_sort(trial.arguments[source]) or ():
                # A name that is no field, such as a row number, may still go with the id or a clock.
                stand_ins = [Column(self.subject.seen.draft.id_pointers[0]), *clock_columns(self.columns, trial)]
                fitting = (each for each in stand_ins if is_in_order(Order((SortKey(each, descending),)), trial))
                if not resolve(name, columns) and len(trial.listed) > 2 and (column := next(fitting, None)):
                    columns[name.lower()] = column
        for descending in (False, True):
            for ties in ((), (SortKey(None),), (NEWEST_FIRST,)):
                yield from (Sort(columns, folded, ties, descending) for folded in (True, False))

    def _cursors(self, source: Source) -> dict[str, int]:
        offsets: dict[str, int] = {}
        sent = {text_of(trial.arguments[source]) for trial in self.trials if source in trial.arguments}
        for trial in sorted(self.trials, key=lambda each: each.record.position):
            for _, value in leaves(trial.record.answer):
                if isinstance(value, str) and value in sent and value != trial.arguments.get(source):
                    offsets[value] = offsets.get(text_of(trial.arguments.get(source)), 0) + len(trial.listed)
        return offsets

    def _subject_words(self, source: Source) -> frozenset[str]:
        """What an argument's name is about, without its operator and the name of the list itself."""
        found = [word for step in source[1:] for word in words(str(step)) if word not in {"filter", "where", "by"}]
        plain = names.core(" ".join(word for word in found if word not in _OPERATOR_WORDS))
        own = stems(names.noun(self.subject.name))
        return plain - own if plain - own and len(source) > 2 else plain

    def _is_named(self, source: Source, column: Column) -> bool:
        wanted, steps = self._subject_words(source), [names.core(step) for step in column.pointer]
        whole = names.core(source[-1])
        return any(
            each in (wanted, whole) for each in (steps[0], steps[-1], names.core(" ".join(map(str, column.pointer))))
        )

    def _filters(self, source: Source, trials: list[Trial], named: bool) -> Iterator[Filter]:
        said = [word for step in source[1:] for word in words(str(step))]
        operator = next((_OPERATOR_WORDS[word] for word in reversed(said) if word in _OPERATOR_WORDS), None)
        texts = {text for trial in trials for text in texts_of(trial.arguments[source])}
        signs = {sign: test for sign, test in _SIGNS.items() if any(text.startswith(sign) for text in texts)}
        bare = any(not text.startswith(tuple(signs)) for text in texts)
        repeated = any(
            len(texts_of(each.arguments[source])) > 1 or "," in text_of(each.arguments[source]) for each in trials
        )
        several: list[str | None] = (
            ["all"]
            if "all" in said
            else ["any"]
            if {"any", "in", "ids"} & set(said)
            else ["any", "all"]
            if repeated
            else [None]
        )
        fullest = max(
            trials, key=lambda trial: (not _WILDCARDS & set(texts_of(trial.arguments[source])), len(trial.listed))
        )
        for column, kind in sorted(
            self.columns.items(), key=lambda each: len(each[0].pointer) > 1 and names.identity_rank(each[0].pointer[-1])
        ):
            if column.entry is not None or self._is_named(source, column) != named:
                continue
            tests = [operator] if operator else ["eq", "contains", "starts"] if kind == "string" and named else ["eq"]
            for test in tests + {"gte": ["gt"], "lte": ["lt"], "gt": ["gte"], "lt": ["lte"], "contains": ["like"]}.get(
                operator or "", []
            ):
                if named or self._may_select(column, test, fullest, source):
                    operators = signs | ({"": test} if bare else {})
                    yield from (Filter(column, operators, kind, each, _WILDCARDS & texts) for each in several)

    @staticmethod
    def _may_select(column: Column, test: str, trial: Trial, source: Source) -> bool:
        values = column.values(trial.reader, trial.listed[0]) if trial.listed else []
        return test in TESTS and any(TESTS[test](v, text) for v in values for text in texts_of(trial.arguments[source]))

    def _search(self, source: Source, trials: list[Trial]) -> Search | None:
        allowed, finds = [], {}
        for column, kind in self.columns.items():
            if kind != "string" or column.pointer[0] in self.subject.derived or column.pointer in self.subject.formulas:
                continue
            sample = (
                value for trial in trials for entity in trial.pool[:3] for value in column.values(trial.reader, entity)
            )
            if any(read_clock(value) for value in sample) or names.is_id_name(column.pointer[-1]):
                continue
            hits, wrong = set(), False
            for trial in trials[:_MOST_TRIALS]:
                text, listed = text_of(trial.arguments[source]), {entity.key for entity in trial.listed}
                found = {
                    e.key for e in trial.pool if any(TESTS["contains"](v, text) for v in column.values(trial.reader, e))
                }
                hits |= {(trial, key) for key in found & listed}
                wrong |= len(trial.arguments) == 1 and not self.habits.shows_only and bool(found - listed)
            if not wrong:
                allowed.append(column)
                finds[column] = hits
        needed, covered = [], set[object]()
        for column in sorted(allowed, key=lambda each: -len(finds[each])):
            if finds[column] - covered:
                needed.append(column)
                covered |= finds[column]
        return Search(tuple(needed), tuple(allowed)) if needed else None
