"""Defects of the learner cost as little as they can, and captures that once caused one load without any."""

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh

from statecast import learn
from statecast.learn import views
from statecast.learn.synthesis.plans import Planner

MILK, EGGS, TEA = ({"id": id_, "title": title} for id_, title in enumerate(["milk", "eggs", "tea"], 1))


def notes():
    script = Script().browse("/notes", [MILK, EGGS]).create("/notes", {"title": "tea"}, TEA)
    return script.update("/notes/1", {"title": "oats"}, MILK | {"title": "oats"})


def failing(*_):
    raise KeyError("captured text")


def test_a_fault_in_one_plan_withholds_that_write_alone(monkeypatch):
    plan = Planner.plan
    monkeypatch.setattr(
        Planner, "plan", lambda self, route, target: failing() if route.method == "PATCH" else plan(self, route, target)
    )
    environment = notes().load()
    (warning,) = environment.warnings
    assert "patch_notes_by_id" in warning
    assert "KeyError" in warning
    assert "captured text" not in warning
    assert declines(environment.episode(), "PATCH", "/notes/1", {"title": "x"})
    assert environment.episode().request("POST", "/notes", {"title": "x"}).body == {"id": 3, "title": "x"}


def test_a_fault_in_one_view_leaves_that_read_to_its_recordings(monkeypatch):
    monkeypatch.setattr(views, "list_view", failing)
    environment = notes().load()
    episode = environment.episode()
    assert ["get_notes," in each for each in environment.warnings] == [True]
    episode.request("PATCH", "/notes/2", {"title": "x"})
    listed = episode.request("GET", "/notes")
    assert (listed.body, listed.stale) == ([MILK, EGGS], True)
    assert fresh(episode, "/notes/2")["title"] == "x"


def test_a_fault_in_a_shared_stage_withholds_every_write_and_labels_every_read(monkeypatch):
    monkeypatch.setattr(learn, "find_views", failing)
    environment = notes().load()
    assert ["KeyError" in each for each in environment.warnings] == [True]
    assert [each["served"] for each in environment.inspect(estimate=False)["writes"]] == [False, False]
    answer = environment.episode().request("GET", "/notes/2")
    assert (answer.body, answer.stale) == (EGGS, True)


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_interrupt_or_a_lack_of_memory_is_not_contained(monkeypatch, error):
    def stopping(*_):
        raise error

    monkeypatch.setattr(views, "list_view", stopping)
    with pytest.raises(error):
        notes().load()


def loaded(script):
    """With no fault contained, and with a state that can be written out and read back."""
    environment = script.load()
    assert not [each for each in environment.warnings if "failed to learn" in each]
    assert environment.inspect(estimate=False)["views"]
    episode = environment.episode()
    episode.add(episode.get())
    return environment.episode()


def test_a_delete_of_an_entity_that_no_read_showed_is_withheld():
    shown = {"name": "monday.txt", "path": "notes/monday.txt", "size": 4}
    script = Script().get("/api/contents/notes/monday.txt", shown).delete("/api/contents/notes/old.txt")
    episode = loaded(script)
    assert episode.request("GET", "/api/contents/notes/monday.txt").body == shown
    assert declines(episode, "DELETE", "/api/contents/notes/monday.txt")


def test_a_list_whose_objects_name_their_collection_only_in_part_loads():
    def binding(source, key, queue):
        return {"source": source, "site": "shop", "destination": queue, "routing_key": key}

    held = [binding("", "bills", "bills"), binding("ledger", "bill", "bills")]
    script = Script().get("/api/bindings", held).get("/api/queues/shop/bills", {"name": "bills", "site": "shop"})
    script.get("/api/exchanges/shop/stock", {"name": "stock", "site": "shop", "type": "direct"})
    script.put("/api/queues/shop/picks", {"durable": True}, status=201)
    script.get("/api/queues/shop/picks/bindings", [binding("", "picks", "picks"), binding("stock", "pick", "picks")])
    episode = loaded(script.delete("/api/bindings/shop/e/stock/q/picks/pick"))
    assert episode.request("GET", "/api/bindings").body == held


@pytest.mark.parametrize("number", [2**63, 1e308])
def test_a_search_whose_body_is_a_number_is_only_a_recording(number):
    script = Script().post("/notes/search", {"q": "milk"}, {"hits": [MILK]}, 200)
    episode = loaded(script.post("/notes/search", number, {"hits": [EGGS]}, 200))
    assert episode.request("POST", "/notes/search", {"q": "milk"}).body == {"hits": [MILK]}


def test_a_list_whose_body_is_a_number_may_follow_writes():
    script = Script().post("/notes/filter", {}, [MILK, EGGS], 200).post("/notes", {"title": "tea"}, TEA)
    episode = loaded(script.delete("/notes/3").post("/notes/filter", 2**63, [MILK, EGGS], 200))
    assert episode.request("POST", "/notes/filter", {}).body == [MILK, EGGS]


def test_an_update_that_only_a_batch_made_has_no_answer_of_its_own_to_give():
    script = Script().browse("/notes", [MILK, EGGS]).put("/notes/3", {"title": "tea"}, TEA, 201).get("/notes/3", TEA)
    request, ham = {"method": "PUT", "path": "/notes/2", "body": {"title": "ham"}}, EGGS | {"title": "ham"}
    script.post("/batch", {"requests": [request]}, {"responses": [{"status": 200, "body": ham}]}, 200)
    episode = loaded(script.get("/notes/2", ham))
    assert declines(episode, "PUT", "/notes/2", {"title": "ham"})
