"""A step: one entity created, updated or deleted by one recorded call."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Final

from statecast.capture import Record, Route
from statecast.learn import names, priors
from statecast.learn.observe import shapes
from statecast.learn.observe.targets import Target
from statecast.model.plans import Kind
from statecast.model.types import VALUE
from statecast.rules.facts import Call
from statecast.state import Key
from statecast.values import Json, Pointer, at, leaves, nodes, text_of
from statecast.values.clocks import read_clock
from statecast.values.words import stems

UNKNOWN: Final = object()
"""The value of a field that no record showed. MISSING is a field seen to be absent."""


@dataclass(eq=False)
class Step:
    record: Record
    route: Route
    target: Target
    call: Call
    answer: Json  # The part of the answer that is about this step.
    kind: Kind = "update"
    old_key: Key | None = None
    key: Key | None = None
    answer_place: Pointer | None = None  # Where the answer shows the entity.
    answer_part: Pointer = ()  # The one field that the answer is, if it is one.
    shown: dict[str, Json] = field(default_factory=dict)  # By the answer.
    before: dict[str, Json] = field(default_factory=dict)  # Where it is known to be this step's starting point.
    after: dict[str, Json] = field(default_factory=dict)  # Where it is known to be this step's doing.
    presumed: dict[str, Json] = field(default_factory=dict)  # Sent, never seen, and echoed by creates.
    disputed: set[str] = field(default_factory=set)  # First seen after other writes that named the entity.
    observed_in: int | None = None  # The position of the read that first showed the effect.
    in_bulk: bool = False
    in_batch: bool = False
    repeats: bool = False  # A create that answered with an entity which was already there.

    @property
    def says_deleted(self) -> bool:
        """Whether the answer itself says that the entity is gone."""
        return any(
            value is True and stems(str(pointer[-1])) & priors.GONE_WORDS for pointer, value in nodes(self.answer, 2)
        )

    @property
    def type(self) -> str:
        return self.target.draft.name


def elements_of(answer: Json, count: int) -> Pointer | None:
    """Where a bulk write's answer has an object for each entity."""
    for pointer, value in [((), answer), *nodes(answer, 2)]:
        if isinstance(value, list) and len(value) == count and all(isinstance(each, dict) for each in value):
            return pointer
    return None


def read_answer(step: Step) -> None:
    """Notes where the answer shows the written entity, or the one field that the route is about."""
    draft, answer = step.target.draft, step.answer
    if draft.is_document:
        sample = step.target.seen.sightings[0].fields[VALUE]
        if isinstance(answer, dict) and isinstance(sample, dict) and answer.keys() == sample.keys():
            step.answer_place, step.answer_part, step.shown = (), (VALUE,), {VALUE: answer}
        return
    known = {name for shown in step.target.seen.shown for name in shown.names}
    known = known or {name for sample in draft.pool.values() for name in sample} or set(at(step.call.body, ()) or ())
    expected = (step.old_key or step.key or (None,))[-1]
    sent = {text_of(value) for _, value in leaves(step.call.body)}
    is_plain_update = step.kind == "update" and not step.target.is_action
    best = 1
    for pointer, found in shapes.holders(answer):
        id_ = draft.id_of(found)
        shared = [name for name in found if name in known and (step.kind != "delete" or not read_clock(found[name]))]
        if (
            id_ is not None
            and (expected in (None, id_) or id_ in sent or (is_plain_update and known <= found.keys()))
            and len(shared) > best
        ):
            best, step.answer_place = len(shared), pointer
    item = next((shown for shown in step.target.seen.shown if not (shown.place.is_list or shown.place.part)), None)
    if step.answer_place is not None:
        found = at(answer, step.answer_place)
        step.shown = item.stored(found, answer) if item else found
    elif step.target.is_action and (name := names.noun(step.route.template)) in known:
        samples = (each[name] for each in draft.pool.values() if name in each)
        if isinstance(answer, list) and any(isinstance(each, list) for each in samples):
            step.answer_place, step.answer_part, step.shown = (), (name,), {name: answer}
