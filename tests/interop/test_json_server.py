"""`compare --live` against the real json-server, started from the environment's own initial state."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from interop.peers import free_port, node_program, quiet_environment
from serve.harness import PATIENCE, SAMPLE, sample

from statecast.cli import main


def database():
    state = sample().episode().get()
    tables = {document["path"][1:]: document["value"] for document in state["documents"]}
    for entity in state["entities"]:
        tables.setdefault(entity["collection"][1:], []).append(entity["fields"])
    return tables


@contextmanager
def json_server(folder, tables):
    (folder / "db.json").write_text(json.dumps(tables))
    port = free_port()
    command = [*node_program("json-server"), "--host", "127.0.0.1", "--port", str(port), "--quiet", "db.json"]
    with subprocess.Popen(command, cwd=folder, env=quiet_environment(), stdin=subprocess.DEVNULL) as process:
        try:
            wait_for(port)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def wait_for(port):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise AssertionError("json-server did not start")


def compared(folder, tables, capsys):
    with json_server(folder, tables) as url:
        status = main(["compare", SAMPLE, "--live", url, "--yes", "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_every_recorded_call_is_answered_as_json_server_answers_it(tmp_path, capsys):
    status, report = compared(tmp_path, database(), capsys)
    assert [call for call in report["calls"] if call["outcome"] != "equal"] == []
    assert (status, report["counts"]["equal"]) == (0, len(sample().capture.records))


def test_other_data_is_reported_and_the_ids_that_it_shifts_are_paired(tmp_path, capsys):
    tables = database()
    tables["comments"].append({"taskId": 1, "userId": 1, "body": "Only in the application.", "id": 40})
    status, report = compared(tmp_path, tables, capsys)
    assert status == 1
    assert {(call["method"], call["url"]) for call in report["calls"] if call["outcome"] != "equal"} == {
        ("GET", "/comments")
    }
