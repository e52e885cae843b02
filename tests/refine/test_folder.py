"""`statecast refine`: the folder, its check, and an agent that works in it."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from builder import Capture
from refine.library import RULES, SECRET, library

from statecast.cli import main
from statecast.refine.__main__ import main as in_folder


@pytest.fixture(autouse=True)
def capture_at_hand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    library().save("app.har")


def refine(*options):
    return main(["refine", "app.har", "--out", "work", *options])


@pytest.fixture
def check(capsys):
    assert refine() == 0

    def run(rules=None, *arguments):
        if rules:
            Path("work/rules.py").write_text(rules)
        capsys.readouterr()
        return in_folder(["work", *(arguments or ["check"])]), capsys.readouterr().out

    return run


def test_the_folder_holds_no_secret_and_captured_text_stays_text(check):
    assert not any(SECRET.encode() in path.read_bytes() for path in Path("work").rglob("*") if path.is_file())
    records = Path("work/records.txt").read_text()
    assert "#5 POST /books -> 201" in records and "\n#9" not in records and "\x1b" not in records
    assert '@rules.route("GET", "/books/{id}")' in Path("work/routes.txt").read_text()


def test_the_check_is_a_command_that_runs_from_anywhere(check):
    done = subprocess.run([Path("work/check").resolve()], cwd="/", env={"PATH": "/usr/bin:/bin"}, capture_output=True)
    assert (done.returncode, b"The gate passes" in done.stdout) == (0, True)


def test_a_read_is_kept_back_until_the_rules_are_written_and_is_scored_once(check):
    assert "1 read kept back" in check()[1]
    assert "#2 " not in Path("work/records.txt").read_text()
    status, text = check(RULES)
    assert (status, "kept back: 1 of 1." in text) == (0, True)
    assert "#2 GET /books/2" in Path("work/records.txt").read_text()
    assert "kept back" not in check()[1]


def test_a_file_that_only_memorises_is_found_out(check):
    recalled = 'next((r.answer for r in rules.capture.find("GET", "/books/{id}") if r.path == call.path), None)'
    _, text = check(RULES.replace('store.get(BOOKS, call.path["id"])', recalled))
    assert "kept back: 0 of 1. It missed records 2." in text


def test_the_failure_that_most_others_follow_from_comes_first(check):
    broken = RULES.replace("if found else", 'if found and found["id"] != 3 else')
    status, text = check(broken.replace('call.body.get("title")', 'call.body["name"]'))
    lines = text.splitlines()
    assert status == 1 and lines[1].startswith("  rules.py:21: record 5 (POST /books)")
    assert "likely the same cause: records 6, 7" in text and "rules.py:14: record 3" in text


def test_a_list_with_other_members_is_told_by_their_ids(check):
    text = check(RULES.replace("return 200, store.all(BOOKS)", "return 200, store.all(BOOKS)[:3]"))[1]
    assert "[each id]: the rules give 3 elements [1,2,3], and the application gave 4" in text


def test_the_check_tries_calls_like_the_recorded_ones(check):
    text = check(RULES.replace('call.body.get("title")', 'call.body["title"]'))[1]
    assert "rules.py:21: raises KeyError" in text and "record 5 with an empty body" in text


def test_the_check_names_the_routes_that_are_left(check):
    assert '@rules.route("POST", "/books"): a write that is not served' in check(RULES.rpartition("@")[0])[1]


def test_try_sends_calls_in_one_episode(check):
    text = check(RULES, "try", 'POST /books {"title": "Sula"}', "GET /books/5", "GET /nothing")[1]
    assert 'GET /books/5 -> 200 {"id":5,"title":"Sula"}' in text and "GET /nothing -> refused" in text


def test_no_work_is_lost_to_a_second_run(check, capsys):
    check(RULES)
    assert refine() == 0
    library().get("/books/9", {}, 404).save("app.har")
    assert refine() == 2 and "another capture" in capsys.readouterr().err
    assert main(["refine", "app.har", "--out", "."]) == 2
    assert Path("work/rules.py").read_text() == RULES


def test_a_folder_never_keeps_secrets():
    assert (refine("--keep-secrets"), Path("work").exists()) == (2, False)


def agent(script):
    return f"{shlex.quote(sys.executable)} -c {shlex.quote(script)}"


def test_an_agent_is_told_what_failed_and_runs_until_the_gate_passes(capsys):
    wrong = RULES.replace("201", "200")
    script = f"import sys; open('rules.py', 'w').write({RULES!r} if 'record 5' in sys.stdin.read() else {wrong!r})"
    assert refine("--agent", agent(script)) == 0
    printed = capsys.readouterr()
    assert "Round 2 of 3" in printed.err and "Round 3" not in printed.err and "kept back: 1 of 1" in printed.out
    assert main(["inspect", "app.har", "--rules", "work/rules.py"]) == 0


@pytest.mark.parametrize(("command", "status"), [("true", 1), ("echo '(' > rules.py", 1), ("no-such-agent", 2)])
def test_an_agent_that_gets_nowhere_is_given_up(command, status, capsys):
    assert refine("--agent", command, "--rounds", "2") == status
    assert "Round 3" not in capsys.readouterr().err


def test_the_briefs_example_passes_the_gate_on_the_application_that_it_describes(check):
    example = Path("work/BRIEF.md").read_text().partition("```python\n")[2].partition("```")[0]
    Path("example.py").write_text(example)
    order = {"id": 1, "customer": 7, "status": "open"}
    new = {"id": 2, "customer": 7, "note": "", "status": "open", "created_at": "2026-01-01T00:00:30Z", "risk": 3}
    capture = Capture().get("/api/settings", {"days": 3}).get("/api/customers", {"items": [{"id": 7}]})
    capture.get("/api/orders?status=open&limit=5", {"total": 1, "items": [order]})
    capture.post("/api/orders", {"customer": 7}, new)
    capture.post("/api/orders/2/cancel", None, new | {"status": "cancelled"}, 200)
    answer = capture.load(rules="example.py").episode().request("POST", "/api/orders/1/cancel")
    assert (answer.body["status"], answer.uncertain) == ("cancelled", ["/note"])


def test_a_large_object_is_written_out_once():
    book = {"id": 1, "blurb": "Long. " * 40}
    Capture().get("/books", {"all": [book]}).get("/books/1", book).save("app.har")
    refine()
    assert "got: <as #0/all/0, id 1>" in Path("work/records.txt").read_text()
