"""Running the user's own coding agent in the folder, until the gate passes."""

import os
import subprocess
import sys
from collections.abc import Mapping

from statecast.errors import UsageError
from statecast.refine.check import check
from statecast.refine.folder import STARTER, Folder

_TASK = "Read BRIEF.md in this folder and do what it says: write rules.py, and run ./check until it passes.\n"
_NOT_RUN = (126, 127)  # A shell's statuses for a command that it cannot find or run.


def run_agent(folder: Folder, command: str, rounds: int, variables: Mapping[str, str]) -> bool:
    """Whether the gate passes. The command gets its task, with the last check's output, on standard input."""
    task = _TASK
    for number in range(1, rounds + 1):
        print(f"Round {number} of {rounds}", file=sys.stderr, flush=True)
        done = subprocess.run(
            command, shell=True, cwd=folder.path, input=task.encode(), env={**os.environ, **variables}
        )
        if done.returncode in _NOT_RUN:
            raise UsageError(
                f"--agent: the shell could not run the command in {folder.path} (status {done.returncode})"
            )
        if folder.rules.is_file() and folder.rules.read_bytes() == STARTER.encode():
            print(f"The agent ended with status {done.returncode}, and left rules.py as it was.", flush=True)
            continue
        folder = Folder(folder.path)  # The agent's own checks may have released the reads.
        if folder.settings.first_score:
            print(folder.settings.first_score)
        outcome = check(folder, release=True)
        print(outcome.text, end="", flush=True)
        if outcome.passes:
            return True
        task = f"{_TASK}\nThe last check said:\n\n{outcome.text}"
    return False
