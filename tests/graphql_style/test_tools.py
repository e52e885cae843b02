"""Root fields as tools, and the style among the rest of the product."""

import pickle

import pytest
from graphql_style.applications import (
    BOOKS,
    CLOSE_ISSUE,
    ISSUE,
    Library,
    Tracker,
    global_id,
    issue,
    used_library,
    used_planner,
    used_tracker,
)
from graphql_style.twins import environment_of
from serve.harness import hosted

from statecast import Refusal, RulesError
from statecast.capture.styles import Request, spell

EMPTY_SHELVES = "mutation { delete_books(where: {year: {_gt: 0}}) { affected_rows } }"
EVERY_APPLICATION = pytest.mark.parametrize("used", [used_tracker, used_library, used_planner])


def test_each_root_field_is_a_tool_that_names_its_operation():
    tools = {tool.name: tool for tool in environment_of(used_tracker).tools}
    assert {"issues", "issue", "issue_create", "close_issue"} <= tools.keys()
    assert not [name for name in tools if name.startswith("read_") or name == "post_graphql"]
    http = tools["issue_create"].meta["statecast/http"]
    assert http == {"method": "POST", "path": "/graphql", "query": {}, "operation": "issueCreate"}
    assert (tools["issues"].read_only, tools["close_issue"].read_only) == (True, False)
    assert tools["issue"].input_schema["required"] == ["id"]


def test_a_tool_takes_the_fields_arguments_and_any_selection():
    episode = environment_of(used_tracker).episode()
    episode.call("issue_create", {"input": {"title": 'Say "hi" }', "body": "", "assigneeId": global_id("User", 3)}})
    assert episode.call("issue", {"id": issue(6)}).body["data"]["issue"]["comments"] == {"totalCount": 0, "nodes": []}
    answer = episode.call("issue", {"id": issue(6), "fields": "title assignee { name }"})
    assert answer.body == {"data": {"issue": {"title": 'Say "hi" }', "assignee": {"name": "Cy Example"}}}}
    closed = episode.call("issues", {"first": 5, "states": ["CLOSED"], "fields": "nodes { title }"})
    assert closed.body["data"]["issues"]["nodes"] == [{"title": "Typo"}]


@pytest.mark.parametrize("arguments", [{"fields": "id } } mutation { x { id"}, {"a) { id } #": 1}, {"fields": ["id"]}])
def test_a_tools_arguments_cannot_become_part_of_the_document(arguments):
    with pytest.raises(Refusal):
        environment_of(used_library).episode().call("books", arguments)


def test_the_urls_own_tool_name_takes_a_whole_request():
    episode, body = (
        environment_of(used_tracker).episode(),
        {"query": CLOSE_ISSUE, "variables": {"input": {"issueId": issue(1)}}},
    )
    assert episode.tool_for("POST", "/graphql", body) == "close_issue"
    assert episode.tool_for("POST", "/graphql", {"query": "{ viewer { id } }"}) == "viewer"
    assert episode.call("post_graphql", {"body": body}).body["data"]["closeIssue"]["issue"]["state"] == "CLOSED"
    assert [(change["collection"], change["id"]) for change in episode.diff()["changed"]] == [("/graphql/issues", "1")]


def test_a_tool_takes_a_whole_request_only_of_its_own_field():
    episode = environment_of(used_library).episode()
    assert episode.call("books", {"body": {"query": "{ books(limit: 1) { id } }"}}).body["data"]["books"] == [{"id": 1}]
    with pytest.raises(Refusal, match="delete_books"):
        episode.call("books", {"body": {"query": EMPTY_SHELVES}})


@pytest.mark.anyio
async def test_a_server_that_offers_some_tools_runs_no_other_root_field():
    reading = {"query": "{ books { title author { name } } }"}
    async with hosted(environment_of(used_library), tools=("books",)) as http:
        for body in {"query": BOOKS}, {"query": EMPTY_SHELVES}, [reading, {"query": EMPTY_SHELVES}]:
            refused = await http.post(f"/app{Library.PATH}", json=body)
            assert (refused.status_code, refused.headers["statecast-refusal"]) == (501, "unknown_tool")
            assert "does not offer" in refused.json()["errors"][0]["message"]
        assert len((await http.post(f"/app{Library.PATH}", json=reading)).json()["data"]["books"]) == 4


@pytest.mark.parametrize("used", [used_tracker, used_library])
def test_the_copy_gives_back_its_own_recording(used):
    episode = environment_of(used).episode()
    for record in environment_of(used).capture.exchanges:
        assert episode.request(record.method, record.path, record.body).body == record.answer, record.body


def test_strict_serves_a_mutation_that_the_gate_confirms():
    episode = used_tracker().capture.load(strict=True).episode()
    episode.call("close_issue", {"input": {"issueId": issue(1)}})
    assert episode.call("issue", {"id": issue(1), "fields": "state"}).body == {"data": {"issue": {"state": "CLOSED"}}}


@pytest.mark.parametrize(
    ("used", "fresh", "everything"),
    [(used_tracker, Tracker, f"{{ issues {{ nodes {{ {ISSUE} }} }} }}"), (used_library, Library, BOOKS)],
    ids=["tracker", "library"],
)
def test_plain_writes_are_spelled_as_operations_that_do_what_the_recorded_ones_did(used, fresh, everything):
    capture, recorded, spelled = environment_of(used).capture, fresh(), fresh()
    for exchange in capture.exchanges:
        if exchange.body["query"].startswith("mutation"):
            recorded.answer(exchange.body)
            for record in capture.records:
                if record.method != "GET" and record.wire.position == exchange.position:
                    spelled.answer(spell(capture.styles, Request.of(record)).body)
            assert spelled(everything) == recorded(everything), exchange.body


RULES = """
import statecast

rules = statecast.Rules()
rules.tool("POST", "/graphql", operation="closeIssue", name="shut")


@rules.route("POST", "/graphql/issues/{id}/close")
def close(call, store):
    issue = store.get("/graphql/issues", call.path["id"])
    if issue["state"] == "CLOSED":
        return 409, {"message": "Already closed"}
    issue["state"] = "CLOSED"
    store.put("/graphql/issues", issue)
    return 200, issue


@rules.field("/graphql/users", "/name")
def name(user):
    return user["login"].title() + " Example"
"""


def test_a_rules_file_works_on_the_plain_calls(tmp_path):
    (rules := tmp_path / "rules.py").write_text(RULES)
    episode = used_tracker().capture.load(rules=rules).episode()
    closing = {"input": {"issueId": issue(1)}, "fields": "issue { state assignee { name } }"}
    closed = episode.call("shut", closing).body["data"]["closeIssue"]
    assert closed == {"issue": {"state": "CLOSED", "assignee": {"name": "Bo Example"}}}
    assert episode.call("shut", closing).body["errors"][0]["message"] == "Already closed"
    assert episode.tool_for("POST", "/graphql", {"query": CLOSE_ISSUE, "variables": closing}) == "shut"
    rules.write_text(RULES.replace(" Example", " Other"))
    with pytest.raises(RulesError, match="Other"):
        used_tracker().capture.load(rules=rules)


@EVERY_APPLICATION
def test_an_environment_survives_pickling(used):
    environment = environment_of(used)
    first = environment.capture.exchanges[0]
    assert (
        pickle.loads(pickle.dumps(environment)).episode().request("POST", first.path, first.body).body == first.answer
    )


def test_a_state_loads_back_with_its_relations():
    episode = environment_of(used_library).episode()
    episode.call("insert_books_one", {"object": {"title": "Maze", "year": 1962, "author_id": 2}})
    other = environment_of(used_library).episode()
    other.add(episode.get())
    assert other.request("POST", Library.PATH, {"query": BOOKS}).body["data"]["books"][-1]["author"]["name"] == "Borges"


def test_replay_only_gives_back_the_first_answers():
    environment = used_tracker().capture.load(replay_only=True)
    for record in environment.capture.exchanges[:8]:
        assert environment.episode().request("POST", record.path, record.body).body == record.answer
