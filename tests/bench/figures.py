"""A measurement beside its baseline and its target, and the table of them."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

_MARKED = re.compile(r"(<!-- bench -->\n).*?(<!-- /bench -->)", re.DOTALL)
HEADING = "| Measure | statecast | Baseline | Ratio | Target | Met |\n| --- | ---: | ---: | ---: | ---: | --- |"


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    baseline: float | None = None
    at_most: float | None = None  # A ratio where there is a baseline, else in `unit`.

    def __str__(self):
        ratio = self.value / self.baseline if self.baseline else None
        cells = [self.name, _amount(self.value, self.unit), _amount(self.baseline, self.unit), _amount(ratio, "")]
        met = "" if self.at_most is None else "yes" if (ratio or self.value) <= self.at_most else "**no**"
        return f"| {' | '.join(cells)} | {_amount(self.at_most, '' if ratio else self.unit)} | {met} |"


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
