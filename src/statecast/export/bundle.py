"""Puts a bundle for AgentEnv together."""

from collections.abc import Mapping
from pathlib import Path

from statecast.environment import Environment
from statecast.export.contents import below, facts, name_of
from statecast.export.folder import write_folder
from statecast.export.image import image_files
from statecast.export.smoke import smoke_check
from statecast.export.tasks import smoke_files, task_files
from statecast.export.templates import fill
from statecast.grade import Task


def export(environment: Environment, out: Path, tasks: Mapping[str, Task]) -> None:
    """Write the bundle into a new or empty folder. `tasks` are by their names in it. Raises UsageError."""
    name, check = name_of(environment), smoke_check(environment)
    files = below(f"envs/{name}", image_files(name, environment))
    rows = "".join(f"| `{task}` | The episode did what the solution does |\n" for task in tasks)
    files["README.md"] = fill("README.md", check=check["tool"], tasks=rows, **facts(environment))
    files |= smoke_files(name, None if environment.replay_only else environment.episode().get_json(), check)
    for task_name, task in tasks.items():
        files |= task_files(task_name, name, task)
    write_folder(out, files)
