"""The gql client against /app: it fetches the schema, builds operations from it, pages, and sends a batch."""

import json
from pathlib import Path

from graphql import get_introspection_query
from graphql_style.applications import used_tracker
from interop.peers import _once, quiet_environment, run, virtualenv
from serve.harness import announced, launched

GQL = "gql[requests]==4.0.0"


def test_gql_works_against_the_copy(tmp_path):
    python = _once("gql", [GQL], lambda folder: virtualenv(folder, GQL)) / "bin" / "python"
    tracker = used_tracker()
    tracker(get_introspection_query())
    with launched(
        tracker.capture.save(tmp_path / "tracker.har"), "--http", "--host", "127.0.0.1", "--port", 0
    ) as server:
        url = f"{announced(server)}/app/graphql"
        told = json.loads(
            run(python, Path(__file__).with_name("gql_client.py"), url, env=quiet_environment(NO_PROXY="*"))
        )
    assert told["created"] == {"title": "From gql", "assignee": {"login": "ada"}}
    assert told["titles"] == ["Leak", "Typo", "Slow start", "Dark mode", "Crash", "From gql"]
    assert told["batch"] == [{"viewer": {"name": "Ada Example"}}, {"__typename": "Query"}]
    assert "secretScore" in told["refused"]
