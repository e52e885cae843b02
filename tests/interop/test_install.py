"""The package as users get it, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from interop.peers import virtualenv
from mcp import Client, StdioServerParameters
from serve.harness import PROJECT, SAMPLE, call

ROOT = Path(__file__).parents[2]


def wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT], check=True
    )
    return next(folder.glob("statecast-*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_serves_a_capture(source, tmp_path):
    async def create():
        async with Client(
            StdioServerParameters(command=str(command), args=["serve", "mine.har"], cwd=tmp_path)
        ) as client:
            return await call(client, "post_projects", body=PROJECT)

    command = virtualenv(tmp_path / "venv", "--constraint", ROOT / "constraints.txt", source(tmp_path)) / "statecast"
    shutil.copy(SAMPLE, tmp_path / "mine.har")
    assert anyio.run(create)["body"] == PROJECT | {"id": 6}
    for templated in (["inspect", "mine.har", "--html", "page.html"], ["export", "mine.har", "--out", "bundle"]):
        subprocess.run([command, *templated], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
