"""Passes a prompt through the user's own command."""

import re
import subprocess

from statecast.errors import UsageError
from statecast.values import quoted

_FIXED = re.compile(r'"([^"]+)"|(?<![\w.])(\d+(?:[.-]\d+)*)')
_TIMEOUT = 300


def reworded(prompt: str, command: str) -> str | None:
    """What the command prints when it reads the prompt. None when that has lost a quoted text or a number."""
    try:
        done = subprocess.run(
            command, shell=True, input=prompt.encode(), stdout=subprocess.PIPE, timeout=_TIMEOUT, check=True
        )
        text = done.stdout.decode().strip()
    except subprocess.CalledProcessError as error:
        raise UsageError(f"--reword: {quoted(command)} ended with status {error.returncode}") from None
    except subprocess.TimeoutExpired:
        raise UsageError(f"--reword: {quoted(command)} took more than {_TIMEOUT} seconds for one prompt") from None
    except UnicodeDecodeError:
        raise UsageError(f"--reword: {quoted(command)} printed something other than UTF-8 text") from None
    values = (words or number for words, number in _FIXED.findall(prompt))
    return text if text and all(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text) for value in values) else None
