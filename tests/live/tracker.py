"""A small project tracker on loopback, with rules that a hasty recording never meets."""

import copy
import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from builder import Capture

PROJECTS = [{"name": name, "budget": budget} for name, budget in (("Harbour", 900), ("Atlas", 250), ("Mill", 4000))]
TASKS = [
    {"title": "Dredge the basin", "projectId": 1, "status": "open"},
    {"title": "Print the maps", "projectId": 2, "status": "done"},
    {"title": "Mend the wheel", "projectId": 3, "status": "open"},
    {"title": "Chart the coast", "projectId": 2, "status": "doing"},
]
DEFAULTS = {"projects": {"name": None, "budget": 0}, "tasks": {"title": None, "projectId": None, "status": "open"}}


class Tracker(ThreadingHTTPServer):
    """`odd(handler)` may answer a request in the application's place, and then returns something true."""

    def __init__(self, odd=lambda handler: None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.odd, self.seen = f"http://127.0.0.1:{self.server_port}", odd, []
        self.settings = {"workspace": "Quay", "days": 14}
        self.tables, self.ids = {}, {}
        for name, rows in ("projects", PROJECTS), ("tasks", TASKS):
            self.tables[name] = {str(key): {"id": key} | row for key, row in enumerate(rows, 1)}
            self.ids[name] = itertools.count(len(rows) + 1)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Tests hang up on purpose."""

    @property
    def writes(self):
        return [call for call in self.seen if not call.startswith("GET")]

    def data(self):
        return copy.deepcopy({"settings": self.settings, **self.tables})

    def answer(self, method, url, body):
        path, _, query = url.partition("?")
        _, api, name, key, *rest = [*path.split("/"), "", ""]
        if (api, name, key) == ("api", "settings", "") and method in ("GET", "PUT"):
            self.settings = body if method == "PUT" else self.settings
            return 200, self.settings
        table = self.tables.get(name)
        if api != "api" or table is None or any(rest) or (key and key not in table):
            return 404, {"error": "not found"}
        if method == "GET":
            return 200, table[key] if key else _listed(list(table.values()), dict(parse_qsl(query)))
        if method == "DELETE" and key:
            if name == "projects" and any(str(task["projectId"]) == key for task in self.tables["tasks"].values()):
                return 409, {"error": "the project has tasks"}
            del table[key]
            return 204, None
        if (method, bool(key)) not in (("POST", False), ("PATCH", True)):
            return 405, {"error": "not allowed"}
        row = (table[key] if key else DEFAULTS[name]) | {k: v for k, v in body.items() if k in DEFAULTS[name]}
        if problem := self._problem(name, row):
            return problem
        row = row if key else {"id": next(self.ids[name])} | row
        table[str(row["id"])] = row
        return 200 if key else 201, row

    def _problem(self, name, row):
        projects = self.tables["projects"]
        if None in row.values():
            return 400, {"error": "a member is missing"}
        if name == "projects" and any(p["name"] == row["name"] and p["id"] != row.get("id") for p in projects.values()):
            return 409, {"error": "that name is taken"}
        if name == "tasks" and str(row["projectId"]) not in projects:
            return 422, {"error": "no such project"}
        return None


def _listed(rows, query):
    rows = [row for row in rows if all(str(row[name]) == value for name, value in query.items() if name in row)]
    if rows and query.get("sort") in rows[0]:
        rows.sort(key=lambda row: row[query["sort"]])
    return rows


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        self.data = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.call = f"{self.command} {self.path}"
        self.server.seen.append(self.call)
        if not self.server.odd(self):
            self.send(*self.real())

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def real(self):
        return self.server.answer(self.command, self.path, json.loads(self.data) if self.data else {})

    def send(self, status, body=None, **headers):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, values in ({"content_type": "application/json", "content_length": len(data)} | headers).items():
            for value in values if isinstance(values, list) else [] if values is None else [values]:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)
        return True

    def log_message(self, *_):
        pass


def at(call, answer):
    """An oddity for one call alone."""
    return lambda handler: handler.call == call and answer(handler)


def recorded(*calls):
    """A capture of these calls, each a line such as "GET /api/tasks" or a pair of that and a body."""
    site, capture = Tracker(), Capture()
    site.server_close()
    for call in calls:
        line, body = (call, None) if isinstance(call, str) else call
        method, url = line.split()
        status, answer = copy.deepcopy(site.answer(method, url, body or {}))
        capture.add(method, url, body, answer, status)
    return capture
