"""Members and defaults from every call, derived fields, nested fields and identity."""

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, ids, note, refusal

MILK, EGGS = note(1, "milk"), note(2, "eggs")


def taught(collection, held, creates, key="id"):
    script = Script().browse(collection, held, key)
    for body, row in creates:
        script.create(collection, body, row, key)
    return script.episode()


def test_members_are_learned_from_every_call():
    script = Script().browse("/notes", [MILK, EGGS]).update("/notes/1", {"title": "oat"}, note(1, "oat"))
    assert refusal(script.episode(), "PATCH", "/notes/2", {"done": True}).code == "invalid_body"
    episode = script.update("/notes/1", {"done": True}, note(1, "oat", True)).episode()
    assert episode.request("PATCH", "/notes/2", {"title": "ham", "done": True}).body == note(2, "ham", True)


def test_a_member_that_one_create_left_out_is_optional_and_has_its_default():
    full = {"title": "tea", "done": True}, note(3, "tea", True)
    assert refusal(taught("/notes", [MILK, EGGS], [full]), "POST", "/notes", {"title": "x"}).code == "invalid_body"
    episode = taught("/notes", [MILK, EGGS], [full, ({"title": "jam"}, note(4, "jam"))])
    assert episode.request("POST", "/notes", {"title": "x"}).body == note(3, "x")


def test_a_field_that_only_reads_show_gets_its_default():
    script = Script().browse("/notes", [MILK | {"views": 7}]).post("/notes", {"title": "tea"}, note(2, "tea"))
    episode = script.get("/notes/2", note(2, "tea") | {"views": 0}).episode()
    assert episode.request("POST", "/notes", {"title": "x"}).body == note(2, "x")
    assert fresh(episode, "/notes/2") == note(2, "x") | {"views": 0}


def test_a_password_is_accepted_and_never_shown_but_an_unseen_switch_is_not():
    held, made = [{"id": 1, "login": "ada"}], {"id": 2, "login": "bob"}
    episode = taught("/users", held, [({"login": "bob", "password": "hunter2hunter2", "notify": True}, made)])
    episode.request("POST", "/users", {"login": "cy", "password": "a new phrase"})
    assert fresh(episode, "/users/2") == {"id": 2, "login": "cy"} and b"a new phrase" not in episode.get_json()
    assert refusal(episode, "POST", "/users", {"login": "di", "password": "x", "notify": False}).code == "invalid_body"


def test_a_member_that_a_form_resends_is_accepted_only_unchanged():
    def row(id_, title):
        return {"id": id_, "title": title, "created": f"2025-0{id_}-01T00:00:00Z"}

    script = Script().browse("/notes", [row(1, "milk"), row(2, "eggs")]).put("/notes/1", row(1, "oat"), row(1, "oat"))
    episode = script.get("/notes/1", row(1, "oat")).episode()
    assert episode.request("PUT", "/notes/2", row(2, "ham")).body == row(2, "ham")
    assert refusal(episode, "PUT", "/notes/2", row(2, "ham") | {"created": "2020-01-01T00:00:00Z"})


def test_a_constant_that_a_second_create_disproves_is_not_served_as_one():
    creates = [({"title": t}, note(n, t) | {"shard": s}) for n, t, s in [(2, "tea", 41), (3, "jam", 17)]]
    assert declines(taught("/notes", [MILK | {"shard": 5}], creates), "POST", "/notes", {"title": "x"})


def tag(id_, name, display=None):
    return {"id": id_, "name": name, "display": display or name}


def test_a_field_that_equals_another_in_every_entity_follows_it_however_short():
    script = Script().browse("/tags", [tag(1, "a"), tag(2, "b")]).create("/tags", {"name": "c"}, tag(3, "c"))
    episode = script.update("/tags/1", {"name": "d"}, tag(1, "d")).episode()
    assert episode.request("POST", "/tags", {"name": "x"}).body == tag(3, "x")
    assert episode.request("PATCH", "/tags/2", {"name": "y"}).body == tag(2, "y")


def test_a_field_that_a_rename_left_alone_does_not_follow():
    script = Script().browse("/tags", [tag(1, "a"), tag(2, "b")]).update("/tags/1", {"name": "d"}, tag(1, "d", "a"))
    assert script.episode().request("PATCH", "/tags/2", {"name": "y"}).body == tag(2, "y", "b")


def repo(id_, owner, name):
    return {"id": id_, "owner": owner, "name": name, "full_name": f"{owner}/{name}"}


def test_a_field_made_of_two_others_is_rebuilt():
    create = {"owner": "cy", "name": "docs"}, repo(3, "cy", "docs")
    episode = taught("/repos", [repo(1, "ada", "site"), repo(2, "bob", "api")], [create])
    assert episode.request("POST", "/repos", {"owner": "di", "name": "x"}).body == repo(3, "di", "x")


def site(id_, status):
    return {"id": id_, "status": {"value": status, "label": {"on": "Running", "off": "Halted", "new": "Due"}[status]}}


def test_a_choice_is_stored_with_the_label_that_some_entity_shows():
    script = Script().browse("/sites", [site(1, "on"), site(2, "off"), site(3, "new")])
    episode = script.update("/sites/1", {"status": "off"}, site(1, "off")).episode()
    assert episode.request("PATCH", "/sites/2", {"status": "new"}).body == site(2, "new")
    assert declines(episode, "PATCH", "/sites/2", {"status": "unheard"})


@pytest.mark.parametrize(
    ("held", "sent", "stored", "new", "expected"),
    [("00ff00", "#fbca04", "fbca04", "#123abc", "123abc"), (["z"], "a,b", ["a", "b"], "c,d,e", ["c", "d", "e"])],
)
def test_a_converted_member_is_converted_for_new_values(held, sent, stored, new, expected):
    episode = taught("/labels", [{"id": 1, "mark": held}], [({"mark": sent}, {"id": 2, "mark": stored})])
    assert episode.request("POST", "/labels", {"mark": new}).body == {"id": 2, "mark": expected}


def test_a_member_stored_by_no_known_conversion_takes_no_new_value():
    script = Script().browse("/labels", [{"id": 1, "mark": "00ff00"}])
    episode = script.update("/labels/1", {"mark": "red"}, {"id": 1, "mark": "ff0000"}).episode()
    assert episode.request("PATCH", "/labels/1", {"mark": "red"}).body["mark"] == "ff0000"
    assert refusal(episode, "PATCH", "/labels/1", {"mark": "blue"}).code == "invalid_body"


def test_a_request_envelope_and_a_nested_clock_are_learned():
    def row(id_, title, at):
        return {"id": id_, "title": title, "meta": {"created": at, "kind": "plain"}}

    create = {"note": {"title": "tea"}}, row(2, "tea", "2026-01-01T00:00:20Z")
    episode = taught("/notes", [row(1, "milk", "2025-01-01T00:00:00Z")], [create])
    assert episode.request("POST", "/notes", {"note": {"title": "x"}}).body == row(2, "x", "2026-01-01T00:00:32Z")
    assert refusal(episode, "POST", "/notes", {"title": "x"}).code == "invalid_body"
    assert refusal(episode, "POST", "/notes", {"note": {"title": "x", "pin": 1}}).code == "invalid_body"


def test_a_nested_time_far_from_the_call_is_no_clock():
    meta = {"meta": {"since": "2019-05-05T00:00:00Z"}}
    episode = taught("/notes", [MILK | meta], [({"title": "tea"}, note(2, "tea") | meta)])
    assert episode.request("POST", "/notes", {"title": "x"}).body == note(2, "x") | meta


def queue(name, size):
    return {"name": name, "size": size}


def queues():
    return Script().browse("/queues", [queue("mail", 1), queue("jobs", 2)], "name")


def test_a_put_at_an_item_path_creates_and_then_updates():
    script = queues().put("/queues/logs", {"size": 3}, status=201).get("/queues/logs", queue("logs", 3))
    script.put("/queues/logs", {"size": 4}).get("/queues/logs", queue("logs", 4))
    episode = script.get("/queues", [queue("mail", 1), queue("jobs", 2), queue("logs", 4)]).episode()
    assert [episode.request("PUT", "/queues/new", {"size": size}).status for size in (8, 9)] == [201, 204]
    assert fresh(episode, "/queues/new") == queue("new", 9)


def test_a_put_that_only_ever_updated_creates_nothing():
    script = queues().put("/queues/mail", {"size": 4}, queue("mail", 4)).get("/queues/mail", queue("mail", 4))
    assert refusal(script.episode(), "PUT", "/queues/new", {"size": 1}).code == "missing_entity"


def test_a_rename_moves_the_path_and_never_onto_another_entity():
    script = queues().patch("/queues/mail", {"name": "post"}, queue("post", 1)).get("/queues/post", queue("post", 1))
    episode = script.get("/queues/mail", {"error": "none"}, 404).episode()
    assert refusal(episode, "PATCH", "/queues/jobs", {"name": "mail"}).code == "duplicate_entity"
    episode.request("PATCH", "/queues/jobs", {"name": "work"})
    assert fresh(episode, "/queues/work") == queue("work", 2)
    assert episode.request("GET", "/queues/jobs").status == 404


def test_a_name_in_two_collections_is_two_entities():
    script = Script().browse("/hosts/1/queues", [queue("mail", 1)], "name")
    script.browse("/hosts/2/queues", [queue("mail", 2), queue("jobs", 5)], "name")
    episode = script.update("/hosts/2/queues/jobs", {"size": 6}, queue("jobs", 6)).episode()
    episode.request("PATCH", "/hosts/1/queues/mail", {"size": 9})
    assert [fresh(episode, f"/hosts/{host}/queues/mail")["size"] for host in (1, 2)] == [9, 2]


def test_a_number_counts_per_parent_beside_a_global_id():
    def issue(id_, number):
        return {"id": id_, "number": number, "title": "t"}

    script = Script().browse("/repos/1/issues", [issue(11, 1), issue(12, 2), issue(13, 3)], "number")
    script.browse("/repos/2/issues", [issue(14, 1)], "number")
    episode = script.create("/repos/2/issues", {"title": "t"}, issue(15, 2), "number").episode()
    made = [episode.request("POST", f"/repos/{each}/issues", {"title": "t"}).body for each in (1, 2)]
    assert made == [issue(15, 4), issue(16, 2)]


@pytest.mark.parametrize(("recorded", "expected"), [(3, [1, 2]), (4, [1, 3])])
def test_an_id_is_reused_after_a_delete_only_if_the_capture_shows_it(recorded, expected):
    script = Script().browse("/notes", [MILK, EGGS]).create("/notes", {"title": "tea"}, note(3, "tea"))
    script.delete("/notes/3").get("/notes", [MILK, EGGS]).create("/notes", {"title": "jam"}, note(recorded, "jam"))
    episode = script.episode()
    episode.request("DELETE", "/notes/2")
    episode.request("POST", "/notes", {"title": "x"})
    assert ids(episode, "/notes") == expected


def test_several_fields_together_name_an_entity_that_has_no_id():
    pairs = [("east", "ada"), ("east", "bob"), ("west", "ada"), ("west", "cy")]
    grants = [{"zone": zone, "user": user, "level": 1} for zone, user in pairs]
    script = Script().get("/grants", grants).delete("/grants/east/bob").get("/grants", [grants[0], *grants[2:]])
    episode = script.load(routes=["/grants/{zone}/{user}"]).episode()
    episode.request("DELETE", "/grants/west/ada")
    assert fresh(episode, "/grants") == [*grants[:2], grants[3]]
