import json
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import unquote

import pytest

from fidelity.copies import Declined, tool_call
from fidelity.judge import Judge
from fidelity.recordings import recording, stored
from fidelity.scoring import play, tally
from fidelity.steps import Reply, Request, Step, steps_in

CAPTURED, PROBED = datetime(2030, 1, 1, 9, tzinfo=UTC), datetime(2030, 1, 1, 10, tzinfo=UTC)
NOTE = {"id": 7, "title": "Water the ferns", "size": 15, "done": False, "tags": ["home"]}


def outcome(copied, real=NOTE, rerun=None, kind="read", status=200, judge=None):
    request = Request("POST", "/notes", body={"title": NOTE["title"]})
    step = Step(kind, PROBED, request, Reply(status, real))
    return (judge or Judge(CAPTURED, PROBED)).verdict(step, Reply(status, rerun or real), copied)[0]


@pytest.mark.parametrize("name", stored())
def test_an_applications_own_rerun_is_equal_throughout(name):
    reruns = iter(steps_in(recording(name) / "rerun.har"))

    def rerun(request):
        step = next(reruns)
        assert unquote(request.path) == unquote(step.request.path)
        return step.reply

    assert {played.outcome for played in play(recording(name), rerun)} == {"equal"}


@pytest.mark.parametrize(
    ("copied", "expected"),
    [
        (Reply(200, NOTE), "equal"),
        (Reply(200, NOTE, uncertain=("/size",)), "equal"),
        (Reply(200, NOTE | {"size": 0}, uncertain=("/size",)), "close"),
        (Reply(200, NOTE | {"tags": ["work"]}, uncertain=("/tags/*",)), "close"),
        (Reply(200, NOTE, uncertain=("/size", "/done", "/tags")), "flagged"),
        (Reply(200, NOTE | {"title": ""}, uncertain=("/title",)), "flagged"),
        (Reply(404, uncertain=("",)), "flagged"),
        (Reply(404), "wrong"),
        (Reply(200, NOTE | {"size": 0}, uncertain=("/siz",)), "wrong"),
        (Reply(200, NOTE | {"done": 0}), "wrong"),
        (Reply(200, NOTE | {"tags": []}), "wrong"),
        (Reply(200, NOTE | {"extra": None}), "wrong"),
    ],
)
def test_an_answer_is_judged_by_what_differs_and_what_it_admits(copied, expected):
    assert outcome(copied, kind="update") == expected


def test_a_refusal_needs_only_its_status():
    assert outcome(Reply(409, "other words"), kind="refusal", status=409) == "equal"


def test_a_value_that_the_application_varies_needs_only_its_form():
    assert outcome(Reply(200, NOTE | {"size": 1}), rerun=NOTE | {"size": 16}) == "equal"
    assert outcome(Reply(200, NOTE | {"size": "1"}), rerun=NOTE | {"size": 16}) == "wrong"


def test_a_time_that_the_probe_moved_must_move_in_the_copy():
    real = {"edited": "2030-01-01T10:00:00Z"}
    assert outcome(Reply(200, {"edited": "2030-01-01T09:30:00Z"}), real) == "equal"
    assert outcome(Reply(200, {"edited": "2029-06-01T00:00:00Z"}), real) == "wrong"


def test_order_counts_unless_the_application_varies_it():
    assert outcome(Reply(200, ["b", "a", "c"]), ["a", "b", "c"]) == "wrong"
    assert outcome(Reply(200, ["b", "a", "c"]), ["a", "b", "c"], rerun=["c", "a", "b"]) == "equal"


def test_later_calls_name_a_new_entity_by_the_copys_id():
    judge = Judge(CAPTURED, PROBED)
    assert outcome(Reply(200, NOTE | {"id": 90}), kind="create", judge=judge) == "equal"
    sent = judge.aliases.request(Request("PUT", "/notes/7/users/7", body={"note_id": 7, "user_id": 7}))
    assert (sent.path, sent.body) == ("/notes/90/users/7", {"note_id": 90, "user_id": 7})


def test_a_difference_is_knock_on_only_after_a_write_that_was_not_applied():
    steps = steps_in(recording("json_server") / "probe.har")

    def counts(serves_writes, stale=False):
        remaining = iter(steps)

        def empty_reads(request):
            step = next(remaining)
            if step.writes and not serves_writes:
                raise Declined
            return step.reply if step.writes else replace(step.reply, body="", stale=stale)

        return tally(list(play(recording("json_server"), empty_reads)))

    served, declined, labelled = counts(True), counts(False), counts(True, stale=True)
    assert served["knock-on"] == labelled["wrong"] == 0 < declined["knock-on"]
    assert served["wrong"] == declined["wrong"] + declined["knock-on"] <= labelled["flagged"]


def test_a_request_goes_to_the_tool_whose_path_is_most_exact():
    routes = {
        "get_note": {"method": "GET", "path": "/notes/{id}"},
        "count_notes": {"method": "GET", "path": "/notes/count", "query": {"tag": "tag[]"}},
    }
    tags = (("tag[]", "a"), ("tag[]", "b"))
    assert tool_call(routes, Request("GET", "/notes/count", tags)) == ("count_notes", {"tag": ["a", "b"]})
    assert tool_call(routes, Request("GET", "/notes/a%20b")) == ("get_note", {"id": "a b"})
    with pytest.raises(Declined):
        tool_call(routes, Request("DELETE", "/notes/1"))


@pytest.mark.parametrize("name", ["kinto_half", "kinto_late"])
def test_thinning_drops_reads_and_nothing_else(name):
    whole, thin = (json.loads((recording(n) / "capture.har").read_bytes())["log"]["entries"] for n in ("kinto", name))
    assert {entry["request"]["method"] for entry in whole if entry not in thin} == {"GET"}
