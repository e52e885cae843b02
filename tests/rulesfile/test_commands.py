"""`--rules` on each command and transport."""

import json
import pickle
import subprocess
import sys

import httpx
import pytest
from mcp import Client, StdioServerParameters
from refine.library import RULES, library
from rulesfile.shop import SHIP, extra, shop, source
from serve.harness import SERVE, announced, call, launched

from statecast.cli import main

TASK = {"prompt": "Ship order 2.", "solution": [{"method": "POST", "url": "/api/orders/2/ship"}]}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop().save("app.har")
    (tmp_path / "mine.py").write_text(source(SHIP, extra('print("noise")\n1 / 0')))
    (tmp_path / "task.json").write_text(json.dumps(TASK))
    return ["app.har", "--rules", "mine.py"]


@pytest.mark.anyio
async def test_a_server_on_stdio_outlives_a_handler_that_prints_and_raises(files):
    async with Client(StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], *files])) as client:
        assert (await client.call_tool("post_extra", {})).is_error
        assert (await call(client, "post_orders_ship", order_id=3))["status"] == 409


def test_a_server_over_http_serves_the_rules(files):
    with launched(*files, "--http", "--port", 0) as process:
        answer = httpx.post(f"{announced(process)}/app/api/orders/3/ship", trust_env=False)
    assert (answer.status_code, answer.json()) == (409, {"error": "not ready"})


def test_inspect_lists_the_lines_that_no_record_ran(files, capsys):
    assert main(["inspect", *files, "--html", "page.html"]) == 0
    assert "Lines that no record ran: 16-17" in capsys.readouterr().out


def test_inspect_prints_its_whole_report_on_a_refuted_file(files, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(source(SHIP.replace("409", "400")))
    assert main(["inspect", *files]) == 2
    printed = capsys.readouterr()
    assert "REFUTED" in printed.out and "get_orders_by_id" in printed.out and "mine.py:5: record 5" in printed.err


def test_compare_takes_the_rules(files):
    shop().save("again.har")
    assert main(["compare", *files, "--probe", "again.har"]) == 0


def test_grade_takes_the_rules(files, tmp_path):
    episode = shop().load(rules="mine.py").episode()
    for status in 1, 0:
        (tmp_path / "state.json").write_bytes(episode.get_json())
        assert main(["grade", *files, "--task", "task.json", "--state", "state.json"]) == status
        episode.request("POST", "/api/orders/2/ship")


def test_a_pickled_environment_carries_the_source_into_another_process(files, tmp_path):
    data = pickle.dumps(shop().load(rules="mine.py"))
    (tmp_path / "mine.py").unlink()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).episode().request('POST', sys.argv[1]).status)"
    done = subprocess.run([sys.executable, "-c", script, "/api/orders/3/ship"], input=data, capture_output=True)
    assert done.stdout == b"409\n"


def test_tasks_are_generated_where_handlers_answer_the_reads_too(files, tmp_path):
    library().save("app.har")
    (tmp_path / "mine.py").write_text(RULES)
    assert main(["tasks", *files, "--kind", "create", "--count", "1", "--out", "tasks"]) == 0
    [task] = (tmp_path / "tasks").glob("*.json")
    assert "book" in json.loads(task.read_bytes())["prompt"]
