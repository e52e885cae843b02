import json
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from serve.harness import SAMPLE, data_part, sample, with_comments

from statecast.cli import main


@pytest.fixture
def refusal(capsys, tmp_path, monkeypatch):
    """Runs a command that must exit 2, and gives its one message."""

    def run(*arguments):
        assert main(["serve", *map(str, arguments)]) == 2
        output, errors = capsys.readouterr()
        assert (output, errors.count("\n"), errors[:11]) == ("", 1, "statecast: ")
        return errors

    monkeypatch.chdir(tmp_path)
    return run


def exits(capsys, *arguments):
    with pytest.raises(SystemExit) as caught:
        main(arguments)
    return caught.value.code, "".join(capsys.readouterr())


def test_version(capsys):
    assert exits(capsys, "--version") == (0, f"statecast {version('statecast')}\n")


@pytest.mark.parametrize("command", ["", "serve", "inspect", "compare", "grade", "export"])
def test_help_has_examples(capsys, command):
    status, text = exits(capsys, *command.split(), "--help")
    assert status == 0
    assert f"  statecast {command}" in text.partition("\nexamples:\n")[2]


@pytest.mark.parametrize("content", [None, b"", Path(SAMPLE).read_bytes()[:5000], b'{"not": "a HAR"}'], ids=range(4))
def test_a_missing_empty_cut_off_or_foreign_file_is_named(refusal, content):
    if content is not None:
        Path("mine.har").write_bytes(content)
    assert "mine.har" in refusal("mine.har")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--port 1", "--port needs --http"),
        ("--ray local", "--ray needs --http"),
        ("--http --shards 2", "--shards needs --ray"),
        ("--token=", "the token is empty"),
        ("--tools get_nothing*", "matches no served tool"),
        ("--allow-uri /data", "file:///data/"),
        ("--allow-host *.test", "one host's name"),
        ("--state none.json", "none.json: cannot be read"),
        ("--state cut.json", "cut.json: not JSON: Expecting value: line 1 column 11"),
        ("--state other.json", "other.json: /format"),
        ("--save-state none/end.json", "cannot be written"),
        ("--save-state .", "not a regular file"),
        ("--replay-only --save-state end.json", "only replays"),
    ],
)
def test_an_option_that_cannot_work_is_refused_at_launch(refusal, arguments, cause):
    Path("cut.json").write_text('{"format":')
    Path("other.json").write_text('{"format": "other"}')
    assert cause in refusal(SAMPLE, *arguments.split())


@pytest.mark.parametrize("option", ["--port=65536", "--max-episodes=0", "--episode-idle=nan", "--episode-idle=0"])
def test_numbers_are_checked(capsys, option):
    status, text = exits(capsys, "serve", SAMPLE, option)
    assert status == 2
    assert f"argument {option.partition('=')[0]}" in text


def test_a_port_that_is_taken_or_misspelled_is_named(refusal, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on 127.0.0.1 port {port}" in refusal(SAMPLE, "--http", "--port", port)
    monkeypatch.setenv("MCP_PORT", "http")
    assert "MCP_PORT" in refusal(SAMPLE, "--http")


def test_an_error_shows_the_control_characters_of_a_state_as_text(refusal):
    Path("odd.json").write_text(json.dumps({"format": "statecast-state/v1", "\x1b]0;title\x07\x9b": 1}))
    message = refusal(SAMPLE, "--state", "odd.json")
    assert "]0;title" in message
    assert message.strip().isprintable()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_grade_that_cannot_be_written_is_an_error_and_no_failure(tmp_path):
    """The task starts from a saved `data/get` answer, as `--state` may."""
    saved = {"jsonrpc": "2.0", "id": 1, "result": data_part(with_comments(sample().episode().get(), 1))}
    (tmp_path / "state.json").write_text(json.dumps(saved))
    task = {"prompt": "Change nothing.", "solution": [], "no_change": True, "state": "state.json"}
    (tmp_path / "task.json").write_text(json.dumps(task))
    grade = [sys.executable, "-m", "statecast", "grade", SAMPLE, "--task", "task.json", "--state", "state.json"]
    with open("/dev/full", "w") as full:
        run = subprocess.run(grade, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (run.returncode, run.stderr) == (2, "statecast: [Errno 28] No space left on device\n")
