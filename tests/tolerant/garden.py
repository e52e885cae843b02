"""The start of a capture of a garden, whose plants grow in beds, and short ways to question what was learned."""

import pytest
from builder import Capture

from statecast import Refusal

GONE = {"error": "not found"}


def bed(id_, name, **fields):
    return {"id": id_, "name": name, **fields}


def plant(id_, title, **fields):
    return {"id": id_, "title": title, **fields}


FERN, IVY, MOSS, ROSE = plant(1, "fern"), plant(2, "ivy"), plant(3, "moss"), plant(4, "rose")


def shown(path, *entities, capture=None):
    """Lists the entities and opens each one."""
    capture = (capture or Capture()).get(path, list(entities))
    for entity in entities:
        capture.get(f"{path}/{entity['id']}", entity)
    return capture


def garden(*plants, capture=None):
    """With the default two plants, the next record is number 3."""
    return shown("/plants", *(plants or (FERN, IVY)), capture=capture)


def started(capture, *calls):
    """A new episode after these calls, which must succeed."""
    episode = capture.load().episode()
    for call in calls:
        assert episode.request(*call).status < 300, call
    return episode


def ask(capture, *call):
    return started(capture).request(*call)


def certain(answer):
    """The body of an answer that carries no warning."""
    assert (answer.stale, answer.uncertain) == (False, []), (answer.state, answer.body)
    return answer.body


def refusal(episode, *call):
    with pytest.raises(Refusal) as caught:
        episode.request(*call)
    return caught.value
