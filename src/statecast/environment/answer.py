"""What a caller gets back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from statecast.engine import Result
from statecast.state import effort
from statecast.values import format_pointer


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    content_type: str
    body: Any
    state: dict[str, Any]  # Where the answer came from.
    replay: dict[str, Any]
    location: str | None = None
    is_json: bool = True
    headers: tuple[tuple[str, str], ...] = ()

    @property
    def stale(self) -> bool:
        """Whether the answer may not show this episode's state."""
        return bool(self.state.get("stale")) or (self.state["source"] != "state" and not self.replay["exact_match"])

    @property
    def uncertain(self) -> list[str]:
        """JSON pointers to the guesses in `body`. `*` is any one segment, and "" the outcome itself."""
        return list(self.state.get("uncertain", ()))

    def to_json(self) -> dict[str, Any]:
        answer = {"status": self.status, "content_type": self.content_type, "body": self.body}
        located: dict[str, Any] = {"location": self.location} if self.location else {}
        located |= {"headers": dict(self.headers)} if self.headers else {}
        return answer | located | {"state": self.state, "replay": self.replay}


def answer_of(result: Result) -> Answer:
    state = result.provenance
    if result.uncertain:
        state = state | {"uncertain": sorted(set(map(format_pointer, result.uncertain)))}
    replay = {"record_ordinal": result.record.ordinal if result.record else None, "exact_match": result.exact}
    body = effort.copied(result.body)
    return Answer(
        result.status, result.content_type, body, state, replay, result.location, result.is_json, result.headers
    )
