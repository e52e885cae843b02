"""A notes application with a page and a JSON API, for the recording guide's example to record."""

import itertools
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGE = """<!doctype html><title>Notes</title>
<main aria-busy="true"><ul></ul><label>Title <input></label>
<button id="add">Add</button> <button id="save">Save</button> <button id="remove">Delete</button></main>
<script>
const [main, list, input] = ["main", "ul", "input"].map(name => document.querySelector(name));
const headers = {"content-type": "application/json"};
const api = async (method, path, body) =>
  (await fetch("/api/notes" + path, {method, headers, body: JSON.stringify(body)})).json();
const busy = work => async () => { main.ariaBusy = true; await work(); main.ariaBusy = false; };
let current;
async function refresh() {
  list.replaceChildren();
  for (const note of await api("GET", "")) {
    const link = Object.assign(document.createElement("button"), {textContent: note.title});
    link.onclick = busy(async () => { current = await api("GET", "/" + note.id); input.value = current.title; });
    list.append(link);
  }
}
add.onclick = busy(async () => { await api("POST", "", {title: input.value}); await refresh(); });
save.onclick = busy(async () => { await api("PATCH", "/" + current.id, {title: input.value}); await refresh(); });
remove.onclick = busy(async () => { await api("DELETE", "/" + current.id); await refresh(); });
busy(refresh)();
</script>
"""


class NotesSite(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        titles = ["Groceries", "Reading list", "Holiday plans"]
        self.notes = {str(key): {"id": key, "title": title} for key, title in enumerate(titles, 1)}
        self.ids = itertools.count(len(titles) + 1)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def answer(self, method: str, key: str, body: dict) -> tuple[int, object]:
        if method == "POST":
            note = {"id": next(self.ids), **body}
            return 201, self.notes.setdefault(str(note["id"]), note)
        if not key:
            return 200, list(self.notes.values())
        if key not in self.notes:
            return 404, {"error": "No such note"}
        self.notes[key] |= body
        return 200, self.notes.pop(key) if method == "DELETE" else self.notes[key]


class _Handler(BaseHTTPRequestHandler):
    def respond(self) -> None:
        status, media_type, text = 200, "text/html", PAGE
        if self.path.startswith("/api/notes"):
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
            status, answer = self.server.answer(self.command, self.path.removeprefix("/api/notes").strip("/"), body)
            media_type, text = "application/json", json.dumps(answer)
        self.send_response(status)
        self.send_header("content-type", media_type)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PATCH = do_DELETE = respond
