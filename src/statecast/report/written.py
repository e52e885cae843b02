"""The part of both reports that is about a rules file."""

from collections.abc import Iterator

from statecast.report.findings import Row, counted
from statecast.rulesfile.lines import ranges

_MOST_CITED = 8
_REASONS = {
    "declined": "declined",
    "uncertain": "uncertain",
    "stale": "made of an entity that is in doubt",
    "overlapping": "read during a write",
    "unusable": "not usable",
    "waiting": "after a write that was not applied",
}


def rules_lines(inspection: Row) -> Iterator[str]:
    if not (rules := inspection.get("rules")):
        return
    file, checked = rules["file"], rules["checked_record_ordinals"]
    yield f"RULES ({file}): {'passes the gate' if rules['passes'] else 'REFUTED, so nothing is served'}"
    for row in rules["not_repeatable"]:
        yield f"  {file}:{row['line']}: not repeatable: {row['problem']}"
    for row in rules["refutations"]:
        more = f" ({counted(len(row['followed_by']), 'later record')} likewise)" if row["followed_by"] else ""
        yield f"  {file}:{row['line']}: {row['problem']}{more}"
    calls = counted(sum(map(len, checked.values())), "recorded call")
    yield f"  {counted(len(checked), 'handler')}: {calls} passed, {len(rules['unchecked'])} unchecked in whole or part"
    yield from (f"  {line}" for line in unchecked_lines(rules["unchecked"]))
    if rules["unrun_lines"]:
        yield f"  Lines that no record ran: {ranges(rules['unrun_lines'])}"


def unchecked_lines(unchecked: list[Row]) -> Iterator[str]:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in unchecked:
        groups.setdefault((row["tool"], row["reason"]), []).append(row)
    for (tool, reason), rows in groups.items():
        places = dict.fromkeys(place or "the outcome" for row in rows for place in row["uncertain"])
        what = f": {_some(list(places))}" if reason == "uncertain" else ""
        records = _some([str(row["record_ordinal"]) for row in rows])
        yield f"Unchecked: {tool}, records {records}: {_REASONS[reason]}{what}"


def _some(texts: list[str]) -> str:
    return ", ".join(texts[:_MOST_CITED]) + (f" and {len(texts) - _MOST_CITED} more" if texts[_MOST_CITED:] else "")
