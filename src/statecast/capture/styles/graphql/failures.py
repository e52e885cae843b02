"""GraphQL says no under status 200, in several ways. Each becomes a plain rejection, and is worded again later."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.exchanges import Call, Shown, unaliased
from statecast.capture.styles.graphql.schema import Arguments
from statecast.capture.styles.graphql.selections import TYPENAME, canonical
from statecast.capture.styles.graphql.vocabulary import singulars
from statecast.values import MISSING, Json, Pointer, at, text_of

_STATUSES = (
    (401, re.compile(r"unauthenticated|not.?(authenticated|logged)", re.IGNORECASE)),
    (403, re.compile(r"forbidden|unauthori[sz]ed|not.?authori[sz]ed|permission", re.IGNORECASE)),
    (409, re.compile(r"already|unique|duplicate|conflict|taken", re.IGNORECASE)),
)
_PLAIN_VERBS = vocabulary.CREATES | vocabulary.DELETES | {"update"}


class Failure(NamedTuple):
    root: tuple[str, str]
    plain_status: int
    body: dict[str, Json]  # The plain one: any `errors`, and any `value` of the root field.
    status: int
    data: Json  # MISSING or None if the whole answer's was, else True.
    applied: Mapping[str, bool]
    arguments: Arguments
    text: str | None


def has_failed(call: Call) -> bool:
    value = call.value
    if value is MISSING or not call.record.succeeded:
        return True
    if value is None:
        return bool(call.errors or (call.field.fields and call.field.arguments))
    if value is False:
        return call.writes and not _PLAIN_VERBS.isdisjoint(singulars(call.field.name))
    if isinstance(value, Shown) and value.get("data") is None and call.field.arguments:
        return True
    return isinstance(value, Shown) and _is_error(value, 1 if call.writes else 0, call.writes)


def _is_error(shown: Shown, depth: int, is_payload: bool) -> bool:
    types = [shown.get(TYPENAME), *(name for name, applied in shown.applied.items() if applied)]
    if any(shown.get(name) for name in vocabulary.IDENTITIES):
        return False
    if any(isinstance(name, str) and is_error_name(name) for name in types) or (shown.applied and not shown.entries):
        return True
    for name, _, value in shown.entries:
        said = singulars(name)
        if value and not isinstance(value, int) and "error" in (said[-1:] if not is_payload else said):
            return True
        if value is False and is_payload and vocabulary.SUCCESS_FLAGS.intersection(said):
            return True
        if depth and isinstance(value, Shown) and _is_error(value, depth - 1, is_payload):
            return True
    return False


def is_error_name(type_: str) -> bool:
    said = singulars(type_)
    return not vocabulary.ERROR_WORDS.isdisjoint(said) or vocabulary.mentions(said, ("not", "found"))


def failure_of(call: Call, is_missing: bool) -> Failure:
    body = {"errors": call.errors} if call.errors else {}
    if call.value is not MISSING:
        body["value"] = unaliased(call.value)
    status, wording = call.record.status, canonical(body)
    worded = next((code for code, pattern in _STATUSES if pattern.search(wording)), 422)
    is_kept = status in (401, 403, 429) or (status >= 500 and not call.errors)
    plain_status = status if is_kept else 404 if is_missing and worded > 403 else worded
    data = at(call.answer, ("data",))
    applied = call.value.applied if isinstance(call.value, Shown) else {}
    data = True if isinstance(data, dict) else data if data is MISSING else None
    return Failure(call.root, plain_status, body, status, data, applied, call.field.arguments, call.sent.text)


def reworded(value: Json, recorded: Arguments, sent: Arguments, here: Pointer, guesses: list[Pointer]) -> Json:
    """With this call's values where the wording quotes the recorded call's."""
    if isinstance(value, dict):
        return {name: reworded(member, recorded, sent, (*here, name), guesses) for name, member in value.items()}
    if isinstance(value, list):
        return [reworded(member, recorded, sent, (*here, index), guesses) for index, member in enumerate(value)]
    if not isinstance(value, str):
        return value
    changes = _changes(dict(recorded), dict(sent))
    pattern = "|".join(rf"(?<!\w){re.escape(old)}(?!\w)" for old in sorted(changes, key=len, reverse=True))
    worded = re.sub(pattern, lambda found: changes[found[0]], value) if changes else value
    if worded != value:
        guesses.append(here)
    return worded


def _changes(old: Json, new: Json) -> dict[str, str]:
    if isinstance(old, dict | list):
        keys = old if isinstance(old, dict) else range(len(old))
        return {was: now for key in keys for was, now in _changes(at(old, (key,)), at(new, (key,))).items()}
    return {text_of(old): text_of(new)} if old != new and text_of(old) and type(old) in (str, int, float) else {}
