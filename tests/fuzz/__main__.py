"""Fuzzes one reader with atheris, which `pip install atheris` provides:

    PYTHONPATH=tests python -m fuzz {capture,har,state,task,expression} [--seconds 180] [MORE.har ...]

Anything but a StatecastError is a finding. The first input of each kind is saved, and the exit status is then 1.
"""

import argparse
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

import atheris
from fuzz.mutation import mutate

with atheris.instrument_imports(include=["statecast"]):
    from fuzz.targets import TARGETS

    from statecast.errors import StatecastError


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reader", choices=TARGETS)
    parser.add_argument("captures", nargs="*", type=Path, help="more captures to take seeds from")
    parser.add_argument("--seconds", type=int, default=180)
    options = parser.parse_intermixed_args()

    folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{options.reader}-"))
    with atheris.instrument_imports(include=["statecast"]):
        seeds, read = TARGETS[options.reader](folder, options.captures)
    (folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (folder / "corpus" / str(number)).write_bytes(seed)

    findings, runs, deadline = set(), 0, time.monotonic() + options.seconds

    def run_one(data):
        nonlocal runs
        runs += 1
        try:
            read(data)
        except StatecastError:
            pass
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := (type(error), frame.filename, frame.lineno)) not in findings:
                findings.add(kind)
                saved = folder / f"finding-{len(findings)}"
                saved.write_bytes(data)
                print(f"FINDING {saved}", *traceback.format_exception(error, limit=-3), sep="\n", flush=True)
        if time.monotonic() > deadline:
            print(f"{options.reader}: {runs} runs, {len(findings)} findings, in {folder}", flush=True)
            os._exit(bool(findings))  # libFuzzer's own exit would report success.

    flags = ["-max_len=400000", "-len_control=0", "-timeout=20", "-verbosity=0", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], *flags, str(folder / "corpus")], run_one, custom_mutator=mutate)
    atheris.Fuzz()


main()
