"""`statecast record` between a real client and a small application, both on loopback."""

import gzip
import json
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from live.tracker import Tracker, at

import statecast
from statecast.cli import main
from statecast.live import Client, Journal
from statecast.record import proxy
from statecast.record.recorder import Recorder
from statecast.serve.listeners import bind, url_of

TOKEN = "tk9f3Qx7Lm2Zp8Rw"


def calls(path):
    entries = json.loads(path.read_text())["log"]["entries"]
    return [
        f"{e['request']['method']} /{e['request']['url'].split('/', 3)[3]} {e['response']['status']}" for e in entries
    ]


@pytest.fixture
def recording(tmp_path):
    @contextmanager
    def start(odd=lambda handler: None, read_back=True):
        said, out = [], tmp_path / "out.har"
        with Tracker(odd) as site, Journal(out) as journal, start_blocking_portal() as portal:
            client, listener = Client(site.url), bind("127.0.0.1", 0)
            recorder = Recorder(client, journal, lambda _: None, read_back=read_back)
            url = url_of(listener)
            serving = portal.start_task_soon(proxy.Proxy(client, recorder, said.append).serve, listener)
            try:
                with httpx.Client(base_url=url, trust_env=False, verify=False) as user:
                    yield SimpleNamespace(site=site, user=user, url=url, out=out, said=said)
            finally:
                assert serving.cancel(), serving.exception()

    return start


@contextmanager
def command(site, out, *options):
    line = [sys.executable, "-m", "statecast", "record", site.url, "--out", str(out), "--port", "0", *options]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"Use (\S+)", process.stderr.readline())[1]
            with httpx.Client(base_url=url, trust_env=False, verify=False) as user:
                yield process, user
        finally:
            process.kill()


def test_a_hasty_users_writes_are_confirmed_as_they_go_and_served_after_ctrl_c(tmp_path):
    with Tracker() as site, command(site, tmp_path / "out.har") as (process, user):
        for name in "Dock", "Ferry":
            key = user.post("/api/projects", json={"name": name, "budget": len(name) * 70}).json()["id"]
            user.patch(f"/api/projects/{key}", json={"budget": len(name) * 11})
            user.delete(f"/api/projects/{key}")
        assert any("confirmed  POST /api/projects" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "3 of 3 writes are confirmed" in process.stderr.read()
        assert process.wait() == 0
    episode = statecast.load(tmp_path / "out.har").episode()
    episode.request("POST", "/api/projects", {"name": "Slip", "budget": 1})
    assert [row["name"] for row in episode.request("GET", "/api/projects").body] == ["Harbour", "Atlas", "Mill", "Slip"]


def test_a_kill_loses_no_finished_call_and_the_recording_can_go_on(tmp_path):
    with Tracker() as site:
        for key, options in (1, []), (2, ["--append"]):
            with command(site, tmp_path / "out.har", *options) as (_, user):
                user.get(f"/api/tasks/{key}")
    assert calls(tmp_path / "out.har") == ["GET /api/tasks/1 200", "GET /api/tasks/2 200"]


def test_the_item_and_its_list_are_read_around_each_write(recording):
    with recording() as it:
        it.user.patch("/api/tasks/2", json={"status": "open"})
        it.user.delete("/api/tasks/2")
        it.user.post("/api/projects", json={"name": "Dock"})
    assert calls(it.out) == [
        *("GET /api/tasks/2 200", "GET /api/tasks 200", "PATCH /api/tasks/2 200"),
        *("GET /api/tasks/2 200", "GET /api/tasks 200", "DELETE /api/tasks/2 204"),
        *("GET /api/tasks/2 404", "GET /api/tasks 200"),
        *("GET /api/projects 200", "POST /api/projects 201", "GET /api/projects/4 200", "GET /api/projects 200"),
    ]


def test_reading_back_can_be_turned_off(recording):
    with recording(read_back=False) as it:
        it.user.delete("/api/tasks/2")
    assert it.site.seen == ["DELETE /api/tasks/2"]


@pytest.mark.parametrize("path", ["/api/tasks/2/cancel", "/api/tasks/2/ship", "/api/logout", "/api/tasks/delete"])
def test_the_path_of_an_action_is_never_read(recording, path):
    with recording(at(f"POST {path}", lambda handler: handler.send(200, {"id": 9}))) as it:
        it.user.post(path)
    assert [call for call in it.site.seen if path in call] == [f"POST {path}"]


def test_a_link_to_another_origin_is_not_read(recording):
    with Tracker() as other:
        with recording(at("POST /api/notes", lambda h: h.send(201, location=f"{other.url}/api/tasks/1"))) as it:
            assert it.user.post("/api/notes", json={}).headers["location"] == f"{other.url}/api/tasks/1"
        assert other.seen == []
    assert calls(it.out) == ["POST /api/notes 201"]


def test_only_its_own_address_is_served(recording):
    with Tracker() as other, recording() as it:
        assert it.user.get("/api/tasks", headers={"host": "app.test"}).status_code == 421
        with httpx.Client(proxy=it.url, verify=False) as forwarded:
            assert forwarded.get(f"{other.url}/api/tasks").status_code == 400
        assert other.seen == it.site.seen == []


def test_a_login_with_a_redirect_and_a_cookie_works_and_leaves_no_secret(recording):
    def guard(handler):
        if handler.call == "POST /login":
            assert handler.headers["origin"] == handler.server.url
            cookie = f"sid={TOKEN}; Domain=app.test; Secure; HttpOnly"
            return handler.send(303, location=f"{handler.server.url}/api/tasks/1", set_cookie=cookie)
        return handler.headers["cookie"] != f"sid={TOKEN}" and handler.send(401, {"error": "log in"})

    with recording(guard) as it:
        form = {"user": "ada", "password": "Bluemountain"}
        answer = it.user.post("/login", data=form, headers={"origin": it.url}, follow_redirects=True)
        assert (answer.status_code, str(answer.url)) == (200, f"{it.url}/api/tasks/1")
        it.user.patch("/api/tasks/1", json={"title": f"copy {TOKEN}"})
    assert not [call for call in calls(it.out) if call.endswith("401")]
    assert not re.search(f"{TOKEN}|Bluemountain", it.out.read_text())


def test_a_session_that_a_read_back_renews_reaches_the_client(recording):
    def rotate(handler):
        count = len(handler.server.seen)
        is_current = count == 1 or handler.headers["cookie"] == f"turn={count - 1}"
        return handler.send(*handler.real(), set_cookie=f"turn={count}; Path=/") if is_current else handler.send(401)

    with recording(rotate) as it:
        assert [it.user.delete(f"/api/tasks/{key}").status_code for key in (1, 2)] == [204, 204]


def test_a_compressed_answer_is_recorded_plain_and_its_links_lead_to_the_proxy(recording):
    def packed(handler):
        body = json.dumps({"next": f"{handler.server.url}/api/tasks?page=2"}).encode()
        return handler.send(200, gzip.compress(body), content_encoding="gzip")

    with recording(packed) as it:
        assert it.user.get("/api/tasks").json() == {"next": f"{it.url}/api/tasks?page=2"}
    assert statecast.load(it.out).capture.records[0].answer == {"next": f"{it.site.url}/api/tasks?page=2"}


def test_the_body_of_a_delete_is_passed_on_and_kept(recording):
    with recording(at("DELETE /api/tasks", lambda handler: handler.send(200, handler.data))) as it:
        assert it.user.request("DELETE", "/api/tasks", json={"ids": [1, 2]}).json() == {"ids": [1, 2]}
    assert [r.body for r in statecast.load(it.out).capture.records if r.method == "DELETE"] == [{"ids": [1, 2]}]


def test_assets_pass_unchanged_and_unrecorded(recording):
    picture = bytes(range(256)) * 40_000
    with recording(lambda handler: handler.send(200, picture, content_type="image/png")) as it:
        assert it.user.get("/logo.png").content == picture
    assert calls(it.out) == []


@pytest.mark.parametrize(("kind", "kept"), [("text/event-stream", []), ("application/json", ["GET /feed 200"])])
def test_a_stream_arrives_before_it_ends(recording, monkeypatch, kind, kept):
    def feed(handler):
        handler.send(200, b"[1,\n", content_type=kind, content_length=None)
        return arrived.wait(10) and handler.wfile.write(b"2]\n")

    arrived = threading.Event()
    monkeypatch.setattr(proxy, "PATIENCE", 0.05)
    with recording(feed) as it, it.user.stream("GET", "/feed") as answer:
        assert [(line, arrived.set())[0] for line in answer.iter_lines()] == ["[1,", "2]"]
    assert calls(it.out) == kept


def test_a_websocket_is_a_tunnel(recording):
    def echo(handler):
        assert handler.headers["upgrade"] == "websocket"
        handler.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
        return handler.wfile.write(handler.rfile.read(4)[::-1])

    with recording(echo) as it, socket.create_connection(("127.0.0.1", it.user.base_url.port), 10) as user:
        user.sendall(b"GET /ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
        assert user.recv(4096).startswith(b"HTTP/1.1 101")
        user.sendall(b"\x81\x02hi")
        assert user.recv(4096) == b"ih\x02\x81"
    assert calls(it.out) == []


def test_a_write_that_gets_no_answer_is_a_502_and_is_kept_as_unanswered(recording):
    with recording(at("DELETE /api/tasks/1", lambda handler: True), read_back=False) as it:
        assert it.user.delete("/api/tasks/1").status_code == 502
        assert it.user.get("/api/tasks/2").status_code == 200
    assert calls(it.out) == ["DELETE /api/tasks/1 0", "GET /api/tasks/2 200"]
    assert "DELETE /api/tasks/1" in it.said[0]


def test_an_answer_from_the_clients_cache_is_read_afresh(recording):
    with recording(lambda handler: handler.headers["if-none-match"] and handler.send(304)) as it:
        headers = {"if-none-match": '"1"', "accept": "application/json"}
        assert it.user.get("/api/tasks/1", headers=headers).status_code == 304
    assert calls(it.out)[-1] == "GET /api/tasks/1 200"


def test_an_existing_file_is_not_overwritten(tmp_path, capsys):
    (out := tmp_path / "out.har").write_text("mine")
    with Tracker() as site:
        assert main(["record", site.url, "--out", str(out), "--port", "0"]) == 2
    assert (out.read_text(), "would be lost" in capsys.readouterr().err) == ("mine", True)
