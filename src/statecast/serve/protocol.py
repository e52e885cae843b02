"""The MCP server itself: an offer's tools as handlers of the official SDK."""

import logging
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import orjson
from mcp import types
from mcp.server import CallNext, HandlerResult, Server, ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from statecast.errors import Refusal
from statecast.serve.asgi import Rejection
from statecast.serve.offer import Offer
from statecast.serve.visits import Visit

Context = ServerRequestContext[Any, Any]
Result = dict[str, Any]
Binding = Callable[[Context], tuple[Visit, Callable[[list[bytes]], Result]]]
"""What a transport knows about a call: its episode, and how to turn the answer's text into the call's result."""

FAULT = "statecast failed on this call, which is a bug. The state is unchanged, and the server's log has the details."

_PLAIN = frozenset({"name", "arguments", "_meta"})
_log = logging.getLogger("statecast")


def mcp_server(name: str, offer: Offer, bind: Binding, *, shortcut: bool = False) -> Server[Any]:
    """`shortcut` lets calls pass the SDK's check that the handshake is done, so it is for transports that ensure it."""

    @cache
    def catalog() -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(t.definition()) for t in offer.tools.values()])

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return catalog()

    async def call_tool(context: Context, _: object = None) -> Result:
        assert context.params
        visit, write = bind(context)
        try:
            return write(await offer.call(visit, context.params["name"], context.params.get("arguments") or {}))
        except (Refusal, Rejection) as refusal:
            return _result(f"{refusal.code}: {refusal.advice}", isError=True)
        except Exception:
            _log.exception("a tool call failed")
            return _result(f"internal_error: {FAULT}", isError=True)

    # Without a schema lookup, the SDK would list every tool before each call.
    server = Server(name, version=version("statecast"), on_list_tools=list_tools, get_tool_input_schema=lambda _: None)
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    # This replaces the default middleware, which traces every call for an exporter that is not there.
    server.middleware[:] = [_Shortcut(call_tool, server.server_info_stamp)] if shortcut else []
    return server


class _Shortcut:
    """Takes a plain tool call straight to its handler. The SDK's checks of it and its result cost a sixth of a call."""

    def __init__(self, call_tool: Callable[[Context], Awaitable[Result]], server_info: dict[str, Any]) -> None:
        self._call_tool, self._stamp = call_tool, {"_meta": {types.SERVER_INFO_META_KEY: server_info}}

    async def __call__(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        params = ctx.params or {}
        plain = (
            params.keys() <= _PLAIN and type(params.get("name")) is str and type(params.get("arguments", {})) is dict
        )
        if ctx.method != "tools/call" or ctx.request_id is None or not plain:
            return await call_next(ctx)
        result = await self._call_tool(ctx)
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return result | self._stamp
        return {name: member for name, member in result.items() if name != "resultType"}


def result_of(pieces: list[bytes]) -> Result:
    text = b"".join(pieces)
    return answered(text.decode(), orjson.loads(text))


def answered(text: str, value: dict[str, Any]) -> Result:
    return _result(text, isError=False, structuredContent=value)


def _result(text: str, **members: object) -> Result:
    return {"resultType": "complete", "content": [{"type": "text", "text": text}], **members}
