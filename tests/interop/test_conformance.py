"""The MCP conformance scenarios that apply. The others want fixture tools, or capabilities that are not offered."""

import re

import pytest
from interop.peers import node_program, quiet_environment, run
from serve.harness import SAMPLE, announced, launched

SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection", "server-sse-multiple-streams"]


@pytest.fixture(scope="module")
def url():
    with launched(SAMPLE, "--http", "--host", "127.0.0.1", "--port", 0) as server:
        yield f"{announced(server)}/mcp"


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_server_conforms(url, scenario, tmp_path):
    command = [*node_program("conformance"), "server", "--url", url, "--scenario", scenario]
    output = run(*command, env=quiet_environment(), cwd=tmp_path)
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed", output), output
