"""Only a difference in what exists confirms a delete, or contradicts a write."""

import pytest
from tolerant.garden import FERN, GONE, IVY, MOSS, bed, certain, garden, plant, shown, started

DELETE, UPDATE = "delete_plants_by_id", "patch_plants_by_id"
REED = plant(1, "reed")


def verdict(capture, tool=DELETE):
    plan = capture.plan(tool)
    return plan.reason, plan.checked_record_ordinals


def deleted():
    return garden().delete("/plants/1")


def test_an_absence_confirms_a_delete_once():
    assert verdict(deleted().get("/plants/1", GONE, 404).get("/plants/1", GONE, 404)) == (None, [4])


@pytest.mark.parametrize(("status", "expected"), [(404, (None, [4])), (400, ("unconfirmed", []))])
def test_a_write_that_finds_nothing_confirms_the_delete(status, expected):
    assert verdict(deleted().delete("/plants/1", GONE, status)) == expected


def test_a_whole_list_confirms_a_delete_and_a_page_does_not():
    def paged():
        return garden(FERN, IVY, MOSS).get("/plants?limit=1", [FERN]).get("/plants?limit=2", [FERN, IVY])

    assert verdict(paged().delete("/plants/3").get("/plants", [FERN, IVY])) == (None, [7])
    assert verdict(paged().delete("/plants/3").get("/plants?limit=1", [FERN])) == ("unconfirmed", [])


@pytest.mark.parametrize(("title", "listed", "reason"), [("fern", [], None), ("ivy", [IVY], "unconfirmed")])
def test_a_filtered_list_confirms_only_the_delete_of_what_it_would_hold(title, listed, reason):
    capture = garden().get("/plants?title=fern", [FERN]).get("/plants?title=ivy", [IVY])
    assert verdict(capture.delete("/plants/1").get(f"/plants?title={title}", listed))[0] == reason


@pytest.mark.parametrize(("id_", "listed", "reason"), [(1, [MOSS], None), (2, [FERN, MOSS], "unconfirmed")])
def test_a_list_that_no_rule_explains_confirms_the_delete_of_what_it_held(id_, listed, reason):
    capture = garden(FERN, IVY, MOSS).get("/plants?tab=mine", [FERN, MOSS])
    assert verdict(capture.delete(f"/plants/{id_}").get("/plants?tab=mine", listed))[0] == reason


def test_a_list_of_another_collection_confirms_nothing():
    capture = shown("/beds/72/plants", MOSS, capture=shown("/beds/71/plants", FERN, IVY))
    capture.delete("/beds/71/plants/1").get("/beds/72/plants", [MOSS])
    assert verdict(capture, "delete_beds_plants_by_id") == ("unconfirmed", [])


def test_a_read_of_a_neighbour_confirms_nothing():
    capture = garden(FERN | {"bed_id": 71}, IVY | {"bed_id": 72}, capture=shown("/beds", bed(71, "n"), bed(72, "s")))
    assert verdict(capture.delete("/plants/1").get("/beds/71", bed(71, "n"))) == ("unconfirmed", [])


def test_an_application_may_have_a_status_of_its_own_for_an_absence():
    capture = garden().get("/plants/99", GONE, 403).delete("/plants/1").get("/plants/1", GONE, 403)
    assert verdict(capture) == (None, [5])


def test_an_entity_that_shows_again_contradicts_its_delete():
    plan = deleted().get("/plants", [IVY]).get("/plants/1", FERN).plan(DELETE)
    assert (plan.reason, plan.contradicted_by) == ("contradicted", 5)


@pytest.mark.parametrize(
    ("write", "reason"),
    [
        (("/plants/1/restore", None, None, 302), None),
        (("/undo", {"item": 1}, None, 302), None),
        (("/undo", {"item": 2}, None, 302), "contradicted"),
        (("/plants/1/restore", None, {"error": "no"}, 403), "contradicted"),
    ],
    ids=["by its path", "by its body", "another entity", "rejected"],
)
def test_a_write_that_is_not_served_may_have_brought_it_back(write, reason):
    assert verdict(deleted().get("/plants", [IVY]).post(*write).get("/plants/1", FERN))[0] == reason


def test_a_read_that_overlaps_a_delete_contradicts_nothing():
    capture = garden().delete("/plants/1", seconds=5).get("/plants/1", FERN, at=32).get("/plants", [IVY])
    assert verdict(capture) == (None, [5])


def test_a_create_that_takes_the_same_id_confirms_the_delete_and_no_read_contradicts_it():
    capture = garden().delete("/plants/2").post("/plants", {"title": "yew"}, plant(2, "yew"))
    assert verdict(capture.get("/plants", [FERN, plant(2, "yew")])) == (None, [4])


def updated():
    return garden().patch("/plants/1", {"title": "reed"}, REED)


@pytest.mark.parametrize(("status", "reason"), [(404, "contradicted"), (400, None)])
def test_an_entity_that_is_gone_contradicts_the_last_write_to_it(status, reason):
    capture = garden().patch("/plants/1", {"title": "reed"}).get("/plants/1", REED)
    assert verdict(capture.patch("/plants/1", {"title": "yew"}).get("/plants/1", GONE, status), UPDATE)[0] == reason


def test_a_write_that_is_not_served_may_have_removed_it():
    capture = garden().patch("/plants/1", {"title": "reed"}).get("/plants/1", REED).patch("/plants/1", {"title": "yew"})
    assert verdict(capture.post("/compost", {}, None, 302).get("/plants/1", GONE, 404), UPDATE)[0] is None


def test_an_entity_that_goes_after_another_ones_write_makes_its_reads_stale_after_that_write():
    capture = updated().get("/plants/2", GONE, 404).get("/plants", [REED])
    episode = started(capture)
    assert certain(episode.request("GET", "/plants/2")) == IVY
    episode.request("PATCH", "/plants/1", {"title": "yew"})
    assert episode.request("GET", "/plants/2").stale
    assert [found["record_ordinal"] for found in capture.load().inspect(estimate=False)["mismatches"]] == [4]


def test_an_entity_that_a_list_has_lost_is_not_missed_again():
    capture = updated().get("/plants", [REED]).get("/plants/2", GONE, 404)
    assert [found["record_ordinal"] for found in capture.load().inspect(estimate=False)["mismatches"]] == [4]


def test_an_entity_that_was_known_to_be_in_doubt_may_go():
    plants = (FERN | {"bed_id": 71}, IVY | {"bed_id": 71}, MOSS | {"bed_id": 72})
    capture = garden(*plants, capture=shown("/beds", bed(71, "n"), bed(72, "s"))).delete("/beds/71")
    capture.get("/beds", [bed(72, "s")]).get("/plants/1", plants[0]).get("/plants/2", GONE, 404)
    assert capture.load().inspect(estimate=False)["mismatches"] == []


def test_a_wrong_value_contradicts_no_write():
    assert verdict(updated().get("/plants/1", plant(1, "REED!")), UPDATE)[0] is None


def test_an_update_that_only_moves_a_clock_shows_no_effect():
    capture = garden(FERN | {"updated_at": "2025-03-01T08:00:00Z"}, IVY | {"updated_at": "2025-03-02T08:00:00Z"})
    capture.patch("/plants/1", {"title": "fern"}, FERN | {"updated_at": "2026-01-01T00:00:30Z"})
    capture.patch("/plants/2", {"title": "ivy"}, IVY | {"updated_at": "2026-01-01T00:00:40Z"})
    assert verdict(capture, UPDATE)[0] == "unconfirmed"


def test_the_gate_runs_again_without_a_withheld_write():
    """The delete of plant 2 is withheld, so that it is the one to explain the changed bed, and the update is not."""
    capture = garden(capture=shown("/beds", bed(71, "north", load=40)))
    capture.patch("/plants/1", {"title": "reed"}, REED).delete("/plants/2").get("/beds/71", bed(71, "north", load=17))
    episode = started(capture, ("PATCH", "/plants/1", {"title": "yew"}))
    assert certain(episode.request("GET", "/beds/71"))["load"] == 40
