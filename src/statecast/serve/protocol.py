"""The MCP server itself: an offer's tools as handlers of the official SDK."""

import logging
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import orjson
from mcp import types
from mcp.server import Server, ServerRequestContext

from statecast.environment import Answer, Episode
from statecast.errors import Refusal
from statecast.serve.offer import Offer

Context = ServerRequestContext[Any, Any]
Result = dict[str, Any]
Binding = Callable[[Context], tuple[Episode, Callable[[Answer], Result]]]
"""What a transport knows about a call: its episode, and how to turn the answer into the call's result."""

FAULT = "statecast failed on this call, which is a bug. The state is unchanged, and the server's log has the details."

_log = logging.getLogger("statecast")


def mcp_server(name: str, offer: Offer, bind: Binding) -> Server[Any]:
    @cache
    def catalog() -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(t.definition()) for t in offer.tools.values()])

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return catalog()

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> Result:
        episode, write = bind(context)
        try:
            return await offer.call(episode, params.name, params.arguments or {}, write)
        except Refusal as refusal:
            return _result(str(refusal), isError=True)
        except Exception:
            _log.exception("a tool call failed")
            return _result(f"internal_error: {FAULT}", isError=True)

    # Without a schema lookup, the SDK would list every tool before each call.
    server = Server(name, version=version("statecast"), on_list_tools=list_tools, get_tool_input_schema=lambda _: None)
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    server.middleware.clear()  # The default one traces every call, for an exporter that is not there.
    return server


def result_of(answer: Answer) -> Result:
    value = answer.to_json()
    return answered(orjson.dumps(value).decode(), value)


def answered(text: str, value: dict[str, Any]) -> Result:
    return _result(text, isError=False, structuredContent=value)


def _result(text: str, **members: object) -> Result:
    return {"resultType": "complete", "content": [{"type": "text", "text": text}], **members}
