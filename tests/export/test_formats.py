"""What the formats hold, as far as that shows without their frameworks. tests/interop runs them for real."""

import asyncio
import json
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from builder import Capture
from export.episodes import REWARDS, RULES, SCRIPTS, export
from serve.harness import SAMPLE, announced, launched

import statecast
from statecast.cli import main
from statecast.errors import UsageError
from statecast.export.kit import Kit, reply, written
from statecast.export.smoke import smoke_check


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return export("inspect", tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return export("harbor", tmp_path_factory.mktemp("dataset"))


def test_replaying_an_episodes_calls_gives_its_reward(package):
    kit, rewards = Kit(package / "json_server_env" / "data"), {}
    for name, script in SCRIPTS.items():
        episode = kit.replayed(name, [written(*call) for call in script.calls])
        rewards[name] = kit.scores(name, episode, script.answer.format(61234))["reward"]
    assert rewards == REWARDS


def test_a_folders_subfolders_are_splits_and_a_shared_state_is_written_once(package):
    data = package / "json_server_env" / "data"
    assert [listing.name for listing in Kit(data).listings("test")] == ["test-answered", "test-mistaken"]
    assert len(list(data.glob("states/*"))) == 1
    with pytest.raises(UsageError, match="The splits are: test, train"):
        Kit(data).listings("dev")
    with pytest.raises(UsageError, match="no task"):
        Kit(data).task("../index")


def test_a_refusal_is_a_reply_and_replays_alike(package):
    kit, call = Kit(package / "json_server_env" / "data"), ("edit_task", {"id": 2, "body": {"points": float("nan")}})
    episode = kit.task("train-right").episode()
    assert reply(episode, *call).is_refusal
    assert kit.replayed("train-right", [written(*call)]).get(log=True) == episode.get(log=True)


def test_a_package_runs_on_its_own_statecast_and_needs_no_mcp(package):
    code = "import json_server_env as e, statecast as s, sys; e.KIT.task('train-idle'); print(s.__file__, *sys.modules)"
    path, *modules = subprocess.check_output([sys.executable, "-Bc", code], cwd=package, text=True).split()
    needs = tomllib.loads((package / "pyproject.toml").read_text())["project"]["dependencies"]
    assert path.startswith(str(package))
    assert "mcp" not in modules and not [line for line in needs if line.startswith(("mcp", "statecast"))]


def test_harbors_agent_and_server_get_no_solution(dataset):
    task = dataset / "train-right"
    assert "COPY" not in (task / "environment" / "Dockerfile").read_text()
    served = {path.name for path in (task / "environment" / "server").iterdir()}
    assert served == {"Dockerfile", "capture.har", "rules.py", "save.py", "serve.sh", "source.zip"}
    assert tomllib.loads((task / "task.toml").read_text())["verifier"]["environment_mode"] == "separate"


def test_an_agent_with_a_shell_cannot_get_at_harbors_state(dataset, tmp_path):
    folder = shutil.copytree(dataset / "train-right" / "environment" / "server", tmp_path / "server")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "MCP_HOST": "127.0.0.1", "MCP_PORT": "0"}
    with launched("serve.sh", command=["sh"], cwd=folder, env=variables) as server:
        url, prefix = announced(server), "io.modelcontextprotocol/"
        meta = {prefix + "protocolVersion": "2026-07-28", prefix + "clientCapabilities": {}}
        headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "data/reset", "Accept": "*/*"}
        reset = {"jsonrpc": "2.0", "id": 1, "method": "data/reset", "params": {"_meta": meta}}
        assert httpx.post(f"{url}/mcp", json=reset, headers=headers).json()["error"]["code"] == -32601
        assert httpx.post(f"{url}/agentenv", json=reset).status_code == 401
        assert httpx.post(f"{url}/episodes", json={}).status_code == 401
        assert httpx.get(f"{url}/app/tasks/2").status_code == 200


def test_harbor_says_where_to_answer_only_if_the_task_asks(dataset):
    asked, told = ((dataset / name / "instruction.md").read_text() for name in ("test-answered", "train-right"))
    assert "answer.txt" in asked and "answer.txt" not in told


def test_an_agentenv_bundle_carries_the_rules_and_grades_the_last_reply(tmp_path):
    bundle = export("agentenv", tmp_path)
    image = bundle / "envs" / "json-server"
    assert (image / "rules.py").read_text() == RULES
    assert all(part in (image / "Dockerfile").read_text() for part in ("rules.py ./", '"--rules=rules.py", "--strict"'))
    verify = runpy.run_path(str(bundle / "artifacts" / "check-test-answered" / "verify.py"))["verify"]
    seed = bundle / "artifacts" / "seed-test-answered" / "seed.json"
    with launched(image / "capture.har", "--http", "--port", "0", "--strict", "--state", seed) as server:
        url = announced(server)

        def passes(*replies):
            run = SimpleNamespace(turns=[SimpleNamespace(reply=SimpleNamespace(text=text)) for text in replies])
            return all(result["result"] for result in asyncio.run(verify(f"{url}/mcp", run=run)))

        assert [passes("Looking.", "It is 61234."), passes("It is 60000."), passes()] == [True, False, False]


def test_a_format_without_tasks_is_an_error(tmp_path, capsys):
    command = ["export", str(SAMPLE), "--out", str(tmp_path / "out"), "--format", "harbor"]
    assert main(command) == main([*command, "--task", str(tmp_path)]) == 2
    errors = capsys.readouterr().err
    assert "needs a --task" in errors and "holds no task file" in errors


def test_a_task_that_holds_a_replaced_personal_value_is_refused(tmp_path, capsys):
    user = {"id": 1, "email": "ada@engine.org"}
    capture = Capture().get("/users", [user]).get("/users/1", user).save(tmp_path / "app.har")
    task = {"prompt": "Who is ada@engine.org?", "solution": [], "no_change": True}
    (tmp_path / "who.json").write_text(json.dumps(task))
    command = ["export", str(capture), "--task", str(tmp_path / "who.json"), "--out", str(tmp_path / "out")]
    assert main([*command, "--replace-personal"]) == 2
    assert "was replaced" in capsys.readouterr().err
    assert main(command) == 0


def test_a_secret_in_the_rules_file_is_pointed_out(tmp_path, capsys):
    token, rules = "Zq48Xk2mPw9Lr4Tn7Vb", tmp_path / "rules.py"
    capture = Capture().get("/users", [{"id": 1, "token": token}]).save(tmp_path / "app.har")
    rules.write_text(f"import statecast\nrules = statecast.Rules()\nADMIN = {token!r}\n")
    assert main(["export", str(capture), "--rules", str(rules), "--out", str(tmp_path / "out")]) == 0
    errors = capsys.readouterr().err
    assert "on line 3\n" in errors and token not in errors


def test_a_capture_that_the_first_release_exported_goes_into_a_package(tmp_path):
    released = Path(__file__).parents[1] / "fixtures" / "exported-capture-v1.har"
    (tmp_path / "idle.json").write_text(json.dumps({"prompt": "Change nothing.", "solution": [], "no_change": True}))
    options = ["--task", tmp_path / "idle.json", "--format", "inspect", "--out", tmp_path / "out"]
    assert main(["export", *map(str, [released, *options])]) == 0
    kit, before = Kit(next(tmp_path.glob("out/*/data"))), statecast.load(released)
    assert [tool.definition() for tool in kit.environment.tools] == [tool.definition() for tool in before.tools]
    assert kit.task("idle").episode().get() == before.episode().get()


@pytest.mark.parametrize(
    ("query", "data"),
    [
        ("{ users { id name } }", {"users": [{"id": "1", "name": "Ada"}]}),
        ('{ user(id: "1") { id name } }', {"user": {"id": "1", "name": "Ada"}}),
    ],
)
def test_a_graphql_application_gets_a_smoke_task(query, data):
    environment = Capture().post("/graphql", {"query": query}, {"data": data}, 200).load()
    assert smoke_check(environment)["body"] == {"data": data}
