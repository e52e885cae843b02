"""Two routes show one type only on agreement that chance would not give."""

import pytest
from tolerant.garden import GONE, certain, shown, started

AUDIT = {"owner": "ann", "archived": False, "created": "2025-03-01", "note": "", "flags": [], "rank": 0}


def named(*names, **fields):
    return [{"id": id_, "name": name, **fields} for id_, name in enumerate(names, 1)]


def types(capture):
    return sorted(row["collection_template"] for row in capture.load().inspect(estimate=False)["entity_types"])


@pytest.mark.parametrize("shared", [{}, AUDIT], ids=["small ids", "shared fields too"])
def test_types_with_equal_ids_stay_apart(shared):
    tools, seeds = named("rake", "hoe", **shared), named("kale", "leek", **shared)
    capture = shown("/seeds", *seeds, capture=shown("/tools", *tools)).delete("/tools/1").get("/tools/1", GONE, 404)
    assert types(capture) == ["/seeds", "/tools"]
    assert certain(started(capture, ("DELETE", "/tools/2")).request("GET", "/seeds")) == seeds


def test_lists_with_no_item_route_stay_apart_though_their_members_share_an_id_and_a_user():
    remark, helper = {"id": 1, "user": 1, "username": "ann", "text": "dry"}, {"id": 1, "user": 1, "username": "ann"}
    capture = shown("/beds", *named("north")).get("/beds/1/remarks", [remark]).get("/beds/1/helpers", [helper])
    capture.delete("/beds/1/remarks/1").get("/beds/1/remarks", [])
    assert certain(started(capture, ("DELETE", "/beds/1/remarks/1")).request("GET", "/beds/1/helpers")) == [helper]


def test_one_namesake_does_not_join_two_types():
    capture = shown("/seeds", *named("default", "leek"), capture=shown("/tools", *named("default", "hoe")))
    assert types(capture) == ["/seeds", "/tools"]


def test_a_second_list_of_the_same_entities_follows_their_writes():
    tools = named("garden rake", "dutch hoe", "hand trowel", **AUDIT)
    capture = shown("/tools", *tools).get("/shed/inventory", tools)
    capture.patch("/tools/1", {"name": "leaf rake"}, tools[0] | {"name": "leaf rake"})
    episode = started(capture, ("PATCH", "/tools/2", {"name": "draw hoe"}))
    assert episode.request("GET", "/shed/inventory").body[1]["name"] == "draw hoe"
