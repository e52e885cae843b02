"""Anyone may propose, and only the gate decides."""

import random
import uuid
from datetime import timedelta

import pytest
from builder import START, Capture
from rulesfile.shop import SHIP, extra, load

import statecast


def findings(*parts, **options):
    return load(*parts, **options).inspect()["rules"]


def test_a_handler_is_checked_by_the_records_of_its_route():
    found = findings(SHIP)
    assert (found["checked_record_ordinals"], found["unchecked"]) == ({"post_orders_ship": [3, 5]}, [])


@pytest.mark.parametrize(
    ("right", "wrong", "problem"),
    [
        ('"shipped",', '"sent",', r'rules.py:5: record 3 .* /status: the rules give "sent", .* gave "shipped"'),
        ("return 409", "return 400", r"rules.py:5: record 5 .* the rules give 400, and the application gave 409"),
        ('store.put("/api/orders", order)', "pass", r'rules.py:5: record 4 .* "paid", .* "shipped"'),
        ("store.now()", '"2026-01-01T00:00:00Z"', r"rules.py:5: record 3 .* /shipped_at"),
        ("store.now()", "store.now(plus=86400)", r"rules.py:5: record 3 .* /shipped_at"),
        ('order["status"] !=', 'order["state"] !=', r"rules.py:8: record 3 .* raises KeyError"),
    ],
)
def test_a_refuted_handler_is_bad_input_with_its_line_the_record_and_both_values(right, wrong, problem):
    with pytest.raises(statecast.RulesError, match=problem):
        load(SHIP.replace(right, wrong))


def test_a_field_rule_is_refuted_by_a_learned_read():
    with pytest.raises(statecast.RulesError, match=r"rules.py:4: record 0 .* give 32, and the application gave 60"):
        load('rules.field("/api/orders", "total")(lambda order: order["qty"] + order["price"])')


def test_a_starting_state_is_refuted_by_a_learned_read():
    with pytest.raises(statecast.RulesError, match=r"rules.py:4: record 0 "):
        load('rules.start(lambda store: store.delete("/api/orders", 3))')


TICKETS = """
TICKETS = rules.type("/tickets")

@rules.route("POST", "/tickets")
def create(call, store):
    id_ = store.uuid()
    store.put(TICKETS, {"id": id_, "url": f"/t/{id_}?v=1", "code": f"T-{store.next_id('code'):04}", "at": store.now()})
    return 204, None, {"Location": f"/tickets/{id_}"}

@rules.route("GET", "/tickets/{id}")
def read(call, store):
    return 200, store.get(TICKETS, call.path["id"])
"""
FIRST, SECOND = "0b9d6c1e-52f7-4a83-9c41-7e20d5a8b6f3", "c47e19a2-8d30-4b6f-a5e8-13f9b07c2d64"


def tickets(shown_first=FIRST):
    capture = Capture().post("/tickets", location=f"/tickets/{FIRST}").post("/tickets", location=f"/tickets/{SECOND}")
    for id_, shown, code, second in (SECOND, SECOND, 58, 10), (FIRST, shown_first, 57, 0):
        at = f"2026-01-01T00:00:{second:02}.071Z"
        capture.get(f"/tickets/{id_}", {"id": id_, "url": f"/t/{shown}?v=1", "code": f"T-00{code}", "at": at})
    return capture


def test_generated_values_are_paired_wherever_they_land():
    found = findings(TICKETS, capture=tickets(), learn=False)
    assert list(found["checked_record_ordinals"].values()) == [[0, 1], [2, 3]]


def test_a_generated_value_stands_for_one_recorded_value():
    with pytest.raises(statecast.RulesError, match=r"record 3 .* /url"):
        load(TICKETS, capture=tickets(shown_first=SECOND), learn=False)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("import time" + extra("return 200, time.time()"), "reads the wall clock"),
        ("from datetime import datetime as d" + extra("return 200, str(d.now())"), "reads the wall clock"),
        ("from uuid import uuid4" + extra("return 200, str(uuid4())"), "differs from run to run"),
        ("import random" + extra("return 200, random.random()"), "differs from run to run"),
        ("seen = []" + SHIP.replace("    order |=", "    seen.append(1)\n    order |="), "keep state of their own"),
        (
            SHIP.replace("store):", "store, seen=[]):").replace("    order |=", "    seen += [1]\n    order |="),
            "keep state of their own",
        ),
        (
            SHIP.replace(
                "    return 200", '    store.put("/api/orders", order | {"x": guess(hidden())})\n    return 200'
            )
            + 'hidden = getattr(__import__("time"), "perf_counter_ns")',
            "ends in two ways",
        ),
    ],
)
def test_a_rule_that_is_not_repeatable_is_not_served(text, problem):
    with pytest.raises(statecast.RulesError, match=rf"rules.py:\d+: not repeatable: .*{problem}"):
        load(text)


def test_the_lines_that_no_record_ran_are_listed():
    assert findings(SHIP.replace("    order |=", '    if order["qty"] > 9:\n        return 422, {}\n    order |='))[
        "unrun_lines"
    ] == [11]


@pytest.mark.parametrize(
    ("right", "changed", "unchecked"),
    [
        ('return 409, {"error": "not ready"}', "call.decline()", (5, "declined", [])),
        ('{"error": "not ready"}', '{"error": guess("not ready")}', (5, "uncertain", ["/error"])),
        ("return 409", "return guess(400)", (5, "uncertain", [""])),
    ],
)
def test_what_is_declined_or_called_uncertain_is_unchecked_and_not_passed(right, changed, unchecked):
    found = findings(SHIP.replace(right, changed))
    assert [(row["record_ordinal"], row["reason"], row["uncertain"]) for row in found["unchecked"]] == [unchecked]
    assert found["checked_record_ordinals"] == {"post_orders_ship": [3]}


def test_a_learned_read_that_was_wrong_after_a_handlers_write_is_in_doubt_after_it():
    """Either write may have changed the summary, so the handler is not refuted."""
    capture = Capture().get("/jobs/summary", {"queued": 0}).post("/jobs/flush").post("/jobs/poke")
    capture.get("/jobs/summary", {"queued": 0}).post("/jobs/flush").post("/jobs/poke")
    capture.get("/jobs/summary", {"queued": 4})
    episode = load('rules.route("POST", "/jobs/poke")(lambda call, store: (204, None))', capture=capture).episode()
    episode.request("POST", "/jobs/poke")
    answer = episode.request("GET", "/jobs/summary")
    assert answer.stale or answer.uncertain == ["/queued"]


def test_the_digits_of_a_token_are_not_paired_with_a_counter():
    capture, chance = Capture(), random.Random(1)
    for number in range(60):
        id_, at = str(uuid.UUID(int=chance.getrandbits(128), version=4)), START + timedelta(seconds=20 * number)
        ticket = {"id": id_, "url": f"/t/{id_}?v=1", "code": f"T-{number + 57:04}", "at": at.isoformat()}
        capture.post("/tickets", location=f"/tickets/{id_}").get(f"/tickets/{id_}", ticket)
    assert findings(TICKETS, capture=capture, learn=False)["unchecked"] == []
