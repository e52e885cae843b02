"""The data plane: how a grader reads, seeds and resets an episode, whatever the transport."""

import base64
import re
from functools import partial

import orjson
from mcp import MCPError
from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND

from statecast import limits
from statecast.environment import Episode
from statecast.errors import StateError, UsageError
from statecast.serve import heavy, jsontext
from statecast.serve.uris import TOO_LARGE, AllowedUris
from statecast.values import Json, quoted

MESSAGE_SIZE = 2 * limits.STATE_SIZE
"""Room for the largest state in base64, or written with spaces."""

_FORMAT_POINTER = re.compile(
    r"(/(format|state_evidence_id|types|entities|documents)"
    r"(/\d+(/(type|collection|id|fields|view_fields|record_ordinals|path|value))?)?(?=/|$))?"
)


class Plane:
    def __init__(self, uris: AllowedUris, *, replay_only: bool) -> None:
        self._uris = uris
        self.methods = () if replay_only else ("data/get", "data/add", "data/reset", "data/diff")

    async def perform(self, episode: Episode, method: str, params: Json, size: int = 0) -> list[bytes]:
        """The result's JSON text, in pieces. `size` is the request's. Raises MCPError, having changed nothing."""
        if method not in self.methods:
            known = ", ".join(self.methods) or "none, since it only replays"
            raise MCPError(METHOD_NOT_FOUND, f"No method {quoted(method)}. This data plane has: {known}")
        match method:
            case "data/get":
                return [b'{"parts":[{"kind":"data","data":', await heavy.read(episode, Episode.get_json), b"}]}"]
            case "data/diff":
                return [await heavy.read(episode, lambda snapshot: orjson.dumps(snapshot.diff()))]
            case "data/add":
                await self._add(episode, params, size)
            case _:
                episode.reset()
        return [b"{}"]

    async def _add(self, episode: Episode, params: Json, size: int) -> None:
        loaded = episode.fork()
        match params:
            case {"parts": [{"kind": "data", "data": state}]}:
                await heavy.run(size, partial(_load, loaded, state))
            case {"parts": [{"kind": "file", "file": {"bytes": str(encoded)}}]}:
                await heavy.run(size, partial(_load_encoded, loaded, encoded))
            case {"parts": [{"kind": "file", "file": {"uri": str(uri)}}]}:
                try:
                    data = await self._uris.read(uri)
                except UsageError as error:
                    raise invalid(f"The file part's uri is refused: {error}") from None
                await heavy.run(len(data), partial(_load_fetched, loaded, data))
            case _:
                raise invalid('`parts` must hold exactly one part: a "data" part, or a "file" part with bytes or a uri')
        episode.adopt(loaded)


def invalid(detail: str, **more: str) -> MCPError:
    return MCPError(INVALID_PARAMS, detail, {"detail": detail, **more})


def _load(episode: Episode, state: Json) -> None:
    try:
        episode.add(state)
    except StateError as error:
        raise invalid(f"Invalid state: {error}", pointer=error.pointer) from None


def _load_encoded(episode: Episode, encoded: str) -> None:
    try:
        data = base64.b64decode(encoded)
        if len(data) > limits.STATE_SIZE:
            raise invalid(f"The file part is refused: {TOO_LARGE}")
        state = jsontext.parse(data)
    except ValueError as error:
        raise invalid(f"The file part's bytes are not JSON in base64: {error}") from None
    _load(episode, state)


def _load_fetched(episode: Episode, data: bytes) -> None:
    """The caller may have no right to read this file, so an error tells only the place, in the format's own words."""
    try:
        episode.add(jsontext.parse(data))
    except StateError as error:
        found = _FORMAT_POINTER.match(error.pointer)
        pointer = found[0] if found else ""
        advice = "Send it as `bytes` to see the cause."
        raise invalid(f"Invalid state in the file at {quoted(pointer)}. {advice}", pointer=pointer) from None
    except ValueError:
        raise invalid("The file at the uri is not JSON") from None
