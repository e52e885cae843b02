import json
from types import SimpleNamespace

import anyio
import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from serve.harness import (
    MODES,
    PATIENCE,
    PROJECT,
    call,
    fields_in,
    hosted,
    mcp_url,
    rpc,
    sample,
    start_episode,
    state_of,
)

from statecast.serve import episodes

pytestmark = pytest.mark.anyio


async def test_two_clients_see_one_state():
    async with hosted() as http, Client(mcp_url(http), mode="legacy") as one, Client(mcp_url(http)) as other:
        created = await call(one, "post_projects", body=PROJECT)
        assert (await call(other, "get_projects_by_id", id=6))["body"] == created["body"]
        assert (await http.get("/app/projects/6")).json() == created["body"]


async def test_concurrent_writers_lose_no_write():
    async def write(writer):
        async with Client(mcp_url(http), mode=MODES[writer % 2]) as client, anyio.create_task_group() as calls:
            for n in range(10):
                calls.start_soon(client.call_tool, "post_projects", {"body": PROJECT | {"name": f"{writer}-{n}"}})

    async with hosted() as http:
        async with anyio.create_task_group() as writers:
            for writer in range(6):
                writers.start_soon(write, writer)
        added = (await rpc(http, "data/diff"))["result"]["added"]
    assert sorted(entity["fields"]["name"] for entity in added) == [f"{w}-{n}" for w in range(6) for n in range(10)]
    assert sorted(entity["fields"]["id"] for entity in added) == list(range(6, 66))


def script(n):
    return [
        ("post_projects", {"body": PROJECT | {"name": f"Project {n}"}}),
        ("patch_tasks_by_id", {"id": 1 + n % 10, "body": {"points": n}}),
        ("delete_comments_by_id", {"id": 1 + n % 7}),
    ]


async def test_200_episodes_at_once_end_as_each_would_alone():
    async def play(n):
        async with (
            httpx2.AsyncClient(timeout=PATIENCE, trust_env=False, verify=False) as own,
            Client(streamable_http_client(mcp_url(http, paths[n]), http_client=own), mode=MODES[n % 2]) as agent,
        ):
            for tool, arguments in script(n):
                await call(agent, tool, **arguments)

    async with hosted(tools=tuple(tool for tool, _ in script(0))) as http:  # Each client lists them, slowly.
        paths = [await start_episode(http) for _ in range(200)]
        async with anyio.create_task_group() as agents:
            for n in range(200):
                agents.start_soon(play, n)
        for n, path in enumerate(paths):
            alone = sample().episode()
            for step in script(n):
                alone.call(*step)
            assert json.dumps(await state_of(http, path)) == json.dumps(alone.get())
        assert await state_of(http) == sample().episode().get()


async def test_a_fork_starts_where_its_source_is_and_goes_its_own_way():
    async with hosted() as http:
        source = await start_episode(http)
        await http.post(f"{source}/app/projects", json=PROJECT)
        fork = await start_episode(http, **{"from": source.rpartition("/")[2]})
        assert await state_of(http, fork) == await state_of(http, source)
        await http.delete(f"{fork}/app/projects/6")
        assert "6" in fields_in(await state_of(http, source), "/projects")
        assert "6" not in fields_in(await state_of(http, fork), "/projects")


@pytest.mark.parametrize("mode", MODES)
async def test_an_ended_episode_is_unknown_on_every_route_and_never_fresh(mode):
    async with hosted() as http:
        path = await start_episode(http)
        async with Client(mcp_url(http, path), mode=mode) as client:
            await call(client, "get_settings")
            assert (await http.delete(path)).status_code == 204
            with pytest.raises(MCPError, match="unknown_episode"):
                await client.call_tool("get_settings")
        for response in [
            await http.get(f"{path}/app/settings"),
            await http.get(f"{path}/.well-known/agent-env.json"),
            await http.post(f"{path}/agentenv", json={}),
            await http.post("/episodes", json={"from": path.rpartition("/")[2]}),
            await http.delete(path),
        ]:
            assert (response.status_code, response.headers["statecast-refusal"]) == (404, "unknown_episode")


async def test_episodes_past_the_limit_are_refused_until_one_ends():
    async with hosted(max_episodes=2) as http:
        first, _ = await start_episode(http), await start_episode(http)
        refused = await http.post("/episodes")
        assert refused.status_code == 429
        assert "--max-episodes" in refused.text
        await http.delete(first)
        assert (await http.post("/episodes")).status_code == 201


async def test_an_idle_episode_expires_and_use_keeps_one_alive(monkeypatch):
    now = 0
    monkeypatch.setattr(episodes, "time", SimpleNamespace(monotonic=lambda: now))
    async with hosted(episode_idle=100, max_episodes=2) as http:
        used, idle = await start_episode(http), await start_episode(http)
        now = 60
        await http.get(f"{used}/app/settings")
        now = 120
        await start_episode(http)
        assert (await http.get(f"{used}/app/settings")).status_code == 200
        assert "--episode-idle" in (await http.get(f"{idle}/app/settings")).text


async def test_a_request_for_an_episode_that_is_not_understood_starts_none():
    async with hosted(max_episodes=1) as http:
        for body in [b"{", b"[]", b'{"from": 1}', b'{"from": null}', b'{"form": "x"}']:
            assert (await http.post("/episodes", content=body)).status_code == 400
        assert (await http.get("/episodes")).headers["allow"] == "POST"
        await start_episode(http)
