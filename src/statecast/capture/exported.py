"""A capture written as a HAR that holds no secrets, and what that HAR carries so as to read back the same."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

import orjson

from statecast.capture.record import Capture, Record, match_template
from statecast.capture.routes import template_problem
from statecast.errors import CaptureError
from statecast.values import Json, flaw

_LAST_INSTANT = 253_402_300_800
_MEMBERS = {"evidence_id": str, "write_clock": int, "origin": str, "base_path": str, "name": str, "routes": list}
_OPTIONAL = {"redacted": True, "timed": True, "skipped": {}, "secrets": [], "other_origins": [], "unmodelled": {}}


@dataclass(frozen=True, slots=True)
class Provenance:
    """`log._statecast`: what the source capture was."""

    evidence_id: str
    write_clock: int
    origin: str
    base_path: str
    name: str
    routes: list[str]
    redacted: bool
    timed: bool
    skipped: Mapping[str, int]
    secrets: list[str]
    other_origins: list[str]
    unmodelled: Mapping[str, int]


def write_har(capture: Capture) -> dict[str, Json]:
    """A HAR of the kept records alone, with no headers but those that their records kept."""
    routes = capture.wire_routes
    templates = {template: at for at, template in enumerate(dict.fromkeys(r.template for r in routes))}
    route_of = {record: templates[route.template] for route in routes for record in route.records}
    provenance = {
        "evidence_id": capture.evidence_id,
        "write_clock": capture.write_clock,
        "origin": capture.origin,
        "base_path": capture.base_path,
        "name": capture.name,
        "routes": list(templates),
        "redacted": capture.redacted,
        "timed": capture.timed,
        "skipped": dict(capture.skipped),
        "secrets": list(capture.secrets),
        "other_origins": list(capture.other_origins),
        "unmodelled": dict(capture.unmodelled),
    }
    entries = [_entry(record, capture.origin, route_of[record]) for record in capture.exchanges]
    creator = {"name": "statecast", "version": "1"}
    return {"log": {"version": "1.2", "creator": creator, "_statecast": provenance, "entries": entries}}


def _entry(record: Record, origin: str, route: int) -> dict[str, Json]:
    common = {"httpVersion": "HTTP/1.1", "cookies": [], "headersSize": -1, "bodySize": -1}
    query = f"?{urlencode(record.query)}" if record.query else ""
    request = {
        **common,
        "method": record.method,
        "url": origin + record.path + query,
        "headers": [{"name": name, "value": value} for name, value in record.headers.items()],
        "queryString": [{"name": name, "value": value} for name, value in record.query],
    }
    if record.body is not None:
        request["postData"] = {"mimeType": "application/json", "text": orjson.dumps(record.body).decode()}
    text = orjson.dumps(record.answer).decode() if record.answer_is_json else record.answer or ""
    headers = {"content-type": record.content_type, "location": record.location, **record.answer_headers}
    response = {
        **common,
        "status": record.status,
        "statusText": "",
        "headers": [{"name": name, "value": value} for name, value in headers.items() if value],
        "content": {"size": len(text.encode()), "mimeType": record.content_type, "text": text},
        "redirectURL": "",
    }
    milliseconds = round((record.end - record.start) * 1000, 3)
    return {
        "startedDateTime": datetime.fromtimestamp(record.start, UTC).isoformat(),
        "time": milliseconds,
        "request": request,
        "response": response,
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
        "_ordinal": record.ordinal,
        "_statecast": [route, record.start, record.end, record.body_problem, record.answer_problem],
    }


def read_provenance(value: Json, path: Path) -> Provenance:
    given = {**_OPTIONAL, **value} if isinstance(value, dict) and not flaw(value) else {}
    kinds = {**_MEMBERS, **{name: type(default) for name, default in _OPTIONAL.items()}}
    if all(type(given.get(name)) is kind for name, kind in kinds.items()):
        found = Provenance(**{name: given[name] for name in kinds})
        if (
            0 <= found.write_clock < _LAST_INSTANT
            and all(isinstance(template, str) and not template_problem(template) for template in found.routes)
            and all(type(count) is int for count in (*found.skipped.values(), *found.unmodelled.values()))
            and all(isinstance(place, str) for place in (*found.secrets, *found.other_origins))
        ):
            return found
    raise _damaged(path, "/log/_statecast")


def restore(record: Record, carried: Json, provenance: Provenance, path: Path) -> tuple[Record, str]:
    """The record as it was exported, and its template."""
    match carried:
        case (
            int(ordinal),
            [
                int(route),
                float(start) | int(start),
                float(end) | int(end),
                str() | None as sent,
                str() | None as received,
            ],
        ):
            fits = 0 <= route < len(provenance.routes) and 0 <= start <= end < _LAST_INSTANT
            if fits and not flaw([ordinal, sent, received]):
                template = provenance.routes[route]
                if match_template(template, record.path) is not None:
                    record = replace(record, ordinal=ordinal, start=start, end=end)
                    return replace(record, body_problem=sent, answer_problem=received), template
    raise _damaged(path, f"/log/entries/{record.ordinal}")


def _damaged(path: Path, pointer: str) -> CaptureError:
    return CaptureError(f"{path}: {pointer}: not as `statecast export` wrote it. Export the capture again.")
