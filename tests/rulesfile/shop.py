"""A small shop's recording, and rules for it."""

import tempfile
import textwrap
from pathlib import Path

from builder import Capture

HEAD = "import statecast\nfrom statecast import Reject, guess\nrules = statecast.Rules()\n"
SHIP = """
@rules.route("POST", "/api/orders/{id}/ship")
def ship(call, store):
    order = store.get("/api/orders", call.path["id"])
    if order is None or order["status"] != "paid":
        return 409, {"error": "not ready"}
    order |= {"status": "shipped", "shipped_at": store.now()}
    store.put("/api/orders", order)
    return 200, order
"""


def order(id_, qty, price, status="paid", shipped_at=None):
    return {"id": id_, "qty": qty, "price": price, "total": qty * price, "status": status, "shipped_at": shipped_at}


def shop():
    """Record 3 ships order 1, record 5 tries again, and record 6 changes order 2."""
    orders = [order(1, 2, 30), order(2, 5, 7), order(3, 1, 11, "open")]
    shipped = order(1, 2, 30, "shipped", "2026-01-01T00:00:30Z")
    return (
        Capture()
        .get("/api/orders", orders)
        .get("/api/orders/1", orders[0])
        .get("/api/orders/2", orders[1])
        .post("/api/orders/1/ship", None, shipped, 200)
        .get("/api/orders/1", shipped)
        .post("/api/orders/1/ship", None, {"error": "not ready"}, 409)
        .patch("/api/orders/2", {"qty": 6}, order(2, 6, 7))
        .get("/api/orders/2", order(2, 6, 7))
        .get("/api/orders", [shipped, order(2, 6, 7), orders[2]])
    )


def source(*parts, learn=True):
    """The first line of a part that opens with a line break is line 5."""
    return HEAD.replace("Rules()", f"Rules(learn={learn})") + "".join(map(textwrap.dedent, parts))


def load(*parts, capture=None, learn=True, **options):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "rules.py")).write_text(source(*parts, learn=learn))
        return (capture or shop()).load(rules=path, **options)


def extra(body, method="POST"):
    """A handler for /api/extra, which no record holds to anything. Its body starts at line 7."""
    head = f'\n@rules.route("{method}", "/api/extra", unrecorded=True)\ndef extra(call, store):\n'
    return head + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n"
