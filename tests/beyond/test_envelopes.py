"""What a list says around its entities, and the rarer ways to filter, sort and page it."""

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, ids

ROWS = [
    {"id": id_, "title": title, "read": read, "tags": tags, "due": f"2025-03-0{day}T12:00:00Z"}
    for id_, title, read, tags, day in [
        (1, "pear tart", False, ["sweet"], 4),
        (2, "apple pie", True, ["sweet", "hot"], 2),
        (3, "pea soup", False, ["hot"], 5),
        (4, "apple tart", False, [], 1),
        (5, "bread", True, [], 3),
    ]
]


def rows(*numbers):
    return [ROWS[number - 1] for number in numbers]


def shown(body):
    return [each["id"] for each in body["items"]]


def dishes(around, script=None):
    """`around` gives the envelope's members for the listed rows. The capture deletes the first row."""
    script = (script or Script()).get("/dishes", {"items": ROWS} | around(ROWS)).get("/dishes/1", ROWS[0])
    return script.delete("/dishes/1").get("/dishes", {"items": ROWS[1:]} | around(ROWS[1:])).episode()


def test_a_lists_own_url_repeats_a_new_query():
    script = Script()
    for url, listed in [("/dishes", ROWS), ("/dishes?title=bread", rows(5))]:
        script.get(url, {"items": listed, "links": {"self": f"https://app.test{url}"}})
    body = fresh(script.episode(), "/dishes?title=pea+soup")
    assert body == {"items": rows(3), "links": {"self": "https://app.test/dishes?title=pea+soup"}}


def test_a_url_that_leaves_the_query_out_stays_as_it_is():
    script, around = Script(), {"self": "https://app.test/dishes"}
    script.get("/dishes", {"items": ROWS} | around).get("/dishes?title=bread", {"items": rows(5)} | around)
    assert fresh(script.episode(), "/dishes?title=pea+soup") == {"items": rows(3)} | around


def test_an_envelope_repeats_an_argument_or_its_default():
    script = Script().get("/dishes", {"items": ROWS, "asked": ""})
    episode = script.get("/dishes?title=bread", {"items": rows(5), "asked": "bread"}).episode()
    assert fresh(episode, "/dishes?title=pea+soup") == {"items": rows(3), "asked": "pea soup"}
    assert fresh(episode, "/dishes")["asked"] == ""


def test_an_envelope_counts_the_entities_with_a_flag():
    episode = dishes(lambda listed: {"unread": sum(not each["read"] for each in listed)})
    episode.request("DELETE", "/dishes/2")
    assert fresh(episode, "/dishes")["unread"] == 3
    episode.request("DELETE", "/dishes/3")
    assert fresh(episode, "/dishes")["unread"] == 2


def test_an_envelope_lists_the_distinct_values_of_a_field():
    episode = dishes(lambda listed: {"tags": sorted({tag for each in listed for tag in each["tags"]})})
    episode.request("DELETE", "/dishes/2")
    episode.request("DELETE", "/dishes/3")
    assert fresh(episode, "/dishes")["tags"] == ["sweet"]


def test_a_figure_that_no_rule_gives_labels_the_list_after_a_write():
    episode = dishes(lambda listed: {"weight": 100 + 17 * len(listed)})
    assert fresh(episode, "/dishes")["weight"] == 185
    episode.request("DELETE", "/dishes/2")
    assert episode.request("GET", "/dishes").stale


def test_a_timing_in_the_envelope_labels_nothing():
    episode = dishes(lambda listed: {"took": 100 + 17 * len(listed)})
    episode.request("DELETE", "/dishes/2")
    assert shown(fresh(episode, "/dishes")) == [1, 3, 4, 5]


def paged(second=(3, 4)):
    script = Script().get("/dishes", {"items": ROWS, "next": None})
    script.get("/dishes?limit=2", {"items": rows(1, 2), "next": "kq7Zp"})
    script.get("/dishes?limit=2&cursor=kq7Zp", {"items": rows(*second), "next": "x9Rtb"})
    return script.get("/dishes?limit=2&cursor=x9Rtb", {"items": rows(5), "next": None}).episode()


def test_cursors_walk_a_list_at_a_new_page_size():
    episode = paged()
    first = fresh(episode, "/dishes?limit=3")
    last = fresh(episode, f"/dishes?limit=3&cursor={first['next']}")
    assert (shown(first), shown(last), last["next"]) == ([1, 2, 3], [4, 5], None)


@pytest.mark.parametrize("cursor", ["nonsense", "MTI=", "b2Zmc2V0Oi0x"])
def test_a_cursor_that_no_page_gave_is_not_answered(cursor):
    assert declines(paged(), "GET", f"/dishes?limit=2&cursor={cursor}")


def test_a_cursor_that_does_not_continue_its_page_is_not_learned():
    assert declines(paged(second=(2, 4)), "GET", "/dishes?limit=3&cursor=kq7Zp")


def test_a_marker_of_more_pages_that_no_rule_gives_labels_only_a_cut_list():
    script = Script().get("/dishes", {"items": ROWS, "rest": "none"})
    episode = script.get("/dishes?limit=2", {"items": rows(1, 2), "rest": "some"}).episode()
    assert fresh(episode, "/dishes?limit=9") == {"items": ROWS, "rest": "none"}
    assert declines(episode, "GET", "/dishes?limit=3")


def asked(query, listed):
    return Script().get("/dishes", ROWS).get(f"/dishes?{query}", rows(*listed)).episode()


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("pea%25", [1, 3]), ("%25tart", [1, 4]), ("a%25le%25t", [4]), ("%25ea%25t", [1]), ("bread", [5]), ("pea", [])],
)
def test_a_pattern_matches_the_whole_text_around_its_wildcards(pattern, expected):
    assert ids(asked("title=like.apple%25", [2, 4]), f"/dishes?title=like.{pattern}") == expected


def test_a_filter_recorded_only_with_a_sign_takes_no_value_without_one():
    assert declines(asked("title=like.apple%25", [2, 4]), "GET", "/dishes?title=bread")


def test_a_range_of_times_compares_instants_and_not_text():
    episode = asked("due_after=2025-03-03T18:00:00Z", [1, 3])
    assert ids(episode, "/dishes?due_after=2025-03-03T13:00:00%2B05:00") == [1, 3, 5]


def test_a_direction_alone_reverses_the_list():
    episode = asked("order=desc", [5, 4, 3, 2, 1])
    assert ids(episode, "/dishes?order=desc") == [5, 4, 3, 2, 1]
    assert ids(episode, "/dishes?order=asc") == [1, 2, 3, 4, 5]


def test_a_direction_after_a_comma_belongs_to_the_field_before_it():
    assert ids(asked("sort=title,desc", [1, 3, 5, 4, 2]), "/dishes?sort=due,desc") == [3, 1, 5, 2, 4]


@pytest.mark.parametrize("sort", ["price", "title;drop", "random()"])
def test_a_sort_by_no_field_is_not_answered(sort):
    assert declines(asked("sort=title,desc", [1, 3, 5, 4, 2]), "GET", f"/dishes?sort={sort}")


def test_a_sort_by_a_name_that_is_no_field_goes_with_the_clock_that_fits():
    assert ids(asked("sort=-deadline", [3, 1, 5, 2, 4]), "/dishes?sort=deadline") == [4, 2, 5, 1, 3]


@pytest.mark.parametrize("limit", ["-1", "two", "1.5"])
def test_a_page_size_that_is_no_count_is_not_answered(limit):
    assert declines(asked("limit=2", [1, 2]), "GET", f"/dishes?limit={limit}")


def test_an_argument_that_every_recording_sent_is_needed():
    episode = Script().get("/dishes?kitchen=main", ROWS).get("/dishes?kitchen=main&limit=3", ROWS[:3]).episode()
    assert ids(episode, "/dishes?kitchen=main&limit=2") == [1, 2]
    assert declines(episode, "GET", "/dishes?limit=2")


def test_a_list_hides_the_entities_that_have_a_time_of_archiving():
    held = [{"id": id_, "title": title, "archived_at": None} for id_, title in enumerate("abc", 1)]
    script = Script().browse("/dishes", held)
    archived = held[0] | {"archived_at": "2025-05-05T00:00:00Z"}
    script.update("/dishes/1", {"archived_at": archived["archived_at"]}, archived).get("/dishes", held[1:])
    episode = script.episode()
    episode.request("PATCH", "/dishes/2", {"archived_at": "2025-07-07T00:00:00Z"})
    assert ids(episode, "/dishes") == [1, 3]
