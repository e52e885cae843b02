"""Runs ray_scenarios.py on a real local cluster.

Ray probes cloud metadata and reports usage by default. So it runs with both off, in a network namespace that has only
loopback, and never outside one.
"""

import os
import subprocess
from pathlib import Path

import pytest
from interop.peers import virtualenv

ROOT = Path(__file__).parents[2]
UNSHARE = ["unshare", "-n", *(["--map-root-user"] if os.getuid() else [])]
ISOLATED = [*UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.fixture(scope="module")
def python():
    """An interpreter with `statecast[ray]`."""
    if subprocess.run(["env", *ISOLATED, "true"], check=False).returncode:
        pytest.skip("Ray runs only in a network namespace, which needs Linux, `unshare` and `ip`")
    packages = ["--constraint", ROOT / "constraints.txt", "--editable", f"{ROOT}[ray]", "pytest", "httpx"]
    return virtualenv(ROOT / "build" / "ray", *packages) / "python"


@pytest.mark.parametrize("scenario", ["own_cluster", "joined_cluster", "hung_shard", "workers"])
def test_on_a_local_cluster(python, scenario, tmp_path):
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")  # With this in HOME, Ray detects no cloud.
    quiet = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_OVERRIDE_RESOURCES": '{"TPU": 0}'}
    command = [*ISOLATED, python, "-m", "pytest", f"{Path(__file__).with_name('ray_scenarios.py')}", "-k", scenario]
    run = subprocess.run(command, cwd=ROOT, env=os.environ | quiet, timeout=900, check=False)
    assert run.returncode == 0
