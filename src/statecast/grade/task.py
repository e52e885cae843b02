"""A task that is ready to grade, and its verdicts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from statecast.environment import Environment, Episode
from statecast.errors import StateError, TaskError
from statecast.grade.matching import Difference, Rubric, covers, value_at
from statecast.grade.solution import solve
from statecast.grade.taskfile import TaskFile, parse_task, read_json
from statecast.values import MISSING, Json, quoted


@dataclass(frozen=True, slots=True)
class Grade:
    """The verdict on one state. It is true when the state passed."""

    differences: tuple[Difference, ...]

    @property
    def passed(self) -> bool:
        return not self.differences

    @property
    def score(self) -> float:
        return float(self.passed)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [f"  {difference.kind}: {difference.message}" for difference in self.differences]
        return "\n".join(["passed" if self.passed else "failed", *lines])

    def to_json(self) -> dict[str, Json]:
        differences = [difference._asdict() for difference in self.differences]
        return {"passed": self.passed, "score": self.score, "differences": differences}


class Task:
    """A prompt, a starting state and the changes that are asked for. Picklable. `load_task` makes one."""

    def __init__(self, prompt: str, environment: Environment, rubric: Rubric) -> None:
        self.prompt = prompt
        self._environment, self._rubric = environment, rubric

    def episode(self) -> Episode:
        """A fresh episode at the task's starting state."""
        return self._environment.episode()

    def grade(self, outcome: Episode | dict[str, Json]) -> Grade:
        """Judge an episode, or a state that was saved from one. Raises StateError for a state that does not load."""
        episode = outcome if isinstance(outcome, Episode) else self._environment.episode(outcome)
        return Grade(tuple(self._rubric.differences(episode.get())))


def load_task(source: str | os.PathLike[str] | dict[str, Json], environment: Environment) -> Task:
    """Read a task from its file or its JSON value, and run its solution once. Raises TaskError."""
    if not isinstance(source, str | os.PathLike):
        return _prepare(parse_task(source), environment, Path())
    with _naming(os.fspath(source)):
        return _prepare(parse_task(read_json(Path(source))), environment, Path(source).parent)


def terms_of(task: Task) -> dict[str, Json]:
    """The JSON from which `matching.Rubric` grades as `task` does."""
    return task._rubric.terms


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except (TaskError, StateError) as error:
        raise TaskError(f"{place}: {error}") from None


def _prepare(file: TaskFile, environment: Environment, folder: Path) -> Task:
    if environment.replay_only:
        raise TaskError("this environment only replays recordings, so it has no state to grade")
    if isinstance(file.state, str):
        with _naming(f"/state: {quoted(file.state, 200)}"):
            environment = environment.starting_from(read_json(folder / file.state))
    elif file.state is not None:
        with _naming("/state"):
            environment = environment.starting_from(file.state)
    rubric = Rubric(solve(file, environment))
    _check_rules(file, rubric)
    _check_verdicts(file, rubric)
    return Task(file.prompt, environment, rubric)


def _check_rules(file: TaskFile, rubric: Rubric) -> None:
    """A rule that concerns nothing is a slip, which would fail right episodes."""
    written = [rubric.end[key] for key in (*rubric.created, *rubric.written)]
    for index, loose in enumerate(file.loose):
        things = [thing for thing in written if covers(loose.path, thing.path) or covers(loose.path, thing.collection)]
        if all(value_at(thing.fields, loose.field, MISSING) is MISSING for thing in things):
            raise TaskError(f"/loose/{index}: the solution writes no {quoted(loose.field)} at {quoted(loose.path)}")
    places = [
        *(template + tail for template in rubric.terms["types"] for tail in ("", "/{id}")),
        *(document["path"] for document in rubric.terms["end"].get("documents", ())),
    ]
    for index, allowance in enumerate(file.allow):
        if not any(covers(allowance.path, place) for place in places):
            raise TaskError(f"/allow/{index}/path: {quoted(allowance.path)} is no collection, entity or document")


def _check_verdicts(file: TaskFile, rubric: Rubric) -> None:
    if faults := rubric.differences(rubric.terms["end"]):
        raise TaskError(f"the solution fails its own task: {faults[0].message}")
    undone = rubric.differences(rubric.terms["start"])
    if undone and file.no_change:
        raise TaskError(f"/no_change: is true, but the solution changes the state: {undone[0].message}")
    if not undone and not file.no_change:
        raise TaskError('doing nothing would pass. If that is the right answer, add "no_change": true')
