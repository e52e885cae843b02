"""Where two answers to one call differ, once what is bound to differ between two runs is set aside."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from typing import NamedTuple

from statecast.compare.aliases import Aliases
from statecast.compare.recording import Reply
from statecast.compare.vocabulary import Kind
from statecast.live import Secrets
from statecast.values import MISSING, Json, Pointer, at, kind_of, parse_pointer, same, text_of
from statecast.values.clocks import alike, read_clock

_LONGEST_RUN = 86400  # The environment's clock gains a second with each write.


class Mismatch(NamedTuple):
    pointer: Pointer  # Into {status, body, location}.
    application: Json
    environment: Json
    note: str = ""

    def is_among(self, uncertain: Iterable[str]) -> bool:
        """Whether it lies at or below one of an answer's pointers to its guesses."""
        place = [str(step) for step in self.pointer]
        for pointer in uncertain:
            guess = ("body", *parse_pointer(pointer))
            fits = len(guess) <= len(place) and all(a in ("*", b) for a, b in zip(guess, place, strict=False))
            if fits or not pointer:
                return True
        return False


@dataclass(frozen=True, slots=True)
class Judge:
    """For one call."""

    aliases: Aliases
    secrets: Secrets
    kind: Kind
    ignored: Set[str]  # Member names.
    origins: tuple[str, str]  # The application's, and the one that the environment's URLs show.
    write_clock: int
    starting_texts: Set[str]

    def mismatches(self, theirs: Reply, ours: Reply) -> list[Mismatch]:
        if theirs.status != ours.status:
            return [Mismatch(("status",), theirs.status, ours.status)]
        if theirs.status >= 400:  # An error's text is a recorded one, which names the recorded call's values.
            return []
        members = ("body", "location") if theirs.body is None else ("body",)
        return [found for name in members for found in self._walk((name,), getattr(theirs, name), getattr(ours, name))]

    def _walk(self, pointer: Pointer, theirs: Json, ours: Json) -> Iterator[Mismatch]:
        if same(theirs, ours) or (len(pointer) > 1 and pointer[-1] in self.ignored):
            return
        if isinstance(theirs, dict) and isinstance(ours, dict):
            for name in theirs | ours:
                yield from self._walk((*pointer, name), theirs.get(name, MISSING), ours.get(name, MISSING))
        elif isinstance(theirs, list) and isinstance(ours, list):
            yield from self._arrays(pointer, theirs, ours)
        elif not self._agree(pointer, theirs, ours):
            yield Mismatch(pointer, theirs, ours)

    def _arrays(self, pointer: Pointer, theirs: list[Json], ours: list[Json]) -> Iterator[Mismatch]:
        """Entities out of step are one difference, told by their ids, and not one for each of their fields."""
        ids = [[at(element, self.kind.identity) for element in side] for side in (theirs, ours)]
        are_entities = all(MISSING not in side for side in ids)
        if are_entities and (len(theirs) != len(ours) or any(self._elements(self.kind.identity, *ids))):
            yield Mismatch(pointer, ids[0], ids[1], "other entities or another order")
        elif len(theirs) != len(ours):
            yield Mismatch(pointer, theirs, ours, f"{len(theirs)} elements against {len(ours)}")
        else:
            yield from self._elements(pointer, theirs, ours)

    def _elements(self, pointer: Pointer, theirs: list[Json], ours: list[Json]) -> Iterator[Mismatch]:
        for index, pair in enumerate(zip(theirs, ours, strict=True)):
            yield from self._walk((*pointer, index), *pair)

    def _agree(self, pointer: Pointer, theirs: Json, ours: Json) -> bool:
        if kind_of(theirs) != kind_of(ours) or kind_of(theirs) not in ("string", "number"):
            return False
        if self._are_stamps(theirs, ours) or self.secrets.hide(theirs) != theirs:
            return True
        if isinstance(theirs, str):
            theirs = theirs.replace(*self.origins)
        name = next(step for step in reversed(pointer) if isinstance(step, str))
        return theirs == ours or self.aliases.agree(name, theirs, ours, self.kind)

    def _are_stamps(self, theirs: Json, ours: Json) -> bool:
        """Whether each side read its own clock during the run, and wrote the time in the same format."""
        their_clock, our_clock = read_clock(theirs), read_clock(ours)
        if not (their_clock and our_clock and alike(their_clock[1], our_clock[1])):
            return False
        elapsed = our_clock[0] - self.write_clock
        return -our_clock[1].resolution < elapsed < _LONGEST_RUN and text_of(theirs) not in self.starting_texts
