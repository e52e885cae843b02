"""What a diff and a grade cost in a large state, and how long tasks take to generate."""

import gc
from functools import partial

from bench.core import microseconds
from bench.figures import Figure
from bench.timing import cpu_seconds, in_turns
from fidelity.recordings import recording
from serve.harness import sample, with_comments

import statecast
from statecast.tasks import generate

SOLUTION = [
    {"method": "PATCH", "url": "/comments/500", "body": {"body": "Edited"}},
    {"method": "POST", "url": "/comments", "body": {"taskId": 1, "userId": 1, "body": "New"}},
    {"method": "DELETE", "url": "/comments/600"},
]


def _measures(entities):
    environment = sample().starting_from(with_comments(sample().episode().get(), entities))
    task = statecast.load_task({"prompt": "Tidy the comments.", "solution": SOLUTION}, environment)
    episode = task.episode()
    for step in SOLUTION:
        episode.request(step["method"], step["url"], step.get("body"))
    assert task.grade(episode).passed and not task.grade(task.episode()).passed
    return {"diff": microseconds(lambda _: episode.diff()), "grade": microseconds(lambda _: task.grade(episode))}


def figures():
    gc.disable()  # As in the server, no full collection walks the state.
    large, small = _measures(100_000), _measures(1000)
    gc.freeze()
    gc.enable()
    for name in large:
        ours, baseline = in_turns([large[name], small[name]], rounds=3)
        yield Figure(f"100,000 entities: {name}", ours, "µs", baseline, 3)


def generation():
    def thousand(name):
        assert len(generate(statecast.load(recording(name) / "capture.har"), 1000).tasks) == 1000

    seconds, name = max((cpu_seconds(partial(thousand, name)), name) for name in ("gitea", "netbox", "redmine"))
    yield Figure(f"1,000 tasks ({name})", seconds, "s", None, 60)
