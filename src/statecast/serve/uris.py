"""The files and HTTPS addresses that `data/add` may read. No message here repeats anything that was read."""

import os
import posixpath
import stat
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import anyio
import anyio.to_thread
import httpx2

from statecast import limits
from statecast.errors import UsageError

SECONDS = 30
FILE_SIZE = limits.STATE_SIZE + 4 * limits.MIB  # With room for a log, whose paths are percent-encoded.
TOO_LARGE = f"it is larger than the limit of {limits.STATE_SIZE // limits.MIB} MiB, log aside"


class _Place(NamedTuple):
    """Where a URI leads, with links and `..` resolved. A file has no server."""

    server: tuple[str, int] | None
    path: PurePath


class AllowedUris:
    def __init__(self, prefixes: tuple[str, ...]) -> None:
        self._prefixes = prefixes
        for prefix in prefixes:
            if _locate(prefix) is None:
                raise UsageError(f"--allow-uri {prefix!r} must look like file:///data/ or https://host/folder/")

    async def read(self, uri: str) -> bytes:
        """Raises UsageError."""
        place = _locate(uri)
        if place is None or not self._allows(place):
            raise UsageError("it is not below a prefix that --allow-uri names; send the state as `data` or `bytes`")
        with anyio.move_on_after(SECONDS):
            if place.server:
                return await _download(uri)
            return await anyio.to_thread.run_sync(_read_file, place.path, abandon_on_cancel=True)
        raise UsageError(f"reading it took more than {SECONDS} seconds")

    def _allows(self, place: _Place) -> bool:
        roots = filter(None, map(_locate, self._prefixes))
        return any(place.server == root.server and place.path.is_relative_to(root.path) for root in roots)


def _locate(uri: str) -> _Place | None:
    try:
        parts = urlsplit(uri)
        if parts.scheme == "file" and parts.netloc in ("", "localhost") and parts.path.startswith("/"):
            return _Place(None, Path(os.path.realpath(url2pathname(parts.path))))
        if parts.scheme == "https" and parts.hostname and parts.username is None:
            return _remote((parts.hostname, parts.port or 443), parts.path or "/")
    except ValueError:
        pass
    return None


def _remote(server: tuple[str, int], path: str) -> _Place | None:
    resolved = unquote(posixpath.normpath(path))
    if ".." in resolved.replace("\\", "/").replace(";", "/").split(
        "/"
    ):  # Servers differ on what a disguised one means.
        return None
    return _Place(server, PurePosixPath(resolved))


def _read_file(path: PurePath) -> bytes:
    # Opening a named pipe must not wait, and a link put there since the path was resolved must not be followed.
    careful = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise UsageError("it is not a regular file")
            data = file.read(FILE_SIZE + 1)
    except OSError as error:
        raise UsageError(f"it cannot be read: {error.strerror}") from None
    if len(data) > FILE_SIZE:
        raise UsageError(TOO_LARGE)
    return data


async def _download(uri: str) -> bytes:
    data = bytearray()
    try:
        async with (
            httpx2.AsyncClient(follow_redirects=False, timeout=None, headers={"accept-encoding": "identity"}) as client,
            client.stream("GET", uri) as response,
        ):
            if response.status_code != 200:
                raise UsageError(f"its server answered {response.status_code}, not 200; redirects are not followed")
            async for chunk in response.aiter_raw():
                data += chunk
                if len(data) > FILE_SIZE:
                    raise UsageError(TOO_LARGE)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise UsageError(f"it cannot be fetched ({type(error).__name__})") from None
    return bytes(data)
