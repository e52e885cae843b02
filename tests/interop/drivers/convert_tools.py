"""Runs each tool on standard input through the vendors' converters, none of which needs the network."""

import json
import sys

import anthropic
from agents.mcp import MCPServerStdio, MCPUtil
from anthropic.lib.tools.mcp import mcp_tool
from google.genai import types as gemini
from google.genai._mcp_utils import mcp_to_gemini_tool
from mcp.types import Tool

NEVER_STARTED = MCPServerStdio({"command": "true"})


def typed(schema):
    """Gemini's API refuses a part without a type, which its converter lets through."""
    below = [*(schema.properties or {}).values(), *(schema.any_of or ()), *([schema.items] if schema.items else ())]
    has_items = schema.type != gemini.Type.ARRAY or schema.items
    return bool((schema.type or schema.any_of or schema.nullable) and has_items) and all(map(typed, below))


def for_google(tool):
    gemini.FunctionDeclaration(name=tool.name, description=tool.description, parameters=tool.input_schema)
    (declaration,) = mcp_to_gemini_tool(tool).function_declarations
    assert typed(declaration.parameters), tool.name
    return declaration.parameters.properties or {}


def for_openai(tool):
    MCPUtil.to_function_tool(tool, NEVER_STARTED, convert_schemas_to_strict=True)
    return MCPUtil.to_function_tool(tool, NEVER_STARTED, False).params_json_schema["properties"]


def for_anthropic(tool):
    return anthropic.transform_schema(mcp_tool(tool, None).to_dict()["input_schema"])["properties"]


tools = [Tool.model_validate(definition) for definition in json.load(sys.stdin)]
converters = (for_google, for_openai, for_anthropic)
print(json.dumps({convert.__name__: [list(convert(tool)) for tool in tools] for convert in converters}))
