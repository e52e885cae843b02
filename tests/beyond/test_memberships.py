"""Collections whose entities stand for those of another type, lists of bare ids, and items that omit their id."""

from beyond.scripts import Script
from serving.samples import declines, fresh, ids, refusal

ANN, BOB, CYD = ({"id": id_, "name": name, "city": "Oslo"} for id_, name in [(11, "Ann"), (12, "Bob"), (13, "Cyd")])
GROUPS = [{"id": 1, "title": "staff"}, {"id": 2, "title": "guests"}]


def groups(after_joining=(ANN, BOB)):
    script = Script().browse("/users", [ANN, BOB, CYD]).browse("/groups", GROUPS)
    script.get("/groups/1/users", [ANN]).get("/groups/2/users", [ANN, CYD])
    script.put("/groups/1/users/12").get("/groups/1/users", list(after_joining))
    script.put("/groups/1/users/13").get("/groups/1/users", [*after_joining, CYD])
    script.delete("/groups/2/users/11").get("/groups/2/users", [CYD]).get("/users/11", ANN)
    return script.update("/users/13", {"name": "Cy"}, CYD | {"name": "Cy"})


def test_a_user_joins_and_leaves_one_group_and_stays_a_user():
    episode = groups().episode()
    assert episode.request("PUT", "/groups/2/users/12").status == 204
    episode.request("DELETE", "/groups/2/users/11")
    assert fresh(episode, "/groups/2/users") == [BOB, CYD]
    assert fresh(episode, "/groups/1/users") == [ANN]
    assert fresh(episode, "/users") == [ANN, BOB, CYD]


def test_a_member_shows_the_users_own_fields_after_a_rename():
    episode = groups().episode()
    episode.request("PATCH", "/users/11", {"name": "Anna"})
    assert fresh(episode, "/groups/1/users") == [ANN | {"name": "Anna"}]


def test_nobody_joins_who_is_no_user():
    assert refusal(groups().episode(), "PUT", "/groups/1/users/99").code in ("not_modelled", "missing_entity")


def test_a_deleted_user_leaves_every_group():
    episode = groups().delete("/users/12").get("/users", [ANN, CYD | {"name": "Cy"}]).episode()
    episode.request("DELETE", "/users/11")
    assert (ids(episode, "/groups/1/users"), ids(episode, "/groups/2/users")) == ([], [13])


def test_a_join_that_the_next_list_does_not_show_is_not_served():
    assert declines(groups(after_joining=[ANN]).episode(), "PUT", "/groups/2/users/12")


def test_the_other_side_of_a_membership_is_right_or_labelled():
    script = Script().browse("/users", [ANN, BOB]).browse("/groups", GROUPS)
    script.get("/groups/1/users", [ANN]).get("/groups/2/users", [ANN])
    script.get("/users/11/groups", GROUPS).get("/users/12/groups", [])
    script.put("/groups/1/users/12").get("/groups/1/users", [ANN, BOB])
    episode = script.put("/groups/2/users/12").get("/groups/2/users", [ANN, BOB]).episode()
    episode.request("PUT", "/groups/2/users/12")
    assert declines(episode, "GET", "/users/12/groups") or ids(episode, "/users/12/groups") == [2]


def jobs(listed):
    rows = [{"id": id_, "title": title} for id_, title in [(1, "wash"), (2, "dry"), (3, "fold")]]
    script = Script().get("/jobs", {"ids": listed}).get("/jobs/1", rows[0]).get("/jobs/2", rows[1])
    return script.create("/jobs", {"title": "fold"}, rows[2])


def test_a_list_of_bare_ids_follows_creates_and_deletes():
    episode = jobs([1, 2]).delete("/jobs/1").get("/jobs", {"ids": [2, 3]}).episode()
    episode.request("POST", "/jobs", {"title": "iron"})
    episode.request("DELETE", "/jobs/2")
    assert fresh(episode, "/jobs") == {"ids": [1, 3]}


def test_numbers_that_name_no_entity_are_no_list_of_ids():
    episode = jobs([70, 80]).delete("/jobs/1").get("/jobs/1", {"error": "gone"}, 404).episode()
    episode.request("DELETE", "/jobs/2")
    answer = episode.request("GET", "/jobs")
    assert (answer.body, answer.stale) == ({"ids": [70, 80]}, True)


def policies(deletes=True):
    script = Script().get("/policies", {"keys": ["p-101", "p-102"]})
    script.get("/policies/p-101", {"rule": "read"}).get("/policies/p-102", {"rule": "list"})
    script.put("/policies/p-103", {"rule": "write"}).get("/policies/p-103", {"rule": "write"})
    script.put("/policies/p-104", {"rule": "own"}).get("/policies/p-104", {"rule": "own"})
    script.get("/policies", {"keys": ["p-101", "p-102", "p-103", "p-104"]})
    return script.delete("/policies/p-101").get("/policies/p-101", {"errors": []}, 404) if deletes else script


def test_an_item_that_does_not_repeat_its_name_is_created_listed_and_deleted():
    episode = policies().episode()
    episode.request("PUT", "/policies/p-200", {"rule": "audit"})
    episode.request("DELETE", "/policies/p-102")
    assert fresh(episode, "/policies/p-200") == {"rule": "audit"}
    assert fresh(episode, "/policies") == {"keys": ["p-101", "p-200"]}
    assert episode.request("GET", "/policies/p-102").status == 404


def test_without_a_delete_such_an_item_is_a_document_and_no_new_one_is_made():
    assert declines(policies(deletes=False).episode(), "PUT", "/policies/p-200", {"rule": "audit"})
