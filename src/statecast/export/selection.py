"""The task files that were given for a bundle: their names in it, and that they bring no secret along."""

from collections.abc import Sequence
from pathlib import Path

from statecast.compare import Secrets, read_recording
from statecast.environment import Environment
from statecast.errors import TaskError, UsageError
from statecast.export.tasks import SMOKE
from statecast.grade import Task, load_task
from statecast.grade.task import terms_of
from statecast.values import Json
from statecast.values.words import slugify


def load_tasks(paths: Sequence[Path], environment: Environment, captures: Sequence[Path]) -> dict[str, Task]:
    tasks: dict[str, Task] = {}
    secrets = Secrets()
    if paths and environment.capture.redacted:
        read_recording(captures, environment.capture.origin, secrets)
    for path in paths:
        name = slugify(path.stem)[:48].strip("-") or "task"
        if name == SMOKE or name in tasks:
            raise UsageError(f"{path}: the bundle already has a task called {name}; rename the file")
        tasks[name] = task = load_task(path, environment)
        if _secrets_in(secrets, [task.prompt, terms_of(task)]) - _secrets_in(secrets, environment.episode().get()):
            raise TaskError(f"{path}: it or its state holds a token or password from the capture; use a made-up one")
    return tasks


def _secrets_in(secrets: Secrets, value: Json) -> set[str]:
    """The texts that hold one. Those of the starting state are placeholders, in a capture that was exported before."""
    if isinstance(value, dict | list):
        members = [*value, *value.values()] if isinstance(value, dict) else value
        return {text for member in members for text in _secrets_in(secrets, member)}
    return {value} if secrets.hide(value) != value else set()
