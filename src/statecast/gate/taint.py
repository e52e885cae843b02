"""What the gate no longer knows after a write that no plan models.

Its logs take a type's name followed by a key or the start of one, so one entry stands for a whole collection.
"""

import re
from collections.abc import Iterator
from itertools import chain
from urllib.parse import unquote

from statecast.capture import Record
from statecast.gate.prefixes import NEVER, PathLog
from statecast.model import Model
from statecast.model.types import EntityType
from statecast.state import Entity, Key, State
from statecast.values import nodes, spread, text_of
from statecast.values.words import stems


def segments_of(path: str) -> list[str]:
    return re.sub(r"\.[a-z]{3,4}$", "", path).strip("/").split("/")


def are_related(a: str, b: str) -> bool:
    """Whether one path or template is a prefix of the other, a parameter matching any segment."""
    return all(x == y or "{" in x or "{" in y for x, y in zip(segments_of(a), segments_of(b), strict=False))


def named_by(model: Model, state: State, write: Record) -> Iterator[Entity]:
    """The entities under other paths whose ids a write sends, if it also says their type, as `task_ids` does."""
    members = nodes(write.body, 4)
    said = stems(" ".join([write.path, *chain.from_iterable(write.query), *(str(at[-1]) for at, _ in members)]))
    ids = {text_of(value) for _, member in members for value in spread(member, ()) if isinstance(value, str | int)}
    for type_ in model.types.values():
        noun = stems(segments_of(type_.template)[-1])
        if noun and noun <= said and not (type_.is_document or are_related(type_.template, write.path)):
            for id_ in sorted(ids):
                yield from state.find(type_.name, ((len(type_.scope_fields), id_),))


class Taint:
    def __init__(self) -> None:
        self.happened = False
        self._collections = PathLog()  # Where an unmodelled write came, whatever it named there.
        self._unknown = PathLog()
        self._unlisted = PathLog()
        self._unchecked = PathLog()
        self._known: dict[tuple[str, Key], int] = {}

    def spread(self, state: State, type_: EntityType, write: Record) -> None:
        """What a write may have done to a type depends on where its path lies."""
        self.happened = True
        if not are_related(type_.template, write.path):
            return
        template, written = segments_of(type_.template), segments_of(write.path)
        scope = tuple(unquote(value) for part, value in zip(template, written, strict=False) if "{" in part)
        below, collection = written[len(template) :], (type_.name, *scope)
        self._collections.note(collection, write.position)
        if len(written) < len(template):
            self._unchecked.note(collection, write.position)
        elif not (below or type_.is_document):
            self._unlisted.note(collection, write.position)
        elif below and state.get(type_.name, key := (*scope, unquote(below[0]))):
            self.forget(type_.name, key, write)
        else:
            self._unknown.note(collection, write.position)

    def forget(self, type_: str, key: Key, write: Record) -> None:
        self._collections.note((type_, *key[:-1]), write.position)
        self._unknown.note((type_, *key), write.position)

    def know(self, type_: str, key: Key, record: Record) -> None:
        """A read showed the entity again, or a modelled write made or removed the whole of it."""
        self._known[type_, key] = record.position

    def is_unknown(self, type_: str, key: Key) -> bool:
        return self._unknown.covering((type_, *key)) > self._known.get((type_, key), NEVER)

    def checks_item(self, type_: str, key: Key) -> bool:
        return self._unchecked.covering((type_, *key)) == NEVER

    def checks_list(self, type_: str, scope: Key) -> bool:
        return all(log.related((type_, *scope)) == NEVER for log in (self._unlisted, self._unchecked))

    def last_write(self, type_: str, scope: Key) -> int:
        """The position of the latest unmodelled write to the collections in this scope."""
        return self._collections.related((type_, *scope))
