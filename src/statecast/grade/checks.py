"""Refuses a task that could not tell a right episode from a wrong one."""

from statecast.environment import Environment
from statecast.errors import TaskError
from statecast.grade.questions import as_said
from statecast.grade.rubric.calls import is_forbidden
from statecast.grade.rubric.values import covers, value_at
from statecast.grade.rubric.verdict import Rubric
from statecast.grade.run import Run
from statecast.grade.taskfile import TaskFile
from statecast.grade.unkept import differing
from statecast.values import MISSING, quoted


def check_rules(file: TaskFile, rubric: Rubric, environment: Environment) -> None:
    """A rule that concerns nothing is a slip, which would misjudge episodes in silence."""
    written = [*rubric.solution.created.values(), *rubric.solution.written.values()]
    for index, loose in enumerate(file.loose):
        things = [thing for thing in written if covers(loose.path, thing.path) or covers(loose.path, thing.collection)]
        is_sent = any(check["loose"] == loose.model_dump() for check in rubric.terms["sent"])
        if not is_sent and all(value_at(thing.fields, loose.field, MISSING) is MISSING for thing in things):
            raise TaskError(f"/loose/{index}: the solution writes no {quoted(loose.field)} at {quoted(loose.path)}")
    places = [
        *(template + tail for template in rubric.terms["types"] for tail in ("", "/{id}")),
        *(document["path"] for document in rubric.terms["start"].get("documents", ())),
        *(thing.path for thing in written if not thing.type),
    ]
    for index, allowance in enumerate(file.allow):
        if not any(covers(allowance.path, place) for place in places):
            raise TaskError(f"/allow/{index}/path: {quoted(allowance.path)} is no collection, entity or document")
    routes = [{"tool": r.tool, "method": r.method, "path": r.template} for r in environment.capture.routes]
    for index, ban in enumerate(file.forbid):
        if not any(is_forbidden(ban.model_dump(), route) for route in routes):
            raise TaskError(f"/forbid/{index}: no route of this capture has such a call")


def check_verdicts(file: TaskFile, rubric: Rubric, run: Run) -> None:
    """Adds a warning to the terms when only guesses set the solution apart from doing nothing."""
    question = rubric.terms["answer"]
    solved = rubric.judge(run.changes, {"calls": run.calls}, question and as_said(question["value"]))
    if solved.differences:
        raise TaskError(f"the solution fails its own task: {solved.differences[0].message}")
    if rubric.goals and file.no_change:
        raise TaskError(f"/no_change: is true, but the solution changes the state: {rubric.goals[0].message}")
    if not (rubric.goals or rubric.terms["sent"] or run.attempts or question or file.no_change):
        written = rubric.solution.written
        if not any(thing.guesses and differing(thing, rubric.start.things[key]) for key, thing in written.items()):
            raise TaskError('doing nothing would pass. If that is the right answer, add "no_change": true')
        rubric.terms["warnings"].append("the task depends on an uncertain value: all that it changes is a guess")
