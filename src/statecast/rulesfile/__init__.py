"""Rules files: behaviour that somebody wrote, held to the same recording as behaviour that was learned.

The file is run once, and declares routes, types and fields (`declarations`). The capture's routes are fitted to it
(`routing`), the learner has its turn, and the file's parts then take the place of the learned ones (`assembly`). A
handler is one more way to answer a call: it works on a transaction through a `store`, and draws times and ids from
the mint. So fork, reset, diff and grading need know nothing of it, and the gate (`review`) can replay the capture
through it with the application's own times and ids.
"""

from dataclasses import replace

from statecast.capture import Capture
from statecast.learn import Learned, learn
from statecast.model.written import Source
from statecast.rulesfile.assembly import assembled, nothing_learned
from statecast.rulesfile.declarations import Rules
from statecast.rulesfile.guessed import guess
from statecast.rulesfile.handlers import Reject
from statecast.rulesfile.lines import Lines
from statecast.rulesfile.program import Program, read_source
from statecast.rulesfile.review import Review, as_observed, review
from statecast.rulesfile.routing import rerouted

__all__ = ["Reject", "Review", "Rules", "guess", "learn_with", "read_source"]


def learn_with(source: Source, capture: Capture, strict: bool, known: Capture | None = None) -> tuple[Learned, Review]:
    """Raises RulesError for a file that cannot be run. Whether it may be served is for the review to say.

    The file reads `known` as its capture, if that is given.
    """
    lines = Lines(source)
    with lines.noting():
        program = Program(source, known or capture)
    capture = rerouted(program, capture)
    recorded = replace(capture, routes=tuple(route for route in capture.routes if route.records))
    plain = learn(recorded, strict) if program.rules._learns else nothing_learned(recorded)
    with lines.noting():
        learned = assembled(program, replace(plain, model=replace(plain.model, strict=strict)), capture)
    found = review(program, learned.model, plain.model, lines)
    return replace(learned, model=as_observed(learned.model, found)), found
