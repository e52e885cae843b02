"""Puts a bundle together."""

from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import orjson

from statecast.capture import write_har
from statecast.environment import Environment
from statecast.export.folder import write_folder
from statecast.export.image import image_files
from statecast.export.smoke import smoke_check
from statecast.export.tasks import smoke_files, task_files
from statecast.export.templates import fill
from statecast.grade import Task
from statecast.values.words import slugify


def export(environment: Environment, out: Path, tasks: Mapping[str, Task]) -> None:
    """Write the bundle into a new or empty folder. `tasks` are by their names in it. Raises UsageError."""
    name = slugify(environment.name) or "app"
    check = smoke_check(environment)
    image = image_files(name, orjson.dumps(write_har(environment.capture)))
    files = {f"envs/{name}/{path}": content for path, content in image.items()}
    files["README.md"] = _readme(environment, name, check["tool"], tasks)
    files |= smoke_files(name, None if environment.replay_only else environment.episode().get_json(), check)
    for task_name, task in tasks.items():
        files |= task_files(task_name, name, task)
    write_folder(out, files)


def _readme(environment: Environment, name: str, check: str, tasks: Mapping[str, Task]) -> bytes:
    """Only names that are slugs go in, so that no captured text becomes markup."""
    reads = sum(tool.read_only for tool in environment.tools)
    return fill(
        "README.md",
        name=name,
        version=metadata.version("statecast"),
        tools=len(environment.tools),
        reads=reads,
        writes=len(environment.tools) - reads,
        check=check,
        tasks="".join(f"| `{task}` | `data/get` differs from the seed as the solution's does |\n" for task in tasks),
        secrets="Tokens and passwords in them were replaced."
        if environment.capture.redacted
        else "**It was exported with `--keep-secrets`, so tokens and passwords in them are the real ones.**",
    )
