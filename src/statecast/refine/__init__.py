"""`statecast refine`: a folder in which a person or a coding agent writes a rules file.

The folder holds the capture without its secrets, a brief, and commands that run this package (`__main__`). Some reads
are kept back until the rules reproduce all the others (`heldback`), which finds out a file that only memorises. Beyond
the gate, the check tries variations of the recorded calls (`variations`): no answer to them is known, but a handler
that raises is certainly wrong. No part of this needs a model. `agent` only runs the command that the user names.
"""

from statecast.refine.agent import run_agent
from statecast.refine.experiments import connect
from statecast.refine.folder import Folder

__all__ = ["Folder", "connect", "run_agent"]
