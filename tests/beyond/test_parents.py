"""Entities that stand in the collection of a parent."""

from beyond.scripts import Script
from serving.samples import declines, fresh, ids, refusal


def shelf(name):
    return {"name": name, "url": f"https://app.test/shelves/{name}"}


def book(id_, name):
    return {"id": id_, "shelf": name, "title": f"book {id_}"}


def library():
    script = Script().browse("/shelves", [shelf("art"), shelf("law"), shelf("tmp")], "name")
    script.browse("/shelves/art/books", [book(1, "art")]).browse("/shelves/law/books", [book(2, "law")])
    script.create("/shelves/law/books", {"shelf": "law", "title": "book 3"}, book(3, "law"))
    script.create("/shelves", {"name": "new"}, shelf("new"), "name")
    script.patch("/shelves/new", {"name": "old"}, shelf("old")).get("/shelves/old", shelf("old"))
    return script.delete("/shelves/tmp").get("/shelves", [shelf("art"), shelf("law"), shelf("old")]).episode()


def test_a_new_parent_has_an_empty_collection_that_takes_creates():
    episode = library()
    episode.request("POST", "/shelves", {"name": "map"})
    assert ids(episode, "/shelves/map/books") == []
    episode.request("POST", "/shelves/map/books", {"shelf": "map", "title": "x"})
    assert ids(episode, "/shelves/map/books") == [3]


def test_a_parent_that_is_not_held_has_no_collection():
    episode = library()
    assert refusal(episode, "GET", "/shelves/none/books").code == "missing_entity"
    assert refusal(episode, "POST", "/shelves/none/books", {"shelf": "none", "title": "x"}).code == "missing_entity"


def test_renaming_a_parent_takes_its_collection_along():
    episode = library()
    assert episode.request("PATCH", "/shelves/art", {"name": "craft"}).body == shelf("craft")
    assert fresh(episode, "/shelves/craft/books") == [book(1, "craft")]
    assert refusal(episode, "GET", "/shelves/art/books/1").code == "missing_entity"


def test_the_children_of_a_deleted_parent_do_not_come_back_as_fresh_under_its_name():
    episode = library()
    episode.request("DELETE", "/shelves/art")
    assert declines(episode, "GET", "/shelves/art/books/1")
    episode.request("POST", "/shelves", {"name": "art"})
    assert declines(episode, "GET", "/shelves/art/books")


def test_a_create_whose_body_names_another_parent_than_its_path_is_declined():
    assert declines(library(), "POST", "/shelves/art/books", {"shelf": "law", "title": "x"})
