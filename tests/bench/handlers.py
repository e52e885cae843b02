"""What a rules file's handlers cost, beside the learned read and update that they replace."""

import gc
import tempfile
from functools import partial
from pathlib import Path

from bench.core import BATCH, microseconds
from bench.figures import Figure
from bench.timing import in_turns
from serve.harness import SAMPLE, sample, with_comments

import statecast

RULES = """
import statecast

rules = statecast.Rules()


@rules.route("GET", "/comments/{id}")
def read(call, store):
    comment = store.get("/comments", call.path["id"])
    return (200, comment) if comment else (404, {})


@rules.route("PATCH", "/comments/{id}")
def update(call, store):
    comment = store.get("/comments", call.path["id"])
    return (200, store.put("/comments", comment | call.body)) if comment else (404, {})
"""


def _read(episode, n):
    return episode.call("get_comments_by_id", {"id": 100 + n})


def _update(episode, n):
    return episode.call("patch_comments_by_id", {"id": 100 + n, "body": {"body": f"Changed {n}"}})


def _operations(environment, entities):
    episode, step = environment.episode(with_comments(environment.episode().get(), entities)), entities // BATCH
    assert _read(episode, 1).status == _update(episode.fork(), 1).status == 200

    def on_one_fork(work):
        return lambda: microseconds(partial(work, episode.fork()), lambda n: n * step)()

    def changed(n):
        _update(fork := episode.fork(), n * step)
        return fork

    return {
        "item read": (on_one_fork(_read), 3),
        "update": (on_one_fork(_update), 3),
        "fork": (microseconds(lambda _: episode.fork()), 1.2),
        "reset": (microseconds(lambda fork: fork.reset(), changed), 1.2),
    }


def figures():
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "rules.py")).write_text(RULES)
        written = statecast.load(SAMPLE, rules=path)
    for entities in 1000, 100_000:
        handled, learned = _operations(written, entities), _operations(sample(), entities)
        gc.freeze()
        for name, (measure, at_most) in handled.items():
            ours, baseline = in_turns([measure, learned[name][0]], rounds=31)
            yield Figure(f"Handlers, {entities:,}: {name}", ours, "µs", baseline, at_most)
