"""A Harbor environment in which folders and local processes stand for containers, and a scripted agent."""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import yaml
from harbor.agents.base import BaseAgent
from harbor.agents.capabilities import AgentCapabilities
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from mcp import Client
from scripted import next_move

_ABSOLUTE = re.compile(r"(?<![\w./$-])/(?=(?:app|logs|solution|tests)\b)")


class Processes(BaseEnvironment):
    """Each service has a folder as its root, filled as its Dockerfile would fill its image."""

    capabilities = EnvironmentCapabilities(docker_compose=True)

    @staticmethod
    def type():
        return "processes"

    def _validate_definition(self):
        assert (self.environment_dir / "Dockerfile").exists()

    def _at(self, path, service=None):
        return self._root / (service or "main") / str(path).lstrip("/")

    async def start(self, force_build):
        self._root, self._server = Path(tempfile.mkdtemp(dir=".")).resolve(), None
        for folder in ("agent", "verifier", "artifacts"):
            self._at(f"/logs/{folder}").mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        path = f"{os.environ['IMAGE_PROGRAMS']}:{os.environ['PATH']}"
        self._variables = os.environ | {"PATH": path, "MCP_PORT": str(port), "STATECAST_URL": self.url}
        for copied, target in re.findall(r"^COPY (.*) (\S+)$", (self.environment_dir / "Dockerfile").read_text(), re.M):
            for name in copied.split():
                await self.upload_file(self.environment_dir / name, target + name)
        if (compose := self.environment_dir / "docker-compose.yaml").exists():
            await self._start_server(yaml.safe_load(compose.read_text())["services"]["server"], port)

    async def _start_server(self, service, port):
        folder = shutil.copytree(self.environment_dir / service["build"]["context"], self._at("/app", "server"))
        command = yaml.safe_load(re.search(r"^CMD (.*)", (folder / "Dockerfile").read_text(), re.M)[1])
        self._server = subprocess.Popen(command, cwd=folder, env=self._variables | {"MCP_HOST": "127.0.0.1"})
        check = [part.replace("18765", str(port)) for part in service["healthcheck"]["test"][1:]]
        while (await asyncio.to_thread(subprocess.run, check, capture_output=True)).returncode:
            assert self._server.poll() is None
            await asyncio.sleep(0.5)

    async def stop(self, delete):
        if self._server:
            self._server.terminate()
            await asyncio.to_thread(self._server.wait)

    async def stop_service(self, service):
        assert service == "main"  # Which has no process of its own.

    async def service_exec(self, command, *, service=None, env=None, **_):
        root = self._at("/", service)
        done = await asyncio.to_thread(
            subprocess.run,
            ["bash", "-c", _ABSOLUTE.sub(f"{root}/", command)],
            cwd=root,
            env=self._variables | (env or {}),
            capture_output=True,
            text=True,
        )
        return ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.returncode)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        return await self.service_exec(command, env=env)

    async def upload_file(self, source_path, target_path):
        self._at(target_path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source_path, self._at(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self._at(target_dir), dirs_exist_ok=True)

    async def service_download_file(self, source_path, target_path, *, service=None):
        shutil.copy(self._at(source_path, service), target_path)

    async def download_file(self, source_path, target_path):
        await self.service_download_file(source_path, target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self._at(source_dir), target_dir, dirs_exist_ok=True)


class Scripted(BaseAgent):
    capabilities = AgentCapabilities(mcp_servers=True)

    @staticmethod
    def name():
        return "scripted"

    def version(self):
        return "1"

    async def setup(self, environment):
        assert not [path for path in environment._at("/").rglob("*") if path.is_file()]

    async def run(self, instruction, environment, context):
        (server,) = self.mcp_servers
        assert server.transport == "streamable-http"
        results = []
        async with Client(server.url.replace("http://server:18765", environment.url)) as client:
            while not isinstance(move := next_move(".", instruction, results), str):
                results.append((await client.call_tool(*move)).content[0].text)
        if named := re.search(r"`(/\S+)`", instruction):
            environment._at(named[1]).write_text(move)
