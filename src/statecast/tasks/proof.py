"""Holds a task to the grader that will judge it, before the task is written."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from statecast.environment import Episode
from statecast.errors import Refusal, TaskError
from statecast.grade import Task
from statecast.grade.questions import as_said
from statecast.grade.run import perform
from statecast.grade.task import read_task
from statecast.tasks.scene import Unfit
from statecast.tasks.sketch import Sketch, Step
from statecast.values import Json

_MOST_DECOYS = 2


def prove(document: dict[str, Json], sketch: Sketch, harms: list[tuple[str, Step]]) -> None:
    """Raises Unfit unless the solution passes beyond doubt, and every wrong episode fails.

    `harms` are calls that change something, each with the path of its entity.
    """
    try:
        task = read_task(document, sketch.scene.environment)
    except TaskError:
        raise Unfit from None
    solved = _played(task, task.solved)
    grade = task.grade(solved, task.right_answer)
    if not grade.passed or grade.unmodelled:
        raise Unfit
    if any(task.grade(episode, answer).passed for episode, answer in _wrong(task, sketch, solved, harms)):
        raise Unfit


def _wrong(
    task: Task, sketch: Sketch, solved: Episode, harms: list[tuple[str, Step]]
) -> Iterator[tuple[Episode, str | None]]:
    steps, answer = task.solved, task.right_answer
    yield task.episode(), None
    if sketch.acts:
        yield _played(task, steps[:-1]), answer
    if task.asks:
        yield from ((solved, wrong) for wrong in [None, *map(as_said, sketch.wrong_answers)])
    for index, decoy in islice(sketch.decoys(), _MOST_DECOYS):
        yield _played(task, [*steps[:index], decoy, *steps[index + 1 :]]), answer
    for path, harm in harms:
        if path not in sketch.targets and (damaged := _after(solved.fork(), [harm]))._state is not solved._state:
            yield damaged, answer
            break


def _played(task: Task, steps: list[Step]) -> Episode:
    return _after(task.episode(), steps)


def _after(episode: Episode, steps: list[Step]) -> Episode:
    for step in steps:
        with suppress(Refusal):
            perform(episode, step)
    return episode
