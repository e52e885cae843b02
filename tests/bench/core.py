"""What an episode costs in process, on the json-server capture."""

import gc
import json
import mmap
import multiprocessing
import tracemalloc
from functools import partial
from pathlib import Path

from bench.figures import Figure
from bench.timing import cpu_seconds, in_turns
from builder import Capture
from serve.harness import sample, with_comments, with_tasks

from statecast.serve.episodes import Episodes

BATCH = 500
HELD = 10_000


def microseconds(work, prepare=lambda n: n):
    """A measure of `work`, for each of a batch of values that `prepare` makes off the clock."""

    def measure():
        values = [prepare(n) for n in range(BATCH)]

        def batch():
            for value in values:
                work(value)

        return cpu_seconds(batch) / BATCH * 1e6

    return measure


def calls():
    episode = sample().episode()
    for name, at_most, work in [
        ("item read", 10, lambda n: episode.call("get_tasks_by_id", {"id": 1 + n % 10})),
        ("update", 25, lambda n: episode.call("patch_tasks_by_id", {"id": 1 + n % 10, "body": {"points": n}})),
    ]:
        text = json.dumps(work(0).to_json())
        ours, theirs = in_turns([microseconds(work), microseconds(lambda _, t=text: json.dumps(json.loads(t)))], 21)
        yield Figure(f"{name.capitalize()}, beside JSON", ours, "µs", theirs, at_most)


def _read(episode, n):
    return episode.call("get_comments_by_id", {"id": 100 + n})


def _create(episode, n):
    return episode.call("post_comments", {"body": {"taskId": 1, "userId": 1, "body": f"New {n}"}})


def _update(episode, n):
    return episode.call("patch_comments_by_id", {"id": 100 + n, "body": {"body": f"Changed {n}"}})


def _delete(episode, n):
    return episode.call("delete_comments_by_id", {"id": 100 + n})


def _operations(entities):
    """Each batch has an episode of its own, and spreads its calls over the whole collection."""
    episode = sample().episode(with_comments(sample().episode().get(), entities))
    step = entities // BATCH
    assert all(work(episode.fork(), 1).status < 300 for work in (_read, _create, _update, _delete))

    def on_one_fork(work):
        return lambda: microseconds(partial(work, episode.fork()), lambda n: n * step)()

    def changed(n):
        fork = episode.fork()
        _update(fork, n * step)
        return fork

    return {
        "item read": on_one_fork(_read),
        "create": on_one_fork(_create),
        "update": on_one_fork(_update),
        "delete": on_one_fork(_delete),
        "fork": microseconds(lambda _: episode.fork()),
        "fork and a first create": microseconds(lambda n: _create(episode.fork(), n)),
        "fork and a first update": microseconds(changed),
        "reset after a write": microseconds(lambda fork: fork.reset(), changed),
    }


def _counting():
    """An application whose projects count their open tasks."""

    def project(n):
        return {"id": n, "name": f"P{n}", "open_tasks": sum(t["projectId"] == n and t["open"] for t in tasks)}

    def read_all():
        capture.get("/projects", [project(n) for n in (1, 2, 3)]).get("/tasks", tasks).get("/projects/1", project(1))

    capture, tasks = Capture(), [{"id": n, "projectId": n % 3 + 1, "open": n % 4 > 0} for n in range(1, 12)]
    read_all()
    for task in tasks[:5]:
        task["open"] = not task["open"]
        capture.patch(url := f"/tasks/{task['id']}", {"open": task["open"]}, task).get(url, task)
        read_all()
    return capture.load()


def _after_writes(episode, write, url):
    """A measure of a read that follows a write to what it shows. The first read, which scans, is left out."""

    def measure():
        fork, seconds = episode.fork(), 0
        for n in range(BATCH // 5):
            assert fork.request("PATCH", f"/tasks/{1 + 7 * n}", write(n)).status == 200
            seconds += cpu_seconds(partial(fork.request, "GET", url))
        return seconds / (BATCH // 5) * 1e6

    assert not episode.request("GET", url).stale
    return measure


def _summaries(entities):
    counting = _counting()
    state = counting.episode().get()
    rows = [row for row in state["entities"] if row["collection"] == "/projects"]
    tasks = ({"collection": "/tasks", "fields": {"id": n + 1, "projectId": 1, "open": True}} for n in range(entities))
    counted = counting.episode(state | {"entities": [*rows, *tasks]})
    assert counted.request("GET", "/projects/1").body["open_tasks"] == entities
    listed, page = sample().episode(with_tasks(entities)), "/tasks?_sort=title&_order=asc&_page=2&_limit=10"
    return {
        "counter": _after_writes(counted, lambda n: {"open": False}, "/projects/1"),
        "sorted page": _after_writes(listed, lambda n: {"title": f"t{n * 997}"}, page),
    }


def size():
    def compared(measures, at_most):
        gc.disable()  # As in the server, no full collection walks the state.
        large, small = measures(100_000), measures(1000)
        gc.freeze()
        gc.enable()
        for name in large:
            ours, baseline = in_turns([large[name], small[name]], rounds=7)
            yield Figure(f"100,000 entities: {name}", ours, "µs", baseline, at_most)

    worst = max(compared(_operations, 2), key=lambda figure: figure.judged)
    yield worst._replace(name=worst.name.replace(": ", ", worst: "))
    yield from compared(_summaries, 3)


def memory():
    for name, writes, at_most in [("idle", 0, 2), ("ten writes", 10, 50)]:
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            held = fresh.apply(_bytes_per_episode, [writes])
        yield Figure(f"Episode, {name}", held / 1024, "KiB", None, at_most)


def _bytes_per_episode(writes):
    """The resident size misses memory that is reused, and tracemalloc misses that of extensions, so take the larger."""
    episodes = Episodes(sample(), 2 * HELD, idle_seconds=3600)

    def hold(count):
        for _ in range(count):
            episode = episodes.find(episodes.start(None)).episode
            for n in range(writes // 2):
                _create(episode, n)
                episode.call("patch_tasks_by_id", {"id": 1 + n, "body": {"points": 50 + n}})

    before = _resident()
    hold(HELD)
    resident = (_resident() - before) / HELD
    tracemalloc.start()
    hold(BATCH)
    return max(resident, tracemalloc.get_traced_memory()[0] / BATCH)


def _resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
