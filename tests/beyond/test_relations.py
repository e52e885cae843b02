"""References, one entity under several paths, counters and constraints."""

import json

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, ids, refusal

from statecast import StateError

RED, BLUE, GOLD = ({"id": id_, "name": name} for id_, name in [(5, "Red"), (6, "Blue"), (7, "Gold")])


def site(id_, name, tenant):
    return {"id": id_, "name": name, "tenant": tenant}


def tenancy(shown_after_rename="Rose"):
    script = Script().browse("/tenants", [RED, BLUE, GOLD]).browse("/sites", [site(1, "a", RED), site(2, "b", BLUE)])
    script.create("/sites", {"name": "c", "tenant": 6}, site(3, "c", BLUE))
    script.update("/tenants/5", {"name": "Rose"}, RED | {"name": "Rose"})
    return script.get("/sites/1", site(1, "a", RED | {"name": shown_after_rename}))


def test_a_sent_id_is_shown_as_a_copy_that_follows_a_rename():
    episode = tenancy().episode()
    assert episode.request("POST", "/sites", {"name": "x", "tenant": 7}).body == site(3, "x", GOLD)
    episode.request("PATCH", "/tenants/7", {"name": "Tin"})
    assert fresh(episode, "/sites/3")["tenant"] == {"id": 7, "name": "Tin"}
    assert refusal(episode, "POST", "/sites", {"name": "y", "tenant": 99}).code == "missing_entity"


def test_a_copy_that_the_capture_shows_staying_behind_does_not_follow():
    episode = tenancy(shown_after_rename="Red").episode()
    if not declines(episode, "PATCH", "/tenants/6", {"name": "Tin"}):
        assert declines(episode, "GET", "/sites/2") or fresh(episode, "/sites/2")["tenant"] == BLUE


def test_a_copy_that_stays_behind_does_not_follow_in_a_type_that_is_never_written():
    script = Script().browse("/tenants", [RED, BLUE]).browse("/sites", [site(1, "a", RED), site(2, "b", BLUE)])
    episode = script.update("/tenants/5", {"name": "Rose"}, RED | {"name": "Rose"}).get("/sites/1", site(1, "a", RED))
    episode = episode.episode()
    episode.request("PATCH", "/tenants/6", {"name": "Tin"})
    assert declines(episode, "GET", "/sites/2") or fresh(episode, "/sites/2")["tenant"] == BLUE


def test_a_loaded_copy_follows_its_target_and_one_of_nothing_is_refused():
    episode = tenancy().episode()
    state = episode.get()
    index, row = next((n, each) for n, each in enumerate(state["entities"]) if each["collection"] == "/sites")
    row["fields"]["tenant"] = {"id": 7, "name": "out of date"}
    episode.add(state)
    assert fresh(episode, "/sites/1")["tenant"] == GOLD
    row["fields"]["tenant"]["id"] = 99
    with pytest.raises(StateError) as caught:
        episode.add(state)
    assert caught.value.pointer == f"/entities/{index}/fields/tenant"


def test_copies_count_toward_the_state_limit_of_a_load():
    episode = tenancy().episode()
    state = episode.get()
    next(each for each in state["entities"] if each["id"] == "7")["fields"]["name"] = "x" * 200_000
    state["entities"] += [{"collection": "/sites", "fields": site(n, "s", {"id": 7})} for n in range(10, 210)]
    with pytest.raises(StateError, match="32 MiB"):
        episode.add(state)


def test_copies_count_toward_the_state_limit_of_a_write():
    episode = tenancy().episode()
    for _ in range(200):
        episode.request("POST", "/sites", {"name": "s", "tenant": 7})
    assert refusal(episode, "PATCH", "/tenants/7", {"name": "x" * 200_000}).code == "resource_constraint"


def test_a_uuid_that_names_a_held_entity_is_not_generated():
    owner = {"id": "0b1e7c52-9a44-4c1d-8f6e-2d3a5b7c9e10", "name": "ada"}
    script = Script().browse("/users", [owner]).browse("/notes", [{"id": 1, "title": "a", "user_id": None}])
    episode = script.create("/notes", {"title": "b"}, {"id": 2, "title": "b", "user_id": owner["id"]}).episode()
    assert episode.request("POST", "/notes", {"title": "x"}).body["user_id"] == owner["id"]


def membership(cy_after):
    def user(name, *groups):
        return {"name": name, "groups": list(groups)}

    def group(name, *users):
        return {"name": name, "users": list(users)}

    script = Script().browse("/users", [user("ada", "ops"), user("bob", "dev"), user("cy")], "name")
    script.browse("/groups", [group("ops", "ada"), group("dev", "bob")], "name")
    script.post("/groups/ops/users", {"users": ["cy"]}, group("ops", "ada", "cy"), 200)
    return script.get("/groups/ops", group("ops", "ada", "cy")).get("/users/cy", user("cy", *cy_after)).episode()


def test_adding_a_member_shows_on_both_sides():
    episode = membership(["ops"])
    episode.request("POST", "/groups/dev/users", {"users": ["cy"]})
    assert fresh(episode, "/groups/dev")["users"] == ["bob", "cy"]
    assert fresh(episode, "/users/cy")["groups"] == ["dev"]


def test_lists_that_the_capture_shows_parting_are_no_mirrors():
    episode = membership([])
    if not declines(episode, "POST", "/groups/dev/users", {"users": ["cy"]}):
        assert declines(episode, "GET", "/users/cy") or fresh(episode, "/users/cy")["groups"] == []


def project(id_, name, **more):
    return {"id": id_, "name": name, **more}


def task(id_, project_id, done=False):
    return {"id": id_, "title": f"task {id_}", "projectId": project_id, "done": done}


HOME, WORK, IDLE = project(5, "home"), project(6, "work"), project(7, "idle")
TASKS = [task(1, 5), task(2, 6), task(3, 6, True), task(4, 6)]


def planner(projects=(HOME, WORK, IDLE)):
    return Script().browse("/projects", list(projects)).browse("/tasks", TASKS)


def test_an_expansion_embeds_the_referenced_entity_for_any_id():
    episode = planner().get("/tasks/1?expand=project", task(1, 5) | {"project": HOME}).episode()
    assert fresh(episode, "/tasks/2?expand=project") == task(2, 6) | {"project": WORK}
    assert declines(episode, "GET", "/tasks/2?expand=owner")


def test_a_nested_list_is_the_type_filtered_by_its_parent_and_empty_for_a_new_one():
    script = planner().get("/projects/6/tasks", TASKS[1:]).create("/projects", {"name": "new"}, project(8, "new"))
    episode = script.update("/tasks/1", {"projectId": 6}, task(1, 6)).episode()
    episode.request("POST", "/projects", {"name": "x"})
    assert ids(episode, "/projects/8/tasks") == []
    episode.request("PATCH", "/tasks/2", {"projectId": 8})
    assert [ids(episode, f"/projects/{id_}/tasks") for id_ in (5, 6, 8)] == [[1], [3, 4], [2]]


def test_a_nested_list_that_no_field_explains_is_not_computed():
    episode = planner().get("/projects/6/tasks", [TASKS[0], TASKS[2]]).episode()
    assert episode.request("GET", "/projects/6/tasks").body == [TASKS[0], TASKS[2]]
    assert declines(episode, "GET", "/projects/5/tasks")


def test_an_entity_created_below_its_parent_is_edited_at_a_flat_path():
    def comment(id_, text):
        return {"id": id_, "text": text}

    script = Script().browse("/issues", [project(7, "a"), project(8, "b")])
    script.get("/issues/7/comments", [comment(38, "first")]).get("/issues/8/comments", [])
    script.get("/issues/comments/38", comment(38, "first"))
    script.post("/issues/7/comments", {"text": "second"}, comment(39, "second"))
    script.update("/issues/comments/39", {"text": "edited"}, comment(39, "edited"))
    episode = script.get("/issues/7/comments", [comment(38, "first"), comment(39, "edited")]).episode()
    episode.request("POST", "/issues/8/comments", {"text": "x"})
    episode.request("PATCH", "/issues/comments/39", {"text": "y"})
    assert fresh(episode, "/issues/8/comments") == [comment(39, "y")]
    assert ids(episode, "/issues/7/comments") == [38]


def test_an_entity_listed_at_one_path_is_read_and_deleted_at_another():
    script = Script().get("/messages", [HOME, WORK, IDLE]).get("/message/5", HOME).delete("/message/5")
    episode = script.get("/messages", [WORK, IDLE]).episode()
    assert fresh(episode, "/message/7") == IDLE
    episode.request("DELETE", "/message/6")
    assert ids(episode, "/messages") == [5, 7]


def test_two_types_that_only_share_ids_stay_apart():
    others = [{"id": 5, "size": 1}, {"id": 6, "size": 2}]
    script = Script().get("/boxes", others).get("/projects/5", HOME).get("/projects/6", WORK).delete("/projects/5")
    episode = script.get("/projects/5", {"error": "none"}, 404).episode()
    episode.request("DELETE", "/projects/6")
    assert fresh(episode, "/boxes") == others


def counted(before, after):
    script = planner(each | {"open_tasks": count} for each, count in zip((HOME, WORK, IDLE), before, strict=True))
    script.update("/tasks/2", {"done": True}, task(2, 6, True))
    return script.get("/projects/6", WORK | {"open_tasks": after}).episode()


def test_a_counter_counts_the_entities_that_point_here_and_meet_a_condition():
    episode = counted((1, 2, 0), 1)
    episode.request("PATCH", "/tasks/3", {"done": False})
    episode.request("PATCH", "/tasks/1", {"done": True})
    assert [each["open_tasks"] for each in fresh(episode, "/projects")] == [0, 3, 0]


def test_a_number_that_did_not_move_with_the_write_is_no_counter():
    episode = counted((1, 2, 0), 2)
    episode.request("PATCH", "/tasks/1", {"done": True})
    assert declines(episode, "GET", "/projects/5") or fresh(episode, "/projects/5")["open_tasks"] == 1


def test_a_load_recounts_the_counters():
    episode = counted((1, 2, 0), 1)
    state = episode.get()
    state["entities"].append({"collection": "/tasks", "fields": task(9, 7)})
    episode.add(state)
    assert fresh(episode, "/projects/7")["open_tasks"] == 1


def test_a_duplicate_answers_as_the_application_did_and_changes_nothing():
    script = planner().create("/projects", {"name": "new"}, project(8, "new"))
    assert script.episode().request("POST", "/projects", {"name": "work"}).status == 201
    episode = script.post("/projects", {"name": "home"}, {"error": "name is taken"}, 409).episode()
    answer = episode.request("POST", "/projects", {"name": "work"})
    assert (answer.status, answer.body) == (409, {"error": "name is taken"})
    assert episode.request("POST", "/projects", {"name": "x"}).body == project(8, "x")


def test_a_rejection_for_want_of_rights_teaches_no_constraint():
    script = planner().create("/projects", {"name": "new"}, project(8, "new"))
    episode = script.post("/projects", {"name": "home"}, {"error": "log in"}, 401).episode()
    assert episode.request("POST", "/projects", {"name": "work"}).status == 201


def test_deleting_an_entity_in_use_answers_as_the_application_did():
    script = planner().delete("/projects/5", {"error": "in use"}, 409).delete("/projects/7")
    episode = script.get("/projects", [HOME, WORK]).episode()
    assert [episode.request("DELETE", f"/projects/{id_}").status for id_ in (6, 7)] == [409, 204]
    assert ids(episode, "/projects") == [5, 6]


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [([], []), ([task(1, None)], [None] * 3), ([task(1, 5)], [6] * 3)],
    ids=["cascades", "clears", "keeps"],
)
def test_a_delete_does_to_its_dependents_what_the_capture_shows(recorded, expected):
    script = planner().delete("/projects/5").get("/projects", [WORK, IDLE])
    episode = script.get("/tasks", [*recorded, *TASKS[1:]]).episode()
    episode.request("DELETE", "/projects/6")
    assert [each["projectId"] for each in fresh(episode, "/tasks")] == [5, *expected]
    episode.add(episode.get())


def test_dependents_whose_fate_was_never_shown_are_not_answered_as_fresh():
    episode = planner().delete("/projects/7").get("/projects", [HOME, WORK]).episode()
    episode.request("DELETE", "/projects/6")
    assert episode.request("GET", "/tasks/2").stale and not episode.request("GET", "/tasks/1").stale


def test_a_whole_number_spelled_with_a_point_names_the_same_entity():
    episode = planner().get("/projects/6/tasks", TASKS[1:]).update("/tasks/1", {"projectId": 6}, task(1, 6)).episode()
    episode.add(json.loads(episode.get_json(), parse_int=float))
    episode.request("PATCH", "/tasks/2", {"projectId": 7.0})
    assert [ids(episode, f"/projects/{id_}/tasks") for id_ in (6, 7)] == [[3, 4], [2]]


def test_a_reference_to_nothing_answers_as_the_application_did():
    script = planner().update("/tasks/1", {"projectId": 6}, task(1, 6))
    episode = script.patch("/tasks/1", {"projectId": 99}, {"error": "no such project"}, 422).episode()
    assert [episode.request("PATCH", "/tasks/2", {"projectId": id_}).status for id_ in (42, 7)] == [422, 200]
