"""`statecast grade`."""

import argparse
import json
from pathlib import Path

from statecast.cli.loading import load_environment

HELP = "Grade a saved state against a task. Exits with 0 when it passed and 1 when it failed."
EXAMPLES = """\
  statecast serve capture.har --save-state final.json
  statecast grade capture.har --task task.json --state final.json
  statecast grade capture.har --task task.json --state final.json --json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", metavar="FILE", type=Path, required=True, help="a prompt and its solution")
    add("--state", metavar="FILE", type=Path, required=True, help="the final state, from --save-state or data/get")
    add("--json", action="store_true", help="print the verdict and the differences as JSON")


def run(options: argparse.Namespace) -> int:
    from statecast.grade import load_task
    from statecast.serve.statefiles import start_from

    environment = load_environment(options)
    task = load_task(options.task, environment)
    grade = task.grade(start_from(environment, options.state).episode())
    print(json.dumps(grade.to_json(), indent=2) if options.json else grade)
    return 0 if grade.passed else 1
