import pytest

from fidelity import floors

ADVICE = "see why with `python -m fidelity -v NAME`; if the change is meant, run it with --floors (PYTHONPATH=tests)"


@pytest.mark.parametrize(("name", "floor"), floors.stored().items(), ids=floors.stored())
def test_a_recording_loses_no_usable_answer_and_gains_no_wrong_one(name, floor):
    today = floors.score(name)
    assert today["usable"] >= floor["usable"], ADVICE
    assert today["wrong"] <= floor["wrong"], ADVICE
