"""Defects of the learner itself. Captures vary without end, and one odd route should not cost all the others."""

from types import TracebackType


class Faults:
    """A context that turns an exception into a warning. What was being learned is then not served."""

    def __init__(self) -> None:
        self.messages: list[str] = []
        self._subjects: list[str] = []

    def contain(self, subject: str) -> "Faults":
        self._subjects.append(subject)
        return self

    def __enter__(self) -> None:
        return None

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        subject = self._subjects.pop()
        if not isinstance(error, Exception) or isinstance(error, MemoryError) or trace is None:
            return False
        while trace.tb_next:
            trace = trace.tb_next
        # The exception's own text may quote captured data, so only its class and place are reported.
        place = f"{trace.tb_frame.f_globals['__name__']}, line {trace.tb_lineno}"
        self.messages.append(
            f"statecast failed to learn {subject} ({type(error).__name__} in {place}); please report it"
        )
        return True
