"""The `statecast` command.

Each subcommand is a module with HELP, EXAMPLES, `configure` and `run`. It takes one capture or more, unless its
CAPTURES is "*" for any number or None for none.
"""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from statecast.cli.loading import add_secret_options
from statecast.errors import StatecastError, printable

_COMMANDS = ("record", "inspect", "explore", "refine", "serve", "compare", "tasks", "grade", "export")

_DESCRIPTION = "Turn a HAR recording of a web application into a stateful, deterministic MCP environment."
_EXAMPLES = """\
  statecast inspect capture.har         what is served, what is not, and what to record next
  statecast serve capture.har           an MCP server on stdio
  statecast serve capture.har --http    the same at http://127.0.0.1:18765/mcp
  statecast COMMAND --help              a command's options and examples
"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and give its exit status, which is 2 for bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Captured text may not fit the terminal's encoding.
    parser = _parser()
    options, unknown = parser.parse_known_args(arguments)
    if unknown:  # Only options are named: a stray word may be the credential of a --header without its quotes.
        names = [word.partition("=")[0] for word in unknown if re.fullmatch(r"--[a-z-]{1,24}(=.*)?|-[a-z]", word)]
        stray = "Give the captures together, and put a value that has spaces in quotes"
        parser.error(f"unrecognized arguments: {' '.join(names)}" if names else f"unrecognized arguments. {stray}")
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except StatecastError as error:
        print(printable(f"statecast: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python would flush again at exit.
        if isinstance(error, BrokenPipeError):  # As in `statecast inspect … | head`.
            return 141
        print(printable(f"statecast: {error}"), file=sys.stderr)  # Such as a full disk. 1 would be a failed grade.
        return 2
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="statecast", **_presentation(_DESCRIPTION, _EXAMPLES))
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = import_module(f"statecast.cli.{name}")
        command = commands.add_parser(name, help=module.HELP, **_presentation(module.HELP, module.EXAMPLES))
        if how_many := getattr(module, "CAPTURES", "+"):
            _add_capture_options(command, how_many)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def _presentation(description: str, examples: str) -> dict[str, Any]:
    return {
        "description": description,
        "epilog": f"examples:\n{examples}",
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,  # An abbreviation that works today would break when an option is added.
    }


def _add_capture_options(command: argparse.ArgumentParser, how_many: str) -> None:
    command.add_argument(
        "captures",
        metavar="CAPTURE",
        nargs=how_many,
        type=Path,
        help="a HAR file or Playwright .zip; several form one timeline",
    )
    group = command.add_argument_group("reading the capture")
    group.add_argument(
        "--origin",
        metavar="URL",
        action="append",
        help="the application's origin, repeated for one on several hosts (default: the one with most JSON answers)",
    )
    group.add_argument(
        "--route",
        dest="routes",
        metavar="TEMPLATE",
        action="append",
        default=[],
        help="a path template such as /users/{name}, used in place of the inferred one (repeatable)",
    )
    group.add_argument("--keep-secrets", action="store_true", help="do not replace tokens and passwords")
    add_secret_options(group)
    group.add_argument("--rules", metavar="FILE", type=Path, help="a Python file of rules, run with your rights")
    group.add_argument("--strict", action="store_true", help="serve no guess: withhold a write that needs one")


class _ShowVersion(argparse.Action):
    """Like argparse's own, but the installed version is looked up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("statecast", version("statecast"))
        parser.exit()
