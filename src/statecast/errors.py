"""Every error that statecast raises, split by who can put it right."""

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """A message may quote a file, whose control characters must not reach a terminal."""
    return text.translate(_CONTROLS)


class StatecastError(Exception):
    """The base of all the others. Its text is written for a person and needs no traceback."""


class CaptureError(StatecastError):
    """A capture cannot be read or holds nothing to serve. The message names the file and the cause."""


class StateError(StatecastError):
    """A state document cannot be loaded. `pointer` is the JSON pointer of its first problem."""

    def __init__(self, pointer: str, problem: str) -> None:
        super().__init__(pointer, problem)
        self.pointer, self.problem = pointer, problem

    def __str__(self) -> str:
        return printable(f"{self.pointer or 'the state'}: {self.problem}")


class TaskError(StatecastError):
    """A task is malformed, or cannot tell a right episode from a wrong one."""


class RulesError(StatecastError):
    """A rules file cannot be run, or the capture refutes it. The message names its file and line."""


class UsageError(StatecastError):
    """An option, or a file or address that an option names, cannot be used."""


class Refusal(StatecastError):
    """The environment declines a call and changes nothing. `code` is stable; `advice` says how to put it right."""

    def __init__(self, code: str, advice: str) -> None:
        super().__init__(code, advice)
        self.code, self.advice = code, advice

    def __str__(self) -> str:
        return f"{self.code}: {self.advice}"
