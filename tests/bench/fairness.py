"""How long a small episode's calls wait while another episode works on 100,000 entities."""

import itertools
import json
import multiprocessing
import time
from statistics import median, quantiles

from bench.clients import MODERN, Http, OverHttp
from bench.figures import Figure
from bench.servers import OURS, listening, read_or_update
from serve.harness import data_part, with_tasks

ENTITIES = 100_000
SECONDS, INTERVAL = 5, 0.01
_SORTED = "/app/tasks?_sort=title&_order=asc&_page=1&_limit=4"


def _rpc(method, params=None):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}).encode()


def _start(http, **body):
    return json.loads(http.fetch("POST", "/episodes", json.dumps(body).encode()))["id"]


def _operations(port, large):
    """Each leaves the large episode as it was, and none can be answered from what the server remembers."""
    http, add, points = Http(port), _rpc("data/add", data_part(with_tasks(ENTITIES))), itertools.count(2)
    mcp = OverHttp(port, MODERN, f"/episodes/{large}/mcp")

    def cascade():
        fork = _start(http, **{"from": large})
        http.fetch("DELETE", f"/episodes/{fork}/app/projects/1")
        assert json.loads(http.fetch("GET", f"/episodes/{fork}/app/tasks")) == []
        http.fetch("DELETE", f"/episodes/{fork}")

    def sort():
        page = json.loads(http.fetch("GET", f"/episodes/{large}{_SORTED}&points_gte=-{next(points)}"))
        assert len(page) == 4

    def plane(message):
        assert b'"result"' in http.fetch("POST", f"/episodes/{large}/agentenv", message)[:100]

    def whole_list():
        assert len(mcp.send(mcp.message("tools/call", name="get_tasks"))) > 100 * ENTITIES

    return {
        "`data/add`": lambda: plane(add),
        "a cascade": cascade,
        "a first sort": sort,
        "a whole list": whole_list,
        "`data/get`": lambda: plane(_rpc("data/get")),
    }


def _work(port, large, orders):
    """In a process of its own, so that it delays the timed client only through the server."""
    operations = _operations(port, large)
    orders.send(list(operations))
    while name := orders.recv():
        end = time.perf_counter() + SECONDS
        while time.perf_counter() < end:
            operations[name]()
        orders.send(None)


def figures():
    with listening([*OURS, "--http", "--port"]) as (_, port):
        small = OverHttp(port, MODERN, f"/episodes/{_start(Http(port))}/mcp")
        orders, theirs = multiprocessing.Pipe()
        worker = multiprocessing.get_context("spawn").Process(target=_work, args=(port, _start(Http(port)), theirs))
        worker.start()
        theirs.close()
        quiet, waits = [], {}
        try:
            for name in orders.recv():
                end = time.perf_counter() + SECONDS / 2
                quiet.append(_p99(small, lambda end=end: time.perf_counter() > end))
                orders.send(name)
                waits[name] = _p99(small, orders.poll)
                orders.recv()
        finally:
            worker.terminate()
            worker.join()
    for name, wait in waits.items():
        yield Figure(f"Wait during {name}", wait, "ms", median(quiet), 10)


def _p99(client, is_over):
    """Calls are due at a steady rate, and each is timed from when it was due, so that a stall counts in full."""
    start, waits = time.perf_counter(), []
    while not is_over():
        due = start + len(waits) * INTERVAL
        time.sleep(max(0, due - time.perf_counter()))
        read_or_update(client, len(waits))
        waits.append((time.perf_counter() - due) * 1e3)
    return quantiles(waits, n=100)[-1]
