"""The start of a capture of a notebook, and ways to look at what was learned from the rest."""

import pytest
from builder import StrictCapture as Capture

from statecast import Refusal

CREATE, UPDATE, REPLACE, DELETE = "post_notes", "patch_notes_by_id", "put_notes_by_id", "delete_notes_by_id"
GONE = {"error": "not found"}


def note(id_, title, **fields):
    return {"id": id_, "title": title, **fields}


MILK, EGGS, TEA = note(1, "milk"), note(2, "eggs"), note(3, "tea")


def notebook(*notes, path="/notes", capture=None):
    """Lists the notes and opens each one. With the default two, the next record is number 3, at second 30."""
    capture = (capture or Capture()).get(path, list(notes := notes or (MILK, EGGS)))
    for each in notes:
        capture.get(f"{path}/{each['id']}", each)
    return capture


def creating(capture, body, made, path="/notes", **options):
    """Adds a create that answers with the entity, and a read that confirms it."""
    return capture.post(path, body, made, **options).get(f"{path}/{made['id']}", made)


def updating(capture, body, stored, method="PATCH", **options):
    """Adds an update that answers with the entity, and a read that confirms it."""
    path = f"/notes/{stored['id']}"
    return capture.add(method, path, body, stored, 200, **options).get(path, stored)


def answer(capture, method, url, body=None):
    """What a new episode answers, which may not be labelled stale."""
    given = capture.load().episode().request(method, url, body)
    assert not given.stale
    return given.body


def refusal(capture, method, url, body=None):
    with pytest.raises(Refusal) as caught:
        capture.load().episode().request(method, url, body)
    return caught.value
