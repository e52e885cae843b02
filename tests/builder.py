"""Small captures written as a chain of calls: `Capture().get("/notes/1", {"id": 1}).delete("/notes/1")`."""

import json
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import statecast
from statecast.capture import read_capture

ORIGIN = "https://app.test"
START = datetime(2026, 1, 1, tzinfo=UTC)
SPACING = 10


class Capture:
    """Each call adds a record, 10 seconds after the one before, and returns the capture.

    A body or an answer that is a string is sent as plain text, None as nothing, and anything else as JSON.
    """

    def __init__(self, origin=ORIGIN):
        self.origin = origin
        self.entries = []
        self._next = 0

    def get(self, url, answer=None, status=200, **options):
        return self.add("GET", url, None, answer, status, **options)

    def post(self, url, body=None, answer=None, status=None, **options):
        return self.add("POST", url, body, answer, status, **options)

    def put(self, url, body=None, answer=None, status=None, **options):
        return self.add("PUT", url, body, answer, status, **options)

    def patch(self, url, body=None, answer=None, status=None, **options):
        return self.add("PATCH", url, body, answer, status, **options)

    def delete(self, url, answer=None, status=None, body=None, **options):
        return self.add("DELETE", url, body, answer, status, **options)

    def add(
        self, method, url, body=None, answer=None, status=None, *,
        at=None, seconds=0.1, headers=None, content_type=None, location=None,
    ):  # fmt: skip
        """`at` is seconds after START, and `headers` are the request's. The status defaults to 204 with no answer,
        else to 201 for a POST and 200 for the rest."""
        if status is None:
            status = 204 if answer is None else 201 if method == "POST" else 200
        at = self._next if at is None else at
        self._next = max(self._next, at + SPACING)
        request = {"method": method, "url": url if "://" in url else self.origin + url, "headers": _pairs(headers)}
        if body is not None:
            request["postData"] = _content(body, None)
        content = _content(answer, content_type)
        received = _pairs({"Content-Type": content["mimeType"], "Location": location})
        self.entries.append(
            {
                "startedDateTime": (START + timedelta(seconds=at)).isoformat(),
                "time": seconds * 1000,
                "request": request,
                "response": {"status": status, "headers": received, "content": content},
            }
        )
        return self

    def har(self):
        return {"log": {"version": "1.2", "creator": {"name": "tests", "version": "1"}, "entries": self.entries}}

    def save(self, path):
        Path(path).write_text(json.dumps(self.har()), encoding="utf-8")
        return Path(path)

    def read(self, **options):
        """The records and routes alone, with nothing learned from them."""
        with tempfile.TemporaryDirectory() as folder:
            return read_capture([self.save(Path(folder, "app.har"))], **options)

    def load(self, **options):
        with tempfile.TemporaryDirectory() as folder:
            return statecast.load(self.save(Path(folder, "app.har")), **options)

    def plan(self, tool):
        return self._row("writes", tool)

    def view(self, tool):
        return self._row("views", tool)

    def _row(self, table, tool):
        rows = {row["tool"]: row for row in self.load().inspect(estimate=False)[table]}
        assert tool in rows, f"{tool} is not among the {table}: {sorted(rows)}"
        return SimpleNamespace(**rows[tool])


class StrictCapture(Capture):
    """Loads as `--strict` does, which is what the specification describes."""

    def load(self, **options):
        return super().load(**{"strict": True} | options)


def _pairs(headers):
    return [{"name": name, "value": value} for name, value in (headers or {}).items() if value]


def _content(value, content_type):
    if value is None:
        return {"mimeType": content_type or "", "size": 0, "text": ""}
    text, usual = (value, "text/plain") if isinstance(value, str) else (json.dumps(value), "application/json")
    return {"mimeType": content_type or usual, "size": len(text.encode(errors="replace")), "text": text}
