"""What the engine answers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from statecast.capture import Record
from statecast.values import Json, Pointer


@dataclass(slots=True)
class Result:
    """The plain answer, before a style spells it."""

    status: int
    body: Json  # Shares structure with the state and the model.
    provenance: dict[str, Json]
    content_type: str = "application/json"
    is_json: bool = True
    record: Record | None = None  # The one that it is worded after.
    exact: bool = False
    location: str | None = None
    uncertain: tuple[Pointer, ...] = ()  # Into the body, with "*" for any step. The empty pointer is the outcome.
    headers: tuple[tuple[str, str], ...] = ()
    total: int | None = None  # Of a list that the state computes: how many match, and the page size.
    limit: int | None = None

    @classmethod
    def like(
        cls, record: Record, body: Json, provenance: dict[str, Json], exact: bool = False, location: str | None = None
    ) -> Result:
        """With the status and the content type of `record`."""
        return cls(record.status, body, provenance, record.content_type, record.answer_is_json, record, exact, location)

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    def labelled(self, stale: bool) -> Result:
        if stale:
            self.provenance["stale"] = True
        return self

    def guessing(self, places: Iterable[Pointer], strict: bool) -> Result:
        """Names places of the body as guesses. No guess is served strictly, so there they make the answer stale."""
        for place in places:
            if strict or not place:
                return self.labelled(True)
            self.uncertain += (place,)
        return self

    def of_unknown_outcome(self) -> Result:
        self.uncertain += ((),)
        return self


def as_recorded(record: Record, view: str, type_: str) -> Result:
    """An absence or a rejection: the state decides that it applies, and the recording words it."""
    return Result.like(record, record.answer, {"source": "state", "view": view, "type": type_})
