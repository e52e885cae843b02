"""What the engine answers."""

from dataclasses import dataclass

from statecast.capture import Record
from statecast.values import Json


@dataclass(slots=True)
class Result:
    record: Record  # Gives the status and the content type.
    body: Json  # Shares structure with the state and the model.
    provenance: dict[str, Json]
    exact: bool = False
    location: str | None = None

    def labelled(self, stale: bool) -> "Result":
        if stale:
            self.provenance["stale"] = True
        return self


def as_recorded(record: Record, view: str, type_: str) -> Result:
    """An absence or a rejection: the state decides that it applies, and the recording words it."""
    return Result(record, record.answer, {"source": "state", "view": view, "type": type_})
