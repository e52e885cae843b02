"""What the learner knows so far. Each stage reads the earlier stages' members and fills in its own."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from statecast.capture import Capture, Record
from statecast.learn.observe.history import Life
from statecast.learn.observe.sightings import Seen, Sighting
from statecast.learn.observe.steps import Step
from statecast.learn.observe.targets import Target
from statecast.model.plans import Batch
from statecast.model.types import Cover, EntityType, Fact, Placement
from statecast.rules.conditions import Order
from statecast.rules.derived import Picture
from statecast.rules.facts import Rule
from statecast.rules.links import Derivation, Link, OnDelete, Reader
from statecast.state import Entity, Key, State
from statecast.values import Pointer


class Version(NamedTuple):
    """An entity as one record showed it."""

    entity: Entity
    record: Record
    initial: bool


class Moment(NamedTuple):
    """The application's state at one read, as the records tell it, whatever the plans will say."""

    state: State
    unsure: frozenset[tuple[str, Key]] = frozenset()  # Written to no visible effect, and not seen since.


@dataclass(eq=False)
class Subject:
    """One type."""

    seen: Seen
    steps: list[Step]
    lives: list[Life]
    window: float
    initial: list[Entity]
    versions: list[Version]
    sent: set[str]  # The names of the members that writes to it sent.
    outdating: list[Record]  # The writes that ended its window or gave its new ids, whatever their paths.
    derived: dict[str, Derivation] = field(default_factory=dict)
    formulas: dict[Pointer, Rule] = field(default_factory=dict)
    covers: dict[Cover, bool] = field(default_factory=dict)
    orders: list[Order] = field(default_factory=list)  # Those of its lists so far, which the next one may share.
    placement: Placement = "last"
    facts: list[Fact] = field(default_factory=list)
    seen_late: dict[tuple[Key, str], int] = field(default_factory=dict)  # Starting fields, by their first position.

    @property
    def name(self) -> str:
        return self.seen.draft.name

    @cached_property
    def names(self) -> dict[str, None]:
        """Every stored name that an entity was seen to have."""
        return dict.fromkeys(chain.from_iterable(version.entity.fields for version in self.versions))

    @cached_property
    def optional(self) -> set[str]:
        """The fields that some view shows for one entity and not for another."""
        short = (each for each in self.seen.sightings if len(each.fields) < len(each.names))
        return {name for each in short for name in each.shown.names.keys() - each.fields.keys()}

    @cached_property
    def everywhere(self) -> set[str]:
        """The fields that one view showed for each of several entities. A view that never shows one leaves it out."""
        several = (shown for shown in self.seen.shown if len({s.key for r in shown.readings for s in r.sightings}) > 1)
        return {name for shown in several for name in shown.names} - self.optional

    @cached_property
    def first_keys(self) -> dict[str, Key]:
        """By id, the key under which each entity was first seen."""
        return {life.first_key[-1]: life.first_key for life in reversed(self.lives)}

    def is_initial(self, record: Record) -> bool:
        return record.end <= self.window


@dataclass(eq=False)
class Study:
    capture: Capture
    strict: bool  # No guess is made.
    subjects: dict[str, Subject]
    targets: dict[str, Target]  # By write tool.
    batches: dict[str, Batch]
    steps: list[Step]
    skew: float
    unmodelled: list[Record]  # The writes that are no step, in order.
    unseen: frozenset[int] = frozenset()  # The ordinals of the writes that no rule may be fitted to.
    links: list[Link] = field(default_factory=list)
    pictures: dict[Link, Picture] = field(default_factory=dict)
    memberships: list[Link] = field(default_factory=list)
    unfollowed: list[Link] = field(default_factory=list)  # Copies that no picture reproduces.
    on_delete: dict[Link, OnDelete] = field(default_factory=dict)
    offspring: dict[Step, list[Sighting]] = field(default_factory=dict)  # What came with each create.
    start: State = field(default_factory=lambda: State({}))
    moments: dict[int, Moment] = field(default_factory=dict)  # By position; the initial reads have none.
    around: dict[Step, tuple[State, State]] = field(default_factory=dict)  # Before and after each step.
    readers: dict[State, Reader] = field(default_factory=dict)  # Each remembers what it derived.

    @cached_property
    def writes_up_to(self) -> dict[Record, int]:
        writes = (r for route in self.capture.routes if route.changes_state for r in route.records if r.succeeded)
        return {record: count for count, record in enumerate(sorted(writes, key=lambda each: each.position), 1)}

    @cached_property
    def _write_positions(self) -> dict[str, list[int]]:
        writes = (route for route in self.capture.routes if route.changes_state)
        return {route.tool: [record.position for record in route.records if not record.rejected] for route in writes}

    def tools_between(self, earlier: Record, later: Record) -> list[str]:
        positions = self._write_positions.items()
        return [tool for tool, at in positions if bisect(at, earlier.position) < bisect(at, later.position)]

    def moment(self, record: Record) -> Moment:
        return self.moments.get(record.position) or Moment(self.start)

    def starts_from(self, subject: Subject, record: Record) -> bool:
        """Whether a read showed the starting state itself. An initial one may follow a write to a related type."""
        linked = any(subject.name in (link.source, link.target) for link in self.links)
        return subject.is_initial(record) and not (
            linked and self.steps and self.steps[0].record.position < record.position
        )

    def state_before(self, record: Record) -> State:
        positions = (position for position in range(record.position - 1, -1, -1) if position in self.moments)
        return next((self.moments[position].state for position in positions), self.start)

    def reader(self, state: State) -> Reader:
        if state not in self.readers:
            self.readers[state] = Reader(state, {name: subject.derived for name, subject in self.subjects.items()})
        return self.readers[state]

    def links_from(self, type_: str) -> list[Link]:
        return [link for link in self.links if link.source == type_]

    def links_to(self, type_: str) -> list[Link]:
        return [link for link in self.links if link.target == type_]

    def types(self) -> dict[str, EntityType]:
        return {name: self._type(subject) for name, subject in self.subjects.items()}

    def _type(self, subject: Subject) -> EntityType:
        draft = subject.seen.draft
        return EntityType(
            draft.name,
            draft.id_pointers,
            tuple(draft.scope_fields),
            dict(subject.derived),
            subject.formulas,
            tuple(self.links_from(draft.name)),
            tuple(self.links_to(draft.name)),
            frozenset(subject.seen.volatile),
            subject.covers,
            subject.placement,
            _spellings(subject.seen),
            tuple(subject.facts),
        )


def _spellings(seen: Seen) -> dict[Key, str]:
    spellings: dict[Key, str] = {}
    template = seen.draft.name.removeprefix("document ")
    for place in seen.draft.places if seen.draft.scope_fields else ():
        for record, call in place.answered if place.route.template.startswith(template) else ():
            spelled = "/".join(record.path.split("/")[: template.count("/") + 1])
            if "%" in spelled and "+}" not in template:
                spellings.setdefault(tuple(call.path[: seen.draft.id_part]), spelled)
    return spellings
