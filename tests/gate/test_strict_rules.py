"""Four rules of the strict gate that few captures reach."""

import pytest
from builder import StrictCapture as Capture
from plans.notebook import CREATE, EGGS, MILK, TEA, UPDATE, note, notebook

RICE, HAM = note(1, "rice"), note(4, "ham")


def test_a_recorded_outcome_erases_the_earlier_updates_of_its_entity():
    """The last write moves a note onto the updated one, which its plan would refuse."""
    capture = notebook().patch("/notes/1", {"title": "rice"}, RICE)
    capture.put("/notes/2", note(7, "jam"), note(7, "jam")).get("/notes/7", note(7, "jam"))
    capture.put("/notes/7", note(1, "ham"), note(1, "ham")).get("/notes/1", note(1, "ham"))
    assert capture.plan(UPDATE).reason == "unconfirmed"


@pytest.mark.parametrize(("listed", "reason"), [([MILK, EGGS, TEA], None), ([EGGS, TEA, MILK], "contradicted")])
def test_a_list_whose_order_is_known_is_compared_in_order(listed, reason):
    capture = notebook().post("/notes", {"title": "tea"}, TEA).get("/notes", listed).get("/notes", [MILK, EGGS, TEA])
    assert capture.plan(CREATE).reason == reason


@pytest.mark.parametrize(("season", "reason"), [("spring", None), ("fall", "contradicted")])
def test_the_envelope_of_a_list_in_no_known_order_is_compared(season, reason):
    capture = Capture().get("/notes", {"items": [EGGS, TEA, MILK], "season": "spring"}).get("/notes/1", MILK)
    capture.post("/notes", {"title": "ham"}, HAM).get("/notes", {"items": [TEA, HAM, EGGS, MILK], "season": season})
    capture.get("/notes", {"items": [TEA, HAM, EGGS, MILK], "season": "spring"})
    assert capture.view("get_notes").facts[0]["text"] == "no rule gives its order"
    assert capture.plan(CREATE).reason == reason


def test_a_list_that_goes_on_differing_in_the_same_way_blames_no_later_write():
    eggs, tea, jam = EGGS | {"stars": 0}, TEA | {"stars": 0}, note(2, "jam", stars=0)
    capture = notebook(MILK | {"stars": 5}, eggs).post("/notes", {"title": "tea"}, tea).get("/notes", [MILK, eggs, tea])
    capture.patch("/notes/2", {"title": "jam"}, jam).get("/notes", [MILK, jam, tea])
    assert [found["after"] for found in capture.load().inspect(estimate=False)["mismatches"]] == [[CREATE]]
