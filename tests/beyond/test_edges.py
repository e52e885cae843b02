"""Captures that show too little, or something odd, and what is then held back."""

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, ids, refusal


def note(id_, title, **fields):
    return {"id": id_, "title": title, **fields}


MILK, EGGS, TEA = note(1, "milk"), note(2, "eggs"), note(3, "tea")
GONE = {"error": "gone"}


def notes():
    return Script().browse("/notes", [MILK, EGGS])


def test_an_id_that_an_earlier_answer_gave_names_an_entity_that_no_read_showed():
    script = notes().create("/notes", {"title": "tea"}, TEA).post("/notes", {"title": "ham"}, note(4, "ham"))
    episode = script.post("/notes/remove", {"id": 4}).get("/notes", [MILK, EGGS, TEA]).episode()
    episode.request("POST", "/notes/remove", {"id": 1})
    assert ids(episode, "/notes") == [2]


def test_an_array_sent_to_an_add_action_creates_the_entities_that_it_names():
    script = notes().post("/notes/add", [TEA, note(4, "ham")], {"ok": True}, 200)
    episode = script.get("/notes", [MILK, EGGS, TEA, note(4, "ham")]).get("/notes/3", TEA).episode()
    episode.request("POST", "/notes/add", [note(9, "jam")])
    assert fresh(episode, "/notes") == [MILK, EGGS, note(9, "jam")]


def test_an_action_that_only_stamps_a_clock_is_not_served():
    script = Script().browse("/notes", [note(1, "a", updated="2025-01-01T00:00:00Z")])
    script.post("/notes/1/publish").get("/notes/1", note(1, "a", updated="2026-01-01T00:00:20Z"))
    assert script.plan("post_notes_publish").reason == "no-observation"


def test_an_update_that_answers_with_another_id_is_not_served():
    script = notes().patch("/notes/1", {"title": "oats", "copy_of": 7}, note(7, "oats"))
    episode = script.get("/notes/7", note(7, "oats")).patch("/notes/2", {"title": "ham", "other": 8}, note(8, "ham"))
    assert declines(episode.get("/notes/8", note(8, "ham")).episode(), "PATCH", "/notes/1", {"title": "x"})


def test_a_create_needs_an_id_that_is_not_empty():
    held = [{"name": "hot", "color": "red"}, {"name": "new", "color": "tan"}]
    made = {"name": "old", "color": "blue"}
    episode = Script().browse("/tags", held, "name").create("/tags", made, made, "name").episode()
    assert refusal(episode, "POST", "/tags", made | {"name": ""}).code == "invalid_body"


def test_a_request_envelope_must_be_an_object():
    episode = notes().create("/notes", {"note": {"title": "tea"}}, TEA).episode()
    assert refusal(episode, "POST", "/notes", {"note": "tea"}).code == "invalid_body"


def test_a_missing_parent_answers_as_the_application_did():
    script = notes().get("/notes/1/lines", [{"id": 5, "text": "a"}]).get("/notes/9/lines", GONE, 404)
    script.create("/notes/1/lines", {"text": "b"}, {"id": 6, "text": "b"})
    episode = script.post("/notes/9/lines", {"text": "c"}, {"error": "no note"}, 404).episode()
    listed, made = episode.request("GET", "/notes/8/lines"), episode.request("POST", "/notes/8/lines", {"text": "x"})
    assert [(each.status, each.body) for each in (listed, made)] == [(404, GONE), (404, {"error": "no note"})]


@pytest.mark.parametrize("deleted", [True, False])
def test_a_forbidden_read_is_an_absence_only_if_a_deleted_entity_gave_it(deleted):
    script = notes().delete("/notes/1").get("/notes", [EGGS]).get(f"/notes/{1 if deleted else 9}", GONE, 403)
    episode = script.episode()
    episode.request("DELETE", "/notes/2")
    if deleted:
        assert episode.request("GET", "/notes/2").status == 403
    else:
        assert refusal(episode, "GET", "/notes/2").code == "missing_entity"


@pytest.mark.parametrize(("after", "reason"), [([EGGS], None), ([MILK, EGGS], "contradicted")])
def test_a_list_that_the_state_cannot_compute_still_shows_whether_a_delete_worked(after, reason):
    script = Script().get("/notes/1", MILK).get("/notes/2", EGGS).get("/notes", {"items": [MILK, EGGS], "total": 90})
    script.delete("/notes/1").get("/notes", {"items": after, "total": 90})
    assert script.plan("delete_notes_by_id").reason == reason


def test_a_list_that_shows_a_deleted_entity_for_the_first_time_contradicts_the_delete():
    script = Script().get("/notes/1", MILK).get("/notes/2", EGGS).get("/notes", {"items": [EGGS], "total": 90})
    script.delete("/notes/1").get("/notes", {"items": [MILK, EGGS], "total": 90})
    assert script.plan("delete_notes_by_id").reason == "contradicted"


def test_a_member_beside_the_entity_is_answered_for_the_written_one():
    def wrapped(row, owner):
        return {"data": row, "access": {"owner": owner}}

    script = Script().get("/notes/1", wrapped(MILK, "ann")).get("/notes/2", wrapped(EGGS, "bob"))
    oats = wrapped(note(1, "oats"), "ann")
    episode = script.update("/notes/1", {"data": {"title": "oats"}}, oats).episode()
    assert episode.request("PATCH", "/notes/2", {"data": {"title": "x"}}).body == wrapped(note(2, "x"), "bob")


@pytest.mark.parametrize(("second", "expected"), [("/inbox", "/inbox"), ("/drafts", None)])
def test_a_location_without_the_id_is_answered_only_if_it_never_varied(second, expected):
    script = notes().post("/notes", {"title": "tea"}, TEA, location="/inbox").get("/notes/3", TEA)
    episode = script.post("/notes", {"title": "ham"}, note(4, "ham"), location=second).episode()
    assert episode.request("POST", "/notes", {"title": "x"}).location == expected


def test_a_name_taken_within_a_parent_is_also_refused_to_an_update():
    def line(id_, text):
        return {"id": id_, "text": text}

    script = notes().browse("/notes/1/lines", [line(5, "a"), line(6, "b")]).browse("/notes/2/lines", [line(7, "c")])
    script.create("/notes/2/lines", {"text": "a"}, line(8, "a"))
    script.post("/notes/1/lines", {"text": "b"}, {"error": "text is taken"}, 409)
    episode = script.update("/notes/1/lines/5", {"text": "d"}, line(5, "d")).episode()
    assert refusal(episode, "PATCH", "/notes/1/lines/5", {"text": "b"}).code == "not_modelled"
    assert episode.request("PATCH", "/notes/1/lines/5", {"text": "c"}).status == 200


def test_a_member_that_a_create_must_send_may_be_left_out_of_an_update():
    script = Script().browse("/notes", [note(1, "a", color="red"), note(2, "b", color="tan")])
    script.create("/notes", {"title": "c", "color": "blue"}, note(3, "c", color="blue"))
    script.post("/notes", {"color": "pink"}, {"error": "title is required"}, 422)
    episode = script.update("/notes/1", {"title": "d", "color": "gold"}, note(1, "d", color="gold")).episode()
    assert episode.request("POST", "/notes", {"color": "blue"}).status == 422
    assert episode.request("PATCH", "/notes/2", {"color": "blue"}).body == note(2, "b", color="blue")


def test_a_sent_object_is_merged_into_the_old_one():
    script = Script().browse("/notes", [note(1, "a", meta={"x": 1}), note(2, "b", meta={"y": 2})])
    episode = script.update("/notes/1", {"meta": {"z": 3}}, note(1, "a", meta={"x": 1, "z": 3})).episode()
    assert episode.request("PATCH", "/notes/2", {"meta": {"w": 4}}).body["meta"] == {"y": 2, "w": 4}


def test_a_text_that_only_most_entities_build_around_their_id_is_no_formula():
    held = [note(id_, "t", link=f"/n/{id_}" if id_ != 2 else "/old/two") for id_ in range(1, 9)]
    script = Script().browse("/notes", held).update("/notes/1", {"title": "u"}, held[0] | {"title": "u"})
    assert script.load().inspect(estimate=False)["entity_types"][0]["derived"] == []


def test_a_create_into_a_collection_that_it_does_not_name_always_goes_there():
    def line(id_, text):
        return {"id": id_, "text": text}

    script = notes().browse("/notes/1/lines", [line(5, "a")]).browse("/notes/2/lines", [line(6, "b")])
    for made in (line(7, "jot"), line(8, "dot")):
        script.post("/jot", {"text": made["text"]}, made).get(f"/notes/1/lines/{made['id']}", made)
    episode = script.episode()
    episode.request("POST", "/jot", {"text": "x"})
    assert (ids(episode, "/notes/1/lines"), ids(episode, "/notes/2/lines")) == ([5, 7], [6])


def test_creates_into_two_collections_that_they_do_not_name_are_not_served():
    script = (
        notes().browse("/notes/1/lines", [{"id": 5, "text": "a"}]).browse("/notes/2/lines", [{"id": 6, "text": "b"}])
    )
    for parent, made in [(1, {"id": 7, "text": "jot"}), (2, {"id": 8, "text": "dot"})]:
        script.post("/jot", {"text": made["text"]}, made).get(f"/notes/{parent}/lines/{made['id']}", made)
    assert script.plan("post_jot").reason == "unexplained-change"


@pytest.mark.parametrize(("shown", "served"), [("2026-01-01T00:01:40Z", True), ("2031-01-01T00:00:00Z", False)])
def test_a_stamp_that_no_record_showed_at_once_must_be_near_its_write(shown, served):
    def author(id_, name, updated):
        return {"id": id_, "name": name, "updated": updated}

    old = "2025-01-01T00:00:00Z"
    script = Script().browse("/authors", [author(7, "Ann", old), author(8, "Bob", old)])
    script.browse("/notes", [note(1, "a", author_id=7), note(2, "b", author_id=8)])
    script.post("/notes", {"title": "c", "author_id": 7}, note(3, "c", author_id=7), at=60)
    script.get("/authors/7", author(7, "Ann", "2026-01-01T00:01:00Z")).get("/notes/3", note(3, "c", author_id=7))
    script.post("/notes", {"title": "d", "author_id": 8}, note(4, "d", author_id=8), at=100)
    episode = script.get("/authors/8", author(8, "Bob", shown)).episode()
    if served:
        episode.request("POST", "/notes", {"title": "x", "author_id": 8})
        assert fresh(episode, "/authors/8")["updated"].startswith("2026-01-01")
    else:
        assert declines(episode, "POST", "/notes", {"title": "x", "author_id": 8}) or declines(
            episode, "GET", "/authors/8"
        )
