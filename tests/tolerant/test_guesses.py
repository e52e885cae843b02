"""A write whose effect the capture shows is served, and the fields that no rule explains are named."""

import pytest
from builder import Capture
from tolerant.garden import FERN, IVY, MOSS, ask, certain, garden, plant, refusal, started

SOW = ("POST", "/plants", {"title": "sage"})


def sowing(name, *values):
    """Two plants, and then a create for each further value that the server gave the field."""
    titles = ["fern", "ivy", "moss", "rose", "yew"]
    plants = [plant(id_, titles[id_ - 1], **{name: value}) for id_, value in enumerate(values, 1)]
    capture = garden(*plants[:2])
    for made in plants[2:]:
        capture.post("/plants", {"title": made["title"]}, made)
    return capture


PICKED = {
    "a number": (7, 3, 11, 5),
    "a colour": ("#3fa34d", "#aa01c2", "#09e1f0", "#77b2d4"),
    "a word": ("oak", "ash", "elm", "fir"),
    "a fraction": (0.42, 0.17, 0.93, 0.58),
    "an array": ([4, 1], [9], [2, 7, 5], [8, 3]),
    "a flag": (True, False, True, False),
    "one example": (7, 3, 11),
}


@pytest.mark.parametrize("values", PICKED.values(), ids=PICKED)
def test_a_value_that_the_server_picks_costs_its_field_and_not_the_tool(values):
    made = ask(sowing("lot", *values), *SOW)
    assert (made.status, made.body["title"], made.stale, made.uncertain) == (201, "sage", False, ["/lot"])
    assert type(made.body["lot"]) is type(values[0])


def test_only_the_member_of_an_object_that_no_rule_explains_is_named():
    spots = [{"unit": "cm", "x": x} for x in (7, 3, 11, 5)]
    assert ask(sowing("spot", *spots), *SOW).uncertain == ["/spot/x"]


def test_strict_withholds_that_write():
    episode = sowing("lot", 7, 3, 11, 5).load(strict=True).episode()
    assert refusal(episode, *SOW).code == "unknown_route"


def test_a_guess_is_the_same_in_every_episode():
    capture = sowing("lot", *PICKED["a colour"])
    assert ask(capture, *SOW).body == ask(capture, *SOW).body


def test_the_answer_of_a_write_is_evidence_enough():
    capture = garden().patch("/plants/1", {"title": "reed"}, plant(1, "reed"))
    episode = started(capture, ("PATCH", "/plants/2", {"title": "sage"}))
    assert certain(episode.request("GET", "/plants")) == [FERN, plant(2, "sage")]


@pytest.mark.parametrize(
    ("method", "body", "reason"), [("PATCH", {"title": "reed"}, "no-observation"), ("DELETE", None, "unconfirmed")]
)
def test_a_write_with_no_evidence_of_its_effect_stays_withheld(method, body, reason):
    plan = garden().add(method, "/plants/1", body).plan(f"{method.lower()}_plants_by_id")
    assert (plan.served, plan.reason) == (False, reason)


def test_an_update_that_changed_nothing_is_no_evidence():
    assert not garden().patch("/plants/1", {"title": "fern"}, FERN).plan("patch_plants_by_id").served


@pytest.mark.parametrize("answer", [{"deleted": True}, {"id": 1, "deleted": True}], ids=str)
def test_a_delete_may_say_itself_that_it_deleted(answer):
    episode = started(garden().delete("/plants/1", answer), ("DELETE", "/plants/2"))
    assert certain(episode.request("GET", "/plants")) == [FERN]


@pytest.mark.parametrize("name", ["request_id", "traceId", "took"])
def test_a_member_that_every_answer_has_anew_spoils_nothing_else(name):
    marks = iter(["9f2c41d7", "c07be512", "5ad3908e", "e81f6b24", "27c9d0a3", "b46e15f8"])

    def marked(entity):
        return entity | {name: next(marks)}

    capture = Capture()
    capture.get("/plants", [FERN, IVY]).get("/plants/1", marked(FERN)).get("/plants/2", marked(IVY))
    capture.post("/plants", {"title": "moss"}, marked(MOSS)).get("/plants/3", marked(MOSS))
    capture.patch("/plants/1", {"title": "reed"}, marked(plant(1, "reed"))).get("/plants/1", marked(plant(1, "reed")))
    episode = started(capture, SOW, ("PATCH", "/plants/2", {"title": "oak"}))
    read = episode.request("GET", "/plants/2")
    assert (read.body["title"], read.stale, read.uncertain) == ("oak", False, [f"/{name}"])
    assert certain(episode.request("GET", "/plants")) == [FERN, plant(2, "oak"), plant(3, "sage")]


def test_a_field_that_changes_by_itself_is_a_guess_from_the_start():
    capture = garden(FERN | {"moisture": 40}, IVY | {"moisture": 55}).get("/plants/1", FERN | {"moisture": 31})
    assert ask(capture, "GET", "/plants/2").uncertain == ["/moisture"]


def test_a_field_that_an_update_moves_by_no_rule_is_a_guess_only_in_the_updated_entity():
    capture = garden(FERN | {"rank": 40}, IVY | {"rank": 55})
    for id_, title, rank in ((1, "reed", 17), (2, "yew", 92)):
        capture.patch(f"/plants/{id_}", {"title": title}).get(f"/plants/{id_}", plant(id_, title, rank=rank))
    episode = started(capture, ("PATCH", "/plants/2", {"title": "sage"}))
    assert episode.request("GET", "/plants").uncertain == ["/1/rank"]


def test_rival_rules_make_a_guess_only_where_they_disagree():
    capture = garden(FERN | {"slug": "fern"}, IVY | {"slug": "ivy"})
    for id_, title in ((3, "moss"), (4, "rose")):
        capture.post("/plants", {"title": title}, plant(id_, title, slug=title))
    assert certain(ask(capture, *SOW))["slug"] == "sage"
    made = ask(capture, "POST", "/plants", {"title": "Wild Sage"})
    assert made.body["slug"] == "wild-sage" or made.uncertain == ["/slug"]


def test_a_delete_leaves_other_writes_served_when_it_is_contradicted():
    capture = garden().post("/plants", {"title": "moss"}, MOSS).delete("/plants/1").get("/plants", [FERN, IVY, MOSS])
    assert capture.plan("delete_plants_by_id").reason == "contradicted"
    assert certain(started(capture, SOW).request("GET", "/plants")) == [FERN, IVY, plant(3, "sage")]


def test_a_message_about_the_one_recorded_entity_is_a_guess():
    capture = garden().patch("/plants/1", {"title": "reed"}, {"message": "Renamed fern to reed"})
    assert ask(capture.get("/plants/1", plant(1, "reed")), "PATCH", "/plants/2", {"title": "oak"}).uncertain == [
        "/message"
    ]
