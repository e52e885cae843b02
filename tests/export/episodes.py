"""Scripted episodes that every format must grade alike. Each has a task of its own name, so they can run at once."""

import json
from typing import NamedTuple

from serve.harness import SAMPLE

import statecast
from statecast.cli import main

RULES = """\
import statecast

rules = statecast.Rules()
rules.tool("PATCH", "/tasks/{id}", name="edit_task")
"""
CLOSE = {
    "prompt": "Close the task about redirects.",
    "solution": [
        {"method": "GET", "url": "http://localhost:3000/tasks/2"},
        {"tool": "edit_task", "arguments": {"id": "{{0/id}}", "body": {"status": "done"}}},
    ],
    "forbid": [{"method": "DELETE"}],
}
ASK = {
    "prompt": "What is the budget of the mobile app?",
    "state": "../state.json",
    "solution": [{"method": "GET", "url": "/projects/2"}],
    "answer": 61234,
}


class Script(NamedTuple):
    task: dict
    calls: list
    answer: str  # `{}` stands for the budget in the last call's answer.
    reward: float


def edit(id_, **body):
    return ["edit_task", {"id": id_, "body": body}]


READ = ["get_projects_by_id", {"id": "2"}]
SCRIPTS = {
    # Without --strict the first call would be taken, and be damage.
    "train-right": Script(CLOSE, [edit(1, points="8"), edit(2, status="done")], "Done.", 1.0),
    "train-wrong": Script(CLOSE, [edit(3, status="done")], "Done.", 0.0),
    "train-idle": Script(CLOSE, [], "Done.", 0.0),
    # The state is right. Only the call log shows the attempt.
    "train-forbidden": Script(CLOSE, [["delete_tasks_by_id", {"id": 99}], edit(2, status="done")], "Done.", 0.0),
    "test-answered": Script(ASK, [READ], "It is {}.", 1.0),
    "test-mistaken": Script(ASK, [READ], "It is 60000.", 0.0),
}
REWARDS = {name: script.reward for name, script in SCRIPTS.items()}


def export(format_, folder):
    """The export's folder. Beside it, scripts.json has each task's calls and answer, for a scripted agent."""
    for name, script in SCRIPTS.items():
        path = folder / "tasks" / f"{name.replace('-', '/')}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(script.task | {"prompt": f"{name}: {script.task['prompt']}"}))
    episode = statecast.load(SAMPLE).episode()
    episode.request("PATCH", "/projects/2", {"budget": ASK["answer"]})
    (folder / "tasks" / "state.json").write_bytes(episode.get_json())
    (folder / "mine.py").write_text(RULES)
    (folder / "scripts.json").write_text(json.dumps({name: script[1:3] for name, script in SCRIPTS.items()}))
    options = ["--task", folder / "tasks", "--rules", folder / "mine.py", "--strict", "--format", format_]
    assert main(["export", *map(str, [SAMPLE, "--out", folder / "out", *options])]) == 0
    return folder / "out"
