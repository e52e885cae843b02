"""The task files that were given for an export: their names in it, and that no secret comes along."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from statecast.capture import read_capture
from statecast.capture.redaction import Policy, Redactor, find_in_record
from statecast.compare import Secrets, read_recording
from statecast.environment import Environment
from statecast.errors import TaskError, UsageError
from statecast.export.tasks import SMOKE
from statecast.grade import Task
from statecast.grade.task import read_task
from statecast.grade.taskfile import read_json
from statecast.values import Json
from statecast.values.words import slugify

_ONLY_SPLIT = "train"


class Seed(NamedTuple):
    """A task's own starting state, which other tasks may share."""

    digest: str
    text: bytes


class Chosen(NamedTuple):
    task: Task
    split: str
    document: dict[str, Json]  # The task's file, without its state.
    state: Seed | None


def load_tasks(paths: Sequence[Path], environment: Environment, captures: Sequence[Path]) -> dict[str, Task]:
    return {name: chosen.task for name, chosen in choose_tasks(paths, environment, captures, Policy()).items()}


def choose_tasks(
    paths: Sequence[Path], environment: Environment, captures: Sequence[Path], policy: Policy
) -> dict[str, Chosen]:
    """`paths` are task files, or folders of them. `policy` is what the environment was loaded with."""
    if not paths:
        return {}
    is_secret = _secret_test(environment, captures, policy)
    # Those of the starting state are placeholders, in a capture that was exported before.
    harmless = set() if environment.replay_only else set(_texts(environment.episode().get()))
    tasks: dict[str, Chosen] = {}
    seeds: dict[str, Seed] = {}
    for path, label, split in _task_files(paths):
        name = slugify(label)[:48].strip("-") or "task"
        if name == SMOKE or name in tasks:
            raise UsageError(f"{path}: the bundle already has a task called {name}; rename the file")
        task, document = read_task(path, environment), read_json(path)
        state = document.pop("state", None)
        state = read_json(path.parent / state) if isinstance(state, str) else state
        seed = None if state is None else _seed(state)
        unchecked = [document] if seed is None or seed.digest in seeds else [document, state]
        if any(is_secret(text) for text in _texts(unchecked) if text not in harmless):
            raise TaskError(
                f"{path}: it or its state holds a token or password from the capture, or another value that was "
                "replaced; use a made-up one"
            )
        tasks[name] = Chosen(task, split, document, seed and seeds.setdefault(seed.digest, seed))
    return tasks


def rules_lines_with_secrets(environment: Environment, captures: Sequence[Path], policy: Policy) -> list[int]:
    """Code cannot be redacted, so its author has to look at these."""
    if (source := environment._model.written.source) is None:
        return []
    is_secret = _secret_test(environment, captures, policy)
    return [number for number, line in enumerate(source.text.split("\n"), 1) if is_secret(line)]


def _task_files(paths: Sequence[Path]) -> Iterator[tuple[Path, str, str]]:
    """Each with what to name it after, and its split."""
    for given in paths:
        if not given.is_dir():
            yield given, given.stem, _ONLY_SPLIT
            continue
        found = [path for path in sorted(given.rglob("[!.]*.json")) if _is_task(path)]
        if not found:
            raise UsageError(f"--task {given}: holds no task file")
        for path in found:
            parts = path.relative_to(given).with_suffix("").parts
            split = slugify(parts[0]) if parts[1:] else given.name if given.name in ("train", "test") else ""
            yield path, "-".join(parts), split or _ONLY_SPLIT


def _is_task(path: Path) -> bool:
    """A folder may hold states too. A file that cannot be read counts, so that its fault is reported."""
    try:
        document = read_json(path)
    except TaskError:
        return True
    return isinstance(document, dict) and ("prompt" in document or "solution" in document)


def _seed(state: Json) -> Seed:
    text = json.dumps(state, separators=(",", ":")).encode()
    return Seed(hashlib.sha256(text).hexdigest()[:16], text)


def _secret_test(environment: Environment, captures: Sequence[Path], policy: Policy) -> Callable[[str], bool]:
    """Whether a text holds something that was replaced in the capture."""
    origin, credentials = environment.capture.origins, Secrets()
    if environment.capture.redacted:
        read_recording(captures, origin, credentials)
    others = Redactor(Policy.of(policy.fields, credentials=False, personal=policy.personal))
    if policy.fields or policy.personal:
        for record in read_capture(captures, origin=origin, keep_secrets=True).records:
            others.learn(find_in_record(record.wire, others.policy), record.ordinal)
    return cache(lambda text: credentials.hide(text) != text or others.text(text) != text)


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(member)
    elif isinstance(value, str):
        yield value
