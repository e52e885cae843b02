"""Entities that are named by several values, at several paths, or by an id that a write gave."""

from beyond.scripts import Script
from serving.samples import declines, fresh, refusal

MODELS = [{"name": "ranker", "owner": "ann"}, {"name": "tagger", "owner": "bob"}]


def version(model, number, note):
    return {"model": model, "version": number, "note": note}


def versions():
    script = Script().browse("/models", MODELS, "name")
    for row in [version("ranker", 1, "first"), version("ranker", 2, "second"), version("tagger", 1, "third")]:
        script.get(f"/versions/get?model_name={row['model']}&version={row['version']}", row)
    return script


def test_two_members_of_a_body_name_an_entity_within_its_collection():
    script = versions()
    for row in [version("ranker", 2, "better"), version("tagger", 1, "worse")]:
        script.patch("/versions/update", row, row)
        script.get(f"/versions/get?model_name={row['model']}&version={row['version']}", row)
    episode = script.episode()
    episode.request("PATCH", "/versions/update", version("ranker", 1, "new"))
    assert fresh(episode, "/versions/get?model_name=ranker&version=1")["note"] == "new"
    assert fresh(episode, "/versions/get?model_name=tagger&version=1")["note"] == "third"


def test_a_body_that_leaves_the_collection_out_names_no_entity():
    script = versions().patch("/versions/update", {"version": 2, "note": "better"}, {"ok": True})
    episode = script.get("/versions/get?model_name=ranker&version=2", version("ranker", 2, "better")).episode()
    assert declines(episode, "PATCH", "/versions/update", {"version": 1, "note": "new"})


def card(id_, title, board):
    return {"id": id_, "title": title, "board_id": board}


def test_an_item_is_the_same_entity_below_its_parent_and_at_a_flat_path():
    cards = [card(1, "plan", 7), card(2, "draw", 8)]
    script = Script().browse("/cards", cards).get("/boards/7/cards/1", cards[0]).get("/boards/8/cards/2", cards[1])
    episode = script.update("/cards/1", {"title": "redo"}, card(1, "redo", 7)).episode()
    episode.request("PATCH", "/cards/2", {"title": "ink"})
    assert fresh(episode, "/boards/8/cards/2") == card(2, "ink", 8)
    assert declines(episode, "GET", "/boards/7/cards/2")


def test_an_id_inside_a_member_names_the_whole_object_that_the_list_shows():
    def pod(name, image):
        return {"metadata": {"name": name}, "spec": {"image": image}}

    pods = [pod("web-1", "nginx"), pod("web-2", "caddy")]
    script = Script().get("/pods", {"items": pods}).get("/pods/web-1", pods[0])
    assert fresh(script.episode(), "/pods/web-2") == pods[1]


def test_a_create_at_another_path_is_known_by_the_entity_that_it_answers_with():
    script = Script().browse("/cards", [card(1, "plan", 7), card(2, "draw", 7)])
    for made in (card(3, "trim", 7), card(4, "glue", 7)):
        script.post("/compose", {"title": made["title"]}, made).get(f"/cards/{made['id']}", made)
    episode = script.episode()
    episode.request("POST", "/compose", {"title": "ink"})
    assert fresh(episode, "/cards/3") == card(3, "ink", 7)


def test_collections_of_different_shapes_each_get_their_own_create():
    script = (
        Script()
        .get("/sets/1/rows", [{"id": 1, "name": "Rex", "legs": 4}])
        .get("/sets/1/rows/1", {"id": 1, "name": "Rex", "legs": 4})
    )
    script.get("/sets/2/rows", [{"id": 1, "name": "Van", "seats": 2}])
    script.create("/sets/1/rows", {"name": "Tom"}, {"id": 2, "name": "Tom", "legs": 4})
    episode = script.create("/sets/2/rows", {"name": "Bus"}, {"id": 2, "name": "Bus", "seats": 2}).episode()
    assert episode.request("POST", "/sets/2/rows", {"name": "Cab"}).body == {"id": 2, "name": "Cab", "seats": 2}
    assert episode.request("POST", "/sets/1/rows", {"name": "Kit"}).body == {"id": 2, "name": "Kit", "legs": 4}
    assert declines(episode, "POST", "/sets/3/rows", {"name": "Top"})


def test_a_call_that_names_an_entity_and_its_part_updates_both():
    def model(name, champion):
        return {"name": name, "owner": "ann", "aliases": champion}

    def held(name, number, aliases):
        return {"name": name, "version": number, "aliases": aliases}

    script = Script()
    for name in ("ranker", "tagger"):
        script.get(f"/api/models/get?name={name}", model(name, []))
        for number in (1, 2):
            script.get(f"/api/versions/get?name={name}&version={number}", held(name, number, []))
    for name, number, alias in [("ranker", 2, "best"), ("tagger", 1, "last")]:
        script.post("/api/models/alias", {"name": name, "version": number, "alias": alias}, {}, 200)
        script.get(f"/api/models/get?name={name}", model(name, [{"alias": alias, "version": number}]))
        script.get(f"/api/versions/get?name={name}&version={number}", held(name, number, [alias]))
    episode = script.episode()
    assert (
        refusal(episode, "POST", "/api/models/alias", {"name": "ranker", "version": 9, "alias": "x"}).code
        == "missing_entity"
    )
    episode.request("POST", "/api/models/alias", {"name": "ranker", "version": 1, "alias": "old"})
    assert fresh(episode, "/api/models/get?name=ranker")["aliases"] == [{"alias": "old", "version": 1}]
    assert fresh(episode, "/api/versions/get?name=ranker&version=1")["aliases"] == ["old"]


def test_a_list_across_collections_is_ordered_by_collection_and_then_by_a_field():
    def queue(site, name, rank):
        return {"site": site, "name": name, "rank": rank}

    rows = [queue("east", "q-9", 3), queue("east", "q-1", 8), queue("west", "q-7", 1), queue("west", "q-2", 5)]
    script = Script().get("/queues", rows)
    for row in rows:
        script.get(f"/queues/{row['site']}/{row['name']}", row)
    rows[0] = queue("east", "q-9", 9)
    episode = (
        script.update("/queues/east/q-9", {"rank": 9}, rows[0]).get("/queues", [rows[1], rows[0], *rows[2:]]).episode()
    )
    episode.request("PATCH", "/queues/west/q-2", {"rank": 0})
    assert [each["name"] for each in fresh(episode, "/queues")] == ["q-9", "q-1", "q-2", "q-7"]
