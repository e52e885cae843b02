"""The calls that an episode keeps for its grader, and the diff that it keeps up as it goes."""

import contextlib
import pickle

import pytest
from grade.playing import CLOSE, environment, played, task, todo
from serve.harness import sample

from statecast import Refusal, StateError


def tools(episode):
    return [call["tool"] for call in episode.log()["calls"]]


def test_the_log_has_each_call_with_its_outcome():
    episode = sample().episode()
    episode.request(*CLOSE)
    episode.call("get_tasks", {"status": "done"})
    with pytest.raises(Refusal):
        episode.call("delete_tasks_by_id", {"id": 1, "body": object()})
    assert episode.log()["calls"] == [
        {"tool": "patch_tasks_by_id", "method": "PATCH", "path": "/tasks/2", "body": CLOSE[2], "status": 200}
        | {"wrote": ["/tasks/2"]},
        {"tool": "get_tasks", "method": "GET", "path": "/tasks", "query": {"status": "done"}, "status": 200},
        {"tool": "delete_tasks_by_id", "method": "DELETE", "path": "/tasks/1", "refused": "invalid_argument"},
    ]


def test_it_outlasts_a_fork_and_pickling_and_ends_at_a_reset_or_a_load():
    episode = sample().episode()
    episode.request(*CLOSE)
    twin = pickle.loads(pickle.dumps(episode.fork()))
    twin.request("GET", "/tasks")
    assert (tools(episode), tools(twin)) == (["patch_tasks_by_id"], ["patch_tasks_by_id", "get_tasks"])
    episode.reset()
    twin.add(twin.get(log=True))
    assert tools(episode) == tools(twin) == []
    assert "log" not in twin.get()


def test_a_flood_neither_grows_it_nor_pushes_a_call_out():
    graded = task(CLOSE, forbid=[{"method": "DELETE"}])
    early, late = played(graded, CLOSE), played(graded, CLOSE)
    early.request("DELETE", "/tasks/99")
    for episode in (early, late):
        for _ in range(400):
            episode.request("GET", "/tasks/1")
        assert graded.grade(episode).unmodelled == ()
        for _ in range(12):
            episode.request("PATCH", "/tasks/99", {"title": "x" * 100_000})
    late.request("DELETE", "/tasks/99")
    assert len(late.get_json(log=True)) - len(late.get_json()) < 2**20
    assert not graded.grade(early)
    assert "may have dropped a forbidden call" in graded.grade(late).unmodelled[0]


def test_a_damaged_log_is_bad_input():
    graded = task(CLOSE)
    with pytest.raises(StateError, match="/log/calls/0/method"):
        graded.grade(played(graded, todo("a")).get() | {"log": {"calls": [{"tool": "x"}]}})


@pytest.mark.parametrize("name", ["gitea", "netbox", "json_server"])
def test_a_diff_is_what_comparing_the_whole_states_gives(name):
    def rows(episode):
        return {(row["collection"], row["id"]): row["fields"] for row in episode.get()["entities"]}

    episode, changed = environment(name).episode(), 0
    writes = [record for record in environment(name).capture.records if record.method != "GET"]
    for first in range(0, len(writes), 2):
        episode.add(episode.get())
        before = rows(episode)
        for record in writes[first : first + 2]:
            with contextlib.suppress(Refusal):
                episode.request(record.method, record.path, record.body)
        after, diff = rows(episode), episode.diff()
        found = {kind: {(r["collection"], r["id"]) for r in diff[kind] if "id" in r} for kind in diff}
        assert found["added"] == after.keys() - before.keys()
        assert found["removed"] == before.keys() - after.keys()
        assert found["changed"] == {key for key in before.keys() & after.keys() if before[key] != after[key]}
        changed += len(found["changed"])
    assert changed > 5
