"""The data plane: how a grader reads, seeds and resets an episode, whatever the transport."""

import base64
import re
from functools import partial

from mcp import MCPError
from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND

from statecast import limits
from statecast.environment import Episode
from statecast.errors import StateError, UsageError
from statecast.serve import heavy, jsontext
from statecast.serve.uris import FILE_SIZE, TOO_LARGE, AllowedUris
from statecast.state import effort
from statecast.values import Json, quoted

MESSAGE_SIZE = 2 * limits.STATE_SIZE
"""Room for the largest state in base64, or written with spaces."""

_BASE64_STEP = 128 * limits.KIB
_NOT_BASE64 = re.compile(r"[\x00-*,\-.:-<>-@\[-`{-\x7f]")  # Within ASCII. Any other character is an error.
_FORMAT_POINTER = re.compile(
    r"(/(format|state_evidence_id|types|entities|documents)"
    r"(/\d+(/(type|collection|id|fields|view_fields|record_ordinals|path|value))?)?(?=/|$))?"
)


class Plane:
    def __init__(self, uris: AllowedUris, *, replay_only: bool) -> None:
        self._uris = uris
        self.methods = () if replay_only else ("data/get", "data/add", "data/reset", "data/diff")

    async def perform(self, episode: Episode, method: str, params: Json, size: int = 0) -> list[bytes]:
        """The result's JSON text, in pieces. `size` is the request's. Raises MCPError, having changed nothing.

        The caller must have the turn at the episode, and gives up `params`.
        """
        if method not in self.methods:
            known = ", ".join(self.methods) or "none, since it only replays"
            raise MCPError(METHOD_NOT_FOUND, f"No method {quoted(method)}. This data plane has: {known}")
        match method:
            case "data/get":
                text = await heavy.on(episode, partial(_state_text, _wants_log(params)))
                return [b'{"parts":[{"kind":"data","data":', *text, b"}]}"]
            case "data/diff":
                return await heavy.on(episode, lambda draft: effort.encoded(draft.diff()))
            case "data/add":
                await self._add(episode, params, size)
            case _:
                episode.reset()
        return [b"{}"]

    async def _add(self, episode: Episode, params: Json, size: int) -> None:
        match params:
            case {"parts": [{"kind": "data", "data": state}]}:
                await heavy.on(episode, partial(_load, state), size)
            case {"parts": [{"kind": "file", "file": {"bytes": str(encoded)}}]}:
                await heavy.on(episode, partial(_load_encoded, encoded), size)
            case {"parts": [{"kind": "file", "file": {"uri": str(uri)}}]}:
                try:
                    data = await self._uris.read(uri)
                except UsageError as error:
                    raise invalid(f"The file part's uri is refused: {error}") from None
                await heavy.on(episode, partial(_load_fetched, data), len(data))
            case _:
                raise invalid('`parts` must hold exactly one part: a "data" part, or a "file" part with bytes or a uri')
        heavy.free_gently(episode)


def invalid(detail: str, **more: str) -> MCPError:
    return MCPError(INVALID_PARAMS, detail, {"detail": detail, **more})


def _wants_log(params: Json) -> bool:
    wanted = params.get("log", False) if isinstance(params, dict) else False
    if not isinstance(wanted, bool):
        raise invalid("`log` must be true or false")
    return wanted


def _state_text(with_log: bool, episode: Episode) -> list[bytes]:
    return effort.encoded(episode._document(with_log))


def _consume(state: Json, episode: Episode) -> None:
    """Load a state, and free what was parsed a little at a time."""
    try:
        episode.add(state)
    except StateError:
        _empty(state)
        raise
    _empty(state)  # Not after an Overrun, when the work starts again.


def _empty(state: Json) -> None:
    match state:
        case {"entities": list(entities)}:
            effort.drain(entities)


def _load(state: Json, episode: Episode) -> None:
    try:
        _consume(state, episode)
    except StateError as error:
        raise invalid(f"Invalid state: {error}", pointer=error.pointer) from None


def _load_encoded(encoded: str, episode: Episode) -> None:
    try:
        data = _decoded(encoded)
        if len(data) > FILE_SIZE:
            raise invalid(f"The file part is refused: {TOO_LARGE}")
        state = jsontext.parse(data)
    except ValueError as error:
        raise invalid(f"The file part's bytes are not JSON in base64: {error}") from None
    _load(state, episode)


def _decoded(encoded: str) -> bytes:
    """In short steps. Line breaks are dropped first, so that each step ends after a whole group of four."""
    pieces, rest = [], ""
    for start in range(0, len(encoded), _BASE64_STEP):
        text = rest + _NOT_BASE64.sub("", encoded[start : start + _BASE64_STEP])
        whole = len(text) - len(text) % 4
        pieces.append(base64.b64decode(text[:whole]))
        rest = text[whole:]
    return b"".join([*pieces, base64.b64decode(rest)])


def _load_fetched(data: bytes, episode: Episode) -> None:
    """The caller may have no right to read this file, so an error tells only the place, in the format's own words."""
    try:
        _consume(jsontext.parse(data), episode)
    except StateError as error:
        found = _FORMAT_POINTER.match(error.pointer)
        pointer = found[0] if found else ""
        advice = "Send it as `bytes` to see the cause."
        raise invalid(f"Invalid state in the file at {quoted(pointer)}. {advice}", pointer=pointer) from None
    except ValueError:
        raise invalid("The file at the uri is not JSON") from None
