"""JSON-RPC errors for the messages that never reach the SDK."""

import re

import orjson
from mcp import MCPError

from statecast.values import Json

_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})(?![\d.eE])|"[ !#-\[\]-~]*")\s*'
_ENVELOPE = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'
_LEADING_ID = re.compile(rb"\A\s*\{\s*(?:%b,\s*)*%b" % (_ENVELOPE, _ID))
_TRAILING_ID = re.compile(rb"%b(?:,\s*%b)*\}\s*\Z" % (_ID, _ENVELOPE))
EDGE = 512


def error_reply(request_id: Json, error: MCPError) -> bytes:
    return orjson.dumps({"jsonrpc": "2.0", "id": request_id, "error": error.error.model_dump(exclude_none=True)})


def salvage_id(message: bytes) -> Json:
    """The id of a request that cannot be parsed, from before or after its params. A client waits for that id."""
    found = _LEADING_ID.search(message[:EDGE]) or _TRAILING_ID.search(message[-EDGE:])
    return orjson.loads(found[1]) if found else None
