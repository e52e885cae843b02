"""Entities that a write at another path made or rewrote: adoption, linked creates and rewrite cuts."""

import pytest
from builder import StrictCapture as Capture
from serving.samples import declines, fresh, note, refusal

MILK, TEA = note(1, "milk"), note(3, "tea")


def held(capture):
    return [each["fields"] for each in capture.load().episode().get()["entities"]]


@pytest.mark.parametrize("status", [200, 302, 0])
def test_an_entity_that_an_unmodelled_write_made_can_confirm_an_update(status):
    capture = Capture().get("/notes/1", MILK).post("/notes/import", {"file": "a"}, None, status).get("/notes/3", TEA)
    capture.patch("/notes/3", {"title": "chai"}, note(3, "chai")).get("/notes/3", note(3, "chai"))
    assert capture.plan("patch_notes_by_id").served
    assert held(capture) == [MILK]


def test_an_entity_that_a_modelled_delete_removed_is_never_taken_back():
    capture = Capture().get("/notes/1", MILK).get("/notes/3", TEA).post("/notes/1/share", {"with": "ada"})
    assert capture.delete("/notes/3").get("/notes/3", TEA).plan("delete_notes_by_id").reason == "contradicted"


def item(id_, name, kind="song"):
    return {"Id": id_, "Name": name, "Kind": kind}


def playlists(answer=None):
    capture = Capture().get("/Items/1", item(1, "Intro")).post("/Playlists", {"Name": "Road"}, answer or {"Id": 7})
    return capture.get("/Items/7", item(7, "Road", "playlist")).get("/Items/7", item(7, "Road", "playlist"))


@pytest.mark.parametrize("wrap", [lambda id_: {"Id": id_}, lambda id_: {"result": {"Id": id_}}])
def test_a_post_creates_into_the_type_that_reads_the_id_it_returned(wrap):
    episode = playlists(wrap(7)).load().episode()
    answer = episode.request("POST", "/Playlists", {"Name": "Gym"})
    id_ = int(answer.state["id"])
    assert (answer.body, answer.state["collection"]) == (wrap(id_), "/Items")
    assert fresh(episode, f"/Items/{id_}") == item(id_, "Gym", "playlist")


def test_a_linked_create_stays_out_of_the_initial_state():
    assert held(playlists()) == [item(1, "Intro")]


@pytest.mark.parametrize("url", ["/Items/7", "/Items"])
def test_an_id_that_was_read_before_the_post_is_not_created_by_it(url):
    old = item(7, "Road")
    capture = Capture().get("/Items/1", item(1, "Intro")).get(url, [item(1, "Intro"), old] if url == "/Items" else old)
    capture.post("/Playlists", {"Name": "Road"}, {"Id": 7}).get("/Items/7", old).get("/Items/7", old)
    assert capture.plan("post_playlists").effect != "create"
    assert old in held(capture)


def test_another_tools_write_before_the_read_breaks_the_link():
    capture = Capture().get("/Items/1", item(1, "Intro")).post("/Playlists", {"Name": "Road"}, {"Id": 7})
    capture.post("/Library/scan", {"deep": True}).get("/Items/7", item(7, "Other")).get("/Items/7", item(7, "Other"))
    assert not capture.plan("post_playlists").served


def test_a_linked_create_with_path_arguments_is_served_for_its_exemplars_only():
    made = item(7, "Road") | {"Shelf": "a b"}
    capture = Capture().get("/Items/1", item(1, "Intro") | {"Shelf": "c"})
    capture.post("/Shelves/a%20b/lists", {"Name": "Road"}, {"Id": 7}).get("/Items/7", made).get("/Items/7", made)
    episode = capture.load(routes=["/Shelves/{shelf}/lists"]).episode()
    id_ = episode.request("POST", "/Shelves/a%20b/lists", {"Name": "Gym"}).body["Id"]
    assert fresh(episode, f"/Items/{id_}")["Shelf"] == "a b"
    assert refusal(episode, "POST", "/Shelves/nowhere/lists", {"Name": "Gym"}).code == "not_modelled"


def test_a_returned_id_that_only_a_list_shows_ends_the_window():
    capture = Capture().get("/messages", [MILK]).post("/send", {"to": "ada"}, {"id": 3}).get("/messages", [MILK, TEA])
    assert held(capture) == [MILK]


def test_a_read_still_running_when_the_post_began_does_not_make_its_id_old():
    capture = Capture().get("/messages", [MILK]).get("/messages", [MILK, TEA], at=10, seconds=5)
    assert held(capture.post("/send", {"to": "ada"}, {"id": 3}, at=11)) == [MILK]


def test_an_id_that_a_list_only_nests_ends_no_window():
    tagged = note(2, "eggs") | {"tag": {"id": 30}}
    capture = Capture().post("/labels", {"text": "new"}, {"id": 30}).get("/notes", [MILK, tagged])
    assert held(capture) == [MILK, tagged]


def rewritten():
    capture = Capture().get("/notes", [MILK]).get("/notes/1", MILK).post("/admin/finish", {"all": True})
    return capture.get("/notes", [note(1, "milk", True)]).get("/notes/1", note(1, "milk", True))


def test_reads_that_disagree_across_a_write_under_another_root_cut_the_window_there():
    assert held(rewritten()) == [MILK]
    assert fresh(rewritten().load().episode(), "/notes") == [MILK]


def test_a_membership_change_across_a_write_under_another_root_cuts_the_window():
    capture = Capture().get("/notes", [MILK]).post("/admin/seed", {"n": 1}).get("/notes", [MILK, TEA])
    assert held(capture) == [MILK]


def test_the_cut_is_at_the_earliest_write_within_the_change():
    capture = Capture().get("/notes/1", MILK).post("/admin/seed", {"n": 1}).get("/notes/3", TEA)
    capture.post("/mail", {"to": "ada"}).get("/notes/1", note(1, "milk", True))
    assert held(capture) == [MILK]


def test_a_recording_from_after_the_cut_is_stale():
    capture = Capture().get("/notes/1", MILK).post("/admin/seed", {"n": 1}).get("/notes/1", note(1, "milk", True))
    assert declines(capture.get("/notes/3", TEA).load().episode(), "GET", "/notes/3")


def test_reads_that_agree_across_such_a_write_are_all_initial():
    capture = Capture().get("/notes/1", MILK).post("/admin/seed", {"n": 1}).get("/notes/1", MILK).get("/notes/3", TEA)
    assert held(capture) == [MILK, TEA]
