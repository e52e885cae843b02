"""A view for each place: what it shows of an entity, and which calls it can answer."""

from __future__ import annotations

from statecast.learn.faults import Faults
from statecast.learn.study import Study
from statecast.learn.views.items import item_view
from statecast.learn.views.lists import count_view, list_view
from statecast.model.views import View

__all__ = ["find_views"]


def find_views(study: Study, faults: Faults) -> dict[str, View]:
    views: dict[str, View] = {}
    for subject in study.subjects.values():
        for shown in sorted(subject.seen.shown, key=lambda each: -sum(len(r.sightings) for r in each.readings)):
            with faults.contain(f"{shown.place.route.tool}, which replays"):
                if view := (list_view if shown.place.is_list else item_view)(study, subject, shown):
                    views[shown.place.route.tool] = view
    for route in study.capture.routes:
        if not route.changes_state and (view := count_view(study, route, views)):
            views[route.tool] = view
    return views
