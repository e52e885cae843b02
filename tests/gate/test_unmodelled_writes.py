"""What the gate stops checking after a write that no plan models, and how it takes an entity up again."""

import pytest
from plans.notebook import CREATE, DELETE, EGGS, GONE, MILK, TEA, UPDATE, creating, note, notebook, updating

RICE = note(1, "rice")


def unmodelled(capture, path, status=302):
    return capture.post(path, {"x": 1}, None, status)


def verdict(capture, tool=UPDATE):
    plan = capture.plan(tool)
    return plan.reason, plan.checked_record_ordinals


def updated():
    """The update is record 3, and record 4 confirms it."""
    return updating(notebook(), {"title": "rice"}, RICE)


def starred(id_, title, stars=0):
    return note(id_, title, stars=stars)


def pending():
    """An update that no read has checked yet, as record 3."""
    return notebook(starred(1, "milk"), starred(2, "eggs")).patch("/notes/1", {"title": "rice"}, starred(1, "rice"))


@pytest.mark.parametrize("status", [302, 0, 500], ids=["redirected", "unanswered", "failed"])
def test_a_write_below_an_item_makes_that_entity_unknown(status):
    capture = unmodelled(updated(), "/notes/2/share", status).patch("/notes/1", {"title": "ham"}, note(1, "ham"))
    assert capture.get("/notes", [note(1, "ham"), note(2, "odd")]).plan(UPDATE).served


def test_a_rejected_write_makes_nothing_unknown():
    capture = unmodelled(updated(), "/notes/2/share", 403).patch("/notes/1", {"title": "ham"}, note(1, "ham"))
    assert capture.get("/notes", [note(1, "ham"), note(2, "odd")]).plan(UPDATE).reason == "contradicted"


def test_a_write_below_one_item_leaves_the_others_checked():
    assert verdict(unmodelled(pending(), "/notes/2/share").get("/notes/1", starred(1, "rice", 5))) == (
        "contradicted",
        [],
    )


def test_a_write_below_an_item_that_is_not_held_makes_the_whole_collection_unknown():
    assert verdict(unmodelled(pending(), "/notes/77/share").get("/notes/1", starred(1, "rice", 5))) == (None, [5])


def test_a_write_at_a_collection_ends_the_checks_of_its_list_only():
    capture = unmodelled(pending(), "/notes").get("/notes", [starred(1, "rice"), starred(2, "eggs")])
    assert verdict(capture.get("/notes/1", starred(1, "rice"))) == (None, [6])


def test_a_write_above_a_collection_ends_every_check_under_it():
    capture = unmodelled(notebook(path="/shelf/notes"), "/shelf").patch("/shelf/notes/1", {"title": "rice"}, RICE)
    capture.get("/shelf/notes/1", RICE).get("/shelf/notes", [RICE, EGGS])
    assert verdict(capture, "patch_shelf_notes_by_id") == ("unconfirmed", [])


def test_an_unrelated_write_excuses_nothing():
    assert verdict(unmodelled(pending(), "/mail").get("/notes/1", starred(1, "rice", 5))) == ("contradicted", [])


@pytest.mark.parametrize("path", ["/shelves/2/notes", "/shelves/2/notes/3/share", "/shelves/2"])
def test_a_write_in_another_collection_excuses_nothing(path):
    capture = notebook(TEA, path="/shelves/2/notes", capture=notebook(path="/shelves/1/notes"))
    unmodelled(capture.delete("/shelves/1/notes/1"), path).get("/shelves/1/notes", [MILK, EGGS])
    assert capture.plan("delete_shelves_notes_by_id").reason == "contradicted"


def test_a_write_that_an_unmodelled_one_followed_is_confirmed_on_the_members_that_it_sent():
    assert verdict(unmodelled(pending(), "/notes/1/share").get("/notes/1", starred(1, "rice", 5))) == (None, [5])


def test_a_write_that_an_unmodelled_one_followed_is_contradicted_on_the_members_that_it_sent():
    assert verdict(unmodelled(pending(), "/notes/1/share").get("/notes/1", starred(1, "milk"))) == ("contradicted", [])


def test_a_sent_member_that_changed_nothing_confirms_nothing_of_an_unknown_entity():
    capture = notebook(starred(1, "milk"), starred(2, "eggs")).patch("/notes/1", {"title": "milk"}, starred(1, "milk"))
    assert verdict(unmodelled(capture, "/notes/1/share").get("/notes/1", starred(1, "milk", 5))) == ("unconfirmed", [])


@pytest.mark.parametrize(("stars", "expected"), [(5, (None, [5, 7])), (6, ("contradicted", [5]))])
def test_an_item_read_shows_an_unknown_entity_again(stars, expected):
    capture = unmodelled(pending(), "/notes/1/share").get("/notes/1", starred(1, "rice", 5))
    capture.patch("/notes/1", {"title": "ham"}, starred(1, "ham", 5)).get("/notes/1", starred(1, "ham", stars))
    assert verdict(capture) == expected


def test_an_unmodelled_write_may_bring_a_deleted_entity_back():
    capture = notebook().delete("/notes/2").get("/notes/2", GONE, 404).delete("/notes/1")
    assert verdict(unmodelled(capture, "/notes/1/restore").get("/notes/1", MILK), DELETE) == (None, [4])


def test_a_list_mismatch_spares_the_writes_that_an_unmodelled_one_followed():
    capture = creating(notebook(), {"title": "tea"}, TEA)
    assert verdict(unmodelled(capture, "/notes/1/merge").get("/notes", [MILK, EGGS]), CREATE) == (None, [4])


def test_a_list_mismatch_contradicts_a_later_write_whatever_earlier_one_is_pending():
    capture = unmodelled(creating(notebook(), {"title": "tea"}, TEA), "/notes/1/share").get("/notes/1", MILK)
    capture.delete("/notes/2").get("/notes", [MILK, EGGS, TEA])
    assert [capture.plan(tool).reason for tool in (CREATE, DELETE)] == [None, "contradicted"]


def test_a_call_that_the_plan_does_not_explain_brings_its_entity_to_the_recorded_outcome():
    capture = updated().patch("/notes/9", {"title": "nine"}, note(9, "nine"))
    assert verdict(capture.delete("/notes/9").get("/notes/9", GONE, 404), DELETE) == (None, [7])


def test_a_document_write_at_another_path_is_unmodelled():
    capture = notebook().get("/notes/1/layout", {"columns": 1}).patch("/notes/1/layout", {"columns": 2})
    capture.get("/notes/1/layout", {"columns": 2}).get("/notes/2", EGGS).patch(
        "/notes/2", {"title": "ham"}, note(2, "ham")
    )
    capture.patch("/notes/2/layout", {"columns": 3}).get("/notes/2", note(2, "ham", wide=True))
    assert capture.plan(UPDATE).reason != "contradicted"


def test_an_entity_that_an_unmodelled_write_made_is_adopted():
    capture = unmodelled(notebook(), "/notes").get("/notes/3", TEA)
    assert verdict(updating(capture, {"title": "ham"}, note(3, "ham"))) == (None, [6])
    assert capture.load().inspect(estimate=False)["mismatches"] == []


def test_an_entity_that_a_modelled_write_deleted_is_never_adopted():
    capture = unmodelled(notebook(), "/mail").delete("/notes/1").get("/notes/1", MILK)
    assert verdict(capture, DELETE) == ("contradicted", [])


def test_an_entity_created_after_an_unmodelled_write_is_known():
    capture = unmodelled(notebook(), "/notes/77/share").post("/notes", {"title": "tea"}, TEA)
    assert verdict(capture.get("/notes/3", GONE, 404), CREATE) == ("contradicted", [])


def test_a_change_that_an_unmodelled_write_may_have_made_is_not_learned_from_the_next_update():
    capture = notebook(note(1, "milk", stars=0), note(2, "eggs", stars=0)).post("/notes/1/star", {"x": 1}, None, 302)
    assert updating(capture, {"title": "rice"}, note(1, "rice", stars=5)).plan(UPDATE).served


def test_an_increment_that_an_unmodelled_write_may_have_made_is_not_learned_from_the_next_update():
    capture = notebook(note(1, "milk", stars=0), note(2, "eggs", stars=0)).post("/notes/1/star", {"x": 1}, None, 302)
    episode = updating(capture, {"title": "rice"}, note(1, "rice", stars=1)).load().episode()
    assert episode.request("PATCH", "/notes/2", {"title": "ham"}).body == note(2, "ham", stars=0)


@pytest.mark.parametrize(("member", "reason"), [("note_ids", None), ("mail_ids", "contradicted")])
def test_a_write_elsewhere_excuses_the_entities_that_it_names_by_type_and_id(member, reason):
    capture = notebook().patch("/notes/1", {"title": "rice"}, note(1, "rice"))
    capture.post("/jobs", {member: [2]}, {"queued": True}).get("/notes", [note(1, "rice")])
    assert capture.plan(UPDATE).reason == reason
