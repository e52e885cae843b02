"""What browsers and proxies add to a capture, and what no copy can model."""

import base64
import gzip
import json
import random
import tracemalloc
import zlib

import brotli
import pytest
import zstandard
from builder import Capture
from serve.harness import hosted
from styles.jobs import NEW, Jobs, job, styles_of, sure

from statecast.report.text import render_text

CODECS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstandard.compress}
CACHE_MARKS = {
    "Chrome": lambda entry: entry.update(_fromCache="disk"),
    "no transfer": lambda entry: entry["response"].update(_transferSize=0),
    "Safari": lambda entry: entry.update(_fetchType="Memory Cache"),
    "a cache entry": lambda entry: entry.update(
        time=0, cache={"beforeRequest": {}}, response=entry["response"] | {"bodySize": 0}
    ),
    "304": lambda entry: entry["response"].update(status=304),
}


@pytest.mark.parametrize("mark", CACHE_MARKS)
def test_an_answer_from_a_cache_is_no_evidence(mark):
    class Caching(Jobs):
        def update(self, id_, **fields):
            old = self.jobs[id_]
            self.get(self.url(super().update(id_, **fields)), old)
            CACHE_MARKS[mark](self.entries[-1])
            return id_

    environment = Caching().session().load(strict=True)
    assert environment.capture.skipped == {"answered from a cache": 4}
    assert sure(environment.episode().request("PATCH", "/api/jobs/4", {"points": 0})) == job(4, points=0)


def test_a_service_worker_may_have_asked_the_application():
    app = Jobs().session()
    app.entries[-1]["response"].update(_transferSize=0, _fetchedViaServiceWorker=True)
    assert app.read().skipped == {}


@pytest.mark.parametrize(
    "buster",
    [
        lambda draw: f"_={1767225600000 + draw.randrange(10**6)}",
        lambda draw: f"r={draw.random()}",
        lambda draw: f"nocache={draw.getrandbits(40):x}",
        lambda draw: f"zx={draw.getrandbits(60):x}",
        lambda draw: f"{draw.random()}",
        lambda draw: f"x={''.join(draw.choices('abcdefgh', k=8))}",
        lambda draw: f"n={draw.randrange(1000)}",
    ],
)
def test_a_cache_buster_is_no_part_of_the_call(buster):
    draw = random.Random(1)

    class Busting(Jobs):
        def record(self, action, id_, fields, status, answer):
            query = f"?{buster(draw)}" if self.method(action) == "GET" else ""
            self.add(self.method(action), self.url(id_) + query, fields, answer, status)

    episode = Busting().episode()
    episode.request("PATCH", "/api/jobs/4", {"points": 0})
    assert sure(episode.request("GET", f"/api/jobs/4?{buster(draw)}")) == job(4, points=0)
    assert sure(episode.call("get_jobs"))[3] == job(4, points=0)


def test_a_key_on_every_read_that_the_answers_show_is_kept():
    capture = Capture()
    for id_ in range(1, 6):
        capture.get(f"/api/jobs/{id_}?at=rev-a{id_}", job(id_, revision=f"rev-a{id_}"))
        capture.get(f"/api/jobs?at=rev-b{id_}", [job(id_, revision=f"rev-b{id_}")])
    assert styles_of(capture) == []


def test_a_key_that_is_new_each_time_but_chooses_the_answer_is_kept():
    capture = Capture()
    for id_ in range(1, 5):
        capture.get(f"/api/jobs?r=7f3a9c{id_}e21", [job(id_)])
    assert styles_of(capture) == []


@pytest.mark.parametrize("status", [307, 308])
def test_a_write_that_was_sent_on_happened_once_with_the_first_hops_body(status):
    class Moved(Jobs):
        def record(self, action, id_, fields, final, answer):
            if fields:
                self.add(self.method(action), self.url(id_), fields, None, status, location=f"{self.url(id_)}/")
            self.add(self.method(action), f"{self.url(id_)}/", None, answer, final)

    assert sure(Moved().episode().request("POST", "/api/jobs", NEW), 201) == {"id": 6, **NEW}


@pytest.mark.anyio
async def test_an_old_address_sends_the_client_on_to_the_new_one():
    class Moved(Jobs):
        def record(self, action, id_, fields, status, answer):
            new = self.url(id_).replace("/api", "/api/v2")
            if fields:
                self.add(self.method(action), self.url(id_), fields, None, 308, location=new)
            self.add(self.method(action), new, None, answer, status)

    environment = Moved().session().load()
    assert {"post_jobs", "patch_jobs_by_id"} < {tool.name for tool in environment.tools}
    async with hosted(environment) as http:
        moved = await http.patch("/app/api/jobs/4", json={"points": 0}, follow_redirects=True)
        assert (moved.history[0].status_code, moved.url.path) == (308, "/app/api/v2/jobs/4")
        assert moved.json() == job(4, points=0)


def packed(data, codec, chunked=False):
    capture = Capture().get("/api/jobs/1", job(1)).get("/api/jobs", [])
    pieces = [base64.b64encode(piece).decode() for piece in ([data[:10], data[10:]] if chunked else [data])]
    response = capture.entries[-1]["response"]
    response["content"] |= {"text": json.dumps(pieces) if chunked else pieces[0], "encoding": "base64"}
    response["headers"].append({"name": "Content-Encoding", "value": codec})
    return capture


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("chunked", [False, True])
def test_a_compressed_answer_is_unpacked(codec, chunked):
    jobs = [job(1), job(2)]
    assert packed(CODECS[codec](json.dumps(jobs).encode()), codec, chunked).read().records[1].answer == jobs


def test_an_array_of_base64_texts_is_an_answer_like_any():
    assert Capture().get("/api/keys", ["AAEC", "AwQF"]).read().records[0].answer == ["AAEC", "AwQF"]


def bomb(codec):
    spaces = b"[" + b" " * 2**26 + b"]"
    return {"br": lambda: brotli.compress(spaces, quality=1), "zstd": lambda: zstandard.compress(spaces)}.get(
        codec, lambda: CODECS[codec](spaces, 1)
    )()


@pytest.mark.parametrize("codec", ["gzip", "br", "zstd"])
def test_a_body_that_unpacks_past_the_limit_is_left_out_in_bounded_memory(codec):
    capture = packed(bomb(codec), codec)
    tracemalloc.start()
    try:
        skipped, peak = capture.read().skipped, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert skipped == {"body past the limit of 8 MiB": 1}
    assert peak < 48 * 2**20


@pytest.mark.anyio
async def test_a_compressed_request_is_read_up_to_the_limit():
    async with hosted(Jobs().session().load()) as http:
        for codec, compress in CODECS.items():
            headers = {"content-type": "application/json", "content-encoding": codec}
            small, large = (compress(json.dumps(NEW | {"title": "x" * size}).encode()) for size in (3, 300_000))
            assert (await http.post("/app/api/jobs", content=small, headers=headers)).json()["title"] == "xxx"
            refused = await http.post("/app/api/jobs", content=large, headers=headers)
            assert refused.text == "resource_constraint: This is a body past the limit of 256 KiB. Send less.\n"


def test_files_sockets_and_streams_are_counted_with_advice():
    upload = '--b\r\nContent-Disposition: form-data; name="f"; filename="a.txt"\r\n\r\nhello\r\n--b--\r\n'
    app = Jobs().session().post("/api/jobs/1/files", upload, {"id": 1})
    app.sent_as("multipart/form-data; boundary=b")
    app.get("wss://app.test/live", None, 101).get("/api/jobs/1/report", "%PDF", content_type="application/pdf")
    inspection = app.get("/api/events", "data: {}\n\n", content_type="text/event-stream").load().inspect()
    counts = {row["what"]: row["count"] for row in inspection["unmodelled"]}
    assert counts == {"WebSocket": 1, "event stream": 1, "file download": 1, "file upload": 1}
    assert "Record a plain read" in render_text(inspection)
