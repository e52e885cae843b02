"""A list that the verdicts no longer use still tells which writes make it stale."""

import pytest
from plans.notebook import TEA, creating, note, notebook, updating

SHELVES = [{"id": 71, "name": "top", "weight": 10}, {"id": 72, "name": "low", "weight": 3}]


def weighing(weight):
    return [SHELVES[0] | {"weight": weight}, SHELVES[1]]


def after_a_failed_list():
    capture = creating(notebook().get("/shelves", SHELVES), {"title": "tea"}, TEA)
    return capture.get("/shelves", weighing(47))


def after_an_unmodelled_write():
    return notebook().get("/shelves", SHELVES).post("/shelves", {"x": 1}, None, 302).get("/shelves", weighing(47))


@pytest.mark.parametrize("start", [after_a_failed_list, after_an_unmodelled_write])
@pytest.mark.parametrize(("weight", "stale"), [(29, True), (47, False)], ids=["changed again", "unchanged"])
def test_a_later_write_makes_the_list_stale_only_if_it_changed_again(start, weight, stale):
    capture = updating(start(), {"title": "rice"}, note(1, "rice")).get("/shelves", weighing(weight))
    episode = capture.load().episode()
    episode.request("PATCH", "/notes/2", {"title": "ham"})
    assert episode.request("GET", "/shelves").stale == stale


@pytest.mark.parametrize(
    "listed", [SHELVES[:1], [*SHELVES, {"id": 73, "name": "new", "weight": 0}]], ids=["fewer", "more"]
)
def test_a_change_of_members_is_blamed_once(listed):
    capture = creating(notebook().get("/shelves", SHELVES), {"title": "tea"}, TEA).get("/shelves", listed)
    updating(capture, {"title": "rice"}, note(1, "rice")).get("/shelves", listed)
    assert [each["after"] for each in capture.load().inspect(estimate=False)["mismatches"]] == [["post_notes"]]


def test_a_change_that_an_unmodelled_write_may_explain_is_not_blamed():
    capture = updating(after_an_unmodelled_write(), {"title": "rice"}, note(1, "rice"))
    assert (
        capture.post("/shelves", {"x": 1}, None, 302)
        .get("/shelves", weighing(5))
        .load()
        .inspect(estimate=False)["mismatches"]
        == []
    )
