"""Draws tasks of each kind in turn, until there are enough or no kind has a new one."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from random import Random
from typing import NamedTuple

from statecast.environment import Environment
from statecast.errors import UsageError
from statecast.tasks.forms import Form, forms_of
from statecast.tasks.kinds import KINDS
from statecast.tasks.proof import prove
from statecast.tasks.scene import Scene, Unfit
from statecast.tasks.sketch import Sketch, Step
from statecast.tasks.stage import Stage
from statecast.values import Json

DIFFICULTIES = ("easy", "medium", "hard")
_PATIENCE = 400  # Draws in a row that give nothing new, after which a kind is taken to be used up.
_TASKS_IN_A_ROW = 25  # On one starting state, whose indexes the grader keeps for a while.
_HARMS = 12
_VARIATIONS = 12  # Writes that make one starting state from the capture's.


class Generated(NamedTuple):
    document: dict[str, Json]  # A task file, but for its state.
    split: str  # "train" or "test", or empty.
    start: int | None  # An index into the batch's states. None for the capture's own.


class Batch(NamedTuple):
    tasks: list[Generated]
    states: list[dict[str, Json]]


def generate(
    environment: Environment,
    count: int,
    seed: int = 0,
    *,
    kinds: Sequence[str] = tuple(KINDS),
    difficulties: Sequence[str] = DIFFICULTIES,
    states: int = 0,
    test_share: float = 0,
    progress: Callable[[int], None] = lambda _: None,
) -> Batch:
    """Up to `count` proved tasks. With `states`, they are spread over that many varied starting states."""
    if environment.replay_only:
        raise UsageError("this environment only replays recordings, so it has no state to set tasks in")
    forms = forms_of(environment._model)
    own = Scene(environment, forms)
    starts = [_varied(own, Random(f"{seed} state {index}")) for index in range(states)]
    scenes = [Scene(environment.starting_from(state), forms) for state in starts] or [own]
    side_of, seen = _sides(own, seed, test_share), set[str]()
    tested = round(count * test_share)
    tasks: list[Generated] = []
    for split, wanted in ({"test": tested, "train": count - tested} if test_share else {"": count}).items():
        drawings = [
            _Drawing(scene, Random(f"{seed} {split} {index}"), lambda path, own=split: side_of(path) == own, seen)  # type: ignore[misc]
            for index, scene in enumerate(scenes)
        ]
        streams = {index: drawing.tasks(kinds, difficulties) for index, drawing in enumerate(drawings)}
        run = max(1, min(_TASKS_IN_A_ROW, wanted // len(streams)))
        while wanted and streams:
            for index, stream in list(streams.items()):
                for _ in range(min(run, wanted)):
                    if (document := next(stream, None)) is None:
                        del streams[index]
                        break
                    tasks.append(Generated(document, split, index if states else None))
                    wanted -= 1
                    progress(len(tasks))
    return Batch(tasks, starts)


class _Drawing:
    """The tasks of one starting state and one split."""

    def __init__(self, scene: Scene, random: Random, may_target: Callable[[str], bool], seen: set[str]) -> None:
        self._stage, self._may_target, self._seen = Stage(scene, random, may_target), may_target, seen
        self._harms = _harms(Stage(scene, random, lambda _: True))
        tools = [re.escape(tool.name) for tool in scene.environment.tools if not tool.name.isalpha()]
        self._jargon = re.compile("|".join([r"://", r"\{\{", *tools]))

    def tasks(self, kinds: Sequence[str], difficulties: Sequence[str]) -> Iterator[dict[str, Json]]:
        left = self._stage.random.sample(list(dict.fromkeys(kinds)), len(set(kinds)))
        while left:
            for kind in list(left):
                drawn = (self._draw(kind, difficulties) for _ in range(_PATIENCE))
                if document := next(filter(None, drawn), None):
                    yield document
                else:
                    left.remove(kind)

    def _draw(self, kind: str, difficulties: Sequence[str]) -> dict[str, Json] | None:
        stage, sketch = self._stage, Sketch(self._stage.scene)
        try:
            prompt = KINDS[kind](stage, sketch)
            # One request in other words is not another task.
            essence = json.dumps([sketch.steps, sketch.answer, [*sketch.targets], (sketch.acts and "") or prompt])
            difficulty = _difficulty(sketch)
            if {prompt, essence} & self._seen or difficulty not in difficulties or self._jargon.search(prompt):
                return None
            if not all(map(self._may_target, sketch.targets)):
                return None
            self._seen.add(essence)
            document = _document(prompt, sketch, {"kind": kind, "difficulty": difficulty, "targets": [*sketch.targets]})
            prove(document, sketch, stage.random.sample(self._harms, len(self._harms)))
        except Unfit:
            return None
        self._seen.add(prompt)
        return document


def _document(prompt: str, sketch: Sketch, metadata: Json) -> dict[str, Json]:
    document: dict[str, Json] = {"format": "statecast-task/v1", "prompt": prompt, "solution": sketch.steps}
    document |= {} if sketch.answer is None else {"answer": sketch.answer}
    document |= {"loose": sketch.loose} if sketch.loose else {}
    return document | {"metadata": metadata}


def _difficulty(sketch: Sketch) -> str:
    effort = max(1, len(sketch.acts)) + sketch.lookups
    return DIFFICULTIES[(effort > 1) + (effort > 3)]


def _any_write(stage: Stage, sketch: Sketch, form: Form) -> None:
    if form.effect == "create":
        sketch.do(stage.creation(form, extras=0.6))
    else:
        sketch.do(stage.change(form, stage.pick(stage.subjects[form.type])))


def _harms(stage: Stage) -> list[tuple[str, Step]]:
    harms: list[tuple[str, Step]] = []
    for _ in range(_PATIENCE):
        with suppress(Unfit):
            _any_write(stage, sketch := Sketch(stage.scene), stage.pick(stage.scene.forms))
            harms.append((next(iter(sketch.targets)), sketch.steps[0]))
        if len(harms) == _HARMS:
            break
    return harms


def _varied(scene: Scene, random: Random) -> dict[str, Json]:
    """The state after some writes that the application would have taken, and whose effects are certain."""
    stage, sketch = Stage(scene, random, lambda _: True), Sketch(scene)
    for _ in range(_PATIENCE):
        before = sketch.episode.fork()
        try:
            _any_write(stage, sketch, stage.form("create" if stage.chance(0.6) else "update"))
            if any(
                new and new.get("uncertain") != (old or {}).get("uncertain") for old, new in sketch.episode._changes()
            ):
                sketch.acts.pop()
                raise Unfit
        except Unfit:
            sketch.episode.adopt(before)
        if len(sketch.acts) == _VARIATIONS:
            break
    return sketch.episode.get()


def _sides(scene: Scene, seed: int, test_share: float) -> Callable[[str], str]:
    """Which split may be about a target. Each type with two entities or more has some on both sides."""

    def lot(target: str) -> float:
        return int.from_bytes(sha256(f"{seed} {target}".encode()).digest()[:6]) / 2**48

    sides = {}
    for entities in (found for found in scene.findable.values() if found[1:]):
        tested = min(len(entities) - 1, max(1, round(len(entities) * test_share)))
        for rank, path in enumerate(sorted(map(scene.path, entities), key=lot)):
            sides[path] = "test" if rank < tested else "train"

    def side_of(target: str) -> str:
        return "" if not test_share else sides.get(target) or ("test" if lot(target) < test_share else "train")

    return side_of
