"""The tools of eight applications, through the converters of google-genai, openai-agents and anthropic."""

import json
from pathlib import Path

from fidelity.recordings import recording
from interop.peers import framework, quiet_environment, run
from serve.harness import CAPTURES

import statecast

SDKS = ["google-genai==3.12.0", "openai-agents==0.28.0", "anthropic[mcp]==2.25.0"]
UNLIKE_THE_SAMPLES = ["vendure", "mlflow_ui", "meilisearch", "node_red", "kinto"]


def test_every_converter_takes_every_tool_and_keeps_its_arguments():
    captures = [*CAPTURES.glob("*.har"), *(recording(name) / "capture.har" for name in UNLIKE_THE_SAMPLES)]
    tools = [tool.definition() for capture in captures for tool in statecast.load(capture).tools]
    output = run(
        framework("vendors", *SDKS) / "python",
        Path(__file__).parent / "drivers" / "convert_tools.py",
        input=json.dumps(tools),
        env=quiet_environment(OPENAI_AGENTS_DISABLE_TRACING=1),
    )
    arguments = [list(tool["inputSchema"]["properties"]) for tool in tools]
    assert len(arguments) > 50
    assert json.loads(output.splitlines()[-1]) == dict.fromkeys(
        ["for_google", "for_openai", "for_anthropic"], arguments
    )
