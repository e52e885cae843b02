import json

import pytest
from builder import Capture
from mcp import Client
from serve.harness import PROJECT, call, hosted, mcp_url, rpc, sample, state_of

from statecast.serve import offer

pytestmark = pytest.mark.anyio


async def test_a_tool_that_is_not_offered_is_neither_listed_nor_reachable():
    async with hosted(tools=("get_proj*", "post_projects")) as http, Client(mcp_url(http)) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {"get_projects", "get_projects_by_id", "get_projects_tasks", "post_projects"}
        refused = await client.call_tool("delete_comments_by_id", {"id": 1})
        assert refused.content[0].text.startswith("unknown_tool: ")
        for path in ["/app/comments/1", "/app/comments/1/", "/app/%63omments/1", "/app//comments/1"]:
            assert (await http.delete(path)).status_code == 501
        assert await state_of(http) == sample().episode().get()
        await call(client, "post_projects", body=PROJECT)
        assert (await http.get("/app/projects/6")).status_code == 200


def batch(*requests):
    return {"requests": list(requests)}


async def test_a_batch_reaches_only_the_tools_that_are_offered():
    def note(n):
        return {"id": n, "text": f"Note {n}"}

    create = {"method": "POST", "url": "/notes", "body": {"text": "Note 3"}}
    capture = Capture().get("/notes", [note(1)]).get("/notes/1", note(1))
    capture.post("/notes", {"text": "Note 2"}, note(2)).get("/notes/2", note(2))
    capture.delete("/notes/2").get("/notes/2", {}, 404)
    capture.post("/batch", batch(create), [{"status": 201, "body": note(3)}], status=200).get("/notes/3", note(3))
    environment, delete = capture.load(), batch(create, {"method": "delete", "url": "/notes/1"})
    assert environment.episode().call("post_batch", {"body": delete}).status == 200

    async with hosted(environment, tools=("get_*", "post_*")) as http, Client(mcp_url(http)) as client:
        for body in (delete, json.dumps(delete)):
            assert "delete_notes_by_id" in (await client.call_tool("post_batch", {"body": body})).content[0].text
        assert (await http.post("/app/batch", json=delete)).status_code == 501
        assert await state_of(http) == environment.episode().get()
        assert (await call(client, "post_batch", body=batch(create)))["status"] == 200


async def test_an_answer_past_the_size_is_a_refusal_that_says_how_to_ask_for_less():
    async with hosted(max_answer=1000) as http, Client(mcp_url(http)) as client:
        refused = await client.call_tool("get_tasks")
        assert refused.is_error
        assert refused.content[0].text.startswith("answer_too_large: ")
        assert "_limit" in refused.content[0].text
        assert len((await call(client, "get_tasks", _page=1, _limit=1))["body"]) == 1
        assert len((await http.get("/app/tasks")).content) > 1000

        assert (await client.call_tool("post_projects", {"body": PROJECT | {"name": "x" * 1000}})).is_error
        state = (await rpc(http, "data/get", {"log": True}))["result"]["parts"][0]["data"]
    assert state.pop("log")["calls"][-1]["refused"] == "answer_too_large"
    assert state == sample().episode().get()


async def test_with_no_size_a_huge_answer_is_sent_with_one_warning_that_names_the_option(monkeypatch, caplog):
    monkeypatch.setattr(offer, "RISKY_ANSWER", 1000)
    async with hosted() as http, Client(mcp_url(http)) as client:
        await call(client, "get_tasks_by_id", id=1)
        assert "--max-answer" not in caplog.text
        for _ in range(2):
            await call(client, "get_tasks")
    assert caplog.text.count("--max-answer") == 1
