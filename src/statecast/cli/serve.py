"""`statecast serve`."""

from __future__ import annotations

import argparse
import gc
import math
import os
import re
from pathlib import Path

from statecast.cli.loading import load_environment, warn
from statecast.errors import UsageError
from statecast.serve.settings import Settings

HELP = "Serve a capture as an MCP environment, on stdio or over HTTP."
EXAMPLES = """\
  statecast serve capture.har
  statecast serve capture.har --http --port 0
  statecast serve capture.har --state seed.json --save-state final.json
  statecast serve capture.har --tools 'get_*' --tools 'patch_tasks_*'
  statecast serve capture.har --http --host 0.0.0.0 --allow-host env.internal --token "$SECRET"
  statecast serve capture.har --http --ray local --shards 4
"""

_NEEDS = {"port": "http", "ray": "http", "shards": "ray"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the environment").add_argument
    add("--name", help="its name (default: ENVIRONMENT_NAME, else taken from the capture)")
    add("--tools", metavar="GLOB", action="append", default=[], help="offer only the matching tools (repeatable)")
    add("--state", metavar="FILE", type=Path, help="start from, and reset to, this state")
    add("--save-state", metavar="FILE", type=Path, help="write the final state here at exit")
    add("--replay-only", action="store_true", help="answer every call from the recordings, with no state")
    add("--max-answer", metavar="SIZE", type=_size, help="refuse an MCP call whose answer is larger, such as 200KB")

    add = parser.add_argument_group("HTTP").add_argument
    add("--http", action="store_true", help="serve streamable HTTP instead of stdio")
    add("--host", help=f"the address to listen on (default: MCP_HOST, else {Settings.host})")
    add("--port", type=_port, help=f"0 picks a free one (default: MCP_PORT, else {Settings.port})")
    add(
        "--allow-host",
        metavar="HOST",
        action="append",
        default=[],
        help="accept this Host and Origin, or * (repeatable)",
    )

    add = parser.add_argument_group("the control routes").add_argument
    add("--control-port", metavar="N", type=_port, help="serve them on this port and nowhere else")
    add("--token", help="require this bearer token on them (default: STATECAST_TOKEN)")
    add(
        "--allow-uri",
        metavar="PREFIX",
        action="append",
        default=[],
        help="let data/add read below this URI (repeatable)",
    )
    add(
        "--max-episodes",
        metavar="N",
        type=_count,
        default=Settings.max_episodes,
        help="refuse new episodes past this many (default: %(default)s)",
    )
    add(
        "--episode-idle",
        metavar="SECONDS",
        type=_seconds,
        default=Settings.episode_idle,
        help="end an episode that nothing has used for this long (default: %(default)g)",
    )

    add = parser.add_argument_group("Ray").add_argument
    add("--ray", metavar="ADDRESS", help="keep the episodes on this Ray cluster; 'local' starts one")
    add("--shards", metavar="N", type=_count, help=f"the number of actors that hold them (default: {Settings.shards})")


def run(options: argparse.Namespace) -> int:
    settings = _settings(options)
    _check_sdk()
    gc.disable()  # Importing the SDK and learning make many objects and little garbage.
    try:
        environment = load_environment(options)
        from statecast.serve.launch import Launch  # After the capture, so that a bad file is refused at once.

        launch = Launch(environment, settings)
        for warning in launch.warnings:
            warn(warning)
        launch.serve()
    finally:
        gc.enable()
    return 0


def _check_sdk() -> None:
    """statecast also installs beside trainers that pin an older mcp, where all but serving works."""
    from importlib.metadata import version

    found = version("mcp")
    if [int(part) for part in re.findall(r"\d+", found)] < [2, 4]:
        raise UsageError(
            f"serving needs mcp 2.4 or later, and {found} is installed. Upgrade it or, if another package needs that "
            "one, install statecast in a virtualenv of its own"
        )


def _settings(options: argparse.Namespace) -> Settings:
    for option, needed in _NEEDS.items():
        if getattr(options, option) is not None and not getattr(options, needed):
            raise UsageError(f"--{option} needs --{needed}")
    token = os.environ.get("STATECAST_TOKEN") if options.token is None else options.token
    if token is not None and not token.strip():
        raise UsageError("the token is empty; give one, or leave out both --token and STATECAST_TOKEN")
    return Settings(
        name=options.name or os.environ.get("ENVIRONMENT_NAME"),
        tools=tuple(options.tools),
        state=options.state,
        save_state=options.save_state,
        max_answer=options.max_answer,
        http=options.http,
        host=options.host or os.environ.get("MCP_HOST") or Settings.host,
        port=_default_port() if options.http and options.port is None else options.port or 0,
        allow_hosts=tuple(options.allow_host),
        control_port=options.control_port,
        token=token and token.strip(),
        allow_uris=tuple(options.allow_uri),
        max_episodes=options.max_episodes,
        episode_idle=options.episode_idle,
        ray=options.ray,
        shards=options.shards or Settings.shards,
    )


def _default_port() -> int:
    try:
        return _port(os.environ.get("MCP_PORT") or str(Settings.port))
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"MCP_PORT: {error}") from None


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?(?:([km])(i?))?b?", text.lower())
    unit = (1024 if found[3] else 1000) ** (1 + "km".index(found[2])) if found and found[2] else 1
    if not found or float(found[1]) * unit < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 50000, 200KB or 2MiB")
    return int(float(found[1]) * unit)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return float(text)
