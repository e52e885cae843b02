"""The report for a terminal: the estimate, what to do next, what is guessed, and then every read and write."""

import textwrap
from collections.abc import Iterator, Sequence

from statecast.report import findings
from statecast.report.findings import Row, counted, visible
from statecast.report.written import rules_lines
from statecast.values import MISSING, quoted

PROSE_WIDTH = 100
_MOST_CITED = 6


def render_text(inspection: Row) -> str:
    sections = (
        part(inspection)
        for part in (
            _coverage,
            _advice,
            _uncertain,
            _reads,
            _writes,
            _replayed,
            _withheld,
            rules_lines,
            _secrets,
            _kept,
            _unmodelled,
            _skipped,
        )
    )
    # Every line passes through `visible` here, so no section can let a captured control character out.
    blocks = ("\n".join(map(visible, lines)) for lines in sections)
    return "\n\n".join(block for block in blocks if block) + "\n"


def _coverage(inspection: Row) -> Iterator[str]:
    reads, writes, types = inspection["views"], inspection["writes"], inspection["entity_types"]
    entities = counted(sum(kind["count"] for kind in types), "entity", "entities")
    yield f"{inspection['name']} ({inspection['origin']})"
    yield from (f"  {line}" for line in findings.estimate_lines(inspection))
    yield f"  {len(findings.served_writes(inspection))} of {counted(len(writes), 'write')} served"
    yield f"  {len(findings.stateful_reads(inspection))} of {counted(len(reads), 'read')} answered from the state"
    yield f"  {entities} of {counted(len(types), 'type')}"


def _advice(inspection: Row) -> Iterator[str]:
    for number, advice in enumerate(inspection["advice"], 1):
        if number == 1:
            yield "MOST WORTH RECORDING, OR WRITING A RULE FOR"
        yield f"{number}. {_route(advice)}"
        yield from _paragraph(advice["text"])


def _uncertain(inspection: Row) -> Iterator[str]:
    rows = [
        (write["tool"], findings.place_of(guess, write), _records(guess["record_ordinals"]))
        for write in inspection["writes"]
        for guess in write["uncertain"]
    ]
    return _table(("UNCERTAIN AFTER", "FIELD", "RECORDS THAT NO RULE FITS"), rows)


def _records(ordinals: list[int]) -> str:
    more = f" and {len(ordinals) - _MOST_CITED} more" if ordinals[_MOST_CITED:] else ""
    return ", ".join(map(str, ordinals[:_MOST_CITED])) + more or "none, but too few show it"


def _reads(inspection: Row) -> Iterator[str]:
    rows = [(view["tool"], _source(view), _checks(view), _route(view)) for view in inspection["views"]]
    return _table(("READ", "ANSWERS FROM", "CHECKS", "ROUTE"), rows)


def _source(view: Row) -> str:
    return "recordings" if view["shape"] == "recorded" else f"state ({view['shape']})"


def _writes(inspection: Row) -> Iterator[str]:
    rows = [
        (write["tool"], write["effect"], _verdict(write), _checks(write), _route(write))
        for write in inspection["writes"]
    ]
    return _table(("WRITE", "EFFECT", "VERDICT", "CHECKS", "ROUTE"), rows)


def _verdict(write: Row) -> str:
    return "served" if write["served"] else "withheld"


def _checks(row: Row) -> str:
    return str(len(row["checked_record_ordinals"]) or "-")


def _route(row: Row) -> str:
    return f"{row['method']} {row['path']}"


def _replayed(inspection: Row) -> Iterator[str]:
    rows = [(view["tool"], view["reason"]) for view in findings.replayed_reads(inspection)]
    return _table(("ONLY REPLAYED", "BECAUSE"), rows)


def _withheld(inspection: Row) -> Iterator[str]:
    if writes := findings.withheld_writes(inspection):
        yield "WITHHELD, AND WHAT TO RECORD"
    for write in writes:
        yield f"{write['tool']}: {write['reason']}"
        if mismatch := findings.contradiction_of(write, inspection):
            yield from _paragraph(_difference(mismatch))
        elif write["detail"]:
            yield from _paragraph(write["detail"])
        yield from _paragraph(f"Hint: {write['hint']}")


def _difference(mismatch: Row) -> str:
    expected, recorded = (quoted(mismatch.get(side, MISSING)) for side in ("expected", "recorded"))
    place = f"Record {mismatch['record_ordinal']} ({mismatch['tool']}), at {mismatch['pointer'] or 'the root'}"
    return f"{place}: expected {expected}, recorded {recorded}."


def _secrets(inspection: Row) -> Iterator[str]:
    return _table(("SECRETS FOUND IN",), [(place,) for place in inspection["secrets"]])


def _kept(inspection: Row) -> Iterator[str]:
    header = "KEPT, THOUGH IT LOOKS SENSITIVE (see --secret-field and --replace-personal)"
    return _table((header,), [(place,) for place in inspection["sensitive"]])


def _unmodelled(inspection: Row) -> Iterator[str]:
    rows = [(row["what"], str(row["count"]), row["advice"]) for row in inspection["unmodelled"]]
    return _table(("NOT MODELLED", "RECORDS", "WHAT TO DO"), rows)


def _skipped(inspection: Row) -> Iterator[str]:
    return _table(("LEFT OUT", "RECORDS"), [(reason, str(count)) for reason, count in inspection["skipped"].items()])


def _paragraph(text: str) -> list[str]:
    return textwrap.wrap(text, PROSE_WIDTH, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Aligned columns, or nothing when there are no rows. No cell is cut, so that a tool's name can be copied."""
    if not rows:
        return
    lines = [[visible(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        yield "  ".join(map(str.ljust, line, widths)).rstrip()
