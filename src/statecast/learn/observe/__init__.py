"""The first stage: which entities exist, and what each record showed of them or did to them.

`survey` finds the types from the reads, and `targets` which type each write is about. `stepper` turns each recorded
write into steps on single entities, `history` puts steps and sightings in each entity's order, and `rewind` undoes the
steps to get the starting state. The result is a `Study`, which holds evidence and no rule.
"""

from statecast.capture import Capture, Route
from statecast.learn.observe import history
from statecast.learn.observe.batches import find_batch
from statecast.learn.observe.initial import initial_entities, initial_window
from statecast.learn.observe.readings import collect
from statecast.learn.observe.register import Register, returning_writes
from statecast.learn.observe.rewind import rewind
from statecast.learn.observe.sightings import Epochs
from statecast.learn.observe.stepper import Stepper
from statecast.learn.observe.steps import Step
from statecast.learn.observe.survey import survey
from statecast.learn.observe.survey.answers import found_written_type
from statecast.learn.observe.survey.places import stem_of
from statecast.learn.observe.targets import Target, find_target
from statecast.learn.study import Study, Subject, Version
from statecast.rules.fields import token
from statecast.state import Entity
from statecast.values import leaves, nodes


def observe(capture: Capture, strict: bool) -> Study:
    epochs = Epochs(capture)
    registers = {draft.name: Register(capture, collect(draft, epochs)) for draft in survey(capture)}
    writes = [route for route in capture.routes if route.changes_state]
    batches = {route.tool: batch for route in writes if (batch := find_batch(capture, route))}
    aimed = (route for route in writes if route.tool not in batches and not route.is_session)
    targets = {route.tool: find_target(capture, route, list(registers.values())) for route in aimed}
    if not strict:
        _add_written_types(capture, epochs, registers, targets)
    found = {tool: target for tool, target in targets.items() if target}
    steps = Stepper(capture, found, registers, strict).steps(batches)
    naming = history.steps_by_value(steps)
    modelled = {step.record for step in steps}
    unmodelled = [each for each in epochs.writes if each not in modelled]
    subjects = {}
    for name, register in registers.items():
        own = [step for step in steps if step.target.seen is register.seen]
        lives = history.trace_lives(register.seen, own, epochs, naming, unmodelled, strict)
        subjects[name] = _subject(capture, register, own, lives, epochs)
    study = Study(capture, strict, subjects, found, batches, steps, history.clock_skew(steps), unmodelled)
    if not strict:
        rewind(study)
    return study


def _add_written_types(
    capture: Capture, epochs: Epochs, registers: dict[str, Register], targets: dict[str, Target | None]
) -> None:
    drafts = [register.seen.draft for register in registers.values()]
    routes = sorted(
        (route for route in capture.routes if route.tool in targets), key=lambda route: route.template.count("/")
    )
    for route in routes:
        target = targets[route.tool]
        if (target is None or _is_beside(route, target)) and found_written_type(drafts, route):
            register = registers[drafts[-1].name] = Register(capture, collect(drafts[-1], epochs))
            for other in routes:
                if (stem_of(other.template) + "/").startswith(stem_of(drafts[-1].name) + "/"):
                    targets[other.tool] = find_target(capture, other, [register]) or targets[other.tool]


def _is_beside(route: Route, target: Target) -> bool:
    """Whether a write below an entity's path sends texts that the entity never shows."""
    sent = {
        value
        for record in route.records
        for _, value in leaves(record.body)
        if isinstance(value, str) and len(value) > 3
    }
    if not (target.is_action and sent):
        return False
    shown = b"".join(token(sighting.fields) for sighting in target.seen.sightings)
    return not any(token(text) in shown for text in sent)


def _subject(
    capture: Capture, register: Register, steps: list[Step], lives: list[history.Life], epochs: Epochs
) -> Subject:
    seen = register.seen
    returning = returning_writes(register, epochs.writes)
    window = initial_window(capture, seen, [*returning, *(step.record for step in steps)], epochs)
    outdating = [*returning, *(each for each in epochs.writes if each.start == window)]
    versions: list[Version] = []
    for life in lives:
        distinct: list[object] = []
        for event in life.events:
            fields = event.shown if isinstance(event, Step) else event.fields
            if fields and event.key and fields not in distinct[-4:]:
                distinct.append(fields)
                versions.append(Version(Entity(life.type, event.key, fields), event.record, event.record.end <= window))
    sent = {str(pointer[-1]) for step in steps for pointer, _ in nodes(step.call.body, 3)}
    return Subject(seen, steps, lives, window, initial_entities(seen, window, lives), versions, sent, outdating)
