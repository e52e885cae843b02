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
from serve.harness import sample, with_comments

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
        yield Figure(
            f"In process: {name}, beside `json.loads` and `json.dumps` of its answer", ours, "µs", theirs, at_most
        )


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


def size():
    large, small = _operations(100_000), _operations(1000)
    gc.freeze()  # As the server does with its starting state.
    for name in large:
        ours, baseline = in_turns([large[name], small[name]], rounds=11)
        yield Figure(f"At 100,000 entities, beside 1,000: {name}", ours, "µs", baseline, 2)


def memory():
    for name, writes, at_most in [("idle", 0, 2), ("with ten writes", 10, 50)]:
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            held = fresh.apply(_bytes_per_episode, [writes])
        yield Figure(f"One of 10,000 episodes, {name}", held / 1024, "KiB", None, at_most)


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
