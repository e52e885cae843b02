"""A small notebook application, and ways to look at what an episode does."""

import pytest
from builder import StrictCapture as Capture

from statecast import Refusal

NOT_FOUND = {"error": "not found"}


def note(id_, title, done=False):
    return {"id": id_, "title": title, "done": done}


def notebook(absence=None, status=404):
    """Lists two notes, then creates, updates and deletes one, reading after each write."""
    milk, eggs = note(1, "milk"), note(2, "eggs", True)
    capture = Capture().get("/notes", [milk, eggs]).get("/notes/1", milk).get("/notes/2", eggs)
    capture.get("/settings", {"zone": "UTC", "rows": 10})
    if absence:
        capture.get("/notes/99", absence, status)
    capture.post("/notes", {"title": "tea"}, note(3, "tea")).get("/notes/3", note(3, "tea"))
    capture.patch("/notes/1", {"title": "oat milk", "done": True}, note(1, "oat milk", True))
    capture.get("/notes/1", note(1, "oat milk", True))
    capture.delete("/notes/2").get("/notes", [note(1, "oat milk", True), note(3, "tea")])
    capture.patch("/settings", {"zone": "CET"}, {"zone": "CET", "rows": 10})
    return capture.get("/settings", {"zone": "CET", "rows": 10})


def state_of(*notes, collection="/notes"):
    return {"format": "statecast-state/v1", "entities": [{"collection": collection, "fields": each} for each in notes]}


def refusal(episode, method, url, body=None):
    """The refusal of a request, which must leave the state as it was."""
    before = episode.get_json()
    with pytest.raises(Refusal) as caught:
        episode.request(method, url, body)
    assert episode.get_json() == before
    return caught.value


def fresh(episode, url):
    """The body of a read, which the state must answer with no stale label."""
    answer = episode.request("GET", url)
    assert (answer.state["source"], answer.stale, answer.status) == ("state", False, 200), answer
    return answer.body


def ids(episode, url):
    return [each["id"] for each in fresh(episode, url)]


def declines(episode, method, url, body=None):
    """Whether the episode refuses the request, or says that its answer may be wrong."""
    try:
        return episode.request(method, url, body).stale
    except Refusal:
        return True
