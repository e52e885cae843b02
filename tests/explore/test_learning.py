"""What experiments put into a capture, and a person's recording seldom has."""

from builder import Capture

GONE = {"error": "not found"}
NOTES = [{"id": 1, "text": "Buy rope", "pinned": False}, {"id": 2, "text": "Tar the hull", "pinned": True}]


def notes():
    return Capture().get("/notes", NOTES).get("/notes/1", NOTES[0]).get("/notes/2", NOTES[1])


def test_a_lookup_that_finds_nothing_for_one_query_is_no_id():
    capture = Capture().get("/users/get-by-name?name=ada", {"user": {"id": 1, "name": "ada"}})
    capture.get("/users/get-by-name?name=bob", GONE, 404)
    assert [route.template for route in capture.read().routes] == ["/users/get-by-name"]


def test_an_id_that_a_cascade_freed_is_used_again():
    capture = notes().get("/pins", [{"id": 1, "noteId": 1, "place": "Door"}])
    for note, place in (2, "Wall"), (1, "Mast"), (1, "Deck"):
        pin = {"id": 3 if place == "Deck" else 2, "noteId": note, "place": place}
        capture.post("/pins", {"noteId": note, "place": place}, pin).get(f"/pins/{pin['id']}", pin)
        if note == 2:
            capture.delete("/notes/2").get("/notes/2", GONE, 404).get("/pins/2", GONE, 404)
    answer = capture.load().episode().request("POST", "/pins", {"noteId": 1, "place": "Bow"})
    assert (answer.status, answer.body["place"], "" in answer.uncertain) == (201, "Bow", False)


def test_a_patch_needs_the_member_that_its_rejection_calls_required():
    capture = notes()
    for note, sent in zip(NOTES, [{"text": "Sell rope"}, {"text": "Paint it", "pinned": False}], strict=True):
        capture.patch(f"/notes/{note['id']}", sent, note | sent).get(f"/notes/{note['id']}", note | sent)
    episode = capture.patch("/notes/1", {"pinned": True}, {"message": "[Text]: Required"}, 422).load().episode()
    assert episode.request("PATCH", "/notes/2", {"pinned": False}).status == 422
    assert list(episode.request("PATCH", "/notes/2", {"text": "Caulk it"}).uncertain) == []


def test_an_id_that_a_rejection_quotes_must_name_an_entity_though_no_field_keeps_it():
    boards = [{"id": 7, "name": "Hall"}, {"id": 8, "name": "Dock"}]
    capture = notes().get("/boards", boards).get("/boards/7", boards[0])
    for note, board, text in (NOTES[0], 7, "Sell rope"), (NOTES[1], 8, "Paint it"):
        url, changed = f"/notes/{note['id']}", note | {"text": text}
        capture.patch(url, {"text": text, "boardId": board}, changed).get(url, changed)
    capture.patch("/notes/1", {"text": "Coil it", "boardId": 9041}, {"error": "no board 9041"}, 422)
    episode = capture.load().episode()
    assert episode.request("PATCH", "/notes/2", {"text": "Caulk it", "boardId": 12}).status == 422
    assert list(episode.request("PATCH", "/notes/2", {"text": "Caulk it", "boardId": 7}).uncertain) == []


def test_a_member_that_was_only_ever_refused_is_not_surely_forbidden():
    capture = notes()
    for number, text in (3, "Sell rope"), (4, "Paint it"):
        note = {"id": number, "text": text, "pinned": False}
        capture.post("/notes", {"text": text}, note).get(f"/notes/{number}", note)
    capture.post("/notes", {"text": "Coil it", "shelf": 5}, {"error": "that shelf is full"}, 422)
    assert "" in capture.load().episode().request("POST", "/notes", {"text": "Caulk it", "shelf": 6}).uncertain
