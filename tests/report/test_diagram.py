from itertools import combinations

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from statecast.report.diagram import WIDTH, lay_out, short_names


def kind(name, *targets, parent=None):
    references = [{"pointer": f"{target}_id", "many": False, "target": target} for target in targets]
    return {"collection_template": name, "count": 3, "parent": parent, "references": references}


def test_a_type_stands_right_of_its_parent_and_of_what_it_names():
    picture = lay_out([kind("/comments", "/users", parent="/tasks"), kind("/tasks", "/users"), kind("/users")])
    assert {box.title: box.column for box in picture.boxes} == {"users": 0, "tasks": 1, "comments": 2}
    assert sorted((box.title, row.stops[-1].title, row.is_parent) for box in picture.boxes for row in box.rows) == [
        ("comments", "tasks", True),
        ("comments", "users", False),
        ("tasks", "users", False),
    ]


def test_a_relation_that_closes_a_cycle_is_named_in_its_row():
    picture = lay_out([kind("/users", "/teams"), kind("/teams", "/users", "/teams")])
    users, teams = ([(row.label, len(row.stops)) for row in box.rows] for box in picture.boxes)
    assert (users, teams) == ([("teams_id → teams", 0)], [("users_id", 1), ("teams_id → teams", 0)])


def test_titles_grow_until_they_differ():
    names = short_names(["/api/sites/{id}/labels", "/api/racks/{id}/labels", "/api/users.json", "/{id}"])
    assert list(names.values()) == ["sites/labels", "racks/labels", "users", "/{id}"]


@seed(1)
@settings(max_examples=100, deadline=None, database=None)
@given(st.lists(st.lists(st.integers(0, 9), max_size=4), min_size=1, max_size=10))
def test_no_box_meets_another_box_or_a_passing_arrow_or_the_edge(graph):
    picture = lay_out([kind(f"/t{name}", *(f"/t{other}" for other in others)) for name, others in enumerate(graph)])
    slots = {*picture.boxes, *(stop for box in picture.boxes for row in box.rows for stop in row.stops)}
    for one, other in combinations(slots, 2):
        assert one.column != other.column or one.y + one.height < other.y or other.y + other.height < one.y
    for slot in slots:
        assert 0 < slot.y < picture.height - slot.height and slot.x + WIDTH < picture.width
    for box in picture.boxes:
        for row in box.rows:
            assert [box.column - stop.column for stop in row.stops] == list(range(1, len(row.stops) + 1))
