"""The matching alone, on states that are written out: hard pairings, against trying every one."""

import itertools
import random

import pytest

from statecast.grade.rubric import pairing
from statecast.grade.rubric.things import Start
from statecast.grade.rubric.verdict import Rubric

NEXT = {"embedded": False, "key": None, "target": "/nodes", "target_pointer": "/id"}
NODES = {"id_pointer": "/id", "ancestors": [], "roles": {"/id": "ignored", "/next": NEXT, "/mark": "generated"}}


def state(*rows):
    return {"entities": [{"type": "/nodes", "collection": "/nodes", "id": str(r["id"]), "fields": r} for r in rows]}


def rubric(*rows, start=(), **terms):
    """What differs in a state from one that holds `rows`."""
    lists = (
        "reborn",
        "renewed",
        "reusable",
        "named",
        "bookkeeping",
        "loose",
        "allow",
        "forbid",
        "attempts",
        "sent",
        "warnings",
    )
    nothing = dict.fromkeys(lists, ()) | {name: {} for name in ("chosen", "losses", "links", "asked", "unkept")}
    begun = Start(state(*start), {"/nodes": NODES})
    solved = {
        "changes": begun.changes_in(state(*rows)),
        "types": begun.types,
        "write_clock": 1767225600,
        "answer": None,
    }
    graded = Rubric(nothing | solved | terms, begun)
    return lambda held: list(graded.judge_state(held).differences)


def renumbered(rows, ids):
    new = dict(zip((row["id"] for row in rows), ids, strict=True))
    return sorted(
        (row | {"id": new[row["id"]], "next": new.get(row["next"])} for row in rows), key=lambda row: row["id"]
    )


def shuffled(rows, chance):
    return renumbered(rows, chance.sample(range(1, len(rows) + 1), len(rows)))


def test_a_state_passes_exactly_when_some_renumbering_gives_the_solution():
    chance = random.Random(4)
    verdicts = []
    for _ in range(1000):
        ids = range(1, chance.randint(2, 6))
        wanted = [{"id": n, "name": chance.choice("aab"), "next": chance.choice([None, *ids])} for n in ids]
        held = shuffled(wanted, chance)
        for row in chance.sample(held, min(chance.randrange(3), len(held))):
            row["next"] = chance.choice([None, *ids])
        is_right = any(renumbered(wanted, order) == held for order in itertools.permutations(ids))
        assert (not rubric(*wanted)(state(*held))) == is_right, (wanted, held)
        verdicts.append(is_right)
    assert 200 < sum(verdicts) < 800


def twins(count, child_name):
    parents = [{"id": n, "name": "parent", "next": None} for n in range(1, count + 1)]
    return [*parents, *({"id": count + n, "name": child_name(n), "next": n} for n in range(1, count + 1))]


@pytest.mark.parametrize("child_name", [str, lambda _: "child"], ids=["distinct children", "alike children"])
def test_many_alike_parents_are_told_apart_without_trying_every_order(child_name):
    wanted = twins(16, child_name)
    assert rubric(*wanted)(state(*shuffled(wanted, random.Random(1)))) == []

    crowded = [*wanted[:-1], wanted[-1] | {"next": 1}]
    found = rubric(*wanted)(state(*crowded))
    assert [(difference.kind, difference.field) for difference in found] == [("different", "/next")]


def test_two_thousand_created_entities_are_paired():
    wanted = [{"id": n, "name": f"node {n}", "next": n - 1 or None} for n in range(1, 2001)]
    assert rubric(*wanted)(state(*shuffled(wanted, random.Random(2)))) == []


def test_a_search_that_gives_up_says_so(monkeypatch):
    monkeypatch.setattr(pairing, "_MOST_WORK", 1)
    ring = [{"id": n, "name": "a", "next": n % 6 + 1} for n in range(1, 7)]
    triangles = [{"id": n, "name": "a", "next": n - 2 if n % 3 == 0 else n + 1} for n in range(1, 7)]
    assert rubric(*ring)(state(*triangles))[-1].kind == "undecided"


def test_a_loose_entity_leaves_the_exact_one_its_only_partner():
    wanted = [{"id": 1, "name": "oak"}, {"id": 2, "name": "oak tree"}]
    loose = [{"path": "/nodes", "field": "/name", "match": "contains", "value": None}]
    held = state({"id": 1, "name": "an oak tree"}, {"id": 2, "name": "oak leaf"})
    assert rubric(*wanted, loose=loose)(held) == []


def test_true_is_not_one_but_a_number_may_be_spelled_either_way():
    kept, wanted = {"id": 1, "size": 1}, {"id": 2, "size": 2}
    graded = rubric(kept, wanted, start=[kept])
    assert graded(state({"size": 1.0, "id": 1}, {"id": 2, "size": 2.0})) == []
    assert [d.kind for d in graded(state({"id": 1, "size": True}, wanted))] == ["extra"]


@pytest.mark.parametrize(
    ("was", "wanted", "right", "wrong"),
    [
        (None, "2026-01-01T00:00:01Z", "2026-01-01T00:00:09Z", None),
        (0, 1767225601000, 1767225609000, 0),
        (None, "2026-01-01", "2026-01-01", "2031-05-05"),
        ("old-hash", "new-hash", "any-hash", "old-hash"),
        ("old-hash", "old-hash", "old-hash", "new-hash"),
    ],
    ids=["stamped", "stamped from 0", "chosen by the agent", "replaced", "left alone"],
)
def test_it_counts_that_a_value_was_generated_and_not_which(was, wanted, right, wrong):
    graded = rubric({"id": 1, "mark": wanted}, start=[{"id": 1, "mark": was}])
    assert graded(state({"id": 1, "mark": right})) == []
    assert [difference.field for difference in graded(state({"id": 1, "mark": wrong}))] == ["/mark"]
