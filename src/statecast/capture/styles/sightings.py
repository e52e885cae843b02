"""What the capture last showed at an address, for the styles whose calls depend on what is there."""

from urllib.parse import unquote

from statecast.capture.record import Record
from statecast.capture.sightings import elements
from statecast.capture.vocabulary import IDENTITIES
from statecast.values import Json, text_of


class Latest:
    """Fed the records in order."""

    def __init__(self) -> None:
        self._shown: dict[str, Json] = {}

    def at(self, path: str) -> Json:
        """None when nothing is known, or a write may have changed it unseen."""
        return self._shown.get(unquote(path))

    def note(self, record: Record) -> None:
        path, answer = unquote(record.path), record.answer
        if record.method != "GET" and not record.rejected:
            self._shown.pop(path, None)
            self._shown.pop(path.rpartition("/")[0], None)  # An action on an item.
        if not record.succeeded or record.method == "DELETE" or not isinstance(answer, dict | list):
            return
        if isinstance(answer, dict) and not (record.method == "GET" and record.query):
            self._shown[path] = answer
        for member in [*elements(answer), *([answer] if record.method == "POST" else [])]:
            if name := name_of(member):
                self._shown[f"{path}/{name}"] = member


def name_of(member: Json) -> str:
    if not isinstance(member, dict):
        return ""
    return next((text_of(member[name]) for name in ("Id", "ID", *IDENTITIES) if name in member), "")
