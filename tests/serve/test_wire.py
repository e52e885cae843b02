"""What the short way through the SDK sends is what the long way would."""

import json

import pytest
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from serve.harness import hosted, sample

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("revision", [*HANDSHAKE_PROTOCOL_VERSIONS, *MODERN_PROTOCOL_VERSIONS])
async def test_every_revision_gets_the_same_result_by_either_way(revision):
    headers, envelope = {"accept": "application/json", "mcp-protocol-version": revision}, {}

    async def post(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | envelope}
        return await http.post(
            "/mcp", json=message, headers=headers | {"mcp-method": method, "mcp-name": "get_settings"}
        )

    async with hosted() as http:
        if revision in HANDSHAKE_PROTOCOL_VERSIONS:
            assert (await post("tools/call", name="get_settings")).status_code == 400
            client = {"name": "test", "version": "1"}
            opened = await post("initialize", protocolVersion=revision, capabilities={}, clientInfo=client)
            headers["mcp-session-id"] = opened.headers["mcp-session-id"]
        else:
            meta = {"protocolVersion": revision, "clientCapabilities": {}}
            envelope["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
        for arguments in ({"refused": 1}, {}):
            short = (await post("tools/call", name="get_settings", arguments=arguments)).json()
            assert short == (await post("tools/call", name="get_settings", arguments=arguments, unusual=1)).json()
        assert (await post("tools/call", name="get_settings", arguments=[])).json()["error"]["code"] == -32602
    answer = sample().episode().call("get_settings").to_json()
    assert short["result"]["structuredContent"] == json.loads(short["result"]["content"][0]["text"]) == answer
