"""Tasks: what an agent is asked to do, and whether an episode shows that it did.

A task file (`taskfile`) has one solution. It is run once and watched (`run`), and all that was seen is written down as
JSON (`solution`). From those terms alone, `rubric` judges any number of episodes, here or in an exported verifier.
"""

from statecast.grade.task import Grade, Task, TaskWarning, load_task

__all__ = ["Grade", "Task", "TaskWarning", "load_task"]
