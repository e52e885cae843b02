"""An echo tool on the mcp SDK: with its defaults on stdio, or, given a port, at its cheapest over HTTP."""

import json
import sys

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server


async def list_tools(context, params):
    return types.ListToolsResult(tools=[types.Tool(name="echo", input_schema={"type": "object"})])


async def call_tool(context, params):
    content = [types.TextContent(text=json.dumps(params.arguments))]
    return types.CallToolResult(content=content, structured_content=params.arguments)


async def on_stdio():
    server = Server("echo", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


async def over_http(port):
    import uvicorn
    from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager

    server = Server("echo", on_list_tools=list_tools, on_call_tool=call_tool, get_tool_input_schema=lambda _: None)
    server.middleware.clear()
    manager = StreamableHTTPSessionManager(server, json_response=True)
    lean = {"lifespan": "off", "log_level": "error", "access_log": False, "proxy_headers": False}
    async with manager.run():
        await uvicorn.Server(uvicorn.Config(StreamableHTTPASGIApp(manager), "127.0.0.1", port, **lean)).serve()


if sys.argv[1:]:
    anyio.run(over_http, int(sys.argv[1]), backend_options={"use_uvloop": True})
else:
    anyio.run(on_stdio)
