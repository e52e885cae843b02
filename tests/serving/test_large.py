"""What a large state remembers, paces or estimates never shows in an answer."""

import random
from contextlib import contextmanager
from types import SimpleNamespace

import orjson
import pytest
from fidelity.recordings import recording
from serve.harness import sample, with_tasks

import statecast
from statecast import Refusal
from statecast.engine import sizes
from statecast.state import digests, effort

LISTS = [
    "/tasks?_sort=title&_order=asc&_page=1&_limit=4",
    "/tasks?_sort=points&_order=desc&_page=3&_limit=7",
    "/tasks?status=todo&_sort=points&_order=asc&_page=2&_limit=5",
    "/tasks?points_gte=5",
    "/projects/2/tasks",
]


@contextmanager
def metered():
    """As in a server's thread. The meter counts its steps and bytes."""
    meter = SimpleNamespace(held=[], spent=[])
    meter.spend = meter.spent.append
    token = effort.METER.set(meter)
    try:
        yield meter
    finally:
        effort.METER.reset(token)


def write_at_random(episode, chance):
    url = f"/tasks/{chance.randint(1, 60)}"
    values = {"title": f"t{chance.randrange(99)}", "points": chance.randrange(9), "projectId": chance.randint(1, 2)}
    values["status"] = chance.choice(["todo", "done"])
    writes = [("PATCH", url, values), ("POST", "/tasks", values | {"userId": 1, "labels": []}), ("DELETE", url)]
    episode.request(*chance.choice(writes))


@pytest.mark.parametrize("seed", range(3))
def test_remembered_lists_are_those_that_a_fresh_sort_gives_through_writes_forks_and_resets(monkeypatch, seed):
    def play():
        chance, episodes, answers = random.Random(seed), [sample().episode(with_tasks(300))], []
        for _ in range(120):
            episode, step = chance.choice(episodes), chance.random()
            if step < 0.06:
                episodes.append(episode.fork())
            elif step < 0.09:
                episode.reset()
            elif step < 0.6:
                write_at_random(episode, chance)
            else:
                answers.append(episode.request("GET", chance.choice(LISTS)).to_json())
        return answers

    monkeypatch.setattr("statecast.rules.selections._BLOCK", 8)
    remembered = play()
    monkeypatch.setattr(digests, "MANY", 10**9)
    assert remembered == play()


def test_after_a_write_a_page_of_a_sorted_list_handles_the_page_and_not_the_table():
    episode = sample().episode(with_tasks(2000))
    with metered() as first:
        episode.request("GET", LISTS[0])
    episode.request("PATCH", "/tasks/1234", {"title": "a"})
    with metered() as second:
        assert episode.request("GET", LISTS[0]).body[0]["id"] == 1234
    assert sum(second.spent) * 100 < sum(first.spent)


def test_remembered_counters_follow_writes(monkeypatch):
    def play():
        episode, counts = environment.episode(state), []
        for number, status in [(1000, "closed"), (1001, "closed"), (1000, "open")]:
            episode.request("PATCH", f"{issue['collection']}/{number}", {"state": status})
            counts.append(episode.request("GET", issue["collection"].removesuffix("/issues")).body["open_issues_count"])
        return counts

    environment = statecast.load(recording("gitea") / "capture.har")
    state = environment.episode().get()
    issue = next(row for row in state["entities"] if row["type"].endswith("/issues"))
    for n in range(1000, 1300):
        fields = issue["fields"] | {"number": n, "id": n, "state": "open"}
        state["entities"].append(issue | {"id": str(n), "fields": fields})
    first, *later = play()
    assert (first >= 299, later) == (True, [first - 1, first])
    monkeypatch.setattr(digests, "MANY", 10**9)
    assert play() == [first, *later]


def test_work_in_short_steps_gives_what_one_step_does():
    chance = random.Random(0)
    rows = [{"n": chance.randrange(50), "text": "é" * chance.randrange(99), "id": n} for n in range(5000)]
    value = {"empty": [], "rows": rows, "few": [{"inner": rows[:70]}]}
    with metered():
        pieces, copy = effort.encoded(value), effort.copied(value)
        orders = [effort.ordered(rows, lambda row: row["n"], reverse) for reverse in (False, True)]
    assert len(pieces) > 1
    assert "".join(piece.decode() for piece in pieces) == orjson.dumps(value).decode()
    assert (copy, copy["rows"][0] is rows[0]) == (value, False)
    assert orders == [sorted(rows, key=lambda row: row["n"], reverse=reverse) for reverse in (False, True)]


def test_writes_that_grow_only_mirrors_stop_at_a_state_that_loads_back(monkeypatch):
    episode, names = statecast.load(recording("jupyterhub") / "capture.har").episode(), [f"u{n}" for n in range(40)]
    episode.request("POST", "/hub/api/users", {"usernames": names, "admin": False})
    for module in ("engine.sizes", "environment.intake"):
        monkeypatch.setattr(f"statecast.{module}.ROOM", 200_000)
    with pytest.raises(Refusal, match="32 MiB"):
        for letter in "abcdefgh":
            episode.request("POST", f"/hub/api/groups/{letter * 1000}", {"users": names})
    assert sizes.ROOM / 2 < len(episode.get_json()) < sizes.ROOM
    episode.add(episode.get())


def test_room_that_writes_gave_back_can_be_used_again(monkeypatch):
    episode, names = statecast.load(recording("jupyterhub") / "capture.har").episode(), [f"u{n}" for n in range(40)]
    episode.request("POST", "/hub/api/users", {"usernames": names, "admin": False})
    monkeypatch.setattr(sizes, "ROOM", 200_000)
    for letter in "abcdefgh":
        url = f"/hub/api/groups/{letter * 1000}"
        assert episode.request("POST", url, {"users": names}).status == 201
        episode.request("DELETE", url)
