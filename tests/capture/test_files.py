"""Files that cannot be used, and the limits."""

import base64
import gzip
import json
import subprocess
import sys
import zipfile

import pytest
from builder import Capture

from statecast import limits
from statecast.capture import files, read_capture
from statecast.errors import CaptureError

HAR = json.dumps(
    Capture().get("/notes/1", {"id": 1, "title": "Café 🙂"}).get("/notes", []).har(), indent=1, ensure_ascii=False
)


def read(tmp_path, data):
    (tmp_path / "app.har").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_capture([tmp_path / "app.har"])


def summary(capture):
    return capture.evidence_id, [record.answer for record in capture.records]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "the file is empty"),
        (" \n", "the file is empty"),
        ("<html>", "not a HAR file"),
        ("[]", "not a HAR file"),
        ('{"log": {"entries": {}}}', "no array at /log/entries"),
        ('{"log": {"entries": []}}', "has no entries"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a HAR file"),
        (gzip.compress(b"{}", mtime=0), "gzip archive"),
        (b"PK\x03\x04 and no more", "zip is damaged"),
        ('{"log": {\n"entries": [{"a": nope}, {}, {}, {}, {}, {}]}}', "line 2, column 19: not valid JSON"),
        ('{"log": {"entries": [{}, ]}}', "not valid JSON"),
        ('{"log": {"entries": [],}}', "not valid JSON"),
        (HAR + HAR, "more text follows"),
        ('{"log": {"entries": [' + "[" * 100_000, "nesting past the limit"),
        ('{"log": {"entries": [' + "1" * 5000 + "]}}", "thousands of digits"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, data, cause):
    with pytest.raises(CaptureError, match=rf"app\.har: .*{cause}"):
        read(tmp_path, data)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(CaptureError, match=r"gone\.har: cannot be read: No such file"):
        read_capture([tmp_path / "gone.har"])
    with pytest.raises(CaptureError, match="cannot be read"):
        read_capture([tmp_path])


def test_a_file_cut_off_anywhere_says_so(tmp_path):
    for length in range(1, len(HAR), 7):
        with pytest.raises(CaptureError, match=r"line \d+, column \d+: the file is cut off"):
            read(tmp_path, HAR[:length])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_encoding_that_windows_saves_reads_the_same(tmp_path, encoding):
    assert summary(read(tmp_path, HAR.replace("\n", "\r\n").encode(encoding))) == summary(read(tmp_path, HAR))


@pytest.mark.parametrize("size", [1, 2, 7, 64])
def test_where_the_buffer_ends_changes_nothing(tmp_path, monkeypatch, size):
    whole = summary(read(tmp_path, HAR))
    monkeypatch.setattr(files, "_CHUNK", size)
    assert summary(read(tmp_path, HAR)) == whole


def test_a_capture_without_api_traffic_lists_its_origins():
    capture = (
        Capture()
        .get("/", "<p>", content_type="text/html")
        .get("https://cdn.test/a.css", "p{}", content_type="text/css")
    )
    with pytest.raises(CaptureError, match=r"no API traffic.*https://app\.test \(1\), https://cdn\.test \(1\)"):
        capture.read()


def test_a_capture_saved_without_bodies_says_so():
    capture = Capture().get("/notes", [])
    del capture.entries[0]["response"]["content"]["text"]
    with pytest.raises(CaptureError, match=r"body not saved \(1\)\. Save the HAR with its response bodies"):
        capture.read()


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.har").open("wb") as sparse:
        sparse.truncate(limits.CAPTURE_SIZE + 1)
    with pytest.raises(CaptureError, match="limit of 512 MiB"):
        read_capture([tmp_path / "big.har"])


def test_the_limit_on_entries_spans_the_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CAPTURE_ENTRIES", 3)
    read(tmp_path, HAR)
    with pytest.raises(CaptureError, match="limit of 3 entries"):
        read_capture([tmp_path / "app.har"] * 2)


def test_a_zip_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CAPTURE_SIZE", limits.MIB)
    with zipfile.ZipFile(tmp_path / "app.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("har.har", HAR + " " * limits.MIB)
    with pytest.raises(CaptureError, match="limit of 1 MiB"):
        read_capture([tmp_path / "app.zip"])


def test_a_zip_without_a_har_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        archive.writestr("trace.network", "")
    with pytest.raises(CaptureError, match=r"must hold one \.har file"):
        read_capture([tmp_path / "app.zip"])


def packed(capture, size):
    text = base64.b64encode(gzip.compress(b"[" + b" " * (size - 2) + b"]", 1)).decode()
    capture.get("/notes", []).entries[-1]["response"]["content"].update(text=text, encoding="base64")
    return capture


def test_a_large_answer_costs_its_record_packed_or_not():
    capture = packed(packed(Capture(), limits.RESPONSE_BODY), limits.RESPONSE_BODY + 1)
    read = capture.get("/notes", ["x" * limits.RESPONSE_BODY]).read()
    assert (len(read.records), read.skipped) == (1, {"body past the limit of 8 MiB": 2})


def test_a_write_with_a_large_body_stays_without_it():
    record = Capture().post("/notes", {"text": "x" * limits.REQUEST_BODY}, {"id": 1}).read().records[0]
    assert (record.body, record.body_problem) == (None, "body past the limit of 256 KiB")


def test_kept_bodies_are_measured_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_BODIES", limits.MIB)
    with pytest.raises(CaptureError, match="bodies are past the limit of 1 MiB"):
        packed(packed(Capture(), 600_000), 600_000).read()


MEASURE = """
import sys, tracemalloc
from statecast.capture import read_capture
tracemalloc.start()
read_capture(sys.argv[1:])
print(tracemalloc.get_traced_memory()[1])
"""


def test_assets_do_not_pile_up_in_memory(tmp_path):
    capture = Capture().get("/notes", [])
    for number in range(320):
        capture.get(f"/app{number}.js", "x" * 100_000, content_type="text/javascript")
    path = capture.save(tmp_path / "app.har")
    peak = int(subprocess.run([sys.executable, "-c", MEASURE, path], capture_output=True, check=True).stdout)
    assert peak < path.stat().st_size / 4


def test_a_large_file_with_too_many_entries_is_refused_unparsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CAPTURE_ENTRIES", 1)
    monkeypatch.setattr(files, "_WORTH_COUNTING", 0)
    with pytest.raises(CaptureError, match="limit of 1 entries"):
        read(tmp_path, "broken" + HAR)


def test_a_sprawling_value_is_refused_before_it_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", 64)
    monkeypatch.setattr(files, "_MOST_PARTS", 100)
    with pytest.raises(CaptureError, match="not a HAR file: one value has over 100 parts"):
        read(tmp_path, '{"rows": [' + "[]," * 1000)
