"""Which lines of a rules file ran."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from statecast.model.written import Source


class Lines:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._ran: set[int] = set()

    @contextmanager
    def noting(self) -> Iterator[None]:
        def trace(frame: FrameType, event: str, _: object) -> Any:
            if event == "line":
                self._ran.add(frame.f_lineno)
            return trace if frame.f_code.co_filename == self._source.name else None

        earlier = sys.gettrace()
        sys.settrace(trace)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def unrun(self) -> list[int]:
        """The first line of each statement in a function that was never reached."""
        found: set[int] = set()
        for function in ast.walk(ast.parse(self._source.text)):
            for statement in function.body if isinstance(function, ast.FunctionDef) else ():
                found.update(node.lineno for node in ast.walk(statement) if self._is_unrun(node))  # type: ignore[attr-defined]
        return sorted(found)

    def _is_unrun(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.stmt) or isinstance(node, ast.Global | ast.Nonlocal):
            return False
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return False
        return self._ran.isdisjoint(range(node.lineno, (node.end_lineno or node.lineno) + 1))


def by_function(source: Source, lines: list[int]) -> str:
    """As in "ship 3, 7-9; cancel 12"."""
    functions = [node for node in ast.walk(ast.parse(source.text)) if isinstance(node, ast.FunctionDef)]
    groups: dict[str, list[int]] = {}
    for line in lines:
        holders = [function.name for function in functions if function.lineno <= line <= (function.end_lineno or 0)]
        groups.setdefault(holders[-1], []).append(line)
    return "; ".join(f"{name} {ranges(own)}" for name, own in groups.items())


def ranges(lines: list[int]) -> str:
    """As in "3, 7-9"."""
    spans: list[list[int]] = []
    for line in lines:
        if spans and line == spans[-1][-1] + 1:
            spans[-1][1:] = [line]
        else:
            spans.append([line])
    return ", ".join("-".join(map(str, span)) for span in spans)
