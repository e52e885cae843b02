import base64
import json

import pytest
from mcp import Client
from serve.harness import (
    MODES,
    PROJECT,
    call,
    data_part,
    hosted,
    mcp_url,
    rpc,
    sample,
    start_episode,
    state_of,
    with_comments,
)

from statecast import limits

pytestmark = pytest.mark.anyio


def file_part(data):
    return {"parts": [{"kind": "file", "file": {"bytes": base64.b64encode(data).decode()}}]}


async def test_the_card_names_the_environment_and_its_operations():
    async with hosted(name="toy") as http:
        card = (await http.get("/.well-known/agent-env.json")).json()
        assert (await http.get(f"{await start_episode(http)}/.well-known/agent-env.json")).json() == card
    assert (card["name"], card["url"], card["preferredTransport"]) == ("toy", "/agentenv", "JSONRPC")
    assert card["additionalInterfaces"] == [{"url": "/mcp", "transport": "mcp"}]
    assert card["capabilities"]["operations"] == ["data/get", "data/add", "data/reset", "data/diff"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_file_part_replaces_the_state_and_reset_returns_to_the_start(encoding):
    start = sample().episode().get()
    async with hosted() as http:
        reply = await rpc(http, "data/add", file_part(json.dumps(with_comments(start, 1), indent=2).encode(encoding)))
        assert reply == {"jsonrpc": "2.0", "id": 7, "result": {}}
        assert (await http.get("/app/comments/100")).json()["body"] == "Note 0"
        assert (await rpc(http, "data/diff"))["result"] == {"added": [], "changed": [], "removed": []}
        await rpc(http, "data/reset")
        assert await state_of(http) == start


async def test_parts_that_hold_no_one_state_are_invalid_params_and_change_nothing():
    start = sample().episode().get()
    async with hosted() as http:
        await http.post("/app/projects", json=PROJECT)
        before = await state_of(http)
        for params in [
            {},
            {"parts": []},
            {"parts": data_part(start)["parts"] * 2},
            {"parts": [{"kind": "text", "text": "{}"}]},
            {"parts": [{"kind": "file", "file": {"bytes": "é"}}]},
            {"parts": [{"kind": "file", "file": {"uri": "file:///data/seed.json"}}]},
            data_part(None),
            data_part([]),
            data_part({"format": "another/v1"}),
            file_part(b"{"),
            file_part(b"[" * 100_000),
        ]:
            error = (await rpc(http, "data/add", params))["error"]
            assert (error["code"], error["data"]["detail"]) == (-32602, error["message"])
        assert await state_of(http) == before


@pytest.mark.parametrize("value", ["0.10000000000000000001", "1e400", "NaN", str(2**64), '"\\ud800"'])
async def test_a_value_that_would_not_be_written_back_is_refused_with_its_pointer(value):
    state = {"format": "statecast-state/v1", "entities": [{"collection": "/users", "fields": {"id": 1, "name": "?"}}]}
    async with hosted() as http:
        error = (await rpc(http, "data/add", file_part(json.dumps(state).replace('"?"', value).encode())))["error"]
    assert (error["code"], error["data"]["pointer"]) == (-32602, "/entities/0/fields/name")


async def test_a_state_past_the_intake_limit_is_refused():
    state = with_comments(sample().episode().get(), 1)
    state["entities"][-1]["fields"]["body"] = "x" * limits.STATE_SIZE
    async with hosted() as http:
        for params in (data_part(state), file_part(json.dumps(state).encode())):
            error = (await rpc(http, "data/add", params))["error"]
            assert error["code"] == -32602
            assert "32 MiB" in error["message"]
        too_long = await http.post("/agentenv", content=b" " * (2 * limits.STATE_SIZE + 1))
        assert "64 MiB" in too_long.json()["error"]["message"]
        assert await state_of(http) == sample().episode().get()


async def test_broken_messages_get_json_rpc_errors():
    async with hosted() as http:
        for body, code, request_id in [
            (b"", -32700, None),
            (b'{"jsonrpc": "2.0", "id": 3, "method": "data/add", "params": {', -32700, 3),
            (b"[]", -32600, None),
            (b'{"jsonrpc": "2.0", "id": "\\ud800", "method": "data/get"}', -32600, None),
            (b'{"jsonrpc": "2.0", "id": "a", "method": "data/\\ud800"}', -32601, "a"),
        ]:
            response = await http.post("/agentenv", content=body)
            assert (response.status_code, response.json()["error"]["code"], response.json()["id"]) == (
                200,
                code,
                request_id,
            )


async def test_replay_only_has_no_data_plane_and_writes_change_nothing():
    async with hosted(sample(replay_only=True)) as http, Client(mcp_url(http)) as client:
        assert (await call(client, "delete_comments_by_id", id=9))["state"]["source"] == "recording"
        assert (await rpc(http, "data/get"))["error"]["code"] == -32601
        assert (await http.get("/.well-known/agent-env.json")).json()["capabilities"]["operations"] == []


@pytest.fixture(scope="module")
def large():
    return with_comments(sample().episode().get(), 6000)


@pytest.mark.parametrize("mode", MODES)
async def test_a_large_state_loads_and_lists_whole(large, mode):
    alone = sample().episode(large)
    async with hosted() as http, Client(mcp_url(http), mode=mode) as client:
        await rpc(http, "data/add", data_part(large))
        assert await state_of(http) == alone.get()
        listed = await client.call_tool("get_comments")
        assert listed.structured_content == json.loads(listed.content[0].text) == alone.call("get_comments").to_json()
        assert len(listed.structured_content["body"]) > 6000


async def test_the_log_comes_only_when_it_is_asked_for_and_a_state_loads_with_it():
    async with hosted() as http:
        await http.patch("/app/tasks/2", json={"points": 55})
        plain, answer = await state_of(http), (await rpc(http, "data/get", {"log": True}))["result"]
        assert "log" not in plain
        assert [entry["path"] for entry in answer["parts"][0]["data"]["log"]["calls"]] == ["/tasks/2"]
        assert (await rpc(http, "data/get", {"log": "yes"}))["error"]["code"] == -32602
        assert (await rpc(http, "data/add", answer))["result"] == {}
        assert await state_of(http) == plain
