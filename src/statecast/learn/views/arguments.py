"""What each argument of a list does. Its name proposes roles, and the recorded lists choose among them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from statecast.learn import names, priors
from statecast.learn.study import Subject
from statecast.learn.views.filters import filters, names_column, search
from statecast.learn.views.orders import NEWEST_FIRST, clock_columns, is_in_order
from statecast.learn.views.trials import Trial
from statecast.rules.conditions import Column, Order, SortKey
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
    Query,
    Role,
    Sort,
    resolve,
    texts_of,
)
from statecast.values import leaves, text_of
from statecast.values.words import stems, words


def paging_of(source: Source) -> str | None:
    """By the whole name, as in `page[size]`, else by its last part, as in `filter[limit]`."""
    whole, last = ("".join(words(name)) for name in (str(source[-1]), names.innermost(source[-1])))
    return priors.PAGING.get(whole) or (
        None if priors.FIELD_WORDS & stems(str(source[-1])) else priors.PAGING.get(last)
    )


def sorts(source: Source) -> bool:
    found = stems(names.innermost(source[-1]))
    return bool(found & priors.SORT_WORDS) and found <= priors.SORT_WORDS | {"by", "field", "key", "column"}


@dataclass
class RoleFinder:
    subject: Subject
    columns: Mapping[Column, str]
    habits: Habits
    trials: list[Trial]
    strict: bool

    def find(self, given: Mapping[Source, Role]) -> dict[Source, Role]:
        """`given` holds the roles that are known already."""
        using: dict[Source, list[Trial]] = {}
        for trial in sorted(self.trials, key=lambda each: len(each.arguments)):
            for source in trial.arguments:
                using.setdefault(source, []).append(trial)
        free = [source for source in using if source not in given]
        idle = [source for source in free if not self._says_what_it_does(source)][priors.MOST_NAMELESS :]
        given = {**given, **{source: self._inert(source, using[source]) for source in idle}}
        free = [source for source in free if source not in given]
        roles = {**given, **{source: next(self._options(source, using[source])) for source in free}}
        # An argument that only ever came with others is judged again once those have their roles.
        for source in free + [each for each in free if len(using[each][0].arguments) > 1]:
            self._choose(source, self._options(source, using[source]), using[source][: priors.MOST_TRIALS], roles)
        self._drop_disproved(roles)
        for source in free:
            if source in roles and not self._is_proved(source, using[source], roles):
                unproved = paging_of(source) == "limit"
                zero = any(text_of(each.arguments[source]) == "0" and each.listed for each in using[source])
                roles[source] = Paging("must_fit", 0, zero) if unproved else self._inert(source, using[source])
        self._drop_disproved(roles)
        return roles

    def _says_what_it_does(self, source: Source) -> bool:
        said = stems(str(source[-1]))
        is_usual = paging_of(source) or sorts(source) or said & (priors.CURSOR_WORDS | priors.SEARCH_WORDS)
        return bool(is_usual) or any(said & stems(str(column.pointer[0])) for column in self.columns)

    def _options(self, source: Source, trials: list[Trial]) -> Iterator[Role]:
        yield from self._proposals(source, trials)
        yield self._inert(source, trials)

    def _choose(self, source: Source, options: Iterator[Role], trials: list[Trial], roles: dict[Source, Role]) -> None:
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
        """Most roles need a list that they made a difference to. For some, lists that agree are enough."""
        role, passed = roles[source], [each for each in trials if each.passes(self.habits, roles)]
        named = isinstance(role, Filter) and names_column(self.subject, source, role.column)
        equality = named and isinstance(role, Filter) and set(role.operators.values()) == {"eq"}
        paired = sorts(source) and any(sorts(other) and other != source for each in passed for other in each.arguments)
        reported = paging_of(source) == "limit" and self.habits.limit
        is_plain = isinstance(role, Sort) or (isinstance(role, Paging) and source[-1] not in priors.AMBIGUOUS_PAGING)
        if (is_plain and not self.strict) or equality or paired or reported or isinstance(role, Inert | Expression):
            return bool(passed)
        values = {text_of(each.arguments[source]) for each in passed if each.listed}
        if isinstance(role, Filter) and not named and len(values) < 2:
            return False
        ignored = Inert(frozenset(text_of(each.arguments[source]) for each in trials))
        return any(not each.passes(self.habits, roles | {source: ignored}) for each in passed)

    @staticmethod
    def _inert(source: Source, trials: list[Trial]) -> Inert:
        """No page but the first can be all of a list, whatever else the capture shows."""
        first = {"page": {"0", "1"}, "offset": {"0"}}.get(paging_of(source) or "")
        first = set() if stems(str(source[-1])) & priors.CURSOR_WORDS else first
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
        elif stems(str(source[-1])) & priors.CURSOR_WORDS and (offsets := self._cursors(source)):
            yield Cursor(offsets)
        elif all(isinstance(value, str) for value in values) and any(map(parse_expression, values)):
            columns = self._by_name()
            plain = Expression(columns)
            idle = frozenset(value for value in values if not plain.apply(value, Query()))
            yield from [replace(plain, idle=idle)] if idle and not self.strict else []
            yield plain
        else:
            yield from filters(self.subject, self.columns, source, trials, named=True)
            hides = self.habits.shows_only is not None
            if stems(str(source[-1])) & priors.SEARCH_WORDS and (
                found := search(self.subject, self.columns, source, trials[: priors.MOST_TRIALS], hides)
            ):
                yield found
            yield from [replace(self._inert(source, trials), shows_hidden=True)] if hides else []
            yield from filters(self.subject, self.columns, source, trials, named=False)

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
            is_sole = sum(other.pointer[0] == column.pointer[0] for other in self.columns) == 1
            if steps[1:] == ["id"] or is_sole:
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
