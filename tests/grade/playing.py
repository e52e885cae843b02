"""Tasks and episodes written as tuples of a method, a URL and a body."""

from functools import cache

from serve.harness import CAPTURES, PROJECT, sample

import statecast
from statecast.grade import load_task

CLOSE = ("PATCH", "/tasks/2", {"status": "done"})


@cache
def environment(name):
    return statecast.load(CAPTURES / f"{name}.har")


def task(*steps, on=None, **members):
    solution = [dict(zip(("method", "url", "body"), step, strict=False)) for step in steps]
    return load_task({"prompt": "Do it.", "solution": solution, **members}, on or sample())


def played(task, *steps):
    """An episode after these calls, which must all take effect."""
    episode = task.episode()
    for step in steps:
        answer = episode.request(*step)
        assert answer.status < 300 and answer.state["source"] == "state", step
    return episode


def faults(task, *steps):
    return [difference[:4] for difference in task.grade(played(task, *steps)).differences]


def project(name):
    return "POST", "/projects", PROJECT | {"name": name}


def rename(name):
    return "PATCH", "/projects/1", {"name": name}


def todo(title, project_id=1, **more):
    body = {"title": title, "userId": 1, "points": 1, "status": "todo", "labels": [], "projectId": project_id}
    return "POST", "/tasks", body | more


def comment(text, task_id=1):
    return "POST", "/comments", {"taskId": task_id, "userId": 1, "body": text}
