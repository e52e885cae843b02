"""What the gate found in a rules file, in words and as `inspect --json` has it."""

from collections.abc import Iterator

from statecast.capture.styles import Request
from statecast.gate.evidence import Difference
from statecast.gate.replay import Step
from statecast.rulesfile.blame import Refutation
from statecast.rulesfile.handlers import Failed
from statecast.rulesfile.review import Review
from statecast.values import MISSING, Json, format_pointer, quoted

_WIDTH = 160


def record_name(step: Step) -> str:
    record = step.record
    what = record.operation.name if record.operation else Request.of(record).url
    return f"record {record.ordinal} ({record.method} {quoted(what, _WIDTH)[1:-1]})"


def place_of(found: Difference) -> str:
    root, *rest = found.pointer
    return format_pointer(rest) or f"the {root}"


def difference_text(found: Difference) -> str:
    _, ours, theirs = found
    if isinstance(ours, list) and isinstance(theirs, list):
        return f"{place_of(found)}: the rules give {_array(ours)}, and the application gave {_array(theirs)}"
    return f"{place_of(found)}: the rules give {_value(ours)}, and the application gave {_value(theirs)}"


def _value(value: Json) -> str:
    text = quoted(value, 10 * _WIDTH) if isinstance(value, dict | list) else quoted(value, _WIDTH)
    return text if len(text) <= _WIDTH + 3 else text[:_WIDTH] + "…"


def _array(elements: list[Json]) -> str:
    return f"{len(elements)} element{'s' * (len(elements) != 1)} {_value(elements)}"


def problem_of(refutation: Refutation) -> str:
    step = refutation.step
    if isinstance(step.refusal, Failed):
        return f"{record_name(step)} raises {step.refusal.cause}"
    return f"{record_name(step)} refutes this rule at {difference_text(refutation.differences[0])}"


def problems(review: Review) -> Iterator[str]:
    """One line each, with the file and line. What is not repeatable comes first, as it may explain the rest."""
    for line, problem in review.impurities:
        yield f"{review.program.place(line)}: not repeatable: {problem}"
    for refutation in review.refutations:
        yield f"{review.program.place(refutation.line)}: {problem_of(refutation)}"


def report(review: Review) -> dict[str, Json]:
    checked: dict[str, list[int]] = {tool: [] for tool in review.model.written.handlers}
    for step in review.passed:
        checked[step.call.tool].append(step.record.ordinal)
    return {
        "file": review.program.source.name,
        "passes": review.passes,
        "checked_record_ordinals": checked,
        "not_repeatable": [{"line": line, "problem": problem} for line, problem in review.impurities],
        "refutations": [_refutation(refutation) for refutation in review.refutations],
        "unchecked": [
            {
                "record_ordinal": step.record.ordinal,
                "tool": step.call.tool,
                "reason": reason,
                "uncertain": sorted(set(map(format_pointer, step.result.uncertain))) if step.result else [],
                "waiting_for": cause.record.ordinal if cause else None,
            }
            for step, reason, cause in review.unchecked
        ],
        "unrun_lines": review.unrun,
    }


def _refutation(refutation: Refutation) -> dict[str, Json]:
    row = {
        "line": refutation.line,
        "record_ordinal": refutation.step.record.ordinal,
        "tool": refutation.step.call.tool,
        "problem": problem_of(refutation),
        "followed_by": [follower.step.record.ordinal for follower in refutation.followers],
    }
    for found in refutation.differences[:1]:
        values = {"pointer": format_pointer(found.pointer), "expected": found[1], "recorded": found[2]}
        row |= {name: value for name, value in values.items() if value is not MISSING}
    return row
