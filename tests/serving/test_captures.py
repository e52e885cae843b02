"""What must hold for any real capture. Set STATECAST_CAPTURES to a glob to try others than those in captures/."""

import glob
import json
import os
import pickle
import re
from pathlib import Path
from urllib.parse import urlencode

import pytest

import statecast

PATTERN = os.environ.get("STATECAST_CAPTURES") or str(Path(__file__).parents[2] / "captures" / "*.har")
SUFFIX = "zq7"


@pytest.fixture(scope="module", params=sorted(glob.glob(PATTERN)) or [PATTERN], ids=lambda path: path[-30:])
def environment(request):
    return statecast.load(request.param, strict=True)


def leaves(value, pointer=()):
    if isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(member, (*pointer, step))
    else:
        yield pointer, value


def url_of(record):
    return f"{record.path}?{urlencode(record.query)}"


def attempt(episode, method, url, body):
    try:
        return episode.request(method, url, body)
    except statecast.Refusal:
        return None


def walk(environment):
    """Makes the capture's successful calls in order. Yields each one before it is made, in the episode's own ids."""
    episode, renamed = environment.episode(), {}
    for record in (each for each in environment.capture.records if each.succeeded):
        text = json.dumps([url_of(record), record.body])
        url, body = json.loads(re.sub(r"[\w-]+", lambda word: renamed.get(word[0], word[0]), text))
        yield episode, record.method, url, body
        answer = attempt(episode, record.method, url, body)
        ours = dict(leaves(answer.body)) if answer and answer.state["source"] == "state" else {}
        for pointer, theirs in leaves(record.answer) if record.method != "GET" else ():
            if ours.get(pointer, theirs) != theirs and (pointer == ("id",) or len(str(theirs)) > 7):
                renamed.setdefault(str(theirs), str(ours[pointer]))


def applies(episode, method, url, body, shows=""):
    fork = episode.fork()
    answer = attempt(fork, method, url, body)
    after = fork.get_json()
    return bool(answer) and answer.status < 300 and after != episode.get_json() and shows.encode() in after


def echoed_texts(row, body, held):
    """The texts in a body that the write stores as they are, and that name no entity."""
    rules = " ".join(f"{each['rule']} " for each in row["rules"])
    for pointer, value in leaves(body):
        source = "".join(f"/{step}" for step in pointer if isinstance(step, str))
        if (
            isinstance(value, str)
            and value
            and value not in held
            and re.search(rf"(?<!in )(?<!for )body {source} ", rules)
        ):
            yield value


def test_every_served_write_applies_with_new_values(environment):
    served = {row["tool"]: row for row in environment.inspect(estimate=False)["writes"] if row["served"]}
    applied, takes_text, took_text = set(), set(), set()
    for episode, method, url, body in walk(environment):
        if row := served.get(episode.tool_for(method, url)):
            applied |= {row["tool"]} if applies(episode, method, url, body) else set()
            for text in echoed_texts(row, body, {each["id"] for each in episode.get()["entities"]}):
                new = json.loads(json.dumps(body).replace(json.dumps(text), json.dumps(text + SUFFIX)))
                takes_text.add(row["tool"])
                took_text |= {row["tool"]} if applies(episode, method, url, new, SUFFIX) else set()
    start = environment.episode()
    for entity in start.get()["entities"]:  # A recorded delete may name what a withheld create made.
        url = f"{entity['collection']}/{entity['id']}"
        if (tool := start.tool_for("DELETE", url)) in served.keys() - applied and applies(start, "DELETE", url, None):
            applied.add(tool)
    assert applied == served.keys() != set()
    assert took_text == takes_text


def test_every_read_before_the_first_write_equals_its_recording(environment):
    routes = {record: route for route in environment.capture.routes for record in route.records}
    writes = [each for each, route in routes.items() if route.changes_state and not route.is_session]
    first = min(each.start for each in writes if not each.rejected)
    volatile = {row["tool"]: row["volatile"] for row in environment.inspect(estimate=False)["views"]}
    early = [each for each, route in routes.items() if each.end <= first and route.tool in volatile]
    latest = {(each.method, url_of(each), json.dumps(each.body)): each for each in early if not each.answer_problem}
    episode = environment.episode()
    for record in latest.values():
        answer = episode.request(record.method, url_of(record), record.body)
        ignored = volatile[routes[record].tool]
        assert (answer.status, steady(answer.body, ignored)) == (record.status, steady(record.answer, ignored))
    assert latest


def steady(body, volatile):
    """The leaves of a body as JSON text, but for those at or below the volatile pointers."""
    patterns = [re.escape(each).replace(r"\*", "[^/]+") + "(/|$)" for each in volatile]
    found = {"".join(f"/{step}" for step in pointer): json.dumps(value) for pointer, value in leaves(body)}
    return {pointer: text for pointer, text in found.items() if not any(re.match(each, pointer) for each in patterns)}


def test_no_initial_state_holds_an_entity_that_its_capture_created(environment):
    report = environment.inspect(estimate=False)
    id_fields = {each["collection_template"]: each["id_field"] for each in report["types"]}
    creates = {row["tool"]: row["type"] for row in report["writes"] if row["effect"] in ("create", "upsert")}
    made = {}
    for route in (route for route in environment.capture.routes if route.tool in creates):
        for record in (each for each in route.records if each.succeeded):
            members = (each for body in (record.answer, record.body) for each in leaves(body))
            ids = [str(value) for at, value in members if at[-1:] == (id_fields[creates[route.tool]],) and len(at) < 3]
            for id_ in [*ids, record.path.rpartition("/")[2]]:
                made.setdefault((creates[route.tool], id_), record.ordinal)
    for entity in report["entities"]:
        assert min(entity["record_ordinals"]) < made.get((entity["type"], entity["id"]), float("inf")), entity
    assert made


def test_the_state_after_the_captures_writes_loads_back_into_a_pickled_environment(environment):
    *_, (episode, *_) = walk(environment)
    twin = pickle.loads(pickle.dumps(environment)).episode(episode.get())
    assert twin.get_json() == episode.get_json() != environment.episode().get_json()
    for record in (each for each in environment.capture.records if each.method == "GET"):
        ours, theirs = (attempt(each, "GET", url_of(record), None) for each in (episode, twin))
        if ours and ours.state["source"] == "state" and not ours.stale:
            assert theirs.body == ours.body, url_of(record)
