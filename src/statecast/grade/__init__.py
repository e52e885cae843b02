"""Tasks: what an agent is asked to do, and whether a state shows that it did."""

from statecast.grade.task import Grade, Task, load_task

__all__ = ["Grade", "Task", "load_task"]
