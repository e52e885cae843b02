"""Which reads ran while a write did. They may show the state before the write or after it."""

from bisect import bisect_left
from collections import defaultdict

from statecast.capture import Capture, Record
from statecast.gate.evidence import Evidence
from statecast.gate.prefixes import Path, prefixes
from statecast.state import Key


class RunningWrites:
    def __init__(self, capture: Capture, evidence: Evidence) -> None:
        # By entity and by collection: the start of each write, and the latest end of the writes up to that one.
        self._spans: dict[Path, list[tuple[float, float]]] = defaultdict(list)
        for position, outcomes in sorted(evidence.outcomes.items()):
            write = capture.records[position]
            for path in {path for each in outcomes for key in each.keys for path in prefixes((each.type, *key))}:
                spans = self._spans[path]
                spans.append((write.start, max(write.end, spans[-1][1]) if spans else write.end))

    def overlap(self, read: Record, type_: str, key: Key) -> bool:
        """Whether a write to this entity, or under this start of a key, ran during the read."""
        spans = self._spans.get((type_, *key), [])
        begun = bisect_left(spans, (read.end,))
        return begun > 0 and read.start < spans[begun - 1][1]
