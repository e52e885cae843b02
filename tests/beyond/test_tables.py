"""The rows of the tables of conversions, page figures, faults, tests and orders."""

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, ids


def note(id_, title, **fields):
    return {"id": id_, "title": title, **fields}


def converting(sent, stored):
    script = Script().browse("/notes", [note(1, stored)])
    return script.create("/notes", {"title": sent}, note(2, stored)).episode()


@pytest.mark.parametrize(
    ("sent", "stored", "new", "expected"),
    [
        (12, "12", 7, "7"),
        ("Ann@Mail", "ann@mail", "Big Bob", "big bob"),
        ("ab-1", "AB-1", "cd e", "CD E"),
        (" Ham Pie ", "Ham Pie", "  Tea", "Tea"),
        ("#AA11FF", "AA11FF", "#00CC00", "00CC00"),
        ("ham", "aGFt", "tea", "dGVh"),
    ],
)
def test_each_conversion_applies_to_a_new_value(sent, stored, new, expected):
    assert converting(sent, stored).request("POST", "/notes", {"title": new}).body["title"] == expected


@pytest.mark.parametrize(("second", "expected"), [(5, 6), (9, None)])
def test_a_size_is_the_length_in_bytes_only_if_it_always_was(second, expected):
    script = Script().browse("/notes", [note(1, "a", size=1)])
    script.create("/notes", {"title": "tea"}, note(2, "tea", size=3))
    episode = script.create("/notes", {"title": "bread"}, note(3, "bread", size=second)).episode()
    if expected:
        assert episode.request("POST", "/notes", {"title": "crème"}).body["size"] == expected
    else:
        assert declines(episode, "POST", "/notes", {"title": "crème"})


ROWS = [
    note(id_, title, rank=rank)
    for id_, (title, rank) in enumerate(
        [("pear", 2), ("Fig", 1), ("pea", 2), ("apple", 3), ("spear", 1), ("kiwi", 5), ("date", 4)], 1
    )
]


def page(number, size):
    shown, pages = ROWS[(number - 1) * size : number * size], -(-len(ROWS) // size)
    return {
        "items": shown,
        "page": number,
        "per_page": size,
        "index": number - 1,
        "skipped": (number - 1) * size,
        "returned": len(shown),
        "pages": pages,
        "next_page": number + 1 if number < pages else None,
        "prev_page": number - 1 or None,
        "has_more": number < pages,
        "is_last": number == pages,
        "has_earlier": number > 1,
    }


@pytest.mark.parametrize(("number", "size"), [(1, 4), (2, 4), (3, 2), (4, 2)])
def test_every_figure_of_a_page_is_computed_for_a_new_page(number, size):
    script = Script().get("/notes", page(1, 20))
    for recorded in (1, 2, 3):
        script.get(f"/notes?page={recorded}&per_page=3", page(recorded, 3))
    assert fresh(script.episode(), f"/notes?page={number}&per_page={size}") == page(number, size)


@pytest.mark.parametrize(
    ("recorded", "shown", "asked", "expected"),
    [
        ("rank_max=2", [1, 2, 3, 5], "rank_max=1", [2, 5]),
        ("title_prefix=pea", [1, 3], "title_prefix=p", [1, 3]),
        ("title=ear", [1, 5], "title=i", [2, 6]),
        ("sort=rank", [6, 7, 4, 1, 3, 2, 5], "sort=id", [7, 6, 5, 4, 3, 2, 1]),
        ("sort=title", [2, 4, 7, 6, 3, 1, 5], "sort=-title", [5, 1, 3, 6, 7, 4, 2]),
        ("sort=rank", [5, 2, 3, 1, 4, 7, 6], "sort=-rank", [6, 7, 4, 3, 1, 5, 2]),
        ("asc=false", [7, 6, 5, 4, 3, 2, 1], "asc=true", [1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_each_reading_of_an_argument_takes_a_new_value(recorded, shown, asked, expected):
    script = Script().get("/notes", ROWS).get(f"/notes?{recorded}", [ROWS[id_ - 1] for id_ in shown])
    assert ids(script.episode(), f"/notes?{asked}") == expected


def test_a_switch_lists_what_is_hidden_by_default():
    held = [note(1, "a", closed=False), note(2, "b", closed=True), note(3, "c", closed=False)]
    script = Script().get("/notes", [held[0], held[2]]).get("/notes?everything=yes", held)
    episode = script.update("/notes/1", {"closed": True}, held[0] | {"closed": True}).episode()
    episode.request("PATCH", "/notes/3", {"closed": True})
    assert (ids(episode, "/notes"), ids(episode, "/notes?everything=yes")) == ([1], [1, 2, 3])


def test_entities_without_the_sorted_field_come_last_if_they_did():
    held = [note(3, "x", rank=1), note(1, "x", rank=4), note(2, "x", rank=None)]
    script = Script().get("/notes", held).create("/notes", {"title": "x", "rank": 2}, made := note(4, "x", rank=2))
    episode = script.get("/notes", [held[0], made, *held[1:]]).episode()
    episode.request("POST", "/notes", {"title": "x", "rank": 9})
    assert ids(episode, "/notes") == [3, 1, 4, 2]


def test_an_id_padded_with_zeros_keeps_its_width():
    script = Script().browse("/notes", [note("N-0007", "a"), note("N-0008", "b")])
    episode = script.create("/notes", {"title": "c"}, note("N-0009", "c")).episode()
    assert [episode.request("POST", "/notes", {"title": "x"}).body["id"] for _ in range(2)] == ["N-0009", "N-0010"]


@pytest.mark.parametrize(
    ("member", "recorded", "new"),
    [("title", None, None), ("title", "", ""), ("rank", -1, -40), ("title", "a b", "c d e"), ("owner", "ann", "bob")],
)
def test_each_fault_of_a_member_is_turned_down_for_a_new_call(member, recorded, new):
    script = Script().browse("/notes", ROWS[:2]).create("/notes", {"title": "tea", "rank": 7}, note(3, "tea", rank=7))
    error = {"error": f"bad {member}"}
    episode = script.post("/notes", {"title": "ham", "rank": 8} | {member: recorded}, error, 422).episode()
    answer = episode.request("POST", "/notes", {"title": "jam", "rank": 9} | {member: new})
    assert (answer.status, answer.body) == (422, error)
    assert episode.request("POST", "/notes", {"title": "jam", "rank": 9}).status == 201


def test_a_total_before_any_filter_ignores_a_new_filter():
    script = Script().get("/notes", {"items": ROWS, "total": 7, "matching": 7})
    episode = script.get("/notes?rank=3", {"items": [ROWS[3]], "total": 7, "matching": 1}).episode()
    assert fresh(episode, "/notes?rank=1") == {"items": [ROWS[1], ROWS[4]], "total": 7, "matching": 2}


@pytest.mark.parametrize(("shown", "expected"), [([1], [3]), ([1, 2, 3], [1, 2, 3])])
def test_several_values_of_a_filter_combine_as_the_capture_shows(shown, expected):
    held = [
        note(1, "x", tags=["a", "b"]),
        note(2, "y", tags=["a"]),
        note(3, "z", tags=["a", "c"]),
        note(4, "w", tags=[]),
    ]
    script = Script().get("/notes", held).get("/notes?tag=a&tag=b", [held[id_ - 1] for id_ in shown])
    assert ids(script.episode(), "/notes?tag=a&tag=c") == expected


@pytest.mark.parametrize(("after", "expected"), [([2, 3, 1], [1, 3, 2]), ([1, 2, 3], [1, 2, 3])])
def test_an_update_moves_its_entity_last_only_if_it_did(after, expected):
    held = {id_: note(id_, title) for id_, title in enumerate("mzd", 1)}
    script = Script().browse("/notes", list(held.values())).update("/notes/1", {"title": "k"}, note(1, "k"))
    episode = script.get("/notes", [(held | {1: note(1, "k")})[id_] for id_ in after]).episode()
    episode.request("PATCH", "/notes/2", {"title": "b"})
    assert ids(episode, "/notes") == expected


@pytest.mark.parametrize("kept", [{"size": 1}, {}])
def test_a_document_is_merged_at_every_depth_only_if_it_was(kept):
    script = Script().get("/settings", {"font": {"name": "mono", "size": 1}, "theme": "dark"})
    for name in ("serif", "slab"):
        script.update("/settings", {"font": {"name": name}}, {"font": {"name": name} | kept, "theme": "dark"})
    episode = script.episode()
    episode.request("PATCH", "/settings", {"font": {"name": "sans"}})
    assert fresh(episode, "/settings") == {"font": {"name": "sans"} | kept, "theme": "dark"}


def test_a_parent_shows_only_its_newest_child_if_it_did():
    def draft(id_, text, parent):
        return {"id": id_, "text": text, "note_id": parent}

    drafts = [draft(11, "one", 1), draft(12, "two", 1), draft(13, "six", 2)]
    script = Script().browse("/notes", [note(1, "a", latest=[drafts[1]]), note(2, "b", latest=[drafts[2]])])
    script.browse("/drafts", drafts).create("/drafts", {"text": "ten", "note_id": 2}, made := draft(14, "ten", 2))
    episode = script.get("/notes/2", note(2, "b", latest=[made])).episode()
    episode.request("POST", "/drafts", {"text": "new", "note_id": 1})
    assert fresh(episode, "/notes/1")["latest"] == [draft(14, "new", 1)]


def test_one_word_in_lower_case_is_not_taken_for_a_slug():
    episode = converting("Ann", "ann")
    assert episode.request("POST", "/notes", {"title": "Bob_1@Mail.org"}).body["title"] == "bob_1@mail.org"
