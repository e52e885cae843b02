"""A POST that only reads is replayed, and ends no initial window."""

import pytest
from builder import StrictCapture as Capture
from serving.samples import note

MILK, EGGS = note(1, "milk"), note(2, "eggs")


def around(url, body, answer, status=200):
    """The call stands between the first reads of two notes."""
    return Capture().get("/notes/1", MILK).post(url, body, answer, status).get("/notes/2", EGGS)


def is_write(capture, path):
    return any(row["path"] == path for row in capture.load().inspect(estimate=False)["writes"])


def test_a_lookup_is_offered_as_a_read_and_ends_no_window():
    environment = around("/notes/search", {"text": "m"}, {"hits": 1}).load()
    tool = next(tool for tool in environment.tools if tool.method == "POST")
    assert tool.read_only and tool.annotations["readOnlyHint"]
    assert environment.episode().call(tool.name, {"body": {"text": "m"}}).body == {"hits": 1}
    assert len(environment.episode().get()["entities"]) == 2


def test_a_segment_that_also_names_a_write_is_a_write():
    capture = around("/notes/search-and-delete", {"text": "m"}, {"hits": 1})
    assert is_write(capture, "/notes/search-and-delete")
    assert len(capture.load().episode().get()["entities"]) == 1


@pytest.mark.parametrize(("query", "writes"), [("query { notes { id } }", False), ("mutation { wipe }", True)])
def test_a_tunnel_is_a_read_only_while_it_carries_only_reads(query, writes):
    capture = around("/graphql", {"query": "{ me { id } }"}, {"data": {}}).post("/graphql", {"query": query}, {}, 200)
    assert is_write(capture, "/graphql") == writes


@pytest.mark.parametrize(("answer", "writes"), [({"zone": "UTC"}, False), ({"zone": "CET"}, True)])
def test_a_post_that_repeats_the_read_of_its_path_is_a_read(answer, writes):
    capture = Capture().get("/clock", {"zone": "UTC"}).post("/clock", {"at": 1}, answer, 200)
    assert is_write(capture, "/clock") == writes


def test_a_write_between_the_read_and_the_post_spoils_the_repeat():
    capture = Capture().get("/clock", {"zone": "UTC"}).put("/clock", {"zone": "CET"})
    assert any(
        row["method"] == "POST"
        for row in capture.post("/clock", {"zone": "UTC"}, {"zone": "UTC"}, 200)
        .load()
        .inspect(estimate=False)["writes"]
    )


def test_renewing_a_session_is_no_write():
    assert not is_write(around("/auth/refresh", {}, {"expires": 60}), "/auth/refresh")


@pytest.mark.parametrize("status", [302, 0])
def test_a_lookup_that_was_redirected_or_unanswered_stays_a_write(status):
    capture = around("/notes/search", {"text": "m"}, {"hits": 1}).post("/notes/search", {"text": "e"}, None, status)
    assert is_write(capture, "/notes/search")


@pytest.mark.parametrize(("after", "status"), [(note(1, "changed"), 200), ({"error": "gone"}, 404)])
def test_a_lookup_across_which_a_related_read_changes_stays_a_write(after, status):
    capture = Capture().get("/notes/1", MILK).post("/notes/1/lookup", {}, {"ok": True}, 200)
    assert not is_write(capture, "/notes/{note_id}/lookup")
    assert is_write(capture.get("/notes/1", after, status), "/notes/{note_id}/lookup")


def test_a_change_that_another_write_explains_leaves_the_lookup_a_read():
    capture = Capture().get("/notes/1", MILK).post("/notes/1/lookup", {}, {"ok": True}, 200)
    capture.patch("/notes/1", {"title": "changed"}).get("/notes/1", note(1, "changed"))
    assert not is_write(capture, "/notes/{note_id}/lookup")


def test_a_read_that_overlaps_the_lookup_counts_on_neither_side():
    capture = Capture().get("/notes/1", MILK).post("/notes/1/lookup", {}, {"ok": True}, 200, at=10, seconds=5)
    assert not is_write(capture.get("/notes/1", note(1, "changed"), at=12), "/notes/{note_id}/lookup")


def test_a_login_is_withheld_with_no_advice_to_record_more():
    capture = Capture().post("/login", {"user": "ada"}, {"ok": True}, 200).get("/notes", [{"id": 1}])
    assert capture.plan("post_login").hint.startswith("Nothing needs recording")
