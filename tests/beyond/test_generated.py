"""Revisions, digests, numbers within a parent, and the rarer rules for a field."""

import hashlib
import re

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, refusal


def note(id_, title, **fields):
    return {"id": id_, "title": title, **fields}


def revised(revisions, spell=int):
    first, second, third, fourth = map(spell, revisions)
    script = Script().browse("/notes", [note(1, "a", rev=spell(31)), note(2, "b", rev=spell(40))])
    script.create("/notes", {"title": "c"}, note(3, "c", rev=first))
    script.update("/notes/1", {"title": "d"}, note(1, "d", rev=second))
    script.update("/notes/2", {"title": "e"}, note(2, "e", rev=third))
    return script.create("/notes", {"title": "f"}, note(4, "f", rev=fourth)).episode()


@pytest.mark.parametrize("spell", [int, str])
def test_a_revision_counts_the_writes_of_every_tool(spell):
    episode = revised([51, 52, 53, 54], spell)
    assert episode.request("PATCH", "/notes/2", {"title": "x"}).body["rev"] == spell(51)
    assert episode.request("POST", "/notes", {"title": "y"}).body["rev"] == spell(52)
    assert [each["rev"] for each in fresh(episode, "/notes")] == [spell(31), spell(51), spell(52)]


def test_a_number_that_jumps_is_no_revision():
    assert declines(revised([51, 57, 58, 70]), "PATCH", "/notes/2", {"title": "x"})


def digest(algorithm, text):
    return hashlib.new(algorithm, text.encode()).hexdigest()


def hashed(algorithm, salt=""):
    held = [note(id_, title, checksum=digest(algorithm, salt + title)) for id_, title in enumerate("abcd", 1)]
    script = Script().browse("/notes", held[:2])
    return script.create("/notes", {"title": "c"}, held[2]).create("/notes", {"title": "d"}, held[3]).episode()


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256"])
def test_a_digest_of_a_member_is_computed_for_a_new_value(algorithm):
    episode = hashed(algorithm)
    episode.request("POST", "/notes", {"title": "crème"})
    assert fresh(episode, "/notes/3")["checksum"] == digest(algorithm, "crème")


def test_a_digest_of_something_unknown_labels_only_its_entity():
    episode = hashed("sha1", salt="pepper")
    made = episode.request("POST", "/notes", {"title": "x"})
    assert made.stale
    assert re.fullmatch("[0-9a-f]{40}", made.body["checksum"])
    assert episode.request("GET", "/notes/3").stale
    assert fresh(episode, "/notes/1")["title"] == "a"


def dated(stored):
    script = Script().browse("/notes", [note(1, "a", due="2025-01-05T00:00:00.000Z"), note(2, "b", due=None)])
    script.create("/notes", {"title": "c", "due": "2027-02-03T10:00:00+02:00"}, note(3, "c", due=stored))
    body = {"title": "d", "due": "2027-04-05T10:00:00+01:00"}
    return script.create("/notes", body, note(4, "d", due="2027-04-05T09:00:00.000Z")).episode()


def test_a_sent_time_is_stored_in_the_applications_format():
    episode = dated("2027-02-03T08:00:00.000Z")
    made = episode.request("POST", "/notes", {"title": "x", "due": "2028-06-07T01:00:00+03:00"})
    assert made.body["due"] == "2028-06-06T22:00:00.000Z"


@pytest.mark.parametrize("due", ["tomorrow", "9999-12-31T23:59:59-12:00"])
def test_a_time_that_cannot_be_stored_is_refused(due):
    episode = dated("2027-02-03T08:00:00.000Z")
    assert refusal(episode, "POST", "/notes", {"title": "x", "due": due}).code == "invalid_body"


def test_a_time_stored_as_another_instant_is_not_reformatted():
    body = {"title": "x", "due": "2028-06-07T01:00:00+03:00"}
    assert declines(dated("2027-02-10T08:00:00.000Z"), "POST", "/notes", body)


def test_a_lifetime_is_added_to_the_clock_and_may_not_be_negative():
    script = Script().browse("/notes", [note(1, "a", expires="2025-01-05T00:00:00Z")])
    script.create("/notes", {"title": "b", "ttl": 7200}, note(2, "b", expires="2026-01-01T02:00:20Z"))
    episode = script.create("/notes", {"title": "c", "ttl": 86400}, note(3, "c", expires="2026-01-02T00:00:40Z"))
    episode = episode.episode()
    assert episode.request("POST", "/notes", {"title": "x", "ttl": 864000}).body["expires"].startswith("2026-01-11T00")
    assert refusal(episode, "POST", "/notes", {"title": "x", "ttl": -5}).code == "invalid_body"


PROJECTS = [{"id": 7, "name": "Roof", "currency": "EUR"}, {"id": 8, "name": "Yard", "currency": "NOK"}]


def billed(field, values):
    """Bills 1 to 3 are held and 4 and 5 are created, in projects 7, 7, 8, 8 and 7."""
    pairs = enumerate(zip([7, 7, 8, 8, 7], values, strict=True), 1)
    bills = [
        note(id_, f"bill {'abcde'[id_ - 1]}", project_id=parent, **{field: value}) for id_, (parent, value) in pairs
    ]
    script = Script().browse("/projects", PROJECTS).browse("/bills", bills[:3])
    for bill in bills[3:]:
        script.create("/bills", {"title": bill["title"], "project_id": bill["project_id"]}, bill)
    return script.episode()


def test_a_number_counts_among_the_entities_that_refer_to_one_parent():
    episode = billed("position", [1, 2, 1, 2, 3])
    made = [episode.request("POST", "/bills", {"title": "x", "project_id": parent}).body for parent in (7, 7, 8)]
    assert [each["position"] for each in made] == [3, 4, 2]


def test_a_field_is_taken_from_the_entity_referred_to():
    episode = billed("currency", ["EUR", "EUR", "NOK", "NOK", "EUR"])
    for project in PROJECTS:
        made = episode.request("POST", "/bills", {"title": "x", "project_id": project["id"]})
        assert (made.body["currency"], made.stale) == (project["currency"], False)
    assert refusal(episode, "POST", "/bills", {"title": "x", "project_id": 99}).code == "missing_entity"


@pytest.mark.parametrize(
    ("field", "values"), [("position", [1, 2, 1, 6, 4]), ("currency", ["EUR", "EUR", "NOK", "USD", "EUR"])]
)
def test_a_field_that_one_create_took_from_elsewhere_is_not_the_parents(field, values):
    assert declines(billed(field, values), "POST", "/bills", {"title": "x", "project_id": 8})


def stocked(second):
    script = Script().browse("/notes", [note(1, "a", stock=10), note(2, "b", stock=20)])
    for id_, title, amount, stock in [(1, "a", 3, 13), (2, "b", 5, second)]:
        script.post(f"/notes/{id_}/restock", {"stock_change": amount}).get(
            f"/notes/{id_}", note(id_, title, stock=stock)
        )
    return script.episode()


def test_a_sent_amount_is_added_to_the_old_number():
    episode = stocked(25)
    episode.request("POST", "/notes/2/restock", {"stock_change": -7})
    assert fresh(episode, "/notes/2")["stock"] == 13


def test_an_amount_that_one_call_did_not_add_is_not_added():
    assert declines(stocked(29), "POST", "/notes/2/restock", {"stock_change": -7})


def test_a_version_read_only_after_several_updates_rises_by_one_for_each():
    script = Script().browse("/notes", [note(1, "a", version=4), note(2, "b", version=9)])
    script.patch("/notes/1", {"title": "c"}).patch("/notes/1", {"title": "d"}).get("/notes/1", note(1, "d", version=6))
    episode = script.patch("/notes/2", {"title": "e"}).get("/notes/2", note(2, "e", version=10)).episode()
    episode.request("PATCH", "/notes/1", {"title": "x"})
    assert fresh(episode, "/notes/1") == note(1, "x", version=5)


def test_a_put_resets_a_member_that_it_leaves_out():
    script = Script().browse("/notes", [note(1, "a", color="red"), note(2, "b", color="blue")])
    script.put("/notes/1", {"title": "c", "color": "green"}).get("/notes/1", note(1, "c", color="green"))
    episode = script.put("/notes/2", {"title": "d"}).get("/notes/2", note(2, "d", color="none")).episode()
    episode.request("PUT", "/notes/1", {"title": "x"})
    assert fresh(episode, "/notes/1") == note(1, "x", color="none")


def test_a_field_takes_whichever_of_two_members_is_sent():
    script = Script().browse("/notes", [note(1, "a"), note(2, "b")])
    script.create("/notes", {"title": "tea"}, note(3, "tea")).create("/notes", {"new_title": "ham"}, note(4, "ham"))
    episode = script.episode()
    assert episode.request("POST", "/notes", {"new_title": "jam"}).body == note(3, "jam")
    assert episode.request("POST", "/notes", {"title": "pie"}).body == note(4, "pie")


def test_an_update_is_served_without_the_one_member_that_no_rule_explains():
    script = Script().browse("/notes", [note(1, "a", rank=4), note(2, "b", rank=9)])
    script.update("/notes/1", {"title": "c"}, note(1, "c", rank=4))
    script.update("/notes/2", {"title": "d"}, note(2, "d", rank=9))
    episode = script.update("/notes/2", {"move": "up"}, note(2, "d", rank=2)).episode()
    assert episode.request("PATCH", "/notes/1", {"title": "x"}).body == note(1, "x", rank=4)
    assert refusal(episode, "PATCH", "/notes/1", {"move": "up"}).code == "invalid_body"


def pair(key, value):
    return {"key": key, "value": value}


def tagged():
    script = Script().browse("/notes", [note(1, "a", tags=[pair("size", "s")]), note(2, "b", tags=[pair("age", "9")])])
    script.post("/notes/1/set-tag", pair("hue", "red"))
    script.get("/notes/1", note(1, "a", tags=[pair("size", "s"), pair("hue", "red")]))
    script.post("/notes/2/set-tag", pair("age", "10")).get("/notes/2", note(2, "b", tags=[pair("age", "10")]))
    script.post("/notes/1/drop-tag", {"key": "size"}).get("/notes/1", note(1, "a", tags=[pair("hue", "red")]))
    return script.post("/notes/2/drop-tag", {"key": "age"}).get("/notes/2", note(2, "b", tags=[])).episode()


def test_an_action_sets_replaces_and_drops_an_entry_by_its_key():
    episode = tagged()
    episode.request("POST", "/notes/2/set-tag", pair("size", "m"))
    episode.request("POST", "/notes/2/set-tag", pair("size", "xl"))
    episode.request("POST", "/notes/2/drop-tag", {"key": "age"})
    assert fresh(episode, "/notes/2")["tags"] == [pair("size", "xl")]


def test_dropping_an_entry_that_is_not_there_is_refused():
    assert refusal(tagged(), "POST", "/notes/2/drop-tag", {"key": "size"}).code == "not_modelled"


@pytest.mark.parametrize(("stored", "expected"), [(["b", "m"], ["a", "k"]), (["m", "b"], ["k", "a"])])
def test_an_added_member_is_sorted_in_only_if_the_capture_shows_it(stored, expected):
    script = Script().browse("/notes", [note(1, "a", tags=["m"]), note(2, "b", tags=["k"])])
    script.post("/notes/1/tags", {"tags": ["b"]}).get("/notes/1", note(1, "a", tags=stored))
    episode = script.post("/notes/2/tags", {"tags": ["z"]}).get("/notes/2", note(2, "b", tags=["k", "z"])).episode()
    episode.request("POST", "/notes/2/tags", {"tags": ["a"]})
    assert fresh(episode, "/notes/2")["tags"] == expected


def test_a_sent_null_clears_a_time_that_is_otherwise_reformatted():
    script = Script().browse("/notes", [note(1, "a", due="2025-01-05T00:00:00.000Z"), note(2, "b", due=None)])
    script.update("/notes/2", {"due": "2027-02-03T10:00:00+02:00"}, note(2, "b", due="2027-02-03T08:00:00.000Z"))
    episode = script.update("/notes/1", {"due": None}, note(1, "a", due=None)).episode()
    episode.request("PATCH", "/notes/2", {"due": "2028-06-07T01:00:00+03:00"})
    episode.request("PATCH", "/notes/1", {"due": None})
    assert [each["due"] for each in fresh(episode, "/notes")] == [None, "2028-06-06T22:00:00.000Z"]


def test_a_hexadecimal_id_is_followed_by_hexadecimal_ones():
    made = note("c41d7e09ab35", "c")
    script = Script().browse("/notes", [note("9f3a01bc77de", "a"), note("07be52fa1c98", "b")])
    episode = script.create("/notes", {"title": "c"}, made).episode()
    issued = {episode.request("POST", "/notes", {"title": "x"}).body["id"] for _ in range(9)}
    assert len(issued) == 9
    assert all(re.fullmatch("[0-9a-f]{12}", each) for each in issued)


@pytest.mark.parametrize("limits", [(50, 50, 50), (50, 50, 70)])
def test_a_field_that_lists_leave_out_is_presumed_only_if_every_opened_entity_agrees(limits):
    script = Script().get("/notes", [note(id_, title) for id_, title in enumerate("abcd", 1)])
    for id_, (title, limit) in enumerate(zip("abc", limits, strict=True), 1):
        script.get(f"/notes/{id_}", note(id_, title, limit=limit))
    if limits[-1] == 50:
        assert fresh(script.episode(), "/notes/4") == note(4, "d", limit=50)
    else:
        assert declines(script.episode(), "GET", "/notes/4")


def test_a_member_that_no_read_shows_again_does_in_an_update_what_it_does_in_a_create():
    script = Script().browse("/notes", [note(1, "a", color="red"), note(2, "b", color="tan")])
    script.create("/notes", {"title": "c", "color": "blue"}, note(3, "c", color="blue"))
    script.patch("/notes/1", {"title": "d"}).get("/notes/1", note(1, "d", color="red"))
    script.patch("/notes/2", {"title": "e"}).get("/notes/2", note(2, "e", color="tan"))
    episode = script.patch("/notes/3", {"color": "pink"}).episode()
    episode.request("PATCH", "/notes/1", {"color": "gold"})
    assert fresh(episode, "/notes/1") == note(1, "a", color="gold")


def test_a_member_that_only_the_next_read_of_something_else_shows_takes_any_text():
    script = Script().browse("/notes", [note(1, "a"), note(2, "b")])
    script.create("/notes", {"title": "c", "reason": "spring cleaning"}, note(3, "c"))
    script.get("/log", {"last": "spring cleaning"}).create("/notes", {"title": "d"}, note(4, "d"))
    assert script.episode().request("POST", "/notes", {"title": "x", "reason": "other"}).body == note(3, "x")


def test_a_documents_request_id_does_not_count_against_its_write():
    script = Script().get("/settings", {"theme": "dark", "request_id": "a1"}).patch("/settings", {"theme": "pale"})
    episode = script.get("/settings", {"theme": "pale", "request_id": "b2"}).episode()
    episode.request("PATCH", "/settings", {"theme": "blue"})
    assert fresh(episode, "/settings")["theme"] == "blue"


def test_a_document_whose_write_also_counts_is_explained_member_by_member():
    script = Script().get("/settings", {"theme": "dark", "version": 4})
    for theme, version in [("pale", 5), ("warm", 6)]:
        stored = {"theme": theme, "version": version}
        script.patch("/settings", {"theme": theme}, stored).get("/settings", stored)
    episode = script.episode()
    episode.request("PATCH", "/settings", {"theme": "blue"})
    assert fresh(episode, "/settings") == {"theme": "blue", "version": 5}


def test_a_create_is_served_though_a_field_changes_by_itself():
    script = Script().browse("/notes", [note(1, "a", load=0.31), note(2, "b", load=0.52)])
    script.get("/notes/1", note(1, "a", load=0.47)).create("/notes", {"title": "c"}, note(3, "c", load=0.11))
    episode = script.create("/notes", {"title": "d"}, note(4, "d", load=0.93)).episode()
    assert episode.request("POST", "/notes", {"title": "x"}).body == note(3, "x", load=0.11)
