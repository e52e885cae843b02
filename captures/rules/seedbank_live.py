"""Model-written rules for the invented seed bank, after 313 experiments through `refine --live`."""

import statecast
from statecast import Reject

rules = statecast.Rules(learn=False)
LOTS = rules.type("/bank/v2/lot", id="lotNo")
GROWERS = rules.type("/bank/v2/grower", id="growerNo")
REQUESTS = rules.type("/bank/v2/request", id="requestNo", references={"growerNo": GROWERS})
TRIALS = rules.type("/bank/v2/trial", id="trialNo", references={"lotNo": LOTS})

STAMP = "2025-02-10T08:30:00Z"
SHEET_SIZE = 8
PACKET_PRICE = 120
POSTAGE = {"home": 150, "abroad": 480}
POST_FREE_PACKETS = 12
LEAST_SOWN = 20
LEAST_VIABILITY = 50
MOVES = {  # The steps that a move starts from, and the step that it leads to.
    "approve": (("asked",), "approved"),
    "dispatch": (("approved",), "sent"),
    "withdraw": (("asked", "approved"), "withdrawn"),
}
LOT_FIELDS = ("crop", "variety", "packets", "shelf")
GROWER_FIELDS = ("name", "zone")


def is_text(value):
    return isinstance(value, str) and bool(value.strip())


def at_least(least):
    return lambda value: isinstance(value, int) and not isinstance(value, bool) and value >= least


def one_of(choices):
    return lambda value: isinstance(value, str) and value in choices


VALID = {
    **dict.fromkeys(("crop", "variety", "shelf", "name"), is_text),
    **dict.fromkeys(("packets", "rev", "sown", "growerNo", "lotNo"), at_least(1)),
    "sprouted": at_least(0),
    "zone": one_of(POSTAGE),
    "do": one_of(MOVES),
    "lines": lambda value: isinstance(value, list) and bool(value),
}


def without(entity, *keys):
    return {key: value for key, value in entity.items() if key not in keys}


def recorded_rows(key, *numbers):
    return sorted((row for n in numbers for row in rules.capture[n].answer["rows"]), key=lambda row: row[key])


@rules.start
def start(store):
    for lot in recorded_rows("lotNo", 0, 1):
        store.put(LOTS, without(lot, "label", "stock"))
    for grower in recorded_rows("growerNo", 2):
        store.put(GROWERS, grower)
    for request in recorded_rows("requestNo", 3):
        lines = [without(line, "variety") for line in request["lines"]]
        store.put(REQUESTS, without(request, "growerName") | {"lines": lines})
    for trial in recorded_rows("trialNo", 11, 12, 14):
        store.put(TRIALS, trial)


def fault(status, code, subject):
    return Reject(status, {"fault": {"code": code, "subject": None if subject is None else str(subject)}})


def body_of(call):
    if call.body is None:
        return {}
    if not isinstance(call.body, dict):
        raise fault(400, "BAD_JSON", None)
    return call.body


def fields(body, *keys):
    for key in keys:
        if not VALID[key](body.get(key)):
            raise fault(422, "BAD_FIELD", key)
    return {key: body[key] for key in keys}


def find(store, kind, key):
    if not str(key).isdecimal() or (entity := store.get(kind, int(key))) is None:
        raise fault(404, "UNKNOWN", key)
    return entity


def target(call, store, kind):
    body_of(call)  # A malformed body is refused before a missing entity.
    return find(store, kind, call.path["id"])


def revised(call, entity, keys):
    body = body_of(call)
    if fields(body, "rev")["rev"] != entity["rev"]:
        raise fault(409, "STALE_REV", "rev")
    return entity | fields(body, *(key for key in keys if key in body)) | {"rev": entity["rev"] + 1}


def query(call, key):
    value = call.query.get(key, "")
    return value[-1] if isinstance(value, list) else value


def number(call, key):
    text = query(call, key) or "0"
    if not text.isdecimal():
        raise fault(400, "BAD_NUMBER", key)
    return int(text)


def sheet_of(call, rows, *filters):
    rows = [row for row in rows if all(query(call, key) in ("", str(row[key])) for key in filters)]
    sheet = number(call, "sheet") or 1
    meta = {"sheet": sheet, "sheets": max(1, -(-len(rows) // SHEET_SIZE)), "matched": len(rows)}
    return 200, {"rows": rows[(sheet - 1) * SHEET_SIZE : sheet * SHEET_SIZE], "meta": meta}


def held(store, lot):
    lines = [line for request in store.all(REQUESTS, step="approved") for line in request["lines"]]
    return sum(line["packets"] for line in lines if line["lotNo"] == lot["lotNo"])


def show_lot(store, lot):
    count = held(store, lot)
    label = f"{lot['crop'][:3].upper()}/{lot['lotNo']}"
    return lot | {"label": label, "stock": {"held": count, "free": lot["packets"] - count}}


def show_request(store, request):
    lines = [line | {"variety": store.get(LOTS, line["lotNo"])["variety"]} for line in request["lines"]]
    return request | {"lines": lines, "growerName": store.get(GROWERS, request["growerNo"])["name"]}


@rules.route("GET", "/bank/v2/lot", query=["shelf"])  # The application ignores "shelf".
def list_lots(call, store):
    least_free = number(call, "minFree")
    lots = [show_lot(store, lot) for lot in store.all(LOTS) if query(call, "standing") or lot["standing"] != "retired"]
    lots.sort(key=lambda lot: (lot["crop"], lot["variety"], lot["lotNo"]))
    return sheet_of(call, [lot for lot in lots if lot["stock"]["free"] >= least_free], "crop", "standing")


@rules.route("POST", "/bank/v2/lot")
def create_lot(call, store):
    lot = fields(body_of(call), *LOT_FIELDS)
    lot = {"lotNo": store.next_id(LOTS), **lot, "viability": None, "standing": "open", "rev": 1}
    return 201, {"lot": show_lot(store, store.put(LOTS, lot))}


@rules.route("GET", "/bank/v2/lot/{id}")
def read_lot(call, store):
    return 200, {"lot": show_lot(store, target(call, store, LOTS))}


@rules.route("PUT", "/bank/v2/lot/{id}")
def edit_lot(call, store):
    lot = revised(call, target(call, store, LOTS), LOT_FIELDS)
    if lot["packets"] < held(store, lot):
        raise fault(409, "PACKETS_HELD", lot["lotNo"])
    return 200, {"lot": show_lot(store, store.put(LOTS, lot))}


@rules.route("DELETE", "/bank/v2/lot/{id}")
def retire_lot(call, store):
    lot = target(call, store, LOTS)
    if held(store, lot):
        raise fault(409, "PACKETS_HELD", lot["lotNo"])
    store.put(LOTS, lot | {"standing": "retired"})
    return 204, None


@rules.route("GET", "/bank/v2/lot/{id}/trial", query=["sheet"])
def list_trials(call, store):
    return sheet_of(call, store.all(TRIALS, lotNo=target(call, store, LOTS)["lotNo"]))


@rules.route("POST", "/bank/v2/lot/{id}/trial")
def create_trial(call, store):
    lot = target(call, store, LOTS)
    counts = fields(body_of(call), "sown", "sprouted")
    if counts["sprouted"] > counts["sown"]:
        raise fault(422, "BAD_FIELD", "sprouted")
    if counts["sown"] < LEAST_SOWN:
        raise fault(422, "SAMPLE_TOO_SMALL", "sown")
    percent = 100 * counts["sprouted"] // counts["sown"]
    if lot["standing"] != "retired":
        lot["standing"] = "regrow" if percent < LEAST_VIABILITY else "open"
    store.put(LOTS, lot | {"viability": percent})
    trial = {"trialNo": store.next_id(TRIALS), "lotNo": lot["lotNo"], **counts, "percent": percent}
    return 201, {"trial": store.put(TRIALS, trial | {"readOn": store.now(like=STAMP)})}


@rules.route("GET", "/bank/v2/grower", query=["sheet"])
def list_growers(call, store):
    return sheet_of(call, store.all(GROWERS), "zone")


@rules.route("POST", "/bank/v2/grower")
def create_grower(call, store):
    grower = fields(body_of(call), *GROWER_FIELDS)
    grower = {"growerNo": store.next_id(GROWERS), **grower, "packetsSent": 0, "rev": 1}
    return 201, {"grower": store.put(GROWERS, grower)}


@rules.route("GET", "/bank/v2/grower/{id}")
def read_grower(call, store):
    return 200, {"grower": target(call, store, GROWERS)}


@rules.route("PUT", "/bank/v2/grower/{id}")
def edit_grower(call, store):
    return 200, {"grower": store.put(GROWERS, revised(call, target(call, store, GROWERS), GROWER_FIELDS))}


@rules.route("GET", "/bank/v2/request", query=["sheet", "lotNo"])  # The application ignores "lotNo".
def list_requests(call, store):
    return sheet_of(call, [show_request(store, request) for request in store.all(REQUESTS)[::-1]], "step", "growerNo")


def merged_lines(store, lines):
    packets = {}
    for line in lines:
        if not isinstance(line, dict):
            raise fault(422, "BAD_FIELD", "lines")
        lot = find(store, LOTS, fields(line, "lotNo", "packets")["lotNo"])
        if lot["standing"] != "open":
            raise fault(409, "LOT_CLOSED", lot["lotNo"])
        packets[lot["lotNo"]] = packets.get(lot["lotNo"], 0) + line["packets"]
    return [{"lotNo": lot_no, "packets": count} for lot_no, count in packets.items()]


@rules.route("POST", "/bank/v2/request")
def create_request(call, store):
    body = fields(body_of(call), "growerNo", "lines")
    grower = find(store, GROWERS, body["growerNo"])
    lines = merged_lines(store, body["lines"])
    packets = sum(line["packets"] for line in lines)
    seed = packets * PACKET_PRICE
    postage = 0 if packets >= POST_FREE_PACKETS else POSTAGE[grower["zone"]]
    request = {
        "requestNo": store.next_id(REQUESTS),
        "growerNo": grower["growerNo"],
        "step": "asked",
        "lines": lines,
        "cost": {"seed": seed, "postage": postage, "due": seed + postage},
        "askedOn": store.now(like=STAMP),
        "sentOn": None,
    }
    return 201, {"request": show_request(store, store.put(REQUESTS, request))}


@rules.route("GET", "/bank/v2/request/{id}")
def read_request(call, store):
    return 200, {"request": show_request(store, target(call, store, REQUESTS))}


@rules.route("POST", "/bank/v2/request/{id}/move")
def move_request(call, store):
    request = target(call, store, REQUESTS)
    sources, step = MOVES[fields(body_of(call), "do")["do"]]
    if request["step"] not in sources:
        raise fault(409, "BAD_MOVE", request["step"])
    for line in request["lines"]:
        lot = store.get(LOTS, line["lotNo"])
        if step == "approved" and line["packets"] > lot["packets"] - held(store, lot):
            raise fault(409, "SHORT", lot["lotNo"])
        if step == "sent":
            store.put(LOTS, lot | {"packets": lot["packets"] - line["packets"]})
    if step == "sent":
        grower = store.get(GROWERS, request["growerNo"])
        grower["packetsSent"] += sum(line["packets"] for line in request["lines"])
        store.put(GROWERS, grower)
        request["sentOn"] = store.now(like=STAMP)
    return 200, {"request": show_request(store, store.put(REQUESTS, request | {"step": step}))}
