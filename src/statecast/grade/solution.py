"""Writes down as JSON all that a `Rubric` needs to know of a task and of its solution's run."""

from collections.abc import Iterator

from statecast.errors import TaskError
from statecast.grade.ground import Ground
from statecast.grade.placeholders import Mention, fill_value
from statecast.grade.questions import pose
from statecast.grade.rubric.calls import losses_in, members_sent
from statecast.grade.rubric.things import Thing, World
from statecast.grade.rubric.values import covers, overlaps, value_at
from statecast.grade.run import Run
from statecast.grade.taskfile import Loose, Step, TaskFile
from statecast.grade.unkept import altered, differing, landing_places
from statecast.model.types import DOCUMENT
from statecast.model.written import COUNTERS
from statecast.values import Json, put, quoted, same


def terms_for(file: TaskFile, ground: Ground, run: Run) -> dict[str, Json]:
    end = World(ground.start, run.changes)
    question = _question(file, ground, run, end)
    for key, thing in end.changed.items():
        guessed = [pointer for pointer in run.asked.get(key, ()) if any(overlaps(g, pointer) for g in thing.guesses)]
        run.guesses += [f"it sets {quoted(at)} of {quoted(thing.path)}, which the copy guesses" for at in guessed]
    return {
        "start": ground.start.state,
        "changes": run.changes,
        "types": ground.types,
        "bookkeeping": [f"#{COUNTERS.removeprefix(DOCUMENT)}"],
        "named": sorted(run.named),
        "reborn": sorted(run.removed.keys() & run.born.keys()),
        "losses": sorted(losses_in(run.calls)),
        "renewed": sorted(run.removed),
        "reusable": [key for key in run.removed if key in run.born or _may_be_reused(key, ground, run)],
        "write_clock": ground.environment.capture.write_clock,
        "chosen": {key: pointers for key, pointers in run.chosen.items() if pointers},
        "links": {
            key: {pointer: link[1] for pointer, link in links.items()} for key, links in run.links.items() if links
        },
        "asked": {key: list(pointers) for key, pointers in run.asked.items()},
        "sent": [] if file.no_change else list(_sent(file, run, end)),
        "unkept": ground.unkept,
        "loose": [
            *(copy for rule in file.loose for copy in _for_copies(rule, file.solution, ground, end)),
            *(rule.model_dump() for rule in file.loose),
        ],
        "allow": [rule.model_dump() for rule in file.allow],
        "forbid": [rule.model_dump() for rule in file.forbid],
        "attempts": run.attempts,
        "answer": question,
        "warnings": [f"the task depends on an uncertain value: {guess}" for guess in run.guesses],
    }


def _question(file: TaskFile, ground: Ground, run: Run, end: World) -> Json:
    if file.answer is None:
        return None
    mentions: list[Mention] = []
    try:
        value = fill_value(file.answer, "", [answer.body for answer in run.answers], mentions)
    except TaskError as error:
        raise TaskError(f"/answer: {error}") from None
    if not all(isinstance(part, str | int | float) for part in (value if isinstance(value, list) else [value])):
        raise TaskError(f"/answer: stands for {quoted(value)}, which is no text, number or array of those")
    run.note_sources(mentions, "/answer")
    terms, is_guess = pose(value, file.prompt, ground, end)
    run.guesses += ["the state holds /answer only as a guess"] if is_guess else []
    return terms


def _may_be_reused(key: str, ground: Ground, run: Run) -> bool:
    """Whether an agent's new entity could take this removed one's id, had the agent deleted it first."""
    thing = run.removed[key]
    if not (thing.type and ground.types[thing.type]["reuses_ids"]):
        return False
    for _, higher in ground.numbers.get(thing.collection, ()):
        if higher == key or higher not in run.removed:
            return higher == key
    return False


def _sent(file: TaskFile, run: Run, end: World) -> Iterator[Json]:
    """The values that the solution sends to an entity and that no state keeps."""
    for (paths, name), values in run.unkept.items():
        keys = [path if path in end or path in end.removed else f"#{path}" for path in paths]
        if keys := [key for key in keys if key in end or key in end.removed]:
            rules = (rule for rule in file.loose if rule.field.endswith(f"/{name}") and _concerns(rule, end[keys[0]]))
            loose = next((rule.model_dump() for rule in rules), None)
            yield {"keys": keys, "name": name, "values": values, "loose": loose}


def _for_copies(rule: Loose, steps: list[Step], ground: Ground, end: World) -> Iterator[Json]:
    """The rule again for each field that follows the loose one, which a run with another value shows."""
    for key, thing in end.changed.items():
        value = value_at(thing.fields, rule.field)
        if not _concerns(rule, thing) or not (other := _rerun(rule, steps, ground, key, thing, len(end.changed))):
            continue
        for ours, theirs in zip(end.changed.values(), other.changed.values(), strict=True):
            for pointer in differing(ours, theirs):
                if (ours is not thing or not overlaps(pointer, rule.field)) and not _is_reference(
                    ground, ours, pointer
                ):
                    is_copy = same(value_at(ours.fields, pointer), value)
                    match = (
                        {"match": rule.match, "value": rule.value} if is_copy else {"match": "follows", "value": None}
                    )
                    yield {"path": ours.path, "field": pointer} | match


def _rerun(rule: Loose, steps: list[Step], ground: Ground, key: str, thing: Thing, size: int) -> World | None:
    """The solution's end, had it sent another value for the loose field."""
    name = rule.field.rpartition("/")[2]
    for index, step in reversed(list(enumerate(steps))):
        part = "arguments" if step.tool else "body"
        for place, value in members_sent({"body": getattr(step, part)}):
            landed = landing_places(str(place[-1]), value, None, thing)
            if place[-1] != name and not any(overlaps(pointer, rule.field) for pointer in landed):
                continue
            changed = step.model_copy(update={part: put(getattr(step, part), place[1:], altered(value))})
            try:
                other = World(ground.start, Run(ground, [*steps[:index], changed, *steps[index + 1 :]]).changes)
            except TaskError:
                continue
            if len(other.changed) == size:
                twin = other.changed.get(key)
                if twin is None or any(overlaps(pointer, rule.field) for pointer in differing(thing, twin)):
                    return other
    return None


def _concerns(rule: Loose, thing: Thing) -> bool:
    return covers(rule.path, thing.path) or covers(rule.path, thing.collection)


def _is_reference(ground: Ground, thing: Thing, pointer: str) -> bool:
    """A reference follows its target through the pairing, and must still lead to the right one."""
    roles = ground.types[thing.type]["roles"] if thing.type else {}
    return any(isinstance(role, dict) and overlaps(place, pointer) for place, role in roles.items())
