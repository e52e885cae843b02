"""The build context of an image that serves the environment."""

import json
import re
from collections.abc import Iterator
from importlib import metadata

from statecast.environment import Environment
from statecast.export.contents import Files, below, dependencies, environment_files, load_options, source_files
from statecast.export.templates import fill

_SERVING_MCP = "mcp>=2.4,<3"


def image_files(name: str, environment: Environment) -> Files:
    command = [*serve_command(environment), "--allow-uri=file:///data/"]
    served = environment_files(environment)
    return {
        "Dockerfile": fill("Dockerfile", command=json.dumps(command), files=" ".join(served)),
        "env.toml": f'environment_name = "{name}"\nenv_provider_type = "server"\n'.encode(),
        **served,
        **below("source", project_files()),
    }


def serve_command(environment: Environment) -> list[str]:
    return ["statecast", "serve", "capture.har", *load_options(environment), "--http", "--allow-host=*"]


def project_files() -> Files:
    """statecast as a project that pip installs."""
    package = metadata.metadata("statecast")
    project = fill(
        "pyproject.toml",
        version=package["Version"],
        python=package["Requires-Python"],
        dependencies=json.dumps([*_requirements()], indent=4),
    )
    return {"pyproject.toml": project} | source_files()


def _requirements() -> Iterator[str]:
    """The direct dependencies, at the versions that are installed here, unless that mcp is too old to serve."""
    for requirement in dependencies():
        wanted, semicolon, marker = requirement.partition(";")
        name = re.split(r"[^\w.-]", wanted)[0]
        installed = next(iter(metadata.distributions(name=name)), None)
        if name == "mcp" and not (installed and [*map(int, re.findall(r"\d+", installed.version))] >= [2, 4]):
            yield _SERVING_MCP
        else:
            yield f"{name}=={installed.version}{semicolon}{marker}" if installed else requirement
