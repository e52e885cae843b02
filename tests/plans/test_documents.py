"""A document write merges its body into one object of the document, or replaces that object."""

from builder import StrictCapture as Capture
from plans.notebook import refusal

SETTINGS = {"zone": "UTC", "rows": 10}


def written(method, before, body, after):
    return Capture().get("/settings", before).add(method, "/settings", body).get("/settings", after)


def after(capture, method, body):
    episode = capture.load().episode()
    episode.request(method, "/settings", body)
    read = episode.request("GET", "/settings")
    assert not read.stale
    return read.body


def test_a_patch_merges_its_members():
    capture = written("PATCH", SETTINGS, {"zone": "CET"}, SETTINGS | {"zone": "CET"})
    assert after(capture, "PATCH", {"zone": "EET"}) == {"zone": "EET", "rows": 10}


def test_a_merge_replaces_a_nested_object_whole():
    capture = written(
        "PATCH", {"ui": {"a": 1, "b": 2}, "n": 1}, {"ui": {"a": 3, "b": 4}}, {"ui": {"a": 3, "b": 4}, "n": 1}
    )
    assert after(capture, "PATCH", {"ui": {"a": 5}}) == {"ui": {"a": 5}, "n": 1}


def test_a_put_replaces_the_members():
    assert after(written("PUT", SETTINGS, {"zone": "CET"}, {"zone": "CET"}), "PUT", {"zone": "EET"}) == {"zone": "EET"}


def test_the_write_goes_to_the_object_that_holds_most_of_its_members():
    body = {"zone": "CET", "rows": 20}
    capture = written("PUT", {"zone": "x", "data": SETTINGS}, body, {"zone": "x", "data": body})
    assert after(capture, "PUT", {"zone": "EET", "rows": 5}) == {"zone": "x", "data": {"zone": "EET", "rows": 5}}


def test_later_calls_write_at_the_exemplars_object():
    body = {"zone": "CET", "rows": 20}
    capture = written("PATCH", {"zone": "x", "data": SETTINGS}, body, {"zone": "x", "data": body})
    assert after(capture, "PATCH", {"zone": "EET"}) == {"zone": "x", "data": {"zone": "EET", "rows": 10}}


def test_a_recorded_member_of_another_type_than_the_document_holds_is_unexplained():
    capture = written("PATCH", SETTINGS, {"rows": "20"}, SETTINGS | {"rows": 20})
    assert capture.plan("patch_settings").reason == "unexplained-change"


def test_a_later_recorded_member_of_another_type_is_unexplained():
    capture = written("PATCH", SETTINGS, {"rows": 20}, SETTINGS | {"rows": 20}).patch("/settings", {"rows": "30"})
    assert capture.plan("patch_settings").reason == "unexplained-change"


def users_settings():
    capture = Capture().get("/users/1/settings", SETTINGS).patch("/users/1/settings", {"zone": "CET"})
    return capture.get("/users/1/settings", SETTINGS | {"zone": "CET"})


def test_a_write_is_served_only_where_the_state_holds_the_document():
    assert refusal(users_settings(), "PATCH", "/users/2/settings", {"zone": "EET"}).code == "missing_entity"


def test_a_recorded_write_at_another_path_neither_confirms_nor_contradicts():
    capture = (
        users_settings().patch("/users/2/settings", {"zone": "EET"}).get("/users/2/settings", {"zone": "?", "rows": 1})
    )
    plan = capture.plan("patch_users_settings")
    assert (plan.served, plan.checked_record_ordinals) == (True, [2])
