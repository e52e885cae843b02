"""Clients that cost little themselves, and check that what they time is a real answer."""

import itertools
import json
from http.client import HTTPConnection

HANDSHAKE, MODERN = REVISIONS = "2025-11-25", "2026-07-28"
_CLIENT = {"name": "bench", "version": "1"}
_ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientInfo": _CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Mcp:
    def __init__(self, revision):
        self.revision, self._ids = revision, itertools.count()
        if revision == HANDSHAKE:
            self.request("initialize", protocolVersion=revision, capabilities={}, clientInfo=_CLIENT)
            self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def message(self, method, **params):
        envelope = {"_meta": _ENVELOPE} if self.revision == MODERN else {}
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params | envelope}

    def request(self, method, **params):
        return json.loads(self.send(self.message(method, **params)))["result"]

    def call(self, tool, arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result


class OnStdio(Mcp):
    def __init__(self, process, revision):
        self._process = process
        super().__init__(revision)

    def send(self, message):
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        self._process.stdin.flush()
        return self._process.stdout.readline() if "id" in message else b""


class Http:
    def __init__(self, port):
        self._connection = HTTPConnection("127.0.0.1", port)

    def fetch(self, method, path, body=None, **headers):
        self._connection.request(method, path, body, headers)
        self.response = self._connection.getresponse()
        data = self.response.read()
        assert self.response.status < 300, data
        return data

    def close(self):
        self._connection.close()


class OverHttp(Mcp):
    def __init__(self, port, revision, path="/mcp"):
        self.http, self._path = Http(port), path
        self._headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
        super().__init__(revision)

    def send(self, message):
        headers = self._headers | {"mcp-protocol-version": self.revision}
        if self.revision == MODERN:
            headers |= {"mcp-method": message["method"], "mcp-name": message["params"]["name"]}
        data = self.http.fetch("POST", self._path, json.dumps(message).encode(), **headers)
        if session := self.http.response.getheader("mcp-session-id"):
            self._headers["mcp-session-id"] = session
        return data.partition(b"data: ")[2] if data.startswith(b"event:") else data
