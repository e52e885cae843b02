"""Filters, sorts, pages, expressions and list order, with values that the capture never sent."""

from urllib.parse import quote

import pytest
from beyond.scripts import Script
from serving.samples import declines, fresh, ids


def job(id_, name, state, hours):
    return {"id": id_, "name": name, "state": state, "hours": hours}


JOBS = [
    job(1, "paint door", "open", 12),
    job(2, "fix roof", "closed", 30),
    job(3, "wash door", "open", 2),
    job(4, "dig well", "held", 9),
    job(5, "cut hedge", "open", 20),
]


def jobs(*numbers):
    return [JOBS[number - 1] for number in numbers]


def listed():
    return Script().browse("/jobs", JOBS)


QUERIES = [
    ("state=open", [1, 3, 5], "state=held", [4]),
    ("hours_gte=12", [1, 2, 5], "hours_gte=9", [1, 2, 4, 5]),
    ("q=door", [1, 3], "q=roof", [2]),
    ("sort=hours", [3, 4, 1, 5, 2], "sort=name", [5, 4, 2, 1, 3]),
    ("limit=2&offset=1", [2, 3], "limit=3&offset=2", [3, 4, 5]),
    ("page=2&per_page=2", [3, 4], "page=2&per_page=3", [4, 5]),
    ("filter=" + quote("state='open' && hours>10"), [1, 5], "filter=" + quote("hours<10 && state!='open'"), [4]),
]


@pytest.mark.parametrize(("recorded", "shown", "asked", "expected"), QUERIES)
def test_a_query_that_the_capture_confirms_takes_new_values(recorded, shown, asked, expected):
    assert ids(listed().get(f"/jobs?{recorded}", jobs(*shown)).episode(), f"/jobs?{asked}") == expected


@pytest.mark.parametrize(("recorded", "asked"), [(each[0], each[2]) for each in QUERIES])
def test_a_query_whose_recording_does_not_fit_its_name_is_not_learned(recorded, asked):
    episode = listed().get(f"/jobs?{recorded}", jobs(2, 5, 3)).episode()
    assert episode.request("GET", f"/jobs?{recorded}").body == jobs(2, 5, 3)
    assert declines(episode, "GET", f"/jobs?{asked}")


@pytest.mark.parametrize(("recorded", "asked"), [("hours_gte=1", "hours_gte=10"), ("sort=id", "sort=hours")])
def test_an_argument_that_changed_nothing_is_not_taken_to_work(recorded, asked):
    assert declines(listed().get(f"/jobs?{recorded}", JOBS).episode(), "GET", f"/jobs?{asked}")


@pytest.mark.parametrize("expression", ["hours>10 || hours<3", "(hours>10)", "len(name)>3", "colour='red'", "hours>id"])
def test_an_expression_beyond_comparisons_with_values_is_not_answered(expression):
    episode = listed().get("/jobs?filter=" + quote("state='open' && hours>10"), jobs(1, 5)).episode()
    assert declines(episode, "GET", "/jobs?filter=" + quote(expression))


def test_an_expression_reaches_into_pairs_of_keys_and_values():
    runs = [{"id": n, "tags": [{"key": "team", "value": team}]} for n, team in enumerate(["supply", "ops", "web"], 1)]
    script = Script().browse("/runs", runs).get("/runs?filter=" + quote("tags.team = 'supply'"), runs[:1])
    assert ids(script.episode(), "/runs?filter=" + quote("tags.team = 'web'")) == [3]


def test_a_filter_in_the_body_of_a_post_is_answered_from_the_state():
    script = Script().post("/jobs/filter", {}, JOBS, 200).get("/jobs/1", JOBS[0])
    episode = script.post("/jobs/filter", {"state": {"any_": ["held", "closed"]}}, jobs(2, 4), 200).episode()
    answer = episode.request("POST", "/jobs/filter", {"state": {"any_": ["open", "held"]}})
    assert (answer.body, answer.stale) == (jobs(1, 3, 4, 5), False)
    assert declines(episode, "POST", "/jobs/filter", {"state": {"not_any_": ["open"]}})


def test_totals_and_next_links_follow_the_state():
    def page(count, following, *numbers):
        link = following and f"https://app.test/jobs?{following}"
        return {"count": count, "next": link, "results": jobs(*numbers)}

    script = Script().get("/jobs", page(5, None, 1, 2, 3, 4, 5)).get("/jobs/1", JOBS[0])
    script.get("/jobs?limit=2", page(5, "limit=2&offset=2", 1, 2))
    script.get("/jobs?limit=2&offset=2", page(5, "limit=2&offset=4", 3, 4))
    episode = script.delete("/jobs/5").get("/jobs", page(4, None, 1, 2, 3, 4)).episode()
    episode.request("DELETE", "/jobs/2")
    assert fresh(episode, "/jobs?limit=3&offset=0") == page(4, "limit=3&offset=3", 1, 3, 4)
    assert fresh(episode, "/jobs?limit=3&offset=3") == page(4, None, 5)


@pytest.mark.parametrize(("after", "expected"), [([3, 5], [1, 5]), ([1, 3, 5], [1, 3, 5])], ids=["hides", "shows"])
def test_a_list_hides_closed_items_only_if_the_capture_shows_it(after, expected):
    closed = JOBS[0] | {"state": "closed"}
    script = Script().browse("/jobs", jobs(1, 3, 5)).update("/jobs/1", {"state": "closed"}, closed)
    episode = script.get("/jobs", [closed if n == 1 else JOBS[n - 1] for n in after]).episode()
    episode.request("PATCH", "/jobs/3", {"state": "closed"})
    assert ids(episode, "/jobs") == expected
    assert fresh(episode, "/jobs/3")["state"] == "closed"


@pytest.mark.parametrize(("after", "expected"), [([4, 2, 1, 3, 5], [3, 5, 4, 2, 1]), ([5, 4, 2, 1, 3], None)])
def test_a_list_by_name_is_sorted_again_after_a_rename_only_if_it_was(after, expected):
    renamed = JOBS[4] | {"name": "zip tent"}
    script = Script().browse("/jobs", jobs(5, 4, 2, 1, 3)).update("/jobs/5", {"name": "zip tent"}, renamed)
    episode = script.get("/jobs", [renamed if n == 5 else JOBS[n - 1] for n in after]).episode()
    episode.request("PATCH", "/jobs/3", {"name": "air room"})
    assert ids(episode, "/jobs") == (expected or after)


def test_a_list_puts_the_most_recently_changed_first():
    def row(id_, day, name="a"):
        return {"id": id_, "name": name, "updated": day}

    old = [row(2, "2025-03-01T00:00:00Z"), row(3, "2025-02-01T00:00:00Z"), row(1, "2025-01-01T00:00:00Z")]
    new = row(1, "2026-01-01T00:00:40Z", "b")
    episode = (
        Script().browse("/docs", old).update("/docs/1", {"name": "b"}, new).get("/docs", [new, *old[:2]]).episode()
    )
    episode.request("PATCH", "/docs/3", {"name": "x"})
    assert ids(episode, "/docs") == [3, 2, 1]


def test_entities_that_the_default_list_hid_are_not_taken_to_be_absent():
    closed = JOBS[0] | {"state": "closed"}
    script = Script().browse("/jobs", jobs(1, 3, 5)).get("/jobs/99", {"error": "none"}, 404)
    script.update("/jobs/1", {"state": "closed"}, closed).get("/jobs", jobs(3, 5))
    episode = script.get("/jobs?state=open", jobs(3, 5)).episode()
    assert declines(episode, "GET", "/jobs?state=closed")
    assert declines(episode, "GET", "/jobs/2")
