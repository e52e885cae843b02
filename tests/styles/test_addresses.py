"""OData's keys, a bare version, several hosts and redirects."""

import pytest
from builder import ORIGIN, Capture
from serve.harness import hosted
from styles.jobs import NEW, Jobs, job, refusal, styles_of, sure


class OData(Jobs):
    def __init__(self, key="{}", made_id=int):
        self.key, self.made_id = key, made_id
        super().__init__()

    def made(self, id_, fields):
        return {"id": self.made_id(id_), **fields}

    def method(self, action):
        return super().method(action).replace("PATCH", "MERGE" if "guid" in self.key else "PATCH")

    def url(self, id_=None):
        return "/odata/Jobs" if id_ is None else f"/odata/Jobs({self.key.format(self.made_id(id_))})"

    def record(self, action, id_, fields, status, answer):
        answer = {"@odata.context": "$metadata#Jobs", "value": answer} if action == "list" else answer
        super().record(action, id_, fields, status, answer)


@pytest.mark.parametrize(
    ("key", "made_id"),
    [("{}", int), ("id={}", int), ("'{}'", "J{}".format), ("guid'{}'", "0c3f9a52-7d1e-4b6a-9c0d-5e8f1a2b3c4{}".format)],
)
def test_an_odata_key_names_a_member_of_its_set(key, made_id):
    app = OData(key, made_id)
    episode = app.episode()
    assert sure(episode.request(app.method("update"), app.url(4), {"points": 21})) == job(4, id=made_id(4), points=21)
    sure(episode.request("DELETE", app.url(3)), 204)
    sure(episode.request("GET", app.url(3)), 404)
    assert [member["points"] for member in sure(episode.request("GET", "/odata/Jobs"))["value"]] == [2, 5, 21, 3]
    assert "no usable key" in refusal(episode.request, "GET", "/odata/Jobs('4)")


def test_brackets_in_a_name_are_no_key():
    capture = Capture().get("/api/files/report(1)", {"name": "report(1)"}).get("/api/files/plan", {"name": "plan"})
    assert styles_of(capture) == []


@pytest.mark.parametrize("base", ["/1", "/api/2", "/2.0", "/rest/api/3", "/2010-04-01"])
def test_a_bare_version_is_no_id(base):
    class Versioned(Jobs):
        def url(self, id_=None):
            return super().url(id_).replace("/api", base)

    environment = Versioned().session().load()
    assert {route.template for route in environment.capture.routes} == {f"{base}/jobs", f"{base}/jobs/{{id}}"}


def test_a_leading_number_that_varies_is_an_id():
    capture = Capture().get("/1/jobs", [job(1)]).get("/2/jobs", [job(2)]).get("/3/jobs", [])
    assert len(capture.read().routes) == 1


class TwoHosts(Jobs):
    def record(self, action, id_, fields, status, answer):
        self.origin = ORIGIN if fields is None else "https://write.app.test"
        super().record(action, id_, fields, status, answer)


def test_hosts_that_are_named_together_share_one_state():
    episode = TwoHosts().episode(origin=[ORIGIN, "write.app.test"])
    sure(episode.request("POST", "/api/jobs", NEW), 201)
    assert sure(episode.request("GET", "/api/jobs/6")) == {"id": 6, **NEW}


def test_a_host_that_is_not_named_is_left_out_with_advice():
    environment = TwoHosts().session().load()
    assert "post_jobs" not in [tool.name for tool in environment.tools]
    [row] = environment.inspect()["unmodelled"]
    assert (row["count"], "--origin" in row["advice"]) == (7, True)


class Redirecting(Jobs):
    def __init__(self, status=303, origin=ORIGIN):
        super().__init__()
        self.status, self.named = status, origin

    def record(self, action, id_, fields, status, answer):
        if action in ("list", "read"):
            return super().record(action, id_, fields, status, answer)
        target = self.named + self.url(answer["id"] if answer else None)
        return self.add(self.method(action), self.url(id_), fields, None, self.status, location=target)


@pytest.mark.anyio
@pytest.mark.parametrize(("status", "origin"), [(303, ORIGIN), (302, ""), (303, "http://app.test")])
async def test_a_redirect_after_a_write_leads_to_the_copy(status, origin):
    async with hosted(Redirecting(status, origin).session().load()) as http:
        created = await http.post("/app/api/jobs", json=NEW, follow_redirects=True)
        assert (created.history[0].status_code, created.json()) == (status, {"id": 6, **NEW})
        assert created.url == http.base_url.join("/app/api/jobs/6")
        updated = await http.patch("/app/api/jobs/4", json={"points": 0}, follow_redirects=True)
        assert updated.json() == job(4, points=0)
        assert len((await http.delete("/app/api/jobs/3", follow_redirects=True)).json()) == 5


def test_a_write_may_always_lead_back_to_its_list():
    class ToTheList(Redirecting):
        def record(self, action, id_, fields, status, answer):
            super().record(action, id_, fields, status, answer if action in ("list", "read") else None)

    episode = ToTheList().episode()
    assert episode.request("POST", "/api/jobs", NEW).location == f"{ORIGIN}/api/jobs"
    assert sure(episode.request("GET", "/api/jobs/6")) == {"id": 6, **NEW}


def test_a_redirect_to_the_login_page_is_no_success():
    capture = Capture().get("/api/jobs", [job(1)]).post("/api/jobs", NEW, None, 303, location="/login?next=/api/jobs")
    assert styles_of(capture.get("/api/jobs", [job(1)])) == []
