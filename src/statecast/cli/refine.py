"""`statecast refine`: a folder in which to write a rules file, and optionally an agent to write it."""

import argparse
import shlex
from pathlib import Path

from statecast.errors import UsageError

HELP = "Prepare a folder in which a person or a coding agent writes a rules file."
EXAMPLES = """\
  statecast refine app.har --out work                      then read work/BRIEF.md, and edit work/rules.py
  statecast refine app.har --out work --agent 'my-agent'   runs it there, with its task on standard input
  statecast refine app.har --out work --live http://127.0.0.1:8000 --yes
  statecast serve app.har --rules work/rules.py
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="a new folder, or one to go on with")
    add("--agent", metavar="COMMAND", help="a shell command that runs a coding agent, with your rights")
    add("--rounds", metavar="N", type=_positive, default=3, help="how often to run it at most (default: 3)")
    add = parser.add_argument_group("experiments").add_argument
    add("--live", metavar="URL", help="a disposable instance, to which the folder's ./send makes calls")
    add("--yes", action="store_true", help="agree that those calls may change or delete anything in it")
    add("--header", dest="headers", metavar="'NAME: VALUE'", action="append", default=[], help="for each of them")
    add("--max-calls", metavar="N", type=_positive, default=500, help="the budget of calls (default: 500)")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number above 0")
    return int(text)


def run(options: argparse.Namespace) -> int:
    from statecast.capture import read_capture
    from statecast.cli.loading import warn
    from statecast.refine import Folder, connect, run_agent
    from statecast.refine.experiments import HEADERS
    from statecast.rulesfile import read_source

    if options.live and not options.yes:
        raise UsageError("--live lets the folder's user change or delete anything in that instance: agree with --yes")
    capture = read_capture(
        options.captures,
        origin=options.origin,
        routes=tuple(options.routes),
        keep_secrets=options.keep_secrets,
        secret_fields=tuple(options.secret_fields),
        replace_personal=options.replace_personal,
    )
    if not capture.redacted:
        raise UsageError(
            "the folder may go to a model, so it never keeps secrets: use a capture without --keep-secrets"
        )
    folder = Folder.prepare(options.out, capture, read_source(options.rules) if options.rules else None)
    if options.live:
        connect(folder, options.live, options.headers, options.max_calls, warn)
    folder.describe()
    serve = shlex.join(["statecast", "serve", *map(str, options.captures), "--rules", str(folder.rules)])
    if not options.agent:
        print(f"Wrote {folder.path}. Read BRIEF.md there, edit rules.py and run ./check. Then: {serve}")
        if options.headers:
            print(f"No credential is in the folder: for ./send, set {HEADERS} to the --header lines.")
        return 0
    if not run_agent(
        folder, options.agent, options.rounds, {HEADERS: "\n".join(options.headers)} if options.headers else {}
    ):
        print(f"The gate does not pass after {options.rounds} rounds. The same command goes on from {folder.rules}.")
        return 1
    print(f"Read {folder.rules}, which is code that will run with your rights. Then: {serve}")
    return 0
