import shutil
from collections import Counter

from fidelity import page, recordings
from fidelity.page import Run
from fidelity.recordings import THIN, recording, stored
from fidelity.steps import steps_in


def test_every_stored_recording_is_in_a_row():
    counted = [name for names in page.GROUPS.values() for name in names if name not in THIN]
    for row in page.aided_runs().values():
        counted += [run.name for application, run in row.items() if run.name != application]
    assert sorted(counted) == stored(), "a name needs a known suffix, and NAME_live needs captures/rules/NAME_live.py"


def test_a_row_appears_with_its_files_and_keeps_invented_applications_apart(tmp_path, monkeypatch):
    for name in "kinto", "seedbank":
        recording(name)
        shutil.copy(recordings.CORPUS / f"{name}.tar.xz", tmp_path)
    monkeypatch.setattr(recordings, "CORPUS", tmp_path)
    monkeypatch.setattr(page, "RULES", tmp_path)
    assert page.aided_runs() == {}

    for name in "kinto_explored", "kinto_live", "seedbank_live":
        recordings.add(name, recording("kinto") / "capture.har")
    for name in "kinto", "seedbank", "seedbank_live":
        (tmp_path / f"{name}.py").touch()
    assert page.aided_runs() == {
        "Rules file, known": {"kinto": Run("kinto", with_rules=True)},
        "Rules file, invented": {"seedbank": Run("seedbank", with_rules=True)},
        "`explore`, known": {"kinto": Run("kinto_explored")},
        "`refine --live`, invented": {"seedbank": Run("seedbank_live", with_rules=True)},
    }


def test_an_aided_row_stands_beside_the_plain_score_of_the_same_applications():
    aided = {"Aid": {"a": Run("a_live"), "b": Run("b_live")}}
    usable = {"a": 2, "b": 3, "c": 10, "a_live": 8, "b_live": 10}
    scores = {Run(name): Counter(steps=10, usable=count) for name, count in usable.items()}
    assert page.aided_table(aided, scores).splitlines()[-1].startswith("|Aid|a, b|25.0%|90.0%|")


def test_an_explored_capture_is_compared_with_the_cut_one_that_it_started_from():
    before = Run("kinto_explored").before("kinto")
    cut, whole = recording(before.name), recording("kinto")
    assert (cut / "probe.har").read_bytes() == (whole / "probe.har").read_bytes()
    assert len(steps_in(cut / "capture.har")) < len(steps_in(whole / "capture.har"))


def test_an_estimate_that_is_absent_or_over_fifteen_points_off_is_a_miss():
    estimates = {Run("edge"): 0.65, Run("high"): 0.66, Run("low"): 0.2, Run("silent"): None}
    summary = page.estimate_summary(estimates, {run: Counter(steps=10, usable=5) for run in estimates}, "recordings")
    assert "1 of the 4" in summary
    assert summary.endswith("high (+16), low (-30), silent (none).")


def test_a_table_replaces_only_what_is_between_its_markers():
    written = page.filled("a\n<!--t-->\nold\n<!--/t-->\nb", "t", "new")
    assert written == page.filled(written, "t", "new") == "a\n<!--t-->\nnew\n\n<!--/t-->\nb"
