import io
import json
import re
from pathlib import Path

import pytest
from builder import Capture, StrictCapture
from report.samples import TOKEN, hostile_capture, mixed_capture

import statecast
from statecast.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def inspect(tmp_path, capsys):
    def run(capture, *options):
        options += ("--strict",) * isinstance(capture, StrictCapture)
        assert main(["inspect", str(capture.save(tmp_path / "app.har")), *map(str, options)]) == 0
        return capsys.readouterr().out

    return run


def test_the_table_counts_what_is_served_and_gives_each_tool_a_row(inspect):
    text = inspect(mixed_capture())
    rows = [re.split(r" {2,}", line) for line in text.splitlines()]
    assert "1 of 3 writes served" in text
    assert "2 of 2 reads answered from the state" in text
    assert ["post_notes", "create", "served", "2", "POST /api/notes"] in rows
    assert ["delete_notes_by_id", "delete", "withheld", "-", "DELETE /api/notes/{id}"] in rows
    assert ["get_notes", "state (list)", "1", "GET /api/notes"] in rows


def test_every_withheld_write_has_its_reason_and_hint(inspect):
    text = " ".join(inspect(mixed_capture()).split())
    withheld = [write for write in mixed_capture().load().inspect()["writes"] if not write["served"]]
    assert {write["reason"] for write in withheld} == {"contradicted", "unconfirmed"}
    for write in withheld:
        assert re.search(f"{write['tool']}: {write['reason']} .*Hint: {re.escape(write['hint'])}", text)


def test_a_contradiction_shows_the_expected_and_the_recorded_value(inspect):
    text = " ".join(inspect(mixed_capture()).split())
    assert 'Record 7 (get_notes_by_id), at /title: expected "Errands", recorded "Kept by the server".' in text


def test_a_read_that_only_replays_says_why(inspect):
    capture = mixed_capture().get("/api/motd", "Good morning")
    assert re.search(f"\nget_motd +{re.escape(capture.view('get_motd').reason)}\n", inspect(capture))


def test_a_capture_of_reads_alone_has_no_table_of_writes(inspect):
    text = inspect(Capture().get("/status", {"up": True}))
    assert "0 of 0 writes served" in text
    assert "WRITE" not in text and "WITHHELD" not in text


@pytest.mark.parametrize("options", [[], ["--json"]], ids=["table", "json"])
def test_captured_control_characters_never_reach_the_terminal(inspect, options):
    text = inspect(hostile_capture(), *options)
    assert "<b id=injected>" in text
    assert text.replace("\n", "").isprintable()


def test_json_is_the_whole_inspection_and_all_of_stdout(inspect, tmp_path):
    printed = json.loads(inspect(hostile_capture(), "--json", "--html", tmp_path / "report.html"))
    assert printed == statecast.load(tmp_path / "app.har", strict=True).inspect()
    assert (tmp_path / "report.html").read_text(encoding="utf-8").startswith("<!doctype html>")


def test_every_form_says_where_a_secret_was_and_none_shows_it(inspect, tmp_path):
    capture = mixed_capture(text=f"Paste {TOKEN} here")
    forms = [inspect(capture), inspect(capture, "--json", "--html", tmp_path / "report.html")]
    for form in *forms, (tmp_path / "report.html").read_text(encoding="utf-8"):
        assert "authorization" in form.lower() and "Paste " in form
        assert TOKEN not in form


@pytest.mark.parametrize("page", ["other.har", "recording.json"])
def test_the_page_is_never_written_over_a_capture(tmp_path, capsys, page):
    files = [mixed_capture().save(tmp_path / name) for name in ("other.har", "recording.json")]
    before = [file.read_bytes() for file in files]
    assert main(["inspect", "--html", str(tmp_path / page), str(tmp_path / "recording.json")]) == 2
    assert "names a capture" in capsys.readouterr().err
    assert [file.read_bytes() for file in files] == before


def test_a_page_that_cannot_be_written_is_one_clear_error(tmp_path, capsys):
    page = tmp_path / "missing" / "report.html"
    assert main(["inspect", str(mixed_capture().save(tmp_path / "app.har")), "--html", str(page)]) == 2
    assert capsys.readouterr().err == f"statecast: {page}: cannot write the page: No such file or directory\n"


def test_the_manual_names_every_member_of_the_json():
    found = mixed_capture().load().inspect()
    relational = statecast.load(ROOT / "captures/json_server.har").inspect(estimate=False)
    references = [reference for kind in relational["entity_types"] for reference in kind["references"]]
    rows = [found, *found["views"], *found["writes"], *found["mismatches"], *found["entity_types"], *references]
    rows += [found["estimate"], *found["advice"]]
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/inspect.md").read_text(encoding="utf-8")))
    assert {name for row in rows for name in row} - documented == set()


def test_text_that_the_terminal_cannot_encode_is_escaped(tmp_path, monkeypatch):
    capture = Capture().get("/notes", [{"id": 1, "zoë": 1}]).get("/notes/1", {"id": 1, "zoë": 1})
    capture.patch("/notes/1", {"title": "a"}, {"id": 1, "zoë": 77})
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    assert main(["inspect", str(capture.save(tmp_path / "app.har")), "--strict"]) == 0
    assert rb"zo\xeb" in terminal.buffer.getvalue()
