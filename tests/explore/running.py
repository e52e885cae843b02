"""Running the command against the tracker."""

import io
import json
from contextlib import redirect_stderr

from live.tracker import recorded

from statecast.cli import main

HASTY = [
    *("GET /api/projects", "GET /api/tasks", "GET /api/tasks?status=open", "GET /api/settings"),
    ("POST /api/projects", {"name": "Dock", "budget": 70}),
    ("POST /api/tasks", {"title": "Drive the piles", "projectId": 4, "status": "doing"}),
    ("PATCH /api/projects/4", {"budget": 85}),
    ("PATCH /api/tasks/5", {"status": "done"}),
    *("DELETE /api/tasks/5", "DELETE /api/projects/4"),
    ("PUT /api/settings", {"workspace": "Wharf", "days": 10}),
]


def explored(site, folder, calls, *options):
    """The exit status, the file, and all that was said. `calls` is a list, a capture or None."""
    capture = recorded(*calls) if isinstance(calls, list) else calls
    files, out = [str(capture.save(folder / "hasty.har"))] if capture else [], folder / "out.har"
    with redirect_stderr(io.StringIO()) as said:
        status = main(["explore", *files, "--live", site.url, "--out", str(out), "--yes", *options])
    return status, out, said.getvalue()


def sent(path):
    requests = [entry["request"] for entry in json.loads(path.read_text())["log"]["entries"]]
    return [(f"{r['method']} /{r['url'].split('/', 3)[3]}", r.get("postData", {}).get("text")) for r in requests]
