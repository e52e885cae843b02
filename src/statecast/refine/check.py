"""`./check`: the gate's findings on the folder's rules, in the order in which to mend them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from statecast.errors import RulesError
from statecast.gate.evidence import Difference
from statecast.gate.replay import Step, covers
from statecast.refine import experiments, readable
from statecast.refine.readable import compact
from statecast.refine.variations import troubles
from statecast.report.findings import counted, visible
from statecast.report.written import unchecked_lines
from statecast.rulesfile import Review, findings, learn_with
from statecast.rulesfile.blame import Refutation
from statecast.rulesfile.generators import Serial
from statecast.rulesfile.handlers import Failed
from statecast.rulesfile.lines import by_function
from statecast.rulesfile.routing import address_of
from statecast.values import Json, Pointer, at, generalised, text_of

if TYPE_CHECKING:
    from statecast.refine.folder import Folder

_CAUSES = 6
_DIFFERENCES = 8
_LISTED = 15


@dataclass(slots=True)
class Outcome:
    passes: bool = False
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(f"{visible(line)}\n" for line in self.lines)


def check(folder: Folder, release: bool = False) -> Outcome:
    """The kept-back reads are scored and released once nothing else is left, or with `release` once the gate passes."""
    try:
        review = experiments.with_experiments(folder, learn_with(folder.source(), folder.capture(), False)[1])
        gaps = list(_gaps(review))
        is_written = not gaps and bool(review.model.written.handlers)
        if review.passes and folder.settings.held_back and (release or is_written):
            score, numbers = _first_score(folder), ", ".join(map(text_of, folder.settings.held_back))
            folder.release(score)
            outcome = check(folder)
            released = f"They are now in records.txt, as {numbers}, and count like the others."
            return Outcome(outcome.passes, [score, released, "", *outcome.lines])
    except RulesError as error:
        return Outcome(False, [f"FAILED: {error}"])
    found = [f"{review.program.place(line)}: {problem}\n{call}" for line, problem, call in troubles(review)]
    sections = [
        _section("NOT REPEATABLE", [f"{review.program.place(line)}: {problem}" for line, problem in review.impurities]),
        list(_refutations(review)),
        _section("STILL TO WRITE", gaps, 200),
        _section(
            "CALLS LIKE THE RECORDED ONES THAT GO WRONG (an agent would get a refusal or a partial answer)", found
        ),
        _section("WORTH A LOOK", list(_remarks(review))),
    ]
    if review.passes:
        rows = findings.report(review)["unchecked"]
        unproved = unchecked_lines([row | {"tool": address_of(review.model.routes[row["tool"]])} for row in rows])
        places = by_function(review.program.source, review.unrun)
        unrun = [f"Lines that no record ran, so each is your guess: {places}"] * bool(places)
        sections.append(_section("NOT PROVED", [*unrun, *unproved]))
    lines = [line for section in sections if section for line in (*section, "")]
    return Outcome(review.passes, [*lines, _summary(folder, review, len(gaps) + len(found))])


def _section(title: str, entries: list[str], most: int = _LISTED) -> list[str]:
    lines = [f"  {line}" for entry in entries[:most] for line in entry.replace("\n", "\n    ").split("\n")]
    more = [f"  and {len(entries) - most} more"] * (len(entries) > most)
    return [title, *lines, *more] if entries else []


def _summary(folder: Folder, review: Review, left: int) -> str:
    refuted = sum(1 + len(root.followers) for root in review.refutations)
    passed = counted(len(review.passed), "record")
    counts = f"{passed} passed by handlers, {len(review.unchecked)} unchecked in whole or part"
    if not review.passes:
        return f"FAILED: {refuted} refuted, {counts}."
    if held := len(folder.settings.held_back):
        until = "until every route has its handler, or ./check --release"
        return f"The gate passes so far: {counts}. {counted(held, 'read')} kept back {until}."
    return f"The gate passes: {counts}. " + (
        f"{left} left to mend above." if left else "Now think of what was not recorded."
    )


def _gaps(review: Review) -> Iterator[str]:
    model = review.model
    for route in model.capture.routes:
        if lack := readable.shortfall(model, route, review.steps):
            yield f"{readable.decorator(route)}: {lack}"
    for step, reason, cause in review.unchecked:
        if reason == "declined" and step.record.succeeded and model.routes[step.call.tool].changes_state:
            yield f"{findings.record_name(step)} is declined, so later records cannot be checked"
        elif cause and cause.result:
            yield f"{findings.record_name(step)} differs after {findings.record_name(cause)}, which got another status"


def _refutations(review: Review) -> Iterator[str]:
    if review.refutations:
        yield "REFUTED (first what most others follow from)"
    for root in review.refutations[:_CAUSES]:
        yield f"  {review.program.place(root.line)}: {findings.record_name(root.step)}"
        yield from (f"      {line}" for line in _explain(review, root))
    for root in review.refutations[_CAUSES : _CAUSES + _LISTED]:
        yield f"  {review.program.place(root.line)}: {findings.problem_of(root)[:300]}"
    if more := len(review.refutations[_CAUSES + _LISTED :]):
        yield f"  and {more} more"


def _explain(review: Review, root: Refutation) -> Iterator[str]:
    step = root.step
    if step.call.body is not None:
        yield f"sent: {_cut(step.call.body)}"
    if isinstance(step.refusal, Failed):
        yield f"raises {step.refusal.cause}, through lines {', '.join(map(str, step.refusal.lines))}"
    yield from _differences(step, list(root.differences))
    is_write = review.model.routes[step.call.tool].changes_state
    if root.writer and not is_write:
        yield f"the last write that may be the cause: {findings.record_name(root.writer)}"
    elif not is_write and not step.before.history.writes:
        yield "no write came before it, so look at the starting data too"
    if root.followers:
        yield f"likely the same cause: records {', '.join(str(other.step.record.ordinal) for other in root.followers)}"


def _differences(step: Step, differences: list[Difference]) -> Iterator[str]:
    body = step.result.body if step.result else None
    if differences and differences[0].pointer == ("status",):
        yield f"the rules answer {differences[0][1]} {_cut(body)}"
        yield f"the application answered {step.record.status} {_cut(step.record.answer)}"
        return
    kinds: dict[Pointer, list[Difference]] = {}
    for found in differences:
        found = _whole_array(body, step.record.answer, found) or found
        kinds.setdefault(generalised(found.pointer), []).append(found)
    for first, *others in list(kinds.values())[:_DIFFERENCES]:
        alike = sum(other.pointer != first.pointer for other in others)
        yield findings.difference_text(first) + (f" (and {alike} more like it)" if alike else "")
    if more := list(kinds.values())[_DIFFERENCES:]:
        yield f"also at {', '.join(findings.place_of(group[0]) for group in more[:40])}"


def _whole_array(ours: Json, theirs: Json, found: Difference) -> Difference | None:
    """Where an array has other members or another order, their names say more than their values."""
    pointer = found.pointer[1:]
    for depth in range(len(pointer) + 1):
        arrays = at(ours, pointer[:depth]), at(theirs, pointer[:depth])
        if found.pointer[0] != "body" or not all(isinstance(array, list) for array in arrays):
            continue
        name = _label(*arrays)
        if not name and sorted(map(compact, arrays[0])) == sorted(map(compact, arrays[1])):
            return Difference(("body", *pointer[:depth], "[only the order]"), *arrays)
        if name:
            mine, recorded = ([element[name] for element in array] for array in arrays)
            if len(mine) != len(recorded) or any(a != b and a in recorded for a, b in zip(mine, recorded, strict=True)):
                return Difference(("body", *pointer[:depth], f"[each {name}]"), mine, recorded)
    return None


def _label(ours: list[Json], theirs: list[Json]) -> str | None:
    """A member that tells the elements of both arrays apart."""
    elements = [*theirs, *ours]
    if not elements or not all(isinstance(element, dict) for element in elements):
        return None
    for name in sorted(elements[0], key=lambda name: (name.lower() != "id", not name.lower().endswith(("id", "name")))):
        is_scalar = all(type(element.get(name)) in (str, int) for element in elements)
        if is_scalar and all(len({element[name] for element in array}) == len(array) for array in (ours, theirs)):
            return str(name)
    return None


def _cut(value: Json, width: int = 500) -> str:
    text = compact(value)
    return text if len(text) <= width else text[:width] + "…"


def _remarks(review: Review) -> Iterator[str]:
    said: set[object] = set()
    for step in review.steps:
        for draw in review.pairing.draws.get(step.record.position, ()):
            if isinstance(rule := draw.rule, Serial) and rule.number != draw.value and rule.pointer not in said:
                said.add(rule.pointer)
                yield (
                    f"{findings.record_name(step)}: next_id({compact(rule.pointer[0])}) would give {rule.number}, "
                    f"and the application gave {draw.value}. Set first=, or share one counter, or guess() what is no id"
                )
        if step.call.tool in review.model.written.handlers and step.call.tool not in said and _is_mostly_guessed(step):
            said.add(step.call.tool)
            yield f"{findings.record_name(step)}: the outcome or most of the answer is a guess, though it was recorded"


def _is_mostly_guessed(step: Step) -> bool:
    if not (step.result and step.result.uncertain):
        return False
    places = list(_leaves(step.record.answer, ()))
    guessed = sum(any(covers(guess, place) for guess in step.result.uncertain) for place in places)
    return () in step.result.uncertain or guessed > max(2, len(places) / 2)


def _leaves(value: Json, here: Pointer) -> Iterator[Pointer]:
    if not isinstance(value, dict | list):
        yield here
        return
    for step, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(member, (*here, step))


def _first_score(folder: Folder) -> str:
    """The file sees only the capture that its writer saw. What is learned has seen these reads, so it is not scored."""
    _, review = learn_with(folder.source(), folder.whole_capture(), False, known=folder.capture())
    held = [step for step in review.steps if step.record.ordinal in folder.settings.held_back]
    scored = [step for step in held if step.call.tool in review.model.written.handlers]
    if not scored:
        return "No read that was kept back has a handler, so there is no first score."
    wrong = [step for step in scored if not step.result or step.differences or () in step.result.uncertain]
    missed = f" It missed records {', '.join(text_of(step.record.ordinal) for step in wrong)}." if wrong else ""
    rest = f" {len(held) - len(scored)} more have no handler." if len(held) > len(scored) else ""
    return f"First score on the reads that were kept back: {len(scored) - len(wrong)} of {len(scored)}.{missed}{rest}"
