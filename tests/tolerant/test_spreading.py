"""A guess stays one in every answer that shows it, and in whatever is made of it."""

import pytest
from tolerant.garden import bed, certain, garden, plant, refusal, shown, started

import statecast

SOW = ("POST", "/plants", {"title": "sage", "bed_id": 71})
NORTH, SOUTH = bed(71, "north"), bed(72, "south")
FERN, IVY, MOSS = (
    plant(1, "fern", bed_id=71, height=7, kind="herb"),
    plant(2, "ivy", bed_id=72, height=30, kind="vine"),
    plant(3, "moss", bed_id=71, height=12, kind="vine"),
)
ROSE, YEW = plant(4, "rose", bed_id=72, height=23, kind="herb"), plant(5, "yew", bed_id=71, height=5, kind="vine")
PLANTS = [FERN, IVY, MOSS]


def sown(capture):
    """The server picks the height and the kind of a new plant."""
    for made in (ROSE, YEW):
        capture.post("/plants", {"title": made["title"], "bed_id": made["bed_id"]}, made)
    return capture


def plain():
    return garden(*PLANTS, capture=shown("/beds", NORTH, SOUTH))


def summarised(summary):
    """Each bed shows something of its plants."""

    def beds(plants):
        return [each | summary([one for one in plants if one["bed_id"] == each["id"]]) for each in (NORTH, SOUTH)]

    capture = sown(garden(*PLANTS, capture=shown("/beds", *beds(PLANTS))))
    return shown("/beds", *beds([*PLANTS, ROSE, YEW]), capture=capture)


def test_a_guess_is_named_in_the_item_and_at_its_place_in_the_list():
    episode = started(sown(plain()), SOW)
    assert episode.request("GET", "/plants/4").uncertain == ["/height", "/kind"]
    assert episode.request("GET", "/plants").uncertain == ["/3/height", "/3/kind"]
    assert certain(episode.request("GET", "/plants/1")) == FERN


def test_a_guess_in_every_member_is_named_once():
    episode = started(sown(plain().get("/plants?title=fern", [FERN]).get("/plants?title=ivy", [IVY])), SOW, SOW)
    assert episode.request("GET", "/plants?title=sage").uncertain == ["/*/height", "/*/kind"]


def test_a_guess_outlasts_other_updates_and_ends_when_a_call_sets_the_field():
    capture = sown(plain()).patch("/plants/1", {"height": 9}, FERN | {"height": 9})
    episode = started(capture.patch("/plants/2", {"title": "reed"}, IVY | {"title": "reed"}), SOW)
    assert episode.request("PATCH", "/plants/4", {"title": "dill"}).uncertain == ["/height", "/kind"]
    assert episode.request("PATCH", "/plants/4", {"height": 2}).uncertain == ["/kind"]


def test_a_guess_that_is_added_to_stays_one():
    capture = sown(plain())
    for each in (FERN, IVY):
        capture.post(f"/plants/{each['id']}/grow", None, each | {"height": each["height"] + 1}, 200)
    episode = started(capture, SOW)
    assert "/height" in episode.request("POST", "/plants/4/grow").uncertain
    assert certain(episode.request("POST", "/plants/1/grow"))["height"] == 8


SUMMARIES = {
    "a sum": (lambda plants: {"height": sum(each["height"] for each in plants)}, "/height"),
    "a count by a guess": (lambda plants: {"vines": sum(each["kind"] == "vine" for each in plants)}, "/vines"),
    "copies": (
        lambda plants: {"plants": [{name: each[name] for name in ("id", "title", "height")} for each in plants]},
        "/plants/*/height",
    ),
}


@pytest.mark.parametrize(("summary", "place"), SUMMARIES.values(), ids=SUMMARIES)
def test_what_a_neighbour_makes_of_a_guess_is_one(summary, place):
    episode = started(summarised(summary), SOW)
    assert episode.request("GET", "/beds/71").uncertain == [place]
    assert episode.request("GET", "/beds").uncertain == [f"/0{place}"]


def test_a_count_of_entities_that_hold_guesses_is_certain():
    episode = started(summarised(lambda plants: {"plant_count": len(plants)}), SOW)
    assert certain(episode.request("GET", "/beds/71"))["plant_count"] == 3


def test_a_guess_is_named_in_an_expansion():
    capture = plain().get("/beds?_embed=plants", [NORTH | {"plants": [FERN, MOSS]}, SOUTH | {"plants": [IVY]}])
    episode = started(sown(capture.get("/beds/72?_embed=plants", SOUTH | {"plants": [IVY]})), SOW)
    assert episode.request("GET", "/beds/71?_embed=plants").uncertain == ["/plants/*/height", "/plants/*/kind"]
    assert episode.request("GET", "/beds?_embed=plants").uncertain == ["/0/plants/*/height", "/0/plants/*/kind"]


def test_a_guess_is_named_in_the_copy_that_a_reference_holds():
    north, south, east, west = (bed(71 + n, name, soil=soil) for n, (name, soil) in enumerate(SOILS))
    capture = garden(plant(1, "fern", bed=north), plant(2, "ivy", bed=south), capture=shown("/beds", north, south))
    capture.post("/beds", {"name": "east"}, east).post("/beds", {"name": "west"}, west)
    capture.post("/plants", {"title": "moss", "bed": 73}, plant(3, "moss", bed=east))
    episode = started(capture, ("POST", "/beds", {"name": "far"}))
    assert episode.request("POST", "/plants", {"title": "sage", "bed": 73}).uncertain == ["/bed/soil"]
    assert episode.request("GET", "/plants").uncertain == ["/2/bed/soil"]


SOILS = [("north", "clay"), ("south", "sand"), ("east", "loam"), ("west", "peat")]


def test_a_copy_of_an_entity_that_a_guess_names_is_one():
    def placed(id_, title, place):
        return plant(id_, title, bed_id=place["id"], bed=place)

    capture = garden(placed(1, "fern", NORTH), placed(2, "ivy", SOUTH), capture=shown("/beds", NORTH, SOUTH))
    for made in (placed(3, "moss", SOUTH), placed(4, "rose", NORTH), placed(5, "yew", NORTH)):
        capture.post("/plants", {"title": made["title"]}, made)
    made = started(capture).request("POST", "/plants", {"title": "sage"})
    assert made.uncertain in (["/bed", "/bed_id"], ["/bed/id", "/bed/name", "/bed_id"])


def test_a_field_that_is_made_of_a_guess_is_one():
    def priced(id_, title, count, price):
        return plant(id_, title, count=count, price=price, cost=count * price)

    capture = garden(priced(1, "fern", 2, 7), priced(2, "ivy", 3, 13), priced(3, "moss", 5, 11))
    for made in (priced(4, "rose", 4, 19), priced(5, "yew", 6, 17)):
        capture.post("/plants", {"title": made["title"], "count": made["count"]}, made)
    episode = started(capture.patch("/plants/1", {"count": 9}, priced(1, "fern", 9, 7)))
    assert episode.request("POST", "/plants", {"title": "sage", "count": 2}).uncertain == ["/cost", "/price"]
    assert episode.request("PATCH", "/plants/4", {"count": 3}).uncertain == ["/cost", "/price"]
    assert certain(episode.request("PATCH", "/plants/2", {"count": 2}))["cost"] == 26


def queried():
    capture = plain().get("/plants?kind=vine", [IVY, MOSS]).get("/plants?kind=herb", [FERN])
    capture.get("/plants?sort=height", [FERN, MOSS, IVY]).get("/plants?sort=-height", [IVY, MOSS, FERN])
    return sown(capture.get("/plants?bed_id=71", [FERN, MOSS]).get("/plants?bed_id=72", [IVY]))


@pytest.mark.parametrize(
    ("query", "stale"),
    [
        ("kind=vine", True),
        ("kind=herb", True),
        ("sort=height", True),
        ("bed_id=71", False),
        ("bed_id=72&kind=vine", False),
    ],
)
def test_a_list_is_stale_where_a_guess_decides_its_members_or_their_order(query, stale):
    assert started(queried(), SOW).request("GET", f"/plants?{query}").stale == stale


def test_a_filtered_write_whose_members_a_guess_decides_is_refused():
    capture = queried().delete("/plants?kind=herb").get("/plants", [IVY, MOSS, YEW])
    assert certain(started(capture).request("DELETE", "/plants?kind=vine")) is None
    for kind in ("herb", "vine"):
        assert refusal(started(capture, SOW), "DELETE", f"/plants?kind={kind}").code == "not_modelled"


def test_a_filtered_write_to_an_entity_that_may_be_gone_is_applied_as_a_guess():
    plants = [
        plant(1, "fern", kind="herb", bed=71),
        plant(2, "ivy", kind="vine", bed=72),
        plant(3, "yew", kind="tree", bed=71),
    ]
    capture = shown("/beds", bed(71, "north"), bed(72, "south"), bed(73, "east"), capture=garden(*plants))
    capture.delete("/beds/73").get("/beds", [bed(71, "north"), bed(72, "south")])
    capture.get("/plants?kind=herb", plants[:1]).delete("/plants?kind=herb").get("/plants", plants[1:])
    episode = started(capture, ("DELETE", "/beds/72"))
    assert episode.request("DELETE", "/plants?kind=vine").uncertain == [""]
    assert [listed["id"] for listed in certain(episode.request("GET", "/plants"))] == [1, 3]


def test_a_guess_survives_a_fork_and_a_saved_state_and_ends_with_a_reset():
    capture = summarised(SUMMARIES["a sum"][0])
    episode, loaded = started(capture, SOW), started(capture)
    loaded.add(episode.get())
    for copy in (episode.fork(), loaded):
        assert copy.request("GET", "/plants/4").uncertain == ["/height", "/kind"]
        assert copy.request("GET", "/beds/71").uncertain == ["/height"]
    episode.reset()
    assert certain(episode.request("GET", "/beds/71"))["height"] == 19


@pytest.mark.parametrize(("field", "value", "passed"), [("height", 99, True), ("title", "dill", False)])
def test_a_grader_ignores_a_guess_and_what_is_made_of_it_and_nothing_else(field, value, passed):
    solution = [dict(zip(("method", "url", "body"), SOW, strict=True))]
    task = statecast.load_task({"prompt": "Sow sage.", "solution": solution}, summarised(SUMMARIES["a sum"][0]).load())
    episode = task.episode()
    episode.request(*SOW)
    state = episode.get()
    (sage,) = (entity for entity in state["entities"] if entity["fields"].get("title") == "sage")
    sage["fields"][field] = value
    assert task.grade(state).passed == passed


def test_an_array_of_values_that_holds_a_guess_is_one():
    capture = summarised(lambda plants: {"plant_heights": [each["height"] for each in plants]})
    assert started(capture, SOW).request("GET", "/beds/71").uncertain in (["/plant_heights"], ["/plant_heights/*"])


def test_an_expansion_of_a_guessed_reference_is_a_guess():
    capture = (
        plain().get("/plants/1?_expand=bed", FERN | {"bed": NORTH}).get("/plants/2?_expand=bed", IVY | {"bed": SOUTH})
    )
    for made in (ROSE, YEW):
        capture.post("/plants", {"title": made["title"]}, made)
    episode = started(capture, ("POST", "/plants", {"title": "sage"}))
    assert "/bed" in episode.request("GET", "/plants/4?_expand=bed").uncertain


def test_the_guessed_handles_that_a_neighbour_lists_are_guesses():
    codes = {1: "oak", 2: "ash", 3: "elm", 4: "fir", 5: "box"}
    coded = [
        plant(each["id"], each["title"], bed_id=each["bed_id"], code=codes[each["id"]]) for each in (*PLANTS, ROSE, YEW)
    ]
    beds = shown("/beds", NORTH | {"plants": ["oak", "elm"]}, SOUTH | {"plants": ["ash"]})
    capture = garden(*coded[:3], capture=beds)
    for made in coded[3:]:
        capture.post("/plants", {"title": made["title"], "bed_id": made["bed_id"]}, made)
    assert started(capture, SOW).request("GET", "/beds/71").uncertain == ["/plants/*"]
