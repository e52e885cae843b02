"""The build context of the environment's image. It holds the code that is running now, however that was installed."""

import json
import re
from collections.abc import Iterator
from importlib import metadata, resources
from importlib.resources.abc import Traversable

from statecast.export.templates import fill


def image_files(name: str, capture: bytes) -> dict[str, bytes]:
    command = ["statecast", "serve", "capture.har", "--http", "--allow-host=*", "--allow-uri=file:///data/"]
    package = metadata.metadata("statecast")
    project = fill(
        "pyproject.toml",
        version=package["Version"],
        python=package["Requires-Python"],
        dependencies=json.dumps([*_requirements()], indent=4),
    )
    return {
        "Dockerfile": fill("Dockerfile", command=json.dumps(command)),
        "env.toml": f'environment_name = "{name}"\nenv_provider_type = "server"\n'.encode(),
        "capture.har": capture,
        "source/pyproject.toml": project,
        **dict(_sources(resources.files("statecast"), "source/statecast")),
    }


def _sources(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir():
            yield from _sources(entry, f"{prefix}/{entry.name}")
        else:
            yield f"{prefix}/{entry.name}", entry.read_bytes()


def _requirements() -> Iterator[str]:
    """The direct dependencies, at the versions that are installed here."""
    for requirement in metadata.requires("statecast") or ():
        wanted, semicolon, marker = requirement.partition(";")
        if "extra" not in marker:
            name = re.split(r"[^\w.-]", wanted)[0]
            installed = next(iter(metadata.distributions(name=name)), None)
            yield f"{name}=={installed.version}{semicolon}{marker}" if installed else requirement
