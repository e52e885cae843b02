"""Which entity types the reads show, and how each read route names its entities.

An item route founds a type. A list joins the type whose template or whose entities it shares, so one entity may stand
under several paths. What is neither an item nor a list is a document.
"""

from __future__ import annotations

from statecast.capture import Capture, Route
from statecast.engine.calls import recorded_call
from statecast.learn.observe.survey.items import found_item, found_unnamed_item
from statecast.learn.observe.survey.lists import arrays_of, attach_lists, found_list_type
from statecast.learn.observe.survey.places import Answered, Draft, Place, by_position
from statecast.model.types import DOCUMENT, VALUE

__all__ = ["survey"]


def survey(capture: Capture) -> list[Draft]:
    reads = {route: _answered(route) for route in capture.routes if not route.changes_state and not route.is_session}
    left = {route: answered for route, answered in reads.items() if answered}
    lists = {route: found for route, answered in left.items() if (found := arrays_of(capture, route, answered))}
    types: list[Draft] = []
    for route in sorted(left, key=lambda route: (route.template.count("/"), -len(reads[route]))):
        if route in left and (
            found_item(types, route, left[route], lists)
            or (route not in lists and found_unnamed_item(capture, types, route, left[route]))
        ):
            del left[route]
            attach_lists(types, left, lists)
    for route in sorted(left, key=lambda route: route.template.count("/")):
        if route in left and found_list_type(capture, types, route, left[route], lists):
            del left[route]
            attach_lists(types, left, lists)
    for route, answered in left.items():
        if route.method == "GET" and not any(each.answer is None for each, _ in answered):
            draft = Draft(DOCUMENT + route.template, (), [None] * len(route.parameters))
            address = by_position(len(route.parameters))
            draft.places.append(Place(route, draft, answered, (address,), (), part=(VALUE,)))
            types.append(draft)
    return types


def _answered(route: Route) -> Answered:
    usable = (each for each in route.records if each.succeeded and each.answer_is_json and not each.body_problem)
    return [(record, recorded_call(route, record)) for record in usable if record.answer is not None]
