"""The command itself, driven by the SDK's client."""

import json
from functools import partial

import httpx
import pytest
from mcp import Client, MCPError, StdioServerParameters
from serve.harness import (
    MODES,
    PROJECT,
    SAMPLE,
    SERVE,
    announced,
    call,
    data_part,
    fields_in,
    launched,
    on_connection,
    rpc,
    sample,
)

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def url():
    with launched(SAMPLE, "--http", "--port", 0) as process:
        yield announced(process)


async def act(client):
    created = await call(client, "post_projects", body=PROJECT)
    await call(client, "patch_projects_by_id", id=1, body={"budget": 1})
    await call(client, "delete_comments_by_id", id=4)
    await call(client, "patch_settings", body={"sprintDays": 7})
    return created


async def check_scenario(client, plane):
    async def state():
        return (await plane("data/get"))["parts"][0]["data"]

    tools = (await client.list_tools()).tools
    assert [t.model_dump(by_alias=True, exclude_none=True) for t in tools] == [t.definition() for t in sample().tools]
    start = await state()
    created = await act(client)
    project = created["body"]
    assert (created["status"], project) == (201, PROJECT | {"id": 6})

    read = await client.call_tool("get_projects_by_id", {"id": 6})
    assert read.structured_content["body"] == project
    assert json.loads(read.content[0].text) == read.structured_content
    projects = (await call(client, "get_projects"))["body"]
    assert (projects[0]["budget"], projects[-1]) == (1, project)
    assert (await call(client, "get_comments_by_id", id=4))["status"] == 404
    assert 4 not in [comment["id"] for comment in (await call(client, "get_comments"))["body"]]
    assert (await call(client, "get_settings"))["body"]["sprintDays"] == 7

    end = await state()
    held = fields_in(end, "/projects")
    assert all(held[str(listed["id"])].items() >= listed.items() for listed in projects)
    assert "4" not in fields_in(end, "/comments")
    assert end["documents"][0]["value"]["sprintDays"] == 7
    diff = await plane("data/diff")
    assert [len(diff[kind]) for kind in ("added", "changed", "removed")] == [1, 2, 1]

    refused = await client.call_tool("post_projects", {"body": ["not", "an", "object"]})
    assert refused.is_error
    assert refused.content[0].text.startswith("invalid_body: ")
    with pytest.raises(MCPError) as caught:
        await plane("data/add", data_part(start | {"entities": [*start["entities"], {"collection": "/tasks"}]}))
    assert caught.value.code == -32602
    assert caught.value.data["pointer"].startswith(f"/entities/{len(start['entities'])}")
    assert await state() == end

    await plane("data/reset")
    assert await state() == start
    await act(client)
    assert json.dumps(await state()) == json.dumps(end)

    await plane("data/reset")
    await plane("data/add", data_part(end))
    assert json.dumps(await state()) == json.dumps(end)
    await plane("data/reset")


@pytest.mark.parametrize("mode", MODES)
async def test_writes_show_in_reads_and_reset_undoes_them_over_stdio(mode):
    async with Client(StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], SAMPLE]), mode=mode) as client:
        assert (client.protocol_version < "2026") == (mode == "legacy")
        await check_scenario(client, partial(on_connection, client))


@pytest.mark.parametrize("mode", MODES)
async def test_writes_show_in_reads_and_reset_undoes_them_over_http(url, mode):
    async def plane(method, params=None):
        reply = await rpc(http, method, params)
        if "error" in reply:
            raise MCPError(**reply["error"])
        return reply["result"]

    async with Client(f"{url}/mcp", mode=mode) as client, httpx.AsyncClient(base_url=url, trust_env=False) as http:
        assert (client.protocol_version < "2026") == (mode == "legacy")
        await check_scenario(client, plane)


async def test_the_data_plane_is_not_on_the_agents_http_connection(url):
    async with Client(f"{url}/mcp") as client:
        with pytest.raises(MCPError, match="Method not found"):
            await on_connection(client, "data/get")
