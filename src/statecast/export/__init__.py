"""An environment and its tasks, as a folder that a training or evaluation framework takes.

Every format holds the capture without its secrets, the rules file, and the statecast that is running now. They differ
in where episodes run. `bundle` (for AgentEnv) and `harbor` describe an image that serves, and grade its state with a
verifier that needs only the standard library. For the others, `package` writes a Python package whose adapter runs
episodes through `kit` in the framework's own interpreter. That needs no server, and so suits any version of mcp.
"""

from statecast.export.bundle import export
from statecast.export.folder import check_free
from statecast.export.selection import load_tasks

__all__ = ["check_free", "export", "load_tasks"]
