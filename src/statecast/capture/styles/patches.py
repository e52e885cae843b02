"""JSON Patch (RFC 6902) and merge patch (RFC 7396), which say how to change a thing and not what it becomes.

The plain call sends the new value of each top-level member that the patch touches, and null for one that it removes.
Working those out takes the thing as it is: the last sight of it in the capture, and a read of it when serving.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statecast.capture.headers import JSON_PATCH, MERGE_PATCH
from statecast.capture.record import Record, RouteKey, match_template
from statecast.capture.styles.edits import Unmet, built, is_patch, merged, needs_target, patched, touched
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, RouteStyle, by_route
from statecast.capture.styles.rejections import as_recorded
from statecast.capture.styles.sightings import Latest, name_of
from statecast.errors import Refusal
from statecast.values import MISSING, Json, Pointer, at, format_pointer, nodes, overlap, same


class _Patching(NamedTuple):
    media_type: str
    root: Pointer  # Of the patched thing in an answer.
    failures: Mapping[str, Record]  # By the way in which a patch failed.
    creates: bool  # It is applied to nothing, and gives a new entity's members.


@dataclass(frozen=True)
class Patches(RouteStyle):
    name = "patch"
    routes: Mapping[RouteKey, _Patching]
    also_plain: frozenset[RouteKey]  # Those that take an ordinary object too.

    def respond(self, request: Request, behind: Behind) -> Reply:
        key = behind.route(request)
        if not (patching := self.routes.get(key)) or not self._is_patch(request, key, patching):
            return behind.send(request)
        members = touched(request.body)
        if patching.creates:
            return behind.send(request._replace(body=built(request.body)))
        read = behind.peek(Request("GET", request.path))
        target = _target(read.body, patching.root) if read and read.succeeded and not read.stale else None
        if target is None and needs_target(request.body):
            if read and read.status in (404, 410):
                return read
            raise Refusal("not_modelled", "this patch depends on a value that no read shows. Replace whole members.")
        try:
            body = _changes(request.body, target)
        except Unmet as unmet:
            if failure := patching.failures.get(unmet.kind):
                return as_recorded(failure)
            raise Refusal("invalid_body", f"{unmet}. Read the entity, and patch what it holds.") from None
        if read and not _writes(request.body):
            return read
        reply = behind.send(request._replace(body=body))
        guessed = read.uncertain if read and needs_target(request.body) else ()
        places = [(*patching.root, member) for member in members]
        return reply.of_unknown_outcome() if any(overlap(a, b) for a in guessed for b in places) else reply

    def _is_patch(self, request: Request, key: RouteKey, patching: _Patching) -> bool:
        if patching.media_type == MERGE_PATCH:
            return isinstance(request.body, dict)
        if isinstance(request.body, dict) and key in self.also_plain:
            return False
        if not is_patch(request.body):
            example = '[{"op": "replace", "path": "/name", "value": "new"}]'
            raise Refusal("invalid_body", f"the body must be a JSON Patch, such as {example}.")
        return True

    def spell(self, request: Request) -> Request:
        for (method, template), patching in self.routes.items():
            is_here = method == request.method and match_template(template, request.path) is not None
            if is_here and (method, template) not in self.also_plain:
                body = request.body
                if patching.media_type == JSON_PATCH and isinstance(body, dict):
                    body = [{"op": "add", "path": format_pointer([name]), "value": body[name]} for name in body]
                return request._replace(body=body, headers={**request.headers, "content-type": patching.media_type})
        return request


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    grouped = by_route(record for record in records if _media_type(record))
    if not grouped:
        return None
    routes = {
        key: _Patching(_media_type(group[0]), _root(group, records), {}, _creates(group))
        for key, group in grouped.items()
    }
    latest, plain, refuted = Latest(), {}, set()
    for record in records:
        if _media_type(record) and routes[record.route_key].creates:
            plain[record] = record.plain(body=built(record.body))
        elif _media_type(record):
            key, root = record.route_key, routes[record.route_key].root
            try:
                plain[record] = _plain(record, _target(latest.at(record.path), root), root)
            except Unmet as unmet:
                routes[key] = routes[key]._replace(failures={**routes[key].failures, unmet.kind: record})
            else:
                refuted |= {key} if _replaces_whole(record, plain[record], root) else set()
        latest.note(record)
    routes = {key: patching for key, patching in routes.items() if key not in refuted}
    kept = []
    for record in records:
        if record.route_key not in routes or not _media_type(record):
            kept.append(record)
        elif record in plain:
            kept.append(plain[record])
    also_plain = frozenset(r.route_key for r in records if r.succeeded and r.body and not _media_type(r))
    return Fitted(Patches(routes, also_plain), kept) if routes else None


def _media_type(record: Record) -> str:
    declared = record.headers.get("content-type")
    if is_patch(record.body) and (record.method == "PATCH" or declared == JSON_PATCH):
        return JSON_PATCH
    return MERGE_PATCH if declared == MERGE_PATCH and isinstance(record.body, dict) else ""


def _creates(group: Sequence[Record]) -> bool:
    """A POST whose patches only add, and that answers with another thing each time."""
    try:
        is_built = all(record.method == "POST" and is_patch(record.body) and built(record.body) for record in group)
    except Refusal:
        return False
    names = [(name_of(record.answer), record.path) for record in group if record.succeeded]
    return is_built and all(name and name not in path.split("/") for name, path in names)


def _root(group: Sequence[Record], records: Sequence[Record]) -> Pointer:
    """The answer, or the member of it, that has most of what the patches touch."""
    paths, members = {record.path for record in group}, {name for record in group for name in _members(record)}
    answers = (r.answer for r in records if r.path in paths and r.succeeded and isinstance(r.answer, dict))
    answer = next(answers, {})
    holders = [(pointer, value) for pointer, value in [((), answer), *nodes(answer, 1)] if isinstance(value, dict)]
    return max(holders, key=lambda holder: len(members & holder[1].keys()))[0]


def _members(record: Record) -> list[str]:
    try:
        return touched(record.body)
    except Refusal:
        return []


def _target(shown: Json, root: Pointer) -> dict[str, Json] | None:
    """A list shows its members without the envelope that an item has."""
    found = shown if at(shown, root) is MISSING else at(shown, root)
    return found if isinstance(found, dict) else None


def _writes(patch: Json) -> bool:
    return isinstance(patch, dict) or any(operation["op"] != "test" for operation in patch)


def _changes(patch: Json, target: dict[str, Json] | None) -> dict[str, Json]:
    if isinstance(patch, dict):
        after, names = merged(target or {}, patch), list(patch)
    else:
        names = touched([operation for operation in patch if operation["op"] != "test"])
        after = patched(dict.fromkeys(names) if target is None else target, patch)
    return {name: after.get(name) for name in names}


def _plain(record: Record, target: dict[str, Json] | None, root: Pointer) -> Record:
    """Raises Unmet for a rejection that the patch itself explains."""
    try:
        if target is not None or not needs_target(record.body):
            return record.plain(body=_changes(record.body, target))
    except Unmet:
        if record.rejected:
            raise
    except Refusal:
        pass
    # The capture does not show what was patched, but the answer may show what it became.
    after, names = _target(record.answer, root), _members(record)
    if record.succeeded and after and names:
        return record.plain(body={name: after.get(name) for name in names})
    return record.plain(body=None, body_problem="patch of a value that no read shows")


def _replaces_whole(record: Record, plain: Record, root: Pointer) -> bool:
    """Whether a supposed merge patch was seen to drop the members that it did not name."""
    after = _target(record.answer, root) if record.succeeded else None
    if not (after and isinstance(record.body, dict) and plain.body):
        return False
    return any(same(after.get(name), sent) and not same(plain.body[name], sent) for name, sent in record.body.items())
