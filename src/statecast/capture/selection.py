"""Which entries are the application's API: its origins, and the records on them that can be used."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from statecast import limits
from statecast.capture import reasons, timeline
from statecast.capture.bodies import Body, read_answer, read_lines, read_request, unpack
from statecast.capture.entries import Entry
from statecast.capture.headers import FORMS, JSON_PATCH, MERGE_PATCH, STREAMED
from statecast.capture.record import Record
from statecast.capture.urls import origin_of, read_query
from statecast.errors import CaptureError, UsageError
from statecast.values import quoted

_SHORT_PAGE = 1024  # Some frameworks call any text HTML, even a bare "ok".


def chosen_origins(entries: Sequence[Entry], wanted: Sequence[str], source: str) -> tuple[str, ...]:
    if wanted:
        return tuple(dict.fromkeys(_named_origin(entries, name, source) for name in wanted))
    counts = Counter(entry.origin for entry in entries if entry.answers_json)
    # With no JSON at all, a write still shows where the application is.
    counts = counts or Counter(entry.origin for entry in entries if not entry.skip and entry.request.data[:1] == b"{")
    if not counts:
        raise no_traffic(entries, source, Counter())
    return (counts.most_common(1)[0][0],)


def _named_origin(entries: Sequence[Entry], wanted: str, source: str) -> str:
    held = {entry.origin for entry in entries}
    for url in [wanted] if "://" in wanted else [f"https://{wanted}", f"http://{wanted}"]:
        if (origin := origin_of(url)) and origin in held:
            return origin
    raise UsageError(f"{source}: nothing was recorded from --origin {quoted(wanted)}. {_origins_held(entries)}")


def no_traffic(entries: Sequence[Entry], source: str, skipped: Mapping[str, int]) -> CaptureError:
    if not entries:
        return CaptureError(f"{source}: no API traffic: the capture has no entries")
    left_out = ", ".join(f"{reason} ({count})" for reason, count in sorted(skipped.items()))
    advice = " Save the HAR with its response bodies." if reasons.NOT_SAVED in skipped else ""
    return CaptureError(
        f"{source}: no API traffic: no request has a usable JSON answer. {_origins_held(entries)}"
        + (f" Left out: {left_out}.{advice}" if left_out else "")
    )


def _origins_held(entries: Sequence[Entry]) -> str:
    counts = Counter(entry.origin for entry in entries if entry.origin)
    listed = ", ".join(f"{origin[:100]} ({count})" for origin, count in counts.most_common(10))
    more = f" and {len(counts) - 10} more" if len(counts) > 10 else ""
    return f"It holds requests to {listed}{more}." if counts else "It holds no HTTP requests."


def read_records(entries: Sequence[Entry], source: str, *, timed: bool) -> Iterator[Record]:
    """One record for each of these entries, which are in timeline order."""
    _unpack(entries, source)
    for position, (entry, span) in enumerate(zip(entries, timeline.spans(entries, timed=timed), strict=True)):
        is_streamed = not entry.headers.keys().isdisjoint(STREAMED)
        body, answer = read_request(entry.request), (read_lines if is_streamed else read_answer)(entry.response)
        if entry.response.media_type == "text/html" and entry.status < 400 and len(entry.response.data) > _SHORT_PAGE:
            answer = Body(problem=reasons.PAGE_OR_ASSET)
        yield Record(
            ordinal=entry.ordinal,
            position=position,
            method=entry.method,
            path=entry.path,
            query=read_query(entry.query, None if entry.exported else entry.start),
            body=body.value,
            body_problem=body.problem,
            status=entry.status,
            content_type=entry.content_type or ("application/json" if answer.is_json else ""),
            answer=answer.value,
            answer_is_json=answer.is_json,
            answer_problem=answer.problem,
            location=entry.location,
            start=span[0],
            end=span[1],
            headers=_with_content_type(entry, body),
            answer_headers=entry.answer_headers,
        )


def _with_content_type(entry: Entry, body: Body) -> Mapping[str, str]:
    """Only a patch and a form keep their type."""
    if entry.request.media_type in (JSON_PATCH, MERGE_PATCH):
        return {**entry.headers, "content-type": entry.request.media_type}
    # An exported form is stored as JSON. Any other JSON under a form's type is what curl sends by default.
    was_form = entry.request.media_type in FORMS if entry.exported else not body.is_json
    return {**entry.headers, "content-type": FORMS[0]} if was_form and isinstance(body.value, dict) else entry.headers


def _unpack(entries: Sequence[Entry], source: str) -> None:
    """Settles every body's bytes before any is parsed, so that too many of them are refused cheaply."""
    latest: dict[object, Entry] = {}
    size = 0
    for entry in entries:
        entry.request = unpack(entry.request, limits.REQUEST_BODY, reasons.LARGE_REQUEST)
        entry.response = unpack(entry.response, limits.RESPONSE_BODY, reasons.LARGE_ANSWER)
        if entry.method == "GET" and entry.status in (200, 304):
            line = entry.path, entry.query
            if entry.status == 304 and not entry.response.data and line in latest:
                entry.content_type, entry.response = latest[line].content_type, latest[line].response
            entry.status, latest[line] = 200, entry
        size += len(entry.request.data) + len(entry.response.data)
        if size > limits.KEPT_BODIES:
            limit = limits.KEPT_BODIES // limits.MIB
            raise CaptureError(f"{source}: its API's bodies are past the limit of {limit} MiB. Record less.")


def usable(records: Sequence[Record], skipped: Counter[str]) -> list[Record]:
    """Without the reads that show nothing. A write stays whatever its answer, since it may have changed the state."""
    areas = {_area(record) for record in records if record.answer_is_json}
    kept = []
    for record in records:
        if record.method != "GET" or record.answer_is_json or record.status >= 400:
            kept.append(record)
        elif record.answer_problem and ("json" in record.content_type or _area(record) in areas):
            skipped[record.answer_problem] += 1
        elif record.answer_problem or _area(record) not in areas:
            skipped[reasons.PAGE_OR_ASSET] += 1
        else:
            kept.append(record)
    return kept


def _area(record: Record) -> str:
    return record.path.split("/", 2)[1]


def on_api_routes(records: Sequence[Record], templates: Mapping[Record, str]) -> list[Record]:
    """Without the failed reads, such as that of a missing icon, on whose template no API ever answered."""
    api = {templates[r] for r in records if r.answer_is_json or r.method != "GET" or r.succeeded}
    return [record for record in records if templates[record] in api]


def renumbered(records: Sequence[Record]) -> tuple[Record, ...]:
    return tuple(r if r.position == position else replace(r, position=position) for position, r in enumerate(records))
