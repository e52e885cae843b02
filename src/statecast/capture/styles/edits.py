"""Applying a JSON Patch or a merge patch to a value, which is left as it was."""

from itertools import pairwise

import orjson

from statecast import limits
from statecast.errors import Refusal
from statecast.values import MISSING, Json, clone, flaw, parse_pointer, quoted, same

_NEEDS = {"add": "value", "replace": "value", "test": "value", "remove": "path", "move": "from", "copy": "from"}


class Unmet(Exception):
    """A sound patch that does not fit its target."""

    def __init__(self, kind: str, operation: dict[str, Json]) -> None:
        problem = "does not hold that value" if kind == "test" else "is not there"
        super().__init__(f"{quoted(operation.get('from', operation['path']))} {problem}")
        self.kind = kind


def is_patch(body: Json) -> bool:
    """Whether it is meant as a JSON Patch."""
    if not (isinstance(body, list) and body):
        return False
    return all(isinstance(one, dict) and isinstance(one.get("op"), str) and "path" in one for one in body)


def touched(patch: Json) -> list[str]:
    """The top-level members that a patch of either kind changes or tests. Refuses a malformed one."""
    if isinstance(patch, dict):
        return list(patch)
    if len(patch) > limits.PATCH_OPERATIONS:
        raise Refusal("resource_constraint", f"a patch may have {limits.PATCH_OPERATIONS} operations. Send fewer.")
    names = []
    for operation in patch:
        if (needed := _NEEDS.get(operation["op"])) is None:
            raise Refusal("invalid_body", f'"op" must be one of {", ".join(_NEEDS)}, not {quoted(operation["op"])}.')
        if needed not in operation:
            raise Refusal("invalid_body", f'{quoted(operation["op"])} needs "{needed}".')
        source = [_steps(operation["from"])[0]] if needed == "from" else []
        names += [_steps(operation["path"])[0], *(source if operation["op"] == "move" else [])]
    return list(dict.fromkeys(names))


def needs_target(patch: Json) -> bool:
    """False for a patch that only sets or removes whole members."""
    if isinstance(patch, dict):
        return any(isinstance(value, dict) for value in patch.values())
    return any(one["op"] in ("test", "move", "copy") or len(_steps(one["path"])) > 1 for one in patch)


def merged(target: Json, patch: Json) -> Json:
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for name, value in patch.items():
        if value is None:
            result.pop(name, None)
        else:
            result[name] = merged(result.get(name), value)
    return result


def built(patch: list[dict[str, Json]]) -> dict[str, Json]:
    """What a patch makes of nothing, with each holder made as it is needed."""
    touched(patch)
    document: dict[str, Json] = {}
    for operation in patch:
        holder: Json = document
        steps = _steps(operation["path"])
        for step, following in pairwise(steps):
            holder = holder.setdefault(step, [] if following == "-" else {}) if isinstance(holder, dict) else None
        try:
            _add(holder if operation["op"] == "add" else None, steps[-1], clone(operation.get("value")), operation)
        except Unmet:
            raise Refusal(
                "invalid_body", f"a new entity has nothing at {quoted(operation['path'])}. Only add."
            ) from None
    return document


def patched(target: dict[str, Json], patch: list[dict[str, Json]]) -> dict[str, Json]:
    document: dict[str, Json] = clone(target)
    copied = 0
    for operation in patch:
        kind, steps, value = operation["op"], _steps(operation["path"]), operation.get("value")
        if kind == "test":
            if not same(_get(document, steps), value):
                raise Unmet("test", operation)
            continue
        if kind != "add":
            source = _steps(operation["from"]) if kind in ("move", "copy") else steps
            if (held := _get(document, source)) is MISSING:
                raise Unmet("absent", operation)
            value = held if kind in ("move", "copy") else value
            if kind != "copy":
                holder = _get(document, source[:-1])
                del holder[int(source[-1]) if isinstance(holder, list) else source[-1]]
        if kind != "remove":
            # Each copy of a thing into itself doubles it.
            copied += len(orjson.dumps(value))
            if copied > limits.REQUEST_BODY or flaw(value, limits.NESTING - len(steps)):
                raise Refusal("resource_constraint", "the patch adds more than a body may hold. Send less.")
            _add(_get(document, steps[:-1]), steps[-1], clone(value), operation)
    return document


def _steps(pointer: Json) -> tuple[str, ...]:
    if not isinstance(pointer, str) or not pointer.startswith("/") or pointer.count("/") > limits.FORM_NESTING:
        advice = f'a JSON pointer to a member, such as "/name", of at most {limits.FORM_NESTING} steps'
        raise Refusal("invalid_body", f"{quoted(pointer)} must be {advice}.")
    return parse_pointer(pointer)


def _index(step: str) -> int | None:
    return int(step) if step.isascii() and step.isdecimal() and len(step) < 10 else None


def _get(value: Json, steps: tuple[str, ...]) -> Json:
    for step in steps:
        if isinstance(value, list):
            value = value[index] if (index := _index(step)) is not None and index < len(value) else MISSING
        else:
            value = value.get(step, MISSING) if isinstance(value, dict) else MISSING
    return value


def _add(holder: Json, step: str, value: Json, operation: dict[str, Json]) -> None:
    if isinstance(holder, dict):
        holder[step] = value
        return
    index = len(holder) if step == "-" and isinstance(holder, list) else _index(step)
    if not isinstance(holder, list) or index is None or index > len(holder):
        raise Unmet("absent", operation)
    holder.insert(index, value)
