"""Filtered updates, bulk calls and batches at their edges, and the rarer constraints."""

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, ids, refusal


def task(id_, owner, state="open"):
    return {"id": id_, "owner": owner, "state": state}


TASKS = [task(1, "ann"), task(2, "bob"), task(3, "ann"), task(4, "cyd")]


def closing(closed, answers=False):
    after = [each | {"state": "shut"} if each["id"] in closed else each for each in TASKS]
    script = Script().browse("/tasks", TASKS).get("/tasks?owner=bob", [TASKS[1]])
    script.patch("/tasks?owner=ann", {"state": "shut"}, [after[0], after[2]] if answers else None)
    return script.get("/tasks", after).get("/tasks/1", after[0]).episode()


@pytest.mark.parametrize("answers", [False, True])
def test_a_filtered_update_changes_what_the_filter_lists(answers):
    episode = closing({1, 3}, answers)
    answer = episode.request("PATCH", "/tasks?owner=cyd", {"state": "held"})
    assert answer.body == [task(4, "cyd", "held")] if answers else answer.status == 204
    assert fresh(episode, "/tasks") == [*TASKS[:3], task(4, "cyd", "held")]


def test_a_filtered_update_that_matches_nothing_changes_nothing():
    episode = closing({1, 3}, answers=True)
    assert episode.request("PATCH", "/tasks?owner=dan", {"state": "held"}).body == []
    assert fresh(episode, "/tasks") == TASKS


def test_a_filtered_update_needs_its_filter():
    assert refusal(closing({1, 3}), "PATCH", "/tasks", {"state": "held"}).code == "invalid_argument"


@pytest.mark.parametrize("answers", [False, True])
def test_a_filtered_update_that_changed_more_than_its_filter_is_not_trusted(answers):
    episode = closing({1, 2, 3}, answers)
    assert declines(episode, "PATCH", "/tasks?owner=cyd", {"state": "held"}) or declines(episode, "GET", "/tasks/2")


def test_a_filter_that_no_list_explains_selects_nothing():
    script = Script().get("/tasks/1", TASKS[0]).get("/tasks/2", TASKS[1])
    script.patch("/tasks?owner=ann", {"state": "shut"}).get("/tasks/1", task(1, "ann", "shut"))
    assert script.plan("patch_tasks").reason == "no-state-target"


def test_a_delete_by_a_range_is_learned_from_what_vanished():
    script = Script().browse("/tasks", TASKS).get("/tasks?id_lt=2", TASKS[:1])
    episode = script.delete("/tasks?id_lt=3").get("/tasks", TASKS[2:]).episode()
    episode.request("DELETE", "/tasks?id_lt=4")
    assert ids(episode, "/tasks") == [4]


def test_a_filtered_write_is_refused_beyond_what_the_capture_listed():
    script = Script().get("/tasks?owner=ann", [TASKS[0], TASKS[2]]).get("/tasks?owner=bob", [TASKS[1]])
    episode = script.delete("/tasks?owner=ann").get("/tasks?owner=ann", []).episode()
    assert episode.request("DELETE", "/tasks?owner=bob").status == 204
    assert refusal(episode, "DELETE", "/tasks?owner=cyd").code == "not_modelled"


def importing():
    made = [task(5, "dan"), task(6, "eve")]
    script = Script().browse("/tasks", TASKS).post("/import", [{"owner": "dan"}, {"owner": "eve"}], {"ok": True})
    return script.get("/tasks", TASKS + made).get("/tasks/6", made[1]).episode()


def test_an_array_sent_elsewhere_creates_the_entities_that_a_list_then_shows():
    episode = importing()
    episode.request("POST", "/import", [{"owner": "fay"}])
    assert fresh(episode, "/tasks") == [*TASKS, task(5, "fay")]


@pytest.mark.parametrize("body", [[], {"owner": "fay"}])
def test_a_bulk_write_takes_only_an_array_that_is_not_empty(body):
    assert refusal(importing(), "POST", "/import", body).code == "invalid_body"


def test_an_array_that_no_read_shows_afterwards_creates_nothing():
    script = Script().browse("/tasks", TASKS).post("/import", [{"owner": "dan"}], {"ok": True}).get("/tasks", TASKS)
    assert script.plan("post_import").reason == "no-state-target"


def request(id_, state):
    return {"method": "PATCH", "path": f"/tasks/{id_}", "body": {"state": state}}


def batching():
    script = Script().browse("/tasks", TASKS).get("/tasks/9", {"error": "gone"}, 404)
    script.update("/tasks/1", {"state": "shut"}, task(1, "ann", "shut"))
    answer = {"responses": [{"status": 200, "body": task(2, "bob", "held")}]}
    script.post("/batch", {"requests": [request(2, "held")]}, answer, 200)
    return script.get("/tasks/2", task(2, "bob", "held")).episode()


@pytest.mark.parametrize(
    ("requests", "code"),
    [
        ([], "invalid_body"),
        ([{"path": "/tasks/1"}], "invalid_body"),
        ([request(1, "held"), {"method": "GET", "path": "/tasks/1"}], "not_modelled"),
        ([request(1, "held"), request(9, "held")], "not_modelled"),
    ],
)
def test_a_batch_with_a_request_that_cannot_run_changes_nothing(requests, code):
    episode = batching()
    assert refusal(episode, "POST", "/batch", {"requests": requests}).code == code
    assert episode.request("POST", "/batch", {"requests": [request(1, "held")]}).status == 200


def put_once(rejected):
    script = Script().browse("/tasks", TASKS)
    for made in (task(15, "dan"), task(19, "eve")):
        script.put(f"/tasks/{made['id']}", {"owner": made["owner"]}, made, 201).get(f"/tasks/{made['id']}", made)
    return (script.put("/tasks/1", {"owner": "fay"}, {"error": "exists"}, 409) if rejected else script).episode()


def test_a_put_that_only_creates_answers_a_held_name_as_the_application_did():
    episode = put_once(rejected=True)
    answer = episode.request("PUT", "/tasks/2", {"owner": "gus"})
    assert (answer.status, answer.body) == (409, {"error": "exists"})
    assert fresh(episode, "/tasks") == TASKS


def test_a_put_that_only_creates_refuses_a_held_name_whose_answer_is_unknown():
    assert refusal(put_once(rejected=False), "PUT", "/tasks/2", {"owner": "gus"}).code == "duplicate_entity"


def test_a_rejection_that_nothing_explains_bars_only_that_very_call():
    script = Script().browse("/tasks", TASKS).update("/tasks/1", {"state": "shut"}, task(1, "ann", "shut"))
    episode = script.patch("/tasks/2", {"state": "shut"}, {"error": "no"}, 422).episode()
    assert refusal(episode, "PATCH", "/tasks/2", {"state": "shut"}).code == "not_modelled"
    assert episode.request("PATCH", "/tasks/3", {"state": "shut"}).status == 200


def test_a_create_that_answered_with_a_held_entity_makes_no_second_one():
    held = [{"id": 1, "name": "hot"}, {"id": 2, "name": "new"}]
    script = Script().browse("/tags", held).create("/tags", {"name": "old"}, {"id": 3, "name": "old"})
    episode = script.post("/tags", {"name": "hot"}, held[0]).episode()
    assert refusal(episode, "POST", "/tags", {"name": "new"}).code == "not_modelled"
    assert episode.request("POST", "/tags", {"name": "big"}).body == {"id": 3, "name": "big"}


def test_a_write_takes_a_query_argument_only_as_recorded():
    script = Script().browse("/tasks", TASKS).delete("/tasks/1?force=true").get("/tasks", TASKS[1:])
    episode = script.episode()
    assert refusal(episode, "DELETE", "/tasks/2?force=false").code == "invalid_argument"
    episode.request("DELETE", "/tasks/2?force=true")
    assert ids(episode, "/tasks") == [1, 3, 4]


def test_a_write_to_a_document_takes_a_query_argument_only_as_recorded():
    script = Script().get("/settings", {"theme": "dark", "size": 1}).patch("/settings?notify=no", {"theme": "pale"})
    episode = script.get("/settings", {"theme": "pale", "size": 1}).episode()
    assert refusal(episode, "PATCH", "/settings?notify=yes", {"size": 2}).code == "invalid_argument"
    episode.request("PATCH", "/settings?notify=no", {"size": 2})
    assert fresh(episode, "/settings") == {"theme": "dark", "size": 2}
