"""No call over HTTP ends the server or leaves its client waiting."""

import anyio
import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from serve.harness import MODES, PATIENCE, call, hosted, mcp_url, sample, state_of

from statecast import Episode

pytestmark = pytest.mark.anyio

VALUES = [
    b'"\\ud800"',
    b"NaN",
    b"1e400",
    b"9" * 30,
    b"9" * 5000,
    b'"%b"' % (b"x" * 300_000),
    b'"%b"' % (b"x" * 5_000_000),
]
VALUES += [b"[" * depth + b"]" * depth for depth in (150, 210, 100_000)]


class Substituting(httpx2.AsyncHTTPTransport):
    """Puts on the wire what the SDK's client would not write."""

    value = b""

    async def handle_async_request(self, request):
        content = request.content.replace(b'"ODD"', self.value)
        headers = [pair for pair in request.headers.items() if pair[0] != "content-length"]
        return await super().handle_async_request(
            httpx2.Request(request.method, request.url, headers=headers, content=content)
        )


@pytest.mark.parametrize("mode", MODES)
async def test_odd_values_are_errors_and_the_connection_goes_on(mode):
    transport = Substituting()
    async with (
        hosted() as http,
        httpx2.AsyncClient(transport=transport, trust_env=False) as odd,
        Client(
            streamable_http_client(mcp_url(http), http_client=odd), mode=mode, read_timeout_seconds=PATIENCE
        ) as client,
    ):
        for transport.value in VALUES:
            try:
                assert (await client.call_tool("patch_projects_by_id", {"id": 1, "body": {"name": "ODD"}})).is_error
            except MCPError as error:
                assert "timed out" not in error.message
            assert (await call(client, "get_settings"))["status"] == 200
        assert await state_of(http) == sample().episode().get()


async def test_a_client_that_leaves_mid_request_changes_nothing():
    async with hosted() as http:
        for target in [b"POST /mcp", b"POST /agentenv", b"POST /episodes", b"PATCH /app/projects/1"]:
            async with await anyio.connect_tcp(http.base_url.host, http.base_url.port) as stream:
                await stream.send(target + b' HTTP/1.1\r\nhost: localhost\r\ncontent-length: 99\r\n\r\n{"budget": 1}')
        assert (await http.get("/app/projects/1")).json()["budget"] == 24000
        assert await state_of(http) == sample().episode().get()


async def test_a_bug_in_a_call_is_an_error_for_that_call_alone(monkeypatch, caplog):
    async with hosted() as http, Client(mcp_url(http)) as client:
        with monkeypatch.context() as broken:
            for name in ("call", "request"):
                broken.setattr(Episode, name, lambda *_: 1 / 0)
            assert (await client.call_tool("get_settings")).content[0].text.startswith("internal_error: ")
            assert (await http.get("/app/settings")).status_code == 500
        assert (await call(client, "get_settings"))["status"] == 200
    assert caplog.text.count("ZeroDivisionError") == 2
