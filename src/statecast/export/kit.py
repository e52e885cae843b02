"""What an exported package runs on: its data folder, read back as tools and tasks."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import orjson

from statecast.environment import Environment, Episode, load
from statecast.errors import Refusal, UsageError
from statecast.grade import Task
from statecast.grade.task import read_task
from statecast.values import Json, quoted

INDEX = "index.json"
_KEPT_TASKS = 256


class Listing(NamedTuple):
    """What an agent may know of a task."""

    name: str
    split: str
    prompt: str


class Reply(NamedTuple):
    text: str  # The answer as JSON, or why the call was refused.
    is_refusal: bool


class Kit:
    """Nothing is learned until the tools or a task are first asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._index = json.loads((folder / INDEX).read_bytes())
        self._listings = {row["name"]: Listing(**row) for row in self._index["tasks"]}
        self.task = lru_cache(_KEPT_TASKS)(self._load_task)

    @cached_property
    def environment(self) -> Environment:
        rules = self._folder / "rules.py" if self._index["rules"] else None
        return load(self._folder / "capture.har", rules=rules, strict=self._index["strict"])

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(listing.split for listing in self._listings.values()))

    def listings(self, split: str | None = None) -> list[Listing]:
        if split is not None and split not in self.splits:
            raise UsageError(f"there is no split {quoted(split)}. The splits are: {', '.join(self.splits)}")
        return [listing for listing in self._listings.values() if split in (None, listing.split)]

    def _load_task(self, name: str) -> Task:
        if name not in self._listings:
            raise UsageError(f"there is no task {quoted(name)}")
        return read_task(self._folder / "tasks" / f"{name}.json", self.environment)

    def replayed(self, name: str, calls: Iterable[str]) -> Episode:
        """The episode that `written` calls led to. They are far smaller than a state, and bring back its log too."""
        episode = self.task(name).episode()
        for call in calls:
            reply(episode, *json.loads(call))
        return episode

    def scores(self, name: str, episode: Episode, answer: str | None) -> dict[str, float]:
        grade = self.task(name).grade(episode, answer=answer)
        return {"reward": grade.score, "progress": grade.progress, "unmodelled": float(bool(grade.unmodelled))}


def reply(episode: Episode, tool: str, arguments: Mapping[str, Json]) -> Reply:
    """The text that the MCP server would send."""
    try:
        return Reply(orjson.dumps(episode.call(tool, arguments).to_json()).decode(), False)
    except Refusal as refusal:
        return Reply(str(refusal), True)


def written(tool: str, arguments: Mapping[str, Json]) -> str:
    """As ASCII text, so that no framework's serializer changes a value that was refused, such as NaN."""
    return json.dumps([tool, arguments])
