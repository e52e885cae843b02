"""What passes and what fails, on environments learned from the sample captures."""

import itertools
import json
import pickle
import uuid
from datetime import timedelta
from functools import cache

import pytest
from builder import START, Capture
from grade.playing import CLOSE, comment, environment, faults, played, project, rename, task, todo
from serve.harness import sample

from statecast.grade import load_task

REPO = "/api/v1/repos/harbor/storefront"


def test_the_calls_may_come_in_any_order():
    steps = [CLOSE, todo("a"), todo("b"), ("DELETE", "/comments/1"), ("PATCH", "/settings", {"sprintDays": 7})]
    graded = task(*steps)
    assert all(graded.grade(played(graded, *order)) for order in itertools.permutations(steps))


def test_a_detour_that_leaves_nothing_behind_passes():
    steps = [todo("slip"), todo("a", points=5), ("DELETE", "/tasks/11"), ("PATCH", "/tasks/12", {"points": 1})]
    assert faults(task(todo("a")), *steps) == []


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], [("missing", "changed", "/tasks/2", "/status")]),
        ([("PATCH", "/tasks/2", {"status": "todo"})], [("different", "changed", "/tasks/2", "/status")]),
        ([("PATCH", "/tasks/2", {"status": "done", "points": 9})], [("extra", "changed", "/tasks/2", "/points")]),
        ([CLOSE, ("PATCH", "/tasks/3", {"points": 9})], [("extra", "changed", "/tasks/3", "/points")]),
        ([CLOSE, comment("hello")], [("extra", "added", "/comments/8", None)]),
        ([CLOSE, ("DELETE", "/comments/1")], [("extra", "removed", "/comments/1", None)]),
        ([CLOSE, ("PATCH", "/settings", {"sprintDays": 7})], [("extra", "changed", "/settings", "/sprintDays")]),
    ],
)
def test_the_result_says_what_was_missing_different_or_extra(steps, expected):
    assert faults(task(CLOSE), *steps) == expected


def test_created_entities_are_matched_one_to_one():
    twice = task(todo("a"), todo("a"))
    assert faults(twice, todo("a")) == [("missing", "added", "/tasks/12", None)]
    assert faults(twice, todo("a"), todo("a"), todo("a")) == [("extra", "added", "/tasks/13", None)]
    assert faults(twice, todo("a", points=2), todo("a")) == [("different", "added", "/tasks/11", "/points")]


@pytest.mark.parametrize("first_id", ["{{0/id}}", 6], ids=["placeholder", "spelled out"])
def test_references_are_followed_to_the_agents_ids(first_id):
    def move(project_id):
        return "PUT", "/tasks/2", todo("moved", project_id)[2]

    graded = task(project("A"), project("B"), todo("in A", first_id), move("{{1/id}}"))
    swapped = [project("B"), project("A")]
    assert faults(graded, *swapped, todo("in A", 7), move(6)) == []
    # The solution's own numbers now name the wrong projects.
    wrong = faults(graded, *swapped, todo("in A", 6), move(7))
    assert [fault[2:] for fault in wrong] == [("/tasks/2", "/projectId"), ("/tasks/11", "/projectId")]


def test_an_id_in_text_is_followed_and_the_same_number_elsewhere_is_not():
    graded = task(todo("a"), comment("Blocked by #{{0/id}} for 11 days"))
    shifted = [todo("slip"), todo("a"), ("DELETE", "/tasks/11")]
    assert faults(graded, *shifted, comment("Blocked by #12 for 11 days")) == []
    assert faults(graded, *shifted, comment("Blocked by #11 for 11 days")) != []
    assert faults(graded, *shifted, comment("Blocked by #12 for 12 days")) != []


def test_a_placeholder_links_a_field_that_is_no_known_reference():
    graded = task(project("A"), todo("a", points="{{0/id}}"))
    shifted = [project("slip"), project("A"), ("DELETE", "/projects/6")]
    assert faults(graded, *shifted, todo("a", points=7)) == []
    assert faults(graded, *shifted, todo("a", points=6)) == [("different", "added", "/tasks/11", "/points")]


def reusing_ids():
    """Its ids are the highest plus one, so that a delete frees the last."""
    one, two, three = ({"id": n, "text": f"note {n}"} for n in (1, 2, 3))
    again = {"id": 3, "text": "once more"}
    capture = Capture().get("/notes", [one, two]).get("/notes/1", one)
    capture.post("/notes", {"text": "note 3"}, three).get("/notes/3", three)
    capture.delete("/notes/3").get("/notes", [one, two])
    return capture.post("/notes", {"text": "once more"}, again).get("/notes", [one, two, again]).load()


def test_order_does_not_matter_where_a_deleted_id_is_given_again():
    steps = [("POST", "/notes", {"text": "new"}), ("DELETE", "/notes/2")]
    for solution, agent in itertools.product([steps, steps[::-1]], repeat=2):
        assert faults(task(*solution, on=reusing_ids()), *agent) == []


def test_editing_an_entity_is_not_replacing_it():
    graded = task(("DELETE", "/comments/1"), comment("new"))
    assert faults(graded, ("PATCH", "/comments/1", {"body": "new"})) == [
        ("missing", "added", "/comments/8", None),
        ("missing", "removed", "/comments/1", None),
    ]


def tenant(name):
    return "POST", "/api/tenancy/tenants/", {"name": name, "slug": name.lower(), "description": ""}


def site(name, tenant_id, tags=()):
    body = {"name": name, "slug": name.lower(), "status": "planned", "region": 1, "description": ""}
    return "POST", "/api/dcim/sites/", body | {"tenant": tenant_id, "tags": list(tags)}


def test_clocks_urls_and_embedded_copies_follow_the_pairing():
    graded = task(tenant("Ash"), tenant("Elm"), site("Mill", "{{0/id}}", [1, 2]), on=environment("netbox"))
    assert faults(graded, tenant("Elm"), tenant("Ash"), site("Mill", 7, [2, 1])) == []
    assert faults(graded, tenant("Elm"), tenant("Ash"), site("Mill", 6, [1, 2])) == [
        ("different", "added", "/api/dcim/sites/7", "/tenant/id")
    ]


def test_a_derived_change_is_not_counted_twice():
    rename = ("PATCH", "/api/tenancy/tenants/1/", {"name": "Renamed"})
    graded = task(rename, site("Mill", 2), on=environment("netbox"))
    assert len(played(graded, rename, site("Mill", 2)).diff()["changed"]) > 2  # Copies and counters did change.
    assert faults(graded) == [
        ("missing", "added", "/api/dcim/sites/7", None),
        ("missing", "changed", "/api/tenancy/tenants/1", "/name"),
    ]


def test_what_follows_from_an_allowed_or_loose_change_is_excused_with_it():
    loose = [{"path": "/api/tenancy/tenants", "field": "/name", "match": "text"}]
    allow = [{"path": "/api/dcim/sites", "change": "added"}]
    graded = task(
        ("PATCH", "/api/tenancy/tenants/1/", {"name": "Ash"}), on=environment("netbox"), loose=loose, allow=allow
    )
    assert faults(graded, ("PATCH", "/api/tenancy/tenants/1/", {"name": "ASH"}), site("Mill", 1)) == []


def boards():
    """Cards lie under their board's path."""
    home, work, card = {"id": 1, "name": "home"}, {"id": 2, "name": "work"}, {"id": 1, "text": "sweep"}
    capture = Capture().get("/boards", [home]).get("/boards/1", home)
    capture.get("/boards/1/cards", [card]).get("/boards/1/cards/1", card)
    capture.post("/boards", {"name": "work"}, work).get("/boards", [home, work]).get("/boards/2", work)
    for board, new in ((2, {"id": 2, "text": "plan"}), (1, {"id": 3, "text": "cook"})):
        capture.post(f"/boards/{board}/cards", {"text": new["text"]}, new)
        capture.get(f"/boards/{board}/cards/{new['id']}", new)
    return capture.load()


def test_a_collection_path_is_followed_to_its_new_parent():
    first, second = (("POST", "/boards", {"name": name}) for name in ("first", "second"))

    def card(board):
        return "POST", f"/boards/{board}/cards", {"text": "On the first."}

    graded = task(first, second, card("{{0/id}}"), on=boards())
    assert faults(graded, second, first, card(3)) == []
    assert [fault[:2] for fault in faults(graded, second, first, card(2))] == [("different", "added")]
    assert faults(graded, second) == [("missing", "added", "/boards/2", None)]


def test_numbers_and_counters_of_new_issues_follow_the_pairing():
    def issue(title):
        body = {"title": title, "body": "", "labels": [1], "milestone": 1, "assignees": ["noor"]}
        return "POST", f"{REPO}/issues", body

    def close(number):
        return "PATCH", f"{REPO}/issues/{number}", {"state": "closed"}

    graded = task(issue("first"), issue("second"), close("{{0/number}}"), on=environment("gitea"))
    assert faults(graded, issue("second"), issue("first"), close(8)) == []
    assert {fault[0] for fault in faults(graded, issue("second"), issue("first"), close(7))} == {"different"}


@cache
def keys():
    """Keys have UUIDs, and expire when the caller says."""

    def key(number, created, lifetime):
        times = {"created": created, "expires": created + lifetime}
        stamps = {name: f"{START + timedelta(seconds=at):%Y-%m-%dT%H:%M:%SZ}" for name, at in times.items()}
        return {"id": str(uuid.uuid5(uuid.NAMESPACE_URL, str(number))), "note": f"key {number}", **stamps}

    old = key(1, -900_000, 9_000_000)
    capture = Capture().get("/keys", [old]).get(f"/keys/{old['id']}", old)
    for number, lifetime in ((2, 3600), (3, 7200)):
        new = key(number, number * 100, lifetime)
        capture.post("/keys", {"note": new["note"], "expires_in": lifetime}, new, at=number * 100)
        capture.get(f"/keys/{new['id']}", new)
    return capture.load()


def new_key(note, lifetime=600):
    return "POST", "/keys", {"note": note, "expires_in": lifetime}


def test_a_long_id_is_followed_wherever_it_stands():
    first = keys().episode().request(*new_key("a")).body["id"]
    graded = task(new_key("a"), new_key(f"replaces {first}"), on=keys(), allow=[{"path": "/keys", "change": "added"}])
    episode = played(graded, new_key("slip"))
    own = episode.request(*new_key("a")).body["id"]
    for named, passes in ((own, True), (first, False)):
        attempt = episode.fork()
        attempt.request(*new_key(f"replaces {named}"))
        assert graded.grade(attempt).passed == passes


def test_an_expiry_counts_by_its_length():
    graded = task(new_key("a", 600), new_key("b", 900_000), on=keys())
    assert faults(graded, new_key("b", 900_000), new_key("a", 600)) == []
    assert [fault[3] for fault in faults(graded, new_key("b", 900_000), new_key("a", 601))] == ["/expires"]


def test_a_revision_number_tells_only_the_route_taken():
    def page(text, revision):
        return {"id": 1, "text": text, "revision": revision}

    capture = Capture().get("/pages", [page("a", 4)]).get("/pages/1", page("a", 4))
    for edited in (page("b", 5), page("c", 6)):
        capture.patch("/pages/1", {"text": edited["text"]}, edited).get("/pages/1", edited)
    draft, final = (("PATCH", "/pages/1", {"text": text}) for text in ("draft", "final"))
    graded = task(final, on=capture.load())
    assert played(graded, draft, final).request("GET", "/pages/1").body["revision"] == 6
    assert faults(graded, draft, final) == []


def test_a_views_own_value_is_graded_once_with_its_field():
    def notes(text):
        return [{"id": 1, "text": text, "owner": "ada"}, {"id": 2, "text": "two", "owner": "bob"}]

    one = notes("one")[0] | {"owner": {"login": "ada"}}
    capture = Capture().get("/notes", notes("one")).get("/notes/1", one)
    capture.patch("/notes/1", {"text": "new"}, one | {"text": "new"}).get("/notes", notes("new"))
    edit = ("PATCH", "/notes/1", {"text": "edited"})
    graded = task(edit, on=capture.load())
    state = played(graded, edit).get()
    assert graded.grade(state)
    (own,) = state["entities"][0]["view_fields"].values()
    own["owner"] = "eve"
    assert [difference[:4] for difference in graded.grade(state).differences] == [
        ("extra", "changed", "/notes/1", "/owner")
    ]


@pytest.mark.parametrize(
    ("rule", "right", "wrong"),
    [
        ({"match": "text"}, " fix THE  roof", "Fix the roofs"),
        ({"match": "contains"}, "Please fix the roof today", "Fix roof"),
        ({"match": "contains", "value": "roof"}, "Roof leak", "Fix it"),
        ({"match": "regex", "value": "^(Fix|Mend) "}, "Mend it", "Do not Fix it"),
        ({"match": "any"}, "Anything", "Website relaunch"),
    ],
)
def test_a_loose_match(rule, right, wrong):
    graded = task(rename("Fix the roof"), loose=[{"path": "/projects", "field": "/name"} | rule])
    assert faults(graded, rename(right)) == []
    assert [fault[3] for fault in faults(graded, rename(wrong))] == ["/name"]


def test_an_array_keeps_its_order_unless_it_is_loose():
    solution, other = todo("a", labels=["x", "y"]), todo("a", labels=["y", "x"])
    assert faults(task(solution), other) != []
    assert faults(task(solution, loose=[{"path": "/tasks", "field": "/labels", "match": "unordered"}]), other) == []


def test_a_loose_rule_frees_only_what_the_solution_wrote():
    graded = task(project("A"), loose=[{"path": "/projects", "field": "/name", "match": "any"}])
    assert faults(graded, project("B"), rename("C")) == [("extra", "changed", "/projects/1", "/name")]


def test_an_allowance_covers_what_it_names_and_no_more():
    graded = task(CLOSE, allow=[{"path": "/comments", "change": "added"}, {"path": "/tasks/2", "field": "/points"}])
    assert faults(graded, CLOSE, comment("Done."), ("PATCH", "/tasks/2", {"points": 8})) == []
    for step in [("DELETE", "/comments/1"), ("PATCH", "/tasks/3", {"points": 8}), ("PATCH", "/tasks/2", {"userId": 1})]:
        assert [fault[0] for fault in faults(graded, CLOSE, step)] == ["extra"]


def test_an_allowance_never_excuses_what_the_solution_does():
    graded = task(CLOSE, comment("Done."), allow=[{"path": "/tasks"}, {"path": "/comments"}])
    assert faults(graded, comment("Hm."), comment("Done."), CLOSE) == []
    assert faults(graded, comment("Done.")) == [("missing", "changed", "/tasks/2", "/status")]
    assert ("extra", "removed", "/tasks/2", None) in faults(graded, comment("Done."), ("DELETE", "/tasks/2"))


def test_a_task_may_ask_for_no_change():
    graded = task(("GET", "/tasks/2"), no_change=True)
    assert faults(graded, ("GET", "/tasks")) == []
    assert faults(graded, CLOSE) == [("extra", "changed", "/tasks/2", "/status")]


def test_a_task_may_bring_its_starting_state(tmp_path):
    start = played(task(CLOSE), todo("seeded")).get()
    (tmp_path / "start.json").write_text(json.dumps(start))
    document = {"prompt": "Drop it.", "solution": [{"method": "DELETE", "url": "/tasks/11"}], "state": "start.json"}
    (tmp_path / "task.json").write_text(json.dumps(document))
    for graded in (load_task(tmp_path / "task.json", sample()), load_task(document | {"state": start}, sample())):
        assert faults(graded) == [("missing", "removed", "/tasks/11", None)]
        assert faults(graded, ("DELETE", "/tasks/11")) == []


def test_a_saved_state_grades_as_its_episode_and_a_task_survives_pickling():
    graded = task(CLOSE)
    episode = played(graded, CLOSE, comment("hello"))
    grade = pickle.loads(pickle.dumps(graded)).grade(json.loads(episode.get_json()))
    assert grade == graded.grade(episode)
    assert (bool(grade), grade.passed, grade.score) == (False, False, 0.0)
