"""All the checks together, and how far a failed episode got."""

from functools import cached_property
from typing import Any, NamedTuple

from statecast.grade.rubric.answers import Question
from statecast.grade.rubric.attempt import Attempt, outermost
from statecast.grade.rubric.calls import CallCheck, losses_in
from statecast.grade.rubric.shapes import Solution
from statecast.grade.rubric.things import Row, Start, World
from statecast.grade.rubric.values import Difference, overlaps, shown


class Verdict(NamedTuple):
    differences: tuple[Difference, ...]
    progress: float
    unmodelled: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "passed": not self.differences,
            "score": float(not self.differences),
            "progress": self.progress,
            "unmodelled": list(self.unmodelled),
            "differences": [difference._asdict() for difference in self.differences],
        }


class Rubric:
    """What a task asks for. `grade.solution` writes its `terms`."""

    def __init__(self, terms: dict[str, Any], start: Start | None = None) -> None:
        self.terms, self.start = terms, start or Start(terms["start"], terms["types"])
        self.solution = Solution(self.terms | {"changes": self._graded(terms["changes"])}, self.start)
        self._question = terms["answer"] and Question(terms["answer"])

    def judge_state(self, state: dict[str, Any], answer: str | None = None) -> Verdict:
        """`state` is as `data/get` writes it, with or without its log."""
        return self.judge(self.start.changes_in(state), state.get("log"), answer)

    def judge(self, changes: dict[str, Row | None], log: dict[str, Any] | None, answer: str | None) -> Verdict:
        attempt = Attempt(
            self.solution, World(self.start, self._graded(changes)), losses_in(log["calls"]) if log else None
        )
        in_state = attempt.differences()
        calls = CallCheck(attempt, log)
        found = [*in_state, *calls.differences(), *self._misanswered(answer)]
        if calls.unchecked and not self.goals:
            message = "the task asks only for what no state keeps, and no log tells whether it was sent"
            found.append(Difference("undecided", "called", "", None, None, None, message))
        unmodelled = dict.fromkeys([*self.terms["warnings"], *calls.unmodelled])
        return Verdict(tuple(outermost(found)), self._progress(attempt, found), tuple(unmodelled))

    @cached_property
    def goals(self) -> list[Difference]:
        """What is missing when nothing is done, but for what comes or goes along with another entity."""
        missing = outermost(Attempt(self.solution, World(self.start, {})).differences())
        named = set(self.terms["named"])
        return [goal for goal in missing if goal.path in named] or missing

    def _graded(self, changes: dict[str, Row | None]) -> dict[str, Row | None]:
        return {key: row for key, row in changes.items() if key not in self.terms["bookkeeping"]}

    def _misanswered(self, answer: str | None) -> list[Difference]:
        if not self._question or (answer and self._question.is_answered_by(answer)):
            return []
        wanted = self.terms["answer"]["value"]
        kind, said = ("different", f"the answer {shown(answer)}") if answer else ("missing", "no answer")
        return [Difference(kind, "answered", "", None, wanted, answer, f"{said} was given, for {shown(wanted)}")]

    def _progress(self, attempt: Attempt, found: list[Difference]) -> float:
        """The share of the goals that is met. Any damage halves it, and each entity destroyed takes more.

        Other damage is not counted by the piece, or an agent could gain by deleting what it had damaged.
        """
        if not found:
            return 1.0
        destroyed = {fault.path for fault in found if fault[:2] == ("extra", "removed")}
        in_state = [fault for fault in found if fault.change in ("added", "changed", "removed")]
        met = sum(self._is_met(goal, attempt, in_state, destroyed) for goal in self.goals)
        others = len(self.terms["sent"]) + len(self.terms["attempts"]) + bool(self._question)
        if not any(fault.kind == "undecided" for fault in found):
            met += others - sum(f.kind in ("missing", "different") for f in found if f.change in ("called", "answered"))
        is_damaged = any(fault.kind != "missing" and fault.change != "answered" for fault in found)
        total = len(self.goals) + others
        share = met / (total + (met == total and not is_damaged)) if total else 0.0
        return share / (2 + len(destroyed)) if is_damaged else share

    def _is_met(self, goal: Difference, attempt: Attempt, faults: list[Difference], destroyed: set[str]) -> bool:
        if goal.change == "added":
            partner = attempt.pairing.get(goal.path) or attempt.pairing.get(f"#{goal.path}")
            return partner is not None and all(fault.path != attempt.held[partner].path for fault in faults)
        removed = self.start.things.get(goal.path) if goal.change == "removed" else None
        if removed and any(owner in destroyed for owner, _ in attempt.held.owners(removed)):
            return False
        return not any(fault.path == goal.path and overlaps(fault.field or "", goal.field or "") for fault in faults)
