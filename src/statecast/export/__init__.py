"""An environment and its tasks as a folder that `agent-env run` takes."""

from statecast.export.bundle import export
from statecast.export.folder import check_free
from statecast.export.selection import load_tasks

__all__ = ["check_free", "export", "load_tasks"]
