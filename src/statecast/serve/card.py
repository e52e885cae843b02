"""The AgentEnv card."""

from statecast.serve.routes import Route
from statecast.values import Json

_STATE = {"format": "statecast-state/v1", "mimeTypes": ["application/json"]}
_INTAKE = {
    "uri": "urn:agentenv:intake/v1",
    "params": {
        "add": [{"part": part, **_STATE, "load": "replace"} for part in ("data", "file")],
        "get": [{"part": "data", **_STATE}],
    },
}


def card(name: str, served: frozenset[Route], methods: tuple[str, ...]) -> Json:
    """It names only what its own port serves. Its URLs hold below an episode's path too."""
    operations = list(methods) if Route.PLANE in served else []
    return {
        "name": name,
        "protocolVersion": "1.0",
        "url": Route.PLANE.value,
        "preferredTransport": "JSONRPC",
        "additionalInterfaces": [{"url": Route.MCP.value, "transport": "mcp"}] if Route.MCP in served else [],
        "capabilities": {"operations": operations, "extensions": [_INTAKE] if operations else []},
    }
