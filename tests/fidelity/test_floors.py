import pytest

from fidelity import floors

ADVICE = "`make fidelity OPTIONS='-v NAME'` says why; if the change is meant, run `make fidelity OPTIONS=--floors`"


@pytest.mark.parametrize(("name", "floor"), floors.stored().items(), ids=floors.stored())
def test_a_recording_loses_no_usable_answer_and_gains_no_wrong_one(name, floor):
    today = floors.score(name)
    assert today["usable"] >= floor["usable"], ADVICE
    assert today["wrong"] <= floor["wrong"], ADVICE
