"""Exports in the real verifiers, OpenEnv, Inspect AI and Harbor, with a scripted agent and nothing but loopback."""

import json
import re
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from export.episodes import REWARDS, export
from interop.drivers.scripted import next_move
from interop.peers import framework, free_port, python_3_12, quiet_environment, run, uv, uv_install

ROOT = Path(__file__).parents[2]
DRIVERS = Path(__file__).parent / "drivers"
VERSIONS = {"verifiers": "verifiers==0.4.0", "openenv": "openenv==0.10.0", "inspect": "inspect-ai==0.3.298"}


def installed(format_, folder):
    """The framework's programs, with the export installed as its README says, and no other statecast."""
    programs = framework(format_, VERSIONS[format_])
    report = uv_install(programs, "--reinstall-package", "json-server-env", export(format_, folder))
    assert set(re.findall(r"^ - ([\w-]+)", report, re.M)) <= {"json-server-env"}, report
    return programs


def assert_scored(scores):
    assert {name: found["reward"] for name, found in scores.items()} == REWARDS
    assert (scores["train-right"]["progress"], scores["train-idle"]["progress"]) == (1, 0)
    assert scores["train-right"]["unmodelled"] == 0


def last_line(output):
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("name", ["verifiers", "openenv"])
def test_installing_statecast_beside_a_framework_does_not_downgrade_it(name):
    def chosen(*requirements):
        resolved = run(uv(), "pip", "compile", "--quiet", "-", input="\n".join(requirements), env=quiet_environment())
        return re.search(rf"^{name}==.*", resolved, re.M)[0]

    assert chosen(f"statecast @ {ROOT.as_uri()}", name) == chosen(name)


def test_inspect_ai(tmp_path):
    python = installed("inspect", tmp_path) / "python"
    variables = quiet_environment(XDG_DATA_HOME=tmp_path, XDG_CACHE_HOME=tmp_path)
    assert_scored(last_line(run(python, DRIVERS / "in_inspect.py", cwd=tmp_path, env=variables)))


def test_openenv(tmp_path):
    programs, port = installed("openenv", tmp_path), free_port()
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([programs / "server", f"--port={port}"], env=quiet_environment()) as server:
        try:
            while server.poll() is None and not answers(f"{url}/health"):
                time.sleep(0.5)
            output = run(programs / "python", DRIVERS / "in_openenv.py", url, cwd=tmp_path, env=quiet_environment())
        finally:
            server.terminate()
    assert_scored(last_line(output))


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url).is_success
    return False


@contextmanager
def scripted_model(folder):
    """The URL of a chat-completions server."""

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            texts = {
                role: [m["content"] for m in request["messages"] if m["role"] == role] for role in ("user", "tool")
            }
            move = next_move(folder, texts["user"][0], texts["tool"])
            choice = {"index": 0, "delta": {"role": "assistant", "content": move}, "finish_reason": "stop"}
            if not isinstance(move, str):
                assert move[0] in [tool["function"]["name"] for tool in request["tools"]]
                function = {"name": move[0], "arguments": json.dumps(move[1])}
                call = {"index": 0, "id": f"call{len(texts['tool'])}", "type": "function", "function": function}
                choice |= {"delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
            usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
            chunk = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "scripted", "usage": usage}
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps(chunk | {'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def test_verifiers(tmp_path):
    programs = installed("verifiers", tmp_path)
    variables = quiet_environment(SCRIPTED_KEY="none", HF_HUB_OFFLINE=1)
    variables["PATH"] = f"{programs}:{uv().parent}:{variables['PATH']}"
    local = ["--no-push", "--env.agent.runtime.type", "subprocess", "--env.agent.harness.id", "null"]
    with scripted_model(tmp_path) as url:
        model = ["--model", "scripted", "--client.base-url", url, "--client.api-key-var", "SCRIPTED_KEY"]
        output = run(programs / "vf-eval", "json-server-env", *local, *model, cwd=tmp_path, env=variables)
    (path,) = tmp_path.rglob("traces.jsonl")
    traces = [trace for line in path.read_text().splitlines() for trace in json.loads(line)["traces"]]
    assert not any(trace.get("errors") for trace in traces), output
    assert_scored(
        {
            trace["task"]["data"]["name"]: trace["metrics"] | {"reward": trace["rewards"]["reward"]["score"]}
            for trace in traces
        }
    )


@pytest.fixture(scope="module")
def harbor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbor")
    dataset, programs = export("harbor", folder), framework("harbor", "harbor==0.26.0", python=python_3_12())
    context = dataset / "train-right" / "environment" / "server"
    assert "pip install --no-cache-dir ./source.zip" in (context / "Dockerfile").read_text()
    run(uv(), "venv", "--seed", folder / "image", env=quiet_environment())
    run(folder / "image" / "bin" / "pip", "install", "--quiet", context / "source.zip")
    variables = quiet_environment(PYTHONPATH=DRIVERS, IMAGE_PROGRAMS=folder / "image" / "bin", HOME=folder)

    def scores(job, agent):
        options = ["--env", "in_harbor:Processes", "--agent", agent, "--job-name", job, "--n-concurrent", "2", "--yes"]
        run(programs / "harbor", "run", "--path", dataset, *options, cwd=folder, env=variables)
        trials = [json.loads(path.read_text()) for path in folder.glob(f"jobs/{job}/*/result.json")]
        assert [trial["exception_info"] for trial in trials] == [None] * len(REWARDS)
        return {trial["task_name"].partition("/")[2]: trial["verifier_result"]["rewards"] for trial in trials}

    return scores


def test_harbor(harbor):
    assert_scored(harbor("scripted", "in_harbor:Scripted"))


def test_harbors_oracle_solves_every_task(harbor):
    assert {scores["reward"] for scores in harbor("oracle", "oracle").values()} == {1}
