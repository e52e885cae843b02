"""A measurement beside its baseline and its target, and the table of them."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

_MARKED = re.compile(r"(<!-- bench -->\n).*?(<!-- /bench -->)", re.DOTALL)
_HEADING = "|Measure|statecast|Baseline|Ratio|Target|Met|\n|---|--:|--:|--:|--:|---|"


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    baseline: float | None = None
    at_most: float | None = None  # A ratio where there is a baseline, else in `unit`.

    @property
    def judged(self):
        return self.value / self.baseline if self.baseline else self.value


def of(row, *arguments):
    return list(row(*arguments))


def line(runs):
    """One measure's middle run, and in how many runs it met its target."""
    name, value, unit, baseline, at_most = middle = sorted(runs, key=lambda figure: figure.judged)[len(runs) // 2]
    cells = [name, _amount(value, unit), _amount(baseline, unit), _amount(baseline and middle.judged, "")]
    if at_most is None:
        return f"|{'|'.join(cells)}|||"
    met = sum(figure.judged <= at_most for figure in runs)
    verdict = "yes" if met == len(runs) else f"**{met}/{len(runs)}**" if met else "**no**"
    return f"|{'|'.join(cells)}|{_amount(at_most, '' if baseline else unit)}|{verdict}|"


def table(runs, captures):
    how = "One run" if len(runs) == 1 else f"The middle of {len(runs)} runs in a row"
    lines = [line(measure) for measure in zip(*runs, strict=True)]
    return "\n".join([f"{how}, with {captures} captures, on {machine()}.\n", _HEADING, *lines])


def _amount(number, unit):
    return "" if number is None else f"{float(f'{number:.3g}'):g} {unit}".strip()


def machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = ", ".join(f"{name} {version(name)}" for name in ("mcp", "uvicorn"))
    hardware = f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores"
    return f"{hardware}, Linux, Python {platform.python_version()}, {packages}"


def update(page, table):
    text, found = _MARKED.subn(lambda marks: f"{marks[1]}{table}\n{marks[2]}", page.read_text())
    if not found:
        raise SystemExit(f"{page} has no <!-- bench --> section")
    page.write_text(text)
