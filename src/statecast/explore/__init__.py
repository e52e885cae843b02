"""`statecast explore`: experiments on a disposable instance, written down as a capture.

`examples` are calls that somebody recorded, or that `openapi` made up from a document. `chart` groups them into
operations, and `references` works out which of their arguments name entities, and so which writes create, which change,
and which must not be sent. Up to here nothing has touched the network, and this is the plan that a run prints.

A run begins with a `survey` of all that can be read, and with the `queries` of each list. Then come the `experiments`.
They send their writes through the `lab`, which lets a write touch only the `things` that this run made, and has the
`reader` read each one back. The learner then says which writes it is still unsure of, and those are tried again.
"""

from statecast.explore.examples import examples_in
from statecast.explore.run import Outcome, Plan, explore

__all__ = ["Outcome", "Plan", "examples_in", "explore"]
