"""Credentials by name, place and form, the user's own fields, personal values, and the list of what was kept."""

import json
from dataclasses import replace

import pytest
from builder import Capture

import statecast
from statecast.capture import read_capture, write_har
from statecast.capture.redaction import Policy, Redactor
from statecast.cli import main
from statecast.errors import UsageError

KEY = "Zq48Xk2mPw9Lr4Tn7Vb"
DIGEST = "7c" + "9e1b04d6" * 7 + "a3f580"
ADA = {"id": 1, "name": "Ada Lovelace", "first_name": "Ada", "email": "ada@engine.org", "phone": "+44 20 7946 0958"}


def answered(value, **options):
    return Capture().get("/a", value).read(**options).records[0].answer


NAMES = """secret_key aws_secret_access_key passwd pwd passphrase password_digest session_id password1 privateKey
    X-Amz-Security-Token token_value apiKeyHash csrfmiddlewaretoken credentials signing_key key"""


@pytest.mark.parametrize("name", NAMES.split())
def test_a_names_words_give_a_secret_away_wherever_they_stand(name):
    assert KEY not in json.dumps(answered({name: KEY, "note": f"was {KEY}"}))


@pytest.mark.parametrize(
    "value",
    [
        {"tokens": [KEY]},
        {"token": {"value": KEY}},
        {"secrets": {"stripe": KEY}},
        {"env": [{"name": "DB_PASSWORD", "value": KEY}]},
        {"vars": [{"key": "DEPLOY", "value": KEY, "masked": True}]},
        {"headers": [["X-Api-Key", KEY]]},
        {"headers": {"Authorization": f"Bearer {KEY}"}},
        {"command": ["psql", "--password", KEY]},
        {"env": [f"API_TOKEN={KEY}"]},
        {"config": f"host: db\npassword: {KEY}\n"},
        {"xml": f"<login><password>{KEY}</password></login>"},
        {"dsn": f"Server=db;Pwd={KEY};"},
        {"script": f"curl -u ada:{KEY} https://app.test"},
    ],
    ids=str,
)
def test_a_secret_is_found_in_a_pair_below_a_name_and_in_text(value):
    assert KEY not in json.dumps(answered(value))


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("ghp_", "a1B2c3D4e5F6" * 3, ""),
        ("glpat-", KEY + "x", ""),
        ("AKIA", "Q7W2E9R4T6Y1U3I5", ""),
        ("xoxb-", "1234-5678-" + KEY, ""),
        ("sk_live_", KEY, ""),
        ("sk-ant-", KEY * 2, ""),
        ("$2b$12$", KEY * 2, ""),
        ("-----BEGIN RSA PRIVATE KEY-----\n", KEY * 3, "\n-----END RSA PRIVATE KEY-----"),
        ("https://hooks.slack.com/services/T01/B02/", KEY, ""),
    ],
)
def test_a_well_known_form_is_a_secret_in_any_text(before, secret, after):
    note = answered({"note": f"use {before}{secret}{after} today"})["note"]
    assert secret not in note
    assert note.startswith("use ") and note.endswith(" today")


@pytest.mark.parametrize("password", ["hunter2", "Bluemountain", "!@#$%^&*()_", "x", "two words", 1234])
def test_a_password_is_a_secret_however_short_or_plain(password):
    sent = Capture().post("/login", {"password": password}, {}).read().records[0].body["password"]
    assert sent != password
    assert type(sent) is type(password)


def test_a_common_password_leaves_the_user_of_that_name_alone():
    capture = Capture().post("/login", {"user": "admin", "password": "admin"}, {}).get("/admin", {"role": "admin"})
    login, page = capture.read().records
    assert login.body["user"] == "admin" != login.body["password"]
    assert (page.path, page.answer) == ("/admin", {"role": "admin"})


@pytest.mark.parametrize(
    "value",
    [
        {"sort_key": KEY, "idempotency_key": KEY, "public_key": KEY},
        {"key": "SHOP-1042", "max_tokens": 4096, "password_changed_at": "2026-01-01T00:00:00Z"},
        {"settings": [{"name": "theme", "value": KEY}], "author": "ada1815", "passenger": "grace1906"},
        {"id": "talk-2026-01", "session_id": "talk-2026-01"},
    ],
    ids=str,
)
def test_ordinary_values_stay(value):
    assert answered(value) == value


def test_a_digest_under_a_bare_key_is_listed_and_goes_once_a_request_presents_it():
    capture = Capture().get("/blobs", [{"id": 1, "key": DIGEST}])
    assert capture.load().inspect()["sensitive"] == ['random text in a response member "key", first in record 0']
    capture.get("/a", {}, headers={"Authorization": f"Bearer {DIGEST}"})
    assert capture.read().records[0].answer[0]["key"] != DIGEST


def test_recorded_headers_are_redacted():
    record = Capture().get("/a", {}).read().records[0]
    redactor = Redactor(Policy())
    redactor.learn_body({"token": KEY}, "response")
    done = redactor.record(replace(record, headers={"x-tenant": KEY}, answer_headers={"link": f"</a?k={KEY}>"}))
    assert done.answer_headers == {"link": f"</a?k={done.headers['x-tenant']}>"}
    assert KEY not in done.headers["x-tenant"]


def test_a_user_names_more_fields_in_any_casing_style():
    value = {"badgeCode": "blue-falcon-7", "note": "has blue-falcon-7", "pay": {"grade": 71000}, "city": "Oslo"}
    found = answered(value, secret_fields=["badge_code", "pay*"])
    assert found["note"] == f"has {found['badgeCode']}" != value["note"]
    assert found["pay"]["grade"] != 71000
    assert found["city"] == "Oslo"


def test_a_field_that_matches_nothing_is_an_error():
    with pytest.raises(UsageError, match=r"badge.*matches no member"):
        answered(ADA, secret_fields=["badge"])


def test_personal_values_are_replaced_alike_everywhere():
    capture = Capture().get("/users", [ADA]).get("/users?email=ada%40engine.org", [ADA])
    listed, found = capture.read(replace_personal=True).records
    (user,) = listed.answer
    assert all(user[name] != ADA[name] for name in ADA.keys() - {"id"})
    assert user["email"].endswith("@example.com") and user["name"].startswith(user["first_name"] + " ")
    assert (found.query, found.answer) == ((("email", user["email"]),), [user])


def test_inspect_and_export_list_what_was_kept_and_never_its_value(tmp_path, capsys):
    path = str(Capture().get("/users", [ADA]).save(tmp_path / "app.har"))
    for command in (["inspect", path], ["export", path, "--out", str(tmp_path / "bundle")]):
        assert main(command) == 0
        said = "".join(capsys.readouterr())
        assert 'email address in a response member "email"' in said
        assert ADA["email"] not in said
    assert statecast.load(path, replace_personal=True).inspect()["sensitive"] == []


def test_an_exported_capture_keeps_its_placeholders_and_takes_more_fields(tmp_path):
    first = Capture().get("/users", [ADA | {"token": KEY}]).read()
    path = tmp_path / "exported.har"
    path.write_text(json.dumps(write_har(first)))
    assert read_capture([path]).records[0].answer == first.records[0].answer
    (user,) = read_capture([path], replace_personal=True).records[0].answer
    assert user["token"] == first.records[0].answer[0]["token"]
    assert user["email"] != ADA["email"]


@pytest.mark.parametrize("password", [KEY, "rowan"])
@pytest.mark.parametrize(
    "body",
    [
        '{"query": "mutation L($p: String) { login(password: $p) { ok } }", "variables": {"p": "?"}}',
        '[{"op": "replace", "path": "/account/password", "value": "?"}]',
    ],
)
def test_a_password_is_found_by_the_argument_or_the_path_that_it_is_sent_for(body, password):
    capture = Capture().get("/a", {"id": 1}).post("/b", json.loads(body.replace("?", password)), {"ok": True}).read()
    written = json.dumps(write_har(capture))
    assert "password" in written and password not in written


def test_a_secret_is_found_under_its_graphql_alias():
    query = {"query": "{ keys(kind: API_KEY) { kind k: apiKey n: name } }"}
    answer = {"data": {"keys": [{"kind": DIGEST, "k": KEY, "n": "Deploy"}]}}
    written = json.dumps(write_har(Capture().post("/graphql", query, answer, 200).read()))
    assert KEY not in written and DIGEST in written and "Deploy" in written
