"""Record an application into captures/corpus: `APPS=FOLDER PYTHONPATH=tests python -m fidelity.recorder RECIPE`

RECIPE is a module, such as fidelity.recipes.consul, whose last name becomes the recording's. It defines:

    ABOUT         what about.json says, including how to install the application under $APPS
    PORT          where the application listens on loopback
    start(data)   a `launch` of the application, which keeps all that it stores under `data`
    login(api)    optional: waits until the application is ready and authenticates, after every start
    seed(api)     optional: makes the starting data, once
    capture(api)  browsing, then writes with read-backs
    probe(api)    other calls with new values on the same routes; it is run twice
"""

import importlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partialmethod
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from fidelity.recordings import pack

CREDENTIALS = {"authorization", "cookie", "set-cookie", "x-api-key", "x-auth-token", "x-vault-token"}


class Api:
    """A client that keeps each exchange. A call's method names its kind, and its line is "METHOD target"."""

    def __init__(self, client):
        self.client = client
        self.entries = []

    def send(self, kind, line, body=None, **options):
        started = datetime.now(UTC)
        response = self.client.request(*line.split(" ", 1), json=body, **options)
        expected = response.is_client_error if kind == "refusal" else response.is_success
        assert expected, f"{line}: {response.status_code} {response.text[:400]}"
        self.entries.append(har_entry(started, response) | {"_kind": kind})
        time.sleep(0.02)
        return response.json() if response.content and "json" in response.headers["content-type"] else None

    def get(self, kind, *targets):
        """Read each target, and give the last answer."""
        return [self.send(kind, f"GET {target}") for target in targets][-1]

    read = partialmethod(get, "read")
    query = partialmethod(get, "query")
    missing = partialmethod(get, "refusal")
    search = partialmethod(send, "query")
    create = partialmethod(send, "create")
    update = partialmethod(send, "update")
    delete = partialmethod(send, "delete")
    document = partialmethod(send, "document")
    action = partialmethod(send, "action")
    bulk = partialmethod(send, "bulk")
    refused = partialmethod(send, "refusal")


def har_message(message):
    headers = []
    for name, value in message.headers.multi_items():
        headers.append({"name": name, "value": "redacted" if name in CREDENTIALS else value})
    sizes = {"headersSize": -1, "bodySize": len(message.content)}
    return {"httpVersion": "HTTP/1.1", "cookies": [], "headers": headers} | sizes


def har_body(message):
    return {"mimeType": message.headers.get("content-type", ""), "text": message.content.decode()}


def har_entry(started, response):
    sent, milliseconds = response.request, round(response.elapsed.total_seconds() * 1000, 3)
    query = [{"name": name, "value": value} for name, value in sent.url.params.multi_items()]
    request = {"method": sent.method, "url": str(sent.url), "queryString": query} | har_message(sent)
    if sent.content:
        request["postData"] = har_body(sent)
    answer = {"status": response.status_code, "statusText": response.reason_phrase} | har_message(response)
    answer["content"] = {"size": len(response.content)} | har_body(response)
    answer["redirectURL"] = response.headers.get("location", "")
    return {
        "startedDateTime": started.isoformat(timespec="milliseconds"),
        "time": milliseconds,
        "request": request,
        "response": answer,
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
    }


def installed(path):
    return str(Path(os.environ["APPS"], path))


def launch(data, *command, **variables):
    """Start a program in a process group of its own, with `data` as its home."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(data), "LANG": "C.UTF-8", "DO_NOT_TRACK": "1"} | variables
    return subprocess.Popen(command, cwd=data, env=environment, stdin=subprocess.DEVNULL, start_new_session=True)


def wait_until(ready):
    deadline = time.monotonic() + 180
    while not ready():
        assert time.monotonic() < deadline, "the application did not become ready"
        time.sleep(0.1)


def listens(port):
    with socket.socket() as attempt:
        return attempt.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(recipe, data):
    assert not listens(recipe.PORT), f"port {recipe.PORT} is taken"
    process = recipe.start(data)
    try:
        wait_until(lambda: process.poll() is not None or listens(recipe.PORT))
        with httpx.Client(base_url=f"http://127.0.0.1:{recipe.PORT}", timeout=60, trust_env=False) as client:
            if hasattr(recipe, "login"):
                recipe.login(Api(client))
            yield Api(client)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def save(entries, path):
    log = {"version": "1.2", "creator": {"name": "corpus recorder", "version": "1"}, "entries": entries}
    text = json.dumps({"log": log}, indent=1, ensure_ascii=False).replace(str(path.parent), "/srv")
    path.write_text(text.replace(os.environ.get("APPS", "/opt"), "/opt") + "\n", encoding="utf-8")


def record(recipe, scratch):
    data, seeded = scratch / "data", scratch / "seeded"
    data.mkdir()
    if hasattr(recipe, "seed"):
        with running(recipe, data) as api:
            recipe.seed(api)
    shutil.copytree(data, seeded, symlinks=True, ignore=shutil.ignore_patterns("*socket"))
    restarts = []
    for take, calls in ("capture", recipe.capture), ("probe", recipe.probe), ("rerun", recipe.probe):
        time.sleep(1.5)  # A clock that counts in seconds must differ from one take to the next.
        began = time.monotonic()
        shutil.rmtree(data)
        shutil.copytree(seeded, data, symlinks=True)
        with running(recipe, data) as api:
            restarts.append(time.monotonic() - began)
            calls(api)
        if take == "capture":  # A user's capture does not say what kind each call is.
            for entry in api.entries:
                del entry["_kind"]
        save(api.entries, scratch / f"{take}.har")
        print(f"{take}: {len(api.entries)} exchanges")
    about = recipe.ABOUT | {"restore_and_restart_seconds": round(min(restarts), 2)}
    (scratch / "about.json").write_text(json.dumps(about, indent=1) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        record(importlib.import_module(sys.argv[1]), Path(scratch))
        pack(sys.argv[1].rpartition(".")[2], Path(scratch))
