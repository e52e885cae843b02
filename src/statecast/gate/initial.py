"""The read gate: a view must give back its own initial recordings."""

from statecast.engine.calls import recorded_call
from statecast.engine.reads import read
from statecast.errors import Refusal
from statecast.gate.comparison import as_asked, difference, ignored_in
from statecast.gate.evidence import Difference, Mismatch
from statecast.model import Model
from statecast.model.views import ItemView
from statecast.values import MISSING


def first_mismatch(model: Model, tool: str) -> Mismatch | None:
    view = model.views[tool]
    for record, _, pointer in view.lines.values():
        if record.succeeded and record is not view.absence:
            try:
                body = read(model, model.start, recorded_call(model.routes[tool], record)).body
                ignored = ignored_in(model, view, view.pointer if isinstance(view, ItemView) else pointer)
                found = difference(as_asked(record, body), record.answer, ignored)
            except Refusal:
                found = Difference((), MISSING, record.answer)
            if found:
                return Mismatch(record, tool, view.type, found, ())
    return None
