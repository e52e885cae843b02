"""A NetBox bundle in the real AgentEnv framework. A local process stands for the image, which needs Docker."""

import json
import re
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from interop.peers import agent_env, free_port, quiet_environment, run, virtualenv
from serve.harness import CAPTURES

from statecast.cli import main

HERE = Path(__file__).parent
CAPTURE = CAPTURES / "netbox.har"
TASK = HERE.parent / "fixtures" / "netbox-task.json"
VALIDATORS = ["verify_env_card", "verify_env_core_protocol", "verify_mcp_tool_schema"]

# The agent takes another route than the solution: it begins with the delete, and a tenant that it creates by mistake
# takes the id that the solution's gets.
AGENT = """
import json
from agentenv_protocol import ToolSession

async def verify(mcp_url):
    async with ToolSession(mcp_url=mcp_url) as session:
        async def call(tool, **arguments):
            result = await session.call_tool(tool, arguments)
            assert not result.isError and json.loads(result.text)["status"] < 300, result.text
            return json.loads(result.text)["body"]

        await call("delete_dcim_devices_by_id", id=DEVICE)
        slip = await call("post_tenancy_tenants", body={"name": "Oops", "slug": "oops", "description": ""})
        wren = {"name": "Wren Freight", "slug": "wren", "description": "Ports"}
        tenant = await call("post_tenancy_tenants", body=wren)
        await call("delete_tenancy_tenants_by_id", id=slip["id"])
        await call("patch_dcim_sites_by_id", id=2, body={"tenant": tenant["id"]})
    return [{"id": "played", "result": True}]
"""


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    out = tmp_path_factory.mktemp("agentenv") / "bundle"
    assert main(["export", str(CAPTURE), "--out", str(out), "--task", str(TASK)]) == 0
    return out


@pytest.fixture(scope="module")
def image(bundle, tmp_path_factory):
    """A Python with the bundle's own source installed, as its Dockerfile does it."""
    context = bundle / "envs" / "netbox"
    assert "pip install --no-cache-dir ./source" in (context / "Dockerfile").read_text()
    return virtualenv(tmp_path_factory.mktemp("image"), context / "source") / "python"


@pytest.fixture
def framework(image, tmp_path):
    def agent_env_run(bundle, *options):
        context = bundle / "envs" / "netbox"
        program, *arguments = json.loads(re.search(r"^CMD (.*)", (context / "Dockerfile").read_text(), re.M)[1])
        assert program == "statecast"
        command = [str(part) for part in (image, "-I", HERE / "rooted_server.py", tmp_path, *arguments)]
        settings = {"command": command, "folder": str(context), "root": str(tmp_path), "port": free_port()}
        table = ", ".join(f"{name} = {json.dumps(value)}" for name, value in settings.items())
        config = tmp_path / "config.toml"
        config.write_text(
            f'[sandbox.providers.process]\nimpl = "process_sandbox:ProcessProvider"\nconfig = {{{table}}}'
        )
        variables = quiet_environment(AGENT_ENV_CONFIG=config, PYTHONPATH=HERE, XDG_STATE_HOME=tmp_path / "state")
        return run(agent_env(), "run", bundle, "--sandbox", "process", *options, env=variables, cwd=tmp_path)

    return agent_env_run


def with_scripted_agent(bundle, folder, device):
    """A copy in which a script stands for the model, after AgentEnv's own validators."""
    copy = shutil.copytree(bundle, folder / "scripted")
    (copy / "artifacts" / "agent").mkdir()
    (copy / "artifacts" / "agent" / "verify.py").write_text(f"DEVICE = {device}\n{AGENT}")
    path = copy / "tasks" / "netbox-task.json"
    deploy, seed, _, _, check = json.loads(path.read_text())
    validators = [{"id": name, "type": name, "env_id": "netbox"} for name in VALIDATORS]
    agent = check | {"id": "agent", "file_artifact_id": "agent", "verifier_id": "agent"}
    path.write_text(json.dumps([deploy, *validators, seed, agent, check]))
    return copy


def verifications(folder):
    """What the run's steps found. AgentEnv's validators only note their findings, and fail no task."""
    with closing(sqlite3.connect(folder / "state" / "agent-env" / "document_store" / "local.db")) as store:
        ((instance,),) = store.execute("select doc from docs_task_instances")
    return json.loads(instance)["context"]["metadata"]["verifications"]


def test_the_framework_accepts_the_bundle(framework, bundle):
    assert "tasks/smoke.json" in framework(bundle, "--dry-run")


def test_it_accepts_a_task_once_a_model_endpoint_is_set(framework, bundle, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        monkeypatch.setenv("LITELLM_BASE_URL", f"http://127.0.0.1:{unused.getsockname()[1]}")
        monkeypatch.setenv("LITELLM_API_KEY", "none")
        assert "tasks/netbox-task.json" in framework(bundle, "--dry-run", "--task", "netbox-task")


def test_an_installed_wheel_exports_the_same_bundle(image, bundle, tmp_path):
    run(image.with_name("statecast"), "export", CAPTURE, "--out", "again", "--task", TASK, cwd=tmp_path)
    run("diff", "--recursive", "--brief", "--exclude=pyproject.toml", bundle, tmp_path / "again")


def test_the_smoke_task_passes(framework, bundle):
    assert "tasks/smoke.json v1: passed (check: 1)" in framework(bundle)


def test_the_validators_and_a_right_episode_pass(framework, bundle, tmp_path):
    output = framework(with_scripted_agent(bundle, tmp_path, device=3), "--task", "netbox-task")
    assert "passed (agent: 1, check: 1)" in output
    found = verifications(tmp_path)
    card = found["environment_card"]["validated_environment_card"]
    assert {field["present"] for field in card["required_fields"].values()} == {True}
    assert found["env_core_protocol"] == {f"data/{name}": {"supported": True} for name in ("reset", "add", "get")}
    assert found["mcp_tool_schema"]["passed"], found["mcp_tool_schema"].get("parameter_issues")


def test_a_wrong_episode_fails_and_says_why(framework, bundle, tmp_path):
    output = framework(with_scripted_agent(bundle, tmp_path, device=4), "--task", "netbox-task")
    assert "scored below 1 (agent: 1, check: 0)" in output
    assert sorted(result["description"] for result in verifications(tmp_path)["check"]["results"]) == [
        '"/api/dcim/devices/3" was not removed',
        '"/api/dcim/devices/4" was removed',
    ]
