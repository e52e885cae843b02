"""What a call with no uncertain value costs, beside the same call in the first release."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.figures import Figure
from bench.timing import in_turns
from serve.harness import SAMPLE, launched

ROOT = Path(__file__).parents[2]
RELEASE = "24ff26c"
TIMER = [sys.executable, Path(__file__).with_name("baselines") / "timed_calls.py", SAMPLE]


def calls():
    def timed(process, name):
        process.stdin.write(f"{name}\n")
        process.stdin.flush()
        return float(process.stdout.readline())

    def timer(folder):
        return launched(command=TIMER, env=os.environ | {"PYTHONPATH": f"{folder}/src"}, text=True, stderr=None)

    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        print(f"The release row is left out: it needs a checkout with commit {RELEASE}.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as released:
        subprocess.run(["tar", "-xC", released], input=archive.stdout, check=True)
        with timer(ROOT) as ours, timer(released) as theirs:
            for name in ("item read", "list", "update", "create"):
                cost, baseline = in_turns([partial(timed, process, name) for process in (ours, theirs)], rounds=41)
                yield Figure(f"{name.capitalize()}, beside release", cost, "µs", baseline, 1.2)
