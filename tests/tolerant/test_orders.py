"""Where two usual orders fit the capture, a list is a guess exactly when they disagree."""

import pytest
from tolerant.garden import bed, certain, shown, started

ASH, BOX, ELM = bed(1, "ash"), bed(2, "box"), bed(3, "elm")


def digging(made, listed):
    return shown("/beds", ASH, BOX, ELM).post("/beds", {"name": made["name"]}, made).get("/beds", listed)


def after(capture, name):
    return started(capture, ("POST", "/beds", {"name": name})).request("GET", "/beds")


def names(answer):
    return [each["name"] for each in answer.body]


def is_flagged(answer):
    return answer.stale or bool(answer.uncertain)


@pytest.mark.parametrize(("name", "flagged"), [("yew", False), ("bay", True)])
def test_by_id_and_by_name_both_fit(name, flagged):
    assert is_flagged(after(digging(bed(4, "fir"), [ASH, BOX, ELM, bed(4, "fir")]), name)) == flagged


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ([ASH, BOX, ELM, bed(4, "bay")], ["ash", "box", "elm", "cob"]),
        ([ASH, bed(4, "bay"), BOX, ELM], ["ash", "box", "cob", "elm"]),
    ],
    ids=["by id", "by name"],
)
def test_one_record_that_tells_them_apart_settles_it(listed, expected):
    answer = after(digging(bed(4, "bay"), listed), "cob")
    assert certain(answer) and names(answer) == expected


def stamped(id_, name, day):
    return bed(id_, name, created_at=f"2025-03-0{day}T08:00:00Z", updated_at=f"2025-03-0{day}T08:00:00Z")


def test_newest_first_may_be_by_creation_or_by_change():
    capture = shown("/beds", stamped(3, "elm", 3), stamped(2, "yew", 2), stamped(1, "ash", 1))
    capture.patch("/beds/3", {"name": "fir"}, stamped(3, "fir", 3) | {"updated_at": "2026-01-01T00:00:40Z"})
    assert is_flagged(started(capture, ("PATCH", "/beds/1", {"name": "oak"})).request("GET", "/beds"))


def test_a_page_is_stale_where_a_rival_order_would_put_another_entity_on_it():
    capture = shown("/beds", ASH, BOX, ELM).get("/beds?limit=2", [ASH, BOX]).get("/beds?limit=1", [ASH])
    capture.post("/beds", {"name": "fir"}, bed(4, "fir"))
    assert certain(started(capture, ("POST", "/beds", {"name": "yew"})).request("GET", "/beds?limit=2")) == [ASH, BOX]
    assert started(capture, ("POST", "/beds", {"name": "bay"})).request("GET", "/beds?limit=2").stale


def test_a_list_in_no_known_order_keeps_its_members_certain_and_names_the_array():
    def listed(*beds):
        return {"total": len(beds), "items": list(beds)}

    yew, fir = bed(4, "yew"), bed(5, "fir")
    capture = shown("/plants").get("/beds", listed(BOX, ELM, ASH)).post("/beds", {"name": "yew"}, yew)
    capture.get("/beds", listed(ELM, yew, ASH, BOX)).post("/beds", {"name": "fir"}, fir)
    answer = after(capture.get("/beds", listed(ASH, fir, BOX, yew, ELM)), "oak")
    assert (answer.body["total"], answer.stale, answer.uncertain) == (4, False, ["/items"])
