"""Percent-encoded ids and collections."""

import pytest
from builder import StrictCapture as Capture
from serving.samples import fresh, ids, note, refusal, state_of


def files():
    spaced, plain, new = {"name": "a b", "size": 1}, {"name": "c", "size": 2}, {"name": "d", "size": 3}
    capture = Capture().get("/files", [spaced, plain]).get("/files/a%20b", spaced).get("/files/c", plain)
    capture.post("/files", new, new).get("/files/d", new)
    return capture.delete("/files/c").get("/files", [spaced, new])


def teams(spelling):
    url, routes = f"/teams/{spelling}/notes", ["/teams/{team}/notes", "/teams/{team}/notes/{id}"]
    capture = Capture().get(url, [note(1, "milk")]).get(f"{url}/1", note(1, "milk"))
    capture.post(url, {"title": "tea"}, note(2, "tea")).get(f"{url}/2", note(2, "tea"))
    return capture.delete(f"{url}/1").get(url, [note(2, "tea")]).load(routes=routes).episode()


@pytest.mark.parametrize("replay_only", [False, True])
@pytest.mark.parametrize("name", ["a b", "a%20b"])
def test_a_path_argument_may_be_plain_or_encoded(name, replay_only):
    episode = files().load(replay_only=replay_only).episode()
    assert episode.call("get_files_by_name", {"name": name}).body["size"] == 1


def test_an_id_that_holds_a_percent_sign_is_found_as_written():
    episode = files().load().episode()
    episode.request("POST", "/files", {"name": "x%41", "size": 9})
    assert episode.call("get_files_by_name", {"name": "x%41"}).body["size"] == 9
    assert fresh(episode, "/files/x%2541")["size"] == 9


def test_a_url_is_decoded_only_once():
    assert refusal(files().load().episode(), "DELETE", "/files/a%2520b").code == "missing_entity"


def test_both_spellings_of_a_collection_reach_its_entities():
    episode = teams("%61cme1")
    episode.request("POST", "/teams/acme1/notes", {"title": "x"})
    assert ids(episode, "/teams/%61cme1/notes") == ids(episode, "/teams/acme1/notes") == [1, 2]


def test_a_collection_keeps_its_recorded_spelling_after_its_last_entity_is_deleted():
    episode = teams("%61cme1")
    episode.request("DELETE", "/teams/acme1/notes/1")
    assert episode.request("POST", "/teams/acme1/notes", {"title": "x"}).state["collection"] == "/teams/%61cme1/notes"


@pytest.mark.parametrize("team", ["a%2Fb", "100%25", "%C3%A9", "a%3Fb%23c", "%2E%2E"])
def test_an_encoded_collection_survives_a_round_trip(team):
    episode = teams("acme1")
    episode.add(state_of(note(5, "x"), collection=f"/teams/{team}/notes"))
    episode.add(episode.get())
    assert fresh(episode, f"/teams/{team}/notes/5") == note(5, "x")
