import base64
import json
import re
from urllib.parse import quote

import pytest
from builder import Capture

from statecast.capture import write_har
from statecast.capture.secrets import JWT
from statecast.values.words import UUID

SECRET = "s3cr3t-Value/42+z"
TOKEN = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJl"


def everything(capture):
    return json.dumps(write_har(capture)) + repr([(route.tool, route.query) for route in capture.routes])


def echoed(value):
    return Capture().get("/echo", {"said": value})


SOURCES = {
    "bearer": lambda c: c.get("/a", {}, headers={"Authorization": f"Bearer {SECRET}"}),
    "basic": lambda c: c.get(
        "/a", {}, headers={"authorization": "Basic " + base64.b64encode(f"ada:{SECRET}".encode()).decode()}
    ),
    "cookie": lambda c: c.get("/a", {}, headers={"Cookie": f"theme=dark; sid={quote(SECRET)}"}),
    "header": lambda c: c.get("/a", {}, headers={"X-Api-Key": SECRET}),
    "referer": lambda c: c.get("/a", {}, headers={"Referer": f"https://app.test/?token={quote(SECRET)}"}),
    "query": lambda c: c.get(f"/a?accessToken={quote(SECRET)}", {}),
    "bracketed query": lambda c: c.get(f"/a?user%5Bpassword%5D={quote(SECRET)}", {}),
    "request member": lambda c: c.post("/a", {"user": {"PASSWORD": SECRET}}),
    "response member": lambda c: c.get("/a", [{"password_hash": SECRET}]),
    "array member": lambda c: c.get("/a", {"client-secret": [SECRET]}),
    "link in a member": lambda c: c.get("/a", {"url": f"https://app.test/f?api_key={quote(SECRET)}"}),
    "password in a URL": lambda c: c.get("/a", {"dsn": f"postgres://ada:{quote(SECRET, safe='')}@db/shop"}),
    "JSON in a string": lambda c: c.get("/a", {"config": json.dumps({"secret": SECRET})}),
    "text answer": lambda c: c.post("/a", {}, f"access_token={quote(SECRET)}&scope=all"),
    "other origin": lambda c: c.get("/a", {}).post("https://login.test/token", {}, {"refresh_token": SECRET}),
    "asset": lambda c: c.get("/a.css", "p{}", content_type="text/css", headers={"Cookie": f"sid={SECRET}"}),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_secret_is_replaced_even_where_it_stood_before_it_was_given_away(source):
    capture = SOURCES[source](echoed(SECRET)).read()
    assert re.fullmatch(r"redacted\d{9}", capture.records[0].answer["said"])
    assert "s3cr3t" not in everything(capture)
    assert capture.secrets


@pytest.mark.parametrize("others", [0, 50])
def test_a_secret_is_replaced_in_every_part_of_a_record(others):
    key = "k3y0f9the7realm1"
    capture = Capture().get("/keys", [{"token": f"other-{number:05}"} for number in range(others)])
    capture.post(f"/hooks/{key}?k={key}&{key}=1", {key: [f"use {key}."]}, f"ok:{key}", location=f"/to?r=a%20{key}")
    read = capture.get("/me", {"apiKey": key, "longer": f"{key}9"}).read()
    record, placeholder = read.records[1], read.records[2].answer["apiKey"]
    assert record.path == f"/hooks/{placeholder}"
    assert record.query == (("k", placeholder), (placeholder, "1"))
    assert (record.body, record.answer) == ({placeholder: [f"use {placeholder}."]}, f"ok:{placeholder}")
    assert record.location == f"/to?r=a%20{placeholder}"
    assert read.records[2].answer["longer"] == f"{key}9"


def test_a_jwt_is_a_secret_under_any_name_and_stays_a_jwt():
    said = echoed(f"got {TOKEN} back").read().records[0].answer["said"]
    assert TOKEN not in said
    assert JWT.fullmatch(said.split()[1])


@pytest.mark.parametrize(
    ("value", "shape"),
    [
        ("0b0e7a52-6c1d-4d0e-9a57-3f6b1c2d4e5f", UUID),
        ("a1" * 20, "[0-9a-f]{40}"),
        ("123456789", r"\d{9}"),
        ("пароль-пароль", r"\w{13}"),
    ],
)
def test_a_placeholder_has_its_secrets_shape(value, shape):
    placeholder = Capture().get("/a", {"token": value}).read().records[0].answer["token"]
    assert placeholder != value
    assert re.fullmatch(shape, placeholder)


def test_placeholders_follow_the_order_of_appearance_and_not_the_values():
    def answer(a, b):
        return Capture().get("/a", [{"token": a}, {"token": b}, {"token": a}]).read().records[0].answer

    assert answer("xk29-aaaa", "zz77-bbbb") == answer("zz77-bbbb", "qq11-cccc")
    assert [one["token"] for one in answer("xk29-aaaa", "zz77-bbbb")] == ["secret001", "secret002", "secret001"]


@pytest.mark.parametrize(
    "answer",
    [
        {"nextPageToken": "CgYI8vq3xQ12"},
        {"continuation_token": "CgYI8vq3xQ12"},
        {"token": "2026-01-01T00:00:00Z"},
        {"password": "required"},
        {"password": "********"},
        {"token": "a1b2c3"},
        {"token_type": "urn:bearer:2"},
    ],
)
def test_cursors_timestamps_words_and_short_values_are_no_secrets(answer):
    capture = Capture().get("/a", answer, headers={"Cookie": "tz=Europe/Berlin"}).read()
    assert (capture.records[0].answer, capture.secrets) == (answer, ())


def test_a_cursor_that_comes_back_as_a_token_is_no_secret():
    capture = Capture().get("/a", {"next": "https://app.test/a?_token=CgYI8vq3xQ12"}).get("/a?_token=CgYI8vq3xQ12", {})
    assert capture.read().records[1].query == (("_token", "CgYI8vq3xQ12"),)


def test_a_credential_in_a_next_link_is_still_a_secret():
    capture = Capture().get("/a?token=xk29aa77bb", {"next": "https://app.test/a?token=xk29aa77bb&page=2"})
    assert "xk29" not in everything(capture.read())


def test_the_places_are_listed():
    capture = Capture().get("/a", {}).post("/login", {"password": SECRET}, {}, headers={"Cookie": "sid=xk29aa77bb"})
    assert capture.read().secrets == ('cookie "sid", first in record 1', 'request member "password", first in record 1')


def test_keep_secrets_turns_it_off():
    capture = Capture().get("/a", {"token": SECRET}).read(keep_secrets=True)
    assert (capture.records[0].answer, capture.redacted) == ({"token": SECRET}, False)
