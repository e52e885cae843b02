"""Ids in the query or body, bulk writes, actions, side effects and soft deletes."""

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, ids, note, refusal

NOTES = [note(1, "milk"), note(2, "eggs", True), note(3, "tea"), note(4, "jam")]
MILK, EGGS, TEA, JAM = NOTES
NOTHING = {"added": [], "changed": [], "removed": []}


def notes():
    return Script().browse("/notes", NOTES)


def procedures(after):
    script = Script().get("/notes/list", {"notes": NOTES})
    script.get("/notes/get?note_id=1", {"note": MILK}).get("/notes/get?note_id=2", {"note": EGGS})
    script.post("/notes/update", {"note_id": 1, "title": "oat"}, {}, 200).get("/notes/get?note_id=1", {"note": after})
    return script.get("/notes/list", {"notes": [after, *NOTES[1:]]}).episode()


def test_an_id_in_the_query_or_the_body_names_the_entity():
    episode = procedures(note(1, "oat"))
    episode.request("POST", "/notes/update", {"note_id": 3, "title": "chai"})
    assert fresh(episode, "/notes/get?note_id=3") == {"note": note(3, "chai")}
    assert refusal(episode, "POST", "/notes/update", {"note_id": 9, "title": "x"}).code == "missing_entity"
    assert refusal(episode, "POST", "/notes/update", {"title": "x"}).code == "invalid_body"


def test_a_procedure_that_changed_nothing_is_not_served():
    assert declines(procedures(MILK), "POST", "/notes/update", {"note_id": 3, "title": "chai"})


def bulk_creates():
    made = [note(5, "ham"), note(6, "rye")]
    script = notes().post("/notes", [{"title": "ham"}, {"title": "rye"}], made).get("/notes", NOTES + made)
    return script.post("/notes", {"title": "milk"}, {"error": "title is taken"}, 409).episode()


def test_an_array_sent_to_the_collection_creates_each_element():
    episode = bulk_creates()
    answer = episode.request("POST", "/notes", [{"title": title} for title in "xyz"])
    assert answer.body == fresh(episode, "/notes")[4:] == [note(5, "x"), note(6, "y"), note(7, "z")]


@pytest.mark.parametrize("bad", [{"title": 7}, {}, {"title": "y", "pin": 1}, "y", None])
def test_one_bad_element_undoes_the_whole_bulk_create_and_uses_up_no_id(bad):
    episode = bulk_creates()
    assert refusal(episode, "POST", "/notes", [{"title": "x"}, bad]).code == "invalid_body"
    assert episode.request("POST", "/notes", [{"title": "x"}]).body == [note(5, "x")]


@pytest.mark.parametrize("taken", ["eggs", "x"])
def test_one_element_that_breaks_a_constraint_undoes_the_whole_bulk_create(taken):
    episode = bulk_creates()
    assert episode.request("POST", "/notes", [{"title": "x"}, {"title": taken}]).status == 409
    assert episode.diff() == NOTHING


def test_an_array_is_refused_where_only_single_creates_were_recorded():
    episode = notes().create("/notes", {"title": "ham"}, note(5, "ham")).episode()
    assert refusal(episode, "POST", "/notes", [{"title": "x"}]).code == "invalid_body"


def bulk_updates(after):
    script = notes().put("/notes", {"IDs": [1, 3], "done": True}, "ok").get("/notes", after)
    return script.put("/notes", {"IDs": [2], "done": False}, "ok").get("/notes/2", note(2, "eggs")).episode()


def test_a_list_of_ids_updates_each_or_none_and_answers_its_plain_text():
    episode = bulk_updates([note(1, "milk", True), EGGS, note(3, "tea", True), JAM])
    assert refusal(episode, "PUT", "/notes", {"IDs": [4, 9], "done": True}).code == "missing_entity"
    answer = episode.request("PUT", "/notes", {"IDs": [3, 4], "done": True})
    assert (answer.body, answer.content_type, answer.is_json) == ("ok", "text/plain", False)
    assert [each["done"] for each in fresh(episode, "/notes")] == [False, True, True, True]


def test_a_list_of_ids_that_changed_other_entities_too_is_not_trusted():
    episode = bulk_updates([each | {"done": True} for each in NOTES])
    assert declines(episode, "PUT", "/notes", {"IDs": [3], "done": True}) or declines(episode, "GET", "/notes")


def test_a_delete_with_a_filter_removes_what_the_filter_lists():
    script = notes().get("/notes?done=true", [EGGS]).delete("/notes?done=true").get("/notes", [MILK, TEA, JAM])
    episode = script.episode()
    assert refusal(episode, "DELETE", "/notes").code == "invalid_argument"
    episode.request("DELETE", "/notes?done=false")
    assert ids(episode, "/notes") == [2]


def test_a_delete_that_took_more_than_its_filter_is_not_served():
    script = notes().get("/notes?done=true", [EGGS]).delete("/notes?done=true").get("/notes", [JAM])
    assert declines(script.episode(), "DELETE", "/notes?done=false")


def acted(*outcomes):
    script = notes()
    for outcome in outcomes:
        script.post(f"/notes/{outcome['id']}/tick", None, outcome, 200).get(f"/notes/{outcome['id']}", outcome)
    return script.episode()


@pytest.mark.parametrize(("second", "expected"), [(True, [True, True]), (False, [True, False])], ids=["set", "toggle"])
def test_an_action_sets_or_toggles_as_its_calls_show(second, expected):
    episode = acted(note(1, "milk", True), note(2, "eggs", second))
    assert [episode.request("POST", "/notes/3/tick").body["done"] for _ in range(2)] == expected


def test_an_action_whose_calls_follow_no_rule_is_not_served():
    assert declines(acted(note(1, "k7"), note(3, "zebra")), "POST", "/notes/4/tick")


def pools(second_brings_one):
    def pool(id_, name):
        return {"id": id_, "name": name}

    def queue(id_, pool_id):
        return {"id": id_, "label": "default", "pool_id": pool_id}

    queues = [queue(21, 1), queue(22, 2)]
    script = Script().browse("/pools", [pool(1, "a"), pool(2, "b")]).browse("/queues", queues)
    script.create("/pools", {"name": "c"}, pool(3, "c")).get("/queues", [*queues, queue(23, 3)])
    script.create("/pools", {"name": "d"}, pool(4, "d"))
    return script.get("/queues", [*queues, queue(23, 3), *[queue(24, 4)] * second_brings_one]).episode()


def test_a_create_brings_the_entity_that_it_always_brought():
    episode = pools(second_brings_one=True)
    assert refusal(episode, "POST", "/pools", {"name": 7}).code == "invalid_body"
    episode.request("POST", "/pools", {"name": "x"})
    assert fresh(episode, "/queues")[2:] == [{"id": 23, "label": "default", "pool_id": 3}]


def test_an_entity_that_came_only_once_is_not_promised():
    episode = pools(second_brings_one=False)
    assert declines(episode, "POST", "/pools", {"name": "x"}) or declines(episode, "GET", "/queues")


def test_an_update_that_appends_a_numbered_entry_to_a_field_is_withheld():
    def issue(id_, *texts):
        return {"id": id_, "journals": [{"id": number, "notes": text} for number, text in texts]}

    script = Script().browse("/issues", [issue(1, (7, "opened")), issue(2)])
    script.put("/issues/1", {"notes": "looked at it"}).get("/issues/1", issue(1, (7, "opened"), (8, "looked at it")))
    script.put("/issues/2", {"notes": "cannot repeat"}).get("/issues/2", issue(2, (9, "cannot repeat")))
    assert script.plan("put_issues_by_id").reason == "unexplained-change"


def queued(*numbers):
    script = notes()
    for row, number in zip(NOTES, numbers, strict=False):
        script.patch(f"/notes/{row['id']}", {"title": row["title"] + "s"}, {"job_id": number}, 202)
        script.get(f"/notes/{row['id']}", row | {"title": row["title"] + "s"})
    return script.episode()


def test_each_write_answers_with_the_next_job_number():
    episode = queued(41, 42, 43)
    assert [episode.request("PATCH", "/notes/4", {"title": title}).body["job_id"] for title in "xy"] == [41, 42]


def test_numbers_that_follow_no_order_are_labelled():
    assert declines(queued(41, 7, 19), "PATCH", "/notes/4", {"title": "x"})


def test_a_soft_delete_leaves_the_list_and_stays_readable():
    rows = [each | {"deleted": False} for each in NOTES]
    script = Script().browse("/notes", rows).delete("/notes/1").get("/notes/1", MILK | {"deleted": True})
    episode = script.delete("/notes/2").get("/notes/2", EGGS | {"deleted": True}).get("/notes", rows[2:]).episode()
    episode.request("DELETE", "/notes/3")
    assert fresh(episode, "/notes/3") == TEA | {"deleted": True}
    assert ids(episode, "/notes") == [1, 2, 4]


def test_a_delete_that_a_plain_text_absence_confirms_is_no_soft_one():
    script = Script().browse("/notes", [each | {"deleted": False} for each in NOTES]).delete("/notes/1")
    episode = script.get("/notes/1", "no such note", 404).episode()
    episode.request("DELETE", "/notes/3")
    answer = episode.request("GET", "/notes/3")
    assert (answer.status, answer.body, answer.state["view"]) == (404, "no such note", "missing")


def test_a_batch_of_requests_applies_all_or_none():
    def batch(*titles):
        return {"requests": [{"method": "PATCH", "path": f"/notes/{id_}", "body": {"title": t}} for id_, t in titles]}

    oat, ham = note(1, "oat"), note(3, "ham")
    results = {"responses": [{"status": 200, "path": "/notes/3", "body": ham}]}
    script = notes().update("/notes/1", {"title": "oat"}, oat).post("/batch", batch((3, "ham")), results, 200)
    episode = script.get("/notes/3", ham).episode()
    assert refusal(episode, "POST", "/batch", batch((1, "x"), (9, "y"))).code == "missing_entity"
    answer = episode.request("POST", "/batch", batch((1, "x"), (4, "y")))
    assert [each["body"] for each in answer.body["responses"]] == [note(1, "x"), note(4, "y")]
    assert fresh(episode, "/notes") == [note(1, "x"), EGGS, TEA, note(4, "y")]


def test_a_delete_leaves_a_tombstone_that_one_list_still_shows():
    rows = [each | {"stage": "active"} for each in NOTES]
    gone = [each | {"stage": "deleted"} for each in NOTES]
    script = Script().browse("/notes", rows).get("/notes?stage=deleted", [])
    for count in (1, 2):
        script.delete(f"/notes/{count}").get("/notes", rows[count:]).get("/notes?stage=deleted", gone[:count])
    episode = script.episode()
    episode.request("DELETE", "/notes/4")
    assert (ids(episode, "/notes"), fresh(episode, "/notes?stage=deleted")) == ([1, 2, 3], gone[3:])
