"""An agent that follows scripts.json, whatever the framework. It knows its task by the prompt alone."""

import json
from pathlib import Path


def next_move(folder, prompt, results):
    """A tool and its arguments, or the final answer. `results` are the texts that its calls have had so far."""
    calls, answer = json.loads(Path(folder, "scripts.json").read_text())[prompt.partition(":")[0]]
    if len(results) < len(calls):
        return calls[len(results)]
    return answer.format(json.loads(results[-1])["body"]["budget"]) if "{}" in answer else answer
