"""Each field of a created entity gets the first rule that explains its value."""

import re
from datetime import datetime, timedelta, timezone

import pytest
from builder import START
from plans.notebook import CREATE, TEA, answer, creating, note, notebook, refusal

UUIDS = [f"{digit * 8}-1a2b-4c3d-8e4f-a1b2c3d4e5f{digit}" for digit in "1234"]
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def with_field(name, first, second, made, body=None):
    """Two notes and a create, each with its own value of one field."""
    body = body or {"title": "tea"}
    capture = notebook(note(1, "milk", **{name: first}), note(2, "eggs", **{name: second}))
    return creating(capture, body, note(3, body["title"], **{name: made}))


def two_creates(capture, body=None, path="/notes"):
    episode = capture.load().episode()
    return [episode.request("POST", path, body or {"title": "rice"}).body for _ in range(2)]


def test_a_member_of_the_same_name_and_value_is_echoed():
    capture = with_field("stars", 5, 5, 1, {"title": "tea", "stars": 1})
    assert answer(capture, "POST", "/notes", {"title": "ham", "stars": 4}) == note(3, "ham", stars=4)


def test_an_identity_that_the_client_sends_is_an_echo():
    assert answer(creating(notebook(), TEA, TEA), "POST", "/notes", note(70, "ham")) == note(70, "ham")


def test_true_does_not_echo_one():
    assert with_field("pinned", 0, 7, 1, {"title": "tea", "pinned": True}).plan(CREATE).accepted == ["title"]


def test_a_string_of_eight_characters_is_copied():
    capture = with_field("heading", "a", "b", "chai tea", {"title": "chai tea"})
    assert answer(capture, "POST", "/notes", {"title": "ham"})["heading"] == "ham"


def test_a_shorter_string_is_not_copied():
    capture = with_field("heading", "a", "b", "Hot tea", {"title": "Hot tea"})
    assert answer(capture, "POST", "/notes", {"title": "ham"})["heading"] == "Hot tea"


def test_a_copy_comes_from_the_shallowest_match():
    body = {"meta": {"text": "chai tea"}, "title": "chai tea"}
    capture = notebook(*(note(n, t, heading="a", meta={"text": "b"}) for n, t in ((1, "milk"), (2, "eggs"))))
    creating(capture, body, body | {"id": 3, "heading": "chai tea"})
    assert answer(capture, "POST", "/notes", {"meta": {"text": "deep"}, "title": "ham"})["heading"] == "ham"


def shelves(made, fields=lambda shelf: {}):
    """Notes on two shelves, and a create on the first."""
    capture = notebook(note(1, "milk", **fields("top row")), path="/shelves/top%20row/notes")
    notebook(note(2, "eggs", **fields("low row")), path="/shelves/low%20row/notes", capture=capture)
    return creating(capture, {"title": "tea"}, made, "/shelves/top%20row/notes")


@pytest.mark.parametrize("spelling", ["low%20row", "%6cow%20row"])
def test_a_path_value_is_stored_decoded(spelling):
    capture = shelves(TEA | {"place": "top row"}, lambda shelf: {"place": shelf})
    assert answer(capture, "POST", f"/shelves/{spelling}/notes", {"title": "ham"})["place"] == "low row"


def test_a_slug_is_lower_case_with_runs_of_other_characters_joined():
    capture = with_field("handle", "a", "b", "hot-tea", {"title": "Hot Tea"})
    assert answer(capture, "POST", "/notes", {"title": "Ham &  Rice_2"})["handle"] == "ham-rice-2"


@pytest.mark.parametrize("spell", [int, str])
def test_an_identity_of_digits_is_a_sequence(spell):
    capture = creating(
        notebook(note(spell(4), "milk"), note(spell(9), "eggs")), {"title": "tea"}, note(spell(10), "tea")
    )
    assert [each["id"] for each in two_creates(capture)] == [spell(10), spell(11)]


def test_an_identity_shaped_like_a_uuid_is_a_new_uuid():
    capture = creating(
        notebook(note(UUIDS[0], "milk"), note(UUIDS[1], "eggs")), {"title": "tea"}, note(UUIDS[2], "tea")
    )
    made = {each["id"] for each in two_creates(capture)} - set(UUIDS)
    assert [bool(UUID.fullmatch(each)) for each in made] == [True, True]


@pytest.mark.parametrize(
    ("ids", "shape"),
    [(["kq7zw2xp", "m3vt9rny", "w8hj4uzs"], "[a-z0-9]{8}"), (["QWXZKP", "MRTVYN", "HJUZSL"], "[A-Z]{6}")],
)
def test_any_other_identity_is_a_token_of_the_same_length_and_character_classes(ids, shape):
    capture = creating(notebook(note(ids[0], "milk"), note(ids[1], "eggs")), {"title": "tea"}, note(ids[2], "tea"))
    made = {each["id"] for each in two_creates(capture)} - set(ids)
    assert [bool(re.fullmatch(shape, each)) for each in made] == [True, True]


def _east(instant):
    return instant.astimezone(timezone(timedelta(hours=5, minutes=30)))


CLOCKS = {
    "zulu": lambda at: at.strftime("%Y-%m-%dT%H:%M:%SZ"),
    "milliseconds": lambda at: at.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
    "nanoseconds": lambda at: at.strftime("%Y-%m-%dT%H:%M:%S.000000000Z"),
    "space, no zone": lambda at: at.strftime("%Y-%m-%d %H:%M:%S"),
    "zero offset": lambda at: at.isoformat(timespec="microseconds"),
    "offset": lambda at: _east(at).isoformat(),
    "offset without a colon": lambda at: _east(at).strftime("%Y-%m-%dT%H:%M:%S%z"),
    "no seconds": lambda at: at.strftime("%Y-%m-%dT%H:%MZ"),
    "epoch seconds": lambda at: int(at.timestamp()),
    "epoch milliseconds": lambda at: int(at.timestamp()) * 1000,
}


@pytest.mark.parametrize("form", CLOCKS)
def test_a_clock_keeps_its_format(form):
    write = CLOCKS[form]
    old = write(START - timedelta(days=9))
    capture = with_field("at", old, old, write(START + timedelta(seconds=30))).get("/about", {"v": 1}, at=100)
    start = datetime.fromisoformat(capture.load().inspect(estimate=False)["write_clock"])
    assert start == START + timedelta(seconds=101)
    assert [each["at"] for each in two_creates(capture)] == [write(start + timedelta(seconds=n)) for n in (1, 2)]


@pytest.mark.parametrize(("offset", "is_clock"), [(-590, True), (590, True), (-610, False), (610, False)])
def test_a_clock_is_within_ten_minutes_of_the_call(offset, is_clock):
    recorded = CLOCKS["zulu"](START + timedelta(seconds=30 + offset))
    capture = with_field("at", "2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z", recorded)
    assert (answer(capture, "POST", "/notes", {"title": "ham"})["at"] != recorded) == is_clock


@pytest.mark.parametrize(("held", "made"), [((10, 20), 21), ((7, 7), 8), ((-1, 0), 1)])
def test_one_more_than_the_largest_value_is_a_sequence(held, made):
    assert [each["rank"] for each in two_creates(with_field("rank", *held, made))] == [made, made + 1]


@pytest.mark.parametrize(("made", "elsewhere"), [(11, 51), (51, 51)], ids=["collection", "type"])
def test_a_sequence_counts_in_the_collection_else_in_the_type(made, elsewhere):
    capture = shelves(TEA | {"rank": made}, lambda shelf: {"rank": 10 if shelf == "top row" else 50})
    for shelf, rank in (("top%20row", made), ("low%20row", elsewhere)):
        assert answer(capture, "POST", f"/shelves/{shelf}/notes", {"title": "ham"})["rank"] == rank


def test_a_uuid_that_no_other_entity_shares_is_unique():
    made = {each["ref"] for each in two_creates(with_field("ref", *UUIDS[:3]))} - set(UUIDS)
    assert [bool(UUID.fullmatch(each)) for each in made] == [True, True]


def test_a_uuid_that_another_entity_shares_is_a_constant():
    assert [each["ref"] for each in two_creates(with_field("ref", UUIDS[0], UUIDS[1], UUIDS[0]))] == [UUIDS[0]] * 2


def test_a_template_is_rebuilt_around_the_new_id():
    capture = with_field("link", "x", "y", "https://v3.test/n33/3")
    assert two_creates(capture)[1]["link"] == "https://v3.test/n33/4"


def test_a_template_is_rebuilt_around_any_generated_value():
    capture = notebook(note(1, "milk", ref=UUIDS[0], link="x"), note(2, "eggs", ref=UUIDS[1], link="y"))
    creating(capture, {"title": "tea"}, note(3, "tea", ref=UUIDS[2], link=f"/share/{UUIDS[2]}"))
    made = answer(capture, "POST", "/notes", {"title": "ham"})
    assert made["link"] == f"/share/{made['ref']}" != f"/share/{UUIDS[2]}"


def test_a_generated_value_that_is_not_delimited_makes_no_template():
    assert two_creates(with_field("format", "ogg", "wav", "mp3"))[1]["format"] == "mp3"


@pytest.mark.parametrize("value", ["draft", 40, None, False, [], {"a": [1]}])
def test_any_other_value_is_a_constant(value):
    assert [each["extra"] for each in two_creates(with_field("extra", 1, 5, value))] == [value] * 2


@pytest.mark.parametrize("text", ["kept on top row.", "/top row/3"], ids=["constant", "template"])
def test_a_create_that_keeps_a_path_value_is_tied_to_its_collection(text):
    capture = shelves(TEA | {"where": text}, lambda shelf: {"where": ""})
    assert answer(capture, "POST", "/shelves/top%20row/notes", {"title": "ham"})["where"] == text
    assert refusal(capture, "POST", "/shelves/low%20row/notes", {"title": "ham"}).code == "not_modelled"


def test_a_path_value_that_is_not_delimited_ties_nothing():
    capture = shelves(TEA | {"where": "desktop rows"}, lambda shelf: {"where": ""})
    assert answer(capture, "POST", "/shelves/low%20row/notes", {"title": "ham"})["where"] == "desktop rows"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("rank", (10, 20, 21, 40)),
        ("at", ("2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z", "2026-01-01T00:00:30Z", "2026-01-01 00:00:50")),
        ("at", ("2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z", "2026-01-01T00:00:30Z", 1767225650)),
        ("ref", (*UUIDS[:3], "not-a-uuid-at-all")),
    ],
    ids=["sequence out of order", "clock with another separator", "clock as a number", "no uuid"],
)
def test_a_later_create_whose_generated_value_takes_another_form_is_unexplained(name, values):
    capture = creating(with_field(name, *values[:3]), {"title": "ham"}, note(4, "ham", **{name: values[3]}))
    assert capture.plan(CREATE).reason == "unexplained-change"


def test_a_gap_between_integer_identities_is_no_fault():
    capture = creating(creating(notebook(), {"title": "tea"}, TEA), {"title": "ham"}, note(9, "ham"))
    assert capture.plan(CREATE).checked_record_ordinals == [4, 6]


def test_a_slug_of_a_short_word_is_no_copy():
    capture = notebook(note(1, "milk", slug="milk"), note(2, "eggs", slug="eggs"))
    creating(capture, {"title": "tea"}, TEA | {"slug": "tea"})
    assert answer(capture, "POST", "/notes", {"title": "Ham Pie"})["slug"] == "ham-pie"


def test_templates_in_an_array_are_rebuilt_around_the_new_id():
    def linked(id_, title):
        return note(id_, title, links=[{"href": f"/notes/{id_}"}, {"href": f"/notes/{id_}/edit"}])

    episode = (
        creating(notebook(linked(1, "milk"), linked(2, "eggs")), {"title": "tea"}, linked(3, "tea")).load().episode()
    )
    assert [episode.request("POST", "/notes", {"title": "ham"}).body for _ in "ab"][1] == linked(4, "ham")
