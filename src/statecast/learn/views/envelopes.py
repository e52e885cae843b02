"""The members around a list's array: totals, page numbers and links."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from statecast.learn import priors
from statecast.learn.observe.readings import is_minted
from statecast.learn.observe.survey.places import Place
from statecast.learn.views.arguments import paging_of
from statecast.learn.views.trials import Trial
from statecast.model.views import Envelope
from statecast.rules.conditions import Column, Condition
from statecast.rules.facts import Source
from statecast.rules.pages import (
    FIGURES,
    Distinct,
    Figure,
    Measure,
    NextCursor,
    OwnUrl,
    Page,
    PageLink,
    Repeated,
    Share,
)
from statecast.rules.roles import Cursor, Inert, Paging, Role
from statecast.values import MISSING, Json, Pointer, at, kind_of, leaves, put, same
from statecast.values.words import akin, stems, words

_PAGING_FIGURES = {
    "limit": ["the page size"],
    "offset": ["the offset"],
    "page": ["the page number", "the page number from zero"],
}


def members_of(place: Place, trial: Trial) -> dict[Pointer, Json]:
    array = place.pointer_in(trial.record)
    return {at: value for at, value in leaves(put(trial.record.answer, array, MISSING)) if at} if array else {}


def default_limit(place: Place, trials: list[Trial]) -> int | None:
    """The page size that the envelope reports when the call gives none."""
    sizes = {
        value
        for trial in trials
        if not any(paging_of(source) for source in trial.arguments)
        for pointer, value in members_of(place, trial).items()
        if paging_of(pointer) == "limit" and pointer[-1] not in ("count", "size") and type(value) is int
    }
    sizes = sizes or {len(trial.listed) for trial in trials if _is_cut_unasked(place, trial)}
    return sizes.pop() if len(sizes) == 1 and min(sizes) > 0 else None


def _is_cut_unasked(place: Place, trial: Trial) -> bool:
    members = members_of(place, trial)
    is_cut = points_onward(members) and reports_more(members, len(trial.listed))
    return is_cut and not any(paging_of(source) == "limit" for source in trial.arguments)


def reports_more(members: Mapping[Pointer, Json], known: int) -> bool:
    """Whether an envelope counts more entities than the capture ever showed."""
    totals = (value for at, value in members.items() if "total" in stems(str(at[-1])) or at[-1] == "count")
    counts = [value for value in totals if type(value) is int]
    return bool(counts) and max(counts) > known


def points_onward(members: Mapping[Pointer, Json]) -> bool:
    return any(value and stems(str(pointer[-1])) & priors.NEXT_WORDS for pointer, value in members.items())


def find_envelopes(
    place: Place, roles: Mapping[Source, Role], columns: Mapping[Column, str], pages: Mapping[Trial, Page]
) -> tuple[list[Envelope], set[Pointer]]:
    """The route's envelopes, the one for calls that ask for none last, and the members that are minted."""
    groups: dict[tuple[Pointer, Source | None], dict[Trial, Page]] = {}
    adding = _adding_members(place, roles, list(pages))
    for trial, page in pages.items():
        asked = adding if adding in trial.arguments else None
        groups.setdefault((place.pointer_in(trial.record), asked), {})[trial] = page
    envelopes, minted = [], set[Pointer]()
    for (pointer, asked), group in groups.items():
        others = {source for trial in pages if trial not in group for source in trial.arguments}
        common = (s for s in next(iter(group)).arguments if s not in others and all(s in e.arguments for e in group))
        when = asked or (next(common, None) if any(other != pointer for other, _ in groups) else None)
        envelopes.append(replace(_envelope(place, roles, columns, group, minted), pointer=pointer, when=when))
    envelopes.sort(key=lambda envelope: envelope.when is None)
    return envelopes, minted


def _adding_members(place: Place, roles: Mapping[Source, Role], trials: list[Trial]) -> Source | None:
    """The argument that selects nothing, but decides whether the envelope gives some member, such as a total."""
    for source in (source for source, role in roles.items() if isinstance(role, Inert)):
        asked = [members_of(place, each).keys() for each in trials if source in each.arguments]
        rest = [members_of(place, each).keys() for each in trials if source not in each.arguments]
        if asked and rest and set(asked[0]).intersection(*asked).difference(*rest):
            return source
        skipped = [each for each in trials if -1 in members_of(place, each).values()]
        if rest and skipped and skipped == [each for each in trials if source in each.arguments]:
            return source
    return None


def _envelope(
    place: Place,
    roles: Mapping[Source, Role],
    columns: Mapping[Column, str],
    pages: Mapping[Trial, Page],
    minted: set[Pointer],
) -> Envelope:
    shown = {trial: members_of(place, trial) for trial in pages}
    uncut = [trial for trial, page in pages.items() if not page.is_cut]
    measures, uncertain, paging = [], [], []
    for member in dict.fromkeys(member for each in shown.values() for member in each):
        values = [each.get(member, MISSING) for each in shown.values()]
        candidates = _measures(place, member, values, roles, columns, pages)
        if measure := next((each for each in candidates if _fits(each, values, pages)), None):
            measures.append((member, measure))
            minted.update([member] if isinstance(measure, NextCursor) else [])
        elif _are_same(values):
            if _is_untested_aggregate(member, values[0], columns):
                uncertain.append(member)
            elif len(uncut) == len(pages) and stems(str(member[-1])) & priors.NEXT_WORDS:
                paging.append(member)
        elif is_minted(member, values):
            minted.add(member)
        elif uncut and _are_same([shown[trial].get(member, MISSING) for trial in uncut]):
            paging.append(member)
        else:
            uncertain.append(member)
    omits = any(at(trial.record.answer, place.pointer_in(trial.record)) is MISSING for trial in pages)
    return Envelope([*uncut, *pages][0].record, (), tuple(measures), None, tuple(uncertain), tuple(paging), omits)


def _is_untested_aggregate(member: Pointer, value: Json, columns: Mapping[Column, str]) -> bool:
    """A number that is named after one of the entities' own, as `total_hours` is, will not stay as it was."""
    said = stems(" ".join(map(str, member)))
    if kind_of(value) != "number" or not said & (priors.AGGREGATE_WORDS | {"total"}):
        return False
    return any(kind == "number" and set() < stems(str(column.pointer[-1])) < said for column, kind in columns.items())


def _are_same(values: list[Json]) -> bool:
    return all(same(value, values[0]) for value in values)


def _fits(measure: Measure, values: list[Json], pages: Mapping[Trial, Page]) -> bool:
    if isinstance(measure, NextCursor):
        return all(bool(value) == page.has_more for value, page in zip(values, pages.values(), strict=True))
    return all(same(measure.value(page), value) for value, page in zip(values, pages.values(), strict=True))


def _measures(
    place: Place,
    member: Pointer,
    values: list[Json],
    roles: Mapping[Source, Role],
    columns: Mapping[Column, str],
    pages: Mapping[Trial, Page],
) -> Iterator[Measure]:
    """A member that never varies is taken for a constant, unless its name says what it counts."""
    name, said = str(member[-1]), set(words(str(member[-1])))
    varies = not _are_same(values)
    kinds = {kind_of(value) for value in values}
    yield from (
        Figure(figure) for figure in _PAGING_FIGURES.get(paging_of(member) or "", ()) if name not in ("count", "size")
    )
    yield from (Figure(figure) for hint, figure in priors.PAGE_FIGURE_WORDS if hint <= said and "number" in kinds)
    if stems(name) & priors.NEXT_WORDS and "boolean" in kinds:
        yield Figure("whether more follow")
    if varies or stems(name) & priors.TOTAL_WORDS:
        yield from (Figure(figure) for figure in FIGURES if varies or figure.startswith("the number"))
    if "string" in kinds and (varies or name in ("self", "href", "url")):
        yield from _links(place, values, roles, pages)
    for source in roles if varies else ():
        unasked = (value for value, trial in zip(values, pages, strict=True) if source not in trial.arguments)
        yield Repeated(source, next(unasked, None))
    for column, kind in columns.items():
        if kind == "boolean" and kinds == {"number"} and (varies or str(column.pointer[-1]).lower() in name.lower()):
            yield from (Share(Condition((column,), "eq", (v,)), f) for v in ("true", "false") for f in (True, False))
        elif kinds == {"array"} and akin(name, column.pointer[0]):
            yield Distinct(column)


def _links(
    place: Place, values: list[Json], roles: Mapping[Source, Role], pages: Mapping[Trial, Page]
) -> Iterator[Measure]:
    at_end = next((value for value in values if not value), None)
    if any(isinstance(role, Cursor) for role in roles.values()) and not any("?" in str(value) for value in values):
        yield NextCursor(at_end)
    url, trial = next((value, trial) for value, trial in zip(values, pages, strict=True) if isinstance(value, str))
    before, found, after = url.partition("?")[0].partition(trial.record.path)
    yield from [OwnUrl(before + place.route.template + after)] if found and "{" not in before else []
    for source, role in roles.items() if found and "{" not in before else ():
        if isinstance(role, Paging) and role.member in ("offset", "page") and source[0] == "query":
            for step, sorts_keys, omits_first in product((1, -1), (True, False), (True, False)):
                address = before + place.route.template + after
                yield PageLink(address, str(source[1]), role.member == "page", step, at_end, sorts_keys, omits_first)
