"""Which writes a check speaks for or against, and the verdict that follows."""

import pytest
from builder import StrictCapture as Capture
from plans.notebook import CREATE, DELETE, EGGS, GONE, MILK, REPLACE, TEA, UPDATE, creating, note, notebook, updating

RICE, HAM = note(1, "rice"), note(1, "ham")


def reasons(capture, *tools):
    writes = {each["tool"]: each["reason"] for each in capture.load().inspect(estimate=False)["writes"]}
    return [writes[tool] for tool in tools]


def patched(capture=None):
    return (capture or notebook()).patch("/notes/1", {"title": "rice"}, RICE)


def test_a_mismatch_contradicts_every_write_since_the_previous_check():
    capture = patched().post("/notes", {"title": "tea"}, TEA).get("/notes", [MILK, EGGS, TEA])
    assert reasons(capture, UPDATE, CREATE) == ["contradicted"] * 2


def test_a_write_that_was_checked_is_not_exercised_again():
    capture = patched().get("/notes", [RICE, EGGS]).delete("/notes/2").get("/notes", [RICE, EGGS])
    assert reasons(capture, UPDATE, DELETE) == [None, "contradicted"]


def test_an_entity_and_its_collection_are_each_checked_once():
    capture = (
        patched().get("/notes/1", RICE).get("/notes/1", RICE).get("/notes", [RICE, EGGS]).get("/notes", [RICE, EGGS])
    )
    assert capture.plan(UPDATE).checked_record_ordinals == [4, 6]


@pytest.mark.parametrize(("shown", "expected"), [(HAM, None), (MILK, "contradicted")], ids=["pass", "mismatch"])
def test_an_update_that_a_later_one_overwrote_no_longer_counts(shown, expected):
    capture = patched().put("/notes/1", {"title": "ham"}, HAM).get("/notes/1", shown).get("/notes", [shown, EGGS])
    assert reasons(capture, UPDATE, REPLACE) == ["unconfirmed", expected]


def test_an_increment_adds_to_its_field_and_erases_nothing():
    capture = notebook(MILK | {"rev": 1}, EGGS | {"rev": 5}).patch("/notes/1", {"title": "rice"}, RICE | {"rev": 2})
    assert reasons(updating(capture, {"title": "ham"}, HAM | {"rev": 3}, "PUT"), UPDATE, REPLACE) == [None, None]


def test_a_delete_erases_the_whole_entity():
    capture = (
        patched().post("/notes", {"title": "tea"}, TEA).delete("/notes/1").delete("/notes/3").get("/notes", [EGGS])
    )
    assert reasons(capture, UPDATE, CREATE, DELETE) == ["unconfirmed", "unconfirmed", None]


def test_a_create_erases_the_delete_of_the_same_identity():
    capture = creating(notebook().delete("/notes/1"), RICE, RICE).get("/notes", [RICE, EGGS])
    assert reasons(capture, DELETE, CREATE) == ["unconfirmed", None]


def test_a_write_counts_in_a_collection_while_one_entity_keeps_its_effect():
    capture = patched().patch("/notes/2", {"title": "ham"}, ham := note(2, "ham")).delete("/notes/1")
    assert reasons(capture.get("/notes", [ham]), UPDATE) == [None]


def test_fields_match_by_name_whatever_the_names_look_like():
    first, second = ({"id": 1, "a": a, "a/b": b} for a, b in (("p", "y"), ("q", "y")))
    capture = notebook(first | {"a/b": "x"}, first | {"id": 2}).patch("/notes/1", {"a/b": "y"}, first)
    assert reasons(updating(capture, {"a": "q"}, second, "PUT"), UPDATE, REPLACE) == [None, None]


def settings(*writes):
    capture = Capture().get("/settings", held := {"zone": "UTC", "rows": 10})
    for method, body in writes:
        capture.add(method, "/settings", body)
        held = held | body
    return capture.get("/settings", held)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("PATCH", {"zone": "CET"}), ("POST", {"rows": 20}), None),
        (("PATCH", {"zone": "CET"}), ("POST", {"zone": "EET"}), "unconfirmed"),
        (("PATCH", {"zone": "CET"}), ("PUT", {"zone": "CET", "rows": 20}), "unconfirmed"),
        (("PUT", {"zone": "CET", "rows": 20}), ("PATCH", {"zone": "EET"}), None),
        (("PUT", {"zone": "CET", "rows": 10}), ("PATCH", {"zone": "EET"}), "unconfirmed"),
    ],
    ids=["other member", "same member", "replaced", "replacement in part", "its one change"],
)
def test_a_document_write_erases_the_members_that_it_merges_or_replaces(first, second, expected):
    tools = (f"{method.lower()}_settings" for method, _ in (first, second))
    assert reasons(settings(first, second), *tools) == [expected, None]


def test_a_read_that_shows_none_of_the_changes_leaves_the_update_for_a_later_one():
    capture = Capture().get("/notes", [MILK, EGGS]).get("/notes/1", MILK | {"text": "a"})
    capture.patch("/notes/1", {"text": "b"}, MILK | {"text": "b"}).get("/notes", [MILK, EGGS])
    assert reasons(capture, UPDATE) == ["unconfirmed"]
    assert reasons(capture.post("/mail", {"to": "ada"}).get("/notes", [MILK, note(2, "odd")]), UPDATE) == [
        "contradicted"
    ]


def test_an_update_that_changed_nothing_is_not_confirmed():
    assert reasons(updating(notebook(), {"title": "milk"}, MILK).get("/notes", [MILK, EGGS]), UPDATE) == ["unconfirmed"]


def test_a_volatile_field_confirms_nothing():
    capture = notebook(MILK | {"views": 1}, EGGS | {"views": 1}).get("/notes/1", MILK | {"views": 7})
    assert reasons(updating(capture, {"views": 0}, MILK | {"views": 0}), UPDATE) == ["unconfirmed"]


def test_a_volatile_member_of_a_document_confirms_nothing():
    capture = Capture().get("/settings", {"zone": "UTC", "load": 1}).get("/settings", {"zone": "UTC", "load": 7})
    capture.patch("/settings", {"load": 0}).get("/settings", {"zone": "UTC", "load": 3})
    assert reasons(capture, "patch_settings") == ["unconfirmed"]


def test_a_count_confirms_no_update():
    capture = patched(notebook().get("/notes/count", {"count": 2})).get("/notes/count", {"count": 2})
    assert reasons(capture, UPDATE) == ["unconfirmed"]


def shelved(count):
    return {"id": 1, "name": "top", "weight": count}


def shelves():
    capture = Capture().get("/shelves/1", shelved(10)).get("/shelves/2", {"id": 2, "name": "low", "weight": 3})
    return notebook(path="/shelves/1/notes", capture=capture.get("/settings", {"zone": "UTC"}))


def test_a_mismatch_where_no_write_changed_anything_is_a_side_effect_of_the_related_writes():
    capture = creating(shelves(), {"title": "tea"}, TEA, "/shelves/1/notes")
    capture.patch("/settings", {"zone": "CET"}).get("/settings", {"zone": "CET"}).get("/shelves/1", shelved(47))
    assert reasons(capture, "post_shelves_notes", "patch_settings") == ["side-effect", None]


def test_a_side_effect_is_not_blamed_on_a_write_before_the_previous_check():
    capture = creating(shelves(), {"title": "tea"}, TEA, "/shelves/1/notes").get("/shelves/1", shelved(10))
    capture.delete("/shelves/1/notes/1").get("/shelves/1/notes/1", GONE, 404).get("/shelves/1", shelved(47))
    assert reasons(capture, "post_shelves_notes", "delete_shelves_notes_by_id") == [None, "side-effect"]


def test_a_side_effect_is_not_blamed_on_a_write_to_a_sibling():
    assert reasons(updating(notebook(), {"title": "rice"}, RICE).get("/notes/2", note(2, "odd")), UPDATE) == [None]


@pytest.mark.parametrize("odd", [RICE | {"stars": 5}, RICE], ids=["changed", "dropped"])
def test_after_a_failed_item_check_the_copy_takes_the_recorded_values(odd):
    capture = notebook(MILK | {"stars": 0}, EGGS).patch("/notes/1", {"title": "rice"}, RICE | {"stars": 0})
    updating(capture.get("/notes/1", odd), {"title": "ham"}, odd | HAM, "PUT")
    assert [reason is None for reason in reasons(capture, UPDATE, REPLACE)] == [False, True]


def test_after_a_recorded_absence_the_copy_drops_the_entity():
    capture = patched().get("/notes/2", GONE, 404).get("/notes", [RICE])
    assert capture.plan(UPDATE).checked_record_ordinals == [5]


def test_a_list_whose_check_failed_is_not_checked_again():
    capture = (
        patched().get("/notes", [MILK, EGGS]).post("/notes", {"title": "tea"}, TEA).get("/notes", [MILK, EGGS, TEA])
    )
    assert reasons(capture, UPDATE, CREATE) == ["contradicted", "unconfirmed"]


def test_one_contradiction_outweighs_any_confirmations_and_the_first_is_named():
    capture = updating(notebook(), {"title": "rice"}, RICE).patch("/notes/1", {"title": "ham"}, HAM)
    plan = capture.get("/notes/1", RICE).patch("/notes/1", {"title": "ham"}, HAM).get("/notes/1", RICE).plan(UPDATE)
    assert (plan.served, plan.reason, plan.contradicted_by, plan.checked_record_ordinals) == (
        False,
        "contradicted",
        6,
        [4],
    )


def test_a_build_reason_comes_before_a_contradiction():
    capture = notebook(MILK | {"n": 1}, EGGS | {"n": 1}).patch("/notes/1", {"title": "rice"}, RICE | {"n": 9})
    assert reasons(capture.get("/notes/1", MILK | {"n": 9}), UPDATE) == ["unexplained-change"]


def test_a_contradiction_comes_before_a_side_effect_and_that_before_unconfirmed():
    capture = shelves().post("/shelves/1/notes", {"title": "tea"}, TEA).get("/shelves/1", shelved(47))
    assert reasons(capture, "post_shelves_notes") == ["side-effect"]
    assert reasons(capture.get("/shelves/1/notes/3", GONE, 404), "post_shelves_notes") == ["contradicted"]


def test_an_answer_that_no_initial_entity_could_give_is_the_last_reason():
    capture = notebook().delete("/notes/1", MILK | {"draft": "two litres"})
    assert reasons(capture, DELETE) == ["unconfirmed"]
    assert reasons(capture.get("/notes", [EGGS]), DELETE) == ["incomplete-entities"]


def test_a_mismatch_on_a_list_that_no_write_changed_is_a_side_effect():
    capture = shelves().patch("/shelves/1", {"weight": 4}, shelved(4)).get("/shelves/1", shelved(4))
    assert reasons(capture.get("/shelves/1/notes", [MILK, note(2, "odd")]), "patch_shelves_by_id") == ["side-effect"]


def test_an_effect_follows_its_entity_through_a_rename():
    def tag(name, colour):
        return {"name": name, "colour": colour}

    capture = Capture().get("/tags", [tag("work", "red"), tag("home", "red")]).get("/tags/work", tag("work", "red"))
    capture.put("/tags/work", {"colour": "blue"}, tag("work", "blue")).patch(
        "/tags/work", {"name": "job"}, tag("job", "blue")
    )
    assert reasons(capture.get("/tags/job", tag("job", "blue")), "put_tags_by_name") == [None]


def test_a_tool_whose_recorded_answer_is_not_reproduced_answers_stale():
    capture = creating(notebook(), {"title": "tea"}, TEA).post("/notes", {"title": "ham"}, {"note": note(4, "ham")})
    assert capture.load().episode().request("POST", "/notes", {"title": "rice"}).stale


def test_a_consequence_of_a_write_does_not_confirm_it():
    notes = [note(id_, f"note {id_}", team_id=71 + id_ % 2) for id_ in range(1, 5)]
    capture = Capture().get("/teams", [{"id": 71, "name": "top"}, {"id": 72, "name": "low"}]).get("/notes", notes)
    capture.get("/teams/71", {"id": 71, "name": "top"}).delete("/teams/71").get("/notes", notes[::2])
    assert capture.load().inspect(estimate=False)["mismatches"] == []
    assert reasons(capture, "delete_teams_by_id") == ["unconfirmed"]


def test_a_failed_check_settles_the_writes_that_it_exercised():
    capture = shelves().patch("/shelves/1", {"weight": 4}, shelved(4)).get("/shelves/1", shelved(10))
    creating(capture, {"title": "tea"}, TEA, "/shelves/1/notes").get("/shelves/1", shelved(47))
    assert reasons(capture, "patch_shelves_by_id", "post_shelves_notes") == ["contradicted", "side-effect"]
