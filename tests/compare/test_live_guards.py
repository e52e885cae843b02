"""What `compare --live` must not do to an application that differs from the recorded one."""

import json

import pytest
from builder import Capture
from live.tracker import Tracker, at, recorded

from statecast.cli import main

CAPTURE = recorded(
    "GET /api/projects",
    "GET /api/projects/1",
    ("POST /api/projects", {"name": "Dock", "budget": 5}),
    "GET /api/projects/4",
    ("PATCH /api/projects/4", {"budget": 6}),
    "GET /api/projects/4",
    "DELETE /api/projects/4",
    "GET /api/projects",
    "DELETE /api/projects/5",
)


@pytest.fixture
def compare(tmp_path, capsys):
    def run(site, capture=CAPTURE, *options):
        status = main(["compare", str(capture.save(tmp_path / "app.har")), "--live", site.url, "--yes", *options])
        return status, "".join(capsys.readouterr())

    return run


def with_strangers(site):
    for name in "Theirs", "Also theirs":
        site.answer("POST", "/api/projects", {"name": name})
    return site


def test_the_same_application_agrees(compare):
    with Tracker() as site:
        assert compare(site)[0] == 0


@pytest.mark.parametrize(
    "answer",
    [
        lambda handler: handler.send(302, location="/login"),
        lambda handler: handler.send(201, location="http://[bad/x"),
        lambda handler: handler.send(200, b"<html>", content_type="text/html"),
        lambda handler: handler.send(200, {"errors": ["no"]}),
        lambda handler: handler.send(202, [{"id": 4}, {"id": 5}]),
        lambda handler: handler.send(201, b'{"na', content_length=80),
    ],
)
def test_other_peoples_entities_are_left_alone_when_a_create_shows_no_id(compare, answer):
    with with_strangers(Tracker(at("POST /api/projects", answer))) as site:
        assert compare(site)[0] != 0
    assert site.writes == ["POST /api/projects"]


def test_so_they_are_when_the_recorded_create_showed_none(compare):
    capture = Capture().get("/api/projects", [{"id": 1}]).post("/api/projects", {"name": "Dock"}, status=201)
    capture.get("/api/projects", [{"id": 1}, {"id": 4}]).delete("/api/projects/4")
    with with_strangers(Tracker()) as site:
        compare(site, capture)
    assert site.writes == ["POST /api/projects"]


def test_a_name_that_was_taken_is_not_deleted_afterwards(compare):
    dock = {"name": "dock"}
    capture = Capture().get("/api/tags", [{"name": "a"}, {"name": "b"}]).get("/api/tags/a", {"name": "a"})
    capture.post("/api/tags", dock, dock).get("/api/tags/dock", dock).delete("/api/tags/dock")
    with Tracker(at("POST /api/tags", lambda handler: handler.send(409, {}))) as site:
        compare(site, capture)
    assert site.writes == ["POST /api/tags"]


def test_a_broken_answer_stops_the_run_with_the_call_and_the_verdicts_so_far(compare):
    with Tracker(at("DELETE /api/projects/4", lambda handler: True)) as site:
        status, output = compare(site)
    assert status == 2
    assert "6 calls: 6 equal" in output
    assert "stopped at #6, after 2 writes: DELETE /api/projects/4" in output


def test_a_credential_outside_its_option_is_not_repeated(compare, capsys):
    for words in ["--header", "Authorization:", "Bearer", "sk9f8e7d6c"], ["--headers=Authorization: sk9f8e7d6c"]:
        with Tracker() as site, pytest.raises(SystemExit):
            compare(site, CAPTURE, *words)
        assert "sk9f8e7d6c" not in capsys.readouterr().err


def test_a_difference_that_the_answer_marks_as_a_guess_is_labelled(tmp_path, capsys):
    def note(number, text, digest):
        return {"id": number, "text": text, "weight": digest}

    capture = (
        Capture().get("/notes", [note(1, "first", 83), note(2, "second", 17)]).get("/notes/1", note(1, "first", 83))
    )
    for made in note(3, "third", 41), note(4, "fourth", 29):
        capture.post("/notes", {"text": made["text"]}, made).get(f"/notes/{made['id']}", made)
    probe = Capture().post("/notes", {"text": "new"}, note(3, "new", 70)).get("/notes/3", note(3, "other", 70))
    files = [str(capture.save(tmp_path / "app.har")), "--probe", str(probe.save(tmp_path / "probe.har")), "--json"]
    for options, outcomes in ([], ["labelled", "different"]), (["--strict"], ["declined", "declined"]):
        assert main(["compare", *files, *options]) == 1
        assert [call["outcome"] for call in json.loads(capsys.readouterr().out)["calls"]] == outcomes
