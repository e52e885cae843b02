"""The quirks of browsers and proxies: each must read as the clean entry would."""

import base64
import gzip
import json
import zipfile
import zlib

import pytest
from builder import START, Capture

from statecast.capture import read_capture

NOTE = {"id": 1, "title": "Café"}
TEXT = json.dumps(NOTE)


def b64(data):
    return base64.b64encode(data).decode()


def with_second(*, method="GET", request=None, response=None, content=None, **entry):
    """A clean read, then a record on the same route with these members replaced."""
    capture = Capture().get("/notes/0", {"id": 0}).add(method, "/notes/1", None, NOTE)
    second = capture.entries[1]
    second["response"]["content"].update(content or {})
    second["request"].update(request or {})
    second["response"].update(response or {})
    second.update(entry)
    return capture


def headers(**named):
    return {"headers": [{"name": name.replace("_", "-"), "value": value} for name, value in named.items()]}


PACKED = gzip.compress(TEXT.encode(), mtime=0)
SAME_ANSWER = {
    "base64": {"content": {"text": b64(TEXT.encode()), "encoding": "base64"}},
    "base64 said of plain text": {"content": {"encoding": "base64"}},
    "encoding utf-8": {"content": {"encoding": "utf-8"}},
    "header kept on a decoded body": {"response": headers(Content_Encoding="br")},
    "gzip in hex chunks": {"content": {"text": json.dumps([PACKED[:9].hex(), PACKED[9:].hex()]), "_isBinary": True}},
    "gzip in base64": {"content": {"text": b64(PACKED), "encoding": "base64"}},
    "deflate": {
        "content": {"text": b64(zlib.compress(TEXT.encode())), "encoding": "base64"},
        "response": headers(Content_Encoding="deflate"),
    },
    "guard against script inclusion": {"content": {"text": ")]}',\n" + TEXT}},
    "loop against script inclusion": {"content": {"text": "for (;;);" + TEXT}},
    "byte order mark in the body": {"content": {"text": "\ufeff" + TEXT}},
    "size 0": {"content": {"size": 0}},
    "no type at all": {"content": {"mimeType": None}, "response": {"headers": None}},
    "plain text that parses": {"response": headers(Content_Type="text/plain")},
    "a +json type": {"response": headers(CONTENT_TYPE="application/vnd.api+json")},
    "header values in an array": {"response": headers(content_type=["application/json"], vary=["a", "b"])},
    "304 with its body": {"response": {"status": 304}},
    "nulls": {"response": {"redirectURL": None, "_error": None, "cookies": None}, "time": None, "cache": None},
    "time -1": {"time": -1},
    "postData on a GET": {"request": {"postData": {"mimeType": "", "text": ""}}},
    "default port and upper-case host": {"request": {"url": "https://APP.test:443/notes/1#top"}},
    "conditional": {"request": {**headers(If_None_Match='"abc"'), "httpVersion": ""}},
}


@pytest.mark.parametrize("quirk", SAME_ANSWER)
def test_a_quirk_reads_as_the_clean_entry(quirk):
    record = with_second(**SAME_ANSWER[quirk]).read().records[1]
    assert (record.path, record.status, record.answer, record.body) == ("/notes/1", 200, NOTE, None)
    assert record.end >= record.start


UNUSABLE = [
    ("body not saved", {"content": {"text": None, "comment": "Nicht enthalten"}}),
    ("body not saved", {"content": {"text": ""}}),
    ("body truncated", {"content": {"text": TEXT[:9]}}),
    ("body truncated", {"content": {"text": b64(PACKED[:-12]), "encoding": "base64"}}),
    ("body is not JSON", {"content": {"text": "{'id': 1}", "size": 9}}),
    (
        "body still compressed with Brotli",
        {"content": {"text": b64(b"\x8b\x80\xff"), "encoding": "base64"}, "response": headers(Content_Encoding="br")},
    ),
    ("body has an inexact number", {"content": {"text": '{"n": 18446744073709551617}'}}),
    ("body has an inexact number", {"content": {"text": '{"n": 0.12345678901234567890}'}}),
    ("body has an inexact number", {"content": {"text": '{"n": 1e-400}'}}),
    ("body has an inexact number", {"content": {"text": '{"n": 1e400}'}}),
    ("body has an inexact number", {"content": {"text": '{"n": NaN}'}}),
    ("body has a __proto__ member", {"content": {"text": '{"a": {"\\u005f_proto__": 1}}'}}),
    ("body has a lone surrogate", {"content": {"text": '{"a": "\\ud800"}'}}),
    ("body has a lone surrogate", {"content": {"text": '{"a": "\ud800"}'}}),
    ("body nested past the limit of 128 levels", {"content": {"text": "[" * 129 + "]" * 129}}),
    ("body nested past the limit of 128 levels", {"content": {"text": "[" * 9999 + "]" * 9999}}),
    ("no answer", {"response": {"status": 0, "content": {}}}),
    ("no answer", {"response": {"status": -1, "_failureText": "net::ERR_ABORTED"}}),
    ("no answer", {"response": {"_failureText": "net::ERR_ABORTED", "content": {"size": -1}}, "time": -1}),
    ("not HTTP", {"request": {"url": "ws://app.test/live"}, "response": {"status": 101}}),
    ("not HTTP", {"request": {"url": "data:application/json,1"}}),
    ("other origin", {"request": {"url": "https://cdn.test/notes/1"}}),
    ("redirect", {"response": {"status": 301}}),
    ("preflight or other method", {"method": "OPTIONS"}),
    ("page or asset", {"response": headers(Content_Type="text/html")}),
    ("page or asset", {"request": {"url": "https://app.test/static/locales/en.json"}}),
    ("page or asset", {"request": {"url": "https://app.test/main.js.map"}}),
    (
        "page or asset",
        {"request": {"url": "https://app.test/favicon.ico"}, "response": {"status": 404, "content": {}, "headers": []}},
    ),
    ("malformed entry", {"request": {"url": None}}),
]


@pytest.mark.parametrize(("reason", "change"), UNUSABLE)
def test_an_unusable_read_costs_that_record_with_a_reason(reason, change):
    capture = with_second(**change).read()
    assert capture.skipped == {reason: 1}
    assert [record.ordinal for record in capture.records] == [0]


@pytest.mark.parametrize(
    ("text", "value"),
    [("9223372036854775807", 2**63 - 1), ("18446744073709551615", 2**64 - 1), ("1.1000000000000000000", 1.1)],
)
def test_exact_numbers_are_kept_however_spelled(text, value):
    assert with_second(content={"text": f"[{text}]"}).read().records[1].answer == [value]


def test_nesting_at_the_limit_is_kept():
    assert not with_second(content={"text": "[" * 128 + "]" * 127 + ",[]]"}).read().skipped


def test_a_304_without_a_body_reuses_the_last_one():
    record = Capture().get("/notes/1", NOTE).get("/notes/1", status=304).read().records[1]
    assert (record.status, record.answer) == (200, NOTE)


@pytest.mark.parametrize("answer", ["no such note", None])
def test_a_404_without_json_stays_on_an_api_route(answer):
    route = Capture().get("/notes/1", NOTE).get("/notes/9", answer, 404).read().routes[0]
    assert [(record.status, record.answer) for record in route.records] == [(200, NOTE), (404, answer)]


def test_plain_text_stays_beside_the_api_and_nowhere_else():
    capture = Capture().get("/notes/1", NOTE).get("/notes/1/raw", "Café").get("/robots.txt", "Allow: /").read()
    assert [record.path for record in capture.records] == ["/notes/1", "/notes/1/raw"]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ({"status": 204, "content": {"size": -1}, "_failureText": "net::ERR_ABORTED"}, (204, None, None)),
        ({"content": {"text": "ok"}, **headers(content_type="text/plain")}, (200, "ok", None)),
        ({"status": 303, "content": {}, **headers(location="/notes/1")}, (303, None, None)),
        ({"status": 0}, (0, None, "no answer")),
        ({"content": {"size": 40}}, (200, None, "body not saved")),
    ],
)
def test_a_write_stays_whatever_its_answer(response, expected):
    record = with_second(method="PUT", response=response).read().exchanges[1]
    assert (record.status, record.answer, record.answer_problem) == expected


FORM = "application/x-www-form-urlencoded"
PART = '--x\r\nContent-Disposition: form-data; name="a"{}\r\n\r\n1\r\n--x--\r\n'
REQUESTS = [
    ({"postData": {"mimeType": FORM, "text": "a=1&b=x+y&a=2"}}, {"a": ["1", "2"], "b": "x y"}, None),
    ({"postData": {"mimeType": FORM, "params": [{"name": "a", "value": "1"}]}}, {"a": "1"}, None),
    ({"postData": {"mimeType": FORM, "text": TEXT, "params": [{"name": TEXT, "value": ""}]}}, NOTE, None),
    ({"postData": {"params": [{"name": TEXT}]}}, NOTE, None),
    ({"postData": {"mimeType": None, "text": TEXT}}, NOTE, None),
    ({"postData": {"mimeType": "text/plain", "text": "12"}}, "12", None),
    ({"postData": {"mimeType": "multipart/form-data; boundary=x", "text": PART.format("")}}, {"a": "1"}, None),
    (
        {"postData": {"mimeType": "multipart/form-data", "text": PART.format('; filename="a"')}},
        None,
        "body uploads a file",
    ),
    ({"bodySize": 0, **headers(Content_Length="12")}, None, "body not saved"),
    ({"bodySize": 0, **headers(Content_Length="0")}, None, None),
    ({"postData": {"text": '{"__proto__": 1}'}}, None, "body has a __proto__ member"),
]


@pytest.mark.parametrize(("request_", "body", "problem"), REQUESTS)
def test_a_request_body_is_rebuilt_or_known_to_be_unknown(request_, body, problem):
    record = with_second(method="PUT", request=request_).read().records[1]
    assert (record.body, record.body_problem) == (body, problem)


def test_cache_busters_leave_the_query():
    now = int(START.timestamp() * 1000)
    capture = Capture().get(f"/notes?{now}&_={now}&t={now}&since={now}&ts=1500000000&flag&q=a%20b", [])
    assert capture.read().records[0].query == (("since", str(now)), ("ts", "1500000000"), ("flag", ""), ("q", "a b"))


def test_a_playwright_zip_holds_its_bodies_in_files(tmp_path):
    capture = with_second(
        method="PUT", request={"postData": {"_file": "a.json", "text": ""}}, content={"_file": "b.json", "text": None}
    )
    with zipfile.ZipFile(tmp_path / "app.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("har.har", json.dumps(capture.har()))
        archive.writestr("a.json", '{"title": "Café"}')
        archive.writestr("b.json", TEXT)
    record = read_capture([tmp_path / "app.zip"]).records[1]
    assert (record.body, record.answer) == ({"title": "Café"}, NOTE)


@pytest.mark.parametrize(("name", "found"), [("b.json", True), ("../b.json", False), ("link", False), ("\0", False)])
def test_a_body_file_is_read_only_from_the_hars_folder(tmp_path, name, found):
    folder = tmp_path / "capture"
    folder.mkdir()
    for place in (folder, tmp_path):
        (place / "b.json").write_text(TEXT)
    (folder / "link").symlink_to(tmp_path / "b.json")
    capture = read_capture([with_second(content={"_file": name, "text": None}).save(folder / "app.har")])
    assert capture.skipped == ({} if found else {"body not saved": 1})


@pytest.mark.parametrize(("recorded", "location"), [(" ", None), ("/notes/2\r\nSet-Cookie: a", "/notes/2")])
def test_a_location_is_one_line(recorded, location):
    assert with_second(method="PUT", response={"redirectURL": recorded}).read().records[1].location == location


def test_a_control_character_in_a_path_is_spelled_as_on_the_wire():
    assert Capture().get("/notes/a\nb", NOTE).read().records[0].path == "/notes/a%0Ab"


def test_an_empty_answer_that_was_sent_compressed_is_empty_and_not_lost():
    capture = Capture().get("/notes/1", {"id": 1}).post("/notes/1", {"text": "a"}, status=200)
    headers = {"Content-Encoding": "gzip", "Content-Length": "23"}
    capture.entries[1]["response"]["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
    record = capture.read().records[1]
    assert (record.answer, record.answer_problem) == (None, None)
