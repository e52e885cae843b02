"""The capture as text. Captured values are written as JSON on one line, so none can pass for a line of ours."""

from collections import Counter
from collections.abc import Iterator

import orjson

from statecast.capture import Capture, Record, Route
from statecast.capture.styles import Request
from statecast.gate.comparison import differences
from statecast.gate.replay import Step
from statecast.model import Model
from statecast.refine.heldback import IDS
from statecast.report.findings import counted, visible
from statecast.rulesfile.routing import address_of
from statecast.values import MISSING, Json, format_pointer, quoted

_SHORT = 400  # An answer up to this length is never given as a difference.
_SMALL = 160  # An object up to this length is always written out.


def compact(value: Json) -> str:
    return "nothing" if value is MISSING else visible(orjson.dumps(value).decode())


def url_of(record: Record) -> str:
    """With the query decoded, as a handler gets it."""
    query = "&".join(f"{name}={value}" for name, value in record.query)
    return visible(record.path + "?" * bool(query) + query)


def records_text(capture: Capture) -> str:
    routes = {record: route for route in capture.routes for record in route.records}
    latest: dict[object, Record] = {}
    shown: dict[str, str] = {}
    blocks = []
    for record in capture.records:
        line = record.path, record.query, None if routes[record].changes_state else compact(record.body)
        blocks.append("\n".join(record_lines(record, shown, latest.get(line))))
        if not routes[record].changes_state and record.succeeded:
            latest[line] = record
    return "\n".join(blocks) + "\n"


def record_lines(record: Record, shown: dict[str, str], earlier: Record | None = None) -> Iterator[str]:
    """`shown` has the place where each large object was written out, and takes this record's."""
    operation = f" ({quoted(record.operation.name)})" if record.operation else ""
    yield f"#{record.ordinal} {record.method} {url_of(record)}{operation} -> {record.status}"
    got_headers = dict(record.answer_headers)
    for label, value in (
        ("headers", dict(record.headers)),
        ("location", record.location),
        ("got headers", got_headers),
    ):
        if value:
            yield f"  {label}: {compact(value)}"
    if record.body is not None or record.body_problem:
        yield f"  sent: {f'unknown ({record.body_problem})' if record.body_problem else compact(record.body)}"
    if record.answer_problem:
        yield f"  got: unknown ({record.answer_problem})"
    elif record.answer is not None or record.answer_is_json:
        whole = compact(record.answer)
        brief = _since(earlier, record) if earlier and record.succeeded and len(whole) > _SHORT else whole
        yield f"  got: {brief if len(brief) < len(whole) / 2 else _once(record.answer, f'#{record.ordinal}', shown)}"


def _once(value: Json, place: str, shown: dict[str, str]) -> str:
    """As JSON, but for the large objects that were written out before."""
    whole = compact(value)
    if len(whole) <= _SMALL or not isinstance(value, dict | list):
        return whole
    if isinstance(value, list):
        return f"[{','.join(_once(element, f'{place}/{index}', shown) for index, element in enumerate(value))}]"
    if (first := shown.setdefault(whole, place)) != place:
        names = (f", {name} {compact(value[name])}" for name in IDS if isinstance(value.get(name), str | int))
        return f"<as {first}{next(names, '')}>"
    members = (f"{compact(name)}:{_once(value[name], f'{place}/{compact(name)[1:-1]}', shown)}" for name in value)
    return "{" + ",".join(members) + "}"


def _since(earlier: Record, record: Record) -> str:
    changes = []
    for pointer, old, new in differences(earlier.answer, record.answer, set()):
        place = visible(format_pointer(pointer)) or "the array"
        if isinstance(old, list) and isinstance(new, list):
            elements = (f"its [{old.index(element)}]" if element in old else compact(element) for element in new)
            changes.append(f"{place} is [{', '.join(elements)}]")
        else:
            changes.append(f"{place} is {compact(new)}")
    return f"as in #{earlier.ordinal}" + (f", but {'; '.join(changes)}" if changes else "")


def records_json(capture: Capture) -> bytes:
    rows = (
        {
            "number": record.ordinal,
            "method": record.method,
            "url": Request.of(record).url,
            "body": record.body,
            "status": record.status,
            "answer": record.answer,
        }
        for record in capture.records
    )
    return b"".join(orjson.dumps(row) + b"\n" for row in rows)


def decorator(route: Route) -> str:
    method, template, operation, _ = address_of(route)
    named = f", operation={compact(operation)}" if operation else ""
    return f"@rules.route({compact(method)}, {compact(template)}{named})"


def routes_text(model: Model, steps: list[Step]) -> str:
    lines = []
    for route in model.capture.routes:
        statuses = Counter(record.status for record in route.records)
        numbers = " ".join(str(record.ordinal) for record in route.records[:40])
        lines += [decorator(route), f"  records: {numbers}{' …' * (len(route.records) > 40)}"]
        lines.append(f"  statuses: {', '.join(f'{status} ({count})' for status, count in sorted(statuses.items()))}")
        if route.parameters and route.operation:
            lines.append(f"  call.path: {compact(route.parameters)}")
        if route.query:
            lines.append(f"  query: {compact(list(route.query.values()))}")
        lines.append(f"  with Rules(): {shortfall(model, route, steps) or 'learned'}")
    lines += ["", "The learned types, which a store has unless learn=False:"]
    for type_ in model.types.values():
        held = "a document" if type_.is_document else f"id {compact(format_pointer(type_.id_pointers[0]))}"
        lines.append(f"  {compact(type_.template)}: {held}, {len(model.start.tables[type_.name].rows)} at the start")
    return "\n".join(lines) + "\n"


def shortfall(model: Model, route: Route, steps: list[Step]) -> str | None:
    """What a route without a handler lacks. A login needs none."""
    if route.tool in model.written.handlers or route.is_session:
        return None
    if not model.serves(route.tool):
        return "a write that is not served"
    if not route.changes_state and route.tool not in model.views:
        return "only replays its recordings"
    own = [
        step
        for step in steps
        if step.call.tool == route.tool and not (step.refusal and step.refusal.code == "unusable")
    ]
    if missed := [step for step in own if not step.result or step.differences or step.result.provenance.get("stale")]:
        return f"learned, but misses {counted(len(missed), 'record')}, first #{missed[0].record.ordinal}"
    return None
