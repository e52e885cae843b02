"""From files to a Capture: the steps in order."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from statecast.capture import reasons, recorders, selection, timeline
from statecast.capture.entries import Entry, read_entry
from statecast.capture.exported import Provenance, read_provenance, restore
from statecast.capture.files import Allowance, HarFile
from statecast.capture.headers import without_idle
from statecast.capture.names import base_path
from statecast.capture.record import Capture
from statecast.capture.redaction import Policy, redactor_for
from statecast.capture.routes import assign_templates, build_routes, plain_routes
from statecast.capture.styles import dressed, fit_styles
from statecast.capture.styles.moves import is_hop
from statecast.capture.unmodelled import count_unmodelled
from statecast.errors import CaptureError
from statecast.values.words import slugify

Progress = Callable[[str], None]
_PROGRESS_STEP = 500


def read_capture(
    paths: Sequence[str | os.PathLike[str]],
    *,
    origin: str | Sequence[str] | None = None,
    routes: Sequence[str] = (),
    keep_secrets: bool = False,
    secret_fields: Sequence[str] = (),
    replace_personal: bool = False,
    progress: Progress | None = None,
) -> Capture:
    """Reads HAR files, or zips of them, as one timeline.

    Raises CaptureError for a file that cannot be used, and UsageError for an origin or a route that fits nothing.
    """
    files = [Path(path) for path in paths]
    if not files:
        raise CaptureError("no capture was given: name at least one HAR file")
    report = progress or (lambda _: None)
    source = ", ".join(map(str, files))
    entries, provenance = _read_files(files, report)
    named = [origin] if isinstance(origin, str) else origin or ()
    policy = Policy.of(secret_fields, credentials=not (keep_secrets or provenance), personal=replace_personal)
    if provenance:
        # All its entries are written under the first origin.
        selection.chosen_origins(entries, named[:1] or [provenance.origin], source)
        return _reopen(entries, provenance, files[0], routes, policy)

    origins = selection.chosen_origins(entries, named, source)
    recorders.set_aside(entries)
    own = [entry for entry in entries if not entry.skip and entry.origin in origins]
    skipped = Counter(e.skip or reasons.OTHER_ORIGIN for e in entries if e.skip or e.origin not in origins)
    timed = timeline.is_timed(own)
    ordered = timeline.in_order(own) if timed else own
    skipped[reasons.REPEAT] += len(own) - len(ordered)

    report(f"Parsing {len(ordered):,} records")
    parsed = list(selection.read_records(ordered, source, timed=timed))
    redactor = redactor_for(entries, parsed, policy)
    records = [redactor.record(record) for record in selection.usable(parsed, skipped)]
    if not any(record.answer_is_json or record.method != "GET" for record in records):
        raise selection.no_traffic(entries, source, +skipped)

    report("Finding routes")
    templates = assign_templates(records, routes, {})
    on_api = selection.on_api_routes(records, templates)
    skipped[reasons.PAGE_OR_ASSET] += len(records) - len(on_api)
    routed = [replace(record, template=templates[record]) for record in on_api]
    kept, kept_templates = selection.renumbered(list(without_idle(routed))), [record.template for record in routed]
    base = base_path([record.template for record in routed if not is_hop(record)])
    capture = Capture(
        name=_name(files[0]),
        origin=origins[0],
        base_path=base,
        evidence_id=timeline.evidence_id(entries),
        write_clock=timeline.end_of_recording(entries) if timed else timeline.latest_timestamp(kept),
        timed=timed,
        records=kept,
        routes=build_routes(kept, kept_templates, base),
        skipped=dict(sorted((+skipped).items())),
        secrets=redactor.places(),
        redacted=not keep_secrets,
        other_origins=origins[1:],
        unmodelled=count_unmodelled(entries, origins),
    )
    return _made_plain(capture, Counter(capture.skipped))


def _made_plain(wire: Capture, skipped: Counter[str]) -> Capture:
    styles, plain = fit_styles(wire.records, skipped)
    if not styles:
        return wire
    records = selection.renumbered(plain)
    routes = tuple(dressed(styles, route) for route in plain_routes(records, wire.routes, wire.base_path))
    return replace(
        wire,
        records=records,
        routes=routes,
        skipped=dict(sorted((+skipped).items())),
        styles=styles,
        styled_routes=wire.routes,
        unstyled=frozenset(route.tool for route in routes if not any(style.touches(route) for style in styles)),
    )


def as_on_the_wire(capture: Capture) -> Capture:
    """With no style, so that each exchange is one record again."""
    return replace(capture, records=capture.exchanges, routes=capture.wire_routes, styles=(), styled_routes=())


def _read_files(files: Sequence[Path], report: Progress) -> tuple[list[Entry], Provenance | None]:
    """Every entry, and where they came from if this is one exported capture. Beside others, it is a HAR like any."""
    allowance = Allowance()
    entries: list[Entry] = []
    for path in files:
        report(f"Reading {path.name}")
        har = HarFile(path, allowance)
        for raw in har.entries():
            entries.append(read_entry(raw, len(entries), har.attachment))
            if len(entries) % _PROGRESS_STEP == 0:
                report(f"Reading {path.name}: {len(entries):,} entries")
    is_export = len(files) == 1 and har.provenance is not None
    return entries, read_provenance(har.provenance, files[0]) if is_export else None


def _reopen(
    entries: Sequence[Entry], provenance: Provenance, path: Path, routes: Sequence[str], policy: Policy
) -> Capture:
    """An exported capture, whose records were chosen, ordered, redacted and routed when it was written."""
    own = [entry for entry in entries if not entry.skip]
    parsed = list(selection.read_records(own, str(path), timed=False))
    restored = [restore(record, entry.exported, provenance, path) for record, entry in zip(parsed, own, strict=True)]
    redactor = redactor_for(own, parsed, policy)
    restored = [(redactor.record(record), redactor.path(template)) for record, template in restored]
    if not restored:
        raise selection.no_traffic(entries, str(path), {})
    templates = assign_templates([record for record, _ in restored], routes, dict(restored))
    records = tuple(replace(record, template=templates[record]) for record, _ in restored)
    capture = Capture(
        name=provenance.name,
        origin=provenance.origin,
        base_path=provenance.base_path,
        evidence_id=provenance.evidence_id,
        write_clock=provenance.write_clock,
        timed=provenance.timed,
        records=records,
        routes=build_routes(records, [record.template for record in records], provenance.base_path),
        skipped=provenance.skipped,
        secrets=(*provenance.secrets, *redactor.places()),
        redacted=provenance.redacted,
        other_origins=tuple(provenance.other_origins),
        unmodelled=provenance.unmodelled,
    )
    return replace(_made_plain(capture, Counter()), skipped=provenance.skipped)


def _name(path: Path) -> str:
    stem = path.stem.removesuffix(".har")
    name = path.absolute().parent.name if stem == "capture" else stem
    return slugify(name).replace("-", "_")[:48].strip("_") or "capture"
