"""`statecast grade`."""

import argparse
import json
from pathlib import Path

from statecast.cli.loading import load_environment, warn
from statecast.errors import StateError, UsageError

HELP = "Grade a saved state against a task. Exits with 0 when it passed and 1 when it failed."
EXAMPLES = """\
  statecast serve capture.har --save-state final.json
  statecast grade capture.har --task task.json --state final.json
  statecast grade capture.har --task task.json --state final.json --answer "There are 3." --json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", metavar="FILE", type=Path, required=True, help="a prompt and its solution")
    add("--state", metavar="FILE", type=Path, required=True, help="the final state, from --save-state or data/get")
    add("--answer", metavar="TEXT", help="what the agent said, for a task that asks a question")
    add("--json", action="store_true", help="print the verdict and the differences as JSON")


def run(options: argparse.Namespace) -> int:
    from statecast.grade.task import read_task
    from statecast.serve.statefiles import read_state

    environment = load_environment(options)
    task = read_task(options.task, environment)
    for warning in task.warnings:
        warn(f"{options.task}: {warning}")
    try:
        grade = task.grade(read_state(options.state), options.answer)
    except StateError as error:
        raise UsageError(f"{options.state}: {error}") from None
    print(json.dumps(grade.to_json(), indent=2) if options.json else grade)
    return 0 if grade.passed else 1
