"""Evaluates out/task.py with Inspect's mock model, and prints each sample's scores."""

import json

from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from scripted import next_move


def respond(messages, *_):
    move = next_move(".", messages[0].text, [message.text for message in messages if message.role == "tool"])
    if isinstance(move, str):
        output = ModelOutput.from_content("mockllm/model", move)
    else:
        output = ModelOutput.for_tool_call("mockllm/model", *move)
    output.usage = ModelUsage()  # Or it would download a tokenizer.
    return output


(log,) = eval("out/task.py", model=get_model("mockllm/model", custom_outputs=respond), display="none")
assert log.status == "success", log.error
print(json.dumps({one.id: {name: score.value for name, score in one.scores.items()} for one in log.samples}))
