"""What a write's answer shows that no read does, and deletes that no read confirms."""

import pytest
from styles.jobs import ABSENT, NEW, Jobs, job, sure

FLAGS = {
    "with the id": lambda job: {"id": job["id"], "object": "job", "deleted": True},
    "with the entity": lambda job: job | {"deleted": True},
    "alone": lambda job: {"success": True},
    "around the entity": lambda job: {"deleted": True, "previous": job},
    "a count": lambda job: {"deletedCount": 1},
    "a bare true": lambda job: True,
}


@pytest.mark.parametrize("flag", FLAGS)
def test_a_delete_answers_with_its_flag(flag):
    class Flagging(Jobs):
        def remove(self, id_):
            self.record("delete", id_, None, 200, FLAGS[flag](self.jobs.pop(id_)))
            return id_

    episode = Flagging().episode()
    assert sure(episode.request("DELETE", "/api/jobs/3")) == FLAGS[flag](job(3))
    assert sure(episode.request("GET", "/api/jobs")) == [job(1), job(2), job(4), job(5)]


@pytest.mark.parametrize(("hit", "miss"), [({"deleted": True}, {"deleted": False}), ({"count": 1}, {"count": 0})])
def test_a_flag_may_also_say_that_nothing_was_there(hit, miss):
    app = Jobs()
    app.look(1)
    for id_ in (5, 2):
        app.delete(app.url(id_), hit).delete(app.url(id_), miss)
    episode = app.load().episode()
    assert [sure(episode.request("DELETE", "/api/jobs/3")) for _ in "ab"] == [hit, miss]


def test_a_flag_that_reads_go_on_showing_removes_nothing():
    class Trashing(Jobs):
        def made(self, id_, fields):
            return {"id": id_, **fields, "deleted": False}

        def remove(self, id_):
            self.jobs[id_] = self.jobs[id_] | {"deleted": True}
            self.record("delete", id_, None, 200, self.jobs[id_])
            return id_

    episode = Trashing().episode()
    episode.request("DELETE", "/api/jobs/3")
    assert sure(episode.request("GET", "/api/jobs/3")) == job(3, deleted=True)


@pytest.mark.parametrize(
    "extra",
    [lambda job: "Job created", lambda job: f"/claim/{job['id']}", lambda job: {"warnings": [], "for": job["title"]}],
)
def test_a_member_that_only_the_create_shows_stays_out_of_reads(extra):
    class Telling(Jobs):
        def record(self, action, id_, fields, status, answer):
            answer = answer | {"notice": extra(answer)} if action == "create" else answer
            super().record(action, id_, fields, status, answer)

    episode, made = Telling().episode(), {"id": 6, **NEW}
    assert sure(episode.request("POST", "/api/jobs", NEW), 201) == made | {"notice": extra(made)}
    assert sure(episode.request("GET", "/api/jobs/6")) == made
    assert sure(episode.request("PATCH", "/api/jobs/6", {"points": 0})) == made | {"points": 0}
    assert sure(episode.request("GET", "/api/jobs"))[-1] == made | {"points": 0}


def deleted_twice(status, answer):
    app = Jobs()
    app.look(1)
    for id_ in (5, 2):
        app.remove(id_)
        app.delete(app.url(id_), answer, status)
    return app


@pytest.mark.parametrize("status", [404, 410])
def test_a_second_delete_that_finds_nothing_confirms_the_first(status):
    episode = deleted_twice(status, ABSENT).load().episode()
    sure(episode.request("DELETE", "/api/jobs/3"), 204)
    assert sure(episode.request("DELETE", "/api/jobs/3"), status) == ABSENT
    assert sure(episode.request("GET", "/api/jobs")) == [job(1), job(2), job(4), job(5)]


@pytest.mark.parametrize(("status", "answer"), [(204, None), (429, {"error": "slow down"})])
def test_a_second_delete_with_another_outcome_confirms_nothing(status, answer):
    tools = deleted_twice(status, answer).load().tools
    assert "delete_jobs_by_id" not in [tool.name for tool in tools]
