"""Trees, joins, mirrored copies, and writes that change the entity referred to."""

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, ids, refusal


def folder(id_, name, parent, depth):
    return {"id": id_, "name": name, "parent": parent, "depth": depth}


def folders(depth_of_new):
    held = [folder(1, "art", None, 0), folder(2, "oil", 1, 1), folder(3, "law", None, 0), folder(4, "old", 2, 2)]
    script = Script().browse("/folders", held)
    script.create("/folders", {"name": "tax", "parent": 3}, folder(5, "tax", 3, 1))
    script.create("/folders", {"name": "ink", "parent": 2}, folder(6, "ink", 2, depth_of_new))
    return script.update("/folders/5", {"parent": 2}, folder(5, "tax", 2, 2)).episode()


def test_a_depth_counts_ancestors_and_follows_a_move_of_one():
    episode = folders(2)
    assert episode.request("POST", "/folders", {"name": "x", "parent": 4}).body["depth"] == 3
    episode.request("PATCH", "/folders/1", {"parent": 3})
    assert [each["depth"] for each in fresh(episode, "/folders")] == [1, 2, 0, 3, 4]


def test_a_depth_that_one_entity_contradicts_is_not_computed():
    assert declines(folders(7), "POST", "/folders", {"name": "x", "parent": 4})


ANN, BOB = {"id": 7, "name": "Ann"}, {"id": 8, "name": "Bob"}


def book(id_, title, author, **fields):
    return {"id": id_, "title": title, "author_id": author, **fields}


BOOKS = [book(1, "Mud", 7), book(2, "Ice", 8), book(3, "Fog", 7)]


def joined(authors):
    script = Script().browse("/authors", [ANN, BOB]).browse("/books", BOOKS)
    script.get("/books?expand=author", [each | {"author": author} for each, author in zip(BOOKS, authors, strict=True)])
    return script.update("/authors/7", {"name": "Anna"}, ANN | {"name": "Anna"}).episode()


def test_an_expanded_list_joins_each_entity_to_the_one_that_it_names_now():
    episode = joined([ANN, BOB, ANN])
    episode.request("PATCH", "/authors/8", {"name": "Rob"})
    assert [each["author"]["name"] for each in fresh(episode, "/books?expand=author")] == ["Ann", "Rob", "Ann"]
    assert fresh(episode, "/books") == BOOKS


def test_an_expansion_that_shows_another_entity_than_the_named_one_is_no_join():
    episode = joined([ANN, BOB, BOB])
    answer = episode.request("GET", "/books?expand=author")
    assert answer.state["source"] == "recording"


def test_an_expansion_that_added_nothing_is_accepted_beside_one_that_did():
    script = Script().browse("/authors", [ANN, BOB]).browse("/books", BOOKS)
    script.get("/books/1?expand=author", BOOKS[0] | {"author": ANN}).get("/books/1?expand=none", BOOKS[0])
    assert fresh(script.episode(), "/books/2?expand=none") == BOOKS[1]


def test_a_parent_shows_copies_of_its_children_and_leaves_an_empty_array_out():
    def author(row, *books):
        return row | ({"works": [{"id": each["id"], "title": each["title"]} for each in books]} if books else {})

    cyd, sun = {"id": 9, "name": "Cyd"}, book(4, "Sun", 8)
    script = Script().browse("/authors", [author(ANN, BOOKS[0], BOOKS[2]), author(BOB, BOOKS[1]), cyd])
    script.browse("/books", BOOKS).create("/books", {"title": "Sun", "author_id": 8}, sun)
    script.get("/authors/8", author(BOB, BOOKS[1], sun)).delete("/books/1").get("/books", [*BOOKS[1:], sun])
    episode = script.episode()
    episode.request("POST", "/books", {"title": "Dew", "author_id": 9})
    episode.request("DELETE", "/books/2")
    assert fresh(episode, "/authors/9") == cyd | {"works": [{"id": 4, "title": "Dew"}]}
    assert fresh(episode, "/authors/8") == BOB


def test_objects_sent_by_name_become_copies_of_the_entities_that_they_name():
    def post(id_, title, *tags):
        return {"id": id_, "title": title, "tags": list(tags)}

    hot, new = (
        {"id": id_, "name": name, "color": color} for id_, name, color in [(5, "hot", "red"), (6, "new", "tan")]
    )
    script = Script().browse("/tags", [hot, new]).browse("/posts", [post(1, "a", hot), post(2, "b", hot, new)])
    episode = script.create("/posts", {"title": "c", "tags": [{"name": "new"}]}, post(3, "c", new)).episode()
    assert episode.request("POST", "/posts", {"title": "x", "tags": [{"name": "hot"}]}).body == post(3, "x", hot)
    assert refusal(episode, "POST", "/posts", {"title": "x", "tags": [{"name": "old"}]}).code == "missing_entity"


def test_a_copy_with_a_member_of_its_own_is_made_only_of_entities_that_were_seen_so():
    def shown(id_, title, author, badge):
        return {"id": id_, "title": title, "author": author | {"badge": badge}}

    script = Script().browse("/authors", [ANN, BOB, {"id": 9, "name": "Cyd"}])
    script.browse("/books", [shown(1, "Mud", ANN, 40), shown(2, "Ice", BOB, 55)])
    episode = script.create("/books", {"title": "Fog", "author": 7}, shown(3, "Fog", ANN, 40)).episode()
    assert episode.request("POST", "/books", {"title": "x", "author": 8}).body == shown(3, "x", BOB, 55)
    assert refusal(episode, "POST", "/books", {"title": "x", "author": 9}).code == "not_modelled"


def test_a_rename_rewrites_the_name_in_every_array_that_holds_it():
    def post(id_, *tags):
        return {"id": id_, "title": f"post {'ab'[id_ - 1]}", "tags": list(tags)}

    hot, new = {"name": "hot", "color": "red"}, {"name": "new", "color": "tan"}
    script = Script().browse("/tags", [hot, new], "name").browse("/posts", [post(1, "hot"), post(2, "hot", "new")])
    script.patch("/tags/hot", {"name": "warm"}).get("/tags/warm", hot | {"name": "warm"})
    episode = script.get("/tags", [hot | {"name": "warm"}, new]).get("/posts/1", post(1, "warm")).episode()
    episode.request("PATCH", "/tags/new", {"name": "fresh"})
    assert fresh(episode, "/posts") == [post(1, "hot"), post(2, "hot", "fresh")]
    assert refusal(episode, "PATCH", "/tags/hot", {"name": ""}).code == "invalid_body"


def rated(score_after):
    authors = [ANN | {"score": 3.5}, BOB | {"score": 1.25}]
    script = Script().browse("/authors", authors).browse("/books", BOOKS)
    script.create("/books", {"title": "Sun", "author_id": 7}, book(4, "Sun", 7))
    episode = script.get("/authors/7", ANN | {"score": score_after}).episode()
    assert not episode.request("POST", "/books", {"title": "x", "author_id": 8}).stale
    return episode


def test_a_write_that_changed_its_parent_by_no_rule_labels_only_that_parent():
    episode = rated(4.75)
    assert episode.request("GET", "/authors/8").stale
    assert episode.request("GET", "/authors").stale
    assert fresh(episode, "/authors/7")["score"] == 3.5
    assert ids(episode, "/books") == [1, 2, 3, 4]


def test_a_parent_that_stood_still_is_not_doubted():
    assert fresh(rated(3.5), "/authors/8")["score"] == 1.25


@pytest.mark.parametrize("second", ["main", "trunk"])
def test_a_create_brings_a_child_under_its_own_path_only_if_it_was_always_the_same(second):
    def branch(name):
        return {"name": name, "locked": False}

    script = Script().browse("/repos", [ANN, BOB]).get("/repos/7/branches", [branch("dev")])
    for id_, name, child in [(9, "Cyd", "main"), (10, "Dan", second)]:
        script.create("/repos", {"name": name}, {"id": id_, "name": name}).get(
            f"/repos/{id_}/branches", [branch(child)]
        )
    episode = script.episode()
    if second == "main":
        episode.request("POST", "/repos", {"name": "Eve"})
        assert fresh(episode, "/repos/9/branches") == [branch("main")]
    else:
        assert declines(episode, "POST", "/repos", {"name": "Eve"}) or declines(episode, "GET", "/repos/9/branches")
