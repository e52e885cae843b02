import json

import pytest

from statecast.capture import read_capture
from statecast.errors import UsageError
from statecast.live import Exchange, Journal, Request

ORIGIN, TOKEN = "http://127.0.0.1:3000", "tk9f3Qx7Lm2Zp8Rw"


def exchange(url, answer, method="GET", body=None, content_type="", sent=(), received=()):
    request = Request.of(method, url, body, content_type, sent)
    headers = (("content-type", "application/json"), *received)
    return Exchange(ORIGIN, request, 1_800_000_000, 0.01, 200, headers, json.dumps(answer).encode())


def answers(path):
    return [record.answer for record in read_capture([path]).records]


def test_the_file_is_a_capture_after_every_call(tmp_path):
    with Journal(tmp_path / "out.har") as journal:
        assert json.loads(journal.path.read_text())["log"]["entries"] == []
        for count in 1, 2, 3:
            journal.add(exchange(f"/notes/{count}", {"id": count, "text": "line\nand “more”"}))
            assert [answer["id"] for answer in answers(journal.path)] == list(range(1, count + 1))


def test_a_secret_is_taken_out_of_the_calls_that_showed_it_bare(tmp_path):
    with Journal(tmp_path / "out.har") as journal:
        journal.add(exchange(f"/notes/{TOKEN}?x={TOKEN}", {"id": 1, "text": f"use {TOKEN}"}))
        journal.add(exchange("/notes/2", {"id": 2}, sent=[("Authorization", f"Bearer {TOKEN}"), ("If-Match", '"7"')]))
        journal.add(exchange("/notes/3", {"id": 3}, received=[("set-cookie", "sid=abc")]))
    text = journal.path.read_text()
    assert [word for word in (TOKEN, "authorization", "sid=abc", "if-match") if word in text] == ["if-match"]
    assert len(answers(journal.path)) == 3


@pytest.mark.parametrize("content_type", ["application/json", "application/x-www-form-urlencoded"])
@pytest.mark.parametrize("password", ['c0rrect "h0rse" & é', "hunter2", "Bluemountain"])
def test_a_password_is_not_written(tmp_path, content_type, password):
    with Journal(tmp_path / "out.har") as journal:
        journal.add(exchange("/login", {"ok": True}, "POST", {"user": "ada", "password": password}, content_type))
    assert password[:6] not in journal.path.read_text()
    assert read_capture([journal.path]).records[0].body["user"] == "ada"


@pytest.mark.parametrize("lost", [1, 4, 5, 40])
def test_a_file_cut_short_by_a_kill_keeps_its_finished_calls(tmp_path, lost):
    with Journal(tmp_path / "out.har") as journal:
        for number in 1, 2:
            journal.add(exchange(f"/notes/{number}", {"id": number}))
    journal.path.write_bytes(journal.path.read_bytes()[:-lost])
    with Journal(journal.path, resume=True) as resumed:
        resumed.add(exchange("/notes/3", {"id": 3}))
    assert [answer["id"] for answer in answers(journal.path)] == ([1, 3] if lost > 5 else [1, 2, 3])


@pytest.mark.parametrize("resume", [False, True])
def test_another_file_is_never_overwritten(tmp_path, resume):
    (path := tmp_path / "out.har").write_text('{"log": {"entries": []}}')
    with pytest.raises(UsageError, match="another file"):
        Journal(path, resume=resume)
    assert path.read_text() == '{"log": {"entries": []}}'


def test_calls_can_be_written_under_a_captures_origin(tmp_path):
    with Journal(tmp_path / "out.har", origin="https://app.test") as journal:
        journal.add(exchange("/notes/1", {"url": f"{ORIGIN}/notes/1"}))
    assert read_capture([journal.path]).origin == "https://app.test"
    assert answers(journal.path) == [{"url": "https://app.test/notes/1"}]
