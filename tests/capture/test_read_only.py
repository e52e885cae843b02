import pytest
from builder import Capture

NOTES = [{"id": 1}]


def route(capture, path):
    return next(route for route in capture.read().routes if route.method == "POST" and route.records[0].path == path)


def called(path, body=None, answer=NOTES, status=200):
    return route(Capture().post(path, body, answer, status), path)


@pytest.mark.parametrize(
    "path",
    ["/notes/search", "/notes/filter/", "/notes/count", "/db/1/query", "/getNotes", "/notes.list", "/notes/_search"],
)
def test_a_lookup_is_read_only(path):
    assert not Capture().post(path, {}, NOTES, 200).read().routes[0].changes_state


@pytest.mark.parametrize(
    "path", ["/notes", "/filters", "/saved-search", "/get-or-create", "/notes/1/read", "/feeds/1/refresh"]
)
def test_another_post_is_a_write(path):
    assert called(path).changes_state


def test_a_collection_that_is_named_like_a_lookup_is_written_to():
    assert called("/filter", {"name": "a"}, {"id": 1}, 201).changes_state
    assert route(Capture().get("/list-items", []).post("/list-items", {}, {"id": 1}, 200), "/list-items").changes_state
    assert route(Capture().post("/list", {}, {"id": 1}, 200).delete("/list/1"), "/list").changes_state


@pytest.mark.parametrize(
    ("body", "changes"),
    [
        ({"query": "query Notes { notes { id } }", "variables": {}}, False),
        ({"query": "{ mutations { id } }"}, False),
        ({"query": "mutation { addNote { id } }"}, True),
        ({"query": "fragment F on Note { id } mutation { addNote { ...F } }"}, True),
        ({"query": "{ notes { id } }", "title": "A saved query"}, True),
        ({"jsonrpc": "2.0", "method": "note.get", "id": 1}, False),
        ([{"method": "listNotes"}, {"method": "createNote"}], True),
        ({"requests": [{"method": "GET", "path": "/notes"}]}, False),
        ({"requests": [{"method": "GET", "path": "/notes"}, {"method": "DELETE", "path": "/notes/1"}]}, True),
        ({"name": "ping", "method": "GET", "url": "https://a.test"}, True),
    ],
)
def test_a_tunnel_is_read_only_when_it_carries_only_reads(body, changes):
    assert called("/rpc", body, {"data": {}}).changes_state is changes


def test_one_mutation_makes_the_whole_tunnel_a_write():
    capture = (
        Capture().post("/graphql", {"query": "{ a }"}, {}, 200).post("/graphql", {"query": "mutation { a }"}, {}, 200)
    )
    assert route(capture, "/graphql").changes_state


def test_a_post_that_repeats_the_last_read_is_read_only():
    assert not route(Capture().get("/notes", NOTES).post("/notes", {}, NOTES, 200), "/notes").changes_state


def test_a_post_that_once_stored_the_same_thing_is_a_write():
    capture = (
        Capture()
        .get("/prefs", {"a": 1})
        .post("/prefs", {"a": 1}, {"a": 1}, 200)
        .post("/prefs", {"a": 2}, {"a": 2}, 200)
    )
    assert route(capture, "/prefs").changes_state


def test_a_repeat_across_a_write_or_of_a_running_read_proves_nothing():
    assert route(
        Capture().get("/notes", NOTES).delete("/tags/1").post("/notes", {}, NOTES, 200), "/notes"
    ).changes_state
    assert route(Capture().get("/notes", NOTES, seconds=15).post("/notes", {}, NOTES, 200), "/notes").changes_state


@pytest.mark.parametrize("status", [0, 302])
def test_a_lookup_that_was_redirected_or_unanswered_stays_a_write(status):
    capture = Capture().post("/search", {}, NOTES, 200).post("/search", {}, None, status)
    assert route(capture, "/search").changes_state


def across(before, after, *, path="/jobs/1", write=False, seconds=0.1):
    capture = Capture().get(path, before, seconds=seconds).post("/jobs/fetch", {}, NOTES, 200)
    capture = capture.put("/jobs/1", {}) if write else capture
    return route(capture.get(path, after or {}, 200 if after else 404), "/jobs/fetch").changes_state


def test_a_lookup_across_which_a_related_read_changes_stays_a_write():
    assert across({"taken": False}, {"taken": True})
    assert across({"taken": False}, None)


def test_a_change_that_the_lookup_need_not_explain_leaves_it_read_only():
    assert not across({"n": 1}, {"n": 1})
    assert not across({"n": 1}, {"n": 2}, write=True)
    assert not across({"n": 1}, {"n": 2}, path="/users/1")
    assert not across({"n": 1}, {"n": 2}, seconds=15)


def test_a_field_that_changes_on_its_own_leaves_a_lookup_read_only():
    capture = (
        Capture()
        .get("/jobs", {"at": 1})
        .get("/jobs", {"at": 2})
        .post("/jobs/search", {}, NOTES, 200)
        .get("/jobs", {"at": 3})
    )
    assert not route(capture, "/jobs/search").changes_state


@pytest.mark.parametrize(
    ("path", "body", "session", "changes"),
    [
        ("/login", {}, True, True),
        ("/users/sign_out", None, True, True),
        ("/users/auth-with-password", {}, True, True),
        ("/sessions", {"password": "x"}, True, True),
        ("/auth/refresh", None, True, False),
        ("/oauth/token", {"grant_type": "refresh_token"}, True, False),
        ("/sessions", {"kernel": "python"}, False, True),
        ("/users/1/tokens", {"password": "x"}, False, True),
        ("/hooks/1/rotate-token", None, False, True),
        ("/auth-providers", {}, False, True),
    ],
)
def test_logins_and_renewals_are_session_calls(path, body, session, changes):
    found = called(path, body, {"ok": True})
    assert (found.is_session, found.changes_state) == (session, changes)
