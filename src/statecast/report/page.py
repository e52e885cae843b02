"""The report as one HTML page that runs no script and fetches nothing. The template escapes every value."""

import json

import jinja2
from markupsafe import Markup

from statecast.capture.record import Capture, Record
from statecast.report import diagram, findings
from statecast.report.findings import Row, counted, visible
from statecast.report.written import rules_lines
from statecast.values import Json

VALUE_LETTERS = 1500
URL_LETTERS = 160


def render_page(inspection: Row, capture: Capture) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("statecast.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "json_lines": _json_lines, "request_line": _request_line}
    templates.filters["fields_by_rule"] = _fields_by_rule
    return templates.get_template("page.html").render(
        inspection,
        records={record.ordinal: record for record in capture.records},
        served=findings.served_writes(inspection),
        withheld=findings.withheld_writes(inspection),
        stateful=findings.stateful_reads(inspection),
        replayed=findings.replayed_reads(inspection),
        estimate_lines=findings.estimate_lines(inspection),
        place_of=findings.place_of,
        checklist=findings.checklist(inspection),
        contradiction_of=lambda write: findings.contradiction_of(write, inspection),
        picture=diagram.lay_out(inspection["entity_types"]),
        sizes=diagram,
        rules_lines=list(rules_lines(inspection)),
    )


def _shown(value: object) -> object:
    """Markup is the output of a macro, whose own values have been through here already."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _fields_by_rule(rules: list[Row]) -> dict[str, list[str]]:
    """Thirty fields that are always null take one row."""
    fields: dict[str, list[str]] = {}
    for row in rules:
        fields.setdefault(row["rule"], []).append(row["field"])
    return fields


def _json_lines(value: Json) -> list[str]:
    return _cut(json.dumps(value, indent=2, ensure_ascii=False), VALUE_LETTERS).split("\n")


def _request_line(record: Record) -> str:
    query = "&".join(f"{name}={value}" for name, value in record.query)
    return _cut(f"{record.method} {record.path}{'?' if query else ''}{query}", URL_LETTERS)


def _cut(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[:letters] + "…"
