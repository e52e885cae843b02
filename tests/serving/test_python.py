"""Environments and episodes as Python objects."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from serving.samples import NOT_FOUND, ids, note, notebook, state_of

from statecast import UsageError


@pytest.fixture(scope="module")
def environment():
    tagged = {"id": 1, "tags": ["a"]}
    capture = notebook(NOT_FOUND).get("/boxes", [tagged]).get("/boxes/1", tagged).get("/top?n=1", [[1]])
    capture.get("/top?n=2", [[1], [2]]).patch("/boxes/1", {"tags": ["b"]}, tagged | {"tags": ["b"]})
    return capture.get("/boxes/1", tagged | {"tags": ["b"]}).load()


def wreck(value):
    """Empties every container in a value."""
    if isinstance(value, dict | list):
        for member in list(value.values() if isinstance(value, dict) else value):
            wreck(member)
        value.clear()


def answers(episode):
    calls = [("GET", url, None) for url in ("/boxes", "/boxes/1", "/notes/99", "/settings", "/top?n=1")]
    calls += [("PATCH", "/boxes/1", {"tags": ["c"]}), ("POST", "/notes", {"title": "x"})]
    return [episode.request(*call).to_json() for call in calls]


def test_changing_what_was_returned_changes_no_episode(environment):
    def everything():
        episode = environment.episode()
        tools = [tool.definition() for tool in environment.tools]
        return [answers(episode), episode.get(), episode.diff(), environment.inspect(estimate=False), tools]

    expected = repr(everything())
    wreck(everything())
    assert repr(everything()) == expected


def test_changing_a_tools_schema_changes_no_environment(environment):
    expected = [tool.definition() for tool in environment.tools]
    for tool in environment.tools:
        wreck([tool.input_schema, tool.annotations, tool.meta])
    assert [tool.definition() for tool in environment.tools] == expected


@pytest.mark.parametrize(
    "send",
    [
        lambda episode, body: episode.request("PATCH", "/boxes/1", body),
        lambda episode, body: episode.call("patch_boxes_by_id", {"id": 1, "body": body}),
        lambda episode, body: episode.add(state_of({"id": 1} | body, collection="/boxes")),
        lambda episode, body: episode.add(state_of() | {"documents": [{"path": "/settings", "value": body}]}),
    ],
)
def test_changing_what_was_passed_changes_no_episode(environment, send):
    episode, body = environment.episode(), {"tags": ["sent"]}
    send(episode, body)
    before = episode.get_json()
    wreck(body)
    assert episode.get_json() == before and b'["sent"]' in before


def test_an_environment_cannot_be_changed(environment):
    with pytest.raises(AttributeError):
        environment.tools = ()


def test_a_pickled_environment_answers_the_same(environment):
    twin = pickle.loads(pickle.dumps(environment))
    assert answers(twin.episode()) == answers(environment.episode())
    assert (twin.tools, twin.inspect(estimate=False)) == (environment.tools, environment.inspect(estimate=False))


def test_a_pickled_episode_carries_on(environment):
    episode = environment.episode()
    answers(episode)
    twin = pickle.loads(pickle.dumps(episode))
    assert (answers(twin), twin.diff()) == (answers(episode), episode.diff())


def test_forks_and_episodes_share_no_write(environment):
    episode = environment.episode()
    episode.request("DELETE", "/notes/1")
    fork = episode.fork()
    fork.request("DELETE", "/notes/2")
    assert [ids(each, "/notes") for each in (fork, episode, environment.episode())] == [[], [2], [1, 2]]
    assert len(fork.diff()["removed"]) == 2


def test_an_episode_adopts_only_from_its_own_environment(environment):
    episode, other = environment.episode(), environment.episode(state_of(note(7, "x")))
    episode.adopt(other)
    assert ids(episode, "/notes") == [7]
    with pytest.raises(UsageError):
        episode.adopt(notebook().load().episode())


@pytest.mark.parametrize("id_", [1, "1", 1.0])
@pytest.mark.parametrize("body", [{"done": True}, '{"done": true}'])
def test_a_call_takes_numbers_or_text_and_a_body_as_json_text(environment, id_, body):
    assert environment.episode().call("patch_notes_by_id", {"id": id_, "body": body}).body == note(1, "milk", True)


@pytest.mark.parametrize("url", ["/notes/1/", "https://app.test/notes/1", "/notes/1?_=1767225600", "/notes/1#top"])
def test_a_request_takes_a_url_as_a_browser_writes_it(environment, url):
    assert environment.episode().request("get", url).body == note(1, "milk")


def test_an_empty_answer_has_a_null_body(environment):
    answer = environment.episode().request("DELETE", "/notes/1").to_json()
    assert list(answer) == ["status", "content_type", "body", "state", "replay"]
    assert (answer["status"], answer["body"]) == (204, None)


def test_loading_imports_no_server_code(tmp_path):
    script = "import statecast, sys; statecast.load(sys.argv[1]).episode().get(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, notebook().save(tmp_path / "app.har")], capture_output=True)
    imported = set(done.stdout.decode().split())
    assert "statecast.environment" in imported and not imported & {"mcp", "uvicorn", "starlette", "statecast.serve"}


def test_the_example_in_the_manual_runs(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    example, names = Path("docs/state.md").read_text(encoding="utf-8").split("```")[1], {}
    exec(example.removeprefix("python"), names)
    assert names["episode"].get() == names["environment"].episode().get()
