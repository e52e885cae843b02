"""What the gate no longer knows after a write that no plan models."""

import re
from collections import defaultdict
from urllib.parse import unquote

from statecast.model.types import EntityType
from statecast.state import Key, State


def segments_of(path: str) -> list[str]:
    return re.sub(r"\.[a-z]{3,4}$", "", path).strip("/").split("/")


def are_related(a: str, b: str) -> bool:
    """Whether one path or template is a prefix of the other, a parameter matching any segment."""
    return all(x == y or "{" in x or "{" in y for x, y in zip(segments_of(a), segments_of(b), strict=False))


class Taint:
    def __init__(self) -> None:
        self.unknown: dict[str, set[Key]] = defaultdict(set)  # Until a read shows the entity again.
        self._unlisted: dict[str, set[Key]] = defaultdict(set)  # Scopes, or their starts, whose lists check nothing.
        self._unchecked: dict[str, set[Key]] = defaultdict(set)  # The same, for item reads too.
        self.happened = False

    def spread(self, state: State, type_: EntityType, path: str) -> list[Key] | None:
        """Notes what a write at `path` may have done to a type. Gives the entities, or None if it is unrelated."""
        self.happened = True
        if not are_related(type_.template, path):
            return None
        template, written = segments_of(type_.template), segments_of(path)
        scope = tuple(unquote(value) for part, value in zip(template, written, strict=False) if "{" in part)
        if len(written) > len(template):
            name = "" if type_.is_document else unquote(written[len(template)])
            if state.get(type_.name, key := (*scope, name)):
                self.unknown[type_.name].add(key)
                return [key]
        keys = [entity.key for entity in state.find(type_.name, tuple(enumerate(scope)))]
        if len(written) > len(template) or (type_.is_document and len(written) == len(template)):
            self.unknown[type_.name].update(keys)
            return keys
        self._unlisted[type_.name].add(scope)
        if len(written) == len(template):
            return []
        self._unchecked[type_.name].add(scope)
        return keys

    def checks_item(self, type_: str, key: Key) -> bool:
        return not any(key[:length] in self._unchecked[type_] for length in range(len(key)))

    def checks_list(self, type_: str, scope: Key) -> bool:
        return not any(scope[: len(each)] == each[: len(scope)] for each in self._unlisted[type_])
