"""Model-written rules for the invented pottery studio: potters, their ledgers and pieces, and kiln firings."""

import math
import re

import statecast
from statecast import Reject, guess

rules = statecast.Rules(learn=False)
POTTERS = rules.type("/studio/potters", id="handle")
PIECES = rules.type("/studio/pieces", id="tag", references={"potter": POTTERS, "firing": "/studio/firings"})
FIRINGS = rules.type("/studio/firings", id="ref")
LEDGER = rules.type("/studio/ledger", id="line", references={"potter": POTTERS})

PENCE_PER_LITRE = {"member": 40, "guest": 65}
KILN_LITRES = {"pip": 12, "bertha": 60}
CLAYS = ("stoneware", "porcelain", "earthenware")
STAGE_BEFORE = {"bisque": "green", "glaze": "bisqued"}
STAGE_AFTER = {"bisque": "bisqued", "glaze": "finished"}
STAMP = "2025-03-03T09:00:00Z"
PAGE_SIZE = 20  # Not recorded, but at least 12.


@rules.start
def start(store):
    potters, pieces, firings = (rules.capture[number].answer["result"] for number in range(3))
    reads = rules.capture.find("GET", "/studio/potters/{handle}/ledger", before_writes=True)
    seen = {entry["potter"]: entry for read in reads for entry in read.answer["result"]}
    for line, potter in enumerate(potters, 1):  # Each potter starts with one line, which holds the balance.
        store.put(POTTERS, without(potter, "on_shelf"))
        opening = {"line": line, "potter": potter["handle"], "pence": potter["credit_p"], "memo": "top-up"}
        store.put(LEDGER, seen.get(potter["handle"], opening | {"at": potter["joined"]}))
    for piece in reversed(pieces):
        store.put(PIECES, without(piece, "litres", "fee_p"))
    for firing in reversed(firings):
        store.put(FIRINGS, without(firing, "free_litres"))


# Answers and mistakes


def without(entity, *keys):
    return {key: value for key, value in entity.items() if key not in keys}


def ok(result, status=200):
    return status, {"ok": True, "result": result}


def refusal(status, why, about):
    return Reject(status, {"ok": False, "why": why, "about": about})


def find(store, kind, key, status=404):
    if (entity := store.get(kind, key)) is None:
        raise refusal(status, "not_here", key)
    return entity


def is_text(value):
    return isinstance(value, str) and bool(value.strip())


def is_positive(value):
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


def is_size(value):
    return isinstance(value, list) and len(value) == 3 and all(map(is_positive, value))


def one_of(choices):
    return lambda value: isinstance(value, str) and value in choices


CHECKS = {
    "name": is_text,
    "plan": one_of(PENCE_PER_LITRE),
    "pence": is_positive,
    "memo": lambda value: isinstance(value, str),
    "potter": is_text,
    "title": is_text,
    "clay": one_of(CLAYS),
    "cm": is_size,
    "kiln": one_of(KILN_LITRES),
    "kind": one_of(STAGE_BEFORE),
    "note": lambda value: isinstance(value, str),
    "tag": is_text,
}


def fields(call, required=(), optional=()):
    """The named members of the body, checked in order."""
    body = call.body if isinstance(call.body, dict) else {}
    names = [*required, *(name for name in optional if name in body)]
    for name in names:
        if not CHECKS[name](body.get(name)):
            recorded = (name == "plan" and name not in body) or (name == "clay" and is_text(body.get(name)))
            raise refusal(422 if recorded else guess(422), "bad_field", name)
    return {name: body[name] for name in names}


def query_text(call, key):
    value = call.query.get(key, "")
    return value[-1] if isinstance(value, list) else value


def query_count(call, key, default):
    if not (text := query_text(call, key)):
        return default
    if not text.isdecimal():
        raise refusal(guess(422), "bad_field", key)
    return int(text)


def filtered(call, entities, *keys):
    wanted = {key: value for key in keys if (value := query_text(call, key))}
    return [entity for entity in entities if all(entity[key] == value for key, value in wanted.items())]


def page(call, entities):
    shown = entities[query_count(call, "skip", 0) :][: query_count(call, "take", PAGE_SIZE)]
    return 200, {"ok": True, "result": shown, "of": len(entities)}


# Potters


def show_potter(store, potter):
    return potter | {"on_shelf": len(store.all(PIECES, potter=potter["handle"]))}


def handle_for(name):
    """The first name and the last name's initial. Only names of two plain words were recorded."""
    words = name.lower().split()
    handle = re.sub(r"[^a-z0-9]", "", words[0] + (words[-1][0] if len(words) > 1 else ""))
    if not handle:
        raise refusal(guess(422), "bad_field", "name")
    return handle if re.fullmatch(r"[a-z]+ [a-z][\w'-]*", " ".join(words)) else guess(handle)


def refuse_debtor(potter):
    """No potter in debt was seen to act."""
    if potter["credit_p"] < 0:
        raise refusal(guess(409), "in_debt", potter["handle"])


def post_line(store, potter, pence, memo):
    store.put(POTTERS, potter | {"credit_p": potter["credit_p"] + pence})
    entry = {"line": store.next_id(LEDGER), "potter": potter["handle"], "pence": pence, "memo": memo}
    return store.put(LEDGER, entry | {"at": store.now(like=STAMP)})


@rules.route("GET", "/studio/potters", query=["take", "skip"])
def list_potters(call, store):
    potters = sorted(filtered(call, store.all(POTTERS), "plan"), key=lambda potter: potter["handle"])
    return page(call, [show_potter(store, potter) for potter in potters])


@rules.route("POST", "/studio/potters")
def create_potter(call, store):
    sent = fields(call, required=["name", "plan"])
    handle = handle_for(sent["name"])
    if store.get(POTTERS, handle) is not None:
        raise refusal(409, "handle_taken", handle)
    potter = {"handle": handle, **sent, "credit_p": 0, "joined": store.now(like=STAMP)}
    return ok(show_potter(store, store.put(POTTERS, potter)), 201)


@rules.route("GET", "/studio/potters/{handle}")
def read_potter(call, store):
    return ok(show_potter(store, find(store, POTTERS, call.path["handle"])))


@rules.route("PATCH", "/studio/potters/{handle}")
def change_potter(call, store):
    potter = find(store, POTTERS, call.path["handle"])
    return ok(show_potter(store, store.put(POTTERS, potter | fields(call, optional=["name", "plan"]))))


@rules.route("GET", "/studio/potters/{handle}/ledger", query=["take", "skip"])
def read_ledger(call, store):
    potter = find(store, POTTERS, call.path["handle"])
    return page(call, store.all(LEDGER, potter=potter["handle"])[::-1])


@rules.route("POST", "/studio/potters/{handle}/ledger")
def top_up(call, store):
    potter = find(store, POTTERS, call.path["handle"])
    sent = fields(call, required=["pence"], optional=["memo"])
    return ok(post_line(store, potter, sent["pence"], sent.get("memo", "top-up")), 201)


# Pieces


def litres(piece):
    return math.ceil(math.prod(piece["cm"]) / 1000)


def fee(store, piece):
    """Priced by the potter's present plan."""
    plan = store.get(POTTERS, piece["potter"])["plan"]
    return litres(piece) * PENCE_PER_LITRE[plan]


def show_piece(store, piece):
    return piece | {"litres": litres(piece), "fee_p": fee(store, piece)}


@rules.route("GET", "/studio/pieces")
def list_pieces(call, store):
    pieces = filtered(call, store.all(PIECES)[::-1], "potter", "stage", "clay")
    like = query_text(call, "like").lower()
    return page(call, [show_piece(store, piece) for piece in pieces if like in piece["title"].lower()])


@rules.route("POST", "/studio/pieces")
def create_piece(call, store):
    sent = fields(call, required=["potter", "title", "clay", "cm"])
    potter = find(store, POTTERS, sent["potter"], guess(404))
    refuse_debtor(potter)
    piece = {"tag": f"P-{store.next_id('piece number', first=111):04}", **sent, "stage": "green", "firing": None}
    piece |= {"left": store.now(like=STAMP)}
    return ok(show_piece(store, store.put(PIECES, piece)), 201)


@rules.route("GET", "/studio/pieces/{tag}")
def read_piece(call, store):
    return ok(show_piece(store, find(store, PIECES, call.path["tag"])))


@rules.route("PATCH", "/studio/pieces/{tag}")
def change_piece(call, store):
    piece = find(store, PIECES, call.path["tag"])
    sent = fields(call, optional=["title", "clay", "cm"])
    if piece["firing"]:  # Only green pieces outside a kiln were seen to change.
        raise refusal(guess(409), "in_a_kiln", piece["tag"])
    if piece["stage"] != "green" and ("clay" in sent or "cm" in sent):
        raise refusal(guess(409), "wrong_stage", piece["tag"])
    return ok(show_piece(store, store.put(PIECES, piece | sent)))


@rules.route("DELETE", "/studio/pieces/{tag}")
def delete_piece(call, store):
    piece = find(store, PIECES, call.path["tag"])
    if piece["firing"]:
        raise refusal(409, "in_a_kiln", piece["tag"])
    refuse_debtor(store.get(POTTERS, piece["potter"]))
    store.delete(PIECES, piece["tag"])
    return ok({"gone": piece["tag"]})


# Firings


def free_litres(firing):
    return KILN_LITRES[firing["kiln"]] - firing["used_litres"]


def show_firing(firing):
    return firing | {"free_litres": free_litres(firing)}


def firing_in(phase, call, store, status=409):
    firing = find(store, FIRINGS, call.path["ref"])
    if firing["phase"] != phase:
        raise refusal(status, "wrong_phase", firing["ref"])
    return firing


@rules.route("GET", "/studio/firings", query=["kind", "take", "skip"])
def list_firings(call, store):
    firings = filtered(call, store.all(FIRINGS)[::-1], "kiln", "phase", "kind")
    return page(call, [show_firing(firing) for firing in firings])


@rules.route("POST", "/studio/firings")
def create_firing(call, store):
    sent = fields(call, required=["kiln", "kind"], optional=["note"])
    ref = f"{sent['kind'][0].upper()}{store.next_id('firing number', first=33)}"
    firing = {"ref": ref, **sent, "note": sent.get("note", ""), "phase": "loading"}
    firing |= {"load": [], "used_litres": 0, "lit": None}
    return ok(show_firing(store.put(FIRINGS, firing)), 201)


@rules.route("GET", "/studio/firings/{ref}")
def read_firing(call, store):
    return ok(show_firing(find(store, FIRINGS, call.path["ref"])))


@rules.route("POST", "/studio/firings/{ref}/load")
def load_firing(call, store):
    firing = firing_in("loading", call, store, guess(409))
    piece = find(store, PIECES, fields(call, required=["tag"])["tag"], guess(404))
    if piece["firing"]:
        raise refusal(guess(409), "in_a_kiln", piece["tag"])
    if piece["stage"] != STAGE_BEFORE[firing["kind"]]:
        raise refusal(409, "wrong_stage", piece["tag"])
    if litres(piece) > free_litres(firing):
        raise refusal(409, "no_room", firing["ref"])
    refuse_debtor(store.get(POTTERS, piece["potter"]))
    store.put(PIECES, piece | {"firing": firing["ref"]})
    firing |= {"load": [*firing["load"], piece["tag"]], "used_litres": firing["used_litres"] + litres(piece)}
    return ok(show_firing(store.put(FIRINGS, firing)))


@rules.route("POST", "/studio/firings/{ref}/light")
def light_firing(call, store):
    firing = firing_in("loading", call, store)
    if not firing["load"]:
        raise refusal(guess(409), "empty", firing["ref"])
    if store.all(FIRINGS, kiln=firing["kiln"], phase="hot"):
        raise refusal(guess(409), "kiln_busy", firing["kiln"])
    return ok(show_firing(store.put(FIRINGS, firing | {"phase": "hot", "lit": store.now(like=STAMP)})))


@rules.route("POST", "/studio/firings/{ref}/unload")
def unload_firing(call, store):
    firing = firing_in("hot", call, store)
    for tag in firing["load"]:
        piece = store.get(PIECES, tag)
        store.put(PIECES, piece | {"stage": STAGE_AFTER[firing["kind"]], "firing": None})
        post_line(store, store.get(POTTERS, piece["potter"]), -fee(store, piece), f"{firing['ref']} {tag}")
    return ok(show_firing(store.put(FIRINGS, firing | {"phase": "done"})))
