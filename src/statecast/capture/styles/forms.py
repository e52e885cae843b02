"""Forms, whose fields are all text and spell their nesting in brackets: `job[tags][]=a`, `items[0][qty]=2`.

A field's name is the same on every call, so the recordings settle what one call cannot: whether a field that came once
is an array, and whether its text stands for a number or a boolean.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statecast import limits
from statecast.capture.exact import parse_exactly
from statecast.capture.headers import FORMS
from statecast.capture.reasons import Unusable
from statecast.capture.record import Record, RouteKey
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, RouteStyle, by_route
from statecast.errors import Refusal
from statecast.values import MISSING, Json, flaw, kind_of, quoted, text_of

_NAME = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])+)")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(\.\d{1,9})?", re.ASCII)
_BOOLEANS = {"true": True, "1": True, "on": True, "yes": True, "false": False, "0": False, "off": False, "no": False}
# What a framework adds to every form, which is no part of what the form says.
_FURNITURE = re.compile(
    r"utf8|_*(?:authenticity_|[cx]srf_?(?:middleware)?|RequestVerification)token|_token|_csrf", re.I
)


class _Habits(NamedTuple):
    repeated: frozenset[str]  # The fields that some call sent more than once.
    kinds: Mapping[str, str]  # By a member's name, the kind that answers show it as, if not text.
    furniture: frozenset[str]
    encoded: frozenset[str]  # The fields whose text is JSON, which no answer shows as text.

    def plain(self, form: dict[str, Json]) -> Json:
        fields = {}
        for name, value in form.items():
            if name not in self.furniture and name not in self.encoded:
                is_lone = name in self.repeated and not isinstance(value, list)
                fields[name] = [value] if is_lone else value
        decoded = {name: _decoded(name, form[name]) for name in self.encoded if name in form}
        return self._typed(nested(fields), "") | decoded

    def _typed(self, value: Json, name: str) -> Json:
        kind = self.kinds.get(name)
        if isinstance(value, dict):
            return {member: self._typed(inner, member) for member, inner in value.items()}
        if isinstance(value, list):
            if kind == "boolean" and value:  # A ticked box follows the hidden field that says no.
                return self._typed(value[-1], name)
            return [self._typed(element, name) for element in value]
        text = "" if value is None else text_of(value)
        if kind == "number" and (number := _NUMBER.fullmatch(text)):
            return float(text) if number[1] else int(text)
        if kind == "boolean" and text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        return text


@dataclass(frozen=True)
class Forms(RouteStyle):
    name = "form"
    routes: Mapping[RouteKey, _Habits]

    def respond(self, request: Request, behind: Behind) -> Reply:
        habits = self.routes.get(behind.route(request))
        if habits and isinstance(request.body, dict):
            request = request._replace(body=habits.plain(request.body))
        return behind.send(request)


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    forms = [record for record in records if record.headers.get("content-type") in FORMS and not _is_rpc(record)]
    if not forms:
        return None
    shown = _kinds_shown(records)
    grouped, routes, plain = by_route(records), {}, {}
    for key, sent in by_route(forms).items():
        # A route that also takes JSON has values that are not text, which must stay as they are.
        if len(sent) < sum(isinstance(record.body, dict) for record in grouped[key]):
            continue
        routes[key] = habits = _habits(sent, shown)
        for record in sent:
            try:
                plain[record] = record.plain(body=habits.plain(record.body))
            except Refusal:
                plain[record] = record.plain(body=None, body_problem="form has fields that do not nest")
    return Fitted(Forms(routes), [plain.get(record, record) for record in records]) if routes else None


def _is_rpc(record: Record) -> bool:
    return not isinstance(record.body, dict) or bool(record.operation and record.operation.template)


def _habits(sent: Sequence[Record], shown: Mapping[str, set[str]]) -> _Habits:
    fields = [field for record in sent for field in record.body.items()]
    repeated = frozenset(name for name, value in fields if isinstance(value, list))
    furniture = frozenset(name for name, _ in fields if _FURNITURE.fullmatch(name) and name not in shown)
    kinds = {name: min(found) for name, found in shown.items() if found in ({"number"}, {"boolean"})}
    plain = {name for name, value in fields if _json_in(value) is MISSING or "string" in shown.get(name, ())}
    return _Habits(repeated, kinds, furniture, frozenset(name for name, _ in fields if name not in plain))


def _json_in(value: Json) -> Json:
    try:
        return parse_exactly(value.encode()) if isinstance(value, str) and value.startswith(("{", "[")) else MISSING
    except Unusable:
        return MISSING


def _decoded(name: str, value: Json) -> Json:
    if isinstance(value, str) and (value := _json_in(value)) is MISSING:
        raise Refusal("invalid_body", f"the field {quoted(name)} must hold a JSON object or array.")
    return value


def _kinds_shown(records: Sequence[Record]) -> dict[str, set[str]]:
    kinds: dict[str, set[str]] = defaultdict(set)
    pending = [("", record.answer) for record in records if record.succeeded]
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(name, element) for element in value]
        elif value is not None:
            kinds[name].add(kind_of(value))
    return kinds


def nested(fields: Mapping[str, Json]) -> dict[str, Json]:
    """The object that flat fields spell."""
    if len(fields) > limits.FORM_FIELDS:
        raise Refusal("resource_constraint", f"a form may have {limits.FORM_FIELDS} fields. Send fewer.")
    root: dict[str, Json] = {}
    for name, value in fields.items():
        for steps, one in _places(name, value):
            holder = root
            for step in steps[:-1]:
                if not isinstance(holder := holder.setdefault(step, {}), dict):
                    break
            if not isinstance(holder, dict) or steps[-1] in holder:
                raise Refusal("invalid_body", f"the field {quoted(name)} is sent both as a value and as a holder.")
            holder[steps[-1]] = one
    found = {name: _with_arrays(member) for name, member in root.items()}
    if problem := flaw(found):
        raise Refusal("invalid_body", f"the form holds {problem[1]}. Leave it out.")
    return found


def _places(name: str, value: Json) -> Iterator[tuple[list[str], Json]]:
    if not (found := _NAME.fullmatch(name)):
        yield [name], dict(value) if isinstance(value, dict) else value
        return
    steps = [found[1], *found[2][1:-1].split("][")]
    if len(steps) > limits.FORM_NESTING:
        raise Refusal("resource_constraint", f"a form's field may nest {limits.FORM_NESTING} levels. Send less.")
    if "" not in steps:
        yield steps, value
        return
    # In `items[][name]=a&items[][qty]=1`, each field's first value belongs to the first element.
    for index, one in enumerate(value if isinstance(value, list) else [value]):
        numbers = iter([str(index)])
        yield [step or next(numbers, "0") for step in steps], one


def _with_arrays(value: Json) -> Json:
    """Members that count up from 0 or 1 are an array. Other numbers are ids, as in `quantities[17]`."""
    if not isinstance(value, dict):
        return value
    for first in (0, 1) if len(value) > 1 else (0,):
        if value and value.keys() == set(order := [str(first + step) for step in range(len(value))]):
            return [_with_arrays(value[index]) for index in order]
    return {name: _with_arrays(member) for name, member in value.items()}
