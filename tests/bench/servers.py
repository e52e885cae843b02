"""What a server costs, by the CPU clock of its process, with one client that waits for each answer."""

import compileall
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from bench.clients import HANDSHAKE, MODERN, REVISIONS, Http, OnStdio, OverHttp
from bench.figures import Figure
from bench.learning import load_seconds, name_of
from bench.timing import in_turns
from serve.harness import SAMPLE, SERVE, launched

import statecast

BASELINES = Path(__file__).with_name("baselines")
ECHO = [sys.executable, BASELINES / "sdk_echo.py"]
OURS = [*SERVE, SAMPLE]
AGENTENV = ["agentenv-framework-protocol==0.1.379", "mcp==1.30.0", "httptools==0.9.0", "uvloop==0.24.0"]
CALLS, ROUNDS = 100, 15


def cpu_of(process):
    return time.clock_gettime(~process.pid << 3 | 2)  # Linux's id for the clock of a process and all its threads.


def per_call(process, call):
    def measure():
        start = cpu_of(process)
        for n in range(CALLS):
            call(n)
        return (cpu_of(process) - start) / CALLS * 1e6

    return measure


def read_or_update(client, n):
    if n % 2:
        client.call("get_tasks_by_id", {"id": 1 + n % 10})
    else:
        client.call("patch_tasks_by_id", {"id": 1 + n % 10, "body": {"points": n % 23}})


def echo(client, n):
    client.call("echo", {"text": f"Call {n}"})


@contextmanager
def listening(command):
    """A process that takes its port as its last argument, once it accepts connections."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with launched(port, command=command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    yield process, port
                    return
            time.sleep(0.05)
        raise SystemExit(f"{command} ended at launch")


def launch(captures):
    def until_listed(command):
        with launched(command=command) as process:
            assert OnStdio(process, HANDSHAKE).request("tools/list")["tools"]
            return cpu_of(process) * 1e3

    compileall.compile_dir(Path(statecast.__file__).parent, quiet=1)  # As pip has done for the SDK.
    seconds = load_seconds(captures)
    by_cost = sorted(captures, key=seconds.get)
    chosen = {"median": by_cost[len(by_cost) // 2], "slowest": by_cost[-1]}
    commands = [*([*SERVE, path] for path in chosen.values()), ECHO]
    *costs, baseline = in_turns([partial(until_listed, command) for command in commands], rounds=5)
    for (rank, path), cost in zip(chosen.items(), costs, strict=True):
        yield Figure(f"Launch, {rank} ({name_of(path)})", cost, "ms", baseline, 1.3)


def stdio():
    for revision in REVISIONS:
        with launched(command=OURS) as ours, launched(command=ECHO) as theirs:
            sides = [(ours, read_or_update), (theirs, echo)]
            cost, baseline = in_turns([per_call(p, partial(call, OnStdio(p, revision))) for p, call in sides], ROUNDS)
        yield Figure(f"stdio call, {revision}", cost, "µs", baseline, 1)


def http():
    def calls(server, call, revision):
        process, port = server
        client = OverHttp(port, revision)
        measure = per_call(process, partial(call, client))
        return lambda: (client.http.close(), measure())[1]  # A connection left idle between turns may be dropped.

    commands = [*OURS, "--http", "--port"], ECHO, [_agentenv_python(), BASELINES / "agentenv_echo.py"]
    with ExitStack() as stack:
        ours, sdk, agentenv = (stack.enter_context(listening(command)) for command in commands)
        measures = [calls(*side, revision) for side in ((ours, read_or_update), (sdk, echo)) for revision in REVISIONS]
        old, new, sdk_old, sdk_new, theirs = in_turns([*measures, calls(agentenv, echo, HANDSHAKE)], ROUNDS)
    yield Figure(f"HTTP call, {HANDSHAKE}", old, "µs", sdk_old, 1.3)
    yield Figure(f"HTTP call, {MODERN}", new, "µs", sdk_new, 1.3)
    yield Figure("HTTP call, beside AgentEnv", old, "µs", theirs, 1 / 3)


def _agentenv_python():
    folder = Path(__file__).parents[2] / "build" / "bench-agentenv"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check", *AGENTENV], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def app():
    def reads(process, port):
        client = Http(port)
        return per_call(process, lambda n: client.fetch("GET", f"/app/tasks/{1 + n % 10}"))

    with (
        listening([*OURS, "--http", "--port"]) as ours,
        listening([sys.executable, BASELINES / "bare_asgi.py"]) as bare,
    ):
        cost, baseline = in_turns([reads(*ours), reads(*bare)], 3 * ROUNDS)
    yield Figure("`/app` read", cost, "µs", baseline, 2)
