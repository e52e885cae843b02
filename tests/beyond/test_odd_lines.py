"""One unusual call must not cost a route what its other calls show."""

import pytest
from beyond.scripts import Script

ROWS = [{"id": 1, "title": "milk", "state": "open"}, {"id": 2, "title": "eggs", "state": "done"}]
SOY = ROWS[0] | {"title": "soy"}


def notes():
    script = Script().get("/notes", {"data": ROWS}).get("/notes?state=open", {"data": ROWS[:1]})
    return script.get("/notes/1", {"data": ROWS[0]}).get("/notes/2", {"data": ROWS[1]})


def renamed(script):
    """An episode in which the second note has a title that the capture never showed."""
    episode = script.patch("/notes/1", {"title": "soy"}, {"data": SOY}).get("/notes/1", {"data": SOY}).episode()
    episode.request("PATCH", "/notes/2", {"title": "ham"})
    return episode


def test_a_line_that_sums_the_list_up_replays_and_the_others_are_computed():
    counts = {"data": [{"state": "open", "count": 1}, {"state": "done", "count": 1}]}
    episode = renamed(notes().get("/notes?group=state", counts))
    listed, summed = episode.request("GET", "/notes?state=done"), episode.request("GET", "/notes?group=state")
    assert (listed.body, listed.stale) == ({"data": [ROWS[1] | {"title": "ham"}]}, False)
    assert (summed.body, summed.stale) == (counts, True)


def test_an_argument_chooses_the_members_and_the_id_comes_unasked():
    episode = renamed(
        notes().get("/notes?fields=state", {"data": [{"id": 1, "state": "open"}, {"id": 2, "state": "done"}]})
    )
    chosen = episode.request("GET", "/notes?fields=title&state=done")
    assert (chosen.body, chosen.stale) == ({"data": [{"id": 2, "title": "ham"}]}, False)
    assert episode.request("GET", "/notes?fields=owner.name").stale


def test_an_argument_adds_a_total_to_the_envelope():
    episode = renamed(
        notes()
        .get("/notes?meta=total", {"meta": {"total": 2}, "data": ROWS})
        .get("/notes?meta=total&state=open", {"meta": {"total": 1}, "data": ROWS[:1]})
    )
    asked, unasked = episode.request("GET", "/notes?meta=total&state=done"), episode.request("GET", "/notes")
    assert (asked.body["meta"], asked.stale, list(unasked.body)) == ({"total": 1}, False, ["data"])


def test_a_bulk_update_whose_member_is_named_like_the_envelope_leaves_the_list_a_list():
    held = [row | {"state": "held"} for row in ROWS]
    script = notes().patch("/notes", {"keys": [1, 2], "data": {"state": "held"}}, {"data": held})
    episode = script.get("/notes", {"data": held}).episode()
    episode.request("PATCH", "/notes", {"keys": [2], "data": {"state": "lost"}})
    assert episode.request("GET", "/notes").body == {"data": [ROWS[0], ROWS[1] | {"state": "lost"}]}


def test_an_id_that_is_made_of_a_sent_name_is_not_random():
    def key(name):
        return {"id": f"{name}.", "name": name}

    script = Script().browse("/keys", [key("old")]).create("/keys", {"name": "spare"}, key("spare"))
    episode = script.create("/keys", {"name": "main"}, key("main")).episode()
    assert episode.request("POST", "/keys", {"name": "deploy"}).body == key("deploy")


@pytest.mark.parametrize(("message", "is_unique"), [("title is too short", False), ("colour exists", True)])
def test_a_held_value_is_taken_only_if_the_rejection_does_not_blame_another_member(message, is_unique):
    rows = [{"id": n, "title": f"Tag {n}", "colour": colour} for n, colour in enumerate(("red", "blue", "pink"), 1)]
    script = Script().browse("/tags", rows[:2]).post("/tags", {"title": "x", "colour": "red"}, {"error": message}, 400)
    episode = script.create("/tags", {"title": "Tag 3", "colour": "pink"}, rows[2]).episode()
    assert episode.request("POST", "/tags", {"title": "Another", "colour": "blue"}).status == (
        400 if is_unique else 201
    )


def test_operators_in_the_value_take_new_values():
    script = notes().get("/notes?title=like.*il*", {"data": ROWS[:1]}).get("/notes?id=in.(2,7)", {"data": ROWS[1:]})
    episode = script.episode()
    assert episode.request("GET", "/notes?title=like.eg*").body == {"data": ROWS[1:]}
    assert episode.request("GET", "/notes?id=in.(1,5)").body == {"data": ROWS[:1]}
    assert episode.request("GET", "/notes?id=gt.1").stale


def test_paging_and_sorting_may_be_named_inside_brackets():
    rows = [*ROWS, {"id": 3, "title": "ham", "state": "open"}]
    script = Script().browse("/notes", rows).get("/notes?filter[limit]=1&filter[skip]=1", rows[1:2])
    episode = script.get("/notes?filter[order]=title", [rows[1], rows[2], rows[0]]).episode()
    answer = episode.request("GET", "/notes?filter[limit]=2&filter[skip]=1&filter[order]=title")
    assert (answer.body, answer.stale) == ([rows[2], rows[0]], False)


def test_the_entity_is_the_part_of_an_envelope_that_the_list_shows():
    def wrapped(row):
        return {"id": row["id"], "result": row}

    script = Script().get("/notes", ROWS).get("/notes/1", wrapped(ROWS[0])).get("/notes/2", wrapped(ROWS[1]))
    episode = script.patch("/notes/1", {"title": "soy"}, wrapped(SOY)).get("/notes", [SOY, ROWS[1]]).episode()
    episode.request("PATCH", "/notes/2", {"title": "ham"})
    assert episode.request("GET", "/notes").body == [ROWS[0], ROWS[1] | {"title": "ham"}]


@pytest.mark.parametrize(
    ("before", "after", "reason"), [("5 seconds ago", "9 seconds ago", None), ("a", "b", "contradicted")]
)
def test_a_time_in_words_changes_by_itself(before, after, reason):
    script = Script().browse("/notes", [row | {"seen": before} for row in ROWS])
    script.patch("/notes/1", {"title": "soy"}, SOY | {"seen": before}).get("/notes/1", SOY | {"seen": after})
    assert script.plan("patch_notes_by_id").reason == reason


def rejecting(body, message):
    rows = [row | {"size": 3} for row in ROWS]
    script = Script().browse("/notes", rows).patch("/notes/2", body, {"error": message}, 400)
    return script.update("/notes/1", {"state": "done", "size": 4}, rows[0] | {"state": "done", "size": 4}).episode()


@pytest.mark.parametrize(
    ("recorded", "message", "alike", "valid"),
    [
        ({"state": "lost"}, "state must be one of open, held, done; got lost", {"state": "gone"}, {"state": "held"}),
        ({"size": 0}, "size must be at least 1", {"size": -2}, {"size": 9}),
        ({"size": "many"}, "size must be a number", {"size": "a few"}, {"size": 9}),
    ],
)
def test_a_rejected_kind_of_value_is_rejected_again(recorded, message, alike, valid):
    episode = rejecting(recorded, message)
    assert [episode.request("PATCH", "/notes/1", body).status for body in (recorded, alike, valid)] == [400, 400, 200]


def test_a_message_that_lists_no_choices_rules_out_no_other_value():
    assert rejecting({"state": "lost"}, "not now").request("PATCH", "/notes/1", {"state": "gone"}).status == 200


def test_an_action_takes_the_member_that_its_one_call_sent():
    done = ROWS[0] | {"state": "done"}
    script = Script().browse("/notes", ROWS).post("/notes/1/finish", {"notify": False}, done, 200).get("/notes/1", done)
    assert script.episode().request("POST", "/notes/1/finish", {"notify": False}).body == done


def test_an_action_seen_once_does_not_set_a_whole_array_for_every_entity():
    rows = [row | {"payments": [{"amount": row["id"], "void": False}]} for row in ROWS]
    void = rows[0] | {"payments": [{"amount": 1, "void": True}]}
    script = Script().browse("/notes", rows).post("/notes/1/cancel", None, void, 200).get("/notes/1", void)
    assert script.plan("post_notes_cancel").reason == "unexplained-change"


def test_an_answer_that_is_not_reproduced_is_labelled_despite_an_unrelated_write():
    script = Script().browse("/notes", ROWS).post("/mail", {"to": "ann"}, {"sent": True})
    script.update("/notes/1", {"title": "soy"}, SOY).patch("/notes/1", {"title": "oat"}, {"id": 1, "title": "oat"})
    episode = script.patch("/notes/1", {"title": "rye"}, SOY | {"title": "rye"}).episode()
    assert episode.request("PATCH", "/notes/2", {"title": "ham"}).stale


def test_an_action_elsewhere_names_its_entity_by_the_types_noun():
    rows = [{"id": id_, "paused": False} for id_ in ("a7Kq2mZ9x1", "b3Lr8nY4w2", "c5Ms6pX2v3")]
    script = Script().browse("/config/devices", rows)
    for row in rows[:2]:
        script.post(f"/system/pause?device={row['id']}").get(f"/config/devices/{row['id']}", row | {"paused": True})
    episode = script.episode()
    episode.request("POST", "/system/pause?device=c5Ms6pX2v3")
    assert [each["paused"] for each in episode.request("GET", "/config/devices").body] == [False, False, True]


def test_a_state_loads_back_after_a_create_copied_an_entity_that_no_read_showed_at_the_start():
    ann = {"id": 7, "name": "ann"}
    made = {"id": 3, "title": "tea", "state": "open", "author": ann}
    script = Script().get("/notes", []).create("/notes", {"title": "tea"}, made).get("/notes", [made])
    episode = script.patch("/users/7", {"name": "ann"}, ann).get("/users/7", ann).episode()
    episode.request("POST", "/notes", {"title": "ham"})
    state = episode.get()
    episode.add(state)
    assert episode.get() == state
