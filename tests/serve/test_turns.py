"""Long work on one episode: what others see meanwhile, and what becomes of it when nobody wants it any more."""

import gc
import json
import threading
import weakref
from contextlib import asynccontextmanager

import anyio
import pytest
from serve.harness import PATIENCE, data_part, hosted, rpc, sample, start_episode, state_of, with_tasks

from statecast.environment import Episode
from statecast.serve import episodes, heavy
from statecast.state import effort

pytestmark = pytest.mark.anyio

LARGE = with_tasks(1500)
ADD = {"jsonrpc": "2.0", "id": 1, "method": "data/add", "params": data_part(LARGE)}
HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}


class Stall:
    """Makes a method of Episode last until it is released, in metered steps, as work on a huge state would."""

    def __init__(self, monkeypatch, method):
        self.begun, self.released, self.dropped = (threading.Event() for _ in range(3))
        original = getattr(Episode, method)

        def stalling(episode, *arguments):
            if not self.begun.is_set() and (method == "add" or episode.size > sample().episode().size):
                effort.spend(2**30)  # Too much for the event loop.
                self.begun.set()
                try:
                    while not self.released.wait(0.001):
                        effort.spend()
                except BaseException:
                    self.dropped.set()
                    raise
            return original(episode, *arguments)

        monkeypatch.setattr(Episode, method, stalling)


async def until(condition):
    with anyio.fail_after(PATIENCE):
        while not condition():
            await anyio.sleep(0.005)


@asynccontextmanager
async def leaving(http, method, path, message=None, **headers):
    """A client that sends a request, and hangs up at the end of the block."""
    body = json.dumps(message).encode() if message else b""
    lines = HEADERS | headers | {"host": "localhost", "content-length": len(body)}
    head = f"{method} {path} HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in lines.items())
    async with await anyio.connect_tcp(http.base_url.host, http.base_url.port) as stream:
        await stream.send(head.encode() + b"\r\n" + body)
        yield


async def open_session(http, prefix=""):
    """The headers of a session that is never closed."""
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    opening = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}
    session = (await http.post(f"{prefix}/mcp", json=opening, headers=HEADERS)).headers["mcp-session-id"]
    headers = HEADERS | {"mcp-session-id": session, "mcp-protocol-version": "2025-11-25"}
    await http.post(f"{prefix}/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"}, headers=headers)
    return headers


def tool_call(name, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


async def test_a_long_call_holds_up_its_own_episode_alone_and_later_calls_apply_after_it(monkeypatch):
    answers = []

    async def send(method, path):
        answers.append((method, (await http.request(method, path)).status_code))

    async with hosted() as http:
        small = await start_episode(http)
        await rpc(http, "data/add", data_part(LARGE))
        stall = Stall(monkeypatch, "request")
        async with anyio.create_task_group() as clients:
            clients.start_soon(send, "DELETE", "/app/projects/1")
            await until(stall.begun.is_set)
            clients.start_soon(send, "GET", "/app/tasks/2")
            assert (await http.patch(f"{small}/app/tasks/2", json={"points": 55})).json()["points"] == 55
            assert (await rpc(http, "data/add", data_part(LARGE), prefix=small))["result"] == {}
            assert answers == []
            stall.released.set()
    assert dict(answers) == {"DELETE": 200, "GET": 404}


async def test_long_work_pauses_while_a_new_request_is_served(monkeypatch):
    monkeypatch.setattr(heavy, "_LONGEST_PAUSE", PATIENCE)
    steps, made, asked, over = [], [], [], threading.Event()
    monkeypatch.setattr(heavy, "ask_way", lambda ask=heavy.ask_way: asked.append(None) or ask())

    def work():
        while not over.wait(0.001):
            effort.spend()
            steps.append(None)

    async def slow_body():
        await until(lambda: asked)
        before = len(steps)
        await anyio.sleep(0.05)
        made.append(len(steps) - before)
        yield b'{"points": 55}'

    async with hosted() as http, anyio.create_task_group() as jobs:
        jobs.start_soon(heavy.run, heavy.LARGE, work)
        try:
            await until(lambda: steps)
            await http.patch("/app/tasks/2", content=slow_body(), headers=HEADERS)
            paused_at = len(steps)
            await until(lambda: len(steps) > paused_at)
        finally:
            over.set()
    assert made[0] <= 1  # The step that had begun.


async def test_a_load_whose_client_left_never_lands_on_a_later_reset_and_write(monkeypatch):
    stall, expected = Stall(monkeypatch, "add"), sample().episode()
    expected.request("PATCH", "/tasks/2", {"points": 55})
    async with hosted() as http:
        async with leaving(http, "POST", "/agentenv", ADD):
            await until(stall.begun.is_set)
        await rpc(http, "data/reset")
        await http.patch("/app/tasks/2", json={"points": 55})
        await until(stall.dropped.is_set)
        assert await state_of(http) == expected.get()


async def test_a_write_whose_client_left_is_dropped_whole(monkeypatch):
    async with hosted(sample().starting_from(LARGE)) as http:
        before, stall = await state_of(http), Stall(monkeypatch, "request")
        async with leaving(http, "DELETE", "/app/projects/1"):
            await until(stall.begun.is_set)
        await until(stall.dropped.is_set)
        assert await state_of(http) == before


async def test_ending_an_episode_drops_its_work_and_tells_the_client(monkeypatch):
    async def add():
        assert (await http.post(f"{path}/agentenv", json=ADD)).status_code == 404

    stall = Stall(monkeypatch, "add")
    async with hosted() as http, anyio.create_task_group() as clients:
        path = await start_episode(http)
        clients.start_soon(add)
        await until(stall.begun.is_set)
        assert (await http.delete(path)).status_code == 204
        await until(stall.dropped.is_set)


@pytest.mark.parametrize("first_leaves", [True, False])
async def test_a_retry_with_the_same_request_id_gets_its_own_answer(monkeypatch, first_leaves):
    async def retry():
        reply = await http.post("/mcp", json=tool_call("get_tasks_by_id", id=7), headers=session)
        assert reply.json()["result"]["structuredContent"]["body"]["id"] == 7

    async with hosted(sample().starting_from(LARGE)) as http:
        session, stall = await open_session(http), Stall(monkeypatch, "call")
        async with leaving(http, "POST", "/mcp", tool_call("get_tasks_by_id", id=5), **session):
            await until(stall.begun.is_set)
            if not first_leaves:
                async with anyio.create_task_group() as clients:
                    clients.start_soon(retry)
                    await http.get("/.well-known/agent-env.json")
                    stall.released.set()
        await retry()


@pytest.mark.parametrize("ending", ["deleted", "expired"])
async def test_an_ended_episode_is_freed_although_its_session_stays_open(monkeypatch, ending):
    states, add = [], Episode.add
    monkeypatch.setattr(Episode, "add", lambda self, state: (add(self, state), states.append(weakref.ref(self._state))))
    async with hosted() as http:
        path = await start_episode(http)
        await http.post(f"{path}/agentenv", json=ADD)
        session = await open_session(http, path)
        assert (await http.post(f"{path}/mcp", json=tool_call("get_tasks"), headers=session)).status_code == 200
        assert states[-1]() is not None
        if ending == "deleted":
            await http.delete(path)
        else:
            monkeypatch.setattr(episodes, "time", type("Later", (), {"monotonic": lambda: 1e12}))
        await until(lambda: (gc.collect(), states[-1]() is None)[1])


def test_a_call_leaves_no_cycle_that_would_keep_its_episode_until_a_collection():
    episode = sample().episode()
    episode.request("PATCH", "/tasks/2", {"points": 55})
    state = weakref.ref(episode._state)
    gc.disable()
    try:
        assert "x-total-count" in dict(episode.request("GET", "/tasks?_page=1&_limit=2").headers)
        del episode
        assert state() is None
    finally:
        gc.enable()


async def test_what_a_large_cascade_leaves_is_freed_by_a_thread_once_no_fork_has_it(monkeypatch):
    wrecked = []
    monkeypatch.setattr(heavy, "_MANY_KEYS", 1000)
    monkeypatch.setattr(heavy, "_take_apart", lambda parts: wrecked.append(list(map(len, parts))))
    async with hosted(sample().starting_from(LARGE)) as http:
        source = await start_episode(http)
        await http.delete(f"{source}/app/projects/1")
        fork = await start_episode(http, **{"from": source.rpartition("/")[2]})
        await http.delete(source)
        assert (await http.get(f"{fork}/app/tasks")).json() == []
        assert not any(sizes[0] == 1501 for sizes in wrecked)
        await rpc(http, "data/reset", prefix=fork)
        await until(lambda: any(sizes[0] == 1501 for sizes in wrecked))
