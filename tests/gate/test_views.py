"""What still differs once the entities agree is the fault of the view or the reply, and is in doubt there alone."""

import pytest
from tolerant.garden import FERN, GONE, IVY, MOSS, bed, certain, garden, plant, shown, started

RAKE, REED = {"id": 5, "name": "rake"}, plant(1, "reed")
RENAME, MEND = ("PATCH", "/plants/1", {"title": "dill"}), ("PATCH", "/tools/5", {"name": "fork"})


def mended(capture):
    return capture.patch("/tools/5", {"name": "hoe"}, RAKE | {"name": "hoe"})


def renamed(capture):
    return capture.patch("/plants/1", {"title": "reed"}, REED)


def shed(*plants):
    return garden(*plants, capture=shown("/tools", RAKE))


def stale_after(capture):
    return [started(capture, *calls).request("GET", "/plants").stale for calls in ([], [RENAME], [MEND])]


def mismatches(capture):
    return [found["record_ordinal"] for found in capture.load().inspect(estimate=False)["mismatches"]]


@pytest.mark.parametrize("listed", [[FERN], [FERN, IVY, MOSS]], ids=["fewer", "more"])
def test_other_members_make_a_list_stale_after_the_writes_since_it_was_last_read_and_are_blamed_once(listed):
    capture = mended(shed()).get("/plants", listed)
    renamed(capture).get("/plants", [REED, *listed[1:]])
    assert (stale_after(capture), mismatches(capture)) == ([False, False, True], [6])


def test_a_write_to_the_type_is_blamed_before_a_write_to_another():
    assert stale_after(renamed(mended(shed())).get("/plants", [REED])) == [False, True, False]


def test_a_write_that_is_not_served_explains_other_members():
    capture = renamed(mended(shed())).post("/compost", {}, None, 302).get("/plants", [REED])
    assert stale_after(capture) == [False, False, False]


def page(*plants, **envelope):
    return {"items": list(plants), **envelope}


def enveloped(**envelope):
    return shown("/tools", RAKE).get("/plants", page(FERN, IVY, **envelope)).get("/plants/1", FERN)


def test_a_member_of_an_envelope_that_moves_is_a_guess_after_the_write():
    capture = mended(enveloped(season="spring")).get("/plants", page(FERN, IVY, season="fall"))
    assert started(capture, MEND).request("GET", "/plants").uncertain == ["/season"]


def test_a_member_beside_an_item_that_moves_is_a_guess_after_the_write():
    capture = shown("/tools", RAKE).get("/plants", [FERN, IVY]).get("/plants/1", {"plant": FERN, "season": "spring"})
    mended(capture).get("/plants/1", {"plant": FERN, "season": "fall"})
    assert started(capture, MEND).request("GET", "/plants/1").uncertain == ["/season"]


def test_a_figure_of_a_field_that_is_in_doubt_is_in_doubt():
    def tagged(*kinds):
        plants = [each | {"kind": kind} for each, kind in zip((FERN, IVY, MOSS), kinds, strict=True)]
        return page(*plants, kinds=sorted(set(kinds)))

    capture = shown("/tools", RAKE).get("/plants", tagged("herb", "vine", "herb"))
    mended(capture).get("/plants", tagged("herb", "vine", "tree"))
    assert started(capture, MEND).request("GET", "/plants").uncertain == ["/items/*/kind", "/kinds"]


def test_a_summary_that_stood_still_after_a_write_is_not_stale_after_it():
    capture = renamed(shed().get("/stats", {"season": "spring"})).get("/stats", {"season": "spring"})
    mended(capture)
    assert [started(capture, call).request("GET", "/stats").stale for call in (RENAME, MEND)] == [False, True]


def test_the_write_to_the_very_entity_that_a_list_lost_is_blamed_before_the_types_others():
    capture = renamed(shed()).put("/plants/2", {"title": "yew"}, plant(2, "yew")).get("/plants", [REED])
    calls = (RENAME, ("PUT", "/plants/2", {"title": "oak"}))
    assert [started(capture, call).request("GET", "/plants").stale for call in calls] == [False, True]


def test_a_member_that_comes_and_goes_is_blamed_once():
    capture = mended(shed()).get("/plants", [FERN]).get("/plants", [FERN, IVY]).get("/plants", [FERN, IVY])
    assert stale_after(capture.patch("/plants/1", {"title": "fig"}, plant(1, "fig")))[0] is False


def shuffled(capture, *plants):
    """The list shows its usual order again before any write, so that this order is the one learned."""
    return capture.get("/plants", [*plants[::-1]]).get("/plants", [*plants])


def test_another_order_makes_a_list_stale_after_the_first_write_that_it_followed():
    capture = shuffled(renamed(shed()), REED, IVY)
    assert stale_after(shuffled(mended(capture), REED, IVY)) == [False, True, False]


def test_a_write_that_is_not_served_explains_another_order():
    capture = shuffled(renamed(mended(shed())).post("/weather", {}, None, 302), REED, IVY)
    assert stale_after(capture) == [False, False, False]


def test_a_list_that_was_wrong_before_any_write_is_always_stale_and_proves_no_absence():
    capture = mended(shuffled(shed(), FERN, IVY).get("/plants/99", GONE, 404))
    renamed(capture).get("/plants", [REED])
    assert stale_after(capture) == [True, True, True]
    assert started(capture).request("GET", "/plants/7").stale


def test_a_member_that_appears_with_no_write_at_all_leaves_the_list_certain():
    capture = renamed(mended(shed())).get("/plants", [REED, IVY]).get("/plants", [REED, IVY, MOSS])
    assert stale_after(capture) == [False, False, False]


def test_a_field_that_one_route_shows_in_its_own_way_is_a_guess_there_after_an_update():
    capture = shown("/tools", RAKE).get("/plants", [plant(1, "F. (1)"), plant(2, "I. (7)")])
    renamed(capture.get("/plants/1", FERN).get("/plants/2", IVY))
    assert started(capture, RENAME).request("GET", "/plants").uncertain in (["/*/title"], ["/0/title"])


def test_an_answer_that_the_gate_cannot_reproduce_is_a_guess_at_that_place():
    capture = garden(FERN | {"mood": "calm"}, IVY | {"mood": "calm"})
    capture.patch("/plants/1", {"title": "reed"}, REED | {"mood": "calm"}).patch(
        "/plants/2", {"title": "yew"}, plant(2, "yew")
    )
    assert "/mood" in started(capture).request(*RENAME).uncertain


def test_a_count_that_goes_on_differing_is_not_blamed_on_the_next_write():
    def beds(count):
        return [bed(71, "north", plant_count=count), bed(72, "south", plant_count=1)]

    plants = (FERN | {"bed_id": 71}, IVY | {"bed_id": 71}, MOSS | {"bed_id": 72})
    capture = shown("/beds", *beds(2), capture=shed(*plants))
    capture.post("/plants", {"title": "rose", "bed_id": 71}, plant(4, "rose", bed_id=71))
    shown("/beds", *beds(3), capture=capture).post("/plants/import", {}, None, 302)
    shown("/beds", *beds(8), capture=mended(shown("/beds", *beds(8), capture=capture)))
    assert mismatches(capture) == []
    assert certain(started(capture, MEND).request("GET", "/beds")) == beds(2)


def test_a_list_that_is_stale_anyway_is_no_evidence():
    capture = enveloped(total=2).get("/plants?tab=mine", page(IVY, total=1, hint="a"))
    renamed(capture).get("/plants?tab=mine", page(IVY, total=1, hint="b"))
    assert mismatches(capture) == []


def test_a_list_whose_members_a_guess_decides_is_no_evidence():
    herb, vine = FERN | {"kind": "herb"}, IVY | {"kind": "vine"}
    capture = garden(herb, vine).get("/plants?kind=herb", [herb]).get("/plants?kind=vine", [vine])
    for made in (MOSS | {"kind": "herb"}, plant(4, "rose", kind="vine")):
        capture.post("/plants", {"title": made["title"]}, made)
    capture.post("/plants", {"title": "yew"}, {"id": 5}).get("/plants?kind=herb", [herb, MOSS | {"kind": "herb"}])
    capture.get("/plants?kind=vine", [vine, plant(4, "rose", kind="vine")])
    assert "get_plants" not in [found["tool"] for found in capture.load().inspect(estimate=False)["mismatches"]]


def test_an_entity_that_is_out_of_place_is_blamed_once():
    capture = shed(FERN, IVY, MOSS).get("/plants?limit=1", [FERN]).get("/plants?limit=2", [FERN, IVY])
    for write in (renamed, mended):
        write(capture).get("/plants?limit=1", [IVY]).get("/plants?limit=1", [REED])
    assert stale_after(capture) == [False, True, False]


def test_an_item_that_gains_a_member_beside_it_is_a_guess_there():
    capture = shown("/tools", RAKE).get("/plants", [FERN, IVY]).get("/plants/1", {"plant": FERN})
    mended(capture).get("/plants/1", {"plant": FERN, "notice": "frost"})
    assert "/notice" in started(capture, MEND).request("GET", "/plants/1").uncertain


def test_the_answer_about_an_entity_in_doubt_is_no_evidence():
    plants = [each | {"bed_id": id_, "mood": "calm"} for each, id_ in ((FERN, 71), (IVY, 72))]
    capture = garden(*plants, capture=shown("/beds", bed(71, "n"), bed(72, "s")))
    capture.patch("/plants/1", {"title": "reed"}, plants[0] | REED).delete("/beds/72").get("/beds", [bed(71, "n")])
    capture.patch("/plants/2", {"title": "yew"}, plant(2, "yew", bed_id=72))
    assert mismatches(capture) == []


def test_a_page_that_lacks_an_entity_does_not_make_the_gate_forget_it():
    capture = shown("/tools", RAKE).get("/plants", [FERN, IVY, MOSS]).get("/plants/1", FERN | {"mood": "calm"})
    renamed(capture.get("/plants?limit=1", [FERN]).get("/plants?limit=2", [FERN, IVY]))
    mended(capture.get("/plants/1", REED | {"mood": "calm"})).get("/plants?limit=1", [IVY])
    capture.get("/plants?limit=1", [REED]).get("/plants/1", REED | {"mood": "grim"})
    assert started(capture, MEND).request("GET", "/plants/1").uncertain == ["/mood"]


def test_an_item_that_is_answered_in_another_form_after_a_write_is_a_guess_after_it():
    capture = shown("/tools", RAKE).get("/plants", [FERN, IVY]).get("/plants/1", {"plant": FERN})
    mended(capture.get("/plants/2", {"plant": IVY})).get("/plants/1", {"maintenance": True})
    assert "/plant" in started(capture, MEND).request("GET", "/plants/1").uncertain
