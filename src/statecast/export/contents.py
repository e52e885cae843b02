"""What every format holds, and says of it."""

from collections.abc import Iterator
from importlib import metadata, resources
from importlib.resources.abc import Traversable

import orjson

from statecast.capture import write_har
from statecast.environment import Environment
from statecast.values.words import slugify

Files = dict[str, bytes]


def name_of(environment: Environment) -> str:
    return slugify(environment.name) or "app"


def environment_files(environment: Environment) -> Files:
    files = {"capture.har": orjson.dumps(write_har(environment.capture))}
    rules = environment._model.written.source
    return files | ({"rules.py": rules.text.encode()} if rules else {})


def load_options(environment: Environment) -> list[str]:
    """The options with which a command that runs beside `environment_files` gets this environment."""
    rules = ["--rules=rules.py"] if environment._model.written.source else []
    return [*rules, *(["--strict"] if environment._model.strict else [])]


def source_files() -> Files:
    """The code that is running now, however that was installed."""
    return dict(_sources(resources.files("statecast"), "statecast"))


def _sources(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir():
            yield from _sources(entry, f"{prefix}/{entry.name}")
        else:
            yield f"{prefix}/{entry.name}", entry.read_bytes()


def dependencies() -> list[str]:
    return [line for line in metadata.requires("statecast") or () if "extra" not in line.partition(";")[2]]


def facts(environment: Environment) -> dict[str, object]:
    """For a README. Only slugs and numbers, so that no captured text becomes markup."""
    reads = sum(tool.read_only for tool in environment.tools)
    return {
        "name": name_of(environment),
        "version": metadata.version("statecast"),
        "tools": len(environment.tools),
        "reads": reads,
        "writes": len(environment.tools) - reads,
        "rules": "\n`rules.py` beside it is Python that runs with the environment, and is copied as it was.\n"
        if environment._model.written.source
        else "",
        "secrets": "The tokens and passwords that statecast found in them were replaced."
        if environment.capture.redacted
        else "**It was exported with `--keep-secrets`, so tokens and passwords in them are the real ones.**",
    }


def below(folder: str, files: Files) -> Files:
    return {f"{folder}/{path}": content for path, content in files.items()}
