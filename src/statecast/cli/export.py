"""`statecast export`."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path

from statecast.cli.loading import load_environment, warn
from statecast.errors import UsageError

HELP = "Write an environment and its tasks for AgentEnv, verifiers, OpenEnv, Inspect AI or Harbor."
EXAMPLES = """\
  statecast export capture.har --out bundle --task close-bug.json --task add-user.json
  statecast export capture.har --out package --task tasks/ --format verifiers
"""

_FORMATS = ("agentenv", "verifiers", "openenv", "inspect", "harbor")
_NAMED = 8


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="a new or empty folder")
    add(
        "--task",
        metavar="PATH",
        type=Path,
        action="append",
        default=[],
        help="a task to include, or a folder of them (repeatable)",
    )
    add("--format", choices=_FORMATS, default=_FORMATS[0], help="the framework to write for (default: %(default)s)")


def run(options: argparse.Namespace) -> int:
    from statecast.capture.redaction import Policy
    from statecast.capture.secrets.kept import sensitive_kept
    from statecast.export import check_free, export
    from statecast.export.folder import write_folder
    from statecast.export.harbor import dataset_files
    from statecast.export.package import package_files
    from statecast.export.selection import choose_tasks, rules_lines_with_secrets
    from statecast.report.findings import visible

    if options.format != "agentenv" and not options.task:
        raise UsageError(f"--format {options.format} needs a --task; `statecast tasks` writes some")
    check_free(options.out)
    environment = load_environment(options)
    policy = Policy.of(options.secret_fields, personal=options.replace_personal)
    tasks = choose_tasks(options.task, environment, options.captures, policy)
    names, out = list(tasks), shlex.quote(str(options.out.absolute()))
    advice = f"Its README.md says how to run it in {options.format}."
    if options.format == "agentenv":
        export(environment, options.out, {name: chosen.task for name, chosen in tasks.items()})
        names, advice = ["smoke", *names], f"Check it with: agent-env run {out} --dry-run"
    elif options.format == "harbor":
        write_folder(options.out, dataset_files(environment, tasks))
    else:
        write_folder(options.out, package_files(options.format, environment, tasks))

    if not environment.capture.redacted:
        warn("the bundle holds the capture's real tokens and passwords, because of --keep-secrets")
    if kept := sensitive_kept(environment.capture):
        places = "".join(f"\n  {visible(place)}" for place in kept)
        warn(f"the bundle keeps what looks sensitive. --secret-field and --replace-personal replace it:{places}")
    if lines := rules_lines_with_secrets(environment, options.captures, policy):
        warn(f"the rules file is copied as it is, with a value that was replaced in the capture, on line {_few(lines)}")
    if doubtful := [name for name, chosen in tasks.items() if chosen.task.warnings]:
        warn(f"these tasks depend on an uncertain value, so all their grades set `unmodelled`: {_few(doubtful)}")
    print(f"Wrote {options.out}: {len(environment.tools)} tools; tasks: {_few(names)}")
    print(advice)
    return 0


def _few(items: Sequence[object]) -> str:
    more = f" and {len(items) - _NAMED:,} more" if items[_NAMED:] else ""
    return ", ".join(map(str, items[:_NAMED])) + more
