"""Right episodes that differ from the solution, wrong ones that look like it, and grades that cannot be trusted."""

import ast
import json
import random
import sys
import unicodedata
from collections import Counter
from functools import cache

import pytest
from builder import Capture, StrictCapture
from grade.playing import CLOSE, comment, environment, faults, played, project, task, todo
from serve.harness import sample

from statecast import Refusal, TaskError
from statecast.grade import TaskWarning
from statecast.grade.task import standalone


@cache
def shelves():
    """No read shows what deleting a shelf does to its books. A shelf's colour is the server's whim."""
    shelf = {n: {"id": n, "name": f"shelf {n}", "colour": c} for n, c in enumerate(["red", "teal", "grey", "pink"], 1)}
    places = {11: 1, 12: 1, 13: 2, 14: 2, 15: 1, 16: 2}
    book = {n: {"id": n, "title": f"book {n}", "shelf_id": at, "pages": n * n % 37} for n, at in places.items()}
    capture = Capture().get("/shelves", [shelf[1], shelf[2]]).get("/shelves/1", shelf[1])
    capture.get("/books", [book[n] for n in (11, 12, 13, 14)]).get("/books/11", book[11])
    for n in (3, 4):
        capture.post("/shelves", {"name": f"shelf {n}"}, shelf[n]).get(f"/shelves/{n}", shelf[n])
    for n in (15, 16):
        sent = {name: value for name, value in book[n].items() if name != "id"}
        capture.post("/books", sent, book[n]).get(f"/books/{n}", book[n])
    capture.delete("/books/16").get("/books", [book[n] for n in range(11, 16)])
    return capture.delete("/shelves/4").get("/shelves", [shelf[n] for n in (1, 2, 3)]).load()


def delete(path):
    return "DELETE", path


def book(shelf):
    return "POST", "/books", {"title": "New", "shelf_id": shelf, "pages": 7}


def test_what_belongs_to_a_removed_entity_may_go_before_it_and_nothing_else_may():
    graded = task(delete("/shelves/1"), on=shelves())
    grade = graded.grade(played(graded, delete("/books/11"), delete("/books/12"), delete("/shelves/1")))
    assert (grade.passed, grade.unmodelled) == (True, ())
    assert faults(graded, delete("/books/13"), delete("/shelves/1")) == [("extra", "removed", "/books/13", None)]


def test_it_may_also_go_with_it_though_the_copy_cannot_tell_whether_it_does():
    graded = task(delete("/books/11"), delete("/books/12"), delete("/shelves/1"), on=shelves())
    grade = graded.grade(played(graded, delete("/shelves/1")))
    assert grade.passed and "/books/11" in grade.unmodelled[0]


def test_a_detours_orphans_do_not_count_but_an_entity_that_never_had_an_owner_does():
    graded = task(book(1), on=shelves())
    assert faults(graded, ("POST", "/shelves", {"name": "slip"}), book(3), delete("/shelves/3"), book(1)) == []
    assert faults(task(CLOSE), CLOSE, comment("lost", 99)) == [("extra", "added", "/comments/8", None)]


def test_without_a_log_an_entity_that_names_a_missing_owner_counts_as_any_other():
    with pytest.warns(TaskWarning):
        asked = task(comment("lost", 99))
    assert asked.grade(played(asked, comment("lost", 99)).get())
    grade = task(CLOSE).grade(played(task(CLOSE), CLOSE, comment("lost", 99)).get())
    assert not grade.passed and "/comments/8" in grade.unmodelled[0]


def test_a_guessed_value_is_ignored():
    graded = task(("POST", "/shelves", {"name": "new"}), on=shelves())
    state = played(graded, ("POST", "/shelves", {"name": "new"})).get(log=True)
    (shelf,) = (entity for entity in state["entities"] if entity.get("uncertain"))
    shelf["fields"]["colour"] = "plaid"
    assert graded.grade(state).to_json() == {
        "passed": True, "score": 1.0, "progress": 1.0, "unmodelled": [], "differences": []
    }  # fmt: skip


def test_a_guess_of_the_agents_alone_is_ignored_and_reported_unless_the_task_asks_for_that_value():
    graded = task(CLOSE)
    for field, passes in (("points", True), ("status", False)):
        state = played(graded, CLOSE).get()
        (entity,) = (row for row in state["entities"] if (row["collection"], row["id"]) == ("/tasks", "2"))
        entity["fields"][field], entity["uncertain"] = "odd", [f"/{field}"]
        grade = graded.grade(state)
        assert (grade.passed, bool(grade.unmodelled)) == (passes, passes)


def test_a_task_that_depends_on_a_guess_loads_with_a_warning_and_its_grades_say_so():
    with pytest.warns(TaskWarning, match='"/colour" of step 0'):
        graded = task(("POST", "/shelves", {"name": "new"}), on=shelves(), answer="{{0/colour}}")
    grade = graded.grade(played(graded, ("POST", "/shelves", {"name": "new"})), graded.right_answer)
    assert grade.passed and grade.unmodelled == graded.warnings


@pytest.mark.parametrize(
    ("wanted", "right", "wrong"),
    [
        ("2031-10-01T00:00:00Z", "2031-10-01T02:00:00.000+02:00", "2031-10-01T00:00:00+02:00"),
        ("2031-10-01 08:30:00.5", "2031-10-01T08:30:00.500Z", "2031-10-01T08:30:00.05Z"),
        ("Café", unicodedata.normalize("NFD", "Café"), "Cafe"),
    ],
)
def test_values_that_mean_the_same_are_the_same(wanted, right, wrong):
    graded = task(todo(wanted), ("PATCH", "/tasks/1", {"labels": [wanted]}))
    assert faults(graded, todo(right), ("PATCH", "/tasks/1", {"labels": [right]})) == []
    assert len(faults(graded, todo(wrong), ("PATCH", "/tasks/1", {"labels": [wrong]}))) == 2


@cache
def accounts():
    """It keeps neither the password nor the note, and shows the name twice more."""

    def account(n, name, role="guest"):
        return {"id": n, "name": name, "role": role, "card": {"name": name}, "shout": name.upper()}

    held = [account(1, "Ada L"), account(2, "Bo K")]
    capture = Capture().get("/accounts", held).get("/accounts/1", held[0])
    for n, name, role in ((3, "Cy M", "staff"), (4, "Di N", "guest")):
        capture.post("/accounts", {"name": name, "role": role, "password": f"pw-{n}-xyz"}, account(n, name, role))
        capture.get(f"/accounts/{n}", account(n, name, role))
    for n, name, role in ((1, "Ada L", "staff"), (2, "Bo K", "admin")):
        sent = {"role": role, "note": f"note {n}", "password": f"new-{n}-xyz"}
        capture.patch(f"/accounts/{n}", sent, account(n, name, role)).get(f"/accounts/{n}", account(n, name, role))
    return capture.load()


def sign_up(name="Zed Q", password="right", role="staff"):
    return "POST", "/accounts", {"name": name, "role": role, "password": password}


def edit(n, **sent):
    return "PATCH", f"/accounts/{n}", sent


def test_a_loose_rule_covers_its_fields_copies_and_no_other_field_with_that_value():
    loose = [{"path": "/accounts", "field": "/name", "match": "contains"}]
    graded = task(sign_up("staff"), on=accounts(), loose=loose)
    assert faults(graded, sign_up("The staff one")) == []
    assert [fault[3] for fault in faults(graded, sign_up("staff", role="staff too"))] == ["/role"]


def test_a_value_that_no_state_keeps_is_compared_with_the_last_one_sent_to_that_entity():
    graded = task(sign_up(), sign_up("Yo P", "other"), on=accounts())
    assert faults(graded, sign_up("Yo P", "other"), sign_up()) == []
    assert len(faults(graded, sign_up("Yo P"), sign_up(password="other"))) == 2
    assert faults(graded, sign_up(password="slip"), edit(3, password="right"), sign_up("Yo P", "other")) == []
    undone = faults(graded, sign_up(), edit(3, password="slip"), sign_up("Yo P", "other"))
    assert undone == [("different", "called", "/accounts/3", "/password")]


def test_a_task_may_ask_for_nothing_but_such_a_value():
    loose = [{"path": "/accounts", "field": "/note", "match": "contains"}]
    graded = task(edit(1, note="on leave"), on=accounts(), loose=loose)
    assert faults(graded, edit(1, note="She is On Leave.")) == []
    assert faults(graded) == [("missing", "called", "/accounts/1", "/note")]
    assert [fault[0] for fault in faults(graded, edit(2, note="on leave"))] == ["missing", "extra"]
    assert not graded.grade(graded.episode().get())


def test_without_a_log_a_state_grades_as_its_fields_do_and_says_what_was_not_checked():
    graded = task(sign_up(), on=accounts())
    episode = played(graded, sign_up(password="wrong"))
    for bare in (episode.get(), accounts().episode(episode.get(log=True))):
        grade = graded.grade(bare)
        assert grade.passed and '"password"' in grade.unmodelled[0]
    assert not graded.grade(episode.get(log=True))


def test_an_episode_that_was_seeded_with_the_start_keeps_its_log():
    graded = task(sign_up(), on=accounts())
    episode = graded.episode()
    episode.add(episode.get())
    episode.request(*sign_up(password="wrong"))
    assert not graded.grade(episode)


RETITLE = ("PATCH", "/api/dcim/sites/1/", {"description": "Kept"})


@pytest.mark.parametrize(
    "ban", [{"method": "delete"}, {"tool": "delete_dcim_sites_by_id"}, {"method": "DELETE", "path": "/api/dcim/sites"}]
)
def test_a_forbidden_call_fails_the_task_even_when_it_is_blocked(ban):
    graded = task(RETITLE, on=environment("netbox"), forbid=[ban])
    blocked, refused = played(graded, RETITLE), played(graded, RETITLE)
    assert graded.grade(blocked)
    assert blocked.request("DELETE", "/api/dcim/sites/1/").status == 409
    with pytest.raises(Refusal):
        refused.call("delete_dcim_sites_by_id", {"id": 1, "cascade": True})
    for episode in (blocked, refused):
        assert [difference.kind for difference in graded.grade(episode).differences] == ["forbidden"]
    assert graded.grade(blocked.get()).unmodelled


@pytest.mark.parametrize(
    ("ban", "message"), [({"path": "/taks"}, "no route"), ({}, "needs a tool"), ({"method": "PATCH"}, "its own task")]
)
def test_a_ban_that_concerns_nothing_or_the_solution_is_refused(ban, message):
    with pytest.raises(TaskError, match=message):
        task(CLOSE, forbid=[ban])


def test_trying_a_write_that_the_copy_withholds_is_unmodelled_and_a_malformed_call_is_not():
    note = {"id": 1, "text": "a"}
    capture = StrictCapture().get("/notes", [note]).get("/notes/1", note).post("/notes/1/archive", {}, {"ok": True})
    graded = task(("GET", "/notes"), on=capture.load(), no_change=True)
    for call, is_unmodelled in ((("GET", "/nowhere"), False), (("POST", "/notes/1/archive", {}), True)):
        episode = graded.episode()
        with pytest.raises(Refusal):
            episode.request(*call)
        assert bool(graded.grade(episode).unmodelled) == is_unmodelled


def test_removing_an_entity_and_making_it_anew_is_unmodelled():
    rooms = [{"name": "hall", "seats": 4}, {"name": "attic", "seats": 2}]
    capture = Capture().get("/rooms", rooms).get("/rooms/hall", rooms[0]).get("/rooms/attic", rooms[1])
    for new in ({"name": "den", "seats": 3}, {"name": "loft", "seats": 9}):
        capture.post("/rooms", new, new).get(f"/rooms/{new['name']}", new)
    capture.delete("/rooms/den").get("/rooms", [*rooms, new])
    graded = task(("GET", "/rooms"), on=capture.load(), no_change=True)
    assert (
        "made anew" in graded.grade(played(graded, delete("/rooms/hall"), ("POST", "/rooms", rooms[0]))).unmodelled[0]
    )


WORK = [CLOSE, todo("a"), delete("/comments/1"), ("PATCH", "/settings", {"sprintDays": 7})]


def test_progress_is_the_share_that_is_done_and_damage_halves_it():
    graded = task(*WORK)
    assert [graded.grade(played(graded, *WORK[:done])).progress for done in range(5)] == [0, 0.25, 0.5, 0.75, 1]
    damaged = graded.grade(played(graded, *WORK, project("junk")))
    assert (damaged.score, damaged.progress) == (0, 0.5)


def test_progress_never_rises_with_damage():
    graded, chance, falls = task(*WORK), random.Random(3), 0
    damage = [todo("junk"), todo("a", points=9), comment("junk"), ("PATCH", "/tasks/2", {"status": "todo"})]
    damage += [delete(path) for path in ("/tasks/1", "/tasks/2", "/projects/1")]
    damage += [("PATCH", f"/tasks/{n}", {"points": 77, "title": "junk"}) for n in (1, 2)]
    for _ in range(60):
        episode = played(graded, *chance.sample(WORK, chance.randint(0, 4)))
        progress = [graded.grade(episode).progress]
        for call in chance.sample(damage, 5):
            episode.request(*call)
            progress.append(graded.grade(episode).progress)
        assert progress == sorted(progress, reverse=True), episode.log()
        falls += progress[0] > progress[-1]
    assert falls > 30


def test_a_step_may_be_a_tool_call_or_one_that_is_rejected():
    steps = [
        {"tool": "delete_tasks_by_id", "arguments": {"id": 99}, "rejected": True},
        {"tool": "post_projects", "arguments": {"body": project("A")[2]}},
        {"tool": "post_tasks", "arguments": {"body": todo("a", "{{1/id}}")[2]}},
    ]
    graded = task(solution=steps)
    assert graded.solved[2]["arguments"]["body"]["projectId"] == 6
    shifted = [project("slip"), project("A"), delete("/projects/6"), todo("a", 7)]
    assert faults(graded, *shifted) == []
    with pytest.raises(TaskError, match="should be rejected"):
        task(solution=[steps[1] | {"rejected": True}])


def test_the_standalone_grader_needs_only_the_standard_library_and_agrees():
    graded = task(CLOSE, todo("a"), answer="Set up redirects", forbid=[{"method": "DELETE"}], on=sample())
    tree = ast.parse(source := standalone(graded))
    modules = {alias.name for node in tree.body if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in tree.body if isinstance(node, ast.ImportFrom)}
    assert {module.partition(".")[0] for module in modules} <= sys.stdlib_module_names
    names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    names += [node.targets[0].id for node in tree.body if isinstance(node, ast.Assign)]
    assert Counter(names).most_common(1)[0][1] == 1
    exec(source, verifier := {"__name__": "verifier"})
    for steps in ([CLOSE, todo("a")], [CLOSE], [todo("b"), delete("/comments/1")]):
        episode = played(graded, *steps)
        ours = graded.grade(episode, "Set up redirects").to_json()
        assert verifier["grade"](json.loads(episode.get_json(log=True)), "Set up redirects") == ours
