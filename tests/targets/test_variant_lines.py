"""Request lines that show the same entities in another form."""

import pytest
from builder import StrictCapture as Capture
from serving.samples import declines, fresh, note

MILK, EGGS, OAT = note(1, "milk"), note(2, "eggs"), note(1, "oat")
COUNTED = [MILK | {"replies": 4}, EGGS | {"replies": 0}]


def plain():
    return Capture().get("/notes", [MILK, EGGS]).get("/notes/1", MILK).get("/notes/2", EGGS)


def edited(capture):
    return capture.patch("/notes/1", {"title": "oat"}, OAT).get("/notes/1", OAT).get("/notes", [OAT, EGGS])


VARIANTS = [
    ("/notes?counts=true", COUNTED, "get_notes", "counts"),
    ("/notes?fields=title", [{"title": "MILK"}, {"title": "EGGS"}], "get_notes", "fields"),
    ("/notes/1?counts=true", COUNTED[0], "get_notes_by_id", "counts"),
    ("/notes/1?fields=id,title", {"id": 1, "title": "milk"}, "get_notes_by_id", "fields"),
    ("/notes/1?fields=title", {"title": "milk"}, "get_notes_by_id", "fields"),
]


@pytest.mark.parametrize(("url", "answer", "tool", "key"), VARIANTS)
def test_a_variant_leaves_the_view_and_the_state_and_replays(url, answer, tool, key):
    capture = edited(plain().get(url, answer))
    view, episode = capture.view(tool), capture.load().episode()
    assert view.shape != "recorded" and view.projected_query_keys == [key] and 3 not in view.checked_record_ordinals
    assert [each["fields"] for each in episode.get()["entities"]] == [MILK, EGGS]
    assert episode.request("GET", url).body == answer
    episode.request("PATCH", "/notes/1", {"title": "soy"})
    later = episode.request("GET", url)
    assert (later.body, later.state["source"], later.stale) == (answer, "recording", True)


def test_a_list_of_some_fields_does_not_set_the_order_or_the_members():
    capture = Capture().get("/notes?fields=id", [{"id": 9}, {"id": 2}, {"id": 1}]).get("/notes", [MILK, EGGS])
    assert [each["fields"] for each in capture.load().episode().get()["entities"]] == [MILK, EGGS]


def test_asking_for_every_field_is_answered_from_the_state():
    episode = edited(plain().get("/notes?fields=id", [{"id": 1}, {"id": 2}])).load().episode()
    episode.request("PATCH", "/notes/1", {"title": "soy"})
    assert fresh(episode, "/notes?fields=*")[0] == note(1, "soy")


def test_a_projection_that_a_checked_line_gave_is_answered_and_another_is_not():
    url = "/notes?fields=id,title,done"
    episode = edited(plain().get(url, [MILK, EGGS])).load().episode()
    episode.request("PATCH", "/notes/1", {"title": "soy"})
    assert fresh(episode, url)[0] == note(1, "soy")
    assert declines(episode, "GET", "/notes?fields=id")


def test_an_absence_on_a_variant_line_still_confirms_a_delete():
    capture = plain().get("/notes/1?counts=true", COUNTED[0]).delete("/notes/2")
    assert capture.get("/notes/2?counts=true", {"error": "gone"}, 404).plan("delete_notes_by_id").served


def test_a_variant_read_confirms_no_write():
    capture = plain().get("/notes/1?counts=true", COUNTED[0]).patch("/notes/1", {"title": "oat"}, OAT)
    assert capture.get("/notes/1?counts=true", OAT | {"replies": 4}).plan("patch_notes_by_id").reason == "unconfirmed"


@pytest.mark.parametrize(("query", "answer"), [("expand=stats", OAT | {"stats": {"n": 1}}), ("fields=id", {"id": 1})])
def test_an_item_variant_first_recorded_after_a_write_contradicts_nothing(query, answer):
    capture = plain().patch("/notes/1", {"title": "oat"}, OAT).get(f"/notes/1?{query}", answer).get("/notes/1", OAT)
    assert capture.plan("patch_notes_by_id").served
    assert fresh(capture.load().episode(), "/notes/1") == MILK


def only_a_variant_showed_it(query="expand=replies"):
    seen, made = note(9, "jam") | {"replies": 2}, note(10, "tea")
    capture = Capture().get("/notes/1", MILK).get(f"/notes/1?{query}", COUNTED[0]).get(f"/notes/9?{query}", seen)
    capture.get("/notes/99", {"error": "not found"}, 404).patch("/notes/1", {"title": "oat"}, OAT).get("/notes/1", OAT)
    return capture.post("/notes", {"title": "tea"}, made).get("/notes/10", made).load().episode()


@pytest.mark.parametrize("query", ["expand=replies", "counts=true"])
def test_an_item_that_only_a_variant_showed_answers_with_its_recording(query):
    episode = only_a_variant_showed_it(query)
    assert fresh(episode, "/notes/1") == MILK
    answer = episode.request("GET", "/notes/9")
    assert (answer.status, answer.body["title"], answer.state["source"]) == (200, "jam", "recording")


def test_an_update_of_another_entity_does_not_make_that_item_missing():
    episode = only_a_variant_showed_it()
    episode.request("PATCH", "/notes/1", {"title": "soy"})
    assert episode.request("GET", "/notes/9").status == 200


def test_after_a_create_in_its_type_that_item_is_missing():
    episode = only_a_variant_showed_it()
    episode.request("POST", "/notes", {"title": "x"})
    assert episode.request("GET", "/notes/9").status == 404


def test_a_filter_whose_name_matches_no_field_needs_two_agreeing_values():
    rows = [{"id": n, "colour": colour} for n, colour in enumerate(["red", "blue", "green", "red"], 1)]
    capture = Capture().get("/cars", rows).get("/cars?paint=red", [rows[0], rows[3]])
    assert declines(capture.load().episode(), "GET", "/cars?paint=green")
    assert fresh(capture.get("/cars?paint=blue", [rows[1]]).load().episode(), "/cars?paint=green") == [rows[2]]
