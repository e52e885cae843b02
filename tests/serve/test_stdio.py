"""The bytes on a stdio connection, including those that no SDK client would send."""

import json
import os
import select
import signal
import sys

import httpx
from serve.harness import PATIENCE, PROJECT, SAMPLE, announced, data_part, fields_in, launched, sample, with_comments

from statecast import limits

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def line(request_id, method, params=None):
    return json.dumps({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params or {}}).encode() + b"\n"


def create(request_id):
    return line(request_id, "tools/call", {"name": "post_projects", "arguments": {"body": PROJECT}})


OPENING = line(0, "initialize", HELLO) + b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n'


def exchange(process, data):
    process.stdin.write(data)
    process.stdin.flush()
    return json.loads(process.stdout.readline())


def test_piped_requests_apply_in_order_and_the_state_is_saved_at_the_end_of_input(tmp_path):
    large = with_comments(sample().episode().get(), 6000)
    requests = (
        OPENING
        + line(1, "data/add", data_part(large))
        + create(2)
        + b"\r\n"
        + line(3, "data/get", {"log": True}).rstrip()
    )
    (tmp_path / "requests").write_bytes(requests)
    with (
        (tmp_path / "requests").open() as file,
        launched(SAMPLE, "--save-state", tmp_path / "end", stdin=file) as process,
    ):
        output, errors = process.communicate(timeout=PATIENCE)
    replies = [json.loads(reply) for reply in output.splitlines()]
    assert (process.returncode, errors, [reply["id"] for reply in replies]) == (0, b"", [0, 1, 2, 3])
    state = replies[3]["result"]["parts"][0]["data"]
    assert len(state["entities"]) == len(large["entities"]) + 1
    assert [call["tool"] for call in state["log"]["calls"]] == ["post_projects"]
    assert json.loads((tmp_path / "end").read_bytes()) == state
    assert sorted(path.name for path in tmp_path.iterdir()) == ["end", "requests"]


def test_every_odd_call_is_answered_under_its_own_id_and_the_server_goes_on():
    values = [b'"\\ud800"', b'"\xff"', b"NaN", b"1e400", b"9" * 30, b"9" * 5000, b'"%b"' % (b"x" * limits.MIB)]
    values += [b"[" * depth + b"]" * depth for depth in (150, 210, 100_000)]
    params = b'"method": "tools/call", "params": {"name": "patch_projects_by_id", '
    params += b'"arguments": {"body": {"name": %b}, "id": 1}}'
    layouts = [b'{"jsonrpc": "2.0", "id": "mine", %b}\n' % params, b'{%b, "jsonrpc": "2.0", "id": "mine"}\n' % params]
    lines = [layout % value for layout in layouts for value in values]
    lines.append(layouts[1] % (b'"%b"' % (b"x" * (2 * limits.STATE_SIZE + limits.MIB))))
    with launched(SAMPLE) as process:
        exchange(process, OPENING)
        for sent in lines:
            reply = exchange(process, sent)
            assert reply["id"] == "mine", sent[:200]
            assert "error" in reply or reply["result"]["isError"], sent[:200]
        assert exchange(process, b"not JSON\n")["error"]["code"] == -32700
        assert exchange(process, b"[1]\n")["error"]["code"] == -32600
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 4, "method": null, "result": {}}\n')  # No reply is due.
        assert exchange(process, b'{"id": 5, "method": 5}\n')["id"] == 5
        assert exchange(process, line(1, "data/get"))["result"]["parts"][0]["data"] == sample().episode().get()


def test_a_control_port_takes_the_data_plane_off_stdio_and_sigterm_saves_the_state(tmp_path):
    seed = with_comments(sample().episode().get(), 1)
    (tmp_path / "state").write_text(json.dumps(seed))
    with launched(
        SAMPLE, "--control-port", 0, "--state", tmp_path / "state", "--save-state", tmp_path / "state"
    ) as process:
        control = announced(process)
        exchange(process, OPENING)
        exchange(process, create(1))
        assert exchange(process, line(2, "data/reset"))["error"]["code"] == -32601
        assert httpx.post(f"{control}/agentenv", content=line(3, "data/reset"), trust_env=False).json()["result"] == {}
        exchange(process, create(4))
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 0
    saved = json.loads((tmp_path / "state").read_bytes())
    assert "100" in fields_in(saved, "/comments")
    assert list(fields_in(saved, "/projects"))[-2:] == ["5", "6"]


def test_a_client_that_leaves_mid_call_ends_the_server_with_its_state_saved(tmp_path):
    with launched(SAMPLE, "--save-state", tmp_path / "end") as process:
        exchange(process, OPENING)
        process.stdout.close()
        process.stdin.write(create(1))
        process.stdin.flush()
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")
    assert "6" in fields_in(json.loads((tmp_path / "end").read_bytes()), "/projects")


WITH_SMALL_BACKLOG = """
import runpy, statecast.serve.stdio
statecast.serve.stdio.BACKLOG = 300_000
runpy.run_module("statecast", run_name="__main__")
"""


def test_a_client_that_stops_reading_is_no_longer_read_and_loses_no_answer():
    count, padding = 200, " " * 100_000
    small = [sys.executable, "-c", WITH_SMALL_BACKLOG, "serve"]
    with launched(SAMPLE, command=small) as process:
        exchange(process, OPENING)
        exchange(process, line(1, "data/add", data_part(with_comments(sample().episode().get(), 500))))
        requests = b"".join(padding.encode() + line(n, "data/get") for n in range(count))
        unsent = memoryview(requests)
        os.set_blocking(process.stdin.fileno(), False)
        while unsent and select.select([], [process.stdin], [], 0.5)[1]:
            unsent = unsent[os.write(process.stdin.fileno(), unsent) :]
        taken = requests[: len(requests) - len(unsent)].count(b"\n")
        assert 0 < taken < count / 4
        assert [json.loads(process.stdout.readline())["id"] for _ in range(taken)] == list(range(taken))
