"""Starts the product on a capture, and gives a function that sends it one request, as an agent's client would."""

import json
import re
import shlex
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import TemporaryFile
from urllib.parse import unquote

import httpx
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, stdio_client

from fidelity.recorder import listens, wait_until
from fidelity.steps import Reply, json_or_text

ROUTE = "statecast/http"
SLOT = re.compile(r"\{([^}]+)\}")


class Declined(Exception):
    """The copy says that it cannot answer."""


def path_arguments(template, path):
    """What `path` puts in the template's slots, or None if it does not fit."""
    template, pattern = template.rstrip("/"), ""
    for index, part in enumerate(SLOT.split(template)):
        slot = "(.+)" if part.endswith("+") else "([^/]+)"
        pattern += slot if index % 2 else re.escape(part)
    if found := re.fullmatch(pattern, path.rstrip("/")):
        names = [name.rstrip("+") for name in SLOT.findall(template)]
        return dict(zip(names, map(unquote, found.groups()), strict=True))
    return None


def tool_call(routes, request):
    """The name and arguments for a request. Of the tools that fit, the one with most fixed text in its path wins."""
    for name in sorted(routes, key=lambda name: -len(SLOT.sub("", routes[name]["path"].rstrip("/")))):
        route = routes[name]
        arguments = path_arguments(route["path"], request.path) if route["method"] == request.method else None
        if arguments is None:
            continue
        renamed = {parameter: argument for argument, parameter in route.get("query", {}).items()}
        for parameter, _ in request.query:
            values = [value for other, value in request.query if other == parameter]
            arguments[renamed.get(parameter, parameter)] = values if values[1:] else values[0]
        return name, arguments if request.body is None else arguments | {"body": request.body}
    raise Declined("no tool fits")


async def routes_of(client):
    page = await client.list_tools()
    tools = page.tools
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return {tool.name: tool.meta[ROUTE] for tool in tools if ROUTE in (tool.meta or {})}


async def send_over_mcp(client, routes, request):
    try:
        result = await client.call_tool(*tool_call(routes, request))
    except MCPError as error:
        raise Declined(str(error)) from error
    if result.is_error:
        raise Declined(result.content[0].text)
    answer = result.structured_content
    state = answer.get("state", {})
    inexact = state.get("source") != "state" and not answer.get("replay", {}).get("exact_match", True)
    stale, uncertain = inexact or state.get("stale", False), tuple(state.get("uncertain", ()))
    return Reply(answer["status"], answer.get("body"), answer.get("location"), stale, uncertain)


def not_started(command, log):
    log.seek(0)
    return SystemExit(f"{shlex.join(command)} did not start:\n{log.read()}")


@contextmanager
def over_mcp(command):
    server = StdioServerParameters(command=command[0], args=command[1:])
    with TemporaryFile("w+") as log, start_blocking_portal() as portal, ExitStack() as stack:
        try:
            client = stack.enter_context(portal.wrap_async_context_manager(Client(stdio_client(server, errlog=log))))
        except ExceptionGroup:
            raise not_started(command, log) from None
        yield partial(portal.call, send_over_mcp, client, portal.call(routes_of, client))


def send_over_app(client, request):
    headers, content = {"content-type": "application/json"} | dict(request.headers), request.body
    if content is not None and (not isinstance(content, str) or "json" in headers["content-type"]):
        content = json.dumps(content, separators=(",", ":"))
    response = client.request(request.method, request.target, content=content, headers=headers)
    labels = response.headers
    if response.status_code == 501 or "statecast-refusal" in labels:
        raise Declined(response.text)
    stale, uncertain = labels.get("statecast-stale") == "true", json.loads(labels.get("statecast-uncertain", "[]"))
    return Reply(response.status_code, json_or_text(response.text), labels.get("location"), stale, tuple(uncertain))


@contextmanager
def over_app(command):
    with socket.create_server(("127.0.0.1", 0)) as vacant:
        port = vacant.getsockname()[1]
    command = [*command, "--http", "--host", "127.0.0.1", "--port", str(port)]
    with TemporaryFile("w+") as log, subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log) as server:
        try:
            wait_until(lambda: server.poll() is not None or listens(port))
            if server.poll() is not None:
                raise not_started(command, log)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/app", timeout=60, trust_env=False) as client:
                yield partial(send_over_app, client)
        finally:
            server.terminate()


def copy_of(folder, program, *options):
    """A recording whose calls need request headers says so in about.json, and is called on /app."""
    connect = over_app if json.loads((folder / "about.json").read_bytes()).get("over") == "app" else over_mcp
    return connect([str(word) for word in (program, "serve", folder / "capture.har", *options)])
