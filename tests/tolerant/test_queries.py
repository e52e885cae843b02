"""A query is computed, replayed as it was recorded, or refused with what works. It never gets another's rows."""

import pytest
from builder import Capture
from tolerant.garden import ask, certain, garden, plant, refusal, started

FERN, IVY, MOSS = plant(1, "fern", kind="herb"), plant(2, "ivy", kind="vine"), plant(3, "moss", kind="herb")


def queried():
    capture = garden(FERN, IVY, MOSS).get("/plants?kind=herb", [FERN, MOSS]).get("/plants?kind=vine", [IVY])
    capture.get("/plants?tab=shade", [FERN, IVY]).get("/forecast?day=monday", ["rain", "wind"])
    return capture.patch("/plants/1", {"title": "reed"}, FERN | {"title": "reed"})


@pytest.mark.parametrize("query", ["tab=sun", "height=3", "kind=herb&tab=shade", "kind=herb&height=3", "Kind=herb"])
def test_a_query_that_is_not_modelled_is_refused_with_the_arguments_that_work(query):
    refused = refusal(started(queried()), "GET", f"/plants?{query}")
    assert '"kind"' in refused.advice and '"tab"' in refused.advice


def test_a_route_that_only_replays_refuses_another_value():
    refused = refusal(started(queried()), "GET", "/forecast?day=friday")
    assert refused.code == "not_modelled" and '"day"="monday"' in refused.advice


def test_a_modelled_argument_takes_any_value():
    assert certain(ask(queried(), "GET", "/plants?kind=tree")) == []


def test_a_recorded_query_shows_its_members_as_they_are_now_and_is_stale_after_a_write():
    episode = started(queried())
    assert certain(episode.request("GET", "/plants?tab=shade")) == [FERN, IVY]
    episode.request("PATCH", "/plants/2", {"title": "yew"})
    listed = episode.request("GET", "/plants?tab=shade")
    assert (listed.body, listed.stale) == ([FERN, IVY | {"title": "yew"}], True)


@pytest.mark.parametrize("option", ["strict", "replay_only"])
def test_the_nearest_recording_is_served_only_on_request_and_is_stale(option):
    answer = queried().load(**{option: True}).episode().request("GET", "/plants?tab=sun")
    assert (answer.body, answer.stale) == ([FERN, IVY], True)


def test_an_argument_that_never_changed_an_answer_is_taken_only_at_its_recorded_values():
    episode = started(garden(FERN, IVY).get("/plants?zone=all", [FERN, IVY]))
    assert certain(episode.request("GET", "/plants?zone=all")) == [FERN, IVY]
    assert refusal(episode, "GET", "/plants?zone=north").code == "not_modelled"


def test_a_collection_that_was_only_listed_in_part_answers_no_other_part():
    episode = started(Capture().get("/plants?kind=herb", [FERN, MOSS]).get("/plants/2", IVY))
    for url in ("/plants?kind=vine", "/plants"):
        assert refusal(episode, "GET", url).code in ("not_modelled", "invalid_argument")


def test_a_search_in_a_body_gets_no_other_searchs_rows():
    capture = garden(FERN, IVY, MOSS).post("/plants/search", {"light": "shade"}, [FERN, IVY], 200)
    assert refusal(started(capture), "POST", "/plants/search", {"light": "sun"}).code == "not_modelled"
