import pytest


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("MCP_HOST", "MCP_PORT", "ENVIRONMENT_NAME", "STATECAST_TOKEN"):
        monkeypatch.delenv(name, raising=False)
