"""An echo tool on agentenv-framework-protocol's own server, which needs mcp 1.x."""

import os
import sys

from agentenv_protocol import AgentEnvEnvironment, tool


class Echo(AgentEnvEnvironment):
    @tool()
    async def echo(self, text: str) -> str:
        """Answers with its argument."""
        return text


os.environ.update(MCP_HOST="127.0.0.1", MCP_PORT=sys.argv[1])
Echo().serve()
