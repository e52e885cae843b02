"""A task that is ready to grade, and its verdicts."""

import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from statecast.environment import Environment, Episode
from statecast.environment.stored import unwrapped
from statecast.errors import StateError, TaskError
from statecast.grade import rubric as rubric_package
from statecast.grade.checks import check_rules, check_verdicts
from statecast.grade.ground import ground_of
from statecast.grade.questions import as_said
from statecast.grade.rubric.values import Difference
from statecast.grade.rubric.verdict import Rubric, Verdict
from statecast.grade.run import Run
from statecast.grade.solution import terms_for
from statecast.grade.taskfile import TaskFile, parse_task, read_json
from statecast.grade.unkept import keyed
from statecast.values import Json, clone, quoted

_OWN_IMPORT = re.compile(r"^from statecast\S* import (?:\([^)]*\)|.*)\n", re.MULTILINE)
_ENTRY_POINT = """
RUBRIC = Rubric(json.loads({terms}))


def grade(state, answer=None):
    return RUBRIC.judge_state(state, answer).to_json()
"""


class TaskWarning(UserWarning):
    """A task loads, but its grades cannot be trusted."""


@dataclass(frozen=True, slots=True)
class Grade:
    """The verdict on one episode. It is true when the episode passed."""

    differences: tuple[Difference, ...]
    progress: float = 0.0  # From 0 to 1: how much of the task is done, less for damage.
    unmodelled: tuple[str, ...] = ()  # Why the verdict may not be the application's. Empty when it can be trusted.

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
        doubts = [f"  unmodelled: {reason}" for reason in self.unmodelled]
        return "\n".join(["passed" if self.passed else "failed", *lines, *doubts])

    def to_json(self) -> dict[str, Json]:
        return Verdict(self.differences, self.progress, self.unmodelled).to_json()


class Task:
    """A prompt, a starting state and what is asked for. Picklable. `load_task` makes one."""

    def __init__(self, prompt: str, environment: Environment, rubric: Rubric, solved: list[Json]) -> None:
        self.prompt = prompt
        self.solved = solved  # The solution's steps as they ran, with their placeholders filled in.
        self._environment, self._rubric = environment, rubric

    @property
    def asks(self) -> bool:
        """Whether a grade needs the agent's answer."""
        return self._rubric.terms["answer"] is not None

    @property
    def right_answer(self) -> str | None:
        return as_said(self._rubric.terms["answer"]["value"]) if self.asks else None

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the task depends on that is uncertain. Every grade repeats them in `unmodelled`."""
        return tuple(self._rubric.terms["warnings"])

    def episode(self) -> Episode:
        """A fresh episode at the task's starting state."""
        return self._environment.episode()

    def grade(self, outcome: Episode | dict[str, Json], answer: str | None = None) -> Grade:
        """Judge an episode, or a state that was saved from one. Raises StateError for a state that does not load."""
        answer = None if answer is None else as_said(answer)
        if not isinstance(outcome, Episode):
            state = self._environment.episode(outcome).get()
            return Grade(*self._rubric.judge_state(state | {"log": outcome.get("log")}, answer))
        if outcome._baseline is self._environment._start:
            return Grade(*self._rubric.judge(clone(keyed(outcome._changes())), outcome.log(), answer))
        # Its log begins where its state was loaded, and is the whole story only if that state is the task's.
        loaded = outcome.fork()
        loaded._begin(outcome._baseline)
        is_whole = not self._rubric.start.changes_in(loaded.get())
        return Grade(*self._rubric.judge_state(outcome.get(log=is_whole), answer))


def load_task(source: str | os.PathLike[str] | dict[str, Json], environment: Environment) -> Task:
    """Read a task from its file or its JSON value, and run its solution once. Raises TaskError."""
    task = read_task(source, environment)
    if task.warnings:
        warnings.warn(task.warnings[0], TaskWarning, stacklevel=2)
    return task


def read_task(source: str | os.PathLike[str] | dict[str, Json], environment: Environment) -> Task:
    """`load_task` for a caller that shows the task's warnings itself."""
    if not isinstance(source, str | os.PathLike):
        return _prepare(parse_task(source), environment, Path())
    with _naming(os.fspath(source)):
        return _prepare(parse_task(read_json(Path(source))), environment, Path(source).parent)


def terms_of(task: Task) -> dict[str, Json]:
    """The JSON from which a `Rubric` grades as `task` does."""
    return task._rubric.terms


def standalone(task: Task) -> str:
    """Python that needs only the standard library. Its `grade(state, answer=None)` gives `Grade.to_json()`."""
    files = (resources.files(rubric_package) / f"{name}.py" for name in rubric_package.MODULES)
    modules = [_OWN_IMPORT.sub("", file.read_text(encoding="utf-8")) for file in files]
    # One string literal, so that no captured text can become code.
    terms = ascii(json.dumps(terms_of(task), separators=(",", ":")))
    return "\n\n".join([*modules, _ENTRY_POINT.format(terms=terms)])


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
            environment = environment.starting_from(unwrapped(read_json(folder / file.state)))
    elif file.state is not None:
        with _naming("/state"):
            environment = environment.starting_from(file.state)
    ground = ground_of(environment)
    run = Run(ground, file.solution)
    rubric = Rubric(terms_for(file, ground, run), ground.start)
    check_rules(file, rubric, environment)
    check_verdicts(file, rubric, run)
    return Task(file.prompt, environment, rubric, run.performed)
