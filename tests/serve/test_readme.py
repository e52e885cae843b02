import itertools
import re
import shlex
from pathlib import Path

import pytest
from serve.harness import hosted

pytestmark = pytest.mark.anyio

README = Path(__file__).parents[2] / "README.md"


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
