"""Turns calls into the bytes that they give. As a program, it does so in a process of its own."""

import json
import sys
from typing import Any

import statecast
from statecast.environment import Environment, Episode

Request = tuple[str, str, Any]


def transcript(episode: Episode, requests: list[Request]) -> list[str]:
    """Each answer from the starting state on, and then the state."""
    episode.reset()
    answers = [json.dumps(episode.request(*request).to_json()) for request in requests]
    return [*answers, episode.get_json().decode()]


def everything(environment: Environment, histories: list[list[Request]]) -> list[list[str]]:
    learned = [
        json.dumps(environment.inspect(estimate=False)),
        *(json.dumps(tool.definition()) for tool in environment.tools),
    ]
    return [learned, *(transcript(environment.episode(), history) for history in histories)]


if __name__ == "__main__":
    json.dump(everything(statecast.load(sys.argv[1]), json.load(sys.stdin)), sys.stdout)
