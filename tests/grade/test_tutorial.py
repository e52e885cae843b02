"""Runs the tutorial's `sh` blocks in one shell. A `text` block is part of what the block before it prints."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from interop.peers import free_port
from serve.harness import CAPTURES

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
BLOCK = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)\n```\n)?", re.M | re.S)


def test_the_tutorials_commands_print_what_it_shows(tmp_path):
    text = TUTORIAL.read_text(encoding="utf-8").replace("18765", str(free_port()))
    blocks = BLOCK.findall(text)
    assert sum(bool(shown) for _, shown in blocks) == text.count("```text") > 0
    (tmp_path / "captures").symlink_to(CAPTURES)
    script = "echo @@@\n".join(commands for commands, _ in blocks)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath, os.environ["PATH"]])
    with (tmp_path / "output").open("w+", encoding="utf-8") as output:
        options = {
            "cwd": tmp_path,
            "env": {"PATH": path},
            "stdout": output,
            "stderr": output,
            "start_new_session": True,
        }
        with subprocess.Popen(["bash", "-ec", script], **options) as shell:
            try:
                status = shell.wait(120)
            finally:
                with suppress(ProcessLookupError):  # After a failure, its server is still running.
                    os.killpg(shell.pid, signal.SIGKILL)
        output.seek(0)
        printed = output.read()
    assert status == 0, printed
    for (commands, shown), part in zip(blocks, printed.split("@@@\n"), strict=True):
        assert shown in part, commands
