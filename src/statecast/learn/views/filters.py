"""Proposals for an argument that narrows a list: by one field, or by text in several."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from statecast.learn import names, priors
from statecast.learn.study import Subject
from statecast.learn.views.trials import Trial
from statecast.rules.conditions import TESTS, Column, Condition
from statecast.rules.facts import Source
from statecast.rules.roles import (
    Filter,
    Search,
    texts_of,
)
from statecast.state import Key
from statecast.values import text_of
from statecast.values.clocks import read_clock
from statecast.values.words import stems, words

_NEAR_MISSES = {"gte": ["gt"], "lte": ["lt"], "gt": ["gte"], "lt": ["lte"], "contains": ["like"]}


def names_column(subject: Subject, source: Source, column: Column) -> bool:
    """Whether an argument's name says this field, once its operator and the list's own name are taken out."""
    said = [
        word
        for word in _words(source)
        if word not in priors.OPERATOR_WORDS and word not in ("filter", "filters", "where", "by")
    ]
    about, own = names.core(" ".join(said)), stems(names.noun(subject.name))
    about = about - own if about - own and len(source) > 2 else about
    spellings = (column.pointer[0], column.pointer[-1], " ".join(map(str, column.pointer)))
    return any(names.core(each) in (about, names.core(source[-1])) for each in spellings)


def _words(source: Source) -> list[str]:
    return [word for step in source[1:] for word in words(str(step))]


def filters(
    subject: Subject, columns: Mapping[Column, str], source: Source, trials: list[Trial], named: bool
) -> Iterator[Filter]:
    """On the columns that the argument names, or else on the others in which a listed entity has the asked value."""
    operator = next(
        (priors.OPERATOR_WORDS[word] for word in reversed(_words(source)) if word in priors.OPERATOR_WORDS), None
    )
    texts = {text for trial in trials for text in texts_of(trial.arguments[source])}
    signs = signs_in(texts)
    unsigned = any(not text.startswith(tuple(signs)) for text in texts)
    fullest = max(
        trials, key=lambda each: (not priors.WILDCARDS & set(texts_of(each.arguments[source])), len(each.listed))
    )
    for column in sorted(columns, key=lambda each: len(each.pointer) > 1 and names.identity_rank(each.pointer[-1])):
        if column.entry is not None or names_column(subject, source, column) != named:
            continue
        guesses = ["eq", "contains", "starts"] if named and columns[column] == "string" else ["eq"]
        for test in [operator, *_NEAR_MISSES.get(operator, ())] if operator else guesses:
            if named or _may_select(column, test, fullest, source):
                operators = signs | ({"": test} if unsigned else {})
                for several in _combinations(source, trials):
                    yield Filter(column, operators, columns[column], several, priors.WILDCARDS & texts)


def signs_in(texts: Collection[str]) -> dict[str, str]:
    """The operators that these values start with, as in `gte.5` or `>=5`."""
    return {sign: test for sign, test in priors.OPERATOR_SIGNS.items() if any(text.startswith(sign) for text in texts)}


def _combinations(source: Source, trials: list[Trial]) -> list[str | None]:
    said = set(_words(source))
    if said & {"all", "any", "in", "ids"}:
        return ["all" if "all" in said else "any"]
    values = [trial.arguments[source] for trial in trials]
    return ["any", "all"] if any(len(texts_of(each)) > 1 or "," in text_of(each) for each in values) else [None]


def _may_select(column: Column, test: str, trial: Trial, source: Source) -> bool:
    values = column.values(trial.reader, trial.listed[0]) if trial.listed else []
    return test in TESTS and any(TESTS[test](v, text) for v in values for text in texts_of(trial.arguments[source]))


def search(
    subject: Subject, columns: Mapping[Column, str], source: Source, trials: list[Trial], hides: bool
) -> Search | None:
    """It may look in any text that never finds an unlisted entity, and must look in enough to find the listed."""
    finds: dict[Column, set[tuple[Trial, Key]]] = {}
    listed = {(trial, entity.key) for trial in trials for entity in trial.listed}
    for column in (each for each, kind in columns.items() if kind == "string" and _is_prose(subject, each, trials[0])):
        found = {
            (trial, entity.key)
            for trial in trials
            for entity in trial.pool
            if Condition((column,), "contains", texts_of(trial.arguments[source])).holds(trial.reader, entity)
        }
        if hides or not any(len(trial.arguments) == 1 for trial, _ in found - listed):
            finds[column] = found & listed
    needed = []
    for column in sorted(finds, key=lambda each: -len(finds[each])):
        if finds[column] & listed:
            needed.append(column)
            listed -= finds[column]
    return Search(tuple(needed), tuple(finds)) if needed else None


def _is_prose(subject: Subject, column: Column, trial: Trial) -> bool:
    made = column.pointer[0] in subject.derived or column.pointer in subject.formulas
    timed = any(read_clock(value) for entity in trial.pool[:3] for value in column.values(trial.reader, entity))
    return not (made or timed or names.is_id_name(column.pointer[-1]))
