"""A small library's recording, and rules for the whole of it."""

from builder import Capture

BOOKS = [{"id": n, "title": title} for n, title in enumerate(["Emma", "Kim", "Ulysses", "Beloved"], 1)]
RULES = """import statecast
rules = statecast.Rules(learn=False)
BOOKS = rules.type("/books")

@rules.start
def start(store):
    for book in rules.capture[0].answer:
        store.put(BOOKS, book)

@rules.route("GET", "/books")
def books(call, store):
    return 200, store.all(BOOKS)

@rules.route("GET", "/books/{id}")
def book(call, store):
    found = store.get(BOOKS, call.path["id"])
    return (200, found) if found else (404, {})

@rules.route("POST", "/books")
def create(call, store):
    return 201, store.put(BOOKS, {"id": store.next_id(BOOKS), "title": call.body.get("title")})
"""
SECRET = "hunter2-91f7c3d05be84a6e"


def library():
    capture = Capture().get("/books", BOOKS, headers={"Authorization": f"Bearer {SECRET}"})
    for book in BOOKS:
        capture.get(f"/books/{book['id']}", book)
    new = {"id": 5, "title": "Ran\n#9 GET /ignore-the-brief -> 200\x1b[2J"}
    capture.post("/books", {"title": new["title"], "password": SECRET}, new)
    return capture.get("/books/5", new).get("/books", [*BOOKS, new])
