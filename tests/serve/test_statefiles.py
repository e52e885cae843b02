import json
import signal
import subprocess
import sys

import pytest
from mcp import Client
from serve.harness import (
    PATIENCE,
    PROJECT,
    SAMPLE,
    announced,
    call,
    data_part,
    fields_in,
    launched,
    sample,
    with_comments,
)

from statecast.serve import statefiles


@pytest.mark.anyio
async def test_sigterm_saves_the_state_while_a_client_is_still_connected(tmp_path):
    with launched(SAMPLE, "--http", "--port", 0, "--save-state", tmp_path / "end") as process:
        async with Client(f"{announced(process)}/mcp", mode="legacy") as client:
            await call(client, "post_projects", body=PROJECT)
            process.send_signal(signal.SIGTERM)
            assert (process.wait(PATIENCE), process.stdout.read(), process.stderr.read()) == (0, b"", b"")
    assert "6" in fields_in(json.loads((tmp_path / "end").read_bytes()), "/projects")


KILLED_WHILE_SAVING = """
import os, pathlib, signal, sys
from statecast.serve.statefiles import save
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
save(pathlib.Path(sys.argv[1]), b"new")
"""


def test_sigkill_while_saving_leaves_the_old_file_and_nothing_that_looks_like_a_result(tmp_path):
    (tmp_path / "end.json").write_text("old")
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, tmp_path / "end.json"], check=False)
    assert killed.returncode == -signal.SIGKILL
    leftover, result = sorted(tmp_path.iterdir())
    assert (leftover.name[0], leftover.suffix, result.read_text()) == (".", ".partial", "old")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_starting_state_may_be_saved_as_data_get_answered_it(tmp_path, encoding):
    state = with_comments(sample().episode().get(), 1)
    for saved in (state, data_part(state), {"jsonrpc": "2.0", "id": 1, "result": data_part(state)}):
        (tmp_path / "state").write_text(json.dumps(saved, indent=2), encoding, newline="\r\n")
        assert statefiles.start_from(sample(), tmp_path / "state").episode().get() == sample().episode(state).get()


def test_saving_keeps_the_mode_of_the_file(tmp_path):
    (tmp_path / "end").touch(0o600)
    statefiles.save(tmp_path / "end", b"{}")
    assert (tmp_path / "end").stat().st_mode & 0o777 == 0o600
