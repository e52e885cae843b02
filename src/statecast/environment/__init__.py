"""`load`, `Environment` and `Episode`: the public Python surface.

An environment is a model and its tool catalog, and never changes. An episode is a reference to a state, and a log.
Every transport ends in `calling`, which checks the arguments, passes the call down through the capture's styles to the
engine, and keeps the next state only if the whole call was answered. `stored` and `intake` take states out and in.
"""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from statecast import limits
from statecast.capture import Capture, read_capture
from statecast.capture.reading import as_on_the_wire
from statecast.environment import intake, prospects
from statecast.environment.answer import Answer
from statecast.environment.catalog import Tool, catalog, size_of
from statecast.environment.episode import Episode
from statecast.environment.inspection import inspection
from statecast.environment.parameters import takes_body
from statecast.environment.written import with_rules
from statecast.errors import CaptureError, RulesError, UsageError
from statecast.learn import Learned, learn
from statecast.learn.estimate import trials
from statecast.model import Model
from statecast.state import State
from statecast.values import clone

__all__ = ["Answer", "Environment", "Episode", "Tool", "load"]

_TOO_LARGE = "the initial state is past the limit of 32 MiB, so the state is unavailable and every tool replays"


@dataclass(frozen=True, slots=True, eq=False)
class Environment:
    """What was learned from a capture. It is immutable and can be pickled."""

    tools: tuple[Tool, ...] = field(repr=False)
    replay_only: bool
    warnings: tuple[str, ...]
    _learned: Learned = field(repr=False)
    _model: Model = field(repr=False)
    _start: State = field(repr=False)
    _offered: dict[str, bool] = field(repr=False)  # By tool, whether it takes a body.
    _findings: dict[str, Any] | None = field(default=None, repr=False)  # The gate's, on a rules file.

    @property
    def capture(self) -> Capture:
        return self._model.capture

    @property
    def name(self) -> str:
        return self.capture.name

    @property
    def evidence_id(self) -> str:
        return self.capture.evidence_id

    def episode(self, state: dict[str, Any] | None = None) -> Episode:
        """A new episode. With `state`, it starts from that state and resets to it."""
        return Episode(self if state is None else self.starting_from(state))

    def starting_from(self, state: dict[str, Any]) -> Environment:
        """This environment with another starting state, which is read once for all its episodes."""
        self._require_state()
        return replace(self, _start=intake.parse(self._model, state))

    def inspect(self, *, estimate: bool = True, progress: Callable[[str], None] | None = None) -> dict[str, Any]:
        """The `estimate`, and the advice that comes of it, take several times as long as loading did."""
        report: dict[str, Any] = clone(inspection(self._learned, self.warnings))
        if self._findings:
            report = with_rules(report, self._learned.model, clone(self._findings))
        if not estimate:
            return report
        with _collector_paused():
            tried = trials(self._learned, progress)
        advice = prospects.advice(report, tried, frozenset(self._learned.model.written.handlers))
        return {"estimate": prospects.estimate(tried), "advice": advice} | report

    def _require_state(self) -> None:
        if self.replay_only:
            raise UsageError("this environment only replays, so it has no state")

    def _why_withheld(self, tool: str) -> str:
        verdict = self._learned.verdicts.get(tool)
        reason = verdict.reason if verdict else None
        return f": the gate withheld it as {reason}" if reason else ". List the tools to see which there are"


class Refuted(RulesError):
    """The gate turned a rules file down. Only the report of its environment is kept."""

    def __init__(self, message: str, inspection: dict[str, Any], capture: Capture) -> None:
        super().__init__(message, inspection, capture)
        self.inspection, self.capture = inspection, capture

    def __str__(self) -> str:
        return str(self.args[0])


def load(
    *paths: str | os.PathLike[str],
    origin: str | Sequence[str] | None = None,
    routes: Sequence[str] = (),
    keep_secrets: bool = False,
    secret_fields: Sequence[str] = (),
    replace_personal: bool = False,
    replay_only: bool = False,
    strict: bool = False,
    rules: str | os.PathLike[str] | None = None,
    progress: Callable[[str], None] | None = None,
) -> Environment:
    """Reads one or more HAR files as one timeline, learns from them, and runs the gate.

    `rules` is a Python file, which is run with the caller's rights. One that the capture refutes raises RulesError.
    """
    source = None
    if rules is not None:
        from statecast.rulesfile import findings, learn_with, read_source  # Most launches do without these.

        source = read_source(rules)
    capture = read_capture(
        paths,
        origin=origin,
        routes=routes,
        keep_secrets=keep_secrets,
        secret_fields=secret_fields,
        replace_personal=replace_personal,
        progress=progress,
    )
    if replay_only and not source and not all(style.replays for style in capture.styles):
        capture = as_on_the_wire(capture)
    if progress:
        progress(f"learning from {len(capture.records)} records")
    with _collector_paused():
        learned, review = learn_with(source, capture, strict) if source else (learn(capture, strict, progress), None)
    warnings = list(learned.faults)
    if not replay_only and learned.model.start.size > intake.ROOM:
        warnings.append(_TOO_LARGE)
        replay_only = True
    model = replace(learned.model, views={}, plans={}) if replay_only else learned.model
    tools = catalog(model, replay_only)
    warnings += _check_budget(tools, os.fspath(paths[0]))
    offered = {tool.name: takes_body(model.routes[tool.name]) for tool in tools if tool.name in model.routes}
    found = findings.report(review) if review else None
    environment = Environment(tools, replay_only, tuple(warnings), learned, model, model.start, offered, found)
    if review and not review.passes:
        first, *others = findings.problems(review)
        more = f" (`statecast inspect` lists {len(others)} more)" if others else ""
        raise Refuted(first + more, environment.inspect(), model.capture)
    return environment


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Learning keeps nearly all that it makes, so collections would only walk it again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _check_budget(tools: tuple[Tool, ...], path: str) -> list[str]:
    """Raises CaptureError for more tools than can be listed, and warns of more than some clients take."""
    if size_of(tools) > limits.CATALOG_SIZE:
        raise CaptureError(
            f"{path}: its {len(tools)} tools are past the limit of 1 MiB for tools/list. "
            "Join routes that differ only in a name with --route, or record less."
        )
    if len(tools) > limits.CATALOG_TOOLS:
        return [f"there are {len(tools)} tools, and some clients refuse more than 128; choose some with --tools"]
    return []
