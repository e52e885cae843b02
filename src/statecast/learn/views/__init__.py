"""A view for each place: what it shows of an entity, and which calls it can answer.

An argument's name proposes roles, and a role is kept only if it reproduces every recorded list, each tried on the
entities that existed at its time. A call with an argument that has no role is not computed.
"""

from __future__ import annotations

from statecast.learn.faults import Faults
from statecast.learn.study import Study
from statecast.learn.views.items import item_view
from statecast.learn.views.lists import count_view, label_view, list_view
from statecast.model.views import View
from statecast.rules.links import Link

__all__ = ["find_views"]


def find_views(study: Study, faults: Faults) -> dict[str, View]:
    views: dict[str, View] = {}
    for subject in study.subjects.values():
        for shown in sorted(subject.seen.shown, key=lambda each: -sum(len(r.sightings) for r in each.readings)):
            with faults.contain(f"{shown.place.route.tool}, which replays"):
                if view := (list_view if shown.place.is_list else item_view)(study, subject, shown):
                    views[shown.place.route.tool] = view
    for link in () if study.strict else study.links:
        _cover_by_parents(study, link)
    for route in study.capture.routes:
        if not route.changes_state and (view := count_view(study, route, views) or label_view(study, route, views)):
            views[route.tool] = view
    return views


def _cover_by_parents(study: Study, link: Link) -> None:
    """Where all parents were listed, and the children of each, all children were."""
    parents, children = study.subjects[link.target], study.subjects[link.source]
    if frozenset() not in parents.covers or link.source == link.target or link.many or not parents.initial:
        return
    if all(child.texts(link.attribute) for child in children.initial):
        each = [children.covers.get(frozenset(link.pointing_at(parent))) for parent in parents.initial]
        if None not in each:
            children.covers.setdefault(frozenset(), all(each))
