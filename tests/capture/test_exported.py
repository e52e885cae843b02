"""An exported capture reads back as its source."""

import dataclasses
import json
from pathlib import Path

import pytest
from builder import Capture

from statecast.capture import read_capture, write_har
from statecast.errors import CaptureError

ROOT = Path(__file__).parents[2]


def awkward():
    capture = Capture().get("/app.js", "x", content_type="text/javascript")
    capture.get("/kv/colour?a=1&a=x%26y&flag", {"token": "xk29aa77bb"}, at=50, headers={"Cookie": "sid=zz77bb11cc"})
    capture.get("/kv/size", "no such key", 404, at=20).put("/kv/size", "12", "ok", location="/kv/size")
    capture.put("/kv/a", {"n": 2**70}, {"n": 2**70}).delete("/kv/b//", status=0).post("/kv/search", {}, [], 200)
    return capture.put("/kv/c", "[1", "<p>", 500, content_type="text/html")


def reread(har, tmp_path, **options):
    (tmp_path / "other.har").write_text(json.dumps(har))
    return read_capture([tmp_path / "other.har"], **options)


def test_a_capture_reads_back_equal(tmp_path):
    source = awkward().read(routes=["/kv/{key}", "/kv/search"])
    assert dataclasses.asdict(reread(write_har(source), tmp_path)) == dataclasses.asdict(source)


def test_a_capture_without_times_reads_back_equal(tmp_path):
    capture = awkward()
    del capture.entries[1]["startedDateTime"]
    source = capture.read()
    assert dataclasses.asdict(reread(write_har(source), tmp_path)) == dataclasses.asdict(source)


@pytest.mark.parametrize("sample", sorted((ROOT / "captures").glob("*.har")), ids=lambda path: path.stem)
def test_a_sample_reads_back_equal(sample, tmp_path):
    har = write_har(read_capture([sample]))
    assert write_har(reread(har, tmp_path)) == har


def test_an_export_of_the_first_format_still_opens():
    capture = read_capture([ROOT / "tests/fixtures/exported-capture-v1.har"])
    assert dataclasses.asdict(capture) == dataclasses.asdict(awkward().read(routes=["/kv/{key}", "/kv/search"]))


def test_only_the_content_type_and_the_location_are_written():
    entries = write_har(awkward().read())["log"]["entries"]
    names = {
        header["name"] for entry in entries for side in ("request", "response") for header in entry[side]["headers"]
    }
    assert names == {"content-type", "location"}


def test_a_route_option_applies_to_an_export(tmp_path):
    capture = reread(write_har(awkward().read()), tmp_path, routes=["/kv/{name}"])
    assert capture.routes[0].template == "/kv/{name}"


@pytest.mark.parametrize(
    ("damage", "pointer"),
    [
        (lambda log: log["_statecast"].update(write_clock="soon"), "/log/_statecast"),
        (lambda log: log["_statecast"].update(routes=["{"]), "/log/_statecast"),
        (lambda log: log["entries"][1].pop("_ordinal"), "/log/entries/1"),
        (lambda log: log["entries"][1]["request"].update(url="https://app.test/elsewhere"), "/log/entries/1"),
    ],
)
def test_an_edited_export_is_refused_with_the_place(tmp_path, damage, pointer):
    har = write_har(awkward().read())
    damage(har["log"])
    with pytest.raises(CaptureError, match=f"{pointer}: not as"):
        reread(har, tmp_path)
