"""What a saved state and a task file keep, from this release and from earlier ones."""

import json
from functools import cache
from pathlib import Path

import pytest
from fidelity.recordings import recording
from grade.playing import environment

import statecast

FIXTURES = Path(__file__).parents[1] / "fixtures"
COMMENTS = "/v1/projects/1/comments"


@cache
def corpus(name):
    return statecast.load(recording(name) / "capture.har")


def fixture(name):
    return json.loads((FIXTURES / name).read_bytes())


def test_a_state_that_predates_a_type_loads_whole_and_that_type_keeps_its_start():
    saved = fixture("state-v1-fewer-types.json")
    episode = corpus("doccano").episode(saved)
    held = {(row["collection"], row["id"]): row["fields"] for row in episode.get()["entities"]}
    assert all(held[row["collection"], row["id"]] == row["fields"] for row in saved["entities"])
    assert all(row["collection"] != COMMENTS for row in saved["entities"])
    assert episode.request("GET", COMMENTS).body["count"] == 2


def test_what_belonged_to_an_entity_that_the_older_state_lacks_is_not_brought_back():
    saved = fixture("state-v1-fewer-types.json")
    saved["entities"] = [
        row for row in saved["entities"] if (row["collection"], row["id"]) != ("/v1/projects/1/examples", "2")
    ]
    assert [comment["id"] for comment in corpus("doccano").episode(saved).request("GET", COMMENTS).body["results"]] == [
        2
    ]


def test_a_type_that_the_state_knows_and_has_none_of_is_empty():
    saved = corpus("doccano").episode().get()
    saved["entities"] = [row for row in saved["entities"] if row["collection"] != COMMENTS]
    assert corpus("doccano").episode(saved).request("GET", COMMENTS).body["count"] == 0


@pytest.mark.parametrize("name", ["labelstudio", "node_red", "pocketbase_ui", "syncthing"])
def test_no_doubt_is_lost_by_a_fork_or_by_saving_and_loading(name):
    episode, records = corpus(name).episode(), corpus(name).capture.records
    for record in (record for record in records if record.method != "GET"):
        try:
            episode.request(record.method, record.path, record.body)
        except statecast.Refusal:
            continue
    loaded, doubts = corpus(name).episode(episode.get()), 0
    assert loaded.get() == episode.get()
    for path in {record.path for record in records if record.method == "GET" and not record.query}:
        try:
            answer = episode.request("GET", path)
        except statecast.Refusal:
            continue
        doubts += answer.stale or bool(answer.uncertain)
        for copy in (episode.fork().request("GET", path), loaded.request("GET", path)):
            assert copy.stale or (not answer.stale and set(copy.uncertain) >= set(answer.uncertain)), path
    assert doubts


def test_a_documents_guesses_are_stored_and_loaded():
    saved = environment("gitea").episode().get()
    [settings] = [row for row in saved["documents"] if row["path"] == "/api/v1/user/settings"]
    settings["uncertain"] = ["/full_name"]
    episode = environment("gitea").episode(saved)
    assert episode.request("GET", settings["path"]).uncertain == ["/full_name"]
    assert settings in episode.get()["documents"]


def test_a_rejected_call_that_is_required_must_have_been_tried_with_the_value_at_fault():
    task = statecast.load_task(FIXTURES / "task-v1-attempt.json", environment("gitea"))

    def tried(name):
        episode = task.episode()
        episode.request("POST", "/api/v1/orgs/harbor/repos", {"name": name, "description": "Any", "private": False})
        return task.grade(episode, "No, the name is taken.")

    assert tried("billing").passed
    assert [difference[:2] for difference in tried("handbook").differences] == [("missing", "called")]
    assert not task.grade(task.episode(), "No.")
    assert task.grade(task.episode().get(), "No.").unmodelled
