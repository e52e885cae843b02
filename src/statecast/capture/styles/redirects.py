"""A write that tells of its success by sending the client elsewhere, usually to what it wrote."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from statecast.capture.record import Record, RouteKey, match_template
from statecast.capture.styles.layer import Behind, Fitted, Reply, Request, RouteStyle, by_route
from statecast.values.words import words

# Where a client is sent when its write was not taken.
_TURNED_AWAY = frozenset({"login", "signin", "sign", "auth", "authorize", "sso", "error", "errors", "denied", "failed"})


class _Redirect(NamedTuple):
    status: int
    fixed: str | None  # A place that does not depend on the call, such as a list, and so names nothing that it made.


@dataclass(frozen=True)
class Redirects(RouteStyle):
    name = "redirect after a write"
    routes: Mapping[RouteKey, _Redirect]

    def respond(self, request: Request, behind: Behind) -> Reply:
        reply, redirect = behind.send(request), self.routes.get(behind.route(request))
        if not (redirect and reply.succeeded) or (reply.record and reply.record.wire.succeeded):
            return reply
        return reply._replace(status=redirect.status, location=redirect.fixed or reply.location)


def fit(records: Sequence[Record], skipped: Counter[str]) -> Fitted | None:
    sent_on = [record for record in records if record.method != "GET" and record.status in (302, 303)]
    reads = {record.template for record in records if record.method == "GET" and record.succeeded} if sent_on else set()
    done = [record for record in sent_on if _is_success(record, reads)]
    routes = {key: _Redirect(group[0].status, _fixed_location(group, reads)) for key, group in by_route(done).items()}
    plain = {
        record: record.plain(
            status=201 if record.method == "POST" and _target(record).startswith(f"{record.path}/") else 204,
            answer=None,
            answer_is_json=False,
            answer_problem=None,
            content_type="",
            location=None if routes[record.route_key].fixed else record.location,
        )
        for record in done
    }
    return Fitted(Redirects(routes), [plain.get(record, record) for record in records]) if done else None


def _fixed_location(group: Sequence[Record], reads: set[str]) -> str | None:
    is_literal = _target(group[0]).rstrip("/") in reads or (len(group) > 1 and "{" not in group[0].template)
    return group[0].location if is_literal and len({record.location for record in group}) == 1 else None


def _is_success(record: Record, reads: set[str]) -> bool:
    """Only a 303 says so by itself. A 302 has to lead to something that the API shows."""
    target = _target(record)
    if not target or not _TURNED_AWAY.isdisjoint(words(f"{target} {(record.location or '').partition('?')[2]}")):
        return False
    if target.endswith(("/new", "/edit", "/create")):  # Back to the form.
        return False
    return record.status == 303 or any(match_template(template, target) is not None for template in reads)


def _target(record: Record) -> str:
    try:
        return urlsplit(urljoin(record.path, record.location)).path if record.location else ""
    except ValueError:
        return ""
