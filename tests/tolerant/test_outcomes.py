"""Where a status is a guess, the answer says so with the empty pointer."""

import pytest
from builder import Capture
from tolerant.garden import FERN, GONE, IVY, MOSS, ROSE, ask, bed, certain, garden, plant, shown, started

CLOSED = {"error": "the garden is closed"}


def sowing(accepted, capture=None):
    capture = capture or garden()
    for id_ in range(3, 3 + accepted):
        capture.post("/plants", {"title": f"plant {id_ * 7}"}, plant(id_, f"plant {id_ * 7}"))
    return capture


@pytest.mark.parametrize(("accepted", "uncertain"), [(2, [""]), (7, [""]), (8, [])])
def test_an_unexplained_rejection_makes_every_outcome_a_guess_unless_many_calls_outweigh_it(accepted, uncertain):
    made = ask(sowing(accepted).post("/plants", {"title": "nettle"}, CLOSED, 422), "POST", "/plants", {"title": "sage"})
    assert (made.status, made.uncertain) == (201, uncertain)


def test_two_unexplained_rejections_need_twice_as_many():
    capture = sowing(8).post("/plants", {"title": "nettle"}, CLOSED, 422)
    capture.post("/plants", {"title": "thistle"}, CLOSED, 422)
    assert ask(capture, "POST", "/plants", {"title": "sage"}).uncertain == [""]


def test_the_very_call_that_was_rejected_is_rejected_again():
    capture = sowing(8).post("/plants", {"title": "nettle"}, CLOSED, 422)
    answer = ask(capture, "POST", "/plants", {"title": "nettle"})
    assert (answer.status, answer.body) == (422, CLOSED)


@pytest.mark.parametrize("status", [401, 429])
def test_a_rejection_of_the_caller_says_nothing_of_the_route(status):
    capture = sowing(2).post("/plants", {"title": "nettle"}, CLOSED, status)
    assert certain(ask(capture, "POST", "/plants", {"title": "sage"})) == plant(3, "sage")


def test_a_rejection_leaves_the_other_routes_certain():
    capture = sowing(2).post("/plants", {"title": "nettle"}, CLOSED, 422)
    capture.patch("/plants/1", {"title": "reed"}, plant(1, "reed"))
    assert certain(ask(capture, "PATCH", "/plants/2", {"title": "sage"})) == plant(2, "sage")


def taken(title):
    return {"error": f"a plant called '{title}' already exists", "field": "title"}


def test_an_explained_rejection_is_certain_both_ways_and_names_this_calls_value():
    episode = started(sowing(2).post("/plants", {"title": "fern"}, taken("fern"), 409))
    assert certain(episode.request("POST", "/plants", {"title": "sage"})) == plant(3, "sage")
    again = episode.request("POST", "/plants", {"title": "sage"})
    assert (again.status, certain(again)) == (409, taken("sage"))
    assert len(episode.diff()["added"]) == 1


def test_what_a_create_rejects_an_update_probably_does():
    capture = sowing(2).post("/plants", {"title": "fern"}, taken("fern"), 409)
    capture.patch("/plants/1", {"title": "reed"}, plant(1, "reed"))
    answer = ask(capture, "PATCH", "/plants/1", {"title": "ivy"})
    assert (answer.status, answer.body, answer.uncertain) == (409, taken("ivy"), [""])


@pytest.mark.parametrize(
    "worded",
    [
        lambda id_: {"error": f"No plant with id {id_}."},
        lambda id_: {"error": "not found", "path": f"/plants/{id_}", "status": 404},
        lambda id_: {"errors": [{"code": "missing", "id": str(id_)}]},
        lambda id_: {"error": "not found", "id": id_},
        lambda id_: f"plant {id_} does not exist",
    ],
    ids=["a sentence", "a path", "text", "a number", "no JSON"],
)
def test_an_absence_names_the_id_that_was_asked_for(worded):
    answer = ask(garden().get("/plants/99", worded(99), 404), "GET", "/plants/57")
    assert (answer.status, certain(answer)) == (404, worded(57))


def bedded():
    capture = garden(FERN | {"bed_id": 71}, IVY | {"bed_id": 72}, capture=shown("/beds", bed(71, "n"), bed(72, "s")))
    return capture.post("/plants", {"title": "moss", "bed_id": 72}, MOSS | {"bed_id": 72})


def test_a_reference_to_nothing_is_rejected_by_the_number_that_this_call_sent():
    capture = bedded().post("/plants", {"title": "yew", "bed_id": 999}, {"bed_id": ["No bed 999 exists."]}, 400)
    answer = ask(capture, "POST", "/plants", {"title": "sage", "bed_id": 555})
    assert (answer.status, certain(answer)) == (400, {"bed_id": ["No bed 555 exists."]})


def test_an_ordinary_word_of_a_rejection_is_left_alone():
    capture = sowing(2, garden(plant(1, "plant"), IVY)).post("/plants", {"title": "plant"}, taken("plant"), 409)
    assert ask(capture, "POST", "/plants", {"title": "ivy"}).body["error"].startswith("a plant called")


@pytest.mark.parametrize(
    "body",
    [{"title": "sage", "bed_id": 555}, {"title": "", "bed_id": 71}, {"bed_id": 71}],
    ids=["a reference to nothing", "a blank title", "no title"],
)
def test_what_most_applications_reject_is_a_guess_where_no_record_tried_it(body):
    episode = started(bedded())
    assert "" in episode.request("POST", "/plants", body).uncertain
    assert episode.request("GET", "/plants").stale


@pytest.mark.parametrize(("twins", "uncertain"), [(False, [""]), (True, [])])
def test_a_second_entity_of_one_name_is_a_guess_unless_the_capture_has_such_a_pair(twins, uncertain):
    capture = shown("/beds", bed(1, "north"), bed(2, "north" if twins else "south"))
    capture.post("/beds", {"name": "east"}, bed(3, "east"))
    assert ask(capture, "POST", "/beds", {"name": "north"}).uncertain == uncertain


def test_an_entity_that_no_list_could_have_shown_is_not_known_to_be_absent():
    capture = Capture().get("/plants/1", FERN).get("/plants/2", IVY).patch("/plants/99", {"title": "x"}, GONE, 404)
    episode = started(capture.get("/plants/99", GONE, 404).patch("/plants/1", {"title": "reed"}, plant(1, "reed")))
    assert episode.request("GET", "/plants/3").stale
    assert episode.request("PATCH", "/plants/3", {"title": "sage"}).uncertain == [""]


def test_a_write_to_an_entity_whose_create_was_a_guess_is_not_certain():
    capture = bedded().patch("/plants/1", {"title": "reed"}, plant(1, "reed", bed_id=71))
    episode = started(capture.delete("/plants/2").get("/plants/2", GONE, 404))
    episode.request("POST", "/plants", {"title": "sage", "bed_id": 555})
    assert episode.request("PATCH", "/plants/3", {"title": "dill"}).stale
    assert episode.request("DELETE", "/plants/3").uncertain == [""]


def test_an_outcome_that_a_guessed_status_decides_is_a_guess():
    capture = garden(FERN | {"status": "dormant"}, IVY | {"status": "growing"})
    for made in (MOSS | {"status": "growing"}, ROSE | {"status": "dormant"}):
        capture.post("/plants", {"title": made["title"]}, made)
    capture.patch("/plants/2", {"title": "reed"}, plant(2, "reed", status="growing"))
    capture.patch("/plants/1", {"title": "yew"}, {"error": "the plant is dormant"}, 423)
    episode = started(capture, ("POST", "/plants", {"title": "sage"}))
    assert certain(episode.request("PATCH", "/plants/1", {"title": "dill"})) == {"error": "the plant is dormant"}
    assert "" in episode.request("PATCH", "/plants/3", {"title": "dill"}).uncertain


def test_a_limit_that_a_rejection_states_is_not_reworded():
    capture = garden(FERN | {"height": 7}, IVY | {"height": 3})
    capture.post("/plants", {"title": "moss", "height": 9}, MOSS | {"height": 9})
    capture.post("/plants", {"title": "yew", "height": 100}, {"error": "height must be under 100"}, 422)
    assert ask(capture, "POST", "/plants", {"title": "oak", "height": 250}).body == {
        "error": "height must be under 100"
    }
