"""The episodes that one process holds, bounded in number and in idle time."""

import secrets
import time
from collections import OrderedDict

from statecast.environment import Environment
from statecast.serve.asgi import Rejection
from statecast.serve.visits import Seat


class Episodes:
    def __init__(self, environment: Environment, limit: int, idle_seconds: float, id_prefix: str = "") -> None:
        self.shared = Seat(environment.episode())
        self._environment, self._id_prefix = environment, id_prefix
        self._limit, self._idle_seconds = limit, idle_seconds
        self._held: OrderedDict[str, tuple[Seat, float]] = OrderedDict()  # With its last use, the oldest first.

    def start(self, source: str | None) -> str:
        """Start a fresh episode, or a fork of the one with the id `source`, and give its id."""
        self.expire()
        episode = self._environment.episode() if source is None else self.find(source).episode.fork()
        if len(self._held) >= self._limit:
            advice = (
                f"The limit of {self._limit} episodes (--max-episodes) is reached. End one with DELETE /episodes/ID."
            )
            raise Rejection(429, "too_many_episodes", advice)
        episode_id = self._id_prefix + secrets.token_hex(16)
        self._held[episode_id] = Seat(episode), time.monotonic()
        return episode_id

    def find(self, episode_id: str) -> Seat:
        self.expire()
        if episode_id not in self._held:
            raise unknown_episode(self._idle_seconds)
        seat, _ = self._held.pop(episode_id)
        self._held[episode_id] = seat, time.monotonic()
        return seat

    def end(self, episode_id: str) -> None:
        self.find(episode_id).vacate()
        del self._held[episode_id]

    def expire(self) -> None:
        now = time.monotonic()
        while self._held and next(iter(self._held.values()))[1] < now - self._idle_seconds:
            episode_id, (seat, _) = self._held.popitem(last=False)
            if seat.line:  # It is not idle while a request runs.
                self._held[episode_id] = seat, now
            else:
                seat.vacate()


def unknown_episode(idle_seconds: float) -> Rejection:
    causes = f"It never existed, was ended, or lay idle for {idle_seconds:g} seconds (--episode-idle)."
    return Rejection(404, "unknown_episode", f"No episode has this id. {causes} Start one with POST /episodes.")
