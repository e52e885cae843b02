"""The Python package for verifiers, OpenEnv or Inspect AI."""

import json
from collections.abc import Mapping
from importlib import metadata
from typing import NamedTuple

from statecast.environment import Environment
from statecast.export.contents import Files, below, dependencies, environment_files, facts, name_of, source_files
from statecast.export.kit import INDEX, Listing
from statecast.export.selection import Chosen
from statecast.export.templates import fill


class _Framework(NamedTuple):
    requirement: str
    adapter: str  # What the package's __init__.py ends with.
    inside: tuple[str, ...] = ()  # Templates that go into the package.
    beside: tuple[str, ...] = ()
    scripts: str = ""


FRAMEWORKS = {
    "verifiers": _Framework(
        "verifiers>=0.4,<0.5",
        '\nfrom .taskset import Tasks  # noqa: E402\n\n__all__ = ["Tasks"]\n',
        inside=("taskset.py", "tools.py"),
    ),
    "openenv": _Framework(
        "openenv>=0.10,<0.11",
        "",
        inside=("environment.py",),
        beside=("openenv.yaml", "server/__init__.py", "server/app.py", "server/Dockerfile"),
        scripts='\n[project.scripts]\nserver = "{package}.environment:main"\n',
    ),
    "inspect": _Framework("inspect-ai>=0.3.298", "", beside=("task.py",)),
}


def package_name(environment: Environment) -> str:
    name = name_of(environment).replace("-", "_")
    return f"{name}_env" if name[0].isalpha() else f"app_{name}_env"


def package_files(format_: str, environment: Environment, tasks: Mapping[str, Chosen]) -> Files:
    framework, package = FRAMEWORKS[format_], package_name(environment)
    words = facts(environment) | {"package": package, "project": package.replace("_", "-"), "count": len(tasks)}
    # The framework chooses its own mcp. Only statecast's server would import it.
    requirements = [framework.requirement, *(line for line in dependencies() if not line.startswith("mcp"))]
    inside = {name: fill(f"{format_}/{name}", **words) for name in framework.inside}
    inside["__init__.py"] = fill("package/__init__.py", adapter=framework.adapter)
    inside |= below("data", _data_files(environment, tasks)) | below("source", source_files())
    return {
        "README.md": fill("package/README.md", usage=fill(f"{format_}/usage.md", **words).decode(), **words),
        "pyproject.toml": fill(
            "package/pyproject.toml",
            python=metadata.metadata("statecast")["Requires-Python"],
            dependencies=json.dumps(requirements, indent=4),
            scripts=framework.scripts.format(package=package),
            **words,
        ),
        **{name: fill(f"{format_}/{name}", **words) for name in framework.beside},
        **below(package, inside),
    }


def _data_files(environment: Environment, tasks: Mapping[str, Chosen]) -> Files:
    files, listings = environment_files(environment), []
    index = {"rules": "rules.py" in files, "strict": environment._model.strict}
    for name, chosen in tasks.items():
        document = chosen.document
        if chosen.state:
            files[f"states/{chosen.state.digest}.json"] = chosen.state.text
            document = document | {"state": f"../states/{chosen.state.digest}.json"}
        files[f"tasks/{name}.json"] = json.dumps(document, indent=2).encode()
        listings.append(Listing(name, chosen.split, chosen.task.prompt)._asdict())
    return files | {INDEX: json.dumps(index | {"tasks": listings}, indent=2).encode()}
