"""One small application and one session with it, which each test records in a style of its own."""

import copy
from urllib.parse import urlencode

import pytest
from builder import Capture

from statecast.errors import Refusal

TITLES = ["Oil the hinges", "Paint the shed", "Order gravel", "Mend the gate", "Sweep the yard"]
POINTS = [2, 5, 1, 8, 3]
NEW = {"title": "Trim the hedge", "points": 11}
ABSENT = {"error": "not found"}


class Jobs(Capture):
    """Plain REST at /api/jobs. A subclass overrides what its style changes."""

    def __init__(self, count=5):
        super().__init__()
        self.jobs = {}
        for id_ in range(1, count + 1):
            title = TITLES[id_ - 1] if id_ <= len(TITLES) else f"Chore {id_ * 7 % 23}"
            self.jobs[id_] = self.made(id_, {"title": title, "points": POINTS[(id_ - 1) % 5]})
        self.last_id = count

    def made(self, id_, fields):
        return {"id": id_, **fields}

    def changed(self, job, fields):
        return job | fields

    def record(self, action, id_, fields, status, answer):
        """`action` is list, read, create, update or delete."""
        self.add(self.method(action), self.url(id_), fields, answer, status)

    def method(self, action):
        return {"create": "POST", "update": "PATCH", "delete": "DELETE"}.get(action, "GET")

    def url(self, id_=None):
        return "/api/jobs" if id_ is None else f"/api/jobs/{id_}"

    def list(self):
        self.record("list", None, None, 200, copy.deepcopy([*self.jobs.values()]))

    def show(self, id_):
        self.record("read", id_, None, *((200, self.jobs[id_]) if id_ in self.jobs else (404, ABSENT)))

    def create(self, **fields):
        self.last_id += 1
        self.jobs[self.last_id] = self.made(self.last_id, fields)
        self.record("create", None, fields, 201, self.jobs[self.last_id])
        return self.last_id

    def update(self, id_, **fields):
        self.jobs[id_] = self.changed(self.jobs[id_], fields)
        self.record("update", id_, fields, 200, self.jobs[id_])
        return id_

    def remove(self, id_):
        del self.jobs[id_]
        self.record("delete", id_, None, 204, None)
        return id_

    def look(self, id_):
        self.show(id_)
        self.list()

    def session(self):
        self.list()
        for id_ in range(1, 6):
            self.show(id_)
        for title, points in [("Stack firewood", 4), ("Clear the gutter", 13), ("Seed the lawn", 6)]:
            self.look(self.create(title=title, points=points))
        self.look(self.update(1, title="Grease the hinges"))
        self.look(self.update(3, points=9))
        self.look(self.update(2, title="Stain the shed", points=7))
        self.look(self.update(1, points=30))
        self.look(self.remove(5))
        self.look(self.remove(2))
        return self

    def episode(self, **options):
        return self.session().load(**options).episode()

    def answered_with(self, **headers):
        """Adds headers to the last answer."""
        pairs = [{"name": name.replace("_", "-"), "value": str(value)} for name, value in headers.items() if value]
        self.entries[-1]["response"]["headers"] += pairs

    def sent_as(self, media_type):
        self.entries[-1]["request"]["postData"]["mimeType"] = media_type

    def form(self, method, url, pairs, answer, status):
        self.add(method, url, urlencode(pairs), answer, status)
        self.sent_as("application/x-www-form-urlencoded")


def job(id_, **fields):
    """As the recording began."""
    return {"id": id_, "title": TITLES[id_ - 1], "points": POINTS[id_ - 1]} | fields


def sure(answer, status=200):
    """The body of an answer that is neither stale nor a guess."""
    assert (answer.status, answer.stale, answer.uncertain) == (status, False, []), answer
    return answer.body


def refusal(call, *arguments):
    with pytest.raises(Refusal) as raised:
        call(*arguments)
    return f"{raised.value.code}: {raised.value.advice}"


def styles_of(capture):
    return [style.name for style in capture.read().styles]
