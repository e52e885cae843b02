"""The episodes that one process holds, bounded in number and in idle time."""

import secrets
import time
from collections import OrderedDict

from statecast.environment import Environment, Episode
from statecast.serve.asgi import Rejection


class Episodes:
    def __init__(self, environment: Environment, limit: int, idle_seconds: float, id_prefix: str = "") -> None:
        self.shared = environment.episode()
        self._environment, self._limit, self._idle_seconds, self._id_prefix = (
            environment,
            limit,
            idle_seconds,
            id_prefix,
        )
        self._held: OrderedDict[str, tuple[Episode, float]] = OrderedDict()  # With its last use, the oldest first.

    def start(self, source: str | None) -> str:
        """Start a fresh episode, or a fork of the one with the id `source`, and give its id."""
        self._expire()
        episode = self._environment.episode() if source is None else self.find(source).fork()
        if len(self._held) >= self._limit:
            advice = (
                f"The limit of {self._limit} episodes (--max-episodes) is reached. End one with DELETE /episodes/ID."
            )
            raise Rejection(429, "too_many_episodes", advice)
        episode_id = self._id_prefix + secrets.token_hex(16)
        self._held[episode_id] = episode, time.monotonic()
        return episode_id

    def find(self, episode_id: str) -> Episode:
        self._expire()
        if episode_id not in self._held:
            raise unknown_episode(self._idle_seconds)
        episode, _ = self._held.pop(episode_id)
        self._held[episode_id] = episode, time.monotonic()
        return episode

    def end(self, episode_id: str) -> None:
        self.find(episode_id)
        del self._held[episode_id]

    def _expire(self) -> None:
        horizon = time.monotonic() - self._idle_seconds
        while self._held and next(iter(self._held.values()))[1] < horizon:
            self._held.popitem(last=False)


def unknown_episode(idle_seconds: float) -> Rejection:
    causes = f"It never existed, was ended, or lay idle for {idle_seconds:g} seconds (--episode-idle)."
    return Rejection(404, "unknown_episode", f"No episode has this id. {causes} Start one with POST /episodes.")
