"""Which members a create or an update accepts and requires, and what else an update may change."""

import pytest
from plans.notebook import CREATE, REPLACE, TEA, UPDATE, answer, creating, note, notebook, refusal, updating


def with_fields(**fields):
    return notebook(note(1, "milk", **fields), note(2, "eggs", **fields))


def test_a_create_requires_every_member_that_it_echoed():
    capture = creating(with_fields(stars=0), {"title": "tea", "stars": 4}, note(3, "tea", stars=4))
    assert capture.plan(CREATE).required == capture.plan(CREATE).accepted == ["title", "stars"]


@pytest.mark.parametrize("member", ["mood", "hint"], ids=["stored differently", "never shown"])
def test_a_create_refuses_a_member_that_it_did_not_echo_and_names_those_it_accepts(member):
    capture = creating(with_fields(mood="calm"), {"title": "tea", member: "x"}, note(3, "tea", mood="glad"))
    assert '"title"' in str(refusal(capture, "POST", "/notes", {"title": "ham", member: "x"}))
    assert answer(capture, "POST", "/notes", {"title": "ham"}) == note(3, "ham", mood="glad")


def test_an_update_changes_only_the_fields_that_it_sends():
    capture = updating(with_fields(stars=0), {"title": "rice", "stars": 4}, note(1, "rice", stars=4))
    assert answer(capture, "PATCH", "/notes/2", {"stars": 5}) == note(2, "eggs", stars=5)


def test_an_update_refuses_a_member_that_no_read_showed():
    capture = updating(notebook(), {"title": "rice", "hint": "x"}, note(1, "rice"))
    assert capture.plan(UPDATE).accepted == ["title"]
    assert refusal(capture, "PATCH", "/notes/2", {"title": "ham", "hint": "x"}).code == "invalid_body"


def test_a_member_stored_differently_is_accepted_only_as_recorded_and_stores_what_was_recorded():
    capture = updating(with_fields(mood="calm"), {"mood": "x"}, note(1, "milk", mood="glad"))
    assert answer(capture, "PATCH", "/notes/2", {"mood": "x"}) == note(2, "eggs", mood="glad")
    assert refusal(capture, "PATCH", "/notes/2", {"mood": "y"}).code == "invalid_body"


def test_a_member_that_the_application_ignored_is_accepted_only_as_recorded():
    capture = updating(with_fields(mood="calm"), {"title": "rice", "mood": "x"}, note(1, "rice", mood="calm"))
    assert answer(capture, "PATCH", "/notes/2", {"title": "ham", "mood": "x"}) == note(2, "ham", mood="calm")
    assert refusal(capture, "PATCH", "/notes/2", {"title": "ham", "mood": "y"}).code == "invalid_body"


def test_an_identity_sent_as_the_paths_id_must_be_the_paths_id():
    capture = updating(notebook(), note(1, "rice"), note(1, "rice"), "PUT")
    assert answer(capture, "PUT", "/notes/2", note(2, "ham")) == note(2, "ham")
    assert refusal(capture, "PUT", "/notes/2", note(7, "ham")).code == "invalid_body"


def test_an_identity_that_the_application_ignored_is_accepted_with_that_value_and_stores_nothing():
    capture = updating(notebook(), note(0, "rice"), note(1, "rice"))
    assert answer(capture, "PATCH", "/notes/2", note(0, "ham")) == note(2, "ham")
    assert refusal(capture, "PATCH", "/notes/2", note(7, "ham")).code == "invalid_body"


def test_a_stored_id_that_changed_is_unexplained():
    capture = notebook().patch("/notes/1", {"title": "rice"}, note(8, "rice")).get("/notes/8", note(8, "rice"))
    assert capture.plan(UPDATE).reason == "unexplained-change"


@pytest.mark.parametrize("sent", [(1, 0), (0, 99)], ids=["identity and fixed", "fixed at two values"])
def test_calls_that_use_the_identity_in_two_ways_are_unexplained(sent):
    capture = updating(notebook(), note(sent[0], "rice"), note(1, "rice"))
    assert updating(capture, note(sent[1], "ham"), note(2, "ham")).plan(UPDATE).reason == "unexplained-change"


def test_a_member_stored_differently_by_two_calls_is_accepted_with_either_value_and_no_other():
    capture = updating(with_fields(mood="calm"), {"mood": "x"}, note(1, "milk", mood="glad"))
    updating(capture, {"mood": "y"}, note(2, "eggs", mood="sad"))
    assert [answer(capture, "PATCH", "/notes/1", {"mood": each})["mood"] for each in "xy"] == ["glad", "sad"]
    assert refusal(capture, "PATCH", "/notes/1", {"mood": "z"}).code == "invalid_body"


@pytest.mark.parametrize("answered", [None, note(1, "rice")], ids=["empty answer", "entity"])
def test_an_update_that_a_read_shows_dropped_a_field_is_unexplained(answered):
    capture = with_fields(mood="calm").put("/notes/1", {"title": "rice"}, answered)
    capture.get("/notes/1", note(1, "rice")).get("/notes/1", note(1, "rice"))
    assert capture.plan(REPLACE).reason == "unexplained-change"


def test_an_updates_own_answer_may_leave_fields_out():
    capture = with_fields(mood="calm").patch("/notes/1", {"title": "rice"}, note(1, "rice"))
    episode = capture.get("/notes/1", note(1, "rice", mood="calm")).load().episode()
    assert episode.request("PATCH", "/notes/2", {"title": "ham"}).body == note(2, "ham")
    assert episode.request("GET", "/notes/2").body == note(2, "ham", mood="calm")


def test_put_requires_every_member_that_the_exemplar_sent():
    capture = updating(with_fields(stars=0), {"title": "rice", "stars": 4}, note(1, "rice", stars=4), "PUT")
    assert capture.plan(REPLACE).required == ["title", "stars"]
    assert refusal(capture, "PUT", "/notes/2", {"title": "ham"}).code == "invalid_body"


@pytest.mark.parametrize("method", ["PATCH", "POST"])
def test_patch_and_post_require_at_least_one_member(method):
    capture = updating(with_fields(stars=0), {"title": "rice", "stars": 4}, note(1, "rice", stars=4), method)
    assert answer(capture, method, "/notes/2", {"title": "ham"}) == note(2, "ham", stars=0)
    assert refusal(capture, method, "/notes/2", {}).code == "invalid_body"


@pytest.mark.parametrize(
    ("held", "recorded", "served"),
    [
        ("2020-01-01T00:00:00Z", "2026-01-01T00:00:30Z", "2026-01-01T00:00:42Z"),
        (None, "2026-01-01T00:00:30Z", "2026-01-01T00:00:42Z"),
        (4, 5, 5),
        ("x", "brown-rice", "ham-pie"),
    ],
    ids=["clock", "clock that was null", "increment", "slug"],
)
def test_a_field_that_changed_unsent_is_a_clock_an_increment_or_a_slug(held, recorded, served):
    capture = updating(with_fields(extra=held), {"title": "Brown Rice"}, note(1, "Brown Rice", extra=recorded))
    assert answer(capture, "PATCH", "/notes/2", {"title": "Ham Pie"})["extra"] == served


@pytest.mark.parametrize(
    ("held", "recorded"), [(4, 6), (4, 3), ("calm", "glad"), (False, True), ("x", "2027-01-01T00:00:00Z")]
)
def test_any_other_change_is_unexplained(held, recorded):
    capture = updating(with_fields(extra=held), {"title": "rice"}, note(1, "rice", extra=recorded))
    assert capture.plan(UPDATE).reason == "unexplained-change"


@pytest.mark.parametrize(
    ("held", "first", "second"),
    [(4, 5, 4), (4, 4, 5), ("x", "brown-rice", "x"), ("x", "brown-rice", "other")],
    ids=["increment, then none", "none, then increment", "slug, then none", "slug, then another"],
)
def test_an_increment_or_a_slug_must_hold_for_every_call(held, first, second):
    capture = updating(with_fields(extra=held), {"title": "Brown Rice"}, note(1, "Brown Rice", extra=first))
    updating(capture, {"title": "Ham Pie"}, note(2, "Ham Pie", extra=second))
    assert capture.plan(UPDATE).reason == "unexplained-change"


@pytest.mark.parametrize("stored", ["something else", "eggs"], ids=["transformed", "ignored"])
def test_a_member_that_one_call_echoes_and_another_does_not_is_unexplained(stored):
    capture = updating(notebook(), {"title": "rice"}, note(1, "rice"))
    assert updating(capture, {"title": "ham"}, note(2, stored)).plan(UPDATE).reason == "unexplained-change"


def test_a_member_that_one_create_echoes_and_another_does_not_is_unexplained():
    capture = creating(creating(notebook(), {"title": "tea"}, TEA), {"title": "ham"}, note(4, "something else"))
    assert capture.plan(CREATE).reason == "unexplained-change"
