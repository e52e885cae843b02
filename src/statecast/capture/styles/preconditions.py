"""If-Match and If-None-Match, checked against the entity's ETag before the plain call is made.

The rejections that a failed condition explains are kept from the learner, which would find no cause for them. So this
module is their gate: a route is in the style only if no recorded call went against the rule.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from statecast.capture.headers import CONDITIONS
from statecast.capture.record import Record, Route, RouteKey
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, Style, by_route, with_headers
from statecast.capture.styles.rejections import as_recorded
from statecast.capture.styles.sightings import Latest
from statecast.capture.styles.tags import CountTag, FieldTag, Tagger, bare, find_tagger
from statecast.errors import Refusal
from statecast.values import quoted, text_of


class _Guard(NamedTuple):
    """The conditions of one write route."""

    item: str  # The template of what it changes.
    headers: tuple[str, ...]
    failures: Mapping[str, Record]  # By the header whose condition failed, and under "" for sending none.
    is_optional: bool  # A call without a condition succeeded.


@dataclass(frozen=True)
class Preconditions(Style):
    name = "ETag"
    taggers: Mapping[str, Tagger]  # By an item's template.
    guards: Mapping[RouteKey, _Guard]
    tagged: Mapping[RouteKey, str]  # The routes that answer with an ETag, and their item's template.
    ignored: Mapping[RouteKey, tuple[str, ...]]  # The conditions that a route was seen to take no notice of.

    def respond(self, request: Request, behind: Behind) -> Reply:
        key, is_sure = behind.route(request), True
        if guard := self.guards.get(key):
            failed, is_sure = self._check(guard, request, behind)
            if failed is not None:
                rejection = as_recorded(_failure(self.guards, guard, failed, request))
                return rejection if is_sure else rejection.of_unknown_outcome()
        reply = behind.send(request)
        if reply.succeeded and request.method != "GET" and isinstance(self.taggers.get(key[1]), CountTag):
            count = 0 if request.method == "DELETE" else _writes(behind, request.path) + 1
            behind.remember(f"writes {request.path}", count)
        if reply.succeeded and key in self.tagged:
            reply = self._with_tag(self.tagged[key], request, reply, behind)
        return reply if is_sure else reply.of_unknown_outcome()

    def _check(self, guard: _Guard, request: Request, behind: Behind) -> tuple[str | None, bool]:
        """The header whose condition fails, if one does, and whether that is sure."""
        sent = [name for name in guard.headers if name in request.headers]
        if not sent and guard.is_optional:
            return None, True
        tagger, path = self.taggers[guard.item], _item_path(guard.item, request.path)
        if (read := behind.peek(Request("GET", path))) is None:
            return None, False
        if not read.succeeded:
            return None, "if-match" not in sent or request.method != "PUT"  # The plain call tells of the absence.
        if not sent:
            return ("", True) if "" in guard.failures else (None, False)
        if (tag := tagger.of(read.body, _writes(behind, path), path)) is None:
            return None, False
        # The tag that this copy gave out is the one to match, even where the value in it is a guess.
        is_sure = not read.stale and () not in read.uncertain
        return next((name for name in sent if not _holds(name, request.headers[name], tag)), None), is_sure

    def _with_tag(self, item: str, request: Request, reply: Reply, behind: Behind) -> Reply:
        tagger, path, body = self.taggers[item], _item_path(item, request.path), reply.body
        if request.method != "GET" or request.query:
            # A write's answer, or one cut down by a query, is not what a condition is later checked against.
            is_create = path.count("/") < item.count("/")
            read = None if is_create else behind.peek(Request("GET", path))
            body = read.body if read and read.succeeded else body
        if not isinstance(body, dict) or (tag := tagger.of(body, _writes(behind, path), path)) is None:
            return reply
        if request.method == "GET" and not _holds("if-none-match", request.headers.get("if-none-match", ""), tag):
            reply = reply._replace(status=304, body=None, is_json=False, uncertain=())
        return reply.with_headers({"etag": tag})

    def touches(self, route: Route) -> bool:
        return route.key in self.guards or route.key in self.tagged or route.template in self.taggers

    def dress(self, route: Route) -> Route:
        guard = self.guards.get(route.key)
        return with_headers(route, guard.headers if guard else self.ignored.get(route.key, ()))


def _writes(behind: Behind, path: str) -> int:
    return int(behind.recall(f"writes {path}") or 0)


def _item_path(item: str, path: str) -> str:
    return path if "+}" in item else "/".join(path.split("/")[: item.count("/") + 1])


def _holds(header: str, condition: str, tag: str) -> bool:
    is_named = condition.strip() == "*" or bare(tag) in map(bare, [condition, *condition.split(",")])
    return is_named == (header == "if-match")


def _failure(guards: Mapping[RouteKey, _Guard], guard: _Guard, header: str, request: Request) -> Record:
    """An application words this rejection alike on all its routes."""
    for other in (guard, *guards.values()):
        if header in other.failures:
            return other.failures[header]
    problem = (
        f"the condition {header}: {quoted(request.headers[header])} fails, and the answer to that was not recorded"
    )
    raise Refusal("not_modelled", f"{problem}. Read the entity, and send its ETag.")


@dataclass
class _Evidence:
    explained: dict[Record, str] = field(default_factory=dict)  # Rejections, with the header that failed.
    is_refuted: bool = False


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    conditional = by_route(r for r in records if r.method != "GET" and not r.headers.keys().isdisjoint(CONDITIONS))
    if not conditional:
        return None
    grouped = by_route(records)
    reads = [template for method, template in grouped if method == "GET"]
    items = {key: item for key in conditional if (item := _item_of(key[1], reads))}
    taggers = {item: find_tagger([r for r in records if r.route_key[1] == item]) for item in items.values()}
    evidence = _weigh(records, items, taggers)
    guards, explained = {}, set[Record]()
    ignored: dict[RouteKey, tuple[str, ...]] = {}
    for key, item in items.items():
        headers = tuple(name for name in CONDITIONS if any(name in record.headers for record in conditional[key]))
        rejections = evidence[key].explained
        if evidence[key].is_refuted:
            ignored |= {} if any(record.status == 412 for record in grouped[key]) else {key: headers}
            continue
        is_optional = any(record.succeeded and record not in conditional[key] for record in grouped[key])
        failures = {header: record for record, header in rejections.items()}
        guards[key] = _Guard(item, headers, failures, is_optional)
        explained.update(rejections)
    tagged = {}
    for item in {guard.item for guard in guards.values()}:
        create = ("POST", item.rpartition("/")[0])
        for key, group in grouped.items():
            if (key[1] == item or key == create) and any("etag" in record.answer_headers for record in group):
                tagged[key] = item
    style = Preconditions(taggers, guards, tagged, ignored)
    return Fitted(style, [record for record in records if record not in explained])


def _item_of(template: str, reads: Sequence[str]) -> str | None:
    """The write's own template, or the one above it for an action."""
    return next((item for item in (template, template.rpartition("/")[0]) if item in reads), None)


def _weigh(
    records: Sequence[Record], items: Mapping[RouteKey, str], taggers: Mapping[str, Tagger]
) -> dict[RouteKey, _Evidence]:
    evidence: dict[RouteKey, _Evidence] = defaultdict(_Evidence)
    latest, tags = Latest(), dict[str, str]()
    for record in records:
        path = unquote(record.path)
        if item := items.get(record.route_key):
            path, tagger = _item_path(item, path), taggers[item]
            in_body = tagger.of(latest.at(path), 0, path) if isinstance(tagger, FieldTag) else None
            _judge(record, tags.get(path) or in_body, evidence[record.route_key])
        if record.method != "GET" and not record.rejected:
            tags.pop(path, None)
            tags.pop(path.rpartition("/")[0], None)
        if record.succeeded and "etag" in record.answer_headers and not record.query:
            tags[path] = record.answer_headers["etag"]
        latest.note(record)
    return evidence


def _judge(record: Record, tag: str | None, evidence: _Evidence) -> None:
    """`tag` is the current one, if the capture shows it."""
    sent = [name for name in CONDITIONS if name in record.headers]
    if not sent:
        said = text_of(record.answer).lower()
        if record.rejected and (record.status in (412, 428) or "if-match" in said or "etag" in said):
            evidence.explained[record] = ""
        return
    failed = next((name for name in sent if tag and not _holds(name, record.headers[name], tag)), None)
    if record.status == 412 or (record.status == 409 and failed):
        evidence.is_refuted |= bool(tag and not failed)
        evidence.explained[record] = failed or sent[0]
    elif record.succeeded and failed:
        evidence.is_refuted = True
