"""When something last happened at, above or below a path, at a cost that only grows with the path's length."""

from typing import TypeAlias

Path: TypeAlias = tuple[str, ...]

NEVER = -1


def prefixes(path: Path) -> list[Path]:
    """From the empty one to the whole path."""
    return [path[:length] for length in range(len(path) + 1)]


class PathLog:
    """Takes positions of the timeline, in order."""

    def __init__(self) -> None:
        self._at: dict[Path, int] = {}
        self._within: dict[Path, int] = {}

    def note(self, path: Path, position: int) -> None:
        self._at[path] = position
        self._within.update(dict.fromkeys(prefixes(path), position))

    def covering(self, path: Path) -> int:
        """The latest position at this path or above it."""
        return max(self._at.get(each, NEVER) for each in prefixes(path)) if self._at else NEVER

    def related(self, path: Path) -> int:
        """The latest position at this path, above it or below it."""
        return max(self.covering(path), self._within.get(path, NEVER))
