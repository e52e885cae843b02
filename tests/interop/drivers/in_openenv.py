"""Plays every task at once against the server at the given URL, and prints each one's scores."""

import asyncio
import json
import sys

import httpx
from openenv.core.env_server.mcp_types import CallToolAction
from openenv.core.mcp_client import MCPToolClient
from scripted import next_move

URL = sys.argv[1]


async def play(split, index):
    async with MCPToolClient(URL) as env:
        task = (await env.reset(split=split, index=index)).observation.metadata
        assert {"edit_task", "submit"} <= {tool.name for tool in await env.list_tools()}
        results = []
        while not isinstance(move := next_move(".", task["prompt"], results), str):
            step = await env.step(CallToolAction(tool_name=move[0], arguments=move[1]))
            assert (step.reward, step.done) == (0, False)
            results.append(json.dumps(step.observation.result))
        submit = CallToolAction(tool_name="submit", arguments={"answer": move})
        last, again = await env.step(submit), await env.step(submit)
        assert last.done and again.observation.error and again.reward == 0
        return task["task"], last.observation.metadata | {"reward": last.reward}


def count(split):
    return httpx.post(f"{URL}/json_server_env/num_tasks", json={"split": split}).json()["num_tasks"]


async def main():
    plays = [play(split, index) for split in ("train", "test") for index in range(count(split))]
    print(json.dumps(dict(await asyncio.gather(*plays))))


asyncio.run(main())
