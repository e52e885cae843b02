"""Captures as people really make them: no read first, few read-backs, two takes, and a form that sends everything."""

import pytest
from builder import Capture
from tolerant.garden import FERN, GONE, IVY, MOSS, ROSE, ask, bed, certain, garden, plant, shown, started

import statecast

SOW = ("POST", "/plants", {"title": "sage"})


def test_what_a_list_shows_after_a_create_was_there_before_it():
    episode = started(Capture().post("/plants", {"title": "moss"}, MOSS).get("/plants", [FERN, IVY, MOSS]))
    assert certain(episode.request("GET", "/plants")) == [FERN, IVY]
    assert certain(episode.request(*SOW)) == plant(3, "sage")


def test_a_value_that_was_overwritten_before_any_read_starts_as_a_guess():
    capture = Capture().patch("/plants/1", {"title": "reed"}, plant(1, "reed", height=7))
    capture.get("/plants", [plant(1, "reed", height=7), plant(2, "ivy", height=30)])
    assert ask(capture, "GET", "/plants").uncertain == ["/0/title"]


def test_an_entity_that_was_deleted_before_any_read_is_not_denied():
    capture = Capture().delete("/plants/1").get("/plants", [IVY, MOSS]).get("/plants/2", IVY)
    listed = ask(capture.get("/plants/1", GONE, 404), "GET", "/plants")
    assert listed.stale or len(listed.body) == 3


def test_one_list_at_the_end_confirms_every_write():
    capture = Capture().get("/plants", [FERN, IVY]).post("/plants", {"title": "moss"}, MOSS)
    capture.patch("/plants/1", {"title": "reed"}).delete("/plants/2").get("/plants", [plant(1, "reed"), MOSS])
    episode = started(capture, SOW, ("PATCH", "/plants/2", {"title": "yew"}), ("DELETE", "/plants/1"))
    assert certain(episode.request("GET", "/plants")) == [plant(2, "yew"), plant(3, "sage")]


def test_a_create_that_answers_only_an_id_is_learned_from_a_later_list():
    capture = Capture().post("/plants", {"title": "moss"}, {"id": 3}).post("/plants", {"title": "rose"}, {"id": 4})
    episode = started(capture.get("/plants", [FERN, IVY, MOSS, ROSE]), SOW)
    assert certain(episode.request("GET", "/plants")) == [FERN, IVY, plant(3, "sage")]


def test_a_form_may_send_members_that_the_application_ignores():
    def form(title, key):
        return {"id": 0, "title": title, "owner": "", "dirty": True, "rowKey": key}

    capture = garden(FERN | {"owner": "ann"}, IVY | {"owner": "ann"})
    capture.post("/plants", form("moss", "r5"), MOSS | {"owner": "ann"})
    capture.post("/plants", form("rose", "r9"), ROSE | {"owner": "ann"})
    assert certain(ask(capture, "POST", "/plants", form("sage", "r5"))) == plant(3, "sage", owner="ann")
    assert "/owner" in ask(capture, "POST", "/plants", form("sage", "r5") | {"owner": "bob"}).uncertain
    assert ask(capture, *SOW).body == plant(3, "sage", owner="ann")


def two_takes(tmp_path, second):
    first = garden().post("/plants", {"title": "moss"}, MOSS).patch("/plants/1", {"title": "reed"}, plant(1, "reed"))
    first.delete("/plants/2").get("/plants", [plant(1, "reed"), MOSS])
    return statecast.load(first.save(tmp_path / "first.har"), second.save(tmp_path / "second.har")).episode()


def test_a_second_take_costs_the_first_no_tool(tmp_path):
    listed = [plant(1, "reed"), MOSS]
    second = Capture().get("/plants", listed, at=86400).post("/plants", {"title": "rose"}, ROSE)
    episode = two_takes(tmp_path, second.get("/plants", [*listed, ROSE]))
    for call in (SOW, ("PATCH", "/plants/2", {"title": "oak"}), ("DELETE", "/plants/1")):
        assert episode.request(*call).status < 300
    assert certain(episode.request("GET", "/plants")) == [plant(2, "oak"), plant(3, "sage")]


@pytest.mark.parametrize("listed", [[FERN, IVY], [plant(1, "dill"), plant(7, "yew")]], ids=["reset", "used meanwhile"])
def test_a_second_take_of_an_application_that_has_changed_misleads_nobody(tmp_path, listed):
    episode = two_takes(tmp_path, Capture().get("/plants", listed, at=86400))
    assert episode.request(*SOW).body["title"] == "sage"
    read = episode.request("GET", "/plants")
    assert read.stale or [each["id"] for each in read.body] == [1, 2, 3]


def test_a_summary_of_a_guessed_field_is_a_guess():
    def page(*plants):
        return {"tags": sorted({tag for listed in plants for tag in listed["tags"]}), "items": list(plants)}

    fern, ivy = plant(1, "fern", tags=["shade"]), plant(2, "ivy", tags=["wall", "wet"])
    capture = Capture().patch("/plants/1", {"tags": ["shade"]}, fern).get("/plants", page(fern, ivy))
    ivy = ivy | {"tags": ["dry"]}
    capture.patch("/plants/2", {"tags": ["dry"]}, ivy).get("/plants", page(fern, ivy))
    assert "/tags" in ask(capture, "GET", "/plants").uncertain
    episode = started(capture, ("PATCH", "/plants/1", {"tags": ["sun"]}), ("PATCH", "/plants/2", {"tags": ["wet"]}))
    assert certain(episode.request("GET", "/plants"))["tags"] == ["sun", "wet"]


@pytest.mark.parametrize("is_refusal_recorded", [False, True])
def test_a_put_to_a_new_name_may_create_unless_one_was_seen_to_fail(is_refusal_recorded):
    capture = Capture()
    for name, size in ("fern", 3), ("ivy", 8):
        capture.put(f"/pots/{name}", {"size": size}).get(f"/pots/{name}", {"name": name, "size": size})
    capture.get("/pots", [{"name": "fern", "size": 3}, {"name": "ivy", "size": 8}]).get("/pots/oak", GONE, 404)
    if is_refusal_recorded:
        capture.put("/pots/elm", {"size": 1}, GONE, 404)
    answer = ask(capture, "PUT", "/pots/sage", {"size": 2})
    assert (answer.status, "" in answer.uncertain or answer.stale) == (404, not is_refusal_recorded)


def test_a_constant_that_names_what_the_recording_made_is_a_guess():
    capture = shown("/beds", bed(6, "north"), bed(7, "south"), capture=garden(plant(1, "fern", bed=6)))
    capture.post("/beds", {"name": "east"}, bed(8, "east")).get("/beds/8", bed(8, "east"))
    for made in plant(2, "ivy", bed=8), plant(3, "moss", bed=8):
        capture.post("/plants", {"title": made["title"]}, made).get(f"/plants/{made['id']}", made)
    assert ask(capture, *SOW).uncertain == ["/bed"]
