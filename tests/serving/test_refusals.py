"""Each refusal has a stable code, says how to put the call right, and changes nothing."""

import pytest
from builder import StrictCapture as Capture
from serving.samples import NOT_FOUND, fresh, note, notebook, refusal, state_of

from statecast import Refusal

MIB = 1024 * 1024


def nested(levels):
    return {"in": nested(levels - 1)} if levels else 1


def boxes():
    old, new = {"id": 1, "data": {"a": 1}, "version": 1}, {"id": 1, "data": {"b": 2}, "version": 2}
    capture = Capture().get("/boxes", [old]).get("/boxes/1", old)
    return capture.patch("/boxes/1", {"data": {"b": 2}}, new).get("/boxes/1", new).load().episode()


@pytest.mark.parametrize("body", [None, [], [{"title": "x"}], "title", 7, True])
def test_a_body_that_is_no_object_is_refused(episode, body):
    assert refusal(episode, "POST", "/notes", body).code == "invalid_body"


def test_a_missing_required_member_is_named(episode):
    assert '"title"' in refusal(episode, "POST", "/notes", {}).advice


def test_a_member_that_is_not_accepted_is_refused_naming_those_that_are(episode):
    refused = refusal(episode, "POST", "/notes", {"title": "x", "colour": "red"})
    assert str(refused).startswith("invalid_body: ")
    assert '"colour"' in refused.advice and '"title"' in refused.advice


def test_a_patch_needs_at_least_one_member(episode):
    assert refusal(episode, "PATCH", "/notes/1", {}).code == "invalid_body"
    assert episode.request("PATCH", "/notes/1", {"done": True}).body == note(1, "milk", True)


@pytest.mark.parametrize(
    ("url", "body"),
    [("/notes/1", {"title": 7}), ("/notes/1", {"done": 1}), ("/notes/1", {"title": None}), ("/settings", {"zone": 1})],
)
def test_a_value_of_another_json_type_is_refused(episode, url, body):
    assert "JSON type" in refusal(episode, "PATCH", url, body).advice


@pytest.mark.parametrize(("method", "body"), [("GET", None), ("PATCH", {"title": "x"}), ("DELETE", None)])
def test_an_entity_that_is_not_held_is_refused_when_no_absence_was_recorded(episode, method, body):
    assert refusal(episode, method, "/notes/77", body).code == "missing_entity"


@pytest.mark.parametrize("status", [400, 404, 410])
@pytest.mark.parametrize(("method", "body"), [("GET", None), ("PATCH", {"title": "x"}), ("DELETE", None)])
def test_an_entity_that_is_not_held_answers_with_the_item_views_absence(method, body, status):
    episode = notebook(NOT_FOUND, status).load().episode()
    answer = episode.request(method, "/notes/77", body)
    assert (answer.status, answer.body, answer.state["view"], answer.stale) == (status, NOT_FOUND, "missing", False)
    assert episode.diff() == {"added": [], "changed": [], "removed": []}


def test_the_latest_absence_answers():
    episode = notebook(NOT_FOUND).get("/notes/2", {"error": "gone"}, 410).load().episode()
    assert episode.request("GET", "/notes/77").status == 410


def test_a_writes_own_absence_comes_before_the_item_views():
    episode = notebook(NOT_FOUND).delete("/notes/98", {"error": "nothing to delete"}, 404).load().episode()
    assert episode.request("DELETE", "/notes/77").body == {"error": "nothing to delete"}


def test_a_json_null_is_an_absence_for_reads_but_not_for_writes():
    episode = notebook().get("/notes/2", "null", content_type="application/json").load().episode()
    answer = episode.request("GET", "/notes/77")
    assert (answer.status, answer.body, answer.state["view"]) == (200, None, "missing")
    assert refusal(episode, "DELETE", "/notes/77").code == "missing_entity"


def test_a_create_tied_to_its_collection_is_refused_in_another():
    def card(id_, board):
        return {"id": id_, "text": f"card {id_}", "bucket": f"{board}-main"}

    capture = Capture().get("/boards/7/cards", [card(1, "x")]).get("/boards/8/cards", [card(2, "y")])
    made = {"id": 3, "text": "new", "home": "zone-7-a"}
    capture.get("/boards/7/cards/1", card(1, "x")).post("/boards/7/cards", {"text": "new"}, made)
    episode = capture.get("/boards/7/cards/3", made).load().episode()
    assert episode.request("POST", "/boards/7/cards", {"text": "next"}).body["home"] == "zone-7-a"
    assert refusal(episode, "POST", "/boards/8/cards", {"text": "next"}).code == "not_modelled"


def test_a_document_write_at_a_path_that_the_state_lacks_is_refused():
    capture = Capture().get("/users/1/prefs", {"theme": "dark"}).put("/users/1/prefs", {"theme": "light"})
    episode = capture.get("/users/1/prefs", {"theme": "light"}).load().episode()
    episode.request("PUT", "/users/1/prefs", {"theme": "blue"})
    assert fresh(episode, "/users/1/prefs") == {"theme": "blue"}
    assert refusal(episode, "PUT", "/users/2/prefs", {"theme": "blue"}).code == "missing_entity"


@pytest.mark.parametrize(
    "value", [{"n": 2**64}, {"n": float("nan")}, {"__proto__": 1}, {"t": "\ud800"}, {1: 2}, {"s": {1}}, nested(128)]
)
def test_a_value_that_could_not_be_loaded_back_is_refused(value):
    assert refusal(boxes(), "PATCH", "/boxes/1", {"data": value}).code == "invalid_body"


def test_the_deepest_value_that_is_accepted_loads_back():
    episode = boxes()
    episode.request("PATCH", "/boxes/1", {"data": nested(127)})
    episode.add(episode.get())
    assert fresh(episode, "/boxes/1")["data"] == nested(127)


@pytest.mark.parametrize("number", ["0.1000000000000000000001", "18446744073709551616", "1e400", "1e-400", "NaN"])
def test_an_inexact_number_in_a_body_sent_as_text_is_refused(number):
    with pytest.raises(Refusal, match=r"^invalid_body"):
        boxes().call("patch_boxes_by_id", {"id": 1, "body": '{"data": {"n": ' + number + "}}"})


def test_an_increment_past_64_bits_is_refused():
    episode = boxes()
    episode.add(state_of({"id": 1, "data": {}, "version": 2**64 - 1}, collection="/boxes"))
    assert refusal(episode, "PATCH", "/boxes/1", {"data": {}}).code == "invalid_body"


def test_a_body_past_256_kib_is_refused(episode):
    refused = refusal(episode, "POST", "/notes", {"title": "x" * 256 * 1024})
    assert refused.code == "resource_constraint" and "256 KiB" in refused.advice


@pytest.mark.parametrize(
    ("method", "url", "member"),
    [("POST", "/notes", "title"), ("PATCH", "/notes/2", "title"), ("PATCH", "/settings", "zone")],
)
def test_a_write_past_the_state_limit_is_refused_and_a_delete_makes_room(episode, method, url, member):
    episode.add(state_of(note(1, "x" * (32 * MIB - 100_000)), note(2, "eggs")))
    assert refusal(episode, method, url, {member: "y" * 200_000}).code == "resource_constraint"
    episode.request("DELETE", "/notes/1")
    assert episode.request(method, url, {member: "y" * 200_000}).status < 300


def test_an_answer_that_would_lack_a_recorded_field_is_refused(episode):
    episode.add(state_of({"id": 1, "title": "bare"}))
    assert refusal(episode, "PATCH", "/notes/1", {"title": "x"}).code == "incomplete_entity"
    assert refusal(episode, "GET", "/notes/1").code == "incomplete_entity"


@pytest.mark.parametrize("arguments", [{}, {"id": ""}, {"id": None}, {"id": [1]}, {"id": 1, "page": 2}, [1]])
def test_arguments_that_the_tool_cannot_take_are_refused(episode, arguments):
    with pytest.raises(Refusal, match=r"^invalid_argument"):
        episode.call("get_notes_by_id", arguments)


@pytest.mark.parametrize("url", ["/notes?page=2", "/notes/" + "1" * 9000])
def test_a_url_is_held_to_the_same_rules_as_arguments(episode, url):
    assert refusal(episode, "GET", url).code in ("invalid_argument", "resource_constraint")


def test_a_body_on_a_route_that_takes_none_is_refused(episode):
    assert refusal(episode, "GET", "/notes", {"done": True}).code == "invalid_argument"


def test_an_unknown_tool_or_route_is_refused(episode):
    assert refusal(episode, "GET", "/nothing").code == "unknown_route"
    with pytest.raises(Refusal, match=r"^unknown_tool"):
        episode.call("get_nothing")


def test_a_withheld_write_is_refused_with_its_reason():
    episode = notebook().post("/mail", {"to": "ada"}, {"queued": True}).load().episode()
    assert "no-state-target" in refusal(episode, "POST", "/mail", {"to": "ada"}).advice
    with pytest.raises(Refusal, match=r"^unknown_tool.*no-state-target"):
        episode.call("post_mail", {"body": {"to": "ada"}})


def test_a_request_whose_absence_was_recorded_gets_that_very_recording():
    episode = notebook({"error": "no note 99"}).get("/notes/2", {"error": "no note 2"}, 404).load().episode()
    assert episode.request("GET", "/notes/99").body == {"error": "no note 99"}
