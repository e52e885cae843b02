import json

import pytest
from builder import Capture
from mcp import Client
from serve.harness import PROJECT, call, hosted, mcp_url, sample, state_of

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
