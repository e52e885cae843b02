"""A pottery studio's firing queue. `python kilnroom.py PORT`

Potters leave pieces, which are loaded into firings. Unloading moves each piece on a stage and charges its potter.
"""

import re
from itertools import count
from math import ceil

from plumbing import Application, is_count, is_text, now, require

app = Application(lambda refusal: {"ok": False, "why": refusal.code, "about": refusal.about})
OPENED = "2025-03-03T09:00:00Z"
KILN_LITRES = {"bertha": 60, "pip": 12}
PENCE_PER_LITRE = {"member": 40, "guest": 65}
LEAST_FEE = 100
MOST_OWED = 1000
TAKES = {"bisque": "green", "glaze": "bisqued"}
GIVES = {"bisque": "bisqued", "glaze": "finished"}
CLAYS = ("stoneware", "porcelain", "earthenware")
POTTER = {"name": is_text, "plan": lambda plan: plan in tuple(PENCE_PER_LITRE)}
PIECE = {
    "title": is_text,
    "clay": lambda clay: clay in CLAYS,
    "cm": lambda cm: isinstance(cm, list) and len(cm) == 3 and all(map(is_count, cm)),
}
FIRING = {"kiln": lambda kiln: kiln in tuple(KILN_LITRES), "kind": lambda kind: kind in tuple(TAKES), "note": is_text}

potters, pieces, firings, ledger = {}, {}, {}, []
piece_numbers, firing_numbers = count(101), count(31)


def find(table, key):
    require(key in table, 404, "not_here", key)
    return table[key]


def ok(result, status=200):
    return status, {"ok": True, "result": result}


def listing(call, rows, *filters):
    for name in filters:
        if name in call.query:
            rows = [row for row in rows if row[name] == call.query[name]]
    skip, take = call.number("skip", 0), call.number("take", 25)
    return 200, {"ok": True, "result": rows[skip : skip + take], "of": len(rows)}


def litres(piece):
    width, depth, height = piece["cm"]
    return ceil(width * depth * height / 1000)


def fee(piece):
    return max(LEAST_FEE, litres(piece) * PENCE_PER_LITRE[potters[piece["potter"]]["plan"]])


def load_of(firing):
    return [pieces[tag] for tag in firing["load"] if tag in pieces]


def shown_potter(potter):
    return potter | {"on_shelf": sum(piece["potter"] == potter["handle"] for piece in pieces.values())}


def shown_piece(piece):
    return piece | {"litres": litres(piece), "fee_p": fee(piece)}


def shown_firing(firing):
    return firing | {"free_litres": KILN_LITRES[firing["kiln"]] - firing["used_litres"]}


def add_potter(handle, name, plan, at):
    potters[handle] = {"handle": handle, "name": name, "plan": plan, "credit_p": 0, "joined": at}
    return potters[handle]


def add_piece(potter, title, clay, cm, at, stage="green"):
    tag = f"P-{next(piece_numbers):04}"
    pieces[tag] = {"tag": tag, "potter": potter, "title": title, "clay": clay, "cm": cm}
    pieces[tag] |= {"stage": stage, "firing": None, "left": at}
    return pieces[tag]


def add_firing(kiln, kind, note=""):
    ref = f"{kind[0].upper()}{next(firing_numbers)}"
    firings[ref] = {"ref": ref, "kiln": kiln, "kind": kind, "note": note, "phase": "loading"}
    firings[ref] |= {"load": [], "used_litres": 0, "lit": None}
    return firings[ref]


def place(firing, piece):
    firing["load"].append(piece["tag"])
    firing["used_litres"] += litres(piece)
    piece["firing"] = firing["ref"]


def book(handle, pence, memo, at):
    potters[handle]["credit_p"] += pence
    ledger.append({"line": len(ledger) + 1, "potter": handle, "pence": pence, "memo": memo, "at": at})
    return ledger[-1]


@app.route("GET", "/studio/potters")
def list_potters(call):
    return listing(call, [shown_potter(potters[handle]) for handle in sorted(potters)], "plan")


@app.route("POST", "/studio/potters")
def join(call):
    sent = call.members(POTTER)
    first, *rest = re.findall(r"\w+", sent["name"].lower()) or ["potter"]
    handle = first + (rest[-1][0] if rest else "")
    require(handle not in potters, 409, "handle_taken", handle)
    return ok(shown_potter(add_potter(handle, **sent, at=now())), 201)


@app.route("GET", "/studio/potters/*")
def get_potter(call, handle):
    return ok(shown_potter(find(potters, handle)))


@app.route("PATCH", "/studio/potters/*")
def amend_potter(call, handle):
    find(potters, handle).update(call.members(POTTER, optional=POTTER))
    return get_potter(call, handle)


@app.route("GET", "/studio/potters/*/ledger")
def get_ledger(call, handle):
    find(potters, handle)
    return listing(call, [line for line in reversed(ledger) if line["potter"] == handle])


@app.route("POST", "/studio/potters/*/ledger")
def top_up(call, handle):
    find(potters, handle)
    pence = call.members({"pence": is_count})["pence"]
    require(pence % 100 == 0, 422, "whole_pounds_only", "pence")
    return ok(book(handle, pence, "top-up", now()), 201)


@app.route("GET", "/studio/pieces")
def list_pieces(call):
    rows = [shown_piece(piece) for piece in reversed(pieces.values())]
    rows = [row for row in rows if call.query.get("like", "").lower() in row["title"].lower()]
    return listing(call, rows, "potter", "stage", "clay")


@app.route("POST", "/studio/pieces")
def leave_piece(call):
    sent = call.members(PIECE | {"potter": lambda handle: handle in tuple(potters)})
    require(potters[sent["potter"]]["credit_p"] >= -MOST_OWED, 402, "settle_up_first", sent["potter"])
    return ok(shown_piece(add_piece(**sent, at=now())), 201)


@app.route("GET", "/studio/pieces/*")
def get_piece(call, tag):
    return ok(shown_piece(find(pieces, tag)))


@app.route("PATCH", "/studio/pieces/*")
def amend_piece(call, tag):
    piece, sent = find(pieces, tag), call.members(PIECE, optional=PIECE)
    require(piece["firing"] is None or sent.keys() <= {"title"}, 409, "in_a_kiln", tag)
    piece.update(sent)
    return get_piece(call, tag)


@app.route("DELETE", "/studio/pieces/*")
def take_home(call, tag):
    require(find(pieces, tag)["firing"] is None, 409, "in_a_kiln", tag)
    del pieces[tag]
    return ok({"gone": tag})


@app.route("GET", "/studio/firings")
def list_firings(call):
    return listing(call, [shown_firing(firing) for firing in reversed(firings.values())], "phase", "kiln")


@app.route("POST", "/studio/firings")
def plan_firing(call):
    return ok(shown_firing(add_firing(**call.members(FIRING, optional=["note"]))), 201)


@app.route("GET", "/studio/firings/*")
def get_firing(call, ref):
    return ok(shown_firing(find(firings, ref)))


@app.route("POST", "/studio/firings/*/load")
def load(call, ref):
    firing = find(firings, ref)
    piece = find(pieces, call.members({"tag": is_text})["tag"])
    require(firing["phase"] == "loading", 409, "wrong_phase", ref)
    require(piece["firing"] is None, 409, "in_a_kiln", piece["tag"])
    require(piece["stage"] == TAKES[firing["kind"]], 409, "wrong_stage", piece["tag"])
    require(litres(piece) <= shown_firing(firing)["free_litres"], 409, "no_room", ref)
    require(firing["kind"] == "bisque" or piece["clay"] != "earthenware", 409, "would_melt", piece["tag"])
    place(firing, piece)
    return get_firing(call, ref)


@app.route("POST", "/studio/firings/*/light")
def light(call, ref):
    firing = find(firings, ref)
    require(firing["phase"] == "loading", 409, "wrong_phase", ref)
    require(firing["load"], 409, "empty_kiln", ref)
    hot_kilns = [other["kiln"] for other in firings.values() if other["phase"] == "hot"]
    require(firing["kiln"] not in hot_kilns, 409, "kiln_busy", firing["kiln"])
    firing.update(phase="hot", lit=now())
    return get_firing(call, ref)


@app.route("POST", "/studio/firings/*/unload")
def unload(call, ref):
    firing = find(firings, ref)
    require(firing["phase"] == "hot", 409, "wrong_phase", ref)
    firing["phase"] = "done"
    for piece in load_of(firing):
        piece.update(stage=GIVES[firing["kind"]], firing=None)
        book(piece["potter"], -fee(piece), f"{ref} {piece['tag']}", now())
    return get_firing(call, ref)


def open_studio():
    for handle, name, plan, pence, memo in (
        ("adaq", "Ada Quill", "member", 2500, "top-up"),
        ("brunot", "Bruno Teal", "guest", 1000, "top-up"),
        ("cleom", "Cleo Marsh", "member", 4000, "top-up"),
        ("devr", "Dev Rook", "guest", -1430, "brought forward"),
        ("esmel", "Esme Larch", "member", 500, "top-up"),
    ):
        add_potter(handle, name, plan, OPENED)
        book(handle, pence, memo, OPENED)
    for potter, title, clay, cm, stage in (
        ("adaq", "Salad bowl", "stoneware", [26, 26, 11], "green"),
        ("adaq", "Milk jug", "porcelain", [14, 12, 18], "bisqued"),
        ("brunot", "Herb planter", "earthenware", [30, 15, 14], "bisqued"),
        ("cleom", "Tall vase", "stoneware", [18, 18, 42], "green"),
        ("cleom", "Noodle bowl", "porcelain", [19, 19, 9], "bisqued"),
        ("devr", "Fruit dish", "stoneware", [28, 28, 6], "finished"),
        ("esmel", "Teapot", "stoneware", [22, 15, 15], "green"),
        ("brunot", "Soup bowl", "stoneware", [17, 17, 9], "green"),
        ("esmel", "Butter dish", "porcelain", [18, 12, 10], "finished"),
        ("cleom", "Lamp base", "stoneware", [16, 16, 25], "bisqued"),
    ):
        add_piece(potter, title, clay, cm, OPENED, stage)
    place(add_firing("bertha", "bisque", "Weekend class"), pieces["P-0101"])
    place(add_firing("pip", "glaze", "Celadon test"), pieces["P-0102"])


if __name__ == "__main__":
    open_studio()
    app.serve()
