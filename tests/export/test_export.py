import asyncio
import json
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import pytest
from builder import Capture
from serve.harness import SAMPLE, announced, launched, sample

import statecast
from statecast.cli import main
from statecast.grade import load_task

TASK = Path(__file__).parents[1] / "fixtures" / "task-v1.json"
TOKEN, COOKIE, PASSWORD = "tk9f3Qx7Lm2Zp8Rw", "c00kieV4lu3Xy9Qz", "hunter2-Hunter2"
AWKWARD = "'''\"\"\"\\\n$name ${x} {{0/id}} <script> | \u2028\nraise SystemExit\n#"


def export(capture, out, *options):
    return main(["export", str(capture), "--out", str(out), *map(str, options)])


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def verifier(bundle, task):
    """Its names. As in AgentEnv, it is never entered in sys.modules."""
    source = (bundle / "artifacts" / f"check-{task}" / "verify.py").read_text(encoding="utf-8")
    names = {"__name__": "verify"}
    exec(source.replace("from agentenv_protocol import ToolSession", ""), names)
    return names


def notes(text="first", **headers):
    one, two = {"id": 1, "text": text}, {"id": 2, "text": "second"}
    capture = Capture().get("/notes", [one], headers=headers).get("/notes/1", one)
    return capture.post("/notes", {"text": "second"}, two).get("/notes", [one, two])


def note_task(path, text, prompt="Add a note."):
    step = {"method": "POST", "url": "/notes", "body": {"text": text}}
    path.write_text(json.dumps({"prompt": prompt, "solution": [step]}))
    return path


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    out = tmp_path_factory.mktemp("export") / "bundle"
    assert export(SAMPLE, out, "--task", TASK) == 0
    return out


def test_the_bundles_capture_gives_the_same_environment(bundle):
    copy = statecast.load(bundle / "envs" / "json-server" / "capture.har")
    assert [tool.definition() for tool in copy.tools] == [tool.definition() for tool in sample().tools]
    assert copy.episode().get() == sample().episode().get()


def test_the_image_installs_this_very_code(bundle):
    context = bundle / "envs" / "json-server"
    ours = {name: data for name, data in contents(Path(statecast.__file__).parent).items() if "__pycache__" not in name}
    assert contents(context / "source" / "statecast") == ours
    assert re.findall(r"pip install .*", (context / "Dockerfile").read_text()) == [
        "pip install --no-cache-dir ./source"
    ]
    needs = tomllib.loads((context / "source" / "pyproject.toml").read_text())["project"]["dependencies"]
    assert any(need.startswith("mcp==") for need in needs)
    assert not any(need.startswith(("statecast", "pytest")) for need in needs)


def test_the_server_may_read_seeds_under_data_alone(bundle):
    command = re.search(r"^CMD (.*)", (bundle / "envs" / "json-server" / "Dockerfile").read_text(), re.M)[1]
    assert [part for part in json.loads(command) if "uri" in part] == ["--allow-uri=file:///data/"]


def test_the_readme_counts_the_served_tools_and_says_what_is_exposed(bundle):
    reads = sum(tool.method == "GET" for tool in sample().tools)
    readme = (bundle / "README.md").read_text()
    assert f"{reads} read tools and {len(sample().tools) - reads} write tools" in readme
    assert "replace the state with `data/add`" in readme
    assert re.search(r"`smoke` \| `get_", readme)


def test_every_step_names_an_artifact_that_is_there(bundle):
    steps = [step for path in (bundle / "tasks").iterdir() for step in json.loads(path.read_text())]
    named = {step[member] for step in steps for member in ("artifact_id", "file_artifact_id") if member in step}
    assert named == {path.name for path in (bundle / "artifacts").iterdir()}
    assert len(named) == 4


def test_the_verifier_grades_a_server_as_the_task_does(bundle):
    task, verify = load_task(TASK, sample()), verifier(bundle, "task-v1")["verify"]
    body = {"title": "A sitemap", "userId": 2, "points": 5, "status": "todo", "labels": [], "projectId": 1}
    with launched(bundle / "envs" / "json-server" / "capture.har", "--http", "--port", 0) as server:
        url = announced(server)
        before = asyncio.run(verify(f"{url}/mcp"))
        httpx.post(f"{url}/app/tasks", json=body, trust_env=False).raise_for_status()
        httpx.patch(f"{url}/app/tasks/2", json={"status": "done"}, trust_env=False).raise_for_status()
        after = asyncio.run(verify(f"{url}/mcp"))
    expected = [(False, difference.message) for difference in task.grade(task.episode()).differences]
    assert [(row["result"], row["description"]) for row in before] == expected
    assert [row["result"] for row in after] == [True]


def test_the_same_input_gives_the_same_bundle(bundle, tmp_path):
    command = [sys.executable, "-m", "statecast", "export", SAMPLE, "--out", tmp_path / "again", "--task", TASK]
    subprocess.run(command, check=True, capture_output=True)
    assert contents(tmp_path / "again") == contents(bundle)


def test_captured_text_stays_text(tmp_path):
    capture = notes(AWKWARD).save(tmp_path / 'we"ird\n$name.har')
    task = note_task(tmp_path / "a b`c.json", AWKWARD.replace("{{", "{"), prompt=AWKWARD)
    assert export(capture, tmp_path / "out", "--task", task) == 0
    assert verifier(tmp_path / "out", "a-b-c")["RUBRIC"].terms["start"]["entities"][0]["fields"]["text"] == AWKWARD
    assert AWKWARD in verifier(tmp_path / "out", "smoke")["CHECK"]["body"][0].values()
    assert json.loads((tmp_path / "out" / "tasks" / "a-b-c.json").read_text())[3]["prompt"] == AWKWARD
    assert "script" not in (tmp_path / "out" / "README.md").read_text()
    (settings,) = (tmp_path / "out" / "envs").glob("*/env.toml")
    assert tomllib.loads(settings.read_text())["environment_name"] == "we-ird-name"


@pytest.fixture
def private(tmp_path):
    capture = notes(f"my key is {TOKEN}", Authorization=f"Bearer {TOKEN}", Cookie=f"session={COOKIE}")
    capture.post("/login", {"user": "ada", "password": PASSWORD}, {"ok": True}, status=200)
    return capture.get("https://other.test/tracking", {"visitor": "from-elsewhere"}).save(tmp_path / "app.har")


def test_no_secret_and_no_unused_record_reaches_a_bundle(private, tmp_path):
    assert export(private, tmp_path / "out", "--task", note_task(tmp_path / "add.json", "third")) == 0
    everything = b"".join(contents(tmp_path / "out").values()).decode()
    assert "my key is" in everything
    assert [text for text in (TOKEN, COOKIE, PASSWORD, "from-elsewhere") if text in everything] == []


@pytest.mark.parametrize("secret", [COOKIE, PASSWORD])
def test_a_task_that_holds_one_of_the_captures_secrets_is_refused(private, tmp_path, capsys, secret):
    assert export(private, tmp_path / "out", "--task", note_task(tmp_path / "add.json", f"use {secret}")) == 2
    error = capsys.readouterr().err
    assert "add.json" in error and secret not in error
    assert not (tmp_path / "out").exists()


def test_kept_secrets_are_announced(private, tmp_path, capsys):
    assert export(private, tmp_path / "out", "--keep-secrets") == 0
    assert "real tokens" in capsys.readouterr().err
    assert "--keep-secrets" in (tmp_path / "out" / "README.md").read_text()


def test_a_folder_that_holds_files_is_left_alone_and_an_empty_one_is_filled(tmp_path, capsys):
    capture, out = notes().save(tmp_path / "app.har"), tmp_path / "out"
    out.mkdir()
    (out / ".mine").write_text("precious")
    assert export(capture, out) == 2
    assert "already holds files" in capsys.readouterr().err
    assert contents(out) == {".mine": b"precious"}
    (out / ".mine").unlink()
    assert export(capture, out) == 0
    assert (out / "tasks" / "smoke.json").exists()


def test_two_tasks_may_not_share_a_name(tmp_path, capsys):
    assert export(SAMPLE, tmp_path / "out", "--task", TASK, "--task", shutil.copy(TASK, tmp_path / "Task V1.json")) == 2
    assert "already has a task called task-v1" in capsys.readouterr().err


KILLED_AT_THE_TASK_FILE = """
import os, signal, sys
from statecast.cli import main

def kill(event, arguments):
    if event == "open" and str(arguments[0]).endswith("smoke.json"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill)
main(sys.argv[1:])
"""


def test_a_killed_export_leaves_no_bundle_and_can_be_run_again(tmp_path):
    capture, out = notes().save(tmp_path / "app.har"), tmp_path / "out"
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_TASK_FILE, "export", capture, "--out", out])
    assert killed.returncode == -signal.SIGKILL
    assert not out.exists()
    assert [path.suffix for path in tmp_path.iterdir() if path != capture] == [".partial"]
    assert export(capture, out) == 0
