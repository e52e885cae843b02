"""`statecast export`."""

import argparse
import shlex
from pathlib import Path

from statecast.cli.loading import load_environment, warn

HELP = "Write a bundle that AgentEnv's `agent-env run` takes."
EXAMPLES = """\
  statecast export capture.har --out bundle
  statecast export capture.har --out bundle --task close-bug.json --task add-user.json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="a new or empty folder")
    add("--task", metavar="FILE", type=Path, action="append", default=[], help="a task to include (repeatable)")


def run(options: argparse.Namespace) -> int:
    from statecast.capture.secrets.kept import sensitive_kept
    from statecast.export import check_free, export, load_tasks
    from statecast.report.findings import visible

    check_free(options.out)
    environment = load_environment(options)
    tasks = load_tasks(options.task, environment, options.captures)
    export(environment, options.out, tasks)
    if not environment.capture.redacted:
        warn("the bundle holds the capture's real tokens and passwords, because of --keep-secrets")
    if kept := sensitive_kept(environment.capture):
        places = "".join(f"\n  {visible(place)}" for place in kept)
        warn(f"the bundle keeps what looks sensitive. --secret-field and --replace-personal replace it:{places}")
    print(f"Wrote {options.out}: {len(environment.tools)} tools; tasks: {', '.join(['smoke', *tasks])}")
    print(f"Check it with: agent-env run {shlex.quote(str(options.out.absolute()))} --dry-run")
    return 0
