"""A total follows what it is made of, or is named as a guess."""

import pytest
from builder import Capture
from tolerant.garden import bed, certain, garden, plant, shown, started


def order(id_, count, price):
    return {"id": id_, "count": count, "price": price, "total": count * price}


ORDERS = [order(1, 2, 7), order(2, 3, 13), order(3, 5, 11)]


def total_after_an_edit(capture):
    read = started(capture, ("PATCH", "/orders/3", {"count": 4})).request("GET", "/orders/3")
    return read.body["total"], "/total" in read.uncertain


def test_a_total_follows_though_the_edited_orders_were_opened_only_afterwards():
    capture = Capture().get("/orders", [{"id": each["id"], "count": each["count"]} for each in ORDERS])
    capture.get("/orders/3", ORDERS[2])
    for edited in (order(1, 9, 7), order(2, 6, 13)):
        capture.patch(f"/orders/{edited['id']}", {"count": edited["count"]}).get(f"/orders/{edited['id']}", edited)
    assert total_after_an_edit(capture)[0] == 44


@pytest.mark.parametrize("beacon", [False, True])
def test_a_total_that_is_recomputed_after_the_answer_is_not_left_as_it_was(beacon):
    capture = shown("/orders", *ORDERS)
    for old, new in ((ORDERS[0], order(1, 9, 7)), (ORDERS[1], order(2, 6, 13))):
        capture.patch(f"/orders/{new['id']}", {"count": new["count"]}, new | {"total": old["total"]})
        if beacon:
            capture.post("/telemetry", {"event": "edited", "order_id": new["id"]})
        capture.get(f"/orders/{new['id']}", new)
    total, is_a_guess = total_after_an_edit(capture)
    assert total == 44 or is_a_guess


def test_a_sum_of_sums_follows_the_innermost_write_and_a_saved_state_agrees():
    def picking(id_, plant_id, grams):
        return {"id": id_, "plant_id": plant_id, "grams": grams}

    capture = shown("/beds", bed(71, "north", grams=61), bed(72, "south", grams=47))
    plants = [(31, "fern", 71, 42), (32, "ivy", 71, 19), (33, "moss", 72, 47)]
    garden(*(plant(id_, title, bed_id=at, grams=grams) for id_, title, at, grams in plants), capture=capture)
    shown("/pickings", picking(1, 31, 13), picking(2, 31, 29), picking(3, 32, 19), picking(4, 33, 47), capture=capture)
    episode = started(
        capture.patch("/pickings/4", {"grams": 50}, picking(4, 33, 50)), ("PATCH", "/pickings/1", {"grams": 3})
    )
    assert certain(episode.request("GET", "/beds/71"))["grams"] == 51
    episode.add(episode.get())
    assert certain(episode.request("GET", "/beds/71"))["grams"] == 51


@pytest.mark.parametrize("name", ["plant_count", "numPlants", "total"])
def test_a_count_that_no_record_tested_is_not_left_as_it_was(name):
    capture = shown("/beds", bed(71, "north", **{name: 14}), bed(72, "south", **{name: 9}))
    capture.get("/plants/1", plant(1, "fern", bed_id=71)).get("/plants/2", plant(2, "ivy", bed_id=72))
    capture.post("/plants", {"title": "moss", "bed_id": 72}, plant(3, "moss", bed_id=72))
    episode = started(capture, ("POST", "/plants", {"title": "sage", "bed_id": 71}))
    assert episode.request("GET", "/beds").uncertain == [f"/0/{name}"]


def test_a_count_of_entities_that_were_never_listed_follows_the_writes():
    capture = shown("/beds", bed(71, "north", plant_count=14), bed(72, "south", plant_count=9))
    capture.get("/plants/1", plant(1, "fern", bed_id=71)).get("/plants/2", plant(2, "ivy", bed_id=72))
    capture.post("/plants", {"title": "moss", "bed_id": 72}, plant(3, "moss", bed_id=72))
    capture.get("/beds/72", bed(72, "south", plant_count=10))
    episode = started(capture, ("POST", "/plants", {"title": "sage", "bed_id": 71}))
    assert certain(episode.request("GET", "/beds/71"))["plant_count"] == 15


def test_a_summary_page_is_not_left_as_it_was():
    capture = (
        garden().get("/stats", {"plants": 2, "season": "spring"}).post("/plants", {"title": "moss"}, plant(3, "moss"))
    )
    read = started(capture, ("POST", "/plants", {"title": "sage"})).request("GET", "/stats")
    assert read.stale or read.uncertain == ["/plants"] or read.body["plants"] == 3


def test_an_average_that_no_record_tested_is_not_left_as_it_was():
    fern, ivy = plant(1, "fern", bed_id=71, height=4), plant(2, "ivy", bed_id=71, height=9)
    beds = shown("/beds", bed(71, "north", avg_height=6.5), bed(72, "south", avg_height=0))
    capture = garden(fern, ivy, capture=beds).patch("/plants/1", {"height": 5}, fern | {"height": 5})
    assert started(capture, ("PATCH", "/plants/2", {"height": 50})).request("GET", "/beds").uncertain == [
        "/0/avg_height"
    ]


def test_a_sum_beside_a_list_that_no_record_tested_is_not_left_as_it_was():
    listed = {"items": [plant(1, "fern", height=4), plant(2, "ivy", height=9)], "height_sum": 13}
    capture = (
        Capture().get("/plants", listed).post("/plants", {"title": "moss", "height": 3}, plant(3, "moss", height=3))
    )
    episode = started(capture)
    assert certain(episode.request("GET", "/plants")) == listed
    episode.request("POST", "/plants", {"title": "sage", "height": 5})
    assert episode.request("GET", "/plants").uncertain == ["/height_sum"]
