"""Record a web application once, and get a stateful, deterministic, resettable copy of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from statecast.errors import CaptureError, Refusal, RulesError, StatecastError, StateError, TaskError, UsageError

if TYPE_CHECKING:
    from statecast.environment import Answer, Environment, Episode, Tool, load
    from statecast.grade import Grade, Task, load_task
    from statecast.rulesfile import Reject, Rules, guess

__all__ = [
    "Answer",
    "CaptureError",
    "Environment",
    "Episode",
    "Grade",
    "Refusal",
    "Reject",
    "Rules",
    "RulesError",
    "StateError",
    "StatecastError",
    "Task",
    "TaskError",
    "Tool",
    "UsageError",
    "guess",
    "load",
    "load_task",
]

_HOMES = dict.fromkeys(("Grade", "Task", "load_task"), "grade") | dict.fromkeys(
    ("Reject", "Rules", "guess"), "rulesfile"
)


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `statecast --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'statecast' has no attribute {name!r}")
    return getattr(import_module(f"statecast.{_HOMES.get(name, 'environment')}"), name)
