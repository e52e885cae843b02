"""Where responses show the values that paths hold."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote, urljoin, urlsplit

from statecast.capture.record import Record
from statecast.capture.vocabulary import IDENTITIES, LOOKUPS, is_identity, may_identify
from statecast.values import Json

Segments = tuple[str, ...]
Shown = dict[str, list[str]]
"""The fields that show each value. The empty name stands for a bare value."""

_WRAPPERS = ("data", "metadata", "attributes", "result", "item", "_source", "fields", "properties")


class Sightings:
    """Questions about concrete, decoded paths. Each body is indexed once, and only if something is asked of it."""

    def __init__(self, paths: Iterable[tuple[Segments, Record]]) -> None:
        self._answers: dict[Segments, list[Record]] = defaultdict(list)
        self._located: set[Segments] = set()
        self._items: dict[Segments, Shown] = {}
        self._lists: dict[Segments, Shown] = {}
        self._common: dict[Segments, Shown] = {}
        for path, record in paths:
            if record.succeeded:
                self._answers[path].append(record)
                if record.method == "POST" and path and path[-1] in LOOKUPS:
                    self._answers[path[:-1]].append(record)
                if record.status == 201 and record.location:
                    self._located.add(_resolve(record.path, record.location))

    def item(self, path: Segments) -> list[str]:
        """The fields in which the item at `path` repeats the last segment."""
        return self.item_values(path).get(path[-1], []) if path else []

    def item_values(self, path: Segments) -> Shown:
        if path not in self._items:
            self._items[path] = _index(entity for record in self._at(path) for entity in entities(record.answer))
        return self._items[path]

    def listed(self, path: Segments) -> list[str]:
        """The fields in which the list or a create at the parent path shows the last segment."""
        parent = path[:-1]
        if parent not in self._lists:
            is_item = any(map(is_identity, self.item(parent)))
            self._lists[parent] = _index(
                found for record in self._at(parent) for found in _members(record, is_item=is_item)
            )
        return self._lists[parent].get(path[-1], [""] if path in self._located else [])

    def throughout(self, path: Segments, value: str) -> list[str]:
        """The fields in which everything that `path` answers with shows `value`, as it would a parent's identity."""
        if path not in self._common:
            answer = next((record.answer for record in self._at(path) if record.answer), None)
            listed = [element for element in elements(answer) if isinstance(element, dict)]
            shown = [_index_nested(entity) for entity in listed[:2] + listed[2:][-2:]] or [_index_nested(answer)]
            self._common[path] = {
                text: [field for field in fields if all(field in other.get(text, ()) for other in shown)]
                for text, fields in shown[0].items()
            }
        return self._common[path].get(value, [])

    @cached_property
    def identities(self) -> dict[str, str]:
        """Every text that an item or a listed object shows under a usual identity name, or that is listed bare."""
        found: dict[str, str] = {}
        for answer in (record.answer for records in self._answers.values() for record in records):
            for entity in (answer, *elements(answer)):
                if isinstance(entity, dict):
                    found.update((text, name) for name in IDENTITIES if isinstance(text := entity.get(name), str))
                elif isinstance(entity, str) and isinstance(answer, list):
                    found.setdefault(entity, "")
        return found

    def _at(self, path: Segments) -> list[Record]:
        return self._answers.get(path, [])


def elements(answer: Json) -> list[Json]:
    """What a list holds, bare or in an envelope. Empty for an entity, whatever arrays it has."""
    if not isinstance(answer, dict):
        return answer if isinstance(answer, list) else []
    if not _is_wrapper(answer):
        return []
    members = [inner for member in answer.values() for inner in (member.values() if _is_wrapper(member) else (member,))]
    return [element for member in members if isinstance(member, list) for element in member]


def shape_of(answer: Json) -> frozenset[str]:
    """The member names of an answer and of what it wraps or lists. Empty when it shows too little to compare."""
    listed = [element for element in elements(answer)[:1] if isinstance(element, dict)]
    if listed:
        return frozenset(f"[]{name}" for name in listed[0])
    if not isinstance(answer, dict) or ([] in answer.values() and len(answer) < 6):
        return frozenset()
    wrapped = [member for name, member in answer.items() if len(answer) == 1 or name in _WRAPPERS]
    return frozenset([*answer, *(f"/{name}" for member in wrapped if isinstance(member, dict) for name in member)])


def _is_wrapper(member: Json) -> bool:
    return isinstance(member, dict) and member.keys().isdisjoint(("id", "ID", "Id", "uid", "uuid", "name"))


def entities(answer: Json) -> list[Json]:
    """Where an item may be: the root, one member, or the only element of an array at either place."""
    root = _only(answer)
    if not isinstance(root, dict):
        return []
    is_entity = "id" in root and len(root) > 4  # Its objects are then other entities that it refers to.
    members = [_only(member) for name, member in root.items() if not is_entity or name in _WRAPPERS]
    return [root, *(member for member in members if isinstance(member, dict))]


def _only(value: Json) -> Json:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _members(record: Record, *, is_item: bool) -> list[Json]:
    if is_item:
        return []
    found = elements(record.answer) or _keys(record.answer)
    found = found + [one[name] for one in found if isinstance(one, dict) for name in _WRAPPERS if name in one]
    return found + entities(record.answer) if record.method == "POST" else found


def _keys(answer: Json) -> list[Json]:
    """The names in a map from name to entity."""
    if isinstance(answer, dict) and len(answer) > 1 and all(isinstance(member, dict) for member in answer.values()):
        first = next(iter(answer.values()))
        return list(answer) if first and all(member.keys() == first.keys() for member in answer.values()) else []
    return []


def _index(objects: Iterable[Json]) -> Shown:
    shown: Shown = {}
    for entity in objects:
        for field, value in entity.items() if isinstance(entity, dict) else (("", entity),):
            if (type(value) is str or type(value) is int) and (not field or may_identify(field)):
                fields = shown.setdefault(str(value), [])
                if field not in fields and len(fields) < 8:
                    fields.append(field)
                if field == "name" and type(value) is str and "/" in value:  # A resource's name, as in `topics/news`.
                    shown.setdefault(value.rpartition("/")[2], [field])
    return shown


def _index_nested(entity: Json) -> Shown:
    """As `_index`, with an embedded object's identity under that object's name: `owner` for `owner.login`."""
    if not isinstance(entity, dict):
        return {}
    embedded = [
        {field if name in _WRAPPERS or len(entity) == 1 else name: value}
        for name, member in entity.items()
        if isinstance(member, dict)
        for field, value in member.items()
        if name in _WRAPPERS or len(entity) == 1 or is_identity(field)
    ]
    return _index([entity, *embedded])


def _resolve(path: str, location: str) -> Segments:
    try:
        return tuple(map(unquote, urlsplit(urljoin(path, location)).path.rstrip("/").split("/")[1:]))
    except ValueError:
        return ()
