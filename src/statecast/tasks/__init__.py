"""Writes tasks from a model and a state, with no language model.

`forms` reads each served write as something that a person can ask for, and `scene` finds what an agent can see and how
a person would name it. Each of the `kinds` then improvises on a `sketch`: it picks entities and `values`, makes the
calls on a real episode, and says in English what it did. Nothing here has to be right by construction. A sketch that
goes otherwise than its words say is thrown away, and so is a task that fails its `proof`.
"""

from statecast.tasks.generator import DIFFICULTIES, Batch, Generated, generate
from statecast.tasks.kinds import KINDS

__all__ = ["DIFFICULTIES", "KINDS", "Batch", "Generated", "generate"]
