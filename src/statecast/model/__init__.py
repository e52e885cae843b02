"""What was learned from a capture, as frozen data.

Types say what exists, views how each read is answered, and plans what each write does. The learner or a rules file
makes a model, the gate judges it, and the engine runs it. Its only state is the starting one, so episodes share it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from statecast.capture import Capture, Route
from statecast.model.plans import Plan
from statecast.model.types import EntityType
from statecast.model.views import View
from statecast.model.written import Written
from statecast.rules.bulk import Bulk
from statecast.rules.links import Derivation, Doubts, Link, OnDelete, Reader
from statecast.state import State


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    capture: Capture
    types: Mapping[str, EntityType]
    start: State
    on_delete: Mapping[Link, OnDelete] = field(default_factory=dict)
    views: Mapping[str, View] = field(default_factory=dict)  # By tool. A read without one replays.
    plans: Mapping[str, Plan] = field(default_factory=dict)  # By tool. A write without one is not served.
    related: Mapping[str, frozenset[str]] = field(default_factory=dict)  # The writes that may outdate a recording.
    outdated: frozenset[int] = frozenset()  # The ordinals of recordings made after a related write.
    strict: bool = False  # No guess is served.
    written: Written = field(default_factory=Written)

    routes: Mapping[str, Route] = field(init=False)
    derived: Mapping[str, Mapping[str, Derivation]] = field(init=False)
    doubts: Mapping[str, Doubts] = field(init=False)
    bulk: Bulk = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "routes", {route.tool: route for route in self.capture.routes})
        object.__setattr__(self, "derived", {name: type_.derived for name, type_ in self.types.items()})
        object.__setattr__(self, "doubts", {name: type_.doubts for name, type_ in self.types.items() if type_.doubts})
        object.__setattr__(self, "bulk", Bulk(self.derived))

    def serves(self, tool: str) -> bool:
        """Every read is served, if only from recordings. A write needs a plan or a handler."""
        return tool in self.plans or tool in self.written.handlers or not self.routes[tool].changes_state

    def reader(self, state: State) -> Reader:
        return Reader(state, self.derived, self.doubts)
