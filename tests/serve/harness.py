"""Real servers on loopback, and real clients for them."""

import re
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import httpx
from mcp import types
from pydantic import TypeAdapter

import statecast
from statecast.serve.guard import Guard
from statecast.serve.listeners import bind, listening, url_of
from statecast.serve.routes import AGENT, CONTROL
from statecast.serve.settings import Settings
from statecast.serve.site import Site

CAPTURES = Path(__file__).parents[2] / "captures"
SAMPLE = str(CAPTURES / "json_server.har")
SERVE = [sys.executable, "-m", "statecast", "serve"]
MODES = ["legacy", "auto"]  # The SDK client with the handshake, and on the revision that has none.
PROJECT = {"name": "Harbour wall", "ownerId": 2, "budget": 900, "status": "active"}
PATIENCE = 60  # Seconds. Only a hang comes near it.


@cache
def sample(**options):
    return statecast.load(SAMPLE, **options)


@asynccontextmanager
async def hosted(environment=None, **settings):
    """An HTTP client of a server in this process, which saves the second that a launch takes."""
    settings = Settings(**settings)
    site, listener = Site(environment or sample(), settings), bind("127.0.0.1", 0)
    url = url_of(listener)
    async with (
        site.running(),
        listening(Guard(site.handle, settings, AGENT | CONTROL), listener),
        httpx.AsyncClient(base_url=url, timeout=PATIENCE, trust_env=False, verify=False) as http,
    ):
        yield http


@contextmanager
def launched(*arguments, command=SERVE, **options):
    """`statecast serve` as a process of its own."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, *map(str, arguments)], **(pipes | options)) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()


def announced(process):
    """The next URL that a server prints, without its path."""
    seen = []
    for line in process.stderr:
        if found := re.match(rb"statecast: .* at (http://[^/\s]+)", line):
            return found[1].decode()
        seen.append(line.decode())
    raise AssertionError("the server ended without a URL:\n" + "".join(seen))


def mcp_url(http, prefix=""):
    return str(http.base_url.join(f"{prefix}/mcp"))


async def rpc(http, method, params=None, prefix="", **options):
    message = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params or {}}
    response = await http.post(f"{prefix}/agentenv", json=message, **options)
    assert response.status_code == 200, response.text
    return response.json()


async def state_of(http, prefix=""):
    return (await rpc(http, "data/get", prefix=prefix))["result"]["parts"][0]["data"]


async def start_episode(http, **body):
    """The new episode's path."""
    response = await http.post("/episodes", json=body)
    assert response.status_code == 201, response.text
    return f"/episodes/{response.json()['id']}"


async def on_connection(client, method, params=None):
    """A data plane method on an MCP connection."""
    request = types.Request[dict[str, Any], str](method=method, params=params or {})
    return await client.session.send_request(request, TypeAdapter(dict[str, Any]))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


def data_part(state):
    return {"parts": [{"kind": "data", "data": state}]}


def fields_in(state, collection):
    return {entity["id"]: entity["fields"] for entity in state["entities"] if entity["collection"] == collection}


def with_comments(state, count):
    """The sample's state with this many more comments."""
    comments = (
        {"collection": "/comments", "fields": {"taskId": 1 + n % 10, "userId": 1, "body": f"Note {n}", "id": 100 + n}}
        for n in range(count)
    )
    return state | {"entities": [*state["entities"], *comments]}


def with_tasks(count):
    """A state in which the first of two projects has this many tasks, in no order of title."""
    project = {"name": "Harbour", "ownerId": 1, "budget": 1, "status": "active"}
    task = {"userId": 1, "points": 1, "status": "todo", "labels": [], "projectId": 1}
    entities = [{"collection": "/users", "fields": {"id": 1}}]
    entities += [{"collection": "/projects", "fields": project | {"id": n}} for n in (1, 2)]
    for n in range(1, count + 1):
        entities.append({"collection": "/tasks", "fields": task | {"id": n, "title": f"t{n * 7919 % 100_003}"}})
    return {"format": "statecast-state/v1", "entities": entities}
