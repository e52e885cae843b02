"""An environment learned from a random application answers new calls as it does, or says that it cannot.

`sweep.py` runs the same trials over any range of seeds, and shows one in full.
"""

from collections import Counter
from functools import cache

import pytest
from properties.blueprint import plain_blueprint, relational_blueprint
from properties.trial import Outcome, Trial

SEEDS = range(12)


@cache
def relational_trial(seed: int) -> Outcome:
    return Trial(relational_blueprint(seed), seed).run()


@pytest.mark.parametrize("seed", SEEDS)
def test_every_call_on_a_plain_crud_application_gets_its_answer(seed):
    outcome = Trial(plain_blueprint(seed), seed).run()
    assert outcome.those("wrong", "declined", "stale") == []
    assert outcome.counts()["equal"] > 60


@pytest.mark.parametrize("seed", SEEDS)
def test_no_answer_on_a_relational_application_is_wrong(seed):
    assert relational_trial(seed).those("wrong") == []


@pytest.mark.parametrize("writes_only", [False, True], ids=["calls", "writes"])
def test_most_calls_on_relational_applications_are_answered(writes_only):
    counts = sum((relational_trial(seed).counts(writes_only) for seed in SEEDS), Counter())
    assert counts["equal"] / counts.total() >= 0.95


def test_a_trial_notices_an_application_that_behaves_otherwise_than_it_was_recorded():
    trial = Trial(plain_blueprint(0), 0)
    trial.app.rows(trial.plan.child)[0][trial.plan.child.number] += 1
    trial.user.browse(trial.plan.child)
    assert trial.outcome.counts() == {"wrong": 1}
