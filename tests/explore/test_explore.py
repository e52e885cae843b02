"""`statecast explore` on a small application on loopback, from a capture with one call of each write."""

import json
import os
import re
import signal
from types import SimpleNamespace

import pytest
from explore.running import HASTY, explored, sent
from live.tracker import Tracker, at, recorded

import statecast
from statecast.cli import main
from statecast.explore import session
from statecast.live import client

TOKEN = "tk9f3Qx7Lm2Zp8Rw"
FEW = ["GET /api/projects", ("POST /api/projects", {"name": "Dock", "budget": 70}), "DELETE /api/projects/4"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One whole run, during which every write is checked against the data that was there before."""

    def watch(handler):
        answer = handler.real()
        now = handler.server.data()
        if any(now[name].get(key) != row for name in ("projects", "tasks") for key, row in before[name].items()):
            trespasses.append(handler.call)
        return handler.send(*answer)

    trespasses = []
    with Tracker(watch) as site:
        before = site.data()
        status, out, said = explored(site, tmp_path_factory.mktemp("run"), HASTY, "--settings")
    assert status == 0, said
    return SimpleNamespace(site=site, before=before, out=out, said=said, trespasses=trespasses)


@pytest.fixture(scope="module")
def environment(run):
    return statecast.load(run.out)


def test_the_copy_starts_from_the_data_that_the_instance_had(run, environment):
    for name in "projects", "tasks":
        assert environment.episode().request("GET", f"/api/{name}").body == list(run.before[name].values())


@pytest.mark.parametrize(
    ("method", "url", "body"),
    [
        ("POST", "/api/projects", {"name": "Atlas", "budget": 5}),
        ("POST", "/api/projects", {"budget": 5}),
        ("POST", "/api/projects", {"name": "Slip"}),
        ("POST", "/api/tasks", {"title": "Tar the hull", "projectId": 77, "status": "open"}),
        ("PATCH", "/api/projects/1", {"name": "Mill"}),
        ("PATCH", "/api/tasks/1", {"title": "Drain the basin", "projectId": 3}),
        ("PATCH", "/api/tasks/77", {"status": "done"}),
        ("DELETE", "/api/projects/1", None),
        ("GET", "/api/tasks?status=doing", None),
        ("GET", "/api/tasks/77", None),
    ],
)
def test_the_copy_answers_as_the_application_does_what_the_capture_never_tried(environment, method, url, body):
    with Tracker() as site:
        status, expected = site.answer(method, url, body)
    answer = environment.episode().request(method, url, body)
    assert (answer.status, list(answer.uncertain)) == (status, [])
    assert status >= 400 or answer.body == expected


def test_only_its_own_entities_are_changed_and_none_is_left(run):
    assert run.trespasses == []
    assert run.site.data() == run.before
    assert "left behind" not in run.said


def test_settings_are_changed_only_when_asked(run, tmp_path):
    with Tracker() as site:
        _, _, said = explored(site, tmp_path, ["GET /api/settings", HASTY[-1]])
    assert "PUT /api/settings" in run.site.writes
    assert (site.writes, "--settings" in said) == ([], True)


def test_it_shows_progress(run):
    assert re.search(r"reading everything.*calls sent.*7 of 7 writes are confirmed", run.said, re.DOTALL)


def test_without_yes_it_prints_its_plan_and_sends_nothing(tmp_path, capsys):
    capture = recorded(*HASTY).save(tmp_path / "hasty.har")
    with Tracker() as site:
        assert main(["explore", str(capture), "--live", site.url, "--out", str(tmp_path / "out.har")]) == 0
    plan = capsys.readouterr().out
    assert re.search(r"create +POST /api/tasks\n", plan)
    assert re.search(r"skip +PUT /api/settings", plan)
    assert (site.seen, (tmp_path / "out.har").exists()) == ([], False)


def test_one_seed_gives_the_same_calls(tmp_path_factory):
    def calls(seed):
        with Tracker() as site:
            return sent(explored(site, tmp_path_factory.mktemp("seed"), FEW, "--seed", seed, "--max-calls", "30")[1])

    assert calls("1") == calls("1") != calls("2")


def test_the_budget_holds_and_leaves_enough_to_tidy_up(tmp_path):
    with Tracker() as site:
        before = site.data()
        status, _, said = explored(site, tmp_path, HASTY, "--max-calls", "80")
    assert (status, "budget of 80 calls is spent" in said) == (0, True)
    assert site.writes
    assert len(site.seen) <= 80
    assert site.data() == before


@pytest.mark.parametrize(
    "call",
    [
        ("PATCH /api/tasks/1", {"status": "done"}),
        "DELETE /api/tasks/1",
        "DELETE /api/tasks?status=done",
        ("DELETE /api/tasks", {"ids": [1, 2]}),
        "POST /api/tasks/1/close",
        "POST /api/logout",
        ("POST /api/tokens", {"name": "Laptop"}),
        ("PUT /api/me/password", {"old": "a", "new": "b"}),
    ],
)
def test_a_write_that_can_only_touch_others_data_or_its_own_access_is_not_sent(tmp_path, call):
    line, body = (call, None) if isinstance(call, str) else call
    capture = recorded("GET /api/tasks")
    capture.add(*line.split(), body, {"ok": True}, 200)
    with Tracker() as site:
        status, _, said = explored(site, tmp_path, capture, "--settings")
    assert (status, site.writes, "not explored" in said) == (0, [], True)


@pytest.mark.parametrize("others", [["Mill"], [3], "Mill"])
def test_a_bulk_call_never_names_others_data_in_a_member_that_is_not_understood(tmp_path, others):
    def bulk(handler):
        steps = json.loads(handler.data)["steps"]
        sent_along.append(steps[1]["entities"])
        return handler.send(200 if steps[1]["entities"] == others else 400, {})

    sent_along, capture = [], recorded(*FEW[:2])
    steps = [{"action": "update", "entities": [{"name": "Dock"}]}, {"action": "delete", "entities": others}]
    capture.patch("/api/projects", {"steps": steps}, {})
    with Tracker(at("PATCH /api/projects", bulk)) as site:
        explored(site, tmp_path, capture, "--max-calls", "80")
    named = {name for value in sent_along for name in (value if isinstance(value, list) else [value])}
    assert "POST /api/projects" in site.writes
    assert named.isdisjoint({1, 2, 3, "Harbour", "Atlas", "Mill"})


def test_an_entity_that_a_create_only_found_is_not_its_own(tmp_path):
    with Tracker(at("POST /api/projects", lambda handler: handler.send(200, {"id": 3, "name": "Mill"}))) as site:
        explored(site, tmp_path, FEW)
    assert set(site.writes) == {"POST /api/projects"}


def test_a_create_that_shows_no_id_is_found_in_its_list(tmp_path):
    with Tracker(at("POST /api/projects", lambda handler: handler.send(handler.real()[0], {}))) as site:
        before = site.data()
        explored(site, tmp_path, FEW, "--max-calls", "40")
    assert "DELETE /api/projects/4" in site.writes
    assert site.data() == before


def test_a_create_goes_on_without_a_member_that_is_always_refused(tmp_path):
    def refuse_coupons(handler):
        return b"coupon" in handler.data and handler.send(422, {"error": "used up"})

    capture = recorded(FEW[0], ("POST /api/projects", {"name": "Dock", "coupon": "WELCOME"}), FEW[2])
    with Tracker(refuse_coupons) as site:
        _, _, said = explored(site, tmp_path, capture, "--max-calls", "60")
    assert ("DELETE /api/projects/4" in site.writes, "not explored" in said) == (True, False)


def test_a_member_whose_new_value_is_refused_goes_back_to_the_recorded_one(tmp_path):
    def want_the_budget(handler):
        is_odd = handler.call == "POST /api/projects" and json.loads(handler.data).get("budget") != 70
        return is_odd and len(handler.server.writes) > 1 and handler.send(422, {"error": "budget is not approved"})

    with Tracker(want_the_budget) as site:
        explored(site, tmp_path, [*FEW[:2], ("PATCH /api/projects/4", {"name": "Pier"}), FEW[2]], "--max-calls", "90")
    assert "DELETE /api/projects/6" in site.writes


def test_a_member_that_names_a_field_keeps_its_value(tmp_path):
    calls = [FEW[0], ("POST /api/projects", {"name": "Dock", "sortField": "budget"}), FEW[2]]
    with Tracker() as site:
        _, out, _ = explored(site, tmp_path, calls, "--max-calls", "40")
    assert {json.loads(body)["sortField"] for _, body in sent(out) if body} == {"budget"}


@pytest.mark.parametrize(("stamp", "waits"), [("2026-01-01T09:00:00Z", True), ("2026-01-01T09:00:00.250Z", False)])
def test_writes_are_a_second_apart_where_changes_are_stamped_by_the_second(tmp_path, monkeypatch, stamp, waits):
    pauses = []
    monkeypatch.setattr(session.time, "sleep", pauses.append)
    with Tracker() as site:
        site.tables["projects"]["1"]["updated_at"] = stamp
        explored(site, tmp_path, FEW, "--max-calls", "40")
    assert any(pauses) == waits


def test_what_others_refer_to_is_made_in_the_recorded_state(tmp_path):
    calls = [*HASTY[:2], ("POST /api/projects", {"name": "Dock", "archived": False}), HASTY[5]]
    with Tracker() as site:
        _, out, _ = explored(site, tmp_path, calls, "--max-calls", "120")
    writes = [record for record in statecast.load(out).capture.records if record.method == "POST" and record.succeeded]
    archived = {record.answer["id"] for record in writes if record.body.get("archived")}
    parents = {record.body["projectId"] for record in writes if "projectId" in record.body}
    assert (bool(archived), bool(parents), archived & parents) == (True, True, set())


def test_the_references_of_a_create_lie_under_one_parent(tmp_path):
    def answer(handler):
        body = json.loads(handler.data or "{}")
        if found := re.fullmatch(r"POST /api/projects/(\d+)/tasks", handler.call):
            return handler.send(*handler.server.answer("POST", "/api/tasks", body | {"projectId": int(found[1])}))
        if handler.call == "POST /api/notes":
            task = handler.server.tables["tasks"].get(str(body.get("taskId")), {})
            agreeing.append(task.get("projectId") == body.get("projectId"))
            return handler.send(201, body | {"id": len(agreeing)})
        return None

    agreeing, capture = [], recorded(*HASTY[:2], FEW[1])
    capture.post("/api/projects/4/tasks", {"title": "Tar it"}, {"id": 5, "title": "Tar it", "projectId": 4})
    note = {"title": "Rain", "projectId": 4, "taskId": 5}
    with Tracker(answer) as site:
        explored(site, tmp_path, capture.post("/api/notes", note, note | {"id": 1}), "--max-calls", "200")
    assert agreeing[:3] == [True] * 3


def test_a_member_named_after_a_kind_refers_to_it_though_the_capture_never_shows_its_value(tmp_path):
    capture = recorded(*FEW)
    capture.post("/api/tasks", {"title": "Tar", "projects": ["Renamed since"]}, {"id": 9, "title": "Tar"})
    with Tracker() as site:
        _, out, _ = explored(site, tmp_path, capture, "--max-calls", "60")
    bodies = [record.body for record in statecast.load(out).capture.records if record.method == "POST"]
    named = {name for body in bodies for name in body.get("projects", ())}
    assert set() < named <= {body.get("name") for body in bodies}


def test_neither_a_redirect_nor_a_link_leads_to_another_origin(tmp_path):
    def elsewhere(handler):
        if handler.call == "GET /api/projects":
            return handler.send(*handler.real(), link=f'<{other.url}/api/projects?page=2>; rel="next"')
        return handler.command == "POST" and handler.send(307, location=f"{other.url}/api/projects")

    with Tracker() as other, Tracker(elsewhere) as site:
        explored(site, tmp_path, FEW)
    assert (bool(site.writes), other.seen) == (True, [])


def test_a_rate_limit_is_waited_out(tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    with Tracker(lambda handler: len(handler.server.seen) == 3 and handler.send(429, retry_after=7)) as site:
        status, out, _ = explored(site, tmp_path, FEW, "--max-calls", "20")
    assert (status, waits, site.seen[2]) == (0, [7], site.seen[3])
    assert '"status":429' not in out.read_text()


@pytest.mark.parametrize("answer", [lambda handler: True, lambda handler: handler.send(504)], ids=["none", "gateway"])
def test_a_write_of_unknown_outcome_is_never_repeated(tmp_path, answer):
    with Tracker(at("POST /api/projects", answer)) as site:
        _, _, said = explored(site, tmp_path, FEW)
    assert site.writes == ["POST /api/projects"]
    assert "left behind: whatever POST /api/projects did" in said


def test_an_answer_that_does_not_come_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "DEADLINE", 1.0)
    with Tracker(lambda handler: handler.command == "DELETE" and not handler.rfile.read(1)) as site:
        _, _, said = explored(site, tmp_path, FEW, "--max-calls", "40")
    assert "did not answer in full within 1 s" in said
    assert len([call for call in site.writes if call.startswith("DELETE")]) == 1


def interrupt(handler):
    os.kill(os.getpid(), signal.SIGINT)
    return handler.send(*handler.real())


@pytest.mark.parametrize(
    ("trouble", "status", "message"),
    [
        (interrupt, 130, "interrupted"),
        (lambda handler: handler.send(401, {"error": "log in"}), 2, "login has expired"),
        (lambda handler: handler.send(302, location="/login"), 2, "login has expired"),
        (lambda handler: True, 2, "did not answer"),
        (lambda handler: handler.send(503), 2, "no longer serves reads"),
    ],
    ids=["interrupt", "401", "login page", "dead", "503"],
)
def test_an_early_end_says_why_keeps_the_work_and_lists_what_is_left(tmp_path, trouble, status, message):
    def odd(handler):
        return "GET /api/projects/4" in handler.server.seen[:-1] and trouble(handler)

    with Tracker(odd) as site:
        ending, out, said = explored(site, tmp_path, FEW, "--header", f"Authorization: Bearer {TOKEN}")
    assert (ending, message in said) == (status, True)
    assert f"left behind: project with id 4 and name {site.tables['projects']['4']['name']}" in said
    assert len(statecast.load(out).episode().request("GET", "/api/projects").body) == 3
    assert TOKEN not in said + out.read_text()


def test_a_missing_login_is_named_at_once(tmp_path):
    with Tracker(lambda handler: handler.send(401)) as site:
        status, _, said = explored(site, tmp_path, FEW)
    assert (status, len(site.seen), "--header" in said) == (2, 1, True)


def test_a_setting_that_cannot_be_restored_is_listed_with_its_old_value(tmp_path):
    with Tracker(lambda handler: len(handler.server.writes) > 1 and handler.send(401)) as site:
        _, _, said = explored(site, tmp_path, ["GET /api/settings", HASTY[-1]], "--settings")
    assert "left behind: the setting /workspace of /api/settings, which was 'Quay'" in said


def test_settings_about_access_stay_as_they_are(tmp_path):
    with Tracker() as site:
        site.settings |= {"adminUser": "ada", "auth": {"required": True}}
        _, out, _ = explored(site, tmp_path, ["GET /api/settings", HASTY[-1]], "--settings")
    bodies = [json.loads(body) for _, body in sent(out) if body]
    assert len({body["workspace"] for body in bodies}) > 1
    assert all((body["adminUser"], body["auth"]) == ("ada", {"required": True}) for body in bodies)


def test_routes_can_be_left_out(tmp_path):
    with Tracker() as site:
        explored(site, tmp_path, HASTY, "--only", "/api/projects*", "--skip", "PATCH *", "--max-calls", "40")
    assert site.writes
    assert not [call for call in site.seen if "PATCH" in call or "/api/projects" not in call]


def test_an_existing_file_is_not_overwritten(tmp_path):
    (tmp_path / "out.har").write_text("mine")
    with Tracker() as site:
        status, out, _ = explored(site, tmp_path, FEW)
    assert (status, out.read_text(), site.seen) == (2, "mine", [])
