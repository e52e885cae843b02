"""Writes a folder whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from statecast.errors import UsageError

_LARGE = 64 * 1024


def check_free(out: Path) -> None:
    with _reporting(out):
        if not out.exists():
            return
        if not out.is_dir():
            raise UsageError(f"--out {out}: is a file, not a folder")
        if any(out.iterdir()):
            raise UsageError(f"--out {out}: already holds files; name a new or empty folder")
        if out.samefile(".") or os.path.ismount(out):
            raise UsageError(f"--out {out}: is in use and cannot be replaced in one step; name a folder inside it")


def write_folder(out: Path, files: Mapping[str, bytes]) -> None:
    """The files are written beside `out`, which appears with one rename."""
    with _reporting(out):
        target = out.resolve()
        partial = target.with_name(f".statecast-{secrets.token_hex(8)}.partial")
        try:
            _write_files(partial, files)
            if target.exists():
                target.rmdir()  # Fails if files have arrived since the check.
            partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """A thousand tasks may each need the same capture, so large twins are linked where the file system allows."""
    large: dict[bytes, Path] = {}
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if len(content) >= _LARGE:
            if content in large:
                with suppress(OSError):
                    path.hardlink_to(large[content])
                    continue
            large[content] = path
        path.write_bytes(content)


@contextmanager
def _reporting(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"--out {out}: cannot be written: {error.strerror}") from None
