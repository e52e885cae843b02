"""`refine --live`: the writer's own calls join the recording."""

from pathlib import Path

import pytest
from live.tracker import Tracker, recorded

import statecast
from statecast.cli import main
from statecast.refine.__main__ import main as in_folder

CALLS = ["GET /api/projects", ("POST /api/projects", {"name": "Dock", "budget": 5}), "GET /api/projects"]
DUPLICATE = 'POST /api/projects {"name": "Mill", "budget": 1}'
RULES = """import statecast
rules = statecast.Rules()

@rules.route("POST", "/api/projects")
def create(call, store):
    if store.all("/api/projects", name=call.body.get("name")):
        return STATUS, {"error": "that name is taken"}
    return 201, store.put("/api/projects", {"id": store.next_id("/api/projects")} | call.body)
"""
TOKEN = "Authorization: Bearer 7c1f09be55d24a38"


@pytest.fixture(autouse=True)
def capture_at_hand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recorded(*CALLS).save("app.har")


@pytest.fixture
def site():
    with Tracker() as tracker:
        yield tracker


def refine(site, *options):
    return main(["refine", "app.har", "--out", "work", "--live", site.url, *options])


def check(status):
    Path("work/rules.py").write_text(RULES.replace("STATUS", str(status)))
    return in_folder(["work", "check"])


def test_nothing_is_sent_without_consent(site):
    assert (refine(site), site.seen, Path("work").exists()) == (2, [], False)


@pytest.mark.parametrize("as_left", [False, True])
def test_the_gate_holds_the_rules_to_each_experiment(site, as_left, capsys):
    """The instance may be as the recording found it, or as the recording left it."""
    if as_left:
        site.answer("POST", "/api/projects", CALLS[1][1])
    assert (refine(site, "--yes"), site.writes, check(400)) == (0, [], 0)
    assert "each is your guess: create 7" in capsys.readouterr().out
    assert in_folder(["work", "send", DUPLICATE, 'POST /api/projects {"name": "Pier", "budget": 2}']) == 0
    assert in_folder(["work", "send", "GET /api/projects"]) == 0
    assert "#1000 POST /api/projects -> 409" in Path("work/records.txt").read_text()
    assert check(400) == 1 and "record 1000" in capsys.readouterr().out
    assert check(409) == 0 and "each is your guess" not in capsys.readouterr().out
    assert statecast.load("app.har", rules="work/rules.py").inspect()["rules"]["passes"]


def test_the_budget_counts_the_calls_of_every_run(site, capsys):
    refine(site, "--yes", "--max-calls", "2")
    assert [in_folder(["work", "send", DUPLICATE]) for _ in range(3)] == [0, 0, 2]
    assert len(site.writes) == 2


def test_calls_stay_on_the_origin(site):
    refine(site, "--yes")
    with Tracker() as other:
        assert (in_folder(["work", "send", f"DELETE {other.url}/api/tasks/1"]), other.seen) == (2, [])


def test_credentials_reach_the_instance_and_never_the_folder(monkeypatch, capsys):
    def guard(handler):
        return handler.headers["Authorization"] != TOKEN.partition(" ")[2] and handler.send(401, {})

    with Tracker(guard) as site:
        assert refine(site, "--yes") == 2 and "--header" in capsys.readouterr().err
        assert refine(site, "--yes", "--header", TOKEN) == 0
        assert in_folder(["work", "send", DUPLICATE]) == 2 and "STATECAST_HEADERS" in capsys.readouterr().err
        monkeypatch.setenv("STATECAST_HEADERS", TOKEN)
        assert in_folder(["work", "send", DUPLICATE]) == 0 and "-> 409" in capsys.readouterr().out
    assert not any(TOKEN[-16:].encode() in path.read_bytes() for path in Path("work").rglob("*") if path.is_file())
