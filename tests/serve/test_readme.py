import itertools
import re
import shlex
from pathlib import Path

import pytest
from serve.harness import hosted

import statecast

README = Path(__file__).parents[2] / "README.md"
EPISODE, RULES = re.findall(r"^```python\n(.*?)^```", README.read_text(encoding="utf-8"), re.M | re.S)


def test_the_readmes_episode_passes(monkeypatch, capsys):
    monkeypatch.chdir(README.parent)
    exec(EPISODE, {})
    assert capsys.readouterr().out == "1.0\n"


def test_the_readmes_rule_is_enforced(tmp_path):
    (rules := tmp_path / "rules.py").write_text(RULES, encoding="utf-8")
    episode = statecast.load(README.parent / "captures" / "json_server.har", rules=rules).episode()
    episode.request("PATCH", "/tasks/2", {"points": 21})
    assert [episode.request("DELETE", url).status for url in ("/tasks/2", "/tasks/1")] == [409, 200]


@pytest.mark.anyio
async def test_the_readmes_calls_answer_as_it_shows():
    calls = re.findall(r"^\$ curl (.*)\n(.*)$", README.read_text(encoding="utf-8"), re.M)
    assert calls
    async with hosted() as http:
        for command, shown in calls:
            words = shlex.split(command)
            options = dict(itertools.pairwise(words))
            path = next(word for word in words if "://" in word).removeprefix("http://127.0.0.1:18765")
            method = options.get("-X", "POST" if "-d" in options else "GET")
            assert (await http.request(method, path, content=options.get("-d"))).text == shown
