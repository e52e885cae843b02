"""Reading a task, refusing a bad one, and the `grade` command."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from serve.harness import SAMPLE, sample

from statecast.cli import main
from statecast.errors import TaskError
from statecast.grade import load_task
from statecast.values import put

FIXTURE = Path(__file__).parents[1] / "fixtures" / "task-v1.json"
STEP = {"method": "PATCH", "url": "/tasks/2", "body": {"status": "done"}}
TASK = {"prompt": "Close it.", "solution": [STEP]}
LOOSE = {"path": "/tasks", "field": "/status", "match": "text"}


def solved():
    episode = sample().episode()
    episode.request("PATCH", "/tasks/2", {"status": "done"})
    body = {"title": "Write the sitemap", "userId": 2, "points": 3, "status": "todo", "labels": [], "projectId": 1}
    episode.request("POST", "/tasks", body)
    episode.request("POST", "/comments", {"taskId": 2, "userId": 2, "body": "Closed."})
    return episode


def test_the_first_format_still_grades():
    task = load_task(FIXTURE, sample())
    assert task.grade(solved())
    assert not task.grade(task.episode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_task_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "task.json"
    path.write_text(FIXTURE.read_text(), encoding=encoding, newline="\r\n")
    assert load_task(path, sample()).grade(solved())


def test_a_step_may_be_a_whole_url():
    task = load_task(TASK | {"solution": [STEP | {"method": "patch", "url": "http://localhost/tasks/2"}]}, sample())
    assert task.grade(task.episode()).differences[0].path == "/tasks/2"


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"format": "statecast-task/v2", "new": 1}, "/format: should be 'statecast-task/v1'"),
        ({"alow": []}, "/alow: is not a known member"),
        ({"prompt": " "}, "/prompt: must not be empty"),
        ({"solution": [{"url": "/tasks"}]}, "/solution/0/method: is missing"),
        ({"solution": [STEP | {"body": {"points": float("nan")}}]}, "/solution/0/body/points: a number that is not"),
        ({"solution": [STEP | {"url": "/nowhere"}]}, '/solution/0: PATCH "/nowhere": unknown_route'),
        ({"solution": [STEP, STEP | {"url": "/tasks/99"}]}, '/solution/1: PATCH "/tasks/99": was answered with 404'),
        ({"solution": [STEP | {"url": "http://[/"}]}, "/solution/0"),
        ({"solution": [STEP | {"url": "/tasks/{{0/id}}"}]}, "names no earlier step"),
        ({"solution": [STEP, STEP | {"url": "/tasks/{{0/ident}}"}]}, "names nothing in the answer"),
        ({"solution": []}, "doing nothing would pass"),
        ({"solution": [STEP | {"body": {"status": "doing"}}]}, "doing nothing would pass"),
        ({"no_change": True}, "/no_change: is true, but the solution changes the state"),
        ({"loose": [LOOSE | {"field": "/state"}]}, '/loose/0: the solution writes no "/state"'),
        ({"loose": [LOOSE | {"field": "status"}]}, "/loose/0/field: must start with a slash"),
        ({"loose": [LOOSE | {"match": "regex", "value": "("}]}, "not a regular expression"),
        ({"loose": [LOOSE | {"match": "contains", "value": "closed"}]}, "the solution fails its own task"),
        ({"allow": [{"path": "/coments"}]}, "/allow/0/path"),
        ({"state": {"format": "other"}}, "/state: /format"),
        ({"state": "absent.json"}, '/state: "absent.json": cannot be read'),
    ],
)
def test_a_task_that_cannot_be_trusted_is_refused(members, message):
    with pytest.raises(TaskError) as refusal:
        load_task(TASK | members, sample())
    assert message in str(refusal.value)


def test_an_environment_without_state_has_no_tasks():
    with pytest.raises(TaskError, match="no state to grade"):
        load_task(TASK, sample(replay_only=True))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1 column 1"),
        (b'{"prompt": "a",\n}', "line [12] column"),
        (b'{"prompt": "caf\xe9"}', "not JSON"),
        (b'{"prompt": "a", "prompt": "b"}', 'the member "prompt" twice'),
        (b"[" * 100_000, "nested too deeply"),
        (b"[]", "one JSON object"),
    ],
    ids=["empty", "trailing comma", "latin-1", "repeated member", "deep", "array"],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, message):
    (tmp_path / "task.json").write_bytes(content)
    with pytest.raises(TaskError, match=rf"task\.json: .*{message}"):
        load_task(tmp_path / "task.json", sample())


PLACES = [
    *[(name,) for name in ("format", "prompt", "solution", "state", "loose", "allow", "no_change")],
    *[("solution", 1, name) for name in ("method", "url", "body")],
    *[("loose", 0, name) for name in ("path", "field", "match", "value")],
    *[("allow", 0, name) for name in ("path", "change", "field")],
    ("solution", 1, "body", "title"),
]
ODD_TEXT = st.lists(st.sampled_from(["/", "tasks", "{{0", "}}", "*", "%", "?", "[", "\0", "\ud800", "~", "2"])).map(
    "".join
)
ODD = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ODD_TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ODD_TEXT, inner, max_size=2),
    max_leaves=3,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.sampled_from(PLACES), ODD_TEXT | ODD)
def test_whatever_a_member_holds_the_task_works_or_is_a_task_error(place, value):
    try:
        task = load_task(put(json.loads(FIXTURE.read_text()), place, value), sample())
    except TaskError as error:
        assert str(error)
    else:
        assert not task.grade(task.episode())


def grade(state_file, *options):
    return main(["grade", SAMPLE, "--task", str(FIXTURE), "--state", str(state_file), *options])


def test_the_command_exits_with_the_verdict(tmp_path, capsys):
    episode, state = solved(), tmp_path / "state.json"
    state.write_bytes(episode.get_json())
    assert (grade(state), capsys.readouterr().out) == (0, "passed\n")

    episode.request("PATCH", "/tasks/2", {"status": "\x1b[2J\u009b"})
    state.write_bytes(episode.get_json())
    assert grade(state) == 1
    assert capsys.readouterr().out.splitlines() == [
        "failed",
        r'  different: "/tasks/2" has "\u001b[2J\x9b" at "/status", which should be "done"',
    ]
    assert grade(state, "--json") == 1
    result = json.loads(capsys.readouterr().out)
    assert (result["passed"], result["score"], result["differences"][0]["expected"]) == (False, 0.0, "done")


def test_a_state_that_does_not_load_is_bad_input_and_not_a_failed_episode(tmp_path, capsys):
    (tmp_path / "state.json").write_text('{"format": "statecast-state/v1", "entities": [{"collection": "/tasks"}]}')
    assert grade(tmp_path / "state.json") == 2
    assert "state.json: /entities/0" in capsys.readouterr().err
