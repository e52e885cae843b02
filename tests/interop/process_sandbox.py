"""An AgentEnv sandbox that is a local process, for machines with no Docker engine. AgentEnv imports it, not pytest."""

import asyncio
import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from agent_env.config import get_config
from agent_env.providers.sandbox_providers.sandbox import Sandbox
from agent_env.providers.sandbox_providers.sandbox_provider import Accepts, SandboxProvider

RUNNING = {}


class ProcessSandbox(Sandbox):
    type = "process"
    mode = "container"
    platform = None
    ON_THIS_MACHINE = True

    def __init__(self, process, root, tunnel_urls):
        self.process, self.root, self.tunnel_urls = process, root, tunnel_urls
        self.sandbox_id = f"process-{process.pid}"

    async def write_file_from_object(self, object_url, destination_path):
        target = self.root / destination_path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        source = get_config().get_object_store_at(object_url).open(object_url)
        with contextlib.closing(source), target.open("wb") as file:
            shutil.copyfileobj(source, file)

    async def terminate(self):
        self.process.terminate()
        await asyncio.to_thread(self.process.wait)


class ProcessProvider(SandboxProvider):
    CONTAINER_ACCEPTS = Accepts.NAME_OR_CONTEXT

    def __init__(self, command, folder, root, port):
        self.command, self.folder, self.root, self.port = command, folder, Path(root), port

    async def create_sandbox(self, *, port, env, **_):
        variables = os.environ | env | {"MCP_HOST": "127.0.0.1", "MCP_PORT": str(self.port)}
        with (self.root / "server.log").open("ab") as log:
            process = subprocess.Popen(self.command, cwd=self.folder, env=variables, stdout=log, stderr=log)
        sandbox = ProcessSandbox(process, self.root, {port: f"http://127.0.0.1:{self.port}"})
        return RUNNING.setdefault(sandbox.sandbox_id, sandbox)

    async def get_sandbox(self, sandbox_id):
        return RUNNING[sandbox_id]
