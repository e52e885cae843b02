"""What a capture holds that no copy can model, and what its user can do about it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from statecast.capture import reasons
from statecast.capture.bodies import has_file
from statecast.capture.entries import Entry
from statecast.values import Json

_ADVICE = {
    reasons.SOCKET: "Its messages are not learned. Make the same changes over HTTP, or expect unexplained ones.",
    reasons.STREAM: "Its events are not served. Record a plain read of the same data.",
    reasons.DOWNLOAD: "Files are not served. Keep tasks to the records that describe them.",
    reasons.FILE_UPLOAD: "Only a form's text and its files' names are kept. Upload what tasks need beforehand.",
    reasons.OTHER_API: "If that host is part of the application, give --origin once for each host.",
}


def count_unmodelled(entries: Iterable[Entry], origins: Sequence[str]) -> dict[str, int]:
    counts = Counter[str]()
    for entry in entries:
        if entry.unmodelled and (entry.origin in origins or entry.unmodelled == reasons.SOCKET):
            counts[entry.unmodelled] += 1
        elif entry.origin in origins and (entry.request.problem == reasons.UPLOAD or has_file(entry.request)):
            counts[reasons.FILE_UPLOAD] += 1
        elif not entry.skip and entry.origin not in origins and entry.answers_json:
            counts[reasons.OTHER_API] += 1
    return dict(sorted(counts.items()))


def with_advice(counts: Mapping[str, int]) -> list[Json]:
    return [{"what": what, "count": count, "advice": _ADVICE.get(what, "")} for what, count in counts.items()]
