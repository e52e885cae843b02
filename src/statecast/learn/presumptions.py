"""Fields that a write is likely to move although no record tested that. Unlike a rule, a doubt may rest on a name."""

from __future__ import annotations

from collections import defaultdict

from statecast.gate.blame import NEIGHBOUR, Cause, Chronicle
from statecast.learn import names
from statecast.learn.study import Study
from statecast.model import Model
from statecast.model.types import shown_name
from statecast.rules.links import Link
from statecast.values import Pointer, kind_of, nodes
from statecast.values.words import stems


def presumed_causes(
    study: Study, model: Model, chronicle: Chronicle
) -> dict[tuple[str, Pointer], dict[Cause | None, list[int]]]:
    """A number or an array named after the entities that point here changes when one of them comes or goes."""
    presumed: dict[tuple[str, Pointer], dict[Cause | None, list[int]]] = defaultdict(dict)
    for tool, plan in model.plans.items():
        if not any(case.kind != "update" for case in plan.cases):
            continue
        for link in model.types[plan.type].links:
            cause = Cause(NEIGHBOUR, tool, link)
            for place in _summaries(study, link):
                if cause not in chronicle.cleared(link.target, place):
                    presumed[link.target, place][cause] = []
    return presumed


def _summaries(study: Study, link: Link) -> list[Pointer]:
    target, noun = study.subjects[link.target], names.core(names.noun(link.source))
    places: dict[Pointer, None] = {}
    for version in target.versions[:5] if link.source != link.target else ():
        for pointer, value in nodes(version.entity.fields, 2):
            name = shown_name(pointer[-1])
            is_free = pointer[0] not in target.derived and name not in target.sent and not names.is_id_name(name)
            if is_free and kind_of(value) in ("number", "array") and noun and noun <= stems(name):
                places[pointer] = None
    return list(places)
