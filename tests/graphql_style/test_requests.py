"""The ways to send an operation, and the ones that are refused."""

import hashlib
import json
from urllib.parse import urlencode

import pytest
from builder import Capture
from graphql import build_client_schema, get_introspection_query
from graphql_style.applications import BOOKS, Library, used_library
from graphql_style.twins import environment_of

from statecast import Refusal

PATH = Library.PATH
TITLE = "query Title($id: Int!) { books_by_pk(id: $id) { title } }"
SOLARIS = {"data": {"books_by_pk": {"title": "Solaris"}}}
DELETE = "mutation { delete_books_by_pk(id: 2) { id } }"


@pytest.fixture
def episode():
    return environment_of(used_library).episode()


def persisted(text):
    return {"persistedQuery": {"version": 1, "sha256Hash": hashlib.sha256(text.encode()).hexdigest()}}


def test_a_query_may_come_by_get_and_a_mutation_may_not(episode):
    assert (
        episode.request("GET", f"{PATH}?{urlencode({'query': TITLE, 'variables': json.dumps({'id': 2})})}").body
        == SOLARIS
    )
    with pytest.raises(Refusal, match="POST"):
        episode.request("GET", f"{PATH}?{urlencode({'query': DELETE})}")


def test_operation_name_picks_one_of_several(episode):
    body = {"query": f"query Other {{ authors {{ id }} }} {TITLE}", "variables": {"id": 2}}
    assert episode.request("POST", PATH, body | {"operationName": "Title"}).body == SOLARIS
    with pytest.raises(Refusal, match="operationName"):
        episode.request("POST", PATH, body)


def test_a_batch_runs_in_order_and_a_refusal_undoes_all_of_it(episode):
    title = {"query": TITLE, "variables": {"id": 2}}
    with pytest.raises(Refusal, match="isbn"):
        episode.request("POST", PATH, [{"query": DELETE}, {"query": "{ books { isbn } }"}])
    first, _, last = episode.request("POST", PATH, [title, {"query": DELETE}, title]).body
    assert (first, last) == (SOLARIS, {"data": {"books_by_pk": None}})


def test_batches_gets_and_persisted_queries_are_learned_from():
    app, capture = Library(), Capture()
    insert = {"query": 'mutation { insert_books_one(object: {title: "Eden", year: 1959, author_id: 3}) { id } }'}
    capture.get(
        f"{PATH}?{urlencode({'query': BOOKS, 'extensions': json.dumps(persisted(BOOKS))})}",
        app.answer({"query": BOOKS}),
    )
    capture.post(PATH, [insert, {"query": BOOKS}], [app.answer(insert), app.answer({"query": BOOKS})], 200)
    capture.post(PATH, {"extensions": persisted(BOOKS)}, app.answer({"query": BOOKS}), 200)
    episode = capture.load().episode()
    episode.request("POST", PATH, {"query": insert["query"].replace("Eden", "Golem")})
    books = episode.request("POST", PATH, {"extensions": persisted(BOOKS)}).body["data"]["books"]
    assert [book["title"] for book in books[-2:]] == ["Fiasco", "Golem"]


def test_an_unknown_hash_gets_the_error_at_which_clients_send_the_text(episode):
    body = {"extensions": persisted(TITLE), "variables": {"id": 2}}
    assert episode.request("POST", PATH, body).body["errors"][0]["message"] == "PersistedQueryNotFound"
    assert episode.request("POST", PATH, body | {"query": TITLE}).body == SOLARIS


def test_introspection_is_answered_only_if_it_was_recorded(episode):
    asked = {"query": "{ __schema { queryType { name } } }"}
    with pytest.raises(Refusal, match="introspection"):
        episode.request("POST", PATH, asked)
    app = used_library()
    app(get_introspection_query())
    episode = app.capture.load().episode()
    assert episode.request("POST", PATH, asked).body == app.answer(asked)
    fuller = episode.request("POST", PATH, {"query": get_introspection_query(input_value_deprecation=True)})
    assert "books_by_pk" in build_client_schema(fuller.body["data"]).query_type.fields


def doubling(levels):
    return "".join(f"fragment F{n} on books {{ ...F{n + 1} ...F{n + 1} }} " for n in range(levels))


@pytest.mark.parametrize(
    ("body", "code", "said"),
    [
        ({"query": "{ books { id }"}, "invalid_body", "line 1, column 15"),
        ({"query": "{ books { ...Gone } }"}, "invalid_body", '"Gone" is not defined'),
        ({"query": "{ books { ...A } } fragment A on books { ...A }"}, "invalid_body", "spreads itself"),
        ({"query": "{ books(limit: $n) { id } }"}, "invalid_body", "not declared"),
        ({"query": TITLE}, "invalid_body", "must be given"),
        ({"query": TITLE, "variables": [2]}, "invalid_body", "as an object"),
        ({"query": 7}, "invalid_body", "malformed"),
        ([], "invalid_body", "malformed"),
        ({"query": "{ books }"}, "invalid_body", "needs a selection"),
        ({"query": "{ books { id { id } } }"}, "invalid_body", "is a scalar"),
        ({"query": "{ books { a: id a: title } }"}, "invalid_body", '"a"'),
        ({"query": "{ book { id } }"}, "not_recorded", 'Did you mean "books"'),
        ({"query": "{ books(distinct_on: year) { id } }"}, "not_recorded", "distinct_on"),
        ({"query": "{ books { title(upper: true) } }"}, "not_recorded", "upper"),
        ({"query": "{ books { title @upper } }"}, "not_recorded", "@upper"),
        ({"query": "{ books(limit: -1) { id } }"}, "invalid_argument", "-1"),
        ({"query": "mutation { delete_books_by_pk { id } }"}, "invalid_argument", "needs id"),
        ({"query": "mutation { delete_books_by_pk(id: 1, force: true) { id } }"}, "not_recorded", "force"),
        ({"query": "mutation { insert_books_one(object: {}, on_conflict: {}) { id } }"}, "not_recorded", "on_conflict"),
        ({"query": "mutation { insert_books_one { id } }"}, "invalid_argument", "needs object"),
        ({"query": "subscription { books { id } }"}, "not_modelled", "subscriptions"),
        ({"query": "{ books " + "{ author { books " * 20 + "{ id }" + "} }" * 20 + "}"}, "resource_constraint", "32"),
        ({"query": "{ a " * 5000 + "}" * 5000}, "resource_constraint", "32"),
        ({"query": "{ books(where: " + "[" * 5000 + "]" * 5000 + ") { id } }"}, "resource_constraint", "32"),
        ({"query": "{ books { " + "id " * 20000 + "} }"}, "resource_constraint", "tokens"),
        ({"query": "{ books { id } }" + " " * 140000}, "resource_constraint", "128 KiB"),
        ({"query": "{ books { ...F0 } } fragment F25 on books { id } " + doubling(25)}, "resource_constraint", "5,000"),
        ([{"query": "{ books { id } }"}] * 51, "resource_constraint", "50"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_operation_is_refused_with_its_cause(episode, body, code, said):
    with pytest.raises(Refusal) as raised:
        episode.request("POST", PATH, body)
    assert (raised.value.code, said in raised.value.advice) == (code, True), raised.value


def test_relations_that_lead_in_a_circle_cannot_multiply_an_answer_past_the_limit(episode, monkeypatch):
    monkeypatch.setattr("statecast.capture.styles.graphql.rendering.MOST_ANSWERED", 1000)
    with pytest.raises(Refusal, match="1,000 fields"):
        episode.request("POST", PATH, {"query": "{ books " + "{ author { books " * 12 + "{ id }" + "} }" * 12 + "}"})


@pytest.mark.parametrize("query", ["lamp", "SELECT * FROM notes", '{"match": "lamp"}', "query planning"])
def test_a_search_that_takes_a_query_is_not_graphql(query):
    capture = Capture().post("/api/search", {"query": query}, {"data": {"hits": 1}}, 200)
    assert "GraphQL" not in [style.name for style in capture.read().styles]


def test_what_cannot_be_used_is_counted_with_what_to_do():
    app = used_library()
    app.capture.post(PATH, {"extensions": persisted("unknown")}, {"data": {"books": []}}, 200)
    app.capture.post(PATH, {"query": "{ books {"}, {"errors": [{"message": "Syntax Error"}]}, 400)
    reasons = [reason for reason in app.capture.read().skipped if "GraphQL" in reason]
    assert len(reasons) == 2 and any("record with persisted queries off" in reason for reason in reasons)
