"""Other people's programs, installed under build/ on first use and kept there."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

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
    return [_node_packages("node", NODE_PACKAGES) / "node_modules" / ".bin" / program for program in ("node", name)]


def node_script(source, *packages):
    """The command that runs a module on Node 22, and the folder in which it can import these packages."""
    folder = _node_packages("script", [NODE_PACKAGES[0], *packages])
    return [folder / "node_modules" / ".bin" / "node", "--input-type=module", "--eval", source], folder


def _node_packages(name, packages):
    quiet = ["--no-audit", "--no-fund", "--no-update-notifier"]
    return _once(name, packages, lambda to: run("npm", "install", "--prefix", to, *quiet, *packages))


def quiet_environment(**variables):
    """For a peer's process: no telemetry, no price list fetched by a model client, and no Python downloaded."""
    off = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OTEL_SDK_DISABLED": "true", "DO_NOT_TRACK": "1"}
    off |= {"HARBOR_TELEMETRY": "0", "GRADIO_ANALYTICS_ENABLED": "False", "UV_PYTHON_DOWNLOADS": "never"}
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


def uv():
    """verifiers needs it, and it installs the large frameworks in a fraction of pip's time."""
    return _once("uv", ["uv"], lambda folder: virtualenv(folder, "uv")) / "bin" / "uv"


def uv_install(programs, *arguments):
    return run(uv(), "pip", "install", "--python", programs / "python", *arguments, env=quiet_environment())


def framework(name, *requirements, python=sys.executable):
    """The programs of a virtualenv that holds the requirements and no statecast."""

    def install(folder):
        run(uv(), "venv", "--clear", "--python", python, folder, env=quiet_environment())
        uv_install(folder / "bin", *requirements)

    return _once(name, list(requirements), install) / "bin"


def python_3_12():
    """This or a later Python, from the PATH or pyenv. None is downloaded."""
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    found = [
        sys.executable,
        *map(shutil.which, ("python3.12", "python3.13")),
        *pyenv.glob("versions/3.1[23]*/bin/python"),
    ]
    for python in filter(None, found):
        check = [python, "-c", "import sys; sys.exit(sys.version_info < (3, 12))"]
        if subprocess.run(check, capture_output=True).returncode == 0:
            return python
    pytest.skip("needs Python 3.12 or later")
