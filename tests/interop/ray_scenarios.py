"""What test_ray.py runs inside its network namespace."""

import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import anyio
import httpx
import pytest
import ray
from mcp import Client, MCPError
from rulesfile import shop
from serve.harness import (
    MODES,
    PATIENCE,
    PROJECT,
    SAMPLE,
    SERVE,
    announced,
    call,
    data_part,
    fields_in,
    launched,
    mcp_url,
    rpc,
    sample,
    start_episode,
    state_of,
    with_comments,
)

assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this through test_ray.py"
assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
assert (Path.home() / "ray_bootstrap_config.yaml").exists()

ROOT = Path(__file__).parents[2]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def cluster():
    yield ray.init("local", namespace="statecast", include_dashboard=False).address_info["gcs_address"]
    ray.shutdown()


NOTING_CLOUD_DETECTION = """
import importlib.machinery, pathlib, sys

class Finder:
    def find_spec(self, name, path, target=None):
        if name == "ray._common.usage.usage_lib":
            spec = importlib.machinery.PathFinder.find_spec(name, path)
            run = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (run(module), replace(module))
            return spec

def replace(module):
    assert module.get_cloud_from_metadata_requests
    module.get_cloud_from_metadata_requests = pathlib.Path(__file__).with_name("detected").touch
    pathlib.Path(__file__).with_name("replaced").touch()

sys.meta_path.insert(0, Finder())
"""


def client_of(url, **options):
    return httpx.AsyncClient(base_url=url, timeout=PATIENCE, trust_env=False, **options)


@pytest.mark.anyio
async def test_own_cluster_serves_the_same_routes_and_saves_the_shared_state(tmp_path):
    async def play(n):
        async with Client(mcp_url(http, paths[n]), mode=MODES[n % 2]) as client:
            await call(client, "post_projects", body=PROJECT | {"budget": n})

    options = ["--ray", "local", "--shards", 2, "--max-episodes", 6, "--save-state", tmp_path / "end"]
    # This HOME lacks the file that stops Ray's cloud detection, so a stub that sends nothing takes its place.
    (tmp_path / "sitecustomize.py").write_text(NOTING_CLOUD_DETECTION)
    variables = os.environ | {"HOME": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    with launched(SAMPLE, "--http", "--port", 0, *options, env=variables, start_new_session=True) as process:
        async with client_of(announced(process)) as http:
            assert (await http.get("/.well-known/agent-env.json")).json()["url"] == "/agentenv"
            assert (await http.get("/app/tasks", headers={"host": "other.test"})).status_code == 421
            assert (await http.get("/episodes/none/app/tasks")).status_code == 404
            assert (await http.get("/app/tasks?status=todo")).json() == sample().episode().request(
                "GET", "/tasks?status=todo"
            ).body
            paths = [await start_episode(http) for _ in range(10)]
            async with anyio.create_task_group() as agents:
                for n in range(10):
                    agents.start_soon(play, n)
            for n, path in enumerate(paths):
                alone = sample().episode()
                alone.call("post_projects", {"body": PROJECT | {"budget": n}})
                assert await state_of(http, path) == alone.get()

            fork = await start_episode(http, **{"from": paths[3].rpartition("/")[2]})
            assert (await http.get(f"{fork}/app/projects/6")).json()["budget"] == 3
            await start_episode(http)
            assert (await http.post("/episodes")).status_code == 429
            assert [(await http.delete(fork)).status_code for _ in range(2)] == [204, 404]

            large = with_comments(await state_of(http), 10_000)
            assert (await rpc(http, "data/add", data_part(large)))["result"] == {}
        listeners = subprocess.run(["ss", "-Hltnp"], capture_output=True, text=True, check=True).stdout.splitlines()
        assert all("127.0.0.1" in line.split()[3] or "ServeRepl" in line for line in listeners), listeners
        os.killpg(process.pid, signal.SIGTERM)  # As a service manager does.
        assert process.wait(PATIENCE) == 0
    assert json.loads((tmp_path / "end").read_bytes()) == sample().episode(large).get(log=True)
    assert [(tmp_path / name).exists() for name in ("replaced", "detected")] == [True, False]


@pytest.mark.anyio
async def test_joined_cluster_loses_only_the_episodes_of_a_killed_actor(cluster):
    options = ["--ray", cluster, "--shards", 2, "--control-port", 0, "--token", "sesame"]
    with launched(SAMPLE, "--http", "--port", 0, *options) as process:
        agent_url, control_url, bearer = announced(process), announced(process), {"authorization": "Bearer sesame"}
        async with client_of(agent_url) as agent, client_of(control_url, headers=bearer) as control:
            assert (await agent.post("/episodes", headers=bearer)).status_code == 404
            assert (await control.post("/episodes", headers={"authorization": ""})).status_code == 401
            lost, kept = sorted([await start_episode(control), await start_episode(control)])
            async with Client(mcp_url(agent, lost)) as unlucky, Client(mcp_url(agent, kept), mode="legacy") as lucky:
                for client in (unlucky, lucky):
                    await call(client, "post_projects", body=PROJECT)
                ray.kill(ray.get_actor("shard-0"), no_restart=False)
                with anyio.fail_after(PATIENCE):
                    while (await agent.get(f"{lost}/app/projects/6")).status_code in (200, 503):
                        await anyio.sleep(0.1)
                with pytest.raises(MCPError, match="episode_lost"):
                    await unlucky.call_tool("get_projects")
                await call(lucky, "patch_projects_by_id", id=6, body={"budget": 1})
            assert fields_in(await state_of(control, kept), "/projects")["6"]["budget"] == 1
            for _ in range(3):
                assert await state_of(control, await start_episode(control)) == sample().episode().get()
            for response in [
                await agent.get(f"{lost}/app/projects"),
                await agent.get("/app/projects"),
                await control.post("/episodes", json={"from": lost.rpartition("/")[2]}),
            ]:
                assert (response.status_code, response.headers["statecast-refusal"]) == (410, "episode_lost")
        second = subprocess.run(
            [*SERVE, SAMPLE, "--http", "--port=0", f"--ray={cluster}"], capture_output=True, check=False
        )
        assert (second.returncode, b"already runs" in second.stderr) == (2, True)
    assert process.returncode == 0
    with anyio.fail_after(PATIENCE):
        while ray.util.list_named_actors(all_namespaces=True):
            await anyio.sleep(0.1)


@pytest.mark.anyio
async def test_hung_shard_costs_only_its_own_episodes_and_only_while_it_hangs(cluster):
    with launched(SAMPLE, "--http", "--port", 0, "--ray", cluster, "--shards", 2) as process:
        async with client_of(announced(process)) as http:
            well, hung = sorted([await start_episode(http), await start_episode(http)])
            pid = await ray.get_actor("shard-1").__ray_call__.remote(lambda _: os.getpid())
            os.kill(pid, signal.SIGSTOP)
            try:
                response = await http.get(f"{hung}/app/tasks/2")
                assert (response.status_code, response.headers["statecast-refusal"]) == (503, "shard_unavailable")
                for path in [well, await start_episode(http), await start_episode(http)]:
                    assert (await http.get(f"{path}/app/tasks/2")).status_code == 200
            finally:
                os.kill(pid, signal.SIGCONT)
            with anyio.fail_after(PATIENCE):
                while (await http.get(f"{hung}/app/tasks/2")).status_code != 200:
                    await anyio.sleep(0.1)


def test_workers_run_a_rules_file_that_is_not_on_their_disk(cluster):
    @ray.remote
    def ship(environment):
        return environment.episode().request("POST", "/api/orders/3/ship").body

    assert ray.get(ship.remote(ray.put(shop.load(shop.SHIP)))) == {"error": "not ready"}


def test_workers_run_episodes_in_process_as_the_manual_shows(monkeypatch):
    monkeypatch.chdir(ROOT)
    example, names = re.search(r"```python\n(.*?)```", (ROOT / "docs/ray.md").read_text(), re.DOTALL)[1], {}
    try:
        exec(example, names)
    finally:
        ray.shutdown()
    for points, diff in enumerate(names["diffs"]):
        alone = sample().episode()
        alone.request("PATCH", "/tasks/6", {"points": points})
        assert diff == alone.diff()
    assert len(names["diffs"]) == 20
