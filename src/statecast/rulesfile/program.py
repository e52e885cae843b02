"""Running a rules file's source, and telling where in it something went wrong."""

from __future__ import annotations

import os
import sys
import tokenize
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from statecast.capture import Capture
from statecast.errors import RulesError
from statecast.model.written import Source
from statecast.rulesfile.declarations import RUNNING, Rules
from statecast.rulesfile.recordings import Recordings

_MODULE = "statecast_rules_file"


def read_source(path: str | os.PathLike[str]) -> Source:
    try:
        with tokenize.open(path) as file:
            return Source(os.fspath(path), file.read())
    except OSError as error:
        raise RulesError(f"{path}: cannot read the rules file: {error.strerror}") from None
    except (SyntaxError, UnicodeError):
        raise RulesError(f"{path}: a rules file is Python source in UTF-8, and this is not") from None


class Program:
    """A rules file that has been run. It is pickled as its source, and run again on arrival."""

    def __init__(self, source: Source, capture: Capture) -> None:
        self.source, self._capture = source, capture
        try:
            self.code = compile(source.text, source.name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            raise self.error(getattr(error, "lineno", None) or 1, getattr(error, "msg", str(error))) from None
        module = sys.modules[_MODULE] = ModuleType(_MODULE)  # Where `dataclasses` looks for it.
        self.globals = vars(module)
        self.globals |= {"__file__": source.name, "print": _print}
        running = RUNNING.set((source.name, Recordings(capture)))
        try:
            with self.as_bad_input():
                exec(self.code, self.globals)
        finally:
            RUNNING.reset(running)
            sys.modules.pop(_MODULE, None)
        found = {id(value): value for value in self.globals.values() if isinstance(value, Rules)}
        if len(found) != 1:
            raise self.error(1, "the file must make one set of rules at its top level: rules = statecast.Rules()")
        self.rules: Rules = found.popitem()[1]

    def __reduce__(self) -> tuple[type[Program], tuple[Source, Capture]]:
        return Program, (self.source, self._capture)

    def place(self, line: int) -> str:
        return f"{self.source.name}:{line}"

    def error(self, line: int, problem: str) -> RulesError:
        return RulesError(f"{self.place(line)}: {problem}")

    def lines_of(self, error: BaseException) -> list[int]:
        """The lines of the file that led to `error`, outermost first."""
        frames = traceback.walk_tb(error.__traceback__)
        return [line for frame, line in frames if frame.f_code.co_filename == self.source.name]

    @contextmanager
    def as_bad_input(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self.error((self.lines_of(error) or [1])[-1], describe(error)) from error


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")[:500]


def _print(*values: object, **options: Any) -> None:
    """Standard output may be carrying MCP."""
    options.setdefault("file", sys.stderr)
    print(*values, **options)
