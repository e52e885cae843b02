"""What a write answers, and where a new entity stands in its list."""

import pytest
from builder import StrictCapture as Capture
from plans.notebook import CREATE, EGGS, MILK, TEA, answer, creating, note, notebook, refusal


def test_a_write_answers_with_the_recorded_status_and_content_type():
    capture = creating(notebook(), {"title": "tea"}, TEA, status=202, content_type="application/vnd.note+json")
    given = capture.load().episode().request("POST", "/notes", {"title": "ham"})
    assert (given.status, given.content_type) == (202, "application/vnd.note+json")


def test_an_empty_answer_stays_empty():
    given = notebook().delete("/notes/1").get("/notes", [EGGS]).load().episode().request("DELETE", "/notes/2")
    assert (given.status, given.body) == (204, None)


@pytest.mark.parametrize("recorded", [{"message": "deleted"}, {"deleted": 1}, True, "ok"])
def test_an_answer_without_the_entity_is_the_recorded_one(recorded):
    capture = notebook(MILK, EGGS, TEA).delete("/notes/2", recorded).get("/notes", [MILK, TEA])
    assert answer(capture, "DELETE", "/notes/3") == recorded


def test_a_delete_that_answered_with_its_entity_answers_with_the_one_it_removes():
    capture = notebook().delete("/notes/1", {"removed": MILK}).get("/notes", [EGGS])
    assert answer(capture, "DELETE", "/notes/2") == {"removed": EGGS}


def test_an_answer_that_would_lack_a_recorded_field_is_refused():
    full = MILK | {"text": "two litres"}
    capture = Capture().get("/notes", [MILK, EGGS]).get("/notes/1", full).delete("/notes/1", full).get("/notes", [EGGS])
    assert refusal(capture, "DELETE", "/notes/2").code == "incomplete_entity"


def stamped(id_, title, day):
    return note(id_, title, at=f"2025-01-0{day}T00:00:00Z" if day else "2026-01-01T00:00:40Z")


def titles_after_a_create(initial, made, later):
    capture = creating(notebook(*initial), {"title": made["title"]}, made)
    episode = (capture.get("/notes", later) if later else capture).load().episode()
    for title in ("new", "also new"):
        episode.request("POST", "/notes", {"title": title})
    listed = episode.request("GET", "/notes")
    assert not listed.stale
    return [each["title"] for each in listed.body]


@pytest.mark.parametrize("descending", [False, True])
def test_a_new_entity_is_placed_by_identity(descending):
    step = -1 if descending else 1
    titles = titles_after_a_create([MILK, EGGS][::step], TEA, None)
    assert titles == ["milk", "eggs", "new", "also new"][::step]


def test_an_identity_that_the_client_sends_is_sorted_in():
    initial = [note(10, "milk"), note(30, "eggs")]
    capture = creating(notebook(*initial), tea := note(20, "tea"), tea).get("/notes", [initial[0], tea, initial[1]])
    episode = capture.load().episode()
    episode.request("POST", "/notes", note(9, "ham"))
    assert [each["id"] for each in episode.request("GET", "/notes").body] == [9, 10, 30]


def test_a_new_entity_is_placed_by_a_clock():
    initial = [stamped(2, "milk", 3), stamped(3, "eggs", 2), stamped(1, "rice", 1)]
    assert titles_after_a_create(initial, stamped(4, "tea", 0), None) == ["also new", "new", "milk", "eggs", "rice"]


UNSORTED = [note(2, "milk"), note(3, "eggs"), note(1, "rice")]


def test_a_new_entity_goes_first_when_a_later_list_shows_that():
    tea = note(4, "tea")
    assert titles_after_a_create(UNSORTED, tea, [tea, *UNSORTED]) == ["also new", "new", "milk", "eggs", "rice"]


def test_a_new_entity_goes_last_with_no_evidence():
    assert titles_after_a_create(UNSORTED, note(4, "tea"), None) == ["milk", "eggs", "rice", "new", "also new"]


def test_a_later_list_repairs_a_rule_that_only_an_item_read_had_confirmed():
    assert titles_after_a_create([MILK, EGGS], TEA, [TEA, MILK, EGGS]) == ["also new", "new", "milk", "eggs"]


def test_lists_that_no_one_rule_reproduces_are_never_answered_as_certain():
    tea, ham = note(4, "tea"), note(5, "ham")
    capture = creating(notebook(*UNSORTED), {"title": "tea"}, tea).get("/notes", [*UNSORTED, tea])
    creating(capture, {"title": "ham"}, ham).get("/notes", [ham, *UNSORTED, tea])
    episode = capture.load().episode()
    episode.call(CREATE, {"body": {"title": "new"}})
    assert episode.request("GET", "/notes").stale


def test_a_count_in_an_updates_answer_is_not_its_id():
    capture = notebook().patch("/notes/1", {"title": "rice"}, {"affected": 1})
    capture.get("/notes/1", note(1, "rice")).get("/notes/1", note(1, "rice"))
    assert answer(capture, "PATCH", "/notes/2", {"title": "ham"}) == {"affected": 1}
