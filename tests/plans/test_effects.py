"""Which effect a write has, which call a plan is built from, and where the written entity is observed."""

import pytest
from builder import StrictCapture as Capture
from plans.notebook import CREATE, DELETE, EGGS, GONE, MILK, TEA, UPDATE, answer, creating, note, notebook, updating


def test_a_post_to_a_collection_creates():
    plan = creating(notebook(), {"title": "tea"}, TEA).plan(CREATE)
    assert (plan.effect, plan.type, plan.served) == ("create", "/notes", True)


@pytest.mark.parametrize("method", ["PUT", "PATCH", "POST"])
def test_a_write_to_an_item_updates(method):
    plan = updating(notebook(), {"title": "rice"}, note(1, "rice"), method).plan(f"{method.lower()}_notes_by_id")
    assert (plan.effect, plan.type, plan.served) == ("update", "/notes", True)


def test_a_delete_of_an_item_deletes():
    plan = notebook().delete("/notes/1").get("/notes", [EGGS]).plan(DELETE)
    assert (plan.effect, plan.type, plan.served) == ("delete", "/notes", True)


@pytest.mark.parametrize("method", ["PUT", "PATCH", "POST"])
def test_a_write_to_a_documents_path_writes_the_document(method):
    capture = Capture().get("/settings", {"zone": "UTC"}).add(method, "/settings", {"zone": "CET"})
    plan = capture.get("/settings", {"zone": "CET"}).plan(f"{method.lower()}_settings")
    assert (plan.effect, plan.served) == ("document", True)


def test_any_other_write_has_no_state_target():
    plan = notebook().post("/mail/send", {"to": "ada"}, {"ok": True}).plan("post_mail_send")
    assert (plan.effect, plan.reason) == ("none", "no-state-target")


def test_the_exemplar_is_the_first_call_that_succeeded():
    capture = notebook().post("/notes", {"name": "tea"}, {"error": "no title"}, 422)
    plan = creating(capture, {"title": "tea"}, TEA).plan(CREATE)
    assert (plan.served, plan.accepted) == (True, ["title"])


def test_a_write_that_never_succeeded_is_not_served():
    assert notebook().post("/notes", {"title": "tea"}, {"error": "full"}, 507).plan(CREATE).reason == "no-observation"


UNUSABLE = {
    "plain text": {"mimeType": "text/plain", "text": "tea"},
    "cut short": {"text": '{"title": "te'},
    "past 256 KiB": {"text": '{"title": "tea", "pad": "%s"}' % ("x" * 256 * 1024)},
    "an inexact number": {"text": '{"title": "tea", "n": 0.12345678901234567890123}'},
    "a __proto__ member": {"text": '{"title": "tea", "a": {"__proto__": 1}}'},
    "a lone surrogate": {"text": '{"title": "\\ud800"}'},
    "a number": {"text": "7"},
    "null": {"text": "null"},
}


@pytest.mark.parametrize("fault", UNUSABLE)
def test_a_body_that_could_not_enter_the_state_is_unusable(fault):
    capture = creating(notebook(), {"title": "tea"}, TEA)
    capture.entries[3]["request"]["postData"] = {"mimeType": "application/json"} | UNUSABLE[fault]
    assert capture.plan(CREATE).reason == "body-unusable"


def test_any_json_like_media_type_is_usable():
    capture = updating(notebook(), {"title": "rice"}, note(1, "rice"))
    capture.entries[3]["request"]["postData"]["mimeType"] = "application/merge-patch+json"
    assert capture.plan(UPDATE).served


def test_a_delete_takes_no_body():
    plan = notebook().delete("/notes/1").get("/notes/1", GONE, 404).plan(DELETE)
    assert (plan.served, plan.required, plan.accepted) == (True, [], [])


@pytest.mark.parametrize(
    "wrap",
    [lambda it: it, lambda it: {"note": it, "ok": True}, lambda it: [it], lambda it: {"notes": [it]}],
    ids=["root", "member", "array", "array in a member"],
)
def test_the_entity_is_observed_in_the_answer_and_rendered_into_its_envelope(wrap):
    capture = notebook().post("/notes", {"title": "tea"}, wrap(TEA)).get("/notes/3", TEA)
    assert answer(capture, "POST", "/notes", {"title": "rice"}) == wrap(note(3, "rice"))


def test_an_update_that_answers_nothing_is_observed_in_the_next_read_of_its_entity():
    capture = notebook(note(1, "milk", rev=4), note(2, "eggs", rev=7)).patch("/notes/1", {"title": "rice"})
    capture.get("/notes/1", rice := note(1, "rice", rev=5)).get("/notes/1", rice)
    episode = capture.load().episode()
    episode.request("PATCH", "/notes/2", {"title": "ham"})
    assert episode.request("GET", "/notes/2").body == note(2, "ham", rev=8)


def test_a_create_that_answers_nothing_is_observed_as_the_one_entity_newly_listed():
    capture = notebook().post("/notes", {"title": "tea"}).get("/notes", [MILK, EGGS, TEA]).get("/notes/3", TEA)
    episode = capture.load().episode()
    episode.request("POST", "/notes", {"title": "rice"})
    assert episode.request("GET", "/notes").body == [MILK, EGGS, note(3, "rice")]


def test_a_create_is_not_observed_among_several_new_entities_that_it_does_not_tell_apart():
    capture = notebook().post("/notes", {"kind": "x"}).get("/notes", [MILK, EGGS, TEA, note(4, "ham")])
    assert capture.plan(CREATE).reason == "no-observation"


@pytest.mark.parametrize(
    "naming",
    [lambda it: it, lambda it: {"id": it}, lambda it: {"created": it}],
    ids=["scalar", "identity field", "one member"],
)
def test_a_create_that_names_its_id_alone_answers_with_the_new_id(naming):
    capture = notebook().post("/notes", {"title": "tea"}, naming(3)).get("/notes/3", TEA).get("/notes/3", TEA)
    episode = capture.load().episode()
    assert [episode.request("POST", "/notes", {"title": "ham"}).body for _ in "ab"] == [naming(3), naming(4)]


@pytest.mark.parametrize("named", [9, {"id": 9}, {"created": 9}], ids=["scalar", "identity field", "one member"])
def test_a_create_that_names_its_id_is_not_observed_in_another_entity(named):
    capture = notebook().post("/notes", {"title": "tea"}, named).get("/notes", [MILK, EGGS, TEA]).get("/notes/3", TEA)
    assert capture.plan(CREATE).reason == "no-observation"


def test_a_write_that_nothing_shows_has_no_observation():
    capture = notebook().post("/notes", {"title": "tea"}).patch("/notes/1", {"title": "rice"})
    assert [capture.plan(tool).reason for tool in (CREATE, UPDATE)] == ["no-observation"] * 2


def test_only_the_exemplars_body_must_be_usable():
    capture = creating(notebook(), {"title": "tea"}, TEA).post("/notes", "ham", note(4, "ham"))
    assert capture.plan(CREATE).served
