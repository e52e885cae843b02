"""The cluster of `--ray local`, started by a process of its own, which this module also is.

That process has its own session, so a signal to the server's process group does not take the cluster away before the
state is saved. It ends with its input, and so with the server, however that dies.
"""

import os
import secrets
import signal
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from statecast.errors import UsageError

_SHUTDOWN_SECONDS = 10


def configure() -> None:
    """For the server and its cluster alike. Ray reads some of these when it is imported."""
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On Linux too, this keeps Ray to loopback.
    os.environ["RAY_OVERRIDE_RESOURCES"] = '{"TPU": 0}'  # Ray would ask a metadata address about a TPU.
    os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}  # Nobody else joins it.


@contextmanager
def local_cluster() -> Iterator[str]:
    """Its address. Call `configure` first."""
    with tempfile.TemporaryDirectory(prefix="statecast-ray-") as home:
        # Ray probes the clouds' metadata addresses, whatever its settings, unless HOME has this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
        variables = os.environ | {"HOME": home, "USERPROFILE": home, "PYTHONUSERBASE": site.getuserbase()}
        command, pipe = [sys.executable, "-m", __name__], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=variables, start_new_session=True) as head:
            assert head.stdin and head.stdout
            try:
                if not (address := head.stdout.readline().decode().strip()):
                    raise UsageError("--ray local: Ray did not start, for the reason above")
                yield address
            finally:
                head.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    head.wait(_SHUTDOWN_SECONDS)
                if sys.platform != "win32":
                    with suppress(ProcessLookupError):
                        os.killpg(head.pid, signal.SIGKILL)


def _hold_cluster() -> None:
    to_server = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What Ray prints is no address.
    import ray

    cluster = ray.init("local", include_dashboard=False, logging_level="WARNING", log_to_driver=False)
    try:
        with to_server:
            print(cluster.address_info["gcs_address"], file=to_server)
        sys.stdin.read()
    finally:
        ray.shutdown()


if __name__ == "__main__":
    _hold_cluster()
