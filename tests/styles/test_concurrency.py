"""ETags, versions, idempotency keys, and other headers that an answer depends on."""

import hashlib
from collections import Counter

import pytest
from styles.jobs import NEW, Jobs, job, refusal, styles_of, sure

CHANGED = {"error": "changed meanwhile"}


class Tagged(Jobs):
    def __init__(self, source, checks=True):
        self.source, self.checks, self.writes = source, checks, Counter()
        super().__init__()

    def made(self, id_, fields):
        return {"id": id_, **fields} | ({"revision": 1} if self.source == "field" else {})

    def changed(self, job, fields):
        self.writes[job["id"]] += 1
        return job | fields | ({"revision": job["revision"] + 1} if self.source == "field" else {})

    def tag(self, id_):
        digest = hashlib.md5(repr(self.jobs[id_]).encode()).hexdigest()
        return f'W/"{digest}"' if self.source == "content" else f'"{self.writes[id_] + 1}"'

    def record(self, action, id_, fields, status, answer):
        headers = {"If-Match": self.sent} if action == "update" else None
        self.add(self.method(action), self.url(id_), fields, answer, status, headers=headers)
        if action in ("read", "create", "update") and status < 300:
            self.answered_with(etag=self.tag(answer["id"]))

    def update(self, id_, **fields):
        self.sent = self.tag(id_)
        super().update(id_, **fields)
        if self.checks:
            self.record("update", id_, {"title": "Too late"}, 412, CHANGED)
        else:
            super().update(id_, title=f"Late, after {len(self.entries)}")
        return id_


@pytest.mark.parametrize("source", ["field", "count", "content"])
def test_a_write_with_an_old_etag_is_rejected(source):
    episode = Tagged(source).episode()
    old = dict(episode.request("GET", "/api/jobs/4").headers)["etag"]
    written = episode.request("PATCH", "/api/jobs/4", {"points": 21}, {"If-Match": old})
    assert sure(written)["points"] == 21
    assert sure(episode.call("patch_jobs_by_id", {"id": 4, "body": {"points": 0}, "if_match": old}), 412) == CHANGED
    new = dict(written.headers)["etag"]
    assert episode.request("GET", "/api/jobs/4", None, {"If-None-Match": new}).status == 304
    assert sure(episode.request("PATCH", "/api/jobs/4", {"points": 1}, {"If-Match": new}))["points"] == 1


def test_what_a_rejection_told_of_another_entity_is_marked_as_a_guess():
    class Telling(Tagged):
        def record(self, action, id_, fields, status, answer):
            told = {"error": "stale", "detail": f"job {id_} changed", "current": self.jobs.get(id_)}
            super().record(action, id_, fields, status, told if status == 412 else answer)

    answer = Telling("field").episode().request("PATCH", "/api/jobs/4", {"points": 0}, {"If-Match": '"9"'})
    assert {pointer.split("/")[1] for pointer in answer.uncertain} == {"detail", "current"}


def test_an_application_that_ignores_if_match_is_not_made_to_check_it():
    answer = Tagged("field", checks=False).episode().request("PATCH", "/api/jobs/4", {"points": 0}, {"If-Match": '"9"'})
    assert sure(answer)["points"] == 0


def test_a_condition_that_was_never_recorded_makes_the_outcome_a_guess():
    assert Jobs().episode().request("PATCH", "/api/jobs/4", {"points": 0}, {"If-Match": '"9"'}).uncertain == [""]


class Versioned(Jobs):
    def __init__(self, name, ahead=0, status=409):
        self.name, self.ahead, self.status = name, ahead, status
        super().__init__()

    def made(self, id_, fields):
        return {"id": id_, **fields, self.name: 1}

    def changed(self, job, fields):
        return job | fields | {self.name: job[self.name] + 1}

    def update(self, id_, **fields):
        sent = {self.name: self.jobs[id_][self.name] + self.ahead}
        super().update(id_, **fields, **sent)
        if self.status:
            self.record("update", id_, {"title": "Too late"} | sent, self.status, CHANGED)
        else:
            super().update(id_, title=f"Late, after {len(self.entries)}", **sent)
        return id_


@pytest.mark.parametrize(
    ("name", "ahead", "status"), [("version", 0, 409), ("lockVersion", 0, 422), ("version", 1, 409)]
)
def test_a_write_with_an_old_version_in_its_body_is_rejected(name, ahead, status):
    episode = Versioned(name, ahead, status).episode()
    assert sure(episode.request("PATCH", "/api/jobs/4", {"points": 0, name: 1 + ahead}))[name] == 2
    assert sure(episode.request("PATCH", "/api/jobs/4", {"points": 7, name: 1 + ahead}), status) == CHANGED
    assert sure(episode.request("GET", "/api/jobs/4")) == job(4, points=0) | {name: 2}


def test_a_version_that_is_never_checked_rejects_nothing():
    episode = Versioned("version", status=None).episode()
    assert [episode.request("PATCH", "/api/jobs/4", {"points": 0, "version": 1}).status for _ in "ab"] == [200, 200]


KEYED = {
    "header": lambda key, body: ("POST", "/api/jobs", body, {"Idempotency-Key": key}),
    "vendor's header": lambda key, body: ("POST", "/api/jobs", body, {"X-Idempotency-Key": key}),
    "request id": lambda key, body: ("POST", "/api/jobs", body, {"Shop-Request-Id": key}),
    "query": lambda key, body: ("POST", f"/api/jobs?requestId={key}", body, None),
    "body": lambda key, body: ("POST", "/api/jobs", body | {"idempotency_key": key}, None),
}


class Keyed(Jobs):
    def __init__(self, place, honours=True):
        super().__init__()
        self.place, self.honours = place, honours

    def record(self, action, id_, fields, status, answer):
        if action != "create":
            return super().record(action, id_, fields, status, answer)
        *request, headers = KEYED[self.place](hashlib.md5(fields["title"].encode()).hexdigest(), fields)
        return self.add(*request, answer, status, headers=headers)

    def create(self, **fields):
        id_ = super().create(**fields)
        if not self.honours:
            return super().create(**fields)
        self.record("create", None, fields, 201, self.jobs[id_])
        return id_


@pytest.mark.parametrize("place", KEYED)
def test_a_create_that_comes_again_with_its_key_adds_nothing(place):
    episode = Keyed(place).episode()
    assert [sure(episode.request(*KEYED[place](key, NEW)), 201)["id"] for key in "aab"] == [6, 6, 7]
    assert "was used for another call" in refusal(episode.request, *KEYED[place]("a", NEW | {"points": 0}))
    assert episode.fork().request(*KEYED[place]("b", NEW)).body["id"] == 7
    episode.reset()
    assert episode.request(*KEYED[place]("b", NEW)).body["id"] == 6


def test_a_repeat_may_have_a_request_id_of_its_own():
    class Labelled(Keyed):
        def add(self, method, url, body=None, answer=None, status=None, **options):
            answer = answer and {"data": answer, "request_id": hashlib.md5(bytes(len(self.entries))).hexdigest()}
            return super().add(method, url, body, answer, status, **options)

    episode = Labelled("header").episode()
    assert [episode.request(*KEYED["header"]("a", NEW)).body["data"]["id"] for _ in "ab"] == [6, 6]


def test_a_tool_takes_the_key():
    episode = Keyed("header").episode()
    assert [episode.call("post_jobs", {"body": NEW, "idempotency_key": "a"}).body["id"] for _ in "ab"] == [6, 6]


def test_a_key_that_the_application_ignores_is_not_honoured():
    episode = Keyed("header", honours=False).episode()
    assert [episode.request(*KEYED["header"]("a", NEW)).body["id"] for _ in "ab"] == [6, 7]


def greetings(other):
    app = Jobs()
    for language, text in [("en", "Hello"), ("de", other)] * 2:
        app.get("/api/greeting", {"text": text}, headers={"Accept-Language": language})
    return app


def test_a_header_is_an_argument_only_when_an_answer_depends_on_it():
    episode = greetings("Hallo").episode()
    assert sure(episode.call("get_greeting", {"accept_language": "de"})) == {"text": "Hallo"}
    assert sure(episode.request("GET", "/api/greeting", None, {"Accept-Language": "en"})) == {"text": "Hello"}
    assert styles_of(greetings("Hello")) == []


def test_prefer_chooses_whether_a_write_answers_with_the_entity():
    class Preferring(Jobs):
        def record(self, action, id_, fields, status, answer):
            if action == "update" and id_ != 1:
                return self.patch(self.url(id_), fields)
            headers = {"Prefer": "return=representation"} if action == "update" else None
            return self.add(self.method(action), self.url(id_), fields, answer, status, headers=headers)

    episode = Preferring().episode()
    assert sure(episode.request("PATCH", "/api/jobs/4", {"points": 0}), 204) is None
    arguments = {"id": 4, "body": {"title": "New"}, "prefer": "return=representation"}
    assert sure(episode.call("patch_jobs_by_id", arguments)) == job(4, title="New", points=0)
