"""The gate of a rules file: one replay, the checks of repeatability, and what they leave unproved."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from statecast.gate.pairing import Pairing
from statecast.gate.replay import Step, again, replay
from statecast.model import Model
from statecast.model.written import Listing
from statecast.rulesfile import purity
from statecast.rulesfile.blame import Blame, Refutation, Suspect, Unchecked, changed_by
from statecast.rulesfile.generators import Serial
from statecast.rulesfile.handlers import RouteHandler, log
from statecast.rulesfile.lines import Lines
from statecast.rulesfile.program import Program
from statecast.values import Pointer, leaves, text_of


@dataclass(frozen=True, slots=True)
class Review:
    program: Program
    model: Model
    learned: Model  # Without the file.
    lines: Lines
    pairing: Pairing
    steps: list[Step]
    impurities: list[tuple[int, str]]  # Each with its line.
    refutations: list[Refutation]  # Those that follow from no other, the one with most followers first.
    passed: list[Step]
    unchecked: list[Unchecked]
    suspects: set[Suspect]
    unrun: list[int]

    @property
    def passes(self) -> bool:
        return not (self.impurities or self.refutations)


def review(program: Program, model: Model, learned: Model, lines: Lines) -> Review:
    """A strict model is replayed as a tolerant one, since it would refuse the writes that later records need."""
    variables = purity.variables_of(program)
    model, pairing = replace(model, strict=False), Pairing(model.capture)
    with quietly():
        steps = replay(model, pairing)
        with lines.noting():
            repeats = again(model, pairing, steps[::-1])[::-1]
    impurities = sorted(set(purity.unrepeatable_calls(program)))
    for name, picture in purity.variables_of(program).items():
        if picture != variables.get(name):
            problem = f"{name} changed while the calls ran, so the rules keep state of their own. Keep it in the store"
            impurities.append((purity.line_naming(program, name), problem))
    impurities = impurities or list(_unlike(model, steps, repeats))[:1]
    has_learned = bool(model.views or model.plans) and any(step.differences for step in steps)
    baseline = replay(replace(learned, strict=False)) if has_learned else []
    start_line = next(
        (start.__code__.co_firstlineno for start in program.rules._starts if hasattr(start, "__code__")), 0
    )
    blame = Blame(model, steps, baseline, start_line)
    return Review(
        program,
        model,
        learned,
        lines,
        pairing,
        steps,
        impurities,
        blame.roots(),
        blame.passed,
        blame.unchecked,
        blame.suspects,
        lines.unrun(),
    )


@contextmanager
def quietly() -> Iterator[None]:
    """A handler that raises in a trial is reported by the trial."""
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled


def _unlike(model: Model, steps: list[Step], repeats: list[Step]) -> Iterator[tuple[int, str]]:
    for step, repeat in zip(steps, repeats, strict=True):
        if not purity.ends_alike(step, repeat):
            handler = model.written.handlers.get(step.call.tool)
            line = handler.rule.address.line if isinstance(handler, RouteHandler) else 1
            yield line, f"record {step.record.ordinal} ends in two ways from one state. Use only the call and the store"


def as_observed(model: Model, found: Review) -> Model:
    """With what the replay showed of the handlers: the fields they generate, the reads that write, and doubts."""
    written = model.written
    generated = {name: dict.fromkeys(pointers) for name, pointers in written.generated.items()}
    listings = dict(written.listings)
    for step in (step for step in found.steps if step.call.tool in written.handlers):
        if step.after is not step.before:
            listings[step.call.tool] = listings.get(step.call.tool, Listing())._replace(mutates=True)
        for name, pointer in _drawn_fields(model, found.pairing, step):
            generated.setdefault(name, {})[pointer] = None
    pointers = {name: tuple(places) for name, places in generated.items()}
    views = dict(model.views)
    for read, place, write in sorted(found.suspects, key=str):
        doubts = views[read].doubts
        if doubts.get(place) != frozenset():  # That one holds from the start.
            views[read] = replace(views[read], doubts={**doubts, place: doubts.get(place, frozenset()) | {write}})
    return replace(model, views=views, written=replace(written, generated=pointers, listings=listings))


def _drawn_fields(model: Model, pairing: Pairing, step: Step) -> Iterator[tuple[str, Pointer]]:
    """A small number counts only as an id, since any other field may hold it by chance."""
    draws = pairing.draws.get(step.record.position, ())
    numbers = [text_of(draw.value) for draw in draws if isinstance(draw.rule, Serial)]
    texts = [text_of(draw.value) for draw in draws if not isinstance(draw.rule, Serial)]
    for name, key in changed_by(step) if draws else ():
        old, new, type_ = step.before.get(name, key), step.after.get(name, key), model.types[name]
        held = dict(leaves(old.fields)) if old else {}
        references = {link.field for link in type_.links}
        for pointer, value in leaves(new.fields) if new else ():
            if type(value) in (str, int, float) and held.get(pointer) != value and pointer not in references:
                is_numbered = pointer in type_.id_pointers and any(text_of(value).endswith(n) for n in numbers)
                if is_numbered or any(text in text_of(value) for text in texts):
                    yield name, pointer
