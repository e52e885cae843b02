"""Models often quote a number or a boolean. A body may do so where the capture shows that type alone."""

import re
from collections.abc import Iterator
from decimal import Decimal

import orjson

from statecast.capture import Route
from statecast.model import Model
from statecast.model.plans import Plan
from statecast.rules.facts import Call
from statecast.values import Json, kind_of

Place = tuple[str | None, ...]  # In a body. None stands for every element of an array.

_LITERAL = re.compile(r"true|false|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,17})?")
_QUOTED_LITERAL = re.compile(f'"(?:{_LITERAL.pattern})"'.encode())


def coerced(model: Model, call: Call) -> Call:
    """`call.body` is plain JSON. A recorded call never changes, since its own types count, a rejected one's too."""
    if model.strict or call.body is None or not _QUOTED_LITERAL.search(orjson.dumps(call.body)):
        return call
    route, plan = model.routes[call.tool], model.plans.get(call.tool)
    kinds: dict[Place, str | None] = {}

    def visit(value: Json, place: Place) -> Json:
        if isinstance(value, dict):
            return {name: visit(member, (*place, name)) for name, member in value.items()}
        if isinstance(value, list):
            return [visit(element, (*place, None)) for element in value]
        if not isinstance(value, str) or (literal := _literal(value)) is None:
            return value
        if place not in kinds:
            kinds[place] = _only_kind(route, plan, place)
        return literal if kinds[place] == kind_of(literal) else value

    return call._replace(body=visit(call.body, ()))


def _literal(text: str) -> Json:
    """None unless the text spells a boolean, or a number that loses nothing as one."""
    if not _LITERAL.fullmatch(text):
        return None
    value = orjson.loads(text)
    return None if isinstance(value, float) and Decimal(repr(value)) != Decimal(text) else value


def _only_kind(route: Route, plan: Plan | None, place: Place) -> str | None:
    only = None
    for kind in _kinds(route, plan, place):
        if kind == "string" or (only and kind not in (only, "null")):
            return None
        only = only if kind == "null" else kind
    return only


def _kinds(route: Route, plan: Plan | None, place: Place) -> Iterator[str]:
    for record in route.records:
        yield from map(kind_of, values_at(record.body, place))
    if plan is None:
        return
    # A plan also knows members that only other routes showed. It names those of a bulk write as if it had one element.
    if plan.each is not None and place[: len(plan.each) + 1] == (*plan.each, None):
        place = (*place[: len(plan.each)], *place[len(plan.each) + 1 :])
    wanted = ("body", *place)
    for case in plan.cases:
        for source, member in (*case.members.items(), *case.spare.items()):
            if source == wanted:
                yield from member.kinds
            elif source == wanted[: len(source)]:
                yield from map(kind_of, values_at(member.example, wanted[len(source) :]))


def values_at(value: Json, place: Place) -> Iterator[Json]:
    if not place:
        yield value
    elif place[0] is None and isinstance(value, list):
        for element in value:
            yield from values_at(element, place[1:])
    elif isinstance(value, dict) and place[0] in value:
        yield from values_at(value[place[0]], place[1:])
