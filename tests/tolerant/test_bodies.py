"""An agent writes a body as it naturally would, and the answer says where that is a guess."""

import pytest
from tolerant.garden import ask, bed, certain, garden, plant, refusal, shown, started

FERN = plant(1, "fern", note="", height=7, bed_id=71, hardy=False)
IVY = plant(2, "ivy", note="climbs", height=30, bed_id=72, hardy=False)
FORM = {"title": "moss", "note": "soft", "height": 12, "bed_id": 72}


def filled(wrap=lambda body: body):
    """Every create sends the whole form, and the only update sends a title."""
    capture = garden(FERN, IVY, capture=shown("/beds", bed(71, "north"), bed(72, "south")))
    for id_, form in ((3, FORM), (4, {"title": "rose", "note": "red", "height": 23, "bed_id": 71})):
        capture.post("/plants", wrap(form), {"id": id_, **form, "hardy": False})
    return capture.patch("/plants/1", wrap({"title": "reed"}), FERN | {"title": "reed"})


def test_a_body_like_the_recorded_ones_is_certain():
    assert certain(ask(filled(), "POST", "/plants", FORM)) == {"id": 3, **FORM, "hardy": False}


def test_a_member_that_was_always_sent_may_be_left_out_at_the_price_of_the_outcome_and_its_field():
    made = ask(filled(), "POST", "/plants", {"title": "sage", "height": 2, "bed_id": 71})
    assert (made.status, made.body["note"], made.uncertain) == (201, "", ["", "/note"])


def test_a_member_that_one_call_left_out_is_optional_for_certain():
    capture = filled().post("/plants", {"title": "yew", "height": 5, "bed_id": 71}, FERN | plant(5, "yew", height=5))
    assert certain(ask(capture, "POST", "/plants", {"title": "sage", "height": 2, "bed_id": 71}))["note"] == ""


def test_a_member_is_required_where_a_rejection_shows_it():
    lacking = {name: value for name, value in FORM.items() if name != "height"}
    capture = filled().post("/plants", lacking, {"height": ["This field is required."]}, 400)
    answer = ask(capture, "POST", "/plants", lacking | {"title": "sage"})
    assert (answer.status, certain(answer)) == (400, {"height": ["This field is required."]})


def test_the_schema_requires_no_member_without_evidence():
    assert filled().plan("post_plants").required == []


@pytest.mark.parametrize("wrap", [lambda body: body, lambda body: {"plant": body}], ids=["bare", "wrapped"])
@pytest.mark.parametrize("member", [{"note": "tall"}, {"bed_id": 71}], ids=str)
def test_an_update_takes_what_the_create_takes_as_a_guess(wrap, member):
    episode = started(filled(wrap))
    updated = episode.request("PATCH", "/plants/2", wrap(member))
    assert updated.body == IVY | member
    assert set(updated.uncertain) - {""} == {f"/{name}" for name in member}
    assert episode.request("GET", "/plants/2").uncertain == [f"/{name}" for name in member]


@pytest.mark.parametrize("call", [("POST", "/plants", FORM), ("PATCH", "/plants/2", {"title": "yew"})], ids=str)
def test_a_write_takes_a_member_named_as_a_field_as_a_guess(call):
    answer = ask(filled(), *call[:2], call[2] | {"hardy": True})
    assert (answer.body["hardy"], answer.uncertain) == (True, ["/hardy"])


@pytest.mark.parametrize("call", [("POST", "/plants", FORM), ("PATCH", "/plants/2", {"title": "yew"})], ids=str)
def test_a_reference_may_be_null(call):
    answer = ask(filled(), *call[:2], call[2] | {"bed_id": None})
    assert answer.body["bed_id"] is None and "" in answer.uncertain


def test_an_unknown_member_is_dropped_and_makes_the_outcome_a_guess():
    made = ask(filled(), "POST", "/plants", FORM | {"scent": "sweet"})
    assert (made.body, made.uncertain) == ({"id": 3, **FORM, "hardy": False}, [""])


@pytest.mark.parametrize(("scent", "stale"), [("sweet", True), (None, False)])
def test_an_entity_is_stale_after_a_value_was_dropped_that_the_application_may_keep(scent, stale):
    episode = started(filled(), ("PATCH", "/plants/2", {"title": "yew", "scent": scent}))
    assert [episode.request("GET", f"/plants/{id_}").stale for id_ in (1, 2)] == [False, stale]


def test_an_entity_may_be_sent_back_whole_with_one_change():
    assert ask(filled(), "PATCH", "/plants/2", IVY | {"title": "yew"}).body == IVY | {"title": "yew"}


def test_a_sent_id_does_not_move_an_entity():
    episode = started(filled(), ("PATCH", "/plants/2", {"id": 9, "title": "yew"}))
    assert [each["id"] for each in episode.request("GET", "/plants").body] == [1, 2]


def test_a_value_of_the_wrong_type_is_refused_by_name():
    refused = refusal(started(filled()), "POST", "/plants", FORM | {"height": "tall"})
    assert refused.code == "invalid_body" and '"height" must be of JSON type number' in refused.advice


def test_strict_takes_only_what_was_recorded():
    capture = filled().get("/plants/1", FERN | {"title": "reed"})
    assert refusal(capture.load(strict=True).episode(), "PATCH", "/plants/2", {"note": "x"}).code == "invalid_body"


def test_what_a_put_leaves_out_may_have_been_cleared():
    capture = filled().put("/plants/2", {"title": "yew", "note": "dark"}, IVY | {"title": "yew", "note": "dark"})
    assert started(capture, ("PUT", "/plants/2", {"title": "oak"})).request("GET", "/plants/2").uncertain == ["/note"]


@pytest.mark.parametrize(("sent", "uncertain"), [("yew", []), ("YEW", ["/title"])])
def test_what_the_create_converts_an_update_probably_does(sent, uncertain):
    capture = garden(plant(1, "fern"), plant(2, "ivy")).post("/plants", {"title": "Tree Moss"}, plant(3, "tree moss"))
    answer = ask(capture.patch("/plants/1", {"title": "reed"}, plant(1, "reed")), "PATCH", "/plants/2", {"title": sent})
    assert (answer.body["title"], answer.uncertain) == ("yew", uncertain)


def test_a_reference_that_no_update_was_seen_to_move_takes_its_name_along_as_a_guess():
    fern, ivy = plant(1, "fern", bed_id=71, bed_name="north"), plant(2, "ivy", bed_id=72, bed_name="south")
    capture = garden(fern, ivy, capture=shown("/beds", bed(71, "north"), bed(72, "south")))
    moved = ask(
        capture.patch("/plants/1", {"title": "reed"}, fern | {"title": "reed"}), "PATCH", "/plants/2", {"bed_id": 71}
    )
    assert (moved.body["bed_name"], moved.uncertain) == ("north", ["/bed_id", "/bed_name"])


def test_a_status_that_no_update_was_seen_to_set_puts_its_time_in_doubt():
    fern = plant(1, "fern", state="open", closed_at=None)
    capture = garden(fern, plant(2, "ivy", state="closed", closed_at="2025-03-01T08:00:00Z"))
    capture.patch("/plants/1", {"title": "reed"}, fern | {"title": "reed"})
    assert ask(capture, "PATCH", "/plants/1", {"state": "closed"}).uncertain == ["/closed_at", "/state"]
