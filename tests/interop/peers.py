"""Other people's programs, installed under build/ on first use and kept there."""

import os
import socket
import subprocess
import sys
from pathlib import Path

BUILD = Path(__file__).parents[2] / "build" / "interop"
AGENTENV = "agentenv-framework==0.9.1364"
NODE_PACKAGES = ["node@22.20.0", "json-server@0.17.4", "@modelcontextprotocol/conformance@0.1.16"]


def run(*command, **options):
    """The program's output. It must succeed."""
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=900, **options
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def virtualenv(folder, *requirements):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin" / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *requirements)
    return folder / "bin"


def agent_env():
    """It needs mcp 1.x, and so a virtualenv of its own."""
    return _once("agentenv", [AGENTENV], lambda folder: virtualenv(folder, AGENTENV)) / "bin" / "agent-env"


def node_program(name):
    """The command that runs it on Node 22, whatever version the machine has."""
    quiet = ["--no-audit", "--no-fund", "--no-update-notifier"]
    folder = _once("node", NODE_PACKAGES, lambda to: run("npm", "install", "--prefix", to, *quiet, *NODE_PACKAGES))
    return [folder / "node_modules" / ".bin" / program for program in ("node", name)]


def quiet_environment(**variables):
    """For a peer's process: no telemetry, and no price list fetched by AgentEnv's model client."""
    off = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OTEL_SDK_DISABLED": "true", "DO_NOT_TRACK": "1"}
    return os.environ | off | {name: str(value) for name, value in variables.items()}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _once(name, packages, install):
    folder = BUILD / name
    stamp = folder / "installed.txt"
    if not stamp.exists() or stamp.read_text().split() != packages:
        folder.mkdir(parents=True, exist_ok=True)
        install(folder)
        stamp.write_text("\n".join(packages))
    return folder
