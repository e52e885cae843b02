"""The files of --state and --save-state."""

import os
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from statecast.environment import Environment
from statecast.environment.stored import unwrapped
from statecast.errors import StateError, UsageError
from statecast.serve import jsontext
from statecast.values import Json


def start_from(environment: Environment, path: Path) -> Environment:
    try:
        return environment.starting_from(read_state(path))
    except StateError as error:
        raise UsageError(f"{path}: {error}") from None


def read_state(path: Path) -> Json:
    """The file holds a state, alone or as `data/get` answered with it."""
    try:
        state = jsontext.parse(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"{path}: not JSON: {error}") from None
    return unwrapped(state)


def check_writable(path: Path) -> None:
    """Refuse at launch, and not after an episode's work is done."""
    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"--save-state {path}: not a regular file")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise UsageError(f"--save-state {path}: cannot be written: {error.strerror}") from None


def save(path: Path, state: bytes) -> None:
    """The file has its old content or all of the new, whenever the process is killed."""
    target = path.resolve()
    partial = target.with_name(f".statecast-{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(FileNotFoundError):  # Before the content, which may be private.
                shutil.copymode(target, partial)
            file.write(state)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise UsageError(f"--save-state {path}: cannot be written: {error.strerror}") from None
