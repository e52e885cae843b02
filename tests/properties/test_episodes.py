"""What holds of any episode on the sample captures, whatever is called.

Set STATECAST_SEED and STATECAST_EXAMPLES to search further than the suite does.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from properties import transcript

import statecast

CAPTURES = sorted((Path(__file__).parents[2] / "captures").glob("*.har"))
SETTINGS = settings(
    max_examples=int(os.environ.get("STATECAST_EXAMPLES", 10)),
    stateful_step_count=20,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

AWKWARD = st.sampled_from([2**63 - 1, 2**64, -1, float("nan"), 1e308, "\ud800", "", "a/b", "%2F", {"__proto__": 1}])
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 12) | st.text(max_size=8) | AWKWARD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=4,
)
LIKE = {str: st.text(min_size=1, max_size=12), int: st.integers(1, 12), bool: st.booleans()}


@st.composite
def varied(draw, value, replacement):
    """`value` with about a third of its leaves replaced."""
    if isinstance(value, dict):
        return {name: draw(varied(member, replacement)) for name, member in value.items()}
    if isinstance(value, list):
        return [draw(varied(element, replacement)) for element in value]
    return draw(replacement(value)) if draw(st.integers(0, 2)) == 2 else value


def plausible(value):
    return LIKE.get(type(value), st.just(value))


class Episodes(RuleBasedStateMachine):
    """Makes variations of the recorded calls."""

    def __init__(self, environment, histories, seen):
        super().__init__()
        self.environment, self.histories, self.seen = environment, histories, seen
        self.episode = environment.episode()
        self.history, self.answers = [], []
        self.writes = [record for record in environment.capture.records if record.method != "GET"]

    def url_like(self, record, data):
        """The record's URL, at times with the id of another entity of its collection."""
        path, entities = record.path, self.episode.get()["entities"]
        collection = path.rpartition("/")[0]
        if others := [entity["id"] for entity in entities if entity["collection"] == collection]:
            path = data.draw(st.sampled_from([path, *(f"{collection}/{quote(key, safe='')}" for key in others)]))
        return f"{path}?{urlencode(record.query)}" if record.query else path

    def send(self, method, url, body=None):
        """Only successful calls join the history, so its replay shows that the others left no hidden trace."""
        before = self.episode.get_json()
        try:
            answer = self.episode.request(method, url, body)
        except statecast.Refusal:
            answer = None
        if answer is None or answer.status >= 400 or method == "GET":
            assert self.episode.get_json() == before
        if answer is not None and answer.status < 400:
            self.history.append((method, url, body))
            self.answers.append(json.dumps(answer.to_json()))
        self.seen["refusals"] += answer is None
        self.seen["changes"] += self.episode.get_json() != before

    @rule(data=st.data())
    def read(self, data):
        reads = [record for record in self.environment.capture.records if record.method == "GET"]
        self.send("GET", self.url_like(data.draw(st.sampled_from(reads)), data))

    @rule(data=st.data(), count=st.integers(1, 3))
    def write(self, data, count):
        for _ in range(count):
            record = data.draw(st.sampled_from(self.writes))
            self.send(record.method, self.url_like(record, data), data.draw(varied(record.body, plausible)))

    @rule(data=st.data())
    def write_nonsense(self, data):
        record = data.draw(st.sampled_from(self.writes))
        body = data.draw(varied(record.body, lambda _: ANY_JSON) | ANY_JSON)
        self.send(record.method, self.url_like(record, data), body)

    @rule(entity=ANY_JSON)
    def a_refused_state_changes_nothing(self, entity):
        before, state = self.episode.get_json(), self.episode.get()
        with pytest.raises(statecast.StateError):
            self.episode.add(state | {"entities": [*state["entities"][1:], entity]})
        assert self.episode.get_json() == before

    @rule(data=st.data())
    def a_fork_leaves_its_source_alone(self, data):
        before, fork = self.episode.get_json(), self.episode.fork()
        assert fork.get_json() == before
        source, history, answers = self.episode, [*self.history], [*self.answers]
        self.episode = fork
        self.write(data, 2)
        self.episode, self.history, self.answers = source, history, answers
        assert source.get_json() == before

    @rule()
    def the_state_loads_back(self):
        other = self.environment.episode()
        other.add(json.loads(self.episode.get_json()))
        assert other.get_json() == self.episode.get_json()

    @rule()
    def the_same_calls_after_a_reset_give_the_same_bytes(self):
        first_time = [*self.answers, self.episode.get_json().decode()]
        assert transcript.transcript(self.episode, self.history) == first_time

    def teardown(self):
        self.the_state_loads_back()
        self.the_same_calls_after_a_reset_give_the_same_bytes()
        self.histories.append(self.history)


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_episodes_are_atomic_reloadable_and_repeatable_in_any_process(capture):
    environment, histories, seen = statecast.load(capture), [], Counter()
    machine = seed(int(os.environ.get("STATECAST_SEED", 1)))(lambda: Episodes(environment, histories, seen))
    run_state_machine_as_test(machine, settings=SETTINGS)
    assert min(seen["changes"], seen["refusals"]) >= 10, "the calls must reach both outcomes to show anything"

    here = transcript.everything(environment, histories)
    for hash_seed in "1", "2":
        elsewhere = subprocess.run(
            [sys.executable, transcript.__file__, capture],
            input=json.dumps(histories).encode(),
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            stdout=subprocess.PIPE,
            check=True,
        )
        assert json.loads(elsewhere.stdout) == here
