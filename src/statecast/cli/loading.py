"""From a command's options to an environment, telling the person at the terminal what happens."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from statecast.errors import printable

if TYPE_CHECKING:
    from statecast.environment import Environment

_ERASE_LINE = "\r\x1b[K"


def add_secret_options(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--secret-field",
        dest="secret_fields",
        metavar="NAME",
        action="append",
        default=[],
        help="also replace the values under this name, in which * stands for any text (repeatable)",
    )
    group.add_argument(
        "--replace-personal",
        action="store_true",
        help="also replace email addresses, names, phone numbers and the like",
    )


def load_environment(options: argparse.Namespace) -> Environment:
    from statecast.environment import load

    with progress_line() as progress:
        environment = load(
            *options.captures,
            origin=options.origin,
            routes=tuple(options.routes),
            keep_secrets=options.keep_secrets,
            secret_fields=tuple(options.secret_fields),
            replace_personal=options.replace_personal,
            replay_only=getattr(options, "replay_only", False),
            strict=options.strict,
            rules=options.rules,
            progress=progress,
        )
    for warning in environment.warnings:
        warn(warning)
    return environment


def warn(text: str) -> None:
    print(printable(f"statecast: warning: {text}"), file=sys.stderr)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None] | None]:
    """On a terminal, one line that each report overwrites, and that is erased at the end."""
    if not sys.stderr.isatty():
        yield None
        return
    try:
        yield _show_progress
    finally:
        _show_progress("")


def _show_progress(text: str) -> None:
    print(_ERASE_LINE + text, end="", file=sys.stderr, flush=True)
