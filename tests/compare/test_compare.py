import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from builder import ORIGIN, Capture
from serve.harness import SAMPLE

from statecast.cli import main

TOKEN, KEY = "tk9f3Qx7Lm2Zp8Rw", "k3yV4lu3Xy9Qz001"
OLD = "2025-03-01T09:00:00Z"


def note(number, text, at=OLD, origin=ORIGIN, **more):
    return {"id": number, "text": text, "url": f"{origin}/notes/{number}/", "created": at} | more


FIRST, SECOND = note(1, "first"), note(2, "second")


@pytest.fixture
def capture(tmp_path):
    third = note(3, "third", "2026-01-01T00:00:20Z")
    recorded = Capture().get("/notes/", [FIRST, SECOND], headers={"X-Api-Key": KEY}).get("/notes/1/", FIRST)
    recorded.post("/notes/", {"text": "third"}, third).get("/notes/3/", third)
    recorded.patch("/notes/3/", {"text": "edited"}, third | {"text": "edited"})
    recorded.get("/notes/3/", third | {"text": "edited"})
    recorded.delete("/notes/3/").get("/notes/3/", {"error": "no note 3"}, status=404).get("/notes/", [FIRST, SECOND])
    return recorded.save(tmp_path / "app.har")


@pytest.fixture
def compared(capture, tmp_path, capsys):
    """Each call's outcome, followed by the places that differ."""

    def outcomes(probe, *options):
        status = main(["compare", str(capture), "--probe", str(probe.save(tmp_path / "probe.har")), "--json", *options])
        calls = json.loads(capsys.readouterr().out)["calls"]
        assert status == any(call["outcome"] != "equal" for call in calls)
        return [" ".join([call["outcome"], *(found["pointer"] for found in call["differences"])]) for call in calls]

    return outcomes


def test_a_capture_agrees_with_itself(capsys):
    assert main(["compare", SAMPLE, "--probe", SAMPLE]) == 0
    assert capsys.readouterr().out == "82 calls: 82 equal, 0 different, 0 labelled, 0 declined, 0 skipped\n"


def test_generated_ids_and_clocks_are_paired(compared):
    new = note(57, "new", "2027-06-01T12:00:00Z")
    probe = Capture().post("/notes/", {"text": "new"}, new).get("/notes/57/", new).get("/notes/", [FIRST, SECOND, new])
    probe.delete("/notes/57/").get("/notes/57/", {"error": "no note 57"}, status=404)
    assert compared(probe) == ["equal"] * 5


def test_a_paired_id_is_translated_in_references_and_not_in_other_numbers(tmp_path, capsys):
    project = {"name": "Dock", "ownerId": 1, "budget": 5, "status": "active"}
    todo = {"title": "Dredge", "userId": 1, "points": 40, "status": "todo", "labels": [], "projectId": 40}
    probe = Capture().post("/projects", project, project | {"id": 40}).post("/tasks", todo, todo | {"id": 90})
    probe.get("/projects/40/tasks", [todo | {"id": 90}]).get("/tasks/90", todo | {"id": 90, "points": 6})
    assert main(["compare", SAMPLE, "--probe", str(probe.save(tmp_path / "probe.har"))]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "#3 different: GET /tasks/90",
        "    /body/points: the application has 6, the environment 40",
        "4 calls: 3 equal, 1 different, 0 labelled, 0 declined, 0 skipped",
    ]


@pytest.mark.parametrize(
    ("url", "answer", "status", "expected"),
    [
        ("/notes/1/", FIRST | {"text": "other", "pinned": True}, 200, "different /body/text /body/pinned"),
        ("/notes/1/", FIRST | {"created": "2027-06-01T12:00:00Z"}, 200, "different /body/created"),
        ("/notes/1/", {"error": "gone"}, 404, "different /status"),
        ("/notes/", [SECOND, FIRST], 200, "different /body"),
        ("/notes/", [FIRST], 200, "different /body"),
        ("/folders/", [], 200, "declined"),
    ],
)
def test_each_difference_is_reported(compared, url, answer, status, expected):
    assert compared(Capture().get("/notes/2/", SECOND).get(url, answer, status)) == ["equal", expected]


def test_a_clock_in_another_format_differs(compared):
    probe = Capture().post("/notes/", {"text": "new"}, note(3, "new", "2027-06-01 12:00:00"))
    assert compared(probe) == ["different /body/created"]


def test_a_member_can_be_ignored(compared):
    assert compared(Capture().get("/notes/1/", FIRST | {"trace": "x1"}), "--ignore", "trace") == ["equal"]


def test_the_id_of_a_declined_create_never_reaches_another_entity(compared):
    odd, new = note(3, "odd", pinned=True), note(4, "new", "2027-06-01T12:00:00Z")
    probe = Capture().post("/notes/", {"text": "odd", "pinned": True}, odd).post("/notes/", {"text": "new"}, new)
    probe.delete("/notes/3/").get("/notes/4/", new)
    assert compared(probe, "--strict") == ["declined", "equal", "declined", "equal"]


def test_a_probe_from_another_address_is_read_and_its_secrets_are_not_shown(capture, tmp_path, capsys):
    origin = "http://localhost:8000"
    probe = Capture(origin).get("/notes/2/", note(2, "second", origin=origin), headers={"Cookie": f"sid={TOKEN}"})
    probe.get(f"/notes/1/?access_token={TOKEN}", {"id": 1}).get("/notes/1/", FIRST | {"owner": f"{TOKEN} and {KEY}"})
    for options in ([], ["--json"], ["--keep-secrets"]):
        assert main(["compare", str(capture), "--probe", str(probe.save(tmp_path / "probe.har")), *options]) == 1
        output = "".join(capsys.readouterr())
        assert "/body/owner" in output and "#0" not in output
        assert TOKEN not in output and KEY not in output


class Notes(BaseHTTPRequestHandler):
    """The recorded application on another day: its ids go on from 70, and its paths need their slash."""

    def answer(self):
        site, number = self.server, self.path.split("/")[2]
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        site.seen.append((self.command, self.path, self.headers["Authorization"]))
        if self.command == "POST":
            site.notes["70"] = note(70, sent["text"], "2027-06-01T12:00:00Z", site.url)
            status, body = site.create_status, site.notes["70"]
        elif not number:
            status, body = 200, list(site.notes.values())
        elif number not in site.notes:
            status, body = 404, {"error": "no such note"}
        elif self.command == "DELETE":
            status, body = 204, site.notes.pop(number) and None
        else:
            site.notes[number] |= sent
            status, body = 200, site.notes[number]
        self.send_response(status)
        if status == 302:
            self.send_header("Location", f"{site.url}/elsewhere/")
        self.end_headers()
        self.wfile.write(b"" if body is None else json.dumps(body).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def application(create_status=201):
    with HTTPServer(("127.0.0.1", 0), Notes) as site:
        site.url, site.seen, site.create_status = f"http://127.0.0.1:{site.server_port}", [], create_status
        site.notes = {"1": note(1, "first", origin=site.url), "2": note(2, "second", origin=site.url)}
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        try:
            yield site
        finally:
            site.shutdown()


def live(capture, url, *options):
    return main(["compare", str(capture), "--live", url, *options])


def test_nothing_is_sent_without_yes(capture, capsys):
    with application() as site:
        assert live(capture, site.url) == 2
    assert site.seen == []
    assert "3 of them writes" in capsys.readouterr().err


def test_live_calls_carry_the_header_and_the_live_ids(capture, capsys):
    with application() as site:
        assert live(capture, site.url, "--yes", "--header", f"Authorization: Bearer {TOKEN}") == 0
    assert [call[:2] for call in site.seen if call[0] != "GET"] == [
        ("POST", "/notes/"),
        ("PATCH", "/notes/70/"),
        ("DELETE", "/notes/70/"),
    ]
    assert {call[2] for call in site.seen} == {f"Bearer {TOKEN}"}
    assert "writes" in capsys.readouterr().err


def test_a_failed_live_create_keeps_later_writes_off_its_recorded_id(capture):
    with application(create_status=403) as site:
        site.notes["3"] = note(3, "somebody else's")
        assert live(capture, site.url, "--yes") == 1
    assert [call for call in site.seen if "3" in call[1]] == []


def test_a_redirect_is_an_answer_and_is_not_followed(capture, capsys):
    with application(create_status=302) as site:
        assert live(capture, site.url, "--yes") == 1
    assert "the application has 302" in capsys.readouterr().out
    assert [call for call in site.seen if "elsewhere" in call[1]] == []


def test_no_secret_in_a_live_answer_is_shown(capture, capsys):
    minted = "m1nt3dV4lu3Xy9Qz"
    with application() as site:
        site.notes["1"] |= {"echo": f"{'.' * 90} {TOKEN}", "recorded": KEY, "pin": "plainword", "bare": minted}
        site.notes["2"] |= {"api_key": minted}
        headers = ["--header", f"Authorization: Bearer {TOKEN}", "--header", "X-Pin: plainword"]
        for options in ([], ["--json"]):
            assert live(capture, site.url, "--yes", *headers, *options) == 1
            output = "".join(capsys.readouterr())
            assert "/body/echo" in output
            assert [secret for secret in (TOKEN, KEY, minted, "plainword") if secret[:6] in output] == []


def test_bad_options_are_refused_without_repeating_them(capture, capsys):
    with application() as site:
        for url, options in [
            (site.url, ["--header", f"Bearer {TOKEN}"]),
            (site.url, ["--header", f"A: b\r\nC: {TOKEN}"]),
            (site.url.replace("//", f"//ada:{TOKEN}@"), []),
            (f"{site.url}/?token={TOKEN}", []),
            (site.url.removeprefix("http://"), []),
        ]:
            assert live(capture, url, "--yes", *options) == 2
            assert TOKEN not in capsys.readouterr().err
    assert site.seen == []
    assert main(["compare", str(capture)]) == 2


def test_an_application_that_hangs_up_is_bad_input(capture, capsys, monkeypatch):
    monkeypatch.setattr(Notes, "do_GET", lambda self: None)
    with application() as site:
        assert live(capture, site.url, "--yes") == 2
    assert "did not answer" in capsys.readouterr().err
