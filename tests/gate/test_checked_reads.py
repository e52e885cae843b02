"""Which later reads the gate checks, and what it compares."""

import pytest
from builder import StrictCapture as Capture
from plans.notebook import CREATE, DELETE, EGGS, GONE, MILK, TEA, UPDATE, creating, note, notebook

RICE = note(1, "rice")


def verdict(capture, tool=UPDATE):
    plan = capture.plan(tool)
    return plan.reason, plan.checked_record_ordinals


def patched(capture=None, **options):
    return (capture or notebook()).patch("/notes/1", {"title": "rice"}, RICE, **options)


def test_a_read_names_its_entity_in_either_spelling():
    capture = notebook(note("a b", "milk"), note("c", "eggs")).patch(
        "/notes/a%20b", {"title": "rice"}, note("a b", "rice")
    )
    assert verdict(capture.get("/notes/%61%20b", note("a b", "rice"))) == (None, [4])


def test_a_list_is_checked_whatever_the_order_and_spelling_of_its_query():
    capture = patched(Capture().get("/notes?a=x%20y&b=2", [MILK, EGGS]).get("/notes/1", MILK))
    assert verdict(capture.get("/notes?b=2&a=x+y&b=2", [RICE, EGGS])) == (None, [3])


def test_a_read_that_serving_would_replay_checks_nothing():
    assert verdict(patched().get("/notes?mode=archive", [note(1, "old")])) == ("unconfirmed", [])


def test_a_read_with_no_query_is_checked_on_a_line_that_only_pages_the_list():
    capture = patched(Capture().get("/notes?limit=50", [MILK, EGGS]).get("/notes/1", MILK))
    assert verdict(capture.get("/notes", [RICE, EGGS])) == (None, [3])


@pytest.mark.parametrize("page", ["limit=3", "per_page=3", "_start=0&_end=3", "limit=0&size=3"])
def test_a_page_that_the_collection_has_outgrown_contradicts_nothing(page):
    capture = creating(Capture().get(f"/notes?{page}", [MILK, EGGS]), {"title": "tea"}, TEA)
    creating(capture, {"title": "ham"}, note(4, "ham")).get(f"/notes?{page}", [MILK, EGGS, TEA])
    assert capture.plan(CREATE).served


def test_a_size_of_zero_is_no_bound_on_a_line_that_listed_items():
    capture = Capture().get("/notes?limit=0", [MILK, EGGS]).post("/notes", {"title": "tea"}, TEA)
    assert verdict(capture.get("/notes?limit=0", [MILK, EGGS, TEA]), CREATE) == (None, [2])


@pytest.mark.parametrize("title", ["milk", "rice"], ids=["before", "after"])
@pytest.mark.parametrize("read", ["item", "list"])
def test_a_read_that_overlaps_a_write_checks_nothing(read, title):
    url, shown = ("/notes/1", note(1, title)) if read == "item" else ("/notes", [note(1, title), EGGS])
    assert verdict(patched(seconds=5).get(url, shown, at=32).get("/notes/1", RICE)) == (None, [5])


def test_a_write_to_another_entity_does_not_hinder_an_item_read():
    assert verdict(patched().delete("/notes/2", seconds=5).get("/notes/1", RICE, at=42)) == (None, [5])


def test_a_write_to_another_collection_does_not_hinder_a_list_read():
    capture = notebook(TEA, path="/shelves/2/notes", capture=notebook(path="/shelves/1/notes"))
    capture.delete("/shelves/1/notes/1").delete("/shelves/2/notes/3", seconds=5).get("/shelves/1/notes", [EGGS], at=62)
    assert verdict(capture, "delete_shelves_notes_by_id") == (None, [7])


def test_a_read_that_overlaps_a_write_does_not_show_an_unknown_entity_again():
    capture = notebook().post("/notes/1/share", {}, None, 302)
    patched(capture, seconds=5).get("/notes/1", RICE, at=42).get("/notes", [RICE, EGGS]).get("/notes/1", RICE)
    assert verdict(capture) == (None, [7])


def test_the_read_that_a_write_was_learned_from_does_not_confirm_it():
    capture = notebook().patch("/notes/1", {"title": "rice"}).get("/notes/1", RICE)
    assert verdict(capture) == ("unconfirmed", [])
    assert verdict(capture.get("/notes/1", RICE)) == (None, [5])


def test_the_read_that_a_write_was_learned_from_checks_the_other_writes():
    capture = notebook().delete("/notes/2").post("/notes", {"title": "tea"}).get("/notes", [MILK, EGGS, TEA])
    assert [capture.plan(tool).reason for tool in (DELETE, CREATE)] == ["contradicted", "unconfirmed"]


def test_volatile_fields_take_the_observed_values():
    capture = notebook(MILK | {"views": 1}, EGGS | {"views": 1}).get("/notes/1", MILK | {"views": 7})
    assert verdict(patched(capture).get("/notes/1", RICE | {"views": 30})) == (None, [5])


@pytest.mark.parametrize("status", [400, 404, 410, 200])
def test_a_recorded_absence_agrees_with_a_delete(status):
    capture = (
        notebook()
        .delete("/notes/1")
        .get("/notes/1", "null" if status == 200 else GONE, status, content_type="application/json")
    )
    assert verdict(capture, DELETE) == (None, [4])


@pytest.mark.parametrize("status", [401, 500])
def test_another_failure_checks_nothing(status):
    assert verdict(notebook().delete("/notes/1").get("/notes/1", GONE, status), DELETE) == ("unconfirmed", [])


def test_an_absence_of_an_entity_that_the_copy_holds_is_a_mismatch():
    assert verdict(patched().get("/notes/1", GONE, 404)) == ("contradicted", [])


def test_a_successful_read_that_no_longer_holds_the_list_fails():
    assert verdict(patched().get("/notes", {"maintenance": True})) == ("contradicted", [])


def test_a_field_that_no_earlier_read_showed_of_the_entity_contradicts_nothing():
    capture = patched(Capture().get("/notes", [MILK, EGGS]).get("/notes/2", EGGS | {"text": "six"}))
    assert verdict(capture.get("/notes/1", RICE | {"text": "brown"})) == (None, [3])


def searched():
    """Only a search that no rule explains lists the notes, so its members are the recorded ones."""
    return Capture().get("/notes?tab=mine", [MILK, EGGS]).get("/notes/1", MILK).delete("/notes/1")


def test_a_recorded_member_that_is_gone_confirms_its_delete():
    assert verdict(searched().get("/notes?tab=mine", [EGGS]), DELETE) == (None, [3])


def test_a_member_that_the_copy_no_longer_holds_fails_the_check():
    assert verdict(searched().get("/notes?tab=mine", [MILK, EGGS]), DELETE) == ("contradicted", [])


def test_a_long_write_hinders_the_reads_after_a_shorter_one():
    capture = patched(seconds=25).patch("/notes/1", {"title": "rice"}, RICE).get("/notes/1", MILK)
    assert verdict(capture.get("/notes/1", RICE))[0] != "contradicted"


def test_a_list_that_lacks_an_entity_fails_though_another_is_unknown():
    capture = notebook(MILK, EGGS, TEA).post("/notes/2/share", {}, None, 302)
    assert verdict(patched(capture).get("/notes", [EGGS, TEA])) == ("contradicted", [])


def test_a_successful_read_that_no_longer_holds_the_entity_fails():
    capture = notebook().patch("/notes/1", {"title": "rice"}, note(1, "rice")).get("/notes/1", {"maintenance": True})
    assert (capture.view("get_notes_by_id").shape, capture.plan(UPDATE).reason) == ("item", "contradicted")
