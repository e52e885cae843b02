"""The initial state, views, replay and staleness."""

import pytest
from builder import StrictCapture as Capture
from serving.samples import NOT_FOUND, declines, fresh, ids, note, notebook, refusal

MILK, EGGS, TEA = note(1, "milk"), note(2, "eggs", True), note(3, "tea")


def held(capture):
    return [each["fields"] for each in capture.load().episode().get()["entities"]]


def with_create(capture):
    return capture.post("/notes", {"title": "tea"}, TEA).get("/notes/3", TEA).load().episode()


@pytest.mark.parametrize("wrap", [lambda e: e, lambda e: {"note": e}, lambda e: [e], lambda e: {"rows": [e]}])
def test_an_entity_is_found_at_the_root_in_a_member_or_in_an_array_of_one(wrap):
    capture = Capture().get("/notes/1", wrap(MILK)).get("/notes/2", wrap(EGGS))
    assert held(capture) == [MILK, EGGS]
    assert fresh(capture.load().episode(), "/notes/2") == wrap(EGGS)


def test_the_id_field_is_the_one_that_repeats_the_path_value():
    capture = Capture().get("/notes/7", {"id": 1, "number": 7}).get("/notes/8", {"id": 2, "number": 8})
    assert capture.load().episode().get()["types"] == [{"collection_template": "/notes", "id_field": "number"}]


@pytest.mark.parametrize(
    ("rows", "id_field"),
    [
        ([{"name": "a", "UID": "x"}, {"name": "b", "UID": "y"}], "UID"),
        ([{"key": "same", "slug": "a"}, {"key": "same", "slug": "b"}], "slug"),
        ([{"text": "a", "tagId": 1}, {"text": "b", "tagId": 2}], "tagId"),
    ],
)
def test_a_list_alone_takes_the_first_usual_name_with_distinct_values(rows, id_field):
    assert Capture().get("/tags", rows).load().episode().get()["types"][0]["id_field"] == id_field


def test_a_write_ends_the_initial_window_only_under_its_own_root():
    capture = Capture().get("/notes/1", MILK).post("/mail", {"to": "ada"}).get("/notes/2", EGGS)
    assert held(capture.patch("/notes/1", {"done": True}).get("/notes/3", TEA)) == [MILK, EGGS]


def test_a_rejected_write_ends_no_window():
    capture = Capture().get("/notes/1", MILK).post("/notes", {}, {"error": "title"}, 422).get("/notes/2", EGGS)
    assert held(capture) == [MILK, EGGS]


def test_a_read_still_running_when_the_write_began_is_not_initial():
    capture = Capture().get("/notes/1", MILK).get("/notes", [MILK, TEA], at=10, seconds=5)
    assert held(capture.post("/notes", {"title": "tea"}, TEA, at=11)) == [MILK]


def test_sightings_merge_and_each_view_shows_its_own_fields():
    capture = Capture().get("/notes", [{"id": 1, "title": "milk", "rank": 4}]).get("/notes/1", MILK)
    episode = capture.load().episode()
    assert held(capture) == [MILK | {"rank": 4}]
    assert fresh(episode, "/notes") == [{"id": 1, "title": "milk", "rank": 4}]
    assert fresh(episode, "/notes/1") == MILK


def test_the_item_read_wins_and_the_list_keeps_its_own_value():
    capture = Capture().get("/notes/1", note(1, "milk and more")).get("/notes", [note(1, "milk…")])
    episode = capture.load().episode()
    episode.add(episode.get())
    assert held(capture) == [note(1, "milk and more")]
    assert episode.request("GET", "/notes").body == [note(1, "milk…")]


def test_entities_keep_the_order_of_a_list_that_showed_them_all():
    assert held(Capture().get("/notes/1", MILK).get("/notes", [EGGS, TEA, MILK])) == [EGGS, TEA, MILK]


def test_a_field_that_changes_with_no_write_does_not_fail_a_check():
    capture = Capture().get("/notes/1", MILK | {"views": 5}).get("/notes/1", MILK | {"views": 9})
    capture.patch("/notes/1", {"title": "oat"}, note(1, "oat")).get("/notes/1", note(1, "oat") | {"views": 14})
    assert capture.plan("patch_notes_by_id").served


def test_an_envelope_member_that_each_response_mints_does_not_fail_a_view():
    capture = (
        Capture().get("/notes/1", {"trace": "a81f", "note": MILK}).get("/notes/2", {"trace": "77c0", "note": EGGS})
    )
    assert fresh(capture.load().episode(), "/notes/1")["note"] == MILK


def test_a_document_is_the_latest_initial_value():
    episode = Capture().get("/status", {"load": 1}).get("/status", {"load": 2}).load().episode()
    assert episode.get()["documents"] == [{"path": "/status", "value": {"load": 2}}]


def test_a_capture_without_times_takes_its_clock_from_its_bodies():
    capture = Capture().get("/notes/1", MILK | {"at": "2021-03-04T05:06:07Z"})
    del capture.entries[0]["startedDateTime"]
    assert capture.load().inspect(estimate=False)["write_clock"].startswith("2021-03-04T05:06:0")


def test_writes_and_reads_say_where_they_came_from():
    episode = notebook().load().episode()
    about = {"source": "state", "type": "/notes", "collection": "/notes", "id": "3"}
    assert episode.request("POST", "/notes", {"title": "x"}).state == about | {"view": "create"}
    assert episode.request("GET", "/notes/3").state == about | {"view": "item"}
    assert episode.request("PATCH", "/notes/3", {"done": True}).state == about | {"view": "update"}
    assert episode.request("DELETE", "/notes/3").state == about | {"view": "delete"}
    written = episode.request("PATCH", "/settings", {"zone": "EET"})
    assert written.state == {"source": "state", "view": "document-write", "path": "/settings"}


def test_a_short_page_is_the_whole_collection_and_answers_a_call_with_no_query():
    episode = with_create(Capture().get("/notes?limit=50", [MILK, EGGS]).get("/notes/1", MILK))
    episode.request("POST", "/notes", {"title": "x"})
    answer = episode.request("GET", "/notes")
    assert [each["id"] for each in answer.body] == [1, 2, 3]
    assert (answer.state["membership"], answer.replay["exact_match"], answer.stale) == ("all", False, False)


@pytest.mark.parametrize(
    ("url", "answer"),
    [
        ("/notes?limit=2", [MILK, EGGS]),
        ("/notes", {"total": 40, "notes": [MILK, EGGS]}),
        ("/notes", {"has_more": True, "notes": [MILK, EGGS]}),
        ("/notes", {"next": "/notes?page=2", "notes": [MILK, EGGS]}),
        ("/notes?page=2", [MILK, EGGS]),
        ("/notes?offset=20&limit=20", [MILK, EGGS]),
    ],
)
def test_a_list_with_a_sign_of_more_keeps_its_members_and_goes_stale(url, answer):
    episode = with_create(Capture().get(url, answer).get("/notes/1", MILK))
    assert (episode.request("GET", url).body, episode.request("GET", url).stale) == (answer, False)
    episode.request("POST", "/notes", {"title": "x"})
    assert (episode.request("GET", url).body, episode.request("GET", url).stale) == (answer, True)


def test_a_page_never_holds_more_than_it_asked_for():
    episode = with_create(Capture().get("/notes?limit=3", [MILK, EGGS]).get("/notes/1", MILK))
    for title in "xy":
        episode.request("POST", "/notes", {"title": title})
    assert declines(episode, "GET", "/notes?limit=3") or ids(episode, "/notes?limit=3") == [1, 2, 3]


def test_a_collection_that_was_never_listed_is_not_answered_as_empty():
    episode = Capture().get("/books/1/notes", [MILK]).get("/books/1/notes/1", MILK).load().episode()
    assert refusal(episode, "GET", "/books/2/notes").code == "not_recorded"


def test_an_absence_in_a_collection_that_was_never_listed_stays_stale_after_a_write():
    capture = Capture().get("/notes/1", MILK).get("/notes/99", NOT_FOUND, 404)
    episode = (
        capture.patch("/notes/1", {"title": "oat"}, note(1, "oat")).get("/notes/1", note(1, "oat")).load().episode()
    )
    assert episode.request("GET", "/notes/2").stale
    episode.request("PATCH", "/notes/1", {"title": "soy"})
    assert episode.request("GET", "/notes/2").stale


def reports():
    capture = Capture().get("/reports/1?from=3&to=5", ["early"]).get("/reports/1?from=4&to=9", ["late"])
    return capture.get("/reports/2?from=1&to=2", ["other"]).load().episode()


def test_replay_prefers_the_same_query_in_any_order():
    answer = reports().request("GET", "/reports/1?to=5&from=%33")
    assert (answer.body, answer.replay) == (["early"], {"record_ordinal": 0, "exact_match": True})
    assert answer.state["source"] == "recording" and answer.state["reason"] and not answer.stale


def test_replay_falls_back_on_the_closest_query_and_says_so():
    answer = reports().request("GET", "/reports/1?from=3&to=6")
    assert (answer.body, answer.replay["exact_match"], answer.stale) == (["early"], False, True)


def test_replay_refuses_other_path_values_and_lists_the_recorded_ones():
    refused = refusal(reports(), "GET", "/reports/3")
    assert refused.code == "not_recorded" and '"1"; "2"' in refused.advice


def exporting():
    capture = Capture().get("/notes/export", "milk, eggs").get("/weather?city=1", [3]).get("/weather?city=2", [4])
    capture.get("/notes", [MILK, EGGS]).post("/notes", {"title": "tea"}, TEA).get("/notes/3", TEA)
    return capture.get("/notes/export", "milk, eggs, tea").get("/notes/digest", "3 notes").load().episode()


def test_a_recording_from_before_the_captures_writes_is_preferred():
    answer = exporting().request("GET", "/notes/export")
    assert (answer.body, answer.stale) == ("milk, eggs", False)


def test_a_recording_goes_stale_after_a_related_write_until_a_reset():
    episode = exporting()
    episode.request("POST", "/notes", {"title": "x"})
    assert episode.request("GET", "/notes/export").state["stale"]
    assert not episode.request("GET", "/weather?city=1").stale
    episode.reset()
    assert not episode.request("GET", "/notes/export").stale


def test_a_recording_goes_stale_after_a_load():
    episode = exporting()
    episode.add(episode.get())
    assert episode.request("GET", "/notes/export").stale


def test_a_recording_made_after_a_related_write_is_stale_from_the_start():
    assert exporting().request("GET", "/notes/digest").stale


def test_a_collection_that_changed_unexplained_is_stale_once_that_tool_is_called():
    def log(id_, text):
        return {"id": id_, "text": text}

    capture = Capture().get("/notes", [MILK, EGGS]).get("/logs", [log(50, "a"), log(60, "b")])
    capture.delete("/notes/2").get("/notes", [MILK]).get("/logs", [log(50, "a")])
    environment = capture.load()
    episode = environment.episode()
    assert [(each["tool"], each["after"]) for each in environment.inspect(estimate=False)["mismatches"]] == [
        ("get_logs", ["delete_notes_by_id"])
    ]
    assert ids(episode, "/logs") == [50, 60]
    episode.request("DELETE", "/notes/1")
    assert episode.request("GET", "/logs").stale


def test_a_document_that_may_sum_up_entities_is_stale_after_their_writes():
    episode = with_create(Capture().get("/notes", [MILK, EGGS]).get("/stats", {"notes": 2}))
    assert fresh(episode, "/stats") == {"notes": 2}
    episode.request("POST", "/notes", {"title": "x"})
    assert declines(episode, "GET", "/stats")


def test_a_view_that_cannot_give_back_its_recordings_only_replays():
    capture = Capture().get("/notes/1", {"note": MILK}).get("/notes/2", {"note": EGGS}).get("/notes/3", {"moved": 2})
    episode = capture.load().episode()
    assert (capture.view("get_notes_by_id").shape, episode.request("GET", "/notes/3").body) == (
        "recorded",
        {"moved": 2},
    )


def test_a_create_answers_with_the_location_of_the_new_entity():
    capture = Capture().get("/notes", [MILK]).post("/notes", {"title": "tea"}, TEA, location="/notes/3")
    answer = capture.get("/notes/3", TEA).load().episode().request("POST", "/notes", {"title": "x"})
    assert answer.to_json()["location"] == f"/notes/{answer.body['id']}" == "/notes/2"
