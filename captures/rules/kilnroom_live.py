"""Model-written rules for the invented pottery studio, after 516 experiments through `refine --live`."""

import re

import statecast
from statecast import Reject

rules = statecast.Rules(learn=False)
POTTERS = rules.type("/studio/potters", id="handle")
PIECES = rules.type("/studio/pieces", id="tag", references={"potter": POTTERS, "firing": "/studio/firings"})
FIRINGS = rules.type("/studio/firings", id="ref")
LEDGER = rules.type("/studio/ledger", id="line", references={"potter": POTTERS})

STAMP = "2025-03-03T09:00:00Z"
PENCE_PER_LITRE = {"member": 40, "guest": 65}
LEAST_FEE = 100
LEAST_CREDIT = -1000
KILN_LITRES = {"pip": 12, "bertha": 60}
STAGES = {"bisque": ("green", "bisqued"), "glaze": ("bisqued", "finished")}  # Before and after the firing.
CLAYS = ("stoneware", "porcelain", "earthenware")
DEFAULT_TAKE = 25
PAGING = ["take", "skip"]


def is_text(value):
    return isinstance(value, str) and bool(value.strip())


def is_count(value):
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


def one_of(choices):
    return lambda value: isinstance(value, str) and value in choices


VALID = {
    "name": is_text,
    "title": is_text,
    "note": is_text,
    "tag": is_text,
    "potter": is_text,
    "pence": is_count,
    "plan": one_of(PENCE_PER_LITRE),
    "clay": one_of(CLAYS),
    "kiln": one_of(KILN_LITRES),
    "kind": one_of(STAGES),
    "cm": lambda value: isinstance(value, list) and len(value) == 3 and all(map(is_count, value)),
}


def without(entity, *keys):
    return {key: value for key, value in entity.items() if key not in keys}


@rules.start
def start(store):
    for potter in rules.capture[0].answer["result"]:
        store.put(POTTERS, without(potter, "credit_p", "on_shelf"))
    for piece in reversed(rules.capture[1].answer["result"]):
        store.put(PIECES, without(piece, "litres", "fee_p"))
    for firing in reversed(rules.capture[2].answer["result"]):
        store.put(FIRINGS, without(firing, "free_litres"))
    lines = [rules.capture[number].answer["result"][0] for number in (10, 12, 13, 14)]
    lines.append({"line": 2, "potter": "brunot", "pence": 1000, "memo": "top-up", "at": STAMP})
    for line in sorted(lines, key=lambda line: line["line"]):
        store.put(LEDGER, line)


def refusal(status, why, about):
    return Reject(status, {"ok": False, "why": why, "about": about})


def ok(result, status=200):
    return status, {"ok": True, "result": result}


def body_of(call):
    if call.body is None:
        return {}
    if not isinstance(call.body, dict):
        raise refusal(400, "bad_json", None)
    return call.body


def fields(call, required=(), optional=()):
    body = body_of(call)
    keys = [*required, *(key for key in optional if key in body)]
    for key in keys:
        if not VALID[key](body.get(key)):
            raise refusal(422, "bad_field", key)
    return {key: body[key] for key in keys}


def find(store, kind, key):
    if (entity := store.get(kind, key)) is None:
        raise refusal(404, "not_here", key)
    return entity


def target(call, store, kind):
    body_of(call)  # A malformed body is refused before a missing entity.
    return find(store, kind, call.path["id"])


def query(call, key):
    value = call.query.get(key, "")
    return value[-1] if isinstance(value, list) else value


def number(call, key, default):
    if not (text := query(call, key)):
        return default
    if not text.isdecimal():
        raise refusal(400, "bad_number", key)
    return int(text)


def page(call, rows, filters=(), show=dict):
    skip, take = number(call, "skip", 0), number(call, "take", DEFAULT_TAKE)
    rows = [row for row in rows if all(query(call, key) in ("", row[key]) for key in filters)]
    return 200, {"ok": True, "result": [show(row) for row in rows[skip : skip + take]], "of": len(rows)}


def credit(store, handle):
    return sum(line["pence"] for line in store.all(LEDGER, potter=handle))


def book(store, handle, pence, memo):
    line = {"line": store.next_id(LEDGER), "potter": handle, "pence": pence, "memo": memo}
    return store.put(LEDGER, line | {"at": store.now(like=STAMP)})


def litres(piece):
    length, width, height = piece["cm"]
    return -(-length * width * height // 1000)


def fee(store, piece):
    return max(LEAST_FEE, litres(piece) * PENCE_PER_LITRE[store.get(POTTERS, piece["potter"])["plan"]])


def show_potter(store, potter):
    handle = potter["handle"]
    return potter | {"credit_p": credit(store, handle), "on_shelf": len(store.all(PIECES, potter=handle))}


def show_piece(store, piece):
    return piece | {"litres": litres(piece), "fee_p": fee(store, piece)}


def show_firing(firing):
    return firing | {"free_litres": KILN_LITRES[firing["kiln"]] - firing["used_litres"]}


def require_phase(firing, phase):
    if firing["phase"] != phase:
        raise refusal(409, "wrong_phase", firing["ref"])


def require_shelved(piece):
    if piece["firing"]:
        raise refusal(409, "in_a_kiln", piece["tag"])


@rules.route("GET", "/studio/potters", query=[*PAGING, "like"])
def list_potters(call, store):
    potters = sorted(store.all(POTTERS), key=lambda potter: potter["handle"])
    return page(call, potters, ["plan"], lambda potter: show_potter(store, potter))


@rules.route("POST", "/studio/potters")
def create_potter(call, store):
    potter = fields(call, ["name", "plan"])
    words = re.findall(r"\w+", potter["name"].lower()) or ["potter"]
    handle = words[0] + (words[-1][0] if len(words) > 1 else "")
    if store.get(POTTERS, handle):
        raise refusal(409, "handle_taken", handle)
    potter = store.put(POTTERS, {"handle": handle, **potter, "joined": store.now(like=STAMP)})
    return ok(show_potter(store, potter), 201)


@rules.route("GET", "/studio/potters/{id}")
def read_potter(call, store):
    return ok(show_potter(store, target(call, store, POTTERS)))


@rules.route("PATCH", "/studio/potters/{id}")
def edit_potter(call, store):
    potter = target(call, store, POTTERS) | fields(call, optional=["name", "plan"])
    return ok(show_potter(store, store.put(POTTERS, potter)))


@rules.route("GET", "/studio/potters/{id}/ledger", query=PAGING)
def read_ledger(call, store):
    return page(call, store.all(LEDGER, potter=target(call, store, POTTERS)["handle"])[::-1])


@rules.route("POST", "/studio/potters/{id}/ledger")
def top_up(call, store):
    potter = target(call, store, POTTERS)
    pence = fields(call, ["pence"])["pence"]
    if pence % 100:
        raise refusal(422, "whole_pounds_only", "pence")
    return ok(book(store, potter["handle"], pence, "top-up"), 201)


@rules.route("GET", "/studio/pieces", query=["firing"])
def list_pieces(call, store):
    pieces = [piece for piece in store.all(PIECES)[::-1] if query(call, "like").lower() in piece["title"].lower()]
    return page(call, pieces, ["potter", "stage", "clay"], lambda piece: show_piece(store, piece))


@rules.route("POST", "/studio/pieces")
def create_piece(call, store):
    piece = fields(call, ["title", "clay", "cm", "potter"])
    if store.get(POTTERS, piece["potter"]) is None:
        raise refusal(422, "bad_field", "potter")
    if credit(store, piece["potter"]) < LEAST_CREDIT:
        raise refusal(402, "settle_up_first", piece["potter"])
    tag = f"P-{store.next_id('piece', first=111):04}"
    piece = {"tag": tag, **piece, "stage": "green", "firing": None, "left": store.now(like=STAMP)}
    return ok(show_piece(store, store.put(PIECES, piece)), 201)


@rules.route("GET", "/studio/pieces/{id}")
def read_piece(call, store):
    return ok(show_piece(store, target(call, store, PIECES)))


@rules.route("PATCH", "/studio/pieces/{id}")
def edit_piece(call, store):
    piece = target(call, store, PIECES)
    changes = fields(call, optional=["title", "clay", "cm"])
    if "clay" in changes or "cm" in changes:
        require_shelved(piece)
    return ok(show_piece(store, store.put(PIECES, piece | changes)))


@rules.route("DELETE", "/studio/pieces/{id}")
def delete_piece(call, store):
    piece = target(call, store, PIECES)
    require_shelved(piece)
    store.delete(PIECES, piece["tag"])
    return ok({"gone": piece["tag"]})


@rules.route("GET", "/studio/firings", query=[*PAGING, "kind"])
def list_firings(call, store):
    return page(call, store.all(FIRINGS)[::-1], ["kiln", "phase"], show_firing)


@rules.route("POST", "/studio/firings")
def create_firing(call, store):
    firing = {"note": ""} | fields(call, ["kiln", "kind"], ["note"])
    ref = f"{firing['kind'][0].upper()}{store.next_id('firing', first=33)}"
    firing = {"ref": ref, **firing, "phase": "loading", "load": [], "used_litres": 0, "lit": None}
    return ok(show_firing(store.put(FIRINGS, firing)), 201)


@rules.route("GET", "/studio/firings/{id}")
def read_firing(call, store):
    return ok(show_firing(target(call, store, FIRINGS)))


@rules.route("POST", "/studio/firings/{id}/load")
def load(call, store):
    firing = target(call, store, FIRINGS)
    piece = find(store, PIECES, fields(call, ["tag"])["tag"])
    require_phase(firing, "loading")
    require_shelved(piece)
    if piece["stage"] != STAGES[firing["kind"]][0]:
        raise refusal(409, "wrong_stage", piece["tag"])
    used = firing["used_litres"] + litres(piece)
    if used > KILN_LITRES[firing["kiln"]]:
        raise refusal(409, "no_room", firing["ref"])
    if firing["kind"] == "glaze" and piece["clay"] == "earthenware":
        raise refusal(409, "would_melt", piece["tag"])
    store.put(PIECES, piece | {"firing": firing["ref"]})
    firing |= {"load": [*firing["load"], piece["tag"]], "used_litres": used}
    return ok(show_firing(store.put(FIRINGS, firing)))


@rules.route("POST", "/studio/firings/{id}/light")
def light(call, store):
    firing = target(call, store, FIRINGS)
    require_phase(firing, "loading")
    if not firing["load"]:
        raise refusal(409, "empty_kiln", firing["ref"])
    if store.all(FIRINGS, kiln=firing["kiln"], phase="hot"):
        raise refusal(409, "kiln_busy", firing["kiln"])
    return ok(show_firing(store.put(FIRINGS, firing | {"phase": "hot", "lit": store.now(like=STAMP)})))


@rules.route("POST", "/studio/firings/{id}/unload")
def unload(call, store):
    firing = target(call, store, FIRINGS)
    require_phase(firing, "hot")
    for tag in firing["load"]:
        piece = store.get(PIECES, tag)
        store.put(PIECES, piece | {"stage": STAGES[firing["kind"]][1], "firing": None})
        book(store, piece["potter"], -fee(store, piece), f"{firing['ref']} {tag}")
    return ok(show_firing(store.put(FIRINGS, firing | {"phase": "done"})))
