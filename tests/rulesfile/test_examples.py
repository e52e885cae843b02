"""The rules in the manual and in captures/rules, on the real recordings that they were written for."""

from pathlib import Path

import pytest
from fidelity.recordings import CAPTURES, recording
from fidelity.scoring import probe, tally

import statecast

MANUAL = Path(__file__).parents[2] / "docs" / "rules.md"


def test_the_manual_goes_from_a_withheld_write_to_a_served_one_in_ten_lines(tmp_path):
    text = MANUAL.read_text().partition("```python\n")[2].partition("```")[0]
    (path := tmp_path / "rules.py").write_text(text)
    capture = recording("mailpit") / "capture.har"
    assert len(text.splitlines()) == 10
    assert "delete_search" not in [tool.name for tool in statecast.load(capture).tools]
    episode = statecast.load(capture, rules=path).episode()
    before = episode.request("GET", "/api/v1/messages").body["total"]
    episode.request("DELETE", "/api/v1/search?query=tag:orders")
    assert episode.request("GET", "/api/v1/messages").body["total"] == before - 2
    path.write_text(text.replace('"ok"', '"done"'))
    with pytest.raises(statecast.RulesError) as refuted:
        statecast.load(capture, rules=path)
    assert str(refuted.value).removeprefix(f"{tmp_path}/") in MANUAL.read_text()


@pytest.mark.parametrize("name", ["node_red", "wordpress"])
def test_a_model_written_file_passes_the_gate_and_answers_calls_that_it_never_saw(name):
    counts = tally(probe(name, "--rules", str(CAPTURES / "rules" / f"{name}.py")))
    assert (counts["usable"] >= 0.95 * counts["steps"], counts["wrong"]) == (True, 0)
