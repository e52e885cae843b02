"""A seed bank's stock and requests. `python seedbank.py PORT`

Growers request packets from lots. Approval holds the packets, and dispatch takes them from stock. An edit names the
revision that it was made on.
"""

from math import ceil

from plumbing import Application, Call, is_count, is_text, now, require

app = Application(lambda refusal: {"fault": {"code": refusal.code.upper(), "subject": refusal.about}})
OPENED = "2025-02-10T08:30:00Z"
PAGE = 8
POSTAGE = {"home": 150, "abroad": 480}
CENTS_PER_PACKET = 120
FREE_POSTAGE_PACKETS = 12
VIABLE_PERCENT = 50
LEAST_SOWN = 20
LOT = {"crop": is_text, "variety": is_text, "packets": is_count, "shelf": is_text}
GROWER = {"name": is_text, "zone": lambda zone: zone in tuple(POSTAGE)}
LINE = {"lotNo": is_count, "packets": is_count}
MOVES = {
    ("asked", "approve"): "approved",
    ("approved", "dispatch"): "sent",
    ("asked", "withdraw"): "withdrawn",
    ("approved", "withdraw"): "withdrawn",
}

lots, growers, requests, trials = {}, {}, {}, {}


def find(table, number):
    require(str(number).isdecimal() and int(number) in table, 404, "unknown", str(number))
    return table[int(number)]


def insert(table, key, first, fields):
    number = first + len(table)
    table[number] = {key: number} | fields
    return table[number]


def sheet(call, rows):
    page = max(call.number("sheet", 1), 1)
    meta = {"sheet": page, "sheets": max(ceil(len(rows) / PAGE), 1), "matched": len(rows)}
    return 200, {"rows": rows[(page - 1) * PAGE : page * PAGE], "meta": meta}


def revise(row, call, checks):
    require(call.members({"rev": is_count})["rev"] == row["rev"], 409, "stale_rev", "rev")
    return call.members(checks, optional=checks) | {"rev": row["rev"] + 1}


def held(lot):
    packets = 0
    for request in requests.values():
        if request["step"] == "approved":
            packets += sum(line["packets"] for line in request["lines"] if line["lotNo"] == lot["lotNo"])
    return packets


def shown_lot(lot):
    label = f"{lot['crop'][:3].upper()}/{lot['lotNo']}"
    return lot | {"label": label, "stock": {"held": held(lot), "free": lot["packets"] - held(lot)}}


def shown_request(request):
    grower = growers[request["growerNo"]]
    lines = [line | {"variety": lots[line["lotNo"]]["variety"]} for line in request["lines"]]
    return request | {"growerName": grower["name"], "lines": lines}


def add_lot(fields):
    return insert(lots, "lotNo", 410, fields | {"viability": None, "standing": "open", "rev": 1})


def add_grower(fields):
    return insert(growers, "growerNo", 71, fields | {"packetsSent": 0, "rev": 1})


def add_trial(lot, sown, sprouted, at):
    percent = 100 * sprouted // sown
    lot["viability"] = percent
    if lot["standing"] != "retired":
        lot["standing"] = "open" if percent >= VIABLE_PERCENT else "regrow"
    fields = {"lotNo": lot["lotNo"], "sown": sown, "sprouted": sprouted, "percent": percent, "readOn": at}
    return insert(trials, "trialNo", 1, fields)


def add_request(grower, lines, at):
    packets = sum(line["packets"] for line in lines)
    postage = 0 if packets >= FREE_POSTAGE_PACKETS else POSTAGE[grower["zone"]]
    cost = {"seed": packets * CENTS_PER_PACKET, "postage": postage, "due": packets * CENTS_PER_PACKET + postage}
    fields = {"growerNo": grower["growerNo"], "step": "asked", "lines": lines, "cost": cost}
    return insert(requests, "requestNo", 9001, fields | {"askedOn": at, "sentOn": None})


@app.route("GET", "/bank/v2/lot")
def list_lots(call):
    standings = call.query.get("standing", "open,regrow").split(",")
    rows = [shown_lot(lot) for lot in lots.values() if lot["standing"] in standings]
    rows = [row for row in rows if call.query.get("crop", row["crop"]) == row["crop"]]
    rows = [row for row in rows if row["stock"]["free"] >= call.number("minFree", 0)]
    return sheet(call, sorted(rows, key=lambda row: (row["crop"], row["variety"])))


@app.route("POST", "/bank/v2/lot")
def accession(call):
    return 201, {"lot": shown_lot(add_lot(call.members(LOT)))}


@app.route("GET", "/bank/v2/lot/*")
def get_lot(call, number):
    return 200, {"lot": shown_lot(find(lots, number))}


@app.route("PUT", "/bank/v2/lot/*")
def edit_lot(call, number):
    lot = find(lots, number)
    changes = revise(lot, call, LOT)
    require(changes.get("packets", lot["packets"]) >= held(lot), 409, "packets_held", number)
    lot.update(changes)
    return get_lot(call, number)


@app.route("DELETE", "/bank/v2/lot/*")
def retire_lot(call, number):
    lot = find(lots, number)
    require(not held(lot), 409, "packets_held", number)
    lot["standing"] = "retired"
    return 204, None


@app.route("GET", "/bank/v2/lot/*/trial")
def list_trials(call, number):
    lot = find(lots, number)
    return sheet(call, [trial for trial in trials.values() if trial["lotNo"] == lot["lotNo"]])


@app.route("POST", "/bank/v2/lot/*/trial")
def read_trial(call, number):
    lot = find(lots, number)
    sent = call.members({"sown": is_count, "sprouted": lambda seeds: type(seeds) is int and seeds >= 0})
    require(sent["sprouted"] <= sent["sown"], 422, "bad_field", "sprouted")
    require(sent["sown"] >= LEAST_SOWN, 422, "sample_too_small", "sown")
    return 201, {"trial": add_trial(lot, **sent, at=now())}


@app.route("GET", "/bank/v2/grower")
def list_growers(call):
    return sheet(call, [row for row in growers.values() if call.query.get("zone", row["zone"]) == row["zone"]])


@app.route("POST", "/bank/v2/grower")
def enrol(call):
    return 201, {"grower": add_grower(call.members(GROWER))}


@app.route("GET", "/bank/v2/grower/*")
def get_grower(call, number):
    return 200, {"grower": find(growers, number)}


@app.route("PUT", "/bank/v2/grower/*")
def edit_grower(call, number):
    grower = find(growers, number)
    grower.update(revise(grower, call, GROWER))
    return get_grower(call, number)


@app.route("GET", "/bank/v2/request")
def list_requests(call):
    rows = [shown_request(request) for request in reversed(requests.values())]
    for name in "step", "growerNo":
        if name in call.query:
            rows = [row for row in rows if str(row[name]) == call.query[name]]
    return sheet(call, rows)


@app.route("POST", "/bank/v2/request")
def ask(call):
    sent = call.members({"growerNo": is_count, "lines": lambda lines: isinstance(lines, list) and lines})
    grower, wanted = find(growers, sent["growerNo"]), {}
    for line in sent["lines"]:
        require(isinstance(line, dict), 422, "bad_field", "lines")
        number, packets = Call({}, line).members(LINE).values()
        require(find(lots, number)["standing"] == "open", 409, "lot_closed", str(number))
        wanted[number] = wanted.get(number, 0) + packets
    lines = [{"lotNo": number, "packets": packets} for number, packets in wanted.items()]
    return 201, {"request": shown_request(add_request(grower, lines, now()))}


@app.route("GET", "/bank/v2/request/*")
def get_request(call, number):
    return 200, {"request": shown_request(find(requests, number))}


@app.route("POST", "/bank/v2/request/*/move")
def move(call, number):
    request = find(requests, number)
    verb = call.members({"do": lambda verb: verb in ("approve", "dispatch", "withdraw")})["do"]
    require((request["step"], verb) in MOVES, 409, "bad_move", request["step"])
    if verb == "approve":
        for line in request["lines"]:
            free = shown_lot(lots[line["lotNo"]])["stock"]["free"]
            require(line["packets"] <= free, 409, "short", str(line["lotNo"]))
    if verb == "dispatch":
        request["sentOn"] = now()
        for line in request["lines"]:
            lots[line["lotNo"]]["packets"] -= line["packets"]
            growers[request["growerNo"]]["packetsSent"] += line["packets"]
    request["step"] = MOVES[request["step"], verb]
    return get_request(call, number)


def open_bank():
    for values in (
        ("tomato", "Amber Lantern", 40, "A1"),
        ("bean", "Speckled Friar", 25, "B2"),
        ("kale", "Winter Herald", 6, "C1"),
        ("tomato", "Dusk Plum", 18, "A2"),
        ("pea", "Tall Miller", 32, "B1"),
        ("squash", "Blue Anvil", 9, "D4"),
        ("bean", "Cliff Runner", 14, "B3"),
        ("lettuce", "Frilled Abbot", 50, "C2"),
        ("pea", "Early Wren", 21, "B1"),
        ("onion", "Copper Keep", 12, "D1"),
    ):
        add_lot(dict(zip(LOT, values, strict=True)))
    for name, zone in (
        ("Hollow Lane Allotments", "home"),
        ("Jardin des Saules", "abroad"),
        ("Northfield School", "home"),
        ("Orto Comune", "abroad"),
    ):
        add_grower({"name": name, "zone": zone})
    for number, sown, sprouted in (410, 50, 46), (411, 40, 31), (414, 30, 25), (410, 50, 43):
        add_trial(lots[number], sown, sprouted, OPENED)
    for grower, step, wanted in (
        (71, "approved", {410: 3, 411: 2}),
        (72, "asked", {414: 4}),
        (73, "asked", {412: 8, 417: 1}),
        (74, "approved", {415: 2}),
        (71, "withdrawn", {413: 1}),
    ):
        lines = [{"lotNo": number, "packets": packets} for number, packets in wanted.items()]
        add_request(growers[grower], lines, OPENED)["step"] = step


if __name__ == "__main__":
    open_bank()
    app.serve()
