import base64
import gzip
import json
import time
import zlib
from types import SimpleNamespace

import pytest
from live.tracker import Tracker, at

from statecast.errors import UsageError
from statecast.live import Client, Journal, LiveError, NoAnswer, OutOfBudget, Request, client

CREATE = Request.of("POST", "/api/projects", {"name": "Dock"})
READ = Request("GET", "/api/projects/1")


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(client, "time", SimpleNamespace(**vars(time) | {"sleep": slept.append}))
    return slept


def test_a_call_carries_the_given_headers_and_its_body():
    seen = []
    with Tracker(lambda handler: seen.append(handler.headers["x-team"])) as site:
        exchange = Client(site.url, ["X-Team: blue"]).send(CREATE)
    assert (exchange.status, exchange.body, seen) == (201, {"id": 4, "name": "Dock", "budget": 0}, ["blue"])


def test_nothing_goes_to_another_origin():
    with Tracker() as other, Tracker(lambda handler: handler.send(307, location=f"{other.url}/api/projects")) as site:
        live, server = Client(site.url), other.url.removeprefix("http://")
        assert live.send(CREATE).status == 307
        for url in f"{other.url}/api/tasks", f"//{server}/api/tasks", f"{site.url}@{server}/api/tasks", "api/tasks":
            with pytest.raises(LiveError, match="was not sent"):
                live.send(Request("GET", url))
        live.send(Request("GET", f"{site.url}/api/tasks"))
    assert (other.seen, site.seen) == ([], ["POST /api/projects", "GET /api/tasks"])


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_compression_is_undone(encoding, pack):
    with Tracker(lambda handler: handler.send(200, pack(b'{"id":1}'), content_encoding=encoding)) as site:
        assert Client(site.url).send(READ).body == {"id": 1}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda handler: True, "did not answer"),
        (lambda handler: handler.send(200, b'{"id":', content_length=99), "did not answer"),
        (lambda handler: handler.send(200, b"-5\r\nabc", content_length=None, transfer_encoding="chunked"), "did not"),
        (lambda handler: handler.send(200, b"plain", content_encoding="gzip"), "Content-Encoding"),
        (lambda handler: handler.send(200, b"\x0b\x01", content_encoding="compress"), "Content-Encoding"),
        (lambda handler: handler.send(200, gzip.compress(bytes(9 << 20)), content_encoding="gzip"), "8 MiB"),
    ],
)
def test_a_broken_answer_is_an_error_that_names_the_call(answer, cause):
    with Tracker(answer) as site, pytest.raises(NoAnswer, match=f"GET /api/projects/1: .*{cause}"):
        Client(site.url).send(READ)


def test_an_answer_that_never_ends_meets_the_deadline(monkeypatch):
    def drip(handler):
        handler.send(200, content_length=None)
        while handler.wfile.write(b" "):
            time.sleep(0.01)

    monkeypatch.setattr(client, "DEADLINE", 0.2)
    with Tracker(drip) as site, pytest.raises(NoAnswer, match=r"within 0\.2 s"):
        Client(site.url).send(READ)


def test_a_429_is_waited_out_for_as_long_as_it_asks(waits):
    with Tracker(lambda handler: len(handler.server.seen) < 3 and handler.send(429, retry_after=7)) as site:
        assert Client(site.url).send(CREATE).status == 201
    assert (waits, len(site.tables["projects"])) == ([7, 7], 4)


@pytest.mark.parametrize("retry_after", [None, 0, 86400, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_429_that_never_passes_ends_the_run(waits, retry_after):
    with Tracker(lambda handler: handler.send(429, retry_after=retry_after)) as site:
        with pytest.raises(LiveError, match="answers 429"):
            Client(site.url).send(READ)
        assert sum(waits) <= 300


def test_a_503_is_tried_again_only_for_a_read(waits):
    with Tracker(lambda handler: len(handler.server.seen) < 3 and handler.send(503, retry_after=2)) as site:
        live = Client(site.url)
        assert [live.send(CREATE).status, live.send(READ).status, waits] == [503, 200, [2]]


@pytest.mark.parametrize("answer", [lambda handler: True, lambda handler: handler.send(504)])
def test_a_write_of_unknown_outcome_is_never_repeated_even_by_a_later_run(tmp_path, answer):
    with Tracker(at("POST /api/projects", answer)) as site:
        for _ in range(2):
            live = Client(site.url)
            with Journal(tmp_path / "out.har", resume=True) as journal:
                live.record_in(journal)
                with pytest.raises(LiveError, match="may have happened"):
                    live.send(CREATE)
                    live.send(CREATE)
    assert site.writes == ["POST /api/projects"]


def test_the_budget_counts_the_calls_of_earlier_runs(tmp_path):
    with Tracker() as site, pytest.raises(OutOfBudget):
        for _ in range(4):
            live = Client(site.url, max_calls=3)
            with Journal(tmp_path / "out.har", resume=True) as journal:
                live.record_in(journal)
                live.send(READ)
    assert len(site.seen) == 3


@pytest.mark.parametrize(
    ("line", "echo", "secret"),
    [
        ("Authorization: Basic " + base64.b64encode(b"ada:hunter2").decode(), "ada:hunter2", "hunter2"),
        ("X-Api-Key: 839201746512", 839201746512, "839201746512"),
        ("Authorization: Bearer Ab3d/Ef6h+Ij9k==", r'oops "Ab3d\/Ef6h\u002bIj9k=="', "Ij9k"),
        ("Cookie: theme=dark; sid=s3ss10nV4lu3", "/?sid=s3ss10nV4lu3", "s3ss10nV4lu3"),
    ],
)
def test_a_given_credential_is_neither_shown_nor_written(tmp_path, line, echo, secret):
    with Tracker(lambda handler: handler.send(200, {"seen": echo})) as site, Journal(tmp_path / "out.har") as journal:
        live = Client(site.url, [line])
        live.record_in(journal)
        shown = json.dumps(live.hide(live.send(READ).body))
    assert "seen" in shown
    assert secret not in shown + journal.path.read_text()


def test_a_header_that_lost_its_quotes_is_refused():
    with pytest.raises(UsageError, match="in quotes"):
        Client("http://127.0.0.1:3000", ["Authorization:"])
