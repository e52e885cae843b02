"""From what a caller passes to a call that the engine can trust."""

import json
import math
from collections.abc import Mapping
from decimal import Decimal

import orjson

from statecast import limits
from statecast.capture import Route
from statecast.capture.urls import looks_like_buster
from statecast.errors import Refusal
from statecast.rules.facts import Call
from statecast.values import Json, flaw, format_pointer, quoted, text_of

_LONGEST_VALUE = 8 * limits.KIB


def tool_call(route: Route, takes_body: bool, arguments: Mapping[str, Json]) -> Call:
    parameters, query, body = route.parameters, {}, None
    headers: dict[str, str] = {}
    for name, value in arguments.items():
        if name in parameters:
            continue
        if name == "body" and takes_body:
            body = admitted(_parsed(value) if isinstance(value, str) else value)
        elif name in route.headers:
            headers |= {} if value is None else {route.headers[name]: _text(name, value)}
        elif name not in route.query:
            known = ", ".join([*parameters, *route.query, *route.headers, *(["body"] if takes_body else [])]) or "none"
            raise Refusal("invalid_argument", f"the tool has no argument {quoted(str(name))}. It takes: {known}.")
        elif value is not None:
            query[route.query[name]] = _query_value(name, value)
    path = [_text(name, arguments.get(name)) for name in parameters]
    if "" in path:
        raise Refusal("invalid_argument", f"{parameters[path.index('')]} is part of the path and cannot be empty.")
    return Call(route.tool, path, query, body, headers, route.operation.name if route.operation else None)


def url_call(route: Route, takes_body: bool, call: Call) -> Call:
    """Holds a call that was read from a URL to the same rules."""
    query = {}
    for name, value in call.query.items():
        if name in route.query.values() or name in route.inner_query:
            query[name] = _query_value(quoted(name), value)
        elif not (isinstance(value, str) and looks_like_buster(name, value)):
            known = ", ".join(map(quoted, route.query.values()))
            advice = f"Leave it out. It sent {known}." if known else "Leave it out."
            raise Refusal("invalid_argument", f"the capture never sent the query key {quoted(name)}. {advice}")
    if not takes_body and call.body not in (None, "", {}):
        raise Refusal("invalid_argument", "the capture never sent a body on this route. Leave it out.")
    path = list(map(_text, route.parameters, call.path))
    return Call(call.tool, path, query, admitted(call.body) if takes_body else None, call.headers, call.operation)


def _query_value(name: str, value: Json) -> Json:
    if not isinstance(value, list):
        return _text(name, value)
    texts = [_text(name, each) for each in value]
    return texts[0] if len(set(texts)) == 1 else texts


def _text(name: str, value: Json) -> str:
    if (type(value) is int and 0 <= value < 2**63) or (type(value) is str and value.isascii() and len(value) < 99):
        return str(value)  # The usual case needs none of the checks below.
    if not isinstance(value, str | int | float):
        raise Refusal("invalid_argument", f"{name} must be given, as a string, a number or a boolean.")
    if found := flaw(value):
        raise Refusal("invalid_argument", f"{name} is {found[1]}. Send plain text or an ordinary number.")
    text = text_of(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value)
    if len(text) > _LONGEST_VALUE:
        raise Refusal("resource_constraint", f"{name} is longer than {_LONGEST_VALUE} characters. Send less.")
    return text


def _parsed(text: str) -> Json:
    """The standard parser, because orjson turns an integer beyond 64 bits into a float without a word."""
    try:
        return json.loads(text, parse_float=_exact) if len(text) <= 2 * limits.REQUEST_BODY else text
    except (ValueError, ArithmeticError, RecursionError):
        return text


def _exact(spelling: str) -> float:
    """NaN, which is then refused at its pointer, for a number that a float would round."""
    return float(spelling) if Decimal(repr(float(spelling))) == Decimal(spelling) else math.nan


def admitted(body: Json) -> Json:
    """A copy of a request body, which the caller can no longer change."""
    if body is None:
        return None
    if found := flaw(body):
        where = f" at {quoted(format_pointer(found[0]))}" if found[0] else ""
        raise Refusal("invalid_body", f"the body holds {found[1]}{where}. Send plain JSON.")
    if len(encoded := orjson.dumps(body)) > limits.REQUEST_BODY:
        raise Refusal("resource_constraint", "the body is past the limit of 256 KiB. Send less.")
    return orjson.loads(encoded)
