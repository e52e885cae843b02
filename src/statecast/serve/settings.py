"""How to serve: the options of `statecast serve`, with their defaults."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    name: str | None = None
    tools: tuple[str, ...] = ()
    state: Path | None = None
    save_state: Path | None = None
    max_answer: int | None = None
    http: bool = False
    host: str = "127.0.0.1"
    port: int = 18765
    allow_hosts: tuple[str, ...] = ()
    control_port: int | None = None
    token: str | None = field(default=None, repr=False)
    allow_uris: tuple[str, ...] = ()
    max_episodes: int = 10_000
    episode_idle: float = 3600.0
    ray: str | None = None
    shards: int = 2
