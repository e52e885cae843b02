"""Changing a setting, which the run did not create, and putting it back."""

from statecast.explore.examples import BODY, places
from statecast.explore.members import Members, is_about_access
from statecast.explore.operations import Operation
from statecast.explore.reader import Reader
from statecast.explore.session import accepted, has_data
from statecast.values import MISSING, Json, Pointer, at, format_pointer, put, same

_MOST_MEMBERS = 12


class Settings:
    def __init__(self, reader: Reader, members: Members) -> None:
        self._reader, self._members = reader, members
        self.owed: dict[Operation, dict[Pointer, Json]] = {}  # The old values of what is changed now.

    def vary(self, operation: Operation) -> None:
        if (original := self._read(operation)) is None:
            return
        shown = {place: value for place, value in places({BODY: original}) if _may_change(place, value)}
        recorded = [place for place in operation.members if place in shown]
        others = [place for place in shown if place not in recorded]
        others.sort(key=lambda place: not any(place[:-1] == known[:-1] for known in recorded))
        for group in [recorded, recorded, *([place] for place in others[:_MOST_MEMBERS])]:
            if group and self._reader.session.remaining > 4:
                old = {place: shown[place] for place in group}
                self.owed[operation] = old
                new = {place: self._members.value(operation, place, value, value) for place, value in old.items()}
                if accepted(self._write(operation, original, new)) or operation.skipped:
                    self._read(operation)
                    if not self.restore(operation, original):
                        return
                del self.owed[operation]

    def restore(self, operation: Operation, original: Json = None) -> bool:
        old = self.owed[operation]
        self._write(operation, original or self._read(operation), old)
        now = {BODY: self._read(operation)}
        return all(same(at(now, place), value) for place, value in old.items())

    @property
    def left(self) -> list[str]:
        return [
            f"the setting {format_pointer(place[1:])} of {operation.template}, which was {value!r}"
            for operation, old in self.owed.items()
            for place, value in old.items()
        ]

    def _write(self, operation: Operation, original: Json, values: dict[Pointer, Json]) -> Json:
        """Whatever may be replaced whole is sent whole, so that nothing else is lost."""
        arguments: Json = operation.model.arguments | {BODY: {} if operation.method == "PATCH" else original}
        for place, value in values.items():
            is_nested = len(place) > 2 and at(arguments, place[:2]) is MISSING and _replaces(operation, place, original)
            arguments = put(arguments, place[:2], original[place[1]]) if is_nested else arguments
            arguments = put(arguments, place, value)
        return self._reader.session.write(operation, operation.request(arguments))

    def _read(self, operation: Operation) -> Json:
        for read in self._reader.operations:
            if read.method == "GET" and read.segments == operation.segments:
                exchange = self._reader.read(read, read.model.arguments)
                return exchange.body if exchange and has_data(exchange) and isinstance(exchange.body, dict) else None
        return None


def _may_change(place: Pointer, value: Json) -> bool:
    is_plain = isinstance(value, str | int | float) and "://" not in str(value)
    return is_plain and not is_about_access(place) and not any(isinstance(step, int) for step in place)


def _replaces(operation: Operation, place: Pointer, original: Json) -> bool:
    """A PATCH may replace a nested object, unless the recorded one sent only a part of one."""
    body = operation.model.arguments[BODY]
    return not any(
        isinstance(part, dict) and part.keys() < dict(original.get(name) or {}).keys() for name, part in body.items()
    )
