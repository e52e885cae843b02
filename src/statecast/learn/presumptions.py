"""Fields that a write is likely to move although no record tested that. Unlike a rule, a doubt may rest on a name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from statecast.gate.blame import DISTANT, NEIGHBOUR, Cause, Chronicle, Moved
from statecast.learn import names, priors
from statecast.learn.study import Study, Subject
from statecast.model import Model
from statecast.model.plans import Touch
from statecast.model.types import shown_name
from statecast.rules.derived import Tally
from statecast.rules.links import Link
from statecast.values import Pointer, kind_of, nodes
from statecast.values.words import stems


def presumed_causes(study: Study, model: Model, chronicle: Chronicle) -> Moved:
    """A number or an array that is named after a type, or just a count, changes when such an entity is written.

    A time that one write of a type stamps on its neighbour, the others may stamp too.
    """
    presumed: Moved = defaultdict(dict)
    writers: dict[str, list[str]] = defaultdict(list)
    for tool, plan in model.plans.items():
        if plan.type and not model.types[plan.type].is_document:
            writers[plan.type].append(tool)
    for target in study.subjects.values():
        for place in _summaries(target):
            said = stems(shown_name(place[-1]))
            derivation = target.derived.get(str(place[0])) if len(place) == 1 else None
            for source, tools in writers.items():
                links = [
                    link
                    for link in study.links_to(target.name)
                    if link.source == source and (len(place) == 1 or source != target.name)
                ]
                noun = names.core(names.noun(source))
                if isinstance(derivation, Tally):
                    is_moved = any(link.source == source for link in derivation.links) and _is_loose(derivation, said)
                else:
                    is_count = bool(links) and said <= priors.COUNTING_WORDS
                    is_moved = derivation is None and (is_count or _is_named(noun, said, bool(links)))
                is_conditional = bool(said - noun - priors.COUNTING_WORDS)
                if derivation is None and links and said & (priors.COUNTING_WORDS | priors.AGGREGATE_WORDS):
                    is_moved |= _counts_by_a_field(study.subjects[source], said)
                for cause in _causes(model, tools, links, place, is_conditional) if is_moved else ():
                    # A count that stood still clears a write only if that write would have been counted in it.
                    is_clearable = not (derivation or is_conditional or cause.distance == DISTANT)
                    if not (is_clearable and cause in chronicle.cleared(target.name, place)):
                        presumed[target.name, place][cause] = []
    for tools in writers.values():
        touches = {(touch.link, touch.clock.pointer) for tool in tools for touch in _touches(model, tool)}
        for (link, place), tool in product(sorted(touches, key=str), tools):
            cause = Cause(NEIGHBOUR, tool, link)
            if not (_touches(model, tool) or cause in chronicle.cleared(link.target, place)):
                presumed[link.target, place][cause] = []
    return presumed


def _touches(model: Model, tool: str) -> list[Touch]:
    return [touch for case in model.plans[tool].cases for touch in case.touches]


def _is_named(noun: frozenset[str], said: frozenset[str], is_linked: bool) -> bool:
    return bool(noun) and noun <= said and (is_linked or bool(said & priors.COUNTING_WORDS))


def _counts_by_a_field(source: Subject, said: frozenset[str]) -> bool:
    """Whether a number is named after a field of the entities that refer to its own, as `pinned_count` may be."""
    about = said - priors.COUNTING_WORDS - priors.AGGREGATE_WORDS
    return bool(about) and any(names.core(name) == about for name in source.names)


def _is_loose(tally: Tally, said: frozenset[str]) -> bool:
    """Whether a counter's name says more than its rule does, so that it may have fitted by chance."""
    explained = {word for link in tally.links for word in stems(names.noun(link.source))} | priors.COUNTING_WORDS
    explained |= stems(" ".join(f"{attribute} {text}" for attribute, text in tally.where))
    return not tally.summed and bool(said - explained)


def _causes(model: Model, tools: list[str], links: list[Link], place: Pointer, is_conditional: bool) -> Iterator[Cause]:
    for tool in tools:
        cases = model.plans[tool].cases
        counted = {pair for case in cases for pair in case.counted_in}
        written = {pointer for case in cases for pointer, _ in case.rules}
        counts = is_conditional or any(case.kind != "update" for case in cases)
        sets_status = any(
            case.kind == "update" and stems(str(pointer[0])) & priors.STATUS_WORDS
            for case in cases
            for pointer, _ in case.rules
        )
        if not links and counts:
            yield Cause(DISTANT, tool)
        yield from (
            Cause(NEIGHBOUR, tool, link)
            for link in links
            if (counts and (link, place) not in counted) or (link.field in written and not counts) or sets_status
        )


def _summaries(target: Subject) -> list[Pointer]:
    """The numbers and arrays that no call sets and no copy holds."""
    places: dict[Pointer, None] = {}
    for version in () if target.seen.draft.is_document else target.versions[:5]:
        for pointer, value in nodes(version.entity.fields, 2):
            name = shown_name(pointer[-1])
            is_free = not (name in target.sent or names.is_id_name(name) or stems(str(pointer[0])) == {"link"})
            if (
                is_free
                and kind_of(value) in ("number", "array")
                and (len(pointer) == 1 or pointer[0] not in target.derived)
            ):
                places[pointer] = None
    return list(places)
