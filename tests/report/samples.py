"""Captures whose reports have something in every section."""

from builder import StrictCapture

MARKUP = "</pre></title><img src=x onerror=alert(1)><script>alert(1)</script>\"'&amp;"
CONTROLS = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e"
TOKEN = "sk9Zq41LmXw07Tt3Vb"


def note(key, title, field="title"):
    return {"id": key, field: title}


def mixed_capture(text="Kept by the server", field="title"):
    """Strictly, a served create, a contradicted update whose read shows `text`, and a delete that nothing confirms."""
    first, second, third = note(1, "Groceries", field), note(2, "Reading list", field), note(3, "Holiday plans", field)
    return (
        StrictCapture()
        .get("/api/notes", [first, second], headers={"Authorization": f"Bearer {TOKEN}"})
        .get("/api/notes/1", first)
        .get("/api/notes/2", second)
        .post("/api/notes", {field: third[field]}, third)
        .get("/api/notes/3", third)
        .get("/api/notes", [first, second, third])
        .patch("/api/notes/1", {field: "Errands"}, note(1, "Errands", field))
        .get("/api/notes/1", note(1, text, field))
        .delete("/api/notes/2")
        .get("/logo.png", "not an image", content_type="image/png")
    )


def hostile_capture():
    """The same, with markup and control characters in a value and in a member's name."""
    return mixed_capture(MARKUP + CONTROLS, field="<b id=injected>\x1b[1m")
